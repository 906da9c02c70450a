"""Arms that have been tried, and which of them to prefer."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from worksheet.decision.budget import looks_short
from worksheet.decision.goals import badness, goal_figure, qualifies
from worksheet.schema.arm import Arm
from worksheet.schema.result import ArmResult, value_of
from worksheet.schema.worksheet import Budget, Goal

_POINTS_ON_FRONTIER = 10


class Trial(NamedTuple):
    """An arm as it would be written, and its figures on the tuning tasks."""

    arm: Arm
    figures: ArmResult

    @property
    def moving_parts(self) -> int:
        """What must be built and kept working: each system, a pool, and a threshold that may drift."""
        arm = self.arm
        has_threshold = bool(arm.selector and arm.selector.threshold is not None)
        has_pool = arm.n > 1 and not arm.escalates
        return len(arm.system or [None]) + has_pool + has_threshold


class Standing(IntEnum):
    """How a trial stands against the limits, best first."""

    MEETS = 0  # its intervals show it
    MAY_MEET = 1  # its estimates do
    FALLS_SHORT = 2


class Preference(NamedTuple):
    """The worksheet's goal and limits, as an order on trials."""

    goal: Goal
    budget: Budget

    def standing(self, trial: Trial) -> Standing:
        """How it stands against the limits."""
        figures = trial.figures
        if qualifies(figures, self.goal):
            return Standing.MEETS
        if goal_figure(figures, self.goal) and _rate(trial) and not looks_short(figures, self.budget):
            return Standing.MAY_MEET
        return Standing.FALLS_SHORT

    def order(self, trial: Trial) -> tuple[float, ...]:
        """A sort key, best first. Of those that fall short, the one that passes most is nearest to the floor."""
        below_floor = max((self.budget.min_success or 0) - _rate(trial), 0)
        return self.standing(trial), below_floor, *badness(trial.figures, self.goal)

    def best(self, trials: Iterable[Trial]) -> Trial:
        """The best by the estimates; of two that are level, the earlier."""
        return min(trials, key=self.order)


Worse = Callable[[Trial, Trial], bool]  # whether a paired interval shows the first to be worse on the goal


def beats(challenger: Trial, holder: Trial, preference: Preference, is_worse: Worse) -> bool:
    """Whether the challenger stands better against the limits, or as well and is clearly better on the goal."""
    mine, theirs = preference.standing(challenger), preference.standing(holder)
    return mine < theirs or (mine == theirs and is_worse(holder, challenger))


def simplest_of_the_best(trials: list[Trial], preference: Preference, is_worse: Worse) -> Trial:
    """The best of the simplest kind, replaced by the best of each more complex kind that beats it."""
    by_complexity = sorted(trials, key=lambda trial: trial.moving_parts)
    champion, *challengers = (
        preference.best(alike) for _, alike in groupby(by_complexity, key=lambda trial: trial.moving_parts)
    )
    for challenger in challengers:
        if beats(challenger, champion, preference, is_worse):
            champion = challenger
    return champion


def undominated(trials: Iterable[Trial]) -> list[Trial]:
    """The priced trials that pass more than any cheaper one does, cheapest first."""
    priced = [trial for trial in trials if trial.figures.charge_per_task is not None]
    priced.sort(key=lambda trial: (trial.figures.charge_per_task, -_rate(trial), trial.moving_parts))
    kept: list[Trial] = []
    for trial in priced:
        if not kept or _rate(trial) > _rate(kept[-1]):
            kept.append(trial)
    return kept


def frontier(trials: list[Trial], best: Trial) -> list[Trial]:
    """A few undominated trials, evenly spread in success, together with the best."""
    points = undominated(trials)
    if len(points) > _POINTS_ON_FRONTIER:
        lowest, step = _rate(points[0]), (_rate(points[-1]) - _rate(points[0])) / (_POINTS_ON_FRONTIER - 1)
        levels = [lowest + step * place - 1e-9 for place in range(_POINTS_ON_FRONTIER)]
        places = {bisect_left(points, level, key=_rate) for level in levels}
        points = [points[place] for place in places]
    shown = [best, *(point for point in points if point is not best)]
    return sorted(shown, key=lambda trial: (trial.figures.charge_per_task or 0, _rate(trial)))


def _rate(trial: Trial) -> float:
    return value_of(trial.figures.delivered)
