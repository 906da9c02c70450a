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


class _Calls(NamedTuple):
    """Each candidate's calls: its own row, and any further ones."""

    attempts: Attempts
    further: Links

    def per_candidate(self, per_row: Floats) -> Floats:
        return self.further.added_to(self.attempts.take(per_row), per_row)


class _Shares(NamedTuple):
    """Per cell: one kind of token as a share of the input, since attempts differ in length."""

    first: Floats  # of the first attempt
    later: Floats  # of the others


def cache_states(attempts: Attempts, work: OtherWork) -> CacheStates | None:
    """An opener finds the cache as the first attempt did; the first attempt, drawn later, as the others did."""
    table = attempts.table
    if not any(map(table.has, _COLUMNS)):
        return None
    calls = _Calls(attempts, work.for_candidates.only(table.rows_labelled("stage", "call")))
    first, later = attempts.position == 0, attempts.position > 0
    inputs = calls.per_candidate(np.nan_to_num(table.numbers("input_tokens")))
    first_inputs, later_inputs = (attempts.by_cell(inputs * among) for among in (first, later))
    shares = {}
    for column in _COLUMNS:
        if table.has(column) and (tokens := calls.per_candidate(table.numbers(column))).any():
            shares[column] = _Shares(
                first=_share(attempts.by_cell(tokens * first), first_inputs),
                later=_share(attempts.by_cell(tokens * later), later_inputs),
            )
    warms = "cached_tokens" in shares and _warms(shares["cached_tokens"])
    # An attempt of several calls reads what its own earlier calls wrote, wherever it stands in the pool.
    if not shares or (len(calls.further.rows) and not warms):
        return None
    opening = {column: _at_share(calls, column, share.first, later) for column, share in shares.items()}
    following = {column: _at_share(calls, column, share.later, first) for column, share in shares.items()}
    if warms and table.has("cost"):
        opening["cost"] = _cost_like_the_rest(calls, later)
        following["cost"] = _cost_like_the_rest(calls, first)
    return CacheStates(table.with_numbers(opening), table.with_numbers(following), warms)


def _share(tokens: Floats, inputs: Floats) -> Floats:
    return tokens / np.where(inputs > 0, inputs, np.nan)


def _warms(cached: _Shares) -> bool:
    rises = cached.later - cached.first
    rises = rises[~np.isnan(rises)]
    if not len(rises):
        return False
    return bool(rises.mean() > max(_LEAST_WARMING, BEYOND_CHANCE * rises.std() / math.sqrt(len(rises))))


def _at_share(calls: _Calls, column: str, share: Floats, moved: Bools) -> Floats:
    """The column, with the calls of the `moved` candidates at their cell's share of their own input."""
    attempts, table = calls.attempts, calls.attempts.table
    of_candidates = np.where(moved, attempts.for_candidates(share), np.nan)
    of_rows = np.full(len(table), np.nan)
    of_rows[attempts.rows] = of_candidates
    of_rows[calls.further.rows] = of_candidates[calls.further.owners]
    inputs = table.numbers("input_tokens")
    return np.where((inputs > 0) & ~np.isnan(of_rows), of_rows * inputs, table.numbers(column))


def _cost_like_the_rest(calls: _Calls, moved: Bools) -> Floats:
    """A recorded cost cannot be repriced, so a moved attempt costs what those in its new place did."""
    attempts = calls.attempts
    cost = attempts.table.numbers("cost").copy()
    own = calls.per_candidate(attempts.table.numbers("cost"))
    others = attempts.by_cell(~moved)
    usual = attempts.by_cell(np.where(moved, 0, own)) / np.maximum(others, 1)
    applies = moved & attempts.for_candidates(others > 0)
    cost[attempts.rows[applies]] += (attempts.for_candidates(usual) - own)[applies]
    return cost
