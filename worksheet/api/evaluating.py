"""Figures and verdict, for a worksheet or for run data alone."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from worksheet.api.opening import FilePath, Source, load
from worksheet.checks import blockers, warnings
from worksheet.decision.outcome import conclude
from worksheet.engine.dataset import read_dataset
from worksheet.estimate.assess import assess_all
from worksheet.results import Evaluation
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading
from worksheet.starting.first_look import first_look

EVERY_CHECK = (*blockers.CHECKS, *warnings.CHECKS)


def evaluate(
    source: Source, runs: pd.DataFrame | None = None, *, progress: Progress | None = None
) -> Evaluation:
    """Figures, verdict and findings. `runs` stands in for the worksheet's default run data."""
    return evaluated_from(Reader(load(source), runs, progress))


def quick_look(
    runs: FilePath | Sequence[FilePath] | pd.DataFrame, *, progress: Progress | None = None, **options: Any
) -> Evaluation:
    """Figures for run data with no worksheet, and so no verdict. `options` are the keys of `runs:`."""
    if isinstance(runs, pd.DataFrame):
        frame, paths = runs, ["DataFrame"]
    else:
        frame, paths = None, [fspath(path) for path in ([runs] if isinstance(runs, str | PathLike) else runs)]
    look = first_look(loading.run_source(paths, options), Path(), frame, progress)
    sheet = loading.from_mapping(look.worksheet())
    data = read_dataset(Reader(sheet, frame, tables=look.tables), planning=False)
    arms = assess_all(data, same_tasks=False)
    result = conclude(data, arms, warnings.ABOUT_THE_DATA)
    result.verdict = None
    return Evaluation.of(result, sheet, arms)


def evaluated_from(reader: Reader) -> Evaluation:
    data = read_dataset(reader, planning=False)
    arms = assess_all(data)
    return Evaluation.of(conclude(data, arms, EVERY_CHECK), reader.sheet, arms)
