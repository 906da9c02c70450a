"""The cache state that a candidate would find in another place of the pool."""

from typing import NamedTuple

import numpy as np

from worksheet.engine.attempts import Attempts
from worksheet.runs import Table
from worksheet.stats.arrays import Floats

_COLUMNS = ("cached_tokens", "cache_write_tokens")


class CacheStates(NamedTuple):
    """The table as it would be if each candidate opened the pool, and if each came later."""

    opening: Table
    following: Table


def cache_states(attempts: Attempts) -> CacheStates | None:
    """An opener finds the cache as the first attempt did; the first attempt, drawn later, as the others did.

    A state is a share of the input, because attempts differ in length.
    """
    table = attempts.table
    used = [column for column in _COLUMNS if table.has(column) and attempts.numbers(column).any()]
    if not used:
        return None
    inputs, first = np.nan_to_num(attempts.numbers("input_tokens")), attempts.position == 0
    states = []
    for moved, model in ((~first, first), (first, ~first)):
        seen = attempts.by_cell(inputs * model)
        columns = {}
        for column in used:
            cached = attempts.numbers(column)
            share: Floats = attempts.by_cell(cached * model) / np.where(seen > 0, seen, np.nan)
            shifted = attempts.for_candidates(share) * inputs
            columns[column] = table.numbers(column).copy()
            columns[column][attempts.rows] = np.where(
                moved & (inputs > 0) & ~np.isnan(shifted), shifted, cached
            )
        states.append(table.with_numbers(columns))
    return CacheStates(*states)
