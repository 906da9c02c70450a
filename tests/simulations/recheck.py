"""How often `recheck` calls an unchanged system worse. Run the full grid with: python -m tests.simulations.recheck"""

import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import worksheet
from worksheet.api.rechecking import rechecked
from worksheet.evidence.attachments import gather
from worksheet.evidence.signed import Signed


@dataclass(frozen=True)
class Setting:
    """Tasks differ in difficulty and in cost; a failure costs half as much again. The floor is 2 points off."""

    later: str  # "same", "other" or "sample"
    tasks: int
    rate: float
    spread: float  # of the logarithm of a task's cost
    fall: float = 0.0
    rise: float = 0.0


def workload(random, setting, tasks, prefix):
    chances = random.beta(4 * setting.rate, 4 * (1 - setting.rate), tasks)
    return [f"{prefix}{task}" for task in range(tasks)], chances, random.lognormal(0, setting.spread, tasks)


def one_run(random, names, chances, sizes):
    passed = (random.random(len(names)) < chances).astype(float)
    cost = sizes * random.lognormal(0, 0.3, len(names)) * (1.5 - passed / 2)
    return pd.DataFrame({"task": names, "passed": passed, "cost": cost})


def status(random, setting, folder):
    """Sign one run and recheck another, through everything but the typesetting."""
    tasks = workload(random, setting, setting.tasks, "t")
    one_run(random, *tasks).to_csv(folder / "runs.csv", index=False)
    path = folder / "worksheet.yaml"
    path.write_text(
        f"{{runs: runs.csv, arms: {{a: {{}}}}, budget: {{min_success: {setting.rate - 0.02:.2f}}}}}"
    )
    result = worksheet.evaluate(path)
    signed = Signed(path, gather(result.sheet, result, "a4"), result.sheet.stated, result, "a")

    if setting.later != "same":
        tasks = workload(random, setting, setting.tasks * (5 if setting.later == "sample" else 1), "p")
    names, chances, sizes = tasks
    later = one_run(random, names, chances * (1 - setting.fall / setting.rate), sizes * (1 + setting.rise))
    options = {}
    if setting.later == "sample":
        later.loc[setting.tasks :, "passed"] = np.nan
        options = {"graded": "sample"}
    return rechecked(signed, result.sheet, later, options).status


def share_worse(setting, runs, seed=0):
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        return np.mean([status(random, setting, Path(folder)) == "worse" for _ in range(runs)])


if __name__ == "__main__":
    grid = product(("same", "other", "sample"), (50, 400), ((0.5, 0.3), (0.9, 1.2)))
    shares = []
    for seed, (later, tasks, (rate, spread)) in enumerate(grid):
        values = (later, tasks, rate, spread)
        shares.append(share_worse(Setting(*values), 500, seed))
        print(values, f"{shares[-1]:.1%}", flush=True)
    print(f"unchanged: mean {np.mean(shares):.1%}, worst {max(shares):.1%}")
    for later, change in product(("same", "other"), ({"fall": 0.1}, {"rise": 0.3})):
        print(later, change, f"{share_worse(Setting(later, 400, 0.8, 0.3, **change), 100):.0%}", flush=True)
