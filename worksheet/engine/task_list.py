"""The tasks of all the run data, numbered alike in every table, with what is known of each."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from worksheet.engine.attempts import at_rows
from worksheet.findings import Finding, WorksheetError
from worksheet.runs import Labels, Table
from worksheet.runs.cells import Cells, as_arrow, from_labels
from worksheet.runs.digests import shown_task
from worksheet.runs.labels import Names, labels_of_absent
from worksheet.runs.questions import (
    first_other_prompt,
    first_other_question,
    prompt_column,
    prompts_at,
    question_column,
    some_tasks,
)
from worksheet.stats.arrays import Bools, Ints

MAX_SEGMENTS = 50


class _Sorted(NamedTuple):
    """Names as they came, and the positions that give each once, in order. Few runs need them sorted."""

    typed: Cells
    order: Ints

    def names(self) -> Names:
        return Names(self.typed.take(as_arrow(self.order)))


class TaskList(Struct, frozen=True, eq=False, dict=True):
    """A task's number is its place in `names`, which are sorted so that the order of rows changes nothing."""

    sorted_names: _Sorted
    task_of_row: dict[Table, Ints]

    @classmethod
    def of(cls, tables: list[Table]) -> "TaskList":
        """Number the tasks of these tables."""
        names, numbers = _in_common([table.labels("task") for table in tables])
        return cls(names, dict(zip(tables, numbers, strict=True)))

    def __len__(self) -> int:
        return len(self.sorted_names.order)

    @cached_property
    def names(self) -> list[str]:
        """Each task's name."""
        return list(self.sorted_names.names())

    @property
    def rows(self) -> int:
        """How many rows the tables have in all."""
        return sum(map(len, self.task_of_row))

    def shown(self, task: int) -> str:
        """A task's name as it may be printed."""
        return shown_task(self.names[task])

    def attempted(self, table: Table, systems: tuple[str, ...]) -> Bools:
        """Per task: whether the table has a candidate by one of these systems, or by any if none is named."""
        rows = table.rows_labelled("stage", "generate")
        if systems:
            rows &= table.rows_labelled("system", *systems)
        return np.bincount(self.task_of_row[table][rows], minlength=len(self)) > 0

    @cached_property
    def clusters(self) -> Ints | None:
        """Each task's cluster. A task that names none is one of its own."""
        codes, names = self._cluster_labels
        if not names:
            return None
        return np.where(codes < 0, len(names) + np.arange(len(codes)), codes)

    @cached_property
    def segments(self) -> Labels:
        """Each task's segment."""
        return self._label_of_each_task("segment")

    def segments_among(self, tasks: Ints) -> dict[str, Ints]:
        """Each segment's positions in `tasks`. Past `MAX_SEGMENTS`, the smallest are pooled."""
        codes, names = self.segments
        if not names:
            return {}
        codes = codes[tasks]
        sizes = np.bincount(codes[codes >= 0], minlength=len(names))
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_SEGMENTS])
        members = {names[code]: codes == code for code in largest}
        members |= {"(other)": (codes >= 0) & ~np.isin(codes, largest), "(none)": codes < 0}
        return {name: np.flatnonzero(chosen) for name, chosen in members.items() if chosen.any()}

    def held_out(self, share: float) -> Bools:
        """Per task: whether it is set aside. That depends only on its name, or on its cluster's."""
        codes, clusters = self._cluster_labels
        keys = [name if code < 0 else clusters[code] for name, code in zip(self.names, codes, strict=True)]
        hashes = b"".join(hashlib.sha256(key.encode()).digest()[:4] for key in keys)
        return np.frombuffer(hashes, ">u4") < share * 2**32

    def unlike_tasks(self) -> list[Finding]:
        """Errors for a name that stands for different tasks: by their questions, or else by their benchmarks."""
        remedy = (
            "Compare only runs of the same tasks. If they were only shuffled, give the arms one `runs` and a "
            "`system` each, so that questions are matched. If they are the same, add `ignore: [{}]` under `runs`."
        )
        all_hold_questions = all(table.has("fingerprint") for table in self.task_of_row)
        columns = ["fingerprint"] if all_hold_questions else ["fingerprint", "benchmark"]
        for column in columns:
            if clash := self._first_labels(column)[1]:
                other = "question" if column == "fingerprint" else "benchmark"
                cause = f"Task {{task}} stands for another {other} here than in the rows read before."
                table, rows = clash
                remedy = remedy.format(column)
                if column == "benchmark":
                    remedy += " If each numbers its own tasks, add `columns: {task: [benchmark, ID_COLUMN]}`."
                return [at_rows(table, "task-mismatch", cause, rows, remedy)]
        if sum(len(table.batches) for table in self.task_of_row) < 2:
            return []
        return self._unlike_wordings() or self._unlike_prompts()

    def _unlike_wordings(self) -> list[Finding]:
        """The same error for tables that spell their questions out. Each part is held against the first."""
        first = None
        for table, column, rows in self._parts_with(_questions_of):
            codes, names = table.labels(column)
            row_of_task = self._first_rows(table, rows)
            wordings = from_labels(np.where(row_of_task < 0, -1, codes[row_of_task]), names)
            if first is None:
                first = wordings
            elif (task := first_other_question(first, wordings)) is not None:
                return [_other_question(table, column, row_of_task[[task]])]
        return []

    def _unlike_prompts(self) -> list[Finding]:
        """The same again for prompts, which may differ in all but the question."""
        first = None
        for table, column, rows in self._parts_with(prompt_column):
            sampled = self._first_rows(table, rows)[some_tasks(len(self))]
            prompts = prompts_at(table, column, sampled)
            if first is None:
                first = prompts
            elif (task := first_other_prompt(first, prompts)) is not None:
                return [_other_question(table, column, sampled[[task]])]
        return []

    def _first_rows(self, table: Table, rows: Ints) -> Ints:
        """Each task's first among these rows, or -1."""
        row_of_task = np.full(len(self), -1)
        row_of_task[self.task_of_row[table][rows[::-1]]] = rows[::-1]
        return row_of_task

    def _parts_with(self, column_of: Callable[[Table], str | None]) -> Iterator[tuple[Table, str, Ints]]:
        """The candidates of each batch of each table that has such a column."""
        for table in self.task_of_row:
            if column := column_of(table):
                candidates = table.candidates
                for _, start, end in table.spans():
                    yield table, column, start + np.flatnonzero(candidates[start:end])

    @cached_property
    def _cluster_labels(self) -> Labels:
        return self._label_of_each_task("cluster")

    def _label_of_each_task(self, column: str) -> Labels:
        labels, clash = self._first_labels(column)
        if clash:
            cause, (table, rows) = f"Task {{task}} has more than one `{column}`.", clash
            raise WorksheetError(at_rows(table, "bad-value", cause, rows, "Give all of its rows the same."))
        return labels

    def _first_labels(self, column: str) -> tuple[Labels, tuple[Table, Ints] | None]:
        """The label on each task's first candidate, and the first table's candidates that have another."""
        tables = [table for table in self.task_of_row if table.has(column)]
        if not tables:
            return labels_of_absent(column, len(self)), None
        sorted_labels, label_of_row = _in_common([table.labels(column) for table in tables])
        names = sorted_labels.names()
        of_task = np.full(len(self), -1, np.int32)
        for table, labels in zip(tables, label_of_row, strict=True):
            labelled = (labels >= 0) & table.rows_labelled("stage", "generate")
            rows = np.flatnonzero(labelled)[::-1]  # the last write, which is the first row's, stands
            tasks = self.task_of_row[table][rows]
            new = of_task[tasks] < 0
            of_task[tasks[new]] = labels[rows[new]]
            if (differs := of_task[tasks] != labels[rows]).any():
                return Labels(of_task, names), (table, rows[differs])
        return Labels(of_task, names), None


