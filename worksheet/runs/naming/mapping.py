"""Apply `ignore:` and `columns:` to a file's columns."""

from fnmatch import fnmatchcase
from functools import cache

import numpy as np
import pyarrow.compute as pc

from worksheet.display import listing
from worksheet.findings import WorksheetError
from worksheet.records import replace
from worksheet.runs import numerals
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.cells import Cells, from_labels, from_numbers, repeated
from worksheet.runs.columns import AMOUNTS, POSITIONS, RUN_COLUMNS, SCORES, TOKENS, column_name
from worksheet.runs.table import Table
from worksheet.runs.units import currency_in, unit_size
from worksheet.runs.usual import is_cost, meaning
from worksheet.schema.result import LeftOut, ReadAs
from worksheet.schema.source import Columns, RunSource, names_in

# `columns:` copies one of our columns to these, as `{selector_score: seconds}` should; to any other it moves it.
_COPIES = ("selector_score", "answer", "segment", "cluster", "system", "model")
_QUANTITIES = {"cost": "cost", "seconds": "seconds", "elapsed": "seconds"} | dict.fromkeys(TOKENS, "tokens")
_BETWEEN_NAMES = " / "


def without_ignored(batch: Batch, source: RunSource) -> Batch:
    """Without the columns that `ignore:` names, which are listed as left out."""
    for entry in source.ignore:
        pattern = column_name(entry)
        for name in [name for name in batch.columns if name == pattern or fnmatchcase(name, pattern)]:
            charge = None
            if is_cost(name) and name not in batch.repeated:
                charge = float(np.nansum(batch.numbers(name, words=False).values) * unit_size(name, "cost"))
            note = LeftOut(
                what=f"The column {quoted(batch.spelt(name))}", why=f"ignore: {entry}", charge=charge
            )
            batch = batch.without([name]).noting(note)
    return batch


def with_decimal_marks(batch: Batch) -> Batch:
    """Decimal marks are found from every row, so that `where` cannot change how a number is read."""
    numeric = (*AMOUNTS, *SCORES, "passed")
    columns = [cells for name, cells in batch.columns.items() if name in numeric or meaning(name) in numeric]
    earlier = batch.file_marks
    marks = cache(lambda: earlier() | {mark for cells in columns for mark in numerals.decimal_marks(cells)})
    return replace(batch, file_marks=lambda: set(marks()))


def mapped(batch: Batch, mapping: Columns, source: RunSource) -> Batch:
    """With our columns made from those that `mapping` names, each in the unit that its name states."""
    pairs = {column_name(ours): list(map(column_name, names_in(theirs))) for ours, theirs in mapping.items()}
    if not pairs:
        return batch
    if absent := [name for names in pairs.values() for name in names if name not in batch.columns]:
        raise WorksheetError(batch.lacks(absent, "Correct it under `columns:`."))
    made = {ours: _made_of(batch, ours, names, source) for ours, names in pairs.items()}
    units, joined = dict(batch.units), dict(batch.joined)
    for ours, (first, *others) in pairs.items():
        units.pop(ours, None)
        if ours in _QUANTITIES and not others:
            units[ours] = unit_size(first, _QUANTITIES[ours])
        if first in batch.joined:
            joined[ours] = batch.joined[first]
    if "cost" in pairs and "currency" not in pairs and (currency := _currency(batch, pairs["cost"])):
        made["currency"] = repeated(currency, len(batch))
    moved = [name for ours, names in pairs.items() for name in names if _moves(ours, name)]
    batch = batch.without(moved).with_columns(made)
    return with_decimal_marks(replace(batch, units=units, joined=joined, origins=batch.origins | pairs))


def taking(batch: Batch, mapping: Columns, source: RunSource) -> Batch:
    """As `mapped`, for a mapping that no key states. The reading is noted, to be shown and written down."""
    if not mapping:
        return batch
    stated = {ours: _files_own(batch, theirs) for ours, theirs in mapping.items()}
    earlier = batch.guessed.get("columns", {})
    outdated = [_note(ours, earlier[ours]) for ours in mapping if ours in earlier]
    read_as = [note for note in batch.read_as if note not in outdated]
    read_as += [_note(ours, theirs) for ours, theirs in stated.items()]
    guessed = batch.guessed | {"columns": earlier | stated}
    return replace(mapped(batch, mapping, source), guessed=guessed, read_as=read_as)


