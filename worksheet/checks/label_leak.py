"""A selector that is said to be blind to the grading check, and is not."""

from collections.abc import Iterator

import numpy as np

from worksheet.checks.case import Case
from worksheet.engine.measure import Measurement
from worksheet.engine.recording import Recording
from worksheet.engine.selectors import signal_column, signal_for
from worksheet.findings import Finding
from worksheet.runs import column_name
from worksheet.schema.source import RunSource, names_in
from worksheet.stats.arrays import Bools, Floats
from worksheet.stats.sample import Sample

# With fewer passes or fails, or pairs of the two, a good selector could sort them all by luck.
_LEAST_OF_EACH, _LEAST_PAIRS = 10, 900
_LEAST_POOLS = 50
_BEST_HONEST_ERROR = 0.03  # people and models that grade the same answers seldom agree more closely
_GLANCE, _PLAINLY_MIXED = 5000, 0.2  # enough to dismiss most signals without sorting all their rows
_ONLY_PASSES_VOTE = "is blank on every attempt that failed, so only passes have a vote"


def label_leak(case: Case) -> Iterator[Finding]:
    """Such a selector delivers the oracle's rate, which nobody can buy."""
    for arm, values in case.measured:
        arrangement = values.measurement.arrangement
        if not arrangement.deployable or arrangement.selector.label_access != "none":
            continue
        measurement = values.correction.recorded if values.correction else values.measurement
        leaks = list(_leaks(measurement, case.source_of(arm.name)))
        for leak in leaks:
            cause = f"`{arm.name}` claims no access to the labels, but its signal {leak}."
            remedy = (
                "Set `label_access` to `production` if the live system has this check, "
                "or else to `evaluation-only`."
            )
            if leak.endswith(_ONLY_PASSES_VOTE):
                remedy = f"Record the answers that failed too. Failing that: {remedy}"
            yield case.about(arm.name, "label-leak", cause, remedy, "selector")
        if not leaks and (how := _near_leak(measurement)):
            cause = f"`{arm.name}` claims no access to the labels, but its signal {how}."
            remedy = (
                "If it was made from the grading check, set `label_access` to `production` "
                "if the live system has that check, or else to `evaluation-only`."
            )
            yield case.about(arm.name, "near-leak", cause, remedy, "selector")


def _leaks(measurement: Measurement, source: RunSource | None) -> Iterator[str]:
    """Each of the selector's columns that gives the verdict away, and how."""
    arrangement, recording = measurement.arrangement, measurement.recording
    column, weight = arrangement.column, arrangement.selector.weight
    if not column:
        return
    if arrangement.rule == "majority":  # an answer that is a number has no better end
        how = leak_in(column, recording, source, None)
    else:
        how = leak_in(column, recording, source, arrangement.direction) or _leak_within_pools(measurement)
    if how:
        yield f"`{column}` {how}"
    if weight and (how := leak_in(weight, recording, source, arrangement.direction)):
        yield f"`{weight}` {how}"


def _near_leak(measurement: Measurement) -> str | None:
    """A copy of the label keeps a few exceptions, from regrading or crashes. Only its author can say if it is one."""
    arrangement, recording = measurement.arrangement, measurement.recording
    column, attempts = arrangement.column, recording.attempts
    if not column or arrangement.rule not in ("highest-score", "first-accepted"):
        return None
    signal = signal_column(column, recording)

    def by_verdict(system: int, rows: slice) -> tuple[Floats, Floats]:
        own = ~np.isnan(signal[rows]) & (attempts.system[rows] == system)
        scores, passed = arrangement.direction * signal[rows][own], attempts.passed[rows][own]
        return scores[passed == 1], scores[passed == 0]

    for system in range(attempts.sizes.shape[1]):
        if _plainly_overlap(*by_verdict(system, slice(_GLANCE))):
            continue
        passes, fails = by_verdict(system, slice(None))
        if exceptions := _few_exceptions(passes, fails):
            return (
                f"`{column}` gives the verdict on all but {exceptions:,} of {len(passes) + len(fails):,} rows"
            )
    return None


def _plainly_overlap(passes: Floats, fails: Floats) -> bool:
    if min(len(passes), len(fails)) < _LEAST_OF_EACH:
        return False
    low_pass = np.sort(passes)[int(_PLAINLY_MIXED * len(passes))]
    high_fail = np.sort(fails)[::-1][int(_PLAINLY_MIXED * len(fails))]
    return bool(low_pass <= high_fail)


