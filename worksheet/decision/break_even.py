"""Which arm has the least total cost, by what a failure costs."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.losses import loss
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import optional_figure, tidy
from worksheet.schema.result import ArmResult, Span, value_of
from worksheet.schema.worksheet import Budget


class _CostLine(NamedTuple):
    """An arm's total cost a task is a straight line in the failure cost."""

    fixed: float
    failing: float  # the share of tasks that bear it


def by_failure_cost(arms: Mapping[str, EstimatedArm], budget: Budget) -> list[Span]:
    """Follow the lowest line. Each break-even has the interval of the two arms that meet there."""
    lines = {name: line for name, arm in arms.items() if (line := _cost_line(arm.figures, budget))}
    if not lines:
        return []
    abstention_cost = None if budget.abstention_cost is None else float(budget.abstention_cost)
    spans, start = [], 0.0
    best = min(lines, key=lines.__getitem__)
    while crossings := _crossings(lines[best], lines):
        after = min(crossings, key=crossings.__getitem__)
        end = crossings[after][0]
        span = Span(arm=best, start=start, to=end)
        pair = Pair.of(arms[after], arms[best])
        if pair and (reach := optional_figure(pair.break_even(abstention_cost))):
            span.to_low, span.to_high = reach.low, reach.high
        spans.append(span)
        best, start = after, end
    return [*spans, Span(arm=best, start=start, to=None)]


def share_unanswered(arm: ArmResult) -> float:
    """The share of tasks that get no answer. A quote is taken to answer every task."""
    if arm.outcomes is None:
        return 0.0
    return arm.outcomes.abstained / arm.tasks


def _cost_line(arm: ArmResult, budget: Budget) -> _CostLine | None:
    if not arm.delivered or arm.charge_per_task is None:
        return None
    passed, abstained = value_of(arm.delivered), share_unanswered(arm)
    at_zero, at_one = (
        loss(budget.model_copy(update={"failure_cost": Decimal(cost)}), passed, abstained) for cost in (0, 1)
    )
    return _CostLine(arm.charge_per_task + at_zero, round(at_one - at_zero, 12))


def _crossings(best: _CostLine, lines: dict[str, _CostLine]) -> dict[str, tuple[float, float]]:
    """Where each flatter line crosses this one. Of two that cross together, the flatter sorts first."""
    return {
        name: (tidy((line.fixed - best.fixed) / (best.failing - line.failing)), line.failing)
        for name, line in lines.items()
        if line.failing < best.failing
    }
