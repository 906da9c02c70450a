"""The thresholds that are worth trying on a signal, and which end of it is the good one."""

import math
from typing import NamedTuple

import numpy as np

from worksheet.engine.recording import Recording
from worksheet.engine.selectors import signal_column
from worksheet.stats.arrays import Floats


class SignalUse(NamedTuple):
    """A column that the live system has, and whether its low values mark the passes."""

    column: str
    prefers_low: bool


def signal_use(column: str, recordings: list[Recording]) -> SignalUse:
    """A signal is read in the direction in which, within each system, it goes with passing."""
    link = 0.0
    for recording in recordings:
        signal, passed = signal_column(column, recording), recording.attempts.passed
        known = ~np.isnan(signal) & ~np.isnan(passed)
        if known.any():
            above_median = np.sign(signal[known] - np.median(signal[known]))
            link += float(above_median @ (passed[known] - passed[known].mean()))
    return SignalUse(column, link < 0)


def thresholds_across(signal: Floats, count: int) -> list[float]:
    """Up to `count` round numbers that cut the recorded values into parts of about equal size, ascending.

    One is in the widest gap, where a signal with two clumps divides. Each lies strictly between two
    recorded values, so it cuts them alike whichever end is accepted.
    """
    values, sizes = np.unique(signal[~np.isnan(signal)], return_counts=True)
    gaps = np.arange(max(len(values) - 1, 0))
    if len(gaps) > count:
        wanted = sizes.sum() * np.arange(1, count) / count
        even = np.minimum(np.searchsorted(sizes.cumsum(), wanted - 1e-9), len(gaps) - 1)
        gaps = np.union1d(even, np.diff(values).argmax())
    return [_round_between(float(values[gap]), float(values[gap + 1])) for gap in gaps]


def _round_between(low: float, high: float) -> float:
    middle = (low + high) / 2
    fewest_places = -math.ceil(math.log10(max(abs(low), abs(high))))
    for places in range(fewest_places, 16):
        if low < round(middle, places) < high:
            return round(middle, places) + 0.0
    return round(middle, 15)
