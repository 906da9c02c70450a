"""The results of OpenAI's and Anthropic's batch services. A line is one call, with no verdict and no time."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from worksheet.runs.traces.model import CALL, TraceSpan
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import read_usage


class _Reply(Struct):
    id: str | None = None
    model: str | None = None
    status: str | None = None
    usage: dict[str, Any] | None = None


class _Response(Struct):
    status_code: int
    body: _Reply | None = None


class _Result(Struct):
    type: str
    message: _Reply | None = None


class _Line(Struct):
    custom_id: str
    id: str | None = None
    response: _Response | None = None  # OpenAI's
    result: _Result | None = None  # Anthropic's


def read(stream: Stream) -> Iterator[TraceSpan]:
    """A request that failed, expired or was cancelled is an attempt that failed, and is not billed."""
    for line in stream.records(_Line):
        if line.result:
            reply, succeeded = line.result.message, line.result.type == "succeeded"
        elif line.response:
            reply, succeeded = line.response.body, line.response.status_code == 200
        else:
            reply, succeeded = None, False
        reply = reply or _Reply()
        call, labels = read_usage(reply.usage, reply.model)
        # OpenAI's results say `default`, though they are billed as a batch.
        call.service_tier = "batch"
        labels |= {"task": line.custom_id, "custom_id": line.custom_id}
        # The ids are the same in a second copy of the file, which is then not counted again.
        trace = f"{line.id or reply.id or stream.new_trace()} {line.custom_id}"
        failed = not succeeded or reply.status == "failed"
        yield TraceSpan(trace, "call", None, "request", CALL, failed=failed, call=call, labels=labels)
