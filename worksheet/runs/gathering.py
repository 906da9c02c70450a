"""Read the files of one source into batches under our names, and account for those that give no rows."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from msgspec import Struct, field

from worksheet.findings import Finding, WorksheetError, did_you_mean, finding
from worksheet.runs import traces
from worksheet.runs.accounting import ignoring, left_out, may_be_runs, starts_like_runs, unaccounted
from worksheet.runs.batch import Batch, Note, quoted
from worksheet.runs.columns import known_names
from worksheet.runs.formats import FORMATS, HARNESS_FORMATS, read_file
from worksheet.runs.in_use import InUse
from worksheet.runs.naming import named, prepared
from worksheet.runs.paths import Kind, find_files
from worksheet.runs.source_file import NoRunData, NotRunData, SourceFile, UnknownFormat
from worksheet.runs.tables.typed import frame_batch
from worksheet.schema.source import RunSource

if TYPE_CHECKING:
    import pandas as pd

    from worksheet.runs.harnesses.log import Log
    from worksheet.runs.traces.recording import TraceFile

Progress = Callable[[int, int], None]  # told how many of how many bytes are done
Naming = Callable[[Batch], list[Batch]]

_MOST_ERRORS = 20


class _FoundFile(Struct, frozen=True):
    typed: str  # the path that led to it
    file: SourceFile
    kind: Kind

    @property
    def identity(self) -> tuple[str, str]:
        return os.path.realpath(self.file.path), self.file.sheet

    @property
    def size(self) -> int:
        """A link that leads nowhere has none, and gets its error when it is read."""
        if not self.file.path.exists():
            return 0
        return self.file.path.stat().st_size


class Gatherer(Struct, frozen=True):
    """Where the paths start, and what else every source of one reading shares."""

    folder: Path
    frames: "Mapping[str, pd.DataFrame]"
    in_use: InUse
    progress: Progress | None

    def runs(self, source: RunSource) -> list[Batch]:
        """The rows of run data. A file in its folder that it joins is no part of them."""
        files = self._files(source)
        for join in source.join:
            try:
                joined = {found.identity for found in self._files(join.as_source())}
            except NoRunData as error:  # the runs exist, so this is no worksheet that awaits its data
                raise WorksheetError(*error.findings) from None
            files = [found for found in files if found.kind == "named" or found.identity not in joined]
        return self._batches(source, files, lambda batch: prepared(batch, source, self.in_use))

    def joined(self, source: RunSource) -> list[Batch]:
        """The rows of a join, which need no task or verdict."""
        try:
            return self._batches(source, self._files(source), lambda batch: named(batch, source, self.in_use))
        except NoRunData as error:
            raise WorksheetError(*error.findings) from None

    def columns(self, source: RunSource) -> set[str]:
        """The columns that any of the files has, before the source's keys rename them."""
        batches = self._batches(source, self._files(source), lambda batch: [batch])
        return {name for batch in batches for name in batch.columns}

    def _files(self, source: RunSource) -> list[_FoundFile]:
        files: dict[tuple[str, str], _FoundFile] = {}
        absent: list[Finding] = []
        for typed in source.path:
            if typed in self.frames:
                continue
            try:
                for file, kind in find_files(typed, self.folder, partial(starts_like_runs, source=source)):
                    found = _FoundFile(typed, file, kind)
                    if found.identity not in files or files[found.identity].kind == "stray":
                        files[found.identity] = found
            except NoRunData as error:
                absent += error.findings
        if absent and files:
            raise WorksheetError(*absent)
        if absent:
            raise NoRunData(*absent)
        return list(files.values())

    def _batches(self, source: RunSource, files: list[_FoundFile], naming: Naming) -> list[Batch]:
        if source.format not in (None, *FORMATS):
            cause = f"{quoted(source.format)} is not a format.{did_you_mean(str(source.format), FORMATS)}"
            raise WorksheetError(finding("unreadable", cause, remedy=f"Use one of: {', '.join(FORMATS)}."))
        gathered = _Gathered(source, naming)
        for typed in source.path:
            if typed in self.frames:
                gathered.add_frame(self.frames[typed])
        sizes = [found.size for found in files]
        done, total = 0, sum(sizes)

        def advance(within_file: int) -> None:
            if self.progress and total:
                self.progress(done + within_file, total)

        for found, size in zip(files, sizes, strict=True):
            advance(0)
            gathered.read(found, advance)
            done += size
        advance(0)
        return gathered.finish()


