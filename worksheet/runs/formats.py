"""Recognise a file by its content and hand it to its reader. Readers are imported when needed."""

import codecs
import gzip
from collections.abc import Callable
from typing import TYPE_CHECKING

from worksheet.patterns import regex
from worksheet.runs import traces
from worksheet.runs.batch import Batch
from worksheet.runs.carried import with_carried
from worksheet.runs.source_file import TABLE_FORMATS, SourceFile
from worksheet.runs.tables.delimited import read_delimited
from worksheet.runs.tables.typed import read_parquet
from worksheet.schema.source import RunSource

if TYPE_CHECKING:
    from worksheet.runs.harnesses.log import Log
    from worksheet.runs.traces.recording import TraceFile

HARNESS_FORMATS = (
    "inspect",
    "promptfoo",
    "lm-eval",
    "human-eval",
    "evalplus",
    "harbor",
    "terminal-bench",
    "tau-bench",
    "tau2-bench",
    "swe-bench",
)
FORMATS = (*TABLE_FORMATS, *HARNESS_FORMATS, *traces.FORMATS)

_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 2**20
_JSON_START = regex(rb'\s*(\{\s*("|\}|$)|\[\s*([\[{\]]|$))')


def read_file(
    file: SourceFile, source: RunSource, advance: Callable[[int], None]
) -> "list[Batch] | Log | TraceFile":
    """A table's batches, one for each sheet, a harness's log, or traces. `advance` is told the bytes read."""
    found = _read(file, source, advance)
    if isinstance(found, list):
        return [with_carried(batch) for batch in found]
    return found


def _read(
    file: SourceFile, source: RunSource, advance: Callable[[int], None]
) -> "list[Batch] | Log | TraceFile":
    with file.reading():
        with file.path.open("rb") as stream:
            is_zip = stream.read(4) == _ZIP
        if is_zip:
            return _read_archive(file, source, advance)
        # Traces are streamed, so they are recognised before the whole file is loaded.
        if source.format not in TABLE_FORMATS and (trace_format := traces.recognise(_head(file))):
            file.format = trace_format
            return traces.read_traces(file, source, advance)
        content = file.content()
        if content.startswith(_PARQUET):
            return [read_parquet(file, content)]
        if content.startswith((_ZIP, _OLD_EXCEL)):
            from worksheet.runs.tables.excel import read_workbook

            return read_workbook(file, content, {}, source)
        if source.encoding:
            content = file.text(source.encoding)
        if not content or content.isspace():
            raise file.error("This file is empty.", remedy="Copy or export it again, or remove it.")
        suffix = file.path.name.lower().removesuffix(".gz").rpartition(".")[2]
        if source.format not in ("csv", "tsv") and (_JSON_START.match(content) or suffix.startswith("json")):
            return _read_json(file, content, source)
        if suffix in ("eval", "parquet", "xlsx"):
            raise file.damaged(f"it does not start as a .{suffix} file does")
        try:
            return [read_delimited(file, content, source)]
        except UnicodeError as error:
            if suffix in ("csv", "tsv", "txt"):
                raise
            raise file.unknown_format() from error


def _head(file: SourceFile) -> bytes:
    """The start of the file, unpacked if gzipped, without a byte-order mark."""
    with file.path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if head.startswith(_GZIP):
        with gzip.open(file.path) as unpacked:
            head = unpacked.read(_HEAD_BYTES)
    return head.removeprefix(codecs.BOM_UTF8)


def _read_json(file: SourceFile, content: bytes, source: RunSource) -> "list[Batch] | Log":
    from worksheet.runs.harnesses import read_log
    from worksheet.runs.json_text import is_json_lines
    from worksheet.runs.tables.json_tables import read_json_lines, read_json_table

    if b"\0" in content[:4]:
        raise UnicodeError
    file.format = "JSON"
    is_lines = is_json_lines(file, content)
    if source.format not in TABLE_FORMATS and (log := read_log(file, content, source, is_lines=is_lines)):
        return log
    if is_lines:
        return [read_json_lines(file, content, source)]
    return [read_json_table(file, content, source)]


def _read_archive(file: SourceFile, source: RunSource, advance: Callable[[int], None]) -> "list[Batch] | Log":
    from worksheet.runs.archive import Archive

    with Archive.opened(file, advance) as archive:
        if "header.json" in archive.entries or "_journal/start.json" in archive.entries:
            from worksheet.runs.harnesses.inspect_ai import read_archive

            return read_archive(archive, source)
        from worksheet.runs.tables.excel import read_workbook
        from worksheet.runs.tables.workbook_marks import read_marks

        marks = read_marks(archive)
    return read_workbook(file, file.content(), marks, source)
