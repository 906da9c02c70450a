"""Traces of calls. Each format is recognised from the head of its file, and read as a stream.

A reader turns its file into spans and scores (`model`), which are kept as columns (`recording`). Several
processes may share a long file (`parts`, `workers`). The recordings of all files are then taken together: spans
are grouped into attempts (`attempts`), each call is counted once (`counting`), a score is chosen as the verdict
(`verdicts`), and the rows are written (`merge`).
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from worksheet.runs.source_file import SourceFile
from worksheet.runs.traces.formats import FORMATS, recognise
from worksheet.schema.source import RunSource

if TYPE_CHECKING:
    from worksheet.runs.traces.recording import TraceFile

__all__ = ["FORMATS", "read_traces", "recognise"]


def read_traces(file: SourceFile, source: RunSource, advance: Callable[[int], None]) -> "TraceFile":
    """The spans and scores of a file in the format `file.format`. `advance` is told the bytes read."""
    from worksheet.runs.traces.parts import read_in_parts

    return read_in_parts(file, source, advance)
