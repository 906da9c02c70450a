"""What the figures rest on: the tasks, the success rule, the grader, and how the data was read."""

from collections.abc import Iterator

from worksheet import display
from worksheet.present.content import Note, Topic, joined, sentence, topic
from worksheet.present.figures.entries import rate_entry
from worksheet.present.figures.prices import offer_of
from worksheet.present.notes.changes import lock_line
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import named
from worksheet.schema.arm import Assumptions, Claim
from worksheet.schema.result import ArmResult, LeftOut, Result, value_of
from worksheet.schema.worksheet import Worksheet

_GRADERS = {"code": "code", "people": "people", "model": "an AI model"}
_DELIVERS = {
    "answer": "Giving no answer is a failure.",
    "answer-or-abstention": "",
    "pool": "They get every attempt, to choose from.",
}
_CLAIMS = {
    "delivered": "{rate}",
    "pass@1": "{rate} as Pass@1, the rate of one attempt",
    "oracle": "{rate} as an oracle rate, which is not delivered",
    "mean-score": "a mean score of {figure}, which is not a pass rate",
    "elo": "an Elo rating of {figure}, which is not a pass rate",
    "net-improvement": "a net improvement of {figure}, which is not a pass rate",
}
# Which column is which changes no figure if it is right, so it is left to the appendix.
_PLUMBING = ("columns", "systems", "format", "encoding", "join")
_MOST_NAMES = 4


def basis_topic(stated: Worksheet, result: Result, subject: str | None) -> list[Topic]:
    """All that a signer must know of where the figures came from."""
    notes = [
        _tasks(stated, result),
        *_weighting(stated, result),
        *success_rule(stated),
        _grader(stated, result, subject),
        *(Note(display.quoted(read.text)) for read in result.read_as if read.key not in _PLUMBING),
        left_out_note(result.left_out, result.currency),
        *_gaps(stated, result),
        *_unknowns(result),
        _exchange_rates(stated, result),
        *_assumptions(stated, result),
        *_claims(stated, result),
        limitations_note(stated),
        lock_line(result.lock),
    ]
    return topic("What this rests on", notes)


def limitations_note(stated: Worksheet) -> Note | None:
    """What the worksheet says that the figures do not cover."""
    if not stated.uncertainty.limitations:
        return None
    return Note(sentence(stated.uncertainty.limitations), "Limitations:", restated=True)


def _task_count(stated: Worksheet, result: Result) -> str | None:
    """`300 tickets`, or a range if the options were measured on different numbers."""
    sizes = sorted({option.tasks for option in result.arms.values() if option.tasks})
    if not sizes:
        return None
    most = task_noun(stated).count(sizes[-1])
    if len(sizes) == 1:
        return most
    return f"{sizes[0]:,} to {most}"


def _tasks(stated: Worksheet, result: Result) -> Note | None:
    count, text = _task_count(stated, result), sentence(stated.uncertainty.workload)
    if stated.uncertainty.public_tasks:
        text = joined(text, "They are public, so a model may have trained on them.")
    if text:
        return Note(text, f"{count or task_noun(stated).heading}:", restated=True)
    if count:
        return Note("were measured.", count, restated=True)
    return None


def _weighting(stated: Worksheet, result: Result) -> Iterator[Note]:
    if held := result.holdout:
        tuned = task_noun(stated).count(held.tuning_tasks)
        text = f"the figures are for these {held.tasks:,} alone; {tuned} were kept for tuning."
        yield Note(text, "Held out:")
    if mix := stated.workflow.mix:
        shares = (f"{segment} {display.stated_percent(share)}" for segment, share in mix.items())
        yield Note(f"{display.listing(shares, 12)}.", "Weighted to our mix:")


def success_rule(stated: Worksheet) -> Iterator[Note]:
    """Who receives an answer, and what makes it a pass."""
    flow, success = stated.workflow, stated.success
    if flow.receiver:
        yield Note(joined(sentence(flow.receiver), _DELIVERS[flow.delivers]), "Answers go to:", restated=True)
    if success.criterion or success.ambiguous:
        yield Note(joined(sentence(success.criterion), sentence(success.ambiguous)), "A pass:", restated=True)


