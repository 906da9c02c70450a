"""The unit that a column's name states, as in `duration_ms` or `Cost (cents)`, or that its scores show."""

import re
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from worksheet.patterns import regex
from worksheet.schema.number_grammar import CURRENCY

_TOP_SCORES = (5, 10, 100)
_FEW_FRACTIONS = 0.1  # the share of such scores that may lie between 0 and 1
_THOUSANDS = "k|thousands?|000s|1000s"
_PER_THOUSAND = (
    "(?:dollars?[_/]+)?(?:per_|(?<=/))(?:1k|1,?000|thousand)(?:_(?:tasks|calls|requests|runs|queries))?"
)
# Each unit's spellings, and its size in seconds, tokens or whole units of money.
_UNITS = {
    "seconds": {
        "ns|nanos|nanoseconds?": Fraction(1, 10**9),
        "us|μs|micros|microseconds?": Fraction(1, 10**6),
        "ms|msecs?|millis|milliseconds?": Fraction(1, 1000),
        "s|secs?|seconds?": Fraction(1),
        "mins?|minutes?": Fraction(60),
        "h|hrs?|hours?": Fraction(3600),
    },
    "cost": {
        "micros|microdollars?|micro_?usd": Fraction(1, 10**6),
        "millicents?": Fraction(1, 10**5),
        "cents?|ct|¢|pence|p(?=\\))": Fraction(1, 100),
        _PER_THOUSAND: Fraction(1, 1000),
        _THOUSANDS: Fraction(1000),
        "dollars?": Fraction(1),
    },
    "tokens": {_THOUSANDS: Fraction(1000), "m|millions?": Fraction(10**6)},
}
# A unit stands apart, or follows one of these words directly, as in `latencyMs`.
_BEFORE = r"(?:^|[_.(\[/]+|(?<=latency)|(?<=duration)|(?<=time)|(?<=elapsed)|(?<=cost)|(?<=tokens))(?:in_)?"
_AFTER = r"[)\]]?(?=$|[_(\[])"
_CURRENCY_WORDS = {
    "euro": "EUR",
    "euros": "EUR",
    "pounds": "GBP",
    "yen": "JPY",
    "yuan": "CNY",
    "rupees": "INR",
}
_CURRENCY = regex(
    rf"(?:{_BEFORE}|(?<=cost)|(?=[$€£¥]))({'|'.join(_CURRENCY_WORDS)}|{CURRENCY}){_AFTER}", re.IGNORECASE
)


def in_points(bound: float, scores: NDArray[np.float64]) -> tuple[str, str] | None:
    """A cause and a remedy, if the bound is a share such as `80%` and the scores run to 5, 10 or 100."""
    if not 0 < bound < 1:
        return None
    most = np.nanmax(scores, initial=0)
    if not 1 < most <= _TOP_SCORES[-1] or np.nanmin(scores) < 0:
        return None
    top = next(top for top in _TOP_SCORES if most <= top)
    above_zero = scores[scores > 0]
    makes_a_difference = ((above_zero >= bound) & (above_zero < bound * top)).any()
    if np.mean(above_zero < 1) > _FEW_FRACTIONS or not makes_a_difference:
        return None
    return (
        f"is {bound:g}, or {100 * bound:g}%, but the scores run up to {most:g}.",
        f"For {100 * bound:g}% of {top}, write {bound * top:g}.",
    )


def unit_size(name: str, quantity: str) -> Fraction:
    """What one of the column's units is in ours. `quantity` is `seconds`, `cost` or `tokens`."""
    found = _pattern(quantity).search(_without_currency(name))
    if not found or not found.lastindex:
        return Fraction(1)
    return list(_UNITS[quantity].values())[found.lastindex - 1]


def currency_in(name: str) -> str | None:
    """The currency's code or sign in a name such as `Cost (EUR)`."""
    found = _CURRENCY.search(name)
    if not found:
        return None
    return _CURRENCY_WORDS.get(found[1], found[1].upper())


def without_unit(name: str, quantity: str) -> str:
    """The name without its unit or currency."""
    if quantity == "cost":
        name = _without_currency(name)
    return _pattern(quantity).sub("", name)


def _without_currency(name: str) -> str:
    return name if "micro" in name else _CURRENCY.sub("", name)


@cache
def _pattern(quantity: str) -> re.Pattern[str]:
    """Each unit has a group of its own, in the order of `_UNITS`."""
    units = "|".join(f"({spellings})" for spellings in _UNITS[quantity])
    return re.compile(rf"{_BEFORE}(?:{units})[)\]]?$")
