"""What every reader gives: the spans of traces, the calls that they record, and scores."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

import msgspec

from worksheet.runs.digests import digest
from worksheet.runs.json_text import Amount
from worksheet.runs.json_values import Plain

SpanLabels = dict[str, Plain]

# What a span is. Numbers, because a million of them are kept in an array.
STEP = 0  # any work of the system's
CALL = 1  # a request to a model
GRADING = 2  # the evaluation's own work, as is everything beneath it
TASK = 3  # the system's whole work, beneath a root that also holds the evaluation's

# Who gave a score.
CODE, MODEL, PERSON, UNSTATED = "code", "model", "person", "unstated"

# Labels that readers set, beside `task`, `system` and `answer`. Traces that differ in `RUN` are never pooled.
RUN, FINGERPRINT, REPLAYED = "experiment_run", "fingerprint", "served_from_cache"


class Call(msgspec.Struct, gc=False):
    """A model's work. Input includes the cache, and output includes reasoning. None is unknown."""

    model: str | None = None
    input_tokens: Amount | None = None
    cached_tokens: Amount | None = None
    cache_write_tokens: Amount | None = None
    output_tokens: Amount | None = None
    reasoning_tokens: Amount | None = None
    cost: Amount | None = None  # in US dollars
    calls: Amount | None = 1.0  # how many requests these figures add up
    response_id: str | None = None
    service_tier: str | None = None
    recorder: str | None = None  # the library that wrote the span


class TraceSpan(msgspec.Struct, gc=False):
    """One piece of work. Of several with the same `trace` and `id`, the last of the top `version` stands."""

    trace: str
    id: str
    parent: str | None = None
    name: str | None = None
    kind: int = STEP
    start: float | None = None  # in seconds, from any fixed moment
    end: float | None = None
    failed: bool = False
    call: Call | None = None
    labels: SpanLabels | None = None  # what the user attached; each becomes a column
    version: int = 0


class SpanColumns(msgspec.Struct):
    """Many spans at once, by field. A reader that meets millions gives these, which is far quicker."""

    lines: list[int]
    fields: dict[str, list[Any]]  # by span: those of `TraceSpan`, but for its call and labels
    call_spans: list[int]  # the positions of the spans that have a call
    calls: dict[str, list[Any]]  # by call: the fields of `Call`
    labels: dict[str, dict[int, Plain]]  # each label's values, by position


class Score(msgspec.Struct, gc=False):
    """A judgement of a trace, or of one span of it."""

    trace: str
    span: str | None
    name: str
    value: Plain | None  # None if the scorer failed
    by: str = UNSTATED
    passed: Plain | None = None  # the scorer's own verdict, where it has a threshold
    parts: tuple[str, ...] | None = None  # for the format's own verdict, the scores that it is made from


def all_pass(trace: str, name: str, parts: list[Score]) -> Score:
    """The verdict that every part passes. A part that could not be scored is no failure."""
    verdicts = [part.passed for part in parts]
    by = MODEL if any(part.by == MODEL for part in parts) else UNSTATED
    overall = Score(trace, None, name, None, by, parts=tuple(part.name for part in parts))
    if False in verdicts:
        overall.value = False
    elif None not in verdicts:
        overall.value = True
    return overall


def trace_ids(report: msgspec.Struct) -> Iterator[str]:
    """Ids for the cases of a report that has none. Any copy gives the same ids, so it is not counted again."""
    content = digest(msgspec.json.encode(report, order="sorted").decode())
    return (f"{content[1:13]}-{number}" for number in count(1))


def seconds_at(moment: datetime | None) -> float | None:
    """Seconds since 1970. A moment with no zone is in UTC, so that a change of clocks adds no hour."""
    if moment is None:
        return None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return moment.timestamp()
