"""What a log says of all its rows, carried in two columns, so that an exported table is no easier to sign."""

from worksheet.findings import CODES, Finding, finding
from worksheet.records import replace
from worksheet.runs.batch import Batch
from worksheet.runs.table import Table

BLOCKERS, GRADER = "log_blockers", "log_grader"


def carried_columns(table: Table) -> dict[str, str]:
    """Each column that an export needs, with the text for all its cells."""
    columns = {}
    if codes := sorted({found.code for found in table.findings if found.level == "blocker"}):
        columns[BLOCKERS] = " ".join(codes)
    if table.model_graded:
        columns[GRADER] = "model"
    return columns


def with_carried(batch: Batch) -> Batch:
    """The batch, with what those columns say in place of the columns."""
    if BLOCKERS not in batch.columns and GRADER not in batch.columns:
        return batch
    codes = [code for code in CODES["blocker"] if code in _words(batch, BLOCKERS)]
    return replace(
        batch,
        columns={name: cells for name, cells in batch.columns.items() if name not in (BLOCKERS, GRADER)},
        findings=[*batch.findings, *(_blocker(batch, code) for code in codes)],
        model_graded="model" in _words(batch, GRADER),
    )


def _words(batch: Batch, column: str) -> set[str]:
    return {word for text in batch.texts(column).unique().to_pylist() if text for word in text.split()}


def _blocker(batch: Batch, code: str) -> Finding:
    cause = f"The data that this table was made from had the blocker `{code}`, as `{BLOCKERS}` records."
    remedy = "Run `worksheet compute` on that data to see why, mend it, and import it again."
    return finding(code, cause, batch.files[0].place or None, batch.header_line, remedy=remedy)
