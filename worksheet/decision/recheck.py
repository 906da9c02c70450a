"""Does later data keep what was signed? Success and charge are judged apart, each against its tolerance."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from worksheet.decision.more_tasks import roughly_enough
from worksheet.estimate.pairs import LEVEL, Pair
from worksheet.estimate.rounding import figure, tidy
from worksheet.schema.recheck import FigureChange, FigureChanges, RecheckStatus, SegmentChange, TaskChange
from worksheet.schema.result import ArmResult, Estimate, value_of
from worksheet.schema.worksheet import Uncertainty
from worksheet.stats.sample import Interval
from worksheet.stats.two_samples import (
    amount_at,
    amount_ratio,
    rate_at,
    rate_difference,
    stretched_amount,
    stretched_rate,
)

MOST_TASKS_NAMED = 20
_BEST_FIRST: tuple[RecheckStatus, ...] = ("holds", "unclear", "worse")
_ROUNDING = 1e-9  # a change of exactly the tolerance is within it


def change_confidence(uncertainty: Uncertainty) -> float:
    """Two figures are judged, so each takes half of the chance of error."""
    return 1 - (1 - uncertainty.confidence) / 2


class BothRuns(Struct, frozen=True):
    """An arm as signed and now. `pair` holds both on the same tasks, at `change_confidence`."""

    signed: ArmResult
    now: ArmResult
    uncertainty: Uncertainty
    graded_tasks: int
    pair: Pair | None = None

    @property
    def levels(self) -> tuple[float, float]:
        """The confidence of the figures, and that of their changes."""
        return self.uncertainty.confidence, change_confidence(self.uncertainty)

    @property
    def _only_stated(self) -> bool:
        return self.signed.basis != "measured"

    def gain(self, narrowing: float = 1) -> Interval:
        """The change in the delivered rate. `narrowing` shrinks the doubt that more tasks would."""
        if self.pair:
            return stretched_rate(self.pair.gain, narrowing)
        signed = rate_at(_interval(self.signed.delivered, exact=self._only_stated), *self.levels)
        now = rate_at(_interval(self.now.delivered), *self.levels)
        return rate_difference(stretched_rate(now, narrowing), signed)

    def rise(self, narrowing: float = 1) -> Interval:
        """The share by which the charge per pass rose."""
        if self.pair and self.pair.charge_ratio:
            return stretched_amount(self.pair.charge_ratio, narrowing).scaled(1, -1)
        signed = amount_at(_interval(self.signed.charge_per_pass, exact=self._only_stated), *self.levels)
        now = amount_at(_interval(self.now.charge_per_pass), *self.levels)
        return amount_ratio(stretched_amount(now, narrowing), signed).scaled(1, -1)

    def now_misses(self, limit: str) -> bool:
        """A limit that was signed as missed is no news."""
        return self.now.limits.get(limit) == "missed" and self.signed.limits.get(limit) != "missed"


def judge_changes(runs: BothRuns, *, doubted: bool = False, comparable: bool = True) -> FigureChanges:
    """Each figure's change and status. Nothing holds on `doubted` data, nor is worse unless `comparable`."""
    delivered = _delivered(runs)
    charge = _charge_per_pass(runs)
    for change in (delivered, charge):
        if change and (not comparable or (doubted and change.status != "worse")):
            change.status, change.more_tasks, change.missed_limit = "unclear", None, False
    return FigureChanges(delivered=delivered, charge_per_pass=charge)


def unjudged_changes(signed: ArmResult, uncertainty: Uncertainty) -> FigureChanges:
    """The signed figures, where the later data gives none to hold against them."""
    assert signed.delivered
    charge = None
    if signed.charge_per_pass and signed.charge_per_pass.value is not None:
        charge = _unjudged(signed.charge_per_pass, uncertainty.charge_tolerance)
    return FigureChanges(delivered=_unjudged(signed.delivered, uncertainty.min_gain), charge_per_pass=charge)


def worst_status(changes: FigureChanges) -> RecheckStatus:
    """The status of the whole recheck."""
    statuses = [change.status for change in (changes.delivered, changes.charge_per_pass) if change]
    return max(statuses, key=_BEST_FIRST.index)


def on_the_graders_word(arm: ArmResult) -> ArmResult:
    """An audited arm's rate and charge per pass before the correction, to compare with an unaudited run.

    The charge keeps the relative width of its corrected interval, which is the wider.
    """
    if not arm.audit:
        return arm
    uncorrected, per_pass = arm.audit.by_grader, arm.charge_per_pass
    if per_pass and per_pass.low != per_pass.high and uncorrected.value:
        per_pass = figure(_interval(per_pass).scaled(value_of(arm.delivered) / uncorrected.value))
    corrected_only: dict[str, object] = dict.fromkeys(("total_cost", "outcomes", "term"))
    corrected_only |= {"segments": {}, "limits": {}}
    return arm.model_copy(update={"delivered": uncorrected, "charge_per_pass": per_pass, **corrected_only})


