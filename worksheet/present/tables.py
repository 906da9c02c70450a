"""Lay measures out against arms: arms across while they are few, and down when they are many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from worksheet.display import UNKNOWN, one_line
from worksheet.present.cells import NOT_APPLICABLE
from worksheet.present.content import WIDTH, Cell, Detail, Fit, Row, Table
from worksheet.present.typeface import width_of

MOST_ACROSS = 4
CELL_PADDING = 4
ARM = Cell("Arm", "one of the options compared")


@dataclass(frozen=True)
class Measure:
    """One figure for every arm. `short` heads it as a column; the lowest `priority` is the first to go."""

    label: Cell
    short: Cell
    cells: Sequence[Cell]
    priority: int
    key: bool = False
    diagnostic: bool = False
    detail: Detail = Detail.LEAST


def table(arms: Sequence[Cell], measures: Sequence[Measure], fit: Fit, caption: str = "") -> Table:
    if len(arms) > MOST_ACROSS:
        return arms_down(ARM, arms, measures, fit, caption)
    measures = _shown(measures, fit)
    width = {1: 190, 2: 140, 3: 104, 4: 86}[len(arms)]
    rows = [_across(measure, arms) for measure in measures if not measure.diagnostic]
    if diagnostics := [_across(measure, arms) for measure in measures if measure.diagnostic]:
        rows += [
            Row([Cell("Diagnostics: what the attempts held, not what is delivered")], "divider"),
            *diagnostics,
        ]
    widths = [WIDTH - width * len(arms), *[width] * len(arms)]
    return Table(Row([ARM, *arms], "head"), rows, widths, caption, arms_across=True)


def _shown(measures: Sequence[Measure], fit: Fit) -> list[Measure]:
    return [
        measure
        for measure in measures
        if fit.detail >= measure.detail and any(cell != NOT_APPLICABLE for cell in measure.cells)
    ]


def _across(measure: Measure, arms: Sequence[Cell]) -> Row:
    cells = [
        replace(cell, chosen=arm.chosen, diagnostic=arm.diagnostic or measure.diagnostic)
        for cell, arm in zip(measure.cells, arms, strict=True)
    ]
    return Row(
        [replace(measure.label, diagnostic=measure.diagnostic), *cells], "key" if measure.key else "inline"
    )


def arms_down(
    corner: Cell, arms: Sequence[Cell], measures: Sequence[Measure], fit: Fit, caption: str
) -> Table:
    """As many measures as have room beside the names, each as wide as its figures."""
    columns = [_as_column(measure) for measure in _shown(measures, fit)]
    columns.sort(key=lambda measure: measure.diagnostic)
    longest = max(width_of(one_line(cell.text), fit.size, bold=True) for cell in (corner, *arms))
    longest += 2 * CELL_PADDING + 4
    wanted = max(
        longest, *(width_of(arm.small_print, fit.small) + 2 * CELL_PADDING + 2 for arm in (corner, *arms))
    )
    names = max(min(longest, WIDTH / 3), min(wanted, WIDTH / 5))
    if fit.detail <= Detail.BARE:
        # Lesser columns give way before a name takes another line.
        names = min(wanted, WIDTH / 2)
    while (
        not all(measure.key for measure in columns)
        and names + sum(_width(measure, fit) for measure in columns) > WIDTH
    ):
        columns.remove(min(columns, key=lambda measure: measure.priority))
    widths = [_width(measure, fit) for measure in columns]
    spare = max(0, WIDTH - sum(widths) - max(names, wanted)) / max(1, len(widths))
    widths = [round(width + spare, 1) for width in widths]
    head = [corner, *(replace(measure.short, diagnostic=measure.diagnostic) for measure in columns)]
    rows = [_down(arm, [(measure, measure.cells[at]) for measure in columns]) for at, arm in enumerate(arms)]
    return Table(Row(head, "head"), rows, [WIDTH - sum(widths), *widths], caption)


def _as_column(measure: Measure) -> Measure:
    """Diagnostics leave their intervals to the attached result, to make room for what is delivered."""
    cells = [replace(cell, aside="") for cell in measure.cells] if measure.diagnostic else measure.cells
    return replace(measure, cells=[Cell("", UNKNOWN) if cell == Cell(UNKNOWN) else cell for cell in cells])


def _down(arm: Cell, figures: Sequence[tuple[Measure, Cell]]) -> Row:
    cells = [
        replace(cell, chosen=arm.chosen, diagnostic=arm.diagnostic or measure.diagnostic)
        for measure, cell in figures
    ]
    return Row([arm, *cells], "stacked")


def _width(measure: Measure, fit: Fit) -> float:
    """A heading may take two lines; a figure may not."""
    needed = [width_of(word, fit.small, bold=True) for word in measure.short.text.split(" ")]
    needed += [
        0.6 * width_of(measure.short.text, fit.small, bold=True),
        width_of(measure.short.aside, fit.small),
    ]
    for cell in measure.cells:
        words = cell.text.split(" ") if cell.text == UNKNOWN else [cell.text]
        needed += [width_of(word, fit.size) for word in words]
        small = [cell.small_print] if len(cell.mark) < 9 else [f"{cell.aside} ·", *cell.mark.split(" ")]
        needed += [width_of(part, fit.small) + 1.5 * bool(cell.mark) for part in small]
    return min(max(needed) + 2 * CELL_PADDING + 0.5, WIDTH / 4)
