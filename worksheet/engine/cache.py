"""What a candidate would have used in another place of the pool, where attempts share a prompt cache.

The first attempt at a task fills the cache and the later ones read it. A pool that is drawn from them must
pay for filling it once, whichever attempt comes first.
"""

import math
from typing import NamedTuple

import numpy as np

from worksheet.engine.attempts import Attempts
from worksheet.engine.other_work import Links, OtherWork
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats
from worksheet.stats.quantiles import BEYOND_CHANCE

_COLUMNS = ("cached_tokens", "cache_write_tokens")
_LEAST_WARMING = 0.01  # of the input


class CacheStates(NamedTuple):
    """The table as it would be if each candidate opened the pool, and if each came later."""

    opening: Table
    following: Table
    warms: bool  # later attempts found more in the cache than the first did


def cache_states(attempts: Attempts, work: OtherWork) -> CacheStates | None:
    """An opener finds the cache as the first attempt did; the first attempt, drawn later, as the others did."""
    table = attempts.table
    if not any(map(table.has, _COLUMNS)):
        return None
    extra = work.for_candidates.only(table.rows_labelled("stage", "call"))
    calls = Links(
        np.append(attempts.rows, extra.rows), np.append(np.arange(len(attempts.rows)), extra.owners)
    )
    used = [column for column in _COLUMNS if table.numbers(column)[calls.rows].any()]
    first = attempts.position == 0
    warms = _warms(attempts, calls, first)
    # An attempt of several calls reads what its own earlier calls wrote, wherever it stands in the pool.
    if not used or (len(extra.rows) and not warms):
        return None
    states = []
    for moved in (~first, first):
        columns = {column: _cached_like_the_rest(attempts, calls, column, moved) for column in used}
        if warms and table.has("cost"):
            columns["cost"] = _cost_like_the_rest(attempts, calls, moved)
        states.append(table.with_numbers(columns))
    return CacheStates(states[0], states[1], warms)


def _warms(attempts: Attempts, calls: Links, first: Bools) -> bool:
    later_share = _cached_share(attempts, calls, "cached_tokens", ~first)
    rises = later_share - _cached_share(attempts, calls, "cached_tokens", first)
    rises = rises[~np.isnan(rises)]
    if not len(rises):
        return False
    return bool(rises.mean() > max(_LEAST_WARMING, BEYOND_CHANCE * rises.std() / math.sqrt(len(rises))))


def _cached_share(attempts: Attempts, calls: Links, column: str, among: Bools) -> Floats:
    """Per cell: this kind of token as a share of these candidates' input, since attempts differ in length."""
    table, size = attempts.table, len(attempts.rows)
    inputs = attempts.by_cell(calls.sums(np.nan_to_num(table.numbers("input_tokens")), size) * among)
    cached = attempts.by_cell(calls.sums(table.numbers(column), size) * among)
    return cached / np.where(inputs > 0, inputs, np.nan)


def _cached_like_the_rest(attempts: Attempts, calls: Links, column: str, moved: Bools) -> Floats:
    table = attempts.table
    share = attempts.for_candidates(_cached_share(attempts, calls, column, ~moved))
    inputs = table.numbers("input_tokens")[calls.rows]
    shifted = share[calls.owners] * inputs
    applies = moved[calls.owners] & (inputs > 0) & ~np.isnan(shifted)
    tokens = table.numbers(column).copy()
    tokens[calls.rows[applies]] = shifted[applies]
    return tokens


def _cost_like_the_rest(attempts: Attempts, calls: Links, moved: Bools) -> Floats:
    """A recorded cost cannot be repriced, so a moved attempt costs what those in its new place did."""
    cost = attempts.table.numbers("cost").copy()
    own = calls.sums(cost, len(attempts.rows))
    others = attempts.by_cell(~moved)
    usual = attempts.by_cell(np.where(moved, 0, own)) / np.maximum(others, 1)
    applies = moved & attempts.for_candidates(others > 0)
    cost[attempts.rows[applies]] += (attempts.for_candidates(usual) - own)[applies]
    return cost
