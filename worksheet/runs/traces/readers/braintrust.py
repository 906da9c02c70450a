"""Braintrust's spans, of experiments or logs. Scores are on the spans of their scorers."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from worksheet.runs.json_text import NULL, Amount
from worksheet.runs.json_values import as_name, plain_fields
from worksheet.runs.traces.labels import answer_labels, question_labels, tag_labels
from worksheet.runs.traces.model import (
    CALL,
    FINGERPRINT,
    GRADING,
    PERSON,
    RUN,
    STEP,
    TASK,
    Call,
    Score,
    SpanLabels,
    TraceSpan,
)
from worksheet.runs.traces.stream import Stream

_MODEL = "metadata.model"
_Version = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class _Metrics(Struct):
    start: Amount | None = None
    end: Amount | None = None
    prompt_tokens: Amount | None = None
    completion_tokens: Amount | None = None
    prompt_cached_tokens: Amount | None = None
    prompt_cache_creation_tokens: Amount | None = None
    prompt_cache_creation_5m_tokens: Amount | None = None
    prompt_cache_creation_1h_tokens: Amount | None = None
    completion_reasoning_tokens: Amount | None = None
    estimated_cost: Amount | None = None


class _Attributes(Struct):
    name: str | None = None
    type: str | None = None
    purpose: str | None = None


class _Row(Struct):
    span_id: str
    root_span_id: str
    span_parents: list[str] | None = None
    span_attributes: _Attributes | None = None
    metrics: _Metrics | None = None
    metadata: dict[str, Any] | None = None
    scores: dict[str, float | None] | None = None
    tags: list[str] | None = None
    experiment_id: str | None = None
    error: Any = None
    input: Raw = NULL
    output: Raw = NULL
    version: _Version | None = msgspec.field(default=None, name="_xact_id")


def read(stream: Stream) -> Iterator[TraceSpan | Score]:
    """A row is a span. Paged fetches can give a row again, in an older version."""
    scores: dict[tuple[str, str], tuple[int, list[Score]]] = {}
    for row in stream.paged_records(_Row, strict=False):
        span = _span(row, stream)
        yield span
        if row.scores and span.version >= scores.get((span.trace, span.id), (0,))[0]:
            its = [Score(span.trace, span.id, name, value) for name, value in row.scores.items()]
            if row.span_attributes and row.span_attributes.type == "review":
                its = [msgspec.structs.replace(score, by=PERSON) for score in its if score.value is not None]
            scores[span.trace, span.id] = (span.version, its)
    for _, its in scores.values():
        yield from its


def _span(row: _Row, stream: Stream) -> TraceSpan:
    attributes, metrics = row.span_attributes or _Attributes(), row.metrics or _Metrics()
    parent = next(iter(row.span_parents or ()), None)
    span = TraceSpan(row.root_span_id, row.span_id, parent, attributes.name, _kind(attributes))
    span.start, span.end, span.failed = metrics.start, metrics.end, bool(row.error)
    span.version = row.version or 0
    labels = plain_fields(row.metadata, "metadata.") | tag_labels(row.tags)
    if attributes.type == "llm" or metrics.prompt_tokens is not None:
        span.call = _call(metrics, as_name(labels.get(_MODEL)))
        if not stream.rules.is_named(_MODEL):
            labels.pop(_MODEL, None)
        if parent:  # the rest of its metadata is the request's settings
            labels = {name: value for name, value in labels.items() if stream.rules.is_named(name)}
    if parent is None:
        labels |= _root_labels(row, attributes, stream)
    span.labels = labels
    return span


def _root_labels(row: _Row, attributes: _Attributes, stream: Stream) -> SpanLabels:
    labels = plain_fields({RUN: row.experiment_id})
    if attributes.type != "llm":
        labels |= question_labels(stream.decode(row.input, object))
        labels |= answer_labels(stream.decode(row.output, object))
    # Braintrust itself knows a case by its input, and writes no metadata for one that crashed.
    if attributes.type == "eval" and FINGERPRINT in labels:
        labels["task"] = labels[FINGERPRINT]
    return labels


def _kind(attributes: _Attributes) -> int:
    if attributes.purpose == "scorer" or attributes.type in ("score", "review"):
        return GRADING
    if attributes.type == "llm":
        return CALL
    return TASK if attributes.type == attributes.name == "task" else STEP


def _call(metrics: _Metrics, model: str | None) -> Call:
    by_life = (metrics.prompt_cache_creation_5m_tokens or 0) + (metrics.prompt_cache_creation_1h_tokens or 0)
    return Call(
        model,
        metrics.prompt_tokens,
        metrics.prompt_cached_tokens,
        metrics.prompt_cache_creation_tokens or by_life or None,
        metrics.completion_tokens,
        metrics.completion_reasoning_tokens,
        metrics.estimated_cost,
    )
