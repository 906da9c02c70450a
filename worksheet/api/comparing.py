"""Offers ranked on one scale."""

from dataclasses import replace

from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.study import Study
from worksheet.checks.running import FOR_SIGN_OFF
from worksheet.decision.conclusion import decide
from worksheet.decision.ranking import rank
from worksheet.present.sentences.ranking import ranking_of
from worksheet.results import RankedOffers
from worksheet.runs.sources import Progress
from worksheet.schema import loading


def compare(
    source: Source,
    runs: StandIn = None,
    *,
    volume: int | None = None,
    progress: Progress | None = None,
) -> RankedOffers:
    """The arms ranked by charge per pass at `volume` tasks a month, or at the worksheet's own."""
    given = reader_for(source, runs, progress)
    sheet = given.sheet
    at_volume = sheet if volume is None else loading.with_volume(sheet, volume)
    study = Study.read(replace(given, sheet=at_volume))
    conclusion = decide(study.estimates(), at_volume.stated)
    standings = rank(conclusion.arms, at_volume.stated.workflow.tasks_per_month)
    result = study.result(replace(conclusion, arms=standings.arms), FOR_SIGN_OFF)
    return RankedOffers.of(ranking_of(result, standings, sheet.stated.budget), sheet, standings.arms)
