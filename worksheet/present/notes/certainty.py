"""How sure a choice is, said about the chosen option even where another leads."""

from collections.abc import Iterator

from worksheet.decision.budget import meets_every_limit, misses_a_stated_limit
from worksheet.present.content import Note, joined, sentence
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import (
    BEST_AT,
    grader_favoured,
    most_to_lose,
    named,
    names,
    worth_settling,
    would_settle,
)
from worksheet.present.rounding import rough_money
from worksheet.schema.result import ArmResult, Verdict, value_of

_LIMITS = {
    "min_success": "passes too few",
    "max_charge_per_pass": "costs too much per pass",
    "max_n": "takes too many attempts",
    "do_nothing": "costs more than doing nothing",
}


def missed_limit(option: ArmResult) -> str | None:
    """The first limit that the option misses, as a predicate: `passes too few`."""
    for limit, status in option.limits.items():
        if status == "missed":
            return _LIMITS.get(limit, "misses a limit")
    return None


def how_sure(spot: Spotlight, verdict: Verdict) -> list[Note]:
    """Where the option stands, the most that it could lose, and what would settle any doubt."""
    said = [*_standing(spot, verdict), _most_to_lose(spot, verdict), *_doubts(spot, verdict)]
    notes = [Note(joined(*said), "How sure:")]
    if verdict.overridden:
        notes.append(Note(sentence(spot.stated.decision.override), "Override:"))
    return notes


def _standing(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    if spot.name == verdict.arm:
        yield from _as_leader(spot, verdict)
    elif spot.name in verdict.signable and verdict.arm:
        yield f"a close call. {named(verdict.arm)} leads, but the evidence cannot separate them."
    elif spot.name in verdict.signable:
        yield "a judgement. No goal is set, so the evidence recommends no option."
    else:
        yield f"the evidence does not support it: it {_fault(spot, verdict)}."
        if verdict.arm:
            yield f"{named(verdict.arm)} leads."


def _fault(spot: Spotlight, verdict: Verdict) -> str:
    if spot.option.basis != "measured":
        return "was not measured"
    if missed := missed_limit(spot.option):
        return missed
    if spot.name in verdict.ruled_out:
        return "is clearly beaten"
    if not meets_every_limit(spot.option):
        return "may miss a limit"
    return "lacks a figure that the goal needs"


def _as_leader(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    options = spot.result.arms
    tested = [name for name in verdict.ruled_out if options[name].basis == "measured"]
    missing = [name for name in tested if misses_a_stated_limit(options[name])]
    beaten = [name for name in tested if name not in missing]
    quotes = [name for name in verdict.ruled_out if name not in tested]
    if verdict.tied and beaten:
        yield f"a close call. It clearly beats {names(beaten)}, but not {names(verdict.tied, 'or')}."
    elif verdict.tied:
        yield f"a close call with {names(verdict.tied)}."
    elif beaten:
        yield f"it clearly beats {names(beaten)}."
    elif missing or quotes:
        yield "the evidence supports it."
    else:
        yield "it is the only option that can be deployed."
    if missing:
        yield f"{names(missing)} {'misses' if len(missing) == 1 else 'miss'} a limit."
    if quotes:
        yield f"{names(quotes)} would lose even as quoted."


def _most_to_lose(spot: Spotlight, verdict: Verdict) -> str | None:
    """Said only while a rival may be better; otherwise, the least that the option saves."""
    money, currency, months = spot.result.money, spot.result.currency, spot.period.months
    if money and months and money.arm == spot.name and spot.stated.budget.failure_cost is not None:
        if money.regret and money.regret > 0:
            most = rough_money(money.regret / months, currency, 2)
            return f"It could cost up to {most} a month more than the best, all in."
        if money.saving and money.saving.low and money.saving.low > 0:
            least = rough_money(money.saving.low / months, currency, 2)
            return f"It saves at least {least} a month against {spot.rival_words}."
    if verdict.most_to_lose is None or verdict.goal is None:
        return None
    return most_to_lose(verdict.most_to_lose, verdict.goal, currency, task_noun(spot.stated))


def _doubts(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    if spot.option.limits.get("do_nothing") == "unclear":
        yield "It may cost more than doing nothing."
    if verdict.arm_by_grader:
        yield grader_favoured(verdict.arm_by_grader)
    if unmeasured := [name for name in verdict.tied if spot.result.arms[name].basis != "measured"]:
        yield f"To settle it, measure {names(unmeasured)}."
    if verdict.worth:
        yield worth_settling(verdict.worth, verdict.more_labels, spot.result.currency, task_noun(spot.stated))
    elif more := would_settle(verdict.more_tasks, verdict.more_labels, task_noun(spot.stated)):
        yield more
    elif verdict.tied and not unmeasured:
        yield f"More {task_noun(spot.stated).many} are unlikely to settle it."


def why_not_the_cheapest(spot: Spotlight, verdict: Verdict | None) -> str | None:
    """Why an option wins although another has the lower charge per pass."""
    charges = {
        name: charge for name, option in spot.result.arms.items() if (charge := option.charge_per_pass)
    }
    priced = [name for name, charge in charges.items() if charge.value]
    name = min(priced, key=lambda name: value_of(charges[name]), default=None)
    if name is None or spot.name not in priced or value_of(charges[name]) >= value_of(charges[spot.name]):
        return None
    cheapest, opening = spot.result.arms[name], f"{named(name)} is cheaper per pass, but"
    if cheapest.basis != "measured":
        return f"{opening} only as {cheapest.basis}."
    if missed := missed_limit(cheapest):
        return f"{opening} {missed}."
    if cheapest.total_cost and value_of(cheapest.total_cost) > value_of(spot.option.total_cost):
        return f"{opening} its failures make it dearer all in."
    if not meets_every_limit(cheapest):
        return f"{opening} may miss a limit."
    if verdict and verdict.goal == "highest-success" and spot.name == verdict.arm:
        return f"{opening} the goal is {BEST_AT[verdict.goal]}."
    return None
