"""Columns that cross the tasks: few values, and most tasks have the same candidates for each.

Such a column is a system or an attempt number. Passed over, it would pool unlike things.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from worksheet.findings import WorksheetError
from worksheet.runs import usual
from worksheet.runs.asking import question
from worksheet.runs.batch import Keys
from worksheet.runs.columns import RUN_COLUMNS, column_name
from worksheet.runs.in_use import InUse
from worksheet.runs.naming.mapping import taking
from worksheet.runs.rows.calls import refuse_calls_as_attempts
from worksheet.runs.rows.groups import (
    ATTEMPT,
    POOL,
    Codes,
    combined,
    first_of_each,
    groups_of,
    values_in_each,
)
from worksheet.runs.table import Table
from worksheet.schema.source import Columns

_MOST_VALUES = 200
_GLANCE = 2000  # rows that are enough to dismiss a column of many values
_NEVER = ("sheet", "benchmark", "fingerprint", "calls", "trace_id")
_OUTCOMES = ("passed", "cost", "seconds")
_BY_CHANCE = 0.01


@dataclass(frozen=True)
class _Spread:
    """How one column's values fall among the pools that have several candidates."""

    pools: int
    mixed: int  # pools with more than one value
    even: int  # pools with nearly every value, and each equally often
    alike: int  # mixed pools with the commonest mix

    def most(self, pools: int) -> bool:
        return pools > self.pools / 2

    @property
    def is_beyond_chance(self) -> bool:
        """An outcome such as `safe` is even in half of the pools at most."""
        surplus = self.even - self.pools / 2 - 0.5
        return surplus > 0 and math.erfc(surplus / math.sqrt(self.pools / 2)) / 2 < _BY_CHANCE


def with_crossings(table: Table, in_use: InUse) -> Table:
    """Take each crossing column for what its name says it is, and ask about any other."""
    names = _open_columns(table, in_use)
    for name in filter(_is_named(usual.SYSTEMS), names):
        table = _with_system(table, name)
    for name in filter(_is_named((*usual.ATTEMPTS, *usual.MAYBE_ATTEMPTS)), names):
        table = _with_attempt(table, name)
    # A pipeline's calls to a small model and then a large one cross the tasks too.
    refuse_calls_as_attempts(table)
    if table.has("model"):
        table = _with_system(table, "model")
    known = _is_named((*usual.SYSTEMS, *usual.ATTEMPTS, *usual.MAYBE_ATTEMPTS))
    for name in names:
        if not known(name):
            _refuse_unknown(table, name)
    return table


def _is_named(stems: tuple[str, ...]) -> Callable[[str], bool]:
    return lambda name: usual.stem(name) in stems


def _open_columns(table: Table, in_use: InUse) -> list[str]:
    """The columns that nothing gives a meaning, and that have few values."""
    source = table.source
    rules = [*source.pass_when, *source.abstain_when, *source.grading_when]
    spoken_for = {
        *RUN_COLUMNS,
        *_NEVER,
        *in_use.signals,
        *in_use.meters,
        *map(column_name, rules),
        *table.other_usage,
    }
    for batch in table.batches:
        spoken_for |= {name for names in batch.origins.values() for name in names} | batch.repeated
    names = []
    for name in table.columns:
        is_outcome = (
            usual.meaning(name) in _OUTCOMES
            or usual.token_kind(name)
            or name.startswith(("score.", "human."))
        )
        if name in spoken_for or is_outcome or " " in name:
            continue
        if len(table.batches[0].cells(name)[:_GLANCE].unique()) <= _MOST_VALUES:
            names.append(name)
    return names


def _with_system(table: Table, name: str) -> Table:
    is_stated_as_one = "system" in map(column_name, table.source.fill)
    spread = None if is_stated_as_one else _spread(table, name, POOL)
    if not spread or not spread.mixed:
        return table
    system = table.batches[0].origins.get("system", ["system"]) if table.has("system") else []
    mapping: Columns = {"system": [*system, name] if system else name}
    is_regular = spread.most(max(spread.even, spread.alike))
    if table.has("attempt"):
        clash = _spread(table, name, ATTEMPT)
        is_regular_system = is_regular and name != "model"
        if not (clash and clash.most(clash.mixed)) and not is_regular_system:
            # The attempts are numbered across its values, as in one system's retries on a larger model.
            if (
                is_regular
                and not system
                and table.source.sampling != "ordered"
                and spread.mixed >= 0.9 * spread.pools
            ):
                raise _one_or_several(table, name, mapping)
            return table
    elif not spread.most(spread.mixed):
        return table
    elif not is_regular or table.has("selected"):
        raise _one_or_several(table, name, mapping)
    if "system" in map(column_name, table.source.columns):
        cause = f"{_crosses(table, name)} It tells apart rows that `system` does not."
        raise question(table.batches[0], cause, [{"columns": mapping}, {"ignore": [name]}])
    return _taking(table, mapping)


