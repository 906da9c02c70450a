"""A run table's candidates, grouped by task and repeat and put in pool order."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.display import listing, plural
from worksheet.engine.numbering import stable_order, then_by
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.records import replace
from worksheet.runs import Table
from worksheet.runs.columns import CANNOT_PASS
from worksheet.runs.digests import shown_task
from worksheet.stats.arrays import Bools, Floats, Ints, ranks, sum_by

T = TypeVar("T", bound=np.generic)


def at_rows(
    table: Table, code: str, cause: str, rows: Ints, remedy: str, *, arm: str | None = None
) -> Finding:
    """One finding for many rows, at the first. `{task}` in the cause is that row's task."""
    row = int(rows.min())
    codes, names = table.labels("task")
    cause = cause.replace("{task}", f"`{shown_task(names[codes[row]])[:80]}`")
    if len(rows) > 1:
        cause += f" The same holds in {plural(len(rows) - 1, 'more place')}."
    return replace(table.finding(code, cause, row, remedy), arm=arm)


class Attempts(Struct, frozen=True, eq=False, dict=True):
    """A *group* is one task in one repeat: what a pool is drawn from. A *cell* is one system's part of it.

    Candidates are numbered by group, then system, then attempt.
    """

    table: Table
    systems: tuple[str, ...]  # empty where the table names none
    task_of_row: Ints  # -1 for a task that is cut out
    rows: Ints  # per candidate: its row of the table
    cell: Ints  # per candidate: group × number of systems + system
    sizes: Ints  # per group and system: how many candidates
    tasks: Ints  # the tasks that have candidates, ascending
    task: Ints  # per group: its task, as a position in `tasks`

    @property
    def groups(self) -> int:
        """How many groups there are."""
        return len(self.sizes)

    @cached_property
    def group(self) -> Ints:
        """Per candidate: its group."""
        return self.for_candidates(np.indices(self.sizes.shape, np.int32)[0])

    @cached_property
    def system(self) -> Ints:
        """Per candidate: its system, as a position in `systems`."""
        if len(self.systems) < 2:
            return np.broadcast_to(0, len(self.rows))
        return self.for_candidates(np.indices(self.sizes.shape, np.int16)[1])

    @cached_property
    def starts(self) -> Ints:
        """Per group and system: its first candidate."""
        return np.reshape(self.sizes.cumsum() - self.sizes.ravel(), self.sizes.shape)

    @cached_property
    def first_rows(self) -> Ints:
        """Per group: its first row of the table."""
        return self.rows[self.starts[:, 0]]

    @cached_property
    def position(self) -> Ints:
        """Per candidate: its place in its cell, from 0."""
        if self._even_size:
            return np.tile(np.arange(self._even_size, dtype=np.int32), self.sizes.size)
        return np.arange(len(self.rows), dtype=np.int32) - self.for_candidates(self.starts.astype(np.int32))

    @cached_property
    def passed(self) -> Floats:
        """Per candidate: 1, 0, or NaN if it is unscored."""
        return self.numbers("passed")

    @cached_property
    def passes(self) -> Floats:
        """Per group and system: how many candidates pass, or NaN if one is unscored."""
        return self.by_cell(self.passed)

    @cached_property
    def trend(self) -> float:
        """The link between place and passing within tasks, in standard errors of a shuffle."""
        sizes, passes = self.sizes, self.passes
        if sizes.max() < 2 or np.isnan(passes).any():
            return 0.0
        excess = (self.position * self.passed).sum() - (passes * (sizes - 1) / 2).sum()
        variance = (passes * (sizes - passes) * (sizes + 1) / 12).sum()
        return float(excess / math.sqrt(variance)) if variance else 0.0

    @cached_property
    def audited(self) -> Floats:
        """Per candidate: a person's verdict, or NaN."""
        return self.numbers("audited")

    @cached_property
    def table_is_audited(self) -> bool:
        """People checked some answer in the table, by these systems or by others."""
        return self.table.has("audited") and not np.isnan(self.table.numbers("audited")).all()

    @cached_property
    def could_pass(self) -> Bools:
        """Per candidate: there is an answer to judge, whatever the grader made of it."""
        answered: Bools = self.ok | (self.passed == 1) | (self.audited == 1)
        if self.declined is not None:
            answered &= ~self.declined
        if self.table.has(CANNOT_PASS):
            answered &= self.numbers(CANNOT_PASS) != 1
        return answered

    @cached_property
    def ok(self) -> Bools:
        """Per candidate: it did not break or time out."""
        return self.take(self.table.rows_labelled("status", "ok"))

    @cached_property
    def declined(self) -> Bools | None:
        """Per candidate: the system gave no answer. None if the data does not say."""
        return self.numbers("abstained") == 1 if self.table.has("abstained") else None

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
        """Each candidate's number in a column."""
        return self.take(self.table.numbers(column))

    def for_candidates(self, per_cell: NDArray[T]) -> NDArray[T]:
        """Each cell's value, given to its candidates. Not to be written to, as one value is stored once."""
        if (per_cell == per_cell.flat[0]).all():
            return np.broadcast_to(per_cell.flat[0], len(self.rows))
        return np.repeat(per_cell.ravel(), self._even_size or self.sizes.ravel())

    def by_cell(self, values: Floats | Bools) -> Floats:
        """The sum over each cell's candidates."""
        if self._even_size and values.strides == (0,):
            return np.full(self.sizes.shape, float(values[0]) * self._even_size)
        if self._even_size:  # far quicker than `sum`, and unlike a product it starts no threads
            sums: Floats = np.einsum("ij->i", values.reshape(-1, self._even_size), dtype=float)
            return sums.reshape(self.sizes.shape)
        return sum_by(self.cell, values, self.sizes.size).reshape(self.sizes.shape)

    def by_group(self, values: Floats | Bools) -> Floats:
        """The sum over each group's candidates."""
        return over_systems(self.by_cell(values))

    def by_task(self, per_group: Floats) -> Floats:
        """The mean over each task's repeats."""
        if self.groups == len(self.tasks):
            return per_group
        return sum_by(self.task, per_group, len(self.tasks)) / np.bincount(self.task)


