"""An arm's passes on each task, and the doubt that remains when only some answers were checked."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from worksheet.records import replace
from worksheet.stats.arrays import Floats
from worksheet.stats.sample import NOISE, Interval, Sample, bounded_exp, mover


class Doubt(NamedTuple):
    """How far a figure may lie below and above its estimate, for a reason other than the choice of tasks."""

    below: float = 0.0
    above: float = 0.0

    def times(self, factor: float) -> "Doubt":
        """The doubt about a multiple of the figure. A negative factor swaps the sides."""
        if factor == 0:  # even of a doubt that has no bound
            return Doubt()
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

    def widen_logs(self, interval: Interval) -> Interval:
        """The same for a positive figure, where this is the doubt about its logarithm."""
        if not any(self) or not 0 < interval.value < math.inf:
            return interval
        below, above = map(math.hypot, interval.log_reach, self)
        return Interval(1.0, bounded_exp(-below), bounded_exp(above)).scaled(interval.value)


NO_DOUBT = Doubt()


class Part(Struct, frozen=True):
    """Answers that look alike until they are checked, such as those of one system that the grader passed."""

    verdict: int | None  # the grader's; None for the step from a graded sample to all answers
    share: float  # of the tasks
    rate: Interval  # of true passes, as the checked answers show it
    checked: float  # the share of the part that was checked
    answers: int
    labels: int  # the answers that were checked
    worth: float = 1.0  # of a label, as a share of an independent one

    @property
    def leverage(self) -> float:
        """How far an error in `rate` moves the arm's rate, less what the tasks' own interval allows for."""
        return self.share * math.sqrt(max(1 - self.checked**2, 0))

    @property
    def doubt(self) -> Doubt:
        """What the part adds to the doubt about the arm's rate."""
        value, low, high = self.rate
        return Doubt(value - low, high - value).times(self.leverage)


class Passes(Struct, frozen=True, dict=True):
    """The chance of a passing answer on each task. With no `parts`, every verdict is taken as true."""

    sample: Sample
    per_task: Floats
    parts: tuple[Part, ...] = ()
    errors: Floats | None = None  # how far the checked answers of each unit pull the estimate
    per_answer: Floats = field(default_factory=lambda: np.zeros(0))  # each one's chance of being a pass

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

    @cached_property
    def log_doubt(self) -> Doubt:
        """What `rate` adds to the tasks' own interval, on the log scale."""
        if not any(self.doubt) or not self.rate.value:
            return Doubt()
        whole, of_tasks = self.rate.log_reach, self.sample.rate(self.per_task).log_reach
        below, above = (math.sqrt(max(a * a - b * b, 0)) for a, b in zip(whole, of_tasks, strict=True))
        return Doubt(below, above)

    def error_rate(self, verdict: int) -> Interval | None:
        """The share of the answers with this verdict that deserve the other; None if none was checked."""
        parts = [part for part in self.parts if part.verdict == verdict]
        if not any(part.labels for part in parts):
            return None
        shares = np.array([part.share for part in parts])
        rates, lows, highs = np.array([part.rate for part in parts]).T * shares / shares.sum()
        value = float(rates.sum())
        passing = Interval(value, value - math.hypot(*(rates - lows)), value + math.hypot(*(highs - rates)))
        if verdict == 0:
            return passing
        return Interval(1 - passing.value, 1 - passing.high, 1 - passing.low)

    def error_correlation(self, other: "Passes") -> float:
        """How far the two estimates err together, because the same tasks were checked for both."""
        if self.errors is None or other.errors is None:
            return 0.0
        spread = float(np.linalg.norm(self.errors) * np.linalg.norm(other.errors))
        if spread < NOISE:
            return 0.0
        return float(self.errors @ other.errors) / spread

    def doubt_over(
        self, base: "Passes", own_factor: float = 1, base_factor: float = 1, *, logs: bool = False
    ) -> Doubt:
        """The doubt about this rate less that of `base`, or their `logs`, each multiplied by its factor."""
        own, own_unseen = self._scaled_doubt(own_factor, logs)
        theirs, their_unseen = base._scaled_doubt(base_factor, logs)
        r = self.error_correlation(base) * math.copysign(1, own_factor * base_factor)
        # The errors seen so far may all be shared, and the next one may not be.
        least = min(own_unseen, their_unseen)
        below = max(mover(own.below, theirs.above, r), least)
        above = max(mover(own.above, theirs.below, r), least)
        return Doubt(below, above)

    def gain_over(self, base: "Passes") -> Interval:
        """The paired gain in rate, on the same tasks."""
        gain = self.sample.gain(self.per_task - base.per_task)
        return self.doubt_over(base).widen(gain, -1.0, 1.0)

    def with_labels(self, share: float) -> "Passes":
        """As it would be with labels on this share of the unchecked answers, if they confirm the estimates.

        Where people audit a graded sample, the labels are theirs, and the sample stays as it is.
        """
        audited = any(part.verdict is not None for part in self.parts)
        parts = tuple(
            part if audited and part.verdict is None else self._grown(part, share) for part in self.parts
        )
        return replace(self, parts=parts)

    def _grown(self, part: Part, share: float) -> Part:
        """`per_task` does not gain the spread of the new labels, so the part's doubt has to keep it."""
        labels = part.labels + round(share * (part.answers - part.labels))
        if labels == part.labels:
            return part
        checked = part.checked * math.sqrt(labels / part.labels) if part.labels else 0.0
        rate = self.sample.proportion(part.rate.value, labels * part.worth)
        return replace(part, rate=rate, checked=min(checked, 1.0), labels=labels)

    def _scaled_doubt(self, factor: float, logs: bool) -> tuple[Doubt, float]:
        """The doubt, and the reach of a paired interval on labels that showed no disagreement."""
        labels = sum(part.labels for part in self.parts)
        leverage = sum(part.leverage for part in self.parts)
        unseen = abs(factor) * self.sample.z * math.sqrt(2) * leverage / (labels + 2)
        if logs:
            return self.log_doubt.times(factor), math.log1p(unseen / self.rate.value)
        return self.doubt.times(factor), unseen
