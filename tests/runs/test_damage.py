"""Damaged files give a sound table or a located finding, and never a traceback."""

import gzip
import json
import random
from contextlib import suppress

import numpy as np
import pytest

import worksheet
from tests.runs import made_up_logs as logs
from tests.runs.reading import FIXTURES, numbers, save, table_of
from tests.runs.test_saved_tables import SAVINGS
from worksheet.findings import WorksheetError
from worksheet.runs import export_csv
from worksheet.schema.source import RunSource

ROUNDS = 40
ODD_VALUES = [None, "", "x", "\x1b[2J", "\ud800", -1, 0.5, 1e308, 10**400, float("nan"), float("inf")]
ODD_VALUES += [True, [], [None], [[]], {}, {"a": {}}]
ODD_BYTES = [
    b"",
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"-",
    b"NaN",
    b"1e999",
    b"9" * 5000,
    b"{",
    b"]",
]

DOCUMENTS = {
    "table.json": [{"task": "a", "passed": 1, "cost": 0.5, "attempt": 1, "usage": {"in": 1}}] * 2,
    "report.json": {"model": "m", "results": [{"task": "a", "passed": 1}], "errors": [{"task": "b"}]},
    "keyed.json": {task: {"x": [{"passed": 1, "cost": 1}], "y": [{"passed": 0}]} for task in "abcd"},
    "verdicts.json": {"results": {"a": True, "b": False}},
    "attempts.jsonl": [{"task": task, "attempts": [{"id": 1, "passed": 1}]} for task in "ab"],
    "split.json": {"columns": ["task", "passed"], "data": [["a", 1]]},
    "inspect.json": json.loads(gzip.decompress((FIXTURES / "inspect.json.gz").read_bytes())),
    "promptfoo.json": json.loads((FIXTURES / "promptfoo-select-best.json").read_text()),
    "lm-eval.jsonl": logs.LM_EVAL,
    "human-eval.jsonl": logs.HUMAN_EVAL,
    "evalplus.json": logs.EVALPLUS,
    "harbor.json": logs.trial("a", 1, 1),
    "harbor-regrade.json": logs.REGRADED_TRIAL,
    "inspect-edited.json": logs.EDITED_INSPECT,
    "terminal-bench.json": logs.TERMINAL_BENCH,
    "tau.json": logs.TAU,
    "tau2.json": logs.TAU2,
    "swe-map.json": logs.SWE_MAP,
    "swe-report.json": logs.SWE_REPORT,
}
FILES = {name: saved.encode() if isinstance(saved, str) else saved for name, saved in SAVINGS.items()}
FILES["inspect.eval"] = (FIXTURES / "inspect.eval").read_bytes()


def sound_or_refused(folder, content, name):
    try:
        table = table_of(folder, content, name)
    except WorksheetError as error:
        assert all(found.file.startswith(name) and "\x1b" not in found.message for found in error.findings)
        return None
    assert len(table) and (table.labels("task").codes >= 0).all()
    assert set(numbers(table, "passed")) <= {0, 1, None}
    for column in ("cost", "seconds", "input_tokens", "uncached_tokens"):
        assert not (np.isinf(table.numbers(column)) | (table.numbers(column) < 0)).any()
    assert table.finding("unscored", "", len(table) - 1).file.startswith(name)
    assert export_csv(table)
    return table


