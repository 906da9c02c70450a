"""CSV and its relatives, with any of the usual delimiters and any title rows above the header."""

import csv
import io
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from msgspec import Struct

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.records import replace
from worksheet.runs.batch import Batch, line_finder
from worksheet.runs.cells import holds_byte
from worksheet.runs.columns import HEADER_ROWS, known_names
from worksheet.runs.source_file import SourceFile
from worksheet.runs.tables.headers import find_header, title_of
from worksheet.schema.source import RunSource

_DELIMITERS = ",;\t|"
_LINE = regex(rb"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]+")
_HEAD_BYTES = 2**20
_LONGEST_ROW = 2**26


class _Header(Struct, frozen=True):
    delimiter: str
    names: list[str]
    line: int  # its last line
    size: int  # in bytes, with the title rows
    title: str


def read_delimited(file: SourceFile, content: bytes, source: RunSource) -> Batch:
    """The rows under the header, with every cell as text."""
    csv.field_size_limit(2 * _LONGEST_ROW)
    _check_line_lengths(file, content)
    header = _likeliest_header(file, content, source)
    if len(header.names) < 2 and not known_names(header.names, source):
        raise file.unknown_format()
    file.check_shape(0, len(header.names))
    file.format = "tsv" if header.delimiter == "\t" else "csv"
    has_quotes = content.find(b'"', header.size) >= 0
    try:
        table = _parse(content, header, has_quotes)
    except pa.ArrowInvalid as error:
        if not known_names(header.names, source):
            raise file.unknown_format() from error
        _check_rows(file, content, header)
        raise _too_long(file) from error
    file.check_shape(table.num_rows, table.num_columns)
    # Arrow lets a stray quote swallow the rows after it, so cells that span lines get a strict reading.
    if has_quotes and any(holds_byte(column, end) for column in table.columns for end in "\n\r"):
        _check_row_lengths(file, table)
        _check_rows(file, content, header)

    def lines() -> Iterator[int]:
        rows = _records(file.text(source.encoding), header, strict=False)
        return (line for line, cells in rows if len(cells) == len(header.names))

    batch = Batch.of(file, zip(header.names, table.columns, strict=True), table.num_rows)
    return replace(
        batch,
        title=header.title,
        line_of=line_finder(lines),
        header_line=header.line,
        delimiter=header.delimiter,
    )


def _check_line_lengths(file: SourceFile, content: bytes) -> None:
    """Hops from the last line break in reach to the next, so that a file of short lines takes no time."""
    start = 0
    while len(content) - start > _LONGEST_ROW:
        reach = start + _LONGEST_ROW + 1
        end = content.rfind(b"\n", start, reach)
        if end < 0:
            end = content.rfind(b"\r", start, reach)
        if end < 0:
            raise _too_long(file, content.count(b"\n", 0, start) + 1)
        start = end + 1


def _check_row_lengths(file: SourceFile, table: Any) -> None:
    """A row whose cells hold line breaks is longer than any of its lines."""
    if table.nbytes > _LONGEST_ROW:
        lengths = reduce(pc.add, (pc.binary_length(column).fill_null(0) for column in table.columns))
        if pc.max(lengths).as_py() > _LONGEST_ROW:
            raise _too_long(file)


def _too_long(file: SourceFile, line: int | None = None) -> WorksheetError:
    cause = f"A row is longer than the limit of {_LONGEST_ROW // 2**20} MB."
    return file.error(cause, line, "too-large", remedy="Leave out prompts and completions.")


def _likeliest_header(file: SourceFile, content: bytes, source: RunSource) -> _Header:
    raw = [line[0] for line in islice(_LINE.finditer(content, 0, _HEAD_BYTES), 4 * HEADER_ROWS + 1)]
    lines = [line.decode() for line in raw[: max(1, len(raw) - 1)]]
    lines += [line.decode(errors="ignore") for line in raw[len(lines) : len(lines) + 1]]
    if "\0" in lines[0]:
        raise UnicodeError
    candidates: list[_Header] = []
    for delimiter in _DELIMITERS:
        if candidates and not any(delimiter in line for line in lines):
            continue
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(cells, reader.line_num) for cells in islice(reader, HEADER_ROWS)]
        position, names = find_header([cells for cells, _ in rows], source)
        _, line = rows[position]
        # A title's own commas, as in `per 1,000 tasks`, may have no quotes round them.
        title = title_of([[delimiter.join(cells).strip(delimiter)] for cells, _ in rows[:position]])
        candidates.append(_Header(delimiter, names, line, sum(map(len, raw[:line])), title))
    return max(candidates, key=lambda header: (known_names(header.names, source), len(header.names)))


def _parse(content: bytes, header: _Header, has_quotes: bool) -> Any:
    names = [str(position) for position in range(len(header.names))]
    body = pa.py_buffer(content)[header.size :]
    if not body.size or not names:
        return pa.table({name: pa.array([], pa.string()) for name in names})

    def skip_if_empty(row: Any) -> str:
        return "error" if row.text.replace(header.delimiter, "").strip() else "skip"

    def parse(handler: Any) -> Any:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(
                column_names=names,
                block_size=_LONGEST_ROW if handler else 2**21,
                use_threads=not handler and body.size > _HEAD_BYTES,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter, newlines_in_values=has_quotes, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=not content.isascii(),
            ),
        )

    try:
        return parse(None)
    except pa.ArrowInvalid:
        # Lines of spaces and very long rows need a slower reading, whose handler is given text.
        content.decode()
        return parse(skip_if_empty)


def _records(content: bytes, header: _Header, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row under the header, with the line on which it starts."""
    stream = io.BytesIO(content)
    stream.seek(header.size)
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    reader = csv.reader(text, delimiter=header.delimiter, strict=strict)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line) from error


def _check_rows(file: SourceFile, content: bytes, header: _Header) -> None:
    try:
        for line, cells in _records(content, header, strict=True):
            if len(cells) != len(header.names) and "".join(cells).strip():
                delimiter = "tab" if header.delimiter.isspace() else f"`{header.delimiter}`"
                cause = f"This row has {len(cells):,} of the header's {len(header.names):,} cells."
                remedy = (
                    f"Give every row one cell for each column, put quotes round any cell that holds a "
                    f"{delimiter}, and delete notes."
                )
                raise file.error(cause, line, remedy=remedy)
    except csv.Error as error:
        cause = "A quote in this row is never closed properly."
        remedy = 'Close it, and double any quote ("") inside.'
        raise file.error(cause, error.args[0], remedy=remedy) from error
