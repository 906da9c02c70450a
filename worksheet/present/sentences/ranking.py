"""The ranking of offers as a headline and a few sentences."""

from worksheet.decision.budget import falls_short
from worksheet.decision.ranking import Standings
from worksheet.display import listing, plural
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.present.phrases import amount, money_range, named, rate
from worksheet.present.sentences.comparison import comparison
from worksheet.schema.result import Result, Span
from worksheet.schema.views import Ranking
from worksheet.schema.worksheet import Budget


def ranking_of(result: Result, standings: Standings, budget: Budget) -> Ranking:
    """The standings as `compare` gives them. `result` holds the same arms."""
    headline, summary = _in_words(
        standings.ranked, standings.arms, standings.cheapest, standings.volume, budget
    )
    return Ranking(
        **dict(result),
        volume=standings.volume,
        headline=headline,
        summary=summary,
        cheapest=standings.cheapest,
        head_to_head=[comparison(pair, budget.currency) for pair in standings.head_to_head],
        curves=standings.curves,
    )


def _in_words(
    priced: list[EstimatedArm],
    arms: list[EstimatedArm],
    cheapest: list[Span],
    volume: int | None,
    budget: Budget,
) -> tuple[str, str]:
    """`priced` holds the arms that have a rank, cheapest first."""
    if not priced:
        return (
            "No arm can be ranked.",
            "A rank needs a charge and a delivered rate above zero, measured or quoted.",
        )
    best, currency = priced[0], budget.currency
    level = [named(arm.name) for arm in priced[1:] if arm.figures.rank == 1]
    batches = [named(arm.name) for arm in priced if arm.tariff.quotes_a_batch]
    within = [arm for arm in priced if not falls_short(arm.figures, budget)]
    headline = (
        f"{named(best.name)} {'is' if best.values and not level else 'looks'} cheapest per pass"
        + (f" at {plural(volume, 'task')} a month" if volume and not batches else "")
        + _mark(best)
        + ("." if best in within else ", but misses a limit.")
    )
    cost = money_range(best.figures.charge_per_pass, currency)
    sentences = [
        f"It costs {cost} per passing answer and delivers one on {rate(best.figures.delivered)} of tasks."
    ]
    if level:
        sentences.append(f"The evidence cannot separate it from {listing(level, 3)}.")
    if rival := next((arm for arm in (priced if best in within else within) if arm is not best), None):
        at = f"{named(rival.name)} at {amount(rival.figures.charge_per_pass, currency)}{_mark(rival)}"
        if best not in within:
            sentences.append(f"The cheapest that misses none is {at}.")
        elif not level:
            sentences.append(f"Next is {at}.")
    if batches:
        sentences.append(f"The batch quote of {listing(batches, 3)} says nothing about another volume.")
    elif volume:
        sentences += _where_it_changes(cheapest, volume)
    if unranked := [named(arm.name) for arm in arms if arm.figures.rank is None and arm.figures.deployable]:
        sentences.append(f"{listing(unranked, 3)} cannot be ranked.")
    return headline, " ".join(sentences)


def _mark(arm: EstimatedArm) -> str:
    return "" if arm.values else f", as {arm.figures.basis}"


def _where_it_changes(cheapest: list[Span], volume: int) -> list[str]:
    here = next((index for index, span in enumerate(cheapest) if span.to is None or volume <= span.to), None)
    if here is None or len(cheapest) == 1:
        return ["Volume does not change which is cheapest."] if cheapest and cheapest[0].to is None else []
    changes = [
        f"{named(span.arm)} below {cheapest[here].start:,}" for span in cheapest[max(here - 1, 0) : here]
    ]
    changes += [f"{named(span.arm)} above {cheapest[here].to:,}" for span in cheapest[here + 1 : here + 2]]
    return [f"The lead passes to {' and to '.join(changes)} tasks a month."]
