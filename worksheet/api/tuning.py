"""The best arrangement for the goal."""

from worksheet.api.arguments import wrong_type
from worksheet.api.opening import Source, StandIn, load, reader_for
from worksheet.api.study import Study
from worksheet.checks.case import Case
from worksheet.checks.running import FOR_TUNING, run_checks
from worksheet.decision.sweep import compare_sizes
from worksheet.display import listing
from worksheet.engine.measure import measure_sizes
from worksheet.engine.pool_checks import largest_pool, refuse_unfit_pools
from worksheet.estimate.counting import reads_answers
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.measured import estimate_measured
from worksheet.estimate.tariffs import tariff_for
from worksheet.findings import WorksheetError, did_you_mean
from worksheet.present.sentences.sweep import sweep_of
from worksheet.results import SweptArm
from worksheet.runs.sources import Progress


def sweep(source: Source, arm: str, runs: StandIn = None, *, progress: Progress | None = None) -> SweptArm:
    """One arm at each `n` that its pools allow."""
    sheet = load(source)
    if not isinstance(arm, str):
        raise wrong_type("arm", arm, "an arm's name")
    if arm not in sheet.stated.arms:
        hint = did_you_mean(arm, sheet.stated.arms) or f" Name one of {listing(sheet.stated.arms, 12, 'or')}."
        raise WorksheetError(
            sheet.finding("schema", f"There is no arm `{arm}`.", "arms", remedy=hint.strip())
        )
    study = Study.read_whole(reader_for(sheet, runs, progress))
    study.raise_errors()
    if share := sheet.stated.uncertainty.holdout:
        study, _ = study.split(share)
    if arm not in study.found.arms:
        cause, remedy = f"`{arm}` has no run data to sweep.", "Add `runs`, or see `worksheet plan`."
        raise WorksheetError(sheet.finding("schema", cause, "arms", arm, remedy=remedy))
    sizes = _at_every_size(study, arm)
    as_written = [each for each in sizes if each.figures.n == sheet.stated.arms[arm].n]
    findings = run_checks(Case(sheet, as_written), FOR_TUNING, [*study.found.findings, *sizes[-1].findings])
    return SweptArm.of(sweep_of(arm, compare_sizes(sizes, sheet.stated), findings), sheet, study.account.data)


def _at_every_size(study: Study, name: str) -> list[EstimatedArm]:
    sheet, data = study.sheet, study.found.arms[name]
    arrangement, tariff = data.arrangement, tariff_for(sheet, sheet.stated.arms[name].offer)
    with sheet.placing("arms", name, "selector"):
        refuse_unfit_pools(data.recording, arrangement)
    smallest = arrangement.n if arrangement.rule == "recorded" else 1
    sizes = range(smallest, max(largest_pool(data.recording, arrangement), arrangement.n) + 1)
    measurements = measure_sizes(
        data.dataset, arrangement, sizes, study.limits(tariff), follow_answers=reads_answers(tariff)
    )
    prior, estimates = study.prior_for(data.recording), []
    for measurement in measurements:
        no_price = None
        if tariff.quotes_a_batch and measurement.arrangement != arrangement:
            no_price = "A batch quote says nothing about another `n`. Ask for one."
        estimates.append(
            estimate_measured(name, measurement, tariff, sheet.stated, prior=prior, no_price=no_price)
        )
    return estimates
