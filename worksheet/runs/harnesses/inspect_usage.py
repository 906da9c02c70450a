"""Split an Inspect sample's model calls between the system under test and its graders."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from worksheet.runs.harnesses.usage import LoggedUsage, beyond, costing
from worksheet.runs.json_text import Amount
from worksheet.runs.token_counts import whole_counts

_ByModel = dict[str, list[LoggedUsage]]


class ModelUsage(Struct, gc=False):
    """Tokens as Inspect logs them, for one call or for a whole sample."""

    input_tokens: Amount = 0
    output_tokens: Amount = 0
    total_tokens: Amount = 0
    input_tokens_cache_read: Amount | None = None
    input_tokens_cache_write: Amount | None = None
    reasoning_tokens: Amount | None = None
    total_cost: Amount | None = None

    def converted(self, model: str, calls: int | None = None) -> LoggedUsage:
        """The same in our convention."""
        read, written = self.input_tokens_cache_read or 0, self.input_tokens_cache_write or 0
        total = self.total_tokens
        # Before 0.3.184, only Anthropic's input left out the cache, and its total might too.
        if "claude" in model or "anthropic" in model:
            total = max(total, self.input_tokens + read + written + self.output_tokens)
        counts = whole_counts(
            self.input_tokens,
            self.output_tokens,
            cache=read + written,
            reasoning=self.reasoning_tokens or 0,
            total=total,
            cache_is_beside=True,
        )
        return replace(LoggedUsage.of_counts(model, counts, read, written), cost=self.total_cost, calls=calls)


class Output(Struct, gc=False):
    """A model's reply."""

    usage: ModelUsage | None = None


class Event(Struct, gc=False):
    """One entry of a sample's transcript."""

    event: str = ""
    type: object = None
    name: object = None
    model: object = None
    role: object = None
    cache: object = None
    timestamp: object = None
    intermediate: object = None  # on a score that the solver asked for
    output: Output | str | float | bool | list[object] | None = None
    working_start: float | None = None
    events: "list[Event] | None" = None  # older logs nest the events of a tool or subtask

    @property
    def usage(self) -> ModelUsage | None:
        """What a model call used; None for any other event, and for a call that failed."""
        if self.event == "model" and isinstance(self.output, Output):
            return self.output.usage
        return None

    @property
    def opens(self) -> object:
        """The kind of span that begins here. Older logs have a `step` for each."""
        return self.type if self.event in ("span_begin", "step") else None


class GraderCall(NamedTuple):
    """Work of the evaluation's own."""

    scorer: str | None  # empty if it is not logged; None for a simulated user, or a scorer since replaced
    usage: LoggedUsage


def flattened(events: Iterable[Event]) -> Iterator[Event]:
    """The events, each followed by those nested in it."""
    for event in events:
        yield event
        if event.events:
            yield from flattened(event.events)


def scoring_starts(events: Sequence[Event]) -> int:
    """The index of the first event of scoring, or past the end if the sample was never scored."""
    kinds = [event.opens for event in events]
    marker = "scorers" if "scorers" in kinds or "solvers" in kinds else "scorer"
    if marker not in kinds:
        return len(events)
    return kinds.index(marker)


def split_usage(
    totals: dict[str, ModelUsage], events: Sequence[Event], start: int, graders: set[str], *, rescored: bool
) -> tuple[list[LoggedUsage], list[GraderCall]]:
    """The solver's calls and the graders'. `totals` lumps them together by model, and omits replays."""
    solving, grading, paid = _logged_calls(events, start)
    grading_models = {work.usage.model for work in grading}
    # Scoring again drops the earlier scorers' events, and keeps their usage in the totals.
    # Of a solver's own calls, only those that compact its context have no event.
    rest_is_old_grading = rescored and bool(solving) and all(event.event != "compaction" for event in events)
    for model, logged in totals.items():
        total = logged.converted(model)
        only_grades = model not in solving and (model in grading_models or model in graders)
        if rest := _unlogged(total, paid[model]):
            if rest_is_old_grading:
                grading.append(GraderCall(None, rest))
            elif only_grades:
                grading.append(GraderCall("", rest))
            else:
                solving[model].append(rest)
        if model in solving and model not in grading_models and _covers(total, solving[model]):
            solving[model] = costing(solving[model], total.cost)
    return [call for calls in solving.values() for call in calls], grading


def _logged_calls(events: Sequence[Event], start: int) -> tuple[_ByModel, list[GraderCall], _ByModel]:
    """The solver's calls, the graders', and all those that were no replay."""
    solving: _ByModel = defaultdict(list)
    grading: list[GraderCall] = []
    paid: _ByModel = defaultdict(list)
    scorer = ""
    for position, event in enumerate(events):
        if event.opens == "scorer":
            scorer = str(event.name or "")
        if event.usage is None:
            continue
        model = str(event.model)
        call = event.usage.converted(model, calls=1)
        if position >= start:
            grading.append(GraderCall(scorer, call))
        elif event.role == "user":
            grading.append(GraderCall(None, call))
        else:
            solving[model].append(call)
        if event.cache != "read":
            paid[model].append(call)
    return solving, grading, paid


def _unlogged(total: LoggedUsage, calls: list[LoggedUsage]) -> LoggedUsage | None:
    """The usage of calls that have no event of their own."""
    if not calls:
        return total
    return beyond(total, calls)


def _covers(total: LoggedUsage, calls: list[LoggedUsage]) -> bool:
    return math.isclose(total.tokens, sum(call.tokens for call in calls))
