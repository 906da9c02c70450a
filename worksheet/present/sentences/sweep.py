"""A sweep's best pool size, in words."""

from worksheet.decision.goals import qualifies
from worksheet.decision.sweep import SizesCompared
from worksheet.findings import Finding
from worksheet.present import phrases
from worksheet.schema.views import Sweep


def sweep_of(name: str, compared: SizesCompared, findings: list[Finding]) -> Sweep:
    """The sizes as `sweep` gives them."""
    stated, leader = compared.judgement.stated, compared.judgement.leader
    return Sweep(
        currency=stated.budget.currency,
        confidence=stated.uncertainty.confidence,
        findings=findings,
        arm=name,
        points=compared.points,
        best_n=leader.figures.n if leader else None,
        by_failure_cost=compared.by_failure_cost,
        summary=_in_words(compared),
    )


def _in_words(compared: SizesCompared) -> str:
    judged, spans = compared.judgement, compared.by_failure_cost
    currency, leader, goal = judged.stated.budget.currency, judged.leader, judged.goal
    if compared.points[0].rule == "recorded":
        return "A recorded choice says nothing of another pool size. To sweep, use a rule that reads a score or votes."
    if not judged.contenders:
        return (
            "This arm is a diagnostic, so no n is best. Give it a selector that does not see the answer key."
        )
    if leader and goal:
        among = "" if all(qualifies(arm.figures, goal) for arm in judged.arms) else " of those that qualify"
        words = (
            f"n={leader.figures.n} has {phrases.BEST_AT[goal]}{among}: "
            f"it {phrases.delivery(leader.figures, currency)}."
        )
        if smaller := compared.smaller_as_good:
            words += f" The evidence cannot separate it from n={smaller.figures.n}."
    elif goal:
        words = "No n is shown to meet every limit with the figures that the goal needs."
    else:
        cheapest = (
            f" Failures included, the cheapest is {phrases.by_failure_cost(spans, currency)}."
            if spans
            else ""
        )
        words = f"No goal is set, so no n is best.{cheapest}"
    return f"{words} An n picked after seeing this curve needs confirming on fresh tasks."
