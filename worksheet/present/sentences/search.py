"""What a search found, in words."""

from worksheet.display import plural
from worksheet.present.nouns import Noun
from worksheet.present.phrases import BEST_AT, delivery, named
from worksheet.schema.arm import Arm, Selector
from worksheet.schema.result import ArmResult, Result, Verdict
from worksheet.schema.worksheet import Goal


def arrangement_in_words(arm: Arm) -> str:
    """`small if confidence ≥ 0.8, else large`, or `small, best of 4 by score`."""
    systems, selector = [named(system) for system in arm.system or ["the system"]], arm.selector
    if selector is None or selector.rule == "first":
        if arm.n == 1:
            return systems[0]
        return f"{systems[0]}, {arm.n} attempts"
    if arm.escalates and selector.rule == "until-pass":
        return f"{', then '.join(systems)}, until one passes the check"
    if arm.escalates and selector.rule == "first-accepted":
        limits = selector.threshold
        if not isinstance(limits, tuple):
            limits = (_accepted_from(selector),) * (arm.n - 1)
        steps = [f"{systems[0]} if {_test(selector, limits[0])}"]
        for system, limit in zip(systems[1:], limits[1:], strict=False):
            steps.append(f"{system} if {_bound(selector, limit)}")
        return f"{', '.join(steps)}, else {systems[-1]}"
    return f"{' and '.join(systems)}, {_choice(selector, arm.n)}"


def _choice(selector: Selector, n: int) -> str:
    if selector.rule == "until-pass":
        return f"up to {n} tries until one passes the check"
    if selector.rule == "first-accepted":
        return f"up to {n} tries until {_test(selector, _accepted_from(selector))}"
    if selector.rule == "majority":
        return f"majority of {n}"
    if selector.rule != "highest-score":
        return f"the {selector.rule} of {n}"
    parts = []
    if n > 1:
        parts.append(f"best of {n} by {selector.column or 'score'}")
    if isinstance(selector.threshold, float):
        parts.append(f"answering only if {_test(selector, selector.threshold)}")
    return ", ".join(parts) or "one attempt"


def _accepted_from(selector: Selector) -> float:
    """The single threshold of `first-accepted`. With none stated, the signal is a yes or no."""
    if isinstance(selector.threshold, float):
        return selector.threshold
    return 1.0


def _test(selector: Selector, threshold: float) -> str:
    return f"{selector.column or 'its score'} {_bound(selector, threshold)}"


def _bound(selector: Selector, threshold: float) -> str:
    sign = "≤" if selector.prefer == "low" else "≥"
    return f"{sign} {threshold:.15g}"


def search_headline(description: str, own_best: str | None) -> str:
    """`own_best` is the worksheet's best arm, if nothing beat it on the tuning tasks."""
    if own_best:
        return f"Nothing tried clearly beats {named(own_best)}, which the worksheet already has."
    return f"Best found: {description}."


def nothing_fits(description: str) -> str:
    """The headline where even the best arrangement falls short of a limit on the tuning tasks."""
    return f"Nothing tried meets the limits. The nearest is {description}."


def search_summary(result: Result, name: str, goal: Goal, tried: int, noun: Noun, *, is_new: bool) -> str:
    """How the arm was chosen, and what it does on tasks that played no part in that."""
    split = result.holdout
    assert split, "a search always holds tasks out"
    words = (
        f"The search tried {plural(tried, 'arrangement')} on {noun.count(split.tuning_tasks)} for {BEST_AT[goal]}. "
        f"On {split.tasks:,} others that played no part in the choice, this one "
        f"{delivery(result.arms[name], result.currency, noun)}."
    )
    if is_new and result.verdict:
        words += f" {_standing(result.verdict, name, result.arms[name])}"
    return words


def _standing(verdict: Verdict, name: str, figures: ArmResult) -> str:
    if verdict.arm == name and verdict.status == "supported":
        return "They confirm that it beats the options that we had."
    if name in verdict.ruled_out:
        return "On them it does not hold up: it misses a limit, or loses to an option that we had."
    if "unclear" in figures.limits.values():
        return "It is too near a limit for them to show that it keeps it."
    return "They do not settle whether it beats the options that we had."
