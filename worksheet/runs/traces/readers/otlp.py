"""OpenTelemetry's OTLP JSON, with the GenAI, OpenInference and Langfuse conventions."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from worksheet.runs.traces.labels import answer_labels, plain_labels, question_labels
from worksheet.runs.traces.model import CALL, GRADING, STEP, Call, Labels, Score, Span
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import read_usage, total_cost

# What each attribute tells: a field of `Call`, or something that `_describe` looks for.
_MEANINGS = {
    "model": ["gen_ai.response.model", "llm.model_name", "embedding.model_name"],
    "requested_model": ["gen_ai.request.model", "llm.request.model_name", "langfuse.observation.model.name"],
    "parameters": ["llm.invocation_parameters"],
    "input_tokens": ["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"],
    "output_tokens": [
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ],
    "cached_tokens": [
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.details.cache_read_tokens",
        "llm.token_count.prompt_details.cache_read",
    ],
    "cache_write_tokens": [
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.details.cache_write_tokens",
        "llm.token_count.prompt_details.cache_write",
    ],
    "reasoning_tokens": [
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.details.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
    ],
    "cost": ["operation.cost", "gen_ai.usage.cost", "llm.cost.total"],
    "response_id": ["gen_ai.response.id"],
    "service_tier": ["openai.response.service_tier", "anthropic.response.service_tier"],
    "operation": ["gen_ai.operation.name"],
    "kind": ["openinference.span.kind", "langfuse.observation.type"],
    "input": ["input.value", "langfuse.observation.input"],
    "output": ["output.value", "langfuse.observation.output"],
    "langfuse_usage": ["langfuse.observation.usage_details"],
    "langfuse_cost": ["langfuse.observation.cost_details"],
    "metadata": ["metadata"],
    "score_name": ["gen_ai.evaluation.name"],
    "score_value": ["gen_ai.evaluation.score.value"],
    "score_label": ["gen_ai.evaluation.score.label"],
}
_MEANING_OF = {key: meaning for meaning, keys in _MEANINGS.items() for key in keys}
_LABEL_OF = {"langfuse.experiment.item.id": "task", "langfuse.experiment.name": "system"}
_METADATA = (
    "langfuse.observation.metadata.",
    "langfuse.trace.metadata.",
    "traceloop.association.properties.",
    "ai.telemetry.metadata.",
)
# Attributes that libraries write. They hold prompts and addresses, and are columns only if they are named.
_LIBRARIES = (
    *("gen_ai.", "llm.", "input.", "output.", "embedding.", "retrieval.", "tool.", "openinference."),
    *("langfuse.", "logfire.", "pydantic_ai.", "traceloop.", "ai.", "anthropic.", "openai.", "mlflow."),
    *("http.", "url.", "server.", "client.", "net.", "network.", "db.", "rpc.", "user.", "enduser."),
    *("exception.", "error.", "code.", "thread.", "process.", "host.", "os.", "telemetry.", "otel."),
    *("k8s.", "container.", "cloud.", "service.instance.", "user_agent.", "model_request_parameters"),
    *("final_result", "model_name", "agent_name"),
)
_USAGE = ("gen_ai.usage.", "llm.token_count.")
_SUMS = ("total", "total_tokens")
_KINDS = dict.fromkeys(("chat", "text_completion", "generate_content", "embeddings"), CALL)
_KINDS |= dict.fromkeys(("LLM", "EMBEDDING", "generation", "embedding"), CALL)
_KINDS |= dict.fromkeys(("EVALUATOR", "evaluator"), GRADING)
_EMBEDDINGS = ("embeddings", "EMBEDDING", "embedding")
LANGFUSE_GRADING = "experiment-item-evaluation"  # the span above an experiment's evaluators
_ERROR = (2, "STATUS_CODE_ERROR")
_PARENT_IS_REMOTE = 0x200


class _Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None
    bool_value: bool | None = None


class _Attribute(Struct, gc=False):
    key: str
    value: _Value | None = None


class _Event(Struct, gc=False):
    name: str = ""
    attributes: list[_Attribute] | None = None


class _Status(Struct, gc=False):
    code: int | str = 0


class _Span(Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    flags: int = 0
    name: str = ""
    start_time_unix_nano: float = 0.0
    end_time_unix_nano: float = 0.0
    attributes: list[_Attribute] | None = None
    events: list[_Event] | None = None
    status: _Status | None = None


class _Scope(Struct, gc=False):
    name: str | None = None


class _ScopeSpans(Struct, gc=False):
    scope: _Scope | None = None
    spans: list[_Span] = []


class _Resource(Struct, gc=False):
    attributes: list[_Attribute] = []


class _ResourceSpans(Struct, rename="camel", gc=False):
    resource: _Resource | None = None
    scope_spans: list[_ScopeSpans] = []


class _LogRecord(Struct, rename="camel", gc=False):
    trace_id: str = ""
    span_id: str | None = None
    attributes: list[_Attribute] | None = None


class _ScopeLogs(Struct, rename="camel", gc=False):
    log_records: list[_LogRecord] = []


class _ResourceLogs(Struct, rename="camel", gc=False):
    scope_logs: list[_ScopeLogs] = []


class _Export(Struct, rename="camel", gc=False, forbid_unknown_fields=True):
    resource_spans: list[_ResourceSpans] = []
    resource_logs: list[_ResourceLogs] = []
    resource_metrics: Raw = Raw()


class _Uses(dict[str, tuple[str | None, str | None] | None]):
    """For each attribute's key, its meaning and its label, or None if it has neither."""

    def __init__(self, stream: Stream) -> None:
        self.rules = stream.rules

    def __missing__(self, key: str) -> tuple[str | None, str | None] | None:
        meaning, label = _MEANING_OF.get(key), _LABEL_OF.get(key)
        is_other_usage = key.startswith(_USAGE) and not key.endswith(_SUMS) and "usage.details." not in key
        if key.startswith(_METADATA):
            label = "metadata." + key.split(".", 3)[3]
        elif self.rules.is_named(key) or (
            meaning is None and (is_other_usage or not key.startswith(_LIBRARIES))
        ):
            label = key
        self[key] = (meaning, label) if meaning or label else None
        return self[key]


