"""Inspect AI: `.eval` archives and `.json` logs. Samples are decoded one at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from worksheet.display import plural
from worksheet.patterns import regex
from worksheet.runs.archive import Archive
from worksheet.runs.batch import quoted
from worksheet.runs.harnesses.fields import field_of, telling_settings
from worksheet.runs.harnesses.inspect_samples import Declared, InspectSample, ReadSample, read_sample
from worksheet.runs.harnesses.inspect_usage import Event
from worksheet.runs.harnesses.log import Log, Run, choose_scorer
from worksheet.runs.harnesses.verdicts import decides, takes_audit
from worksheet.runs.json_text import Count, Fields, decode
from worksheet.runs.json_values import as_list, as_mapping
from worksheet.runs.source_file import SourceFile
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

_SAMPLE_ENTRY = regex(r"(samples/.*_epoch_\d+)(?:/sample)?\.json", re.DOTALL)
_EVENT_CHUNK = regex(r"(samples/.*_epoch_\d+)/events/(\d{1,12})\.json", re.DOTALL)
_LIMITS = (
    *("message_limit", "token_limit", "token_limit_type", "turn_limit"),
    *("time_limit", "working_limit", "cost_limit"),
)
_MOST_EPOCHS = 10**9


class _Dataset(Struct):
    sample_ids: list[Raw] | None = None


class _Spec(Struct):
    model: str
    task: str = ""
    task_id: str = ""
    task_version: int | str = 0
    created: str = ""
    task_args: dict[str, Any] | None = None
    model_args: dict[str, Any] | None = None
    model_generate_config: dict[str, Any] | None = None
    model_roles: dict[str, Any] | None = None
    config: dict[str, Any] = {}
    dataset: _Dataset = msgspec.field(default_factory=_Dataset)
    scorers: object = None
    metrics: object = None


class _Plan(Struct):
    steps: list[dict[str, Any]] = []
    config: dict[str, Any] = {}


class _Summary(Struct):
    name: str = ""
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, dict[str, Any]] = {}


class _Results(Struct):
    total_samples: Count | None = None
    scores: list[_Summary] = []
    headline: dict[str, Any] | None = None


def read_archive(archive: Archive, source: RunSource) -> Log:
    """A `.eval` file."""
    file = archive.file
    file.format = "inspect"
    # A run that was killed has no header, only the journal's first entry.
    start = "header.json" if "header.json" in archive.entries else "_journal/start.json"
    return _read(file, decode(file, archive.read(start), Fields), _archived_samples(archive), source)


def read_document(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """A `.json` log."""
    samples = (
        decode(file, text, InspectSample) for text in field_of(file, document, "samples", list[Raw], [])
    )
    return _read(file, document, samples, source)


def _archived_samples(archive: Archive) -> Iterator[InspectSample]:
    """A sample is one entry or, if it is large, a folder with its events in numbered chunks."""
    file = archive.file
    chunks: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for chunk in filter(None, map(_EVENT_CHUNK.fullmatch, archive.entries)):
        chunks[chunk[1]].append((int(chunk[2]), chunk[0]))
    for entry in filter(None, map(_SAMPLE_ENTRY.fullmatch, archive.entries)):
        sample = decode(file, archive.read(entry[0]), InspectSample)
        for _, name in sorted(chunks.get(entry[1], ())):
            sample.events += decode(file, archive.read(name), list[Event])
        if (name := f"{entry[1]}/metadata.json") in archive.entries:
            sample.metadata = decode(file, archive.read(name), Fields)
        yield sample


def _read(file: SourceFile, header: Fields, samples: Iterable[InspectSample], source: RunSource) -> Log:
    spec = decode(file, header.get("eval", b"{}"), _Spec)
    results = field_of(file, header, "results", _Results, _Results())
    declared = _declared(spec, results)
    scored = [read_sample(file, sample, declared) for sample in samples]
    scorers = _scorers(scored)
    by_hand = {name for each in scored for name in each.scorers if each.scorers[name] in each.by_hand}
    names = _headline_first(scorers, by_hand, results)
    name = choose_scorer(file, names, source)
    run = _run(spec, field_of(file, header, "plan", _Plan, _Plan()))
    deciding = {scorer for score, scorer in scorers.items() if decides(score, name, source)}
    run.attempts = [each.decide(name, scorers.get(name, ""), deciding) for each in scored]
    run.settings["scorer"] = name
    run.scorer_options = _scorer_options(spec, scorers.get(name, ""))
    run.positional = all(attempt.task.isdigit() for attempt in run.attempts)
    run.reported = _reported(results, name)
    run.planned = max(results.total_samples or _planned(spec), len(scored))
    status = field_of(file, header, "status", str, "started")
    if status != "success":
        run.unfinished = f"This run's status is {quoted(status)}."
    if run.identity:
        for attempt in run.attempts:
            attempt.identity = (run.identity, attempt.task, attempt.order)
    log = Log([file], [run], name, how_to_finish="Finish it with `inspect eval-retry`.")
    log.model_scores = _model_scores(scored, scorers) - by_hand
    audit = _take_audit(log, by_hand - {name}, source)
    log.note_other_scorers([other for other in names if other != audit], source)
    _note_scoring(log, scored, scorers.get(name, ""))
    return log


def _scorers(scored: list[ReadSample]) -> dict[str, str]:
    """The scorer of each score."""
    scorers = {name: scorer for each in scored for name, scorer in each.scorers.items()}
    # A scorer that gives several scores gives one blank when it fails, which is no score of its own.
    for scorer in {scorer for name, scorer in scorers.items() if name != scorer}:
        scorers.pop(scorer, None)
    return scorers


def _note_scoring(log: Log, scored: list[ReadSample], scorer: str) -> None:
    if edited := sum(scorer in each.edited for each in scored):
        text = f"The verdicts include edits, made after the run, to {plural(edited, 'score')}."
        log.read_as.append(ReadAs(key="scorer", text=text))
    if told := sum(each.saw_its_score for each in scored):
        cause = f"In {plural(told, 'attempt')} the system was told its score while it could still try again."
        remedy = "Unless the live system has that check too, run again with one try for each attempt."
        log.report("saw-its-score", cause, remedy)
    has_usage = any(each.attempt.usage.tokens for each in scored)
    if log.model_scores and has_usage and not any(each.grading or each.has_events for each in scored):
        cause = "This log does not say which calls were the grader's, so the charge may include them."
        log.doubt(cause, "Use the log as Inspect wrote it, with its events.")


def _run(spec: _Spec, plan: _Plan) -> Run:
    """A run, with the settings by which Inspect's own `task_identifier` tells one from another."""
    run = Run(spec.model, [], benchmark=spec.task, started=spec.created)
    if spec.task_id:
        run.identity = (spec.task_id, spec.model)
    run.arguments = dict(spec.task_args or {})
    run.model_settings = telling_settings(spec.model_args)
    run.settings = {
        **telling_settings({**(spec.model_generate_config or {}), **plan.config}),
        **{key: spec.config.get(key) for key in _LIMITS},
        **{f"{role} model": _role(models) for role, models in (spec.model_roles or {}).items()},
        "version": spec.task_version,
        "solver": "+".join(str(step.get("solver")) for step in plan.steps),
        "solver options": [step.get("params_passed", step.get("params")) for step in plan.steps],
    }
    return run


