"""The ranking of offers as a headline and a few sentences."""

from worksheet.decision.budget import falls_short
from worksheet.display import listing, plural
from worksheet.estimate.assessed import Assessed
from worksheet.present.phrases import amount, money_range, named, rate
from worksheet.schema.result import Span
from worksheet.schema.worksheet import Budget


def ranking_in_words(
    priced: list[Assessed], arms: list[Assessed], cheapest: list[Span], volume: int | None, budget: Budget
) -> tuple[str, str]:
    """`priced` holds the arms that have a rank, cheapest first."""
    if not priced:
        return (
            "No arm can be ranked.",
            "A rank needs a charge and a delivered rate above zero, measured or quoted.",
        )
    best, currency = priced[0], budget.currency
    level = [named(arm.name) for arm in priced[1:] if arm.result.rank == 1]
    batches = [named(arm.name) for arm in priced if arm.tariff.quotes_a_batch]
    within = [arm for arm in priced if not falls_short(arm.result, budget)]
    headline = (
        f"{named(best.name)} {'is' if best.measurement and not level else 'looks'} cheapest per pass"
        + (f" at {plural(volume, 'task')} a month" if volume and not batches else "")
        + _mark(best)
        + ("." if best in within else ", but misses a limit.")
    )
    cost = money_range(best.result.charge_per_pass, currency)
    sentences = [
        f"It costs {cost} per passing answer and delivers one on {rate(best.result.delivered)} of tasks."
    ]
    if level:
        sentences.append(f"The evidence cannot separate it from {listing(level, 3)}.")
    if rival := next((arm for arm in (priced if best in within else within) if arm is not best), None):
        at = f"{named(rival.name)} at {amount(rival.result.charge_per_pass, currency)}{_mark(rival)}"
        if best not in within:
            sentences.append(f"The cheapest that misses none is {at}.")
        elif not level:
            sentences.append(f"Next is {at}.")
    if batches:
        sentences.append(f"The batch quote of {listing(batches, 3)} says nothing about another volume.")
    elif volume:
        sentences += _where_it_changes(cheapest, volume)
    if unranked := [named(arm.name) for arm in arms if arm.result.rank is None and arm.result.deployable]:
        sentences.append(f"{listing(unranked, 3)} cannot be ranked.")
    return headline, " ".join(sentences)


def _mark(arm: Assessed) -> str:
    return "" if arm.measurement else f", as {arm.result.basis}"


def _where_it_changes(cheapest: list[Span], volume: int) -> list[str]:
    here = next((index for index, span in enumerate(cheapest) if span.to is None or volume <= span.to), None)
    if here is None or len(cheapest) == 1:
        return ["Volume does not change which is cheapest."] if cheapest and cheapest[0].to is None else []
    changes = [
        f"{named(span.arm)} below {cheapest[here].start:,}" for span in cheapest[max(here - 1, 0) : here]
    ]
    changes += [f"{named(span.arm)} above {cheapest[here].to:,}" for span in cheapest[here + 1 : here + 2]]
    return [f"The lead passes to {' and to '.join(changes)} tasks a month."]
