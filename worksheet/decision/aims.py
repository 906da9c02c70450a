"""What an evaluation has to show, if the arms are as expected.

For a verdict, the likely winner must be shown to meet every limit, and each rival to miss one or to be worse.
"""

import math
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.decision.budget import looks_short
from worksheet.decision.goals import badness, goal_figure
from worksheet.decision.outlook import Forecast, Outlook
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.losses import worst_loss
from worksheet.estimate.pairs import LEVEL, Pair
from worksheet.schema.result import value_of
from worksheet.schema.worksheet import Goal

_FEW_DISAGREEMENTS = 5


class Margin(NamedTuple):
    """A figure whose interval has to lie wholly above zero."""

    figure: Forecast
    kind: Literal["rate", "gain", "money"]
    rate: float = 0.0  # for a `rate`, the one that is held against a bound
    failure: float = 1.0  # how far one failure moves a task's value, which intervals allow for unseen
    unseen: float = 0.0  # further variance, beyond what the outlook holds
    is_whole: bool = False  # each task adds 1, 0 or −1 to a `gain`, so its power is exact
    cheaper: EstimatedArm | None = None  # the top of this arm's charge per pass has to be low enough
    dearer: EstimatedArm | None = None  # and the bottom of this one's high enough


Need = list[Margin]  # showing any one of them will do


