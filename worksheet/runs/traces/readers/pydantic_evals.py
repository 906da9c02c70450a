"""A pydantic-evals report, as `EvaluationReportAdapter.dump_json` writes it."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from worksheet.patterns import regex
from worksheet.runs.json_text import Amount
from worksheet.runs.json_values import plain_fields
from worksheet.runs.traces.labels import answer_labels, question_labels
from worksheet.runs.traces.model import (
    CALL,
    CODE,
    MODEL,
    RUN,
    UNSTATED,
    Call,
    Score,
    TraceSpan,
    all_pass,
    trace_ids,
)
from worksheet.runs.traces.stream import Stream

_POSITIONAL_NAME = regex(r"Case \d+")
_EVALUATORS = dict.fromkeys(("Equals", "EqualsExpected", "Contains", "IsInstance", "MaxDuration"), CODE)
_EVALUATORS |= {"HasMatchingSpan": CODE, "LLMJudge": MODEL, "GEval": MODEL}
_USAGE_WORDS = ("cache", "reasoning", "input_tokens", "output_tokens", "cost", "requests")
# Among this many different cases, counts that are all even are no accident (1 chance in 4 for each).
_ENOUGH_TO_SEE_DOUBLING = 5


class _Source(Struct):
    name: str = ""


class _Result(Struct):
    name: str
    value: bool | float | str | None = None
    source: _Source | str | None = None

    @property
    def by(self) -> str:
        if isinstance(self.source, _Source):
            return _EVALUATORS.get(self.source.name, UNSTATED)
        return UNSTATED


class _Case(Struct):
    name: str
    source_case_name: str | None = None
    inputs: Any = None
    output: Any = None
    metadata: Any = None
    attributes: dict[str, Any] = {}
    metrics: dict[str, Amount] = {}
    assertions: dict[str, _Result] = {}
    scores: dict[str, _Result] = {}
    labels: dict[str, _Result] = {}
    evaluator_failures: list[_Result] = []
    task_duration: Amount | None = None


class _Report(Struct):
    name: str
    cases: list[_Case]
    failures: list[_Case] = []
    experiment_metadata: dict[str, Any] | None = None


def read(stream: Stream) -> Iterator[TraceSpan | Score]:
    """A case is an attempt, with the sum of its calls. One that crashed is listed apart, with no usage."""
    for report in stream.records(_Report):
        if _counts_twice(report.cases):
            cause = (
                "This report counts each call's tokens twice: pydantic-evals adds up the spans of "
                "pydantic-ai and those that the provider's own library writes for the same calls."
            )
            remedy = "Export the run's spans as OTLP JSON and read those, where each call is counted once."
            stream.block("double-counted", cause, remedy)
        traces = trace_ids(report)
        for crashed, cases in ((False, report.cases), (True, report.failures)):
            for case in cases:
                trace = next(traces)
                yield from _spans(case, trace, report, stream, crashed=crashed)
                yield from _scores(case, trace)


def _spans(case: _Case, trace: str, report: _Report, stream: Stream, *, crashed: bool) -> Iterator[TraceSpan]:
    metrics = case.metrics
    labels = plain_fields(report.experiment_metadata, "experiment.")
    labels |= plain_fields(case.metadata, "metadata.") | plain_fields(case.attributes, "attribute.")
    for name, value in metrics.items():
        if not any(word in name for word in _USAGE_WORDS):
            labels[f"metric.{name}"] = value
    labels |= question_labels(case.inputs)
    labels |= answer_labels(case.output)
    labels["task"] = name = case.source_case_name or case.name
    if _POSITIONAL_NAME.fullmatch(name):
        labels["task"] = labels.get("fingerprint", name)
    # A report is called after the function that it ran, which says nothing of the model inside.
    labels |= {"system": report.name, RUN: stream.run_name}
    call = Call(
        None,
        metrics.get("input_tokens"),
        metrics.get("cache_read_tokens", metrics.get("cache_read.input_tokens")),
        metrics.get("cache_write_tokens", metrics.get("cache_creation.input_tokens")),
        metrics.get("output_tokens"),
        metrics.get("reasoning_tokens"),
        metrics.get("cost"),
        metrics.get("requests"),
    )
    yield TraceSpan(
        trace, "case", None, "case", start=0.0, end=case.task_duration, failed=crashed, labels=labels
    )
    yield TraceSpan(trace, "calls", "case", "case", CALL, call=call)


def _scores(case: _Case, trace: str) -> Iterator[Score]:
    assertions = [
        Score(trace, None, name, result.value, result.by, result.value)
        for name, result in case.assertions.items()
    ]
    # An evaluator that crashed may have been an assertion, so the case cannot be said to pass.
    assertions += [Score(trace, None, failure.name, None, failure.by) for failure in case.evaluator_failures]
    yield from assertions
    if assertions:
        yield all_pass(trace, "assertions", assertions)
    for name, result in (case.scores | case.labels).items():
        yield Score(trace, None, name, result.value, result.by)


def _counts_twice(cases: list[_Case]) -> bool:
    """Two recorders show in the cache's counts, which each names its own way, or in all counts being even."""
    counts = set()
    for case in cases:
        metrics = case.metrics
        if metrics.get("cache_write.input_tokens") and metrics.get("cache_creation.input_tokens"):
            return True
        if metrics.get("cache_read.input_tokens", 0) > metrics.get("cache_read_tokens", float("inf")):
            return True
        if metrics.get("input_tokens"):
            counts.add(tuple(metrics.get(name, 0) for name in ("requests", "input_tokens", "output_tokens")))
    return len(counts) >= _ENOUGH_TO_SEE_DOUBLING and all(count % 2 == 0 for its in counts for count in its)
