"""OpenTelemetry's OTLP JSON, with the GenAI, OpenInference and Langfuse conventions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from msgspec import Raw, Struct

from worksheet.findings import WorksheetError
from worksheet.runs.json_text import NULL, Amount, decode
from worksheet.runs.json_values import Plain, as_list, plain_fields
from worksheet.runs.traces.labels import LabelRules, answer_labels, question_labels
from worksheet.runs.traces.model import CALL, GRADING, STEP, Call, Score, SpanColumns, SpanLabels
from worksheet.runs.traces.recording import USAGE
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import make_whole, read_usage, total_cost

# What each attribute tells: a field of `Call`, or something else that is looked for below.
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
    "total_tokens": ["gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total"],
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
_KINDS = dict.fromkeys(("chat", "text_completion", "generate_content", "embeddings"), CALL)
_KINDS |= dict.fromkeys(("LLM", "EMBEDDING", "generation", "embedding"), CALL)
_KINDS |= dict.fromkeys(("EVALUATOR", "evaluator"), GRADING)
_EMBEDDINGS = ("embeddings", "EMBEDDING", "embedding")
LANGFUSE_GRADING = "experiment-item-evaluation"  # the span above an experiment's evaluators
_ERROR = (2, "STATUS_CODE_ERROR")
_PARENT_IS_REMOTE = 0x200
_AMOUNTS = list[Amount | None]
_CALL_SHAPES: dict[str, Any] = dict.fromkeys(USAGE, _AMOUNTS)
_CALL_SHAPES |= dict.fromkeys(("model", "response_id", "service_tier"), list[str | None])

# The values that spans, events or resources have for each name, by their positions.
_ByName = dict[str, dict[int, Any]]
A = TypeVar("A")  # attributes, or their JSON
_NO_ATTRIBUTES: Any = NULL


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


class _Span(Struct, Generic[A], rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    flags: int = 0
    name: str = ""
    start_time_unix_nano: float = 0.0
    end_time_unix_nano: float = 0.0
    attributes: A = _NO_ATTRIBUTES
    events: list[_Event] | None = None
    status: _Status | None = None


class _Scope(Struct, gc=False):
    name: str | None = None


class _ScopeSpans(Struct, Generic[A], gc=False):
    scope: _Scope | None = None
    spans: list[_Span[A]] = []


class _Resource(Struct, Generic[A], gc=False):
    attributes: A = _NO_ATTRIBUTES


class _ResourceSpans(Struct, Generic[A], rename="camel", gc=False):
    resource: _Resource[A] | None = None
    scope_spans: list[_ScopeSpans[A]] = []


class _LogRecord(Struct, rename="camel", gc=False):
    trace_id: str = ""
    span_id: str | None = None
    attributes: list[_Attribute] | None = None


class _ScopeLogs(Struct, rename="camel", gc=False):
    log_records: list[_LogRecord] = []


class _ResourceLogs(Struct, rename="camel", gc=False):
    scope_logs: list[_ScopeLogs] = []


class _Export(Struct, Generic[A], rename="camel", gc=False, forbid_unknown_fields=True):
    resource_spans: list[_ResourceSpans[A]] = []
    resource_logs: list[_ResourceLogs] = []
    resource_metrics: Raw = Raw()


class _Outline(_Export[Raw]):
    """An export whose attributes are not decoded yet."""


_decode_attributes = msgspec.json.Decoder(list[_Attribute] | None, strict=False).decode


class _Origin(Struct, gc=False):
    """What holds for all the spans of one scope."""

    line: int
    recorder: str | None
    resource: bytes  # the JSON of its attributes


class _Waiting(Struct):
    """Spans that are yet to be made into columns, and the lines that they are from."""

    spans: list[_Span[Raw]] = []
    origins: list[_Origin] = []
    texts: list[tuple[int, bytes | Raw]] = []

    def add(self, export: _Outline, line: int) -> None:
        for each in export.resource_spans:
            resource = bytes(each.resource.attributes if each.resource else NULL)
            for scope in each.scope_spans:
                origin = _Origin(line, scope.scope.name if scope.scope else None, resource)
                self.spans += scope.spans
                self.origins += [origin] * len(scope.spans)


def read(stream: Stream) -> Iterator[SpanColumns | Score]:
    """Each line is one export, which holds spans of any traces in any order."""
    waiting = _Waiting()
    try:
        for text in stream.texts():
            waiting.texts.append((stream.line, text))
            export = stream.decode(text, _Outline, strict=False)  # OTLP writes its 64-bit numbers as strings
            waiting.add(export, stream.line)
            for logs in export.resource_logs:
                records = [record for scope in logs.scope_logs for record in scope.log_records]
                said, _ = _sorted((record.attributes for record in records), stream.rules)
                yield from _evaluations(records, said)
            if stream.is_time_to_keep(len(waiting.spans)):
                if waiting.spans:
                    yield from _Chunk(waiting, stream).found()
                waiting = _Waiting()
        if waiting.spans:
            yield from _Chunk(waiting, stream).found()
    except (WorksheetError, msgspec.DecodeError):
        for line, text in waiting.texts:  # to name the first fault, and its place in the whole export
            decode(stream.file, text, _Export[list[_Attribute] | None], line, strict=False)
        raise


class _Chunk:
    """A few thousand spans, read one attribute at a time: a file may hold millions of them."""

    def __init__(self, waiting: _Waiting, stream: Stream) -> None:
        self.spans, self.origins, self.stream = waiting.spans, waiting.origins, stream
        # Each span's attributes are decoded, sorted and freed in turn, and so stay in the processor's cache.
        attributes = map(_decode_attributes, [span.attributes for span in self.spans])
        self.said, self.labels = _sorted(attributes, stream.rules)
        self.parents = [
            None if span.flags & _PARENT_IS_REMOTE else span.parent_span_id or None for span in self.spans
        ]
        self.roots = [position for position, parent in enumerate(self.parents) if parent is None]
        self.operations = self.said["operation"] | self.said["kind"]
        self.kinds = [GRADING if span.name == LANGFUSE_GRADING else STEP for span in self.spans]
        for position in self.said["requested_model"].keys() - self.operations.keys():
            self.kinds[position] = CALL
        for position, operation in self.operations.items():
            self.kinds[position] = _KINDS.get(operation, self.kinds[position])

    def found(self) -> Iterator[SpanColumns | Score]:
        spans = self.spans
        self._label_metadata()
        self._label_roots()
        fields: dict[str, list[Any]] = {
            "trace": [span.trace_id for span in spans],
            "id": [span.span_id for span in spans],
            "parent": self.parents,
            "name": [span.name for span in spans],
            "kind": self.kinds,
            "start": [span.start_time_unix_nano / 1e9 or None for span in spans],
            "end": [span.end_time_unix_nano / 1e9 or None for span in spans],
            "failed": [span.status is not None and span.status.code in _ERROR for span in spans],
            "version": [0] * len(spans),
        }
        with_call = {position for position, kind in enumerate(self.kinds) if kind == CALL}
        with_call.update(self.said["input_tokens"], self.said["cost"], self.said["langfuse_usage"])
        call_spans = sorted(with_call)
        lines = [origin.line for origin in self.origins]
        yield SpanColumns(lines, fields, call_spans, self._calls(call_spans), self.labels)
        yield from self._scores()

    def _unpacked(self, meaning: str) -> Iterator[tuple[int, Any]]:
        """What an attribute holds as JSON. A fault in it is then reported at its span's line."""
        for position, value in self.said[meaning].items():
            self.stream.line = self.origins[position].line
            yield position, self.stream.embedded(value)

    def _label(self, position: int, labels: SpanLabels) -> None:
        for name, value in labels.items():
            self.labels[name][position] = value

    def _label_metadata(self) -> None:
        for values in (values for name, values in self.labels.items() if name.startswith("metadata.")):
            for position, value in values.items():
                if self.origins[position].recorder == "langfuse-sdk":  # it writes metadata as JSON
                    inner = self.stream.embedded(value)
                    if isinstance(inner, str | int | float):
                        values[position] = inner
        for position, metadata in self._unpacked("metadata"):
            self._label(position, plain_fields(metadata, "metadata."))

    def _label_roots(self) -> None:
        """A root has its resource's labels, and the digests of its question and its answer."""
        roots_of: dict[bytes, list[int]] = defaultdict(list)
        for position in self.roots:
            roots_of[self.origins[position].resource].append(position)
        _, of_resources = _sorted(map(_decode_attributes, roots_of), self.stream.rules)
        roots = list(roots_of.values())
        for name, values in of_resources.items():
            of_roots = {root: value for place, value in values.items() for root in roots[place]}
            self.labels[name] = of_roots | self.labels[name]
        questions, answers = self.said["input"], self.said["output"]
        for position in self.roots:
            if self.kinds[position] != CALL and (position in questions or position in answers):
                question = self.stream.embedded(questions.get(position))
                self._label(position, question_labels(question) | answer_labels(answers.get(position)))

    def _calls(self, call_spans: list[int]) -> dict[str, list[Any]]:
        said = self.said
        said["model"] = said["requested_model"] | said["model"]
        for position in said["parameters"].keys() - said["model"].keys():
            parameters = plain_fields(self.stream.embedded(said["parameters"][position]))
            said["model"][position] = parameters.get("model")
        for position, usage in self._unpacked("langfuse_usage"):
            call, other_usage = read_usage(usage, said["model"].get(position))
            self._label(position, other_usage)
            for name in _CALL_SHAPES:
                said[name][position] = getattr(call, name)
        for position, costs in self._unpacked("langfuse_cost"):
            said["cost"][position] = total_cost(costs)
        for position, operation in self.operations.items():
            if operation in _EMBEDDINGS and said["output_tokens"].get(position) is None:
                said["output_tokens"][position] = 0.0
        calls = {name: self._checked(name, call_spans) for name in _CALL_SHAPES}
        calls["recorder"] = [self.origins[position].recorder for position in call_spans]
        calls["calls"] = [1.0] * len(call_spans)
        if said["total_tokens"]:
            self._hold_to_totals(calls, call_spans)
        return calls

    def _hold_to_totals(self, calls: dict[str, list[Any]], call_spans: list[int]) -> None:
        """A total above the input and output shows a recorder that left something out of them."""
        totals = self._checked("total_tokens", call_spans)
        counted = np.array(calls["input_tokens"], float) + np.array(calls["output_tokens"], float)
        for place in np.flatnonzero(np.array(totals, float) > counted).tolist():
            call = Call(**{name: calls[name][place] for name in USAGE})
            self._label(call_spans[place], make_whole(call, totals[place]))
            calls["input_tokens"][place] = call.input_tokens
            calls["output_tokens"][place] = call.output_tokens

    def _checked(self, name: str, call_spans: list[int]) -> list[Any]:
        """One field of each call, as the kind of value that it must be."""
        if not self.said[name]:
            return [None] * len(call_spans)
        values = list(map(self.said[name].get, call_spans))
        shape = _CALL_SHAPES.get(name, _AMOUNTS)
        try:
            checked: list[Any] = msgspec.convert(values, shape, strict=False)
        except msgspec.ValidationError:
            for position, value in zip(call_spans, values, strict=True):  # to name its line and its field
                self.stream.line = self.origins[position].line
                msgspec.convert({name: value}, Call, strict=False)
                msgspec.convert([value], shape, strict=False)
            raise
        return checked

    def _scores(self) -> Iterator[Score]:
        results = [
            (span, event.attributes)
            for span in self.spans
            if span.events
            for event in span.events
            if event.name == "gen_ai.evaluation.result"
        ]
        of_results, _ = _sorted([attributes for _, attributes in results], self.stream.rules)
        yield from _evaluations([span for span, _ in results], of_results)
        yield from _evaluations(self.spans, self.said)
        # The output of a Langfuse evaluator is its scores.
        for position in (position for position, kind in self.said["kind"].items() if kind == "evaluator"):
            span, output = self.spans[position], self.stream.embedded(self.said["output"].get(position))
            for result in map(plain_fields, as_list(output)):
                if "name" in result:
                    yield Score(span.trace_id, span.span_id, str(result["name"]), result.get("value"))


