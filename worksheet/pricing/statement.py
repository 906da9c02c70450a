"""A term's bill as a buyer reads it: month by month, and item by item."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from msgspec import Struct

from worksheet.pricing.line_terms import Amounts, LineTerms
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.tariff import Bills, Rates, Tariff, exact_case
from worksheet.schema.offer import YEAR, Line
from worksheet.schema.result import BillItem
from worksheet.schema.source import Range


class Statement(Struct, frozen=True, dict=True):
    """What an arm's work comes to over a term, in exact fractions."""

    tariff: Tariff
    rates: Rates
    schedule: Schedule

    @cached_property
    def _charges(self) -> list[Amounts]:
        return self.tariff.line_charges(*exact_case(self.rates, self.schedule))

    @cached_property
    def _bills(self) -> Bills:
        return self.tariff.settled(self._charges, np.zeros((1, self.schedule.months), object))

    @cached_property
    def total(self) -> Fraction:
        """The whole bill."""
        return Fraction(self._bills.total[0])

    @property
    def per_task(self) -> Fraction:
        """The bill over the term's tasks."""
        return self.total / self.schedule.tasks

    @property
    def ours(self) -> Fraction:
        """The part of it that is our own cost."""
        charged = zip(self.tariff.lines, self._charges, strict=True)
        return Fraction(sum(charge.sum() for line, charge in charged if line.internal))

    def unit_prices(self) -> list[Fraction]:
        """What a unit of each line comes to on average, before the minimums. A fee has no units per task."""
        prices = []
        for charge, rate in zip(self._charges, self.rates, strict=True):
            if rate:
                prices.append(charge.sum() / (rate * self.schedule.tasks))
            else:
                prices.append(Fraction(0))
        return prices

    def monthly(self) -> list[Fraction]:
        """Each month's bill. What is short of a yearly minimum is paid in the year's last month."""
        bills = self._bills
        monthly = (bills.committed + bills.apart + bills.top_ups)[0]
        if self.tariff.yearly_minimum:
            length = min(self.schedule.months, YEAR)
            monthly[length - 1 :: length] += bills.yearly_top_ups[0]
        return list(monthly)

    def items(self) -> list[BillItem]:
        """A row for each line, tier and price level, and for each kind of top-up. They add up to the total."""
        rates, tasks = exact_case(self.rates, self.schedule)
        items: list[BillItem] = []
        for terms, rate in zip(self.tariff.terms, rates[0], strict=True):
            at_each_periods_end = terms.running(terms.used(rate, tasks))[0, :, -1]
            items += self._line_items(terms, at_each_periods_end)
        top_ups = {
            "top-up to the minimum": self._bills.top_ups.sum(),
            "top-up to the yearly minimum": self._bills.yearly_top_ups.sum(),
        }
        return items + [top_up(name, float(amount)) for name, amount in top_ups.items() if amount]

    def _line_items(self, terms: LineTerms, used: Amounts) -> Iterator[BillItem]:
        """`used` holds the units of each month, or of each year."""
        line = terms.line
        months_each = self.schedule.months // len(used)
        rises = self.tariff.price_level(self.schedule.months - 1) != 1 and line.each != "once"
        quantities: dict[int, Fraction] = defaultdict(Fraction)
        billed: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        for period, billable in enumerate(terms.billable(used)):
            year = period * months_each // YEAR if rises else 0
            quantities[year] += used[period]
            for tier, units in terms.paid(billable):
                billed[year, tier] += units
        for (year, tier), units in sorted(billed.items()):
            level = self.tariff.price_level(year * YEAR)
            name = describe(line, tier)
            if rises:
                name += f", year {year + 1}"
            yield bill_item(terms, name, tier, quantities[year], units, level)


def bill_item(
    terms: LineTerms, name: str, tier: int, used: Fraction, billed: Fraction, level: Fraction
) -> BillItem:
    """The row of a bill for the units that are `billed` at one tier's price, times the year's price `level`."""
    line = terms.line
    return BillItem(
        name=name,
        quantity=float(used),
        billed=float(billed),
        price=float(Fraction(line.tiers[tier].price) * level),
        per=float(line.per),
        exchange=float(terms.exchange),
        amount=float(billed * terms.prices[tier] * level),
        internal=line.internal,
    )


def describe(line: Line, tier: int | None = None) -> str:
    """What the bill calls a line, or one tier of a line that has several."""
    if tier is not None and line.price is None:
        return f"{describe(line)}, tier {tier + 1}"
    if line.name:
        return line.name
    if line.each == "once":
        return "one-off fee"
    name = (line.meter or f"each {line.each}").replace("_", " ")
    if not line.where:
        return name
    rows = ", ".join(f"{column} {_condition(wanted)}" for column, wanted in line.where.items())
    return f"{name} ({rows})"


def _condition(wanted: list[str] | Range) -> str:
    if isinstance(wanted, list):
        return " or ".join(wanted)
    return " ".join(f"{key.replace('_', ' ')} {bound:,f}" for key, bound in wanted if bound is not None)


def top_up(name: str, amount: float) -> BillItem:
    """The row of a bill for what is short of a minimum."""
    return BillItem(
        name=name, quantity=1, billed=1, price=amount, per=1, exchange=1, amount=amount, internal=False
    )
