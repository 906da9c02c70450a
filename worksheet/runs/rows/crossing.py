"""Columns that cross the tasks: few values, and most tasks have the same candidates for each.

Such a column is a system or an attempt number. Passed over, it would pool unlike things.
"""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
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
_MOST_SUGGESTED = 4
_BY_CHANCE = 0.01
_TASKS_FOR_EACH_VALUE = 5
_NEARLY_ALL = 0.75
_BOOKKEEPING = regex(
    r"(^|[._])(time|timestamp|date|day|at|run|file|log|batch|job|shard|worker|rank|key)($|[._])"
)


class _Spread(Struct, frozen=True):
    """How one column's values fall among the pools that have several candidates."""

    tasks: int  # every pool, those of one candidate too
    pools: int
    mixed: int  # pools with more than one value
    even: int  # pools with nearly every value, and each equally often
    alike: int  # mixed pools with the commonest mix

    def most(self, pools: int) -> bool:
        return pools > self.pools / 2

    def crosses(self, *, is_text: bool) -> bool:
        """An outcome such as `safe` falls in any one pattern in half of the pools at most."""
        if is_text and self.even == self.pools > 2:
            return True
        # A flag on the best of four has the same mix in every pool, so only words count for that.
        regular = max(self.even, self.alike) if is_text else self.even
        surplus = regular - self.pools / 2 - 0.5
        return surplus > 0 and math.erfc(surplus / math.sqrt(self.pools / 2)) / 2 < _BY_CHANCE


def with_crossings(table: Table, in_use: InUse) -> Table:
    """Take each crossing column for what its name says it is, and ask about any other."""
    names = _open_columns(table, in_use)
    for name in filter(_is_named(usual.SYSTEMS), names):
        table = _with_system(table, name)
    for name in filter(_is_named((*usual.ATTEMPTS, *usual.MAYBE_ATTEMPTS)), names):
        table = _with_attempt(table, name)
    numberings = [name for name in filter(_is_named(usual.NUMBERINGS), names) if _is_short_count(table, name)]
    for name in numberings:
        table = _with_attempt(table, name)
    for name in filter(_is_named(usual.JUDGEMENTS), names):
        _refuse_judgements(table, name)
    # A pipeline's calls to a small model and then a large one cross the tasks too.
    refuse_calls_as_attempts(table, in_use)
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
        spoken_for |= batch.taken | batch.repeated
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
    if not _names_systems(table, name):
        return table
    mapping = _as_system(table, name)
    if "system" in map(column_name, table.source.columns):
        cause = f"{_crosses(table, name)} It tells apart rows that `system` does not."
        raise question(table.batches[0], cause, [{"columns": mapping}, {"ignore": [name]}])
    return _taking(table, mapping)


def _names_systems(table: Table, name: str) -> bool:
    """Whether a column that is named like a system's is one. A router's choice of model is not."""
    if "system" in map(column_name, table.source.fill):
        return False
    if all(name in batch.origins.get("system", ()) for batch in table.batches):
        return False
    spread = _spread(table, name, POOL)
    if not spread or not spread.mixed:
        return False
    is_regular = spread.most(max(spread.even, spread.alike))
    is_throughout = is_regular and spread.mixed >= _NEARLY_ALL * spread.tasks
    if table.has("attempt") and not _attempts_differ(table):
        return _tells_apart(table, name)
    if is_throughout and name != "model":
        return True
    if is_throughout and not table.has("attempt") and not table.has("selected"):
        return True
    # One system may retry on a larger model, or draw its pool from several.
    is_one_system = table.source.sampling == "ordered" or (table.has("attempt") and table.has("system"))
    is_in_doubt = is_throughout if table.has("attempt") else spread.most(spread.mixed)
    if is_in_doubt and not is_one_system and (is_regular or not _is_one_model(table, name)):
        raise _one_or_several(table, name, _as_system(table, name))
    return False


def _is_one_model(table: Table, name: str) -> bool:
    """A provider answers under a model's name, or under that name with its date."""
    shortest, *others = sorted(table.labels(name).names, key=len)
    return [usual.undated(other) for other in others] == [shortest]


def _as_system(table: Table, name: str) -> Columns:
    if not table.has("system"):
        return {"system": name}
    return {"system": [*table.batches[0].origins.get("system", ["system"]), name]}


def _attempts_differ(table: Table) -> bool:
    """Whether each candidate has a number of its own."""
    rows = np.flatnonzero(table.candidates)
    is_numbered = table.has("attempt") or table.has("repeat")
    return is_numbered and groups_of(table, ATTEMPT, rows).max(initial=-1) + 1 == len(rows)


def _tells_apart(table: Table, name: str) -> bool:
    """Whether it differs between most candidates that have the same number."""
    clash = _spread(table, name, ATTEMPT)
    return clash is not None and clash.most(clash.mixed)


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


def _is_short_count(table: Table, name: str) -> bool:
    """With few tasks and many values, `task` may be a kind of task, and this the task's number."""
    if table.has("attempt") or not table.is_numeric(name) or np.nanmin(table.numbers(name), initial=2) > 1:
        return False
    return _TASKS_FOR_EACH_VALUE * len(table.labels(name).names) <= len(table.labels("task").names)


def _refuse_judgements(table: Table, name: str) -> None:
    """With a row for each metric or each rater, one answer would count, and be charged, several times."""
    spread = _spread(table, name, ATTEMPT)
    if spread and spread.mixed and spread.crosses(is_text=not table.is_numeric(name)):
        cause = (
            f"{_crosses(table, name)} These may be several verdicts on one answer, of which one must decide."
        )
        values = table.labels(name).names[:_MOST_SUGGESTED]
        readings: list[Keys] = [{"where": {name: value}} for value in values]
        raise question(table.batches[0], cause, [*readings, {"ignore": [name]}])


def _refuse_unknown(table: Table, name: str) -> None:
    spread = _spread(table, name, POOL)
    if not spread or not spread.mixed:
        return
    is_numbered = _attempts_differ(table)
    if not is_numbered and not table.has("system") and len(table.files) > 1:
        # Such files are never pooled, so what differs only between them is no matter here.
        spread = _spread(table, name, POOL, table.file_codes)
    if not spread or not spread.crosses(is_text=not table.is_numeric(name)):
        return
    if is_numbered and (table.source.sampling == "ordered" or _follows_attempt(table, name)):
        return
    readings: list[Keys] = [{"columns": _as_system(table, name)}]
    if not is_numbered:
        readings.append({"columns": {"repeat" if table.has("attempt") else "attempt": name}})
        readings.append({"columns": {"task": [*table.batches[0].origins.get("task", ["task"]), name]}})
    cause = (
        f"{_crosses(table, name)} Its name does not say whether they are systems, attempts or other tasks."
    )
    raise question(table.batches[0], cause, [*readings, {"ignore": [name]}])


def _follows_attempt(table: Table, name: str) -> bool:
    """Whether it is the attempt's own number again, counted from elsewhere, or says when or where it ran."""
    if _BOOKKEEPING.search(name):
        return True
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
        return _Spread(len(sizes), int(several.sum()), 0, 0, 0)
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
    return _Spread(len(sizes), int(counted.sum()), int(mixed.sum()), int(even.sum()), int(alike))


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
