"""One arm at several pool sizes or thresholds: what each step buys, and the best for the goal."""

from itertools import pairwise, zip_longest
from typing import Any

from msgspec import Struct

from worksheet.decision.break_even import by_failure_cost
from worksheet.decision.budget import held_to_limits
from worksheet.decision.verdict import Judgement
from worksheet.engine.tally import SAMPLING_ERROR
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import figure, optional_figure
from worksheet.schema.result import Estimate, Span, value_of
from worksheet.schema.views import Over, Point
from worksheet.schema.worksheet import Worksheet


class Swept(Struct, frozen=True):
    """What follows from one arm at several settings. Each is named for its setting, as `n=4`."""

    over: Over
    points: list[Point]
    current: Point  # as the worksheet has it
    judgement: Judgement
    best: Point | None  # on the goal, among those that meet the limits
    saving: Estimate | None  # on a task, by changing from the current setting to the best
    gain: Estimate | None  # in delivered rate, by the same change
    by_failure_cost: list[Span]


def compare_settings(
    arms: list[EstimatedArm], thresholds: list[float] | None, current: EstimatedArm, stated: Worksheet
) -> Swept:
    """Hold each setting against the one before, against the goal, and against the `current` one."""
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
    spans = by_failure_cost({arm.name: arm for arm in distinct}, stated.budget)

    current = held_to_limits(current, stated.budget)
    settings = {arm.name: point for arm, point in zip(arms, points, strict=True)}
    settings.setdefault(current.name, Point.model_construct(**dict(current.figures)))
    if thresholds:  # Of settings that are level the first wins: the smallest pool, or the current threshold.
        arms = [current, *(arm for arm in arms if arm.name != current.name)]
    judged = Judgement(stated, arms)
    best, saving, gain = None, None, None
    if judged.leader:
        best = settings[judged.leader.name]
        saving, gain = _change(current, judged.leader)
    over: Over = "threshold" if thresholds else "n"
    return Swept(over, points, settings[current.name], judged, best, saving, gain, spans)


def _change(current: EstimatedArm, best: EstimatedArm) -> tuple[Estimate | None, Estimate | None]:
    """The saving and the gain, if there is a change to make."""
    back, forth = Pair.of(current, best), Pair.of(best, current)
    if best.name == current.name or not (back and forth):
        return None, None
    return optional_figure(back.all_in_difference), figure(forth.gain)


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
