"""The bill as each line's units move across their interval.

A bill bends at an allowance, a tier or a minimum, so its slope at the estimate says little about how far it
could be off. These intervals reprice the whole term instead.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.pricing.schedule import Schedule
from worksheet.pricing.tariff import Tariff
from worksheet.stats.arrays import Floats
from worksheet.stats.sample import NOISE, Interval

# A step runs from the lower end of an interval (-1), through the estimate (0), to the upper end (1).
_STEPS = np.linspace(-1, 1, 41)
_ANGLES = np.linspace(0, 2 * math.pi, 97)
_ZOOMS, _ZOOM_POINTS = 3, 21
_FARTHEST = 1e100  # stands in for an end that is unbounded


class Bend(NamedTuple):
    """How far the charge for a task strays below and above the straight line that stands in for it."""

    below: float = 0.0
    above: float = 0.0

    def less(self, other: "Bend") -> "Bend":
        """The bend of a difference between two charges."""
        return Bend(self.below + other.above, self.above + other.below)

    def added_to(self, interval: Interval, least: float = -math.inf) -> Interval:
        """An interval that was worked out on the straight line, widened to hold the real charge."""
        if not any(self):
            return interval
        return Interval(interval.value, max(interval.low - self.below, least), interval.high + self.above)


class Repricer(Struct, frozen=True, dict=True):
    """Every charge is for one task. `reaches` holds the interval of each line's units per task."""

    tariff: Tariff
    schedule: Schedule
    charge: float  # at the estimates
    reaches: list[Interval]

    @cached_property
    def interval(self) -> Interval:
        """The extremes of the charge, with the lines moving together."""
        low, high = self._extremes(lambda steps: self._charges(steps[:, np.newaxis]), _STEPS)
        return Interval(self.charge, low, _bounded(high))

    @cached_property
    def slopes(self) -> Floats:
        """What one more unit of each line costs, on average across its interval."""
        tariff, tasks = self.tariff, self._tasks
        units = self._units(np.array([[-1.0], [0.0], [1.0]]))
        charges = tariff.line_charges(units, tasks)
        bills = tariff.settled(charges, np.zeros((3, self.schedule.months)))
        # Move one line at a time, as a change to the sums, so that the work grows with the lines alone.
        changes = np.array([np.broadcast_to(charge, bills.apart.shape) for charge in charges])
        changes = changes - changes[:, [1]]
        counted = np.array([line.counts_toward_minimums for line in tariff.lines]).reshape(-1, 1, 1)
        moved = tariff.with_minimums(bills.committed[1] + changes * counted, changes * ~counted).total
        rises, widths = (moved[:, 2] - moved[:, 0]) / tasks.sum(), units[2] - units[0]
        slopes: Floats = np.divide(rises, widths, out=np.zeros(len(widths)), where=widths > 0)
        return slopes

    @property
    def straight(self) -> Interval:
        """The interval that the charge would have if it followed `slopes`."""
        low, value, high = self._units(np.array([[-1.0], [0.0], [1.0]]))
        moves = np.array([low - value, high - value]) * self.slopes
        fall, rise = float(moves.min(axis=0).sum()), float(moves.max(axis=0).sum())
        return Interval(self.charge, self.charge + fall, _bounded(self.charge + rise))

    @cached_property
    def bend(self) -> Bend:
        """How far the charge strays below and above the straight line that `slopes` give."""

        def straight(steps: Floats) -> Floats:
            moved = self._units(steps[:, np.newaxis]) - self._units(np.zeros((1, 1)))
            return self.charge + moved @ self.slopes

        noise = NOISE * np.abs(straight(_STEPS)).max()

        def strays(steps: Floats) -> Floats:
            gaps = self._charges(steps[:, np.newaxis]) - straight(steps)
            return np.where(np.abs(gaps) <= noise, 0.0, gaps)

        low, high = self._extremes(strays, _STEPS)
        return Bend(-low, _bounded(high))

    def per_pass(self, rate: Interval, links: Floats) -> Interval:
        """The extremes round the joint interval of the pass rate and the units, which correlate by `links`."""

        def prices(angles: Floats) -> Floats:
            along, across = np.cos(angles), np.sin(angles)
            charges = self._charges(np.outer(along, links) + np.outer(across, np.sqrt(1 - links**2)))
            passing = _moved(np.array(rate), along)
            each: Floats = np.divide(charges, passing, out=np.full(len(charges), math.inf), where=passing > 0)
            return each

        value = self.charge / rate.value if rate.value > 0 else math.inf
        low, high = self._extremes(prices, _ANGLES)
        return Interval(value, min(low, value), _bounded(max(high, value)))

    def _extremes(self, figure: Callable[[Floats], Floats], grid: Floats) -> tuple[float, float]:
        """A volume tier makes the bill jump, and then an extreme lies on an edge between points of the grid."""
        if not any(line.volume for line in self.tariff.lines):
            figures = figure(grid)
            return float(figures.min()), float(figures.max())
        return -_peak(lambda points: -figure(points), grid), _peak(figure, grid)

    @cached_property
    def _tasks(self) -> Floats:
        return np.array([self.schedule.monthly_tasks], float)

    def _units(self, steps: Floats) -> Floats:
        return _moved(np.array(self.reaches).reshape(-1, 3).T, steps)

    def _charges(self, steps: Floats) -> Floats:
        """Taken as changes from the exact charge, so that a bill that cannot move has no width."""
        units = np.concatenate([self._units(steps), self._units(np.zeros((1, 1)))])
        bills = self.tariff.bills(units, self._tasks.repeat(len(units), axis=0)).total
        charges: Floats = self.charge + (bills[:-1] - bills[-1]) / self._tasks.sum()
        return np.maximum(charges, 0)


def _peak(figure: Callable[[Floats], Floats], grid: Floats) -> float:
    """The highest figure, found by closing in on the grid's highest point."""
    highest = -math.inf
    for _ in range(1 + _ZOOMS):
        figures = figure(grid)
        top = int(figures.argmax())
        highest = max(highest, float(figures[top]))
        grid = np.linspace(grid[max(top - 1, 0)], grid[min(top + 1, len(grid) - 1)], _ZOOM_POINTS)
    return highest


def _moved(intervals: Floats, steps: Floats) -> Floats:
    value, low, high = intervals
    end = np.where(steps > 0, np.minimum(high, _FARTHEST), low)
    moved: Floats = value + np.abs(steps) * (end - value)
    return moved


def _bounded(amount: float) -> float:
    return math.inf if amount > math.sqrt(_FARTHEST) else amount
