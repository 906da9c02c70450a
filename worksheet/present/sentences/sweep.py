"""A sweep's best pool size or threshold, in words."""

from collections.abc import Sequence
from typing import Literal

from worksheet import display
from worksheet.decision.goals import badness, qualifies
from worksheet.decision.sweep import Swept
from worksheet.findings import Finding
from worksheet.present import phrases
from worksheet.present.nouns import task_noun
from worksheet.schema.result import Holdout, Span
from worksheet.schema.views import Point, Sweep, setting_name

SETTINGS = {"n": "number of attempts", "threshold": "threshold"}


def sweep_of(name: str, swept: Swept, holdout: Holdout | None, findings: list[Finding]) -> Sweep:
    """The settings as `sweep` gives them."""
    stated, best = swept.judgement.stated, swept.best
    over: Literal["n", "threshold"] = "n" if swept.points[0].threshold is None else "threshold"
    best_n, best_threshold = None, None
    if best and over == "n":
        best_n = best.n
    elif best:
        best_threshold = best.threshold
    return Sweep(
        currency=stated.budget.currency,
        confidence=stated.uncertainty.confidence,
        findings=findings,
        arm=name,
        over=over,
        holdout=holdout,
        points=swept.points,
        best_n=best_n,
        best_threshold=best_threshold,
        by_failure_cost=swept.by_failure_cost,
        summary=_in_words(swept, SETTINGS[over], holdout),
    )


def setting_in_words(point: Point) -> str:
    """`3 attempts`, or `a threshold of 0.8`."""
    if point.threshold is None:
        return display.plural(point.n, "attempt")
    return f"a threshold of {point.threshold:.15g}"


def settings_by_failure_cost(spans: Sequence[Span], points: Sequence[Point], currency: str) -> str:
    """The cheapest setting at each cost of a failure."""
    words = _words_by_name(points)
    return phrases.by_failure_cost(
        [span.model_copy(update={"arm": words[span.arm]}) for span in spans], currency
    )


def _words_by_name(points: Sequence[Point]) -> dict[str, str]:
    return {setting_name(point.n, point.threshold): setting_in_words(point) for point in points}


def _in_words(swept: Swept, setting: str, holdout: Holdout | None) -> str:
    if swept.points[0].rule == "recorded":
        return "A recorded choice says nothing of another pool size. To sweep, use a rule that reads a score or votes."
    if not swept.judgement.contenders:
        return (
            f"This option cannot be bought, so no {setting} is best. "
            "Give it a selector that does not see the answer key."
        )
    caution = "These tasks chose it, so confirm it on new ones."
    if holdout:
        caution = f"These are the {holdout.tuning_tasks:,} tuning tasks; {holdout.tasks:,} are held out to confirm it."
    return f"{_best_in_words(swept, setting)} {caution}"


def _best_in_words(swept: Swept, setting: str) -> str:
    judged = swept.judgement
    currency, leader, goal = judged.stated.budget.currency, judged.leader, judged.goal
    if not goal:
        words = f"No goal is set, so no {setting} is best."
        if swept.by_failure_cost:
            cheapest = settings_by_failure_cost(swept.by_failure_cost, swept.points, currency)
            words += f" Failures included, the cheapest is {cheapest}."
        return words
    if not leader:
        return f"No {setting} is shown to meet every limit with the figures that the goal needs."
    delivers = phrases.delivery(leader.figures, currency, task_noun(judged.stated))
    gives = phrases.BEST_AT[goal]
    if not all(qualifies(arm.figures, goal) for arm in judged.arms):
        gives += " among those that meet the limits"
    called = _words_by_name(swept.points)
    words = f"Using {called[leader.name]} gives {gives}: it {delivers}."
    earlier = swept.earlier_as_good
    if earlier is None:
        return words
    if badness(earlier.figures, goal) < badness(leader.figures, goal):
        return f"{words} Using {called[earlier.name]} looks better, but may miss a limit."
    return f"{words} The evidence cannot separate it from {called[earlier.name]}."
