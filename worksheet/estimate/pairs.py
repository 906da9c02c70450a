"""Two arms on the same tasks, compared task by task."""

import math
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.estimate.estimated_arm import EstimatedArm, TaskValues
from worksheet.pricing.repricing import Bend
from worksheet.stats.arrays import Floats
from worksheet.stats.charges import Charged, charge_per_extra_pass, charge_ratio, repriced_ratio
from worksheet.stats.passes import Doubt, Passes
from worksheet.stats.sample import NOISE, Interval, Sample

LEVEL = 1e-9  # per-task shares this close are a tie


class TaskRecord(NamedTuple):
    """On how many tasks one arm delivers a pass more often than another, as often, and less often."""

    wins: int
    ties: int
    losses: int


class Pair(Struct, frozen=True, dict=True):
    """Every difference is `new` less `base`."""

    new: TaskValues
    base: TaskValues

    @classmethod
    def of(cls, new: EstimatedArm, base: EstimatedArm) -> "Pair | None":
        """The pair, if both arms delivered answers to the same tasks."""
        mine, theirs = new.delivering, base.delivering
        if not (mine and theirs):
            return None
        same_tasks = np.array_equal(mine.measurement.recording.tasks, theirs.measurement.recording.tasks)
        return cls(mine, theirs) if same_tasks else None

    @property
    def sample(self) -> Sample:
        """The estimator, which the two share."""
        return self.new.sample

    @cached_property
    def extra_passes(self) -> Floats:
        """On each task."""
        return self.new.passed - self.base.passed

    @cached_property
    def gain(self) -> Interval:
        """The difference in delivered rate."""
        return self._gain(self.new.passes, self.base.passes)

    def gains_by_segment(self) -> dict[str, Interval]:
        """The same on each segment's tasks."""
        segments = self.new.measurement.recording.segments
        return {
            name: self._gain(self.new.passes_on(tasks), self.base.passes_on(tasks))
            for name, tasks in segments.items()
        }

    @property
    def is_corrected(self) -> bool:
        """Some verdicts are estimated, so what happened on any one task is not known."""
        return any(self.new.passes.doubt) or any(self.base.passes.doubt)

    @cached_property
    def record(self) -> TaskRecord | None:
        """The tasks won, tied and lost, unless what happened on each is only estimated."""
        if self.is_corrected:
            return None
        wins, losses = int((self.extra_passes > LEVEL).sum()), int((self.extra_passes < -LEVEL).sum())
        return TaskRecord(wins, self.sample.tasks - wins - losses, losses)

    @property
    def elo(self) -> float | None:
        """The record as a gap on the Elo scale, with each task at its weight in the mix."""
        if self.record is None:
            return None
        level = np.abs(self.extra_passes) <= LEVEL
        points = np.where(level, 0.5, self.extra_passes > 0)
        for_new, for_base = self.sample.total(points), self.sample.total(1 - points)
        return 400 * math.log10(for_new / for_base) if for_new and for_base else None

    def tasks_behind_gain(self, most: int) -> int | None:
        """How few tasks account for the whole gain, if `most` or fewer do."""
        extra = self.sample.weighted(self.extra_passes)
        largest = np.sort(np.partition(extra, max(len(extra) - most, 0))[-most:])[::-1]
        enough = np.flatnonzero(largest.cumsum() >= self.sample.total(self.extra_passes) - LEVEL)
        return int(enough[0]) + 1 if len(enough) else None

    @cached_property
    def same_answers(self) -> bool:
        """Two offers for one set of delivered answers, rather than two arms that happen to agree."""
        mine, theirs = self.new.measurement, self.base.measurement
        if mine.recording is not theirs.recording or self.extra_passes.any():
            return False
        how_it_picks = attrgetter("n", "rule", "column", "threshold", "direction")
        return bool(how_it_picks(mine.arrangement) == how_it_picks(theirs.arrangement))

    @cached_property
    def extra_charges(self) -> Floats | None:
        """On each task, if both charges are established."""
        if not (self.new.priced and self.base.priced):
            return None
        extra = self.new.priced.marginal - self.base.priced.marginal
        return extra - self.sample.mean(extra) if self.same_charge else extra

    @property
    def same_charge(self) -> bool:
        """The two bills differ by rounding at most."""
        mine, theirs = self.new.priced, self.base.priced
        return bool(mine and theirs and math.isclose(mine.total, theirs.total, rel_tol=NOISE))

    @cached_property
    def charge_ratio(self) -> Interval | None:
        """One charge per pass over the other, if both are finite and above zero."""
        mine, theirs = self.new.priced_on_tasks, self.base.priced_on_tasks
        if not (mine and theirs and all(0 < each.per_pass.value < math.inf for each in (mine, theirs))):
            return None
        if self.same_answers:
            ratio = repriced_ratio(self.sample, mine.marginal, theirs.marginal)
        else:
            ratio = charge_ratio(
                self.sample,
                Charged(mine.per_pass, mine.marginal, self.new.passed),
                Charged(theirs.per_pass, theirs.marginal, self.base.passed),
            )
        # 1% more passes take 1% off a charge per pass, less the share of it that is billed by the pass.
        own_factor = self.new.pass_price / mine.per_pass.value - 1
        base_factor = self.base.pass_price / theirs.per_pass.value - 1
        return self._doubt(own_factor, base_factor, logs=True).widen_logs(ratio)

    @cached_property
    def charge_per_extra_pass(self) -> Interval | None:
        """What each further pass costs, for an arm that is dearer and may pass more."""
        if self.extra_charges is None or self.same_answers or self.same_charge:
            return None
        return charge_per_extra_pass(
            self.sample, self.extra_charges, self.extra_passes, self.gain, self._charge_doubt
        )

    def break_even(self, abstention_cost: float | None) -> Interval | None:
        """The failure cost above which `new` has the lower total cost."""
        if abstention_cost is None or self.extra_charges is None:
            return self.charge_per_extra_pass
        abstentions = self.new.abstained - self.base.abstained
        extra_costs = self.extra_charges + abstention_cost * abstentions
        fewer_failures = self.extra_passes + abstentions
        gain = self._doubt(1, 1).widen(self.sample.gain(fewer_failures), -1, 1)
        return charge_per_extra_pass(self.sample, extra_costs, fewer_failures, gain, self._charge_doubt)

    @cached_property
    def total_cost_difference(self) -> Interval | None:
        """Per task, failures included."""
        if self.extra_charges is None or self.new.losses is None or self.base.losses is None:
            return None
        unseen_failure = 0.0 if self.same_answers else self.new.worst_loss
        extra_costs = self.extra_charges + self.new.losses - self.base.losses
        on_tasks = self._cost_difference(extra_costs, unseen_failure)
        return self._bend.added_to(self._doubt(self.new.pass_cost, self.base.pass_cost).widen(on_tasks))

    @property
    def all_in_difference(self) -> Interval | None:
        """Per task: in total cost if a failure has a cost, and otherwise in the charge alone."""
        if self.extra_charges is None or self.total_cost_difference:
            return self.total_cost_difference
        on_tasks = self._cost_difference(self.extra_charges, 0.0)
        return self._bend.added_to(self._charge_doubt.widen(on_tasks))

    def _cost_difference(self, extra_costs: Floats, unseen_failure: float) -> Interval:
        """Exact where neither bill can vary, and no failure tells the arms apart."""
        bills = [arm.priced.per_task for arm in (self.new, self.base) if arm.priced]
        is_fixed = all(bill.low == bill.high for bill in bills) and not self.sample.variance(extra_costs)
        if is_fixed and not unseen_failure:
            mean = self.sample.mean(extra_costs)
            return Interval(mean, mean, mean)
        return self.sample.cost_difference(extra_costs, unseen_failure)

    def _gain(self, new: Passes, base: Passes) -> Interval:
        if self.same_answers:
            return new.sample.gain(new.per_task - base.per_task)
        return new.gain_over(base)

    def _doubt(self, own_factor: float, base_factor: float, *, logs: bool = False) -> Doubt:
        """What unchecked answers leave open about a difference that moves with each rate by its factor."""
        new, base = self.new.passes, self.base.passes
        if self.same_answers:
            return (new.log_doubt if logs else new.doubt).times(own_factor - base_factor)
        return new.doubt_over(base, own_factor, base_factor, logs=logs)

    @property
    def _charge_doubt(self) -> Doubt:
        return self._doubt(self.new.pass_price, self.base.pass_price)

    @property
    def _bend(self) -> Bend:
        mine, theirs = self.new.priced, self.base.priced
        return mine.bend.less(theirs.bend) if mine and theirs else Bend()
