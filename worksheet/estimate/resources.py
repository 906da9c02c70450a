"""The tokens and time that an arm takes, and what the evaluation's own grading took."""

import math

import numpy as np

from worksheet.engine.measure import Measurement
from worksheet.engine.recording import Recording
from worksheet.estimate.rounding import tidy
from worksheet.schema.result import Grading, Time, Usage
from worksheet.stats.sample import Sample


def tokens_used(measurement: Measurement, sample: Sample) -> Usage:
    """The tokens of the charged work, over all tasks."""
    table, totals = measurement.recording.table, {}
    for column in Usage.model_fields:
        if table.has(column) or (column == "cached_tokens" and table.has("input_tokens")):
            totals[column] = sample.total(measurement.paid.column(column))
    return Usage(**{column: round(total, 6) for column, total in totals.items() if not math.isnan(total)})


def time_to_delivery(measurement: Measurement, sample: Sample) -> Time:
    """The median and the 95th percentile, if every answer has a time."""
    recording, times, weights = measurement.recording, measurement.times, sample.weights
    if weights is not None:
        weights = weights[np.searchsorted(recording.tasks, recording.attempts.tasks)]
    percentiles = times.percentiles([0.5, 0.95], weights)
    if percentiles is None:
        return Time()
    p50, p95 = map(tidy, percentiles)
    return Time(p50=p50, p95=p95, derived=times.derived, sampled=times.thinned or measurement.sampled)


def statuses(recording: Recording) -> dict[str, int]:
    """How many attempts were not `ok`, by status."""
    attempts = recording.attempts
    codes, names = attempts.table.labels("status")
    counts = np.bincount(codes[attempts.rows[~attempts.ok]], minlength=len(names))
    return {name: int(count) for name, count in sorted(zip(names, counts, strict=True)) if count}


def grading_work(recording: Recording) -> Grading | None:
    """What was really spent on grading these attempts. It is never charged."""
    table, rows = recording.table, recording.other_work.grading
    if not len(rows):
        return None
    totals = {column: float(table.numbers(column)[rows].sum()) for column in ("cost", *Usage.model_fields)}
    known = {column: tidy(total) for column, total in totals.items() if not math.isnan(total)}
    cost = known.pop("cost", None)
    if cost == 0 and any(known.values()):  # unpriced, not free
        cost = None
    return Grading(cost=cost, usage=Usage(**known), models=table.labels_among("model", rows))