def with_odd_value(value, chance, odd=ODD_VALUES):
    """A copy in which one value, at a random depth, is replaced or left out."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(odd)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = with_odd_value(copy[key], chance, odd)
    return copy


@pytest.mark.parametrize("name", DOCUMENTS)
def test_wrong_values(tmp_path, name):
    assert sound_or_refused(tmp_path, DOCUMENTS[name], name)
    for seed in range(ROUNDS):
        damaged = with_odd_value(DOCUMENTS[name], random.Random(seed))
        sound_or_refused(tmp_path, damaged if isinstance(damaged, list) else json.dumps(damaged), name)


@pytest.mark.parametrize("name", FILES)
def test_wrong_bytes(tmp_path, name):
    content = FILES[name]
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        at, odd = chance.randrange(len(content)), chance.choice(ODD_BYTES)
        rest = chance.choice([b"", content[at:], content[at + len(odd) :], content[at // 2 :]])
        table = sound_or_refused(tmp_path, content[:at] + odd + rest, name)
        if table and name.endswith((".gz", ".xlsx")):
            assert numbers(table, "cost") == [0.25, 1200.5, None], "a checksum covers these formats"


TABLES = {
    "calls.csv": "task,span,trace_id,cost,outcome\n"
    "a,agent,t1,0.1,sent\na,agent,t1,0.2,sent\na,judge,t1,5,\nb,agent,t2,0.3,handed over\n",
    "grades.csv": "trace,Result,words\nt1,Pass,20\nt2,Fail,400\n",
    "wide.csv": "colour,side,Finch,Finch fee,Zenith,Zenith fee,note\nred,l,1,0.1,0,0.2,x\nred,r,0,,1,0.2,y\n",
    "scores.csv": "id,score,split,in,cache\na,0.9,test,10,1\nb,0.2,test,20,2\nc,,test,30,3\nd,1,train,5,0\n",
}
KEYS = {
    "calls": {
        "path": "calls.csv",
        "rows": "calls",
        "grading_when": {"span": "judge"},
        "abstain_when": {"outcome": ["handed over"]},
        "pass_when": {"Result": ["Pass"], "words": {"at_least": 1, "up_to": 300}},
        "join": [{"path": "grades.csv", "by": ["trace_id"], "columns": {"trace_id": "trace"}}],
    },
    "side by side": {
        "path": ["wide.csv"],
        "columns": {"task": ["colour", "side"]},
        "systems": {name: {"passed": name, "cost": f"{name} fee"} for name in ("Finch", "Zenith")},
        "ignore": ["note"],
        "fill": {"cost": 0},
        "encoding": "cp1252",
    },
    "sources": {
        "sources": [
            {
                "path": "scores.csv",
                "format": "csv",
                "scorer": None,
                "where": {"split": "test"},
                "pass_at": 0.5,
            }
        ],
        "columns": {"passed": "score", "input_tokens": ["in", "cache"]},
        "graded": "sample",
        "missing": "fail",
        "sampling": "ordered",
    },
}
ODD_NAMES = ["task", "passed", "cost", "attempt", "system", "stage", "*", ".", "a#b", "\0", "grades.csv"]


def evaluated(keys):
    first_system = {"system": "Finch"} if "systems" in keys else {}
    return worksheet.evaluate({"runs": keys, "arms": {"one": first_system}})


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in TABLES.items():
        save(tmp_path, name, content)
    return tmp_path


def test_every_key_is_damaged_somewhere():
    stated = {key for keys in (*KEYS.values(), *KEYS["sources"]["sources"]) for key in keys}
    assert stated == set(RunSource.model_fields)


@pytest.mark.parametrize("name", KEYS)
def test_wrong_keys(tables, name):
    assert evaluated(KEYS[name]).arms["one"].delivered.value == 0.5
    for seed in range(3 * ROUNDS):
        chance = random.Random(seed)
        damaged = with_odd_value(KEYS[name], chance, chance.choice([ODD_VALUES, ODD_NAMES]))
        if isinstance(damaged, dict):
            with suppress(WorksheetError):
                evaluated(damaged).model_dump_json()


@pytest.mark.parametrize(("name", "file"), [*zip(["calls", *KEYS], TABLES, strict=True)])
def test_wrong_cells_under_right_keys(tables, name, file):
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        rows = [line.split(",") for line in TABLES[file].splitlines()]
        row = chance.choice(rows)
        row[chance.randrange(len(row))] = chance.choice(["", "-1", "1e999", "NaN", "\x1b[2J", *ODD_NAMES])
        save(tables, file, "\n".join(map(",".join, rows)))
        try:
            rate = evaluated(KEYS[name]).arms["one"].delivered
            assert rate is None or rate.value is None or 0 <= rate.value <= 1
        except WorksheetError as error:
            assert all("\x1b" not in found.message for found in error.findings)


@pytest.mark.parametrize(
    "keys",
    [{"encoding": "\ud800"}, {"where": {"words": {"up_to": "\ud800"}}}, {"fill": {"\ud800": "\ud800"}}],
)
def test_half_a_character_in_a_mapping_is_refused(keys):
    with pytest.raises(WorksheetError):
        worksheet.load({"runs": {"path": "runs.csv", **keys}, "arms": {"one": {}}})
