"""MLflow 3's traces, as JSON or in the `trace` column of an evaluation's `result_df`."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from worksheet.runs.json_text import Amount
from worksheet.runs.json_values import as_name, plain_fields
from worksheet.runs.traces.labels import answer_labels, question_labels
from worksheet.runs.traces.model import (
    CALL,
    CODE,
    GRADING,
    MODEL,
    PERSON,
    RUN,
    STEP,
    UNSTATED,
    Call,
    Score,
    SpanLabels,
    TraceSpan,
)
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import read_usage, total_cost

_SCORERS = {"CODE": CODE, "LLM_JUDGE": MODEL, "AI_JUDGE": MODEL, "HUMAN": PERSON}
_KINDS = {"LLM": CALL, "CHAT_MODEL": CALL, "EMBEDDING": CALL, "EVALUATOR": GRADING}
# The columns of `result_df` that repeat what the trace holds.
_REPEATED = {
    *("trace_id", "client_request_id", "state", "request_time", "execution_duration", "request", "response"),
    *("trace_metadata", "tags", "spans", "assessments", ""),
}


class _Source(Struct):
    source_type: str = ""
    source_id: str | None = None


class _Feedback(Struct):
    value: Any = None


class _Judge(Struct):
    input_tokens: Amount | None = msgspec.field(default=None, name="mlflow.assessment.judgeInputTokens")
    output_tokens: Amount | None = msgspec.field(default=None, name="mlflow.assessment.judgeOutputTokens")
    cost: Amount | None = msgspec.field(default=None, name="mlflow.assessment.judgeCost")


class _Assessment(Struct):
    assessment_name: str
    assessment_id: str | None = None
    source: _Source = msgspec.field(default_factory=_Source)
    feedback: _Feedback | None = None  # an expectation has none
    metadata: _Judge | None = None
    valid: bool | None = None
    overrides: str | None = None


class _Info(Struct):
    trace_id: str
    state: str = "OK"
    execution_duration_ms: Amount | None = None
    trace_metadata: dict[str, Any] = {}
    tags: dict[str, Any] = {}
    assessments: list[_Assessment] = []


class _Status(Struct):
    code: str = ""


class _Span(Struct):
    span_id: str
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: float | None = None
    end_time_unix_nano: float | None = None
    status: _Status | None = None
    attributes: dict[str, Any] = {}


class _Data(Struct):
    spans: list[_Span] = []


class _Trace(Struct):
    info: _Info
    data: _Data | None = None


def read(stream: Stream) -> Iterator[TraceSpan | Score]:
    """A record or a row is one whole trace."""
    if stream.file.format != "mlflow-csv":
        for trace in stream.records(_Trace, strict=False):
            yield from _whole_trace(trace, {}, stream)
        return
    for row in stream.rows():
        trace = stream.decode(row.pop("trace").encode(), _Trace, strict=False)
        added = {
            name: cell for name, cell in row.items() if cell and name not in _REPEATED and "/" not in name
        }
        yield from _whole_trace(trace, added, stream)
        yield from _edited_scores(trace.info, row)


def _whole_trace(trace: _Trace, added: dict[str, str], stream: Stream) -> Iterator[TraceSpan | Score]:
    info = trace.info
    given = (trace.data or _Data()).spans
    if info.state == "IN_PROGRESS" or not given:
        cause = "This trace is unfinished, or was exported without its spans."
        raise stream.file.error(cause, stream.line, remedy="Export whole traces, once the run has ended.")
    spans = [_span(span, info.trace_id, stream) for span in given]
    root = min(spans, key=lambda span: span.parent is not None)
    if "mlflow.trace.sourceScorer" in info.tags:
        root.kind = GRADING
    root.failed |= info.state == "ERROR"
    if root.start is not None and info.execution_duration_ms is not None:
        root.end = root.start + info.execution_duration_ms / 1000
    labels = root.labels or {}
    for prefix, fields in (("tag.", info.tags), ("metadata.", info.trace_metadata)):
        labels |= _own_labels(fields, prefix, stream)
    root.labels = labels | added | plain_fields({RUN: info.trace_metadata.get("mlflow.sourceRun")})
    yield from spans
    yield from _assessments(info, root.id)


def _own_labels(fields: dict[str, Any], prefix: str, stream: Stream) -> SpanLabels:
    labels = plain_fields(fields, prefix)
    return {
        name: value
        for name, value in labels.items()
        if not name.startswith(f"{prefix}mlflow.") or stream.rules.is_named(name)
    }


def _span(given: _Span, trace: str, stream: Stream) -> TraceSpan:
    def said(name: str) -> Any:
        return stream.embedded(given.attributes.get(f"mlflow.{name}"))

    kind = _KINDS.get(str(said("spanType")), STEP)
    # A call's other attributes are its request's settings.
    labels = plain_fields(
        {
            name: stream.embedded(value)
            for name, value in given.attributes.items()
            if stream.rules.is_named(name) or not (kind == CALL or name.startswith("mlflow."))
        }
    )
    span = TraceSpan(trace, given.span_id, given.parent_span_id or None, given.name, kind, labels=labels)
    if given.start_time_unix_nano and given.end_time_unix_nano:
        span.start, span.end = given.start_time_unix_nano / 1e9, given.end_time_unix_nano / 1e9
    span.failed = given.status is not None and given.status.code.endswith("ERROR")
    usage = said("chat.tokenUsage")
    if usage or kind == CALL:
        span.call, other_usage = read_usage(usage, as_name(said("llm.model")))
        span.call.cost = total_cost(said("llm.cost"))
        labels |= other_usage
    if span.parent is None and kind != CALL:
        labels |= question_labels(said("spanInputs")) | answer_labels(said("spanOutputs"))
    return span


def _assessments(info: _Info, root: str) -> Iterator[TraceSpan | Score]:
    # When a person overrides a grader, the grader's score is marked invalid, but it is what is audited.
    audited = {each.overrides for each in info.assessments if each.source.source_type == "HUMAN"}
    for position, each in enumerate(info.assessments):
        if each.feedback is None:
            continue
        by = _SCORERS.get(each.source.source_type, UNSTATED)
        if each.valid is not False or (by != PERSON and each.assessment_id in audited):
            value = each.feedback.value
            if isinstance(value, str | int | float | None):
                yield Score(info.trace_id, None, each.assessment_name, value, by)
        judge = each.metadata or _Judge()
        if judge != _Judge():
            model = (each.source.source_id or "").rpartition(":/")[2] or None
            call = Call(model, judge.input_tokens, output_tokens=judge.output_tokens, cost=judge.cost)
            span_id = each.assessment_id or f"assessment {position}"
            yield TraceSpan(info.trace_id, span_id, root, each.assessment_name, GRADING, call=call)


def _edited_scores(info: _Info, row: dict[str, str]) -> Iterator[Score]:
    """The scores in a row's own cells, so that one changed in a spreadsheet shows as a second value."""
    for each in info.assessments:
        cell = row.get(f"{each.assessment_name}/value")
        is_only = sum(other.assessment_name == each.assessment_name for other in info.assessments) == 1
        if cell and each.feedback is not None and is_only:
            by = _SCORERS.get(each.source.source_type, UNSTATED)
            try:
                yield Score(info.trace_id, None, each.assessment_name, float(cell), by)
            except ValueError:
                yield Score(info.trace_id, None, each.assessment_name, cell, by)
