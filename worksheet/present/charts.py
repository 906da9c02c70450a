"""The charts that several pages share: where the tasks went, and success against charge."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from worksheet import display
from worksheet.present.content import COLUMN, SMALLEST_TYPE, Chart, joined
from worksheet.present.drawing import (
    AMBER,
    FAINT,
    GREEN,
    INK,
    MUTED,
    PALE_GREEN,
    RULE,
    SLATE,
    WHITE,
    Axis,
    Box,
    Canvas,
    Plot,
    linear_axis,
    spread_axis,
)
from worksheet.present.typeface import labels_for, width_of
from worksheet.schema.result import ArmResult, Estimate
from worksheet.schema.worksheet import Budget

Arms = Mapping[str, ArmResult]


class Part(NamedTuple):
    name: str
    fill: str
    ink: str


# Each is lighter than the one before, so that they stay apart in greyscale.
_PARTS = (
    Part("delivered and passed", GREEN, WHITE),
    Part("abstained: no answer", SLATE, WHITE),
    Part("failed, though another try passed", AMBER, INK),
    Part("failed, no pass on record", RULE, INK),
    Part("passed, but too late or too dear", WHITE, INK),
)


def chart_height(least: float, arms: int) -> float:
    """Room for a line of text for each arm."""
    return max(least, 30 + 9.5 * arms)


def rate_axis(rates: Sequence[float]) -> Axis:
    low, high = max(0, min(rates) - 0.01), min(1, max(rates) + 0.01)
    return linear_axis(low, high, lambda tick: display.percent(tick, 0), 0.01)


def money_label(currency: str) -> Callable[[float], str]:
    sign = display.money(0, currency).removesuffix("0")
    return lambda tick: (
        sign + display.compact(tick) if tick >= 1e4 else display.stated_money(float(f"{tick:.6g}"), currency)
    )


def _counts(arm: ArmResult) -> tuple[float, ...]:
    assert arm.outcomes
    missed = max(0, (arm.unused_passes or 0) - (arm.unused_in_abstained or 0))
    went = arm.outcomes
    return went.passed, went.abstained, missed, went.failed - missed, went.over_limit


def _name_column(canvas: Canvas, names: Sequence[str], pitch: float, chosen: str | None) -> float:
    """Write each name at the start of its row, and give the width that they take."""
    right = 0.0
    for row, (name, label) in enumerate(labels_for(names, 92, SMALLEST_TYPE).items()):
        right = max(right, canvas.text(label, 0, (row + 0.5) * pitch + 1, INK, bold=name == chosen).right)
    return right + 6


def outcomes_chart(arms: Arms, chosen: str | None, height: float) -> list[Chart]:
    counts = {name: _counts(arm) for name, arm in arms.items() if arm.outcomes and arm.tasks}
    if not counts:
        return []
    parts = [part for at, part in enumerate(_PARTS) if any(row[at] > 1e-9 for row in counts.values())]
    legend = 10 * ((len(parts) + 1) // 2)
    pitch = max(9.5, min(30, (height - legend - 5) / len(counts)))
    canvas = Canvas(pitch * len(counts) + legend + 5)
    left = _name_column(canvas, list(counts), pitch, chosen)
    thickness = max(8.3, pitch * 0.68)
    for row, shares in enumerate(counts.values()):
        middle = (row + 0.5) * pitch + 1
        _bar(canvas, shares, Box(left, middle - thickness / 2, COLUMN - 0.5, middle + thickness / 2))
    for at, part in enumerate(parts):
        x, y = 0.5 + 124 * (at % 2), pitch * len(counts) + 9.5 + 10 * (at // 2)
        _swatch(canvas, Box(x, y - 3, x + 6, y + 3), part)
        canvas.text(part.name, x + 9, y)
    sizes = {arms[name].tasks for name in counts}
    title = f"Where the {display.plural(sizes.pop(), 'task') if len(sizes) == 1 else 'tasks'} went"
    said = (f"{name}: {display.count(row[0])} of {arms[name].tasks} passed" for name, row in counts.items())
    return [canvas.chart(title, "; ".join(said))]


def _swatch(canvas: Canvas, box: Box, part: Part) -> None:
    canvas.rect(box, part.fill, stroke=MUTED if part.fill == WHITE else WHITE, stroke_width=0.5)


def _bar(canvas: Canvas, counts: Sequence[float], bar: Box) -> None:
    left = bar.left
    for count, part in zip(counts, _PARTS, strict=True):
        width = (bar.right - bar.left) * count / sum(counts)
        if count > 1e-9:
            _swatch(canvas, bar._replace(left=left, right=left + width), part)
            label = display.count(count)
            if width_of(label, SMALLEST_TYPE) + 1.5 < width:
                canvas.text(label, left + width / 2, (bar.top + bar.bottom) / 2, part.ink, 0.5)
        left += width


class Span(NamedTuple):
    low: float
    value: float
    high: float


def span(estimate: Estimate | None) -> Span | None:
    """An estimate as a whisker. One with no upper end runs off the chart."""
    if estimate is None or estimate.value is None:
        return None
    if estimate.low is None:
        return Span(estimate.value, estimate.value, estimate.value)
    return Span(estimate.low, estimate.value, float("inf") if estimate.high is None else estimate.high)


def success_chart(arms: Arms, budget: Budget, chosen: str | None, height: float) -> list[Chart]:
    """Success against charge, or success alone where no charge is known."""
    height = chart_height(height, len(arms))
    rates = {name: rate for name, arm in arms.items() if (rate := span(arm.delivered))}
    charges = {name: charge for name in rates if (charge := span(arms[name].charge_per_pass))}
    if not charges:
        return [_rates_chart(arms, rates, budget, chosen, height)] if rates else []
    points = {name: (charge, rates[name]) for name, charge in charges.items()}
    for room in (96, 60, 36, 20):
        plot = _scatter(points, budget, chosen, height, arms)
        order = sorted(points, key=lambda name: name != chosen)
        labels = labels_for(points, room, SMALLEST_TYPE)
        if all(_label(plot, labels[name], arms[name], points[name], name == chosen) for name in order):
            break
    absent = len(rates) - len(points)
    title = "Success against charge" + (f" ({absent} with no charge per pass left out)" if absent else "")
    return [plot.chart(title, "Each arm’s delivered rate against its charge per pass, as in the table.")]


def _label(plot: Plot, label: str, arm: ArmResult, point: tuple[Span, Span], chosen: bool) -> bool:
    text = joined(label, None if arm.basis == "measured" else f"({arm.basis})")
    return plot.label(text, plot.at(point[0].value, point[1].value), GREEN if chosen else INK, bold=chosen)


def _scatter(
    points: Mapping[str, tuple[Span, Span]], budget: Budget, chosen: str | None, height: float, arms: Arms
) -> Plot:
    most = None if budget.max_charge_per_pass is None else float(budget.max_charge_per_pass)
    sums = [end for charge, _ in points.values() for end in (*charge[:2], min(charge.high, 4 * charge.value))]
    rates = [end for _, rate in points.values() for end in rate]
    across = spread_axis(
        [*sums, *([most] if most and most < 4 * max(sums) else [])], money_label(budget.currency)
    )
    plot = Plot(height, across, rate_axis([*rates, *([budget.min_success] if budget.min_success else [])]))
    right, bottom = plot.at(across.high if most is None else most, budget.min_success or 0)
    within = plot.frame._replace(right=right, bottom=bottom)
    if limited := (most is not None or bool(budget.min_success)):
        plot.rect(within, PALE_GREEN)
        floor = [(within.left, bottom), (right, bottom)] if budget.min_success else []
        wall = [(right, bottom), (right, within.top)] if most is not None and most <= across.high else []
        plot.lines([floor, wall], GREEN, 0.5, "2 1.5")
    plot.grid("charge per passing answer")
    for name, (charge, rate) in points.items():
        (x, y), (left, low), (right, high) = (plot.at(charge[end], rate[end]) for end in (1, 0, 2))
        colour = GREEN if name == chosen else INK
        faint = len(points) > 4 and name != chosen
        plot.lines([[(left, y), (right, y)], [(x, low), (x, high)]], FAINT if faint else colour)
        plot.dot((x, y), colour, hollow=arms[name].basis != "measured")
        plot.keep_clear((x, y))
        plot.marks += [Box(left, y - 0.4, right, y + 0.4), Box(x - 0.4, high, x + 0.4, low)]
    corner = Box(within.left + 2, within.top + 1, within.left + 44, within.top + 10)
    if limited and within.holds(corner) and not any(map(corner.overlaps, plot.taken + plot.marks)):
        plot.taken.append(plot.text("within limits", corner.left + 1, corner.top + 4.5, GREEN))
    return plot


def _rates_chart(
    arms: Arms, rates: Mapping[str, Span], budget: Budget, chosen: str | None, height: float
) -> Chart:
    pitch = min(30, (height - 22) / len(rates))
    canvas = Canvas(pitch * len(rates) + 22)
    left, bottom = _name_column(canvas, list(rates), pitch, chosen) + 4, pitch * len(rates) + 2
    limit = [budget.min_success] if budget.min_success else []
    axis = rate_axis([*limit, *(end for rate in rates.values() for end in rate)])

    def x(rate: float) -> float:
        return left + axis.share(rate) * (COLUMN - 10 - left)

    for least in limit:
        canvas.rect(Box(x(least), 3, x(1), bottom), PALE_GREEN)
    canvas.lines([[(x(tick), 3), (x(tick), bottom)] for tick in axis.ticks], RULE, 0.5)
    for tick in axis.ticks:
        canvas.text(axis.label(tick), x(tick), bottom + 6, align=0.5)
    for row, (name, rate) in enumerate(rates.items()):
        y, colour = (row + 0.5) * pitch + 1, GREEN if name == chosen else INK
        canvas.lines([[(x(rate.low), y), (x(rate.high), y)]], colour, 1)
        canvas.dot((x(rate.value), y), colour, hollow=arms[name].basis != "measured")
    unmeasured = " or ".join(sorted({arms[name].basis for name in rates} - {"measured"}))
    key = joined("shaded: within the limit" * len(limit), unmeasured and f"hollow: {unmeasured}", by="; ")
    if key:
        canvas.text(key, (left + COLUMN) / 2, bottom + 15.5, align=0.5)
    return canvas.chart("Tasks that get a passing answer", "Each arm’s delivered rate, as in the table.")
