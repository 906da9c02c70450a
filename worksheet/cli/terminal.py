"""A page as plain text. What it says comes whole from `present`."""

from collections.abc import Iterable, Sequence

from worksheet.cli.common import say
from worksheet.cli.layout import TextCell, print_notes, print_paragraph, print_table
from worksheet.present.content import Entry, Note, Page, PageTable, TopBlock, Topic, joined

_COLOURS = {"good": "green", "caution": "yellow", "bad": "red"}


def show_page(page: Page) -> None:
    """All but the charts, the findings, which follow with their places, and what only repeats the worksheet."""
    if page.top:
        _top_block(page.top)
    said: set[str] = set()
    for part in (page, page.appendix):
        for table in part.tables:
            _table(table)
        _topics(part.topics, said)


def _top_block(top: TopBlock) -> None:
    print_paragraph(top.headline, bold=True, fg=_COLOURS.get(top.tone))
    if top.lede:
        print_paragraph(top.lede)
    if top.figures:
        say()
    for figure in top.figures:
        text = joined(f"{figure.label}: {figure.text}", figure.aside and f"({figure.aside})")
        print_paragraph(text, indent="  ", hanging="    ")
    if top.notes:
        say()
    for note in top.notes:
        print_paragraph(_text(note))


def _table(table: PageTable) -> None:
    def cells(entries: Sequence[Entry]) -> list[TextCell]:
        return [TextCell(entry.text, entry.small_print) for entry in entries]

    print_table(cells(table.head), [cells(row.entries) for row in table.rows], flush_right=table.is_sum)
    if table.caption:
        print_paragraph(table.caption, dim=True)


def _topics(topics: Iterable[Topic], said: set[str]) -> None:
    for topic in topics:
        texts = [_text(note) for note in topic.notes if not note.restated]
        if new := [text for text in texts if text not in said]:
            say()
            say(topic.title, bold=True)
            print_notes(new)
            said.update(new)


def _text(note: Note) -> str:
    return joined(note.lead, note.text)
