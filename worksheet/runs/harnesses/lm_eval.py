"""lm-evaluation-harness: `samples_TASK_TIME.jsonl`, with the model from the results file beside it."""

import re
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct

from worksheet.patterns import regex
from worksheet.runs.batch import quoted
from worksheet.runs.harnesses.fields import (
    Records,
    as_float,
    decode_file,
    field_of,
    fingerprint_of,
    short_answer,
    short_cells,
    telling_settings,
)
from worksheet.runs.harnesses.log import Attempt, Group, Log, Run, choose_scorer, run_named_after
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.json_text import Count, Fields, decode
from worksheet.runs.json_values import as_list, as_mapping
from worksheet.runs.source_file import SourceFile
from worksheet.schema.source import RunSource

_FILE_NAME = regex(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)(?: ?\(\d+\)| copy)?\.jsonl?(\.gz)?")
_PASS_AT = regex(r"pass(?:@|_at_)(\d{1,9})")
_NOT_METRICS = ("doc_id", "target", "filter", "doc_hash", "prompt_hash", "target_hash")
_VERDICTS = ("exact_match", "acc", "acc_norm", "prompt_level_strict_acc", "pass@1", "pass_at_1", "em")
_QUESTION_FIELDS = ("question", "Question", "problem")
_PROMPT_FIELDS = ("description", "doc_to_text", "doc_to_choice", "gen_prefix")


class _Summary(Struct):
    results: dict[str, dict[str, Any]] = {}
    model_name: str | None = None
    config: dict[str, Any] = {}
    configs: dict[str, dict[str, Any]] = {}
    group_subtasks: dict[str, list[str]] = {}
    shots: dict[str, Any] = msgspec.field(default_factory=dict, name="n-shot")
    sizes: dict[str, dict[str, Count]] = msgspec.field(default_factory=dict, name="n-samples")
    system_instruction: str | None = None
    chat_template_sha: str | None = None
    fewshot_as_multiturn: bool | None = None

    def rate(self, task: str, scorer: str) -> float | None:
        totals = self.results.get(task, {})
        rate = totals.get(scorer, totals.get(scorer.replace(",filter-1", ",none")))
        return rate if isinstance(rate, float) else None

    def groups_of(self, task: str, scorer: str) -> list[Group]:
        groups = []
        for name in self.group_subtasks:
            rate = self.rate(name, scorer)
            if name != task and rate is not None and task in (subtasks := self._subtasks(name)):
                groups.append(Group(name, subtasks, rate))
        return groups

    def _subtasks(self, group: str) -> frozenset[str]:
        found, waiting = {group}, [group]
        while waiting:
            members = set(self.group_subtasks.get(waiting.pop(), ())) - found
            found |= members
            waiting += members
        return frozenset(name for name in found if not self.group_subtasks.get(name))


class _Document(Struct):
    """A document has one row for each filter. Those are other readings of the same responses."""

    line: int | None
    fingerprint: str | None
    filters: list[str] = []
    scores: dict[str, float | None] = {}  # by `metric,filter`
    answers: dict[str, str | None] = {}  # by filter
    repeats: dict[str, int] = {}  # how many responses each filter kept


