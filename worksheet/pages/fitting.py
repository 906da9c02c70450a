"""Choose the fullest setting of a page that fits on one sheet.

Laying a page out takes far longer than adding up its lines, so heights are worked out here from the
font's own widths. The sums mirror page.css.j2, and a test holds the two together.
"""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import accumulate

from msgspec import Struct

from worksheet.display import one_line
from worksheet.pages.geometry import (
    BLOCK_PADDING,
    CELL_PADDING,
    COLUMN,
    LEADING,
    LINE_CHART_HEIGHT,
    MARGIN,
    PAPERS,
    SIGNING_ROOM,
    SMALLEST_TYPE,
    WIDTH,
    TypeScale,
    column_widths,
    small_print_width,
    stacked_rows,
)
from worksheet.pages.typeface import line_count, width_of
from worksheet.present.content import (
    Entry,
    KeyFigure,
    LineChart,
    Note,
    Page,
    PageTable,
    Paper,
    TopBlock,
    Topic,
    joined,
)
from worksheet.records import replace

_GUTTER = WIDTH - 2 * COLUMN
_SLACK = 3
_DRAFT_STAMP_WIDTH = 120
_SMALLEST_FOR_THE_TOP = 8.5  # Smaller type would cost a reader more than a longer top block does.


class Cut(IntEnum):
    """What has given way. Each level also makes the cuts before it."""

    NOTHING = 0
    OPTIONAL = 1  # Optional notes and rows.
    CHARTS = 2  # The charts, and the second column: each topic is one paragraph across the page.
    GISTS = 3  # Long lists of findings and changes, for their gist.
    TABLE = 4  # All but the key figures.


_ORDER = (
    *((Cut.NOTHING, size) for size in (10, 9.75, 9.5, 9.25, 9, 8.75, 8.5, 8.25, 8)),
    *((Cut.OPTIONAL, size) for size in (8.5, 8, SMALLEST_TYPE)),
    *((Cut.CHARTS, size) for size in (8.5, 8, SMALLEST_TYPE)),
    (Cut.GISTS, SMALLEST_TYPE),
    (Cut.TABLE, SMALLEST_TYPE),
)


def shortened(page: Page, cut: Cut) -> Page:
    """The page less what gives way at this level, with a footer that says so."""
    if cut == Cut.NOTHING:
        return page
    tables = [_shortened_table(table, cut) for table in page.tables]
    page = replace(
        page,
        alerts=_shortened_topics(page.alerts, cut),
        topics=_shortened_topics(page.topics, cut),
        tables=[table for table in tables if table.rows],
        footer=joined(page.footer, "shortened to fit: the attachments have the rest", by=" · "),
    )
    if cut >= Cut.CHARTS:
        return replace(page, bars=None, line_charts=())
    return page


def _shortened_table(table: PageTable, cut: Cut) -> PageTable:
    if table.gist and cut == Cut.TABLE:
        return table.gist
    return replace(table, rows=[row for row in table.rows if not row.optional])


def _shortened_topics(topics: Sequence[Topic], cut: Cut) -> list[Topic]:
    kept = []
    for topic in topics:
        notes = topic.notes
        if topic.gist and cut >= Cut.GISTS:
            notes = topic.gist
        if notes := [note for note in notes if not note.optional]:
            kept.append(replace(topic, notes=notes))
    return kept


