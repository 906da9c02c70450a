"""One arm at several pool sizes or thresholds: what each step buys, and the best for the goal."""

from itertools import pairwise, zip_longest
from typing import Any

from msgspec import Struct

from worksheet.decision.break_even import by_failure_cost
from worksheet.decision.budget import held_to_limits, misses_a_limit
from worksheet.decision.goals import is_worse
from worksheet.decision.verdict import Judgement
from worksheet.engine.tally import SAMPLING_ERROR
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import figure, optional_figure
from worksheet.schema.result import Span, value_of
from worksheet.schema.views import Point
from worksheet.schema.worksheet import Worksheet


class Swept(Struct, frozen=True):
    """What follows from one arm at several settings. Each is named for its setting, as `n=4`."""

    points: list[Point]
    judgement: Judgement
    earlier_as_good: EstimatedArm | None  # the first that cannot be separated from the best
    by_failure_cost: list[Span]

    @property
    def best(self) -> Point | None:
        """The best on the goal, among those that meet the limits."""
        leader = self.judgement.leader
        if leader is None:
            return None
        return self.points[self.judgement.arms.index(leader)]


def compare_settings(arms: list[EstimatedArm], thresholds: list[float] | None, stated: Worksheet) -> Swept:
    """Hold each setting against the one before and against the goal."""
    arms = [held_to_limits(arm, stated.budget) for arm in arms]
    steps = [{}, *(_step(before, after) for before, after in pairwise(arms))]
    points = [
        Point.model_construct(**dict(arm.figures), **step, threshold=threshold)
        for arm, step, threshold in zip_longest(arms, steps, thresholds or ())
    ]
    distinct = arms[:1]
    for arm in arms[1:]:
        if not _within_sampling_error(arm, distinct[-1]):
            distinct.append(arm)
    judged = Judgement(stated, arms)
    spans = by_failure_cost({arm.name: arm for arm in distinct}, stated.budget)
    return Swept(points, judged, _earlier_as_good(judged), spans)


def _step(before: EstimatedArm, after: EstimatedArm) -> dict[str, Any]:
    pair = Pair.of(after, before)
    if not pair:
        return {}
    if _within_sampling_error(after, before):
        return {"gain": figure(pair.gain), "step_too_small": True}
    return {"gain": figure(pair.gain), "charge_per_extra_pass": optional_figure(pair.charge_per_extra_pass)}


def _within_sampling_error(arm: EstimatedArm, other: EstimatedArm) -> bool:
    step = abs(value_of(arm.figures.delivered) - value_of(other.figures.delivered))
    return (arm.figures.sampled or other.figures.sampled) and step < SAMPLING_ERROR


def _earlier_as_good(judged: Judgement) -> EstimatedArm | None:
    leader, goal = judged.leader, judged.goal
    if not (leader and goal):
        return None
    min_gain = judged.stated.uncertainty.min_gain
    for arm in judged.arms[: judged.arms.index(leader)]:
        pair = Pair.of(arm, leader)
        if pair and not misses_a_limit(arm.figures) and not is_worse(pair, goal, min_gain):
            return arm
    return None
