"""A page as plain text. What it says comes whole from `present`."""

from collections.abc import Iterable

from worksheet.cli.common import say
from worksheet.cli.layout import print_notes, print_paragraph, print_table
from worksheet.present.content import Note, Page, PageTable, TopBlock, Topic, joined
from worksheet.present.kinds import page_for
from worksheet.schema.result import Result
from worksheet.schema.worksheet import Worksheet


def show_result(result: Result, stated: Worksheet) -> None:
    """The sign-off, offers or plan page, whichever the result is for."""
    show_page(page_for(stated, result))


def show_page(page: Page) -> None:
    """All but the charts, the findings, which follow with their places, and what only repeats the worksheet."""
    if page.top:
        _top_block(page.top)
    for table in (*page.tables, *page.appendix.tables):
        _table(table)
    _topics([*page.topics, *page.appendix.topics])


def _top_block(top: TopBlock) -> None:
    print_paragraph(top.headline, bold=True)
    if top.lede:
        print_paragraph(top.lede)
    for figure in top.figures:
        print_paragraph(
            joined(f"{figure.label}: {figure.text}", figure.aside and f"({figure.aside})"), indent="  "
        )
    for note in top.notes:
        print_paragraph(_text(note))


def _table(table: PageTable) -> None:
    print_table(list(map(str, table.head)), [list(map(str, row.entries)) for row in table.rows])
    if table.caption:
        print_paragraph(table.caption, dim=True)


def _topics(topics: Iterable[Topic]) -> None:
    said: set[str] = set()
    for topic in topics:
        texts = [_text(note) for note in topic.notes if not note.restated]
        if new := [text for text in texts if text not in said]:
            say()
            say(topic.title, bold=True)
            print_notes(new)
            said.update(new)


def _text(note: Note) -> str:
    return joined(note.lead, note.text)
