"""One arm at every pool size: what each step buys, and the best `n` for the goal."""

from dataclasses import dataclass
from itertools import pairwise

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


@dataclass(frozen=True)
class SizesCompared:
    """What follows from one arm at several pool sizes."""

    points: list[Point]
    judgement: Judgement
    smaller_as_good: EstimatedArm | None  # the smallest that cannot be separated from the best
    by_failure_cost: list[Span]


def compare_sizes(sizes: list[EstimatedArm], stated: Worksheet) -> SizesCompared:
    """Hold each size, ascending, against the one before and against the goal."""
    sizes = [held_to_limits(arm, stated.budget) for arm in sizes]
    points = [Point.model_construct(**dict(sizes[0].figures))]
    points += [_step(before, after) for before, after in pairwise(sizes)]
    distinct = sizes[:1]
    for arm in sizes[1:]:
        if not _within_sampling_error(arm, distinct[-1]):
            distinct.append(arm)
    judged = Judgement(stated, sizes)
    spans = by_failure_cost({f"n={arm.figures.n}": arm for arm in distinct}, stated.budget)
    return SizesCompared(points, judged, _smaller_as_good(judged), spans)


def _step(before: EstimatedArm, after: EstimatedArm) -> Point:
    fields = dict(after.figures)
    if pair := Pair.of(after, before):
        fields["gain"] = figure(pair.gain)
        fields["step_too_small"] = _within_sampling_error(after, before)
        if not fields["step_too_small"]:
            fields["charge_per_extra_pass"] = optional_figure(pair.charge_per_extra_pass)
    return Point.model_construct(**fields)


def _within_sampling_error(arm: EstimatedArm, other: EstimatedArm) -> bool:
    step = abs(value_of(arm.figures.delivered) - value_of(other.figures.delivered))
    return (arm.figures.sampled or other.figures.sampled) and step < SAMPLING_ERROR


def _smaller_as_good(judged: Judgement) -> EstimatedArm | None:
    leader, goal = judged.leader, judged.goal
    if not (leader and goal):
        return None
    for arm in judged.arms[: judged.arms.index(leader)]:
        pair = Pair.of(arm, leader)
        if (
            pair
            and not misses_a_limit(arm.figures)
            and not is_worse(pair, goal, judged.stated.uncertainty.min_gain)
        ):
            return arm
    return None
