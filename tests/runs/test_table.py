"""The table's meaning, the `runs:` keys, and which files a path leads to."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.runs.reading import numbers, read, refusal, save, table_of, texts, warnings
from worksheet.findings import WorksheetError
from worksheet.runs import NoRunData, export_csv, read_runs, safe_csv, table_from_frame
from worksheet.schema.source import RunSource

ROWS = """task,stage,status,passed,input_tokens,cached_tokens,outcome,flag
a,,Completed,1,100,40,Resolved,yes
a,SELECT,error,,10,,,1.0
b,generate,Timeout,,,,open,false
b,generate,,,50,,resolved,
"""


def test_blanks_mean_what_the_manual_says(tmp_path):
    table = table_of(tmp_path, ROWS)
    assert texts(table, "stage") == ["generate", "select", "generate", "generate"]
    assert texts(table, "status") == ["ok", "error", "timeout", "ok"]
    assert numbers(table, "passed") == [1, None, 0, None]
    assert numbers(table, "uncached_tokens") == [60, 10, None, 50]
    assert numbers(table, "cache_write_tokens") == [0] * 4
    assert numbers(table, "cost") == texts(table, "system") == [None] * 4
    assert not table.has("cost") and not table.numbers("passed").flags.writeable


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"Outcome": "RESOLVED"}, [1, np.nan, 0, 1]),
        ({"flag": True}, [1, 1, 0, np.nan]),
        ({"outcome": "resolved", "stage": "generate"}, [1, 0, 0, 1]),
        ({"input_tokens": {"above": 10, "up_to": 50}}, [0, 0, np.nan, 1]),
        ({"status": ["success", "error"]}, [1, 1, 0, 1]),
        ({"absent": 1}, [np.nan] * 4),
    ],
)
def test_matches(tmp_path, where, expected):
    matches = table_of(tmp_path, ROWS).matches(RunSource(path="x", where=where).where)
    np.testing.assert_array_equal(matches, expected)


def test_ids_match_as_text(tmp_path):
    assert texts(table_of(tmp_path, "task,passed\n007,1\n7,0\n7.0,0\n", where={"task": 7}), "task") == ["7"]


def test_an_accent_typed_two_ways_is_one_task(tmp_path):
    assert table_of(tmp_path, "task,passed\ncafe\u0301,1\ncaf\u00e9,0\n").labels("task").names == ["café"]


def test_replaced_numbers_leave_the_original_alone(tmp_path):
    table = table_of(tmp_path, ROWS)
    cold = table.with_numbers({"cached_tokens": np.zeros(4)})
    assert numbers(cold, "uncached_tokens") == [100, 10, None, 50]
    assert cold.matches({"cached_tokens": ["0"]}).all()
    assert numbers(table, "uncached_tokens") == [60, 10, None, 50]


def test_keys_apply_together(tmp_path):
    keys = {
        "columns": {"task": "Question", "passed": "reward", "seconds": "elapsed"},
        "pass_at": 7,
        "fill": {"split": "test", "cost": "$0.10"},
        "where": {"split": "test"},
    }
    table = table_of(tmp_path, "question,reward,elapsed,split\nx,oops,,dev\na,7,2,\nb,6.9,3,test\n", **keys)
    assert (numbers(table, "passed"), numbers(table, "cost")) == ([1, 0], [0.1, 0.1])
    assert numbers(table, "seconds") == [2, 3] and not table.has("elapsed")
    assert table.finding("unscored", "", 1).line == 4


@pytest.mark.parametrize(
    ("keys", "code", "cause"),
    [
        ({"where": {"task": "z"}}, "bad-value", "`task` holds `a` and `b`"),
        ({"where": {"outcome": "open"}}, "bad-value", "neither keep nor drop"),
        ({"where": {"outcom": "open"}}, "missing-column", "Did you mean `outcome`"),
        ({"columns": {"cost": "price"}}, "missing-column", "`price`"),
        ({"fill": {"cost": "little"}}, "bad-value", "`fill`"),
        ({"format": "inspct"}, "unreadable", "Did you mean `inspect`"),
        ({"format": "inspect"}, "unreadable", "not inspect output"),
    ],
)
def test_a_wrong_key_is_explained(tmp_path, keys, code, cause):
    found = refusal(tmp_path, ROWS, **keys)
    assert found.code == code and cause in found.message


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("cost", cell) for cell in ("-1", "NaN", "inf", "1e16", "1e999", "yes", "5%", "€1")),
        *(("attempt", "1.5"), ("repeat", "-1"), ("selected", "2"), ("passed", "0.5"), ("task", " ")),
        ("cached_tokens", "11"),
    ],
)
def test_a_bad_cell_is_refused_at_its_line(tmp_path, column, cell):
    good = dict.fromkeys(["task", "passed", "attempt", "repeat", "selected", "cached_tokens"], "1")
    good |= {"cost": "$1", "input_tokens": "10"}
    found = refusal(tmp_path, pd.DataFrame([good, good | {column: cell}]).to_csv(index=False))
    assert (found.code, found.line) == ("bad-value", 3)


def test_errors_come_at_once_and_repeats_are_grouped(tmp_path):
    with pytest.raises(WorksheetError) as caught:
        table_of(tmp_path, "task,passed,cost\na,1,-1\nb,x,1\nc,w,1\nd,z,1\n")
    assert [found.line for found in caught.value.findings] == [2, 3]
    assert "and 2 more" in caught.value.findings[1].message


@pytest.mark.parametrize(
    ("header", "cell", "currency"),
    [
        ("cost", "1", None),
        ("cost", "1 €", "€"),
        ("Cost (EUR)", "1", "EUR"),
        ("cost,currency", "$1,USD", "USD"),
    ],
)
def test_the_currency_of_cost(tmp_path, header, cell, currency):
    assert table_of(tmp_path, f"task,passed,{header}\na,1,{cell}\n").cost_currency == currency


def test_a_frame_is_cleaned_like_a_file_and_not_changed():
    frame = pd.DataFrame(
        {"Task": [7, "007"], "passed": pd.array([True, None]), "seconds": pd.to_timedelta(["1.5s", "2s"])}
    ).set_index("Task")
    before = frame.copy()
    table = table_from_frame(frame)
    assert texts(table, "task") == ["7", "007"]
    assert (numbers(table, "passed"), numbers(table, "seconds")) == ([1, None], [1.5, 2])
    assert "row 2" in table.finding("unscored", "", 1).message
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("path", ["absent.csv", "logs/*.csv", "header.csv", "bare"])
def test_no_data_yet(tmp_path, path):
    save(tmp_path, "header.csv", "task,passed\n,\n")
    save(tmp_path, "bare/README.md", "Runs go here")
    with pytest.raises(NoRunData):
        read(tmp_path, path)


def test_one_absent_file_among_others_is_a_plain_error(tmp_path):
    with pytest.raises(WorksheetError) as caught:
        read(tmp_path, [save(tmp_path, "a.csv", ROWS), "absent.csv"])
    assert not isinstance(caught.value, NoRunData)


def test_a_folder_passes_over_other_files_but_not_damaged_ones(tmp_path):
    files = {
        "b/x.csv": "task;passed;cost\na;1;1,250\nb;1;0,5\n",
        "a.csv": "task,passed,cost\na,0,1.250\n",
        "judge.csv": "task,stage,cost\na,select,1\n",
        "w.yaml": "arms: {}",
        "w.lock.json": '{"version": 1}',
        "tasks.csv": "task,question\na,Why?\n",
        "other.csv": "task,good,cost\na,1,2\n",
        "~$a.xlsx": "owner",
    }
    for name, content in files.items():
        save(tmp_path, f"logs/{name}", content)
    steps = []
    source = RunSource(path=["logs", "logs/a.csv"])
    table = read_runs(source, tmp_path, progress=lambda done, total: steps.append(done / total))
    assert [file.name for file in table.files] == ["logs/a.csv", "logs/b/x.csv", "logs/judge.csv"]
    assert (table.file_codes.tolist(), numbers(table, "cost")) == ([0, 1, 1, 2], [1.25, 1.25, 0.5, 1])
    assert [found.file for found in table.findings] == ["logs/other.csv"]
    assert "was not read" in warnings(table, "unaccounted")
    assert steps == sorted(steps) and steps[-1] == 1
    save(tmp_path, "logs/cut.json", '{"eval": {"mod')
    with pytest.raises(WorksheetError, match=r"cut\.json"):
        read(tmp_path, "logs")


def test_the_export_holds_no_prose_and_votes_the_same(tmp_path):
    rows = "task,passed,answer,prompt\na,1,It is a secret,hush\na,0,It is a secret,hush\na,0,-42,hush\n"
    exported = export_csv(table_of(tmp_path, rows))
    assert b"secret" not in exported and b"hush" not in exported
    again = table_of(tmp_path, exported)
    assert again.labels("answer").codes.tolist() == [0, 0, 1] and texts(again, "answer")[2] == "-42"


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.text("=+-@'\",;1a.é", min_size=1, max_size=5).filter(str.strip), min_size=1, max_size=4),
    st.floats(0, 1e15) | st.sampled_from([1.234, 12.345]),
)
def test_the_export_is_inert_and_reads_back(tasks, cost):
    table = table_from_frame(pd.DataFrame({"task": tasks, "passed": 1, "cost": cost}))
    exported = export_csv(table)
    for task, *_ in csv.reader(io.StringIO(exported.decode(), newline="")):
        assert task[0] not in "=+-@" or float(task) < 0
    with tempfile.TemporaryDirectory() as folder:
        again = table_of(Path(folder), exported)
    assert (texts(again, "task"), numbers(again, "cost")) == (texts(table, "task"), [cost] * len(tasks))


def test_safe_csv_marks_formulas_in_cells_and_headers():
    frame = pa.table({"=h": ["@a", "b"], "n": [-1.5, None], "mixed": ["1", "+x"]})
    assert safe_csv(frame) == b"'=h,n,mixed\n'@a,-1.5,1\nb,,'+x\n"
