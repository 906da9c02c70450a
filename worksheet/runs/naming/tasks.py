"""Find the column that names the task."""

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
    if not names:
        return batch
    table = Table([batch], source)
    first = names[0]
    if _counts_rows(table, first) and len(names) == 1:
        return batch
    if rivals := [name for name in names[1:] if _is_rival(table, first, name)]:
        cause = f"{batch.sampled([first, *rivals])} group the rows differently, and each could name the task."
        readings: list[Keys] = [{"columns": {"task": name}} for name in (first, *rivals)]
        raise question(batch, cause, readings)
    return taking(batch, {"task": first}, source)


def task_readings(batch: Batch, source: RunSource) -> list[Keys]:
    """For a table with no usual name for the task: its fullest columns of many values."""
    table = Table([batch], source)
    sizes = {}
    for name in readable(batch)[:50]:
        is_other = name in RUN_COLUMNS or usual.meaning(name) not in (None, "task")
        if is_other or _counts_rows(table, name) or (table.labels(name).codes < 0).any():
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
