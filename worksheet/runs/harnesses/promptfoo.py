"""promptfoo's JSON and JSON Lines output. Each column, a provider with a prompt, is a system."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from worksheet.display import count, plural
from worksheet.runs.harnesses.fields import (
    Records,
    as_float,
    field_of,
    fingerprint_of,
    short_answer,
    short_cells,
    telling_settings,
)
from worksheet.runs.harnesses.log import Attempt, Log, Run, choose_scorer
from worksheet.runs.harnesses.promptfoo_results import (
    COMPARISONS,
    Assessment,
    PromptfooColumn,
    PromptfooResult,
    PromptfooTokens,
    Response,
    provider_id,
)
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.harnesses.verdicts import decides, takes_audit
from worksheet.runs.json_text import Fields, decode
from worksheet.runs.json_values import as_list, as_mapping
from worksheet.runs.source_file import SourceFile
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

_Outcome = tuple[bool | None, float | None]  # a verdict and a score


class _Head(Struct):
    prompts: list[Raw] = []


class _Table(Struct):
    head: _Head


class _Summary(Struct):
    results: list[PromptfooResult]
    prompts: list[dict[str, Any]] = []
    table: _Table | None = None
    timestamp: str = ""


def read_document(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """Output saved as `.json`, of any version."""
    if "stats" in document:
        summary = _Summary(field_of(file, document, "results", list[PromptfooResult], []))
        summary.table = field_of(file, document, "table", _Table, _Table(_Head()))
    else:
        summary = decode(file, document["results"], _Summary)
    columns = len({result.column for result in summary.results})
    if summary.table and len(summary.table.head.prompts) > columns > 0:
        cause = "This old output does not say which provider gave each result."
        raise file.error(cause, remedy="Run it with a newer promptfoo.")
    config = field_of(file, document, "config", dict[str, Any], {})
    log = _read(file, summary, config, source)
    _note_absent_tests(
        log, summary.results, config, field_of(file, document, "runtimeOptions", dict[str, Any], {})
    )
    return log


def read_records(file: SourceFile, records: Records, source: RunSource) -> Log:
    """Output saved as `.jsonl`."""
    results = [
        msgspec.structs.replace(decode(file, text, PromptfooResult, line), line=line)
        for line, text in records
    ]
    return _read(file, _Summary(results), {}, source)


def _read(file: SourceFile, summary: _Summary, config: dict[str, Any], source: RunSource) -> Log:
    results = summary.results
    compared = any(result.component(*COMPARISONS) for result in results)
    names = ["success", *dict.fromkeys(name for result in results for name in result.named_scores or ())]
    if compared:
        names.append("select-best")
    chosen = choose_scorer(file, names, source)
    is_pooled = chosen == "select-best"
    reader = _Attempts(
        file,
        source,
        scorer="success" if is_pooled else chosen,
        has_live_outputs=any(result.test_case.provider_output is None for result in results),
        ratings_are_audit=takes_audit(source) and any(_rating_agrees(result) for result in results),
    )
    if is_pooled:
        runs = [_pooled_run(results, reader)]
    else:
        runs = list(_column_runs(summary, config, reader))
    log = Log([file], runs, reader.scorer, model_scores=_model_scores(results))
    if reader.scorer == "success":
        log.rule = "it passes its promptfoo assertions"
    if compared and not is_pooled:
        log.report(
            "harness-differs",
            "promptfoo fails every output that `select-best` or `max-score` does not choose; here each "
            "passes on its other assertions.",
            "To price the choice, add `scorer: select-best` under `runs:`.",
        )
    if reader.scorer == "success" and not source.pass_when and not source.join:
        _note_unchecked(log, results)
    if rated := sum(result.component("human") is not None for result in results):
        use = "an audit of a random sample" if reader.ratings_are_audit else "the verdicts"
        text = f"People's ratings of {plural(rated, 'answer')} are taken as {use}."
        log.read_as.append(ReadAs(key="scorer", text=text))
    return log


class _Attempts(Struct, frozen=True):
    """Turns a log's results into attempts."""

    file: SourceFile
    source: RunSource
    scorer: str
    has_live_outputs: bool  # False where promptfoo only graded outputs that were made elsewhere
    # People who rate only the results that they dispute are correcting them, and have drawn no sample.
    ratings_are_audit: bool

    def of(self, result: PromptfooResult) -> Attempt:
        response, test = result.response or Response(), result.test_case
        attempt = Attempt(
            result.task,
            order=result.test_idx,
            status="error" if result.errored else "ok",
            usage=_usage(result),
            other_work=[("grade", usage) for usage in self._grading(result)],
            seconds=None if result.latency_ms is None else result.latency_ms / 1000,
            answer=short_answer(response.output),
            fingerprint=fingerprint_of(result.variables),
            extra={
                "description": test.description,
                **short_cells(self.file, test.metadata or {}, "metadata."),
            },
            replayed=bool(response.cached),
            identity=result.id,
            revised="rated" if result.component("human") else "",
            line=result.line,
        )
        if test.provider_output is not None:
            attempt.usage, attempt.seconds = LoggedUsage(), None
            if self.has_live_outputs:
                attempt.discarded = "their tests supply the output, so no provider gave it"
        if not result.errored:
            self._judge(attempt, result)
        return attempt

    def _judge(self, attempt: Attempt, result: PromptfooResult) -> None:
        passed, score = _outcome(result)
        if rating := result.component("human"):
            if self.ratings_are_audit and passed is not None:
                attempt.audited = rating.passed
            else:
                passed, score = rating.passed, float(rating.passed)
        scores = {name: as_float(value) for name, value in (result.named_scores or {}).items()}
        for check in _leaves(result):
            if check.broke and str(check.option("metric")) in scores:
                scores[check.option("metric")] = None
        attempt.scores = {"success": as_float(passed), **scores}
        if self.scorer == "success":
            attempt.passed, attempt.score = passed, score
        else:
            attempt.score = scores.get(self.scorer)

    def _grading(self, result: PromptfooResult) -> Iterator[LoggedUsage]:
        for check in _leaves(result):
            if check.tokens_used and check.used_tokens:
                grader = check.option("provider") or (result.test_case.options or {}).get("provider")
                yield check.tokens_used.converted(provider_id(grader) if self._has_a_say(check) else None)

    def _has_a_say(self, check: Assessment) -> bool:
        if check.weight and decides("success", self.scorer, self.source):
            return True
        return decides(str(check.option("metric")), self.scorer, self.source)


