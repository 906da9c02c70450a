"""Match the later run with the signed one: which tasks they share, and which figures can be compared."""

from collections.abc import Iterator

import numpy as np

from worksheet.api.study import Study
from worksheet.decision.budget import held_to_limits
from worksheet.decision.recheck import (
    BothRuns,
    change_confidence,
    on_the_graders_word,
)
from worksheet.display import listing, plural
from worksheet.engine.recording import Recording
from worksheet.engine.task_list import TaskList
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.evidence.signed import Signed
from worksheet.findings import Finding, finding
from worksheet.records import replace
from worksheet.runs.digests import shown_task
from worksheet.schema.result import ArmResult, LeftOut


def both_runs(signed: Signed, before: Study | None, later: Study, now: EstimatedArm) -> BothRuns:
    """The figures to compare. Where only one run is audited, both are taken on the grader's word."""
    then, by_grader = signed.figures, one_is_audited(signed, now)
    # A limit is one more chance of a false alarm, so it is judged as strictly as a change.
    strict = held_to_limits(_at_change_confidence(later, signed), later.sheet.stated.budget)
    figures = now.figures.model_copy(update={"limits": strict.figures.limits})
    if by_grader and now.by_grader:
        # The corrected figures still answer to the signed limits.
        figures = now.by_grader.figures.model_copy(update={"limits": figures.limits, "audit": figures.audit})
    elif by_grader:
        then = _signed_before_correction(signed, before).model_copy(update={"audit": then.audit})
        figures = figures.model_copy(update={"limits": {}})  # the limits are on corrected figures
    if unknown := _why_no_charge(then, now):
        money = dict.fromkeys(("charge", "charge_per_task", "charge_per_pass", "total_cost"))
        figures = figures.model_copy(update=money | {"charge_unknown": unknown})
    recording = later.recording(signed.arm)
    pair = None
    if before and _can_pair(before.recording(signed.arm), recording):
        new, base = strict, _at_change_confidence(before, signed)
        if by_grader:
            new, base = new.by_grader or new, base.by_grader or base
        assert new.values and base.values
        pair = Pair(new.values, base.values)
    return BothRuns(then, figures, signed.stated.uncertainty, recording.graded_tasks, pair)


def _signed_before_correction(signed: Signed, before: Study | None) -> ArmResult:
    """The signed data gives these exactly. Without it, they are worked back from the page."""
    if before and (uncorrected := before.estimate(signed.arm).by_grader):
        return uncorrected.figures
    return on_the_graders_word(signed.figures)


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
    return study.with_values("uncertainty", confidence=level).estimate(signed.arm)


def _task_names(recording: Recording) -> list[str]:
    return [recording.task_list.names[task] for task in recording.tasks]


def _ask_the_same(before: Recording, later: Recording) -> bool:
    """An id that stands for another question now is another task."""
    return not TaskList.of([before.table, later.table]).unlike_tasks()


def _can_pair(before: Recording, later: Recording) -> bool:
    if before.graded_sample or later.graded_sample:
        return False
    return _task_names(before) == _task_names(later) and _ask_the_same(before, later)


def one_is_audited(signed: Signed, now: EstimatedArm) -> bool:
    """Whether people checked the grader in one of the two runs, and not in the other."""
    return bool(signed.figures.audit) != bool(now.figures.audit)


def without_tuning_tasks(later: Study, before: Study | None, signed: Signed) -> Study:
    """The later study less the tasks on which the arm was tuned, which still flatter it. New tasks stay."""
    if not (before and signed.result.holdout):
        return later
    measured, recording = before.recording(signed.arm), later.recording(signed.arm)
    tuned_on = set(measured.task_list.names) - set(_task_names(measured))
    fresh = np.array([name not in tuned_on for name in recording.task_list.names])
    dropped = int((~fresh[recording.tasks]).sum())
    if dropped in (0, len(recording.tasks)) or not _ask_the_same(measured, recording):
        return later
    left_out = LeftOut(what=f"{plural(dropped, 'task')} on which it was tuned", why="holdout")
    account = later.account._replace(left_out=[*later.account.left_out, left_out])
    return replace(later, found=later.found.only(fresh), account=account)


def absent_tasks(before: Study | None, later: Study, arm: str) -> Iterator[Finding]:
    """A blocker if a re-run lacks some of the signed tasks, since it may have lost the hard ones."""
    if not before:
        return
    signed, now = before.recording(arm), later.recording(arm)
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
