"""`rows: calls`: one call of each attempt stands as its candidate, and the others are charged with it."""

import math

import numpy as np
import pyarrow as pa

from worksheet.findings import WorksheetError
from worksheet.runs import usual
from worksheet.runs.asking import question
from worksheet.runs.batch import quoted
from worksheet.runs.cells import Cells, blanks, from_labels, from_numbers
from worksheet.runs.columns import FLAGS, SCORES, TOKENS, column_name
from worksheet.runs.digests import shown_task
from worksheet.runs.in_use import InUse
from worksheet.runs.numerals import Floats
from worksheet.runs.rows.groups import (
    ATTEMPT,
    POOL,
    Codes,
    combined,
    first_of_each,
    groups_of,
    positions_within,
    values_in_each,
)
from worksheet.runs.table import Table
from worksheet.schema.result import ReadAs

VERDICT_ROW = "verdict row"  # a column that a join leaves. No file can have it, as names have no spaces.
_SUMMED = (*TOKENS, "cost", "seconds")
_OF_THE_ATTEMPT = (*FLAGS, *SCORES, "answer", "elapsed", "segment", "cluster")
_EACH_CALLS_OWN = (*_SUMMED, "status", "model")
_MANY_AMOUNTS = 8  # fewer may be flat prices for a call
_BY_CHANCE = math.log(0.05)


def with_calls(table: Table, in_use: InUse) -> Table:
    """Under `rows: calls`, each attempt has one candidate row, which carries the verdict."""
    if table.source.rows != "calls" or "call" in table.labels("stage").names:
        return table
    grading = table.rows_labelled("stage", "grade")
    is_call = table.candidates
    if not is_call.any():  # the stages are the user's own names for the steps of an attempt
        is_call = ~grading & ~table.rows_labelled("stage", "select")
    if not table.has("attempt"):
        table = table.with_columns({"attempt": from_numbers(_attempt_numbers(table, is_call, grading))})
    rows = np.flatnonzero(is_call | grading)  # the verdict may be on the judge's row
    attempts = groups_of(table, ATTEMPT, rows)
    _refuse_two_verdicts(table, rows, attempts)
    _refuse_repeated_totals(table, rows[is_call[rows]], attempts[is_call[rows]])
    candidates = _candidates(table, rows, attempts, is_call)
    codes, names = table.labels("stage")
    stage = np.where(is_call & table.candidates, len(names), codes)
    stage[candidates[candidates >= 0]] = len(names) + 1
    columns = {"stage": from_labels(stage, [*names, "call", "generate"])}
    rules = [*table.source.pass_when, *table.source.abstain_when]
    for name in dict.fromkeys([*_OF_THE_ATTEMPT, *map(column_name, rules), *sorted(in_use.signals)]):
        if name not in _EACH_CALLS_OWN and any(name in batch.columns for batch in table.batches):
            columns[name] = _carried(table, name, rows, attempts, candidates)
    note = ReadAs(key="rows", text="The rows of one task, system and attempt are the calls of one attempt.")
    return table.with_columns(columns).noting(note)


def by_attempt(table: Table) -> Table:
    """The table in which a candidate's usage is that of all its calls, for a rule about the whole attempt."""
    is_call = table.rows_labelled("stage", "call")
    if not is_call.any():
        return table
    rows = np.flatnonzero(is_call | table.candidates)
    attempts = groups_of(table, ATTEMPT, rows)
    sums = {}
    for name in filter(table.has, _SUMMED):
        sums[name] = table.numbers(name).copy()
        parts = sums[name][rows]
        if name == "seconds":  # a trace gives the attempt's time once, on its candidate
            parts = np.where(is_call[rows], np.nan_to_num(parts), parts)
        sums[name][rows] = np.bincount(attempts, parts)[attempts]
    return table.with_numbers(sums)


