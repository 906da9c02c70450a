"""What has changed since the plan was locked, in words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate

from worksheet import display
from worksheet.patterns import regex
from worksheet.present.content import Note, Topic, joined, topic
from worksheet.schema.result import Change, LockStatus
from worksheet.schema.worksheet import Worksheet

_FIELDS = {
    "title": "the question",
    "workflow.receiver": "who receives the answers",
    "workflow.delivers": "what is delivered",
    "workflow.tasks_per_month": "the monthly volume",
    "workflow.months": "the term in months",
    "workflow.growth": "monthly growth",
    "workflow.today": "today’s option",
    "success.criterion": "the success rule",
    "success.scored_by": "the grader",
    "success.grader": "the kind of grader",
    "success.ambiguous": "the rule for partial answers",
    "budget.goal": "the goal",
    "budget.min_success": "the success needed",
    "budget.max_charge_per_pass": "the most per pass",
    "budget.max_charge_per_task": "the most per task",
    "budget.max_seconds": "the time limit in seconds",
    "budget.max_n": "the most attempts",
    "budget.failure_cost": "the cost of a failure",
    "budget.abstention_cost": "the cost of no answer",
    "uncertainty.confidence": "the confidence level",
    "uncertainty.tasks": "the number of tasks",
    "uncertainty.min_gain": "the smallest gain worth having",
    "uncertainty.spend": "the most for the evaluation",
    "uncertainty.holdout": "the share held out",
    "uncertainty.workload": "the source of the tasks",
    "uncertainty.limitations": "what is not covered",
}
_PARTS = {"n": "attempts", "runs": "data", "where": "filter on", "lines": "line", "assume": "assumed"}
_RATES = (
    "min_success",
    "confidence",
    "min_gain",
    "power",
    "holdout",
    "growth",
    "pass_rate",
    "yearly_increase",
)
_SUMS = (
    *("failure_cost", "abstention_cost", "max_charge_per_pass", "max_charge_per_task"),
    *("price", "minimum", "yearly_minimum", "input", "cached", "output"),
)
_OWNED = regex(r"(arms|offers)\.(.+?)\.([a-z_]+(?:\..*)?)", re.DOTALL)
_OWNERS = {"arms": "option", "offers": "offer"}
_GIST_LENGTH, _LONGEST_VALUE, _CONTEXT = 850, 80, 20  # characters


def lock_line(lock: LockStatus | None) -> Note | None:
    """One line, saying when the plan was locked, if it has not changed since."""
    if lock is None or lock.changes:
        return None
    return Note(f"{_when(lock)} Unchanged since.", "The plan")


def changes_topic(stated: Worksheet, lock: LockStatus | None) -> list[Topic]:
    """Each change with its old and new value. A crowded page lists the first few and counts the rest."""
    if lock is None or not lock.changes:
        return []
    opening, lines = f"It {_when(lock)} Since then:", list(_in_words(stated, lock.changes))
    shown = bisect_right(list(accumulate(map(len, lines))), _GIST_LENGTH)
    gist = joined(opening, *lines[:shown])
    if rest := len(lines) - shown:
        gist += f" The attached result has {display.plural(rest, 'more change')}."
    return topic("The plan has changed", [joined(opening, *lines)], [Note(gist)])


def _when(lock: LockStatus) -> str:
    said = "was locked"
    if lock.records > 1:
        said += f" {lock.records} times, and this version"
    said += f" on {lock.date}"
    if lock.data_existed:
        said += ", when run data already existed"
    return f"{said}."


def _in_words(stated: Worksheet, changes: Sequence[Change]) -> Iterator[str]:
    """An option that came or went is one change, however many fields it has. Every option has an `n`."""
    whole = {}
    for change in changes:
        owned = _OWNED.fullmatch(change.key)
        if owned and owned[1] == "arms" and owned[3] == "n" and None in (change.old, change.new):
            whole[owned[2]] = "added" if change.old is None else "removed"
    yield from (f"The option {name} was {how}." for name, how in whole.items())
    for change in changes:
        if not any(change.key.startswith(f"arms.{name}.") for name in whole):
            yield _old_and_new(change, _currency(stated, change.key))


def _field(key: str) -> str:
    if key in _FIELDS:
        return _FIELDS[key]
    if owned := _OWNED.fullmatch(key):
        section, name, field = owned.groups()
        return f"the {_OWNERS[section]} {name}’s {_key_in_words(field)}"
    return f"the {_key_in_words(key)}"


def _key_in_words(key: str) -> str:
    return " ".join(_PARTS.get(part, part.replace("_", " ")) for part in key.split("."))


def _currency(stated: Worksheet, key: str) -> str | None:
    """The currency of a field that is a sum of money."""
    if key.rpartition(".")[2] not in _SUMS:
        return None
    if key.startswith("budget."):
        return stated.budget.currency
    for name, offer in stated.offers.items():
        if key.startswith(f"offers.{name}."):
            return offer.currency or stated.budget.currency
    return None


def _old_and_new(change: Change, currency: str | None) -> str:
    field = display.capitalised(_field(change.key))
    old, new = _values(change, currency)
    if change.old is None:
        return f"{field} was set to {new}."
    if change.new is None:
        return f"{field}, {old}, was removed."
    return f"{field} went from {old} to {new}."


def _values(change: Change, currency: str | None) -> list[str]:
    """Long values start just before they part, or two that differ late would read the same."""
    texts = [change.old or "", change.new or ""]
    with suppress(ValueError):
        numbers = [float(text or 0) for text in texts]
        if change.key.rpartition(".")[2] in _RATES:
            return [display.stated_percent(number) for number in numbers]
        if currency:
            return [display.stated_money(number, currency) for number in numbers]
        return [f"{number:,.12g}" for number in numbers]
    differences = (at for at, (old, new) in enumerate(zip(*texts, strict=False)) if old != new)
    shared = next(differences, min(map(len, texts)))
    if max(map(len, texts)) <= _LONGEST_VALUE or shared <= _CONTEXT:
        return [f"“{display.clipped(text, _LONGEST_VALUE)}”" for text in texts]
    return [f"“…{display.clipped(text[shared - _CONTEXT :], _LONGEST_VALUE)}”" for text in texts]