def _scorer_options(spec: _Spec, scorer: str) -> dict[str, object]:
    for logged in map(as_mapping, as_list(spec.scorers)):
        if logged.get("name") == scorer:
            return telling_settings(logged.get("options"))
    return {}


def _role(models: object) -> object:
    if isinstance(models, list):
        return [_role(model) for model in models]
    if not isinstance(models, dict):
        return models
    settings = [models.get("config"), models.get("args")]
    return [models.get("model"), *(telling_settings(each) for each in settings if isinstance(each, dict))]


def _declared(spec: _Spec, results: _Results) -> Declared:
    metrics = [spec.scorers, spec.metrics, [summary.metrics for summary in results.scores]]
    return Declared(spec.model, _graders(spec), _option(metrics, "cluster"), _option(metrics, "group_key"))


def _option(metrics: object, name: str) -> str | None:
    """The first value of an option such as `stderr(cluster=...)`. Metrics nest in lists and mappings."""
    if isinstance(metrics, dict):
        for options in (metrics.get("options"), metrics.get("params")):
            if isinstance(options, dict) and isinstance(options.get(name), str):
                return str(options[name])
        metrics = list(metrics.values())
    if not isinstance(metrics, list):
        return None
    return next(filter(None, (_option(each, name) for each in metrics)), None)


def _model_scores(scored: list[ReadSample], scorers: dict[str, str]) -> set[str]:
    """The scores whose scorers called a model. A call whose scorer is not logged may be any one's."""
    calling = {work.scorer for each in scored for work in each.grading}
    known = calling & set(scorers.values())
    if calling - {None} and not known:
        return set(scorers)
    return {name for name, scorer in scorers.items() if scorer in known or "model_graded" in scorer}


def _take_audit(log: Log, by_hand: set[str], source: RunSource) -> str | None:
    """If people added one score of passes and fails beside the deciding one, it is their verdict."""
    if len(by_hand) != 1 or not takes_audit(source):
        return None
    (name,) = by_hand
    if not all(attempt.scores.get(name) in (None, 0, 1) for attempt in log.attempts()):
        return None
    for attempt in log.attempts():
        if attempt.scores.get(name) is not None:
            attempt.audited = attempt.scores[name] == 1
    text = f"The score {quoted(name)}, added after the run, is taken as an audit of a random sample."
    log.read_as.append(ReadAs(key="scorer", text=text))
    return name


def _headline_first(names: Iterable[str], by_hand: set[str], results: _Results) -> list[str]:
    headline = results.headline or {}
    first = (headline.get("score"), f"{headline.get('scorer')}.{headline.get('score')}")
    return sorted(names, key=lambda name: (name not in first, name in by_hand))


def _reported(results: _Results, name: str) -> float | None:
    summaries = [each for each in results.scores if name in (each.name, f"{each.scorer}.{each.name}")]
    for summary in sorted(summaries, key=lambda summary: summary.reducer not in (None, "mean")):
        for metric in ("accuracy", "mean"):
            if isinstance(value := summary.metrics.get(metric, {}).get("value"), int | float):
                return value
    return None


def _planned(spec: _Spec) -> int:
    epochs = spec.config.get("epochs")
    if not isinstance(epochs, int) or not 0 < epochs < _MOST_EPOCHS:
        epochs = 1
    return len(spec.dataset.sample_ids or ()) * epochs


def _graders(spec: _Spec) -> set[str]:
    role = (spec.model_roles or {}).get("grader")
    if not isinstance(role, dict):
        return set()
    return {str(role.get("model"))} - {spec.model}
