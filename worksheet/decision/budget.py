"""An arm against the budget: its limits, its standing on the goal, and the best arm by failure cost."""

import math
from collections.abc import Mapping

from worksheet.estimate.assessed import tidy
from worksheet.schema.result import ArmResult, Estimate, LimitStatus, Span, value_of
from worksheet.schema.worksheet import Budget, Goal


def limits(arm: ArmResult, budget: Budget) -> dict[str, LimitStatus]:
    """A limit is met or missed only by the whole interval."""
    if not arm.deployable:
        return {}
    found: dict[str, LimitStatus] = {}
    if budget.min_success is not None:
        low, high = _ends(arm.delivered)
        found["min_success"] = _status(met=low >= budget.min_success, missed=high < budget.min_success)
    if budget.max_charge_per_pass is not None:
        (low, high), most = _ends(arm.charge_per_pass), float(budget.max_charge_per_pass)
        found["max_charge_per_pass"] = _status(met=high <= most, missed=low > most)
    if {"max_seconds", "max_charge_per_task"} & arm.limits.keys():
        # A per-task limit that could not be applied may take passes away, so only a miss stands.
        found = {key: "unclear" if status == "met" else status for key, status in found.items()}
    if budget.max_n is not None:
        found["max_n"] = _status(met=arm.n <= budget.max_n, missed=arm.n > budget.max_n)
    return found | arm.limits


def misses_a_limit(arm: ArmResult) -> bool:
    return "missed" in arm.limits.values()


def falls_short(arm: ArmResult, budget: Budget) -> bool:
    """It misses a limit or, being only a quote, would miss one on its own figures."""
    most = math.inf if budget.max_charge_per_pass is None else budget.max_charge_per_pass
    too_few = arm.delivered is not None and value_of(arm.delivered) < (budget.min_success or 0)
    return misses_a_limit(arm) or (
        arm.basis != "measured" and (too_few or value_of(arm.charge_per_pass) > most)
    )


def qualifies(arm: ArmResult, goal: Goal | None) -> bool:
    """Measured, deployable, passing something, within every limit, and with the goal's figure."""
    within = all(status == "met" for status in arm.limits.values())
    known = goal is None or goal_figure(arm, goal) is not None
    return arm.basis == "measured" and value_of(arm.delivered) > 0 and within and known


def goal_figure(arm: ArmResult, goal: Goal) -> Estimate | None:
    return {"highest-success": arm.delivered, "lowest-total-cost": arm.total_cost}.get(
        goal, arm.charge_per_pass
    )


def badness(arm: ArmResult, goal: Goal) -> tuple[float, float]:
    """A sort key, best first; of two that are level, the one with the lower charge."""
    figure, charge = goal_figure(arm, goal), arm.charge_per_task
    value = (
        math.inf
        if figure is None or figure.value is None
        else figure.value * (-1 if goal == "highest-success" else 1)
    )
    return value, math.inf if charge is None else charge


def by_failure_cost(arms: Mapping[str, ArmResult], budget: Budget) -> list[Span]:
    """Total cost is a straight line in the failure cost for each arm; follow the lowest."""
    lines = {}
    for name, arm in arms.items():
        if arm.outcomes and arm.charge_per_task is not None:
            apart = 0.0 if budget.abstention_cost is None else arm.outcomes.abstained / arm.tasks
            fixed = arm.charge_per_task + float(budget.abstention_cost or 0) * apart
            lines[name] = fixed, round(1 - value_of(arm.delivered) - apart, 12)
    if not lines:
        return []
    spans = [Span(arm=min(lines, key=lines.__getitem__), start=0, to=None)]
    while True:
        fixed, failing = lines[spans[-1].arm]
        crossings = {
            name: (tidy((cost - fixed) / (failing - share)), share)
            for name, (cost, share) in lines.items()
            if share < failing
        }
        if not crossings:
            return spans
        after = min(crossings, key=crossings.__getitem__)
        spans[-1].to = crossings[after][0]
        spans.append(Span(arm=after, start=crossings[after][0], to=None))


def _ends(estimate: Estimate | None) -> tuple[float, float]:
    low, high = (estimate.low, estimate.high) if estimate else (None, None)
    return -math.inf if low is None else low, math.inf if high is None else high


def _status(*, met: bool, missed: bool) -> LimitStatus:
    return "met" if met else "missed" if missed else "unclear"
