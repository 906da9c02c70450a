"""Later run data held against a signed page."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from worksheet.api.arguments import FilePath, RunData, path_argument
from worksheet.api.invoices import Number, TypedInvoice
from worksheet.api.later_data import read_later, signed_study, worksheet_at_hand
from worksheet.api.later_keys import VERDICT_KEYS
from worksheet.api.matching_runs import absent_tasks, both_runs, one_is_audited, without_tuning_tasks
from worksheet.api.opening import Source
from worksheet.api.study import Study
from worksheet.checks.case import Case
from worksheet.checks.running import ABOUT_THE_DATA
from worksheet.checks.sign_off import time_unknown
from worksheet.decision.budget import held_to_limits
from worksheet.decision.recheck import (
    change_confidence,
    judge_changes,
    segment_changes,
    task_changes,
    unjudged_changes,
    worst_status,
)
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.mix import mix_problems
from worksheet.evidence.signed import Signed
from worksheet.findings import Finding, WorksheetError, accepted, finding, gravest_first
from worksheet.results.other_jobs import RecheckedArm
from worksheet.runs.sources import Progress
from worksheet.schema.recheck import Recheck
from worksheet.schema.result import ArmResult
from worksheet.schema.sheet import Sheet


def recheck(
    page: FilePath,
    runs: RunData,
    *,
    worksheet: Source | None = None,
    arm: str | None = None,
    invoice: Number | None = None,
    month: Number | None = None,
    used: Number | Mapping[str, Number] | None = None,
    paid: Number | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> RecheckedArm:
    """Run the signed arm's arrangement and prices on later data, and judge success and charge apart.

    `options` are keys of `runs:`, such as `join` and `graded`, on top of the signed ones. `invoice` is what
    the vendor billed for this data as one month; yearly terms also need `month`, `used` and `paid`.
    """
    if invoice is None and (month, used, paid) != (None, None, None):
        cause = "`month`, `used` and `paid` place an invoice in its contract."
        raise WorksheetError(finding("schema", cause, remedy="Give the `invoice` too."))
    signed = Signed.open(path_argument("page", page), arm)
    at_hand = worksheet_at_hand(signed, worksheet)
    if invoice is None:
        return rechecked(signed, at_hand, runs, options, None, progress)
    typed = TypedInvoice(invoice, month, used, paid)
    try:
        return rechecked(signed, at_hand, runs, options, typed, progress)
    except WorksheetError as error:
        # What the contract needs is asked for along with the data's faults, which saves the user a round.
        lacking = typed.problems(signed.stated, signed.arm)
        raise WorksheetError(*dict.fromkeys([*error.findings, *lacking])) from None


def rechecked(
    signed: Signed,
    at_hand: Sheet,
    runs: RunData,
    options: Mapping[str, Any],
    invoice: TypedInvoice | None = None,
    progress: Progress | None = None,
) -> RecheckedArm:
    """The same as `recheck`, for a page that is open already."""
    read = partial(read_later, signed, at_hand, runs, options, progress)
    # A month's log is seldom graded, and an invoice needs only its usage.
    if not invoice or _speaks_of_verdicts(options):
        return _judged(signed, at_hand, read(), invoice, progress)
    try:
        every_row = read()
    except WorksheetError as error:
        if any(found.code != "missing-column" for found in error.findings):
            raise
    else:
        if every_row.recording(signed.arm).graded_tasks:
            return _judged(signed, at_hand, every_row, invoice, progress)
    return _invoice_alone(signed, at_hand, read(graded=False), invoice)


def _speaks_of_verdicts(options: Mapping[str, Any]) -> bool:
    return not {"join", *VERDICT_KEYS}.isdisjoint(options) or "passed" in options.get("columns", {})


def _invoice_alone(signed: Signed, at_hand: Sheet, ungraded: Study, invoice: TypedInvoice) -> RecheckedArm:
    """With no verdicts there are no later figures, so neither change can be judged."""
    study = ungraded.with_values("workflow", mix={})
    billed = invoice.held_against(study, graded=False)
    arrangement = signed.figures.model_dump(include={"n", "deployable", "rule", "timing"})
    now = ArmResult(**arrangement, basis="measured", tasks=billed.tasks)
    result = Recheck(
        **_sources(signed, study),
        findings=gravest_first([*study.found.findings, *study.estimate(signed.arm).findings]),
        status="unclear",
        graded_tasks=0,
        changes=unjudged_changes(signed.figures, signed.stated.uncertainty),
        signed=signed.figures,
        now=now,
        invoice=billed,
    )
    result.read_as = [each for each in result.read_as if "`passed`" not in each.text]
    return _with_inputs(result, study, signed, at_hand)


def _with_inputs(result: Recheck, later: Study, signed: Signed, at_hand: Sheet) -> RecheckedArm:
    return RecheckedArm.of(result, later.sheet, result.data, filter(None, [signed.path, at_hand.path]))


def _sources(signed: Signed, later: Study) -> dict[str, Any]:
    """The fields of a result that say what was held against what."""
    return {
        "currency": signed.result.currency,
        "confidence": signed.stated.uncertainty.confidence,
        "change_confidence": change_confidence(signed.stated.uncertainty),
        "page": signed.page,
        "arm": signed.arm,
        "data": later.account.data,
        "left_out": later.account.left_out,
        "read_as": later.account.read_as,
    }


def _judged(
    signed: Signed, at_hand: Sheet, every_row: Study, invoice: TypedInvoice | None, progress: Progress | None
) -> RecheckedArm:
    unweighable = []
    if invoice:
        unweighable = _unweighable(every_row, signed.arm)
    if unweighable:
        every_row = every_row.with_values("workflow", mix={})
    before = signed_study(signed, at_hand, progress)
    later = without_tuning_tasks(every_row, before, signed)

    now = held_to_limits(later.estimates()[0], later.sheet.stated.budget)
    findings = _findings(signed, later, now, [*unweighable, *absent_tasks(before, every_row, signed.arm)])
    if unweighable:
        before = None  # the runs are weighed differently, so their tasks are not paired
    compared = both_runs(signed, before, later, now)
    doubted = any(found.level == "blocker" for found in findings)
    changes = judge_changes(compared, doubted=doubted, comparable=not unweighable)
    pair = compared.pair
    result = Recheck(
        **_sources(signed, later),
        findings=findings,
        status=worst_status(changes),
        paired=pair is not None,
        by_grader=one_is_audited(signed, now),
        graded_tasks=compared.graded_tasks,
        changes=changes,
        signed=compared.signed,
        now=compared.now,
        segments=segment_changes(compared),
        invoice=invoice.held_against(every_row) if invoice else None,
    )
    if pair and not pair.is_corrected:  # a corrected outcome is only a chance
        result.tasks = task_changes(pair)
    if pair and pair.record:
        result.tasks_lost, result.tasks_gained = pair.record.losses, pair.record.wins
    return _with_inputs(result, later, signed, at_hand)


def _unweighable(later: Study, arm: str) -> list[Finding]:
    """An invoice needs no `mix`, so data that cannot be weighed to it stops only the comparison."""
    problems = mix_problems(later.recording(arm), later.sheet.stated.workflow.mix)
    return [finding("unfit-sample", found.cause, remedy=found.remedy) for found in problems]


def _findings(signed: Signed, later: Study, now: EstimatedArm, others: Iterable[Finding]) -> list[Finding]:
    """A doubt that was accepted at signing stays accepted."""
    case, reasons = Case(later.sheet, [now]), later.sheet.stated.decision.accepts
    # With no new audit, the grader's word is held against the grader's, whose bias the signed audit measured.
    settled = {"unaudited-grader"}
    if signed.figures.audit:
        settled.add("self-graded")
    findings = [*later.found.findings, *now.findings, *others]
    for check in (*ABOUT_THE_DATA, time_unknown):
        findings += check(case)
    standing = []
    for found in findings:
        if found.code in settled:
            continue
        if found.code in reasons:
            standing.append(accepted(found, reasons[found.code]))
        else:
            standing.append(found)
    return gravest_first(standing)