def _leaves(result: PromptfooResult) -> Iterator[Assessment]:
    for check in result.checks():
        yield from check.leaves()


def _usage(result: PromptfooResult) -> LoggedUsage:
    response = result.response or Response()
    # A row's own cost is 0 when the provider gave none, and a replay's is 0 because it was paid before.
    cost = response.cost or result.cost or None
    if cost is None and not response.cached:
        cost = response.cost
    usage = (response.token_usage or PromptfooTokens()).converted(result.provider_id, cost)
    if result.errored and response.output is None and not usage.tokens and not usage.cost:
        return LoggedUsage.no_call(result.provider_id)
    return usage


def _outcome(result: PromptfooResult) -> _Outcome:
    """The verdict of the test's own assertions, before any comparison or person overruled it."""
    checks = result.checks()
    comparison = result.component(*COMPARISONS)
    if not checks and (comparison or result.component("human")):
        return None, None
    threshold = result.test_case.threshold
    passed, score = result.success, result.score
    if result.component("human") or (comparison and not comparison.passed):
        passed, score = _weighed(checks, threshold)
    if not passed and any(check.broke for check in checks):
        could_pass, _ = _weighed([check.at_best() for check in checks], threshold)
        if could_pass:
            return None, None
    return passed, score


def _weighed(checks: list[Assessment], threshold: float | None) -> tuple[bool, float]:
    weights = sum(check.weight for check in checks)
    score = sum(check.weight * (check.score or 0) for check in checks) / (weights or 1)
    if threshold is None:
        return all(check.passed for check in checks), score
    return score >= threshold, score


def _rating_agrees(result: PromptfooResult) -> bool:
    rating = result.component("human")
    return rating is not None and rating.passed == _outcome(result)[0]


