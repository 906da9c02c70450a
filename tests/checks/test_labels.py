"""Labels that cannot stand for the answers stop sign-off, and honest ones do not."""

import numpy as np
import pandas as pd
import pytest

import worksheet
from tests.making import codes, evaluate
from tests.simulations.labels import stop_rates

BY_MODEL = "success: {grader: model}\narms: {a: {}}\n"
SAMPLE = "runs: {path: a.csv, graded: sample}\narms: {a: {}}\n"


def judged(ease=0.6, tasks=1000, seed=0):
    """The grader passes 40% of the wrong answers. Also gives the true verdicts."""
    random = np.random.default_rng(seed)
    right = random.random(tasks) < ease
    passed = right | (random.random(tasks) < 0.4)
    runs = pd.DataFrame({"task": range(tasks), "passed": passed * 1, "cost": random.uniform(1, 2, tasks)})
    return runs, pd.Series(right * 1.0)


def causes(sheet, runs, code):
    return " ".join(found.cause for found in evaluate(sheet, runs).findings if found.code == code)


@pytest.mark.parametrize("rate", [0.3, 0.6, 0.85])
def test_honest_audits_are_seldom_stopped_at_usual_rates(rate):
    assert stop_rates("Honest", rate, runs=40).mean() <= 0.01


@pytest.mark.parametrize("meaning", ["Yes means checked", "Yes means wrong"])
def test_labels_that_would_show_an_absurd_grader_are_stopped(meaning):
    assert stop_rates(meaning, 0.6, runs=20).mean() > 0.9


def test_verdicts_copied_below_the_rows_that_were_read():
    runs, right = judged()
    read = right.where(runs.index < 100)
    assert "on the last 9" in causes(
        BY_MODEL, runs.assign(audited=read.fillna(runs["passed"])), "doubted-labels"
    )
    mended = evaluate(BY_MODEL, runs.assign(audited=read))
    assert not {"doubted-labels", "unfit-sample"} & codes(mended)
    assert mended.arms["a"].delivered.low < right.mean() < mended.arms["a"].delivered.high


def test_a_copy_of_a_models_verdicts_is_no_audit():
    runs, _ = judged()
    runs["audited"] = runs["passed"]
    assert "all 1,000 answers" in causes(BY_MODEL, runs, "doubted-labels")
    assert "doubted-labels" not in codes(evaluate(BY_MODEL.replace("model", "code"), runs))


@pytest.mark.parametrize("order", [["task"], ["passed"], ["audited"], ["passed", "audited"]])
@pytest.mark.parametrize("ascending", [True, False])
def test_a_full_audit_is_no_copy_however_it_is_sorted(order, ascending):
    runs, right = judged(0.8)
    runs = runs.assign(audited=right).sort_values(order, ascending=ascending, kind="stable")
    assert "doubted-labels" not in codes(evaluate(BY_MODEL, runs))


def test_the_first_rows_of_a_file_that_starts_with_easy_tasks_are_no_sample():
    runs, right = judged(np.linspace(1, 0.2, 1000))
    runs["audited"] = right.where(runs.index < 100)
    assert "differ from the rest in `passed`" in causes(BY_MODEL, runs, "unfit-sample")
    drawn = worksheet.audit({"arms": {"a": {}}}, runs=runs, size=300).table()["task"].astype(int)
    runs.loc[drawn, "audited"] = right[drawn]
    mended = evaluate(BY_MODEL, runs)
    assert "unfit-sample" not in codes(mended)
    assert mended.arms["a"].delivered.value == pytest.approx(right.mean(), abs=0.04)


@pytest.mark.parametrize("column", ["cost", "topic"])
def test_the_first_rows_are_no_sample_of_a_file_sorted_by_any_column(column):
    runs, right = judged()
    runs = runs.assign(right=right, topic=np.resize(["billing", "legal", "travel"], 1000)).sort_values(column)
    first = runs.pop("right").where(np.arange(1000) < 100)
    assert f"`{column}`" in causes(BY_MODEL, runs.assign(audited=first), "unfit-sample")
    assert f"`{column}`" in causes(SAMPLE, runs.assign(passed=first), "unfit-sample")


@pytest.mark.parametrize("seed", range(5))
def test_the_first_rows_of_a_shuffled_file_are_a_sample(seed):
    runs, right = judged(seed=seed)
    is_read = runs.index < 100
    runs = runs.assign(audited=right.where(is_read), reviewer=np.where(is_read, "AB", "none"))
    assert "unfit-sample" not in codes(evaluate(BY_MODEL, runs))


@pytest.mark.parametrize("tasks", [40, 1000])
def test_ticks_on_the_passes_alone_are_no_graded_sample(tasks):
    runs, right = judged(0.7, tasks)
    runs["passed"] = right.where(right == 1)
    assert "left blank" in causes(SAMPLE, runs, "doubted-labels")
    mended = evaluate(SAMPLE.replace("graded: sample", "fill: {passed: no}"), runs)
    assert mended.arms["a"].delivered.value == pytest.approx(right.mean())


def test_a_small_flawless_sample_is_signed_with_its_assumption():
    runs, _ = judged()
    runs["passed"] = np.where(runs.index % 20 == 0, 1, np.nan)
    assert "doubted-labels" not in codes(evaluate(SAMPLE, runs))
    assert "if no failure was left blank" in causes(SAMPLE, runs, "no-failures")


@pytest.mark.parametrize("rate", [0.8, 0.9])
def test_ticks_on_checked_answers_cannot_sign_a_perfect_rate(rate):
    assert stop_rates("Yes means checked", rate, runs=40).mean() >= 0.95
