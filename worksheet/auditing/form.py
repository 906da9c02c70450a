"""The drawn answers as a form: what a person needs to find and judge each, and nothing of the grader's."""

import datetime
import io
import re
from collections.abc import Sequence

import numpy as np

from worksheet.auditing.drawing import Deliverable
from worksheet.display import printable
from worksheet.runs import Table
from worksheet.runs.digests import shown_task
from worksheet.stats.arrays import Ints

Form = dict[str, list[str]]  # each column's cells

# Only columns that are known to hold the exchange, or to point to it, are shown. Any other may hint at the verdict.
_WORTH_READING = re.compile(
    r"((metadata|inputs?|outputs?|vars|data)\.)?"
    r"(id|url|link|(trace|response|request|conversation|session|ticket|run)_(id|url)|question|problem|prompt|query|"
    r"input|context|((model|final|generated)_)?(answer|response|output)(_text)?|completion|reply|prediction|"
    r"(reference|expected|gold)(_answer|_output)?|target|ground_truth)"
)
_WIDEST_COLUMN = 60  # characters


def form_for(answers: Deliverable, drawn: Ints, table_names: Sequence[str]) -> Form:
    """One row for each drawn answer. With several tables, `data` gives each row's by its name."""
    named = len(answers.tables) > 1
    rows = []
    for answer in drawn.tolist():
        table = int(answers.table[answer])
        row = {"data": table_names[table]} if named else {}
        rows.append(row | _row(answers.tables[table], int(answers.row[answer]), int(answers.place[answer])))
    names = list(dict.fromkeys(name for row in rows for name, cell in row.items() if cell))
    if not answers.place.any() and not any(table.has("attempt") for table in answers.tables):
        names.remove("attempt")
    names.sort(key=lambda name: name == "found_at")
    return {name: [row.get(name, "") for row in rows] for name in [*names, "audited"]}


def _row(table: Table, row: int, place: int) -> dict[str, str]:
    task = _text(table, "task", row)
    cells = {"task": shown_task(task), "system": _text(table, "system", row)}
    for name, unnumbered in ("repeat", ""), ("attempt", str(place + 1)):
        number = table.numbers(name)[row]
        cells[name] = unnumbered if np.isnan(number) else f"{number:.15g}"
    cells |= {name: _text(table, name, row) for name in table.columns if _WORTH_READING.fullmatch(name)}
    if cells["task"] != task and task not in cells.values():
        cells["task_text"] = task
    found = table.finding("bad-value", "", row)
    cells["found_at"] = " line ".join(str(part) for part in (found.file, found.line) if part)
    return cells


def _text(table: Table, name: str, row: int) -> str:
    codes, names = table.labels(name)
    return names[codes[row]] if codes[row] >= 0 else ""


def as_workbook(form: Form, criterion: str | None) -> bytes:
    """One sheet, in which every cell is text and `audited` offers yes or no."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties(
            {"created": datetime.datetime(2000, 1, 1)}
        )  # the same sample gives the same bytes
        sheet = book.add_worksheet("Sample")
        heading, text = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        to_fill = book.add_format({"bg_color": "#FFF8DC", "border": 1, "valign": "top"})
        for column, (name, cells) in enumerate(form.items()):
            sheet.set_column(column, column, min(max(map(len, [name, *cells])) + 2, _WIDEST_COLUMN))
            sheet.write_string(0, column, name, heading)
            for row, cell in enumerate(cells, 1):
                if name == "audited":
                    sheet.write_blank(row, column, None, to_fill)
                else:
                    sheet.write_string(row, column, printable(cell), text)
        last = len(form) - 1
        choice = {"validate": "list", "source": ["yes", "no"], "input_title": "Does the answer pass?"}
        choice["input_message"] = printable(criterion or "Choose yes or no.")[:255]  # Excel's limit
        sheet.data_validation(1, last, len(form["audited"]), last, choice)
        sheet.freeze_panes(1, 0)
    return content.getvalue()
