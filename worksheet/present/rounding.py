"""How many digits an estimate gets. Its own interval decides, so it reads the same wherever it appears."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from worksheet import display
from worksheet.schema.result import Estimate

_MOST_DIGITS = 9
_WIDEST = 150  # units of the third digit, past which an interval makes that digit noise


class Printed(NamedTuple):
    """An estimate as text. An end is None where there is no interval, or where it is open."""

    value: str | None
    low: str | None = None
    high: str | None = None


def is_exact(estimate: Estimate) -> bool:
    """It has no interval to speak of: a contract fixes it, or it follows from stated figures."""
    if estimate.low is None or estimate.high is None:
        return estimate.low == estimate.high
    return math.isclose(estimate.low, estimate.high, rel_tol=1e-9)


def places_for(low: float | None, high: float | None) -> int:
    """Rates are in whole points, unless the interval is under three points wide."""
    if low is not None and high is not None and high - low < 0.03:
        return 1
    return 0


def printed_rate(rate: Estimate, limit: float | None = None) -> Printed:
    """A rate in percent. An end that only just misses `limit` does not round onto it."""
    if rate.value is None:
        return Printed(None)
    if rate.low is None or rate.high is None:
        return Printed(display.percent(rate.value, 0))
    places = places_for(rate.low, rate.high)
    low, high = (_percent(end, _places_off(limit, end, places)) for end in (rate.low, rate.high))
    return Printed(_percent(rate.value, places), low, high)


def _percent(rate: float, places: int) -> str:
    """A rate of 0% or 100% needs no decimal."""
    if rate in (0, 1):
        places = 0
    return display.percent(rate, places)


def printed_gain(gain: Estimate) -> Printed:
    """A difference of rates, in points. Nothing that is not zero rounds to it."""
    if gain.value is None:
        return Printed(None)
    places = places_for(gain.low, gain.high)

    def points(figure: float | None) -> str | None:
        if figure is None:
            return None
        return display.points(figure, _places_off(0, figure, places))

    return Printed(points(gain.value), points(gain.low), points(gain.high))


def _places_off(limit: float | None, figure: float, places: int) -> int:
    if limit is None or abs(figure - limit) < 1e-12:
        return places
    side = figure - limit
    while places < 4 and (display.half_up(figure, places + 2) - limit) * side <= 0:
        places += 1
    return places


def digits_for(estimate: Estimate) -> int:
    """Three significant digits; two if the interval is open or wide, and more if it is very narrow."""
    if estimate.low is None or estimate.high is None:
        return 2
    width, size = estimate.high - estimate.low, abs(estimate.value or 0)
    if width > min(0.6 * size, _WIDEST * unit_of(size, 3)):
        return 2
    digits = 3
    while digits < 6 and unit_of(size, digits) > width and not _ends_at_whole_units(size, digits):
        digits += 1
    return digits


def _ends_at_whole_units(size: float, digits: int) -> bool:
    """A sum of 100 or more is printed without cents."""
    return size >= 100 and unit_of(size, digits) <= 1


def unit_of(amount: float, digits: int) -> float:
    """The worth of the last of `digits` significant digits: 100 for three digits of 19,137."""
    if not amount:
        return 1
    return 10.0 ** (math.floor(math.log10(abs(amount))) - digits + 1)


def to_unit(amount: float, unit: float) -> float:
    """The nearest multiple of a power of ten, with halves rounded up."""
    return display.half_up(amount, -round(math.log10(unit)))


def significant(amount: float, digits: int) -> float:
    """An amount with zeros in place of the digits that it does not have."""
    return to_unit(amount, unit_of(amount, digits))


def rough_money(amount: float, currency: str, digits: int = 3) -> str:
    """A sum to `digits` significant digits."""
    rounded = significant(amount, digits)
    if unit_of(amount, digits) >= 1:
        return display.stated_money(rounded, currency)
    return display.money(rounded, currency, digits)


def bound_money(amount: float, currency: str, toward: Callable[[float], int]) -> str:
    """A least or a most, to two digits. `toward` is `math.floor` or `math.ceil`, so that it stays a bound."""
    unit = unit_of(amount, 2)
    return rough_money(toward(round(amount / unit, 6)) * unit, currency, 2)


def printed_money(amount: Estimate, currency: str, limit: Decimal | None = None) -> Printed:
    """A sum of money. An end that only just misses `limit` does not round onto it."""
    if amount.value is not None and is_exact(amount):
        if amount.value == round(amount.value):
            return Printed(display.stated_money(amount.value, currency))
        return Printed(display.money(amount.value, currency))
    digits = digits_for(amount)
    unit = unit_of(amount.value or amount.low or 0, digits)

    def end(figure: float | None) -> str | None:
        """To the value's last digit, as far as that leaves two or three of its own."""
        if figure is None:
            return None
        own = 1 + round(math.log10(unit_of(figure, 1) / unit))
        return rough_money(figure, currency, _digits_off(limit, figure, min(max(own, 2), max(digits, 3))))

    value = None if amount.value is None else rough_money(amount.value, currency, digits)
    return Printed(value, end(amount.low), end(amount.high))


def _digits_off(limit: Decimal | None, figure: float, digits: int) -> int:
    if limit is None or abs(figure - float(limit)) < 1e-12:
        return digits
    side = figure - float(limit)
    while digits < _MOST_DIGITS and (significant(figure, digits) - float(limit)) * side <= 0:
        digits += 1
    return digits