def _grader(stated: Worksheet, result: Result, subject: str | None) -> Note | None:
    kind = result.grader or stated.success.grader
    check = _audit(result, subject)
    is_audited = check is not None
    if not is_audited and kind in (None, "model") and any(option.tasks for option in result.arms.values()):
        check = "The grader was not checked."
    who = joined("Graded by", _GRADERS.get(kind or ""))
    if scorer := stated.success.scored_by:
        return Note(joined(sentence(scorer), check), f"{who}:", restated=not is_audited)
    if kind:
        return Note(check or "", f"{who}.", restated=not is_audited)
    if check:
        return Note(check, restated=not is_audited)
    return None


def _audit(result: Result, subject: str | None) -> str | None:
    """Options can share answers, so counts are never summed. Those of the subject come first."""
    audits = {name: option.audit for name, option in result.arms.items() if option.audit}
    if not audits:
        return None
    counts = {
        name: f"{audits[name].wrong:,} of {audits[name].answers:,}"
        for name in sorted(audits, key=lambda name: name != subject)
    }
    if len(set(counts.values())) == 1:
        found = f"{next(iter(counts.values()))} answers"
        if len(counts) > 1:
            found += " for each option"
    else:
        each = (f"{count} answers by {named(name)}" for name, count in counts.items())
        found = display.listing(each, 3)
    return (
        f"People checked the grader and found it wrong on {found}; the figures allow for that, "
        "assuming that each was drawn at random and really checked."
    )


def left_out_note(left_out: list[LeftOut], currency: str) -> Note | None:
    """The run data that is no part of the figures, and why."""
    if not left_out:
        return None
    by_reason: dict[str, list[LeftOut]] = {}
    for part in left_out:
        by_reason.setdefault(part.why, []).append(part)
    said = (_left_out_for(why, parts, currency) for why, parts in by_reason.items())
    return Note(sentence(display.quoted("; ".join(said))), "Left out:")


def _left_out_for(why: str, parts: list[LeftOut], currency: str) -> str:
    details = []
    if rows := sum(part.rows or 0 for part in parts):
        details.append(display.plural(rows, "row"))
    if charge := sum(part.charge or 0 for part in parts):
        details.append(display.exact_money(charge, currency))
    what = display.listing(dict.fromkeys(part.what for part in parts), _MOST_NAMES)
    return f"{what} ({joined(*details, why, by=', ')})"


def _gaps(stated: Worksheet, result: Result) -> Iterator[Note]:
    noun, options = task_noun(stated), result.arms
    missing = [
        f"{option.missing_tasks:,} for {named(name)}"
        for name, option in options.items()
        if option.missing_tasks
    ]
    if missing:
        yield Note(f"{noun.heading} with no record count as failed: {display.listing(missing, _MOST_NAMES)}.")
    if any(source.graded == "sample" for source in stated.runs_of_arms):
        yield Note(
            "Only some answers were graded. They are taken as a random sample, and no blank as a failure."
        )
    if fills := dict.fromkeys(_fills(stated)):
        yield Note(f"{display.listing(fills, _MOST_NAMES)}.", "Assumed where blank:", restated=True)
    if (limit := stated.budget.max_charge_per_task) is not None:
        most = display.stated_money(limit, result.currency)
        yield Note(f"An answer that costs over {most} is not delivered.", restated=True)


def _fills(stated: Worksheet) -> Iterator[str]:
    for source in stated.runs_of_arms:
        for part in source.parts:
            yield from (display.clipped(f"{key} = {value}", 60) for key, value in part.fill.items())


