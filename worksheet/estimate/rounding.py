"""Intervals and floats as the result holds them."""

import math

from worksheet.schema.result import Estimate
from worksheet.stats.sample import Interval


def figure(interval: Interval) -> Estimate:
    """An interval for the result, in which an end that is unbounded or unknown is null."""
    value, low, high = (tidy(end) if math.isfinite(end) else None for end in interval)
    return Estimate(value=value, low=low, high=high)


def optional_figure(interval: Interval | None) -> Estimate | None:
    """The same, for a figure that may not exist."""
    return None if interval is None else figure(interval)


def tidy(value: float) -> float:
    """Drop the last bits, which only hold the order that floats were added in."""
    return float(f"{value:.13g}") + 0.0