class _Gathered(Struct):
    """What the files have given so far. Other kinds of file are passed over, if each path gives rows."""

    source: RunSource
    naming: Naming
    batches: list[Batch] = []
    logs: "list[Log]" = []
    recordings: "list[TraceFile]" = []
    errors: list[Finding] = []
    notes: list[Note] = []
    doubts: dict[Path, Finding] = {}
    passed_over: dict[str, list[WorksheetError]] = {}
    fruitful: set[str] = field(default_factory=set)

    def add_frame(self, frame: "pd.DataFrame") -> None:
        batch = frame_batch(frame)
        if not len(batch):
            remedy = "Add one row for each attempt."
            raise NoRunData(finding("unreadable", "The DataFrame has no rows.", remedy=remedy))
        self.batches += self.naming(batch)

    def read(self, found: _FoundFile, advance: Callable[[int], None]) -> None:
        file = found.file
        if note := ignoring(file, found.typed, self.source):
            self.notes.append(note)
            return
        try:
            if found.kind == "stray":
                why = "Files with this ending are not read from a folder."
                self._doubt(file, why, "Unpack or export it as CSV or, if it is text, name it under `path:`.")
                raise file.unknown_format()
            self._add(file, read_file(file, self.source, advance))
            self.fruitful.add(found.typed)
        except (NoRunData, NotRunData) as error:
            if isinstance(error, UnknownFormat) and starts_like_runs(file, self.source):
                self._doubt(
                    file,
                    "It is in no format that we know.",
                    "Save it as a table with a row for each attempt.",
                )
            self.passed_over.setdefault(found.typed, []).append(error)
        except WorksheetError as error:
            self.errors += error.findings
            self.fruitful.add(found.typed)

    def finish(self) -> list[Batch]:
        self._raise_errors()
        if self.logs:
            from worksheet.runs.harnesses.merge import merged

            self.batches += self.naming(merged(self.logs, self.source))
        if self.recordings:
            from worksheet.runs.traces.merge import trace_batch

            self.batches += self.naming(trace_batch(self.recordings, self.source))
        if not self.batches:
            cause = "`ignore:` or `join:` takes every file that `path:` leads to."
            raise WorksheetError(finding("unreadable", cause, remedy="Correct one of them."))
        used = {file.path for log in self.logs for file in log.files}
        doubts = [doubt for path, doubt in self.doubts.items() if path not in used]
        for batch in self.batches:
            for file in batch.files:
                if file.name:  # a streamed file is hashed now, and not when a page is made
                    file.digest()
        return [*self.batches[:-1], self.batches[-1].noting(*self.notes, *doubts)]

    def _add(self, file: SourceFile, read: "list[Batch] | Log | TraceFile") -> None:
        wanted = self.source.format
        if wanted in (*HARNESS_FORMATS, *traces.FORMATS) and file.format != wanted:
            if not isinstance(read, list) or any(may_be_runs(batch, self.source) for batch in read):
                self.notes.append(left_out(file, f"format: {wanted}"))
            raise file.other_kind(f"This is not {wanted} output.", remedy="Remove `format:`, or correct it.")
        if file.format in traces.FORMATS:
            self.recordings.append(cast("TraceFile", read))
        elif isinstance(read, list):
            self._add_tables(file, read)
        else:
            self.logs.append(cast("Log", read))

    def _add_tables(self, file: SourceFile, batches: list[Batch]) -> None:
        filled = [batch for batch in batches if len(batch)]
        if not filled and known_names(batches[0].columns, self.source) >= 2:
            raise file.no_rows()
        tables = [one for batch in filled or batches for one in self._named(batch)]
        if not filled:
            raise file.no_rows()
        self.batches += tables
        for batch in batches:
            if not len(batch):
                self.notes += [*batch.findings, *batch.left_out, *batch.read_as]

    def _named(self, batch: Batch) -> list[Batch]:
        try:
            return self.naming(batch)
        except WorksheetError as error:
            if error.findings[0].code != "missing-column":
                raise
            if may_be_runs(batch, self.source):
                # The error's cause shows sample values, which must not reach a page.
                why = f"Its columns do not fit: they are {', '.join(map(quoted, list(batch.columns)[:8]))}."
                self._doubt(batch.files[0], why, "List it as a source of its own, with its own `columns`.")
            raise NotRunData(*error.findings) from error

    def _doubt(self, file: SourceFile, why: str, mend: str) -> None:
        self.doubts.setdefault(file.path, unaccounted(file, why, mend))

    def _raise_errors(self) -> None:
        barren = [errors for typed, errors in self.passed_over.items() if typed not in self.fruitful]
        reasons = [error for errors in barren for error in _most_telling(errors)]
        found = [*self.errors, *(reason for error in reasons for reason in error.findings)][:_MOST_ERRORS]
        if not found:
            return
        has_data = self.fruitful or self.batches or self.doubts
        if not has_data and all(isinstance(error, NoRunData) for error in reasons):
            raise NoRunData(*found)
        raise WorksheetError(*found)


def _most_telling(errors: list[WorksheetError]) -> list[WorksheetError]:
    """Why a path gave no rows: an empty table if there is one, else a table's missing columns."""
    empty = [error for error in errors if isinstance(error, NoRunData)]
    tables = [error for error in errors if error.findings[0].code == "missing-column"]
    return [*(empty or tables or errors)][:3]