def _unknowns(result: Result) -> Iterator[Note]:
    """Figures that the data cannot give. A blocker has said why, where the budget needs a charge."""
    blocked = {found.arm for found in result.findings if found.code == "charge-unknown"}
    causes: dict[str, list[str]] = {}
    for name, option in result.arms.items():
        if option.charge_unknown and option.deployable and name not in blocked:
            causes.setdefault(option.charge_unknown, []).append(name)
    for cause, names in causes.items():
        lead = f"No charge for {display.listing(names, _MOST_NAMES)}:"
        yield Note(sentence(display.quoted(cause)), lead, optional=True)
    measured = [option for option in result.arms.values() if option.tasks]
    known = {
        "time": any(option.seconds.p95 is not None for option in measured),
        "token use": any(option.usage.input_tokens or option.usage.output_tokens for option in measured),
    }
    absent = [word for word, is_known in known.items() if not is_known]
    if measured and absent:
        text = f"{display.capitalised(' and '.join(absent))}: {display.UNKNOWN}."
        yield Note(text, restated=True)


def _exchange_rates(stated: Worksheet, result: Result) -> Note | None:
    """Prices stand in the vendor's currency and bills in ours, so the page must say what links them."""
    quoted_in = {offer.currency for name in result.arms if (offer := offer_of(stated, name))}
    rates = [
        f"{display.stated_money(1, currency)} is {display.stated_money(rate, result.currency)}"
        for currency, rate in stated.budget.exchange.items()
        if currency in quoted_in and currency != result.currency
    ]
    if not rates:
        return None
    return Note(f"{display.listing(rates, 12)}, held fixed.", "Exchange:", restated=True)


def _assumptions(stated: Worksheet, result: Result) -> Iterator[Note]:
    for name, option in result.arms.items():
        if option.basis != "assumed":
            continue
        assume = stated.arms[name].assume
        if assume and (said := _assumed(assume, option)):
            yield Note(f"{'; '.join(said)}.", f"Assumed for {name}:", optional=True, restated=True)


def _assumed(assume: Assumptions, option: ArmResult) -> list[str]:
    rates = {
        "one attempt passes": assume.pass_rate,
        "the selector finds a pass that is there": assume.selector_accuracy,
        "a row is billable": assume.billable_share,
    }
    if assume.pass_rate == value_of(option.delivered):  # The table already shows it.
        del rates["one attempt passes"]
    said = [
        f"{what} {display.stated_percent(rate)} of the time"
        for what, rate in rates.items()
        if rate is not None
    ]
    return said + [f"{column} {value} an attempt" for column, value in assume.usage.items()]


def _claims(stated: Worksheet, result: Result) -> Iterator[Note]:
    """A claim that a warning already disputes is not said twice."""
    disputed = {found.arm for found in result.findings if found.code == "claim-differs"}
    for name, option in result.arms.items():
        if name in stated.arms and name not in disputed and (claim := stated.arms[name].claim):
            yield claim_note(name, claim, option)


def claim_note(name: str, claim: Claim, option: ArmResult) -> Note:
    """A quoted figure, named for what it is, with its source and what was measured."""
    text = _CLAIMS[claim.metric].format(rate=display.stated_percent(claim.value), figure=f"{claim.value:g}")
    origin = joined(*_origin(claim), by=", ")
    if origin:
        text += f" ({origin})"
    said = joined(text, _measured(claim, option), by="; ")
    return Note(f"{said}.", f"{name} claims", optional=True)


def _origin(claim: Claim) -> Iterator[str]:
    if claim.source:
        yield claim.source
    if claim.n:
        yield f"N = {claim.n:,}"
    if claim.tasks:
        yield display.plural(claim.tasks, "task")
    if claim.run_by:
        yield f"run by {claim.run_by}"
    if claim.version:
        yield f"version {claim.version}"


def _measured(claim: Claim, option: ArmResult) -> str:
    if not option.tasks:
        return "not measured"
    rates = {"delivered": option.delivered, "pass@1": option.pass_at_1, "oracle": option.oracle}
    rate = rates.get(claim.metric)
    if rate is None or (claim.metric == "oracle" and (claim.n or option.n) != option.n):
        return ""
    return f"measured {rate_entry(rate).text}"
