"""A provider's or a platform's `usage` object, in our convention."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import msgspec

from worksheet.runs.json_text import Amount
from worksheet.runs.json_values import as_name, plain_fields
from worksheet.runs.token_counts import UNCOUNTED, whole_counts
from worksheet.runs.traces.model import Call, SpanLabels

_WHOLES = {
    "input": ("prompt_tokens", "input_tokens", "input"),
    "output": ("completion_tokens", "output_tokens", "output"),
    "total": ("total_tokens", "total"),
    "cost": ("cost",),
}
_WORDS_OF_PARTS = {
    "cached": ("cache_read", "cached", "cache_hit"),
    "written": ("cache_creation", "cache_write"),
    "reasoning": ("reasoning", "thinking"),
}
# By convention, a part that is nested like this lies inside its whole, and any other lies beside it.
_NESTED = "_tokens_details."
# Parts of the counts above that are charged as those are.
_ORDINARY_PARTS = ("text_tokens", "prediction_tokens", "5m_input_tokens")
# Parts of the cache writes, which may have a price of their own.
_LONG_WRITES = ("cache_creation.ephemeral_1h_input_tokens", "cache_creation_input_tokens_above_1hr")


# msgspec compiles the check of a struct once, and that of a bare `dict` at every call.
class _Counts(msgspec.Struct):
    usage: dict[str, Amount]


class _Costs(msgspec.Struct):
    cost: dict[str, Amount | None]


class _Layout(msgspec.Struct):
    """Which of a usage's names tell what."""

    wholes: list[str]  # one for each of `_WHOLES`
    parts: list[list[str]]  # any number for each of `_WORDS_OF_PARTS`
    others: list[str]
    beside: list[str]  # the parts that lie beside their wholes


def read_usage(usage: Any, model: str | None) -> tuple[Call, SpanLabels]:
    """The call, and any other usage that it reports, such as searches or audio."""
    if not usage:
        return Call(model), {}
    fields = plain_fields(usage)
    numbers = {name: value for name, value in fields.items() if not isinstance(value, (str, bool))}
    counts = msgspec.convert({"usage": numbers}, _Counts).usage
    layout = _layout(tuple(counts))
    given_input, given_output, total, cost = map(counts.get, layout.wholes)
    cached, written, reasoning = [_part(counts, names) for names in layout.parts]
    call = Call(model, given_input, cached, written, given_output, reasoning, cost)
    call.service_tier = as_name(fields.get("service_tier"))
    if fields.get("speed") == "fast":
        call.service_tier = "fast"
    others: SpanLabels = {f"usage.{name}": counts[name] for name in layout.others if counts[name]}
    return call, others | make_whole(call, total, layout.beside)


@lru_cache(1024)
def _layout(names: tuple[str, ...]) -> _Layout:
    """A file's calls name their usage in only a few ways, so each way is worked out once."""
    by_kind: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_kind[_kind_of(name)].append(name)
    wholes = [next((name for name in usual if name in names), usual[0]) for usual in _WHOLES.values()]
    parts = {"cache": by_kind["cached"] + by_kind["written"], "reasoning": by_kind["reasoning"]}
    beside = [part for part, its_names in parts.items() if _NESTED not in " ".join(its_names)]
    return _Layout(wholes, [by_kind[kind] for kind in _WORDS_OF_PARTS], by_kind["other"], beside)


def _kind_of(name: str) -> str:
    for kind, names in _WHOLES.items():
        if name in names:
            return kind
    if name in _LONG_WRITES:
        return "other"
    if name.endswith(_ORDINARY_PARTS):
        return "ordinary"
    for kind, words in _WORDS_OF_PARTS.items():
        if any(word in name for word in words):
            return kind
    return "other"


def _part(counts: dict[str, float], names: list[str]) -> float | None:
    """One part of the usage. It may be repeated under several names, or split by how long it is cached."""
    if not names:
        return None
    split = [counts[name] for name in names if name.endswith(("_5m", "_1h"))]
    return max(*map(counts.__getitem__, names), sum(split))


def make_whole(call: Call, total: float | None, beside: Collection[str] = ()) -> SpanLabels:
    """Put the call's counts in our terms, and return any tokens that only its total shows.

    `beside` names the parts that the format counts beside their wholes: `cache`, `reasoning` or both.
    """
    if call.input_tokens is None and call.output_tokens is None:
        return {}
    if call.output_tokens is None and total == call.input_tokens:  # an embedding
        call.output_tokens = 0.0
    counts = whole_counts(
        call.input_tokens or 0,
        call.output_tokens or 0,
        cache=(call.cached_tokens or 0) + (call.cache_write_tokens or 0),
        reasoning=call.reasoning_tokens or 0,
        total=total,
        cache_is_beside="cache" in beside,
        reasoning_is_beside="reasoning" in beside,
    )
    if call.input_tokens is not None:
        call.input_tokens = counts.input
    if call.output_tokens is not None:
        call.output_tokens = counts.output
    return {UNCOUNTED: counts.uncounted} if counts.uncounted else {}


def total_cost(costs: Any) -> float | None:
    """The whole of a cost that is given by its parts, with or without their total."""
    if not costs:
        return None
    parts = msgspec.convert({"cost": costs}, _Costs).cost
    for name in ("total", "total_cost"):
        if parts.get(name) is not None:
            return parts[name]
    return sum(cost or 0.0 for cost in parts.values())
