"""A run table's candidates, grouped by task and repeat and put in pool order."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from worksheet.display import listing, plural
from worksheet.findings import Finding, WorksheetError
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats, Ints, sum_by

T = TypeVar("T", bound=np.generic)


def at_rows(table: Table, code: str, message: str, rows: Ints) -> Finding:
    """One finding for many rows, at the first. `{task}` in the message is that row's task."""
    row = int(rows.min())
    codes, names = table.labels("task")
    more = f" The same holds in {plural(len(rows) - 1, 'more place')}." if len(rows) > 1 else ""
    return table.finding(code, message.replace("{task}", f"`{names[codes[row]][:80]}`") + more, row)


@dataclass(frozen=True, eq=False)
class Attempts:
    """A *group* is one task in one repeat: what a pool is drawn from. A *cell* is one system's part of it.

    Candidates are numbered by group, then system, then attempt.
    """

    table: Table
    systems: tuple[str, ...]  # empty where the table names none
    task_of_row: Ints  # numbered as in every other arm
    rows: Ints  # per candidate: its row of the table
    cell: Ints  # per candidate: group × number of systems + system
    sizes: Ints  # per group and system: how many candidates
    tasks: Ints  # the tasks that have candidates, ascending
    task: Ints  # per group: its task, as a position in `tasks`

    @property
    def groups(self) -> int:
        return len(self.sizes)

    @cached_property
    def group(self) -> Ints:
        return self.for_candidates(np.indices(self.sizes.shape, np.int32)[0])

    @cached_property
    def system(self) -> Ints:
        return (
            self.for_candidates(np.indices(self.sizes.shape, np.int16)[1])
            if self.systems[1:]
            else np.broadcast_to(0, len(self.rows))
        )

    @cached_property
    def starts(self) -> Ints:
        """Per group and system: its first candidate."""
        return np.reshape(self.sizes.cumsum() - self.sizes.ravel(), self.sizes.shape)

    @cached_property
    def first_rows(self) -> Ints:
        return self.rows[self.starts[:, 0]]

    @cached_property
    def position(self) -> Ints:
        """Per candidate: its place in its cell, from 0."""
        return np.arange(len(self.rows), dtype=np.int32) - self.for_candidates(self.starts.astype(np.int32))

    @cached_property
    def passed(self) -> Floats:
        return self.numbers("passed")

    @cached_property
    def ok(self) -> Bools:
        return self.take(self.table.rows_labelled("status", "ok"))

    @cached_property
    def records_choices(self) -> bool:
        """Some candidate's `selected` is filled in."""
        return self.table.has("selected") and not np.isnan(self.numbers("selected")).all()

    @cached_property
    def share_of_task(self) -> Floats:
        """Per group: its weight among its task's repeats."""
        return 1 / np.bincount(self.task)[self.task]

    @cached_property
    def _is_whole_table(self) -> bool:
        return len(self.rows) == len(self.table) and bool((np.diff(self.rows) == 1).all())

    @cached_property
    def _even_size(self) -> int | None:
        """The cells' size, where all have the same."""
        return int(self.sizes[0, 0]) if self.sizes.min() == self.sizes.max() else None

    def take(self, per_row: NDArray[T]) -> NDArray[T]:
        """Each candidate's value. Not to be written to, as it may be the table's own."""
        constant = per_row.strides == (0,)
        return per_row[: len(self.rows)] if constant or self._is_whole_table else per_row.take(self.rows)

    def numbers(self, column: str) -> Floats:
        return self.take(self.table.numbers(column))

    def for_candidates(self, per_cell: NDArray[T]) -> NDArray[T]:
        return np.repeat(per_cell.ravel(), self._even_size or self.sizes.ravel())

    def by_cell(self, values: Floats | Bools) -> Floats:
        if self._even_size:
            sums: Floats = values.reshape(-1, self._even_size) @ np.ones(self._even_size)
            return sums.reshape(self.sizes.shape)
        return sum_by(self.cell, values, self.sizes.size).reshape(self.sizes.shape)

    def by_group(self, values: Floats | Bools) -> Floats:
        sums: Floats = self.by_cell(values).sum(axis=1)
        return sums

    def by_task(self, per_group: Floats) -> Floats:
        """The mean over each task's repeats."""
        if self.groups == len(self.tasks):
            return per_group
        return sum_by(self.task, per_group, len(self.tasks)) / np.bincount(self.task)


