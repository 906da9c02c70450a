"""A sweep's best pool size or threshold, in words."""

from collections.abc import Iterator, Sequence

from worksheet import display
from worksheet.decision.budget import misses_a_limit
from worksheet.decision.goals import badness, qualifies
from worksheet.decision.sweep import Swept
from worksheet.findings import Finding
from worksheet.present import phrases
from worksheet.present.content import joined
from worksheet.present.nouns import task_noun
from worksheet.schema.result import Holdout
from worksheet.schema.views import Over, Point, Sweep
from worksheet.schema.worksheet import Goal, Worksheet

SETTINGS = {"n": "number of attempts", "threshold": "threshold"}


def sweep_of(name: str, swept: Swept, holdout: Holdout | None, findings: list[Finding]) -> Sweep:
    """The settings as `sweep` gives them."""
    stated, best = swept.judgement.stated, swept.best
    best_n, best_threshold = None, None
    if best and swept.over == "n":
        best_n = best.n
    elif best:
        best_threshold = best.threshold
    sweep = Sweep(
        currency=stated.budget.currency,
        confidence=stated.uncertainty.confidence,
        findings=findings,
        arm=name,
        over=swept.over,
        holdout=holdout,
        points=swept.points,
        best_n=best_n,
        best_threshold=best_threshold,
        current=swept.current,
        best=best.name if best else None,
        tied=[arm.name for arm in swept.judgement.tied],
        saving=swept.saving,
        gain=swept.gain,
        by_failure_cost=swept.by_failure_cost,
        summary="",
    )
    sweep.summary = _summary(stated, sweep)
    return sweep


def setting_in_words(point: Point, over: Over) -> str:
    """`3 attempts`, or `a threshold of 0.8`."""
    if over == "n":
        return display.plural(point.n, "attempt")
    if point.threshold is None:
        return "no threshold"
    return f"a threshold of {point.threshold:.15g}"


def settings_by_failure_cost(sweep: Sweep) -> str:
    """The cheapest setting at each cost of a failure."""
    words = {name: setting_in_words(point, sweep.over) for name, point in sweep.settings.items()}
    spans = [span.model_copy(update={"arm": words[span.arm]}) for span in sweep.by_failure_cost]
    return phrases.by_failure_cost(spans, sweep.currency)


def _summary(stated: Worksheet, sweep: Sweep) -> str:
    goal, setting = stated.budget.effective_goal, SETTINGS[sweep.over]
    if sweep.current.rule == "recorded":
        return "A recorded choice says nothing of another pool size. To sweep, use a rule that reads a score or votes."
    if not any(point.deployable for point in sweep.points):
        return (
            f"This option cannot be bought, so no {setting} is best. "
            "Give it a selector that does not see the answer key."
        )
    if not goal:
        words = f"No goal is set, so no {setting} is best."
        if sweep.by_failure_cost:
            words += f" Failures included, the cheapest is {settings_by_failure_cost(sweep)}."
        return words
    if sweep.best is None:
        return f"No {setting} is shown to meet every limit with the figures that the goal needs."
    best, gives = sweep.settings[sweep.best], phrases.BEST_AT[goal]
    if not all(qualifies(point, goal) for point in sweep.settings.values()):
        gives += " among those that meet the limits"
    delivers = phrases.delivery(best, sweep.currency, task_noun(stated))
    opening = f"Using {setting_in_words(best, sweep.over)} gives {gives}: it {delivers}."
    return joined(opening, *standing(sweep, best, goal), how_chosen(stated, sweep))


def standing(sweep: Sweep, best: Point, goal: Goal) -> Iterator[str]:
    """Which other settings the evidence leaves in the running."""
    tied = [point for name, point in sweep.settings.items() if name in sweep.tied]
    ahead = [point for point in tied if badness(point, goal) < badness(best, goal)]
    close = [point for point in tied if badness(point, goal) >= badness(best, goal)]
    if close:
        yield f"On the goal, it is a close call with {_settings_in_words(close, sweep.over)}."
    if ahead:
        yield f"Using {_settings_in_words(ahead, sweep.over)} looks better, but may miss a limit."
    if tied:
        return
    others = [point for point in sweep.settings.values() if point.name != best.name]
    missing = [point for point in others if misses_a_limit(point)]
    if not others:
        yield "The data allows no other setting."
    elif not missing:
        yield "On the goal, it clearly beats every other setting."
    elif len(missing) < len(others):
        yield "On the goal, it clearly beats every other setting that could meet the limits."
    else:
        yield "Every other setting misses a limit."


def _settings_in_words(points: Sequence[Point], over: Over) -> str:
    words = [setting_in_words(point, over) for point in points]
    if len(words) > 2:
        return f"each of {len(words):,} other settings"
    return " or ".join(words)


def how_chosen(stated: Worksheet, sweep: Sweep) -> str | None:
    """The best of several settings is partly the luckiest, so it needs other tasks to confirm it."""
    noun = task_noun(stated)
    if len(sweep.settings) < 2:
        return None
    if sweep.holdout:
        tuning = noun.count(sweep.holdout.tuning_tasks)
        return (
            f"The best was picked on {tuning}, and {sweep.holdout.tasks:,} more are held out to confirm it."
        )
    return f"The best was picked on these same {noun.many}, so confirm it on new ones."
