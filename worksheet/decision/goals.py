"""How arms stand on the goal, alone and in pairs."""

import math

from worksheet.decision.budget import meets_every_limit
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import LEVEL, Pair
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.tariff import simplest_fraction
from worksheet.pricing.volumes import CostCurve
from worksheet.schema.result import ArmResult, Estimate, value_of
from worksheet.schema.worksheet import Goal
from worksheet.stats.sample import NOISE, Interval


def goal_figure(arm: ArmResult, goal: Goal) -> Estimate | None:
    """The figure by which the goal judges an arm."""
    if goal == "highest-success":
        return arm.delivered
    if goal == "lowest-total-cost":
        return arm.total_cost
    return arm.charge_per_pass


def badness(arm: ArmResult, goal: Goal) -> tuple[float, float]:
    """A sort key, best first; of two that are level, the one with the lower charge."""
    figure = goal_figure(arm, goal)
    charge = math.inf if arm.charge_per_task is None else arm.charge_per_task
    if figure is None or figure.value is None:
        return math.inf, charge
    if goal == "highest-success":
        return -figure.value, charge
    return figure.value, charge


def qualifies(arm: ArmResult, goal: Goal | None) -> bool:
    """Measured, deployable, passing something, within every limit, and with the goal's figure."""
    known = goal is None or goal_figure(arm, goal) is not None
    return arm.basis == "measured" and value_of(arm.delivered) > 0 and meets_every_limit(arm) and known


def cost_curve(arm: EstimatedArm, goal: Goal | None, schedule: Schedule) -> CostCurve:
    """A priced arm against volume: its total cost if that is the goal, and otherwise its charge per pass."""
    assert arm.rates is not None
    if goal == "lowest-total-cost":
        return CostCurve(arm.tariff, arm.rates, schedule, loss=simplest_fraction(arm.loss))
    return CostCurve(
        arm.tariff, arm.rates, schedule, divisor=simplest_fraction(value_of(arm.figures.delivered))
    )


def shortfall(pair: Pair, goal: Goal) -> Interval | None:
    """How much worse `new` is on the goal: in rate, in money a task, or as the log of the charge ratio."""
    if goal == "highest-success":
        return Interval(-pair.gain.value, -pair.gain.high, -pair.gain.low)
    if goal == "lowest-total-cost":
        return pair.total_cost_difference
    if pair.charge_ratio is None:
        return None
    return Interval(*map(_log, pair.charge_ratio))


def _log(ratio: float) -> float:
    if not ratio:
        return -math.inf
    return math.log(ratio)


def least_lead(goal: Goal, min_gain: float) -> float:
    """The smallest lead on the goal that is worth acting on."""
    if goal == "highest-success":
        return min_gain - LEVEL
    return 0.0


def is_worse(pair: Pair, goal: Goal, min_gain: float = 0.0) -> bool:
    """Whether the paired interval shows `new` to be worse than `base`."""
    if behind := shortfall(pair, goal):
        return behind.low > NOISE and behind.value >= least_lead(goal, min_gain)
    if pair.extra_charges is None or not (pair.new.priced and pair.base.priced):
        return False
    # No ratio exists: one arm passed nothing, or one bill is zero.
    if pair.base.priced.total == 0:
        return pair.sample.cost_difference(pair.extra_charges, 0.0).low > 0
    return pair.new.priced.per_pass.low > pair.base.priced.per_pass.high
