"""Terminal-Bench 1: a run's `results.json`, with the agent and model from `run_metadata.json` beside it."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from worksheet.runs.harnesses.fields import (
    decode_file,
    field_of,
    fingerprint_of,
    telling_settings,
)
from worksheet.runs.harnesses.harbor import Phase, status_after
from worksheet.runs.harnesses.log import Attempt, Log, Run, run_named_after
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.json_text import Amount, Count, Fields
from worksheet.runs.source_file import SourceFile
from worksheet.runs.token_counts import NO_CACHE_COUNT
from worksheet.schema.source import RunSource


class _Trial(Struct):
    task_id: str
    id: str | None = None
    instruction: str | None = None
    is_resolved: bool | None = None
    failure_mode: str | None = None
    total_input_tokens: Amount | None = None
    total_output_tokens: Amount | None = None
    trial_started_at: str | None = None
    agent_started_at: datetime | None = None
    agent_ended_at: datetime | None = None


class _Metadata(Struct):
    agent_name: str | None = None
    model_name: str | None = None
    agent_kwargs: dict[str, Any] | None = None
    dataset_name: str | None = None
    task_ids: list[str] | None = None
    n_attempts: Count = 1


def read_results(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """Every trial of one run."""
    files, metadata = [file], _Metadata()
    beside = file.beside("run_metadata.json")
    if beside.path.is_file():
        files.append(beside)
        metadata = decode_file(beside, file, _Metadata)
    trials = field_of(file, document, "results", list[_Trial], [])
    attempts = [_attempt(trial, metadata.model_name) for trial in trials]
    if system := metadata.model_name or metadata.agent_name:
        run = Run(system, attempts, benchmark=metadata.dataset_name or "")
        run.model_settings = telling_settings(metadata.agent_kwargs) | {"agent": metadata.agent_name}
    else:
        run = run_named_after(file, attempts)
    run.planned = len(metadata.task_ids or ()) * metadata.n_attempts
    run.started = min((attempt.order for attempt in attempts), default="")
    run.fails_ungraded = True
    rule = "Terminal-Bench finds the task resolved"
    log = Log(files, [run], rule=rule, how_to_finish="Finish it with `tb runs resume`.")
    if any(attempt.usage.tokens for attempt in attempts):
        log.read_as.append(NO_CACHE_COUNT)
    return log


def _attempt(trial: _Trial, model: str | None) -> Attempt:
    status = "ok"
    if trial.failure_mode not in (None, "none", "unset"):
        status = status_after(str(trial.failure_mode))
    return Attempt(
        trial.task_id,
        passed=trial.is_resolved,
        order=trial.trial_started_at or "",
        status=status,
        # Agents that count nothing leave zeros.
        usage=LoggedUsage(
            model, trial.total_input_tokens or None, output_tokens=trial.total_output_tokens or None
        ),
        seconds=Phase(trial.agent_started_at, trial.agent_ended_at).seconds,
        fingerprint=fingerprint_of(trial.instruction),
        identity=trial.id,
    )
