"""A bar chart as lengths for the template, which draws it with plain boxes so that it fits any screen."""

from collections.abc import Sequence

from msgspec import Struct

from worksheet.pages.geometry import TypeScale
from worksheet.pages.typeface import labels_for, width_of
from worksheet.present.content import Bar, BarChart

_LONGEST_LABEL = 130
# A range that runs far past every bar is cut short, so that the bars can still be compared.
_FURTHEST_WHISKER = 1.6
_BARS_END = 98


class PlacedBar(Struct, frozen=True):
    """A bar, with each length in percent of the track. An open whisker has no right end."""

    bar: Bar
    label: str
    parts: Sequence[tuple[float, float]]
    whisker: tuple[float, float] | None
    is_open: bool


class PlacedBars(Struct, frozen=True):
    """Every bar, the points that their labels and figures take, and where the limit lies."""

    bars: Sequence[PlacedBar]
    label_width: float
    text_width: float
    limit: float | None


def place_bars(chart: BarChart, scale: TypeScale) -> PlacedBars:
    """Scale the bars to the longest, and shorten their labels to fit."""
    longest = max(sum(bar.parts) for bar in chart.bars) or 1
    ends = [bar.whisker[1] or 0 for bar in chart.bars if bar.whisker]
    if chart.limit:
        ends.append(chart.limit[0])
    full = min(max([longest, *ends]), _FURTHEST_WHISKER * longest)
    labels = labels_for([bar.label for bar in chart.bars], _LONGEST_LABEL, scale.size)
    label_width = max(
        width_of(labels[bar.label], scale.size, bold=True) + width_of(f" {bar.remark}", scale.small)
        for bar in chart.bars
    )
    text_width = max(width_of(bar.text, scale.size, bold=True) for bar in chart.bars)
    limit = None
    if chart.limit and chart.limit[0] <= full:
        limit = _share(chart.limit[0], full)
    placed = [_placed(bar, labels[bar.label], full) for bar in chart.bars]
    return PlacedBars(placed, round(label_width + 8, 1), round(text_width + 8, 1), limit)


def _placed(bar: Bar, label: str, full: float) -> PlacedBar:
    parts = [(_share(sum(bar.parts[:at]), full), _share(part, full)) for at, part in enumerate(bar.parts)]
    if bar.whisker is None:
        return PlacedBar(bar, label, parts, None, is_open=False)
    low, high = bar.whisker
    end = full if high is None else min(high, full)
    return PlacedBar(bar, label, parts, (_share(low, full), _share(end - low, full)), is_open=end != high)


def _share(length: float, full: float) -> float:
    return round(_BARS_END * max(length, 0) / full, 2)
