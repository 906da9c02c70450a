"""The run table: one row for each attempt or other piece of work, whatever the source."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from worksheet.findings import Finding, WorksheetError, finding
from worksheet.records import replace
from worksheet.runs import numerals
from worksheet.runs.batch import Batch, Keys, Note, Place, quoted
from worksheet.runs.cells import Cells, from_values, holds_byte
from worksheet.runs.columns import AMOUNTS, CACHE, FLAGS, POSITIONS, column_name, is_id
from worksheet.runs.labels import (
    USUAL_WORDS,
    Labels,
    explains_blank_verdict,
    folded,
    labels_of,
    labels_of_absent,
)
from worksheet.runs.numerals import Floats, Parsed
from worksheet.runs.source_file import SourceFile
from worksheet.runs.units import in_points
from worksheet.schema.source import Range, RunSource, Where

_ROUNDING = 1e-9


class Table:
    """Cells are read when first asked for. Every array is full length, in file order, and read-only."""

    def __init__(self, batches: list[Batch], source: RunSource) -> None:
        self.batches = batches
        self.source = source
        self._starts = np.cumsum([0, *map(len, batches)])
        self._fill = {column_name(name): value for name, value in source.fill.items()}
        self._pass_at = source.pass_at
        self._parsed: dict[str, Parsed] = {}
        self._numbers: dict[str, Floats] = {}
        self._labels: dict[str, Labels] = {}
        self._matches: dict[str, Floats] = {}
        self._overrides: dict[str, Floats] = {}
        self.columns = list(dict.fromkeys([*(name for b in batches for name in b.columns), *self._fill]))
        self.repeated = {name for batch in batches for name in batch.repeated}  # they head several columns
        self.findings = list(dict.fromkeys(found for batch in batches for found in batch.findings))
        self.left_out = list({repr(each): each for batch in batches for each in batch.left_out}.values())
        self.read_as = list(dict.fromkeys(each for batch in batches for each in batch.read_as))
        self.model_graded = any(batch.model_graded for batch in batches)
        self.cost_currency: str | None = None
        self.guessed = _guessed_in_all(batches)  # the keys of `runs` that would state how it was read
        self.usage_remedies = {name: text for batch in batches for name, text in batch.other_usage.items()}
        self.other_usage = list(self.usage_remedies)  # columns of usage that are not ours, and not all zero
        self.joined_files = list({file.place: file for b in batches for file in b.joined_files}.values())
        self.files, self.file_codes = _files_of(batches)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def keeping(self, keep: NDArray[np.bool_]) -> "Table":
        """Only these rows."""
        if keep.all():
            return self
        return Table([batch.keeping(keep[start:end]) for batch, start, end in self.spans()], self.source)

    def with_columns(self, columns: Mapping[str, Cells]) -> "Table":
        """With these columns, each as long as the table, added or replaced."""
        batches = [
            batch.with_columns({name: cells[start:end] for name, cells in columns.items()})
            for batch, start, end in self.spans()
        ]
        return self.of_batches(batches, changed=columns)

    def noting(self, *notes: Note) -> "Table":
        """With these added to what is said about the rows."""
        return self.of_batches([*self.batches[:-1], self.batches[-1].noting(*notes)], changed=())

    def of_batches(self, batches: list[Batch], changed: Collection[str]) -> "Table":
        """The same rows in other batches. Columns that have not `changed` are not read again."""
        table = Table(batches, self.source)
        table._parsed = {name: parsed for name, parsed in self._parsed.items() if name not in changed}
        table._labels = {name: labels for name, labels in self._labels.items() if name not in changed}
        return table

    def spans(self) -> Iterator[tuple[Batch, int, int]]:
        """Each batch, with its first row in the table and the row after its last."""
        starts = self._starts.tolist()
        return zip(self.batches, starts, starts[1:], strict=False)

    def texts(self, name: str) -> Cells:
        """A column as it was typed."""
        chunks = [chunk for batch in self.batches for chunk in batch.texts(name).chunks]
        return pa.chunked_array(chunks, pa.string())

    @property
    def candidates(self) -> NDArray[np.bool_]:
        """The rows that are attempts, and not other work."""
        return self.rows_labelled("stage", "generate")

    def has(self, column: str) -> bool:
        """Whether the data has this column, or it is filled or derived."""
        name = column_name(column)
        return name in self.columns or (name == "uncached_tokens" and "input_tokens" in self.columns)

    def numbers(self, column: str) -> Floats:
        """NaN for a blank cell or an absent column. A cell that is not a number is an error."""
        name = column_name(column)
        if name not in self._numbers:
            self._numbers[name] = _read_only(self._meant(name))
        return self._numbers[name]

    def labels(self, column: str) -> Labels:
        """A column as names. Those that look the same are the same."""
        name = column_name(column)
        if name not in self._labels:
            codes, names = self._read_labels(name)
            self._labels[name] = Labels(_read_only(codes), names)
        return self._labels[name]

    def matches(self, where: Where) -> Floats:
        """1, 0, or NaN where a blank cell leaves it undecided."""
        key = repr(where)
        if key not in self._matches:
            result = np.ones(len(self))
            for column, condition in where.items():
                one = self._meets(column_name(column), condition)
                result = np.where((result == 0) | (one == 0), 0.0, result * one)
            self._matches[key] = _read_only(result)
        return self._matches[key]

    def with_numbers(self, overrides: Mapping[str, NDArray[Any]]) -> Self:
        """The same table with other numbers in these columns."""
        replaced = {
            column_name(name): _read_only(np.asarray(v, np.float64).view()) for name, v in overrides.items()
        }
        table = copy(self)
        table._matches = {}
        table._overrides = self._overrides | replaced
        table._numbers = self._numbers.copy()
        table._numbers.pop("uncached_tokens", None)
        table._numbers |= table._overrides
        table.columns = list(dict.fromkeys([*self.columns, *replaced]))
        return table

    def finding(self, code: str, cause: str, row: int, remedy: str = "", column: str = "") -> Finding:
        """A finding at the file and line that this row came from, or its `column` if a join brought that."""
        batch, position = self.batch_at(row)
        return batch.finding(code, cause, position, remedy, column)

    def at_rows(
        self, code: str, cause: str, rows: NDArray[np.integer], remedy: str, column: str = ""
    ) -> Finding:
        """One finding for several rows, at the first of them."""
        if len(rows) > 1:
            cause += f" (This row and {len(rows) - 1:,} more.)"
        return self.finding(code, cause, int(rows[0]), remedy, column)

    def place(self, row: int) -> Place:
        """The file and line that this row came from."""
        batch, position = self.batch_at(row)
        return batch.place(position)

    def bad_values(
        self, column: str, rows: NDArray[np.integer], problem: str, remedy: str = ""
    ) -> list[Finding]:
        """One finding for all of `rows`, at the first: "`cost` is `-1`, which PROBLEM"."""
        if not len(rows):
            return []
        batch, position = self.batch_at(int(rows[0]))
        typed = batch.cells(column)[position].as_py()
        if typed is None:
            typed = self._fill.get(column, "")
        elif isinstance(typed, float):
            typed = f"{typed:.15g}"
        cause = f"{quoted(batch.heading(column))} is {quoted(typed)}, which {problem}"
        return [self.at_rows("bad-value", cause, rows, remedy, column)]

    def parsed(self, name: str) -> Parsed:
        """A column's cells as numbers, with those that are not set aside."""
        if name not in self._parsed:
            parts = [batch.numbers(name, words=self._takes_words(name)) for batch in self.batches]
            placed = list(zip(parts, self._starts.tolist(), strict=False))
            self._parsed[name] = Parsed(
                _joined([part.values for part in parts]),
                _joined([part.unreadable + start for part, start in placed]),
                _joined([part.ambiguous + start for part, start in placed]),
                {sign: row + start for part, start in placed for sign, row in part.currencies.items()},
            )
        return self._parsed[name]

    def is_numeric(self, name: str) -> bool:
        """Whether every cell is a number, a yes or no, or blank."""
        return not len(self.parsed(name).unreadable) and not len(self.parsed(name).ambiguous)

    def rows_labelled(self, column: str, *wanted: str) -> NDArray[np.bool_]:
        """The rows whose cell is one of these names."""
        codes, names = self.labels(column)
        if not self.has(column):  # every row has the usual name, or none
            return np.full(len(self), bool(set(wanted).intersection(names)))
        rows = np.zeros(len(self), bool)
        for label in set(wanted).intersection(names):
            rows |= codes == names.index(label)
        return rows

    def labels_among(self, column: str, rows: NDArray[np.integer]) -> list[str]:
        """The distinct labels that these rows have, sorted."""
        codes, names = self.labels(column)
        if not names:
            return []
        present = np.zeros(len(names) + 1, bool)  # the last is for blanks
        present[codes[rows]] = True
        return sorted(compress(names, present))

    @cached_property
    def systems(self) -> list[str]:
        """The systems that have candidates, in order of appearance."""
        codes, names = self.labels("system")
        if not self.has("stage") and "system" not in self._fill:  # the names are in that order already
            return list(names)
        present, first_rows = np.unique(codes[self.candidates], return_index=True)
        return [names[code] for code in present[first_rows.argsort()] if code >= 0]

    def batch_at(self, row: int) -> tuple[Batch, int]:
        """The batch that holds this row, and the row's position in it."""
        index = int(np.searchsorted(self._starts, row, side="right")) - 1
        return self.batches[index], int(row - self._starts[index])

    def _takes_words(self, name: str) -> bool:
        if name == "passed":
            return self._pass_at is None or 0 < self._pass_at <= 1
        return name not in (*AMOUNTS, *POSITIONS)

    def _meant(self, name: str) -> Floats:
        if not self.has(name):  # one value, stored once
            return np.broadcast_to(0.0 if name in CACHE else np.nan, len(self))
        if name == "uncached_tokens" and self.has("input_tokens"):
            return self.numbers("input_tokens") - self.numbers(CACHE[0]) - self.numbers(CACHE[1])
        values = self._readable(name)
        if name == "passed" and self._pass_at is not None:
            self._refuse_bound_in_points(name, values, float(self._pass_at))
            self._refuse_share_of_points(values, float(self._pass_at))
            values = np.where(np.isnan(values), np.nan, _reaches(values, self._pass_at))
        if name == "passed" and self.has("status"):
            values = np.where(self._broke_before_grading(values), 0.0, values)
        if name in self._fill:
            values = np.where(np.isnan(values), self._fill_number(name), values)
        return np.where(np.isnan(values), 0.0, values) if name in CACHE else values

    def _broke_before_grading(self, passed: Floats) -> NDArray[np.bool_]:
        ungraded = self.candidates & ~self.rows_labelled("status", "ok") & np.isnan(passed)
        if ungraded.any() and all(batch.is_plain_table for batch in self.batches):
            ungraded &= explains_blank_verdict(self.labels("status"), passed)
        return np.asarray(ungraded)

    def _readable(self, name: str) -> Floats:
        parsed = self.parsed(name)
        if self.is_numeric(name):
            return parsed.values
        problem, remedy = "is not a number.", "Write a number, or leave the cell blank if it is not known."
        if name in FLAGS and self._takes_words(name):
            problem = "is neither yes nor no."
            remedy = "Write 1 or 0, yes or no, true or false, or pass or fail, or leave the cell blank if nobody knows."
            if name == "passed":
                remedy += " Or name the words that pass: `pass_when: {passed: [YOUR_WORD]}` under `runs`."
        two_ways = "could hold a decimal mark or a thousands separator, and the file's other numbers do not settle it."
        one_way = "Write thousands with no separator (1234), or decimals with a fourth digit (1.2340)."
        raise WorksheetError(
            *self.bad_values(name, parsed.unreadable, problem, remedy),
            *self.bad_values(name, parsed.ambiguous, two_ways, one_way),
        )

    def _fill_number(self, name: str) -> float:
        value = _number(self._fill[name], name)
        if np.isnan(value):
            cause = f"`fill` gives `{name}` as {quoted(self._fill[name])}."
            raise WorksheetError(finding("bad-value", cause, remedy="Write a plain number there."))
        return value

    def _read_labels(self, name: str) -> Labels:
        if not self.has(name):
            return labels_of_absent(name, len(self))
        return labels_of(name, self.texts(name), self._fill.get(name))

    def _meets(self, name: str, condition: Range | list[str]) -> Floats:
        if isinstance(condition, Range):
            return self._within(name, condition)
        return self._among(name, condition)

    def _within(self, name: str, bounds: Range) -> Floats:
        values = self.numbers(name)
        for bound in (bounds.above, bounds.at_least, bounds.up_to):
            self._refuse_bound_in_points(name, values, float(bound or 0))
        within = np.ones(len(self), bool)
        if bounds.above is not None:
            within &= ~_reaches(-values, -float(bounds.above))
        if bounds.at_least is not None:
            within &= _reaches(values, float(bounds.at_least))
        if bounds.up_to is not None:
            within &= _reaches(-values, -float(bounds.up_to))
        return np.where(np.isnan(values), np.nan, within)

    def _refuse_bound_in_points(self, name: str, values: Floats, bound: float) -> None:
        """A cell of `85%` is 0.85, which a bound of 80 would fail along with every other."""
        if bound <= 1 or (values > 1).any() or not holds_byte(self.texts(name), "%"):
            return
        cause = f"{quoted(self.batches[0].heading(name))} holds percentages, which a rule compares with {bound:g}."
        remedy = f"For {bound:g}%, write {bound / 100:g} in the rule."
        raise WorksheetError(self.finding("bad-value", cause, 0, remedy, name))

    def _refuse_share_of_points(self, scores: Floats, bound: float) -> None:
        """A `pass_at` of `80%` is 0.8, which nearly every score out of 100 reaches."""
        if said := in_points(bound, scores):
            rule = f"pass_when: {{{self.batches[0].heading('passed')}: {{at_least: {bound:g}}}}}"
            remedy = f"{said[1]} If {bound:g} is meant, write `{rule}` in its place."
            raise WorksheetError(self.finding("bad-value", f"`pass_at` {said[0]}", 0, remedy, "passed"))

    def _among(self, name: str, wanted: list[str]) -> Floats:
        figures = []
        if not is_id(name) and name not in USUAL_WORDS:
            figures = [_number(value, name) for value in wanted]
        is_verdict = name == "passed" and self.is_numeric(name)  # and not yet in the user's own words
        if is_verdict or name in self._overrides or name in (*AMOUNTS, "uncached_tokens"):
            values = self.numbers(name)
            return np.where(np.isnan(values), np.nan, np.isin(values, figures))
        codes, names = self.labels(name)
        texts = {folded(name, value) for value in wanted}
        hits = np.array([*(label.casefold() in texts for label in names), np.nan])[codes]
        if not np.isnan(figures).all():
            hits[np.isin(self.parsed(name).values, figures)] = 1
            if name in self._fill and _number(self._fill[name], name) in figures:
                hits[self.rows_labelled(name, self._fill[name])] = 1
        return hits


