"""What the pools hold, whoever selects: Pass@1, oracle pass@N and pass^N, always exact."""

from typing import NamedTuple

import numpy as np

from worksheet.engine.setup import Setup
from worksheet.stats.arrays import Floats
from worksheet.stats.pass_at_k import all_among


class Potential(NamedTuple):
    """Per group; NaN where an unscored attempt leaves it unknown."""

    first_attempt: Floats
    pass_at_1: Floats
    oracle: Floats
    pass_all: Floats


def potential(setup: Setup, n: int) -> Potential:
    attempts, in_play, wanted = setup.attempts, setup.in_play(n), setup.wanted(n)
    sizes = np.minimum(attempts.sizes, wanted) if setup.ordered else attempts.sizes
    passes = attempts.by_cell(np.where(in_play, attempts.passed, 0))
    unknown = np.where(np.isnan(passes).any(axis=1), np.nan, 0)
    counts = np.nan_to_num(passes).astype(np.int64)
    none, every = np.ones((2, attempts.groups))
    for system, k in enumerate(wanted.tolist()):
        none *= all_among(sizes[:, system] - counts[:, system], sizes[:, system], k)
        every *= all_among(counts[:, system], sizes[:, system], k)
    # A pool that stopped at its first pass does not show whether the rest would have passed.
    every[(sizes < wanted).any(axis=1) & (every > 0)] = np.nan
    first = attempts.passed[attempts.starts[:, 0]]
    return Potential(
        first, first if setup.ordered else passes[:, 0] / sizes[:, 0], 1 - none + unknown, every + unknown
    )
