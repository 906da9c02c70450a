"""Seeded simulations of a grader that errs and of a production mix, through `worksheet.evaluate`.

For the figures in docs/accuracy.md: python -m tests.simulations.graders
"""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import worksheet
from tests.simulations.intervals import FAILURE_COST, covers

# For the old system and then the new: the chances that a wrong answer is passed and a right one failed.
GRADERS = {
    "careful": ((0.03, 0.03), (0.03, 0.03)),
    "noisy": ((0.15, 0.1), (0.15, 0.1)),
    "partial": ((0.05, 0.1), (0.5, 0.02)),
}


KEYS = ["task", "system", "attempt"]


class Setting(NamedTuple):
    tasks: int = 300
    rate: float = 0.7  # the old system's, on easy tasks
    lead: float = 0.05  # the new system's ease is this much nearer to 1
    grader: str = "careful"
    audit: int = 0  # labels for each system; with none, the grader is right
    pool: int = 1  # the new system's selector picks among these, and likes what the grader likes
    cluster: int = 1
    hard: float = 0  # the share of tested tasks that are hard
    hard_in_use: float = 0  # their share of real work
    graded: float = 1


def attempts(random, setting):
    """True passes, the grader's verdicts, costs and scores, each by system, task and attempt."""
    shape, units = (2, setting.tasks, setting.pool), setting.tasks // setting.cluster
    ease = np.repeat(random.beta(2 * setting.rate, 2 * (1 - setting.rate), units), setting.cluster)
    hard = np.arange(setting.tasks) < setting.hard * setting.tasks
    ease = np.where(hard, ease * 0.6, ease)
    ease = np.stack([ease, ease + setting.lead * (1 - ease)])[..., None]
    true = random.random(shape) < ease
    # Half of the grader's luck belongs to the task or its cluster, so that its errors are related.
    shared_luck = np.repeat(random.random(units), setting.cluster)[:, None]
    luck = np.where(random.random(shape) < 0.5, shared_luck, random.random(shape))
    false_pass, false_fail = np.array(GRADERS[setting.grader]).T[..., None, None]
    judged = np.where(true, luck >= false_fail, luck < false_pass) if setting.audit else true
    cost = (1.5 - ease) * random.lognormal(0, 0.5, shape) * [[[1]], [[1.5]]]
    return true, judged, cost, judged + random.normal(0, 0.7, shape)


def truth(setting):
    """What the figures come to on very much real work, worked out without the product."""
    real_work = setting._replace(tasks=400_000, cluster=1, hard=setting.hard_in_use)
    true, _, cost, score = attempts(np.random.default_rng(0), real_work)
    old, new = true[0].mean(), np.take_along_axis(true[1], score[1].argmax(axis=1)[:, None], axis=1).mean()
    old_charge, new_charge = cost[0].mean(), setting.pool * cost[1].mean()
    return {
        "Rate": new,
        "Pass@1": true[1].mean(),
        "Paired gain": new - old,
        "Charge per pass": new_charge / new,
        "Ratio of charges per pass": new_charge / new / (old_charge / old),
        "Charge per extra pass": (new_charge - old_charge) / (new - old) if new > old else np.inf,
        "Total cost": new_charge + FAILURE_COST * (1 - new),
        "Difference in total cost": new_charge - old_charge - FAILURE_COST * (new - old),
    }


def run_table(random, setting):
    """The same tasks and attempts are audited for both systems."""
    true, judged, cost, score = attempts(random, setting)
    system, task, attempt = np.indices(true.shape).reshape(3, -1)
    rows = {"task": task, "system": np.array(["old", "new"])[system], "attempt": attempt + 1}
    rows |= {"passed": judged.ravel(), "cost": cost.ravel(), "selector_score": score.ravel()}
    if setting.graded < 1:
        rows["passed"] = np.where(random.random(len(task)) < setting.graded, rows["passed"], np.nan)
    if setting.audit:
        checked = np.tile(random.permutation(true[0].size) < setting.audit, 2)
        rows["audited"] = np.where(checked, true.ravel(), np.nan)
    if setting.cluster > 1:
        rows["cluster"] = task // setting.cluster
    if setting.hard:
        rows["segment"] = np.where(task < setting.hard * setting.tasks, "hard", "easy")
    return pd.DataFrame(rows)


def sheet_for(setting, goal="lowest-total-cost"):
    new = {"system": "new", "n": setting.pool}
    if setting.pool > 1:
        new["selector"] = {"rule": "highest-score", "label_access": "none"}
    stated = {
        "arms": {"old": {"system": "old", "n": 1}, "new": new},
        "budget": {"goal": goal, "failure_cost": FAILURE_COST},
    }
    if setting.hard:
        stated["workflow"] = {"mix": {"hard": setting.hard_in_use, "easy": 1 - setting.hard_in_use}}
    if setting.graded < 1:
        stated["runs"] = {"path": "runs.csv", "graded": "sample"}
    return worksheet.load(stated)


