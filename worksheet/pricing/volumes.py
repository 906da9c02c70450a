"""Which offer costs least at each monthly volume.

Packs and tiers can hand the lead back and forth, so this walks the volumes in order. Bills are
straight between their bends, which lets it stride to the next volume where the lead could change.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.pricing.line_terms import Amounts
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.tariff import Bills, Rates, Tariff
from worksheet.pricing.volume_scan import last_win, lowest
from worksheet.schema.result import Span
from worksheet.stats.arrays import Floats, Ints

Bound = Fraction | float  # infinity where there is none

# Offers whose packs leapfrog for ever have no last range, so the walk has an end. Work is in line-months.
_MOST_WORK, _MOST_STRIDES_BEYOND, _MOST_SCANS = 30_000, 300, 50
_POINTS, _WORK_ON_BENDS = 60, 450


class Stretch(NamedTuple):
    """An amount at the volume `start`, which grows by `slope` a task up to and including the volume `until`."""

    start: int
    amount: Fraction
    slope: Fraction
    until: Bound

    def moved_to(self, volume: int) -> "Stretch":
        """The same straight line, from a later volume."""
        return self._replace(start=volume, amount=self.amount + self.slope * (volume - self.start))


class CostCurve(Struct, frozen=True, dict=True):
    """An arm's figure over the term against volume: its bill over `divisor`, plus `loss` for each task.

    Divided by the delivered rate, that ranks as the charge per pass does. With a loss, it is the total cost.
    """

    tariff: Tariff
    rates: Rates
    schedule: Schedule
    divisor: Fraction = Fraction(1)
    loss: Fraction = Fraction(0)

    @cached_property
    def _latest(self) -> dict[bool, Stretch]:
        return {}

    def at(self, volume: int, *, smooth: bool = False) -> Stretch:
        """The figure at this volume. `smooth` skips rounding up to blocks, which adds at most `slack`."""
        latest = self._latest.get(smooth)
        if latest is None or not latest.start <= volume <= latest.until:
            latest = self._latest[smooth] = self._stretch(volume, smooth)
        return latest.moved_to(volume)

    @cached_property
    def slack(self) -> Fraction:
        """The most that rounding up to blocks adds."""
        smoothed = [terms for terms in self.tariff.terms if self.tariff.smooths(terms.line)]
        each_month = sum(terms.block * terms.prices.max() for terms in smoothed)
        levels = sum(map(self.tariff.price_level, range(self.schedule.months)))
        return Fraction(each_month * levels) / self.divisor

    @property
    def work(self) -> int:
        """How much there is to price at one volume."""
        return self.schedule.months * max(len(self.tariff.lines), 1)

    def per_task(self, volumes: Floats) -> Floats:
        """The figure for one task at each of many volumes."""
        tasks = np.outer(volumes, np.array(self.schedule.shape, float))
        bills = self.tariff.bills(np.array([self.rates], float), tasks).total
        figures: Floats = bills / tasks.sum(axis=1) / float(self.divisor) + float(self.loss)
        return figures

    def points(self, first: int, last: int) -> list[tuple[int, float]]:
        """The figure for one task at volumes spread on a log scale, and on both sides of the first bends."""
        chosen = set(np.geomspace(first, last, _POINTS).round().astype(int).tolist())
        volume = first
        for _ in range(_WORK_ON_BENDS // self.work):
            if (until := self.at(volume).until) >= last:
                break
            volume = math.floor(until) + 1
            chosen |= {volume - 1, volume}
        volumes = sorted(chosen)
        return list(zip(volumes, self.per_task(np.array(volumes, float)).tolist(), strict=True))

    def _stretch(self, volume: int, smooth: bool) -> Stretch:
        """The next volume gives the slope. If a bend comes before it, the slope is never used."""
        rates = np.array([self.rates], object)
        tasks = np.outer(np.array([volume, volume + 1], object), np.array(self.schedule.shape, object))
        bills = self.tariff.settled(
            self.tariff.line_charges(rates, tasks, smooth=smooth), np.zeros_like(tasks)
        )
        here, next_up = bills.total / self.divisor + tasks.sum(axis=1) * self.loss
        bends = [*self._line_bends(volume, tasks[:1], smooth), *_minimum_bends(volume, bills)]
        return Stretch(volume, here, next_up - here, min(bends, default=math.inf))

    def _line_bends(self, volume: int, tasks: Amounts, smooth: bool) -> Iterator[Fraction]:
        for terms, rate in zip(self.tariff.terms, self.rates, strict=True):
            if terms.line.is_fee or not terms.line.has_steps:
                continue
            running = terms.running(rate * tasks)
            if not self.tariff.minimum:  # only then does it matter in which month of a year a charge falls
                running = running[..., -1]
            for count in set(running.ravel()) - {0}:
                bend = terms.next_bend(count, smooth=smooth and self.tariff.smooths(terms.line))
                if bend is not None:
                    yield volume * bend / count


def cheapest_by_volume(curves: dict[str, CostCurve], horizon: int) -> list[Span]:
    """Ranges of tasks a month. The last is open if its arm provably stays cheapest; a tie goes to the earlier arm."""
    distinct = {name: curve for name, curve in curves.items() if name == _first_like(curve, curves)}
    spans: list[Span] = []
    if not distinct:
        return spans
    ranges = list(_walked(distinct, horizon))
    walked_to = ranges[-1][1]
    if walked_to is not None:
        ranges += _scanned(distinct, walked_to + 1, horizon)
    start = 1
    for leader, last in ranges:
        if spans and spans[-1].arm == leader:
            spans[-1].to = last
        else:
            spans.append(Span(arm=leader, start=start, to=last))
        start = (last or 0) + 1
    return spans


def _walked(curves: dict[str, CostCurve], horizon: int) -> Iterator[tuple[str, int | None]]:
    """Each leader in turn, with a volume up to which it is sure to lead."""
    share_of_work = sum(curve.work for curve in curves.values()) / _MOST_WORK
    volume, effort = 1, 0.0
    while effort < 1:
        leader = min(curves, key=lambda name: curves[name].at(volume).amount)
        rivals = [curve for name, curve in curves.items() if name != leader]
        safe = min((_safe_until(curves[leader], rival, volume) for rival in rivals), default=math.inf)
        if safe == math.inf:
            yield leader, None
            return
        yield leader, math.floor(safe)
        if volume <= horizon:
            effort += share_of_work
        else:
            effort += max(share_of_work, 1 / _MOST_STRIDES_BEYOND)
        volume = math.floor(safe) + 1


def _scanned(curves: dict[str, CostCurve], volume: int, horizon: int) -> Iterator[tuple[str, int | None]]:
    """The same from `volume` to the horizon, where a contract has too many bends to walk."""

    def winners(volumes: Floats) -> Ints:
        return lowest([curve.per_task(volumes) for curve in curves.values()])

    for _ in range(_MOST_SCANS):
        if volume > horizon:
            return
        [leader] = winners(np.array([float(volume)]))
        last = last_win(winners, leader, volume, horizon) or horizon
        yield list(curves)[leader], last
        volume = last + 1


def _minimum_bends(volume: int, bills: Bills) -> Iterator[Fraction]:
    for short in (bills.short_of_minimum, bills.short_of_yearly_minimum):
        for here, next_up in set(zip(*short, strict=True)):
            closing = here - next_up
            if here * closing > 0:
                yield volume + Fraction(here) / closing


def _first_like(curve: CostCurve, curves: dict[str, CostCurve]) -> str:
    return next(name for name, other in curves.items() if other == curve)


def _safe_until(leader: CostCurve, rival: CostCurve, volume: int) -> Bound:
    """A volume up to which the rival cannot take the lead."""
    exact = _ahead_until(leader.at(volume), rival.at(volume), Fraction(0))
    if not leader.slack and not rival.slack:
        return exact
    mine, theirs = leader.at(volume, smooth=True), rival.at(volume, smooth=True)
    if mine.amount + leader.slack >= theirs.amount:
        return exact
    return max(exact, _ahead_until(mine, theirs, leader.slack))


def _ahead_until(mine: Stretch, theirs: Stretch, handicap: Fraction) -> Bound:
    straight = min(mine.until, theirs.until)
    closing = mine.slope - theirs.slope
    if closing <= 0:
        return straight
    # Stop short of a dead heat, which is then judged on its own.
    caught = mine.start + (theirs.amount - mine.amount - handicap) / closing
    return min(straight, max(math.ceil(caught) - 1, mine.start))
