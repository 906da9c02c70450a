"""LiteLLM's spend logs. A row is one call, with no verdict."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from worksheet.runs.json_text import Amount
from worksheet.runs.json_values import as_mapping, plain_fields
from worksheet.runs.traces.labels import tag_labels
from worksheet.runs.traces.model import CALL, REPLAYED, TraceSpan, seconds_at
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import read_usage

_NAMES = ("model_group", "session_id")


class _Row(Struct):
    request_id: str
    spend: Amount | None = None
    model: str | None = None
    model_group: str | None = None
    session_id: str | None = None
    prompt_tokens: Amount | None = None
    completion_tokens: Amount | None = None
    start: datetime | None = field(default=None, name="startTime")
    end: datetime | None = field(default=None, name="endTime")
    status: str | None = None
    cache_hit: str | bool | None = None
    metadata: Any = None
    request_tags: Any = None


def read(stream: Stream) -> Iterator[TraceSpan]:
    """The keys, users and addresses in a row are not read."""
    for row in stream.paged_records(_Row):
        metadata = as_mapping(stream.embedded(row.metadata))
        call, labels = read_usage(metadata.get("usage_object"), row.model or None)
        call.input_tokens, call.output_tokens = row.prompt_tokens, row.completion_tokens
        call.cost = row.spend
        labels |= plain_fields(metadata.get("spend_logs_metadata"), "metadata.")
        labels |= tag_labels(stream.embedded(row.request_tags))
        labels |= {name: getattr(row, name) for name in _NAMES if getattr(row, name)}
        labels["request_id"] = row.request_id
        if str(row.cache_hit).lower() == "true":
            labels[REPLAYED] = True
        # A local server may give one id to several responses.
        trace = f"{row.request_id} {row.start or ''}".strip()
        span = TraceSpan(trace, "call", None, row.model_group or row.model, CALL, call=call, labels=labels)
        span.start, span.end = seconds_at(row.start), seconds_at(row.end)
        span.failed = "failure" in (row.status, metadata.get("status"))
        yield span
