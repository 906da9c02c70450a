"""The per-task rows as a file."""

from pathlib import Path

from worksheet.evidence.seal import write_sealed, write_sealed_csv
from worksheet.findings import WorksheetError, finding
from worksheet.results.evaluation import Evaluation
from worksheet.runs import safe_csv
from worksheet.spreadsheet import MOST_ROWS, workbook_bytes

_AS_CSV = (".csv", ".txt", "")


def write_tasks(result: Evaluation, path: Path, *, force: bool) -> None:
    """Write CSV or a workbook, by the path's suffix."""
    tasks, suffix = result.task_rows(), path.suffix.lower()
    if suffix in _AS_CSV:
        write_sealed_csv(path, safe_csv(tasks), inputs=result.inputs, force=force)
        return
    if suffix != ".xlsx":
        cause, remedy = "No list of tasks has this suffix.", "End the name in .csv or .xlsx."
        raise WorksheetError(finding("unwritable", cause, str(path), remedy=remedy))
    if tasks.num_rows >= MOST_ROWS:
        cause = f"There are {tasks.num_rows:,} rows, and a workbook holds {MOST_ROWS - 1:,}."
        raise WorksheetError(finding("too-large", cause, str(path), remedy="End the name in .csv."))
    from worksheet.present.workbook.tasks import task_list_tab

    content = workbook_bytes([task_list_tab(tasks, result.currency)])
    write_sealed(path, content, "xlsx", inputs=result.inputs, force=force)
