"""An offer's bill for each month of a term."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.pricing.line_terms import Amounts, LineTerms, Number, as_array, by_year
from worksheet.pricing.schedule import Schedule
from worksheet.schema.offer import YEAR, Line, Offer

Rates = Sequence[Fraction]  # for each line, its units per task

_RECORDED = Line.model_construct(each="call", name="recorded cost", meter="cost", price=Decimal(1))


class Bills(NamedTuple):
    """Monthly amounts, with a row for each case that was priced and a column for each month."""

    committed: Amounts  # the vendor's lines that count toward its minimums
    apart: Amounts  # one-off fees and our own costs
    short_of_minimum: Amounts  # negative where the month is over it
    short_of_yearly_minimum: Amounts  # with a column for each year

    @property
    def total(self) -> Amounts:
        """The whole term's bill in each case."""
        parts = (self.committed, self.apart, self.top_ups, self.yearly_top_ups)
        total: Amounts = np.concatenate(parts, axis=-1).sum(axis=-1)
        return total

    @property
    def top_ups(self) -> Amounts:
        """What is paid to reach the monthly minimum."""
        return np.maximum(self.short_of_minimum, 0)

    @property
    def yearly_top_ups(self) -> Amounts:
        """What is paid, at each year's end, to reach the yearly minimum."""
        return np.maximum(self.short_of_yearly_minimum, 0)


class Tariff(Struct, frozen=True, dict=True):
    """An offer in the budget's currency. With no offer, the run data's own `cost` is the price."""

    offer: Offer | None
    lines: list[Line]
    exchange: Fraction = Fraction(1)

    @classmethod
    def of(cls, offer: Offer | None, exchange: Decimal = Decimal(1)) -> "Tariff":
        """`exchange` is what one unit of the offer's currency costs."""
        if offer is None:
            return cls(None, [_RECORDED], Fraction(exchange))
        return cls(offer, offer.all_lines, Fraction(exchange))

    @property
    def needs_volume(self) -> bool:
        """Whether the charge for a task depends on how many there are, or on when."""
        return bool(self.offer and self.offer.needs_volume)

    @property
    def quotes_a_batch(self) -> bool:
        """Whether the price is for the measured tasks alone, and so says nothing about any others."""
        return any(line.each == "batch" for line in self.lines)

    @cached_property
    def minimum(self) -> Fraction:
        """The least that the vendor bills in a month."""
        return Fraction((self.offer and self.offer.minimum) or 0) * self.exchange

    @cached_property
    def yearly_minimum(self) -> Fraction:
        """The least that the vendor bills in a contract year."""
        return Fraction((self.offer and self.offer.yearly_minimum) or 0) * self.exchange

    @cached_property
    def terms(self) -> list[LineTerms]:
        """Each line's terms, in exact fractions."""
        return [LineTerms(line, self.exchange, Fraction) for line in self.lines]

    @cached_property
    def _float_terms(self) -> list[LineTerms]:
        return [LineTerms(line, self.exchange, float) for line in self.lines]

    def price_level(self, month: int) -> Fraction:
        """The prices of this month, counted from 0, as a multiple of the first year's."""
        if self.offer is None:
            return Fraction(1)
        return (1 + Fraction(str(self.offer.yearly_increase))) ** (month // YEAR)

    def list_price(self, each: str, units: Callable[[int], Any] = lambda line: 1.0) -> Any:
        """What the lines that count `each` come to at their first price, given each one's units by position."""
        return sum(
            float(terms.prices[0]) * units(position)
            for position, terms in enumerate(self.terms)
            if terms.line.counts == each
        )

    def bill(self, rates: Rates, schedule: Schedule) -> Fraction:
        """The exact bill for the whole term."""
        return Fraction(self.bills(*exact_case(rates, schedule)).total[0])

    def bills(self, rates: Amounts, tasks: Amounts) -> Bills:
        """Price many cases at once. `rates` has a column for each line, and `tasks` one for each month."""
        return self.settled(self.line_charges(rates, tasks), np.zeros_like(tasks))

    def line_charges(self, rates: Amounts, tasks: Amounts, *, smooth: bool = False) -> list[Amounts]:
        """Each line's monthly charges. `smooth` skips rounding up to blocks, where that can only add."""
        number = _number_in(tasks)
        line_terms = self._float_terms if number is float else self.terms
        charges = []
        for position, terms in enumerate(line_terms):
            used = terms.used(rates[:, [position]], tasks)
            charges.append(terms.charges(used, smooth=smooth and self.smooths(terms.line)))
        if not (self.offer and self.offer.yearly_increase):
            return charges
        months = tasks.shape[-1]
        levels = as_array(map(self.price_level, range(0, months, YEAR)), number).repeat(YEAR)[:months]
        return [charge * levels for charge in charges]

    def settled(self, charges: list[Amounts], nothing: Amounts) -> Bills:
        """The lines' charges added up, from `nothing`, and held against the minimums."""
        committed = apart = nothing
        for line, charge in zip(self.lines, charges, strict=True):
            if line.counts_toward_minimums:
                committed = committed + charge
            else:
                apart = apart + charge
        return self.with_minimums(committed, apart)

    def with_minimums(self, committed: Amounts, apart: Amounts) -> Bills:
        """A month is topped up first, and its top-up counts toward the year."""
        number = _number_in(committed)
        short = short_of_year = np.zeros_like(committed)
        if self.minimum:
            short = number(self.minimum) - committed
        if self.yearly_minimum:
            yearly = by_year(committed + np.maximum(short, 0)).sum(axis=-1)
            short_of_year = number(self.yearly_minimum) - yearly
        return Bills(committed, apart, short, short_of_year)

    def smooths(self, line: Line) -> bool:
        """Whether rounding this line up to blocks can only add to the bill.

        Rounding up can lower a volume tier's bill, or move a yearly line's charge past a monthly minimum.
        """
        return bool(line.block) and not line.volume and not (line.period == "year" and self.minimum)


def exact_case(rates: Rates, schedule: Schedule) -> tuple[Amounts, Amounts]:
    """One case for `Tariff.bills`, in fractions."""
    return np.array([rates], object), np.array([schedule.monthly_tasks], object)


def simplest_fraction(value: float) -> Fraction:
    """The fraction that a sum of floats stands for, so that 2/3 of 1,500 lands on a boundary of 1,000."""
    exact = Fraction(value)
    near = (exact.limit_denominator(10**digits) for digits in range(0, 13, 2))
    return next((guess for guess in near if abs(guess - exact) <= abs(exact) / 10**13), exact)


def _number_in(amounts: Amounts) -> Number:
    return Fraction if amounts.dtype == object else float