def read(stream: Stream) -> Iterator[Span | Score]:
    """Each line is one export, which holds spans of any traces in any order."""
    uses = _Uses(stream)
    # OTLP writes its 64-bit numbers as strings.
    for export in stream.records(_Export, strict=False):
        for resource in export.resource_spans:
            _, of_resource = _sorted(resource.resource.attributes if resource.resource else None, uses)
            for scope in resource.scope_spans:
                recorder = scope.scope.name if scope.scope else None
                yield from _spans(scope.spans, recorder, of_resource, uses, stream)
        for logs in export.resource_logs:
            for record in (record for scope in logs.scope_logs for record in scope.log_records):
                yield from _evaluation(record.trace_id, record.span_id, _sorted(record.attributes, uses)[0])


def _spans(
    spans: list[_Span], recorder: str | None, of_resource: Labels, uses: _Uses, stream: Stream
) -> Iterator[Span | Score]:
    for given in spans:
        said, labels = _sorted(given.attributes, uses)
        is_root = not given.parent_span_id or given.flags & _PARENT_IS_REMOTE
        if is_root:
            labels = of_resource | labels
        span = Span(
            given.trace_id,
            given.span_id,
            None if is_root else given.parent_span_id,
            given.name,
            GRADING if given.name == LANGFUSE_GRADING else STEP,
            given.start_time_unix_nano / 1e9 or None,
            given.end_time_unix_nano / 1e9 or None,
            given.status is not None and given.status.code in _ERROR,
            None,
            labels,
        )
        if said:
            _describe(span, said, labels, recorder, stream)
        yield span
        for event in given.events or ():
            if event.name == "gen_ai.evaluation.result":
                yield from _evaluation(span.trace, span.id, _sorted(event.attributes, uses)[0])
        if "score_name" in said or span.kind == GRADING:
            yield from _evaluation(span.trace, span.id, said)
            yield from _langfuse_evaluations(span, said, stream)


def _sorted(attributes: list[_Attribute] | None, uses: _Uses) -> tuple[dict[str, Any], Labels]:
    """The attributes that have a meaning, and those that are labels."""
    said: dict[str, Any] = {}
    labels: Labels = {}
    for attribute in attributes or ():
        use = uses[attribute.key]
        if use is None or (holder := attribute.value) is None:
            continue
        value: Any = holder.string_value
        if value is None:
            value = holder.int_value
            if value is None:
                value = holder.double_value
                if value is None:
                    value = holder.bool_value
                    if value is None:
                        continue
        meaning, label = use
        if meaning:
            said[meaning] = value
        if label:
            labels[label] = value
    return said, labels


def _describe(span: Span, said: dict[str, Any], labels: Labels, recorder: str | None, stream: Stream) -> None:
    """Give a span its kind, its call and its question."""
    if recorder == "langfuse-sdk":  # it writes metadata as JSON
        for name, value in labels.items():
            if name.startswith("metadata.") and isinstance(
                inner := stream.embedded(value), str | int | float
            ):
                labels[name] = inner
    if "metadata" in said:
        labels |= plain_labels(stream.embedded(said["metadata"]), "metadata.")
    kind = said.get("kind") or said.get("operation", "")
    if kind:
        span.kind = _KINDS.get(kind, span.kind)
    elif "requested_model" in said:
        span.kind = CALL
    if span.kind == CALL or "input_tokens" in said or "cost" in said or "langfuse_usage" in said:
        span.call = _call(said, labels, stream)
        span.call.recorder = recorder
        if kind in _EMBEDDINGS and span.call.output_tokens is None:
            span.call.output_tokens = 0.0
    if span.parent is None and span.kind != CALL:
        labels |= question_labels(stream.embedded(said.get("input"))) | answer_labels(said.get("output"))


def _call(said: dict[str, Any], labels: Labels, stream: Stream) -> Call:
    if "model" not in said:
        said["model"] = said.get("requested_model") or plain_labels(
            stream.embedded(said.get("parameters"))
        ).get("model")
    call = msgspec.convert(said, Call, strict=False)
    if "langfuse_usage" in said:
        call, other_usage = read_usage(stream.embedded(said["langfuse_usage"]), call.model)
        labels |= other_usage
    if "langfuse_cost" in said:
        call.cost = total_cost(stream.embedded(said["langfuse_cost"]))
    return call


def _evaluation(trace: str, span: str | None, said: dict[str, Any]) -> Iterator[Score]:
    if "score_name" in said:
        label = said.get("score_label")
        yield Score(trace, span, str(said["score_name"]), said.get("score_value", label), passed=label)


def _langfuse_evaluations(span: Span, said: dict[str, Any], stream: Stream) -> Iterator[Score]:
    """The output of a Langfuse evaluator is its scores."""
    if said.get("kind") == "evaluator" and isinstance(output := stream.embedded(said.get("output")), list):
        for result in map(plain_labels, output):
            if "name" in result:
                yield Score(span.trace, span.id, str(result["name"]), result.get("value"))
