"""An arm's passes on each task, and the doubt that remains when only some answers were checked."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from worksheet.stats.arrays import Floats
from worksheet.stats.sample import NOISE, Interval, Sample, mix


class Doubt(NamedTuple):
    """How far a figure may lie below and above its estimate, for a reason other than the choice of tasks."""

    below: float = 0.0
    above: float = 0.0

    def times(self, factor: float) -> "Doubt":
        """The doubt about a multiple of the figure. A negative factor swaps the sides."""
        if factor < 0:
            return Doubt(-factor * self.above, -factor * self.below)
        return Doubt(factor * self.below, factor * self.above)

    def widen(self, interval: Interval, least: float = -math.inf, most: float = math.inf) -> Interval:
        """The interval with this independent doubt added, and kept between `least` and `most`."""
        if not any(self):
            return interval
        value, low, high = interval
        low = value - math.hypot(value - low, self.below)
        high = value + math.hypot(high - value, self.above)
        return Interval(value, max(low, least), min(high, most))


@dataclass(frozen=True)
class Part:
    """Answers that look alike until they are checked, such as those of one system that the grader passed."""

    share: float  # of the tasks
    rate: Interval  # of true passes, as the checked answers show it
    checked: float  # the share of the part that was checked
    answers: int
    labels: int  # the answers that were checked

    @property
    def leverage(self) -> float:
        """How far an error in `rate` moves the arm's rate, less what the tasks' own interval allows for."""
        return self.share * math.sqrt(max(1 - self.checked**2, 0))

    @property
    def doubt(self) -> Doubt:
        """What the part adds to the doubt about the arm's rate."""
        value, low, high = self.rate
        return Doubt(value - low, high - value).times(self.leverage)


@dataclass(frozen=True)
class Passes:
    """The chance of a passing answer on each task. With no `parts`, every verdict is taken as true."""

    sample: Sample
    per_task: Floats
    parts: tuple[Part, ...] = ()
    errors: Floats | None = None  # how far the checked answers of each unit pull the estimate

    @cached_property
    def doubt(self) -> Doubt:
        """The doubt about the rate that more checked answers would remove."""
        doubts = [part.doubt for part in self.parts]
        below = math.hypot(*(each.below for each in doubts))
        above = math.hypot(*(each.above for each in doubts))
        return Doubt(below, above)

    @cached_property
    def rate(self) -> Interval:
        """The pass rate, with the doubt from both the tasks and the unchecked answers."""
        if len(self.parts) == 1 and self.parts[0].labels and self.parts[0].share > 1 - NOISE:
            return self.parts[0].rate  # nothing tells the tasks apart, so the checked ones are the sample
        return self.doubt.widen(self.sample.rate(self.per_task), 0.0, 1.0)

    def error_correlation(self, other: "Passes") -> float:
        """How far the two estimates err together, because the same tasks were checked for both."""
        if self.errors is None or other.errors is None:
            return 0.0
        spread = float(np.linalg.norm(self.errors) * np.linalg.norm(other.errors))
        if spread < NOISE:
            return 0.0
        return float(self.errors @ other.errors) / spread

    def doubt_over(self, base: "Passes", own_factor: float = 1, base_factor: float = 1) -> Doubt:
        """The doubt about this rate less that of `base`, each first multiplied by its factor."""
        own, theirs = self.doubt.times(own_factor), base.doubt.times(base_factor)
        r = self.error_correlation(base) * math.copysign(1, own_factor * base_factor)
        # The errors seen so far may all be shared, and the next one may not be.
        least = min(self._unseen_error * abs(own_factor), base._unseen_error * abs(base_factor))
        below = max(mix(own.below, theirs.above, r), least)
        above = max(mix(own.above, theirs.below, r), least)
        return Doubt(below, above)

    def gain_over(self, base: "Passes") -> Interval:
        """The paired gain in rate, on the same tasks."""
        gain = self.sample.gain(self.per_task - base.per_task)
        return self.doubt_over(base).widen(gain, -1.0, 1.0)

    def with_labels(self, extra: float) -> "Passes":
        """As it would be with this many more answers checked, if they confirm the estimates."""
        unchecked = [part.share * (1 - part.checked) for part in self.parts]
        if sum(unchecked) < NOISE:
            return self
        parts = tuple(
            self._grown(part, extra * share / sum(unchecked))
            for part, share in zip(self.parts, unchecked, strict=True)
        )
        return replace(self, parts=parts)

    def _grown(self, part: Part, extra: float) -> Part:
        """`per_task` does not gain the spread of the new labels, so the part's doubt has to keep it."""
        labels = min(part.labels + math.ceil(extra), part.answers)
        if labels == part.labels:
            return part
        checked = part.checked * math.sqrt(labels / part.labels) if part.labels else 0.0
        rate = self.sample.proportion(part.rate.value, labels)
        return replace(part, rate=rate, checked=min(checked, 1.0), labels=labels)

    @property
    def _unseen_error(self) -> float:
        """The reach of a paired interval on the checked answers, had they shown no disagreement."""
        labels = sum(part.labels for part in self.parts)
        leverage = sum(part.leverage for part in self.parts)
        return self.sample.z * math.sqrt(2) * leverage / (labels + 2)
