"""What a rival would need to tie the best arm: a higher delivered rate, or lower prices."""

import numpy as np
from msgspec import Struct

from worksheet.decision.goals import badness, goal_figure
from worksheet.decision.verdict import Judgement
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import tidy
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.statement import Statement
from worksheet.pricing.tariff import Rates
from worksheet.schema.offer import Line
from worksheet.schema.result import Tie, value_of
from worksheet.schema.worksheet import Goal
from worksheet.stats.arrays import Floats

_RATES_TRIED, _ROUNDS = 101, 6
_ON_TARGET = 1 + 1e-12


def ties_with_the_leader(judged: Judgement) -> dict[str, Tie | None]:
    """What each arm would need to tie the verdict's leader."""
    leader, goal, schedule = judged.leader, judged.goal, Schedule.of(judged.stated.workflow)
    if not (leader and goal):
        return {}
    return {arm.name: to_tie(arm, leader, goal, schedule) for arm in judged.arms}


def to_tie(arm: EstimatedArm, best: EstimatedArm, goal: Goal, schedule: Schedule | None) -> Tie | None:
    """What `arm` would need, if it has a figure on the goal and that is no better than the best arm's."""
    own = goal_figure(arm.figures, goal)
    if arm.name == best.name or own is None or own.value is None:
        return None
    if badness(arm.figures, goal)[0] < badness(best.figures, goal)[0]:
        return None
    target = value_of(goal_figure(best.figures, goal))
    if goal == "highest-success" or arm.rates is None:
        return Tie(pass_rate=target, price_factor=None)
    rival = _Rival(arm, arm.rates, goal, target, schedule or Schedule.one_month(1))
    return Tie(pass_rate=rival.pass_rate(), price_factor=rival.price_factor())


class _Rival(Struct, frozen=True):
    arm: EstimatedArm
    rates: Rates
    goal: Goal
    target: float
    schedule: Schedule

    @property
    def delivered(self) -> float:
        return value_of(self.arm.figures.delivered)

    def price_factor(self) -> float | None:
        """Only the vendor's prices can be bargained down; our own costs stay."""
        statement = Statement(self.arm.tariff, self.rates, self.schedule)
        vendor = float(statement.total - statement.ours)
        allowed = float(self._allowed_charge(np.array(self.delivered))) * float(self.schedule.tasks)
        left = allowed - float(statement.ours)
        if vendor <= 0 or left < 0:
            return None
        return float(f"{left / vendor:.10g}")

    def pass_rate(self) -> float | None:
        """The bill moves with the rate, and packs make it jagged: scan, then close in on the first tie."""
        low, high = self.delivered, 1.0
        for _ in range(_ROUNDS):
            passing = np.linspace(low, high, _RATES_TRIED)
            ties = np.flatnonzero(self._charge(passing) <= self._allowed_charge(passing) * _ON_TARGET)
            if not len(ties):
                return None
            low, high = passing[max(ties[0] - 1, 0)], passing[ties[0]]
        return tidy(round(float(high), 10))

    def _allowed_charge(self, passing: Floats) -> Floats:
        """The charge for a task that ties, at these delivered rates."""
        if self.goal == "lowest-charge-per-pass":
            return self.target * passing
        if self.delivered >= 1:
            return np.full(passing.shape, self.target)
        return self.target - self.arm.loss * (1 - passing) / (1 - self.delivered)

    def _charge(self, passing: Floats) -> Floats:
        """The charge for a task at these delivered rates."""
        extra, tariff = passing - self.delivered, self.arm.tariff
        units = np.zeros((len(passing), len(tariff.lines)))
        for position, line in enumerate(tariff.lines):
            units[:, position] = self._units(position, line, extra)
        tasks = np.tile(np.array(self.schedule.monthly_tasks, float), (len(passing), 1))
        charges: Floats = tariff.bills(units, tasks).total / float(self.schedule.tasks)
        return charges

    def _units(self, position: int, line: Line, extra: Floats) -> Floats:
        """Each extra pass is also an answer, and a row that a price per resolution bills."""
        rate, figures = float(self.rates[position]), self.arm.figures
        if line.each == "pass":
            return np.minimum(rate + extra, 1)
        if line.bills_outcomes and self._bills_most_passes(position):
            attempts = 1 if line.each == "answer" else figures.generated
            return np.minimum(rate + extra, max(rate, attempts))
        if line.each == "answer" and self.arm.values:
            answered = 1 - self.arm.values.sample.mean(self.arm.values.measurement.abstained)
            if answered > 0:
                return rate * np.minimum(answered + extra, 1) / answered
        return np.full(len(extra), rate)

    def _bills_most_passes(self, position: int) -> bool:
        """A fee for each hand-over also goes by the outcome, and passing more does not raise it."""
        values = self.arm.values
        if not (values and values.priced) or self.arm.tariff.lines[position].each == "resolution":
            return True
        return values.sample.mean(values.priced.units[position] * values.passed) >= self.delivered / 2
