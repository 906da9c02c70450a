"""Figures from two different sets of tasks, compared from their intervals alone.

The intervals are combined by MOVER with no correlation: on the plain scale for rates (Newcombe 1998,
method 10), and on the log scale for amounts.
"""

import math

from worksheet.stats.quantiles import z_quantile
from worksheet.stats.sample import Interval, Sample


def rate_difference(new: Interval, old: Interval) -> Interval:
    """`new` less `old`."""
    change = new.value - old.value
    below = math.hypot(new.value - new.low, old.high - old.value)
    above = math.hypot(new.high - new.value, old.value - old.low)
    return Interval(change, change - below, change + above)


def amount_ratio(new: Interval, old: Interval) -> Interval:
    """`new` over `old`, which is finite. A new amount is infinite where nothing passed."""
    if new.high == 0:
        return Interval(1.0, 1.0, 1.0) if old.value == 0 else Interval(0.0, 0.0, 0.0)
    if old.value == 0:
        return Interval(math.inf, math.inf if new.low > 0 else 1.0, math.inf)
    if not 0 < new.value < math.inf:
        return Interval(new.value / old.value, new.low / old.high, math.inf)
    below = math.hypot(_log_gap(new.low, new.value), _log_gap(old.value, old.high))
    above = math.hypot(_log_gap(new.value, new.high), _log_gap(old.low, old.value))
    ratio = new.value / old.value
    return Interval(ratio, ratio * math.exp(-below), ratio * math.exp(above))


def rate_at(rate: Interval, was: float, confidence: float) -> Interval:
    """A rate's interval at another confidence. Each end is taken for Wilson's, and tells its trials."""

    def rewidened(end: float) -> Interval:
        if math.isclose(end, rate.value) or not 0 < end < 1:
            return Interval(rate.value, end, end)
        trials = z_quantile(was) ** 2 * end * (1 - end) / (rate.value - end) ** 2
        return Sample(1, confidence).proportion(rate.value, trials)

    return Interval(rate.value, rewidened(rate.low).low, rewidened(rate.high).high)


def amount_at(amount: Interval, was: float, confidence: float) -> Interval:
    """An amount's interval at another confidence."""
    return stretched_amount(amount, z_quantile(confidence) / z_quantile(was))


def stretched_amount(amount: Interval, factor: float) -> Interval:
    """The interval with each end `factor` times as far from the estimate, on the log scale."""
    value, low, high = amount
    if not 0 < value < math.inf:
        return amount
    return Interval(value, value * (low / value) ** factor, value * (high / value) ** factor)


def stretched_rate(rate: Interval, factor: float) -> Interval:
    """The same on the plain scale."""
    return rate.scaled(factor, rate.value * (1 - factor))


def _log_gap(lower: float, upper: float) -> float:
    return math.log(upper / lower) if lower > 0 else math.inf
