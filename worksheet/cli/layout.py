"""Plain text that fits the terminal: tables, paragraphs and lists."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from worksheet.cli.common import say
from worksheet.display import printable

NONE = "–"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Columns with nothing in them are left out, and those that do not fit the terminal continue below."""
    columns = [
        [" ".join(printable(cell).split()) for cell in column] for column in zip(header, *rows, strict=True)
    ]
    first, *rest = [
        _aligned(column, left=not index)
        for index, column in enumerate(columns)
        if not index or set(column[1:]) - {NONE}
    ]
    room = shutil.get_terminal_size((160, 0)).columns
    while rest:
        block = [first, rest.pop(0)]
        while rest and sum(cell_len(column[0]) + 2 for column in [*block, rest[0]]) <= room + 2:
            block.append(rest.pop(0))
        say()
        for index, cells in enumerate(zip(*block, strict=True)):
            say("  ".join(cells), bold=not index)


def _aligned(column: list[str], *, left: bool) -> list[str]:
    width = max(map(cell_len, column))
    return [set_cell_size(cell, width) if left else " " * (width - cell_len(cell)) + cell for cell in column]


def print_notes(notes: Iterable[str | None]) -> None:
    """A list, with each note once."""
    for note in dict.fromkeys(filter(None, notes)):
        print_paragraph(note, indent="- ")


def print_paragraph(text: str, indent: str = "", **style: Any) -> None:
    width = min(shutil.get_terminal_size((100, 0)).columns, 100)
    say(
        textwrap.fill(
            text, width, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False
        ),
        **style,
    )