def _few_exceptions(passes: Floats, fails: Floats) -> int | None:
    """The rows that the best threshold gets wrong, if they are clearly fewer than a good selector's would be."""
    if min(len(passes), len(fails)) < _LEAST_OF_EACH:
        return None
    cuts, below = np.unique(passes, return_counts=True)
    missed = np.cumsum(below) - below
    let_in = len(fails) - np.searchsorted(np.sort(fails), cuts)
    # Each outcome weighs half, or any signal would look good where nearly everything passes.
    errors = (missed / len(passes) + let_in / len(fails)) / 2
    best, worth = int(errors.argmin()), 4 / (1 / len(passes) + 1 / len(fails))
    if Sample(1).proportion(float(errors[best]), worth).high >= _BEST_HONEST_ERROR:
        return None
    return int(missed[best] + let_in[best])


def _leak_within_pools(measurement: Measurement) -> str | None:
    """A mark, a rank or a blank can follow the verdict in every pool, and not sort the rows as a whole."""
    arrangement, recording = measurement.arrangement, measurement.recording
    mixed_pools = float((measurement.oracle - measurement.pass_all).sum())
    if not (mixed_pools >= _LEAST_POOLS and np.allclose(measurement.selected, measurement.oracle)):
        return None
    if arrangement.rule != "recorded":
        attempts = recording.attempts
        signal, passed = signal_for(arrangement, recording).values, attempts.passed == 1
        weakest_pass = np.minimum.reduceat(np.where(passed, signal, np.inf), attempts.starts[:, 0])
        strongest_fail = np.maximum.reduceat(np.where(passed, -np.inf, signal), attempts.starts[:, 0])
        if (weakest_pass <= strongest_fail).any():
            return None
    return f"picks a pass in all {mixed_pools:,.0f} pools that hold both a pass and a fail"


def leak_in(column: str, recording: Recording, source: RunSource | None, direction: int | None) -> str | None:
    """How a signal gives the verdict away, if it does. `direction` is 1 if high is better, and -1 if low is."""
    name = column_name(column)
    parts = source.parts if source else []
    if name in ("passed", "grade", "audited") or any(_decides(name, part) for part in parts):
        return "is the label"
    if direction is None and _only_passes_vote(name, recording):
        return _ONLY_PASSES_VOTE
    if not recording.table.is_numeric(name):
        return None
    attempts = recording.attempts
    signal = (direction or 1) * signal_column(column, recording)
    known = ~np.isnan(signal) & ~np.isnan(attempts.passed)
    # Each step of an escalation is judged apart, as the last often has a signal that means nothing.
    for system in range(attempts.sizes.shape[1]):
        rows = known & (attempts.system == system)
        own, passed = signal[rows], attempts.passed[rows] == 1
        if not _sorts_out_passes(own, passed):
            continue
        if np.array_equal(own, passed):
            return f"equals `passed` on all {len(own):,} rows"
        if direction:
            return f"ranks every pass above every fail, over {len(own):,} rows, so it decides `passed`"
    return None


def _only_passes_vote(name: str, recording: Recording) -> bool:
    """An attempt that broke or declined has no answer in the live system either, so it is no evidence."""
    attempts = recording.attempts
    has_answer = recording.table.labels(name).codes[attempts.rows] >= 0
    failed = (attempts.passed == 0) & attempts.ok
    if attempts.declined is not None:
        failed &= ~attempts.declined
    enough = min(failed.sum(), has_answer.sum()) >= _LEAST_OF_EACH
    return bool(enough and not has_answer[failed].any())


def _decides(name: str, source: RunSource) -> bool:
    """Whether the worksheet takes the verdict from the same column of the file as this signal."""
    theirs = {column_name(ours): column_name(names_in(typed)[0]) for ours, typed in source.columns.items()}
    deciding = {theirs.get("passed", "passed"), *map(column_name, source.pass_when)}
    return bool({name, theirs.get(name, name)} & deciding)


def _sorts_out_passes(signal: Floats, passed: Bools) -> bool:
    passes, fails = signal[passed], signal[~passed]
    enough = min(len(passes), len(fails)) >= _LEAST_OF_EACH and len(passes) * len(fails) >= _LEAST_PAIRS
    return enough and bool(passes.min() > fails.max())
