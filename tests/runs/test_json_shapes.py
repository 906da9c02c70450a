"""Rows wherever a JSON document keeps them."""

import json

import pytest

from tests.runs.reading import numbers, read, refusal, table_of, texts, warnings

YES, NO = {"passed": True}, {"passed": False}
ROWS = [{"task": "a", "passed": True}, {"task": "b", "passed": False}]
ONE_SYSTEM = [("a", None, 1), ("b", None, 0)]
FOUR = dict(zip("abcd", [YES, NO, NO, NO], strict=True))
LISTED = [{"task": task} | row for task, row in FOUR.items()]
TWO_SYSTEMS = [(task, system, int(task == "a")) for task in "abcd" for system in "xy"]


def rows_of(table):
    return sorted(
        zip(texts(table, "task"), texts(table, "system"), numbers(table, "passed"), strict=True), key=str
    )


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"passed": 1, "total": 2, "cost": 9, "results": ROWS}, ONE_SYSTEM),
        ({"id": "run-7", "success": True, "data": {"results": ROWS}}, ONE_SYSTEM),
        ({"results": ROWS, "failures": ROWS[1:], "by_topic": {"x": {"correct": 1, "total": 2}}}, ONE_SYSTEM),
        ({"columns": ["task", "passed"], "index": [0, 1], "data": [["a", 1], ["b", 0]]}, ONE_SYSTEM),
        ({"a": YES, "b": NO}, ONE_SYSTEM),
        ({"passed": ["a"], "failed": [], "errors": ["b"]}, ONE_SYSTEM),
        ({"tiers": {name: {"passed": ["a"], "failed": list("bcd")} for name in "xy"}}, TWO_SYSTEMS),
        ({"summary": {"passed": 1}, "version": 2, "a": YES, "b": NO}, ONE_SYSTEM),
        ({"summary": YES, "b": NO}, [("b", None, 0), ("summary", None, 1)]),
        ({"results": {"a": True, "b": "fail"}}, ONE_SYSTEM),
        ({"easy": ROWS[:1], "hard": ROWS[1:]}, ONE_SYSTEM),
        ({"evals": {"a": [YES, NO], "b": [NO]}}, [("a", None, 0), *ONE_SYSTEM]),
        (
            {"a": YES, "b": NO, "c": {"error": "timeout"}, "d": None},
            [*ONE_SYSTEM, ("c", None, 0), ("d", None, None)],
        ),
        ({"x": FOUR, "y": FOUR}, TWO_SYSTEMS),
        ({task: {"x": row, "y": row} for task, row in FOUR.items()}, TWO_SYSTEMS),
        ({task: dict.fromkeys("xy", row["passed"]) for task, row in FOUR.items()}, TWO_SYSTEMS),
        ({"x": LISTED, "y": LISTED}, TWO_SYSTEMS),
        ({system: {"accuracy": 0.25, "results": LISTED} for system in "xy"}, TWO_SYSTEMS),
        (
            {"gpt-5": {"a": YES, "b": NO}, "claude": {"a": NO, "b": NO}},
            [("a", "claude", 0), ("a", "gpt-5", 1), ("b", "claude", 0), ("b", "gpt-5", 0)],
        ),
        (
            [{"task": "a", "attempts": [YES | {"id": 7}]}, {"task": "b", "attempts": [NO | {"id": 8}]}],
            ONE_SYSTEM,
        ),
        ([{"system": "x", "cost": 9, "results": ROWS}], [("a", "x", 1), ("b", "x", 0)]),
        ({"task": "a", "passed": True, "tests": [{"id": 1} | NO, {"id": 2} | NO]}, ONE_SYSTEM[:1]),
    ],
    ids=lambda value: json.dumps(value)[:50] if isinstance(value, dict) else "",
)
def test_each_shape_gives_its_rows(tmp_path, document, expected):
    table = table_of(tmp_path, document, "a.json")
    assert (rows_of(table), table.findings) == (expected, [])
    assert not table.has("cost"), "a report's total is no row's cost"


def test_a_report_names_the_model_of_its_rows(tmp_path):
    table = table_of(tmp_path, {"config": {"model": "m"}, "judge": {"model": "j"}, "results": ROWS}, "a.json")
    assert texts(table, "model") == ["m", "m"]


def test_two_levels_that_could_each_be_the_tasks_are_not_guessed(tmp_path):
    document = {"x": {"a": YES, "b": NO}, "y": {"a": NO, "b": NO}}
    found = refusal(tmp_path, document, "a.json")
    readings = [texts(read(tmp_path, "a.json", **json.loads(keys)), "task") for keys in found.suggested]
    assert (found.code, sorted(readings)) == ("ambiguous", [list("abab"), list("xxyy")])


@pytest.mark.parametrize(
    "document",
    [
        [
            {"task": "a", "finished": True, "results": [YES, NO]},
            {"task": "b", "finished": False, "results": []},
        ],
        [{"task": "a", "tool_calls": [YES, NO]}],
        {"small": [YES] * 30, "large": [NO] * 30},
        [{"task": "arithmetic", "results": [{"id": 1} | YES, {"id": 2} | NO]}],
    ],
)
def test_a_list_of_checks_or_of_tasks_is_not_taken_for_attempts(tmp_path, document):
    assert refusal(tmp_path, document, "a.json").code in ("missing-column", "ambiguous")


@pytest.mark.parametrize(
    "document",
    [
        {"debug": True, "verbose": False},
        {"flags": dict.fromkeys("abcde", True)},
        {"easy": {"correct": 3, "total": 5}, "hard": {"correct": 1, "total": 5}},
    ],
)
def test_settings_and_summaries_are_not_rows(tmp_path, document):
    assert "neither a table" in refusal(tmp_path, document, "a.json").message


def test_errors_in_a_list_of_their_own_are_not_lost(tmp_path):
    table = table_of(tmp_path, {"results": ROWS, "errors": [{"task": "c", "error": "timeout"}]}, "a.json")
    assert "`errors` lists 1 row" in warnings(table, "unaccounted")
    table = read(tmp_path, "a.json", ignore="errors")
    assert (table.findings, [each.rows for each in table.left_out]) == ([], [1])


def test_an_attempt_in_a_list_is_found_on_its_records_line(tmp_path):
    lines = [{"task": task, "attempts": [YES, YES]} for task in range(1200)]
    lines[1100]["attempts"] = [YES, {"passed": "maybe"}]
    assert refusal(tmp_path, lines, "a.jsonl").line == 1101


def test_keys_of_each_rows_own_do_not_become_thousands_of_columns(tmp_path):
    lines = [{"task": row, "passed": 1, "seen": {f"call-{row}": 1}} for row in range(3000)]
    lines[7] |= {"cost": 2, "flagged": "yes"}
    table = table_of(tmp_path, lines, "a.jsonl", fill={"flagged": "no"})
    assert (len(table), sorted(table.columns)) == (3000, ["cost", "flagged", "passed", "task"])
    assert "2,999 more" in table.read_as[0].text
