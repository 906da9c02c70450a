"""Two arms on the same tasks, compared task by task."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worksheet.estimate.assessed import Assessed, Measurement
from worksheet.schema.worksheet import Goal
from worksheet.stats.arrays import Floats
from worksheet.stats.charges import Charged, charge_per_extra_pass, charge_ratio, repriced_ratio
from worksheet.stats.sample import NOISE, Interval, Sample

LEVEL = 1e-9  # per-task shares this close are a tie


def baseline(arms: list[Assessed]) -> Assessed:
    """The first arm, passing over diagnostics and quotes if any arm has delivered answers to compare with."""
    return next((arm for arm in arms if arm.delivering), arms[0])


@dataclass(frozen=True)
class Pair:
    """Every difference is `new` less `base`."""

    new: Measurement
    base: Measurement

    @classmethod
    def of(cls, new: Assessed, base: Assessed) -> "Pair | None":
        a, b = new.delivering, base.delivering
        return cls(a, b) if a and b and np.array_equal(a.setup.tasks, b.setup.tasks) else None

    @property
    def sample(self) -> Sample:
        return self.new.setup.sample

    @cached_property
    def extra_passes(self) -> Floats:
        return self.new.passed - self.base.passed

    @cached_property
    def gain(self) -> Interval:
        return self.sample.gain(self.extra_passes)

    @cached_property
    def same_answers(self) -> bool:
        """Two offers for one set of delivered answers, rather than two arms that happen to agree."""
        a, b = (
            (
                each.n,
                each.setup.attempts.systems,
                each.setup.ordered,
                policy.rule,
                policy.column,
                policy.threshold,
            )
            for each in (self.new, self.base)
            for policy in [each.setup.policy]
        )
        return a == b and self.new.setup.attempts is self.base.setup.attempts and not self.extra_passes.any()

    @cached_property
    def extra_charges(self) -> Floats | None:
        if not (self.new.priced and self.base.priced):
            return None
        extra = self.new.priced.marginal - self.base.priced.marginal
        return extra - extra.mean() if self.same_charge else extra

    @property
    def same_charge(self) -> bool:
        a, b = self.new.priced, self.base.priced
        return bool(a and b and math.isclose(a.total, b.total, rel_tol=NOISE))

    @cached_property
    def charge_ratio(self) -> Interval | None:
        a, b = self.new.priced, self.base.priced
        if not (a and b and all(0 < each.per_pass.value < math.inf for each in (a, b))):
            return None
        if self.same_answers:
            return repriced_ratio(self.sample, a.marginal, b.marginal)
        mine, theirs = (
            Charged(a.per_pass, a.marginal, self.new.passed),
            Charged(b.per_pass, b.marginal, self.base.passed),
        )
        return charge_ratio(self.sample, mine, theirs)

    @cached_property
    def charge_per_extra_pass(self) -> Interval | None:
        if self.extra_charges is None or self.same_answers or self.same_charge:
            return None
        return charge_per_extra_pass(self.sample, self.extra_charges, self.extra_passes)

    @cached_property
    def total_cost_difference(self) -> Interval | None:
        if self.extra_charges is None or self.new.setup.sheet.stated.budget.failure_cost is None:
            return None
        unseen_failure = 0.0 if self.same_answers else self.new.worst_loss
        return self.sample.cost_difference(
            self.extra_charges + self.new.losses - self.base.losses, unseen_failure
        )

    def shortfall(self, goal: Goal) -> Interval | None:
        """How much worse `new` is on the goal: in rate, in money a task, or as the log of the charge ratio."""
        if goal == "highest-success":
            return Interval(-self.gain.value, -self.gain.high, -self.gain.low)
        if goal == "lowest-total-cost":
            return self.total_cost_difference
        return self.charge_ratio and Interval(
            *(math.log(end) if end else -math.inf for end in self.charge_ratio)
        )

    def is_worse(self, goal: Goal) -> bool:
        """Whether the paired interval shows `new` to be worse than `base`."""
        if shortfall := self.shortfall(goal):
            least = (
                self.new.setup.sheet.stated.uncertainty.min_gain - LEVEL if goal == "highest-success" else 0
            )
            return shortfall.low > NOISE and shortfall.value >= least
        if self.extra_charges is None or not (self.new.priced and self.base.priced):
            return False
        # No ratio exists: one arm passed nothing, or one bill is zero.
        if self.base.priced.total == 0:
            return self.sample.cost_difference(self.extra_charges, 0.0).low > 0
        return self.new.priced.per_pass.low > self.base.priced.per_pass.high
