"""A line chart as SVG shapes, in points."""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct

from worksheet import display
from worksheet.pages.geometry import COLUMN, LINE_CHART_HEIGHT, SMALLEST_TYPE
from worksheet.pages.typeface import labels_for, width_of
from worksheet.present.content import Curve, LineChart

_MUTED, _RULE, _GREEN, _PALE_GREEN = "#59626f", "#d9dde3", "#1a6350", "#e4f1ec"
# Neighbouring curves differ in their dashes as well, so that they stay apart in greyscale.
_STROKES = [
    (colour, dash) for colour in ("#1b2430", "#66799f", "#a8700f") for dash in ("", "1 1.5", "5 1.5 1 1.5")
]
_THICK, _THIN = 1.7, 0.8
_LINE_HEIGHT = 8.5
_TOP, _BOTTOM = 14, LINE_CHART_HEIGHT - 23
_LONGEST_NAME = 64

Spot = tuple[float, float]


class Shape(Struct, frozen=True):
    """One SVG element."""

    tag: str
    attributes: dict[str, str | float]
    text: str = ""


class Axis(Struct, frozen=True):
    """A scale and its ticks."""

    low: float
    high: float
    ticks: Sequence[float]
    label: Callable[[float], str]
    log: bool = False

    def share(self, value: float) -> float:
        """How far along `value` lies; one beyond an end stops there."""
        scale = math.log if self.log else float
        inside = min(max(value, self.low), self.high)
        return (scale(inside) - scale(self.low)) / (scale(self.high) - scale(self.low))


def _linear_axis(low: float, high: float, label: Callable[[float], str], least_step: float = 0) -> Axis:
    rough = max((high - low) / 4, least_step) or abs(high) or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if first == last:
        first = max(first - 1, 0)
        last = first + 1
    return Axis(first * step, last * step, [at * step for at in range(first, last + 1)], label)


def _spread_axis(values: Sequence[float], label: Callable[[float], str], least_step: float = 0) -> Axis:
    """From zero, or logarithmic where that would crowd the small values into a corner."""
    low, high = min(values), max(values)
    if low <= 0 or high / low < 12:
        return _linear_axis(0, high, label, least_step)
    decades = math.log10(high / low)
    factors = (1, 3) if decades < 2.5 else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1, math.ceil(decades / 5))
    low, high = low / 1.15, high * 1.15
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    return Axis(low, high, [tick for tick in ticks if low <= tick <= high], label, log=True)


class _Plot(Struct):
    across: Axis
    up: Axis
    left: float
    right: float
    shapes: list[Shape] = []

    def at(self, x: float, y: float) -> Spot:
        along = self.across.share(x) * (self.right - self.left)
        up = self.up.share(y) * (_BOTTOM - _TOP)
        return self.left + along, _BOTTOM - up

    def path(
        self, spots: Sequence[Spot], colour: str, width: float, dash: str = "", fill: str = "none"
    ) -> None:
        outline = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in spots)
        style: dict[str, str | float] = {"d": outline, "fill": fill, "stroke": colour, "stroke-width": width}
        if dash:
            style["stroke-dasharray"] = dash
        self.shapes.append(Shape("path", style))

    def text(self, text: str, x: float, y: float, colour: str = _MUTED, align: float = 0) -> None:
        """Centred on `y`; left (0), centre (0.5) or right (1) aligned on `x`; never off the canvas."""
        width = width_of(text, SMALLEST_TYPE)
        left = min(max(x - align * width, 0), COLUMN - width)
        self.shapes.append(Shape("text", {"x": round(left, 2), "y": round(y + 2.5, 2), "fill": colour}, text))

    def grid(self, title: str) -> None:
        for tick in self.up.ticks:
            y = self.at(self.across.low, tick)[1]
            self.path([(self.left, y), (self.right, y)], _RULE, 0.5)
            self.text(self.up.label(tick), self.left - 3, y, align=1)
        self.path([(self.left, _BOTTOM), (self.right, _BOTTOM)], _MUTED, 0.5)
        for tick in self.across.ticks:
            self.text(self.across.label(tick), self.at(tick, self.up.low)[0], _BOTTOM + 8.5, align=0.5)
        if self.across.log or self.up.log:
            title += " (log scale)"
        self.text(title, (self.left + self.right) / 2, _BOTTOM + 18, align=0.5)

    def end_labels(self, labels: Sequence[tuple[str, Spot, str]]) -> None:
        """Name each line in the right margin, as near to the height at which it ends as the others allow."""
        ordered = sorted(labels, key=lambda label: label[1][1])
        heights: list[float] = []
        for _, (_, y), _ in ordered:
            if heights:
                y = max(y, heights[-1] + _LINE_HEIGHT)
            heights.append(y)
        floor: float = _BOTTOM
        for (text, end, colour), height in reversed(list(zip(ordered, heights, strict=True))):
            y = min(height, floor)
            floor = y - _LINE_HEIGHT
            self.path([end, (self.right + 7, y)], colour, 0.3)
            self.text(text, self.right + 8, y, colour)


def shapes_of(chart: LineChart) -> list[Shape]:
    """Draw the chart."""
    curves = [curve for curve in chart.curves if curve.points]
    labels = labels_for([curve.name for curve in curves if curve.name], _LONGEST_NAME, SMALLEST_TYPE)
    name_width = max((width_of(label, SMALLEST_TYPE) for label in labels.values()), default=0)
    plot = _plot_for(chart, curves, name_width)
    if chart.band:
        plot.path([plot.at(*point) for point in chart.band], "none", 0, fill=_PALE_GREEN)
    plot.grid(chart.across)
    if chart.marked:
        x = plot.at(chart.marked[0], plot.up.low)[0]
        plot.path([(x, _TOP - 3), (x, _BOTTOM)], _GREEN, 0.5, "2 1.5")
        plot.text(chart.marked[1], x, _TOP - 7, _GREEN, align=0.5)
    ends = []
    for at, curve in enumerate(curves):
        colour, width, dash = _stroke(curve, at)
        spots = [plot.at(*point) for point in curve.points]
        if len(spots) == 1:
            spots.insert(0, (spots[0][0] - 3, spots[0][1]))
        plot.path(spots, colour, width, dash)
        if curve.name:
            ends.append((labels[curve.name], spots[-1], colour))
    plot.end_labels(ends)
    return plot.shapes


def _plot_for(chart: LineChart, curves: Sequence[Curve], name_width: float) -> _Plot:
    points = [point for curve in curves for point in curve.points] + list(chart.band)
    counts, values = [x for x, _ in points], [y for _, y in points]
    if chart.across_label is None:
        across = _spread_axis(counts, display.compact, 1)
    elif min(counts) < 0:
        across = _linear_axis(min(counts), max(*counts, 0), chart.across_label)
    else:
        across = _spread_axis(counts, chart.across_label)
    if chart.from_zero:
        up = _spread_axis(values, chart.tick_label)
    else:
        up = _linear_axis(min(values), max(values), chart.tick_label, 0.01)
    left = max((width_of(up.label(tick), SMALLEST_TYPE) for tick in up.ticks), default=0) + 4
    return _Plot(across, up, left, COLUMN - name_width - 10)


def _stroke(curve: Curve, at: int) -> tuple[str, float, str]:
    """A curve's colour, width and dashes."""
    if curve.main:
        return _GREEN, _THICK, ""
    if curve.apart:
        return _MUTED, _THIN, "3 1.5"
    colour, dash = _STROKES[at % len(_STROKES)]
    return colour, _THIN, dash
