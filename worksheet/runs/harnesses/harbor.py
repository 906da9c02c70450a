"""Harbor: a job's folder, with a `result.json` for the job and one for each trial."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from worksheet.display import plural
from worksheet.runs.harnesses.fields import (
    content_digest,
    decode_file,
    field_of,
    fingerprint_of,
    telling_settings,
)
from worksheet.runs.harnesses.log import Attempt, Log, Run, choose_scorer
from worksheet.runs.harnesses.usage import LoggedUsage, beyond, costing, known_sum
from worksheet.runs.json_text import Amount, Count, Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

_RESUME = "Finish it with `harbor job resume`."


class Phase(Struct):
    """When one phase of a trial ran."""

    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def seconds(self) -> float | None:
        """Its length, if both ends are logged in the same way."""
        start, end = self.started_at, self.finished_at
        if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None):
            return None
        return (end - start).total_seconds()


class _Spent(Struct):
    n_input_tokens: Amount | None = None
    n_cache_tokens: Amount | None = None
    n_output_tokens: Amount | None = None
    cost_usd: Amount | None = None
    model_usage: "dict[str, _Spent] | None" = None

    def usage(self, model: str | None) -> LoggedUsage:
        cached = self.n_cache_tokens or None
        return LoggedUsage(model, self.n_input_tokens, cached, None, self.n_output_tokens, self.cost_usd)

    def by_model(self, own: str | None) -> list[LoggedUsage]:
        """Subagents may use other models. What the breakdown does not cover is the agent's own."""
        total = self.usage(own)
        if not self.model_usage:
            return [total]
        parts = [spent.usage(_plain_name(name, own)) for name, spent in self.model_usage.items()]
        if rest := beyond(total, parts):
            parts.append(rest)
        own_costs = known_sum([part.cost for part in parts])
        if own_costs and own_costs > (total.cost or 0):
            return parts
        return costing(parts, total.cost)


class _Verified(Struct):
    rewards: dict[str, float | None] | None = None


class _Exception(Struct):
    exception_type: str = ""


class _Step(Struct, kw_only=True):
    agent_result: _Spent | None = None
    verifier_result: _Verified | None = None
    exception_info: _Exception | None = None
    agent_execution: Phase | None = None


class _Model(Struct):
    name: str | None = None
    provider: str | None = None


class _Agent(Struct):
    name: str
    version: str | None = None
    model_info: _Model | None = None


class _AgentConfig(Struct):
    kwargs: dict[str, Any] | None = None
    skills: list[Any] | None = None
    mcp_servers: list[Any] | None = None
    override_timeout_sec: float | None = None
    max_timeout_sec: float | None = None


class _Source(Struct):
    trial_id: str | None = None


class _Config(Struct):
    agent: _AgentConfig = msgspec.field(default_factory=_AgentConfig)
    timeout_multiplier: float = 1.0
    agent_timeout_multiplier: float | None = None
    extra_instructions: list[Any] | None = None
    extra_instruction_paths: list[Any] | None = None
    source_trial: _Source | None = None


class _Trial(_Step):
    task_name: str
    agent_info: _Agent
    id: str | None = None
    source: str | None = None
    task_checksum: str | None = None
    started_at: str | None = None
    config: _Config = msgspec.field(default_factory=_Config)
    agent_setup: Phase | None = None
    environment_setup: Phase | None = None
    step_results: list[_Step] | None = None
    reward_valid: bool = True

    @property
    def rewards(self) -> dict[str, float | None]:
        if not self.verifier_result or not self.reward_valid:
            return {}
        return self.verifier_result.rewards or {}

    @property
    def model(self) -> _Model:
        return self.agent_info.model_info or _Model()

    @property
    def errors(self) -> list[str]:
        steps = (self, *(self.step_results or ()))
        return [step.exception_info.exception_type for step in steps if step.exception_info]


class _Stats(Struct):
    n_retries: Count = 0


