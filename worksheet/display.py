"""Numbers and names as people read them. All rounding happens here."""

import math
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal

from worksheet.patterns import regex

UNKNOWN = "not established"
SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}

# Terminal escapes, and the marks that reorder the text around them.
_CONTROLS = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BY_HAND = Context(prec=400, rounding=ROUND_HALF_UP)


def _quantized(value: float, places: int) -> Decimal:
    return _BY_HAND.quantize(Decimal(f"{value:.15g}"), Decimal(1).scaleb(-places))


def half_up(value: float, places: int) -> float:
    """Round as hand arithmetic does. Negative `places` round to tens, hundreds and so on."""
    return float(_quantized(value, places))


def fixed(value: float, places: int) -> str:
    """Round half up, with thousands separators and a real minus sign."""
    rounded = _quantized(value, places)
    return f"{rounded if rounded else abs(rounded):,f}".replace("-", "−")


def percent(rate: float, places: int = 1) -> str:
    """A rate that is neither none nor all never rounds to either."""
    while places < 6 and 1e-9 < rate < 1 - 1e-9 and float(fixed(100 * rate, places)) in (0, 100):
        places += 1
    return f"{fixed(100 * rate, places)}%"


def stated_percent(rate: float) -> str:
    """A rate that the user typed, with every digit and no more."""
    return f"{100 * rate:.10g}%"


def points(gain: float, places: int = 1) -> str:
    """A difference of two rates, in percentage points."""
    return fixed(100 * gain, places)


def money(amount: float, currency: str, digits: int = 3) -> str:
    """An estimate, to `digits` significant digits; whole units from 100 up, and at least cents below."""
    size = abs(float(f"{amount:.{digits}g}"))
    places = 0
    if 0 < size < 100:
        places = max(2, digits - 1 - math.floor(math.log10(size)))
    return _with_sign(fixed(amount, places), currency)


def exact_money(amount: float, currency: str) -> str:
    """A bill, to the cent; under one unit, with the digits that cents would lose."""
    if 0 < abs(amount) < 1 and round(amount, 2) != round(amount, 10):
        return money(amount, currency)
    return _with_sign(fixed(amount, 2), currency)


def cents(amount: float) -> float:
    """A line of a bill, rounded as it is printed."""
    return half_up(amount, 2)


def stated_money(amount: float | Decimal, currency: str) -> str:
    """A price or limit that the user typed, with every digit."""
    exponent = int(Decimal(f"{float(amount):.15g}").normalize().as_tuple().exponent)
    return _with_sign(fixed(float(amount), max(2, -exponent) if exponent < 0 else 0), currency)


def currency_sign(currency: str) -> str:
    """What stands before a sum: `$`, or `CHF` and a space."""
    return SIGNS.get(currency, f"{currency}\N{NO-BREAK SPACE}")


def _with_sign(figure: str, currency: str) -> str:
    sign = currency_sign(currency)
    return f"−{sign}{figure[1:]}" if figure.startswith("−") else sign + figure


def count(value: float) -> str:
    """A count, which a mean over draws can make fractional. Below 1,000 it has up to four digits."""
    if not value or abs(value) >= 1000:
        return fixed(value, 0)
    places = min(3 - math.floor(math.log10(abs(value))), 9)
    return fixed(value, places).rstrip("0").rstrip(".")


def plural(value: float, noun: str, nouns: str | None = None) -> str:
    """A count with its noun. `nouns` is the plural, where that is not made with an s."""
    if count(value) == "1":
        return f"1 {noun}"
    return f"{count(value)} {nouns or noun + 's'}"


def duration(seconds: float) -> str:
    """A time in seconds, with fewer decimals the longer it is."""
    places = 0
    if seconds < 1:
        places = 2
    elif seconds < 100:
        places = 1
    return f"{fixed(seconds, places)}\N{NO-BREAK SPACE}s"


def file_and_line(file: str | None, line: int | None) -> str:
    """A place within a sentence: `runs.csv line 41`, or as much of that as is known."""
    return " line ".join(str(part) for part in (file, line) if part)


def listing(names: Iterable[str], most: int = 4, last: str = "and") -> str:
    """`a, b and c`, or `a, b, c and 5 more` past `most` names."""
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it was."""
    return text[:1].upper() + text[1:]


def quoted(message: str) -> str:
    """A terminal's backticks, as the quotation marks of a printed page."""
    return re.sub("`([^`]*)`", "“\\1”", message)


def printable(text: str) -> str:
    """Users' text, with control characters made harmless."""
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str) -> str:
    """Users' text as a page sets it: harmless, and with its line breaks and runs of spaces closed up."""
    return printable(re.sub("[ \t\r\n\u2028\u2029]+", " ", text).strip(" "))


def clipped(text: str, most: int) -> str:
    """At most `most` characters, with an ellipsis where some were left out."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def compact(value: float) -> str:
    """A large count in a small space: 950, 12.5k, 3M."""
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if rounded >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def roughly(tasks: float) -> int:
    """Rounded up to two significant digits."""
    unit = 10 ** max(math.floor(math.log10(max(tasks, 1))) - 1, 0)
    return int(max(math.ceil(tasks / unit), 1) * unit)
