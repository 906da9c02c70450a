"""What the pools hold, whoever selects: Pass@1, oracle pass@N and pass^N, always exact."""

from typing import NamedTuple

import numpy as np

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.recording import Recording
from worksheet.stats.arrays import Floats
from worksheet.stats.pass_at_k import all_among


class PassAtN(NamedTuple):
    """Chances per group; NaN where an unscored attempt leaves one unknown."""

    first_attempt: Floats
    pass_at_1: Floats
    oracle: Floats
    pass_all: Floats


def pass_at_n(recording: Recording, arrangement: Arrangement) -> PassAtN:
    """The chances that one attempt passes, that some candidate of a pool does, and that all do."""
    attempts, wanted = recording.attempts, recording.wanted(arrangement)
    sizes, passes = attempts.sizes, np.where(wanted > 0, attempts.passes, 0)
    if recording.ordered:
        sizes = np.minimum(sizes, wanted)
        passes = attempts.by_cell(np.where(recording.in_play(arrangement), attempts.passed, 0))
    is_unknown = np.isnan(passes)
    counts = np.where(is_unknown, 0, passes).astype(np.int64)
    none, every = np.ones((2, attempts.groups))
    for system, drawn in enumerate(wanted.tolist()):
        none *= all_among(sizes[:, system] - counts[:, system], sizes[:, system], drawn)
        every *= all_among(counts[:, system], sizes[:, system], drawn)
    # A pool that stopped at its first pass does not show whether the rest would have passed.
    if (is_short := sizes < wanted).any():
        every[is_short.any(axis=1) & (every > 0)] = np.nan
    if is_unknown.any():
        none[is_unknown.any(axis=1)] = every[is_unknown.any(axis=1)] = np.nan
    first = attempts.passed.take(attempts.starts[:, 0])
    one = first if recording.ordered else passes[:, 0] / sizes[:, 0]
    return PassAtN(first, one, 1 - none, every)
