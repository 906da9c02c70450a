"""Spans kept as columns, so that memory follows their number and the rules can take them all at once."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct, field
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from worksheet.findings import Finding
from worksheet.runs.cells import Cells, as_text, from_values
from worksheet.runs.json_text import misshapen
from worksheet.runs.json_values import Plain
from worksheet.runs.source_file import SourceFile
from worksheet.runs.traces.model import UNSTATED, Call, Score, SpanColumns, TraceSpan
from worksheet.runs.traces.positions import Indexes
from worksheet.runs.traces.stream import Stream

USAGE = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens", "cost")
_SPAN_TEXTS = ("trace", "name")
_SPAN_IDS = ("id", "parent")
_SPAN_NUMBERS = {"kind": np.int8, "start": float, "end": float, "failed": bool, "version": np.int64}
CALL_TEXTS = ("model", "response_id", "service_tier", "recorder")
_MOST_LABELS = 200
_SCORES_AT_ONCE = 200
NO_ID = 0
_NO_HASH = NO_ID.to_bytes(8)


class Label(NamedTuple):
    """The spans that have a label, and its value on each."""

    spans: Indexes
    cells: Cells


class Piece(Struct):
    """Some spans of one file. Each field of `Call` is by each of `call_spans`, and any other is by span."""

    texts: dict[str, Cells]
    numbers: dict[str, NDArray[Any]]
    call_spans: Indexes
    labels: dict[str, Label]


class Judgement(NamedTuple):
    """What a score says, whichever trace it is of. Many scores say the same."""

    name: str
    value: Plain | None
    by: str = UNSTATED
    passed: Plain | None = None
    parts: tuple[str, ...] | None = None


class ScorePiece(NamedTuple):
    """Some scores. For each, `said` is its place among the judgements."""

    traces: Cells
    spans: NDArray[np.int64]
    said: Indexes
    judgements: list[Judgement]


class TraceFile(Struct):
    """What one file holds. A trace may go on in another file, and its scores may be in a third."""

    file: SourceFile
    findings: list[Finding] = []
    pieces: list[Piece] = []
    scores: list[ScorePiece] = []
    private: set[str] = field(default_factory=set)  # labels that are not to be columns
    labels: set[str] = field(default_factory=set)
    lines: int = 0

    def has_room_for(self, part: "TraceFile") -> bool:
        """Whether a part that was read alone has the labels that it would have had if it were read here."""
        return len(self.labels | part.labels) < _MOST_LABELS

    def extend(self, part: "TraceFile") -> None:
        """Add the file's next part, which numbers its lines from its own start."""
        for piece in part.pieces:
            piece.numbers["line"] += self.lines
        self.lines += part.lines
        self.findings += part.findings
        self.pieces += part.pieces
        self.scores += part.scores
        self.private |= part.private
        self.labels |= part.labels


def record(recording: TraceFile, stream: Stream, found: Iterable[TraceSpan | SpanColumns | Score]) -> None:
    """Keep what a reader finds."""
    spans: list[TraceSpan] = []
    lines: list[int] = []
    scores: list[Score] = []
    try:
        for each in found:
            if isinstance(each, Score):
                scores.append(each)
                if len(scores) == _SCORES_AT_ONCE:
                    recording.scores.append(_score_piece(scores))
                    scores = []
            elif isinstance(each, SpanColumns):
                recording.pieces.append(_piece(each, stream, recording))
            else:
                spans.append(each)
                lines.append(stream.line)
                if stream.is_time_to_keep(len(spans)):
                    recording.pieces.append(_piece(_columns(spans, lines), stream, recording))
                    spans, lines = [], []
    except msgspec.ValidationError as error:
        raise misshapen(stream.file, error, stream.line) from error
    if spans:
        recording.pieces.append(_piece(_columns(spans, lines), stream, recording))
    if scores:
        recording.scores.append(_score_piece(scores))
    recording.findings += stream.findings
    recording.lines = stream.last_line


