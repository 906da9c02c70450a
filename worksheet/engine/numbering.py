"""Small whole numbers that stand for keys, so that rows can be sorted, grouped and matched as arrays."""

import numpy as np

from worksheet.stats.arrays import Floats, Ints, ranks


def then_by(keys: Ints, positions: Floats) -> Ints:
    """Keys that sort by `keys` and then by `positions`, which are whole numbers or blank. Blanks go first."""
    order: Ints = np.fmax(positions, -1, out=np.empty(len(keys), np.int64), casting="unsafe")
    if order.max(initial=0) > len(order):  # such as seeds, which would overflow the keys
        order = ranks(order)
    order += np.multiply(keys, int(order.max(initial=0)) + 2, dtype=np.int64)
    order += 1
    return order


def stable_order(keys: Ints) -> Ints:
    """The positions that sort these keys, none of which is negative. Ties stay in their order."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    # A plain sort is several times quicker than a stable one, so each key carries its position.
    packed: Ints = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 2**bits - 1
    return packed


def matches(left: list[Floats], right: list[Floats]) -> tuple[Ints, Ints]:
    """Every pair of a left and a right row that agree in all of these columns of whole numbers."""
    size = len(left[0])
    keys: Ints = np.zeros(size + len(right[0]), np.int64)
    for columns in zip(left, right, strict=True):
        keys = ranks(then_by(keys, np.concatenate(columns)))
    order = stable_order(keys[size:])
    sorted_keys = keys[size:][order]
    starts = np.searchsorted(sorted_keys, keys[:size])
    counts = np.searchsorted(sorted_keys, keys[:size], side="right") - starts
    left_rows = np.repeat(np.arange(size), counts)
    nth_match = np.arange(len(left_rows)) - np.repeat(counts.cumsum() - counts, counts)
    return left_rows, order[starts[left_rows] + nth_match]
