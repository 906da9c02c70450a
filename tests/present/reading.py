"""Read a page back as plain text."""

from worksheet.pages.markup import markdown
from worksheet.present.kinds.choosing import page_for


def plain(page):
    return markdown(page).replace("\\", "").replace("**", "")


def said(sheet, result):
    return plain(page_for(sheet.stated, result))


def appendix_of(sheet, result):
    appendix = page_for(sheet.stated, result).appendix
    rows = [
        entries for table in appendix.tables for entries in (table.head, *(row.entries for row in table.rows))
    ]
    notes = [(note.lead, note.text) for topic in appendix.topics for note in topic.notes]
    return "\n".join(" ".join(map(str, parts)) for parts in [*rows, *notes])


def row(page, label):
    line = next(line for line in page.splitlines() if line.startswith(f"| {label}"))
    return line.strip("| ").split(" | ")[1:]
