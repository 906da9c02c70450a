"""Read run data into the one table, and apply the worksheet's `runs:` keys to it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from worksheet.display import listing
from worksheet.findings import Finding, WorksheetError, did_you_mean, finding
from worksheet.runs import traces
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.checks import check_cells, currencies, may_be_runs, missing_columns
from worksheet.runs.columns import column_name
from worksheet.runs.formats import FORMATS, HARNESS_FORMATS, read_file
from worksheet.runs.paths import find_files
from worksheet.runs.source_file import NoRunData, NotRunData, SourceFile
from worksheet.runs.table import Table
from worksheet.runs.typed import frame_batch
from worksheet.schema.source import RunSource, Where

if TYPE_CHECKING:
    import pandas as pd

    from worksheet.runs.harnesses.log import Log
    from worksheet.runs.traces.recording import Recording

_MOST_ERRORS = 20


def read_runs(
    source: RunSource, folder: Path, *, progress: Callable[[int, int], None] | None = None
) -> Table:
    """Read every file that `source` names. `progress` is told how many of how many bytes are done."""
    if source.format not in (None, *FORMATS):
        hint = did_you_mean(str(source.format), FORMATS)
        message = f"{quoted(source.format)} is not a format.{hint} Use one of: {', '.join(FORMATS)}."
        raise WorksheetError(finding("unreadable", message))
    files = _all_files(source, folder)
    sizes = [file.path.stat().st_size if file.path.exists() else 0 for _, file in files]
    gathered, done, total = _Gathered(source), 0, sum(sizes)

    def advance(within_file: int) -> None:
        if progress:
            progress(done + within_file, total)

    for (typed, file), size in zip(files, sizes, strict=True):
        advance(0)
        gathered.read(typed, file, advance)
        done += size
    advance(0)
    return _checked_table(gathered.finish(), source)


def table_from_frame(frame: "pd.DataFrame", source: RunSource | None = None) -> Table:
    """The same cleaning, keys and checks for a DataFrame. `source.path` is not used."""
    source = source or RunSource(path=["DataFrame"])
    batch = frame_batch(frame)
    if not len(batch):
        raise NoRunData(finding("unreadable", "The DataFrame has no rows. Add one row for each attempt."))
    batch = batch.renamed(source.columns)
    if missing := missing_columns(batch, source):
        raise WorksheetError(*missing)
    return _checked_table([batch], source)


def _all_files(source: RunSource, folder: Path) -> list[tuple[str, SourceFile]]:
    """Each file once, with the typed path that led to it."""
    files: dict[Path, tuple[str, SourceFile]] = {}
    absent: list[Finding] = []
    for typed in source.path:
        try:
            for file in find_files(typed, folder):
                files.setdefault(Path(os.path.realpath(file.path)), (typed, file))
        except NoRunData as error:
            absent += error.findings
    if absent:
        raise (WorksheetError if files else NoRunData)(*absent)
    return list(files.values())


@dataclass
class _Gathered:
    """What the files have given so far. Other kinds of file are passed over, if each path gives rows."""

    source: RunSource
    batches: list[Batch] = field(default_factory=list)
    logs: "list[Log]" = field(default_factory=list)
    recordings: "list[Recording]" = field(default_factory=list)
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    passed_over: dict[str, list[WorksheetError]] = field(default_factory=dict)
    fruitful: set[str] = field(default_factory=set)

    def read(self, typed: str, file: SourceFile, advance: Callable[[int], None]) -> None:
        try:
            self._add(file, read_file(file, self.source, advance))
            self.fruitful.add(typed)
        except (NoRunData, NotRunData) as error:
            self.passed_over.setdefault(typed, []).append(error)
        except WorksheetError as error:
            self.errors += error.findings
            self.fruitful.add(typed)

    def _add(self, file: SourceFile, found: "list[Batch] | Log | Recording") -> None:
        if self.source.format in (*HARNESS_FORMATS, *traces.FORMATS) and file.format != self.source.format:
            raise file.other_kind(
                f"This is not {self.source.format} output. Remove `format:`, or correct it."
            )
        if file.format in traces.FORMATS:
            self.recordings.append(cast("Recording", found))
            return
        if not isinstance(found, list):
            self.logs.append(cast("Log", found))
            return
        batches = [self._with_columns(batch) for batch in found]
        if not any(map(len, batches)):
            raise file.no_rows()
        self.batches += filter(len, batches)

    def _with_columns(self, batch: Batch) -> Batch:
        try:
            batch = batch.renamed(self.source.columns)
            if missing := missing_columns(batch, self.source):
                raise WorksheetError(*missing)
        except WorksheetError as error:
            if may_be_runs(batch, self.source):
                message = f"This file was left out. {error.findings[0].message}"
                self.warnings.append(finding("partial-log", message, batch.files[0].name))
            raise NotRunData(*error.findings) from error
        return batch

    def finish(self) -> list[Batch]:
        barren = [errors for typed, errors in self.passed_over.items() if typed not in self.fruitful]
        reasons = [error for errors in barren for error in _most_telling(errors)]
        found = [*self.errors, *(reason for error in reasons for reason in error.findings)][:_MOST_ERRORS]
        if found:
            nothing_yet = not self.fruitful and all(isinstance(error, NoRunData) for error in reasons)
            raise (NoRunData if nothing_yet else WorksheetError)(*found)
        if self.logs:
            from worksheet.runs.harnesses.merge import merged

            self.batches.append(merged(self.logs, self.source).renamed(self.source.columns))
        if self.recordings:
            from worksheet.runs.traces.rows import trace_batch

            batch = trace_batch(self.recordings, self.source).renamed(self.source.columns)
            if missing := missing_columns(batch, self.source):
                raise WorksheetError(*missing)
            self.batches.append(batch.numbered())
        first, *rest = self.batches
        return [replace(first, findings=[*first.findings, *self.warnings]), *rest]


def _most_telling(errors: list[WorksheetError]) -> list[WorksheetError]:
    """Why a path gave no rows: an empty table if there is one, else a table's missing columns."""
    empty = [error for error in errors if isinstance(error, NoRunData)]
    tables = [error for error in errors if error.findings[0].code == "missing-column"]
    return [*(empty or tables or errors)][:3]