def _one_or_several(table: Table, name: str, mapping: Columns) -> WorksheetError:
    cause = f"{_crosses(table, name)} These may be different systems, or one that uses them all."
    readings: list[Keys] = [{"columns": mapping}, {"fill": {"system": "combined"}}]
    return question(table.batches[0], cause, readings)


def _with_attempt(table: Table, name: str) -> Table:
    spread = _spread(table, name, ATTEMPT)
    if not spread or not spread.most(spread.even):
        return table
    free = [position for position in ("attempt", "repeat") if not table.has(position)]
    rows = np.flatnonzero(table.candidates)
    # A blank on other work would untie it from its candidate, and a repeat of a value is no numbering.
    numbered = groups_of(table, (*ATTEMPT, name, "model"), rows)
    if not free or numbered.max() + 1 < len(rows) or (table.labels(name).codes[rows] < 0).any():
        return table
    return _taking(table, {free[0]: name})


def _refuse_unknown(table: Table, name: str) -> None:
    # Files that name no system are never pooled, so what differs only between them is no matter here.
    by_file = () if table.has("system") else (table.file_codes,)
    spread = _spread(table, name, POOL, *by_file)
    if not spread:
        return
    is_plain_to_see = spread.even == spread.pools > 2 and not table.is_numeric(name)
    if not spread.is_beyond_chance and not is_plain_to_see:
        return
    clash = _spread(table, name, ATTEMPT) if table.has("attempt") else spread
    tells_rows_apart = bool(clash and clash.mixed)
    if not tells_rows_apart and (table.source.sampling == "ordered" or _follows_attempt(table, name)):
        return
    system = table.batches[0].origins.get("system", ["system"]) if table.has("system") else []
    readings: list[Keys] = [{"columns": {"system": [*system, name] if system else name}}]
    if tells_rows_apart:
        readings.append({"columns": {"repeat" if table.has("attempt") else "attempt": name}})
    cause = f"{_crosses(table, name)} It may name a system or number the attempts, and its name does not say."
    raise question(table.batches[0], cause, [*readings, {"ignore": [name]}])


def _follows_attempt(table: Table, name: str) -> bool:
    """Whether it is the attempt's own number again, counted from elsewhere."""
    if not table.is_numeric(name):
        return False
    return len(np.unique((table.numbers(name) - table.numbers("attempt"))[table.candidates])) == 1


def _spread(table: Table, name: str, within: tuple[str, ...], *more: Codes) -> _Spread | None:
    """None unless the column has a few values, and some pool has several candidates."""
    codes, names = table.labels(name)
    if not 2 <= len(names) <= _MOST_VALUES:
        return None
    rows = np.flatnonzero(table.candidates & (codes >= 0))
    pools, values = groups_of(table, within, rows, *more), codes[rows]
    sizes = np.bincount(pools)
    several = sizes > 1
    if not several.any():
        return None
    distinct = values_in_each(pools, values)
    mixed = distinct > 1
    if not mixed.any():
        return _Spread(int(several.sum()), 0, 0, 0)
    cells = combined([pools, values])
    first, counts = first_of_each(cells), np.bincount(cells)
    has_equal_counts = np.bincount(pools[first], counts**2) * distinct == sizes**2
    # Each system may have values of its own.
    systems = groups_of(table, ["system"], rows, *more)
    available = values_in_each(systems, values)[systems[first_of_each(pools)]]
    even = mixed & has_equal_counts & (distinct >= 0.75 * available)
    mixes = np.bincount(pools, np.sqrt(values + np.pi)).round(6)  # one number for each mix of values
    alike = np.unique(mixes[mixed], return_counts=True)[1].max()
    counted = several & (available > 1)
    return _Spread(int(counted.sum()), int(mixed.sum()), int(even.sum()), int(alike))


def _taking(table: Table, mapping: Columns) -> Table:
    (theirs,) = mapping.values()
    needed = {theirs} if isinstance(theirs, str) else set(theirs)
    batches = [
        taking(batch, mapping, table.source) if needed <= set(batch.columns) else batch
        for batch in table.batches
    ]
    return table.of_batches(batches, changed=mapping)


def _crosses(table: Table, name: str) -> str:
    batch = next(batch for batch in table.batches if name in batch.columns)
    return f"Most tasks have rows for several values of {batch.sampled([name])}."
