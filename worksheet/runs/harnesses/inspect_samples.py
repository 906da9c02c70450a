"""One Inspect sample as an attempt: its question, scores, calls and time."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct, field

from worksheet.records import replace
from worksheet.runs.digests import shown_task
from worksheet.runs.harnesses.fields import (
    content_digest,
    field_of,
    fingerprint_of,
    short_answer,
    short_cells,
)
from worksheet.runs.harnesses.inspect_usage import (
    Event,
    GraderCall,
    ModelUsage,
    flattened,
    scoring_starts,
    split_usage,
)
from worksheet.runs.harnesses.log import Attempt, ScoreCell
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.json_text import Amount, Fields
from worksheet.runs.source_file import SourceFile

_MARKS = {"C": 1, "P": 0.5, "I": 0, "N": 0, "YES": 1, "TRUE": 1, "NO": 0, "FALSE": 0}
_GRADER_FAILURES = ("grader_failed", "scoring_failed")
# Older model graders mark an answer incorrect, with these words, when they cannot read their model's reply.
_NO_GRADE = "Grade not found in model output"


class _Provenance(Struct, gc=False):
    timestamp: str = ""


class _Edit(Struct, gc=False):
    provenance: _Provenance | None = None


class _Score(Struct, gc=False):
    value: object = None
    answer: object = None
    explanation: object = None
    reason: object = None
    history: list[_Edit] = []

    @property
    def failed(self) -> bool:
        if self.history and _number(self.value) is not None:
            return False
        return self.reason in _GRADER_FAILURES or str(self.explanation).startswith(_NO_GRADE)

    def values(self, scorer: str) -> Iterator[tuple[str, ScoreCell]]:
        if isinstance(self.value, dict):
            for key, value in self.value.items():
                yield f"{scorer}.{key}", _number(value)
        elif self.failed:
            yield scorer, None
        else:
            yield scorer, _number(self.value)


class _Transcript(Struct):
    events: list[Event] = []


class _Retry(Struct):
    events: list[Event] | None = None  # from the last model call on


class _Message(Struct, gc=False):
    role: str = "user"
    content: str | list[dict[str, Any]] = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(str(part.get(str(part.get("type")), "")) for part in self.content)


class InspectSample(Struct, gc=False):
    """The fields of a sample that we read."""

    id: int | str
    epoch: int = 1
    uuid: str | None = None
    input: str | list[_Message] = ""
    choices: list[str] | None = None
    target: str | list[str] = ""
    scores: dict[str, _Score] | None = None
    score: _Score | None = None  # the oldest logs have one score, and keep events in `transcript`
    transcript: _Transcript | None = None
    events: list[Event] = []
    model_usage: dict[str, ModelUsage] | None = None
    metadata: Fields | None = None
    total_time: Amount | None = None
    working_time: float | None = None
    completed_at: object = None
    error: object = None
    error_retries: list[_Retry] | None = None
    limit: dict[str, Any] | None = None
    invalidation: _Provenance | None = None

    def said_by(self, role: str) -> list[str]:
        """The text of the input's messages that have this role. Plain text is the user's."""
        messages = self.input
        if isinstance(messages, str):
            messages = [_Message("user", messages)]
        return [message.text for message in messages if message.role == role]


class ReadSample(Struct):
    """An attempt, with what it takes to give its verdict once the log's deciding score is known."""

    attempt: Attempt
    grading: list[GraderCall]
    has_events: bool
    broke_in_scoring: bool
    saw_its_score: bool = False
    scorers: dict[str, str] = {}  # the scorer of each score
    answers: dict[str, str | None] = {}  # by scorer
    excluded: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    by_hand: set[str] = field(default_factory=set)  # entered after the run, by no scorer

    def decide(self, name: str, scorer: str, deciding: set[str]) -> Attempt:
        """The attempt, with the verdict of the score `name`, which `scorer` gives.

        `deciding` holds every scorer that has a say in a pass.
        """
        attempt = self.attempt
        attempt.score = attempt.scores.get(name)
        attempt.answer = self.answers.get(scorer)
        if scorer in self.excluded:
            attempt.discarded = attempt.discarded or "their scores were excluded in Inspect"
        if self.broke_in_scoring and attempt.score is None:
            attempt.status = "unscored"
        own = {usage.model for usage in attempt.spending}
        for work in self.grading:
            usage = work.usage
            # Only a deciding scorer's model can be said to have graded its own answers.
            if usage.model in own and work.scorer not in (*deciding, ""):
                usage = replace(usage, model=None)
            attempt.other_work = [*attempt.other_work, ("grade", usage)]
        return attempt


class Declared(NamedTuple):
    """What a log's header says of all its samples."""

    model: str
    graders: set[str]  # models that grade and do nothing else
    cluster_key: str | None  # in each sample's metadata
    segment_key: str | None


