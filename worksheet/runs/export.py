"""Write CSV that is safe to open in a spreadsheet and reads back to the same figures."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from worksheet.runs.cells import FORMULA_START, Cells, holds_byte
from worksheet.runs.columns import AMOUNTS, POSITIONS, RUN_COLUMNS, SCORES
from worksheet.runs.digests import digest, shown_task
from worksheet.runs.table import Table
from worksheet.runs.typed import series_cells

if TYPE_CHECKING:
    import pandas as pd

# A number, a letter or one word is kept. Anything longer may be a completion.
_SHORT_ANSWER = re.compile(r"[\w.+\-/]{1,16}")
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def export_csv(table: Table) -> bytes:
    """The run table's own columns, with no prompts or completions."""
    columns = {name: _exported(table, name) for name in RUN_COLUMNS if table.has(name) and name != "currency"}
    if table.cost_currency:
        columns["currency"] = pa.repeat(table.cost_currency, len(table))
    return _written(list(columns), list(columns.values()))


def safe_csv(frame: "pd.DataFrame") -> bytes:
    return _written(
        [str(name) for name in frame.columns], [series_cells(values) for _, values in frame.items()]
    )


def _exported(table: Table, name: str) -> Cells:
    scores = name in SCORES and table.is_numeric(name)
    # A rubric may have categories called `yes` or `correct`, which must stay words.
    if scores and name == "grade":
        scores = not any(label.isalpha() for label in table.labels(name).names)
    if scores or name in (*AMOUNTS, *POSITIONS, "passed", "selected"):
        return pa.array(table.numbers(name), from_pandas=True)
    codes, names = table.labels(name)
    if name == "answer":
        names = [answer if _SHORT_ANSWER.fullmatch(answer) else digest(answer) for answer in names]
    if name in ("task", "cluster"):
        names = [shown_task(task) for task in names]
    return pa.array(names, pa.string()).take(pa.array(codes, mask=np.less(codes, 0)))


def _written(names: list[str], columns: list[Cells]) -> bytes:
    safe = [_neutralised(column) for column in columns]
    header = _neutralised(pa.array(names, pa.string()))
    sink = pa.BufferOutputStream()
    _write_rows(pa.table([header[i : i + 1] for i in range(len(names))], names=names), sink)
    _write_rows(pa.table(safe, names=names), sink)
    return bytes(sink.getvalue())


def _write_rows(table: Any, sink: Any) -> None:
    # Arrow quotes all text or none. A semicolon or tab ends a cell in some spreadsheets.
    texts = [column for column in table.columns if column.type == pa.string()]
    quote = any(holds_byte(column, character) for column in texts for character in ',;"\t\r\n')
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    pyarrow.csv.write_csv(table, sink, options)


def _neutralised(column: Cells) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not pa.types.is_string(column.type) and not pa.types.is_large_string(column.type):
        return column
    texts = column.cast(pa.string())
    runs = pc.match_substring_regex(texts, f"^{FORMULA_START}")
    if not pc.any(runs).as_py():
        return texts
    runs = pc.and_not(runs, pc.match_substring_regex(texts, _NEGATIVE_NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
