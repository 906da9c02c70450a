"""What each arm is expected to do on a task, and how much that varies from one task to the next.

Three quantities of each arm vary: whether it passes, its charge, and whether it abstains. Every figure that a
verdict reads is, near its expected value, a weighted sum of their means (the delta method).
"""

import math
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.losses import loss
from worksheet.estimate.pairs import Pair
from worksheet.pricing.schedule import Schedule
from worksheet.schema.result import value_of
from worksheet.schema.worksheet import Goal, Worksheet
from worksheet.stats.arrays import Floats

_ASSUMED_TASKS = 25  # what an assumption is worth: a standard error of 9 points on a rate of 70%
_PASS, _CHARGE, _ABSTAIN = _QUANTITIES = range(3)
_NUDGE = Fraction(1, 20)


class Forecast(NamedTuple):
    """An expected value, and the weight in it of each quantity that varies."""

    value: float
    weights: Floats

    def less(self, other: "Forecast | float") -> "Forecast":
        """The difference from another figure, or from a fixed bound."""
        if isinstance(other, Forecast):
            return Forecast(self.value - other.value, self.weights - other.weights)
        return Forecast(self.value - other, self.weights)

    def times(self, factor: float) -> "Forecast":
        """A multiple of the figure."""
        return Forecast(self.value * factor, self.weights * factor)


class _AssumedCharge(NamedTuple):
    with_a_pass: float  # how much dearer a task that passes is
    variance: float  # of the rest


class Outlook(Struct, frozen=True, dict=True):
    """The deployable arms of a worksheet, as a pilot measured them or else as they are assumed."""

    stated: Worksheet
    arms: list[EstimatedArm]

    def is_run(self, arm: EstimatedArm) -> bool:
        """An arm with `runs: none` stays a quote, whose figures never vary."""
        written = self.stated.arms[arm.name]
        return bool(arm.values or self.stated.runs_of(written) or not (written.runs or self.stated.runs))

    def rate(self, arm: EstimatedArm) -> float:
        """The delivered rate. Where nothing gives it, the known one that varies the most, or else a half."""
        if arm.figures.delivered:
            return value_of(arm.figures.delivered)
        known = [value_of(other.figures.delivered) for other in self.arms if other.figures.delivered]
        return min(known, key=lambda rate: (abs(rate - 0.5), rate), default=0.5)

    def disagreement(self, one: EstimatedArm, other: EstimatedArm) -> float:
        """For arms that were not measured together. Unless it is stated, they fail independently."""
        p, q = self.rate(one), self.rate(other)
        if self.stated.uncertainty.disagreement is None:
            return p * (1 - q) + q * (1 - p)
        return max(min(self.stated.uncertainty.disagreement, p + q, 2 - p - q), abs(p - q))

    def same_answers(self, one: EstimatedArm, other: EstimatedArm) -> bool:
        """Two offers for one system's answers."""
        if pair := Pair.of(one, other):
            return pair.same_answers
        a, b = self.stated.arms[one.name], self.stated.arms[other.name]
        source = self.stated.runs_of(a)
        if not (source or a.system) or source != self.stated.runs_of(b):
            return False
        is_alike = (a.system, a.n, a.selector) == (b.system, b.n, b.selector)
        return is_alike and one.figures.delivered == other.figures.delivered and a.offer != b.offer

    def passes(self, arm: EstimatedArm) -> Forecast:
        """The delivered rate."""
        return Forecast(self.rate(arm), self._only(self.answers_of[arm], _PASS))

    def charge(self, arm: EstimatedArm) -> Forecast:
        """The charge for a task."""
        weights = self._only(arm, _CHARGE)
        if not arm.values:
            weights += self._assumed_charges[arm].with_a_pass * self.passes(arm).weights
        return Forecast(arm.figures.charge_per_task or 0.0, weights)

    def badness(self, arm: EstimatedArm, goal: Goal) -> Forecast:
        """The goal's figure, on the scale of `shortfall`, so that less is better."""
        passes, charge, budget = self.passes(arm), self.charge(arm), self.stated.budget
        if goal == "highest-success":
            return passes.times(-1)
        if goal == "lowest-total-cost":
            failure = loss(budget, passed=0.0, abstained=0.0)
            abstention = loss(budget, passed=0.0, abstained=1.0)
            abstaining = (abstention - failure) * self._only(arm, _ABSTAIN)
            weights = charge.weights - failure * passes.weights + abstaining
            return Forecast(value_of(arm.figures.total_cost), weights)
        if not passes.value:
            return Forecast(math.inf, np.zeros_like(charge.weights))
        if not charge.value:
            return Forecast(-math.inf, np.zeros_like(charge.weights))
        weights = charge.weights / charge.value - passes.weights / passes.value
        return Forecast(math.log(charge.value / passes.value), weights)

    @cached_property
    def covariance(self) -> Floats:
        """Of all the quantities, for one independent unit: a task, or a pilot's cluster."""
        covariance = self._measured_covariance()
        run = [arm for arm in self.arms if self.is_run(arm)]
        for arm in run:
            if not arm.values:
                rate, at = self.rate(arm), self._place(arm)
                covariance[at + _PASS, at + _PASS] = rate * (1 - rate)
                covariance[at + _CHARGE, at + _CHARGE] = self._assumed_charges[arm].variance
        for one, other in combinations(run, 2):
            if not (one.values and other.values):
                p, q = self.rate(one), self.rate(other)
                both_pass = (p + q - self.disagreement(one, other)) / 2
                i, j = self._place(one) + _PASS, self._place(other) + _PASS
                covariance[i, j] = covariance[j, i] = both_pass - p * q
        return covariance

    def standard_error(self, figure: Forecast) -> float:
        """How far today's value of a figure may be from the truth."""
        units = [units_behind(arm) for arm in self.arms]
        weights = figure.weights / np.sqrt(np.repeat(units, len(_QUANTITIES)))
        return math.sqrt(max(float(weights @ self.covariance @ weights), 0))

    def _measured_covariance(self) -> Floats:
        size = len(_QUANTITIES) * len(self.arms)
        covariance = np.zeros((size, size))
        measured = {self._place(arm): arm.values for arm in self.arms if arm.values}
        if not measured:
            return covariance
        sample, per_task = next(iter(measured.values())).sample, dict[int, Floats]()
        for at, values in measured.items():
            per_task |= {at + _PASS: values.passed, at + _ABSTAIN: values.abstained}
            if values.priced:
                per_task[at + _CHARGE] = values.priced.marginal
        places = list(per_task)
        covariance[np.ix_(places, places)] = sample.covariances(list(per_task.values()))
        for at, values in measured.items():
            # An unchecked answer has its part's mean in place of a verdict, and so hides this much variation.
            for part in values.passes.parts:
                rate = part.rate.value
                covariance[at + _PASS, at + _PASS] += part.share * (1 - part.checked) * rate * (1 - rate)
        return covariance

    @cached_property
    def answers_of(self) -> dict[EstimatedArm, EstimatedArm]:
        """For each arm, the first one with the same answers."""
        return {
            arm: next(first for first in self.arms if first is arm or self.same_answers(first, arm))
            for arm in self.arms
        }

    @cached_property
    def _assumed_charges(self) -> dict[EstimatedArm, _AssumedCharge]:
        return {arm: _assumed_charge(arm, self.stated) for arm in self.arms if not arm.values}

    def _place(self, arm: EstimatedArm) -> int:
        return len(_QUANTITIES) * self.arms.index(arm)

    def _only(self, arm: EstimatedArm, quantity: int) -> Floats:
        weights = np.zeros(len(_QUANTITIES) * len(self.arms))
        weights[self._place(arm) + quantity] = 1
        return weights