def _score_piece(scores: list[Score]) -> ScorePiece:
    places: dict[tuple[Any, ...], int] = {}
    said = [places.setdefault(each, len(places)) for each in map(attrgetter(*Judgement._fields), scores)]
    traces, spans = text_cells(field_of_each(scores, "trace")), id_numbers(field_of_each(scores, "span"))
    return ScorePiece(traces, spans, np.array(said, np.intp), list(map(Judgement._make, places)))


def _columns(spans: list[TraceSpan], lines: list[int]) -> SpanColumns:
    fields = {name: field_of_each(spans, name) for name in (*_SPAN_TEXTS, *_SPAN_NUMBERS, *_SPAN_IDS)}
    call_spans = [position for position, span in enumerate(spans) if span.call is not None]
    calls = [spans[position].call for position in call_spans]
    labels: dict[str, dict[int, Plain]] = defaultdict(dict)
    for position, span in enumerate(spans):
        for key, value in (span.labels or {}).items():
            labels[key][position] = value
    of_calls = {name: field_of_each(calls, name) for name in Call.__struct_fields__}
    return SpanColumns(lines, fields, call_spans, of_calls, labels)


def _piece(spans: SpanColumns, stream: Stream, recording: TraceFile) -> Piece:
    texts = {name: _coded_texts(spans.fields[name]) for name in _SPAN_TEXTS}
    numbers = {name: np.asarray(spans.fields[name], kind) for name, kind in _SPAN_NUMBERS.items()}
    numbers["line"] = np.array(spans.lines, np.int32)
    numbers |= {name: id_numbers(spans.fields[name]) for name in _SPAN_IDS}
    texts |= {name: _coded_texts(spans.calls[name]) for name in CALL_TEXTS}
    numbers |= {name: np.fromiter(spans.calls[name], float) for name in (*USAGE, "calls")}
    labels = _labels(spans.labels, stream, recording)
    return Piece(texts, numbers, np.array(spans.call_spans, np.intp), labels)


def field_of_each(structs: list[Any], name: str) -> list[Any]:
    """One field of each of these spans, calls or scores."""
    return list(map(attrgetter(name), structs))


def id_numbers(ids: list[str | None]) -> NDArray[np.int64]:
    """Span ids as 64-bit hashes, which take far less time and memory to match than their text.

    Python's own hash would differ from one process to the next.
    """
    hashes = [_NO_HASH if each is None else xxh3_64_digest(each.encode()) for each in ids]
    return np.frombuffer(b"".join(hashes), np.int64)


def text_cells(texts: list[str | None]) -> Cells:
    """A column of text, even if it is empty."""
    try:
        return pa.chunked_array([pa.array(texts, pa.string())])
    except UnicodeError:  # a file's name need not be Unicode
        return from_values(texts)


def _coded_texts(texts: list[str | None]) -> Cells:
    """Names and trace ids repeat, so each is kept once."""
    return text_cells(texts).dictionary_encode()


def _labels(by_key: dict[str, dict[int, Plain]], stream: Stream, recording: TraceFile) -> dict[str, Label]:
    by_column: dict[str, dict[int, Plain]] = defaultdict(dict)
    for key, values in by_key.items():
        by_column[stream.rules.column(key)].update(values)
    labels = {}
    for name, values in by_column.items():
        is_wanted = name in recording.labels or name in stream.rules.named
        if name in recording.private or (len(recording.labels) >= _MOST_LABELS and not is_wanted):
            continue
        cells = stream.rules.cells(name, list(values.values()))
        if cells is None:
            recording.private.add(name)
        else:
            recording.labels.add(name)
            labels[name] = Label(np.fromiter(values, np.intp), from_values(cells))
    return labels


def joined_cells(parts: list[Cells]) -> Cells:
    """Columns end to end. If they are of different kinds, the whole is text."""
    if len({part.type for part in parts}) > 1:
        parts = [as_text(part) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
