"""Rows as one reader found them, before they are joined into the table."""

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.display import clipped, listing, printable
from worksheet.findings import Finding, did_you_mean, finding
from worksheet.records import replace
from worksheet.runs import numerals
from worksheet.runs.cells import FORMULA_START, Cells, as_arrow, as_text, blanks, holds_byte, is_text
from worksheet.runs.columns import POSITIONS, column_name
from worksheet.runs.digests import shown_task
from worksheet.runs.source_file import TABLE_FORMATS, SourceFile
from worksheet.runs.usual import token_kind
from worksheet.schema.result import LeftOut, ReadAs

Place = tuple[str | None, int | None]  # a file, and a line of it
Keys = dict[str, Any]  # as they would be written under `runs:`
Note = Finding | LeftOut | ReadAs
_MOST_LISTED = 30
_GLANCE = 200
_EARLY_ROWS = 10_000


def quoted(text: object) -> str:
    """Users' text, short and harmless enough for a message."""
    line = printable(" ".join(str(text)[:200].split()))
    return f"`{line if len(line) <= 40 else line[:39] + '…'}`"


def line_finder(lines: Callable[[], Iterable[int]]) -> Callable[[int], int | None]:
    """A `line_of` from a reading of each row's line, which is put off until some row's is wanted."""

    @cache
    def first_lines(count: int | None) -> list[int]:
        return list(islice(lines(), count))

    def line_of(row: int) -> int | None:
        # Most findings are about an early row, which spares going through a long file.
        known = first_lines(_EARLY_ROWS if row < _EARLY_ROWS else None)
        return known[row] if row < len(known) else None

    return line_of


def _holds_words(cells: Cells) -> bool:
    """pandas and R give no name to the rows' numbers, and nor to an index of tasks or systems."""
    return is_text(cells) and bool(pc.any(pc.match_substring_regex(cells[:_GLANCE], r"\pL")).as_py())


class Scoring(NamedTuple):
    """The scorer by which one log's answers on one benchmark pass."""

    benchmark: str
    scorer: str
    file: SourceFile


