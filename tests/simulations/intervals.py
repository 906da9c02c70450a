"""Seeded simulations through `worksheet.evaluate`.

For the figures in docs/accuracy.md: python -m tests.simulations.intervals
"""

import math
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd

import worksheet

FAILURE_COST = 20
TWO_ARMS = {
    "runs": {"path": "runs.csv", "rows": "attempts"},
    "arms": {"one": {"n": 1}, "best": {"n": 4, "selector": {"rule": "highest-score"}}},
    "budget": {"failure_cost": FAILURE_COST},
}
MONTHLY_OFFERS = {
    "fee, 7,000 passes included": [
        {"each": "month", "price": 2000},
        {"each": "pass", "price": 1, "included": 7000},
    ],
    "7,000 passes included, no fee": [{"each": "pass", "price": 1, "included": 7000}],
    "packs of 2,500 passes": [{"each": "pass", "price": 900, "per": 2500, "block": 2500}],
    "volume tier at 8,000 resolutions": [
        {"each": "call", "where": {"resolved": 1}, "volume": [{"up_to": 8000, "price": 1}, {"price": 0.7}]}
    ],
    "100,000 credits included": [
        {"each": "month", "price": 500},
        {"each": "call", "meter": "credits", "price": 0.05, "included": 100_000},
    ],
}


