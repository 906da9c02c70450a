"""Choose the fullest setting of a page that fits on one sheet.

Laying a page out takes far longer than adding up its lines, so heights are worked out here from the
font's own widths. The lengths mirror page.css.j2, and a test holds the two together.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from worksheet.display import one_line
from worksheet.present.content import (
    COLUMN,
    WIDTH,
    Cell,
    Chart,
    Detail,
    Fit,
    Note,
    Page,
    Paper,
    Row,
    Section,
)
from worksheet.present.tables import CELL_PADDING
from worksheet.present.typeface import line_count, width_of

PAPERS: dict[Paper, tuple[float, float]] = {"a4": (595.28, 841.89), "letter": (612, 792)}
MARGIN = 30
LEADING = 1.25
SIGNING_ROOM = 32
_SLACK = 1.5
_TALLEST_CHART = 150

FITS = (
    *(Fit(Detail.ALL, size, height) for size, height in ((10, 130), (9.5, 118), (9, 104))),
    *(Fit(Detail.MAIN, size) for size in (9, 8.75, 8.5, 8.25, 8)),
    *(Fit(Detail.SHORT, size, 86) for size in (8.5, 8, 7.5)),
    Fit(Detail.SHORT, 8, charts=1),
    Fit(Detail.SHORT, 7.5, charts=1),
    Fit(Detail.SHORT, 8, charts=0),
    Fit(Detail.SHORT, 7.5, charts=0),
    Fit(Detail.BARE, 8, charts=0),
    Fit(Detail.BARE, 7.5, charts=0),
    *(Fit(Detail.LEAST, 7.5, charts=0, changes=most) for most in (None, 40, 20, 10, 3, 0)),
)


@dataclass(frozen=True)
class Setting:
    """A page at one fit on one paper."""

    page: Page
    fit: Fit
    paper: Paper

    @property
    def run_on(self) -> bool:
        """The last resort: the notes cross the whole page, and each section is one paragraph."""
        return self.fit.detail == Detail.LEAST

    @property
    def title_size(self) -> float:
        """Twice the text, or down to the headline's size if that saves a line."""
        on_one_line = math.floor(WIDTH / (width_of(one_line(self.page.title), 1, bold=True) or 1))
        return max(self.fit.headline, min(2 * self.fit.lede, on_one_line))

    @property
    def chart_pairs(self) -> list[Sequence[Chart]]:
        charts = self.page.charts[: self.fit.charts]
        return [charts[start : start + 2] for start in range(0, len(charts) - 1, 2)]

    @property
    def odd_chart(self) -> Chart | None:
        """A chart without a partner heads the second column of notes."""
        charts = self.page.charts[: self.fit.charts]
        return charts[-1] if len(charts) % 2 else None

    @property
    def columns(self) -> list[list[Section]]:
        return _balanced(self.page.sections, self.fit, _chart(self.odd_chart, self.fit))

    @property
    def signature_rows(self) -> list[Sequence[str]]:
        names = self.page.approvers
        across = self.signatures_across
        return [names[start : start + across] for start in range(0, len(names), across)]

    @property
    def signatures_across(self) -> int:
        return min(max(len(self.page.approvers), 2), 4)

    @property
    def signature_width(self) -> float:
        return (WIDTH - (WIDTH - 2 * COLUMN) * (self.signatures_across - 1)) / self.signatures_across

    @property
    def room(self) -> float:
        """The height above the signatures and the footer."""
        small = self.fit.small
        foot = 5 + _lines(self.page.footer, WIDTH, small)
        for names in self.signature_rows:
            foot += (
                SIGNING_ROOM
                + 3
                + max(_lines(signature_caption(name), self.signature_width, small) for name in names)
            )
        return PAPERS[self.paper][1] - 2 * MARGIN - foot - _SLACK

    @property
    def height(self) -> float:
        page, fit = self.page, self.fit
        height = _lines(page.kicker, WIDTH - 120 * page.draft, fit.small)
        height += _lines(page.title, WIDTH, self.title_size, bold=True)
        if banner := page.banner:
            inner = WIDTH - 24
            height += 2.4 * fit.gap + _lines(banner.headline, inner, fit.headline, bold=True)
            height += _lines(banner.reason, inner, fit.lede)
            height += 7.5 + _note(banner.decision, inner, fit.lede) if banner.decision else 0
        table = page.table
        height += fit.gap + sum(
            _row(row, table.widths, fit, table.arms_across) for row in (table.head, *table.rows)
        )
        height += 2.5 + _lines(table.caption, WIDTH, fit.small) if table.caption else 0
        height += sum(max(_chart(chart, fit) for chart in pair) for pair in self.chart_pairs)
        if self.run_on:
            return height + sum(_run_on(section, fit) for section in page.sections)
        left, right = (sum(_section(section, fit) for section in column) for column in self.columns)
        return height + max(left, right + _chart(self.odd_chart, fit))


