"""Traces of calls. Each format is recognised from the head of its file, and read as a stream."""

from collections.abc import Callable

from worksheet.runs.batch import Batch
from worksheet.runs.source_file import SourceFile
from worksheet.schema.source import RunSource

FORMATS: tuple[str, ...] = ()


def recognise(head: bytes) -> str | None:
    """The format of the trace file that starts with these bytes, or None if it is no trace."""
    return None


def read_traces(file: SourceFile, source: RunSource, advance: Callable[[int], None]) -> list[Batch]:
    """The rows of a file in the format `file.format`. `advance` is told the bytes read."""
    raise file.unknown_format()
