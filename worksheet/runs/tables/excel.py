"""Excel and OpenDocument workbooks: which sheets hold the run, and what is said of the others."""

import io
import re
from functools import cache, partial
from pathlib import PurePath

from msgspec import Struct
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from worksheet.display import listing
from worksheet.findings import Finding, WorksheetError, did_you_mean, finding
from worksheet.patterns import regex
from worksheet.records import replace
from worksheet.runs.accounting import may_be_runs
from worksheet.runs.asking import typed
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.cells import as_text, repeated
from worksheet.runs.columns import column_name, known_names, meant_for, named_columns
from worksheet.runs.naming import is_run_table
from worksheet.runs.source_file import SourceFile
from worksheet.runs.tables.sheet_cells import CellRange, Fault, read_sheet
from worksheet.runs.tables.workbook_marks import Mark
from worksheet.schema.result import LeftOut, ReadAs
from worksheet.schema.source import RunSource, names_in

_SUMMARY = regex(r"summary|total|overview|dashboard|pivot", re.IGNORECASE)


class _Sheet(Struct, frozen=True, eq=False):
    name: str
    batch: Batch
    faults: list[Fault]
    is_hidden: bool

    def columns_for(self, ours: str) -> list[str]:
        return [name for name in self.batch.columns if meant_for(name) == ours]

    def values(self, column: str) -> set[str]:
        return set(as_text(self.batch.columns[column]).unique().to_pylist())


def read_workbook(
    file: SourceFile, content: bytes, marks: dict[str, list[Mark]], source: RunSource
) -> list[Batch]:
    """A batch for each sheet of run data. Each other sheet is ignored by name, mentioned, or a blocker."""
    file.format = "excel"
    sheets = _sheets(file, content, marks, source)
    left_out = []
    for sheet in list(sheets):
        if entry := _naming(sheet, source.ignore):
            sheets.remove(sheet)
            what = f"The sheet {quoted(sheet.name)} of {file.name}"
            left_out.append(LeftOut(what=what, why=f"ignore: {entry}", rows=len(sheet.batch)))
    used = _run_sheets(file, sheets, source)
    _check_faults(used, source)
    joined = [path for join in source.join for path in join.path]
    others = [sheet for sheet in sheets if sheet not in used and not _naming(sheet, joined)]
    doubted = [sheet for sheet in others if _may_hold_runs(sheet, source)]
    batches, read_as = _named_by_sheet(used, source)
    if unread := [quoted(sheet.name) for sheet in others if sheet not in doubted]:
        text = f"In {file.name}, no run data was found on {listing(unread, 8)}."
        read_as.append(ReadAs(key="ignore", text=text))
    findings = [_unaccounted(sheet) for sheet in doubted]
    first, *rest = sorted(batches, key=lambda batch: not len(batch))
    return [replace(first, findings=findings, left_out=left_out, read_as=read_as), *rest]


