"""An arm's figures, with the per-task values that comparisons need."""

import math
from dataclasses import dataclass, field

import numpy as np

from worksheet.engine.setup import Setup
from worksheet.estimate.graded import Scores
from worksheet.findings import Finding
from worksheet.pricing.priced import Priced
from worksheet.pricing.tariff import Rates, Tariff
from worksheet.schema.result import ArmResult, Estimate
from worksheet.stats.arrays import Floats
from worksheet.stats.sample import Interval


@dataclass(frozen=True, eq=False)
class Measurement:
    """Each array has one mean over draws and repeats for each task."""

    setup: Setup
    n: int
    pass_at_1: Floats
    oracle: Floats
    selected: Floats
    passed: Floats
    abstained: Floats  # as the outcome, so none under `delivers: answer`
    priced: Priced | None
    scores: Scores | None

    @property
    def losses(self) -> Floats:
        """What the tasks without a passing answer cost us."""
        budget = self.setup.sheet.stated.budget
        failure = float(budget.failure_cost or 0)
        abstention = failure if budget.abstention_cost is None else float(budget.abstention_cost)
        return np.maximum(failure * (1 - self.passed - self.abstained), 0) + abstention * self.abstained

    @property
    def worst_loss(self) -> float:
        budget = self.setup.sheet.stated.budget
        return float(max(budget.failure_cost or 0, budget.abstention_cost or 0))


@dataclass(frozen=True, eq=False)
class Assessed:
    name: str
    result: ArmResult
    tariff: Tariff
    rates: Rates | None  # units per task on each of the tariff's lines
    measurement: Measurement | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def delivering(self) -> Measurement | None:
        """The measurement, if the arm is also deployable."""
        return self.measurement if self.result.deployable else None


def estimate(interval: Interval | None) -> Estimate | None:
    return None if interval is None else figure(interval)


def figure(interval: Interval) -> Estimate:
    value, low, high = (tidy(end) if math.isfinite(end) else None for end in interval)
    return Estimate(value=value, low=low, high=high)


def tidy(value: float) -> float:
    """Drop the last bits, which only hold the order that floats were added in."""
    return float(f"{value:.13g}") + 0.0
