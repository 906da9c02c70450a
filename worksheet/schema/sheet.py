"""A worksheet with its origin, so that any key can be pointed at."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worksheet.findings import Finding, WorksheetError, finding
from worksheet.schema.worksheet import Worksheet

KeyPath = tuple[str | int, ...]


def line_of(lines: Mapping[KeyPath, int], keys: KeyPath) -> int | None:
    """A key that the file lacks points at its nearest parent."""
    return next((lines[keys[:end]] for end in range(len(keys), -1, -1) if keys[:end] in lines), None)


@dataclass(frozen=True)
class Sheet:
    """What `worksheet.load` returns. One built in memory has no path and no lines."""

    stated: Worksheet
    path: Path | None = None
    text: str = ""
    lines: Mapping[KeyPath, int] = field(default_factory=dict)
    what_if: Mapping[str, float] = field(default_factory=dict)  # values that replace the written ones
    written: Worksheet | None = None  # what `stated` was before that
    frames: Mapping[str, Any] = field(default_factory=dict, compare=False)  # DataFrames, by their `path`

    @property
    def folder(self) -> Path:
        """The folder from which its paths start."""
        return self.path.parent if self.path else Path()

    def as_written(self) -> "Sheet":
        """The worksheet without any values that were only being tried."""
        return replace(self, stated=self.written or self.stated, what_if={}, written=None)

    def finding(self, code: str, cause: str, *keys: str | int, remedy: str = "") -> Finding:
        """A finding at the line of this key. One under `arms.NAME` is about that arm."""
        file = self.path.name if self.path else None
        arm = str(keys[1]) if len(keys) > 1 and keys[0] == "arms" else None
        return finding(code, cause, file, line_of(self.lines, keys), remedy=remedy, arm=arm)

    def placed(self, found: Finding, *keys: str | int) -> Finding:
        """A finding that has no place of its own, put at the line of this key."""
        if found.file or found.line:
            return found
        return replace(found, file=self.path.name if self.path else None, line=line_of(self.lines, keys))

    @contextmanager
    def placing(self, *keys: str | int) -> Iterator[None]:
        """Put at this key the errors of code that knows nothing of worksheets."""
        try:
            yield
        except WorksheetError as error:
            raise type(error)(*(self.placed(found, *keys) for found in error.findings)) from None
