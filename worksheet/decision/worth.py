"""Whether more testing is worth its price: what it costs, against the loss from a wrong choice that it avoids.

The truth is taken to lie about today's estimate as its interval says. Testing cannot avoid all of the expected
loss, only the part that comes from how far its results can move the estimate (the value of sample information).
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from worksheet.decision.goals import shortfall
from worksheet.decision.more_tasks import MOST_TASKS, limit_hurdles, tasks_run
from worksheet.decision.spend import cost_of_more
from worksheet.decision.verdict import Judgement
from worksheet.display import roughly
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.pricing.schedule import Schedule
from worksheet.schema.result import Worth
from worksheet.schema.worksheet import Worksheet
from worksheet.stats.quantiles import z_quantile
from worksheet.stats.sample import NOISE

_FEWEST_TASKS = 30  # a smaller test is not worth arranging
_SIZES_TRIED = 12
_STEPS = 200


class Known(NamedTuple):
    """An estimate, its standard error, and the tasks that it rests on."""

    value: float
    error: float
    tasks: float

    def movement(self, more: float) -> float:
        """The standard deviation of the change that more tasks make to the estimate."""
        return self.error / math.sqrt(1 + self.tasks / more)

    def chance_shown(self, more: float, z: float) -> float:
        """The chance that its interval lies wholly above zero after more tasks."""
        if not self.error:
            return float(self.value >= 0)
        reach = z * self.error / math.sqrt(1 + more / self.tasks)
        return NormalDist().cdf((self.value - reach) / self.movement(more))


class Challenger(NamedTuple):
    """How far an arm trails the favourite on the goal, and its room within each limit that is open."""

    behind: Known
    room: list[Known]


def stake_of(favourite: EstimatedArm, stated: Worksheet) -> float | None:
    """The money over the term that one unit of the goal stands for; None if it has no price."""
    schedule, budget, term = Schedule.of(stated.workflow), stated.budget, favourite.figures.term
    if schedule is None or term is None:
        return None
    if budget.effective_goal == "lowest-charge-per-pass":
        return term.bill.value  # the goal is a ratio, so this is for the same passes at a rival's charge
    if budget.effective_goal == "lowest-total-cost":
        return term.tasks
    if budget.failure_cost:
        return float(budget.failure_cost) * term.tasks
    return None


def worth_of(
    rivals: list[Challenger],
    stake: float,
    z: float,
    tasks: int | None,
    cost_of: Callable[[int], float | None],
) -> Worth | None:
    """The case for running `tasks`, and for the number that gains the most, if that is fewer."""
    if not rivals or not all(math.isfinite(rival.behind.value + rival.behind.error) for rival in rivals):
        return None

    def avoided(more: float) -> float:
        return stake * _gain_from_switching(rivals, more, z)

    most = tasks or MOST_TASKS
    smaller = {roughly(size) for size in np.geomspace(_FEWEST_TASKS, max(most, _FEWEST_TASKS), _SIZES_TRIED)}
    sizes = sorted(size for size in smaller if size < most)
    if tasks:
        sizes.append(tasks)
    costs = {}
    for size in sizes:
        cost = cost_of(size)
        if cost is None:
            return None
        costs[size] = cost
    gains = {size: avoided(size) - cost for size, cost in costs.items()}
    loss = _rounded(avoided(math.inf))
    worth = Worth(
        expected_loss=loss, tasks=tasks, cost=None, avoided=None, pays=False, best_tasks=0, best_cost=0.0
    )
    if tasks:
        worth.cost, worth.avoided, worth.pays = costs[tasks], _rounded(avoided(tasks)), bool(gains[tasks] > 0)
    best = max(gains, key=gains.__getitem__)
    if gains[best] > 0:
        worth.best_tasks, worth.best_cost = best, costs[best]
    return worth


def worth_of_settling(judged: Judgement, tasks: int | None, labels: int | None) -> Worth | None:
    """The worth of settling a close call among measured arms. Those ruled out need not be run again."""
    leader, goal, stated = judged.leader, judged.goal, judged.stated
    if not (leader and goal and judged.tied) or (labels and not tasks):
        return None
    stake, z, so_far = stake_of(leader, stated), z_quantile(stated.uncertainty.confidence), tasks_run(judged)
    if not stake:
        return None
    rivals = []
    for rival in judged.tied:
        pair = Pair.of(rival, leader)
        if pair is None:
            return None
        behind = shortfall(pair, goal)
        if behind is None:
            return None
        open_limits = limit_hurdles(rival.figures, stated.budget, to_meet=True)
        room = [
            Known(limit.distance, limit.reach / z, so_far) for limit in open_limits if limit.reach < math.inf
        ]
        rivals.append(Challenger(Known(behind.value, (behind.high - behind.low) / (2 * z), so_far), room))
    arms = _one_for_each_system([leader, *judged.tied])

    def cost_of(more: int) -> float | None:
        return cost_of_more(arms, stated, more, math.ceil((labels or 0) * more / (tasks or 1)))

    return worth_of(rivals, stake, z, tasks, cost_of)


def _one_for_each_system(arms: list[EstimatedArm]) -> list[EstimatedArm]:
    """Arms that draw on the same attempts are all measured by running the one that makes the most."""
    by_size = sorted(arms, key=lambda arm: (arm.figures.generated, arm.figures.charge_per_task or 0))
    return list({arm.values.measurement.recording: arm for arm in by_size if arm.values}.values())


def _gain_from_switching(rivals: list[Challenger], more: float, z: float) -> float:
    """The mean lead, if any, of the best rival that keeps the limits after `more` tasks. Rivals are independent."""
    leads = [
        (
            NormalDist(-rival.behind.value, max(rival.behind.movement(more), NOISE)),
            math.prod(room.chance_shown(more, z) for room in rival.room),
        )
        for rival in rivals
    ]
    step = max(0.0, *(lead.mean + 6 * lead.stdev for lead, _ in leads)) / _STEPS

    def chance_of_more_than(gain: float) -> float:
        return 1 - math.prod(1 - is_within * (1 - lead.cdf(gain)) for lead, is_within in leads)

    return step * sum(chance_of_more_than(step * (at + 0.5)) for at in range(_STEPS))


def _rounded(amount: float) -> float:
    return float(f"{amount:.4g}")
