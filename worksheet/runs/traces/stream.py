"""A trace file, read one record at a time."""

import codecs
import csv
import gzip
import os
import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import PurePath
from typing import Any, TypeVar

import msgspec

from worksheet.findings import Finding, finding
from worksheet.runs.json_text import Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.runs.traces.labels import LabelRules
from worksheet.schema.source import RunSource

T = TypeVar("T")

_LONGEST_LINE = 2**29
_LONGEST_READ = _LONGEST_LINE + 1024  # so that a line that is cut here is past the limit
_BUFFER_BYTES = 2**20
_REPORT_EVERY_BYTES = 2**24
_SPANS_AT_ONCE = 1_000
_BYTES_AT_ONCE = 2**22
_PART_BYTES = 2**24
WHOLE_FILE = range(sys.maxsize)


def parts_of(file: SourceFile) -> list[range]:
    """Ranges of bytes that each hold whole lines. Only JSON Lines that is not packed has more than one."""
    starts, size = [0], file.path.stat().st_size
    with file.path.open("rb", buffering=_BUFFER_BYTES) as disk:
        if size > _PART_BYTES and _is_one_object(disk.readline(_LONGEST_READ).removeprefix(codecs.BOM_UTF8)):
            while disk.seek(_PART_BYTES, os.SEEK_CUR) < size and disk.readline(_LONGEST_READ):
                starts.append(disk.tell())
    return [range(start, stop) for start, stop in pairwise([*starts, WHOLE_FILE.stop])]


def _is_one_object(line: bytes) -> bool:
    return line.lstrip().startswith(b"{") and line.rstrip().endswith(b"}")


class Stream:
    """`line` is where the record that was given last starts, and `size` is how many bytes have been read."""

    def __init__(
        self,
        file: SourceFile,
        source: RunSource,
        advance: Callable[[int], None],
        part: range,
        lines_before: int,
    ) -> None:
        self.file = file
        self.rules = LabelRules(source)
        self.line = 1
        self.last_line = lines_before  # the last that was read, even if it was blank
        self.size = 0
        self.findings: list[Finding] = []
        self._advance = advance
        self._part = part
        self._kept_size = 0

    def records(self, shape: type[T], *, strict: bool = True) -> Iterator[T]:
        """Each line of JSON Lines, each item of a list, or the file's one object."""
        return (self.decode(text, shape, strict=strict) for text in self.texts())

    def paged_records(self, shape: type[T], *, strict: bool = True) -> Iterator[T]:
        """The same, for a format whose service replies with pages: `{"data": [records]}`."""
        for text in self.texts():
            fields = self.decode(text, Fields)
            page = fields.get("data") or fields.get("events")
            if page is not None and "id" not in fields:
                yield from self.decode(page, list[shape], strict=strict)  # type: ignore[valid-type]
            else:
                yield self.decode(text, shape, strict=strict)

    def rows(self) -> Iterator[dict[str, str]]:
        """Each row of a CSV."""
        csv.field_size_limit(_LONGEST_LINE)
        reader = csv.reader((text.decode() for text in self._lines()), strict=True)
        try:
            header = next(reader)
            self.line = reader.line_num + 1
            for cells in reader:
                if any(cells):
                    if len(cells) != len(header):
                        raise self.file.damaged("a row does not have a cell for each column", self.line)
                    yield dict(zip(header, cells, strict=True))
                self.line = reader.line_num + 1
        except csv.Error as error:
            raise self.file.damaged("its CSV is malformed or cut short", self.line) from error

    def decode(self, text: bytes | msgspec.Raw, shape: type[T], *, strict: bool = True) -> T:
        """JSON from the present record. Unless `strict`, a number may be written as a string."""
        return decode(self.file, text, shape, self.line, strict=strict)

    def embedded(self, value: Any) -> Any:
        """What a field holds, where a format may have written it as JSON inside a string."""
        if not isinstance(value, str):
            return value
        try:
            return msgspec.json.decode(value)
        except msgspec.DecodeError:
            return value

    @property
    def run_name(self) -> str:
        """For a report that does not say what it ran: its file's name, with the folder that it is in."""
        return "/".join(PurePath(self.file.name).with_suffix("").parts[-2:])

    def is_time_to_keep(self, spans: int) -> bool:
        """Whether to make columns of the spans read since it last was. Until then they hold their prompts."""
        if spans < _SPANS_AT_ONCE and self.size - self._kept_size < _BYTES_AT_ONCE:
            return False
        self._kept_size = self.size
        return True

    def block(self, code: str, cause: str, remedy: str) -> None:
        """Record a reason why this file's figures cannot be signed."""
        self.findings.append(finding(code, cause, self.file.name, remedy=remedy))

    def texts(self) -> Iterator[bytes | msgspec.Raw]:
        """The JSON of each record."""
        is_lines = self._part != WHOLE_FILE
        for text in self._lines():
            if text.isspace():
                continue
            is_lines = is_lines or _is_one_object(text)
            if not is_lines:
                yield from self._of_document(is_list=text.lstrip().startswith(b"["))
                return
            self.line = self.last_line
            yield text

    def _of_document(self, *, is_list: bool) -> Iterator[bytes | msgspec.Raw]:
        document = self.file.content()
        if is_list:
            yield from self.decode(document, list[msgspec.Raw])
        else:
            yield document

    def _lines(self) -> Iterator[bytes]:
        with self.file.path.open("rb", buffering=_BUFFER_BYTES) as disk:
            is_packed = disk.read(2) == b"\x1f\x8b"
            disk.seek(self._part.start)
            stream = gzip.GzipFile(fileobj=disk) if is_packed else disk
            reported, most = 0, self._part.stop - self._part.start
            while self.size < most and (text := stream.readline(_LONGEST_READ)):
                is_first = self._part.start == self.size == 0
                self.last_line += 1
                self.size += len(text)
                if self.size - reported > _REPORT_EVERY_BYTES:
                    self.file.check_size(len(text), _LONGEST_LINE)
                    self.file.check_size(self.size)
                    self._advance(disk.tell())
                    reported = self.size
                yield text.removeprefix(codecs.BOM_UTF8) if is_first else text
