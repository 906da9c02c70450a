"""The exact chance that a draw of attempts holds a pass (Chen et al., 2021)."""

import numpy as np

from worksheet.stats.arrays import Floats, Ints


def all_among(chosen: Ints, attempts: Ints, drawn: int) -> Floats:
    """C(chosen, drawn) / C(attempts, drawn). A pool shorter than `drawn` is taken whole."""
    if attempts.min() == attempts.max():
        return _by_chosen(int(attempts[0]), drawn).take(chosen)
    chances = np.empty(len(chosen))
    for size in np.flatnonzero(np.bincount(attempts)).tolist():
        np.copyto(chances, _by_chosen(size, drawn).take(chosen, mode="clip"), where=attempts == size)
    return chances


def _by_chosen(attempts: int, drawn: int) -> Floats:
    """Going from j chosen attempts to j - 1 multiplies the chance by (j - drawn) / j."""
    j = np.arange(attempts, 0, -1)
    return np.append(1.0, np.cumprod(np.maximum(j - min(drawn, attempts), 0) / j))[::-1]