def signature_caption(approver: str) -> str:
    return f"{approver} · name, signature, date"


def settings_that_fit(build: Callable[[Fit], Page], paper: Paper) -> Iterator[Setting]:
    """Best first. One may still spill where another font stands in for a missing character."""
    for fit in FITS:
        setting = Setting(build(fit), fit, paper)
        spare = setting.room - setting.height
        if spare > 8 and setting.chart_pairs:
            height = min(_TALLEST_CHART, fit.chart_height + (spare - 2) // len(setting.chart_pairs))
            taller = replace(fit, chart_height=height)
            grown = Setting(build(taller), taller, paper)
            setting = grown if grown.height <= grown.room else setting
        if spare >= 0:
            yield setting


def _lines(text: str, width: float, size: float, *, bold: bool = False, indent: float = 0) -> float:
    return line_count(text, width, size, bold=bold, indent=indent) * size * LEADING


def _note(note: Note, width: float, size: float) -> float:
    lead = width_of(f"{note.lead} ", size, bold=True) if note.lead else 0
    # A lead that wraps wastes part of each line, as any text does.
    return _lines(note.text, width, size, indent=lead * (1.08 if lead > width else 1))


def _heading(title: str, fit: Fit) -> float:
    return fit.gap + _lines(title, COLUMN, fit.size, bold=True)


def _chart(chart: Chart | None, fit: Fit) -> float:
    return _heading(chart.title, fit) + chart.height if chart else 0


def _section(section: Section, fit: Fit) -> float:
    top = _heading(section.title, fit) if section.title else fit.gap
    return top + sum(
        fit.padding + _note(note, COLUMN - 7 * section.alert, fit.size) for note in section.notes
    )


def _run_on(section: Section, fit: Fit) -> float:
    text = " ".join(f"{note.lead} {note.text}" for note in section.notes)
    leads = " ".join(note.lead for note in section.notes)
    bolder = width_of(leads, fit.size, bold=True) - width_of(leads, fit.size)
    return 3 + _lines(
        text, WIDTH, fit.size, indent=width_of(f"{section.title} — ", fit.size, bold=True) + bolder
    )


def _balanced(sections: Sequence[Section], fit: Fit, taken: float) -> list[list[Section]]:
    """Two columns of near-equal height. A section is split only where that saves more than four lines."""
    heights = [0, *accumulate(_section(section, fit) for section in sections)]
    best = (math.inf, list(sections), list[Section]())
    for at, section in enumerate(sections):
        for cut in range(1, min(len(section.notes), 60) + 1):
            head = [replace(section, notes=section.notes[:cut])]
            tail = [replace(section, title="", notes=section.notes[cut:])] if section.notes[cut:] else []
            left = heights[at] + _section(head[0], fit)
            right = taken + heights[-1] - left + (fit.gap if tail else 0)
            cost = max(left, right) + (4 * fit.size * LEADING if tail else 0)
            if cost < best[0]:
                best = (cost, [*sections[:at], *head], [*tail, *sections[at + 1 :]])
    return [best[1], best[2]]


def _row(row: Row, widths: Sequence[float], fit: Fit, arms_across: bool) -> float:
    if row.kind == "divider":
        return 3 * fit.padding + fit.small * LEADING
    cells = enumerate(zip(row.cells, widths, strict=True))
    tallest = max(
        _cell(cell, row, at == 0, width - 2 * CELL_PADDING, fit, arms_across) for at, (cell, width) in cells
    )
    return tallest + (1.4 if row.kind == "stacked" else 2) * fit.padding + 0.5


def _cell(cell: Cell, row: Row, first: bool, width: float, fit: Fit, arms_across: bool) -> float:
    bolder = width_of(cell.mark, fit.small, bold=True) - width_of(cell.mark, fit.small)
    if row.kind == "inline":
        small = width_of(cell.small_print, fit.small) + bolder + 4 if cell.small_print else 0
        return _lines(cell.text, width, fit.size, indent=small)
    size = {"key": fit.large, "head": fit.size * 1.1 if arms_across else fit.small}.get(row.kind, fit.size)
    main = _lines(cell.text, width, size, bold=first or row.kind != "stacked")
    return main + _lines(cell.small_print, width, fit.small, indent=bolder)
