"""How many tasks an evaluation needs, from the exact power of the intervals that will judge it."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from scipy.special import bdtrc, gammaln, ndtri, xlog1py, xlogy

from worksheet.stats.arrays import Floats, Ints
from worksheet.stats.quantiles import z_quantile
from worksheet.stats.sample import Sample, mover

MAX_TASKS = 10**8
_DRAWS = 10_000  # a joint chance is then within about half a point
_NEGLIGIBLE = 1e-6
_CHECKED_BELOW = 25  # power is jagged in the number of tasks, so bisection alone can land high


def paired_power(tasks: int, gain: float, disagreement: float, confidence: float) -> float:
    """The chance that the paired interval clears zero, for pass-or-fail outcomes."""
    z = z_quantile(confidence)
    reach = 8 * math.sqrt(tasks * disagreement * (1 - disagreement)) + 8
    m = np.arange(
        max(int(tasks * disagreement - reach), 0), min(int(tasks * disagreement + reach), tasks) + 1
    )
    ways = gammaln(tasks + 1) - gammaln(m + 1) - gammaln(tasks - m + 1)
    chances = np.exp(ways + xlogy(m, disagreement) + xlog1py(tasks - m, -disagreement))
    needed = (m + z * np.sqrt((m + 2) / (1 + z * z / (tasks + 2)))) / 2
    tails: Floats = bdtrc(np.minimum(np.floor(needed), m), m, min((1 + gain / disagreement) / 2, 1))
    return float(chances @ tails)


def averaged_power(
    tasks: int, gain: float, mean_square: float, confidence: float, pad: float = 1, skew: float = 0
) -> float:
    """The same for any per-task difference, by the normal approximation.

    `pad` is the size of one failure, and `skew` what an uneven interval adds to the square of its reach.
    """
    centre = tasks * gain / (tasks + 2)
    variance = (tasks * mean_square + 2 * pad**2) / (tasks + 2) - centre**2
    half = math.sqrt(max(z_quantile(confidence) ** 2 * variance / (tasks + 2) + skew, 0))
    spread = math.sqrt(max(mean_square - gain**2, 1e-12 * gain**2) * tasks) / (tasks + 2)
    return NormalDist().cdf((centre - half) / spread)


def per_pass_skew(sample: Sample, rate: float, covariance: Floats, *, upward: bool) -> float:
    """How much further one end of a charge per pass reaches than an even interval would, in squared logs.

    `covariance` is that of a task's charge and its pass, each as a share of its mean.
    """
    charge, passing = np.sqrt(np.maximum(covariance.diagonal(), 0)).tolist()
    r = float(covariance[0, 1]) / (charge * passing) if charge and passing else 0.0
    u, v = (sample.z * spread / math.sqrt(sample.n) for spread in (charge, passing))
    trials = sample.n * (1 - rate) / rate / passing**2 if passing and rate < 1 else sample.n
    fewer, more = sample.proportion(rate, trials).log_reach
    reach = mover(u + u * u, fewer, r) if upward else mover(u, more, r)
    return reach**2 - mover(u, v, r) ** 2


def joint_power(chances: Floats, covariance: Floats, groups: Ints) -> float:
    """The chance that something is shown in each of the `groups`, which are numbered from 0 and in order.

    Each thing keeps its own chance, and they succeed together as normal estimates with this covariance would.
    """
    at_most = np.minimum(np.bincount(groups, chances), 1)
    is_open = (chances > _NEGLIGIBLE) & ~np.isin(groups, groups[chances > 1 - _NEGLIGIBLE])
    if at_most.min() < _NEGLIGIBLE or is_open.sum() <= 1:
        return float(at_most.min())
    estimates = _correlated_draws(covariance[np.ix_(is_open, is_open)])
    shown = estimates < ndtri(chances[is_open])[:, np.newaxis]
    _, starts = np.unique(groups[is_open], return_index=True)
    together = np.logical_or.reduceat(shown, starts).all(axis=0).mean()
    return float(min(together, at_most.min()))  # the luck of the draws must not add to it


def _correlated_draws(covariance: Floats) -> Floats:
    """A row of standard normal draws for each estimate."""
    spreads = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    correlation = np.clip(covariance / np.outer(spreads, spreads), -1, 1)
    np.fill_diagonal(correlation, 1)
    # Stated disagreements that cannot all hold at once give negative roots.
    roots, axes = np.linalg.eigh(correlation)
    mixing = (axes * np.sqrt(np.maximum(roots, 0))) @ axes.T
    draws: Floats = mixing / np.linalg.norm(mixing, axis=1, keepdims=True) @ _normal_draws(len(covariance))
    return draws


@lru_cache(maxsize=8)
def _normal_draws(dimensions: int) -> Floats:
    """A seeded Latin hypercube, so that a plan is the same each time."""
    quantiles = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)
    return np.random.default_rng(0).permuted(np.tile(quantiles, (dimensions, 1)), axis=1)


def success_power(tasks: int, rate: float, floor: float, confidence: float, *, strict: bool = False) -> float:
    """The chance that Wilson's interval, or if `strict` Clopper and Pearson's, lies wholly at or above `floor`."""
    needed = math.ceil(tasks * floor + z_quantile(confidence) * math.sqrt(tasks * floor * (1 - floor)))
    if strict:
        near = np.arange(max(needed - 20, 0), min(needed + 20, tasks) + 1)
        needed = int(near[bdtrc(near, tasks, floor) <= (1 - confidence) / 2].min(initial=tasks)) + 1
    return float(bdtrc(min(needed - 1, tasks), tasks, rate))


def tasks_needed(power_of: Callable[[int], float], power: float) -> int | None:
    """The fewest tasks that give this power; None if no feasible number does."""
    low, high = 0, 1
    while power_of(high) < power:
        if high > MAX_TASKS:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if power_of(middle) < power else (low, middle)
    return next(tasks for tasks in range(max(high - _CHECKED_BELOW, 1), high + 1) if power_of(tasks) >= power)


def detectable_gain(power_of: Callable[[float], float], power: float, largest: float) -> float | None:
    """The smallest gain, up to `largest`, that is detected with this power."""
    if power_of(largest) < power:
        return None
    low, high = 0.0, largest
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if power_of(middle) < power else (low, middle)
    return high
