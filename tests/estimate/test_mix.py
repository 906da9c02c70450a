"""Figures weighted to the mix of real work."""

import numpy as np
import pandas as pd
import pytest

from tests.making import evaluate, refusal

SHEET = """
    arms: {old: {system: old}, new: {system: new, offer: o}}
    offers: {o: {lines: [{each: month, price: 50}, {each: call, meter: cost, price: 1, included: 500}]}}
    budget: {failure_cost: 5}
    workflow: {tasks_per_month: 1000, mix: %s}"""


def runs(easy=80, hard=20):
    """Hard tasks fail more often, cost more and take longer."""
    task = np.arange(easy + hard)
    is_hard = task >= easy
    shared = {"task": task, "segment": np.where(is_hard, "Hard", "easy"), "cost": 1 + 2 * is_hard}
    shared["seconds"] = 1 + 9 * is_hard
    old = pd.DataFrame(shared | {"system": "old", "passed": task % 10 < np.where(is_hard, 5, 9)})
    new = pd.DataFrame(shared | {"system": "new", "passed": task % 10 < np.where(is_hard, 8, 8)})
    return pd.concat([old, new])


def estimates(result):
    pair = result.comparisons["new"]
    figures = [pair.gain.value, pair.charge_ratio.value, pair.total_cost_difference.value]
    for arm in result.arms.values():
        figures += [arm.delivered.value, arm.pass_at_1.value, arm.charge_per_pass.value, arm.total_cost.value]
        figures += [arm.monthly_bill, arm.seconds.p50, arm.seconds.p95, arm.outcomes.failed / arm.tasks]
    return figures


def test_every_figure_is_that_of_a_test_set_with_the_real_mix():
    weighted = evaluate(SHEET % "{easy: 25%, hard: 75%}", runs())
    assert estimates(weighted) == pytest.approx(estimates(evaluate(SHEET % "{}", runs(20, 60))))
    assert (weighted.arms["old"].delivered.value, weighted.arms["old"].seconds.p50) == (0.6, 10)


def test_the_tested_mix_changes_nothing():
    weighted, plain = (evaluate(SHEET % mix, runs()) for mix in ("{easy: 80%, hard: 20%}", "{}"))
    assert dict(weighted.arms["old"].delivered) == pytest.approx(dict(plain.arms["old"].delivered))


def test_a_segment_may_have_no_share():
    arm = evaluate(SHEET % "{easy: 100%, hard: 0%}", runs()).arms["old"]
    assert (arm.delivered.value, arm.seconds.p95, arm.segments["Hard"].delivered.value) == (0.9, 1, 0.5)


@pytest.mark.parametrize(
    ("mix", "rows", "words"),
    [
        ("{easy: 50%, hard: 40%, legal: 10%}", runs(), "`legal` a share of real work"),
        ("{easy: 100%}", runs(), "tasks of `Hard`"),
        ("{easy: 50%, hard: 40%}", runs(), "add up to 90%"),
        ("{easy: 50%, EASY: 50%}", runs(), "twice"),
        ("{easy: 100%}", runs().drop(columns="segment"), "needs each task's `segment`"),
        ("{easy: 100%}", runs().replace("Hard", ""), "20 tasks with no `segment`"),
    ],
)
def test_the_mix_and_the_data_must_name_the_same_segments(mix, rows, words):
    [found] = refusal(SHEET % mix, rows)
    assert words in found.message
    assert found.line == 5


def test_a_gain_that_the_mix_makes_has_its_elo_and_is_not_called_broad():
    """`new` loses 10% of the easy tasks and wins 30% of the hard ones: 0.1 x 0.45 + 0.9 x 0.65 = 0.63."""
    pair = evaluate(SHEET % "{easy: 10%, hard: 90%}", runs(800, 200)).comparisons["new"]
    assert (pair.wins, pair.losses) == (60, 80)
    assert pair.gain.low > 0
    assert pair.elo == pytest.approx(400 * np.log10(0.63 / 0.37))
    assert "broad" not in pair.breadth
