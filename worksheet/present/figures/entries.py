"""Estimates as the entries of a table."""

from decimal import Decimal

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present.content import Entry
from worksheet.present.rounding import printed_gain, printed_money, printed_rate
from worksheet.schema.result import Estimate, value_of

NOT_APPLICABLE = Entry("–")
NOT_ESTABLISHED = Entry(UNKNOWN)


def rate_entry(rate: Estimate | None, limit: float | None = None) -> Entry:
    """`85%`, with `81–88` beside it."""
    if rate is None:
        return NOT_ESTABLISHED
    value, low, high = printed_rate(rate, limit)
    if low is None or high is None:
        return Entry(value or UNKNOWN)
    return Entry(value or UNKNOWN, f"{low.removesuffix('%')}–{high.removesuffix('%')}")


def gain_entry(gain: Estimate | None) -> Entry:
    """`+15`, with `+12 to +18` beside it."""
    if gain is None or gain.value is None:
        return NOT_ESTABLISHED
    figures = (gain.value, gain.low, gain.high)
    value, low, high = (_signed(*both) for both in zip(figures, printed_gain(gain), strict=True))
    if low and high:
        return Entry(value, f"{low} to {high}")
    return Entry(value)


def _signed(gain: float | None, text: str | None) -> str:
    if gain is None or text is None:
        return ""
    return f"+{text}" if gain > 1e-12 else text


def money_entry(amount: Estimate | None, currency: str, limit: Decimal | None = None) -> Entry:
    """`$1.37`, with `1.29–1.47` beside it, or with words for an end that is open."""
    if amount is None:
        return NOT_ESTABLISHED
    value, low, high = printed_money(amount, currency, limit)
    text = value or UNKNOWN
    if low is None and high:
        return Entry(text, f"up to {high}")
    if high is None and low and amount.low:
        return Entry(text, f"{low} or more")
    if low is None or high is None:
        return Entry(text)
    if (amount.low or 0) < 0:
        return Entry(text, f"{low} to {high}")
    sign = display.currency_sign(currency)
    return Entry(text, f"{low.removeprefix(sign)}–{high.removeprefix(sign)}")


def extra_pass_entry(
    gain: Estimate,
    charge: Estimate | None,
    charges_per_task: tuple[float | None, float | None],
    currency: str,
) -> Entry:
    """What each extra pass costs, on going from the first of `charges_per_task` to the second."""
    before, after = charges_per_task
    if value_of(gain) <= 1e-12:
        return Entry("no gain")
    if before is None or after is None:
        return NOT_ESTABLISHED
    if after <= before * (1 + 1e-9):
        return Entry("no extra charge")
    return money_entry(charge, currency)
