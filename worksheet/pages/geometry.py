"""The lengths of a page, in points, which the styles and the estimate of its height both use."""

from dataclasses import dataclass

from worksheet.display import one_line
from worksheet.pages.typeface import width_of
from worksheet.present.content import Entry, PageTable, Paper

PAPERS: dict[Paper, tuple[float, float]] = {"a4": (595.28, 841.89), "letter": (612, 792)}
# Both papers share one text width, so only the height differs.
WIDTH = 516
COLUMN = 248
MARGIN = 32
LEADING = 1.25
SMALLEST_TYPE = 7.5
CELL_PADDING = 4
BLOCK_PADDING = 11
SIGNING_ROOM = 34
LINE_CHART_HEIGHT = 124
_OPTION_COLUMN = {1: 230, 2: 165, 3: 120, 4: 96, 5: 81}


@dataclass(frozen=True)
class TypeScale:
    """Every size and gap, as it follows from the size of the text."""

    size: float

    @property
    def small(self) -> float:
        """Labels, ranges and the footer."""
        return max(SMALLEST_TYPE, self.size - 1.5)

    @property
    def headline(self) -> float:
        """The request."""
        return self.size * 1.55

    @property
    def large(self) -> float:
        """The title and the key figures."""
        return self.size * 1.9

    @property
    def gap(self) -> float:
        """Between the parts of the page."""
        return 3 * self.size - 17

    @property
    def padding(self) -> float:
        """Above and below the text of a cell, and between notes."""
        return self.size - 6

    def bar_pitch(self, bars: int) -> float:
        """From one bar to the next."""
        return self.size * (2.2 if bars <= 4 else 1.45)


def column_widths(table: PageTable, scale: TypeScale) -> list[float]:
    """Figures get equal columns. Names down the side get what they need, if that leaves room."""
    count = len(table.head) - 1
    if not count:
        return [WIDTH]
    if table.options_across:
        first: float = WIDTH - count * _OPTION_COLUMN[count]
    else:
        labels = [table.head[0], *(row.entries[0] for row in table.rows)]
        needed = max(
            max(
                width_of(one_line(label.text), scale.size, bold=True),
                width_of(label.small_print, scale.small),
            )
            for label in labels
        )
        first = min(needed + 2 * CELL_PADDING + 2, max(WIDTH / 3, WIDTH - 160 * count), WIDTH - 58 * count)
        first = max(first, 50)
    return [first, *[(WIDTH - first) / count] * count]


def is_stacked(table: PageTable, scale: TypeScale) -> bool:
    """The small print goes under the figures, if any of it has no room beside them."""
    widths = column_widths(table, scale)
    return any(
        width_of(entry.text, scale.size, bold=True) + small_print_width(entry, scale)
        > width - 2 * CELL_PADDING
        for row in table.rows
        for entry, width in zip(row.entries[1:], widths[1:], strict=True)
        if entry.small_print
    )


def small_print_width(entry: Entry, scale: TypeScale) -> float:
    """The room that it takes beside a figure."""
    return width_of(entry.small_print, scale.small) + 4 if entry.small_print else 0
