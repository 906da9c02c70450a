"""Random audits of real verdicts, beside ppi-python and the audited rows alone.

    pip install ppi-python && python -m tests.benchmarks.audit FOLDER

Each CSV file in the folder has `task`, `system`, `passed` and `audited` on every row. It stands for the whole
workload: each run draws as many tasks from it with replacement, and hides all but a few tasks' `audited`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci

import worksheet

RUNS, AUDITS = 400, (50, 150)
METHODS = ("This method", "PPI++", "Audited rows alone", "The grader alone")


def our_intervals(systems, **columns):
    """Each system's rate, then each one's gain over the first. A column is a matrix of tasks by systems."""
    task, system = np.indices(columns["passed"].shape).reshape(2, -1)
    rows = {"task": task, "system": systems[system]} | {name: each.ravel() for name, each in columns.items()}
    result = worksheet.evaluate({"arms": {name: {"system": name} for name in systems}}, pd.DataFrame(rows))
    rates = [arm.delivered for arm in result.arms.values()]
    gains = [pair.gain for pair in result.comparisons.values()]
    return [(estimate.low, estimate.high) for estimate in rates + gains]


def rates_and_gains(outcomes):
    return np.hstack([outcomes, outcomes[:, 1:] - outcomes[:, :1]])


def one_run(random, systems, judged, true, audit):
    """The intervals by method and figure."""
    drawn = random.integers(len(true), size=len(true))
    judged, true = judged[drawn], true[drawn]
    audited = np.where(np.arange(len(true))[:, None] < audit, true, np.nan)
    by_ppi = [
        np.ravel(ppi_mean_ci(labels[:audit], verdicts[:audit], verdicts[audit:], alpha=0.05))
        for labels, verdicts in zip(rates_and_gains(true).T, rates_and_gains(judged).T, strict=True)
    ]
    return [
        our_intervals(systems, passed=judged, audited=audited),
        by_ppi,
        our_intervals(systems, passed=true[:audit]),
        our_intervals(systems, passed=judged),
    ]


def main(folder):
    print(f"| Data | Audit | Figure | {' | '.join(METHODS)} |\n{'|---' * 7}|")
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path).pivot(index="task", columns="system")
        systems = table["passed"].columns.to_numpy()
        judged, true = table["passed"].to_numpy(float), table["audited"].to_numpy(float)
        truth, random = rates_and_gains(true).mean(axis=0), np.random.default_rng(8)
        for audit in AUDITS:
            runs = np.array([one_run(random, systems, judged, true, audit) for _ in range(RUNS)])
            low, high = runs[..., 0], runs[..., 1]
            covered, width = ((low <= truth) & (truth <= high)).mean(axis=0), (high - low).mean(axis=0)
            for figure, part in ("Rate", slice(len(systems))), ("Gain", slice(len(systems), None)):
                cells = (
                    f"{shares[part].mean():.1%}, {100 * widths[part].mean():.1f}"
                    for shares, widths in zip(covered, width, strict=True)
                )
                print(f"| {path.stem} | {audit} | {figure} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
