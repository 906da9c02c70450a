"""Where a pool loses its tasks, or how good a selector it would need, in words."""

from worksheet.decision.diagnosis import Aim, Bottleneck, target_for, tasks_lost
from worksheet.display import percent
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.present.nouns import Noun
from worksheet.present.phrases import named, rate
from worksheet.schema.worksheet import Budget

_BOTTLENECKS: dict[Bottleneck, str] = {
    "finding": "finding a pass",
    "recognising": "recognising a pass",
    "limits": "the per-task limits",
}
_LOST_TASKS: dict[Bottleneck, str] = {
    "finding": "have no pass in the pool",
    "recognising": "have one that is not returned",
    "limits": "pass too late or too dear",
}
_AIMS: dict[Aim, str] = {
    "min_success": "reach the success floor",
    "max_charge_per_pass": "keep within the charge limit",
    "total_cost": "pay for itself against {rival}",
    "charge_per_pass": "match {rival}'s charge per pass",
    "delivered": "match {rival}",
    "pass_at_1": "match one attempt",
}


def diagnosis(arm: EstimatedArm, base: EstimatedArm, budget: Budget, noun: Noun) -> str | None:
    """The bottleneck of a measured selector, or else the accuracy that one would need."""
    figures = arm.figures
    if arm.delivering:
        return _bottleneck(arm, noun)
    target = target_for(arm, base, budget)
    if not target or figures.accuracy_needed is None:
        return None
    aim = _AIMS[target.aim].format(rival=named(base.name))
    held = f"{named(arm.name)} holds a pass in {rate(figures.oracle)} of its pools"
    if figures.basis != "measured":
        held += ", as assumed"
    if figures.accuracy_needed > 1 + 1e-9:
        return f"{held}; even a perfect selector would not {aim}."
    return f"{held}; a selector must pick one in {percent(figures.accuracy_needed, 0)} of those to {aim}."


def _bottleneck(arm: EstimatedArm, noun: Noun) -> str | None:
    lost = tasks_lost(arm.figures)
    if not lost:
        return None
    worst, *rest = lost
    shares = [f"{percent(lost[worst], 0)} of {noun.many} {_LOST_TASKS[worst]}"]
    shares += [f"{percent(lost[way], 0)} {_LOST_TASKS[way]}" for way in rest]
    return f"{named(arm.name)}’s bottleneck is {_BOTTLENECKS[worst]}: {'; '.join(shares)}."
