"""A sample of answers for people to check."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from msgspec import Struct

from worksheet.api.arguments import FilePath, path_argument, wrong_type
from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.study import Study
from worksheet.auditing.drawing import Contender, deliverable_answers, draw
from worksheet.auditing.form import Form, as_workbook, form_for
from worksheet.decision.budget import misses_a_limit
from worksheet.decision.conclusion import decide
from worksheet.decision.more_labels import more_evidence
from worksheet.decision.verdict import Judgement
from worksheet.engine.measure import measure
from worksheet.estimate.correction import Correction
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.files import write_whole
from worksheet.findings import WorksheetError, finding
from worksheet.runs.export import safe_csv
from worksheet.runs.sources import Progress

if TYPE_CHECKING:
    import pandas as pd

USUAL_SIZE = 100  # for each system
MAX_SIZE = 100_000


class AuditSample(Struct, frozen=True):
    """The answers that `audit` drew."""

    form: Form
    output: Path | None
    checked_before: int  # answers that have a label already, and were not drawn
    tables: list[str]  # the values of `data`, if the arms read several tables

    @property
    def answers(self) -> int:
        """How many were drawn."""
        return len(self.form["audited"])

    def table(self) -> "pd.DataFrame":
        """One row for each answer, with a blank `audited`."""
        frame: pd.DataFrame = pa.table(self.form).to_pandas()
        return frame


def audit(
    source: Source,
    output: FilePath | None = None,
    runs: StandIn = None,
    *,
    size: int | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> AuditSample:
    """Draw answers for people to check, and write them to a .csv or .xlsx `output` if there is one.

    Left out, `size` is what the verdict asks for, or else 100 for each system. Only `force` replaces a file.
    """
    path = None if output is None else path_argument("output", output)
    _check_arguments(path, size)
    reader = reader_for(source, runs, progress)
    study = Study.read_whole(reader)
    sample = _drawn(study, size, path)
    if path:
        if path.suffix.lower() == ".xlsx":
            content = as_workbook(sample.form, study.sheet.stated.success.criterion)
        else:
            content = safe_csv(pa.table(sample.form))
        files = [
            file.path for table in reader.tables.values() for file in (*table.files, *table.joined_files)
        ]
        write_whole(path, content, inputs=files, force=force)
    return sample


def _check_arguments(path: Path | None, size: object) -> None:
    if path and path.suffix.lower() not in (".csv", ".xlsx"):
        remedy = "End the output's name in .csv or .xlsx."
        raise WorksheetError(
            finding("unwritable", "A sample is CSV or a workbook.", str(path), remedy=remedy)
        )
    if size is None:
        return
    if isinstance(size, bool) or not isinstance(size, int):
        raise wrong_type("size", size, "a whole number")
    if not 1 <= size <= MAX_SIZE:
        raise WorksheetError(finding("schema", f"`size` is {size}.", remedy=f"Give 1 to {MAX_SIZE:,}."))


def _drawn(study: Study, size: int | None, output: Path | None) -> AuditSample:
    conclusion = decide(study.estimates(same_tasks=False), study.sheet.stated)
    judged = conclusion.judgement
    arms = [_contender(study, arm, judged) for arm in conclusion.arms if arm.delivering]
    if not arms:
        cause = "No arm delivers answers to check."
        remedy = "Add one with run data and `n: 1`, or a selector."
        raise WorksheetError(study.sheet.finding("schema", cause, "arms", remedy=remedy))
    answers = deliverable_answers(arms)
    if answers.is_checked.all():
        cause = "Every graded answer that an arm could deliver has been checked."
        if not len(answers.row):
            cause = "No arm delivered a graded answer within the limits, so there is none to check."
        raise WorksheetError(study.sheet.finding("bad-value", cause, "runs", remedy="Run more tasks."))
    if size is None:
        asked_for = more_evidence(judged).labels if judged and answers.is_checked.any() else None
        size = min(asked_for or USUAL_SIZE * len(np.unique(answers.system)), MAX_SIZE)
    first_arm = {arm.correction.recording.table: arm.name for arm in reversed(arms)}
    names = [first_arm[table] for table in answers.tables]
    form = form_for(answers, draw(answers, size), names)
    return AuditSample(form, output, int(answers.is_checked.sum()), list(dict.fromkeys(form.get("data", []))))


def _contender(study: Study, arm: EstimatedArm, judged: Judgement | None) -> Contender:
    """Until it has labels, an arm that loses may be losing only on the grader's word."""
    assert arm.values, "only measured arms deliver"
    data = study.found.arms[arm.name]
    followed = measure(data.dataset, data.arrangement, study.limits(arm.tariff), follow_answers=True)
    is_out = misses_a_limit(arm.figures) or bool(judged and arm in judged.ruled_out)
    has_labels = bool(arm.figures.audit and arm.figures.audit.answers)
    correction = Correction(followed, arm.values.sample, uses_audit=True)
    return Contender(arm.name, correction, is_open=not (is_out and has_labels))
