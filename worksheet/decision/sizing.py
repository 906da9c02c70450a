"""How many tasks to run, from what is assumed or from what a pilot measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worksheet.decision.goals import badness
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import LEVEL, Pair
from worksheet.schema.result import value_of
from worksheet.schema.worksheet import Worksheet
from worksheet.stats import power

_FEW_DISAGREEMENTS = 5


@dataclass(frozen=True)
class Sizing:
    stated: Worksheet
    arms: list[EstimatedArm]

    @cached_property
    def pilot(self) -> Pair | None:
        """The measured pair that is the hardest to tell apart."""
        measured = [arm for arm in self.arms if arm.delivering]
        pairs = [
            pair for arm in measured[1:] if (pair := Pair.of(arm, measured[0])) and not pair.same_answers
        ]
        return max(pairs, key=lambda pair: pair.sample.mean(np.square(pair.extra_passes)), default=None)

    @cached_property
    def pilot_is_averaged(self) -> bool:
        """Its outcomes are means over draws, which vary less than passes and fails."""
        extra = self.pilot.extra_passes if self.pilot else np.zeros(0)
        return bool((abs(extra - extra.round()) > LEVEL).any())

    @cached_property
    def disagreement(self) -> float | None:
        if not self.pilot:
            return self.stated.uncertainty.disagreement
        squares = np.square(self.pilot.extra_passes)
        share = self.pilot.sample.rate(squares)
        # A handful of disagreements could be luck, so plan for the most that they allow.
        return share.high if np.count_nonzero(squares > LEVEL) < _FEW_DISAGREEMENTS else share.value

    @cached_property
    def tasks_per_unit(self) -> float:
        """Tasks in clusters count for less."""
        samples = [arm.values.sample for arm in self.arms if arm.values]
        return samples[0].tasks / samples[0].n if samples else 1.0

    def independent_disagreement(self, gain: float) -> float:
        """Arms that fail on different tasks disagree the most."""
        known = self.arms[0].figures.delivered
        base = min(value_of(known) if known else 0.5 - gain / 2, 1 - gain)
        return base * (1 - base - gain) + (base + gain) * (1 - base)

    def power(self, tasks: int, gain: float, disagreement: float | None = None) -> float:
        units, confidence = max(int(tasks / self.tasks_per_unit), 1), self.stated.uncertainty.confidence
        share = disagreement or self.disagreement or self.independent_disagreement(gain)
        if self.pilot and self.pilot_is_averaged:
            return power.averaged_power(units, gain, share - self.pilot.gain.value**2 + gain**2, confidence)
        return power.paired_power(units, gain, max(share, gain), confidence)

    def tasks_for_gain(self, disagreement: float | None = None) -> int | None:
        uncertainty = self.stated.uncertainty
        return power.tasks_needed(
            lambda tasks: self.power(tasks, uncertainty.min_gain, disagreement), uncertainty.power
        )

    def detectable_gain(self, tasks: int) -> float | None:
        gain = power.detectable_gain(
            lambda gain: self.power(tasks, gain), self.stated.uncertainty.power, 0.99
        )
        return gain and round(gain, 5)

    @cached_property
    def expected_success(self) -> tuple[str | None, float] | None:
        """The arm that is expected to lead, and its rate; with no expectation, `min_gain` above the floor."""
        floor, goal = self.stated.budget.min_success, self.stated.budget.effective_goal
        if not floor or not goal:
            return None
        known = [arm for arm in self.arms if arm.figures.delivered]
        if above := [arm for arm in known if value_of(arm.figures.delivered) > floor]:
            best = min(
                above, key=lambda arm: (badness(arm.figures, goal)[0], -value_of(arm.figures.delivered))
            )
        elif len(known) == len([arm for arm in self.arms if arm.figures.deployable]) > 0:
            best = max(known, key=lambda arm: value_of(arm.figures.delivered))
        else:
            return None, min(floor + self.stated.uncertainty.min_gain, (1 + floor) / 2)
        return best.name, value_of(best.figures.delivered)

    def tasks_for_success(self) -> int | None:
        floor, uncertainty = self.stated.budget.min_success or 0, self.stated.uncertainty
        if not self.expected_success or (expected := self.expected_success[1]) <= floor:
            return None
        units = power.tasks_needed(
            lambda n: power.success_power(
                n, expected, floor, uncertainty.confidence, strict=uncertainty.strict
            ),
            uncertainty.power,
        )
        return units and int(np.ceil(units * self.tasks_per_unit))
