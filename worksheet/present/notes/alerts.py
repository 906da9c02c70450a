"""What stands just under the top block: blockers, accepted doubts, warnings and changes to the plan."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from worksheet import display
from worksheet.findings import Finding
from worksheet.present.content import Note, Topic, joined, sentence, topic
from worksheet.present.figures.prices import quotes_a_batch
from worksheet.present.notes.changes import changes_topic
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import named, volume_words
from worksheet.schema.result import Result
from worksheet.schema.worksheet import Worksheet

# A code that does not explain itself once its hyphens are spaces.
_NAMES = {
    "oracle-choice": "the chosen option cannot be deployed",
    "label-leak": "a selector sees the answers",
    "near-leak": "a selector may see the answers",
    "threshold-scale": "a threshold’s scale is in doubt",
    "task-count": "task count differs from the plan",
    "incomplete": "worksheet incomplete",
    "claim-differs": "a claim differs from the data",
    "selector-hurts": "a selector does worse than none",
    "order-effect": "attempt order predicts passing",
    "segment-reversal": "a task type reverses the result",
    "costly-task": "one task carries much of the charge",
    "mixed-models": "several models or tiers under one price",
    "price-unit": "a price’s unit is in doubt",
}


def alerts(stated: Worksheet, result: Result, *, without: Iterable[str] = ()) -> list[Topic]:
    """All that qualifies the top block, less the findings whose codes are in `without`."""
    hidden = {"plan-changed", *without}  # The changes have a topic of their own.
    findings = [found for found in result.findings if found.code not in hidden]
    return [*finding_topics(findings), *changes_topic(stated, result.lock)]


def scope_notes(stated: Worksheet, result: Result) -> Iterator[Note]:
    """Where the figures hold for less than a reader would take them to."""
    changed = []
    if "volume" in result.what_if:
        changed.append(f"{task_noun(stated).count(result.what_if['volume'])} {volume_words(stated)}")
    if "failure_cost" in result.what_if:
        changed.append(f"{display.stated_money(result.what_if['failure_cost'], result.currency)} a failure")
    if changed:
        yield Note(f"these figures are for {' and '.join(changed)}, in place of the worksheet’s.", "What if:")
    if batches := [named(name) for name in result.arms if quotes_a_batch(stated, name)]:
        text = f"the price of {display.listing(batches)} holds for this batch alone, not for a month or a contract."
        yield Note(text, "Scope:")


def finding_topics(findings: Sequence[Finding]) -> list[Topic]:
    """The findings by level. Only blockers give a remedy, since they appear on drafts, which the author reads."""
    blockers = [found for found in findings if found.level != "warning"]
    accepted = [found for found in findings if found.accepted]
    warnings = [found for found in findings if found.level == "warning" and not found.accepted]
    return [
        *topic("To put right", (display.quoted(found.message) for found in blockers), _by_name(blockers)),
        *topic("Accepted", _accepted(accepted)),
        *topic("Warning", (display.quoted(found.cause) for found in warnings), _by_name(warnings)),
    ]


def _accepted(findings: Sequence[Finding]) -> Iterator[str]:
    """One line for each kind, since one reason covers them all."""
    by_code: dict[str, list[Finding]] = {}
    for found in findings:
        by_code.setdefault(found.code, []).append(found)
    for first, *others in by_code.values():
        said = display.quoted(first.cause)
        if others:
            said += f" ({len(others):,} more like it.)"
        yield joined(said, f"Our reason: {sentence(first.accepted)}")


def _by_name(findings: Sequence[Finding]) -> list[Note]:
    names = []
    for code, count in Counter(found.code for found in findings).items():
        name = _NAMES.get(code, code.replace("-", " "))
        if count > 1:
            name += f" ({count:,})"
        names.append(name)
    return [Note(sentence("; ".join(names)))]
