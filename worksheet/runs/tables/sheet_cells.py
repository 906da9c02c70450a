"""One sheet of a workbook as rows, with each cell as the spreadsheet shows it."""

import datetime
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from python_calamine import CellError

from worksheet.records import replace
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.cells import as_typed, from_values
from worksheet.runs.columns import HEADER_ROWS, IDS, POSITIONS, column_name, mapped_columns, meant_for
from worksheet.runs.source_file import SourceFile
from worksheet.runs.tables.headers import find_header, title_of
from worksheet.runs.tables.workbook_marks import MOST_CELLS, Mark
from worksheet.runs.units import unit_size
from worksheet.schema.source import RunSource

CellRange = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cells, from 0


class _Uncalculated:
    """A formula whose result the workbook does not hold."""

    def __str__(self) -> str:
        return "a formula with no result"


class Fault(Struct, frozen=True):
    """The first cell of a column that holds no value though it should. It matters if the column is used."""

    column: str
    line: int
    cause: str
    remedy: str


def read_sheet(
    file: SourceFile, sheet: Any, marks: list[Mark], merged: Callable[[], list[CellRange]], source: RunSource
) -> tuple[Batch, list[Fault]]:
    """The rows under a sheet's header, and the faults among them."""
    file.check_shape(sheet.height, sheet.width, MOST_CELLS)
    rows = sheet.to_python(preserve_errors=True)
    top, left = sheet.start
    for mark in marks:
        if 0 <= mark.row - top < sheet.height and 0 <= mark.column - left < sheet.width:
            row = rows[mark.row - top]
            row[mark.column - left] = _marked(row[mark.column - left], mark)
    position, names = find_header(rows[:HEADER_ROWS], source)
    header_line = top + position + 1
    columns, faults = [], []
    for column, (name, (_, *cells)) in enumerate(zip(names, zip(*rows[position:], strict=True), strict=True)):
        if "" in cells and _holds_names(name, source):
            _fill_merged(cells, header_line, left + column, merged())
        kinds = set(map(type, cells))
        if kinds & {CellError, _Uncalculated}:
            faults.append(_first_fault(name, cells, header_line))
            cells = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        if kinds & {datetime.time, datetime.timedelta}:
            cells = _durations(name, cells)
        columns.append((name, from_values([None if cell == "" else cell for cell in cells])))
    batch = Batch.of(file, columns, len(rows) - position - 1)
    batch = replace(batch, title=title_of(rows[:position]))
    return replace(batch, header_line=header_line, line_of=lambda row: header_line + 1 + row), faults


def _holds_names(header: str, source: RunSource) -> bool:
    """A name that spans several rows is that of each, whereas a cost that does is not."""
    naming = (*IDS, *POSITIONS)
    stated = {ours: theirs for ours, theirs in source.columns.items() if column_name(ours) in naming}
    return not header.strip() or meant_for(header) in naming or column_name(header) in mapped_columns(stated)


def _fill_merged(cells: list[Any], first_row: int, column: int, merged: list[CellRange]) -> None:
    """Copy each merged cell's value, which the file keeps only in its top row, to its other rows."""
    for (top, left), (bottom, _) in merged:
        if left == column and top >= first_row:
            for row in range(top - first_row + 1, min(bottom - first_row + 1, len(cells))):
                cells[row] = cells[top - first_row]


def _marked(cell: object, mark: Mark) -> object:
    if mark.is_uncalculated:
        return _Uncalculated()
    if type(cell) in (int, float):
        return f"{mark.currency}{as_typed(cell)}"
    return cell


def _first_fault(name: str, cells: list[Any], header_line: int) -> Fault:
    row = next(row for row, cell in enumerate(cells) if isinstance(cell, CellError | _Uncalculated))
    if isinstance(cells[row], CellError):
        cause = f"{quoted(name)} holds the error {quoted(cells[row].value)}."
        remedy = "Correct the cell, or leave it blank if its value is not known."
    else:
        cause = f"{quoted(name)} holds formulas that were never calculated, so the file lacks their results."
        remedy = "Open the workbook in a spreadsheet, recalculate every cell, and save it."
    return Fault(column_name(name), header_line + 1 + row, cause, remedy)


def _durations(name: str, cells: list[Any]) -> list[Any]:
    """Times as numbers, in the unit that the column's name states, or else in seconds."""
    seconds = [_seconds(cell) for cell in cells]
    known = [each for each in seconds if each is not None]
    # A spreadsheet takes a typed `1:30` for an hour and a half. As text, such a column is refused if used.
    if max(known) >= 3600 and not any(each % 60 for each in known):
        return [cell if each is None else str(cell) for cell, each in zip(cells, seconds, strict=True)]
    unit = float(unit_size(column_name(name), "seconds"))
    return [cell if each is None else each / unit for cell, each in zip(cells, seconds, strict=True)]


def _seconds(cell: object) -> float | None:
    if isinstance(cell, datetime.time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    return None