def _reaches(values: Floats, bound: float) -> NDArray[np.bool_]:
    """Ten scores of 0.1 add up to 0.9999999999999999, which is a full score."""
    return values >= bound - _ROUNDING * min(1.0, abs(bound))


def _files_of(batches: list[Batch]) -> tuple[list[SourceFile], NDArray[np.int32]]:
    """Each file once, with its count of rows, and each row's index among them."""
    files = {file.place: file for batch in batches for file in batch.files}
    if len(batches) == 1 and len(files) == 1:
        rows = len(batches[0])
        return [replace(file, rows=rows) for file in files.values()], np.broadcast_to(np.int32(0), rows)
    index = {place: position for position, place in enumerate(files)}
    parts = [np.array([index[file.place] for file in b.files], np.int32)[b.codes()] for b in batches]
    # Systems that are side by side have the very same rows, which count once.
    alike = {
        (batch.files[0].place, batch.rows.tobytes()): part for batch, part in zip(batches, parts, strict=True)
    }
    counts = np.bincount(_joined(list(alike.values())), minlength=len(files)).tolist()
    counted = [replace(file, rows=count) for file, count in zip(files.values(), counts, strict=True)]
    return counted, _joined(parts)


def _guessed_in_all(batches: list[Batch]) -> Keys:
    """A key holds for every file, so it can state only what was guessed alike in all of them."""
    guessed: Keys = {}
    for key, first in batches[0].guessed.items():
        alike = {
            name: value
            for name, value in first.items()
            if all(batch.guessed.get(key, {}).get(name) == value for batch in batches)
        }
        if alike:
            guessed[key] = alike
    return guessed


def _number(typed: str, column: str) -> float:
    style = numerals.Style(whole=column.endswith("_tokens"))
    return float(numerals.parse(from_values([typed]), style).values[0])


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    values.flags.writeable = False
    return values
