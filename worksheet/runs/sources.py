"""Read each source of run data once."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from worksheet.findings import Finding, WorksheetError
from worksheet.records import replace
from worksheet.runs import NoRunData, Table, read_runs
from worksheet.runs.gathering import Progress
from worksheet.runs.in_use import columns_in_use
from worksheet.schema.arm import Arm
from worksheet.schema.result import DataFile
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import RunSource

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Progress", "Reader", "reading_key"]

_STAND_IN = "DataFrame"


class Reader(Struct):
    """Gives each source's table, reading it once. A DataFrame stands in for the worksheet's default `runs`."""

    sheet: Sheet
    frame: "pd.DataFrame | None" = None
    progress: Progress | None = None
    tables: dict[str, Table] = {}
    ignores_files: bool = False  # as if no arm's files existed yet
    _errors: dict[tuple[str, ...], WorksheetError] = {}

    def table(self, source: RunSource, *keys: str) -> Table:
        """The table of a source, which stands at `keys` in the worksheet."""
        key = reading_key(source)
        if (key, *keys) in self._errors:  # a large file with a fault is read once, not once for each arm
            raise self._errors[key, *keys]
        if key not in self.tables:
            try:
                self.tables[key] = self._read(source, self.sheet.frames, keys)
            except WorksheetError as error:
                self._errors[key, *keys] = error
                raise
        return self.tables[key]

    def for_arm(self, name: str, arm: Arm) -> Table | None:
        """The arm's table, or None if it has no run data."""
        source = self.sheet.stated.runs_of(arm)
        keys = ("arms", name, "runs") if arm.runs else ("runs",)
        if self.frame is None or not self.sheet.stated.has_default_data(arm):
            return self.table(source, *keys) if source and not self.ignores_files else None
        key = reading_key(source) if source else ""
        if key not in self.tables:
            stand_in = source.at([_STAND_IN]) if source else RunSource(path=[_STAND_IN])
            self.tables[key] = self._read(stand_in, {**self.sheet.frames, _STAND_IN: self.frame}, keys)
        return self.tables[key]

    @property
    def files(self) -> list[DataFile]:
        """What has been read, joined files too. The sheets of a workbook are one file."""
        read = {
            file.place: file for table in self.tables.values() for file in (*table.files, *table.joined_files)
        }
        files: dict[str, DataFile] = {}
        for file in read.values():
            if file.name:
                listed = DataFile(name=file.name, format=file.format, rows=0, sha256=file.digest())
                files.setdefault(file.name, listed).rows += file.rows
        return list(files.values())

    def read_ahead(self) -> None:
        """Read each arm's run data now. An error waits until the arm's table is asked for."""
        for name, arm in self.sheet.stated.arms.items():
            with suppress(WorksheetError):
                self.for_arm(name, arm)

    def has_data(self) -> bool:
        """Whether any arm's run data exists yet."""
        for name, arm in self.sheet.stated.arms.items():
            with suppress(NoRunData):
                if self.for_arm(name, arm):
                    return True
        return False

    def _read(self, source: RunSource, frames: "Mapping[str, pd.DataFrame]", keys: tuple[str, ...]) -> Table:
        if not source.paths:
            remedy = "Add a `path` or a list of `sources`, or give the data as `runs=` in Python."
            raise WorksheetError(
                self.sheet.finding("schema", "This names no run data.", *keys, remedy=remedy)
            )
        in_use = columns_in_use(self.sheet.stated)
        try:
            return read_runs(source, self.sheet.folder, progress=self.progress, frames=frames, in_use=in_use)
        except WorksheetError as error:
            if frames.keys() & source.paths:  # a DataFrame's findings name no file, and are about no key
                raise
            raise type(error)(*(self._placed(found, keys) for found in error.findings)) from None

    def _placed(self, found: Finding, keys: tuple[str, ...]) -> Finding:
        """A finding that is about no file is about the key in the worksheet."""
        if found.file:
            return found
        at_key = self.sheet.finding(found.code, found.cause, *keys)
        return replace(found, file=at_key.file, line=at_key.line)


def reading_key(source: RunSource) -> str:
    """The same for two sources that give the same table."""
    return repr([value for key, value in source if key not in ("sampling", "missing")])
