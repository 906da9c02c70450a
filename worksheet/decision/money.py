"""The decision in money over the term: what the chosen arm saves, and the most that it could lose."""

from worksheet.decision.budget import falls_short
from worksheet.decision.goals import badness
from worksheet.decision.verdict import Judgement
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import figure, tidy
from worksheet.schema.result import Estimate, Money, value_of


def money_of(judged: Judgement, best: str | None = None) -> Money | None:
    """For the chosen arm, or the leader while there is no choice, if it has figures for the term.

    A ranking shows no choice, and names its `best` arm instead.
    """
    stated, arms = judged.stated, {arm.name: arm for arm in judged.arms}
    chosen = arms.get(best or stated.decision.choice or "", judged.leader)
    if chosen is None or _total(chosen) is None:
        return None
    rivals = _rivals(chosen, judged)
    against = arms.get(stated.workflow.today or "")
    if against is None or against is chosen:
        against = _best(rivals, judged)
    losses = _most_lost_to_each(chosen, rivals)
    money = Money(
        arm=chosen.name, against=None, saving=None, regret=max(losses.values(), default=None), regret_to=None
    )
    if against:
        money.against, money.saving = against.name, _saving(chosen, against)
    if money.regret:
        money.regret_to = max(losses, key=lambda name: losses[name])
    return money


def _rivals(chosen: EstimatedArm, judged: Judgement) -> list[EstimatedArm]:
    """An arm that misses a limit could not have been had instead, unless the choice misses one too."""
    budget = judged.stated.budget
    others = [arm for arm in judged.arms if arm is not chosen and arm.figures.deployable]
    if falls_short(chosen.figures, budget):
        return others
    return [arm for arm in others if not falls_short(arm.figures, budget)] or others


def _best(rivals: list[EstimatedArm], judged: Judgement) -> EstimatedArm | None:
    goal = judged.goal or "lowest-charge-per-pass"
    priced = [arm for arm in rivals if _total(arm)]
    return min(priced, key=lambda arm: badness(arm.figures, goal), default=None)


def _saving(chosen: EstimatedArm, against: EstimatedArm) -> Estimate | None:
    """Paired where both were measured. A quote has no interval, so then only the other's counts."""
    mine, theirs = _total(chosen), _total(against)
    if mine is None or theirs is None:
        return None
    value = tidy(round(value_of(theirs) - value_of(mine), 6))
    pair = Pair.of(against, chosen)
    if pair and pair.all_in_difference and chosen.figures.term:
        paired = figure(pair.all_in_difference.scaled(chosen.figures.term.tasks))
        low, high = _less(paired.low, paired.value), _less(paired.high, paired.value)
    elif chosen.values and not against.values:
        low, high = _less(mine.value, mine.high), _less(mine.value, mine.low)
    elif against.values and not chosen.values:
        low, high = _less(theirs.low, theirs.value), _less(theirs.high, theirs.value)
    else:
        return Estimate(value=value)
    return Estimate(value=value, low=_moved(value, low), high=_moved(value, high))


def _moved(value: float, by: float | None) -> float | None:
    if by is None:
        return None
    return tidy(round(value + by, 6))


def _most_lost_to_each(chosen: EstimatedArm, rivals: list[EstimatedArm]) -> dict[str, float]:
    """Empty if any rival has no bill for the term, or the tasks set no bound."""
    losses = {}
    for rival in rivals:
        saving = _saving(chosen, rival)
        if saving is None or saving.low is None:
            return {}
        losses[rival.name] = max(0.0, -saving.low)
    return losses


def _total(arm: EstimatedArm) -> Estimate | None:
    return arm.figures.term.total if arm.figures.term else None


def _less(amount: float | None, other: float | None) -> float | None:
    if amount is None or other is None:
        return None
    return amount - other