def _model_scores(results: list[PromptfooResult]) -> set[str]:
    scores = set()
    for result in results:
        for check in result.checks():
            for leaf in check.leaves():
                if leaf.is_by_model:
                    scores |= {str(leaf.option("metric")), str(check.option("metric"))}
                    if leaf.weight and check.weight:
                        scores.add("success")
    return scores - {"None"}


def _column_runs(summary: _Summary, config: dict[str, Any], reader: _Attempts) -> Iterator[Run]:
    columns: dict[PromptfooColumn, list[PromptfooResult]] = defaultdict(list)
    for result in sorted(summary.results, key=lambda result: result.prompt_idx or 0):
        columns[result.column].append(result)
    named = Counter(column.name for column in columns)
    for number, (column, results) in enumerate(columns.items(), 1):
        name = column.name
        if named[name] > 1:
            name += f" column {number}"
        run = Run(name, [reader.of(result) for result in results], started=summary.timestamp)
        run.settings = _settings(column, results[0], summary, config)
        if reader.scorer == "success":
            run.reported = sum(result.success for result in results) / len(results)
        if any(result.component(*COMPARISONS) for result in results):
            run.departure = "not being chosen is no failure"
        elif any(attempt.audited is not None for attempt in run.attempts):
            run.departure = "people's ratings are kept apart from the assertions' verdicts"
        yield run


def _settings(
    column: PromptfooColumn, result: PromptfooResult, summary: _Summary, config: dict[str, Any]
) -> dict[str, object]:
    template: object = column.prompt
    if column.position is not None and 0 <= column.position < len(summary.prompts):
        template = summary.prompts[column.position].get("raw")
    configs = []
    for provider in map(as_mapping, as_list(config.get("providers"))):
        options = as_mapping(provider.get(result.provider_id, provider))
        if column.name == (options.get("label") or provider_id(provider)):
            configs.append(telling_settings(options.get("config")))
    configs.append(telling_settings((result.prompt or {}).get("config")))
    return {
        "provider": [result.provider_id],
        "prompt": [template],
        "config": [each for each in configs if each],
    }


def _pooled_run(results: list[PromptfooResult], reader: _Attempts) -> Run:
    """All columns as one pool for each test, with the comparison's choice as `selected`."""
    attempts, charged = [], set()
    for result in results:
        attempt, comparison = reader.of(result), result.component(*COMPARISONS)
        attempt.selected = bool(comparison and comparison.passed)
        attempt.pool, attempt.order = result.test_idx, (result.test_idx, result.prompt_idx or 0)
        # One call makes the choice, but its tokens are written on every row.
        if comparison and comparison.tokens_used and result.test_idx not in charged:
            charged.add(result.test_idx)
            attempt.other_work = [*attempt.other_work, ("select", comparison.tokens_used.converted(None))]
        attempts.append(attempt)
    return Run("select-best", attempts, {"columns": sorted({str(result.column) for result in results})})


def _note_unchecked(log: Log, results: list[PromptfooResult]) -> None:
    if unchecked := sum(result.success and result.is_unchecked for result in results):
        cause = (
            f"{count(unchecked)} of {plural(len(results), 'result')} pass with no assertion to check them."
        )
        log.doubt(cause, "Add assertions to their tests.")


def _note_absent_tests(
    log: Log, results: list[PromptfooResult], config: dict[str, Any], options: dict[str, Any]
) -> None:
    """Tests that are written in the configuration give the least that a whole run holds."""
    tests, repeat = config.get("tests"), options.get("repeat")
    if not isinstance(tests, list) or not any(result.test_idx or result.id for result in results):
        return
    planned = sum(isinstance(test, dict) and "path" not in test for test in tests)
    if isinstance(repeat, int) and 0 < repeat < 10**9:
        planned *= repeat
    held = len({result.test_idx for result in results})
    if held < planned:
        cause = f"This output holds {count(held)} of {plural(planned, 'test')}, and the rest may be the harder ones."
        log.doubt(cause, "Finish it with `promptfoo eval --resume`.")
