"""One arm at every pool size: what each step buys, and the best `n` for the goal."""

from itertools import pairwise

from worksheet.decision.budget import by_failure_cost, limits, misses_a_limit, qualifies
from worksheet.decision.pairs import Pair
from worksheet.decision.verdict import Judgement
from worksheet.engine.setup import Setup
from worksheet.engine.tally import SAMPLING_ERROR
from worksheet.estimate.assessed import Assessed, estimate, figure
from worksheet.findings import Finding, gravest_first
from worksheet.present import phrases
from worksheet.schema.result import Span, value_of
from worksheet.schema.views import Point, Sweep


def summarise(setup: Setup, arms: list[Assessed], findings: list[Finding]) -> Sweep:
    stated = setup.sheet.stated
    for arm in arms:
        arm.result.limits = limits(arm.result, stated.budget)
    points = [Point.model_construct(**dict(arm.result)) for arm in arms]
    for point, (before, after) in zip(points[1:], pairwise(arms), strict=True):
        if pair := Pair.of(after, before):
            point.gain = figure(pair.gain)
            point.step_too_small = _within_sampling_error(after, before)
            if not point.step_too_small:
                point.charge_per_extra_pass = estimate(pair.charge_per_extra_pass)
    distinct = arms[:1]
    for arm in arms[1:]:
        distinct += [] if _within_sampling_error(arm, distinct[-1]) else [arm]
    judged = Judgement(stated, arms)
    spans = by_failure_cost({f"n={arm.result.n}": arm.result for arm in distinct}, stated.budget)
    return Sweep(
        currency=stated.budget.currency,
        confidence=stated.uncertainty.confidence,
        findings=gravest_first(findings),
        arm=setup.name,
        points=points,
        best_n=judged.leader.result.n if judged.leader else None,
        by_failure_cost=spans,
        summary=_in_words(setup, judged, spans),
    )


def _within_sampling_error(arm: Assessed, other: Assessed) -> bool:
    step = abs(value_of(arm.result.delivered) - value_of(other.result.delivered))
    return (arm.result.sampled or other.result.sampled) and step < SAMPLING_ERROR


def _in_words(setup: Setup, judged: Judgement, spans: list[Span]) -> str:
    currency, leader, goal = judged.stated.budget.currency, judged.leader, judged.goal
    if setup.policy.rule == "recorded":
        return "A recorded choice says nothing of another pool size. To sweep, use a rule that reads a score or votes."
    if not judged.contenders:
        return (
            "This arm is a diagnostic, so no n is best. Give it a selector that does not see the answer key."
        )
    if leader and goal:
        among = "" if all(qualifies(arm.result, goal) for arm in judged.arms) else " of those that qualify"
        words = (
            f"n={leader.result.n} has {phrases.BEST_AT[goal]}{among}: "
            f"it {phrases.delivery(leader.result, currency)}."
        )
        for arm in judged.arms[: leader.result.n - 1]:
            if not misses_a_limit(arm.result) and (pair := Pair.of(arm, leader)) and not pair.is_worse(goal):
                words += f" The evidence cannot separate it from n={arm.result.n}."
                break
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
