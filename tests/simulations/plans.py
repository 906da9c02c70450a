"""Seeded simulations of a plan's promise: run the planned count on made-up tasks, through `worksheet.evaluate`.

For the figures in docs/accuracy.md: python -m tests.simulations.plans
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

import worksheet
from worksheet.schema.loading import parse

GRADER_ERRS = 0.1
PILOT_TASKS = 200_000  # so large that the plan's own method is on trial, and not the pilot's luck


class Setting(NamedTuple):
    arms: tuple  # the pass rate of an attempt and its mean cost, for each
    budget: str
    uncertainty: str = ""
    rest: str = ""  # of the worksheet
    keys: tuple = ()  # more keys for each arm
    spread: float = 1  # of the costs, as a share of their mean
    shared: float = 0  # the share of tasks on which the arms have the same luck
    attempts: int = 1
    cluster: int = 1
    hard: float = 0  # the share of tasks in a segment where half as many pass
    pilot: bool = False


TWO, THREE = ((0.7, 1), (0.8, 1.3)), ((0.7, 1), (0.8, 1.3), (0.74, 1.5))
SUCCESS, PER_PASS = "goal: highest-success", "goal: lowest-charge-per-pass"
RETRIES = ("", "n: 3, selector: {rule: until-pass, label_access: production}")
BY_THE_PASS = "offers: {o: {lines: [{each: pass, price: 1.75}]}}"
MIX = "workflow: {mix: {easy: 80%, hard: 20%}}"
SETTINGS = {
    "success, two arms": Setting(TWO, SUCCESS),
    "success, a lead of exactly min_gain": Setting(TWO, SUCCESS, "min_gain: 10%"),
    "success, three arms": Setting(THREE, SUCCESS),
    "success, the best is too dear": Setting(
        ((0.6, 1), (0.72, 1), (0.85, 2)), f"{SUCCESS}, max_charge_per_pass: 1.8"
    ),
    "success, stated disagreement": Setting(TWO, SUCCESS, "disagreement: 24%", shared=0.5),
    "success, held out": Setting(TWO, SUCCESS, "holdout: 50%"),
    "success, audited": Setting(TWO, SUCCESS, rest="success: {grader: model}"),
    "per pass, two arms": Setting(((0.7, 1), (0.8, 1.5)), PER_PASS),
    "per pass, three arms": Setting(((0.7, 1), (0.8, 1.5), (0.6, 1.1)), PER_PASS),
    "per pass, the cheapest passes too few": Setting(
        ((0.6, 0.5), (0.78, 1), (0.85, 1.5)), "min_success: 70%"
    ),
    "per pass, even charges": Setting(((0.7, 1), (0.8, 1.4)), PER_PASS, "charge_spread: 20%", spread=0.2),
    "per pass, billed by the pass": Setting(TWO, PER_PASS, rest=BY_THE_PASS, keys=("", "offer: o")),
    "per pass, one arm and two limits": Setting(((0.8, 1),), "min_success: 73%, max_charge_per_pass: 1.5"),
    "per pass, none fits": Setting(((0.7, 1), (0.72, 1)), "min_success: 80%"),
    "total, a failure costs $10": Setting(TWO, "failure_cost: 10"),
    "total, a failure costs $600": Setting(TWO, "failure_cost: 600"),
    "total, a small test": Setting(((0.6, 1), (0.88, 1.3)), "failure_cost: 20"),
    "total, three arms": Setting(THREE, "failure_cost: 20"),
    "total, three arms and limits": Setting(
        THREE, "failure_cost: 20, min_success: 75%, max_charge_per_pass: 1.9"
    ),
    "total, retries": Setting(((0.75, 1), (0.5, 1)), "failure_cost: 12", keys=RETRIES, attempts=3),
    "total, audited, with a floor": Setting(
        TWO, "failure_cost: 30, min_success: 72%", rest="success: {grader: model}"
    ),
    "pilot, three related arms": Setting(THREE, "failure_cost: 20", shared=0.6, spread=0.5, pilot=True),
    "pilot, clusters": Setting(((0.6, 1), (0.8, 1.3)), "failure_cost: 20", cluster=3, pilot=True),
    "pilot, a mix": Setting(((0.7, 1), (0.85, 1.3)), SUCCESS, rest=MIX, hard=0.5, pilot=True),
}


def sheet_for(setting):
    arms = ""
    for at, (rate, cost) in enumerate(setting.arms):
        keys = f"{setting.keys[at]}, " if setting.keys and setting.keys[at] else ""
        arms += f"  s{at}: {{system: s{at}, {keys}assume: {{pass_rate: {rate}, usage: {{cost: {cost}}}}}}}\n"
    return parse(
        f"arms:\n{arms}budget: {{{setting.budget}}}\nuncertainty: {{{setting.uncertainty}}}\n{setting.rest}"
    )


def made_up_runs(setting, tasks, random, labels_each=0):
    """Each arm's attempts. Within a cluster, an arm has the same luck on every task."""
    units, task = -(-tasks // setting.cluster), np.arange(tasks)
    common, is_shared = random.random(units), random.random(units) < setting.shared
    is_hard = task < setting.hard * tasks
    frames = []
    for at, (rate, cost) in enumerate(setting.arms):
        for attempt in range(setting.attempts if setting.keys and "n:" in setting.keys[at] else 1):
            luck = np.where(is_shared, common, random.random(units))[task // setting.cluster]
            passed = luck < np.where(is_hard, rate / 2, rate)
            costs = random.gamma(setting.spread**-2, cost * setting.spread**2, tasks)
            columns = {"task": task, "system": f"s{at}", "attempt": attempt, "passed": passed, "cost": costs}
            if labels_each:
                columns["audited"] = np.where(random.permutation(tasks) < labels_each, passed, np.nan)
                columns["passed"] = passed ^ (random.random(tasks) < GRADER_ERRS)
            if setting.cluster > 1:
                columns["cluster"] = task // setting.cluster
            if setting.hard:
                columns["segment"] = np.where(is_hard, "hard", "easy")
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def keeps_the_promise(result, plan):
    """Under `highest-success` a lead counts once its interval clears zero, even if it is under `min_gain`."""
    verdict = result.verdict
    if plan.expected is None:
        return verdict.status == "none-fits"
    if verdict.goal == "highest-success" and verdict.status == "close-call":
        return verdict.arm == plan.expected and verdict.most_to_lose < 0
    return (verdict.status, verdict.arm) == ("supported", plan.expected)


def achieved_power(setting, runs):
    """The planned count, and how often it gives the verdict that was promised."""
    sheet, random = sheet_for(setting), np.random.default_rng(0)
    plan = worksheet.plan(sheet, made_up_runs(setting, PILOT_TASKS, random) if setting.pilot else None)
    assert plan.sized_for == "verdict"
    tasks, labels_each = plan.tasks_needed, plan.spend.labels // len(setting.arms)
    results = (
        worksheet.evaluate(sheet, made_up_runs(setting, tasks, random, labels_each)) for _ in range(runs)
    )
    return tasks, float(np.mean([keeps_the_promise(result, plan) for result in results]))


if __name__ == "__main__":
    for name, setting in SETTINGS.items():
        if any(words in name for words in sys.argv[1:] or [""]):
            tasks, power = achieved_power(setting, 600)
            print(f"| {name} | {tasks:,} | {power:.1%} |", flush=True)
