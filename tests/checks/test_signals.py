"""Signals that all but give the verdict away, and bounds on another scale than their scores."""

import numpy as np
import pandas as pd
import pytest

from tests.making import BEST, codes, evaluate, refusal

PICKING = f"arms: {{a: {{n: 4, selector: {BEST}}}}}\n"


def verified(exceptions, rate=0.5, rows=800):
    random = np.random.default_rng(1)
    passed = random.random(rows) < rate
    signal = passed ^ (random.permutation(rows) < exceptions)
    return pd.DataFrame({"task": np.arange(rows) // 4, "passed": passed, "selector_score": signal * 1.0})


def test_the_label_with_a_few_exceptions_must_be_answered_for():
    for runs in (
        verified(6),
        verified(6).assign(selector_score=lambda rows: rows["selector_score"] + rows.index / 1e4),
    ):
        [found] = [each for each in evaluate(PICKING, runs).findings if each.code == "near-leak"]
        assert (found.level, "all but 6 of 800 rows" in found.cause) == ("blocker", True)
    assert "near-leak" not in codes(evaluate(PICKING.replace("none", "production"), runs))
    accepted = evaluate(PICKING + "decision: {accepts: {near-leak: It is a proof checker}}", runs)
    assert [found.level for found in accepted.findings if found.code == "near-leak"] == ["warning"]


@pytest.mark.parametrize(
    "runs", [verified(32), verified(1, rows=60), verified(0, rate=0.985).assign(selector_score=1)]
)
def test_a_good_verifier_or_a_lucky_one_is_no_leak(runs):
    assert not {"near-leak", "label-leak"} & codes(evaluate(PICKING, runs))


def scored(scores):
    return pd.DataFrame({"task": np.arange(200) // 2, "score": np.resize(scores, 200)})


def accepting(threshold):
    return f"arms: {{a: {{n: 2, selector: {{rule: first-accepted, threshold: {threshold}}}}}}}"


@pytest.mark.parametrize(("scores", "meant"), [([30, 90], 80), ([0.5, 99.5, *range(2, 20)], 80), ([3, 9], 8)])
def test_a_percentage_against_points_is_not_signed(scores, meant):
    runs = scored(scores).rename(columns={"score": "selector_score"}).assign(passed=[0, 1] * 100)
    [found] = [each for each in evaluate(accepting("80%"), runs).findings if each.code == "threshold-scale"]
    assert (found.level, f"write {meant}." in found.remedy) == ("blocker", True)
    assert "threshold-scale" not in codes(evaluate(accepting(meant), runs))


@pytest.mark.parametrize("scores", [[0.3, 0.9], [0, 100], [-2, 0.5, 3], [0.2, 0.7, 1.4, 3]])
def test_a_threshold_below_one_stands_where_it_divides_the_scores(scores):
    runs = scored(scores).rename(columns={"score": "selector_score"}).assign(passed=[0, 1] * 100)
    assert "threshold-scale" not in codes(evaluate(accepting(0.8), runs))


def test_a_pass_mark_in_percent_is_not_held_against_points():
    sheet, runs = "runs: {path: a.csv, %s}\narms: {a: {}}", scored([0, 30, 70, 90])
    [found] = refusal(sheet % "pass_at: 80%", runs)
    assert "write 80." in found.remedy
    assert evaluate(sheet % "pass_at: 80", runs).arms["a"].delivered.value == 0.25
    assert evaluate(sheet % found.remedy.split("`")[1], runs).arms["a"].delivered.value == 0.75