def _files_own(batch: Batch, theirs: str | list[str]) -> str | list[str]:
    """A key can name only the file's own columns, and not one that another entry makes."""
    names = [batch.spelt(origin) for name in names_in(theirs) for origin in batch.origins.get(name, [name])]
    return names if len(names) > 1 else names[0]


def amounts(batch: Batch, ours: str, theirs: str, source: RunSource) -> numerals.Floats:
    """A column's numbers, read as our column `ours` would be: in our unit, and with its `fill`."""
    fills = {column_name(name): value for name, value in source.fill.items()}
    fill = {ours: fills[theirs]} if theirs in fills else {}
    alone = replace(
        batch,
        columns={ours: batch.cells(theirs)},
        repeated=frozenset(),
        units={ours: unit_size(theirs, _QUANTITIES[ours])},
        origins={ours: batch.origins.get(theirs, [theirs])},
    )
    return Table([alone], RunSource.model_construct(fill=fill)).numbers(ours)


def _made_of(batch: Batch, ours: str, names: list[str], source: RunSource) -> Cells:
    if len(names) > 1 and ours in _QUANTITIES:
        return _sum(batch, ours, names, source)
    if len(names) > 1:
        return _named_together(batch, ours, names, source)
    if ours in POSITIONS and ours != names[0]:
        return _as_positions(batch, names[0], source)
    return batch.cells(names[0])


def _as_positions(batch: Batch, name: str, source: RunSource) -> Cells:
    """Attempts that have names, such as the ids of their traces, are numbered as they come."""
    parsed = batch.numbers(name, words=False)
    if len(parsed.unreadable) or (parsed.values > np.floor(parsed.values)).any():
        codes = Table([batch], source).labels(name).codes
        return from_numbers(np.where(codes < 0, np.nan, codes + 1.0))
    if len(parsed.ambiguous):
        return batch.cells(name)
    return from_numbers(parsed.values)


def _sum(batch: Batch, ours: str, names: list[str], source: RunSource) -> Cells:
    """A blank part leaves a cost unknown. A blank part of a count of tokens, after the first, is none."""
    first, *others = (amounts(batch, ours, name, source) for name in names)
    if ours != "cost":
        others = [np.nan_to_num(part) for part in others]
    return from_numbers(first + np.sum(others, axis=0))


def _named_together(batch: Batch, ours: str, names: list[str], source: RunSource) -> Cells:
    table = Table([batch], source)
    parts = [from_labels(*table.labels(name)) for name in names]
    escaped = [pc.replace_substring(part, _BETWEEN_NAMES, " \\/ ") for part in parts]
    if ours == "task":  # one blank part leaves the task unnamed, which is an error
        return pc.binary_join_element_wise(*escaped, _BETWEEN_NAMES)
    together = pc.binary_join_element_wise(*escaped, _BETWEEN_NAMES, null_handling="replace")
    return pc.if_else(pc.coalesce(*parts).is_valid(), together, None)


def _currency(batch: Batch, names: list[str]) -> str | None:
    found = {currency_in(name) for name in names} - {None}
    if len(names) > 1:  # the sum keeps no signs
        found |= {sign for name in names for sign in batch.numbers(name, words=False).currencies}
    if len(found) > 1:
        cause = f"The parts of `cost` are in different currencies: {listing(sorted(map(quoted, found)))}."
        raise WorksheetError(batch.at_header("bad-value", cause, "Convert them to one."))
    return next(iter(found), None)


def _moves(ours: str, theirs: str) -> bool:
    if theirs not in RUN_COLUMNS or theirs in ("task", "passed"):
        return False
    if ours in TOKENS and theirs in TOKENS and ours != theirs:
        return theirs not in ("cached_tokens", "cache_write_tokens") or ours != "input_tokens"
    if ours == "task":
        return theirs in ("stage", "status", "cluster")
    return theirs in ("stage", "status") or (ours in RUN_COLUMNS and ours not in _COPIES)


def _note(ours: str, theirs: str | list[str]) -> ReadAs:
    names = names_in(theirs)
    verb = "is" if len(names) == 1 else "together are"
    return ReadAs(key="columns", text=f"{listing(map(quoted, names))} {verb} read as `{ours}`.")
