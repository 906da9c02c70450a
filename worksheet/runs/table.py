"""The run table: one row for each attempt or other piece of work, whatever the source."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from worksheet.findings import Finding, WorksheetError, finding
from worksheet.runs import numerals
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.cells import composed, distinct, from_values
from worksheet.runs.columns import AMOUNTS, CACHE, IDS, POSITIONS, column_name
from worksheet.runs.numerals import Floats, Parsed
from worksheet.schema.source import Range, RunSource, Where

# What a blank cell means, then other words for the same.
_USUAL = {
    "stage": ("generate", "generation"),
    "status": (
        "ok",
        "success",
        "successful",
        "succeeded",
        "complete",
        "completed",
        "done",
        "finished",
        "200",
    ),
}


class Labels(NamedTuple):
    """A text column: each row's index into `names`, or -1 for a blank."""

    codes: NDArray[np.int32]
    names: list[str]


class Table:
    """Cells are read when first asked for. Every array is full length, in file order, and read-only."""

    def __init__(self, batches: list[Batch], source: RunSource) -> None:
        self.batches = batches
        self._starts = np.cumsum([0, *map(len, batches)])
        self._fill = {column_name(name): value for name, value in source.fill.items()}
        self._pass_at = source.pass_at
        self._parsed: dict[str, Parsed] = {}
        self._numbers: dict[str, Floats] = {}
        self._labels: dict[str, Labels] = {}
        self._overrides: dict[str, Floats] = {}
        self.columns = list(dict.fromkeys([*(name for b in batches for name in b.columns), *self._fill]))
        self.findings = [found for batch in batches for found in batch.findings]
        self.left_out = [each for batch in batches for each in batch.left_out]
        self.read_as = list(dict.fromkeys(each for batch in batches for each in batch.read_as))
        self.model_graded = any(batch.model_graded for batch in batches)
        self.cost_currency: str | None = None
        self.guessed: dict[str, Any] = {}  # the keys of `runs` that would state how it was read
        self.other_usage: list[str] = []  # columns of usage that are not ours, and not all zero
        offsets = np.cumsum([0, *(len(batch.files) for batch in batches)]).tolist()
        self.file_codes = _joined([b.codes() + offset for b, offset in zip(batches, offsets, strict=False)])
        files = [file for batch in batches for file in batch.files]
        rows = np.bincount(self.file_codes, minlength=len(files)) if len(files) > 1 else [len(self)]
        self.files = [replace(file, rows=int(count)) for file, count in zip(files, rows, strict=True)]

    def __len__(self) -> int:
        return int(self._starts[-1])

    def has(self, column: str) -> bool:
        name = column_name(column)
        return name in self.columns or (name == "uncached_tokens" and "input_tokens" in self.columns)

    def numbers(self, column: str) -> Floats:
        """NaN for a blank cell or an absent column. A cell that is not a number is an error."""
        name = column_name(column)
        if name not in self._numbers:
            self._numbers[name] = _read_only(self._meant(name))
        return self._numbers[name]

    def labels(self, column: str) -> Labels:
        name = column_name(column)
        if name not in self._labels:
            codes, names = self._read_labels(name)
            self._labels[name] = Labels(_read_only(codes), names)
        return self._labels[name]

    def matches(self, where: Where) -> Floats:
        """1, 0, or NaN where a blank cell leaves it undecided."""
        result = np.ones(len(self))
        for column, condition in where.items():
            name = column_name(column)
            one = (
                self._within(name, condition)
                if isinstance(condition, Range)
                else self._among(name, condition)
            )
            result = np.where((result == 0) | (one == 0), 0.0, result * one)
        return result

    def with_numbers(self, overrides: Mapping[str, NDArray[Any]]) -> Self:
        replaced = {
            column_name(name): _read_only(np.asarray(v, np.float64).view()) for name, v in overrides.items()
        }
        table = copy(self)
        table._overrides = self._overrides | replaced
        table._numbers = {name: v for name, v in self._numbers.items() if name != "uncached_tokens"}
        table._numbers |= table._overrides
        table.columns = list(dict.fromkeys([*self.columns, *replaced]))
        return table

    def finding(self, code: str, cause: str, row: int, remedy: str = "") -> Finding:
        """A finding at the file and line that this row came from."""
        batch, position = self._place(row)
        return batch.finding(code, cause, position, remedy)

    def bad_values(self, column: str, rows: NDArray[np.intp], problem: str) -> list[Finding]:
        """One finding for all of `rows`, at the first: "`cost` is `-1`, which PROBLEM"."""
        if not len(rows):
            return []
        batch, position = self._place(int(rows[0]))
        cell = batch.cells(column)[position].as_py()
        typed = (
            f"{cell:.15g}"
            if isinstance(cell, float)
            else self._fill.get(column, "")
            if cell is None
            else cell
        )
        more = f" (This row and {len(rows) - 1:,} more.)" if len(rows) > 1 else ""
        return [batch.finding("bad-value", f"`{column}` is {quoted(typed)}, which {problem}{more}", position)]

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
        return not len(self.parsed(name).unreadable) and not len(self.parsed(name).ambiguous)

    def rows_labelled(self, column: str, *wanted: str) -> NDArray[np.bool_]:
        codes, names = self.labels(column)
        rows = np.zeros(len(self), bool)
        for label in set(wanted).intersection(names):
            rows |= codes == names.index(label)
        return rows

    def labels_among(self, column: str, rows: NDArray[np.integer]) -> list[str]:
        """The distinct labels that these rows have, sorted."""
        codes, names = self.labels(column)
        return sorted(names[code] for code in np.unique_values(codes[rows]) if code >= 0) if names else []

    @cached_property
    def systems(self) -> list[str]:
        """The systems that have candidates, in order of appearance."""
        codes, names = self.labels("system")
        return [
            names[code] for code in pd.unique(codes[self.rows_labelled("stage", "generate")]) if code >= 0
        ]

    def _place(self, row: int) -> tuple[Batch, int]:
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
            values = np.where(np.isnan(values), np.nan, values >= self._pass_at)
        if name == "passed" and self.has("status"):
            broken = self.rows_labelled("stage", "generate") & ~self.rows_labelled("status", "ok")
            values = np.where(broken & np.isnan(values), 0.0, values)
        if name in self._fill:
            values = np.where(np.isnan(values), self._fill_number(name), values)
        return np.where(np.isnan(values), 0.0, values) if name in CACHE else values

    def _readable(self, name: str) -> Floats:
        parsed = self.parsed(name)
        if self.is_numeric(name):
            return parsed.values
        if name in ("passed", "selected") and self._takes_words(name):
            problem = "is neither yes nor no. Write 1 or 0, yes or no, true or false, or pass or fail."
        else:
            problem = "is not a number. Write a number, or leave the cell blank if it is not known."
        two_ways = (
            "could hold a decimal mark or a thousands separator, and the file's other numbers do not settle "
            "it. Write thousands with no separator (1234), or decimals with a fourth digit (1.2340)."
        )
        raise WorksheetError(
            *self.bad_values(name, parsed.unreadable, problem),
            *self.bad_values(name, parsed.ambiguous, two_ways),
        )

    def _fill_number(self, name: str) -> float:
        value = _number(self._fill[name], name)
        if np.isnan(value):
            message = f"`fill` gives `{name}` as {quoted(self._fill[name])}. Write a plain number there."
            raise WorksheetError(finding("bad-value", message))
        return value

    def _read_labels(self, name: str) -> Labels:
        usual = _USUAL.get(name, ())
        if not self.has(name):
            return Labels(np.broadcast_to(np.int32(0 if usual else -1), len(self)), list(usual[:1]))
        if any(name in batch.columns for batch in self.batches):
            chunks = [chunk for batch in self.batches for chunk in batch.texts(name).chunks]
            codes, typed = distinct(pa.chunked_array(chunks, pa.string()))
        else:
            codes, typed = np.full(len(self), -1, np.int32), pa.array([], pa.string())
        if (usual or name in self._fill) and (codes < 0).any():
            codes = np.where(codes < 0, np.int32(len(typed)), codes)
            typed = pa.concat_arrays([typed, pa.array([""])])
        names = composed(pc.utf8_trim_whitespace(typed))
        names = pc.if_else(pc.equal(names, ""), pa.scalar(self._fill.get(name) or None, pa.string()), names)
        if usual:
            names = pc.utf8_lower(names).fill_null(usual[0])
            names = pc.if_else(pc.is_in(names, pa.array(usual)), usual[0], names)
        if not names.equals(typed):
            merged, names = distinct(pa.chunked_array([names]))
            codes = np.append(merged, np.int32(-1))[codes]
        return Labels(codes, names.to_numpy(zero_copy_only=False).tolist())

    def _within(self, name: str, bounds: Range) -> Floats:
        values = self.numbers(name)
        above = -np.inf if bounds.above is None else float(bounds.above)
        at_least = -np.inf if bounds.at_least is None else float(bounds.at_least)
        up_to = np.inf if bounds.up_to is None else float(bounds.up_to)
        return np.where(np.isnan(values), np.nan, (values > above) & (values >= at_least) & (values <= up_to))

    def _among(self, name: str, wanted: list[str]) -> Floats:
        is_id = name in (*IDS, *_USUAL, "id") or name.endswith(("_id", ".id"))
        figures = [] if is_id else [_number(value, name) for value in wanted]
        if name in self._overrides or name in (*AMOUNTS, "uncached_tokens", "passed"):
            values = self.numbers(name)
            return np.where(np.isnan(values), np.nan, np.isin(values, figures))
        codes, names = self.labels(name)
        usual = _USUAL.get(name, ())
        texts = {usual[0] if value.lower() in usual else value.strip().casefold() for value in wanted}
        hits = np.array([*(label.casefold() in texts for label in names), np.nan])[codes]
        if not np.isnan(figures).all():
            hits[np.isin(self.parsed(name).values, figures)] = 1
            if name in self._fill and _number(self._fill[name], name) in figures:
                hits[self.rows_labelled(name, self._fill[name])] = 1
        return hits


def _number(typed: str, column: str) -> float:
    style = numerals.Style(whole=column.endswith("_tokens"))
    return float(numerals.parse(from_values([typed]), style).values[0])


def _joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    values.flags.writeable = False
    return values
