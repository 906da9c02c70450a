"""An arm against the budget's limits."""

import math

from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.schema.result import ArmResult, Estimate, LimitStatus, value_of
from worksheet.schema.worksheet import Budget


def held_to_limits(arm: EstimatedArm, budget: Budget) -> EstimatedArm:
    """The arm with the status of every limit filled in."""
    return arm.with_figures(limits=_limits(arm.figures, budget))


def _limits(arm: ArmResult, budget: Budget) -> dict[str, LimitStatus]:
    """A limit is met or missed only by the whole interval."""
    if not arm.deployable:
        return {}
    found: dict[str, LimitStatus] = {}
    if budget.min_success is not None:
        low, high = _ends(arm.delivered)
        found["min_success"] = _status(met=low >= budget.min_success, missed=high < budget.min_success)
    if budget.max_charge_per_pass is not None:
        low, high = _ends(arm.charge_per_pass)
        most = float(budget.max_charge_per_pass)
        found["max_charge_per_pass"] = _status(met=high <= most, missed=low > most)
    if budget.cost_of_nothing is not None and arm.total_cost and arm.basis == "measured":
        low, high = _ends(arm.total_cost)
        most = float(budget.cost_of_nothing)
        found["do_nothing"] = _status(met=high <= most, missed=low > most)
    if {"max_seconds", "max_charge_per_task"} & arm.limits.keys():
        # A per-task limit that could not be applied may take passes away, so only a miss stands.
        found |= {key: "unclear" for key, status in found.items() if status == "met"}
    if budget.max_n is not None:
        found["max_n"] = _status(met=arm.n <= budget.max_n, missed=arm.n > budget.max_n)
    return found | arm.limits


def misses_a_limit(arm: ArmResult) -> bool:
    """The evidence shows that it misses some limit."""
    return "missed" in arm.limits.values()


def misses_a_stated_limit(arm: ArmResult) -> bool:
    """It misses a limit that the budget sets, as opposed to only losing to doing nothing."""
    return any(status == "missed" for limit, status in arm.limits.items() if limit != "do_nothing")


def meets_every_limit(arm: ArmResult) -> bool:
    """The evidence shows it. Doing nothing is a rival, so only being shown to lose to it counts against an arm."""
    stated = (status for limit, status in arm.limits.items() if limit != "do_nothing")
    return all(status == "met" for status in stated) and not misses_a_limit(arm)


def looks_short(arm: ArmResult, budget: Budget) -> bool:
    """It would miss a limit if its estimates were exact."""
    too_few = arm.delivered is not None and value_of(arm.delivered) < (budget.min_success or 0)
    return misses_a_limit(arm) or too_few or looks_too_dear(arm, budget)


def looks_too_dear(arm: ArmResult, budget: Budget) -> bool:
    """Its estimated charge per pass is over the limit."""
    most = budget.max_charge_per_pass
    return most is not None and value_of(arm.charge_per_pass) > most


def falls_short(arm: ArmResult, budget: Budget) -> bool:
    """It misses a limit or, being only a quote, would miss one on its own figures."""
    if arm.basis == "measured":
        return misses_a_limit(arm)
    return looks_short(arm, budget) or loses_to_nothing(arm, budget)


def loses_to_nothing(arm: ArmResult, budget: Budget) -> bool:
    """It costs more than doing nothing: by its whole interval or, being only a quote, on its own figures."""
    if arm.basis == "measured":
        return arm.limits.get("do_nothing") == "missed"
    return budget.cost_of_nothing is not None and value_of(arm.total_cost) > float(budget.cost_of_nothing)


def _ends(estimate: Estimate | None) -> tuple[float, float]:
    if estimate is None:
        return -math.inf, math.inf
    low = -math.inf if estimate.low is None else estimate.low
    high = math.inf if estimate.high is None else estimate.high
    return low, high


def _status(*, met: bool, missed: bool) -> LimitStatus:
    if met:
        return "met"
    if missed:
        return "missed"
    return "unclear"
