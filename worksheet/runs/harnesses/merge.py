"""Join logs into one batch of rows, without counting an attempt twice or pooling different systems."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from worksheet.findings import Finding
from worksheet.records import replace
from worksheet.runs.batch import Batch, Scoring
from worksheet.runs.harnesses import differences, doubts
from worksheet.runs.harnesses.copies import keep_latest
from worksheet.runs.harnesses.log import Log
from worksheet.runs.harnesses.rows import RowWriter, as_columns
from worksheet.runs.harnesses.swe_bench import join_instance_folders
from worksheet.runs.harnesses.systems import settle_systems
from worksheet.runs.harnesses.tasks import settle_tasks
from worksheet.runs.harnesses.verdicts import is_model_graded, who_decided
from worksheet.runs.scorers import unlike_scorers
from worksheet.schema.source import RunSource


def merged(logs: list[Log], source: RunSource) -> Batch:
    """The rows of every log, with the findings and notes of reading them together."""
    # A glob can reach a job's trials both through the job and on their own.
    companions = {file.path for log in logs for file in log.files[1:]}
    logs = join_instance_folders([log for log in logs if log.files[0].path not in companions])
    keep_latest(logs)
    doubts.note_unfinished(logs)
    counted = [log for log in logs if any(log.attempts())]
    if not counted:
        cause = f"Nothing in this log counts: {logs[0].left_out[0].why}."
        raise logs[0].files[0].error(cause, remedy="Name the results that replace it.")
    runs = [run for log in counted for run in log.runs if run.attempts]
    read_as = settle_tasks(runs)
    settle_systems(runs)
    graded = [log for log in counted if _holds_its_verdicts(log, source)]
    for log in graded:
        doubts.note_ungraded(log, source)
    for log in counted:
        doubts.note_unlogged_tries(log)
        differences.note_zero_costs(log)
        read_as += log.read_as
    doubts.note_replays(counted)
    doubts.note_parts(counted)
    scorings = []
    if not source.pass_when:
        scorings = [scoring for log in graded for scoring in _scorings(log)]
        differences.note_rates(graded, source)
        read_as += [who_decided(log) for log in counted if log.scorer or log.rule]
    return replace(
        _batch(logs, RowWriter(runs, source, fail_ungraded=bool(graded))),
        findings=_each_once(chain(*(log.findings for log in logs), unlike_scorers(scorings))),
        scorings=scorings,
        left_out=[each for log in logs for each in log.left_out],
        read_as=list(dict.fromkeys(read_as)),
        model_graded=any(is_model_graded(log, source) for log in counted),
    )


def _scorings(log: Log) -> list[Scoring]:
    benchmarks = dict.fromkeys(run.benchmark for run in log.runs if run.benchmark and log.scorer)
    return [Scoring(benchmark, log.scorer, log.files[0]) for benchmark in benchmarks]


def _each_once(findings: Iterable[Finding]) -> list[Finding]:
    """The same departure, found in each of a benchmark's many files, is reported for the first."""
    first: dict[object, Finding] = {}
    for found in findings:
        first.setdefault(found.message if found.code == "harness-differs" else found, found)
    return list(first.values())


def _holds_its_verdicts(log: Log, source: RunSource) -> bool:
    """False if the worksheet says that only a sample was graded, or that the verdicts are elsewhere."""
    if source.graded == "sample":
        return False
    has_verdicts = any(a.score is not None or a.passed is not None for a in log.attempts())
    if has_verdicts or any(attempt.status != "ok" for attempt in log.attempts()):
        return True
    if source.join or source.pass_when or "passed" in source.columns:
        return False
    remedy = "Score it with its harness first, or bring in the verdicts with `join:` under `runs:`."
    raise log.files[0].error("Nothing in this log was scored.", remedy=remedy)


def _batch(logs: list[Log], writer: RowWriter) -> Batch:
    files = {file.path: file for log in logs for file in log.files}
    codes = {path: code for code, path in enumerate(files)}
    # Attempts are numbered in order of time, whatever their files are called.
    runs = sorted((run for log in logs for run in log.runs), key=lambda run: run.started)
    written = {id(run): list(writer.rows(run)) for run in runs}
    rows, file_codes, lines = [], [], []
    for log in logs:
        log_codes = [codes[file.path] for file in log.files]
        for run in log.runs:
            for attempt, row in written[id(run)]:
                rows.append(row)
                file_codes.append(log_codes[attempt.file])
                lines.append(attempt.line)
    logs[0].files[0].check_shape(len(rows), len({name for row in rows for name in row}))
    return Batch(
        list(files.values()),
        as_columns(rows),
        np.arange(len(rows), dtype=np.int32),
        line_of=lambda row: lines[row],
        file_codes=np.array(file_codes, np.int32),
    )
