"""Intervals for charges: a mean charge over a rate, combined on the log scale (MOVER)."""

import math
from typing import NamedTuple

import numpy as np

from worksheet.stats.arrays import Floats
from worksheet.stats.passes import NO_DOUBT, Doubt
from worksheet.stats.sample import NOISE, Interval, Sample, bounded_exp, mover


class Charged(NamedTuple):
    """An arm's charge per pass, and the per-task values behind it."""

    per_pass: Interval
    charges: Floats
    passes: Floats


def mean_charge(sample: Sample, charges: Floats) -> Interval:
    """The mean charge. It is wider above than below, because a sample tends to lack the dearest tasks."""
    mean = sample.mean(charges)
    u = sample.margin(charges) / mean if mean else 0.0
    return Interval(mean, mean * bounded_exp(-u), mean * bounded_exp(u + u * u))


def charge_per_pass(sample: Sample, charges: Floats, passes: Floats) -> Interval:
    """The mean charge over the pass rate."""
    p, p_low, p_high = sample.rate(passes)
    mean = sample.mean(charges)
    if mean <= 0:
        return Interval(0.0, 0.0, 0.0) if p > 0 else Interval(math.inf, 0.0, math.inf)
    u = sample.margin(charges) / mean
    if p <= 0:
        return Interval(math.inf, mean * bounded_exp(-u) / p_high if p_high > 0 else math.inf, math.inf)
    r = cautious_correlation(sample, charges, passes)
    down = mover(u, math.log(p_high / p), r)
    up = mover(u + u * u, math.log(p / p_low), r) if p_low > 0 else math.inf
    return Interval(mean / p, mean / p * bounded_exp(-down), mean / p * bounded_exp(up))


def charge_per_extra_pass(
    sample: Sample,
    extra_charges: Floats,
    extra_passes: Floats,
    gain: Interval | None = None,
    doubt: Doubt = NO_DOUBT,
) -> Interval | None:
    """The extra charge over the paired gain, for an arm that costs more and may pass more.

    Both are differences and may lie near zero, so the limits are Fieller's, on the plain scale.
    A lower limit of zero means that the arm may cost nothing extra. `gain` and `doubt`, which is about
    the extra charge, bring in what an audit leaves open.
    """
    on_tasks = sample.gain(extra_passes)
    gain = gain or on_tasks
    extra = sample.mean(extra_charges)
    if extra <= 0 or gain.high <= 0:
        return None
    value = extra / gain.value if gain.value > 0 else math.inf
    below = sample.margin(extra_charges)
    if math.isnan(below):
        return Interval(value, math.nan, math.nan)
    typical = sample.mean(np.abs(extra_charges))
    u = below / typical
    above = typical * (bounded_exp(u + u * u) - 1)
    below, above = math.hypot(below, doubt.below), math.hypot(above, doubt.above)
    r = cautious_correlation(sample, extra_charges, extra_passes)
    r *= (on_tasks.high - on_tasks.low) / (gain.high - gain.low)  # only the tasks' part is correlated

    low, high = 0.0, math.inf
    if below < extra:
        low = (extra**2 - below**2) / _fieller_term(extra, below, gain.value, gain.high - gain.value, r)
    if gain.low > 0 and math.isfinite(above):
        reach = gain.value - gain.low
        high = _fieller_term(extra, above, gain.value, reach, r) / (gain.value**2 - reach**2)
    return Interval(value, low, high)


def _fieller_term(top: float, top_reach: float, bottom: float, bottom_reach: float, r: float) -> float:
    """B + √(B² − AC), for the ratios x at which |top − x·bottom| = mover(top_reach, x·bottom_reach, r).

    That equation is A·x² − 2B·x + C = 0. Its roots are this term over A, and C over this term.
    """
    a = bottom**2 - bottom_reach**2
    b = top * bottom - r * top_reach * bottom_reach
    c = top**2 - top_reach**2
    return b + math.sqrt(max(b * b - a * c, 0))


def charge_ratio(sample: Sample, a: Charged, b: Charged) -> Interval:
    """Arm a's charge per pass over arm b's. Both are finite and above zero."""
    residuals, pseudo_tasks = zip(_residuals(sample, a, (1, 0)), _residuals(sample, b, (0, 1)), strict=True)

    def moment(i: int, j: int) -> float:
        means = sample.mean(residuals[i]) * sample.mean(residuals[j])
        real = sample.covariance(residuals[i], residuals[j]) + means
        return float(sample.n * real + pseudo_tasks[i] @ pseudo_tasks[j])

    r = moment(0, 1) / math.sqrt(moment(0, 0) * moment(1, 1))
    (below_a, above_a), (below_b, above_b) = a.per_pass.log_reach, b.per_pass.log_reach
    ratio = a.per_pass.value / b.per_pass.value
    return Interval(
        ratio,
        ratio * bounded_exp(-mover(below_a, above_b, r)),
        ratio * bounded_exp(mover(above_a, below_b, r)),
    )


def repriced_ratio(sample: Sample, charges_a: Floats, charges_b: Floats) -> Interval:
    """Two offers for the same delivered answers: the passes cancel."""
    mean_a, mean_b = sample.mean(charges_a), sample.mean(charges_b)
    u = sample.margin(charges_a / mean_a - charges_b / mean_b)
    reach = 0.0 if u < NOISE else u + u * u
    return Interval(1.0, bounded_exp(-reach), bounded_exp(reach)).scaled(mean_a / mean_b)


def total_cost(
    sample: Sample, charges: Floats, losses: Floats, worst_loss: float, charge: Interval | None = None
) -> Interval:
    """The mean charge plus the mean loss from failures, each with its own uneven interval.

    `charge` is the interval of the mean charge, where a contract's terms give a better one.
    """
    charge = charge or mean_charge(sample, charges)
    if not worst_loss:
        return charge
    shares = losses / worst_loss
    loss = sample.rate(shares).scaled(worst_loss)
    r = cautious_correlation(sample, charges, 1 - shares)
    value = charge.value + loss.value
    below = mover(charge.value - charge.low, loss.value - loss.low, r)
    return Interval(
        value, value - below, value + mover(charge.high - charge.value, loss.high - loss.value, r)
    )


def cautious_correlation(sample: Sample, charges: Floats, passes: Floats) -> float:
    """A positive correlation narrows the interval, so few failures earn little of it."""
    r, evidence = sample.correlation(charges, passes), sample.n * sample.variance(passes)
    return r * evidence / (evidence + 2) if r > 0 else r


def _residuals(sample: Sample, arm: Charged, pseudo_passes: tuple[int, int]) -> tuple[Floats, Floats]:
    """For the real tasks, and for two pseudo-tasks at the mean charge that only one arm each passes."""
    rate = (sample.n * sample.mean(arm.passes) + 1) / (sample.n + 2)
    return arm.charges / sample.mean(arm.charges) - arm.passes / rate, 1 - np.array(pseudo_passes) / rate