def read_summary(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """Refuse a results file, which is read only for the samples beside it."""
    raise file.other_kind(
        "This lm-eval file holds only totals.",
        remedy="Name the `samples_*.jsonl` files that `--log_samples` writes beside it, or their folder.",
    )


def read_samples(file: SourceFile, records: Records, source: RunSource) -> Log:
    """One task's samples."""
    documents = _documents(file, records)
    names = list(dict.fromkeys(name for document in documents.values() for name in document.scores))
    if not names:
        cause = "These samples have no score for each document."
        raise file.error(cause, remedy="Use a metric such as `exact_match`.")
    names.sort(key=lambda name: name.partition(",")[0] not in _VERDICTS)
    scorer = choose_scorer(file, names, source)
    attempts = []
    for position, (task, document) in enumerate(documents.items()):
        attempts += _attempts(task, document, scorer, position)
    files, run = [file], run_named_after(file, attempts)
    run.positional = True
    if named := _FILE_NAME.fullmatch(file.path.name):
        time = named[2]
        run.benchmark, run.started = named[1], time
        # The harness names the folder after the model, unless it was told a file's name.
        folder = PurePosixPath(file.name).parent
        run.system = folder.name.strip(".") or "lm-eval"
        run.settings = {"file": folder.as_posix(), "run": time}
        if summary_file := _summary_beside(file, time):
            files.append(summary_file)
            _describe(run, decode_file(summary_file, file, _Summary), scorer, len(documents))
        for attempt in attempts:
            attempt.identity = (run.system, run.benchmark, time, attempt.task, attempt.order)
    log = Log(files, [run], scorer)
    log.note_other_scorers(names, source)
    _note_pools(log, scorer)
    return log


def _documents(file: SourceFile, records: Records) -> dict[str, _Document]:
    documents: dict[str, _Document] = {}
    for line, text in records:
        fields = decode(file, text, Fields, line)
        cells = short_cells(file, fields)
        task = "" if cells.get("doc_id") is None else str(cells["doc_id"])
        if task not in documents:
            documents[task] = _Document(line, _question(field_of(file, fields, "doc", object, None)))
        document = documents[task]
        # Older files repeat the documents for each filter without naming it.
        its_filter = str(cells.get("filter") or f"filter-{len(document.filters) + 1}")
        if its_filter in document.filters:
            cause = f"Document {quoted(task)} appears twice under one filter, as if files had been joined."
            raise file.error(cause, line, remedy="Name the files as lm-eval wrote them.")
        document.filters.append(its_filter)
        responses = field_of(file, fields, "filtered_resps", list[Any], [])
        if len(responses) == 1:
            document.answers[its_filter] = short_answer(responses[0])
            document.repeats[its_filter] = len(as_list(responses[0]))
        for metric in field_of(file, fields, "metrics", list[str], list(cells)):
            value = cells.get(metric, "")
            if metric not in _NOT_METRICS and (value is None or isinstance(value, int | float)):
                document.scores[f"{metric},{its_filter}"] = as_float(value)
    return documents


def _question(doc: object) -> str | None:
    """The question alone where the document names it, since some tasks shuffle their choices on each run."""
    named = filter(None, map(as_mapping(doc).get, _QUESTION_FIELDS))
    return fingerprint_of(next(named, doc))


def _attempts(task: str, document: _Document, scorer: str, position: int) -> list[Attempt]:
    """One attempt or, where pass@1 is the share of a document's repeats that passed, one for each."""
    metric, _, its_filter = scorer.partition(",")
    score = document.scores.get(scorer)
    scores = {name.replace(",", "."): value for name, value in document.scores.items()}
    for name, value in document.scores.items():
        if name.endswith(f",{its_filter}"):
            scores[name.partition(",")[0]] = value
    attempt = Attempt(task, score, scores=scores, answer=document.answers.get(its_filter), line=document.line)
    attempt.fingerprint = document.fingerprint
    repeats = document.repeats.get(its_filter, 1)
    if _best_of(metric) != 1 or repeats < 2 or score is None or not 0 <= score <= 1:
        return [attempt]
    passes = round(score * repeats)
    if abs(passes - score * repeats) > 1e-6:
        return [attempt]
    # The log does not say which repeats passed, so no place in the order is favoured.
    attempts = []
    for place in range(repeats):
        mark = float((place + position) % repeats < passes)
        own = {metric: mark, f"{metric}.{its_filter}": mark}
        attempts.append(msgspec.structs.replace(attempt, score=mark, scores=own, order=place))
    return attempts


def _best_of(metric: str) -> int | None:
    named = _PASS_AT.fullmatch(metric)
    return int(named[1]) if named else None


def _note_pools(log: Log, scorer: str) -> None:
    if vote := re.search(r"maj@(\d{1,9})", scorer):
        log.report("harness-differs", "This filter scores a vote among repeats, so each row is a whole pool.")
        for attempt in log.attempts():
            attempt.usage = LoggedUsage(attempt.usage.model, calls=int(vote[1]))
    if (_best_of(scorer.partition(",")[0]) or 1) > 1:
        log.report(
            "label-leak",
            f"{quoted(scorer)} passes a task if any of its repeats passes, which only the tests can tell.",
            "Use `scorer: pass@1` under `runs:`, and give the arm an `n` and a selector.",
        )


def _summary_beside(file: SourceFile, time: str) -> SourceFile | None:
    """`results_TIME.json`, or NAME_TIME.json if `--output_path` named a file."""
    names = sorted(path.name for path in file.path.parent.glob(f"*_{time}.json"))
    names = [name for name in names if not name.startswith(("samples_", "."))]
    names.sort(key=lambda name: not name.startswith("results_"))
    return file.beside(names[0]) if names else None


def _describe(run: Run, summary: _Summary, scorer: str, documents: int) -> None:
    task = summary.configs.get(run.benchmark, {})
    run.reported = summary.rate(run.benchmark, scorer)
    run.groups = summary.groups_of(run.benchmark, scorer)
    absent = summary.sizes.get(run.benchmark, {}).get("effective", documents) - documents
    run.planned = len(run.attempts) + absent * (len(run.attempts) // documents)
    run.model_settings = _model_arguments(summary.config.get("model_args"))
    run.model_settings["provider"] = summary.config.get("model")
    templates = [task.get(name) for name in _PROMPT_FIELDS]
    # Older results name a function by its address in memory, which changes on each run.
    templates = [text for text in templates if not str(text).startswith("<function")]
    run.settings = {
        "shots": summary.shots.get(run.benchmark),
        "generation": [summary.config.get("gen_kwargs"), task.get("generation_kwargs")],
        "prompt": [
            summary.system_instruction,
            summary.chat_template_sha,
            summary.fewshot_as_multiturn,
            templates,
        ],
        "scorer": scorer,
    }
    if summary.model_name:
        run.system = summary.model_name
        for attempt in run.attempts:
            attempt.usage = LoggedUsage(summary.model_name)


def _model_arguments(arguments: object) -> dict[str, object]:
    """They are logged as a mapping, or as typed: `pretrained=alder,dtype=float16`."""
    if isinstance(arguments, str):
        pairs = (pair.partition("=") for pair in arguments.split(",") if pair)
        arguments = {key.strip(): value.strip() for key, _, value in pairs}
    return {key: str(value) for key, value in telling_settings(arguments).items()}
