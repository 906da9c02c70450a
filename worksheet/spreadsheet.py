"""Write a workbook, in which text stays text and every formula has its value stored.

A formula names the cells that it reads, and their addresses are worked out here. No user's text is ever part of one.
"""

import datetime
import io
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from msgspec import Struct

from worksheet.display import clipped, printable

MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
_CHARACTERS_ACROSS_UPRIGHT = 100
_LINE_POINTS = 1.4  # for each point of type
_SIZE = 11
_TYPE = {"font_name": "Calibri", "font_size": _SIZE, "valign": "top"}
_ONE_LINE, _TALLEST_ROW = _SIZE * _LINE_POINTS, 409
_CREATED = datetime.datetime(2000, 1, 1)  # so that the same cells give the same bytes

Style = Mapping[str, Any]  # XlsxWriter's format properties


class Cell(Struct, frozen=True, eq=False):
    """A number, a text or a blank. In `formula`, `{0}` stands for the first of `reads`, a cell or a run of cells."""

    value: float | str | None = None
    style: Style = {}
    formula: str = ""
    reads: Sequence["Cell | Sequence[Cell]"] = ()
    accepts: Mapping[str, Any] | None = None  # what may be typed in it, as XlsxWriter's data validation
    across: int = 1  # how many columns a paragraph spans


class Tab(Struct, frozen=True):
    """One sheet. Its first `frozen` rows and columns stay in view, and `filtered` puts filters on the last such row."""

    name: str
    widths: Sequence[float]
    rows: Sequence[Sequence[Cell]]
    frozen: tuple[int, int] = (0, 0)
    filtered: bool = False


def workbook_bytes(tabs: Sequence[Tab]) -> bytes:
    """The tabs as an .xlsx file."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        writer = _Writer(book, tabs)
        for tab in tabs:
            writer.add(tab)
    return content.getvalue()


def _placed(tab: Tab) -> Iterator[tuple[int, int, Cell]]:
    for row, cells in enumerate(tab.rows):
        for column, cell in enumerate(cells):
            yield row, column, cell


class _Writer:
    def __init__(self, book: Any, tabs: Iterable[Tab]) -> None:
        self.book = book
        self.places = {cell: (tab, row, column) for tab in tabs for row, column, cell in _placed(tab)}
        self.format_of = cache(lambda properties: book.add_format(_TYPE | dict(properties)))

    def add(self, tab: Tab) -> None:
        sheet = self.book.add_worksheet(tab.name)
        _lay_out(sheet, tab)
        _guard_inputs(sheet, tab)
        for row, column, cell in _placed(tab):
            look = self.format_of(tuple(cell.style.items()))
            if cell.across > 1:
                sheet.merge_range(row, column, row, column + cell.across - 1, "", look)
            if cell.formula:
                formula = cell.formula.format(*(self._address(read, tab) for read in cell.reads))
                sheet.write_formula(row, column, formula, look, cell.value)
            elif isinstance(cell.value, str):
                sheet.write_string(row, column, clipped(printable(cell.value), _MOST_CHARACTERS), look)
            elif cell.value is None:
                sheet.write_blank(row, column, None, look)
            else:
                sheet.write_number(row, column, cell.value, look)

    def _address(self, read: Cell | Sequence[Cell], seen_from: Tab) -> str:
        from xlsxwriter.utility import quote_sheetname, xl_range

        cells = [read] if isinstance(read, Cell) else read
        (tab, *first), (_, *last) = self.places[cells[0]], self.places[cells[-1]]
        address: str = xl_range(*first, *last)
        if tab is seen_from:
            return address
        return f"{quote_sheetname(tab.name)}!{address}"


def _lay_out(sheet: Any, tab: Tab) -> None:
    for column, width in enumerate(_fitted_widths(tab)):
        sheet.set_column(column, column, width)
    for row, cells in enumerate(tab.rows):
        heights = [_height(cell, tab.widths[at : at + cell.across]) for at, cell in enumerate(cells)]
        if (height := max(heights, default=0)) > _ONE_LINE:
            sheet.set_row(row, min(height, _TALLEST_ROW))
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    sheet.set_footer("&L&A&R&P / &N")  # the tab's name, and the page's number
    if sum(tab.widths) > _CHARACTERS_ACROSS_UPRIGHT:
        sheet.set_landscape()
    if heading_rows := tab.frozen[0]:
        sheet.freeze_panes(*tab.frozen)
        sheet.repeat_rows(0, heading_rows - 1)
    if tab.filtered:
        sheet.autofilter(heading_rows - 1, 0, len(tab.rows) - 1, len(tab.widths) - 1)


def _fitted_widths(tab: Tab) -> list[float]:
    """A number that is too wide for its column would show as ###."""
    widths = list(tab.widths)
    for _, column, cell in _placed(tab):
        if isinstance(cell.value, float) and abs(cell.value) >= 1000:
            widths[column] = max(widths[column], len(f"CHF {cell.value:,.2f}") + 2)
    return widths


def _guard_inputs(sheet: Any, tab: Tab) -> None:
    """A tab's inputs stand together, and share one rule."""
    inputs = [(row, column, cell.accepts) for row, column, cell in _placed(tab) if cell.accepts]
    if inputs:
        (*first, rule), (*last, _) = inputs[0], inputs[-1]
        sheet.data_validation(*first, *last, dict(rule))


def _height(cell: Cell, widths: Sequence[float]) -> float:
    """Not every spreadsheet fits a row to its text, and none does where cells are merged."""
    size: float = cell.style.get("font_size", _SIZE)
    lines = 1
    if cell.style.get("text_wrap") and isinstance(cell.value, str):
        across = max(int(sum(widths) * _SIZE / size), 1)
        lines = sum(
            len(textwrap.wrap(line, across)) or 1 for line in cell.value[:_MOST_CHARACTERS].split("\n")
        )
    return lines * size * _LINE_POINTS
