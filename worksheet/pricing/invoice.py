"""What a vendor may bill for one month of a contract, given what that month used."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np
from msgspec import Struct

from worksheet.pricing.line_terms import LineTerms
from worksheet.pricing.statement import bill_item, describe, top_up
from worksheet.pricing.tariff import Tariff
from worksheet.schema.offer import YEAR, Line
from worksheet.schema.result import BillItem


class YearSoFar(Struct, frozen=True):
    """Where a month stands in its contract. `used` and `paid` are of the contract year's earlier months."""

    month: int = 1  # counted from the contract's first
    used: Mapping[int, Fraction] = {}  # by the line's position
    paid: Fraction = Fraction(0)

    @property
    def starts_a_year(self) -> bool:
        """Whether this is a contract year's first month, in which nothing has been used or paid yet."""
        return self.month % YEAR == 1

    @property
    def ends_a_year(self) -> bool:
        """Whether this is a contract year's last month, when what is short of a yearly minimum falls due."""
        return self.month % YEAR == 0


def counts_by_year(line: Line) -> bool:
    """Whether the vendor's price for a unit depends on the contract year's earlier months."""
    return line.period == "year" and line.has_steps and not (line.is_fee or line.internal)


def line_items(tariff: Tariff, units: Sequence[Fraction], so_far: YearSoFar) -> list[list[BillItem]]:
    """For each line, its rows of the invoice. Our own costs have none."""
    level = tariff.price_level(so_far.month - 1)
    return [
        list(_items(terms, used, so_far.used.get(position, Fraction(0)), so_far.month, level))
        for position, (terms, used) in enumerate(zip(tariff.terms, units, strict=True))
    ]


def top_ups(tariff: Tariff, items: list[list[BillItem]], so_far: YearSoFar) -> Iterator[BillItem]:
    """What is added to reach the monthly minimum and, in a year's last month, the yearly one."""
    committed = sum(
        item.amount
        for line, rows in zip(tariff.lines, items, strict=True)
        for item in rows
        if line.counts_toward_minimums
    )
    if committed < tariff.minimum:
        yield top_up("top-up to the minimum", float(tariff.minimum) - committed)
    short = float(tariff.yearly_minimum - so_far.paid) - max(committed, float(tariff.minimum))
    if so_far.ends_a_year and short > 0:
        yield top_up("top-up to the yearly minimum", short)


def _items(
    terms: LineTerms, used: Fraction, before: Fraction, month: int, level: Fraction
) -> Iterator[BillItem]:
    line = terms.line
    if line.is_fee:
        used = terms.used(np.zeros(1, object), np.zeros(month, object))[0, -1]
    if line.internal or (line.is_fee and not used):
        return
    earlier, now = terms.billable(np.array([before, before + used], object))
    if not line.graduated:  # One price holds for every unit, and that is the price of the count so far.
        [(tier, _)] = terms.paid(now)
        yield bill_item(terms, describe(line, tier), tier, used, now - earlier, level)
        return
    settled = dict(terms.paid(earlier))
    for tier, units in terms.paid(now):
        due = units - settled.get(tier, 0)
        if due or not now:
            yield bill_item(terms, describe(line, tier), tier, used, due, level)
