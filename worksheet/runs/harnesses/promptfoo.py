"""promptfoo's JSON and JSON Lines output. Each column, a provider with a prompt, is a system."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from worksheet.display import count, plural
from worksheet.runs.digests import digest
from worksheet.runs.harnesses.log import (
    Amount,
    Attempt,
    Log,
    Records,
    Run,
    Usage,
    choose_scorer,
    field_of,
    short_answer,
    short_cells,
    with_reasoning,
)
from worksheet.runs.json_text import Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.schema.source import RunSource

# These assertions fail every output but one, however good the others are.
_COMPARISONS = ("select-best", "max-score")
_PROVIDER_ERROR = 2


class _Details(Struct, rename="camel"):
    reasoning: Amount | None = None
    cache_read_input_tokens: Amount | None = None
    cache_creation_input_tokens: Amount | None = None


class _Tokens(Struct, rename="camel"):
    prompt: Amount | None = None
    completion: Amount | None = None
    cached: Amount | None = None
    total: Amount | None = None
    completion_details: _Details | None = None


class _Response(Struct, rename="camel"):
    output: object = None
    error: object = None
    cached: bool | None = None
    cost: Amount | None = None
    token_usage: _Tokens | None = None


class _Grading(Struct, rename="camel"):
    passed: bool = msgspec.field(default=False, name="pass")
    score: float | None = None
    assertion: dict[str, Any] | None = None
    tokens_used: _Tokens | None = None
    component_results: "list[_Grading | None] | None" = None

    @property
    def compares(self) -> bool:
        return (self.assertion or {}).get("type") in _COMPARISONS


class _Test(Struct):
    vars: dict[str, Any] | None = None
    asserts: list[dict[str, Any]] | None = msgspec.field(default=None, name="assert")
    description: str | None = None
    threshold: float | None = None
    metadata: Fields | None = None


class _Result(Struct, rename="camel"):
    success: bool
    id: str | None = None
    score: float | None = None
    named_scores: dict[str, float | bool | None] | None = None
    provider: dict[str, Any] | str | None = None
    prompt: dict[str, Any] | None = None
    prompt_idx: int | None = None
    test_idx: int = 0
    test_case: _Test = msgspec.field(default_factory=_Test)
    vars: dict[str, Any] | None = None
    response: _Response | None = None
    grading_result: _Grading | None = None
    failure_reason: int | None = None
    error: object = None
    cost: Amount | None = None
    latency_ms: Amount | None = None
    line: int | None = None

    @property
    def provider_id(self) -> str:
        return str(
            self.provider.get("id") if isinstance(self.provider, dict) else self.provider or "provider"
        )

    @property
    def column(self) -> tuple[str, int | None, str]:
        label = self.provider.get("label") if isinstance(self.provider, dict) else None
        prompt = self.prompt or {}
        return (
            str(label or self.provider_id),
            self.prompt_idx,
            str(prompt.get("label", prompt.get("display"))),
        )

    def components(self) -> Iterator[_Grading]:
        """The test's own assertions. The members of an `assert-set` follow it, and are left to it."""
        grading, members = self.grading_result or _Grading(), 0
        for component in grading.component_results or ([grading] if grading.compares else []):
            if members:
                members -= 1
            elif component:
                members = len(component.component_results or ())
                yield component

    @property
    def comparison(self) -> _Grading | None:
        return next((component for component in self.components() if component.compares), None)


class _Head(Struct):
    prompts: list[Raw] = []


class _Table(Struct):
    head: _Head


class _Summary(Struct):
    results: list[_Result]
    prompts: list[dict[str, Any]] = []
    table: _Table | None = None


def read_document(file: SourceFile, document: Fields, source: RunSource) -> Log:
    if "stats" in document:
        summary = _Summary(field_of(file, document, "results", list[_Result], []))
        summary.table = field_of(file, document, "table", _Table, _Table(_Head()))
    else:
        summary = decode(file, document["results"], _Summary)
    if summary.table and len(summary.table.head.prompts) > len({r.column for r in summary.results}) > 0:
        message = (
            "This old output does not say which provider gave each result. Run it with a newer promptfoo."
        )
        raise file.error(message)
    providers = field_of(file, document, "config", dict[str, Any], {}).get("providers")
    return _read(file, summary, providers if isinstance(providers, list) else [], source)


def read_records(file: SourceFile, records: Records, source: RunSource) -> Log:
    results = [
        msgspec.structs.replace(decode(file, text, _Result, line), line=line) for line, text in records
    ]
    return _read(file, _Summary(results), [], source)