def _checked_table(batches: list[Batch], source: RunSource) -> Table:
    table = Table(batches, source)
    if source.where:
        keep = np.split(_kept_rows(table, source.where), np.cumsum([len(batch) for batch in batches]))
        table = Table([batch.keeping(rows) for batch, rows in zip(batches, keep, strict=False)], source)
    check_cells(table)
    table.cost_currency = next(iter(currencies(table)), None)
    return table


def _kept_rows(table: Table, where: Where) -> NDArray[np.bool_]:
    first = table.batches[0]
    if absent := [column_name(name) for name in where if not table.has(name)]:
        raise WorksheetError(first.lacks(absent, "Correct it under `where:`."))
    matches = table.matches(where)
    if len(undecided := np.flatnonzero(np.isnan(matches))):
        row = int(undecided[0])
        name = next(name for name in where if np.isnan(table.matches({name: where[name]})[row]))
        more = f" and {len(undecided) - 1:,} more" if len(undecided) > 1 else ""
        message = (
            f"{quoted(name)} is blank on this row{more}, so `where:` can neither keep nor drop it. "
            f"Fill it in, or add `fill: {{{column_name(name)}: VALUE}}` under `runs:`."
        )
        raise WorksheetError(table.finding("bad-value", message, row))
    if not matches.any():
        held = [
            f"{quoted(name)} holds {listing(map(quoted, table.labels(name).names[:999]))}" for name in where
        ]
        message = f"`where:` keeps no rows: {'; '.join(held)}. Correct its values."
        raise WorksheetError(finding("bad-value", message, first.files[0].name or None))
    return np.asarray(matches == 1)