class Setting(Struct, frozen=True, dict=True):
    """A page at one size of type on one paper."""

    page: Page
    scale: TypeScale
    paper: Paper
    runs_on: bool = False

    @property
    def title_size(self) -> float:
        """Large, or down to the headline's size if that saves a line."""
        on_one_line = math.floor(WIDTH / (width_of(one_line(self.page.title), 1, bold=True) or 1))
        return max(self.scale.headline, min(self.scale.large, on_one_line))

    @property
    def chart_pair(self) -> Sequence[LineChart]:
        """Two line charts stand side by side."""
        if len(self.page.line_charts) == 2:
            return self.page.line_charts
        return ()

    @property
    def odd_chart(self) -> LineChart | None:
        """A line chart without a partner heads the first column of notes."""
        if len(self.page.line_charts) == 1:
            return self.page.line_charts[0]
        return None

    @cached_property
    def columns(self) -> list[list[Topic]]:
        """Two columns of near-equal height. A topic is split only where that saves more than five lines."""
        topics, scale = list(self.page.topics), self.scale
        heights = list(accumulate((_topic(topic, scale) for topic in topics), initial=self._odd_chart_height))
        columns, least_cost = [[], topics], max(heights[0], heights[-1] - heights[0])
        for at, topic in enumerate(topics):
            for kept in range(1, min(len(topic.notes), 40) + 1):
                head, tail = replace(topic, notes=topic.notes[:kept]), []
                left = heights[at] + _topic(head, scale)
                cost = max(left, heights[-1] - left)
                if kept < len(topic.notes):
                    tail = [Topic("", topic.notes[kept:])]
                    cost += 5 * scale.size * LEADING
                if cost <= least_cost:
                    columns, least_cost = [[*topics[:at], head], [*tail, *topics[at + 1 :]]], cost
        return columns

    @property
    def signature_rows(self) -> list[Sequence[str]]:
        """The approvers, a row at a time."""
        names, across = self.page.approvers, self.signatures_across
        return [names[start : start + across] for start in range(0, len(names), across)]

    @property
    def signatures_across(self) -> int:
        """Two to four lines share a row."""
        return min(max(len(self.page.approvers), 2), 4)

    @property
    def signature_width(self) -> float:
        """The length of each line."""
        return (WIDTH + _GUTTER) / self.signatures_across - _GUTTER

    @property
    def room(self) -> float:
        """The height above the signatures and the footer."""
        small = self.scale.small
        foot = 5 + _lines(self.page.footer, WIDTH, small)
        for names in self.signature_rows:
            captions = (_lines(signature_caption(name), self.signature_width, small) for name in names)
            foot += SIGNING_ROOM + 3 + max(captions)
        return PAPERS[self.paper][1] - 2 * MARGIN - foot - _SLACK

    @property
    def top_height(self) -> float:
        """The height of the title and the top block."""
        page, scale = self.page, self.scale
        kicker_width = WIDTH
        if page.draft:
            kicker_width -= _DRAFT_STAMP_WIDTH
        height = _lines(page.kicker, kicker_width, scale.small)
        height += _lines(page.title, WIDTH, self.title_size, bold=True)
        if page.top:
            height += _top_block(page.top, scale)
        return height

    @property
    def height(self) -> float:
        """The height of all that stands above the signatures."""
        page, scale, height = self.page, self.scale, self.top_height
        height += sum(_run_on(alert, WIDTH - 8, scale) for alert in page.alerts)
        if page.bars:
            height += _heading(page.bars.title, WIDTH, scale) + scale.small * LEADING + 2 * scale.padding
            height += len(page.bars.bars) * scale.bar_pitch(len(page.bars.bars))
        height += sum(_table(table, scale) for table in page.tables)
        if self.chart_pair:
            height += max(_line_chart(chart, scale) for chart in self.chart_pair)
        if self.runs_on:
            return height + sum(_run_on(topic, WIDTH, scale) for topic in page.topics)
        left, right = (sum(_topic(topic, scale) for topic in column) for column in self.columns)
        return height + max(left + self._odd_chart_height, right)

    @property
    def _odd_chart_height(self) -> float:
        if self.odd_chart is None:
            return 0
        return _line_chart(self.odd_chart, self.scale)


def signature_caption(approver: str) -> str:
    """What stands under a signature line."""
    return f"{approver} · name, signature, date"


def settings_that_fit(page: Page, paper: Paper) -> Iterator[Setting]:
    """Best first: the largest type that keeps the top block in the top quarter, with nothing cut.

    One may still spill where another font stands in for a missing character.
    """
    for cut, size in _ORDER:
        setting = _setting(page, cut, size, paper)
        top_is_too_long = MARGIN + setting.top_height > PAPERS[paper][1] / 4
        if top_is_too_long and size > _SMALLEST_FOR_THE_TOP:
            continue
        if setting.height <= setting.room:
            yield setting


