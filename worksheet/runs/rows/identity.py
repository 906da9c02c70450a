"""Whether the columns `task` and `attempt` of a table mean what we mean by them."""

import numpy as np

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.asking import asking, question
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.columns import column_name
from worksheet.runs.questions import first_other_prompt, prompt_column, prompts_at, some_tasks
from worksheet.runs.rows.groups import ATTEMPT, POOL, groups_of, values_in_each
from worksheet.runs.table import Table

_ROUNDED_ID = regex(r"\d([.,]\d{1,5})?E\+\d\d")
_SAMPLED_TASKS = 20
_MANY_ROWS = 10
_GLANCE = 2000


def with_identity_checked(table: Table) -> Table:
    """Refuse rows that would be pooled as one task and are not, and notice attempts that were not kept."""
    if not all(batch.is_plain_table for batch in table.batches):
        return table
    _refuse_rounded_ids(table)
    if "task" not in map(column_name, table.source.columns):
        _refuse_kinds_as_tasks(table)
    if not _has_only_last_attempts(table):
        return table
    batch = table.batches[0]
    cause = (
        f"Each task has one row, but {batch.sampled(['attempt'])} differs between tasks, so earlier attempts "
        "may be missing. Add their rows, unless each row already has the cost of them all."
    )
    return table.noting(asking(batch, "unaccounted", cause, [{"ignore": [batch.heading("attempt")]}]))


def _refuse_rounded_ids(table: Table) -> None:
    """A spreadsheet saves a long number as `1.23457E+17`, which many tasks then share."""
    names = table.labels("task").names
    if not _ROUNDED_ID.fullmatch(names[0]):
        return
    rows = np.flatnonzero(table.candidates)
    attempts = groups_of(table, ATTEMPT, rows)
    shared = rows[np.bincount(attempts)[attempts] > 1]
    problem = "is an id that a spreadsheet has rounded, and several rows now share."
    remedy = "Take the ids from the original file, and keep them as text."
    if len(shared):
        raise WorksheetError(*table.bad_values("task", shared, problem, remedy))


def _refuse_kinds_as_tasks(table: Table) -> None:
    """Many people's `task` is a kind of task, such as `maths`, or a number that starts again on each sheet."""
    batch = table.batches[0]
    stems: tuple[str, ...] = usual.QUESTIONS
    if _has_more_attempts_than_tasks(table):
        stems += (*usual.TASK_IDS, *usual.ROW_IDS)
    taken = {"task", *batch.repeated, *batch.taken}
    for name in batch.columns:
        if name not in taken and usual.stem(name) in stems and _splits_tasks(table, name):
            raise _different_tasks(batch, name)
    prompts = prompt_column(table)
    if prompts and prompts in batch.columns and prompts not in taken and _prompts_split_tasks(table, prompts):
        raise _different_tasks(batch, prompts)


def _different_tasks(batch: Batch, name: str) -> WorksheetError:
    own = batch.heading("task")
    cause = f"Rows of one {quoted(own)} differ in {batch.sampled([name])}, so they may be different tasks."
    readings: list[Keys] = [{"columns": {"task": [own, name]}}, {"columns": {"task": own}}]
    return question(batch, cause, readings)


def _prompts_split_tasks(table: Table, name: str) -> bool:
    """Whether a task's first and last prompts are about different things. A retry's may be only its feedback."""
    if table.source.sampling == "ordered" or table.source.rows == "calls":
        return False
    codes, names = table.labels("task")
    is_sampled = np.zeros(len(names), bool)
    is_sampled[some_tasks(len(names))] = True
    rows = np.flatnonzero(table.candidates & is_sampled[codes])
    first, last = (order[np.unique(codes[order], return_index=True)[1]] for order in (rows, rows[::-1]))
    return first_other_prompt(prompts_at(table, name, first), prompts_at(table, name, last)) is not None


def _has_more_attempts_than_tasks(table: Table) -> bool:
    """Only then does an id that differs within a task suggest more than that each row has one."""
    if table.has("attempt") or table.has("repeat"):
        return False
    tasks = len(table.labels("task").names)
    return len(table) >= tasks * max(1, len(table.labels("system").names)) * max(tasks, _MANY_ROWS)


def _splits_tasks(table: Table, name: str) -> bool:
    """Whether most of the first few tasks have several values, other than in spacing or letter case."""
    tasks = table.labels("task").codes
    rows = np.flatnonzero(table.candidates & (tasks < _SAMPLED_TASKS))
    wordings: dict[int, set[str]] = {}
    for task, text in zip(tasks[rows].tolist(), table.texts(name).take(rows).to_pylist(), strict=True):
        if text:
            wordings.setdefault(task, set()).add(usual.letters(text).casefold())
    return 2 * sum(len(texts) > 1 for texts in wordings.values()) > len(wordings)


def _has_only_last_attempts(table: Table) -> bool:
    """A log that keeps only each task's last try would give the rate after retries, at the price of one."""
    if not table.has("attempt") or table.source.where or len(table) < _MANY_ROWS:
        return False
    first_numbers = table.parsed("attempt").values[:_GLANCE]
    if first_numbers.min() == first_numbers.max():
        return False
    most_pools = len(table.labels("task").names) * max(1, len(table.systems))
    if np.count_nonzero(table.candidates) > most_pools:
        return False
    rows = np.flatnonzero(table.candidates)
    if groups_of(table, POOL, rows).max(initial=-1) + 1 < len(rows):
        return False
    numbers = table.labels("attempt").codes[rows]
    most = values_in_each(groups_of(table, ["system"], rows), numbers).max(initial=0)
    return bool(1 < most <= len(table.labels("task").names) / 3)  # a number for each row is only its id
