"""The drawn answers as a form: what a person needs to find and judge each, and nothing of the grader's."""

from collections.abc import Sequence

import numpy as np

from worksheet.auditing.drawing import Deliverable
from worksheet.display import file_and_line, printable
from worksheet.patterns import regex
from worksheet.runs import Table
from worksheet.runs.digests import is_digest, shown_task
from worksheet.spreadsheet import Cell, Tab, workbook_bytes
from worksheet.stats.arrays import Ints

Form = dict[str, list[str]]  # each column's cells

# Only columns that are known to hold the exchange, or to point to it, are shown. Any other may hint at the verdict.
_WORTH_READING = regex(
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
    readable = {name: _text(table, name, row) for name in table.columns if _WORTH_READING.fullmatch(name)}
    cells |= {name: text for name, text in readable.items() if not is_digest(text)}
    if cells["task"] != task and task not in cells.values():
        cells["task_text"] = task
    cells["found_at"] = file_and_line(*table.place(row))
    return cells


def _text(table: Table, name: str, row: int) -> str:
    codes, names = table.labels(name)
    return names[codes[row]] if codes[row] >= 0 else ""


def as_workbook(form: Form, criterion: str | None) -> bytes:
    """One sheet, in which every cell is text and `audited` offers yes or no."""
    choice = {"validate": "list", "source": ["yes", "no"], "input_title": "Does the answer pass?"}
    choice["input_message"] = printable(criterion or "Choose yes or no.")[:255]  # Excel's limit

    def cell(name: str, text: str) -> Cell:
        if name == "audited":
            return Cell(None, {"bg_color": "#FFF8DC", "border": 1}, accepts=choice)
        return Cell(text, {"text_wrap": True, "bottom": 1, "bottom_color": "#D9DDE3"})

    columns = [
        [Cell(name, {"bold": True}), *(cell(name, text) for text in texts)] for name, texts in form.items()
    ]
    widths = [min(max(map(len, [name, *texts])) + 2, _WIDEST_COLUMN) for name, texts in form.items()]
    return workbook_bytes([Tab("Sample", widths, list(zip(*columns, strict=True)), frozen=(1, 0))])
