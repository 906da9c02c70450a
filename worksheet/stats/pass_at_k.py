"""The exact chance that a draw of attempts holds a pass (Chen et al., 2021)."""

import numpy as np

from worksheet.stats.arrays import Floats, Ints


def all_among(chosen: Ints, attempts: Ints, drawn: int) -> Floats:
    """C(chosen, drawn) / C(attempts, drawn). A pool shorter than `drawn` is taken whole."""
    chances = np.empty(len(chosen))
    for size in np.flatnonzero(np.bincount(attempts)).tolist():
        # Going from j chosen attempts to j - 1 multiplies the chance by (j - drawn) / j.
        j = np.arange(size, 0, -1)
        by_left_out = np.append(1.0, np.cumprod(np.maximum(j - min(drawn, size), 0) / j))
        np.copyto(chances, by_left_out[::-1].take(chosen, mode="clip"), where=attempts == size)
    return chances