def read_job(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """A job's summary, and the trials in the folders beside it."""
    files, trials = [file], []
    for name in sorted(path.parent.name for path in file.path.parent.glob("*/result.json")):
        trial_file = file.beside(f"{name}/result.json")
        trials.append((len(files), decode_file(trial_file, file, _Trial)))
        files.append(trial_file)
    trials = trials or [(0, trial) for trial in field_of(file, document, "trial_results", list[_Trial], [])]
    if not trials:
        cause = "This Harbor summary has no trial folders beside it."
        raise file.error(cause, remedy="Copy the whole job folder.")
    log = _read(files, trials, source)
    planned = field_of(file, document, "n_total_trials", Count, 0)
    if planned > len(trials):
        cause = f"This job has results for {len(trials):,} of {plural(planned, 'trial')}"
        log.doubt(f"{cause}, and the rest may be the harder ones.", _RESUME)
    log.runs[0].attempts[0].unlogged_tries = field_of(file, document, "stats", _Stats, _Stats()).n_retries
    return log


def read_trial(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """One trial on its own."""
    return _read([file], [(0, decode(file, msgspec.json.encode(document), _Trial))], source)


def status_after(failure: str) -> str:
    """Our status for the name of a failure."""
    return "timeout" if "timeout" in failure.lower() else "error"


def _read(files: list[SourceFile], trials: Sequence[tuple[int, _Trial]], source: RunSource) -> Log:
    names = sorted({name for _, trial in trials for name in trial.rewards})
    names.sort(key=lambda name: name != "reward")
    scorer = choose_scorer(files[0], names, source)
    runs: dict[str, Run] = {}
    for index, trial in trials:
        run = _run(trial)
        run = runs.setdefault(
            content_digest([run.system, run.settings, run.model_settings, run.benchmark]), run
        )
        run.attempts.append(_attempt(trial, scorer, index))
        if "CancelledError" in trial.errors:
            run.unfinished = "Some trials were cancelled, and count as failures."
    for run in runs.values():
        run.started = min(attempt.order for attempt in run.attempts)
    log = Log(files, list(runs.values()), scorer, how_to_finish=_RESUME)
    if scorer != "reward":
        log.note_other_scorers(names, source)
    if invalid := sum(_has_invalid_reward(trial) for _, trial in trials):
        cause = f"Harbor holds the reward of {plural(invalid, 'trial')} invalid, so each is a failure."
        log.report("harness-rule", cause)
    # Anthropic charges more for writing to the cache.
    if any(a.usage.cached_tokens and "claude" in (a.usage.model or "") for a in log.attempts()):
        text = "The log does not count cache writes, so token prices take them as ordinary input."
        log.read_as.append(ReadAs(key="columns", text=text))
    return log


def _has_invalid_reward(trial: _Trial) -> bool:
    return not trial.reward_valid and bool(trial.verifier_result and trial.verifier_result.rewards)


def _run(trial: _Trial) -> Run:
    agent, config = trial.agent_info, trial.config
    run = Run(trial.model.name or agent.name, [], benchmark=trial.source or "", fails_ungraded=True)
    run.model_settings = telling_settings(config.agent.kwargs) | {
        "agent": agent.name,
        "version": agent.version,
        "provider": trial.model.provider,
    }
    run.settings = {
        "skills": config.agent.skills or None,
        "tools": config.agent.mcp_servers or None,
        "instructions": [*(config.extra_instructions or ()), *(config.extra_instruction_paths or ())] or None,
        "time limit": config.agent.override_timeout_sec,
        "longest time": config.agent.max_timeout_sec,
        "time multiplier": config.agent_timeout_multiplier or config.timeout_multiplier,
    }
    return run


def _attempt(trial: _Trial, scorer: str, file: int) -> Attempt:
    model = trial.model.name
    steps: Sequence[_Step] = [trial]
    if trial.step_results and not trial.agent_result:
        steps = trial.step_results
    ran = [step for step in steps if step.agent_result or step.agent_execution]
    if not ran and (trial.errors or trial.agent_setup or trial.environment_setup):
        spending: list[LoggedUsage] = [LoggedUsage.no_call(model)]
        seconds: float | None = 0.0
    else:
        spending = _spending(ran, model)
        seconds = known_sum([(step.agent_execution or Phase()).seconds for step in ran])
    regraded = trial.config.source_trial or _Source()
    return Attempt(
        trial.task_name,
        trial.rewards.get(scorer),
        scores=trial.rewards,
        order=trial.started_at or "",
        status=_status(trial),
        usage=spending[0],
        other_work=[("call", usage) for usage in spending[1:]],
        seconds=seconds,
        fingerprint=fingerprint_of(trial.task_checksum),
        identity=trial.id,
        regrades=regraded.trial_id,
        revised=trial.started_at or "",
        file=file,
    )


def _spending(steps: Sequence[_Step], own: str | None) -> list[LoggedUsage]:
    """One sum for each model, the agent's own first."""
    parts = [usage for step in steps for usage in (step.agent_result or _Spent()).by_model(own)]
    models = sorted(dict.fromkeys(part.model for part in parts), key=lambda model: model != own)
    sums = [LoggedUsage.total(model, [part for part in parts if part.model == model]) for model in models]
    return sums or [LoggedUsage(own)]


def _plain_name(reported: str, own: str | None) -> str:
    """Agents report their own model with or without its provider."""
    return own if own and reported.partition("/")[2] == own else reported


def _status(trial: _Trial) -> str:
    # A verifier that broke says nothing of the answer.
    failures = [error for error in trial.errors if not error.startswith(("Verifier", "RewardFile"))]
    if failures:
        return status_after(failures[0])
    return "ok" if trial.rewards else "unscored"
