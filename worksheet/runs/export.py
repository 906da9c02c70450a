"""Write CSV that is safe to open in a spreadsheet and reads back to the same figures."""

import re
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from worksheet.patterns import regex
from worksheet.runs.carried import carried_columns
from worksheet.runs.cells import FORMULA_START, Cells, from_labels, from_numbers, holds_byte, repeated
from worksheet.runs.columns import AMOUNTS, CANNOT_PASS, POSITIONS, RUN_COLUMNS, SCORES, TOKENS, is_id
from worksheet.runs.digests import digest, shown_task
from worksheet.runs.table import Table
from worksheet.runs.usual import token_kind

if TYPE_CHECKING:
    import pandas as pd

# A number, a letter or one word is kept. Anything longer may be a completion.
_SHORT_ANSWER = regex(r"[\w.+\-/]{1,16}")
_CONTROL = regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Without these, a table would be priced or paired otherwise than the data that it came from.
_ALSO_KEPT = ("calls", "service_tier", "benchmark", "fingerprint", CANNOT_PASS)
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def export_csv(table: Table) -> bytes:
    """The run table's own columns and its usage, with no prompts or completions."""
    names = dict.fromkeys([*RUN_COLUMNS, *_ALSO_KEPT, *table.other_usage])
    columns = {name: _exported(table, name) for name in names if table.has(name) and name != "currency"}
    columns |= _of_every_row(table)
    return safe_csv(pa.table(columns))


def export_frame(table: Table) -> "pd.DataFrame":
    """Every column, ours first: numbers where all the cells are numbers, and otherwise text."""
    names = [name for name in RUN_COLUMNS if name in table.columns]
    names += [name for name in table.columns if name not in RUN_COLUMNS and not _is_counted(table, name)]
    columns = {}
    for name in names:
        if _is_figure(table, name):
            columns[name] = from_numbers(table.numbers(name))
        else:
            columns[name] = from_labels(*table.labels(name))
    frame: pd.DataFrame = pa.table(columns | _of_every_row(table)).to_pandas()
    return frame


def _is_counted(table: Table, name: str) -> bool:
    """Whether a provider's count is in ours already. Kept beside it, it would be added again when read."""
    return token_kind(name) in TOKENS and name not in table.other_usage


def _of_every_row(table: Table) -> dict[str, Cells]:
    texts = {"currency": table.cost_currency} | carried_columns(table)
    return {name: repeated(text, len(table)) for name, text in texts.items() if text}


def _is_figure(table: Table, name: str) -> bool:
    if name in (*AMOUNTS, *POSITIONS, "passed", "selected"):
        return True
    is_name = (name in RUN_COLUMNS and name not in SCORES) or name in ("fingerprint", "benchmark")
    if is_name or is_id(name) or not table.is_numeric(name):
        return False
    if name == "selector_score":
        return True
    # A rubric may have categories called `yes` or `correct`, which must stay words.
    words = {label for label in table.labels(name).names if label.isalpha()}
    return not words or (name != "grade" and words <= {"true", "false"})


def _exported(table: Table, name: str) -> Cells:
    if _is_figure(table, name):
        return from_numbers(table.numbers(name))
    codes, typed = table.labels(name)
    names = list(typed)
    if name == "answer":
        names = [answer if _SHORT_ANSWER.fullmatch(answer) else digest(answer) for answer in names]
    if name in ("task", "cluster"):
        names = [shown_task(task) for task in names]
    return from_labels(codes, names)


def safe_csv(table: Any) -> bytes:
    """An Arrow table as CSV in which no text is a formula or holds a control character."""
    names = table.column_names
    safe = [_neutralised(column) for column in table.columns]
    header = _neutralised(pa.array(names, pa.string()))
    sink = pa.BufferOutputStream()
    _write_rows(pa.table([header[i : i + 1] for i in range(len(names))], names=names), sink)
    _write_rows(pa.table(safe, names=names), sink)
    return bytes(sink.getvalue())


def _write_rows(table: Any, sink: Any) -> None:
    # Arrow quotes all text or none. A semicolon ends a cell in some spreadsheets.
    texts = [column for column in table.columns if column.type == pa.string()]
    quote = any(holds_byte(column, character) for column in texts for character in ',;"')
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none")
    pyarrow.csv.write_csv(table, sink, options)


def _without_controls(texts: Cells) -> Cells:
    """Each control character is spelt out, as in `\\x1b`, so that names that differed still differ."""
    if not pc.any(pc.match_substring_regex(texts, _CONTROL.pattern)).as_py():
        return texts
    spelt = [text and _CONTROL.sub(_spelt_out, text) for text in texts.to_pylist()]
    return pa.chunked_array([pa.array(spelt, pa.string())])


def _spelt_out(control: re.Match[str]) -> str:
    return control[0].encode("unicode_escape").decode()


def _neutralised(column: Cells) -> Cells:
    if column.type != pa.string():
        return column
    texts = _without_controls(column)
    runs = pc.match_substring_regex(texts, f"^{FORMULA_START}")
    if not pc.any(runs).as_py():
        return texts
    runs = pc.and_not(runs, pc.match_substring_regex(texts, _NEGATIVE_NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