class Batch(Struct, frozen=True):
    """`rows` holds each row's position as read, which `line_of` turns into a line of its file."""

    files: list[SourceFile]
    columns: dict[str, Cells]
    rows: NDArray[np.int32]
    line_of: Callable[[int], int | None] = lambda row: None
    header_line: int | None = None
    title: str = ""  # the text above the header, with a line for each cell
    delimiter: str | None = None
    repeated: frozenset[str] = frozenset()  # names that head more than one column
    file_codes: NDArray[np.int32] | None = None  # by position as read; None for a single file
    file_marks: Callable[[], set[str]] = set
    findings: list[Finding] = []
    left_out: list[LeftOut] = []
    read_as: list[ReadAs] = []
    model_graded: bool = False  # the log shows that a model gave the verdicts
    scorings: list[Scoring] = []
    is_grading_marked: bool = False  # its reader has applied `grading_when`, to the spans beneath as well
    headers: dict[str, str] = {}  # each column's name as the file spells it
    units: dict[str, Fraction] = {}  # the size of a column's unit, if not ours
    origins: dict[str, list[str]] = {}  # the file's names for our columns
    guessed: Keys = {}  # the keys that would state what no key did
    other_usage: dict[str, str] = {}  # each with its own remedy, if it has one
    joined: dict[str, Callable[[int], Place | None]] = {}  # by position as read
    joined_files: list[SourceFile] = []

    @classmethod
    def of(cls, file: SourceFile, named: Iterable[tuple[str, Cells]], size: int) -> Self:
        """A table's columns without its empty rows. A column with no name is dropped unless it holds words."""
        columns: dict[str, Cells] = {}
        repeated = set()
        headers = {}
        for position, (typed, cells) in enumerate(named, 1):
            if not typed.strip() and _holds_words(cells):
                typed = f"column_{position}"
            if (name := column_name(typed)) in columns:
                repeated.add(name)
            columns[name] = cells
            headers[name] = " ".join(typed.split())
        empty = np.ones(size, bool)
        for cells in columns.values():
            if empty.any():
                empty &= blanks(cells)
        columns.pop("", None)
        batch = cls(
            [file], columns, np.arange(size, dtype=np.int32), repeated=frozenset(repeated), headers=headers
        )
        return batch.keeping(~empty)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_plain_table(self) -> bool:
        """Whether its author named the columns. A reader of logs or traces has given them our names."""
        return self.files[0].format in (*TABLE_FORMATS, "dataframe")

    @property
    def taken(self) -> set[str]:
        """The file's columns that ours were made from."""
        return {name for names in self.origins.values() for name in names}

    def keeping(self, keep: NDArray[np.bool_]) -> Self:
        """Only these rows."""
        if keep.all():
            return self
        mask = as_arrow(keep)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[keep])

    def with_columns(self, columns: Mapping[str, Cells]) -> Self:
        """With these columns, which are in our units, added or replaced."""
        units = {name: unit for name, unit in self.units.items() if name not in columns}
        repeated = self.repeated - set(columns)
        return replace(self, columns=self.columns | dict(columns), units=units, repeated=repeated)

    def without(self, names: Collection[str]) -> Self:
        """With these columns removed."""
        columns = {name: cells for name, cells in self.columns.items() if name not in names}
        return replace(self, columns=columns, repeated=self.repeated - set(names))

    def numbered(self) -> "Batch":
        """Once tasks and systems are named, a reader of traces ties its calls to their attempts here."""
        return self

    def noting(self, *notes: Note) -> Self:
        """With these added to what is said about the rows."""
        return replace(
            self,
            findings=[*self.findings, *(note for note in notes if isinstance(note, Finding))],
            left_out=[*self.left_out, *(note for note in notes if isinstance(note, LeftOut))],
            read_as=[*self.read_as, *(note for note in notes if isinstance(note, ReadAs))],
        )

    def cells(self, name: str) -> Cells:
        """A column as it was read; blanks if there is none."""
        if name in self.repeated:
            cause = f"More than one column is called {quoted(name)}."
            raise self.files[0].error(cause, self.header_line, remedy="Rename or delete all but one.")
        if name not in self.columns:
            return pa.chunked_array([pa.nulls(len(self), pa.string())])
        return self.columns[name]

    def texts(self, name: str) -> Cells:
        """A column as text, without the apostrophes that keep a spreadsheet from running it."""
        texts = as_text(self.cells(name))
        if self.delimiter and holds_byte(texts, "'"):
            return pc.replace_substring_regex(texts, f"^'({FORMULA_START})", r"\1")
        return texts

    def numbers(self, name: str, *, words: bool) -> numerals.Parsed:
        """A column's cells as numbers in our units. With `words`, yes and no are 1 and 0."""
        if name not in self.columns:
            return numerals.Parsed(np.full(len(self), np.nan))
        unit = self.units.get(name, 1)
        whole = (name in POSITIONS or token_kind(name) is not None) and unit == 1
        style = numerals.Style(words, whole, name == "cost", self.delimiter == ";", self.file_marks)
        parsed = numerals.parse(self.cells(name), style)
        if unit == 1:
            return parsed
        return replace(parsed, values=parsed.values * unit.numerator / unit.denominator)

    def codes(self) -> NDArray[np.int32]:
        """Each row's index into `files`."""
        if self.file_codes is None:
            return np.zeros(len(self), np.int32)
        return self.file_codes[self.rows]

    def place(self, row: int, column: str = "") -> Place:
        """Where a row came from or, for a column that a join brought, that cell."""
        position = int(self.rows[row])
        if column in self.joined and (place := self.joined[column](position)):
            return place
        file = self.files[0 if self.file_codes is None else self.file_codes[position]]
        return file.place or None, self.line_of(position)

    def finding(self, code: str, cause: str, row: int, remedy: str = "", column: str = "") -> Finding:
        """A finding at a row's file and line. Where a file has no lines, the cause names the row."""
        file, line = self.place(row, column)
        if line is None and self.file_codes is not None and "task" in self.columns:
            cause += f" (See task {quoted(shown_task(str(self.columns['task'][row])))}.)"
        elif line is None:
            cause += f" (See row {self.rows[row] + 1:,}.)"
        return finding(code, cause, file, line, remedy=remedy)

    def at_header(self, code: str, cause: str, remedy: str, suggested: Iterable[Keys] = ()) -> Finding:
        """A finding about the columns."""
        file = self.files[0].place or None
        return finding(code, cause, file, self.header_line, remedy=remedy, suggested=suggested)

    def lacks(self, names: list[str], remedy: str) -> Finding:
        """The finding for columns that a key names and the file does not have."""
        absent = listing(map(quoted, names), last="or")
        hint = printable(did_you_mean(names[0], self.columns))
        cause = f"There is no column {absent}; the columns found are {self.sampled(self.columns)}.{hint}"
        return self.at_header("missing-column", cause, remedy)

    def spelt(self, name: str) -> str:
        """A column's name as the file spells it."""
        header = self.headers.get(name, name)
        return header if column_name(header) == name else name

    def heading(self, name: str) -> str:
        """What the file calls the column that one of ours was taken from."""
        first, *others = self.origins.get(name, [name])
        if others or not (self.is_plain_table or name in self.joined):
            return name
        return self.headers.get(first, first)

    def sampled(self, names: Iterable[str]) -> str:
        """Columns with their first few values, by which a reader will know them: `ok` (yes, no)."""
        names = list(names)
        described = [self._with_sample(name) for name in names[:_MOST_LISTED]]
        return listing([*described, *names[_MOST_LISTED:]], most=_MOST_LISTED) or "none"

    def _with_sample(self, name: str) -> str:
        values = as_text(self.columns[name][:_GLANCE]).drop_null().unique()[:2].to_pylist()
        sample = ", ".join(printable(clipped(" ".join(value.split()), 16)) for value in values)
        return f"{quoted(self.spelt(name))} ({sample or 'blank'})"
