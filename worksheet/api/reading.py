"""Run data as a DataFrame, as the run table, and as the worksheet that it implies."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from worksheet import runs as readers
from worksheet.api.arguments import FilePath, RunData, named_runs, path_argument
from worksheet.files import write_whole
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.runs.export import export_csv, export_frame
from worksheet.runs.sources import Progress

if TYPE_CHECKING:
    import pandas as pd

    from worksheet.starting.starting_point import StartingPoint


class Imported(Struct, frozen=True):
    """What `import_runs` wrote, and what it found on the way."""

    output: Path
    rows: int
    findings: list[Finding]


def read_runs(runs: RunData, *, progress: Progress | None = None, **options: Any) -> "pd.DataFrame":
    """Any run data as a DataFrame, with its scores and metadata. `options` are the keys of `runs:`."""
    return export_frame(_table(runs, options, progress))


def import_runs(
    runs: RunData, output: FilePath, *, force: bool = False, progress: Progress | None = None, **options: Any
) -> Imported:
    """Write the run table as CSV, with no prompts or completions. Only `force` replaces a file."""
    path = path_argument("output", output)
    if path.suffix.lower() != ".csv":
        remedy = "End the output's name in .csv."
        raise WorksheetError(finding("unwritable", "The run table is CSV.", str(path), remedy=remedy))
    table = _table(runs, options, progress)
    write_whole(path, export_csv(table), inputs=[file.path for file in table.files], force=force)
    return Imported(path, len(table), table.findings)


def starting_point_for(
    runs: Sequence[Path], folder: Path, *, list_prices: bool, progress: Progress | None, **options: Any
) -> "StartingPoint":
    """What this run data shows of a worksheet that is to be saved in `folder`."""
    from worksheet.starting.first_look import first_look
    from worksheet.starting.starting_point import starting_point

    source, _ = named_runs(runs, options)
    look = first_look(source, Path(), progress=progress)
    return starting_point(look, folder, datetime.date.today() if list_prices else None)


def _table(runs: RunData, options: dict[str, Any], progress: Progress | None) -> readers.Table:
    source, frame = named_runs(runs, options)
    if frame is None:
        return readers.read_runs(source, Path(), progress=progress)
    return readers.table_from_frame(frame, source)
