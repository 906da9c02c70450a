"""Whether the verdicts can be trusted: a model's must be audited, by a sample that can stand for the arm."""

from collections.abc import Iterator

import numpy as np

from worksheet.checks.case import Case
from worksheet.display import listing
from worksheet.estimate.correction import Correction, selections
from worksheet.findings import Finding
from worksheet.stats.audit_design import is_lopsided

_DRAW_A_SAMPLE = "Have people check a sample: `worksheet audit WORKSHEET -o sample.xlsx` draws one."
_MOST = 0.5
_ONLY_CORRECTIONS = 8  # a grader that is right half of the time is wrong this often in a row 1 time in 256


def unaudited_grader(case: Case) -> Iterator[Finding]:
    """A model's verdicts are in doubt until people check some. So are those of an arm that an audit missed."""
    delivering = [(arm, values) for arm, values in case.measured if arm.delivering]
    checked = [arm for arm, _ in delivering if arm.figures.audit and arm.figures.audit.answers]
    grader_errs = any(arm.figures.audit and arm.figures.audit.wrong for arm in checked)
    unchecked = []
    for arm, values in delivering:
        recording = values.measurement.recording
        by_model = case.sheet.stated.success.grader == "model" or recording.table.model_graded
        if arm not in checked and (by_model or grader_errs) and recording.attempts.could_pass.any():
            unchecked.append(f"`{arm.name}`")
    if not unchecked:
        return
    if checked:
        cause = f"People checked the grader on other options, but on no answer of {listing(unchecked)}."
    else:
        cause = "A model graded the answers, and nobody has checked how often it is wrong."
    yield case.sheet.finding("unaudited-grader", cause, "success", "grader", remedy=_DRAW_A_SAMPLE)


def unfit_sample(case: Case) -> Iterator[Finding]:
    """Labels stand for an arm's other answers only if they were drawn at random from them."""
    for arm, values in case.measured:
        correction = values.correction
        if not (arm.delivering and correction):
            continue
        if fault := _fault(correction, case):
            if correction.uses_audit:
                sample, remedy = "checked", _DRAW_A_SAMPLE
            else:
                sample, remedy = "graded", "Grade a random sample of all its answers."
            cause = f"The {sample} answers cannot stand for `{arm.name}`: {fault}."
            yield case.about(arm.name, "unfit-sample", cause, remedy)


def audit_without_blanks(case: Case) -> Iterator[Finding]:
    """A `no` that means "not checked" would be read as a failure, on every row that nobody looked at."""
    for arm, values in case.measured:
        audit = arm.figures.audit
        if not (arm.delivering and values.correction and audit and audit.false_passes):
            continue
        has_blanks = np.isnan(values.correction.answers.deliverable().audited).any()
        if not has_blanks and (audit.false_passes.low or 0) > _MOST:
            cause = (
                f"`audited` has no blank for `{arm.name}` and fails most of the grader's passes, "
                'as if "no" meant that an answer was not checked.'
            )
            remedy = (
                "Give a person's verdict on the checked answers, and leave the others blank. "
                "If people did check them all, make their verdicts the `passed` column."
            )
            yield case.about(arm.name, "unfit-sample", cause, remedy)


def _fault(correction: Correction, case: Case) -> str | None:
    if segments := correction.passed_over():
        return f"they crowd into some segments, and none is from {listing(segments)}"
    measurements = {arm.name: values.measurement for arm, values in case.measured}
    for chooser, kinds in selections(correction.recording, measurements):
        if is_lopsided(correction.answers, kinds):
            return f"they lean to what {chooser}, and it can deliver other answers"
    audit = correction.audit
    if audit and audit.wrong == audit.answers >= _ONLY_CORRECTIONS and any(correction.delivered.doubt):
        return "every one contradicts the grader, as if `audited` had been left blank wherever people agreed"
    return None
