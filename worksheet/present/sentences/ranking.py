"""The ranking of offers as a headline and a few sentences."""

from worksheet.decision.budget import falls_short, loses_to_nothing
from worksheet.decision.goals import goal_figure
from worksheet.decision.ranking import Standings
from worksheet.display import listing
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import (
    amount,
    money_range,
    named,
    rate,
    rate_range,
    unless_measured,
    volume_words,
)
from worksheet.present.sentences.comparison import comparison
from worksheet.present.spans import neighbours
from worksheet.schema.result import Result, Span
from worksheet.schema.views import Ranking
from worksheet.schema.worksheet import Goal, Worksheet

_BEST: dict[Goal, str] = {
    "lowest-charge-per-pass": "cheapest per pass",
    "lowest-total-cost": "cheapest all in",
    "highest-success": "best at passing",
}


def ranking_of(result: Result, standings: Standings, stated: Worksheet) -> Ranking:
    """The standings as `compare` gives them. `result` holds the same arms."""
    headline = "No option can be ranked."
    summary = "A rank needs a charge and a delivered rate above zero, measured or quoted."
    if standings.ranked:
        headline = _headline(standings, stated)
        sentences = [
            _figures_of_the_best(standings, stated),
            *_rivals(standings, stated),
            *_other_volumes(standings, stated),
            *_unranked(standings),
        ]
        summary = " ".join(sentences)
    currency, noun = stated.budget.currency, task_noun(stated)
    return Ranking(
        **dict(result),
        volume=standings.volume,
        goal=standings.goal,
        headline=headline,
        summary=summary,
        cheapest=standings.cheapest,
        head_to_head=[comparison(pair, currency, noun) for pair in standings.head_to_head],
        curves=standings.curves,
    )


def _headline(standings: Standings, stated: Worksheet) -> str:
    best = standings.ranked[0]
    is_clear = best.values and not _level_with_the_best(standings)
    verb = "is" if is_clear else "looks"
    headline = f"{named(best.name)} {verb} {_BEST[standings.goal]}"
    if standings.volume and standings.goal != "highest-success" and not _batches(standings):
        headline += f" at {task_noun(stated).count(standings.volume)} {volume_words(stated)}"
    headline += unless_measured(best.figures)
    if not falls_short(best.figures, stated.budget):
        return f"{headline}."
    if loses_to_nothing(best.figures, stated.budget):
        return f"{headline}, but costs more than doing nothing."
    return f"{headline}, but misses a limit."


def _figures_of_the_best(standings: Standings, stated: Worksheet) -> str:
    best, currency = standings.ranked[0].figures, stated.budget.currency
    share = f"{rate(best.delivered)} of {task_noun(stated).many}"
    if standings.goal == "highest-success":
        return f"It delivers a passing answer on {rate_range(best.delivered)} of {task_noun(stated).many}."
    if standings.goal == "lowest-total-cost":
        cost = f"{money_range(best.total_cost, currency)} per {task_noun(stated).one}"
        return f"It costs {cost}, failures included, and delivers a passing answer on {share}."
    return f"It costs {money_range(best.charge_per_pass, currency)} per passing answer and delivers one on {share}."


def _rivals(standings: Standings, stated: Worksheet) -> list[str]:
    best, *others = standings.ranked
    level = _level_with_the_best(standings)
    sentences = []
    if level:
        sentences.append(f"The evidence cannot separate it from {listing(level, 3)}.")
    if falls_short(best.figures, stated.budget):
        within = [arm for arm in others if not falls_short(arm.figures, stated.budget)]
        if within:
            word = "best" if standings.goal == "highest-success" else "cheapest"
            rival = _with_figure(within[0], standings.goal, stated)
            sentences.append(f"The {word} that misses none is {rival}.")
    elif others and not level:
        sentences.append(f"Next is {_with_figure(others[0], standings.goal, stated)}.")
    return sentences


def _other_volumes(standings: Standings, stated: Worksheet) -> list[str]:
    if batches := _batches(standings):
        return [f"The batch quote of {listing(batches, 3)} says nothing about another volume."]
    spans, volume = standings.cheapest, standings.volume
    if not volume or not spans or standings.goal == "highest-success":
        return []
    if len(spans) == 1 and spans[0].to is None:
        return ["Volume does not change which is cheapest."]
    changes = _nearest_changes(spans, volume)
    if not changes:
        return []
    return [f"The lead passes to {' and to '.join(changes)} {task_noun(stated).many} {volume_words(stated)}."]


def _nearest_changes(spans: list[Span], volume: int) -> list[str]:
    below, own, above = neighbours(spans, volume)
    changes = []
    if own and below:
        changes.append(f"{named(below.arm)} below {own.start:,}")
    if own and above:
        changes.append(f"{named(above.arm)} above {own.to:,}")
    return changes


def _unranked(standings: Standings) -> list[str]:
    names = [named(arm.name) for arm in standings.arms if arm.figures.deployable and not arm.figures.rank]
    if not names:
        return []
    return [f"{listing(names, 3)} cannot be ranked."]


def _level_with_the_best(standings: Standings) -> list[str]:
    return [named(arm.name) for arm in standings.ranked[1:] if arm.figures.rank == 1]


def _batches(standings: Standings) -> list[str]:
    return [named(arm.name) for arm in standings.ranked if arm.tariff.quotes_a_batch]


def _with_figure(arm: EstimatedArm, goal: Goal, stated: Worksheet) -> str:
    if goal == "highest-success":
        figure = rate(arm.figures.delivered)
    else:
        figure = amount(goal_figure(arm.figures, goal), stated.budget.currency)
    return f"{named(arm.name)} at {figure}{unless_measured(arm.figures)}"
