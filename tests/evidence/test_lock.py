import pytest

import worksheet
from worksheet.evidence.lock import lock_status

PLAN = """
runs: {path: runs.csv}
arms:
  old: {assume: {pass_rate: 60%}}
  new: {offer: used, assume: {pass_rate: 70%}}
offers:
  used: {lines: [{each: task, price: 0.5}]}
  unused: {lines: [{each: task, price: 0.4}]}
budget: {min_success: 75%}
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "worksheet.yaml"
    path.write_text(PLAN)
    worksheet.plan(path, lock=True)
    return path


def changes(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return [(each.key, each.old, each.new) for each in lock_status(worksheet.load(path)).changes]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "runs.csv",
            "runs.csv, columns: {task: [suite, id], passed: correct}, encoding: cp1252, rows: calls",
        ),
        ("runs.csv", "runs.csv, systems: {old: {passed: a}, new: {passed: b}}"),
        ("runs.csv", "runs.csv, join: {path: grades.csv, by: id, columns: {passed: ok}}"),
        ("runs.csv", "runs.csv, graded: all, missing: error"),
        ("{path: runs.csv}", "[{path: a.csv, columns: {task: id}}, {path: b.csv}]"),
        ("old: {", "old: {system: gpt, runs: own.csv, "),
        ("0.4", "0.3"),
    ],
)
def test_pointing_the_plan_at_its_data_is_no_change(path, old, new):
    assert changes(path, old, new) == []


@pytest.mark.parametrize(
    ("added", "key"),
    [
        ("where: {segment: easy}", "runs.where.segment"),
        ("pass_at: 0.5", "runs.pass_at"),
        ("pass_when: {ok: true}", "runs.pass_when.ok"),
        ("scorer: lenient", "runs.scorer"),
        ("missing: fail", "runs.missing"),
        ("join: {path: grades.csv, where: {by: kind}}", "runs.join.1.where.by"),
    ],
)
def test_choosing_rows_or_what_passes_is_a_change(path, added, key):
    assert [change[0] for change in changes(path, "runs.csv", f"runs.csv, {added}")] == [key]


def test_swapping_the_verdict_column_is_a_change(path):
    changes(path, "runs.csv", "runs.csv, columns: {passed: strict}")
    worksheet.plan(path, lock=True)
    assert changes(path, "strict", "lenient") == [("runs.columns.passed", "strict", "lenient")]


def test_another_baseline_is_a_change(path):
    old, new = (line + "\n" for line in PLAN.splitlines() if "assume" in line)
    assert changes(path, old + new, new + old) == [("baseline", "old", "new")]


def test_no_later_lock_erases_a_change_from_an_earlier_one(path):
    changes(path, "75%", "55%")
    assert worksheet.plan(path, lock=True).lock.changes[0].old == "0.75"
    assert changes(path, "55%", "75%") == [("budget.min_success", "0.55", "0.75")]
