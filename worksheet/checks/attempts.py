"""Signs that the recorded attempts are not what the figures take them for. Each check is one function."""

from collections.abc import Iterator

import numpy as np

from worksheet.checks.case import Case
from worksheet.display import listing, percent
from worksheet.engine.selectors import signal_column
from worksheet.findings import Finding, accepted
from worksheet.runs.units import in_points


def order_effect(case: Case) -> Iterator[Finding]:
    """If later attempts learn from earlier ones, their mean is not the chance of one attempt."""
    for values in case.each_recording:
        recording = values.measurement.recording
        if not recording.place_predicts_passing:
            continue
        how = "more" if recording.attempts.trend > 0 else "less"
        cause = f"Later attempts of `{values.name}` pass {how} often than earlier ones."
        remedy = (
            "Under `runs`, set `sampling: ordered` if they are retries, "
            "or `sampling: independent` if the file was merely sorted."
        )
        found, source = case.about(values.name, "order-effect", cause, remedy), case.source_of(values.name)
        if source and source.stated_independent:
            found = accepted(
                found, "The worksheet states that they are independent, so their order is not used."
            )
        yield found


def reruns_set_aside(case: Case) -> Iterator[Finding]:
    """Says why the attempts are read in order, though the worksheet does not ask for that."""
    for values in case.each_recording:
        source = case.source_of(values.name)
        if values.measurement.recording.ordered and not (source and source.sampling == "ordered"):
            cause = (
                f"A few tasks of `{values.name}` were run again, each only after a failure, so the attempts "
                "are read in order, and one attempt means the first."
            )
            remedy = "Under `runs`, set `sampling: ordered`, or `sampling: independent` if that was chance."
            yield case.about(values.name, "set-aside", cause, remedy)


def replayed_attempts(case: Case) -> Iterator[Finding]:
    """Copies of one answer make a pool look no better than one attempt, and may have cost nothing."""
    for values in case.each_recording:
        attempts = values.measurement.recording.attempts
        if attempts.sizes.min() < 2 or attempts.groups < 10 or not attempts.table.has("output_tokens"):
            continue
        lengths, passed = attempts.numbers("output_tokens"), attempts.passed
        differs = lengths != attempts.for_candidates(lengths[attempts.starts])
        differs |= passed != attempts.for_candidates(passed[attempts.starts])
        copies = (attempts.by_group(differs) == 0).mean()
        if copies < 0.9 or np.nanmedian(lengths) < 30:
            continue
        # Long answers of one length are no coincidence, unless every task's answer has it.
        if len(np.unique_values(lengths)) >= min(attempts.groups / 2, 30):
            cause = (
                f"On {percent(copies, 0)} of tasks, every attempt of `{values.name}` has the same length and "
                "outcome, like replays of one."
            )
            remedy = "Run again with caching off and a temperature above 0."
            yield case.about(values.name, "replayed-attempts", cause, remedy)


def threshold_scale(case: Case) -> Iterator[Finding]:
    """A threshold of `80%` is 0.8, which nearly every score out of 100 reaches."""
    for arm, values in case.measured:
        arrangement, recording = values.measurement.arrangement, values.measurement.recording
        stated = arrangement.selector.threshold
        if stated is None or not arrangement.column:
            continue
        signal = signal_column(arrangement.column, recording)
        if isinstance(stated, tuple):
            steps = [(bound, signal[recording.attempts.system == step]) for step, bound in enumerate(stated)]
        else:
            steps = [(stated, signal)]
        for bound, scores in steps:
            if said := in_points(bound, scores):
                cause = f"The threshold of `{arm.name}` on `{arrangement.column}` {said[0]}"
                yield case.about(arm.name, "threshold-scale", cause, said[1], "selector", "threshold")


def warm_cache(case: Case) -> Iterator[Finding]:
    """Says why the charge is above the mean of the recorded costs."""
    for arm, values in case.measured:
        cache = values.measurement.paid.ledger.cache
        if cache and cache.warms and arm.figures.charge and not arm.tariff.offer:
            cause = (
                f"Later attempts found a warm cache, so each pool of `{arm.name}` is charged what the first "
                "attempt cost, and the warm cost only after that."
            )
            yield case.about(arm.name, "warm-cache", cause, "")


def pool_work_rescaled(case: Case) -> Iterator[Finding]:
    """Nothing shows that choosing among fewer candidates costs less in proportion."""
    for arm, values in case.measured:
        measurement = values.measurement
        selecting = measurement.paid.ledger.selecting.owners
        smaller = measurement.recording.attempts.sizes > measurement.recording.wanted(measurement.arrangement)
        if arm.figures.deployable and smaller.ravel()[selecting].any():
            cause = (
                f"Selection was recorded for larger pools than `{arm.name}` has, so its charge is scaled down "
                "in proportion, which is a guess, and its time is not."
            )
            yield case.about(
                arm.name, "pool-work-rescaled", cause, "Record it for each `attempt`, or at this `n`."
            )


def self_graded(case: Case) -> Iterator[Finding]:
    """A model tends to favour its own answers. An audit measures that, and corrects for it."""
    stated = case.sheet.stated
    words = (stated.success.scored_by or "").casefold().replace(",", " ").split()
    named_in_prose = {word.strip("().;:") for word in words if any(map(str.isdigit, word))}
    for arm, values in case.measured:
        attempts = values.measurement.recording.attempts
        by_other_means = stated.success.grader in ("code", "people") and not attempts.table.model_graded
        audit = arm.figures.audit
        is_audited = arm.by_grader and (audit is None or audit.answers)  # an oracle's figures hold no audit
        graders = set(named_in_prose)
        if arm.figures.grading:
            graders.update(model.casefold() for model in arm.figures.grading.models)
        if is_audited or by_other_means or not graders:
            continue
        own = {*attempts.table.labels_among("model", attempts.rows), *attempts.systems}
        conditions = stated.arms[arm.name].conditions if arm.name in stated.arms else None
        if isinstance(conditions, dict) and "model" in conditions:
            own.add(conditions["model"])
        if same := sorted(model for model in own if model.casefold() in graders):
            cause = f"{listing(same)} graded its own answers, and may favour them."
            remedy = "Have people check a sample, with `worksheet audit`."
            yield case.sheet.finding("self-graded", cause, "success", "scored_by", remedy=remedy)


def no_rubric(case: Case) -> Iterator[Finding]:
    """Says why there is no mean score."""
    for values in case.each_recording:
        table = values.measurement.recording.table
        if table.has("grade") and not case.sheet.stated.success.rubric and not table.is_numeric("grade"):
            cause = "`grade` holds categories, so there is no mean score."
            yield case.sheet.finding(
                "no-rubric", cause, "success", remedy="Give their weights in `success.rubric`."
            )
