"""Offers ranked on one scale."""

from functools import partial

from worksheet.api.opening import Source, StandIn, reader_for, trying
from worksheet.api.study import Study
from worksheet.checks.running import FOR_SIGN_OFF
from worksheet.decision.conclusion import decide
from worksheet.decision.money import money_of
from worksheet.decision.ranking import rank
from worksheet.present.sentences.ranking import ranking_of
from worksheet.records import replace
from worksheet.results.other_jobs import RankedOffers
from worksheet.runs.sources import Progress
from worksheet.schema.sheet import Sheet
from worksheet.schema.what_if import Amount


def compare(
    source: Source,
    runs: StandIn = None,
    *,
    volume: int | None = None,
    failure_cost: Amount | None = None,
    progress: Progress | None = None,
) -> RankedOffers:
    """The arms ranked on the worksheet's goal, or by charge per pass if it has none.

    `volume` and `failure_cost` replace the worksheet's own, which makes the result a draft.
    """
    study = Study.read(trying(reader_for(source, runs, progress), volume, failure_cost))
    return _ranking(study, study.sheet, brief=False)


def _ranking(study: Study, sheet: Sheet, brief: bool) -> RankedOffers:
    study = study.under(sheet)
    conclusion = decide(study.estimates(), sheet.stated)
    standings = rank(conclusion.arms, sheet.stated, brief=brief)
    checks = () if brief else FOR_SIGN_OFF
    result = study.result(replace(conclusion, arms=standings.arms), checks)
    if conclusion.judgement and standings.ranked:
        result.money = money_of(conclusion.judgement, best=standings.ranked[0].name)
    ranking = ranking_of(result, standings, sheet.stated)
    return RankedOffers.of(ranking, sheet, standings.arms, partial(_ranking, study))
