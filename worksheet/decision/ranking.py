"""Offers on one scale: rank by charge per pass, monthly bills, and where the cheapest changes."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from worksheet.decision.goals import is_worse
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import tidy
from worksheet.pricing.tariff import simplest_fraction
from worksheet.pricing.volumes import Curve, cheapest_by_volume
from worksheet.schema.result import BillItem, Span, Tie, value_of

_USUAL_VOLUME = 10_000  # where the chart centres if no volume is given


@dataclass(frozen=True)
class Standings:
    """The arms on one scale, at one volume and across volumes."""

    arms: list[EstimatedArm]  # in the worksheet's order
    ranked: list[EstimatedArm]  # those that have a rank, best first
    volume: int | None
    cheapest: list[Span]
    head_to_head: list[Pair]
    curves: dict[str, list[tuple[int, float]]]


def rank(arms: list[EstimatedArm], volume: int | None) -> Standings:
    """Rank the arms by charge per pass, and find the volumes at which the cheapest changes."""
    priced = [
        arm for arm in arms if arm.figures.charge_per_pass and arm.figures.charge_per_pass.value is not None
    ]
    priced.sort(key=_per_pass)
    ranks, positions = _ranks(priced), _mean_positions(arms)
    placed = {}
    for arm in arms:
        rivals = priced if arm in priced else []
        placed[arm.name] = arm.with_figures(
            bill=_bill(arm, volume),
            rank=ranks.get(arm.name),
            dominated_by=next((other.name for other in rivals if _dominates(other, arm)), None),
            to_tie=_to_tie(arm, _per_pass(priced[0]), volume or 1) if arm in priced[1:] else None,
            mean_position=positions.get(arm.name),
        )
    curves = {
        arm.name: Curve(arm.tariff, arm.rates, simplest_fraction(value_of(arm.figures.delivered)))
        for arm in arms
        if arm in priced and arm.rates is not None and not arm.tariff.quotes_a_batch
    }
    centre = volume or _USUAL_VOLUME
    best = next((arm for arm in priced if arm.delivering), None)
    return Standings(
        arms=list(placed.values()),
        ranked=[placed[arm.name] for arm in priced],
        volume=volume,
        cheapest=cheapest_by_volume(curves, 10 * centre),
        head_to_head=[pair for arm in arms if best and arm is not best and (pair := Pair.of(arm, best))],
        curves={name: curve.points(max(centre // 100, 1), 10 * centre) for name, curve in curves.items()},
    )


def _bill(arm: EstimatedArm, volume: int | None) -> list[BillItem]:
    if not volume or arm.rates is None or arm.figures.monthly_bill is None:
        return []
    return arm.tariff.itemised(arm.rates, volume)


def _ranks(priced: list[EstimatedArm]) -> dict[str, int]:
    """An arm shares the rank above it, unless it is shown to be dearer than the first arm of that rank."""
    ranks: dict[str, int] = {}
    head = None
    for position, arm in enumerate(priced, 1):
        if head is None or _dearer(arm, head):
            head = arm
        ranks[arm.name] = ranks.get(head.name, position)
    return ranks


def _per_pass(arm: EstimatedArm) -> float:
    return value_of(arm.figures.charge_per_pass)


def _dearer(arm: EstimatedArm, than: EstimatedArm) -> bool:
    """By the paired interval; a quote has no interval, so its figure must lie clear of the other's."""
    if pair := Pair.of(arm, than):
        return is_worse(pair, "lowest-charge-per-pass")
    mine, theirs = arm.figures.charge_per_pass, than.figures.charge_per_pass
    low = (mine and mine.low) if arm.values else _per_pass(arm)
    high = (theirs and theirs.high) if than.values else _per_pass(than)
    return isinstance(low, float) and isinstance(high, float) and low > high


def _dominates(better: EstimatedArm, arm: EstimatedArm) -> bool:
    """No dearer per task and no less successful. A mere quote does not dominate a measurement."""
    mine, theirs = (
        (each.figures.charge_per_task or 0, -value_of(each.figures.delivered)) for each in (better, arm)
    )
    trusted = bool(better.values) or not arm.values
    return trusted and mine != theirs and mine[0] <= theirs[0] and mine[1] <= theirs[1]


def _to_tie(arm: EstimatedArm, target: float, volume: int) -> Tie:
    tariff, rates, delivered = arm.tariff, arm.rates or [], value_of(arm.figures.delivered)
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


def _mean_positions(arms: list[EstimatedArm]) -> dict[str, float]:
    """Each arm's mean rank across segments. Arms that are level in one share the mean of their positions."""
    rates = {
        arm.name: [value_of(segment.delivered) for segment in arm.figures.segments.values()]
        for arm in arms
        if arm.figures.segments
    }
    everyone, positions = np.array(list(rates.values())), {}
    for name, own in rates.items():
        ahead, level = (everyone > own).sum(axis=0), (everyone == own).sum(axis=0)
        positions[name] = tidy(float((ahead + (level + 1) / 2).mean()))
    return positions
