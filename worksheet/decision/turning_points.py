"""The volumes and failure costs at which another arm becomes the best, by the estimates."""

import math

import numpy as np
from msgspec import Struct

from worksheet.decision.break_even import by_failure_cost
from worksheet.decision.budget import looks_short, looks_too_dear
from worksheet.decision.goals import cost_curve
from worksheet.decision.verdict import Judgement
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.volume_scan import CLEARLY_LESS, MOST_TASKS, last_win, lowest
from worksheet.schema.result import Money, Span, value_of
from worksheet.schema.worksheet import Budget
from worksheet.stats.arrays import Floats, Ints


def with_turning_points(money: Money, judged: Judgement) -> Money:
    """The same, with the ranges of volume and failure cost over which each arm is the best."""
    ranges = {"by_volume": _best_by_volume(judged), "by_failure_cost": _best_by_failure_cost(judged)}
    return money.model_copy(update=ranges)


def _best_by_failure_cost(judged: Judgement) -> list[Span]:
    """The arm of least total cost at each failure cost, among those that could be had."""
    if judged.goal != "lowest-total-cost":
        return []
    budget = judged.stated.budget
    arms = [arm for arm in _open_to_us(judged) if not looks_too_dear(arm.figures, budget)]
    return by_failure_cost({arm.name: arm for arm in arms}, budget)


def _best_by_volume(judged: Judgement) -> list[Span]:
    """The range of volumes that holds the stated one, between those on either side of it.

    There is no range where doing nothing costs least, or where no arm keeps `max_charge_per_pass`.
    """
    arms, schedule = _open_to_us(judged), Schedule.of(judged.stated.workflow)
    if schedule is None or judged.goal in (None, "highest-success"):
        return []
    if any(arm.tariff.quotes_a_batch for arm in arms):
        return []
    contest = _Contest(arms, judged.stated.budget, schedule)
    here = contest.span_around(max(round(schedule.volume), 1))
    if here is None:
        return []
    spans: list[Span | None] = [here]
    if here.start > 1:
        spans.insert(0, contest.span_around(int(here.start) - 1))
    if here.to:
        spans.append(contest.span_around(int(here.to) + 1))
    return [span for span in spans if span]


def _open_to_us(judged: Judgement) -> list[EstimatedArm]:
    """The priced arms, leader first, that meet the limits which money does not move."""
    arms = sorted(judged.arms, key=lambda arm: arm is not judged.leader)
    priced = [arm for arm in arms if value_of(arm.figures.delivered) and arm.rates is not None]
    return [arm for arm in priced if _meets_fixed_limits(arm, judged)]


def _meets_fixed_limits(arm: EstimatedArm, judged: Judgement) -> bool:
    """A quote never leads, but today's way is a rival even where its figures are only assumed."""
    figures = arm.figures
    fixed = {
        key: status
        for key, status in figures.limits.items()
        if key not in ("do_nothing", "max_charge_per_pass")
    }
    if arm.values:
        return all(status == "met" for status in fixed.values())
    floor = Budget(min_success=judged.stated.budget.min_success)
    is_short = looks_short(figures.model_copy(update={"limits": fixed}), floor)
    return arm.name == judged.stated.workflow.today and not is_short


class _Contest(Struct, frozen=True):
    """The arms on the goal, at any volume. Winners are positions in `arms`; one past the last is nobody."""

    arms: list[EstimatedArm]
    budget: Budget
    schedule: Schedule

    def span_around(self, volume: int) -> Span | None:
        """The range over which the winner at this volume wins."""
        [winner] = self._winners(np.array([float(volume)]))
        if winner == len(self.arms):
            return None
        start = end = None
        if any(arm.tariff.needs_volume for arm in self.arms):
            start = last_win(self._winners, winner, volume, 1)
            end = last_win(self._winners, winner, volume, max(MOST_TASKS, volume))
        return Span(arm=self.arms[winner].name, start=start or 1, to=end)

    def _winners(self, volumes: Floats) -> Ints:
        nobody = np.full(len(volumes), np.finfo(float).max)  # beats only arms that are over the limit
        if self.budget.cost_of_nothing is not None:
            nobody[:] = float(self.budget.cost_of_nothing)
        return lowest([*(self._figures(arm, volumes) for arm in self.arms), nobody])

    def _figures(self, arm: EstimatedArm, volumes: Floats) -> Floats:
        """Infinite where a pass costs more than the budget allows."""
        figures = cost_curve(arm, self.budget.effective_goal, self.schedule).per_task(volumes)
        if self.budget.max_charge_per_pass is not None:
            per_pass = cost_curve(arm, "lowest-charge-per-pass", self.schedule).per_task(volumes)
            figures[per_pass * CLEARLY_LESS > float(self.budget.max_charge_per_pass)] = math.inf
        return figures
