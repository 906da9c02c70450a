"""Read each source of run data once."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from worksheet.findings import Finding, WorksheetError
from worksheet.runs import NoRunData, Table, read_runs, table_from_frame
from worksheet.schema.arm import Arm
from worksheet.schema.result import DataFile
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import RunSource

Progress = Callable[[int, int], None]


@dataclass
class Reader:
    """Gives each source's table, reading it once. A DataFrame stands in for the worksheet's default `runs`."""

    sheet: Sheet
    frame: pd.DataFrame | None = None
    progress: Progress | None = None
    tables: dict[str, Table] = field(default_factory=dict)
    ignores_files: bool = False  # as if no arm's files existed yet

    def table(self, source: RunSource, *keys: str) -> Table:
        key = reading_key(source)
        if key not in self.tables and source.path and source.path[0] in self.sheet.frames:
            self.tables[key] = table_from_frame(self.sheet.frames[source.path[0]], source)
        if key not in self.tables:
            try:
                self.tables[key] = read_runs(source, self.sheet.folder, progress=self.progress)
            except WorksheetError as error:
                raise type(error)(*(self._placed(found, keys) for found in error.findings)) from None
        return self.tables[key]

    def for_arm(self, name: str, arm: Arm) -> Table | None:
        default, source = self.sheet.stated.runs, self.sheet.stated.runs_of(arm)
        if self.frame is not None and (not arm.runs or (default and arm.runs.path == default.path)):
            if (key := reading_key(source) if source else "") not in self.tables:
                self.tables[key] = table_from_frame(self.frame, source)
            return self.tables[key]
        return (
            self.table(source, *(("arms", name) if arm.runs else ()), "runs")
            if source and not self.ignores_files
            else None
        )

    @property
    def files(self) -> list[DataFile]:
        """What has been read. The sheets of a workbook, named `book.xlsx#Sheet`, are one file."""
        read = {file.place: file for table in self.tables.values() for file in table.files if file.name}
        files: dict[str, DataFile] = {}
        for name, file in read.items():
            name = (
                name
                if name.endswith(file.path.name)
                else name[: name.rfind(file.path.name + "#") + len(file.path.name)]
            )
            files.setdefault(
                name, DataFile(name=name, format=file.format, rows=0, sha256=file.digest())
            ).rows += file.rows
        return list(files.values())

    def has_data(self) -> bool:
        for name, arm in self.sheet.stated.arms.items():
            with suppress(NoRunData):
                if self.for_arm(name, arm):
                    return True
        return False

    def _placed(self, found: Finding, keys: tuple[str, ...]) -> Finding:
        return found if found.file else self.sheet.finding(found.code, found.message, *keys)


def reading_key(source: RunSource) -> str:
    return source.model_dump_json(exclude={"sampling", "missing"})
