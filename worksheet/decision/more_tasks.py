"""How many more tasks would turn an open verdict into a decision, if the estimates hold.

A decision needs several things at once: the likely winner must be shown to meet every limit, and each rival
to miss one or to be worse. Each is a figure whose interval has to clear a bound.

A plan (see `sizing`) forecasts a whole new sample, any part of which may come out otherwise. Here the tasks
that were run stay as they are, and only the further ones can move an estimate.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import NamedTuple

from worksheet.decision.budget import looks_short, misses_a_limit
from worksheet.decision.goals import goal_figure, least_lead, shortfall
from worksheet.decision.verdict import Judgement
from worksheet.display import roughly
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.schema.result import ArmResult, Estimate, value_of
from worksheet.schema.worksheet import Budget
from worksheet.stats.quantiles import z_quantile

MOST_TASKS = 10**6  # past this, more tasks are no remedy


class Hurdle(NamedTuple):
    """A figure that lies `distance` on the wanted side of a bound, and whose interval reaches back by `reach`."""

    distance: float
    reach: float
    least: float = 0.0  # the estimate itself must also stay this far from the bound

    def chance(self, growth: float, z: float) -> float:
        """The chance of clearing it with `growth` times the tasks, of which today's are a part."""
        if not (self.distance > 0 and 0 < self.reach < math.inf):
            return 0.0
        needed = max(self.reach / math.sqrt(growth), self.least)
        spread = self.reach / z * math.sqrt(growth - 1) / growth  # only the new tasks can move the estimate
        return NormalDist().cdf((self.distance - needed) / spread)

    def chance_at(self, reach: float, z: float) -> float:
        """The chance of clearing it once more labels have cut the reach to this. They move the estimate too."""
        if not (self.distance > 0 and reach < self.reach):
            return 0.0
        removed = self.distance
        if self.reach < math.inf:
            removed = math.sqrt(self.reach**2 - reach**2)
        return NormalDist().cdf((self.distance - max(reach, self.least)) * z / removed)


Need = list[Hurdle]  # clearing any one of them will do


def more_tasks(judged: Judgement) -> int | None:
    """The further tasks that give a decision with the planned power; None if no feasible number does."""
    if judged.status not in ("close-call", "further-evaluation") or not judged.contenders:
        return None
    uncertainty, tasks = judged.stated.uncertainty, tasks_run(judged)
    needs, z = needs_of_a_decision(judged), z_quantile(uncertainty.confidence)

    def is_enough(more: int) -> bool:
        growth = 1 + more / tasks
        chances = [max((hurdle.chance(growth, z) for hurdle in need), default=0.0) for need in needs]
        return math.prod(chances) >= uncertainty.power

    if not needs:
        return None
    return roughly_enough(is_enough)


def tasks_run(judged: Judgement) -> float:
    """The tasks behind the figures. Under a `holdout`, only that share of any new ones is measured."""
    return judged.contenders[0].figures.tasks / (judged.stated.uncertainty.holdout or 1)


def fewest_enough(is_enough: Callable[[int], bool], most: int) -> int | None:
    """The least number from 1 to `most` that is enough, if any is."""
    if not is_enough(most):
        return None
    return bisect_left(range(most), True, lo=1, key=is_enough)


def roughly_enough(is_enough: Callable[[int], bool]) -> int | None:
    """The fewest further tasks that are enough, rounded up; None if no feasible number is."""
    more = fewest_enough(is_enough, MOST_TASKS)
    if more is None:
        return None
    return roughly(more)


def needs_of_a_decision(judged: Judgement, forecast: Mapping[str, EstimatedArm] | None = None) -> list[Need]:
    """What is still to be shown. If no arm looks as if it meets the limits, the decision is that none does.

    With a `forecast` of the arms, the same hurdles have the intervals that they would have then.
    """
    budget, goal = judged.stated.budget, judged.goal
    arms = forecast or {arm.name: arm for arm in judged.arms}
    hopeful = [arm for arm in judged.contenders if not looks_short(arm.figures, budget)]
    if not hopeful or not goal:
        open_arms = [arm for arm in judged.contenders if not misses_a_limit(arm.figures)]
        return [limit_hurdles(arms[arm.name].figures, budget, to_meet=False) for arm in open_arms]
    winner = hopeful[0]
    if not (value_of(winner.figures.delivered) and goal_figure(winner.figures, goal)):
        return [[]]
    needs = [[hurdle] for hurdle in limit_hurdles(arms[winner.name].figures, budget, to_meet=True)]
    for rival in judged.arms:
        if rival is not winner and rival.figures.deployable and not judged.loses_to(rival, winner):
            needs.append(_ways_to_rule_out(arms[rival.name], arms[winner.name], judged))
    return needs


def _ways_to_rule_out(rival: EstimatedArm, winner: EstimatedArm, judged: Judgement) -> Need:
    pair, goal = Pair.of(rival, winner), judged.goal
    if not (pair and goal):
        return []
    ways = limit_hurdles(rival.figures, judged.stated.budget, to_meet=False)
    if behind := shortfall(pair, goal):
        least = least_lead(goal, judged.stated.uncertainty.min_gain)
        ways.append(Hurdle(behind.value, behind.value - behind.low, least))
    return ways


def limit_hurdles(arm: ArmResult, budget: Budget, *, to_meet: bool) -> list[Hurdle]:
    """One for each limit that is unclear. More tasks do not help with one that could not be applied."""
    hurdles = []
    for limit in (key for key, status in arm.limits.items() if status == "unclear"):
        if limit == "min_success":
            hurdles.append(_hurdle(arm.delivered, budget.min_success or 0, above=to_meet))
        elif limit == "max_charge_per_pass":
            hurdles.append(
                _hurdle(arm.charge_per_pass, float(budget.max_charge_per_pass or 0), above=not to_meet)
            )
        elif limit != "do_nothing":
            hurdles.append(Hurdle(0, math.inf))
    return hurdles


def _hurdle(figure: Estimate | None, bound: float, *, above: bool) -> Hurdle:
    if figure is None or figure.value is None or figure.low is None or figure.high is None:
        return Hurdle(0, math.inf)
    reach = (figure.high - figure.low) / 2  # an interval grows even as tasks are added
    if above:
        return Hurdle(figure.value - bound, reach)
    return Hurdle(bound - figure.value, reach)