def over_systems(per_cell: Floats | Ints) -> Floats:
    """The sum over each group's cells."""
    sums: Floats = np.einsum("ij->i", per_cell, dtype=float)
    return sums


def gather(table: Table, task_of_row: Ints, systems: tuple[str, ...]) -> Attempts:
    """Group the candidates of `systems`, or all of them if none is named."""
    system = system_positions(table, systems) if systems else np.zeros(len(table), np.int8)
    rows = np.flatnonzero(table.rows_labelled("stage", "generate") & (system >= 0) & (task_of_row >= 0))
    if not len(rows):
        cause = f"None of these tasks has an attempt by {listing(systems) or 'any system'}."
        raise WorksheetError(
            finding("task-mismatch", cause, remedy="Run more tasks, or hold out another share.")
        )
    key: Ints = task_of_row.take(rows)
    if table.has("repeat"):
        key = ranks(then_by(key, table.numbers("repeat").take(rows)))
    width = max(len(systems), 1)
    pool_order = key
    if width > 1:
        pool_order = key.astype(np.int64) * width + system.take(rows)
    if table.has("attempt"):
        pool_order = then_by(pool_order, table.numbers("attempt").take(rows))
    if (pool_order[1:] < pool_order[:-1]).any():
        order = stable_order(pool_order)
        rows, key = rows.take(order), key.take(order)
    opens_group = _differs_from_previous(key)
    cell = (opens_group.cumsum(dtype=np.int32) - 1) * width + system.take(rows)
    group_tasks = task_of_row[rows[opens_group]]
    opens_task = _differs_from_previous(group_tasks)
    sizes = np.bincount(cell, minlength=len(group_tasks) * width).reshape(-1, width)
    attempts = Attempts(
        table, systems, task_of_row, rows, cell, sizes, group_tasks[opens_task], opens_task.cumsum() - 1
    )
    if problems := list(_misnumbered(attempts)):
        raise WorksheetError(*problems)
    return attempts


def system_positions(table: Table, systems: tuple[str, ...]) -> Ints:
    """Per row: where its system stands in `systems`, or -1."""
    codes, names = table.labels("system")
    positions = [systems.index(name) if name in systems else -1 for name in names]
    return np.array([*positions, -1], np.int16).take(codes)


def _differs_from_previous(values: Ints) -> Bools:
    differs: Bools = np.append(True, values[1:] != values[:-1])
    return differs


def _misnumbered(attempts: Attempts) -> Iterator[Finding]:
    table, rows = attempts.table, attempts.rows[1:]
    number, same_cell = attempts.numbers("attempt"), attempts.cell[1:] == attempts.cell[:-1]
    if (twice := same_cell & (number[1:] == number[:-1])).any():
        cause = "Task {task} has this `attempt` number twice."
        remedy = "Remove the copy, or tell the rows apart with `attempt`, `repeat`, `system` or `stage`."
        yield at_rows(table, "duplicate-attempt", cause, rows[twice], remedy)
    unnumbered = np.isnan(number)
    partly = same_cell & (unnumbered[1:] != unnumbered[:-1])
    if table.has("repeat"):
        no_repeat = np.isnan(attempts.numbers("repeat"))
        same_task = np.diff(attempts.take(attempts.task_of_row)) == 0
        partly |= same_task & (no_repeat[1:] != no_repeat[:-1])
        unnumbered &= no_repeat
    if partly.any():
        cause = "Task {task} has an `attempt` or `repeat` here but not on all of its candidates."
        yield at_rows(table, "bad-value", cause, rows[partly], "Number them all.")
    if attempts.systems or len(table.files) < 2:
        return
    file = attempts.take(table.file_codes)
    if (unrelated := same_cell & (file[1:] != file[:-1]) & unnumbered[1:]).any():
        files = listing(source.name for source in table.files)
        cause = f"Task {{task}} is in more than one of {files}, and nothing says how the rows relate."
        remedy = "Give each arm its own `runs`, or add a `system`, `attempt` or `repeat` column."
        yield at_rows(table, "mixed-systems", cause, rows[unrelated], remedy)
