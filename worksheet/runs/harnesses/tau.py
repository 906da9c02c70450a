"""tau-bench and tau2-bench. The simulated user is part of the evaluation, so its usage is `grade` work."""

from collections import Counter
from statistics import fmean
from typing import Any

import msgspec
from msgspec import Struct

from worksheet.runs.harnesses.fields import (
    Records,
    content_digest,
    decode_file,
    field_of,
    fingerprint_of,
    telling_settings,
)
from worksheet.runs.harnesses.log import Attempt, Log, Run, run_named_after
from worksheet.runs.harnesses.usage import LoggedUsage, costing
from worksheet.runs.json_text import Amount, Count, Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.runs.token_counts import NO_CACHE_COUNT
from worksheet.schema.source import RunSource

# tau-bench does not name its domain, and both domains number their tasks from 0.
_DOMAIN_WORDS = {"airline": b"reservation_id", "retail": b"order_id"}
_TEST_TASKS = {"airline": 50, "retail": 115}
_NORMAL_ENDINGS = ("user_stop", "agent_stop", None)
_BROKE = "infrastructure_error"
_DISCARDED_FOLDER = "hallucination_discarded"


class _Goal(Struct):
    instruction: str | None = None


class _Notes(Struct):
    error: object = None
    task: _Goal | None = None


class _Episode(Struct):
    task_id: int | str
    reward: float | None = None
    trial: int = 0
    info: _Notes | None = None


class _Cache(Struct):
    cached_tokens: Amount | None = None


class _Tokens(Struct):
    prompt_tokens: Amount | None = None
    completion_tokens: Amount | None = None
    prompt_tokens_details: _Cache | None = None
    cache_creation_input_tokens: Amount | None = None


class _Response(Struct):
    usage: _Tokens | None = None


class _Message(Struct):
    role: str = ""
    usage: _Tokens | None = None
    cost: Amount | None = None
    raw_data: _Response | None = None

    def call(self, model: str | None) -> LoggedUsage:
        """Only the provider's own response, which some logs keep, says how much input was cached."""
        tokens = self.usage or _Tokens()
        raw = (self.raw_data or _Response()).usage or _Tokens()
        cached = (raw.prompt_tokens_details or _Cache()).cached_tokens or None
        written = raw.cache_creation_input_tokens or None
        inputs = tokens.prompt_tokens
        # LiteLLM's input has always included reads from the cache, but once left out writes to it.
        if inputs is not None and (cached or 0) + (written or 0) > inputs:
            inputs += written or 0
        return LoggedUsage(model, inputs, cached, written, tokens.completion_tokens, self.cost, calls=1)


class _Reward(Struct):
    reward: float | None = None
    reward_basis: list[str] | None = None
    nl_assertions: list[object] | None = None

    @property
    def is_by_model(self) -> bool:
        return bool(self.nl_assertions) and "NL_ASSERTION" in (self.reward_basis or ())


class _Simulation(Struct):
    task_id: int | str
    id: str | None = None
    trial: int | None = None
    duration: Amount | None = None
    termination_reason: str | None = None
    agent_cost: Amount | None = None
    user_cost: Amount | None = None
    reward_info: _Reward | None = None
    messages: list[_Message] | None = None


class _Scenario(Struct):
    instructions: object = None


class _Task(Struct):
    id: int | str = ""
    user_scenario: _Scenario | None = None


class _Party(Struct):
    implementation: str = "agent"
    llm: str | None = None
    llm_args: dict[str, Any] | None = None


class _Environment(Struct):
    domain_name: str = ""
    policy: str | None = None


class _Info(Struct):
    num_trials: Count = 1
    max_steps: int | None = None
    max_errors: int | None = None
    retrieval_config: object = None
    agent_info: _Party = msgspec.field(default_factory=_Party)
    user_info: _Party = msgspec.field(default_factory=_Party)
    environment_info: _Environment = msgspec.field(default_factory=_Environment)


def read_tau(file: SourceFile, records: Records, source: RunSource) -> Log:
    """tau-bench's list of episodes."""
    attempts = []
    domains: Counter[str] = Counter()
    for line, text in records:
        episode = decode(file, text, _Episode, line)
        notes = episode.info or _Notes()
        attempt = Attempt(str(episode.task_id), episode.reward, order=episode.trial, line=line)
        attempt.scores = {"reward": episode.reward}
        if notes.error:
            attempt.status = "error"
        if notes.task and notes.task.instruction:
            attempt.fingerprint = content_digest(notes.task.instruction)
        attempts.append(attempt)
        domains.update(domain for domain, word in _DOMAIN_WORDS.items() if word in bytes(text))
    run = run_named_after(file, attempts)
    run.benchmark = max(domains, key=domains.__getitem__, default="")
    run.positional = True
    if run.benchmark:
        run.whole = (f"tau-bench's {run.benchmark} test set", _TEST_TASKS[run.benchmark])
    # The file is written as the run goes, one trial of every task after another.
    run.planned = len({attempt.task for attempt in attempts}) * len({attempt.order for attempt in attempts})
    return Log([file], [run], "reward")