def coverage(settings, runs):
    """For each figure and each setting: the share of printed intervals that hold the truth."""
    random, hits = np.random.default_rng(6), defaultdict(lambda: defaultdict(list))
    for setting in settings:
        sheet, true_values = sheet_for(setting), truth(setting)
        for _ in range(runs):
            result = worksheet.evaluate(sheet, run_table(random, setting))
            new, pair = result.arms["new"], result.comparisons["new"]
            estimates = (
                *(new.delivered, new.pass_at_1, pair.gain, new.charge_per_pass, pair.charge_ratio),
                *(pair.charge_per_extra_pass, new.total_cost, pair.total_cost_difference),
            )
            for (name, value), estimate in zip(true_values.items(), estimates, strict=True):
                if estimate:
                    hits[name][setting].append(covers(estimate, value))
    return {name: {setting: np.mean(each) for setting, each in by.items()} for name, by in hits.items()}


def pleaser_wins(setting, runs):
    """How often the new system is `supported` for its success, when it is no better than the old."""
    random, sheet = np.random.default_rng(7), sheet_for(setting, "highest-success")
    tables = (run_table(random, setting._replace(lead=0)) for _ in range(runs))
    verdicts = (worksheet.evaluate(sheet, rows).verdict for rows in tables)
    return np.mean([(verdict.status, verdict.arm) == ("supported", "new") for verdict in verdicts])


def two_rounds(setting, runs):
    """People fill in the sample that `audit` draws, and then the one that an open verdict asks for.

    The share of final intervals that hold the true rate and gain, and of second rounds that gave a decision.
    """
    random, sheet = np.random.default_rng(9), sheet_for(setting, "highest-success")
    true_values, shares = truth(setting), defaultdict(list)

    def after_a_sample(rows, labels, size):
        drawn = worksheet.audit(sheet, runs=rows, size=size).table().astype({"task": int, "attempt": int})
        is_drawn = rows.set_index(KEYS).index.isin(drawn.set_index(KEYS).index)
        rows.loc[is_drawn, "audited"] = labels[is_drawn]
        return worksheet.evaluate(sheet, rows)

    for _ in range(runs):
        rows = run_table(random, setting._replace(audit=setting.tasks * setting.pool))
        labels = rows.pop("audited")
        result = after_a_sample(rows, labels, 2 * setting.audit)
        if result.verdict.more_labels and not result.verdict.more_tasks:
            result = after_a_sample(rows, labels, None)
            shares["Decided"].append(result.verdict.status == "supported")
        shares["Rate"].append(covers(result.arms["new"].delivered, true_values["Rate"]))
        shares["Paired gain"].append(covers(result.comparisons["new"].gain, true_values["Paired gain"]))
    return shares


AUDITED = [
    Setting(rate=rate, grader=grader, audit=audit, **shape)
    for (rate, grader), audit, shape in product(
        [(0.3, "noisy"), (0.7, "partial"), (0.92, "careful"), (0.92, "partial")],
        (20, 50, 150),
        ({}, {"pool": 3}, {"cluster": 5}),
    )
]
MIXED = [
    Setting(tasks=tasks, rate=0.9, grader="partial", hard=hard, hard_in_use=in_use, **shape)
    for tasks, (hard, in_use), shape in product(
        (100, 400), [(0.1, 0.6), (0.5, 0.2)], ({}, {"pool": 3}, {"cluster": 5}, {"audit": 50})
    )
]
SAMPLED = [
    Setting(tasks=1000, rate=rate, graded=graded, pool=pool)
    for rate, graded, pool in product((0.5, 0.92), (0.03, 0.2), (1, 3))
]
DRAWN = Setting(tasks=1000, lead=0.35, grader="partial", audit=50)


def main(runs=150):
    groups = {"An audit": AUDITED, "A mix": MIXED, "A graded sample": SAMPLED}
    measured = [coverage(settings, runs) for settings in groups.values()]
    print(f"| Coverage, mean / worst | {' | '.join(groups)} |\n|---|---|---|---|")
    for name in measured[0]:
        shares = [list(each[name].values()) for each in measured]
        print(f"| {name} | {' | '.join(f'{np.mean(each):.1%} / {min(each):.1%}' for each in shares)} |")
    print("\n| Labels for each system | 300 tasks | 2,000 tasks |\n|---|---|---|")
    for audit in (20, 50, 150):
        wins = (
            pleaser_wins(Setting(tasks, grader="partial", audit=audit), 2 * runs) for tasks in (300, 2000)
        )
        print(f"| {audit} | {' | '.join(f'{share:.1%}' for share in wins)} |")
    print("\nTwo rounds of `worksheet audit`:")
    for name, hits in two_rounds(DRAWN, runs).items():
        print(f"{name}: {np.mean(hits):.1%} of {len(hits)}")


if __name__ == "__main__":
    main()