def _sheets(
    file: SourceFile, content: bytes, marks: dict[str, list[Mark]], source: RunSource
) -> list[_Sheet]:
    """Every sheet that holds something, or the one that the path names after `#`."""
    sheets = []
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        listed = [about for about in workbook.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        for about in listed:
            if file.sheet and file.sheet.casefold() != about.name.casefold():
                continue
            cells = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if cells.height:
                own_file = replace(file, sheet=about.name if len(listed) > 1 else "")
                merged = cache(partial(_merged_ranges, workbook, about.name))
                batch, faults = read_sheet(own_file, cells, marks.get(about.name, []), merged, source)
                is_hidden = about.visible != SheetVisibleEnum.Visible and not file.sheet
                sheets.append(_Sheet(about.name, batch, faults, is_hidden))
    except CalamineError as error:
        raise file.damaged("it is not a whole workbook, or it has a password") from error
    if file.sheet and not sheets:
        names = [about.name for about in listed]
        cause = f"There is no such sheet, or it is empty.{did_you_mean(file.sheet, names)}"
        raise file.error(cause, remedy=f"After `#`, name {listing(map(quoted, names), 12, 'or')}.")
    return sheets


def _merged_ranges(workbook: CalamineWorkbook, name: str) -> list[CellRange]:
    """This reads the sheet again, so it is asked for only where a name is blank."""
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        return []


def _naming(sheet: _Sheet, entries: list[str]) -> str | None:
    """The entry that names this sheet, as `Sheet` or as `book.xlsx#Sheet`."""
    place = f"{sheet.batch.files[0].path.name}#{sheet.name}"
    for entry in entries:
        if entry.casefold() == sheet.name.casefold() or PurePath(entry).name.casefold() == place.casefold():
            return entry
    return None


def _run_sheets(file: SourceFile, sheets: list[_Sheet], source: RunSource) -> list[_Sheet]:
    """The sheets with the columns of a run. Failing that, the likeliest, so that an error speaks of it."""
    shown = [sheet for sheet in sheets if not sheet.is_hidden]
    if not shown:
        raise file.other_kind("This workbook is empty.", remedy="Add a header, and one row for each attempt.")
    if tables := [sheet for sheet in shown if is_run_table(sheet.batch, source)]:
        return tables
    likeliest = max(shown, key=lambda sheet: _likelihood(sheet, source))
    return [sheet for sheet in shown if sheet.batch.columns.keys() == likeliest.batch.columns.keys()]


def _likelihood(sheet: _Sheet, source: RunSource) -> tuple[bool, int, int]:
    return not _SUMMARY.search(sheet.name), known_names(sheet.batch.columns, source), len(sheet.batch)


def _check_faults(sheets: list[_Sheet], source: RunSource) -> None:
    """A fault in any other column stays there as text, which is refused wherever a number is needed."""
    named, ignored = named_columns(source), set(map(column_name, source.ignore))
    findings = [
        finding("bad-value", fault.cause, sheet.batch.files[0].place, fault.line, remedy=fault.remedy)
        for sheet in sheets
        for fault in sheet.faults
        if fault.column in named or (meant_for(fault.column) and fault.column not in ignored)
    ]
    if findings:
        raise WorksheetError(*findings)


def _may_hold_runs(sheet: _Sheet, source: RunSource) -> bool:
    is_summary = _SUMMARY.search(sheet.name) and not sheet.columns_for("task")
    if is_summary or not len(sheet.batch):
        return False
    return is_run_table(sheet.batch, source) or may_be_runs(sheet.batch, source)


def _unaccounted(sheet: _Sheet) -> Finding:
    if sheet.is_hidden:
        cause, mend = "This sheet looks like run data, but it is hidden.", "Unhide it"
    else:
        cause, mend = "This sheet looks like run data, but its columns differ.", "Give it the same header"
    keys = {"ignore": [sheet.name]}
    remedy = f"{mend} or, if it is no part of the run, add {typed(keys)} under `runs:`."
    place = sheet.batch.files[0].place
    return finding("unaccounted", f"{cause} It was not read.", place, remedy=remedy, suggested=[keys])


def _named_by_sheet(sheets: list[_Sheet], source: RunSource) -> tuple[list[Batch], list[ReadAs]]:
    """Sheets that answer the same tasks are systems. Sheets with tasks of their own are parts of one run."""
    filled = [sheet for sheet in sheets if len(sheet.batch)]
    columns = []
    read_as = []
    if len(filled) > 1 or "sheet" in named_columns(source):
        columns.append("sheet")
    if len(filled) > 1 and "sheet" not in named_columns(source) - set(map(column_name, source.where)):
        names = listing((quoted(sheet.name) for sheet in filled), 8)
        if _are_systems(filled, source):
            columns.append("system")
            read_as.append(ReadAs(key="columns", text=f"Each of the sheets {names} is a system."))
        else:
            read_as.append(ReadAs(key="columns", text=f"The sheets {names} are read as one table."))
    batches = []
    for sheet in sheets:
        name = repeated(sheet.name, len(sheet.batch))
        batches.append(replace(sheet.batch, columns=dict.fromkeys(columns, name) | sheet.batch.columns))
    return batches, read_as


def _are_systems(sheets: list[_Sheet], source: RunSource) -> bool:
    if source.systems or "system" in source.columns:
        return False
    for sheet in sheets:
        if "stage" in sheet.batch.columns or sheet.columns_for("system"):
            return False
        if any(len(sheet.values(column)) > 1 for column in sheet.columns_for("model")):
            return False
    tasks = [_tasks(sheet, source) for sheet in sheets]
    return sum(map(len, tasks)) > len(set().union(*tasks))


def _tasks(sheet: _Sheet, source: RunSource) -> set[tuple[str, ...]]:
    """The sheet's tasks, each with its attempt's number if it has one, as far as the header shows them."""
    mapped = names_in(source.columns.get("task", []))
    names = [column_name(name) for name in mapped] or sheet.columns_for("task")[:1]
    names += [*sheet.columns_for("attempt"), *sheet.columns_for("repeat")]
    columns = [
        as_text(sheet.batch.columns[name]).to_pylist() for name in names if name in sheet.batch.columns
    ]
    return set(zip(*columns, strict=True))
