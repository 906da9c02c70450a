"""The evaluation's size and cost, before it runs."""

import datetime
from pathlib import Path

import pandas as pd

from worksheet.api.opening import FilePath, Source, load
from worksheet.checks import blockers, warnings
from worksheet.decision.outcome import conclude
from worksheet.engine.dataset import read_dataset
from worksheet.estimate.assess import assess_all
from worksheet.evidence.lock import write_lock
from worksheet.results import EvaluationPlan
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading


def plan(
    source: Source,
    runs: pd.DataFrame | None = None,
    *,
    pilot: FilePath | None = None,
    lock: bool = False,
    progress: Progress | None = None,
) -> EvaluationPlan:
    """Size and cost the evaluation. Run data that exists, or the file `pilot`, replaces the assumptions."""
    sheet = load(source)
    own = Reader(sheet, runs, progress)
    relative = None if pilot is None else loading.seen_from(sheet.folder, Path(pilot))
    planned = planned_from(own, relative)
    if not lock:
        return planned
    write_lock(sheet, data_existed=own.has_data(), today=datetime.date.today())
    return planned.held_against_lock()


def planned_from(own: Reader, pilot: str | None) -> EvaluationPlan:
    from worksheet.decision.plan import make_plan  # loads scipy

    reader = own if pilot is None else Reader(loading.with_runs(own.sheet, pilot), progress=own.progress)
    if pilot is not None and reader.sheet.stated.runs:
        reader.table(reader.sheet.stated.runs, "runs")  # unlike the data to come, a pilot must exist
    data = read_dataset(reader, planning=True)
    arms = assess_all(data)
    planned = make_plan(
        own.sheet, arms, conclude(data, arms, (blockers.incomplete_plan, *warnings.ABOUT_THE_DATA))
    )
    planned.pilot_path = pilot
    return EvaluationPlan.of(planned, own.sheet, arms)
