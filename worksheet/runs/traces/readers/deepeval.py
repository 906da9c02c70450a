"""A DeepEval test run. Its `evaluationCost` and `runDuration` are the judge's, and not the system's."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from worksheet.patterns import regex
from worksheet.runs.digests import digest
from worksheet.runs.json_text import Amount
from worksheet.runs.json_values import as_name, plain_fields
from worksheet.runs.traces.labels import answer_labels, question_labels, tag_labels
from worksheet.runs.traces.model import (
    CALL,
    CODE,
    GRADING,
    MODEL,
    RUN,
    STEP,
    Call,
    Score,
    TraceSpan,
    all_pass,
    seconds_at,
    trace_ids,
)
from worksheet.runs.traces.stream import Stream

_POSITIONAL_NAME = regex(r"(conversational_)?test_case_\d+")
_ROOT = "case"


class _Metric(Struct, rename="camel"):
    name: str
    success: bool | None = None
    score: float | None = None
    error: str | None = None
    flaky: bool = False
    evaluation_model: str | None = None
    evaluation_cost: Amount | None = None
    input_token_count: Amount | None = None
    output_token_count: Amount | None = None


class _Span(Struct, rename="camel"):
    uuid: str
    parent_uuid: str | None = None
    name: str | None = None
    type: str | None = None
    status: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    model: str | None = None
    input_token_count: Amount | None = None
    output_token_count: Amount | None = None
    cost_per_input_token: Amount | None = None
    cost_per_output_token: Amount | None = None


class _Trace(Struct, rename="camel"):
    start_time: datetime | None = None
    end_time: datetime | None = None
    base_spans: list[_Span] | None = None
    agent_spans: list[_Span] | None = None
    llm_spans: list[_Span] | None = None
    retriever_spans: list[_Span] | None = None
    tool_spans: list[_Span] | None = None

    @property
    def spans(self) -> list[_Span]:
        lists = (self.base_spans, self.agent_spans, self.llm_spans, self.retriever_spans, self.tool_spans)
        return [span for spans in lists for span in spans or ()]


class _Case(Struct, rename="camel"):
    name: str
    success: bool | None = None
    input: str | None = None
    scenario: str | None = None
    actual_output: str | None = None
    token_cost: Amount | None = None
    input_token_count: Amount | None = None
    output_token_count: Amount | None = None
    completion_time: Amount | None = None
    run_duration: float | None = None  # tells a run from another with the same results
    metrics_data: list[_Metric] | None = None
    metadata: dict[str, Any] | None = None
    tags: list[str] | None = None
    trace: _Trace | None = None


class _Run(Struct, rename="camel"):
    test_run_data: "_Run | None" = None
    test_cases: list[_Case] = []
    conversational_test_cases: list[_Case] = []
    identifier: str | None = None
    hyperparameters: dict[str, Any] | None = None


def read(stream: Stream) -> Iterator[TraceSpan | Score]:
    """A test case is an attempt. Its cost and time are those that the user gave it, or its trace's."""
    for record in stream.records(_Run):
        run = record.test_run_data or record
        settings = plain_fields(run.hyperparameters, "hyperparameters.")
        model = settings.get("hyperparameters.model")
        run_name = stream.run_name
        if settings:
            run_name = digest(repr(sorted(settings.items())))[:9]
        settings |= plain_fields({"system": run.identifier or model, RUN: run_name})
        traces = trace_ids(run)
        for case in (*run.test_cases, *run.conversational_test_cases):
            root = _root(case, next(traces))
            root.labels = settings | (root.labels or {})
            yield root
            yield from _work(case, root, as_name(model))
            yield from _grading(case, root.trace)


def _root(case: _Case, trace: str) -> TraceSpan:
    labels = plain_fields(case.metadata, "metadata.") | tag_labels(case.tags)
    labels |= question_labels(case.input or case.scenario) | answer_labels(case.actual_output)
    labels["task"] = case.name
    if _POSITIONAL_NAME.fullmatch(case.name):
        labels["task"] = labels.get("fingerprint", case.name)
    root = TraceSpan(trace, _ROOT, None, _ROOT, start=0.0, end=case.completion_time, labels=labels)
    if case.trace and case.completion_time is None:
        root.start, root.end = seconds_at(case.trace.start_time), seconds_at(case.trace.end_time)
    has_error = any(metric.error for metric in case.metrics_data or ())
    root.failed = case.input is not None and not case.actual_output and has_error
    return root


def _work(case: _Case, root: TraceSpan, model: str | None) -> Iterator[TraceSpan]:
    stated = Call(model, case.input_token_count, output_tokens=case.output_token_count, calls=None)
    stated.cost = case.token_cost
    spans = (case.trace or _Trace()).spans
    yield TraceSpan(root.trace, "calls", _ROOT, _ROOT, STEP if spans else CALL, call=stated)
    for given in spans:
        span = TraceSpan(root.trace, given.uuid, given.parent_uuid or "calls", given.name)
        span.start, span.end = seconds_at(given.start_time), seconds_at(given.end_time)
        span.failed = given.status == "ERRORED"
        if given.type == "llm":
            span.kind, span.call = CALL, _call(given)
        yield span


def _call(span: _Span) -> Call:
    call = Call(span.model, span.input_token_count, output_tokens=span.output_token_count)
    if span.cost_per_input_token is None or span.cost_per_output_token is None:
        return call
    if call.input_tokens is not None and call.output_tokens is not None:
        call.cost = call.input_tokens * span.cost_per_input_token
        call.cost += call.output_tokens * span.cost_per_output_token
    return call


def _grading(case: _Case, trace: str) -> Iterator[TraceSpan | Score]:
    deciding = []
    for position, metric in enumerate(case.metrics_data or ()):
        score = Score(trace, None, metric.name, None, MODEL if metric.evaluation_model else CODE)
        if not metric.error:
            score.value = metric.success if metric.score is None else metric.score
            score.passed = metric.success
        yield score
        if not metric.flaky and (metric.error or metric.success is not None):
            deciding.append(score)
        if metric.evaluation_cost or metric.input_token_count:
            call = Call(metric.evaluation_model, metric.input_token_count)
            call.output_tokens, call.cost = metric.output_token_count, metric.evaluation_cost
            yield TraceSpan(trace, f"metric {position}", _ROOT, metric.name, GRADING, call=call)
    # DeepEval fails a case whose judge broke. Otherwise its verdict stands, as it may rest on more than these.
    overall = all_pass(trace, "success", deciding)
    if not any(score.value is None for score in deciding):
        overall.value = case.success
    yield overall
