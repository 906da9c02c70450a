"""Tables as JSON Lines or JSON. A nested field is a column with a dotted name."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from worksheet.display import listing
from worksheet.patterns import regex
from worksheet.records import replace
from worksheet.runs.batch import Batch, line_finder, quoted
from worksheet.runs.columns import column_name, known_names, meant_for, named_columns
from worksheet.runs.json_text import numbered_lines
from worksheet.runs.source_file import SourceFile
from worksheet.runs.tables.json_shapes import FoundRows, RowFinder
from worksheet.runs.tables.nested import Field, Record, columns_of, fields_of
from worksheet.runs.tables.typed import arrow_batch
from worksheet.schema.source import RunSource

LineOf = Callable[[int], int | None]

_SAMPLE_LINES = 1000
_BETWEEN_RECORDS = regex(r"[\s,]*")
# Past this many fields, those that hardly any row has are data used as keys, such as the ids of calls.
_MANY_FIELDS = 200
_RARE_SHARE = 0.02
_USAGE = regex(r"token|cost", re.IGNORECASE)


def read_json_lines(file: SourceFile, content: bytes, source: RunSource) -> Batch:
    """One record on each line."""
    file.format = "jsonl"

    def records(most: int | None) -> list[Any]:
        return [_loaded(file, text, line) for line, text in islice(numbered_lines(content), most)]

    line_of = line_finder(lambda: (line for line, _ in numbered_lines(file.text(source.encoding))))
    sample = records(_SAMPLE_LINES)
    is_long_and_flat = len(sample) == _SAMPLE_LINES and not RowFinder(file, source).inner_list(sample)
    if is_long_and_flat and (table := _regular_table(content, sample)) is not None:
        return replace(arrow_batch(file, table), line_of=line_of)
    return _from_list(file, records(None), source, line_of)


def read_json_table(file: SourceFile, content: bytes, source: RunSource) -> Batch:
    """A list of records, an object of columns, a report that holds the records, or one record."""
    file.format = "json"
    document = _loaded(file, content, 1)
    if isinstance(document, list):
        line_of = line_finder(lambda: _lines_in_list(file.text(source.encoding).decode()))
        return _from_list(file, document, source, line_of)
    if not isinstance(document, dict):
        raise file.unknown_format()
    if (records := _column_rows(file, document, source)) is not None:
        return _from_list(file, records, source, lambda row: None)
    finder = RowFinder(file, source)
    if not finder.is_one_row(document) and (found := finder.in_report(document)):
        return _batch(file, found, source)
    if known_names(document, source) >= 2:
        return _batch(file, FoundRows([document]), source)
    raise file.unknown_format()


def _regular_table(content: bytes, sample: list[Any]) -> Any:
    """The whole file at Arrow's speed, if every record has the fields and types of the first few."""
    if not all(isinstance(record, dict) for record in sample) or len(fields_of(sample)) > _MANY_FIELDS:
        return None
    try:
        schema = pa.schema(pa.array(sample).type)
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = pyarrow.json.read_json(pa.BufferReader(content), parse_options=options)
        table.validate(full=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return None
    return table


def _loaded(file: SourceFile, text: bytes, line: int) -> Any:
    try:
        return _DECODER.decode(text.decode().rstrip())
    except json.JSONDecodeError as error:
        raise file.damaged("its JSON is malformed or cut short", line + error.lineno - 1) from error
    except KeyError as error:
        cause = f"A record has the key {quoted(error.args[0])} twice."
        raise file.error(cause, None if b"\n" in text.strip() else line, remedy="Keep one.") from error
    except UnicodeError:
        raise
    except ValueError as error:
        raise file.damaged("it holds a number with thousands of digits", line) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        last = {key: position for position, (key, _) in enumerate(pairs)}
        raise KeyError(next(key for position, (key, _) in enumerate(pairs) if last[key] != position))
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _column_rows(file: SourceFile, document: Record, source: RunSource) -> list[Record] | None:
    """The rows of an object of columns, or of `columns` and `data`, as pandas and others write them."""
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return _under_header(file, names, rows)
    if known_names(document, source) < 2 or not all(
        isinstance(each, dict | list) for each in document.values()
    ):
        return None
    columns = {}
    for name, column in document.items():
        columns[name] = column if isinstance(column, dict) else dict(enumerate(column))
    first = next(iter(columns.values()))
    if all(column.keys() == first.keys() for column in columns.values()):
        return [{name: column[key] for name, column in columns.items()} for key in first]
    if any(isinstance(cell, dict) for column in columns.values() for cell in column.values()):
        return None
    raise file.error("The columns of this JSON differ in length.", remedy="Give each a value for every row.")


def _under_header(file: SourceFile, names: list[Any], rows: list[list[Any]]) -> list[Record]:
    if any(len(row) != len(names) for row in rows) or len(set(map(str, names))) < len(names):
        raise file.other_kind(
            "The rows of this JSON do not fit its header.", remedy="Give each one cell a name."
        )
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def _from_list(file: SourceFile, records: list[Any], source: RunSource, line_of: LineOf) -> Batch:
    if not records:
        raise file.no_rows()
    strays = [row for row, record in enumerate(records) if not isinstance(record, dict)]
    cause, remedy = "Each attempt must be a JSON object.", 'Write it as {"task": "a", "passed": true}.'
    if len(strays) == len(records):
        raise file.other_kind(cause, remedy=remedy)
    if strays:
        raise file.error(cause, line_of(strays[0]), remedy=remedy)
    finder = RowFinder(file, source)
    inner = finder.inner_list(records)
    if inner is None:
        return replace(_batch(file, FoundRows(records), source), line_of=line_of)
    found, origins = FoundRows(), []
    found.say(f"Each item under {quoted(inner)} is a row.")
    for origin, record in enumerate(records):
        rows = finder.spread(record, inner)
        found.records += rows
        origins += [origin] * len(rows)
    return replace(_batch(file, found, source), line_of=lambda row: line_of(origins[row]))


def _batch(file: SourceFile, found: FoundRows, source: RunSource) -> Batch:
    size = len(found.records)
    fields = fields_of(found.records)
    if len(fields) > _MANY_FIELDS and (rare := _rare_fields(fields, size, source)):
        found.say(
            f"Fields that hardly any row has were not read: {listing([quoted(rare[0]), *rare[1:]], 2)}."
        )
        for name in rare:
            del fields[name]
    file.check_shape(size, len(fields))
    batch = Batch.of(file, columns_of(fields, size), size)
    return replace(batch, read_as=found.read_as, findings=found.findings, left_out=found.left_out)


def _rare_fields(fields: dict[str, Field], size: int, source: RunSource) -> list[str]:
    """The fields that few rows have and nothing names. Some usage is kept, so that it is accounted for."""
    named = named_columns(source) | set(map(column_name, source.fill))
    rare = [name for name, values in fields.items() if len(values) <= max(1, _RARE_SHARE * size)]
    usage = set(islice(filter(_USAGE.search, rare), _MANY_FIELDS // 10))
    return [name for name in rare if name not in usage and not _is_wanted(name, named)]


def _is_wanted(name: str, named: set[str]) -> bool:
    if column_name(name) in named:
        return True
    # An id within the name makes it a field of one row, whatever it ends in.
    return (
        not any(map(str.isdigit, name))
        and not _USAGE.search(name.partition(".")[2])
        and bool(meant_for(name))
    )


def _lines_in_list(text: str) -> Iterator[int]:
    """The line on which each record of a sound list starts."""
    line, counted, end = 1, 0, text.index("[") + 1
    while True:
        start = _BETWEEN_RECORDS.match(text, end).end()  # type: ignore[union-attr]
        if text[start] == "]":
            return
        line += text.count("\n", counted, start)
        yield line
        counted, end = start, _DECODER.raw_decode(text, start)[1]