def refuse_calls_as_attempts(table: Table, in_use: InUse) -> None:
    """Read as attempts, three calls would each be charged a third of what the answer cost."""
    if table.source.rows is not None or not table.has("passed"):
        return
    if not _has_usage(table) and not any(usual.stem(name) in usual.CALLS for name in table.columns):
        return  # every sign of calls needs one or the other
    rows = np.flatnonzero(table.candidates)
    by_file = () if table.has("system") else (table.file_codes,)
    groups = groups_of(table, ATTEMPT, rows, *by_file)
    if groups.max(initial=-1) + 1 == len(rows):
        return
    if reason := _sign_of_calls(table, rows, groups, in_use):
        cause = f"{reason}, so its rows may be the calls of one attempt and not several attempts."
        readings = [{"rows": "calls"}]
        if not table.has("attempt"):
            readings.append({"rows": "attempts"})
        raise question(table.batches[0], cause, readings)


def _sign_of_calls(table: Table, rows: Codes, groups: Codes, in_use: InUse) -> str | None:
    sizes = np.bincount(groups)
    several = sizes > 1
    passed = _verdicts(table)[rows]
    graded, passes = np.bincount(groups, ~np.isnan(passed)), np.bincount(groups, passed == 1)
    if ((passes > 0) & (passes < graded)).any():
        return None
    for name in table.columns:
        if (
            usual.stem(name) in usual.CALLS
            and (values_in_each(groups, table.labels(name).codes[rows]) > 1).any()
        ):
            return f"A task has one verdict and several values of {quoted(name)}"
    if not _has_usage(table) or table.has("selected") or table.source.graded == "sample":
        return None
    if several.sum() < 2:
        return None
    if (graded[several] == 1).all():
        return "Each task has a verdict on only one of its rows"
    signals = filter(table.has, ("selector_score", *in_use.signals))
    if any((values_in_each(groups, table.labels(name).codes[rows]) > 1).any() for name in signals):
        return None  # a selector chooses among attempts, whose verdicts may agree by luck
    rate = float(np.mean(passes[several] > 0))
    agreeing = rate ** graded[several] + (1 - rate) ** graded[several]
    is_beyond_chance = np.log(np.clip(agreeing, 1e-300, 1)).sum() < _BY_CHANCE
    if is_beyond_chance and _rows_differ(table, rows, groups):
        return "Each task has the same verdict on all of its rows"
    return None


def _has_usage(table: Table) -> bool:
    return any(map(table.has, ("cost", "input_tokens", "output_tokens")))


def _rows_differ(table: Table, rows: Codes, groups: Codes) -> bool:
    """Rows that are the same in every cell are one answer given again, and no steps towards it."""
    names = [name for name in table.columns if name not in table.repeated]
    return any((values_in_each(groups, table.labels(name).codes[rows]) > 1).any() for name in names)


def _attempt_numbers(table: Table, is_call: np.ndarray, grading: np.ndarray) -> np.ndarray:
    """A task has one attempt, unless it has several joined verdicts or several traces."""
    rows = np.flatnonzero(is_call | grading)
    pools = groups_of(table, POOL, rows)
    attempts = pools
    for name in (VERDICT_ROW, "trace_id"):
        ids = table.labels(name).codes[rows]
        traces = combined([pools, ids])
        if table.has(name) and (name == VERDICT_ROW or _are_whole_attempts(table, rows, traces)):
            attempts = traces
            break
    numbers = np.full(len(table), np.nan)
    numbers[rows] = positions_within(pools[first_of_each(attempts)])[attempts]
    return numbers


def _are_whole_attempts(table: Table, rows: Codes, traces: Codes) -> bool:
    """Some tools give every call a trace of its own."""
    ended = ~np.isnan(_verdicts(table)) | ~table.rows_labelled("status", "ok")
    if table.source.graded == "all" and not np.bincount(traces, ended[rows]).all():
        return False
    return bool(np.bincount(traces).max() > 1)


