"""SVG in points: scales, axes, and labels that keep clear of each other."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from worksheet.present.content import COLUMN, SMALLEST_TYPE, Chart, Shape
from worksheet.present.typeface import width_of

INK, MUTED, FAINT, RULE, WHITE = "#1b2430", "#59626f", "#b4bcc4", "#d9dde3", "#fff"
GREEN, PALE_GREEN, AMBER, SLATE = "#1a6350", "#e4f1ec", "#eaa83a", "#66799f"
LINE_HEIGHT = 8.5

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def distance(self, point: Point) -> float:
        x, y = point
        return math.hypot(max(self.left - x, 0, x - self.right), max(self.top - y, 0, y - self.bottom))

    def holds(self, other: "Box") -> bool:
        return (
            self.left <= other.left
            and other.right <= self.right
            and self.top <= other.top
            and other.bottom <= self.bottom
        )


@dataclass(frozen=True)
class Axis:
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


def linear_axis(low: float, high: float, label: Callable[[float], str], least_step: float = 0) -> Axis:
    rough = max((high - low) / 5, least_step) or abs(high) or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return Axis(first * step, last * step, [at * step for at in range(first, last + 1)], label)


def spread_axis(values: Sequence[float], label: Callable[[float], str], least_step: float = 0) -> Axis:
    """From zero, or logarithmic where that would crowd the small values into a corner."""
    low, high = min(values), max(values)
    if low <= 0 or high / low < 12:
        return linear_axis(0, high, label, least_step)
    decades = math.log10(high / low)
    factors = (1, 2, 5) if decades < 1.7 else (1, 3) if decades < 3 else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1, math.ceil(decades / 6))
    low, high = low / 1.15, high * 1.15
    ticks = [tick for power in powers for factor in factors if low <= (tick := factor * 10.0**power) <= high]
    return Axis(low, high, ticks, label, log=True)


class Canvas:
    def __init__(self, height: float) -> None:
        self.height = height
        self.shapes: list[Shape] = []

    def chart(self, title: str, description: str) -> Chart:
        return Chart(title, description, round(self.height, 1), self.shapes)

    def add(self, tag: str, text: str = "", **attributes: str | float) -> None:
        tidy = {
            name.replace("_", "-"): value if isinstance(value, str) else round(value, 2)
            for name, value in attributes.items()
        }
        self.shapes.append(Shape(tag, tidy, text))

    def rect(self, box: Box, fill: str, **style: str | float) -> None:
        size = {"width": box.right - box.left, "height": box.bottom - box.top}
        self.add("rect", "", x=box.left, y=box.top, **size, fill=fill, **style)

    def lines(self, runs: Sequence[Sequence[Point]], colour: str, width: float = 0.8, dash: str = "") -> None:
        path = "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in run) for run in runs if run)
        if path:
            dashes = {"stroke_dasharray": dash} if dash else {}
            self.add("path", "", d=path, fill="none", stroke=colour, stroke_width=width, **dashes)

    def dot(self, at: Point, colour: str, *, hollow: bool = False) -> None:
        fill = WHITE if hollow else colour
        self.add("circle", cx=at[0], cy=at[1], r=2.2, fill=fill, stroke=colour, stroke_width=0.9)

    def text(
        self, text: str, x: float, y: float, colour: str = MUTED, align: float = 0, bold: bool = False
    ) -> Box:
        """Centred on `y`; left (0), centre (0.5) or right (1) aligned on `x`; never off the canvas."""
        width = width_of(text, SMALLEST_TYPE, bold=bold)
        left = min(max(x - align * width, 0), COLUMN - width)
        self.add("text", text, x=left, y=y + 2.5, fill=colour, **({"font_weight": "600"} if bold else {}))
        return Box(left, y - LINE_HEIGHT / 2, left + width, y + LINE_HEIGHT / 2)


class Plot(Canvas):
    """Two axes. Call `grid`, draw the data, then place the labels."""

    def __init__(self, height: float, across: Axis, up: Axis, right_margin: float = 4) -> None:
        super().__init__(height)
        self.across, self.up = across, up
        left = max((width_of(up.label(tick), SMALLEST_TYPE) for tick in up.ticks), default=0) + 4
        self.frame = Box(left, 7, COLUMN - right_margin, height - 23)
        self.taken: list[Box] = []
        self.marks: list[Box] = []
        self.dots: list[Point] = []
        self.gridlines_at = 0

    def chart(self, title: str, description: str) -> Chart:
        """Gridlines go under the data, but are drawn last, so that they can stop short of each label."""
        above, self.shapes = self.shapes[self.gridlines_at :], self.shapes[: self.gridlines_at]
        runs = []
        for tick in self.up.ticks:
            x, y = self.at(self.across.low, tick)
            for box in sorted(box for box in self.taken if box.top < y < box.bottom):
                runs += [[(x, y), (box.left, y)]] * (x < box.left)
                x = max(x, box.right)
            runs += [[(x, y), (self.frame.right, y)]] * (x < self.frame.right)
        self.lines(runs, RULE, 0.5)
        self.shapes += above
        return super().chart(title, description)

    def at(self, x: float, y: float) -> Point:
        left, top, right, bottom = self.frame
        return left + self.across.share(x) * (right - left), bottom - self.up.share(y) * (bottom - top)

    def grid(self, title: str) -> None:
        left, _, right, bottom = self.frame
        self.gridlines_at = len(self.shapes)
        for tick in self.up.ticks:
            self.text(self.up.label(tick), left - 3, self.at(self.across.low, tick)[1], align=1)
        axis, clear = [[(left, bottom), (right, bottom)]], -1.0
        for tick in self.across.ticks:
            x, label = self.at(tick, self.up.low)[0], self.across.label(tick)
            width = width_of(label, SMALLEST_TYPE)
            if min(x - width / 2, COLUMN - width) > clear:
                clear = self.text(label, x, bottom + 8.5, align=0.5).right + 4
                axis.append([(x, bottom), (x, bottom + 2.5)])
        self.lines(axis, MUTED, 0.5)
        self.text(title + " (log scale)" * self.across.log, (left + right) / 2, bottom + 18, align=0.5)

    def series(self, points: Sequence[Point], colour: str, width: float = 1.2, dash: str = "") -> None:
        run = [self.at(*point) for point in points]
        self.lines([run], colour, width, dash)
        if len(run) == 1:
            self.dot(run[0], colour)

    def keep_clear(self, at: Point) -> None:
        self.dots.append(at)
        self.taken.append(Box(at[0] - 3, at[1] - 3, at[0] + 3, at[1] + 3))

    def label(self, text: str, at: Point, colour: str, *, bold: bool = False) -> bool:
        """Beside its point if there is room, else further off with a leader line. False if nowhere."""
        width = width_of(text, SMALLEST_TYPE, bold=bold)
        best: tuple[float, Box, Point] | None = None
        for reach in (4, 10, 17, 25, 34, 45, 58):
            if best and best[0] <= reach:
                break
            for dx, dy in ((1, -1), (-1, -1), (1, 1), (-1, 1), (1, 0), (-1, 0), (0, -1), (0, 1)):
                stretch = reach * (0.8 if dx and dy else 1)
                end = at[0] + dx * stretch, at[1] + dy * stretch
                left, top = end[0] + (dx - 1) * width / 2, end[1] + (dy - 1) * LINE_HEIGHT / 2
                box = Box(left, top, left + width, top + LINE_HEIGHT)
                if self.frame._replace(top=0).holds(box) and not any(map(box.overlaps, self.taken)):
                    cost = reach + 24 * sum(map(box.overlaps, self.marks)) + 12 * self._misleads(box, at)
                    best = (cost, box, end) if best is None or cost < best[0] else best
        if best is None:
            return False
        _, box, end = best
        if math.dist(at, end) > 6 or self._misleads(box, at):
            self.lines([[at, end]], MUTED, 0.4)
        self.text(text, box.left, box.top + LINE_HEIGHT / 2, colour, bold=bold)
        self.taken.append(box._replace(left=box.left - 2, right=box.right + 2))
        return True

    def _misleads(self, label: Box, at: Point) -> bool:
        """The label could be taken for another point's."""
        return any(dot != at and label.distance(dot) < min(label.distance(at) + 4, 12) for dot in self.dots)

    def end_labels(self, labels: Sequence[tuple[str, Point, str]]) -> None:
        """Name each line in the right margin, as near to the height at which it ends as the others allow."""
        ordered = sorted(labels, key=lambda label: label[1][1])
        heights: list[float] = []
        for _, (_, y), _ in ordered:
            heights.append(max(y, heights[-1] + LINE_HEIGHT) if heights else y)
        floor = self.frame.bottom
        for (text, end, colour), height in reversed(list(zip(ordered, heights, strict=True))):
            y = min(height, floor)
            floor = y - LINE_HEIGHT
            self.lines([[end, (self.frame.right + 7, y)]], colour, 0.3)
            self.text(text, self.frame.right + 8, y, colour)
