"""The tasks as a sample from the workload, and the intervals for means over them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.records import replace
from worksheet.stats.arrays import Bools, Floats, Ints, sum_by
from worksheet.stats.quantiles import t_quantile, z_quantile

# Below this share of its size, a variation is rounding noise.
NOISE = 1e-12


class Interval(NamedTuple):
    """An unbounded end is infinite; an end that cannot be estimated is NaN."""

    value: float
    low: float
    high: float

    def scaled(self, factor: float, shift: float = 0) -> "Interval":
        """The interval of the figure times a positive factor, plus a shift."""
        return Interval(*(end * factor + shift for end in self))

    @property
    def log_reach(self) -> tuple[float, float]:
        """How far the ends lie below and above a positive estimate, on the log scale."""
        below = math.inf if self.low <= 0 else math.log(self.value / self.low)
        return below, math.log(self.high / self.value)


def bounded_exp(x: float) -> float:
    """e to the x, except that a limit a billion times off says nothing and is given as none."""
    return math.exp(math.copysign(math.inf, x) if abs(x) > 21 else x)


def mover(a: float, b: float, correlation: float) -> float:
    """The spread of a difference between two things with spreads `a` and `b` (MOVER)."""
    if math.isinf(a) or math.isinf(b):
        return math.inf
    return math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))


class Sample(Struct, frozen=True, dict=True):
    """The one estimator of means over tasks. Every array that its methods take has one value per task.

    `weights`, on any scale, say how much of the real workload each task stands for.
    """

    tasks: int
    confidence: float = 0.95
    strict: bool = False
    clusters: Ints | None = None
    weights: Floats | None = None

    @cached_property
    def n(self) -> float:
        """The number of independent, equally weighted units that the tasks are worth (Kish)."""
        if self.clusters is None and self.weights is None:
            return self.tasks
        sizes = self.by_unit(np.ones(self.tasks))
        return float(self.tasks**2 / np.square(sizes).sum())

    @property
    def z(self) -> float:
        """The two-sided normal quantile."""
        return z_quantile(self.confidence)

    @property
    def t(self) -> float:
        """The two-sided Student quantile for this many units."""
        return t_quantile(self.confidence, max(self.n - 1, 1))

    def subset(self, chosen: Bools | Ints) -> "Sample":
        """The sample of some of the tasks, with their clusters and weights."""
        clusters = None if self.clusters is None else self.clusters[chosen]
        weights = None if self.weights is None else self.weights[chosen]
        if weights is not None and len(weights) and weights.min() == weights.max():
            weights = None  # as within one segment, even one that has no share of the work
        tasks = int(chosen.sum()) if chosen.dtype == bool else len(chosen)
        return replace(self, tasks=tasks, clusters=clusters, weights=weights)

    def weighted(self, x: Floats | Bools) -> Floats:
        """Each task's value times its weight, where the weights average 1."""
        if self.weights is None:
            return x.astype(np.float64, copy=False)
        scale = self.tasks / float(self.weights.sum())
        return x * self.weights * scale

    def total(self, x: Floats | Bools) -> float:
        """The sum over this many tasks of the real workload: the mean times the tasks."""
        return float(self.weighted(x).sum())

    def mean(self, x: Floats | Bools) -> float:
        """The mean for a task of the real workload."""
        if self.weights is None:
            return float(x.mean())
        return float(np.average(x, weights=self.weights))

    def by_unit(self, x: Floats) -> Floats:
        """The weighted sum within each independent unit, which is a cluster or else a task."""
        weighted = self.weighted(x)
        if self.clusters is None:
            return weighted
        return sum_by(self.clusters, weighted, 0)

    def covariance(self, x: Floats, y: Floats) -> float:
        """The covariance for one unit, so that the covariance of two means is this over `n`."""
        residuals = self.by_unit(x - self.mean(x))
        others = residuals if y is x else self.by_unit(y - self.mean(y))
        return self.n * float(np.einsum("i,i", residuals, others)) / self.tasks**2

    def covariances(self, columns: list[Floats]) -> Floats:
        """The same for every pair of these, as a matrix."""
        residuals = np.array([self.by_unit(x - self.mean(x)) for x in columns])
        return self.n * (residuals @ residuals.T) / self.tasks**2

    def variance(self, x: Floats) -> float:
        """The variance for one unit; zero where only rounding varies."""
        variance = self.covariance(x, x)
        return variance if variance > (NOISE * self.mean(x)) ** 2 else 0.0

    def correlation(self, x: Floats, y: Floats) -> float:
        """Pearson's correlation; zero where either does not vary."""
        spread = math.sqrt(self.variance(x)) * math.sqrt(self.variance(y))
        if not spread:
            return 0.0
        return max(-1.0, min(self.covariance(x, y) / spread, 1.0))

    def margin(self, x: Floats) -> float:
        """Half the width of Student's interval for the mean."""
        if self.n <= 1:
            return math.nan
        return self.t * math.sqrt(self.variance(x) / (self.n - 1))

    def rate(self, shares: Floats) -> Interval:
        """Wilson's interval, narrowed as far as per-task shares vary less than 0/1 outcomes would."""
        n, p = self.n, min(max(self.mean(shares), 0.0), 1.0)
        variance, binomial = self.variance(shares), p * (1 - p)
        spared = max(binomial - variance, 0)
        if self._weighs_unevenly:
            if variance > binomial > 0:
                # The heavy tasks are the uncertain ones, so the sample is worth less than `n`.
                return self.proportion(p, n * binomial / variance)
            # A few heavy tasks can agree by luck, so only shares between 0 and 1 earn a narrower interval.
            spared = min(spared, max(self.mean(shares * (1 - shares)), 0))
        q = (n * p + 1) / (n + 2)
        phi = 1 - n * spared / ((n + 2) * q * (1 - q))
        return self.proportion(p, n / phi)

    def proportion(self, p: float, trials: float) -> Interval:
        """The interval for a share `p` of this many trials: Wilson's, or if strict Clopper and Pearson's."""
        if self.strict:
            return _clopper_pearson(p, trials, self.confidence)
        k = self.z**2 / trials
        centre, half = p + k / 2, math.sqrt(k * p * (1 - p) + k * k / 4)
        low = (centre - half) / (1 + k) if p > 0 else 0.0
        high = (centre + half) / (1 + k) if p < 1 else 1.0
        return Interval(p, low, high)

    def gain(self, differences: Floats) -> Interval:
        """The paired difference of two rates (Bonett and Price)."""
        value, low, high = self._padded_mean(differences, 1.0, self.z)
        return Interval(value, max(low, -1.0), min(high, 1.0))

    def cost_difference(self, differences: Floats, failure_cost: float) -> Interval:
        """The paired difference in money, allowing for one unseen failure on each side."""
        if self.n <= 1:
            return Interval(self.mean(differences), -math.inf, math.inf)
        return self._padded_mean(differences, failure_cost, self.t)

    @cached_property
    def _weighs_unevenly(self) -> bool:
        return self.weights is not None and bool(np.ptp(self.weights) > NOISE * self.weights.max())

    def _padded_mean(self, x: Floats, pad: float, quantile: float) -> Interval:
        n, mean = self.n, self.mean(x)
        centre = n * mean / (n + 2)
        second_moment = (n * (self.variance(x) + mean**2) + 2 * pad**2) / (n + 2)
        half = quantile * math.sqrt(max(second_moment - centre**2, 0) / (n + 2))
        value = mean if abs(mean) > NOISE * pad else 0.0
        return Interval(value, min(centre - half, value), max(centre + half, value))


def _clopper_pearson(p: float, trials: float, confidence: float) -> Interval:
    from scipy.special import betaincinv

    passes, failures, tail = p * trials, (1 - p) * trials, (1 - confidence) / 2
    low = float(betaincinv(passes, failures + 1, tail)) if passes else 0.0
    return Interval(p, low, float(betaincinv(passes + 1, failures, 1 - tail)) if failures else 1.0)
