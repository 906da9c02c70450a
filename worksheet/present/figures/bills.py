"""A bill line by line, with printed amounts that add up to the printed total."""

from collections.abc import Sequence

from msgspec import Struct

from worksheet import display
from worksheet.present.content import Entry, PageTable, TableRow, joined
from worksheet.present.figures.prices import offer_of, units
from worksheet.present.phrases import over_months
from worksheet.records import replace
from worksheet.schema.result import ArmResult, BillItem, value_of
from worksheet.schema.worksheet import Worksheet

# From here up, a fraction of a unit or of a dollar is only the arithmetic of a forecast.
_MANY_UNITS, _LARGE_BILL = 100, 1000


def bill_table(stated: Worksheet, name: str, option: ArmResult) -> list[PageTable]:
    """An option's bill over the term, if an offer prices it."""
    currency, offer, term = stated.budget.currency, offer_of(stated, name), option.term
    if term and term.items:
        items, total, months = term.items, value_of(term.bill), term.months
    else:
        items, total, months = option.bill, option.monthly_bill or 0, 1
    if offer is None or not items:
        return []
    corner = Entry(f"{name}’s bill {over_months(months)}")
    if option.basis != "measured":
        corner = replace(corner, mark=option.basis)
    has_fractions = any(item.quantity >= _MANY_UNITS and not item.quantity.is_integer() for item in items)
    in_whole_units = has_fractions and total >= _LARGE_BILL
    table = Bill(items, total, currency, offer.currency or currency, in_whole_units).table(corner)
    if offer.source:
        table = replace(table, caption=f"Prices: {offer.source}")
    return [replace(table, rows=[replace(row, optional=True) for row in table.rows])]


class Bill(Struct, frozen=True):
    """Amounts are in `currency`, and prices in the vendor's. `in_whole_units` leaves out cents and fractions."""

    items: Sequence[BillItem]
    total: float
    currency: str
    vendors_currency: str
    in_whole_units: bool = False

    def table(self, corner: Entry, charged: str = "Billed") -> PageTable:
        """Its rows and their total."""
        rows = [self._row(item) for item in self.items if item.quantity or item.amount]
        printed = sum(self._rounded(item.amount) for item in self.items)
        if gap := round(self._rounded(self.total) - printed, 2):
            rows.append(self._sum_row("rounding", gap))
        rows.append(replace(self._sum_row("Total", self.total), key=True))
        head = [corner, *map(Entry, ("Used", charged, "Price", "Amount"))]
        if all(item.quantity == item.billed for item in self.items):  # "Used" would only repeat "Billed".
            del head[1]
            rows = [replace(row, entries=[row.entries[0], *row.entries[2:]]) for row in rows]
        return PageTable(head, rows, is_sum=True)

    def _row(self, item: BillItem) -> TableRow:
        label = Entry(item.name)
        if item.internal:
            label = Entry(item.name, "our own")
        figures = self._units(item.quantity), self._units(item.billed), self._price(item)
        return TableRow([label, *map(Entry, figures), self._amount(item.amount)])

    def _sum_row(self, label: str, amount: float) -> TableRow:
        return TableRow([Entry(label), Entry(), Entry(), Entry(), self._amount(amount)])

    def _rounded(self, amount: float) -> float:
        if self.in_whole_units:
            return display.half_up(amount, 0)
        return display.cents(amount)

    def _amount(self, amount: float) -> Entry:
        if self.in_whole_units:
            return Entry(display.stated_money(self._rounded(amount), self.currency))
        return Entry(display.exact_money(self._rounded(amount), self.currency))

    def _units(self, count: float) -> str:
        if count >= _MANY_UNITS:
            count = self._rounded(count)
        return units(count)

    def _price(self, item: BillItem) -> str:
        """A top-up, or a price after years of rises, has endless digits. Keep six, or all of a large sum's."""
        price = float(f"{item.price:.6g}")
        if item.price >= _LARGE_BILL:
            price = self._rounded(item.price)
        per = None
        if item.per != 1:
            per = f"per {units(item.per)}"
        if item.exchange == 1:
            return joined(display.stated_money(price, self.currency), per)
        return joined(display.stated_money(price, self.vendors_currency), per, f"× {item.exchange:.10g}")
