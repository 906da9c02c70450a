"""Figures inside sentences, rounded as the tables round them."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from worksheet import display
from worksheet.present.nouns import TASK, Noun
from worksheet.present.rounding import printed_gain, printed_money, printed_rate, rough_money
from worksheet.schema.result import ArmResult, Estimate, Span, Worth, value_of
from worksheet.schema.worksheet import Goal, Worksheet
from worksheet.stats.sample import Interval

BEST_AT: dict[Goal, str] = {
    "lowest-charge-per-pass": "the lowest charge per pass",
    "highest-success": "the highest success",
    "lowest-total-cost": "the lowest all-in cost",
}
_LONGEST_NAME = 44


def named(name: str) -> str:
    """An option's name for a sentence. A very long one keeps only its ends, since it may be said several times."""
    if len(name) <= _LONGEST_NAME:
        return name
    half = _LONGEST_NAME // 2
    return f"{name[: half - 1]}…{name[-half:]}"


def names(options: Iterable[str], last: str = "and") -> str:
    """Up to three names, and a count of the rest."""
    return display.listing(map(named, options), 3, last)


def rate(estimate: Estimate | None) -> str:
    """`85%`."""
    return (estimate and printed_rate(estimate).value) or "an unknown share"


def rate_range(estimate: Estimate | None, limit: float | None = None) -> str:
    """`85% (81% to 88%)`."""
    if not estimate or estimate.low is None or estimate.high is None:
        return rate(estimate)
    value, low, high = printed_rate(estimate, limit)
    return f"{value} ({low} to {high})"


def gap(gain: Interval, rival: str) -> str:
    """`15 points more than one-shot (11 to 19)`."""
    side, other = "more", "fewer"
    if gain.value < 0:
        side, other = other, side
        gain = Interval(-gain.value, -gain.high, -gain.low)
    value, low, high = printed_gain(Estimate(value=gain.value, low=gain.low, high=gain.high))
    ends = f"{low} to {high}"
    if gain.low < 0:
        fewer = printed_gain(Estimate(value=-gain.value, low=-gain.high, high=-gain.low)).high
        ends = f"from {fewer} {other} to {high} {side}"
    points = "point" if value == "1" else "points"
    return f"{value} {points} {side} than {rival} ({ends})"


def amount(estimate: Estimate | None, currency: str) -> str:
    """`$8.00`."""
    return (estimate and printed_money(estimate, currency).value) or "an unknown sum"


def money_range(estimate: Estimate | None, currency: str, limit: Decimal | None = None) -> str:
    """`$8.00 ($5.20 to $17.00)`, with words for an end that is open."""
    value = amount(estimate, currency)
    if estimate is None:
        return value
    _, low, high = printed_money(estimate, currency, limit)
    if low is None:
        return value
    if high is None:
        return f"{value} (at least {low}, with no upper limit)"
    return f"{value} ({low} to {high})"


def delivery(arm: ArmResult, currency: str, noun: Noun = TASK) -> str:
    """`passes 85% of tasks, at $0.0659 per pass`."""
    if not value_of(arm.delivered):
        return "delivers no passing answer"
    passes = f"passes {rate(arm.delivered)} of {noun.many}"
    if arm.charge_per_pass is None:
        return passes
    return f"{passes} at {amount(arm.charge_per_pass, currency)} per pass"


def unless_measured(option: ArmResult) -> str:
    """`, as claimed` or `, as assumed`, to follow a figure that was not measured."""
    if option.basis == "measured":
        return ""
    return f", as {option.basis}"


def over_months(months: int) -> str:
    """`over 24 months`, or `a month`."""
    if months == 1:
        return "a month"
    return f"over {months} months"


def volume_words(stated: Worksheet) -> str:
    """Which month `workflow.volume` is the volume of."""
    if stated.workflow.growth:
        return "in the first month"
    if isinstance(stated.workflow.tasks_per_month, list):
        return "in an average month"
    return "a month"


