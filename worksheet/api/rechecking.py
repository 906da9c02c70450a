"""Later run data held against a signed page."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from worksheet.api.arguments import FilePath, RunData, path_argument
from worksheet.api.invoices import Number, TypedInvoice
from worksheet.api.later_data import read_later, signed_study, worksheet_at_hand
from worksheet.api.later_keys import VERDICT_KEYS
from worksheet.api.opening import Source
from worksheet.api.study import Study
from worksheet.checks.case import Case
from worksheet.checks.running import ABOUT_THE_DATA
from worksheet.checks.sign_off import time_unknown
from worksheet.decision.budget import held_to_limits
from worksheet.decision.recheck import (
    BothRuns,
    change_confidence,
    judge_changes,
    on_the_graders_word,
    segment_changes,
    task_changes,
    unjudged_changes,
    worst_status,
)
from worksheet.display import listing, plural
from worksheet.engine.recording import Recording
from worksheet.engine.task_list import TaskList
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.mix import mix_problems
from worksheet.estimate.pairs import Pair
from worksheet.evidence.signed import Signed
from worksheet.findings import Finding, WorksheetError, accepted, finding, gravest_first
from worksheet.results import RecheckedArm
from worksheet.runs.digests import shown_task
from worksheet.runs.sources import Progress
from worksheet.schema.recheck import Recheck
from worksheet.schema.result import ArmResult, LeftOut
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
    typed = None if invoice is None else TypedInvoice(invoice, month, used, paid)
    return rechecked(signed, worksheet_at_hand(signed, worksheet), runs, options, typed, progress)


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
        if _recording(every_row, signed.arm).graded_tasks:
            return _judged(signed, at_hand, every_row, invoice, progress)
    return _invoice_alone(signed, at_hand, read(graded=False), invoice)


def _speaks_of_verdicts(options: Mapping[str, Any]) -> bool:
    return not {"join", *VERDICT_KEYS}.isdisjoint(options) or "passed" in options.get("columns", {})


def _invoice_alone(signed: Signed, at_hand: Sheet, ungraded: Study, invoice: TypedInvoice) -> RecheckedArm:
    """With no verdicts there are no later figures, so neither change can be judged."""
    study = _restated(ungraded, "workflow", mix={})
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
    unweighable = _unweighable(every_row, signed.arm) if invoice else []
    if unweighable:
        every_row = _restated(every_row, "workflow", mix={})
    before = signed_study(signed, at_hand, progress)
    later = _without_tuning_tasks(every_row, before, signed)

    now = held_to_limits(later.estimates()[0], later.sheet.stated.budget)
    findings = _findings(signed, later, now, [*unweighable, *_absent_tasks(before, every_row, signed.arm)])
    compared = _compared(signed, None if unweighable else before, later, now)
    doubted = any(found.level == "blocker" for found in findings)
    changes = judge_changes(compared, doubted=doubted, comparable=not unweighable)
    pair = compared.pair
    by_task = pair if pair and not pair.is_corrected else None  # a corrected outcome is only a chance
    result = Recheck(
        **_sources(signed, later),
        findings=findings,
        status=worst_status(changes),
        paired=pair is not None,
        by_grader=_one_is_audited(signed, now),
        graded_tasks=compared.graded_tasks,
        changes=changes,
        signed=compared.signed,
        now=compared.now,
        segments=segment_changes(compared),
        tasks=task_changes(by_task) if by_task else [],
        tasks_lost=pair.record.losses if pair and pair.record else None,
        tasks_gained=pair.record.wins if pair and pair.record else None,
        invoice=invoice.held_against(every_row) if invoice else None,
    )
    return _with_inputs(result, later, signed, at_hand)


def _compared(signed: Signed, before: Study | None, later: Study, now: EstimatedArm) -> BothRuns:
    """Like with like: where only one run is audited, both are taken on the grader's word."""
    then, by_grader = signed.figures, _one_is_audited(signed, now)
    # A limit is one more chance of a false alarm, so it is judged as strictly as a change.
    strict = held_to_limits(_at_change_confidence(later, signed), later.sheet.stated.budget)
    figures = now.figures.model_copy(update={"limits": strict.figures.limits})
    if by_grader and now.by_grader:
        # The corrected figures still answer to the signed limits.
        figures = now.by_grader.figures.model_copy(update={"limits": figures.limits, "audit": figures.audit})
    elif by_grader:
        uncorrected = before.estimate(signed.arm).by_grader if before else None
        then = uncorrected.figures if uncorrected else on_the_graders_word(then)
        then = then.model_copy(update={"audit": signed.figures.audit})
        figures = figures.model_copy(update={"limits": {}})  # the limits are on corrected figures
    if unknown := _why_no_charge(then, now):
        money = dict.fromkeys(("charge", "charge_per_task", "charge_per_pass", "total_cost"))
        figures = figures.model_copy(update=money | {"charge_unknown": unknown})
    recording = _recording(later, signed.arm)
    pair = None
    if before and _can_pair(_recording(before, signed.arm), recording):
        arms = [strict, _at_change_confidence(before, signed)]
        if by_grader:
            arms = [arm.by_grader or arm for arm in arms]
        new, base = (arm.values for arm in arms)
        assert new and base
        pair = Pair(new, base)
    return BothRuns(then, figures, signed.stated.uncertainty, recording.graded_tasks, pair)


