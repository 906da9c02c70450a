"""Langfuse's traces, observations and scores, as its server gives them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from worksheet.runs.json_text import NULL, Amount
from worksheet.runs.json_values import as_mapping, plain_fields
from worksheet.runs.traces.labels import answer_labels, question_labels, tag_labels
from worksheet.runs.traces.model import (
    CALL,
    GRADING,
    MODEL,
    PERSON,
    STEP,
    UNSTATED,
    Score,
    SpanLabels,
    TraceSpan,
    seconds_at,
)
from worksheet.runs.traces.readers.otlp import LANGFUSE_GRADING
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import read_usage, total_cost

_KINDS = {"GENERATION": CALL, "EMBEDDING": CALL, "EVALUATOR": GRADING}
_SCORERS = {"ANNOTATION": PERSON, "EVAL": MODEL}
# Where the server files what OpenTelemetry sent.
_RAW_METADATA = ("attributes", "resourceAttributes", "scope")


class _Record(Struct, rename="camel"):
    """A trace, an observation or a score. Their files look alike, so one shape reads them all."""

    id: str | None = None
    name: str | None = None
    trace_id: str | None = None
    input: Raw = NULL
    output: Raw = NULL
    metadata: Any = None
    # A trace.
    trace: "_Record | None" = None
    observations: "list[_Record | str] | None" = None
    scores: "list[_Record | str] | None" = None
    html_path: str | None = None
    tags: list[str] | None = None
    release: str | None = None
    version: str | None = None
    # An observation.
    type: str | None = None
    parent_observation_id: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    level: str | None = None
    model: str | None = None
    provided_model_name: str | None = None
    usage_details: dict[str, Any] | None = None
    usage: dict[str, Any] | None = None
    cost_details: dict[str, Any] | None = None
    total_cost: Amount | None = None
    calculated_total_cost: Amount | None = None
    # A score.
    observation_id: str | None = None
    value: float | bool | str | None = None
    string_value: str | None = None
    data_type: str | None = None
    source: str | None = None


def read(stream: Stream) -> Iterator[TraceSpan | Score]:
    """Whole traces, or observations and scores on their own, in any mix."""
    for record in stream.paged_records(_Record):
        if record.trace or record.html_path or record.observations is not None:
            yield from _whole_trace(record, stream)
        elif record.start_time is not None:
            yield _span(record, record.trace_id, stream)
        elif record.trace_id and record.name:
            yield _score(record, record.trace_id)
        elif record.data_type is None:  # otherwise it scores a session or a whole run
            raise stream.file.damaged("a record is neither a trace, an observation nor a score", stream.line)


def _whole_trace(record: _Record, stream: Stream) -> Iterator[TraceSpan | Score]:
    trace = record.trace or record
    observations = record.observations or trace.observations or []
    scores = trace.scores or record.scores or []
    if not trace.id:
        raise stream.file.damaged("a trace has no id", stream.line)
    # A list of traces gives only the ids of their observations and scores, which are in other files.
    # Until an observation is found there, it is a call of unknown usage.
    listed = [each for each in observations if isinstance(each, str)]
    yield from (TraceSpan(trace.id, each, kind=CALL, version=-1) for each in listed)
    spans = [_span(each, trace.id, stream) for each in observations if isinstance(each, _Record)]
    roots = [span for span in spans if span.parent is None]
    if len(roots) != 1:
        # The trace itself is the root, and lasts as long as its observations.
        root = TraceSpan(trace.id, f"trace {trace.id}", name=trace.name)
        root.start = min((span.start for span in spans if span.start is not None), default=None)
        root.end = max((span.end for span in spans if span.end is not None), default=None)
        for span in roots:
            span.parent = root.id
        roots = [root]
        spans.append(root)
    roots[0].labels = (roots[0].labels or {}) | _labels(trace, stream) | _content(trace, stream)
    yield from spans
    yield from (_score(score, trace.id) for score in scores if isinstance(score, _Record) and score.name)


def _span(record: _Record, trace: str | None, stream: Stream) -> TraceSpan:
    if not trace or not record.id:
        raise stream.file.damaged("an observation lacks its own id or its trace's", stream.line)
    kind = GRADING if record.name == LANGFUSE_GRADING else _KINDS.get(record.type or "", STEP)
    labels = _labels(record, stream)
    span = TraceSpan(trace, record.id, record.parent_observation_id or None, record.name, kind, labels=labels)
    span.start, span.end = seconds_at(record.start_time), seconds_at(record.end_time)
    span.failed = record.level == "ERROR"
    # The older `usage` holds zeros where nothing was recorded, and costs beside the counts.
    usage = record.usage_details
    if not usage and record.usage:
        older = {name: record.usage.get(name) for name in ("input", "output", "total")}
        if any(older.values()):
            usage = older
    span.call, other_usage = read_usage(usage, record.model or record.provided_model_name)
    cost = total_cost(record.cost_details) or record.total_cost or record.calculated_total_cost
    span.call.cost = cost or None
    labels |= other_usage
    if span.parent is None and kind != CALL:
        labels |= _content(record, stream)
    return span


def _labels(record: _Record, stream: Stream) -> SpanLabels:
    metadata = as_mapping(stream.embedded(record.metadata))
    own = {key: value for key, value in metadata.items() if key not in _RAW_METADATA}
    labels = plain_fields(own, "metadata.") | tag_labels(record.tags)
    if record.release is not None:
        labels["release"] = record.release
    if record.version is not None:
        labels["version"] = record.version
    if stream.rules.named:
        attributes = plain_fields(metadata.get("attributes"))
        labels |= {name: value for name, value in attributes.items() if stream.rules.is_named(name)}
    if "metadata.experiment_run_name" in labels:
        labels["system"] = labels["metadata.experiment_run_name"]
    return labels


def _content(record: _Record, stream: Stream) -> SpanLabels:
    # The server's own download wraps JSON in a string twice.
    question, answer = (
        stream.embedded(stream.embedded(stream.decode(text, object)))
        for text in (record.input, record.output)
    )
    return question_labels(question) | answer_labels(answer)


def _score(record: _Record, trace: str) -> Score:
    # A category's `value` is only its place in a list.
    is_text = record.data_type in ("CATEGORICAL", "TEXT") and record.string_value is not None
    value = record.string_value if is_text else record.value
    by = _SCORERS.get(record.source or "", UNSTATED)
    return Score(trace, record.observation_id, record.name or "", value, by)
