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
    """The line of a key. One that the file lacks points at its nearest parent."""
    for end in range(len(keys), -1, -1):
        if keys[:end] in lines:
            return lines[keys[:end]]
    return None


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

    @property
    def file_name(self) -> str | None:
        """Its file's name, as findings and pages give it."""
        return self.path.name if self.path else None

    def with_sections(self, **sections: Any) -> "Sheet":
        """The worksheet with these top-level keys in place of its own. They are not checked again."""
        return replace(self, stated=self.stated.model_copy(update=sections))

    def with_values(self, section: str, **values: Any) -> "Sheet":
        """The worksheet with other values in one of its sections. They are not checked again."""
        changed = getattr(self.stated, section).model_copy(update=values)
        return self.with_sections(**{section: changed})

    def as_written(self) -> "Sheet":
        """The worksheet without any values that were only being tried."""
        return replace(self, stated=self.written or self.stated, what_if={}, written=None)

    def finding(self, code: str, cause: str, *keys: str | int, remedy: str = "") -> Finding:
        """A finding at the line of this key. One under `arms.NAME` is about that arm."""
        arm = None
        if len(keys) > 1 and keys[0] == "arms":
            arm = str(keys[1])
        return finding(code, cause, self.file_name, line_of(self.lines, keys), remedy=remedy, arm=arm)

    def placed(self, found: Finding, *keys: str | int) -> Finding:
        """A finding that has no place of its own, put at the line of this key."""
        if found.file or found.line:
            return found
        return replace(found, file=self.file_name, line=line_of(self.lines, keys))

    @contextmanager
    def placing(self, *keys: str | int) -> Iterator[None]:
        """Put at this key the errors of code that knows nothing of worksheets."""
        try:
            yield
        except WorksheetError as error:
            raise type(error)(*(self.placed(found, *keys) for found in error.findings)) from None