def _questions_of(table: Table) -> str | None:
    return question_column(table, len(table.labels("task").names))


def _other_question(table: Table, column: str, rows: Ints) -> Finding:
    cause = "Task {task} stands for another question here than in the rows read before."
    remedy = (
        "Compare only runs of the same tasks. If they were only shuffled, add "
        f"`columns: {{task: {column}}}` under `runs`. If they are the same, add `ignore: [{column}]`."
    )
    return at_rows(table, "task-mismatch", cause, rows, remedy)


def _in_common(columns: list[Labels]) -> tuple[_Sorted, list[Ints]]:
    """The sorted names of all these columns, and each column's rows as positions among them."""
    typed = pa.chunked_array([column.names.cells for column in columns], pa.string()).cast(pa.large_string())
    typed = typed.combine_chunks()
    positions = pc.rank(typed, tiebreaker="dense").to_numpy().astype(np.int32) - 1
    one_of_each = np.empty(positions.max(initial=-1) + 1, np.intp)
    one_of_each[positions] = np.arange(len(positions))
    starts = np.cumsum([0, *(len(column.names) for column in columns)])
    renumbered: list[Ints] = []
    for column, start, end in zip(columns, starts, starts[1:], strict=False):
        position_of_code = np.append(positions[start:end], np.int32(-1))  # a blank stays -1
        renumbered.append(position_of_code.take(column.codes))
    return _Sorted(typed, one_of_each), renumbered