def _verdicts(table: Table) -> Floats:
    """What each row says of its whole attempt. A call that failed and was tried again says nothing."""
    if not table.source.pass_when:
        return np.where(table.labels("passed").codes < 0, np.nan, table.numbers("passed"))
    rule = {
        name: wanted
        for name, wanted in table.source.pass_when.items()
        if column_name(name) not in _EACH_CALLS_OWN
    }
    return table.matches(rule) if rule else np.full(len(table), np.nan)


def _refuse_two_verdicts(table: Table, rows: Codes, attempts: Codes) -> None:
    passed = _verdicts(table)[rows]
    differing = (np.bincount(attempts, passed == 1) > 0) & (np.bincount(attempts, passed == 0) > 0)
    if differing.any():
        row = int(rows[np.argmax(differing[attempts])])
        tasks = table.labels("task")
        task = shown_task(tasks.names[tasks.codes[row]])
        cause = f"The calls of one attempt at task {quoted(task)} have different verdicts."
        remedy = "Name the column that tells its attempts apart, as `columns: {attempt: COLUMN}` or `{system: COLUMN}`."
        raise WorksheetError(table.finding("bad-value", cause, row, remedy))


def _refuse_repeated_totals(table: Table, rows: Codes, attempts: Codes) -> None:
    """An export may put the attempt's whole usage on each of its calls. Input alone may honestly repeat."""
    for name in filter(table.has, ("cost", "output_tokens")):
        used = table.parsed(name).values[rows] > 0
        several = used & (np.bincount(attempts, used)[attempts] > 1)
        values, amounts = np.unique(table.parsed(name).values[rows[several]], return_inverse=True)
        if len(values) >= _MANY_AMOUNTS and values_in_each(attempts[several], amounts).max() == 1:
            problem = "is the same on every call of its attempt, so it looks like the attempt's total."
            remedy = "Give each call its own, or keep the total on one call and write 0 on the others."
            raise WorksheetError(*table.bad_values(name, rows[several], problem, remedy))


def _candidates(table: Table, rows: Codes, attempts: Codes, is_call: np.ndarray) -> Codes:
    """Each attempt's last call, or -1 if it has only grading. One that passed ended in a call that worked."""
    last = _last_of_each(rows, attempts, is_call[rows])
    worked = _last_of_each(rows, attempts, (is_call & table.rows_labelled("status", "ok"))[rows])
    verdicts = _verdicts(table)[rows]
    passed, graded = np.bincount(attempts, verdicts == 1) > 0, np.bincount(attempts, ~np.isnan(verdicts)) > 0
    ungraded_task = ~np.isin(table.labels("task").codes[rows], table.labels("task").codes[is_call])
    if (lost := graded[attempts] & ungraded_task).any():
        cause = "This verdict is on a row of grading, and its task has no call by the system."
        remedy = "Add the attempt's calls, with `status: error` if they failed."
        raise WorksheetError(table.finding("bad-value", cause, int(rows[np.argmax(lost)]), remedy))
    return np.where(passed & (worked >= 0), worked, last)


def _last_of_each(rows: Codes, attempts: Codes, among: np.ndarray) -> Codes:
    last = np.full(int(attempts.max(initial=-1)) + 1, -1)
    np.maximum.at(last, attempts[among], rows[among])
    return last


def _carried(table: Table, name: str, rows: Codes, attempts: Codes, candidates: Codes) -> Cells:
    """The column with each attempt's last filled cell on its candidate, and no verdict on its other calls."""
    if name in SCORES and table.is_numeric(name):
        cells = from_numbers(table.parsed(name).values)
    else:
        cells = table.texts(name)
    taken = np.arange(len(table))
    if name in FLAGS:
        taken[rows] = -1
    present = candidates >= 0
    taken[candidates[present]] = _last_of_each(rows, attempts, ~blanks(cells)[rows])[present]
    return cells.take(pa.array(taken, mask=taken < 0))
