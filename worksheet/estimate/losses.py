"""What tasks without a passing answer cost us. An arm's total cost is its charge plus this."""

from typing import TypeVar

from worksheet.schema.worksheet import Budget
from worksheet.stats.arrays import Floats

Share = TypeVar("Share", float, Floats)


def loss(budget: Budget, passed: Share, abstained: Share) -> Share:
    """The expected loss on a task, from its chances of a pass and of an abstention."""
    failure = float(budget.failure_cost or 0)
    abstention = failure if budget.abstention_cost is None else float(budget.abstention_cost)
    return failure * (1 - passed - abstained) + abstention * abstained


def worst_loss(budget: Budget) -> float:
    """The most that one task can lose."""
    return float(max(budget.failure_cost or 0, budget.abstention_cost or 0))