def read_sample(file: SourceFile, sample: InspectSample, declared: Declared) -> ReadSample:
    """What we keep of a sample."""
    events = list(flattened((sample.transcript or sample).events))
    start = scoring_starts(events)
    rescored = start < len(events) and _is_after(events[start].timestamp, sample.completed_at)
    calls, grading = split_usage(sample.model_usage or {}, events, start, declared.graders, rescored=rescored)
    calls.sort(key=lambda usage: usage.model != declared.model)
    calls = calls or [_usage_without_calls(sample, events, declared.model)]
    attempt = Attempt(
        str(sample.id),
        order=sample.epoch,
        status=_status(sample),
        usage=calls[0],
        other_work=[("call", usage) for usage in calls[1:]],
        seconds=_solving_seconds(sample, events, start, rescored=rescored),
        fingerprint=_question(sample),
        instructions=fingerprint_of(sample.said_by("system")) or "",
        reference=fingerprint_of(sample.target),
        cluster=_label(file, sample, declared.cluster_key),
        segment=_label(file, sample, declared.segment_key),
        extra=short_cells(file, sample.metadata or {}, "metadata."),
        replayed=any(event.cache == "read" for event in events[:start]),
        unlogged_tries=sum(_may_have_spent(retry, len(calls)) for retry in sample.error_retries or ()),
        execution=sample.uuid,
    )
    broke_in_scoring = sample.error is not None and start < len(events)
    scored = ReadSample(attempt, grading, bool(events), broke_in_scoring)
    scored.saw_its_score = any(event.intermediate for event in events[:start])
    changes = [event.timestamp for event in events[start:] if isinstance(event.timestamp, str)]
    changes += _add_scores(scored, sample)
    if sample.invalidation:
        attempt.discarded = "they were invalidated in Inspect"
        changes.append(sample.invalidation.timestamp)
    attempt.revised = max(changes, default="")
    return scored


def _add_scores(scored: ReadSample, sample: InspectSample) -> list[str]:
    """Put the sample's scores on its attempt, and return the times at which any was edited."""
    by_scorer = sample.scores or {}
    if sample.score and not by_scorer:
        by_scorer = {"score": sample.score}
    values, edits = {}, []
    for scorer, score in by_scorer.items():
        for name, value in score.values(scorer):
            values[name] = value
            scored.scorers[name] = scorer
        scored.answers[scorer] = short_answer(score.answer)
        if score.reason == "excluded":
            scored.excluded.add(scorer)
        elif len(score.history) > 1 and not score.history[0].provenance:
            scored.edited.add(scorer)
        elif score.history:
            scored.by_hand.add(scorer)
        edits += [edit.provenance.timestamp for edit in score.history if edit.provenance]
    scored.attempt.scores = values
    return edits


def _is_after(moment: object, other: object) -> bool:
    """False unless both are times that can be compared."""
    try:
        return datetime.fromisoformat(str(moment)) > datetime.fromisoformat(str(other))
    except (TypeError, ValueError):
        return False


def _label(file: SourceFile, sample: InspectSample, key: str | None) -> str | None:
    """A value from the sample's metadata. It may be a whole passage, which becomes a digest."""
    if key is None:
        return None
    value = field_of(file, sample.metadata or {}, key, object, None)
    return None if value is None else shown_task(str(value))


def _status(sample: InspectSample) -> str:
    if sample.error is not None:
        return "error"
    return "limit" if sample.limit else "ok"


def _question(sample: InspectSample) -> str | None:
    """The user's last message and its right answer. System prompts and worked examples come before it."""
    turns = sample.said_by("user")
    if not turns or not turns[-1]:
        return None
    # Choices may be shuffled on each run, and the right letter with them.
    right = sorted(sample.choices or ()) or sample.target
    return content_digest([turns[-1].strip(), right])


def _usage_without_calls(sample: InspectSample, events: list[Event], model: str) -> LoggedUsage:
    """Zero if the sample broke before its first call, and unknown if the log records no usage at all."""
    if sample.error is not None and (events or sample.model_usage is not None):
        return LoggedUsage.no_call(model)
    return LoggedUsage(model)


def _may_have_spent(retry: _Retry, final_calls: int) -> bool:
    """A try is free if it never reached the model, or if the solver's only call is what failed."""
    if retry.events is None:
        return True
    calls = [event for event in retry.events if event.event == "model"]
    if not calls:
        return False
    return final_calls > 1 or any(call.usage for call in calls)


def _solving_seconds(
    sample: InspectSample, events: list[Event], start: int, *, rescored: bool
) -> float | None:
    """Working time from the first solver to scoring: no set-up, no grading, no waiting for a connection."""
    whole = sample.total_time
    if sample.working_time and sample.working_time > 0:
        whole = sample.working_time
    began = next((event.working_start for event in events if event.type in ("solvers", "solver")), None)
    ended = None
    if rescored:  # on another clock, so the solver's own last event marks its end
        ended = events[start - 1].working_start
    elif start < len(events):
        ended = events[start].working_start
    if began is None or ended is None or not 0 <= ended - began <= (sample.total_time or math.inf):
        return whole
    return round(ended - began, 6)


def _number(value: object) -> ScoreCell:
    """Inspect counts a value that it cannot read as 0. We keep it, so that it is refused by name."""
    if value is None:
        return None
    text = str(value)
    try:
        number = float(_MARKS.get(text.upper(), text))
    except ValueError:
        return text[:100]
    return number if math.isfinite(number) else None
