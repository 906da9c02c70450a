"""Offers on one scale: rank on the goal, itemised bills, and where the cheapest changes."""

import numpy as np
from msgspec import Struct

from worksheet.decision.goals import badness, cost_curve, goal_figure, is_worse
from worksheet.decision.ties import to_tie
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import tidy
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.volumes import cheapest_by_volume
from worksheet.schema.result import BillItem, Span, Term, value_of
from worksheet.schema.worksheet import Goal, Worksheet

_USUAL_VOLUME = 10_000  # where the curves centre if no volume is given


class Standings(Struct, frozen=True):
    """The arms on one scale, at one volume and across volumes."""

    goal: Goal
    arms: list[EstimatedArm]  # in the worksheet's order
    ranked: list[EstimatedArm]  # those that have a rank, best first
    volume: int | None
    cheapest: list[Span]
    head_to_head: list[Pair]
    curves: dict[str, list[tuple[int, float]]]


def rank(arms: list[EstimatedArm], stated: Worksheet, *, brief: bool = False) -> Standings:
    """Rank the arms on the goal, or on charge per pass if there is none. `brief` leaves out other volumes and ties."""
    goal, schedule = stated.budget.effective_goal or "lowest-charge-per-pass", Schedule.of(stated.workflow)
    ranked = [arm for arm in arms if _has_figure(arm, goal)]
    ranked.sort(key=lambda arm: badness(arm.figures, goal)[0])
    priced = [arm for arm in ranked if arm.rates is not None]
    ranks, positions = _ranks(ranked, goal), _mean_positions(arms)
    placed = {}
    for arm in arms:
        dominating = (other.name for other in priced if arm in priced and _dominates(other, arm))
        tie = None
        if ranked and not brief:
            tie = to_tie(arm, ranked[0], goal, schedule)
        placed[arm.name] = arm.with_figures(
            bill=_mean_month(arm.figures.term),
            rank=ranks.get(arm.name),
            dominated_by=next(dominating, None),
            to_tie=tie,
            mean_position=positions.get(arm.name),
        )
    term = schedule or Schedule.one_month(_USUAL_VOLUME)
    centre = max(round(term.volume), 1)
    scalable = [arm for arm in priced if value_of(arm.figures.delivered) and not arm.tariff.quotes_a_batch]
    curves = {arm.name: cost_curve(arm, goal, term) for arm in arms if arm in scalable and not brief}
    best = next((arm for arm in ranked if arm.delivering), None)
    return Standings(
        goal=goal,
        arms=list(placed.values()),
        ranked=[placed[arm.name] for arm in ranked],
        volume=centre if schedule else None,
        cheapest=cheapest_by_volume(curves, 10 * centre),
        head_to_head=[pair for arm in arms if best and arm is not best and (pair := Pair.of(arm, best))],
        curves={name: curve.points(max(centre // 100, 1), 10 * centre) for name, curve in curves.items()},
    )


def _has_figure(arm: EstimatedArm, goal: Goal) -> bool:
    figure = goal_figure(arm.figures, goal)
    return figure is not None and figure.value is not None


def _mean_month(term: Term | None) -> list[BillItem]:
    if term is None:
        return []
    shared_out = ("quantity", "billed", "amount")
    return [
        item.model_copy(update={name: getattr(item, name) / term.months for name in shared_out})
        for item in term.items
    ]


def _ranks(ranked: list[EstimatedArm], goal: Goal) -> dict[str, int]:
    """An arm shares the rank above it, unless it is shown to be worse than the first arm of that rank."""
    ranks: dict[str, int] = {}
    head = None
    for position, arm in enumerate(ranked, 1):
        if head is None or _is_behind(arm, head, goal):
            head = arm
        ranks[arm.name] = ranks.get(head.name, position)
    return ranks


def _is_behind(arm: EstimatedArm, head: EstimatedArm, goal: Goal) -> bool:
    """By the paired interval; a quote has no interval, so its figure must lie clear of the other's."""
    if pair := Pair.of(arm, head):
        return is_worse(pair, goal)
    higher, lower = arm, head
    if goal == "highest-success":
        higher, lower = head, arm
    low, high = _ends(higher, goal)[0], _ends(lower, goal)[1]
    return low is not None and high is not None and low > high


def _ends(arm: EstimatedArm, goal: Goal) -> tuple[float | None, float | None]:
    figure = goal_figure(arm.figures, goal)
    assert figure is not None
    if arm.values:
        return figure.low, figure.high
    return figure.value, figure.value


def _dominates(better: EstimatedArm, arm: EstimatedArm) -> bool:
    """No dearer per task and no less successful. A mere quote does not dominate a measurement."""
    if arm.values and not better.values:
        return False
    saved = (arm.figures.charge_per_task or 0) - (better.figures.charge_per_task or 0)
    gained = value_of(better.figures.delivered) - value_of(arm.figures.delivered)
    return saved >= 0 and gained >= 0 and (saved > 0 or gained > 0)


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
