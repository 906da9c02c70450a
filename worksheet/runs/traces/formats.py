"""The trace formats, each known by keys that its first record has."""

from worksheet.patterns import regex

# Each format's module in `readers`.
READERS = {
    "otlp": "otlp",
    "langfuse": "langfuse",
    "mlflow": "mlflow",
    "mlflow-csv": "mlflow",
    "braintrust": "braintrust",
    "pydantic-evals": "pydantic_evals",
    "deepeval": "deepeval",
    "litellm": "litellm",
    "openai-batch": "batches",
    "anthropic-batch": "batches",
}
FORMATS = tuple(READERS)

# A format, and keys that together mark it. A dot leads into an object or a list of objects.
_MARKS = (
    ("otlp", "resourceSpans"),
    ("otlp", "resourceLogs"),
    ("otlp", "resourceMetrics"),
    ("langfuse", "trace.projectId", "trace.id"),
    ("langfuse", "htmlPath", "id", "timestamp"),
    ("langfuse", "data.htmlPath", "data.id", "data.timestamp"),
    ("langfuse", "observations.traceId", "observations.startTime"),
    ("langfuse", "parentObservationId", "traceId"),
    ("langfuse", "data.parentObservationId", "data.traceId"),
    ("langfuse", "traceId", "dataType", "name"),
    ("langfuse", "traceId", "observationId", "name"),
    ("langfuse", "data.traceId", "data.dataType", "data.name"),
    ("mlflow", "info.trace_location", "info.trace_id"),
    ("braintrust", "root_span_id", "span_id"),
    ("braintrust", "data.root_span_id", "data.span_id"),
    ("braintrust", "events.root_span_id", "events.span_id"),
    ("pydantic-evals", "cases.task_duration", "cases.assertions"),
    ("pydantic-evals", "failures.error_stacktrace", "cases"),
    ("deepeval", "testCases.success", "testCases.name"),
    ("deepeval", "conversationalTestCases.success", "testCases"),
    ("deepeval", "testRunData.testCases"),
    ("litellm", "call_type", "request_id", "spend"),
    ("litellm", "data.call_type", "data.request_id", "data.spend"),
    ("openai-batch", "custom_id", "response.status_code"),
    ("openai-batch", "custom_id", "response", "error.code"),
    ("anthropic-batch", "custom_id", "result.type"),
    # A batch's requests, which are often kept beside its results.
    ("openai-batch", "custom_id", "method", "url", "body"),
    ("anthropic-batch", "custom_id", "params.messages"),
)
_STARTS_WITH_OBJECT = regex(rb"\s*(\[\s*)?\{")
_TOKEN = regex(rb'"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?|[{}]')
_MLFLOW_COLUMNS = {b"trace_id", b"trace", b"request_time", b"assessments"}


def recognise(head: bytes) -> str | None:
    """The format of the trace file that starts with these bytes, or None if it is no trace."""
    if not _STARTS_WITH_OBJECT.match(head):
        header = head[:20_000].partition(b"\n")[0].strip().replace(b'"', b"")
        return "mlflow-csv" if _MLFLOW_COLUMNS.issubset(header.split(b",")) else None
    # Looking for one word is far quicker than reading the keys, and rules out most files.
    likely = [mark for mark in _MARKS if f'"{mark[1].rpartition(".")[2]}"'.encode() in head]
    if not likely:
        return None
    keys = _first_keys(head)
    # A record that names its task or verdict is a row of somebody's own table.
    if keys & {"task", "passed"}:
        return None
    return next((name for name, *needed in likely if keys.issuperset(needed)), None)


def _first_keys(head: bytes) -> set[str]:
    """The keys of the first object and of those just inside it, as far as `head` goes."""
    keys = set()
    depth, outer = 0, ""
    for token in _TOKEN.finditer(head):
        if token[0] == b"{":
            depth += 1
        elif token[0] == b"}":
            depth -= 1
            if depth == 0:
                break
        elif token[2] and depth == 1:
            outer = token[1].decode(errors="replace")
            keys.add(outer)
        elif token[2] and depth == 2:
            keys.add(f"{outer}.{token[1].decode(errors='replace')}")
    return keys
