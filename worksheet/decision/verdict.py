"""Which arm the evidence supports, if any."""

import math
from functools import cached_property

from msgspec import Struct

from worksheet.decision.budget import falls_short, misses_a_limit
from worksheet.decision.goals import badness, goal_figure, is_worse, qualifies, shortfall
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.schema.result import ArmResult, Status
from worksheet.schema.worksheet import FURTHER_EVALUATION, Goal, Worksheet


def baseline(arms: list[EstimatedArm]) -> EstimatedArm:
    """The first arm, passing over diagnostics and quotes if any arm has delivered answers to compare with."""
    return next((arm for arm in arms if arm.delivering), arms[0])


class Judgement(Struct, frozen=True, dict=True):
    """The verdict on arms that have been held to the limits."""

    stated: Worksheet
    arms: list[EstimatedArm]

    @property
    def goal(self) -> Goal | None:
        """What the best arm is best at."""
        return self.stated.budget.effective_goal

    @cached_property
    def contenders(self) -> list[EstimatedArm]:
        """The measured, deployable arms, best first."""
        goal, measured = self.goal, [arm for arm in self.arms if arm.delivering]
        if goal is None:
            return measured
        return sorted(measured, key=lambda arm: badness(arm.figures, goal))

    @cached_property
    def leader(self) -> EstimatedArm | None:
        """The best contender that is shown to meet every limit."""
        if not self.goal:
            return None
        return next((arm for arm in self.contenders if qualifies(arm.figures, self.goal)), None)

    @cached_property
    def ruled_out(self) -> list[EstimatedArm]:
        """The arms that miss a limit, or are shown to be worse than the leader."""
        rivals = [arm for arm in self.arms if arm.figures.deployable and arm is not self.leader]
        return [arm for arm in rivals if self.loses_to(arm, self.leader)]

    @cached_property
    def tied(self) -> list[EstimatedArm]:
        """The arms that cannot be separated from the leader."""
        if not self.leader:
            return []
        unmeasured = [arm for arm in self.arms if arm.figures.deployable and not arm.values]
        settled = {self.leader, *self.ruled_out}
        return [arm for arm in self.contenders + unmeasured if arm not in settled]

    @property
    def status(self) -> Status:
        """The kind of verdict."""
        if self.leader:
            return "close-call" if self.tied else "supported"
        if self.contenders and all(misses_a_limit(arm.figures) for arm in self.contenders):
            return "none-fits"
        return "further-evaluation" if self.goal else "trade-off"

    @property
    def signable(self) -> list[EstimatedArm]:
        """The arms that may be chosen without an override."""
        if not self.goal:
            return [arm for arm in self.contenders if qualifies(arm.figures, None)]
        if not self.leader:
            return []
        return [arm for arm in (self.leader, *self.tied) if qualifies(arm.figures, self.goal)]

    @property
    def overridden(self) -> bool:
        """The person's choice departs from the verdict, with a reason."""
        decision = self.stated.decision
        allowed = (None, FURTHER_EVALUATION, *(arm.name for arm in self.signable))
        return bool(decision.override) and decision.choice not in allowed

    def most_to_lose(self, chosen: EstimatedArm, rivals: list[EstimatedArm]) -> float:
        """The most by which `chosen` could plausibly trail the best of `rivals`, on the scale of `shortfall`."""
        worst = -math.inf
        for rival in rivals:
            pair = Pair.of(chosen, rival)
            if not (pair and self.goal):
                return math.inf
            behind = shortfall(pair, self.goal)
            if behind is None or math.isnan(behind.high):
                return math.inf
            worst = max(worst, behind.high)
        return worst

    def loses_to(self, rival: EstimatedArm, best: EstimatedArm | None) -> bool:
        """Whether the rival is out of the running, were `best` the leader."""
        if falls_short(rival.figures, self.stated.budget):
            return True
        if not (best and self.goal):
            return False
        if not rival.values:
            return _loses_on_its_own_word(rival.figures, best.figures, self.goal)
        pair = Pair.of(rival, best)
        return bool(pair and is_worse(pair, self.goal, self.stated.uncertainty.min_gain))


def _loses_on_its_own_word(quote: ArmResult, leader: ArmResult, goal: Goal) -> bool:
    """Whether a quote's own figure lies beyond the leader's interval, so that it need not be measured."""
    theirs, ours = goal_figure(quote, goal), goal_figure(leader, goal)
    if not (theirs and ours) or theirs.value is None or ours.low is None or ours.high is None:
        return False
    if goal == "highest-success":
        return theirs.value < ours.low
    return theirs.value > ours.high