def _evaluations(scored: list[_Span[Raw]] | list[_LogRecord], said: _ByName) -> Iterator[Score]:
    values, labels = said["score_value"], said["score_label"]
    for position, name in said["score_name"].items():
        each, label = scored[position], labels.get(position)
        yield Score(each.trace_id, each.span_id, str(name), values.get(position, label), passed=label)


def _sorted(each: Iterable[list[_Attribute] | None], rules: LabelRules) -> tuple[_ByName, _ByName]:
    """The attributes that have a meaning, and those that are labels."""
    said: _ByName = defaultdict(dict)
    labels: _ByName = defaultdict(dict)
    for key, values in _by_key(each, rules).items():
        if not values:
            continue
        if key in _MEANING_OF:
            said[_MEANING_OF[key]].update(values)
        if label := _label_of(key, rules):
            labels[label].update(values)
    return said, labels


def _by_key(each: Iterable[list[_Attribute] | None], rules: LabelRules) -> dict[str, dict[int, Plain] | None]:
    """Each key's values by position, or None if nothing reads it. This loop runs ten times for each span."""
    by_key: dict[str, dict[int, Plain] | None] = {}
    for position, attributes in enumerate(each):
        for attribute in attributes or ():
            try:
                values = by_key[attribute.key]
            except KeyError:
                is_read = attribute.key in _MEANING_OF or _label_of(attribute.key, rules)
                values = by_key[attribute.key] = {} if is_read else None
            if values is None or (value := attribute.value) is None:
                continue
            if value.string_value is not None:
                values[position] = value.string_value
            elif value.int_value is not None:
                values[position] = value.int_value
            elif value.double_value is not None:
                values[position] = value.double_value
            elif value.bool_value is not None:
                values[position] = value.bool_value
    return by_key


def _label_of(key: str, rules: LabelRules) -> str | None:
    """The label that an attribute gives, if any."""
    if key.startswith(_METADATA):
        return "metadata." + key.split(".", 3)[3]
    if rules.is_named(key):
        return key
    if key in _MEANING_OF or key in _LABEL_OF:
        return _LABEL_OF.get(key)
    is_other_usage = key.startswith(_USAGE) and "usage.details." not in key
    if key.startswith(_LIBRARIES) and not is_other_usage:
        return None
    return key
