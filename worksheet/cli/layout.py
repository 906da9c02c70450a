"""Plain text that fits the terminal: tables, paragraphs and lists."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size

from worksheet.cli.common import say
from worksheet.display import printable

NONE = "–"
_GAP = "  "
_CELL_WIDTHS = (None, *range(48, 11, -2))  # in characters, tried in turn; None wraps nothing
_LONGEST_RANGE = 28


class TextCell(NamedTuple):
    """A figure or a label, and the small print that goes with it."""

    text: str
    aside: str = ""

    def lines(self, width: int | None) -> list[str]:
        """One line; or, where that is longer than `width`, the small print under the wrapped text."""
        text, aside = (" ".join(printable(part).split()) for part in self)
        parts = [text]
        if aside:
            parts.append(f"({aside})")
        whole = " ".join(parts)
        if width is None or cell_len(whole) <= width:
            return [whole]
        return [
            line
            for part in parts
            for line in textwrap.wrap(part, width, break_long_words=False, break_on_hyphens=False)
        ]


Column = list[list[str]]  # the lines of each cell, from the heading down


def print_table(
    header: Sequence[TextCell], rows: Sequence[Sequence[TextCell]], *, flush_right: bool = False
) -> None:
    """Empty columns are left out. Cells wrap to fit the terminal, and columns that still do not fit continue below."""
    labels, *others = zip(header, *rows, strict=True)
    cells = [labels, *(column for column in others if set(column[1:]) - {TextCell(NONE)})]
    room = shutil.get_terminal_size((160, 0)).columns
    layouts = ([_wrapped(column, width) for column in cells] for width in _CELL_WIDTHS)
    columns = next((layout for layout in layouts if _span(layout) <= room), None)
    if columns is None:
        columns = [_wrapped(column, _LONGEST_RANGE) for column in cells]
    first, *rest = columns
    while rest:
        block = [first, rest.pop(0)]
        while rest and _span([*block, rest[0]]) <= room:
            block.append(rest.pop(0))
        _print_columns(block, flush_right)


def _wrapped(column: Sequence[TextCell], width: int | None) -> Column:
    """A range and its verdict stay on one line, and the other cells may use the room that this takes."""
    if width is not None:
        asides = max((cell_len(cell.aside) + len("()") for cell in column[1:]), default=0)
        width = max(width, min(asides, _LONGEST_RANGE))
    return [cell.lines(width) for cell in column]


def _width(column: Column) -> int:
    return max((cell_len(line) for cell in column for line in cell), default=0)


def _span(columns: Sequence[Column]) -> int:
    return sum(map(_width, columns)) + len(_GAP) * (len(columns) - 1)


def _print_columns(columns: Sequence[Column], flush_right: bool) -> None:
    widths = list(map(_width, columns))
    say()
    for index, row in enumerate(zip(*columns, strict=True)):
        for label, *figures in zip_longest(*row, fillvalue=""):
            padded = [set_cell_size(label, widths[0])]
            for figure, width in zip(figures, widths[1:], strict=True):
                padding = " " * (width - cell_len(figure))
                padded.append(padding + figure if flush_right else figure + padding)
            say(_GAP.join(padded).rstrip(), bold=not index)
        if not index:
            say(_GAP.join("-" * width for width in widths), dim=True)


def print_notes(notes: Iterable[str | None]) -> None:
    """A list, with each note once."""
    for note in dict.fromkeys(filter(None, notes)):
        print_paragraph(note, indent="- ")


def print_paragraph(text: str, indent: str = "", hanging: str | None = None, **style: Any) -> None:
    """Wrapped text. Its later lines start with `hanging`, or else under the end of `indent`."""
    width = min(shutil.get_terminal_size((100, 0)).columns, 100)
    later = hanging or " " * len(indent)
    say(
        textwrap.fill(text, width, initial_indent=indent, subsequent_indent=later, break_on_hyphens=False),
        **style,
    )