def segment_changes(runs: BothRuns) -> list[SegmentChange]:
    """The segments of both runs, those that lost the most passes first."""
    paired = runs.pair.gains_by_segment() if runs.pair else {}
    changes = []
    for name, now in runs.now.segments.items():
        signed = runs.signed.segments.get(name)
        if not signed or now.delivered.value is None or signed.delivered.value is None:
            continue
        rates = [rate_at(_interval(each.delivered), *runs.levels) for each in (now, signed)]
        changes.append(
            SegmentChange(
                name=name,
                tasks=now.tasks,
                signed=signed.delivered,
                now=now.delivered,
                change=figure(paired.get(name) or rate_difference(*rates)),
                signed_charge_per_pass=signed.charge_per_pass,
                charge_per_pass=now.charge_per_pass,
            )
        )
    return sorted(changes, key=lambda each: each.tasks * value_of(each.change))


def task_changes(pair: Pair) -> list[TaskChange]:
    """The tasks that changed for the worse: those that lost most first, then those that cost most more."""
    is_priced, dearer = False, np.zeros(pair.sample.tasks)
    if pair.new.priced and pair.base.priced:
        is_priced, dearer = True, (pair.new.priced.charges - pair.base.priced.charges).round(12)
    lost = np.maximum(-pair.extra_passes, 0).round(9)
    worse = np.flatnonzero((lost > LEVEL) | (dearer > 0))
    worst_first = worse[np.lexsort((-dearer[worse], -lost[worse]))]
    recording = pair.new.measurement.recording
    return [
        TaskChange(
            task=recording.task_list.shown(recording.tasks[at]),
            signed=tidy(pair.base.passed[at]),
            now=tidy(pair.new.passed[at]),
            extra_charge=tidy(dearer[at]) if is_priced else None,
        )
        for at in worst_first[:MOST_TASKS_NAMED]
    ]


def _delivered(runs: BothRuns) -> FigureChange:
    def fall(narrowing: float) -> Interval:
        gain = runs.gain(narrowing)
        return Interval(-gain.value, -gain.high, -gain.low)

    assert runs.signed.delivered
    change = _unjudged(runs.signed.delivered, runs.uncertainty.min_gain)
    change.now, change.change = runs.now.delivered, figure(runs.gain())
    return _judged(change, fall, runs, "min_success")


def _charge_per_pass(runs: BothRuns) -> FigureChange | None:
    signed, now = runs.signed.charge_per_pass, runs.now.charge_per_pass
    if not signed or signed.value is None:
        return None
    change = _unjudged(signed, runs.uncertainty.charge_tolerance)
    if not now:
        return change
    change.now, change.change = now, figure(runs.rise())
    return _judged(change, runs.rise, runs, "max_charge_per_pass")


def _judged(
    change: FigureChange, harm: Callable[[float], Interval], runs: BothRuns, limit: str
) -> FigureChange:
    """The change with its status. A figure that now misses its `limit` is worse, however little it moved."""
    if runs.now_misses(limit):
        return change.model_copy(update={"status": "worse", "missed_limit": True})
    status = _status(harm(1), change.tolerance)
    if status != "unclear":
        return change.model_copy(update={"status": status})
    return change.model_copy(update={"more_tasks": _more_tasks(harm, change.tolerance, runs.graded_tasks)})


def _unjudged(signed: Estimate, tolerance: float) -> FigureChange:
    return FigureChange(signed=signed, now=None, change=None, tolerance=tolerance, status="unclear")


def _status(harm: Interval, tolerance: float) -> RecheckStatus:
    """`harm` is the change, signed so that more is worse."""
    if harm.low > 0 and harm.value > tolerance + _ROUNDING:
        return "worse"
    if harm.high <= tolerance + _ROUNDING:
        return "holds"
    return "unclear"


def _more_tasks(harm: Callable[[float], Interval], tolerance: float, tasks: int) -> int | None:
    """The further graded tasks at which the status would be clear, if the estimate stayed where it is."""

    def would_tell(more: int) -> bool:
        return _status(harm(math.sqrt(tasks / (tasks + more))), tolerance) != "unclear"

    return roughly_enough(would_tell)


def _interval(estimate: Estimate | None, *, exact: bool = False) -> Interval:
    """An assumed or claimed figure is `exact`: it is held to as it stands."""
    assert estimate
    value = _or_unbounded(estimate.value)
    if exact:
        return Interval(value, value, value)
    return Interval(value, estimate.low or 0.0, _or_unbounded(estimate.high))


def _or_unbounded(end: float | None) -> float:
    return math.inf if end is None else end
