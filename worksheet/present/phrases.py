"""Figures inside sentences."""

from collections.abc import Iterable, Sequence

from worksheet.display import money, money_digits, percent, points
from worksheet.schema.result import ArmResult, Estimate, Span, value_of
from worksheet.schema.worksheet import Goal
from worksheet.stats.sample import Interval

BEST_AT: dict[Goal, str] = {
    "lowest-charge-per-pass": "the lowest charge per pass",
    "highest-success": "the highest success",
    "lowest-total-cost": "the lowest total cost",
}
_LONGEST_NAME = 44


def named(name: str) -> str:
    """A sentence names an arm several times, so a very long name keeps only its ends."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def places_for(low: float | None, high: float | None) -> int:
    """A tenth of a point is noise inside an interval of twenty."""
    return 0 if low is not None and high is not None and high - low >= 0.2 else 1


def rate(estimate: Estimate | None) -> str:
    return percent(value_of(estimate), places_for(estimate.low, estimate.high)) if estimate else "unknown"


def rate_range(estimate: Estimate | None) -> str:
    if not estimate or estimate.low is None or estimate.high is None:
        return rate(estimate)
    places = places_for(estimate.low, estimate.high)
    return f"{rate(estimate)} ({percent(estimate.low, places)} to {percent(estimate.high, places)})"


def gap(gain: Interval, rival: str) -> str:
    """`15.0 points more than one-shot (10.9 to 19.1)`."""
    ahead = gain if gain.value >= 0 else Interval(-gain.value, -gain.high, -gain.low)
    value, low, high = (points(end, places_for(gain.low, gain.high)) for end in ahead)
    unit, side = "point" if value == "1" else "points", "more" if gain.value >= 0 else "fewer"
    other = "fewer" if side == "more" else "more"
    ends = f"from {low[1:]} {other} to {high} {side}" if low.startswith("−") else f"{low} to {high}"
    return f"{value} {unit} {side} than {rival} ({ends})"


def amount(estimate: Estimate | None, currency: str) -> str:
    """With the digits that its interval supports, as the page's table prints it."""
    if not estimate or estimate.value is None:
        return "an unknown sum"
    return money(estimate.value, currency, money_digits(estimate.value, estimate.low, estimate.high))


def money_range(estimate: Estimate | None, currency: str) -> str:
    """`$8.00 ($5.24 to $16.90)`, with words for an end that is open."""
    if not estimate or estimate.low is None or estimate.low == estimate.high:
        return amount(estimate, currency)
    digits = money_digits(estimate.value, estimate.low, estimate.high)
    low = money(estimate.low, currency, digits)
    ends = (
        f"at least {low}, with no upper limit"
        if estimate.high is None
        else f"{low} to {money(estimate.high, currency, digits)}"
    )
    return f"{amount(estimate, currency)} ({ends})"


def delivery(arm: ArmResult, currency: str) -> str:
    """`delivers a passing answer on 85.0% of tasks at $0.0659 each`."""
    if not value_of(arm.delivered):
        return "delivers no passing answer"
    priced = f" at {amount(arm.charge_per_pass, currency)} each" if arm.charge_per_pass else ""
    return f"delivers a passing answer on {rate(arm.delivered)} of tasks{priced}"


def break_even(span: Span, currency: str) -> str | None:
    """The failure cost at which a span ends, with its range; None if that is not established."""
    if span.to is None or span.to_high is None:
        return None
    return money_range(Estimate(value=span.to, low=span.to_low or 0, high=span.to_high), currency)


def by_failure_cost(spans: Sequence[Span], currency: str, most: int = 4) -> str:
    """`one-shot if a failure costs under $0.29, and ranked-4 above that`, naming at most `most` arms."""
    if len(spans) == 1:
        return f"{named(spans[0].arm)}, whatever a failure costs"
    first, *middle, last = spans
    steps = [f"{named(span.arm)} up to {money(span.to or 0, currency)}" for span in middle]
    steps = (
        steps if len(spans) <= most else [f"{len(steps)} others in turn up to {money(last.start, currency)}"]
    )
    opening = f"{named(first.arm)} if a failure costs under {money(first.to or 0, currency)}"
    return ", ".join([opening, *steps, f"and {named(last.arm)} above that"])


def failure_cost_scope(arms: Iterable[ArmResult]) -> str:
    """What the best arm by failure cost leaves out of account, to follow `Lowest total cost`."""
    rivals = [arm for arm in arms if arm.deployable]
    partial = any(arm.charge is None for arm in rivals)
    return " of the arms with a measured charge" * partial + ", limits aside" * any(
        arm.limits for arm in rivals
    )
