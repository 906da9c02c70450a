"""Sections that several pages share: the task, the evidence behind the figures, and the warnings."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from worksheet import display
from worksheet.findings import Finding
from worksheet.present import phrases
from worksheet.present.cells import rate_places
from worksheet.present.content import Detail, Note, Section, joined, quoted, section, sentence
from worksheet.schema.arm import Claim
from worksheet.schema.result import ArmResult, Result, Span
from worksheet.schema.views import Plan
from worksheet.schema.worksheet import Worksheet

_DELIVERS = {
    "answer": "one answer for each task; returning none is a failure",
    "answer-or-abstention": "one answer for each task, or none if the system abstains",
    "pool": "every candidate, to choose from",
}
_CLAIMS = {
    "delivered": "{rate} as the delivered rate",
    "pass@1": "{rate} as Pass@1, the rate of one attempt",
    "oracle": "{rate} as an oracle rate: a pass among several attempts, not a delivered one",
    "mean-score": "a mean score of {figure}, which is not a pass rate",
    "elo": "an Elo rating of {figure}: a standing against others, not a pass rate",
    "net-improvement": "a net improvement of {figure}: wins less losses, not a pass rate",
}
# A code that does not explain itself once its hyphens are spaces.
_NAMES = {
    "oracle-choice": "the chosen arm cannot be deployed",
    "label-leak": "a selector sees the answers",
    "task-count": "task count differs from the plan",
    "incomplete": "worksheet incomplete",
    "claim-differs": "a claim differs from the data",
    "selector-hurts": "a selector does worse than none",
    "order-effect": "attempt order predicts passing",
    "segment-reversal": "a task type reverses the result",
    "costly-task": "one task carries much of the charge",
    "mixed-models": "several models under one price",
}


def most(detail: Detail) -> int:
    """How many items a list names before it says `and 5 more`."""
    return (2, 3, 4, 6, 12)[detail]


def task_section(stated: Worksheet) -> list[Section]:
    flow, success = stated.workflow, stated.success
    return section(
        "Task and success rule",
        [
            Note(f"{sentence(flow.receiver)} Output: {_DELIVERS[flow.delivers]}.", "Receiver:")
            if flow.receiver
            else None,
            Note(joined(sentence(success.criterion), sentence(success.ambiguous)), "A pass:")
            if success.criterion or success.ambiguous
            else None,
            Note(sentence(success.scored_by), "Graded by:") if success.scored_by else None,
        ],
    )


def evidence_section(stated: Worksheet, result: Result, detail: Detail) -> list[Section]:
    doubt = stated.uncertainty
    return section(
        "Evidence and limitations",
        [
            Note(sentence(doubt.workload), "Tasks:") if doubt.workload else None,
            Note(sentence(doubt.limitations), "Limitations:") if doubt.limitations else None,
            "The tasks are public, so a model may have trained on them and may do worse on new ones."
            if doubt.public_tasks
            else None,
            joined(*_coverage(result, detail), *_gaps(stated, result, detail), _grading(result, detail)),
            *_unknown_charges(result, detail),
            *_assumptions(stated, result, detail),
            *_claims(stated, result, detail),
        ],
    )


def _coverage(result: Result, detail: Detail) -> Iterator[str]:
    arms = result.arms.values()
    if sampled := [name for name, arm in result.arms.items() if arm.sampled]:
        yield f"For {display.listing(sampled, most(detail))}, a sample of draws stands in, within 0.3 points."
    measured = [arm for arm in arms if arm.tasks]
    absent = [
        word
        for word, known in (
            ("time", any(arm.seconds.p95 is not None for arm in measured)),
            (
                "token use",
                any((arm.usage.input_tokens, arm.usage.output_tokens) != (None, None) for arm in measured),
            ),
        )
        if not known
    ]
    if measured and absent:
        yield f"{' and '.join(absent).capitalize()}: {display.UNKNOWN}."


def _gaps(stated: Worksheet, result: Result, detail: Detail) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for name, arm in result.arms.items():
        alike.setdefault(_statuses(arm), []).append(name)
    faults = [f"{how} in {display.listing(names, most(detail))}" for how, names in alike.items() if how]
    if faults and detail >= Detail.SHORT:
        yield f"Broken attempts are counted and charged: {_series(faults, detail)}."
    elif faults:
        yield "Broken attempts are counted and charged."
    if missing := [
        f"{arm.missing_tasks:,} in {name}" for name, arm in result.arms.items() if arm.missing_tasks
    ]:
        yield f"Tasks with no record count as failed: {display.listing(missing, most(detail))}."
    sources = [source for arm in stated.arms.values() if (source := stated.runs_of(arm))]
    fills = [
        display.clipped(f"{key} = {value}", 60) for source in sources for key, value in source.fill.items()
    ]
    if fills:
        yield f"Assumed where the data is blank: {display.listing(dict.fromkeys(fills), 2 * most(detail))}."
    if (limit := stated.budget.max_charge_per_task) is not None:
        yield f"An answer that costs over {display.stated_money(limit, result.currency)} is not delivered."


def _statuses(arm: ArmResult) -> str:
    return display.listing(
        (f"{display.clipped(why, 24)} ({count:,})" for why, count in arm.statuses.items()), 3
    )


def _series(items: Sequence[str], detail: Detail) -> str:
    rest = len(items) - most(detail)
    return "; ".join([*items[: most(detail)], *([f"and {rest:,} more"] if rest > 0 else [])])


def _grading(result: Result, detail: Detail) -> str | None:
    gradings = [arm.grading for arm in result.arms.values() if arm.grading]
    models = dict.fromkeys(display.clipped(model, 40) for grading in gradings for model in grading.models)
    by = f" by {display.listing(models, most(detail))}" if models else ""
    return f"Grading{by} is not part of any charge." if gradings else None


def _unknown_charges(result: Result, detail: Detail) -> Iterator[Note]:
    causes: dict[str, list[str]] = {}
    for name, arm in result.arms.items():
        if arm.charge_unknown and arm.deployable and detail >= Detail.SHORT:
            causes.setdefault(arm.charge_unknown, []).append(name)
    for cause, names in causes.items():
        if not any(cause in found.message for found in result.findings):
            yield Note(sentence(quoted(cause)), f"No charge for {display.listing(names, most(detail))}:")


def _assumptions(stated: Worksheet, result: Result, detail: Detail) -> Iterator[Note | str]:
    assumed = {name: arm for name, arm in result.arms.items() if arm.basis == "assumed"}
    for name in assumed if detail >= Detail.SHORT else ():
        if assume := stated.arms[name].assume:
            rates = {
                "one attempt passes": assume.pass_rate,
                "the selector finds a pass that is there": assume.selector_accuracy,
                "a row is billable": assume.billable_share,
            }
            said = [
                f"{what} {display.stated_percent(rate)} of the time"
                for what, rate in rates.items()
                if rate is not None
            ]
            said += [f"{column} {value} an attempt" for column, value in assume.usage.items()]
            if said:
                yield Note(f"{'; '.join(said)}.", f"Assumed for {name}:")
    said_by_plan = isinstance(result, Plan) and detail >= Detail.SHORT
    if any(arm.n > 1 for arm in assumed.values()) and not said_by_plan:
        yield "Assumed best-of-N is optimistic: real attempts tend to fail on the same tasks."


def _claims(stated: Worksheet, result: Result, detail: Detail) -> Iterator[Note | str]:
    claims = {name: arm.claim for name, arm in stated.arms.items() if arm.claim and name in result.arms}
    if claims and detail == Detail.LEAST:
        kinds = ", ".join(sorted({claim.metric for claim in claims.values()}))
        yield f"Quoted figures ({kinds}) are claims, not evidence."
        return
    for name, claim in claims.items():
        rate, figure = display.stated_percent(claim.value), f"{claim.value:g}"
        text = _CLAIMS[claim.metric].format(rate=rate, figure=figure)
        origin = _origin(claim) if detail >= Detail.SHORT else ""
        if claim.metric != "delivered" or detail < Detail.SHORT or not _disputed(name, result):
            said = joined(text, origin and f"({origin})")
            yield Note(joined(f"{said}.", _measured(claim, result.arms[name])), f"Claimed for {name}:")
        elif origin:
            yield Note(sentence(origin), f"Source of the claim for {name}:")


def _disputed(name: str, result: Result) -> bool:
    """A warning already gives the claim and the measurement."""
    return any(found.code == "claim-differs" and f"`{name}`" in found.message for found in result.findings)


def _origin(claim: Claim) -> str:
    return joined(
        claim.source,
        f"N = {claim.n:,}" if claim.n else None,
        display.plural(claim.tasks, "task") if claim.tasks else None,
        claim.run_by and f"run by {claim.run_by}",
        claim.version and f"version {claim.version}",
        by=", ",
    )


def _measured(claim: Claim, arm: ArmResult) -> str:
    if not arm.tasks:
        return "Not measured here."
    rate = {"delivered": arm.delivered, "pass@1": arm.pass_at_1, "oracle": arm.oracle}.get(claim.metric)
    if rate is None or rate.value is None or (claim.metric == "oracle" and (claim.n or arm.n) != arm.n):
        return ""
    return f"Measured here: {display.percent(rate.value, rate_places([rate]))}."


def failure_cost_note(
    spans: Sequence[Span], arms: Collection[ArmResult], currency: str, detail: Detail
) -> Note | None:
    if not spans or len(arms) < 2:
        return None
    text = phrases.by_failure_cost(spans, currency, max(most(detail), 3) + 1)
    return Note(f"{text}.", f"Lowest total cost{phrases.failure_cost_scope(arms)}:")


def arms_by_failure_cost(result: Result, detail: Detail) -> Note | None:
    return failure_cost_note(result.by_failure_cost, result.arms.values(), result.currency, detail)


def finding_sections(findings: Sequence[Finding], detail: Detail) -> list[Section]:
    blockers = [found for found in findings if found.level != "warning"]
    warnings = [found for found in findings if found.level == "warning"]
    return [
        *section("To put right", _findings(blockers, detail), alert=True),
        *section("Warnings", _findings(warnings, detail), alert=True),
    ]


def _findings(findings: Sequence[Finding], detail: Detail) -> list[str]:
    """Whole, then without the remedy, then one of each kind, then by name. No kind is ever left out."""
    if detail >= Detail.MAIN:
        return [quoted(found.message) for found in findings]
    causes = [re.split(r"(?<=[.!?])\s+(?=[A-Z“])", quoted(found.message))[0] for found in findings]
    if detail == Detail.SHORT:
        return causes
    counts = Counter(found.code for found in findings)
    if detail == Detail.BARE:
        codes = [found.code for found in findings]
        return [
            joined(
                display.clipped(causes[codes.index(code)], 220),
                f"({count - 1:,} more like it.)" * (count > 1),
            )
            for code, count in counts.items()
        ]
    names = (
        _NAMES.get(code, code.replace("-", " ")) + f" ({count:,})" * (count > 1)
        for code, count in counts.items()
    )
    return [sentence("; ".join(names))]