def workload(random, tasks, rate, cluster_size=1):
    """Four attempts a task. Tasks differ in ease, hard ones cost more, and the score is a noisy guide."""
    ease = np.repeat(random.beta(2 * rate, 2 * (1 - rate), tasks // cluster_size), cluster_size)[:, None]
    passed = random.random((tasks, 4)) < ease
    cost = (1.5 - ease) * random.lognormal(0, 0.5, (tasks, 1)) * random.lognormal(0, 0.2, (tasks, 4))
    return passed, cost, passed + random.normal(0, 0.7, (tasks, 4))


def truth(rate):
    """What the figures come to on very many tasks, worked out without the product."""
    passed, cost, score = workload(np.random.default_rng(0), 400_000, rate)
    one, best = passed.mean(), np.take_along_axis(passed, score.argmax(axis=1)[:, None], axis=1).mean()
    charge = cost.mean()
    return {
        "Rate, from means over draws": one,
        "Rate, from passes and fails": best,
        "Paired gain": best - one,
        "Charge per pass": 4 * charge / best,
        "Ratio of charges per pass": 4 * one / best,
        "Charge per extra pass": 3 * charge / (best - one),
        "Total cost": 4 * charge + FAILURE_COST * (1 - best),
        "Difference in total cost": 3 * charge - FAILURE_COST * (best - one),
    }


def covers(estimate, value):
    """An end that is null is unbounded."""
    return (estimate.low or -math.inf) <= value <= (math.inf if estimate.high is None else estimate.high)


def interval_coverage(settings, runs):
    """For each figure and each (tasks, rate, cluster size): the share of printed intervals that hold the truth."""
    random, hits = np.random.default_rng(1), defaultdict(lambda: defaultdict(list))
    sheet, truths = (
        worksheet.load(TWO_ARMS),
        {rate: truth(rate) for rate in {rate for _, rate, _ in settings}},
    )
    for (tasks, rate, cluster_size), _ in product(settings, range(runs)):
        passed, cost, score = (each.ravel() for each in workload(random, tasks, rate, cluster_size))
        task = np.arange(4 * tasks) // 4
        rows = pd.DataFrame({"task": task, "passed": passed, "cost": cost, "selector_score": score})
        result = worksheet.evaluate(
            sheet, rows.assign(cluster=task // cluster_size) if cluster_size > 1 else rows
        )
        one, best, pair = result.arms["one"], result.arms["best"], result.comparisons["best"]
        estimates = (
            *(one.delivered, best.delivered, pair.gain, best.charge_per_pass),
            *(pair.charge_ratio, pair.charge_per_extra_pass, best.total_cost, pair.total_cost_difference),
        )
        for (name, value), estimate in zip(truths[rate].items(), estimates, strict=True):
            if estimate:
                hits[name][tasks, rate, cluster_size].append(covers(estimate, value))
    return {name: {setting: np.mean(each) for setting, each in by.items()} for name, by in hits.items()}


def extra_pass_coverage(tasks, extra_charge, runs):
    """Two systems pass 50% and 80%. Their costs vary by far more than the `extra_charge` between their means."""
    random, hits = np.random.default_rng(5), []
    sheet = worksheet.load({"arms": {"old": {"system": "old"}, "new": {"system": "new"}}})
    rows = pd.DataFrame({"task": np.tile(np.arange(tasks), 2), "system": np.repeat(["old", "new"], tasks)})
    for _ in range(runs):
        passed = random.random((2, tasks)) < [[0.5], [0.8]]
        cost = random.lognormal(-0.125, 0.5, (2, tasks)) * [[1], [1 + extra_charge]]
        result = worksheet.evaluate(sheet, rows.assign(passed=passed.ravel(), cost=cost.ravel()))
        if estimate := result.comparisons["new"].charge_per_extra_pass:
            hits.append(covers(estimate, extra_charge / 0.3))
    return np.mean(hits)


def false_winners(arms, goal, tasks, runs):
    """How often one of several equal arms is `supported`."""
    random, wins = np.random.default_rng(2), 0
    sheet = worksheet.load(
        {
            "arms": {f"s{arm}": {"system": f"s{arm}"} for arm in range(arms)},
            "budget": {"goal": goal, "failure_cost": 5},
        }
    )
    task, system = np.tile(np.arange(tasks), arms), np.repeat(list(sheet.stated.arms), tasks)
    for _ in range(runs):
        ease = random.beta(1.4, 0.6, tasks)[task]
        cost = (1.5 - ease) * random.lognormal(0, 0.5, len(task))
        rows = pd.DataFrame(
            {"task": task, "system": system, "passed": random.random(len(task)) < ease, "cost": cost}
        )
        wins += worksheet.evaluate(sheet, rows).verdict.status == "supported"
    return wins / runs


def monthly_coverage(offer, runs):
    """100 tasks sampled from 10,000 a month, of which 72% pass, 80.4% are called resolved, and each uses 10 credits."""
    true_bill = dict(zip(MONTHLY_OFFERS, (2000 + 200, 200, 3 * 900, 8040 * 0.7, 500), strict=True))[offer]
    sheet = worksheet.load(
        {
            "arms": {"a": {"offer": "o"}},
            "offers": {"o": {"lines": MONTHLY_OFFERS[offer]}},
            "workflow": {"tasks_per_month": 10_000},
        }
    )
    random, hits = np.random.default_rng(3), 0
    for _ in range(runs):
        passed = random.random(100) < 0.72
        rows = {
            "passed": passed,
            "resolved": passed | (random.random(100) < 0.3),
            "credits": random.gamma(4, 2.5, 100),
        }
        result = worksheet.evaluate(sheet, pd.DataFrame({"task": range(100)} | rows))
        hits += covers(result.arms["a"].charge_per_pass, true_bill / 7200)
    return hits / runs


def achieved_power(gain, disagreement, runs):
    """The planned number of tasks, and how often that many then show the gain."""
    sheet = worksheet.load(
        {
            "arms": {"old": {"system": "old"}, "new": {"system": "new"}},
            "uncertainty": {"min_gain": gain, "disagreement": disagreement},
        }
    )
    tasks, random, shown = worksheet.plan(sheet).tasks_needed, np.random.default_rng(4), 0
    rows = pd.DataFrame({"task": np.tile(np.arange(tasks), 2), "system": np.repeat(["old", "new"], tasks)})
    for _ in range(runs):
        only_new, only_old = (disagreement + gain) / 2, (disagreement - gain) / 2
        kind = random.choice(3, tasks, p=[only_old, only_new, 1 - disagreement])
        result = worksheet.evaluate(sheet, rows.assign(passed=np.concatenate([kind != 1, kind != 0])))
        shown += result.comparisons["new"].gain.low > 0
    return tasks, shown / runs


def main():
    settings = [
        *product((10, 30, 100, 500), (0.05, 0.3, 0.5, 0.7, 0.9, 0.98), (1,)),
        (100, 0.7, 5),
        (500, 0.7, 10),
    ]
    print("| Interval | Mean | Worst | Worst setting |\n|---|---|---|---|")
    for name, by_setting in interval_coverage(settings, 500).items():
        tasks, rate, _ = worst = min(by_setting, key=by_setting.get)
        mean = np.mean(list(by_setting.values()))
        print(f"| {name} | {mean:.1%} | {by_setting[worst]:.1%} | {tasks} tasks, Pass@1 {rate:.0%} |")
    print("\n| Extra charge | 30 tasks | 200 tasks |\n|---|---|---|")
    for extra_charge in (0.001, 0.05, 0.3):
        shares = (extra_pass_coverage(tasks, extra_charge, 1000) for tasks in (30, 200))
        print(f"| {extra_charge:.1%} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    print("\n| Goal | 2 arms, 50 tasks | 2 arms, 400 tasks | 5 arms, 400 tasks |\n|---|---|---|---|")
    for goal in ("highest-success", "lowest-charge-per-pass", "lowest-total-cost"):
        shares = (
            false_winners(arms, goal, tasks, runs)
            for arms, tasks, runs in ((2, 50, 2000), (2, 400, 2000), (5, 400, 500))
        )
        print(f"| `{goal}` | {' | '.join(f'{share:.1%}' for share in shares)} |")
    print("\n| Offer | Coverage |\n|---|---|")
    for offer in MONTHLY_OFFERS:
        print(f"| {offer} | {monthly_coverage(offer, 1000):.1%} |")
    print("\n| Gain | Disagreement | Planned tasks | Power |\n|---|---|---|---|")
    for gain, disagreement in ((0.3, 0.4), (0.1, 0.24), (0.05, 0.1), (0.03, 0.2)):
        tasks, power = achieved_power(gain, disagreement, 2000)
        print(f"| {gain:.0%} | {disagreement:.0%} | {tasks:,} | {power:.1%} |")


if __name__ == "__main__":
    main()