def gather(table: Table, task_of_row: Ints, systems: tuple[str, ...]) -> Attempts:
    """Group the candidates of `systems`, or all of them if none is named."""
    system = system_positions(table, systems) if systems else np.zeros(len(table), np.int8)
    rows = np.flatnonzero(table.rows_labelled("stage", "generate") & (system >= 0))
    key = task_of_row[rows].astype(np.int64)
    if table.has("repeat"):
        key = pd.factorize(_then_by(key, table.numbers("repeat")[rows]), sort=True)[0]
    width = max(len(systems), 1)
    order = np.argsort(_then_by(key * width + system[rows], table.numbers("attempt")[rows]), kind="stable")
    rows, key = rows[order], key[order]
    opens_group = _differs_from_previous(key)
    cell = (opens_group.cumsum(dtype=np.int32) - 1) * width + system[rows]
    group_tasks = task_of_row[rows[opens_group]]
    opens_task = _differs_from_previous(group_tasks)
    sizes = np.bincount(cell, minlength=len(group_tasks) * width).reshape(-1, width)
    attempts = Attempts(
        table, systems, task_of_row, rows, cell, sizes, group_tasks[opens_task], opens_task.cumsum() - 1
    )
    if problems := _misnumbered(attempts):
        raise WorksheetError(*problems)
    return attempts


def system_positions(table: Table, systems: tuple[str, ...]) -> Ints:
    """Per row: where its system stands in `systems`, or -1."""
    codes, names = table.labels("system")
    return np.array([systems.index(name) if name in systems else -1 for name in names] + [-1], np.int16).take(
        codes
    )


def _then_by(key: Ints, numbers: Floats) -> Ints:
    """A key that sorts by `key` and then by `numbers`, blanks first."""
    ranks, distinct = pd.factorize(numbers, sort=True)
    return key * (len(distinct) + 1) + ranks + 1


def _differs_from_previous(values: Ints) -> Bools:
    differs: Bools = np.append(True, values[1:] != values[:-1])
    return differs


def _misnumbered(attempts: Attempts) -> list[Finding]:
    table, rows = attempts.table, attempts.rows
    number, repeat = attempts.numbers("attempt"), attempts.numbers("repeat")
    blank, no_repeat, file = np.isnan(number), np.isnan(repeat), attempts.take(table.file_codes)
    same_cell = attempts.cell[1:] == attempts.cell[:-1]
    same_task = np.diff(attempts.take(attempts.task_of_row)) == 0
    unlabelled = blank[1:] & no_repeat[1:] & (not attempts.systems)
    files = listing(source.name for source in table.files)
    checks = [
        (
            "duplicate-attempt",
            same_cell & (number[1:] == number[:-1]),
            "Task {task} has this `attempt` number twice. Remove the copy, "
            "or tell the rows apart with `attempt`, `repeat`, `system` or `stage`.",
        ),
        (
            "bad-value",
            (same_cell & (blank[1:] != blank[:-1])) | (same_task & (no_repeat[1:] != no_repeat[:-1])),
            "Task {task} has an `attempt` or `repeat` here but not on all of its candidates. Number them all.",
        ),
        (
            "mixed-systems",
            same_cell & (file[1:] != file[:-1]) & unlabelled,
            f"Task {{task}} is in more than one of {files}, and nothing says how the rows relate. "
            "Give each arm its own `runs`, or add a `system`, `attempt` or `repeat` column.",
        ),
    ]
    return [at_rows(table, code, message, rows[1:][wrong]) for code, wrong, message in checks if wrong.any()]
