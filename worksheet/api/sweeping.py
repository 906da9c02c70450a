"""One arm at each pool size, or at a spread of thresholds."""

from worksheet.api.arguments import check_choice, wrong_type
from worksheet.api.bench import Bench
from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.study import Study
from worksheet.checks.case import Case
from worksheet.checks.running import FOR_TUNING, run_checks
from worksheet.decision.sweep import compare_settings
from worksheet.display import listing
from worksheet.engine.measure import measure_sizes
from worksheet.engine.pool_checks import largest_pool
from worksheet.engine.selectors import signal_column
from worksheet.estimate.counting import reads_answers
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.tariffs import tariff_for
from worksheet.findings import WorksheetError, did_you_mean
from worksheet.present.sentences.sweep import sweep_of
from worksheet.results.other_jobs import SweptArm
from worksheet.runs.sources import Progress
from worksheet.schema.views import Over, setting_name
from worksheet.tuning.signals import thresholds_across

_THRESHOLDS = 11  # and the arm's own


def sweep(
    source: Source,
    arm: str,
    runs: StandIn = None,
    *,
    over: Over = "n",
    progress: Progress | None = None,
) -> SweptArm:
    """One arm at each `n` that its pools allow, or at thresholds across its signal. Held-out tasks stay unseen."""
    check_choice("over", over, ("n", "threshold"))
    reader = reader_for(source, runs, progress)
    sheet = reader.sheet
    if not isinstance(arm, str):
        raise wrong_type("arm", arm, "an arm's name")
    if arm not in sheet.stated.arms:
        arms = sheet.stated.arms
        hint = did_you_mean(arm, arms).strip() or f"Name one of {listing(arms, 12, 'or')}."
        raise WorksheetError(sheet.finding("schema", f"There is no arm `{arm}`.", "arms", remedy=hint))
    study = Study.read_whole(reader)
    study.raise_errors()
    if share := sheet.stated.uncertainty.holdout:
        study, _ = study.split(share)
    if arm not in study.found.arms:
        cause, remedy = f"`{arm}` has no run data to sweep.", "Add `runs`, or see `worksheet plan`."
        raise WorksheetError(sheet.finding("schema", cause, "arms", arm, remedy=remedy))
    as_written = study.estimate(arm)
    if over == "threshold":
        thresholds = _thresholds(study, arm)
        settings = [_at_threshold(study, arm, threshold) for threshold in thresholds]
        current = _at_threshold(study, arm, _own_threshold(study, arm))
    else:
        thresholds, settings = None, _at_every_size(study, arm)
        current = next(setting for setting in settings if setting.figures.n == as_written.figures.n)
    found_so_far = [*study.found.findings, *settings[-1].findings]
    findings = run_checks(Case(sheet, [as_written]), FOR_TUNING, found_so_far)
    compared = compare_settings(settings, thresholds, current, sheet.stated)
    return SweptArm.of(sweep_of(arm, compared, study.account.holdout, findings), sheet, study.account.data)


def _thresholds(study: Study, name: str) -> list[float]:
    """Thresholds from lax to strict, over the signal of the arm's first system, with its own among them."""
    data = study.found.arms[name]
    arrangement = data.arrangement
    if not arrangement.column or arrangement.rule not in ("highest-score", "first-accepted"):
        cause, remedy = f"`{name}` has no threshold.", "Use the rule `highest-score` or `first-accepted`."
        raise WorksheetError(study.sheet.finding("schema", cause, "arms", name, "selector", remedy=remedy))
    signal = signal_column(arrangement.column, data.recording)[data.recording.attempts.system == 0]
    if not (spread := thresholds_across(signal, _THRESHOLDS)):
        cause = f"`{arrangement.column}` has only one value, so no threshold divides it."
        remedy = "Name another column with `column:`."
        raise WorksheetError(study.sheet.finding("bad-value", cause, "arms", name, "selector", remedy=remedy))
    own = _own_threshold(study, name)
    if own is not None:
        spread = sorted({*spread, own})
    return spread[:: arrangement.direction]


def _own_threshold(study: Study, name: str) -> float | None:
    """Where an escalation lists a threshold for each step, the first is the one that varies."""
    own = study.found.arms[name].arrangement.threshold
    return own[0] if isinstance(own, tuple) else own


def _at_threshold(study: Study, name: str, threshold: float | None) -> EstimatedArm:
    arm = study.sheet.stated.arms[name]
    assert arm.selector, "a rule that has a threshold is always stated"
    own = arm.selector.threshold
    stated = (threshold, *own[1:]) if isinstance(own, tuple) else threshold
    varied = arm.model_copy(update={"selector": arm.selector.model_copy(update={"threshold": stated})})
    return Bench(study).estimate(setting_name(study.found.arms[name].arrangement.n, threshold), varied)


def _at_every_size(study: Study, name: str) -> list[EstimatedArm]:
    sheet, data = study.sheet, study.found.arms[name]
    arrangement, tariff = data.arrangement, tariff_for(sheet, sheet.stated.arms[name].offer)
    smallest = arrangement.n if arrangement.rule == "recorded" else 1
    sizes = range(smallest, max(largest_pool(data.recording, arrangement), arrangement.n) + 1)
    measurements = measure_sizes(
        data.dataset, arrangement, sizes, study.limits(tariff), follow_answers=reads_answers(tariff)
    )
    estimates = []
    for measurement in measurements:
        no_price = None
        if tariff.quotes_a_batch and measurement.arrangement != arrangement:
            no_price = "A batch quote says nothing about another `n`. Ask for one."
        setting = setting_name(measurement.arrangement.n)
        estimates.append(study.estimate_from(setting, measurement, tariff, no_price))
    return estimates
