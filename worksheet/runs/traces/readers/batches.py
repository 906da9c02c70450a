"""The results of OpenAI's and Anthropic's batch services. A line is one call, with no verdict and no time."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct

from worksheet.display import plural
from worksheet.runs.json_text import NULL
from worksheet.runs.traces.model import CALL, TraceSpan
from worksheet.runs.traces.stream import Stream
from worksheet.runs.traces.usage import read_usage

_NEVER_RAN = ("canceled", "expired", "batch_cancelled", "batch_expired")


class _Reply(Struct):
    id: str | None = None
    model: str | None = None
    status: str | None = None
    usage: dict[str, Any] | None = None


class _Response(Struct):
    status_code: int
    body: _Reply | None = None


class _Error(Struct):
    code: str | int | None = None


class _Result(Struct):
    type: str
    message: _Reply | None = None


class _Line(Struct):
    custom_id: str
    id: str | None = None
    response: _Response | None = None  # OpenAI's
    error: _Error | None = None  # OpenAI's
    result: _Result | None = None  # Anthropic's
    body: Raw = NULL  # of a request to OpenAI
    params: Raw = NULL  # of a request to Anthropic

    @property
    def is_request(self) -> bool:
        has_outcome = self.response or self.error or self.result
        return not has_outcome and (self.body, self.params) != (NULL, NULL)

    @property
    def reply(self) -> _Reply:
        if self.result:
            return self.result.message or _Reply()
        if self.response:
            return self.response.body or _Reply()
        return _Reply()

    @property
    def outcome(self) -> object:
        """`succeeded`, or the service's word for why not."""
        if self.result:
            return self.result.type
        if self.response and self.response.status_code == 200:
            return "failed" if self.reply.status == "failed" else "succeeded"
        return self.error and self.error.code


def read(stream: Stream) -> Iterator[TraceSpan]:
    """A request that failed, expired or was cancelled is an attempt that failed, and is not billed."""
    never_ran = 0
    for line in stream.records(_Line):
        if line.is_request:
            cause = "This file holds a batch's requests, and not its results."
            raise stream.file.other_kind(cause, remedy="Name the file of results.")
        reply = line.reply
        call, labels = read_usage(reply.usage, reply.model)
        # OpenAI's results say `default`, though they are billed as a batch.
        call.service_tier = "batch"
        labels |= {"task": line.custom_id, "custom_id": line.custom_id}
        # The ids are the same in a second copy of the file, which is then not counted again.
        trace = f"{line.id or reply.id or stream.file.digest()[:12]} {line.custom_id}"
        failed = line.outcome != "succeeded"
        yield TraceSpan(trace, "call", None, "request", CALL, failed=failed, call=call, labels=labels)
        if line.outcome in _NEVER_RAN:
            never_ran += 1
    if never_ran:
        cause = (
            f"The batch expired or was cancelled before {plural(never_ran, 'request')} ran. "
            "Each counts as a failure, so the rate may be too low."
        )
        stream.block(
            "partial-log", cause, "Submit them again, and put their results in place of these lines."
        )
