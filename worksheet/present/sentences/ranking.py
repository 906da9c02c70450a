"""The ranking of offers as a headline and a few sentences."""

from worksheet.decision.budget import falls_short, loses_to_nothing
from worksheet.decision.ranking import Standings
from worksheet.display import listing
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import amount, money_range, named, rate, rate_range, volume_words
from worksheet.present.sentences.comparison import comparison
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
    return Ranking(
        **dict(result),
        volume=standings.volume,
        goal=standings.goal,
        headline=headline,
        summary=summary,
        cheapest=standings.cheapest,
        head_to_head=[comparison(pair, stated.budget.currency) for pair in standings.head_to_head],
        curves=standings.curves,
    )


def _headline(standings: Standings, stated: Worksheet) -> str:
    best = standings.ranked[0]
    verb = "is" if best.values and not _level_with_the_best(standings) else "looks"
    headline = f"{named(best.name)} {verb} {_BEST[standings.goal]}"
    if standings.volume and standings.goal != "highest-success" and not _batches(standings):
        headline += f" at {task_noun(stated).count(standings.volume)} {volume_words(stated)}"
    headline += _mark(best)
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
    sentences = [f"The evidence cannot separate it from {listing(level, 3)}."] if level else []
    if falls_short(best.figures, stated.budget):
        within = [arm for arm in others if not falls_short(arm.figures, stated.budget)]
        if within:
            word = "best" if standings.goal == "highest-success" else "cheapest"
            sentences.append(
                f"The {word} that misses none is {_with_figure(within[0], standings.goal, stated)}."
            )
    elif others and not level:
        sentences.append(f"Next is {_with_figure(others[0], standings.goal, stated)}.")
    return sentences


def _other_volumes(standings: Standings, stated: Worksheet) -> list[str]:
    if batches := _batches(standings):
        return [f"The batch quote of {listing(batches, 3)} says nothing about another volume."]
    spans, volume = standings.cheapest, standings.volume
    if not volume or not spans or standings.goal == "highest-success":
        return []
    if len(spans) == 1:
        return ["Volume does not change which is cheapest."] if spans[0].to is None else []
    changes = _nearest_changes(spans, volume)
    if not changes:
        return []
    return [f"The lead passes to {' and to '.join(changes)} {task_noun(stated).many} {volume_words(stated)}."]


def _nearest_changes(spans: list[Span], volume: int) -> list[str]:
    here = next((index for index, span in enumerate(spans) if span.to is None or volume <= span.to), None)
    changes = []
    if here:
        changes.append(f"{named(spans[here - 1].arm)} below {spans[here].start:,}")
    if here is not None and here + 1 < len(spans):
        changes.append(f"{named(spans[here + 1].arm)} above {spans[here].to:,}")
    return changes


def _unranked(standings: Standings) -> list[str]:
    names = [named(arm.name) for arm in standings.arms if arm.figures.deployable and not arm.figures.rank]
    return [f"{listing(names, 3)} cannot be ranked."] if names else []


def _level_with_the_best(standings: Standings) -> list[str]:
    return [named(arm.name) for arm in standings.ranked[1:] if arm.figures.rank == 1]


def _batches(standings: Standings) -> list[str]:
    return [named(arm.name) for arm in standings.ranked if arm.tariff.quotes_a_batch]


def _with_figure(arm: EstimatedArm, goal: Goal, stated: Worksheet) -> str:
    if goal == "highest-success":
        figure = rate(arm.figures.delivered)
    elif goal == "lowest-total-cost":
        figure = amount(arm.figures.total_cost, stated.budget.currency)
    else:
        figure = amount(arm.figures.charge_per_pass, stated.budget.currency)
    return f"{named(arm.name)} at {figure}{_mark(arm)}"


def _mark(arm: EstimatedArm) -> str:
    return "" if arm.values else f", as {arm.figures.basis}"
