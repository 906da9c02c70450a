"""Intervals under yearly terms. For the figures in docs/accuracy.md: python -m tests.simulations.terms"""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

import worksheet
from tests.simulations.intervals import covers

VOLUMES = [4000] * 12 + [11000] * 12
YEARS = (48_000, 132_000)
TASKS, FAILURE_COST, RIVAL_PRICE = sum(YEARS), 2, 0.5
PASS_RATE, RESOLVED_RATE, RIVAL_RATE, CREDITS = 0.72, 0.79, 0.65, 10


def pool(included):
    """A set-up fee, a prepaid pool of resolutions for each year, and overage."""
    overage = {"each": "resolution", "price": 1.5, "included": included, "period": "year"}
    offer = {"lines": [{"each": "once", "price": 15_000}, {"each": "year", "price": 48_000}, overage]}
    return offer, 111_000 + sum(1.5 * max(RESOLVED_RATE * tasks - included, 0) for tasks in YEARS)


# Each offer with its true bill, worked out without the product. Most have a bend near the truth.
CONTRACTS = {
    "yearly pool, well overrun": pool(60_000),
    "yearly pool, just overrun": pool(102_000),
    "yearly pool, just enough": pool(106_000),
    "yearly minimum near the spend, and a 5% rise": (
        {"yearly_minimum": 108_000, "yearly_increase": "5%", "lines": [{"each": "resolution", "price": 1}]},
        108_000 + 1.05 * RESOLVED_RATE * YEARS[1],
    ),
    "yearly volume tier at 105,000": (
        {
            "lines": [
                {
                    "each": "resolution",
                    "period": "year",
                    "volume": [{"up_to": 105_000, "price": 1}, {"price": 0.7}],
                }
            ]
        },
        RESOLVED_RATE * TASKS,
    ),
    "1.3 million credits a year included, no fee": (
        {
            "lines": [
                {"each": "call", "meter": "credits", "price": 0.2, "included": 1_300_000, "period": "year"}
            ]
        },
        0.2 * (CREDITS * YEARS[1] - 1_300_000),
    ),
    "a billed count alone": ({"lines": [{"each": "resolution", "price": 1}]}, RESOLVED_RATE * TASKS),
    "a billed count of only 30 tasks": (
        {"lines": [{"each": "resolution", "price": 1}]},
        RESOLVED_RATE * TASKS,
    ),
}
# Where the vendor gives one total: the most tasks that it covers.
COUNTED = {"a billed count alone": math.inf, "a billed count of only 30 tasks": 30}


def pilot(random, tasks):
    """The vendor calls its passes resolved, and a quarter of its failures. Both systems find the same tasks hard."""
    hardness = random.random(tasks)
    passed = hardness < PASS_RATE
    rivals_hardness = np.where(random.random(tasks) < 0.6, hardness, random.random(tasks))
    vendor = {
        "passed": passed,
        "vendor_resolved": passed | (random.random(tasks) < 0.25),
        "credits": random.gamma(4, CREDITS / 4, tasks),
    }
    rival = {"passed": rivals_hardness < RIVAL_RATE, "vendor_resolved": False, "credits": 0.0}
    frames = {"vendor": vendor, "rival": rival}
    return pd.concat(
        [pd.DataFrame({"task": range(tasks), "system": name, **rows}) for name, rows in frames.items()],
        ignore_index=True,
    )


def deal_coverage(contract, tasks, runs):
    """For each figure of the term, the share of intervals that hold the truth."""
    offer, bill = CONTRACTS[contract]
    total = bill + FAILURE_COST * (1 - PASS_RATE) * TASKS
    saving = (RIVAL_PRICE + FAILURE_COST * (1 - RIVAL_RATE)) * TASKS - total
    random, hits = np.random.default_rng(6), defaultdict(list)
    for _ in range(runs):
        rows = pilot(random, tasks)
        if contract in COUNTED:
            counted = rows["vendor_resolved"][: min(tasks, COUNTED[contract])]
            offer = {"lines": [offer["lines"][0] | {"billed": f"{counted.sum()} of {len(counted)}"}]}
        sheet = {
            "workflow": {"tasks_per_month": VOLUMES, "today": "rival"},
            "arms": {name: {"system": name, "offer": name} for name in ("vendor", "rival")},
            "offers": {"vendor": offer, "rival": {"lines": [{"each": "task", "price": RIVAL_PRICE}]}},
            "budget": {"failure_cost": FAILURE_COST, "goal": "highest-success"},
            "decision": {"choice": "vendor"},
        }
        result = worksheet.evaluate(sheet, rows)
        vendor = result.arms["vendor"]
        hits["Bill"].append(covers(vendor.term.bill, bill))
        hits["Charge per pass"].append(covers(vendor.charge_per_pass, bill / (PASS_RATE * TASKS)))
        hits["Total"].append(covers(vendor.term.total, total))
        hits["Saving"].append(covers(result.money.saving, saving))
    return {figure: np.mean(each) for figure, each in hits.items()}


def main():
    print("| Contract | Tasks | Bill | Charge per pass | Total | Saving |\n|---|---|---|---|---|---|")
    for contract in CONTRACTS:
        for tasks in (50, 300):
            shares = deal_coverage(contract, tasks, 1000).values()
            print(f"| {contract} | {tasks} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