def _read(file: SourceFile, summary: _Summary, providers: list[Any], source: RunSource) -> Log:
    results = summary.results
    compared = sum(result.comparison is not None for result in results)
    metrics = list(dict.fromkeys(name for result in results for name in result.named_scores or ()))
    scorer = choose_scorer(file, ["success", *metrics, *(_COMPARISONS[:1] if compared else ())], source)
    if scorer == "select-best":
        return Log([file], [_pooled_run(file, results)])
    columns: dict[tuple[str, int | None, str], list[_Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.prompt_idx or 0):
        columns[result.column].append(result)
    runs = []
    for number, ((name, index, label), its) in enumerate(columns.items(), 1):
        shares_name = sum(other == name for other, _, _ in columns) > 1
        run = Run(
            f"{name} column {number}" if shares_name else name, [_attempt(file, r, scorer) for r in its]
        )
        run.departure = "not being chosen is no failure" if compared else None
        has_template = index is not None and 0 <= index < len(summary.prompts)
        run.settings = {
            "prompt": [summary.prompts[index or 0].get("raw") if has_template else label],
            "config": [p.get("config") for p in providers if isinstance(p, dict) and name in p.values()],
        }
        run.reported = sum(result.success for result in its) / len(its) if scorer == "success" else None
        runs.append(run)
    log = Log([file], runs)
    if compared:
        log.warn(
            "harness-differs",
            "promptfoo fails every output that `select-best` or `max-score` does not choose; here each "
            "passes on its other assertions. To price the choice, add `scorer: select-best` under `runs:`.",
        )
    if unchecked := sum(r.success and r.test_case.asserts == [] for r in results):
        message = (
            f"{count(unchecked)} of {plural(len(results), 'result')} pass with no assertion to check them."
        )
        log.warn("partial-log", f"{message} Add assertions to their tests.")
    return log


def _pooled_run(file: SourceFile, results: list[_Result]) -> Run:
    """All columns as one pool for each test, with the comparison's choice as `selected`."""
    attempts, charged = [], set()
    for result in results:
        attempt, comparison = _attempt(file, result, "success"), result.comparison
        attempt.selected = bool(comparison and comparison.passed)
        attempt.pool, attempt.order = result.test_idx, (result.test_idx, result.prompt_idx or 0)
        # One call makes the choice, but its tokens are written on every row.
        if comparison and comparison.tokens_used and result.test_idx not in charged:
            charged.add(result.test_idx)
            attempt.other_work = [*attempt.other_work, ("select", _usage(None, comparison.tokens_used))]
        attempts.append(attempt)
    return Run("select-best", attempts, {"columns": sorted(str(c) for c in {r.column for r in results})})


def _attempt(file: SourceFile, result: _Result, scorer: str) -> Attempt:
    response = result.response or _Response()
    # `error` is also set by a failed assertion; older output has no `failureReason` to tell them apart.
    errored = result.failure_reason == _PROVIDER_ERROR or bool(
        result.failure_reason is None and result.error and response.output is None
    )
    # A row's own cost is 0 when the provider gave none.
    usage = _usage(result.provider_id, response.token_usage, response.cost or result.cost or response.cost)
    if errored and response.output is None and not usage.tokens and not usage.cost:
        usage = Usage.no_call(result.provider_id)
    passed, score = (None, None) if errored else _outcome(result, scorer)
    graders = [c.tokens_used for c in result.components() if c.tokens_used and not c.compares]
    return Attempt(
        _task(result),
        score,
        passed,
        order=result.test_idx,
        status="error" if errored else "ok",
        usage=usage,
        seconds=None if result.latency_ms is None else result.latency_ms / 1000,
        answer=short_answer(response.output),
        other_work=[("grade", _usage(None, tokens)) for tokens in graders if tokens.total or tokens.prompt],
        extra={
            "description": result.test_case.description,
            **short_cells(file, result.test_case.metadata or {}, "metadata."),
            **{f"score.{name}": value for name, value in (result.named_scores or {}).items()},
        },
        replayed=bool(response.cached),
        identity=result.id,
        line=result.line,
    )


def _outcome(result: _Result, scorer: str) -> tuple[bool | None, float | None]:
    if scorer != "success":
        metric = (result.named_scores or {}).get(scorer)
        return None, None if metric is None else float(metric)
    comparison = result.comparison
    if comparison is None:
        return result.success, result.score
    checks = [component for component in result.components() if not component.compares]
    if not checks:
        return None, None
    if comparison.passed:
        return result.success, result.score
    weights = [(check.assertion or {}).get("weight", 1) for check in checks]
    weights = [w if isinstance(w, int | float) and 0 <= w < 1e15 else 1 for w in weights]
    score = sum(w * (check.score or 0) for w, check in zip(weights, checks, strict=True)) / (
        sum(weights) or 1
    )
    threshold = result.test_case.threshold
    return all(check.passed for check in checks) if threshold is None else score >= threshold, score


def _task(result: _Result) -> str:
    """`--repeat` gives each repeat a new index, so a test is known by its content."""
    test = result.test_case
    given = test.vars or result.vars or {}
    variables = {name: v for name, v in given.items() if not name.startswith("_") and name != "sessionId"}
    checks = [
        (a.get("type"), a.get("value")) for a in test.asserts or () if a.get("type") not in _COMPARISONS
    ]
    return "test-" + digest(json.dumps([variables, test.description, checks], sort_keys=True))[1:13]


def _usage(model: str | None, tokens: _Tokens | None, cost: float | None = None) -> Usage:
    # A replay from promptfoo's own cache has only a total.
    if tokens is None or not (tokens.prompt or tokens.completion):
        return Usage(model, cost=cost)
    details = tokens.completion_details or _Details()
    prompt, written = tokens.prompt or 0.0, details.cache_creation_input_tokens or 0.0
    read = details.cache_read_input_tokens or (tokens.cached if (tokens.cached or 0) <= prompt else 0) or 0.0
    if read + written > prompt:
        prompt += read + written
    output = with_reasoning(
        tokens.completion or 0.0, details.reasoning or 0.0, all_input=prompt, total=tokens.total or 0.0
    )
    return Usage(model, prompt, read or None, written or None, output, cost)
