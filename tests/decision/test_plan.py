import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import worksheet
from tests.making import arms_for, codes, systems
from worksheet.schema.loading import parse
from worksheet.stats.sample import Sample

ASSUMED = """
runs: runs.csv
arms:
  one: {n: 1, assume: {pass_rate: 70%, usage: {cost: 0.01}}}
  best: {n: 4, selector: {rule: highest-score}, assume: {pass_rate: 70%, selector_accuracy: 85%, usage: {cost: 0.01}}}
budget: {failure_cost: 1, min_success: 75%}
uncertainty: {min_gain: 10%, grading_cost: 0.002}
"""
RUNS = "task,passed,selector_score\n" + "a,1,1\n" * 4


@pytest.fixture
def path(tmp_path):
    (tmp_path / "w.yaml").write_text(ASSUMED)
    return tmp_path / "w.yaml"


def test_assumed_figures_and_the_selector_accuracy_that_pays(path):
    plan = worksheet.plan(path)
    best = plan.arms["best"]
    assert (best.basis, best.oracle.value, best.delivered.value, best.delivered.low) == (
        "assumed",
        0.9919,
        0.843115,
        None,
    )
    assert best.accuracy_needed == pytest.approx(0.75 / 0.9919)
    assert plan.verdict is None and any("optimistic" in note for note in plan.notes)


def test_unknown_disagreement_takes_the_cautious_end():
    plan = worksheet.plan(parse(ASSUMED.replace("budget: {failure_cost: 1, min_success: 75%}", "")))
    assert plan.disagreement == pytest.approx(0.7 * (1 - 0.843115) + 0.843115 * 0.3)
    assert plan.tasks_for_gain_range[0] < plan.tasks_for_gain_range[1] == plan.tasks_needed
    assert plan.detectable_gain == pytest.approx(0.1, abs=0.001)
    assert (plan.spend.attempts, plan.spend.total) == pytest.approx(
        (5 * plan.tasks_needed, 0.06 * plan.tasks_needed)
    )
    assert plan.columns == ["task", "attempt", "status", "passed", "cost", "selector_score", "seconds"]


def test_the_success_floor_can_need_more_tasks_than_the_gain():
    plan = worksheet.plan(parse(ASSUMED.replace("75%", "82%").replace("runs: runs.csv", "")))
    assert (
        plan.tasks_needed == plan.tasks_for_success == pytest.approx(2030, rel=0.04)
    )  # the normal approximation


def test_retries_stop_paying_at_the_first_pass():
    sheet = "arms: {a: {n: 3, selector: {rule: until-pass}, assume: {pass_rate: 50%, usage: {cost: 1}}}}"
    arm = worksheet.plan(parse(sheet)).arms["a"]
    assert (arm.delivered.value, arm.charge_per_task) == (0.875, 1.75)


def test_a_pilot_replaces_the_assumptions():
    runs = systems(old=(60, 1.0), new=(84, 2.0))
    plan = worksheet.plan(
        parse(arms_for(runs) + "uncertainty: {min_gain: 10%, disagreement: 50%, tasks: 50}"), runs
    )
    assert (plan.pilot, plan.disagreement, plan.tasks_needed, plan.spend.running) == (True, 0.24, 185, 150)
    assert "too few" in plan.headline


def test_a_pilot_of_means_over_draws_gives_the_planned_power():
    random = np.random.default_rng(0)
    runs = systems(2000, old=(0, 1), new=(0, 1)).loc[np.repeat(range(4000), 4)]
    runs["passed"] = (random.random(len(runs)) < np.where(runs["system"] == "new", 0.6, 0.5)).astype(int)
    tasks = worksheet.plan(parse(arms_for(runs) + "uncertainty: {min_gain: 10%}"), runs).tasks_needed
    gains = (random.binomial(4, 0.6, (3000, tasks)) - random.binomial(4, 0.5, (3000, tasks))) / 4
    assert np.mean([Sample(tasks).gain(each).low > 0 for each in gains]) == pytest.approx(0.8, abs=0.03)


def changes(path, old, new):
    path.write_text(path.read_text().replace(old, new))
    return [(each.key, each.old, each.new) for each in worksheet.plan(path).lock.changes]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("runs: runs.csv", "runs: elsewhere/later.csv  # moved"),
        ("{failure_cost: 1, min_success: 75%}", "{min_success: 0.750, failure_cost: $1.00}"),
        ("budget:", "decision: {choice: best}\nbudget:"),
        ("one: {n: 1,", "one: {runs: own.csv, n: 1,"),
    ],
)
def test_comments_order_paths_and_the_decision_are_free(path, old, new):
    worksheet.plan(path, lock=True)
    assert changes(path, old, new) == []


def test_any_other_change_is_shown_and_a_lock_after_the_data_does_not_hide_it(path):
    worksheet.plan(path, lock=True)
    (path.parent / "runs.csv").write_text(RUNS)
    assert changes(path, "75%", "60%") == [("budget.min_success", "0.75", "0.6")]
    worksheet.plan(path, lock=True)
    result = worksheet.evaluate(path)
    assert ("plan-changed" in codes(result), result.lock.records) == (True, 2)
    records = json.loads(path.with_suffix(".lock.json").read_text())["records"]
    assert [record["data_existed"] for record in records] == [False, True]


def test_a_damaged_lock_is_refused_and_kept(path):
    path.with_suffix(".lock.json").write_text('{"version": 1, "rec')
    with pytest.raises(worksheet.WorksheetError, match="damaged"):
        worksheet.plan(path, lock=True)
    assert path.with_suffix(".lock.json").read_text() == '{"version": 1, "rec'


def test_a_stored_version_1_lock_opens(path):
    shutil.copy(Path(__file__).with_name("version-1.lock.json"), path.with_suffix(".lock.json"))
    assert changes(path, "n: 4", "n: 5") == [("arms.best.n", "4", "5")]


def test_a_pilot_gives_the_attempts_that_retries_really_take():
    runs = systems(40, x=(20, 1.0)).loc[np.repeat(range(40), 4)]
    sheet = "arms: {a: {n: 4, selector: {rule: until-pass}}}\nuncertainty: {tasks: 1000, grading_cost: 1}"
    sheet += "\nruns: {path: pilot.csv, rows: attempts}"
    spend = worksheet.plan(parse(sheet), runs).spend
    assert (spend.attempts, spend.running, spend.grading) == (2500, 2500, 2500)


@pytest.mark.parametrize(
    ("rule", "limit", "delivered"),
    [
        ("until-pass", "max_seconds: 7", 0.75),
        ("until-pass", "max_charge_per_task: 2", 0.5),
        ("first", "max_seconds: 3", 0.5),
        ("first", "max_charge_per_task: 7", 0),
    ],
)
def test_assumed_usage_is_held_to_the_per_task_limits(rule, limit, delivered):
    arm = f"{{n: 4, selector: {{rule: {rule}}}, assume: {{pass_rate: 50%, usage: {{cost: 2, seconds: 3}}}}}}"
    assert (
        worksheet.plan(parse(f"arms: {{a: {arm}}}\nbudget: {{{limit}}}")).arms["a"].delivered.value
        == delivered
    )


def test_a_plan_is_a_draft_until_it_says_what_a_pass_is(path):
    assert worksheet.plan(path).draft
    assert not worksheet.plan(
        parse(ASSUMED + "title: Made up\nsuccess: {criterion: It is right}", path)
    ).draft
