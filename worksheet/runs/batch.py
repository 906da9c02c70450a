"""Rows as one reader found them, before they are joined into the table."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from worksheet.display import listing, printable
from worksheet.findings import Finding, WorksheetError, did_you_mean, finding
from worksheet.runs import numerals
from worksheet.runs.cells import FORMULA_START, Cells, as_text, blanks, holds_byte
from worksheet.runs.columns import AMOUNTS, POSITIONS, RUN_COLUMNS, SCORES, TOKENS, column_name
from worksheet.runs.source_file import SourceFile
from worksheet.schema.result import LeftOut, ReadAs

_COST_IN = re.compile(rf"cost_?[(\[]?(?:in_)?({numerals.CURRENCY})[)\]]?", re.IGNORECASE)
# `columns:` copies a column to these, as `{selector_score: seconds}` should; to any other it moves it.
_COPIES = ("selector_score", "answer", "segment", "cluster", "system", "model")


def quoted(text: object) -> str:
    """Users' text, short and harmless enough for a message."""
    line = printable(" ".join(str(text)[:200].split()))
    return f"`{line if len(line) <= 40 else line[:39] + '…'}`"


@dataclass(frozen=True)
class Batch:
    """`rows` holds each row's position as read, which `line_of` turns into a line of its file."""

    files: list[SourceFile]
    columns: dict[str, Cells]
    rows: NDArray[np.int32]
    line_of: Callable[[int], int | None] = lambda row: None
    header_line: int | None = None
    delimiter: str | None = None
    repeated: frozenset[str] = frozenset()  # names that head more than one column
    file_codes: NDArray[np.int32] | None = None  # by position as read; None for a single file
    file_marks: Callable[[], set[str]] = set
    findings: list[Finding] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    read_as: list[ReadAs] = field(default_factory=list)
    model_graded: bool = False  # the log shows that a model gave the verdicts

    @classmethod
    def of(cls, file: SourceFile, named: Iterable[tuple[str, Cells]], size: int) -> Self:
        """A table's columns under our names, without its empty rows."""
        columns: dict[str, Cells] = {}
        repeated = set()
        for typed, cells in named:
            if (name := column_name(typed)) in columns:
                repeated.add(name)
            columns[name] = cells
        empty = np.ones(size, bool)
        for cells in columns.values():
            if empty.any():
                empty &= blanks(cells)
        columns.pop("", None)
        batch = cls([file], columns, np.arange(size, dtype=np.int32), repeated=frozenset(repeated))
        return batch.keeping(~empty)

    def __len__(self) -> int:
        return len(self.rows)

    def keeping(self, keep: NDArray[np.bool_]) -> Self:
        if keep.all():
            return self
        mask = pa.array(keep)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[keep])

    def renamed(self, mapping: dict[str, str]) -> Self:
        """Apply `columns:`, and the two names that need no mapping: `task_id` and `Cost (EUR)`."""
        pairs = {column_name(ours): column_name(theirs) for ours, theirs in mapping.items()}
        if absent := [theirs for theirs in pairs.values() if theirs not in self.columns]:
            raise WorksheetError(self.lacks(absent, "Correct it under `columns:`."))
        columns = dict(self.columns)
        for ours, theirs in pairs.items():
            moves = theirs in ("stage", "status") or (ours in RUN_COLUMNS and ours not in _COPIES)
            if moves and theirs in RUN_COLUMNS and theirs not in ("task", "passed"):
                columns.pop(theirs, None)
        if "task" not in columns and "task_id" in columns:
            pairs.setdefault("task", "task_id")
        if "cost" not in columns and len(priced := list(filter(_COST_IN.fullmatch, columns))) == 1:
            pairs.setdefault("cost", priced[0])
        columns |= {ours: self.cells(theirs) for ours, theirs in pairs.items()}
        if (unit := _COST_IN.fullmatch(pairs.get("cost", ""))) and "currency" not in pairs:
            columns["currency"] = pa.chunked_array([pa.repeat(unit[1].upper(), len(self))])
        # Found from every row, so that `where` cannot change how a number is read.
        numeric = [columns[name] for name in (*AMOUNTS, *SCORES, "passed") if name in columns]
        marks = cache(lambda: {mark for cells in numeric for mark in numerals.decimal_marks(cells)})
        return replace(
            self, columns=columns, repeated=self.repeated - set(pairs), file_marks=lambda: set(marks())
        )

    def cells(self, name: str) -> Cells:
        if name in self.repeated:
            message = f"More than one column is called {quoted(name)}. Rename or delete all but one."
            raise self.files[0].error(message, self.header_line)
        if name not in self.columns:
            return pa.chunked_array([pa.nulls(len(self), pa.string())])
        return self.columns[name]

    def texts(self, name: str) -> Cells:
        texts = as_text(self.cells(name))
        if self.delimiter and holds_byte(texts, "'"):
            return pc.replace_substring_regex(texts, f"^'({FORMULA_START})", r"\1")
        return texts

    def numbers(self, name: str, *, words: bool) -> numerals.Parsed:
        if name not in self.columns:
            return numerals.Parsed(np.full(len(self), np.nan))
        whole = name in (*TOKENS, *POSITIONS)
        style = numerals.Style(words, whole, name == "cost", self.delimiter == ";", self.file_marks)
        return numerals.parse(self.cells(name), style)

    def codes(self) -> NDArray[np.int32]:
        """Each row's index into `files`."""
        return np.zeros(len(self), np.int32) if self.file_codes is None else self.file_codes[self.rows]

    def finding(self, code: str, cause: str, row: int, remedy: str = "") -> Finding:
        position = int(self.rows[row])
        file = self.files[0 if self.file_codes is None else self.file_codes[position]]
        line = self.line_of(position)
        if line is None:
            is_log = self.file_codes is not None
            place = f"task {quoted(self.columns['task'][row])}" if is_log else f"row {position + 1:,}"
            cause = f"{cause} (See {place}.)"
        return finding(code, cause, file.place or None, line, remedy=remedy)

    def lacks(self, names: list[str], remedy: str) -> Finding:
        found = listing(map(quoted, self.columns), most=30) or "none"
        hint = printable(did_you_mean(names[0], self.columns))
        absent = listing(map(quoted, names), last="or")
        message = f"There is no column {absent}; the columns found are {found}.{hint} {remedy}"
        return finding("missing-column", message, self.files[0].place or None, self.header_line)