def units_behind(arm: EstimatedArm) -> float:
    """The independent tasks that today's figures for the arm are worth."""
    return arm.values.sample.n if arm.values else _ASSUMED_TASKS


def _assumed_charge(arm: EstimatedArm, stated: Worksheet) -> _AssumedCharge:
    """Metered use varies by `charge_spread`, billed shares as coins do, and retries with the passes."""
    rate, assumed = value_of(arm.figures.delivered), stated.arms[arm.name].assume
    share = (assumed and assumed.billable_share) or 1.0
    for_passes = for_attempts = metered = variance = 0.0
    for line, amount in zip(arm.tariff.lines, _varying_amounts(arm, stated), strict=True):
        if line.each == "pass":
            for_passes += amount
        elif line.counts == "call":
            for_attempts += amount
        if line.meter:
            metered += amount
        elif line.bills_outcomes:
            billed = line.billed.share if line.billed else share
            if billed:
                variance += amount**2 * (1 - billed) / billed
    variance += (stated.uncertainty.charge_spread * metered) ** 2
    with_a_pass = for_passes / rate if rate else 0.0
    if arm.figures.rule == "until-pass" and arm.figures.pass_at_1:
        retries = _retries(value_of(arm.figures.pass_at_1), arm.figures.n)
        with_a_pass += for_attempts * retries.with_a_pass
        variance += for_attempts**2 * retries.variance
    return _AssumedCharge(with_a_pass, variance)


def _varying_amounts(arm: EstimatedArm, stated: Worksheet) -> list[float]:
    """The part of a task's charge that moves with each line's use. Within an allowance, none does."""
    if arm.rates is None:
        return [0.0] * len(arm.tariff.lines)
    schedule, amounts = Schedule.of(stated.workflow) or Schedule.one_month(1), []
    for position, rate in enumerate(arm.rates):
        before, after = list(arm.rates), list(arm.rates)
        before[position], after[position] = rate * (1 - _NUDGE), rate * (1 + _NUDGE)
        rise = arm.tariff.bill(after, schedule) - arm.tariff.bill(before, schedule)
        amounts.append(float(rise / (2 * _NUDGE) / schedule.tasks))
    return amounts


def _retries(rate: float, most: int) -> _AssumedCharge:
    """How the attempts until a pass vary, as a share of their mean."""
    counts = np.arange(1, most + 1)
    passes_at = rate * (1 - rate) ** (counts - 1.0)
    passing = float(passes_at.sum())
    if not passing:
        return _AssumedCharge(0.0, 0.0)
    if_passing = float(passes_at @ counts) / passing
    mean = passing * if_passing + (1 - passing) * most
    variance = float(passes_at @ np.square(counts - if_passing))
    return _AssumedCharge((if_passing - most) / mean, variance / mean**2)