def most_to_lose(most: float, goal: Goal, currency: str, noun: Noun) -> str:
    """`Verdict.most_to_lose`, in the goal's own unit."""
    if most <= 1e-12:
        return "It is no worse, but its lead is too small to act on."
    if goal == "lowest-charge-per-pass":
        return f"It could cost up to {display.percent(most, 0)} more per pass than the best."
    if goal == "lowest-total-cost":
        each = rough_money(most, currency, 2)
        return f"It could cost up to {each} per {noun.one} more than the best, all in."
    return f"It could pass up to {printed_gain(Estimate(value=most)).value} points fewer than the best."


def break_even(span: Span, currency: str) -> str:
    """The failure cost at which a span ends: with its range, or as a guess where the evidence gives none."""
    if span.to_high is None:
        return f"about {rough_money(span.to or 0, currency, 2)} (a rough guess)"
    return money_range(Estimate(value=span.to, low=span.to_low or 0, high=span.to_high), currency)


def by_failure_cost(spans: Sequence[Span], currency: str, most: int = 4) -> str:
    """`one-shot if a failure costs under $0.29 ($0.22 to $0.40), then ranked-4`, naming at most `most`."""
    *earlier, last = spans
    if not earlier:
        return f"{named(last.arm)}, whatever a failure costs"
    first, *middle = earlier
    steps = [_until(first, "if a failure costs under", currency)]
    if len(spans) <= most:
        steps += [_until(span, "up to", currency) for span in middle]
    else:
        steps.append(f"{len(middle)} others in turn")
    return ", then ".join([*steps, named(last.arm)])


def _until(span: Span, words: str, currency: str) -> str:
    return f"{named(span.arm)} {words} {break_even(span, currency)}"


def failure_cost_scope(arms: Iterable[ArmResult]) -> str:
    """What the best option by failure cost leaves out of account, to follow `Lowest all-in cost`."""
    rivals = [arm for arm in arms if arm.deployable]
    scope = ""
    if any(arm.charge is None for arm in rivals):
        scope += " of the options with a measured charge"
    if any(set(arm.limits) - {"do_nothing"} for arm in rivals):
        scope += ", limits aside"
    return scope


def would_settle(tasks: int | None, labels: int | None, noun: Noun) -> str | None:
    """The further tasks, or checked answers, that would turn an open verdict into a decision."""
    if tasks and labels:
        return f"About {tasks:,} more {noun.many}, with {labels:,} more answers checked, would settle it."
    if labels:
        return f"Checking about {display.plural(labels, 'more answer')} would settle it."
    if tasks:
        return f"About {tasks:,} more {noun.many} would settle it."
    return None


def expected_sum(amount: float, currency: str) -> str:
    """`about $2,900`, for a sum that is a forecast. Over a whole term, cents are not worth giving."""
    if amount < 1:
        return f"under {display.stated_money(1, currency)}"
    return f"about {rough_money(amount, currency, 2)}"


def worth_settling(worth: Worth, labels: int | None, currency: str, noun: Noun) -> str:
    """One piece of advice on a close call: the further test that pays, or that none does."""
    if worth.best_tasks and not worth.pays:
        price = rough_money(worth.best_cost, currency, 2)
        return f"Testing {worth.best_tasks:,} more {noun.many} first, for {price}, is worth it."
    if worth.tasks is None or worth.cost is None:
        return f"More {noun.many} are unlikely to settle it."
    evidence = f"{worth.tasks:,} more {noun.many}"
    if labels:
        evidence += f" and {labels:,} more answers checked"
    judgement = "worth it" if worth.pays else "not worth it"
    price = rough_money(worth.cost, currency, 2)
    return f"Being sure takes about {evidence}, for {price}: {judgement}."


def grader_favoured(name: str) -> str:
    """The sentence for an audit that changed the leader."""
    return f"Unchecked, the grader would have favoured {named(name)}."
