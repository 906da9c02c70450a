"""How the workbook's cells look, and the arithmetic between them. What is unknown is a word, never a zero."""

import math
import operator
from collections.abc import Callable, Sequence

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.spreadsheet import Cell, Style

NOT_COSTED = "not costed"

_INK, _GREEN, _GREY, _RED = "#1B2430", "#1A6350", "#525B68", "#A32C20"
TITLE = {"bold": True, "font_size": 16, "font_color": _INK}
HEADLINE = {"bold": True, "font_size": 13, "font_color": _GREEN}
QUIET = {"font_color": _GREY}
ALARM = {"bold": True, "font_color": _RED}
BOLD = {"bold": True}
WRAPPED = {"text_wrap": True}
INDENTED = {"align": "left", "indent": 1}
RIGHT = {"align": "right"}
HEAD = {"bold": True, "font_color": "#FFFFFF", "bg_color": _GREEN, "text_wrap": True, "valign": "bottom"}
SECTION = {"bold": True, "font_color": _GREEN, "bg_color": "#E4F1EC"}
TOTAL = {"bold": True, "top": 1}
INPUT = {"font_color": "#0000FF", "bg_color": "#FFF8DC", "border": 1, "border_color": "#8B94A1"}

COUNT = RIGHT | {"num_format": "#,##0"}
QUANTITY = RIGHT | {"num_format": "#,##0.00"}
SHARE = RIGHT | {"num_format": "0.0%"}


def money(currency: str, smallest: float = 1.0) -> dict[str, object]:
    """To the cent, or with the places that show three digits of the `smallest` amount."""
    places = 2
    if 0 < smallest < 1:
        places = min(2 - math.floor(math.log10(smallest)), 10)
    return _amounts(currency, "0" * places)


def price(currency: str, amount: float) -> dict[str, object]:
    """A price, with the fractions of a cent that a small one can have."""
    if amount < 10:
        return _amounts(currency, "00########")
    return _amounts(currency, "00")


def _amounts(currency: str, decimals: str) -> dict[str, object]:
    figure = f'"{display.currency_sign(currency)}"#,##0.{decimals}'
    return {**RIGHT, "num_format": f"{figure};-{figure}"}


def number(value: float | None, style: Style, otherwise: str = UNKNOWN) -> Cell:
    """A figure, or the words for its absence."""
    if value is None:
        return Cell(otherwise, style)
    return Cell(value, style)


def heads(labels: Sequence[str], words: int = 1) -> list[Cell]:
    """A table's first row. The first `words` columns hold text, and the others numbers."""
    of_text = [Cell(label, HEAD) for label in labels[:words]]
    of_numbers = [Cell(label, HEAD | RIGHT) for label in labels[words:]]
    return of_text + of_numbers


def total(cells: Sequence[Cell], style: Style) -> Cell:
    """The sum of a run of cells."""
    return formula("SUM({0})", [cells], lambda *values: math.fsum(values), style)


def plus(first: Cell, second: Cell, style: Style) -> Cell:
    """The sum of two cells."""
    return formula("{0}+{1}", [first, second], operator.add, style)


def minus(first: Cell, second: Cell, style: Style) -> Cell:
    """The first cell less the second."""
    return formula("{0}-{1}", [first, second], operator.sub, style)


def times(first: Cell, second: Cell, style: Style) -> Cell:
    """The product of two cells."""
    return formula("{0}*{1}", [first, second], operator.mul, style)


def formula(
    text: str, reads: Sequence[Cell | Sequence[Cell]], compute: Callable[..., float], style: Style
) -> Cell:
    """Any arithmetic: `text` is for the spreadsheet, and `compute` gives the value that is stored."""
    cells = _each(reads)
    for cell in cells:
        if isinstance(cell.value, str) and not _may_be_typed_over(cell):
            return Cell(cell.value, style)
    values = [cell.value for cell in cells if isinstance(cell.value, int | float)]
    value: float | str = NOT_COSTED
    if len(values) == len(cells):
        value = compute(*values)
    if any(map(_may_be_typed_over, cells)):
        # A spreadsheet would take a cleared input for zero.
        addresses = ",".join(f"{{{at}}}" for at in range(len(reads)))
        text = f'IF(COUNT({addresses})={len(cells)},{text},"{NOT_COSTED}")'
    return Cell(value, style, text, reads)


def _each(reads: Sequence[Cell | Sequence[Cell]]) -> list[Cell]:
    cells: list[Cell] = []
    for read in reads:
        if isinstance(read, Cell):
            cells.append(read)
        else:
            cells.extend(read)
    return cells


def _may_be_typed_over(cell: Cell) -> bool:
    """An input, or a formula that follows one."""
    return cell.accepts is not None or NOT_COSTED in cell.formula
