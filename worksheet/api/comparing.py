"""Offers ranked on one scale."""

import pandas as pd

from worksheet.api.evaluating import EVERY_CHECK
from worksheet.api.opening import Source, load
from worksheet.decision.outcome import conclude
from worksheet.decision.ranking import rank
from worksheet.engine.dataset import read_dataset
from worksheet.estimate.assess import assess_all
from worksheet.results import RankedOffers
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading


def compare(
    source: Source,
    runs: pd.DataFrame | None = None,
    *,
    volume: int | None = None,
    progress: Progress | None = None,
) -> RankedOffers:
    """The arms ranked by charge per pass at `volume` tasks a month, or at the worksheet's own."""
    sheet = load(source)
    at_volume = sheet if volume is None else loading.with_volume(sheet, volume)
    data = read_dataset(Reader(at_volume, runs, progress), planning=False)
    arms = assess_all(data)
    ranking = rank(
        conclude(data, arms, EVERY_CHECK),
        arms,
        at_volume.stated.workflow.tasks_per_month,
        sheet.stated.budget,
    )
    return RankedOffers.of(ranking, sheet, arms)
