"""The top of the sweep page, in each of its branches, against figures worked by hand."""

import pandas as pd
import pytest

import worksheet
from tests.making import EXAMPLES
from tests.present.reading import plain, row
from worksheet.present.kinds.sweep import sweep_page
from worksheet.schema.loading import parse


def pools(always=200, once=200, never=0):
    """Two attempts a task at $1 each, ranked perfectly. By default one attempt passes 75%, and two pass all."""
    verdicts = [(1, 1)] * always + [(0, 1)] * once + [(0, 0)] * never
    return pd.DataFrame(
        {"task": task, "passed": passed, "selector_score": passed, "cost": 1}
        for task, pool in enumerate(verdicts)
        for passed in pool
    )


def swept(budget, n=2, runs=None, over="n", selector="", rest="workflow: {tasks_per_month: 1000}"):
    arm = f"{{n: {n}, selector: {{rule: highest-score, label_access: none, {selector}}}}}"
    sheet = parse(f"arms: {{a: {arm}}}\nbudget: {{{budget}}}\n{rest}")
    result = worksheet.sweep(sheet, "a", pools() if runs is None else runs, over=over)
    return result, sweep_page(sheet.stated, result)


def how_sure(page):
    return page.top.notes[0].text


def test_a_change_is_held_against_the_current_setting_in_money():
    # One attempt costs $1 + 25% of $10 a task, and two cost $2.
    result, page = swept("failure_cost: 10", n=1)
    assert page.top.headline == "Run a with 2 attempts per task: a bill of $2,000 a month."
    assert "The current setting, 1 attempt, passes 75% of tasks at $1.33 per pass." in page.top.lede
    assert (page.top.figures[1].label, page.top.figures[1].text) == (
        "Saved against the current setting",
        "$1,500",
    )
    assert (result.saving.value, result.gain.value) == pytest.approx((1.5, 0.25))
    assert 1.2 < result.saving.low < 1.3 and 1.7 < result.saving.high < 1.8  # 1.96 × $2.50 ÷ √400 is $0.25
    assert "changing to 2 attempts saves $1,200 to $1,800 a month" in how_sure(page)
    assert "it clearly beats every other setting." in how_sure(page)
    assert row(plain(page), "1 (current)") and row(plain(page), "2 (best)")


def test_the_current_setting_is_kept_if_it_is_best():
    result, page = swept("failure_cost: 10")
    assert page.top.headline.startswith("Keep running a with 2 attempts")
    assert page.top.figures[1].label == "Saved against 1 attempt"
    assert result.saving is None and "changing" not in how_sure(page)


def test_the_headline_says_when_the_goals_best_costs_more_all_in():
    _, page = swept("failure_cost: 10, goal: lowest-charge-per-pass")
    assert page.top.headline == "The goal favours 1 attempt, but 2 attempts would save $1,500 a month all in."
    assert page.top.tone == "caution" and page.top.figures[0].label.endswith("with 1 attempt")
    assert "changing to 1 attempt costs an extra $1,200 to $1,800 a month" in how_sure(page)


def test_it_says_so_too_when_the_goals_best_is_the_current_setting():
    _, page = swept("failure_cost: 10, goal: lowest-charge-per-pass", n=1)
    assert "2 attempts would save $1,500 a month all in" in page.top.headline
    assert "That is the current setting." in page.top.lede


def test_a_cheaper_setting_that_misses_a_limit_is_not_offered():
    _, page = swept("failure_cost: 10, max_n: 1")
    assert page.top.headline.startswith("Run a with 1 attempt")
    assert page.top.lede.endswith("and misses a limit.")
    assert "Every other setting misses a limit." in how_sure(page)