class Aims(Struct, frozen=True, dict=True):
    """The needs of the verdict, and those of the plainer aims that stand in where it cannot be planned for."""

    outlook: Outlook

    @cached_property
    def hopeful(self) -> list[EstimatedArm]:
        """The arms that are expected to keep every limit, best first."""
        budget = self.outlook.stated.budget
        goal = budget.effective_goal or "highest-success"
        nothing = math.inf
        if budget.cost_of_nothing is not None:
            nothing = float(budget.cost_of_nothing)
        arms = [
            arm
            for arm in self.outlook.arms
            if value_of(arm.figures.delivered)
            and not looks_short(arm.figures, budget)
            and value_of(arm.figures.total_cost) <= nothing
        ]
        return sorted(arms, key=lambda arm: (*badness(arm.figures, goal), arm.name))

    @cached_property
    def unknown(self) -> list[EstimatedArm]:
        """The arms that lack a figure which the goal or a limit reads."""
        budget = self.outlook.stated.budget
        goals: list[Goal] = [budget.effective_goal or "highest-success"]
        if budget.max_charge_per_pass is not None:
            goals.append("lowest-charge-per-pass")
        return [arm for arm in self.outlook.arms if not all(goal_figure(arm.figures, goal) for goal in goals)]

    @cached_property
    def verdict(self) -> list[Need] | None:
        """None without a goal or the figures for it. If no arm is hopeful, the verdict is that none fits."""
        outlook, goal = self.outlook, self.outlook.stated.budget.effective_goal
        if not goal or self.unknown:
            return None
        if not self.hopeful:
            run = [arm for arm in outlook.arms if outlook.is_run(arm) and not too_many_attempts(arm)]
            return [self._ways_to_miss(arm) for arm in run]
        winner = self.hopeful[0]
        if not outlook.is_run(winner):
            return [[]]
        needs = [[margin] for margin in self.room_in_limits(winner)]
        for rival in outlook.arms:
            is_out = too_many_attempts(rival) or not (outlook.is_run(rival) or rival in self.hopeful)
            if rival is not winner and not is_out:
                needs.append([*self._ways_to_miss(rival), self._lead(winner, rival, goal)])
        return needs

    def gain(self, gain: float) -> Margin:
        """A gain of this size between the two arms that disagree the most, which are the hardest to part."""
        if self.hardest_pair and Pair.of(*self.hardest_pair):
            return self._gain(*self.hardest_pair, gain)
        return self.gain_with(gain, self.disagreement(gain))

    def gain_with(self, gain: float, disagreement: float) -> Margin:
        """A gain of this size, between arms that disagree this often."""
        outlook, variance = self.outlook, max(disagreement, gain) - gain**2
        weights = np.zeros(len(outlook.covariance))
        if self.hardest_pair:
            weights = outlook.passes(self.hardest_pair[0]).less(outlook.passes(self.hardest_pair[1])).weights
        unseen = variance - float(weights @ outlook.covariance @ weights)
        return Margin(Forecast(gain, weights), "gain", unseen=unseen, is_whole=True)

    def disagreement(self, gain: float) -> float:
        """The share of tasks on which those two arms differ, which is no less than any gap between rates."""
        outlook, pair = self.outlook, self.hardest_pair
        if pair and all(arm.figures.delivered for arm in pair):
            return self._disagreement(*pair)
        stated = outlook.stated.uncertainty.disagreement
        known = [outlook.rate(arm) for arm in outlook.arms if arm.figures.delivered]
        if stated:
            return max(stated, max(known, default=0) - min(known, default=0))
        if not known:
            base = 0.5 - gain / 2
        elif pair:
            base = min(outlook.rate(pair[0]), 1 - gain)
        else:
            base = min(max(known), 1 - gain)
        independent = base * (1 - base - gain) + (base + gain) * (1 - base)
        if pair:
            return max(independent, self._disagreement(*pair))
        return max(independent, 0)

    @cached_property
    def hardest_pair(self) -> tuple[EstimatedArm, EstimatedArm] | None:
        """Of the arms that are run, the two that disagree the most."""
        outlook = self.outlook
        run = sorted(filter(outlook.is_run, outlook.arms), key=lambda arm: (outlook.rate(arm), arm.name))
        pairs = [pair for pair in combinations(run, 2) if not outlook.same_answers(*pair)]
        return max(pairs, key=lambda pair: self._disagreement(*pair), default=None)

    @cached_property
    def floor(self) -> Margin | None:
        """That `min_success` is met: by the likely winner or, with none, by a rate `min_gain` above it."""
        outlook, floor = self.outlook, self.outlook.stated.budget.min_success
        if not floor:
            return None
        if above := [arm for arm in self.hopeful if outlook.rate(arm) > floor]:
            return self._room_above(above[0], floor)
        if outlook.arms and all(arm.figures.delivered for arm in outlook.arms):
            return None
        rate = min(floor + outlook.stated.uncertainty.min_gain, (1 + floor) / 2)
        figure = Forecast(rate - floor, np.zeros(len(outlook.covariance)))
        return Margin(figure, "rate", rate, unseen=rate * (1 - rate))

    def _room_above(self, arm: EstimatedArm, floor: float) -> Margin:
        passes = self.outlook.passes(arm)
        return Margin(passes.less(floor), "rate", passes.value)

    def room_in_limits(self, arm: EstimatedArm) -> list[Margin]:
        """How far the arm is expected to keep within each limit that the tasks will test."""
        budget, margins = self.outlook.stated.budget, []
        if budget.min_success:
            margins.append(self._room_above(arm, budget.min_success))
        if budget.max_charge_per_pass:
            per_pass = self.outlook.badness(arm, "lowest-charge-per-pass")
            room = per_pass.less(math.log(budget.max_charge_per_pass)).times(-1)
            margins.append(Margin(room, "money", failure=0.0, cheaper=arm))
        return margins

    def _ways_to_miss(self, arm: EstimatedArm) -> Need:
        budget = self.outlook.stated.budget
        ways = [
            room._replace(figure=room.figure.times(-1), rate=1 - room.rate, cheaper=None, dearer=room.cheaper)
            for room in self.room_in_limits(arm)
        ]
        if budget.cost_of_nothing is not None:
            excess = self.outlook.badness(arm, "lowest-total-cost").less(float(budget.cost_of_nothing))
            ways.append(Margin(excess, "money", failure=worst_loss(budget)))
        return ways

    def _lead(self, winner: EstimatedArm, rival: EstimatedArm, goal: Goal) -> Margin:
        outlook = self.outlook
        lead = outlook.badness(rival, goal).less(outlook.badness(winner, goal))
        if outlook.same_answers(winner, rival):
            return Margin(lead, "money", failure=0.0)
        unseen = self._unseen(winner, rival)
        if goal == "lowest-total-cost":
            failure = worst_loss(outlook.stated.budget)
            return Margin(lead, "money", failure=failure, unseen=failure**2 * unseen)
        if goal == "lowest-charge-per-pass":
            failure = 1 / outlook.rate(winner)
            return Margin(
                lead, "money", failure=failure, unseen=failure**2 * unseen, cheaper=winner, dearer=rival
            )
        if not outlook.is_run(rival):
            return self._room_above(winner, outlook.rate(rival))
        if rival not in self.hopeful:
            return self._gain(winner, rival, lead.value)
        # A smaller lead than `min_gain` decides nothing, so no tasks are spent on showing it.
        return self._gain(winner, rival, max(lead.value, outlook.stated.uncertainty.min_gain))

    def _gain(self, ahead: EstimatedArm, behind: EstimatedArm, gain: float) -> Margin:
        outlook, pair = self.outlook, Pair.of(ahead, behind)
        expected, unseen = outlook.passes(ahead).less(outlook.passes(behind)), self._unseen(ahead, behind)
        is_whole = not pair or _is_whole(pair)
        if is_whole:  # the arms disagree as often as before, whatever the gain
            disagreement = self._disagreement(ahead, behind)
            unseen += max(gain - disagreement, 0) + expected.value**2 - gain**2
        return Margin(Forecast(gain, expected.weights), "gain", unseen=unseen, is_whole=is_whole)

    def _disagreement(self, one: EstimatedArm, other: EstimatedArm) -> float:
        if pair := Pair.of(one, other):
            return pair.sample.mean(np.square(pair.extra_passes)) + self._unseen(one, other)
        return self.outlook.disagreement(one, other)

    def _unseen(self, one: EstimatedArm, other: EstimatedArm) -> float:
        """A pilot's handful of disagreements could be luck, so the plan is for the most that they allow."""
        pair = Pair.of(one, other)
        if not pair or np.count_nonzero(abs(pair.extra_passes) > LEVEL) >= _FEW_DISAGREEMENTS:
            return 0.0
        share = pair.sample.rate(np.square(pair.extra_passes))
        return share.high - share.value


def too_many_attempts(arm: EstimatedArm) -> bool:
    """Whether the arm is over `max_n`, which rules it out before any task is run."""
    return arm.figures.limits.get("max_n") == "missed"


def _is_whole(pair: Pair) -> bool:
    """Means over draws, clusters and weights all vary otherwise than single passes and fails do."""
    extra = pair.extra_passes
    return pair.sample.n == pair.sample.tasks and bool((abs(extra - extra.round()) <= LEVEL).all())
