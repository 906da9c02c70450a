"""Names for the arrays that pass between the parts, and the two ways in which all of them group rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]


def sum_by(groups: Ints, values: Floats | Bools, size: int) -> Floats:
    """The sum of `values` within each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def ranks(keys: Ints | Floats) -> Ints:
    """Each key's position among the distinct keys, ascending."""
    if not len(keys) or not (keys.min() >= 0 and (largest := keys.max()) < 8 * len(keys) + 64):
        return np.unique_inverse(keys).inverse_indices
    whole = keys.astype(np.int64, copy=False)
    if keys.dtype.kind == "f" and (whole != keys).any():
        return np.unique_inverse(keys).inverse_indices
    # Small whole numbers are far quicker to tick off than to sort.
    present = np.zeros(int(largest) + 1, bool)
    present[whole] = True
    if present.all():
        return whole
    positions: Ints = present.cumsum() - 1
    return positions.take(whole)
