"""Whether the verdicts can be trusted: a model's must be audited, by a sample that can stand for the arm."""

from collections.abc import Iterator

from worksheet.checks.case import Case
from worksheet.display import listing
from worksheet.estimate.correction import Correction
from worksheet.estimate.traits import traits
from worksheet.findings import Finding
from worksheet.runs.scorers import unlike_scorers
from worksheet.stats.audit_design import is_lopsided

_DRAW_A_SAMPLE = "Have people check a sample: `worksheet audit WORKSHEET -o sample.xlsx` draws one."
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


def mixed_scorers(case: Case) -> Iterator[Finding]:
    """The arms' logs are held against each other, as those of one `runs` were when they were read."""
    tables = dict.fromkeys(values.measurement.recording.table for _, values in case.measured)
    if not any(found.code == "mixed-scorers" for table in tables for found in table.findings):
        yield from unlike_scorers(
            each for table in tables for batch in table.batches for each in batch.scorings
        )


def unfit_sample(case: Case) -> Iterator[Finding]:
    """Labels stand for an arm's other answers only if they were drawn at random from them."""
    for arm, values in case.measured:
        correction = values.correction
        if not (arm.delivering and correction):
            continue
        if fault := _fault(correction, case):
            if correction.uses_audit:
                sample, remedy = (
                    "checked",
                    f"{_DRAW_A_SAMPLE} Labels that were not drawn at random can be left out.",
                )
            else:
                sample, remedy = "graded", "Grade a random sample of all its answers."
            cause = f"The {sample} answers cannot stand for `{arm.name}`: {fault}."
            yield case.about(arm.name, "unfit-sample", cause, remedy)


def _fault(correction: Correction, case: Case) -> str | None:
    if segments := correction.passed_over():
        return f"they crowd into some segments, and none is from {listing(segments)}"
    measurements = {arm.name: values.measurement for arm, values in case.measured}
    for trait in traits(correction.recording, correction.answers, measurements):
        if is_lopsided(correction.answers, trait.kinds):
            return f"they lean to {trait.name}"
    audit = correction.audit
    if audit and audit.wrong == audit.answers >= _ONLY_CORRECTIONS and any(correction.delivered.doubt):
        return "every one contradicts the grader, as if `audited` had been left blank wherever people agreed"
    return None
