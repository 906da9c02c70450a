"""The promise that more tasks would settle a verdict, and the range of a break-even failure cost."""

import numpy as np
import pandas as pd
import pytest

from tests.making import arms_for, evaluate, systems


def with_new_tasks(runs, count, random):
    """The data, and more tasks like its own: each a copy of one drawn at random."""
    tasks = runs.set_index("task")
    drawn = random.choice(runs["task"].unique(), count)
    new = tasks.loc[drawn].reset_index(drop=True)
    return pd.concat(
        [runs, new.assign(task=np.arange(len(new)) // runs["system"].nunique())], ignore_index=True
    )


@pytest.mark.parametrize(
    ("budget", "runs"),
    [
        ("min_success: 72%", systems(60, a=(47, 1), b=(41, 1))),
        ("min_success: 80%", systems(60, a=(44, 1), b=(41, 1))),
        ("goal: highest-success", systems(60, a=(46, 1), b=(42, 1), c=(41, 1))),
        ("failure_cost: 5", systems(60, a=(46, 1), b=(41, 0.8))),
        ("min_success: 50%, max_charge_per_pass: 1.4", systems(60, a=(46, 1), b=(41, 1))),
    ],
)
def test_the_tasks_that_are_asked_for_give_a_decision(budget, runs):
    sheet, random = f"{arms_for(runs)}budget: {{{budget}}}", np.random.default_rng(0)
    more = evaluate(sheet, runs).verdict.more_tasks
    verdicts = [evaluate(sheet, with_new_tasks(runs, more, random)).verdict.status for _ in range(120)]
    assert np.isin(verdicts, ["supported", "none-fits"]).mean() >= 0.72
    few = [evaluate(sheet, with_new_tasks(runs, more // 8, random)).verdict.status for _ in range(20)]
    assert np.isin(few, ["supported", "none-fits"]).mean() < 0.5


def test_the_count_for_one_limit_by_hand():
    # Wilson's interval for 80% of 660 is 2 × 0.0305 wide. With g times the tasks, the margin must cover that and
    # 0.84 standard errors of what the new tasks add: 0.02 = 0.0305/√g + 0.84·0.0156·√(g − 1)/g, so g = 4.41.
    verdict = evaluate("arms: {a: {}}\nbudget: {min_success: 78%}", systems(660, a=(528, 1))).verdict
    assert verdict.more_tasks == 2300


def test_no_tasks_are_promised_while_a_rival_is_unmeasured():
    runs = systems(60, a=(46, 1), b=(41, 1))
    quote = "q: {runs: none, claim: {metric: delivered, value: 90%}}, "
    sheet = arms_for(runs).replace("{a:", "{" + quote + "a:") + "budget: {goal: highest-success}"
    assert evaluate(sheet, runs).verdict.more_tasks is None


def test_a_break_even_failure_cost_has_a_range_only_if_the_gain_is_established():
    runs = systems(400, a=(200, 1), b=(300, 2))
    clear = evaluate(arms_for(runs), runs).by_failure_cost[0]
    gain = evaluate(arms_for(runs), runs).comparisons["b"].gain
    assert (clear.to, clear.to_low, clear.to_high) == pytest.approx((4, 1 / gain.high, 1 / gain.low))
    runs = systems(400, a=(200, 1), b=(202, 2))
    unclear = evaluate(arms_for(runs), runs).by_failure_cost[0]
    assert (unclear.to, unclear.to_high) == (200, None)
