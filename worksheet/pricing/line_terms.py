"""One line's allowance, blocks and tiers, applied to each month's units.

The arithmetic is written once, on arrays whose last axis is the month. Given fractions it is exact, which
bills and break-even volumes need. Given floats it prices hundreds of cases at once, which intervals need.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from worksheet.schema.offer import YEAR, Line

Amounts = NDArray[Any]  # of fractions or of floats
Number = type[Fraction] | type[float]

# A float that should lie on an edge can lie just past it, as 2/3 of 1,500 does.
_JUST_UNDER = 1 - 1e-13


class Paid(NamedTuple):
    """The units that are paid for at one tier's price."""

    tier: int
    units: Fraction


class LineTerms:
    """A line's terms as numbers of one type, with its prices in the budget's currency."""

    def __init__(self, line: Line, exchange: Fraction, number: Number) -> None:
        self.line = line
        self.exchange = exchange
        self.number = number
        self.included: Any = number(line.included)
        self.block: Any = number(line.block or 0)
        self.edges = as_array((tier.up_to for tier in line.tiers if tier.up_to), number)
        per_unit = exchange / Fraction(line.per)
        self.prices = as_array((Fraction(tier.price) * per_unit for tier in line.tiers), number)
        # Graduated tiers charge each unit the last tier's price, plus what the earlier tiers' units cost more.
        steps = self.edges * -np.diff(self.prices)
        self._surcharges = np.concatenate([as_array([0], number), np.cumsum(steps)])

    def used(self, rate: Amounts, tasks: Amounts) -> Amounts:
        """Each month's units, given the units per task. A fee falls due at the start of what it pays for."""
        if not self.line.is_fee:
            return rate * tasks
        months = tasks.shape[-1]
        every = {"month": 1, "year": YEAR, "once": months}[self.line.each]
        due = np.zeros(months, tasks.dtype)
        due[::every] = self.number(self.line.seats or 1)
        return due[np.newaxis]

    def running(self, used: Amounts) -> Amounts:
        """Units so far in each period. The months are folded into a row for each period."""
        if self.line.period == "month":
            return used[..., np.newaxis]
        return np.cumsum(by_year(used), axis=-1)

    def billable(self, running: Amounts, *, smooth: bool = False) -> Amounts:
        """Units left after the allowance, in whole blocks unless `smooth`."""
        if self.number is float and (self.block or self.line.volume):
            running = running * _JUST_UNDER
        if self.included:
            running = np.maximum(running - self.included, 0)
        if self.block and not smooth:
            running = -(-running // self.block) * self.block
        return running

    def charges(self, used: Amounts, *, smooth: bool = False) -> Amounts:
        """What each month's units cost, at the first year's prices."""
        billable = self.billable(self.running(used), smooth=smooth)
        if self.line.graduated:
            tiers = np.searchsorted(self.edges, billable)
            so_far = billable * self.prices[tiers] + self._surcharges[tiers]
        elif self.line.volume:
            so_far = billable * self.prices[np.searchsorted(self.edges, billable[..., -1:])]
        else:
            so_far = billable * self.prices[0]
        if self.line.period == "year":
            so_far = np.diff(so_far, prepend=0)
        monthly: Amounts = so_far.reshape(used.shape)
        return monthly

    def paid(self, billable: Fraction) -> Iterator[Paid]:
        """One period's billable units, by tier."""
        top = bisect_left(self.edges, billable)
        below = Fraction(0)
        if self.line.graduated:
            for tier, edge in enumerate(self.edges[:top]):
                yield Paid(tier, edge - below)
                below = edge
        yield Paid(top, billable - below)

    def next_bend(self, running: Fraction, *, smooth: bool = False) -> Fraction | None:
        """The count up to which the charge goes on in a straight line; None if it always does."""
        over = running - self.included
        if over <= 0:
            return Fraction(self.included)
        if self.block and not smooth:
            return Fraction(self.included - (-over // self.block) * self.block)
        tier = bisect_left(self.edges, over)
        if tier == len(self.edges):
            return None
        return Fraction(self.included + self.edges[tier])


def as_array(values: Iterable[Decimal | Fraction | int], number: Number) -> Amounts:
    """The values as an array of this type of number."""
    dtype = float if number is float else object
    return np.array([number(value) for value in values], dtype)


def by_year(monthly: Amounts) -> Amounts:
    """The months folded into a row for each contract year. A shorter term is one row."""
    return monthly.reshape(*monthly.shape[:-1], -1, min(monthly.shape[-1], YEAR))
