"""What each option's offer charges, in words."""

from collections.abc import Sequence

from worksheet import display
from worksheet.present.content import Entry, joined
from worksheet.present.figures.entries import NOT_APPLICABLE
from worksheet.present.figures.rows import FigureRow
from worksheet.present.nouns import task_noun
from worksheet.schema.offer import Line, Offer, Tokens
from worksheet.schema.worksheet import Worksheet

_FEES = ("month", "year")
_MOST_PRICES = 3


def offer_of(stated: Worksheet, name: str) -> Offer | None:
    """The offer that prices an option."""
    if name not in stated.arms:
        return None
    return stated.offers.get(stated.arms[name].offer or "")


def quotes_a_batch(stated: Worksheet, name: str) -> bool:
    """The option's price is for the measured tasks alone."""
    offer = offer_of(stated, name)
    return offer is not None and any(line.each == "batch" for line in offer.lines)


def has_own_costs(stated: Worksheet, name: str) -> bool:
    """Some of the option's charge is our own cost, which no vendor invoices."""
    offer = offer_of(stated, name)
    return offer is not None and any(line.internal for line in offer.lines)


def price_rows(stated: Worksheet, names: Sequence[str]) -> list[FigureRow]:
    """Prices for use, fees, minimums, set-up and price rises, each only if some option has them."""
    offers = [offer_of(stated, name) for name in names]
    if not any(offers):
        return []
    columns = [_entries(stated, offer) for offer in offers]
    return [
        FigureRow(Entry(label), [column.get(label, NOT_APPLICABLE) for column in columns], optional=True)
        for label in _PARTS
    ]


def _entries(stated: Worksheet, offer: Offer | None) -> dict[str, Entry]:
    if offer is None:
        return {"Price": Entry("as recorded")}
    terms = _Terms(stated, offer)
    return {label: _entry(part(terms)) for label, part in _PARTS.items()}


def _entry(prices: list[str]) -> Entry:
    if not prices:
        return NOT_APPLICABLE
    listed = "; ".join(prices[:_MOST_PRICES])
    if len(prices) > _MOST_PRICES:
        return Entry(listed, f"and {len(prices) - _MOST_PRICES:,} more")
    return Entry(listed)


class _Terms:
    """One offer in words."""

    def __init__(self, stated: Worksheet, offer: Offer) -> None:
        self.offer = offer
        self.task = task_noun(stated).one
        self.currency = offer.currency or stated.budget.currency

    def prices(self) -> list[str]:
        tokens = [self._tokens(each) for each in self.offer.tokens]
        if len(tokens) > 1:
            tokens = ["by the token"]
        return tokens + [self._line(line) for line in self.offer.lines if line.each not in (*_FEES, "once")]

    def fees(self) -> list[str]:
        return [self._line(line) for line in self.offer.lines if line.each in _FEES]

    def minimums(self) -> list[str]:
        least = {"month": self.offer.minimum, "year": self.offer.yearly_minimum}
        return [
            f"{display.stated_money(bill, self.currency)} a {span}" for span, bill in least.items() if bill
        ]

    def price_rise(self) -> list[str]:
        if not self.offer.yearly_increase:
            return []
        return [f"{display.stated_percent(self.offer.yearly_increase)} a year"]

    def set_up(self) -> list[str]:
        return [self._line(line) for line in self.offer.lines if line.each == "once"]

    def _tokens(self, tokens: Tokens) -> str:
        prices = [
            f"{display.stated_money(price, self.currency)} {way}"
            for way, price in (("in", tokens.input), ("cached", tokens.cached), ("out", tokens.output))
            if price is not None
        ]
        if not prices:
            return "tokens"
        return f"{', '.join(prices)} per {units(float(tokens.per))} tokens"

    def _line(self, line: Line) -> str:
        first, last = (display.stated_money(line.tiers[at].price, self.currency) for at in (0, -1))
        price = first if first == last else f"{first} to {last}"
        words = [price, self._unit(line)]
        if line.seats:
            words.append(f"× {units(float(line.seats))} seats")
        if line.included:
            words.append(f"after {units(float(line.included))} a {line.period}")
        if line.block == line.per:
            words.append("(whole packs)")
        elif line.block:
            words.append(f"in packs of {units(float(line.block))}")
        if line.internal:
            words.append("(our own)")
        if line.billed:
            words.append(f"({line.billed.count:,f} of {line.billed.of:,f} billed)")
        return joined(*words)

    def _unit(self, line: Line) -> str:
        if line.each in _FEES:
            return f"a {line.each}"
        if line.each == "once":
            return ""
        if line.each == "batch":
            return "for this batch"
        counted = self.task if line.each == "task" else line.each
        if line.meter:
            return f"per {units(float(line.per))} {line.meter.replace('_', ' ')}"
        if line.where and line.each != "resolution":
            counted = f"{_kind_of_row(line)} {counted}"
        if line.per == 1:
            return f"per {counted}"
        return f"per {units(float(line.per))}, by {counted}"


def _kind_of_row(line: Line) -> str:
    """The one word by which a line picks its rows, such as `resolved`, if there is one."""
    first, *others = line.where.values()
    if not others and isinstance(first, list) and len(first) == 1 and len(first[0]) > len("false"):
        return f"“{display.clipped(first[0], 24)}”"
    return "billed"


_PARTS = {
    "Price": _Terms.prices,
    "Fees": _Terms.fees,
    "Minimum": _Terms.minimums,
    "Set-up": _Terms.set_up,
    "Price rise": _Terms.price_rise,
}


def units(count: float) -> str:
    """A number of seats, tokens or other units."""
    if count == 1e6:
        return "1M"
    places = 2 if count >= 100 else 6
    return display.fixed(count, places).rstrip("0").rstrip(".")
