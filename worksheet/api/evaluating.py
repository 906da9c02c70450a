"""Figures and verdict, for a worksheet or for run data alone."""

from functools import partial
from pathlib import Path
from typing import Any

from worksheet.api.arguments import RunData, named_runs
from worksheet.api.opening import Source, StandIn, reader_for, trying
from worksheet.api.study import Study
from worksheet.checks.running import ABOUT_THE_DATA, FOR_SIGN_OFF
from worksheet.decision.conclusion import decide
from worksheet.decision.money import money_of
from worksheet.decision.ties import ties_with_the_leader
from worksheet.decision.turning_points import with_turning_points
from worksheet.results.evaluation import Evaluation
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading
from worksheet.schema.sheet import Sheet
from worksheet.schema.what_if import Amount
from worksheet.starting.first_look import first_look


def evaluate(
    source: Source,
    runs: StandIn = None,
    *,
    volume: int | None = None,
    failure_cost: Amount | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Figures, verdict and findings. `runs` stands in for the worksheet's default run data.

    `volume` and `failure_cost` replace the worksheet's own, which makes the result a draft.
    """
    return evaluated_from(trying(reader_for(source, runs, progress), volume, failure_cost))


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
    return _evaluation(study, study.sheet, brief=False)


def _evaluation(study: Study, sheet: Sheet, brief: bool) -> Evaluation:
    study = study.under(sheet)
    conclusion = decide(study.estimates(), sheet.stated)
    judged = conclusion.judgement
    checks = () if brief else FOR_SIGN_OFF
    result = study.result(conclusion, checks)
    if judged:
        result.money = money_of(judged)
    if judged and not brief:
        if result.money:
            result.money = with_turning_points(result.money, judged)
        for name, tie in ties_with_the_leader(judged).items():
            result.arms[name] = result.arms[name].model_copy(update={"to_tie": tie})
    return Evaluation.of(result, sheet, conclusion.arms, partial(_evaluation, study))
