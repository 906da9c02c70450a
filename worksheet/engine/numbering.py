"""Small whole numbers that stand for keys, so that rows can be sorted, grouped and matched as arrays."""

import numpy as np

from worksheet.stats.arrays import Floats, Ints


def ranks(keys: Ints) -> Ints:
    """Each key's position among the distinct keys, ascending. No key is negative."""
    if len(keys) and keys.max() < 4 * len(keys):  # counting is then far quicker than sorting
        present = np.bincount(keys) > 0
        positions: Ints = present.cumsum() - 1
        return positions.take(keys)
    return np.unique_inverse(keys).inverse_indices


def then_by(keys: Ints, positions: Floats) -> Ints:
    """Keys that sort by `keys` and then by `positions`, which are whole numbers or blank. Blanks go first."""
    order = ranks(np.fmax(positions + 1, 0).astype(np.int64))
    return keys * (int(order.max(initial=0)) + 1) + order


def matches(left: list[Floats], right: list[Floats]) -> tuple[Ints, Ints]:
    """Every pair of a left and a right row that agree in all of these columns of whole numbers."""
    size = len(left[0])
    keys: Ints = np.zeros(size + len(right[0]), np.int64)
    for columns in zip(left, right, strict=True):
        keys = ranks(then_by(keys, np.concatenate(columns)))
    order = np.argsort(keys[size:], kind="stable")
    sorted_keys = keys[size:][order]
    starts = np.searchsorted(sorted_keys, keys[:size])
    counts = np.searchsorted(sorted_keys, keys[:size], side="right") - starts
    left_rows = np.repeat(np.arange(size), counts)
    nth_match = np.arange(len(left_rows)) - np.repeat(counts.cumsum() - counts, counts)
    return left_rows, order[starts[left_rows] + nth_match]
