"""What leaves the run data: the exported table, and ids that are really prompts."""

import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from worksheet.runs import safe_csv
from worksheet.runs.digests import shown_task


@pytest.mark.parametrize(
    "task",
    [
        "Why was my card refused at the pharmacy",
        "Where is it?",
        "def add(a, b):\n    return",
        "なぜ先週薬局で私のカードが拒否されたのですか教えてください",
        "x" * 200,
    ],
)
def test_a_prompt_becomes_a_digest(task):
    assert shown_task(task)[0] == "#" and len(shown_task(task)) == 17


@pytest.mark.parametrize(
    "task", ["7", "Ticket 12", "HumanEval/3", "scikit-learn__scikit-learn-10297", "red / left", "问题 12"]
)
def test_an_id_stays_as_it_is(task):
    assert shown_task(task) == task


def test_import_writes_no_prompt_and_keeps_tasks_apart(tmp_path):
    questions = [f"Why was my card ending 44{number} refused at the pharmacy?" for number in (1, 1, 2)]
    frame = pd.DataFrame({"task": questions, "passed": [1, 0, 1], "cluster": questions})
    imported = worksheet.import_runs(frame, tmp_path / "runs.csv")
    assert imported.rows == 3 and "pharmacy" not in imported.output.read_text()
    assert pd.read_csv(imported.output).groupby("task").size().sort_values().tolist() == [1, 2]


def test_import_replaces_a_table_only_when_forced(tmp_path):
    (theirs := tmp_path / "graded.csv").write_text("task,passed,notes\n2,0,took all week\n")
    frame = pd.DataFrame({"task": ["a"], "passed": [1]})
    with pytest.raises(worksheet.WorksheetError, match="Nothing was written"):
        worksheet.import_runs(frame, theirs)
    assert "took all week" in theirs.read_text()
    worksheet.import_runs(frame, theirs, force=True)
    assert theirs.read_text() == "task,passed\na,1\n"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text("a=,\x00\x1b\x9b\n\r\t\u202e\u2028", min_size=1, max_size=4), min_size=1, unique=True)
)
def test_csv_holds_no_control_character_and_keeps_names_apart(names):
    written = safe_csv(pa.table({"\x1b[2J": names})).decode()
    assert written.replace("\n", "").isprintable()
    assert written.count("\n") == len(names) + 1
    assert len({cell for (cell,) in csv.reader(io.StringIO(written))}) == len(names) + 1


def test_read_runs_keeps_ids_as_text_and_gives_every_column(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "runs.csv").write_text("topic,task,passed,cost,fluency\nmaths,007,yes,€0.5,4\n,8,no,,2.5\n")
    frame = worksheet.read_runs("~/runs.csv")
    assert list(frame)[:2] == ["task", "passed"]
    assert frame.fillna({"topic": "", "cost": -1}).to_dict("list") == {
        "task": ["007", "8"],
        "passed": [1, 0],
        "cost": [0.5, -1],
        "topic": ["maths", ""],
        "fluency": [4, 2.5],
        "currency": ["€", "€"],
    }


def test_an_export_keeps_the_blockers_of_its_data(tmp_path):
    report = {"results": [{"task": "a", "passed": True}], "errors": [{"task": "b", "error": "timeout"}]}
    (path := tmp_path / "report.json").write_text(json.dumps(report))
    for exported in (worksheet.import_runs(path, tmp_path / "runs.csv").output, worksheet.read_runs(path)):
        result = worksheet.evaluate({"arms": {"a": {}}}, exported)
        assert "unaccounted" in [found.code for found in result.findings]
