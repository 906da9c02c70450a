"""How sure a choice is, said about the chosen option even where another leads."""

import math
from collections.abc import Iterator, Sequence

from worksheet import display
from worksheet.decision.budget import meets_every_limit, misses_a_stated_limit
from worksheet.decision.goals import badness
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
from worksheet.present.rounding import bound_money
from worksheet.schema.result import ArmResult, Money, Result, Verdict, value_of
from worksheet.schema.worksheet import Goal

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
    at_stake = money_at_stake(spot)
    said = [*_standing(spot, verdict), *at_stake]
    if not at_stake and verdict.most_to_lose is not None and verdict.goal:
        noun = task_noun(spot.stated)
        said.append(most_to_lose(verdict.most_to_lose, verdict.goal, spot.result.currency, noun))
    if spot.name == verdict.arm:
        said += _out_of_the_running(spot, verdict)
    notes = [Note(joined(*said, *_doubts(spot, verdict)), "How sure:")]
    if verdict.overridden:
        notes.append(Note(sentence(spot.stated.decision.override), "Override:"))
    return notes


def _standing(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    if spot.name == verdict.arm:
        yield from _as_leader(spot, verdict)
    elif spot.name in verdict.signable and verdict.arm:
        yield f"a close call. {_leads(spot, verdict.arm)}, but the evidence cannot separate them."
    elif spot.name in verdict.signable:
        yield "a judgement. No goal is set, so the evidence recommends no option."
    else:
        yield f"the evidence does not support it: it {_fault(spot, verdict)}."
        if verdict.arm:
            yield f"{_leads(spot, verdict.arm)}."


def _leads(spot: Spotlight, leader: str) -> str:
    lead = spot.lead_over(leader)
    if lead is None or lead >= 0:
        return f"{named(leader)} leads"
    return f"{named(leader)} leads by about {_in_a_period(spot, -lead)}"


def _in_a_period(spot: Spotlight, amount: float) -> str:
    return f"{display.stated_money(amount, spot.result.currency)} {spot.period.words}"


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


def _ruled_out(spot: Spotlight, verdict: Verdict) -> tuple[list[str], list[str], list[str]]:
    """The options that are beaten, those that miss a limit, and the quotes that would lose."""
    options = spot.result.arms
    tested = [name for name in verdict.ruled_out if options[name].basis == "measured"]
    missing = [name for name in tested if misses_a_stated_limit(options[name])]
    beaten = [name for name in tested if name not in missing]
    return beaten, missing, [name for name in verdict.ruled_out if name not in tested]


def _as_leader(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    beaten, missing, quotes = _ruled_out(spot, verdict)
    if verdict.tied:
        yield close_call(spot, verdict.tied)
    elif beaten:
        yield f"it clearly beats {names(beaten)}."
    elif missing:
        yield "it is the only measured option that meets every limit."
    elif quotes:
        yield "the evidence supports it."
    else:
        yield "it is the only option that can be deployed."


def _out_of_the_running(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    """The table marks those that miss a limit. Today's way is answered in money, where it can be."""
    beaten, _, quotes = _ruled_out(spot, verdict)
    outdone = _outdone(spot)
    beaten = [name for name in beaten if name != outdone]
    quotes = [name for name in quotes if name != outdone]
    if beaten and verdict.tied:
        yield f"The evidence rules out {names(beaten)}."
    if quotes:
        yield f"Even as {_bases(spot, quotes)}, {names(quotes)} would lose."


def _bases(spot: Spotlight, quotes: Sequence[str]) -> str:
    return " or ".join(dict.fromkeys(spot.result.arms[name].basis for name in quotes))


def better_on_paper(result: Result, leader: str, tied: Sequence[str], goal: Goal | None) -> list[str]:
    """The unmeasured options whose own figures beat the leader's. They never lead, but the call is not close."""
    if goal is None:
        return []
    quotes = [name for name in tied if result.arms[name].basis != "measured"]
    return [name for name in quotes if badness(result.arms[name], goal) < badness(result.arms[leader], goal)]


def close_call(spot: Spotlight, tied: Sequence[str]) -> str:
    """Who the leader cannot be separated from, and by how much it leads where that is one option."""
    opening, goal = f"a close call with {names(tied)}", spot.stated.budget.effective_goal
    if ahead := better_on_paper(spot.result, spot.name, tied, goal):
        said = f"{names(ahead)} would be better, as {_bases(spot, ahead)}."
        if rest := [name for name in tied if name not in ahead]:
            said += f" It is a close call with {names(rest)}."
        return said
    if len(tied) > 1 or goal is None:
        return f"{opening}."
    rival = spot.result.arms[tied[0]]
    if badness(rival, goal) < badness(spot.option, goal) and not meets_every_limit(rival):
        return f"{opening}, which looks better but may miss a limit."
    lead = spot.lead_over(tied[0])
    if lead and lead > 0 and tied[0] != spot.rival:
        return f"{opening}, which probably costs {_in_a_period(spot, lead)} more."
    return f"{opening}."


def _all_in_money(spot: Spotlight) -> Money | None:
    """The decision in money, if it is about this option and failures have a cost."""
    money = spot.result.money
    if money and money.arm == spot.name and spot.stated.budget.failure_cost is not None:
        return money
    return None


def _least_saving(spot: Spotlight) -> float | None:
    """The lower end of the term's saving against the rival, if it is sure to save at all."""
    money = _all_in_money(spot)
    if money and money.saving and money.saving.low and money.saving.low > 0:
        return money.saving.low
    return None


def _outdone(spot: Spotlight) -> str | None:
    """Today's way, if the option surely saves against it."""
    today = spot.stated.workflow.today
    if spot.rival == today and _least_saving(spot):
        return today
    return None


def money_at_stake(spot: Spotlight) -> list[str]:
    """The most that the option could lose to any other, and the least that it saves, all in."""
    money, currency, months = _all_in_money(spot), spot.result.currency, spot.period.months
    if not (money and months):
        return []
    said = []
    if money.regret and money.regret_to:
        rival, basis = named(money.regret_to), spot.result.arms[money.regret_to].basis
        if basis != "measured":
            rival += f" (as {basis})"
        most = bound_money(money.regret / months, currency, math.ceil)
        said.append(f"{rival} could be {most} a month cheaper.")
    if saving := _least_saving(spot):
        least = bound_money(saving / months, currency, math.floor)
        said.append(f"The saving against {spot.rival_words} is at least {least} a month.")
    return said


def _doubts(spot: Spotlight, verdict: Verdict) -> Iterator[str]:
    if spot.option.limits.get("do_nothing") == "unclear":
        yield "It may cost more than doing nothing."
    if verdict.arm_by_grader:
        yield grader_favoured(verdict.arm_by_grader)
    if spot.name in verdict.ruled_out:
        return  # What would settle the leaders' close call does nothing for this option.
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
    charges = {name: value_of(option.charge_per_pass) for name, option in spot.result.arms.items()}
    priced = [name for name, charge in charges.items() if charge]
    if spot.name not in priced:
        return None
    name = min(priced, key=lambda name: charges[name])
    if charges[name] >= charges[spot.name]:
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
