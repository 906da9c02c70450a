"""A trace file, read part by part so that several processors can share a long one."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module

from worksheet.runs.source_file import SourceFile
from worksheet.runs.traces.formats import READERS
from worksheet.runs.traces.recording import TraceFile, record
from worksheet.runs.traces.stream import WHOLE_FILE, Stream, parts_of
from worksheet.runs.traces.workers import working_ahead
from worksheet.schema.source import RunSource

# Formats whose readers carry nothing over from one line to the next.
_DIVISIBLE = ("otlp", "langfuse", "mlflow", "litellm")


def read_in_parts(file: SourceFile, source: RunSource, advance: Callable[[int], None]) -> TraceFile:
    """The parts depend on the file alone, so the result is the same whichever process reads each."""
    file.check_size(file.path.stat().st_size)
    parts = parts_of(file) if file.format in _DIVISIBLE else [WHOLE_FILE]
    recording = TraceFile(file)
    with ThreadPoolExecutor(1) as beside, working_ahead(partial(_read_alone, file, source), parts) as fetch:
        beside.submit(file.digest)  # hashing leaves Python free to parse
        for part in parts:
            ready = fetch(part)
            if ready and recording.has_room_for(ready):
                recording.extend(ready)
            else:
                _read(recording, Stream(file, source, advance, part, recording.lines))
            if part.start:
                advance(part.start)
    if not recording.pieces and not recording.scores:
        raise file.no_rows()
    return recording


def _read_alone(file: SourceFile, source: RunSource, part: range) -> TraceFile:
    recording = TraceFile(file)
    _read(recording, Stream(file, source, lambda _: None, part, 0))
    return recording


def _read(recording: TraceFile, stream: Stream) -> None:
    reader = import_module(f"{__package__}.readers.{READERS[stream.file.format]}")
    record(recording, stream, reader.read(stream))
