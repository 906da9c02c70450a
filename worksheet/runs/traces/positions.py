"""Arrays of positions in other arrays, in which NONE stands for no position."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from worksheet.runs.cells import Cells

Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]

NONE = -1


def at(values: NDArray[Any], positions: NDArray[Any], blank: Any) -> NDArray[Any]:
    """`values[positions]`, with `blank` where the position is NONE."""
    if not len(values):
        return np.full(len(positions), blank, values.dtype)
    found: NDArray[Any] = values[positions]
    found[positions == NONE] = blank
    return found


def taken(cells: Cells, positions: NDArray[Any]) -> Cells:
    """The cells at these positions, blank where the position is NONE."""
    found = cells.take(pa.array(positions, mask=positions == NONE))
    return found if isinstance(found, pa.ChunkedArray) else pa.chunked_array([found])


def marked(size: int, positions: NDArray[Any]) -> Flags:
    """True at each of these positions, except NONE."""
    flags = np.zeros(size + 1, bool)
    flags[positions] = True
    return flags[:-1]


def first_in_group(size: int, groups: NDArray[Any], members: NDArray[Any]) -> Indexes:
    """For each of `size` groups, the first of its members as they are listed, or NONE."""
    places = np.full(size, len(members))
    np.minimum.at(places, groups, np.arange(len(members)))
    return np.asarray(np.append(members, [NONE])[places], np.intp)
