"""The lengths of a page, in points, which the styles and the estimate of its height both use."""

from collections.abc import Sequence

from msgspec import Struct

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


class TypeScale(Struct, frozen=True):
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
        if bars <= 4:
            return self.size * 2.2
        return self.size * 1.45


def column_widths(table: PageTable, scale: TypeScale) -> list[float]:
    """Options get equal columns. Otherwise names get what they need, and figures share the rest by need."""
    count = len(table.head) - 1
    if not count:
        return [WIDTH]
    if table.options_across:
        return [WIDTH - count * _OPTION_COLUMN[count], *[_OPTION_COLUMN[count]] * count]
    labels, *columns = zip(table.head, *(row.entries for row in table.rows), strict=True)
    first = min(_widest(labels, scale), max(WIDTH / 3, WIDTH - 95 * count), WIDTH - 58 * count)
    first = max(first, 50)
    needs = [min(max(_widest(column[1:], scale), 52), 100) for column in columns]
    return [first, *((WIDTH - first) * need / sum(needs) for need in needs)]


def _widest(entries: Sequence[Entry], scale: TypeScale) -> float:
    """The column in which no entry wraps, with its small print under it."""
    widths = [width_of(one_line(entry.text), scale.size, bold=True) for entry in entries]
    widths += [width_of(entry.small_print, scale.small) for entry in entries]
    return max(widths, default=0) + 2 * CELL_PADDING + 2


def stacked_rows(table: PageTable, scale: TypeScale) -> list[bool]:
    """For each row, whether its small print has no room beside its figures, and so goes under them."""
    widths = column_widths(table, scale)
    if table.options_across:
        return [_is_crowded(row.entries, widths, scale) for row in table.rows]
    # A name down the side may wrap, and rows that hold the same figures should look the same.
    any_crowded = any(_is_crowded(row.entries[1:], widths[1:], scale) for row in table.rows)
    return [any_crowded] * len(table.rows)


def _is_crowded(entries: Sequence[Entry], widths: Sequence[float], scale: TypeScale) -> bool:
    for entry, width in zip(entries, widths, strict=True):
        needed = width_of(entry.text, scale.size, bold=True) + small_print_width(entry, scale)
        if entry.small_print and needed > width - 2 * CELL_PADDING:
            return True
    return False


def small_print_width(entry: Entry, scale: TypeScale) -> float:
    """The room that it takes beside a figure."""
    if not entry.small_print:
        return 0
    return width_of(entry.small_print, scale.small) + 4
