"""Set figures against options: options across while they are few, and down when they are many."""

from collections.abc import Sequence

from worksheet.present.content import Entry, PageTable, TableRow
from worksheet.present.figures.entries import NOT_APPLICABLE
from worksheet.present.figures.rows import FigureRow
from worksheet.present.phrases import named
from worksheet.records import replace

MOST_ACROSS = 5
OPTION = Entry("Option")


def options_table(options: Sequence[Entry], figures: Sequence[FigureRow], caption: str = "") -> PageTable:
    """The table that compares options, in whichever direction has room for them."""
    short_names = [replace(option, text=named(option.text)) for option in options]
    gist = options_down(OPTION, short_names, [row for row in figures if row.key], caption)
    if len(options) > MOST_ACROSS:
        table = options_down(OPTION, options, [row for row in figures if not row.optional], caption)
        return replace(table, gist=gist)
    rows = []
    for row in _with_figures(figures):
        entries = [_placed(entry, option, row) for entry, option in zip(row.entries, options, strict=True)]
        rows.append(TableRow([replace(row.label, apart=row.apart), *entries], row.key, row.optional))
    return PageTable([OPTION, *options], rows, caption, options_across=True, gist=gist)


def options_down(
    corner: Entry, options: Sequence[Entry], figures: Sequence[FigureRow], caption: str = ""
) -> PageTable:
    """A row for each option, and a column for each figure."""
    columns = _with_figures(figures)
    rows = [
        TableRow([option, *(_placed(column.entries[at], option, column) for column in columns)])
        for at, option in enumerate(options)
    ]
    head = [corner, *(replace(column.label, apart=column.apart) for column in columns)]
    return PageTable(head, rows, caption)


def _with_figures(figures: Sequence[FigureRow]) -> list[FigureRow]:
    return [row for row in figures if any(entry != NOT_APPLICABLE for entry in row.entries)]


def _placed(entry: Entry, option: Entry, row: FigureRow) -> Entry:
    return replace(entry, chosen=option.chosen, apart=option.apart or row.apart)
