"""Rows that are no attempts, though they would pass for them: totals, and a header that comes again."""

import re

import numpy as np

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.runs.batch import Batch
from worksheet.runs.numerals import Floats
from worksheet.runs.table import Table

_TOTAL = regex(
    r"((grand|sub) ?)?totals?:?|summe|gesamt|overall|(?-i:All|Mean|Average|AVERAGE)", re.IGNORECASE
)
_SUMMED = ("cost", "input_tokens", "output_tokens")
_BEYOND_CHANCE = 8  # one of fewer amounts may equal the sum of the others by luck
_ROUNDING = 0.005
_GLANCE = 100


def refuse_strays(table: Table) -> None:
    """Each would count as one more task, and a total would double the bill."""
    _refuse_second_header(table)
    _refuse_named_totals(table)
    for batch, start, end in table.spans():
        if batch.is_plain_table and len(batch) > _BEYOND_CHANCE:
            _refuse_unnamed_total(table, batch, start, end)


def _refuse_second_header(table: Table) -> None:
    """Files that are pasted together keep their headers, and the word `passed` reads as a pass."""
    has_own_costs = all("cost" in batch.columns and "cost" not in batch.joined for batch in table.batches)
    if has_own_costs and table.is_numeric("cost"):  # a header would have left a word among them
        return
    headings = {batch.heading("task") for batch in table.batches if batch.is_plain_table}
    for heading in filter(table.labels("task").names.__contains__, headings):
        for row in np.flatnonzero(table.rows_labelled("task", heading))[:_GLANCE].tolist():
            batch, position = table.batch_at(row)
            others = (name for name in batch.columns if name != "task" and name not in batch.repeated)
            if any(
                batch.columns[name][position].as_py() == batch.heading(name) != heading for name in others
            ):
                remedy = "Delete it. If the rows below are another system's, say so in a column `system`."
                raise WorksheetError(table.finding("bad-value", "This row repeats the header.", row, remedy))


def _refuse_named_totals(table: Table) -> None:
    """A total stands first or last. Any other row of the same name is then a subtotal."""
    codes, names = table.labels("task")
    ends = [row for _, start, end in table.spans() if start < end for row in (start, end - 1)]
    totals = [code for code in codes[ends] if code >= 0 and _TOTAL.fullmatch(names[code])]
    if totals:
        rows = np.flatnonzero(np.isin(codes, totals))
        remedy = "Delete the row or, if it is a task, rename it."
        raise WorksheetError(*table.bad_values("task", rows, "looks like a row of totals.", remedy))


def _refuse_unnamed_total(table: Table, batch: Batch, start: int, end: int) -> None:
    """Whatever it is called, and in whatever language, its figures give a total away."""
    for row, others in ((end - 1, slice(start, end - 1)), (start, slice(start + 1, end))):
        for name in filter(batch.columns.__contains__, (*_SUMMED, "passed")):
            values = table.parsed(name).values
            sums_up = _sums_up_verdicts if name == "passed" else _is_sum
            if sums_up(values[row], values[others]):
                problem = "sums up the other rows, so this looks like a row of totals."
                remedy = "Delete the row or, if it is a task, move it in among the others."
                raise WorksheetError(*table.bad_values(name, np.array([row]), problem, remedy))


def _is_sum(amount: float, others: Floats) -> bool:
    if not np.nansum(others[:_GLANCE]) <= amount * (1 + _ROUNDING):
        return False
    is_telling = np.count_nonzero(others > 0) >= _BEYOND_CHANCE
    return bool(is_telling and abs(np.nansum(others) - amount) <= _ROUNDING * amount)


def _sums_up_verdicts(figure: float, others: Floats) -> bool:
    """Whether it is the count of the others' passes, or their rate as a share or a percentage."""
    if figure in (0, 1) or np.isnan(figure) or not np.isin(others, (0, 1)).all():
        return False
    rate = others.mean()
    return bool(figure == others.sum() or min(abs(figure - rate), abs(figure / 100 - rate)) <= _ROUNDING)
