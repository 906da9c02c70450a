"""Where an arm loses its tasks, and how good a selector would have to be for it to pay."""

from typing import Literal, NamedTuple

from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import tidy
from worksheet.schema.result import ArmResult, value_of
from worksheet.schema.worksheet import Budget

Bottleneck = Literal["finding", "recognising", "limits"]
Aim = Literal["min_success", "max_charge_per_pass", "total_cost", "charge_per_pass", "delivered", "pass_at_1"]


class Target(NamedTuple):
    """The delivered rate at which a pool is worth having, and the limit or baseline's figure that sets it."""

    rate: float
    aim: Aim


def diagnosed(arm: EstimatedArm, base: EstimatedArm, budget: Budget) -> EstimatedArm:
    """The arm with `bottleneck` and `accuracy_needed` filled in, if it has a pool."""
    figures, target = arm.figures, target_for(arm, base, budget)
    accuracy = None
    if target and value_of(figures.oracle):
        accuracy = tidy(target.rate / value_of(figures.oracle))
    return arm.with_figures(accuracy_needed=accuracy, bottleneck=next(iter(tasks_lost(figures)), None))


def tasks_lost(arm: ArmResult) -> dict[Bottleneck, float]:
    """The share of tasks that a measured pool loses in each way, the largest first."""
    if arm.audit or not (arm.oracle and arm.n > 1 and arm.deployable and arm.basis == "measured"):
        return {}
    oracle, selected, delivered = map(value_of, (arm.oracle, arm.selected, arm.delivered))
    lost: dict[Bottleneck, float] = {
        "finding": 1 - oracle,
        "recognising": oracle - selected,
        "limits": selected - delivered,
    }
    return {way: lost[way] for way in sorted(lost, key=lambda way: -lost[way]) if lost[way] > 1e-9}


def target_for(arm: EstimatedArm, base: EstimatedArm, budget: Budget) -> Target | None:
    """The hardest of the tests that a pool must pass to be worth having."""
    figures = arm.figures
    if arm.by_grader:  # the oracle is the grader's, so it cannot be held against corrected rates
        return None
    if not figures.oracle or (figures.n == 1 and figures.deployable):
        return None
    targets = []
    if budget.min_success:
        targets.append(Target(budget.min_success, "min_success"))
    if budget.max_charge_per_pass and figures.charge_per_task:
        targets.append(
            Target(figures.charge_per_task / float(budget.max_charge_per_pass), "max_charge_per_pass")
        )
    if base.name != arm.name and base.figures.delivered:
        targets.append(_to_match(figures, base.figures, budget))
    elif figures.pass_at_1:
        targets.append(Target(value_of(figures.pass_at_1), "pass_at_1"))
    return max(targets, key=lambda target: target.rate, default=None)


def _to_match(arm: ArmResult, base: ArmResult, budget: Budget) -> Target:
    goal, delivered = budget.effective_goal, value_of(base.delivered)
    mine, theirs = arm.charge_per_task, base.charge_per_task
    if goal == "lowest-total-cost" and budget.failure_cost and mine is not None and theirs is not None:
        return Target(max(delivered + (mine - theirs) / float(budget.failure_cost), 0.0), "total_cost")
    if goal == "lowest-charge-per-pass" and mine and theirs and delivered >= (budget.min_success or 0):
        return Target(delivered * mine / theirs, "charge_per_pass")
    return Target(delivered, "delivered")
