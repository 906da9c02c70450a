"""Where a lead ends, found by pricing many volumes at once.

It is quick for any contract, and exact where it stops. It can miss a lead that lasts for about 1% of the volume.
"""

import math
from collections.abc import Callable

import numpy as np

from worksheet.stats.arrays import Floats, Ints

Winners = Callable[[Floats], Ints]  # who is best at each volume

CLEARLY_LESS = 1 - 1e-11  # floats that are closer than this are a tie
MOST_TASKS = 10**9  # a month
_VOLUMES_TRIED = 200
_STRIDE = 10  # the factor that one scan covers


def last_win(winners: Winners, winner: int, start: int, limit: int) -> int | None:
    """The last volume from `start` toward `limit` at which `winner` wins; None if it wins all the way."""
    end = limit
    while start != limit:
        end = min(max(end, math.ceil(start / _STRIDE)), start * _STRIDE)
        volumes = np.unique(np.geomspace(float(start), float(end), _VOLUMES_TRIED).round())
        if end < start:
            volumes = volumes[::-1]
        lost = np.flatnonzero(winners(volumes[1:]) != winner)
        if not len(lost):
            start, end = end, limit
            continue
        start, end = int(volumes[lost[0]]), int(volumes[lost[0] + 1])
        if abs(end - start) <= max(1, start // MOST_TASKS):
            return start
    return None


def lowest(figures: list[Floats]) -> Ints:
    """For each volume, the position of the lowest figure. The earlier one keeps a tie."""
    stacked = np.array(figures)
    positions: Ints = (stacked * CLEARLY_LESS <= stacked.min(axis=0)).argmax(axis=0)
    return positions