def tightest(page: Page, paper: Paper) -> Setting:
    """The setting in which everything that can give way has done so."""
    return _setting(page, *_ORDER[-1], paper)


def _setting(page: Page, cut: Cut, size: float, paper: Paper) -> Setting:
    return Setting(shortened(page, cut), TypeScale(size), paper, runs_on=cut >= Cut.CHARTS)


def _lines(text: str, width: float, size: float, *, bold: bool = False, indent: float = 0) -> float:
    return line_count(text, width, size, bold=bold, indent=indent) * size * LEADING


def _paragraph(notes: Sequence[Note], width: float, size: float) -> float:
    leads = " ".join(note.lead for note in notes if note.lead)
    bolder = width_of(leads, size, bold=True) - width_of(leads, size)
    return _lines(" ".join(joined(note.lead, note.text) for note in notes), width, size, indent=bolder)


def _heading(title: str, width: float, scale: TypeScale) -> float:
    return scale.gap + _lines(title, width, scale.size, bold=True)


def _top_block(top: TopBlock, scale: TypeScale) -> float:
    inner = WIDTH - 2 * BLOCK_PADDING - 4
    height = 2.4 * scale.gap + _lines(top.headline, inner, scale.headline, bold=True)
    if top.lede:
        height += scale.padding + _lines(top.lede, inner, scale.size)
    height += max((_key_figure(figure, inner / 3 - 8, scale) for figure in top.figures), default=0)
    return height + sum(1.5 * scale.padding + _paragraph([note], inner, scale.size) for note in top.notes)


def _key_figure(figure: KeyFigure, width: float, scale: TypeScale) -> float:
    label = _lines(figure.label, width, scale.small)
    text = _lines(figure.text, width, scale.large, bold=True)
    aside = _lines(figure.aside, width, scale.small)
    return 2 * scale.padding + label + text + aside


def _line_chart(chart: LineChart, scale: TypeScale) -> float:
    return _heading(chart.title, COLUMN, scale) + LINE_CHART_HEIGHT


def _topic(topic: Topic, scale: TypeScale) -> float:
    notes = (scale.padding + _paragraph([note], COLUMN, scale.size) for note in topic.notes)
    return _heading(topic.title, COLUMN, scale) + sum(notes)


def _run_on(topic: Topic, width: float, scale: TypeScale) -> float:
    return 1.5 * scale.padding + _paragraph([Note("", f"{topic.title}:"), *topic.notes], width, scale.size)


def _table(table: PageTable, scale: TypeScale) -> float:
    widths = [width - 2 * CELL_PADDING for width in column_widths(table, scale)]
    head_size, spacing = scale.small, 1.2
    if table.options_across:
        head_size, spacing = scale.size, 1.8
    height = scale.gap + max(
        _stacked_entry(entry, width, head_size, scale, bold=True)
        for entry, width in zip(table.head, widths, strict=True)
    )
    for row, stacked in zip(table.rows, stacked_rows(table, scale), strict=True):
        heights = []
        for at, (entry, width) in enumerate(zip(row.entries, widths, strict=True)):
            bold = row.key or not (at or table.options_across)
            if stacked:
                heights.append(_stacked_entry(entry, width, scale.size, scale, bold=bold))
            else:
                small = small_print_width(entry, scale)
                heights.append(_lines(entry.text, width, scale.size, bold=bold, indent=small))
        height += max(heights)
    padding = scale.padding * spacing + 0.5
    height += padding * (len(table.rows) + 1)
    return height + 2.5 + _lines(table.caption, WIDTH, scale.small)


def _stacked_entry(entry: Entry, width: float, size: float, scale: TypeScale, *, bold: bool) -> float:
    bolder = width_of(entry.mark, scale.small, bold=True) - width_of(entry.mark, scale.small)
    small_print = _lines(entry.small_print, width, scale.small, indent=bolder)
    return _lines(entry.text, width, size, bold=bold) + small_print
