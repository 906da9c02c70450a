"""The evaluation's size and cost, before it runs."""

import datetime

from worksheet.api.arguments import FilePath, path_argument
from worksheet.api.opening import Source, StandIn, load, reader_for
from worksheet.api.study import Study
from worksheet.checks.running import FOR_A_PLAN
from worksheet.decision.conclusion import decide
from worksheet.evidence.lock import write_lock
from worksheet.findings import WorksheetError
from worksheet.results.other_jobs import EvaluationPlan
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading


def plan(
    source: Source,
    runs: StandIn = None,
    *,
    pilot: FilePath | None = None,
    lock: bool = False,
    progress: Progress | None = None,
) -> EvaluationPlan:
    """Size and cost the evaluation. Run data that exists, or the file `pilot`, replaces the assumptions."""
    sheet = load(source)
    own = reader_for(sheet, runs, progress)
    pilot_path = None
    if pilot is not None:
        pilot_path = loading.seen_from(sheet.folder, path_argument("pilot", pilot))
    planned = planned_from(own, pilot_path)
    if not lock:
        return planned
    write_lock(sheet, data_existed=own.has_data(), today=datetime.date.today())
    return planned.held_against_lock()


def planned_from(own: Reader, pilot: str | None) -> EvaluationPlan:
    """The plan for a worksheet, from its own run data or from the pilot at this path."""
    from worksheet.decision.plan import Planner  # loads scipy
    from worksheet.present.sentences.plan import plan_of

    stated = own.sheet.stated
    if (stated.uncertainty.disagreement or 1) < stated.uncertainty.min_gain:
        cause = "Arms cannot differ by more than they disagree."
        remedy = "Make `disagreement` at least `min_gain`."
        raise WorksheetError(own.sheet.finding("schema", cause, "uncertainty", "disagreement", remedy=remedy))
    reader = own
    if pilot is not None:
        reader = Reader(loading.with_runs(own.sheet, pilot), progress=own.progress)
        assert reader.sheet.stated.runs
        reader.table(reader.sheet.stated.runs, "runs")  # unlike the data to come, a pilot must exist
    study = Study.read_whole(reader, planning=True)
    conclusion = decide(study.estimates(), stated, judge=False)
    result = study.result(conclusion, FOR_A_PLAN)
    is_audited = result.grader == "model" and "unaudited-grader" not in stated.decision.accepts
    is_audited |= any(arm.audit for arm in result.arms.values())
    planned = plan_of(result, Planner(stated, conclusion.arms, is_audited), pilot)
    return EvaluationPlan.of(planned, own.sheet, conclusion.arms)
