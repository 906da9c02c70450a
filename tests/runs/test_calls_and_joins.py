"""Calls add up to attempts, and verdicts from another file find their answers. All data is made up."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from tests.runs.reading import numbers, refusal, save, table_of, texts

CALLS = """\
task,step,model,cost,passed
a,1,small,0.10,
a,2,large,0.20,
a,3,judge,5.00,1
b,1,small,0.30,
b,2,judge,5.00,0
"""
SPEND = "task,trace_id,cost\na,t1,0.1\nb,t2,0.2\nc,t3,0.4\n"
GRADES = "trace_id,correct\nt3,yes\nt1,no\nt2,yes\n"
BY_TRACE = {"path": "grades.csv", "by": "trace_id"}


def charge_per_pass(folder, content, **keys):
    result = worksheet.quick_look(folder / save(folder, "runs.csv", content), **keys)
    (arm,) = result.arms.values()
    return arm.charge_per_pass.value


def test_every_call_is_charged_but_the_judges(tmp_path):
    assert charge_per_pass(tmp_path, CALLS, rows="calls", grading_when={"model": "judge"}) == pytest.approx(
        0.6
    )


def test_calls_are_not_taken_for_attempts(tmp_path):
    readings = [json.loads(reading) for reading in refusal(tmp_path, CALLS).suggested]
    assert readings == [{"rows": "calls"}, {"rows": "attempts"}]


def test_verdicts_that_agree_are_no_sign_of_calls_beside_a_selectors_scores(tmp_path):
    rows = "".join(f"{task},{task % 2},0.1,0.{row}\n" for task in range(10) for row in range(4))
    assert refusal(tmp_path, f"task,passed,cost,seconds\n{rows}").code == "ambiguous"
    assert table_of(tmp_path, f"task,passed,cost,selector_score\n{rows}").candidates.sum() == 40


def test_the_calls_of_one_attempt_have_one_verdict(tmp_path):
    found = refusal(tmp_path, "task,passed\nz,1\na,1\na,0\n", rows="calls")
    assert (found.line, found.code) == (3, "bad-value")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(1, 99)), min_size=1, max_size=12))
def test_joined_calls_in_any_order_cost_their_sum(tmp_path_factory, calls):
    folder = tmp_path_factory.mktemp("join")
    tasks = sorted({task for task, _ in calls})
    passing = tasks[::2]
    save(folder, "grades.csv", "task,passed\n" + "".join(f"{task},{task in passing}\n" for task in tasks))
    content = "task,cost\n" + "".join(f"{task},{cost}\n" for task, cost in calls)
    charge = charge_per_pass(folder, content, rows="calls", join=str(folder / "grades.csv"))
    assert charge == pytest.approx(sum(cost for _, cost in calls) / len(passing))


def test_verdicts_follow_their_key_and_not_the_order(tmp_path):
    save(tmp_path, "grades.csv", GRADES)
    table = table_of(tmp_path, SPEND, join=BY_TRACE)
    assert (texts(table, "task"), numbers(table, "passed")) == (["a", "b", "c"], [0, 1, 1])


@pytest.mark.parametrize(
    ("grades", "code", "file", "line"),
    [
        (GRADES.replace("t2,yes\n", ""), "join-mismatch", "runs.csv", 3),
        (GRADES + "t9,no\n", "join-mismatch", "grades.csv", 5),
        (GRADES + "t1,yes\n", "join-mismatch", "grades.csv", 5),
        (GRADES.replace("t1,no", "t1,unsure"), "bad-value", "grades.csv", 3),
        (GRADES.replace("correct", "passed").replace("t2,yes", "t2,7"), "bad-value", "grades.csv", 4),
    ],
)
def test_an_error_names_the_file_and_line_on_either_side(tmp_path, grades, code, file, line):
    save(tmp_path, "grades.csv", grades)
    found = refusal(tmp_path, SPEND, join=BY_TRACE)
    assert (found.code, found.file, found.line) == (code, file, line)


@pytest.mark.parametrize(("ours", "theirs"), [("17", "17.0"), ("17.0", "17")])
def test_a_whole_number_matches_itself_as_pandas_writes_it(tmp_path, ours, theirs):
    save(tmp_path, "grades.csv", f"task,passed\n170,0\n{theirs},1\n")
    assert numbers(table_of(tmp_path, f"task,cost\n{ours},1\n170,1\n", join="grades.csv"), "passed") == [1, 0]


def test_a_stray_word_among_joined_scores_is_found_on_its_line(tmp_path):
    save(tmp_path, "grades.csv", "trace_id,score\nt1,0.2\nt2,n/a\nt3,0.9\n")
    found = refusal(tmp_path, SPEND, join=BY_TRACE, pass_at=0.5)
    assert (found.code, found.file, found.line) == ("bad-value", "grades.csv", 3)


def test_a_sample_needs_no_verdict_for_every_row(tmp_path):
    save(tmp_path, "grades.csv", "trace_id,correct\nt3,yes\n")
    assert numbers(table_of(tmp_path, SPEND, join=BY_TRACE, graded="sample"), "passed") == [None, None, 1]


def test_one_verdict_is_not_given_to_several_attempts(tmp_path):
    save(tmp_path, "grades.csv", "task,passed\na,1\n")
    found = refusal(tmp_path, "task,cost\na,1\na,2\n", join="grades.csv")
    assert (found.code, list(map(json.loads, found.suggested))) == ("join-mismatch", [{"rows": "calls"}])


def test_the_offered_keys_lead_from_a_spend_log_to_its_verdicts(tmp_path):
    save(tmp_path, "grades.csv", "request_id,task,passed\nr1,a,1\nr3,b,0\n")
    content = "request_id,task,model,cost\nr1,a,small,1\nr2,a,judge-1,9\nr3,b,small,2\nr4,b,judge-1,9\n"
    keys = {"join": "grades.csv"}
    for key in ("join", "grading_when"):
        (reading,) = map(json.loads, refusal(tmp_path, content, **keys).suggested)
        assert list(reading) == [key]
        keys |= reading
    table = table_of(tmp_path, content, **keys)
    assert (numbers(table, "cost", "generate"), numbers(table, "passed", "generate")) == ([1, 2], [1, 0])


JUDGED = "task,trace_id,passed\na,t1,1\nb,t2,1\nc,t3,0\n"


@pytest.mark.parametrize("name", ["correct", "passed"])
def test_labels_on_some_traces_are_offered_as_the_audit(tmp_path, name):
    save(tmp_path, "labels.csv", f"trace_id,{name}\nt2,no\n")
    (reading,) = refusal(tmp_path, JUDGED, join="labels.csv").suggested
    table = table_of(tmp_path, JUDGED, **json.loads(reading))
    assert (numbers(table, "passed"), numbers(table, "audited")) == ([1, 1, 0], [None, 0, None])


def test_labels_may_repeat_the_graders_verdict_but_not_another_runs(tmp_path):
    save(tmp_path, "labels.csv", "task,passed,human_passed\nb,1,no\n")
    assert numbers(table_of(tmp_path, JUDGED, join="labels.csv"), "audited") == [None, 0, None]
    save(tmp_path, "labels.csv", "task,passed,human_passed\nb,0,no\n")
    assert "disagree" in refusal(tmp_path, JUDGED, join="labels.csv").cause


@pytest.mark.parametrize("column", ["system", "attempt"])
def test_one_joined_cost_does_not_make_the_other_attempts_free(tmp_path, column):
    runs, join = f"task,{column},passed\na,1,1\na,2,0\n", {"path": "spend.csv"}
    save(tmp_path, "spend.csv", "task,cost\na,3\n")
    found = refusal(tmp_path, runs, join=join)
    assert (found.code, "one `cost`" in found.cause) == ("join-mismatch", True)
    save(tmp_path, "spend.csv", f"task,{column},cost\na,1,1\na,2,2\n")
    assert numbers(table_of(tmp_path, runs, join=join), "cost") == [1, 2]


def test_one_joined_cost_is_shared_only_by_calls(tmp_path):
    runs, join = "task,passed\na,1\na,1\n", {"path": save(tmp_path, "spend.csv", "task,cost\na,3\n")}
    assert refusal(tmp_path, runs, join=join).code == "join-mismatch"
    assert sum(numbers(table_of(tmp_path, runs, join=join, rows="calls"), "cost")) == 3


def test_systems_side_by_side_still_need_no_key_once_an_audit_is_joined(tmp_path):
    join = {"path": save(tmp_path, "sample.csv", "task,system,audited\n1,b,no\n")}
    table = table_of(tmp_path, "task,a_correct,b_correct\n1,1,1\n2,0,1\n", join=join)
    assert texts(table, "system") == ["a", "a", "b", "b"]
    assert numbers(table, "audited") == [None, None, 0, None]


@pytest.mark.parametrize(("by", "key", "pages"), [("task", "a", 10), ("model", "m", 30)])
def test_a_meter_of_the_task_is_billed_once_and_one_of_the_model_on_each_call(tmp_path, by, key, pages):
    save(tmp_path, "runs.csv", "task,model,passed\na,m,1\na,m,1\na,m,1\n")
    save(tmp_path, "pages.csv", f"{by},pages\n{key},10\n")
    sheet = {
        "runs": {
            "path": tmp_path / "runs.csv",
            "rows": "calls",
            "join": {"path": tmp_path / "pages.csv", "by": by},
        },
        "arms": {"a": {"offer": "o"}},
        "offers": {"o": {"lines": [{"each": "call", "meter": "pages", "price": 1}]}},
    }
    assert worksheet.evaluate(sheet).arms["a"].charge == pages
