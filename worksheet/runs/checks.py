"""The errors that need only the cells. Each check returns its findings."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from worksheet.display import SIGNS, listing
from worksheet.findings import Finding, WorksheetError
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.columns import AMOUNTS, CACHE, POSITIONS, RUN_COLUMNS, column_name, mapped_columns
from worksheet.runs.table import Table
from worksheet.schema.source import RunSource
from worksheet.schema.values import LARGEST

_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|summe|gesamt", re.IGNORECASE)
_LIKELY = {
    "task": ("id", "instance_id", "question_id", "problem_id", "sample_id", "question", "problem", "case"),
    "passed": ("pass", "correct", "is_correct", "success", "resolved", "ok", "result", "reward", "score"),
}


def absent_columns(batch: Batch, source: RunSource) -> list[str]:
    """The required columns that a file lacks. A file of other work, with a `stage`, needs no verdicts."""
    given = {*batch.columns, *map(column_name, source.fill)}
    needed = ["task"] if "stage" in given and not _has_candidates(batch, source) else ["task", "passed"]
    return [name for name in needed if name not in given]


def is_run_table(batch: Batch, source: RunSource) -> bool:
    """Whether a sheet has the columns that run data needs."""
    mapped = all(name in batch.columns for name in mapped_columns(source.columns))
    return mapped and not absent_columns(batch.renamed(source.columns), source)


def may_be_runs(batch: Batch, source: RunSource) -> bool:
    """Whether a table that lacks a column looks like run data gone wrong, and not like a list of tasks."""
    telling = {"passed", *AMOUNTS, *POSITIONS, *_LIKELY["passed"], *map(column_name, source.columns.values())}
    has_half = not {"task", "task_id", "passed"}.isdisjoint(batch.columns) or bool(source.columns)
    return has_half and not telling.isdisjoint(batch.columns)


def _has_candidates(batch: Batch, source: RunSource) -> bool:
    return "generate" in Table([batch], source).labels("stage").names


def missing_columns(batch: Batch, source: RunSource) -> list[Finding]:
    absent = absent_columns(batch, source)
    guesses = {
        name: next((likely for likely in _LIKELY[name] if likely in batch.columns), "YOUR_COLUMN")
        for name in absent
    }
    line = ", ".join(f"{ours}: {theirs}" for ours, theirs in guesses.items())
    remedy = f"Rename the column, or add `columns: {{{line}}}` beside `path:` under `runs:`."
    return [batch.lacks(absent, remedy)] if absent else []


def check_cells(table: Table) -> None:
    """Raise every problem at once."""
    checks: list[Callable[[Table], list[Finding]]] = [
        _repeated_columns,
        _tasks,
        _totals,
        _passed,
        _selected,
        _cache,
        _one_currency,
        *(partial(_amount, name) for name in AMOUNTS if table.has(name)),
        *(partial(_position, name) for name in POSITIONS if table.has(name)),
    ]
    findings = []
    for check in checks:
        try:
            findings += check(table)
        except WorksheetError as error:
            findings += error.findings
    if findings:
        raise WorksheetError(*findings)


def currencies(table: Table) -> dict[str, int]:
    """Each currency of `cost`, as first typed, with a row that has it."""
    if not table.has("cost"):
        return {}
    typed = dict(table.parsed("cost").currencies)
    if table.has("currency"):
        codes, names = table.labels("currency")
        typed |= {name: int(np.argmax(codes == code)) for code, name in enumerate(names[:10])}
    by_sign: dict[str, tuple[str, int]] = {}
    for name, row in sorted(typed.items(), key=lambda item: item[1]):
        by_sign.setdefault(SIGNS.get(name.upper(), name.upper().replace("US$", "$")), (name, row))
    return dict(by_sign.values())


def _repeated_columns(table: Table) -> list[Finding]:
    for batch in table.batches:
        for name in sorted(batch.repeated.intersection(RUN_COLUMNS)):
            batch.cells(name)
    return []


def _tasks(table: Table) -> list[Finding]:
    rows = np.flatnonzero(table.labels("task").codes < 0)
    if not len(rows):
        return []
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    message = f"`task` is blank on this row{more}. Name the task on every row, and delete totals and notes."
    return [table.finding("bad-value", message, int(rows[0]))]


def _totals(table: Table) -> list[Finding]:
    """A spreadsheet's last row would otherwise count as one more task, and double the bill."""
    codes, names = table.labels("task")
    last_rows = np.cumsum([len(batch) for batch in table.batches if len(batch)]) - 1
    rows = [row for row in last_rows if codes[row] >= 0 and _TOTAL.fullmatch(names[codes[row]])]
    problem = "looks like a row of totals. Delete the row or, if it is a task, rename it."
    return table.bad_values("task", np.array(rows, np.intp), problem)


def _not_verdicts(table: Table, name: str, problem: str) -> list[Finding]:
    values = table.numbers(name)
    return table.bad_values(name, np.flatnonzero((values != 0) & (values != 1) & ~np.isnan(values)), problem)


def _passed(table: Table) -> list[Finding]:
    problem = "is a score and not a verdict. Add `pass_at:` under `runs:`, with the least score that passes."
    return _not_verdicts(table, "passed", problem)


def _selected(table: Table) -> list[Finding]:
    problem = "is neither yes nor no. Mark the delivered row 1 and the others 0."
    return _not_verdicts(table, "selected", problem) if table.has("selected") else []


def _amount(name: str, table: Table) -> list[Finding]:
    values = table.numbers(name)
    problem = "is out of range. Write a number from 0 to 1e15, or leave the cell blank if it is not known."
    return table.bad_values(name, np.flatnonzero((values < 0) | (values > LARGEST)), problem)


def _position(name: str, table: Table) -> list[Finding]:
    values = table.numbers(name)
    wrong = (values < 0) | (values > LARGEST) | (values > np.floor(values))
    return table.bad_values(name, np.flatnonzero(wrong), "is not a position. Count 1, 2, 3 or 0, 1, 2.")


def _cache(table: Table) -> list[Finding]:
    if not table.has("input_tokens") or not any(map(table.has, CACHE)):
        return []
    rows = np.flatnonzero((table.numbers("uncached_tokens") < -1e-6) & (table.numbers("input_tokens") >= 0))
    problem = (
        "is less than `cached_tokens` plus `cache_write_tokens`. It must count all input: add them to it."
    )
    return table.bad_values("input_tokens", rows, problem)


def _one_currency(table: Table) -> list[Finding]:
    found = currencies(table)
    if len(found) < 2:
        return []
    message = f"`cost` mixes currencies: {listing(map(quoted, found))}. Convert it to one, in `currency` too."
    return [table.finding("bad-value", message, list(found.values())[1])]
