"""Offers on one scale: rank by charge per pass, monthly bills, and where the cheapest changes."""

from fractions import Fraction

import numpy as np

from worksheet.decision.comparisons import comparison
from worksheet.decision.pairs import Pair
from worksheet.decision.ranking_words import ranking_in_words
from worksheet.estimate.assessed import Assessed, tidy
from worksheet.pricing.tariff import simplest_fraction
from worksheet.pricing.volumes import Curve, cheapest_by_volume
from worksheet.schema.result import Result, Tie, value_of
from worksheet.schema.views import Ranking
from worksheet.schema.worksheet import Budget

_USUAL_VOLUME = 10_000  # where the chart centres if no volume is given


def rank(result: Result, arms: list[Assessed], volume: int | None, budget: Budget) -> Ranking:
    priced = [
        arm for arm in arms if arm.result.charge_per_pass and arm.result.charge_per_pass.value is not None
    ]
    priced.sort(key=_per_pass)
    for arm in arms:
        if volume and arm.rates is not None and arm.result.monthly_bill is not None:
            arm.result.bill = arm.tariff.itemised(arm.rates, volume)
    head = None
    for position, arm in enumerate(priced, 1):
        head = arm if head is None or _dearer(arm, head) else head
        arm.result.rank = position if head is arm else head.result.rank
        arm.result.dominated_by = next((other.name for other in priced if _dominates(other, arm)), None)
        arm.result.to_tie = _to_tie(arm, _per_pass(priced[0]), volume or 1) if position > 1 else None
    _mean_positions(arms)
    curves = {
        arm.name: Curve(arm.tariff, arm.rates, simplest_fraction(value_of(arm.result.delivered)))
        for arm in arms
        if arm.result.rank and arm.rates is not None and not arm.tariff.quotes_a_batch
    }
    centre = volume or _USUAL_VOLUME
    cheapest = cheapest_by_volume(curves, 10 * centre)
    measured = [arm for arm in priced if arm.delivering]
    pairs = [Pair.of(arm, measured[0]) for arm in arms if measured and arm is not measured[0]]
    headline, summary = ranking_in_words(priced, arms, cheapest, volume, budget)
    return Ranking(
        **dict(result),
        volume=volume,
        headline=headline,
        summary=summary,
        cheapest=cheapest,
        head_to_head=[comparison(pair) for pair in pairs if pair],
        curves={name: curve.points(max(centre // 100, 1), 10 * centre) for name, curve in curves.items()},
    )


def _per_pass(arm: Assessed) -> float:
    return value_of(arm.result.charge_per_pass)


def _dearer(arm: Assessed, than: Assessed) -> bool:
    """By the paired interval; a quote has no interval, so its figure must lie clear of the other's."""
    if pair := Pair.of(arm, than):
        return pair.is_worse("lowest-charge-per-pass")
    mine, theirs = arm.result.charge_per_pass, than.result.charge_per_pass
    low = (mine and mine.low) if arm.measurement else _per_pass(arm)
    high = (theirs and theirs.high) if than.measurement else _per_pass(than)
    return isinstance(low, float) and isinstance(high, float) and low > high


def _dominates(better: Assessed, arm: Assessed) -> bool:
    """No dearer per task and no less successful. A mere quote does not dominate a measurement."""
    mine, theirs = (
        (each.result.charge_per_task or 0, -value_of(each.result.delivered)) for each in (better, arm)
    )
    trusted = bool(better.measurement) or not arm.measurement
    return trusted and mine != theirs and mine[0] <= theirs[0] and mine[1] <= theirs[1]


def _to_tie(arm: Assessed, target: float, volume: int) -> Tie:
    tariff, rates, delivered = arm.tariff, arm.rates or [], value_of(arm.result.delivered)
    parts = zip(tariff.lines, tariff.by_line(rates, volume), strict=True)
    ours = float(sum(part.amount for line, part in parts if line.internal))
    vendor, allowed = float(tariff.month(rates, volume).amount) - ours, target * delivered * volume - ours

    def ties_at(passing: float) -> bool:
        scale = Fraction(passing / delivered)
        scaled = [
            units * scale if line.each == "pass" else units
            for line, units in zip(tariff.lines, rates, strict=True)
        ]
        return tariff.month(scaled, volume).amount <= target * passing * volume

    # A price per pass moves the bill with the rate, and packs make it jagged: scan, then close in.
    low, high = (
        delivered,
        next((float(step) for step in np.linspace(delivered, 1, 50) if ties_at(step)), None),
    )
    for _ in range(40 if high else 0):
        middle = (low + (high or 0)) / 2
        low, high = (low, middle) if ties_at(middle) else (middle, high)
    return Tie(
        pass_rate=high and round(high, 10),
        price_factor=tidy(allowed / vendor) if vendor > 0 <= allowed else None,
    )


def _mean_positions(arms: list[Assessed]) -> None:
    """Arms that are level in a segment share the mean of their positions."""
    if having := [arm.result for arm in arms if arm.result.segments]:
        rates = np.array(
            [[value_of(segment.delivered) for segment in arm.segments.values()] for arm in having]
        )
        for arm, own in zip(having, rates, strict=True):
            arm.mean_position = tidy(
                float(((rates > own).sum(axis=0) + ((rates == own).sum(axis=0) + 1) / 2).mean())
            )