def read_tau2(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """tau2-bench's results, in one file or with a file for each simulation."""
    info = field_of(file, document, "info", _Info, _Info())
    tasks = field_of(file, document, "tasks", list[_Task], [])
    files = [file]
    simulations = [(0, each) for each in field_of(file, document, "simulations", list[_Simulation], [])]
    if not simulations:
        for name in sorted(path.name for path in file.path.parent.glob("simulations/*.json")):
            own = file.beside(f"simulations/{name}")
            simulations.append((len(files), decode_file(own, file, _Simulation)))
            files.append(own)
    run = _run(info, [_attempt(simulation, info, index) for index, simulation in simulations])
    run.started = field_of(file, document, "timestamp", str, "")
    questions = {str(task.id): _question(task) for task in tasks}
    for attempt in run.attempts:
        attempt.fingerprint = questions.get(attempt.task)
    if file.path.parent.name == _DISCARDED_FOLDER:
        discarded = run.attempts
    else:
        discarded = _run_again(run, field_of(file, document, "simulation_index", list[_Simulation], []))
        run.planned = info.num_trials * len(tasks)
    for attempt in discarded:
        attempt.discarded = "tau2 discarded them and ran them again"
    # tau2 leaves out the runs that its own infrastructure broke.
    counted = [a.score for a in run.attempts if isinstance(a.score, float) and not a.discarded]
    if counted:
        run.reported = fmean(counted)
    log = Log(files, [run], "reward", how_to_finish="Resume it with the same `--save-to`.")
    if any(simulation.reward_info and simulation.reward_info.is_by_model for _, simulation in simulations):
        log.model_scores.add("reward")
    turns = [turn for _, simulation in simulations for turn in simulation.messages or () if turn.usage]
    if turns and not any(turn.raw_data and turn.raw_data.usage for turn in turns):
        log.read_as.append(NO_CACHE_COUNT)
    return log


def _run_again(run: Run, index: list[_Simulation]) -> list[Attempt]:
    """The simulations whose place in the index another has taken."""
    standing = {(str(entry.task_id), entry.trial or 0): entry.id for entry in index}
    return [a for a in run.attempts if standing.get((a.task, a.order), a.identity) != a.identity]


def _question(task: _Task) -> str | None:
    instructions = (task.user_scenario or _Scenario()).instructions
    if isinstance(instructions, dict):
        instructions = {key: value for key, value in instructions.items() if value is not None}
    return fingerprint_of(instructions)


def _run(info: _Info, attempts: list[Attempt]) -> Run:
    agent, user, environment = info.agent_info, info.user_info, info.environment_info
    run = Run(agent.llm or agent.implementation, attempts, benchmark=environment.domain_name)
    run.model_settings = telling_settings(agent.llm_args) | {"agent": agent.implementation}
    run.settings = {
        "user": [user.llm, user.implementation, telling_settings(user.llm_args)],
        "policy": [environment.policy],
        "retrieval": info.retrieval_config,
        "max_steps": info.max_steps,
        "max_errors": info.max_errors,
    }
    return run


def _attempt(simulation: _Simulation, info: _Info, file: int) -> Attempt:
    ending, model = simulation.termination_reason, info.agent_info.llm
    calls = _calls(simulation, "assistant", model, simulation.agent_cost)
    reward = (simulation.reward_info or _Reward()).reward
    if ending == _BROKE:
        reward = None
        if not simulation.messages and not simulation.agent_cost:
            calls = [LoggedUsage.no_call(model)]
    other_work = [("call", usage) for usage in calls[1:]]
    # A model that plays the user does not grade, so it must not look like a model grading itself.
    user_model = info.user_info.llm if info.user_info.llm != model else None
    user = LoggedUsage.total(user_model, _calls(simulation, "user", user_model, simulation.user_cost))
    if user.tokens or user.cost:
        other_work.append(("grade", user))
    return Attempt(
        str(simulation.task_id),
        reward,
        scores={"reward": reward},
        order=simulation.trial or 0,
        status="ok" if ending in _NORMAL_ENDINGS else str(ending),
        usage=calls[0],
        other_work=other_work,
        seconds=simulation.duration,
        identity=simulation.id,
        file=file,
    )


def _calls(simulation: _Simulation, role: str, model: str | None, cost: float | None) -> list[LoggedUsage]:
    """One party's calls, or its cost alone if the log has no messages."""
    calls = [turn.call(model) for turn in simulation.messages or () if turn.role == role and turn.usage]
    return costing(calls or [LoggedUsage(model)], cost)
