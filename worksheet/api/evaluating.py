"""Figures and verdict, for a worksheet or for run data alone."""

from pathlib import Path
from typing import Any

from worksheet.api.arguments import RunData, named_runs
from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.study import Study
from worksheet.checks.running import ABOUT_THE_DATA, FOR_SIGN_OFF
from worksheet.decision.conclusion import decide
from worksheet.results import Evaluation
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading
from worksheet.starting.first_look import first_look


def evaluate(source: Source, runs: StandIn = None, *, progress: Progress | None = None) -> Evaluation:
    """Figures, verdict and findings. `runs` stands in for the worksheet's default run data."""
    return evaluated_from(reader_for(source, runs, progress))


def quick_look(runs: RunData, *, progress: Progress | None = None, **options: Any) -> Evaluation:
    """Figures for run data with no worksheet, and so no verdict. `options` are the keys of `runs:`."""
    source, frame = named_runs(runs, options)
    look = first_look(source, Path(), frame, progress)
    sheet = loading.from_mapping(look.worksheet())
    study = Study.read(Reader(sheet, frame, tables=look.tables))
    conclusion = decide(study.estimates(same_tasks=False), sheet.stated, judge=False)
    return Evaluation.of(study.result(conclusion, ABOUT_THE_DATA), sheet, conclusion.arms)


def evaluated_from(reader: Reader) -> Evaluation:
    """The same as `evaluate`, for run data that may have been read already."""
    return evaluation_of(Study.read(reader))


def evaluation_of(study: Study) -> Evaluation:
    """Figures, verdict and findings under the study's worksheet."""
    conclusion = decide(study.estimates(), study.sheet.stated)
    return Evaluation.of(study.result(conclusion, FOR_SIGN_OFF), study.sheet, conclusion.arms)
