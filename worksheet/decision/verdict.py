"""Which arm the evidence supports, if any."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

from worksheet.decision.budget import badness, falls_short, goal_figure, misses_a_limit, qualifies
from worksheet.decision.pairs import Pair
from worksheet.display import roughly
from worksheet.estimate.assessed import Assessed
from worksheet.schema.result import ArmResult, Estimate, Status
from worksheet.schema.worksheet import Goal, Worksheet
from worksheet.stats.quantiles import z_quantile

MOST_TASKS = 10**6  # past this, more tasks are no remedy


@dataclass(frozen=True)
class Judgement:
    """The verdict's logic, with no words."""

    stated: Worksheet
    arms: list[Assessed]

    @property
    def goal(self) -> Goal | None:
        return self.stated.budget.effective_goal

    @cached_property
    def contenders(self) -> list[Assessed]:
        """The measured, deployable arms, best first."""
        goal, measured = self.goal, [arm for arm in self.arms if arm.delivering]
        return sorted(measured, key=lambda arm: badness(arm.result, goal)) if goal else measured

    @cached_property
    def leader(self) -> Assessed | None:
        return next((arm for arm in self.contenders if self.goal and qualifies(arm.result, self.goal)), None)

    @cached_property
    def ruled_out(self) -> list[Assessed]:
        rivals = [arm for arm in self.arms if arm.result.deployable and arm is not self.leader]
        return [arm for arm in rivals if falls_short(arm.result, self.stated.budget) or self._beaten(arm)]

    @cached_property
    def tied(self) -> list[Assessed]:
        if not self.leader:
            return []
        settled = {self.leader.name, *(arm.name for arm in self.ruled_out)}
        unmeasured = [arm for arm in self.arms if arm.result.deployable and not arm.measurement]
        return [arm for arm in self.contenders + unmeasured if arm.name not in settled]

    @property
    def status(self) -> Status:
        if self.leader:
            return "close-call" if self.tied else "supported"
        if self.contenders and all(misses_a_limit(arm.result) for arm in self.contenders):
            return "none-fits"
        return "further-evaluation" if self.goal else "trade-off"

    @property
    def signable(self) -> list[Assessed]:
        open_to = [self.leader, *self.tied] if self.leader else [] if self.goal else self.contenders
        return [arm for arm in open_to if qualifies(arm.result, self.goal)]

    @cached_property
    def more_tasks(self) -> int | None:
        """How many more tasks would give the planned power to settle it, if the estimates hold."""
        if self.status == "close-call":
            growth = max(
                (self._growth_to_separate(arm) for arm in self.tied if arm.measurement), default=math.inf
            )
        elif self.status == "further-evaluation":
            growth = min(
                (
                    self.growth_to_clear(arm.result)
                    for arm in self.contenders
                    if not misses_a_limit(arm.result)
                ),
                default=math.inf,
            )
        else:
            return None
        more = self.contenders[0].result.tasks * (growth - 1) if self.contenders else math.inf
        return roughly(more) if 0 < more <= MOST_TASKS else None

    def growth_to_clear(self, arm: ArmResult) -> float:
        """How many times the tasks would settle the arm's unclear limits."""
        budget = self.stated.budget
        bounds = {
            "min_success": (arm.delivered, budget.min_success),
            "max_charge_per_pass": (arm.charge_per_pass, budget.max_charge_per_pass),
        }
        unclear = [bounds.get(key, (None, None)) for key, status in arm.limits.items() if status == "unclear"]
        return max((self._growth(figure, float(bound or 0)) for figure, bound in unclear), default=math.inf)

    def _growth_to_separate(self, rival: Assessed) -> float:
        pair = self.leader and Pair.of(rival, self.leader)
        shortfall = pair.shortfall(self.goal) if pair and self.goal else None
        least = self.stated.uncertainty.min_gain if self.goal == "highest-success" else 0
        if not shortfall or shortfall.value < least:
            return self.growth_to_clear(rival.result)
        gap = Estimate.model_construct(value=shortfall.value, low=shortfall.low, high=shortfall.high)
        return min(self._growth(gap, 0.0), self.growth_to_clear(rival.result))

    def _growth(self, figure: Estimate | None, bound: float) -> float:
        """Intervals narrow with the square root of the tasks."""
        if figure is None or figure.value is None or figure.value == bound:
            return math.inf
        end = figure.low if figure.value > bound else figure.high
        if end is None or not math.isfinite(end):
            return math.inf
        uncertainty = self.stated.uncertainty
        for_power = 1 + NormalDist().inv_cdf(uncertainty.power) / z_quantile(uncertainty.confidence)
        return min(abs(for_power * (end - figure.value) / (figure.value - bound)), 1e9) ** 2

    def _beaten(self, rival: Assessed) -> bool:
        if not (self.leader and self.goal):
            return False
        if rival.measurement:
            pair = Pair.of(rival, self.leader)
            return bool(pair and pair.is_worse(self.goal))
        return self._loses_on_its_own_word(rival.result, self.leader.result, self.goal)

    @staticmethod
    def _loses_on_its_own_word(quote: ArmResult, leader: ArmResult, goal: Goal) -> bool:
        """A quote wins nothing, but it need not hold up a verdict if even its own figures lose."""
        theirs, ours = goal_figure(quote, goal), goal_figure(leader, goal)
        if not (theirs and ours) or theirs.value is None or ours.low is None or ours.high is None:
            return False
        return theirs.value < ours.low if goal == "highest-success" else theirs.value > ours.high
