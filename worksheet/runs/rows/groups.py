"""Number the rows that share some columns' values."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from worksheet.runs.columns import POSITIONS
from worksheet.runs.table import Table
from worksheet.stats.arrays import ranks

Codes = NDArray[np.integer]

POOL = ("task", "system", "repeat")  # the rows that one pool is drawn from
ATTEMPT = (*POOL, "attempt")


def codes_of(table: Table, name: str) -> Codes:
    """A small number for each value of a column, and -1 for a blank."""
    if name not in POSITIONS or not table.is_numeric(name):
        return table.labels(name).codes
    values = table.numbers(name)
    if len(values) and 0 <= values.min() <= values.max() <= len(values):  # which no blank is
        whole = values.astype(np.int32)
        if (whole == values).all():
            return whole
    filled = ~np.isnan(values)
    codes = np.full(len(values), -1)
    codes[filled] = ranks(values[filled])
    return codes


def combined(columns: Sequence[Codes]) -> Codes:
    """A number from 0, with no gaps, for each combination of these codes."""
    key: Codes = np.zeros(len(columns[0]), np.int64)
    if not len(key):
        return key
    most = 1
    for codes in columns:
        if most > len(key):  # closing the gaps keeps the keys small
            key, most = ranks(key), len(key)
        lowest = int(codes.min())
        width = int(codes.max()) + 1 - lowest
        key *= width
        key += codes
        if lowest:
            key -= lowest
        most *= width
    return ranks(key)


def groups_of(table: Table, names: Iterable[str], rows: Codes, *more: Codes) -> Codes:
    """The group of each of `rows`, which ascend, by those of these columns that exist, and by `more`."""
    columns = [codes_of(table, name) for name in names if table.has(name)]
    columns += more
    if len(rows) < len(table):
        columns = [codes[rows] for codes in columns]
    return combined(columns or [np.zeros(len(rows), np.int8)])


def first_of_each(groups: Codes) -> Codes:
    """For each group, the position of its first member."""
    first = np.zeros(int(groups.max(initial=-1)) + 1, np.intp)
    np.maximum.at(first, groups, len(groups) - np.arange(len(groups)))
    return len(groups) - first


def values_in_each(groups: Codes, codes: Codes) -> Codes:
    """For each group, how many different codes its members have. A blank is none."""
    filled = codes >= 0
    pairs = combined([groups[filled], codes[filled]])
    return np.bincount(groups[filled][first_of_each(pairs)], minlength=int(groups.max(initial=-1)) + 1)


def positions_within(groups: Codes) -> Codes:
    """Each member's place in its group, from 1, in the order given."""
    order = np.argsort(groups, kind="stable")
    positions = np.empty(len(groups), np.intp)
    positions[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order]) + 1
    return positions
