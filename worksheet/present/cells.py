"""Estimates as table cells, with no more digits than their intervals support."""

from collections.abc import Iterable
from decimal import Decimal

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present.content import Cell
from worksheet.present.phrases import places_for
from worksheet.schema.result import Estimate

NOT_APPLICABLE = Cell("–")


def rate_places(estimates: Iterable[Estimate | None]) -> int:
    """Two digits of the margin: tenths of a point, unless every interval is ±10 points or wider."""
    ranged = (one for one in estimates if one and one.low is not None and one.high is not None)
    return max((places_for(one.low, one.high) for one in ranged), default=1)


def rate_cell(rate: Estimate | None, places: int, limit: float | None = None) -> Cell:
    if rate is None or rate.value is None:
        return Cell(UNKNOWN)
    if rate.low is None or rate.high is None:
        return Cell(display.percent(rate.value, places))
    # An end that only just misses a limit must not round onto it.
    while places < 4 and limit and any(_rounds_onto(end, limit, places + 2) for end in (rate.low, rate.high)):
        places += 1
    low, high = (display.percent(end, places).rstrip("%") for end in (rate.low, rate.high))
    return Cell(display.percent(rate.value, places), f"{low}–{high}")


def _rounds_onto(end: float, limit: float, places: int) -> bool:
    return abs(end - limit) > 1e-12 and display.fixed(end, places) == display.fixed(limit, places)


def gain_cell(gain: Estimate | None, places: int) -> Cell:
    if gain is None or gain.value is None:
        return Cell(UNKNOWN)
    if gain.low is None or gain.high is None:
        return Cell(_signed(gain.value, places))
    while places < 3 and any(_rounds_onto(end, 0, places + 2) for end in (gain.low, gain.high)):
        places += 1
    return Cell(_signed(gain.value, places), f"{_signed(gain.low, places)} to {_signed(gain.high, places)}")


def _signed(gain: float, places: int) -> str:
    text = display.points(gain, places)
    return f"+{text}" if gain > 0 and text.strip("0.") else text


def total_cell(amount: Estimate | None, currency: str) -> Cell:
    """Tenths of a cent are noise in a sum that is not known to ten cents."""
    wide = amount and amount.low is not None and amount.high is not None and amount.high - amount.low >= 0.1
    return money_cell(amount, currency, digits=2 if wide else None)


def money_cell(
    amount: Estimate | None, currency: str, limit: Decimal | None = None, digits: int | None = None
) -> Cell:
    if amount is None or (amount.value is None and amount.low is None):
        return Cell(UNKNOWN)
    digits = digits or _money_digits(amount, currency, limit)
    value, low, high = (
        None if figure is None else rough_money(figure, currency, digits)
        for figure in (amount.value, amount.low, amount.high)
    )
    if low is None:
        return Cell(value or UNKNOWN, f"up to {high}" if high else "")
    if high is None:
        return Cell(value or UNKNOWN, f"{low} or more")
    if amount.low == amount.high:
        return Cell(value or UNKNOWN, "exact")
    sign = display.money(0, currency).removesuffix("0")
    return Cell(value or UNKNOWN, f"{low} to {high}" if "−" in low else f"{low}–{high.removeprefix(sign)}")


def rough_money(amount: float, currency: str, digits: int = 3) -> str:
    """An estimate, with zeros in place of the digits that a large sum does not have."""
    return display.money(
        float(f"{amount:.{max(digits, 3)}g}") if abs(amount) >= 1000 else amount, currency, digits
    )


def _money_digits(amount: Estimate, currency: str, limit: Decimal | None) -> int:
    ends = [end for end in (amount.low, amount.high) if end is not None]
    digits = display.money_digits(amount.value, amount.low, amount.high)
    while limit is not None and digits < 9:
        bound = rough_money(float(limit), currency, digits)
        if all(
            abs(end - float(limit)) < 1e-12 or rough_money(end, currency, digits) != bound for end in ends
        ):
            break
        digits += 1
    return digits


def in_words(cell: Cell) -> str:
    """A cell inside a sentence: `85.0% (81.2–88.2)`."""
    return f"{cell.text} ({cell.small_print})" if cell.small_print else cell.text