def test_a_close_call_gives_the_loss_beside_the_saving():
    # At $4 a failure the two are level, so $4.10 saves $25 a month, give or take $100.
    result, page = swept("failure_cost: 4.1", n=1)
    assert (result.best, result.tied) == ("n=2", ["n=1"])
    assert result.saving.value == pytest.approx(0.025)
    assert "could save up to $130 or cost up to $" in how_sure(page)
    assert "it is a close call with 1 attempt." in how_sure(page)


def test_without_a_failure_cost_the_change_is_in_passes():
    _, page = swept("goal: highest-success", n=1)
    assert "With 2 attempts, it passes 25 points more than the current setting (" in how_sure(page)
    assert "All in" not in how_sure(page)


@pytest.mark.parametrize("budget", ["", "min_success: 99%"])
def test_where_nothing_is_best_nothing_is_said_to_have_been_picked(budget):
    result, page = swept(budget, runs=pools(never=200))
    assert result.best is None and page.top.headline == "No number of attempts can be recommended."
    assert "confirm" not in result.summary


def test_held_out_tasks_are_counted():
    result, page = swept("failure_cost: 10", rest="uncertainty: {holdout: 50%}")
    tuning = result.points[0].tasks
    assert f"picked on {tuning} tasks, and {400 - tuning} more are held out" in how_sure(page)


def test_no_threshold_is_kept_where_every_threshold_only_loses_passes():
    runs = pools().assign(selector_score=lambda runs: runs.task % 7 + runs.passed / 2)
    runs = runs[runs.passed == 1].groupby("task").head(1)
    result, page = swept("failure_cost: 10", n=1, runs=runs, over="threshold")
    assert result.current.delivered.value == 1 > max(point.delivered.value for point in result.points)
    assert result.best_threshold is None
    assert page.top.headline.startswith("Keep running a with no threshold")
    assert row(plain(page), "none (current · best)")


def test_a_threshold_is_not_changed_for_one_that_is_only_level_with_it():
    result = worksheet.sweep(EXAMPLES / "support-replies" / "worksheet.yaml", "ranked-4", over="threshold")
    assert result.points[0].charge_per_pass == result.current.charge_per_pass
    assert result.best_threshold == result.current.threshold == 0.4


def test_a_cheaper_setting_that_may_miss_the_floor_is_not_called_a_tie():
    result = worksheet.sweep(EXAMPLES / "support-replies" / "worksheet.yaml", "ranked-4")
    two, three = result.points[1:3]
    assert two.charge_per_pass.high < three.charge_per_pass.low and result.best_n == 3
    assert "Using 2 attempts looks better, but may miss a limit." in result.summary
    assert "close call" not in result.summary


@pytest.mark.parametrize(
    ("rule", "over", "current"),
    [
        ("first-accepted", "threshold", "threshold=1"),  # the rule's own default
        ("highest-score", "threshold", "n=2"),
        ("highest-score", "n", "n=2"),
    ],
)
def test_an_escalation_that_states_no_threshold_has_a_current_setting(rule, over, current):
    selector = f"{{rule: {rule}, column: confidence}}"
    sheet = parse(
        f"arms: {{a: {{system: [small, large], selector: {selector}}}}}\nbudget: {{failure_cost: 1}}"
    )
    result = worksheet.sweep(sheet, "a", EXAMPLES / "routing" / "answers.csv", over=over)
    as_written = worksheet.evaluate(sheet, EXAMPLES / "routing" / "answers.csv").arms["a"]
    assert (result.current.name, result.current.total_cost) == (current, as_written.total_cost)
    assert sweep_page(sheet.stated, result).top.figures


@pytest.mark.parametrize(
    ("arm", "why"), [("selector-s", "A recorded choice"), ("perfect-picker", "cannot be bought")]
)
def test_an_arm_that_cannot_be_swept_says_why(arm, why):
    result = worksheet.sweep(EXAMPLES / "cb-208" / "worksheet.yaml", arm)
    top = sweep_page(result.sheet.stated, result).top
    assert top.headline == "No number of attempts can be recommended." and why in top.lede
