"""Find the column that names the task."""

import re

import numpy as np

from worksheet.runs import usual
from worksheet.runs.asking import question
from worksheet.runs.batch import Batch, Keys
from worksheet.runs.columns import RUN_COLUMNS
from worksheet.runs.naming.mapping import mapped, taking
from worksheet.runs.naming.values import filled, readable
from worksheet.runs.rows.groups import combined
from worksheet.runs.table import Table
from worksheet.schema.source import RunSource

# A few questions of a benchmark are worded alike by accident.
_NEARLY_ALL = 0.9
_IN_ORDER = (*usual.TASK_IDS, *usual.ROW_IDS, *usual.QUESTIONS, *usual.PROMPTS)
_MOST_SUGGESTED = 3
_MOST_COLUMNS = 50
_FEW_KINDS = 8
_AN_ID = re.compile(r"(\w+_)?(id|no\.?|number|idx|index|name|#)|nodeid|filename")  # and not of a nested item
_ROW_NUMBERS = ("no", "no.", "number", "idx", "index", "#")
_OF_THE_RUN = re.compile(r"run|request|response|completion|call|trace|span|step|turn|message|row|log|event")


def task_columns(batch: Batch) -> list[str]:
    """The columns that have a usual name for the task, the surest first."""
    names = [name for name in readable(batch) if usual.stem(name) in _IN_ORDER and filled(batch, name)]
    return sorted(names, key=lambda name: _IN_ORDER.index(usual.stem(name)))


def with_task(batch: Batch, source: RunSource) -> Batch:
    """With `task` taken from the one column that can be it, if there is one."""
    if "task" in batch.columns:
        return batch
    if "task_id" in batch.columns:
        return mapped(batch, {"task": "task_id"}, source)
    names = task_columns(batch)
    table = Table([batch], source)
    if not names:
        return _with_own_id(batch, table)
    first = names[0]
    if _counts_rows(table, first) and len(names) == 1:
        return batch
    if rivals := [name for name in names[1:] if _is_rival(table, first, name)]:
        cause = f"{batch.sampled([first, *rivals])} group the rows differently, and each could name the task."
        readings: list[Keys] = [{"columns": {"task": name}} for name in (first, *rivals)]
        raise question(batch, cause, readings)
    return taking(batch, {"task": first}, source)


def _with_own_id(batch: Batch, table: Table) -> Batch:
    """An id such as `invoice_id` names the task if each system has it once, and nothing else repeats as tasks do."""
    if not batch.is_plain_table or table.source.join or table.source.rows == "calls":
        return batch
    names = readable(batch)[:_MOST_COLUMNS]
    ids = [
        name for name in names if _AN_ID.fullmatch(name) and not _OF_THE_RUN.search(name) and _is_free(name)
    ]
    ids.sort(key=lambda name: name in _ROW_NUMBERS)
    if not ids or any(
        usual.stem(name) in (*usual.ATTEMPTS, *usual.MAYBE_ATTEMPTS, "repeat") for name in names
    ):
        return batch
    codes, tasks = table.labels(ids[0])
    systems = [table.labels(name).codes for name in names if usual.meaning(name) in ("system", "model")]
    if (codes < 0).any() or combined([codes, *systems]).max(initial=-1) + 1 < len(table):
        return batch
    if len(tasks) == len(table) and any(each.any() for each in systems):
        return batch  # it numbers the rows of several systems
    others = [name for name in names if name != ids[0] and _is_free(name)]
    if any(_repeats_as_tasks(table, name, len(tasks), is_id=name in ids) for name in others):
        return batch
    if ids[0] in _ROW_NUMBERS and any(_tells_tasks_apart(table, name, len(tasks)) for name in others):
        return batch  # another system may have the same tasks in another order
    return taking(batch, {"task": ids[0]}, table.source)


def _tells_tasks_apart(table: Table, name: str, tasks: int) -> bool:
    return len(table.labels(name).names) >= tasks and not table.is_numeric(name)


def _is_free(name: str) -> bool:
    return name not in RUN_COLUMNS and usual.meaning(name) in (None, "task")


def _repeats_as_tasks(table: Table, name: str, tasks: int, *, is_id: bool) -> bool:
    """Whether rows share its values as attempts share a task: it is an id, or has many, or each equally often."""
    codes, values = table.labels(name)
    if not 1 < len(values) < tasks or codes[0] < 0:  # a task's name may stand on its first row alone
        return False
    if table.is_numeric(name) and not is_id:  # measurements are sometimes equal by chance
        numbers = table.parsed(name).values
        if len(values) >= _NEARLY_ALL * tasks or (numbers > np.floor(numbers)).any():
            return False
    is_even = len(values) > 2 and (codes >= 0).all() and np.ptp(np.bincount(codes)) == 0
    return bool(is_id or is_even or len(values) > _FEW_KINDS)


def task_readings(batch: Batch, source: RunSource) -> list[Keys]:
    """For a table with no usual name for the task: its fullest columns of many values."""
    table = Table([batch], source)
    sizes = {}
    for name in readable(batch)[:_MOST_COLUMNS]:
        if not _is_free(name) or _counts_rows(table, name) or (table.labels(name).codes < 0).any():
            continue
        values = table.parsed(name).values
        if not (values > np.floor(values)).any():
            sizes[name] = len(table.labels(name).names)
    most = max(sizes.values(), default=0)
    likely = [name for name, size in sizes.items() if size > 2 or size == most]
    return [{"columns": {"task": name}} for name in likely[:_MOST_SUGGESTED]]


def _counts_rows(table: Table, name: str) -> bool:
    """An id that is new on every row is not the task, if the attempts are numbered as well."""
    if usual.stem(name) not in usual.ROW_IDS or len(table.labels(name).names) < len(table):
        return False
    return any(len(table.labels(position).names) > 1 for position in ("attempt", "repeat"))


def _is_rival(table: Table, first: str, other: str) -> bool:
    """Whether `other` would make different tasks of the rows, and has as good a claim."""
    first_is_sure = usual.stem(first) not in usual.ROW_IDS
    is_prompt = usual.stem(other) in usual.PROMPTS
    if first_is_sure and (is_prompt or usual.stem(other) in usual.ROW_IDS):
        return False
    ours, theirs = table.labels(first), table.labels(other)
    pairs = len(np.unique(combined([ours.codes, theirs.codes])[theirs.codes >= 0]))
    splits_tasks = pairs > len(ours.names) and not is_prompt  # each system may have its own prompt
    merges_tasks = len(theirs.names) < _NEARLY_ALL * pairs
    return splits_tasks or merges_tasks