def _why_no_charge(signed: ArmResult, now: EstimatedArm) -> str | None:
    """Why a later charge that could be worked out is still not one to compare."""
    if now.tariff.quotes_a_batch and now.figures.tasks != signed.tasks:
        return "The signed quote was for one batch, and this one is of another size."
    is_metered = any(line.meter for line in now.tariff.lines)
    if is_metered and now.rates and not any(now.rates) and signed.charge_per_task:
        return "All of the later usage is recorded as 0, as a harness writes what it cannot count or price."
    return None


def _at_change_confidence(study: Study, signed: Signed) -> EstimatedArm:
    level = change_confidence(signed.stated.uncertainty)
    return _restated(study, "uncertainty", confidence=level).estimate(signed.arm)


def _recording(study: Study, arm: str) -> Recording:
    return study.found.arms[arm].recording


def _task_names(recording: Recording) -> list[str]:
    return [recording.task_list.names[task] for task in recording.tasks]


def _ask_the_same(before: Recording, later: Recording) -> bool:
    """An id that stands for another question now is another task."""
    return not TaskList.of([before.table, later.table]).unlike_tasks()


def _can_pair(before: Recording, later: Recording) -> bool:
    if before.graded_sample or later.graded_sample:
        return False
    return _task_names(before) == _task_names(later) and _ask_the_same(before, later)


def _one_is_audited(signed: Signed, now: EstimatedArm) -> bool:
    return bool(signed.figures.audit) != bool(now.figures.audit)


def _restated(study: Study, section: str, **values: Any) -> Study:
    """The study with other values in one section of its worksheet."""
    stated = study.sheet.stated
    changed = getattr(stated, section).model_copy(update=values)
    return study.under(replace(study.sheet, stated=stated.model_copy(update={section: changed})))


def _unweighable(later: Study, arm: str) -> list[Finding]:
    """An invoice needs no `mix`, so data that cannot be weighed to it stops only the comparison."""
    problems = mix_problems(_recording(later, arm), later.sheet.stated.workflow.mix)
    return [finding("unfit-sample", found.cause, remedy=found.remedy) for found in problems]


def _without_tuning_tasks(later: Study, before: Study | None, signed: Signed) -> Study:
    """The tasks on which the arm was tuned still flatter it. New tasks are never held out."""
    if not (before and signed.result.holdout):
        return later
    measured, recording = _recording(before, signed.arm), _recording(later, signed.arm)
    tuned_on = set(measured.task_list.names) - set(_task_names(measured))
    fresh = np.array([name not in tuned_on for name in recording.task_list.names])
    if not fresh[recording.tasks].any() or not _ask_the_same(measured, recording):
        return later
    dropped = int((~fresh[recording.tasks]).sum())
    if not dropped:
        return later
    left_out = LeftOut(what=f"{plural(dropped, 'task')} on which it was tuned", why="holdout")
    account = later.account._replace(left_out=[*later.account.left_out, left_out])
    return replace(later, found=later.found.only(fresh), account=account)


def _absent_tasks(before: Study | None, later: Study, arm: str) -> Iterator[Finding]:
    """A re-run that lost some tasks may have lost the hard ones."""
    if not before:
        return
    signed, now = _recording(before, arm), _recording(later, arm)
    absent = sorted(set(_task_names(signed)) - set(_task_names(now)))
    shared = len(signed.tasks) - len(absent)
    is_rerun = shared > min(len(signed.tasks), len(now.tasks)) / 2
    if absent and is_rerun and _ask_the_same(signed, now):
        cause = (
            f"The later data has {shared:,} of the signed tasks, but lacks {len(absent):,}: "
            f"{listing(map(shown_task, absent))}."
        )
        yield finding(
            "partial-log", cause, remedy="Run those too, or add them as rows with the `status` `error`."
        )


def _findings(signed: Signed, later: Study, now: EstimatedArm, others: Iterable[Finding]) -> list[Finding]:
    """A doubt that was accepted at signing stays accepted."""
    case, reasons = Case(later.sheet, [now]), later.sheet.stated.decision.accepts
    # With no new audit, the grader's word is held against the grader's, whose bias the signed audit measured.
    settled = {"unaudited-grader", "self-graded"} if signed.figures.audit else {"unaudited-grader"}
    findings = [*later.found.findings, *now.findings, *others]
    for check in (*ABOUT_THE_DATA, time_unknown):
        findings += check(case)
    return gravest_first(
        accepted(found, reasons[found.code]) if found.code in reasons else found
        for found in findings
        if found.code not in settled
    )
