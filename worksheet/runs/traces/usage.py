"""A provider's or a platform's `usage` object, in our convention."""

from typing import Any

import msgspec

from worksheet.runs.traces.labels import plain_labels
from worksheet.runs.traces.model import Amount, Call, Labels

_INPUT = ("prompt_tokens", "input_tokens", "input")
_OUTPUT = ("completion_tokens", "output_tokens", "output")
_TOTAL = ("total_tokens", "total")
# Parts of the counts above that are charged as those are.
_ORDINARY_PARTS = ("text_tokens", "prediction_tokens", "5m_input_tokens")
# Parts of the cache writes, which may have a price of their own.
_LONG_WRITES = ("cache_creation.ephemeral_1h_input_tokens", "cache_creation_input_tokens_above_1hr")


def read_usage(usage: Any, model: str | None) -> tuple[Call, Labels]:
    """The call, and any other usage that it reports, such as searches or audio.

    Formats differ on whether cached and reasoning tokens lie inside the input and output or beside them.
    OpenAI's nested details lie inside. Otherwise the total tells; with no total, they lie beside.
    """
    fields = plain_labels(usage)
    numbers = {name: value for name, value in fields.items() if not isinstance(value, str | bool)}
    counts = msgspec.convert(numbers, dict[str, Amount])
    tier = "fast" if fields.get("speed") == "fast" else fields.get("service_tier")
    call = Call(model, service_tier=tier if isinstance(tier, str) else None)
    given_input, given_output, total = (_take(counts, names) for names in (_INPUT, _OUTPUT, _TOTAL))
    is_nested = any("_tokens_details." in name for name in counts)
    others = {name: counts.pop(name) for name in _LONG_WRITES if name in counts}
    counts = {name: count for name, count in counts.items() if not name.endswith(_ORDINARY_PARTS)}
    call.cached_tokens = _take_part(counts, "cache_read", "cached", "cache_hit")
    call.cache_write_tokens = _take_part(counts, "cache_creation", "cache_write")
    call.reasoning_tokens = _take_part(counts, "reasoning", "thinking")
    call.cost = counts.pop("cost", None)
    others |= counts
    labels: Labels = {f"usage.{name}": count for name, count in others.items() if count}
    if given_input is None and given_output is None:
        return call, labels

    cache = (call.cached_tokens or 0) + (call.cache_write_tokens or 0)
    reasoning = call.reasoning_tokens or 0
    if total is not None:
        beside = total - (given_input or 0) - (given_output or 0)
    elif is_nested:
        beside = 0
    else:
        beside = cache + reasoning
    if given_input is not None:
        is_beside = cache > given_input or (beside >= cache and beside != reasoning)
        call.input_tokens = given_input + cache if is_beside else given_input
        beside -= call.input_tokens - given_input
    if given_output is not None:
        is_beside = reasoning > given_output or beside >= reasoning
        call.output_tokens = given_output + reasoning if is_beside else given_output
    elif total == given_input:  # an embedding
        call.output_tokens = 0.0
    return call, labels


def _take(counts: dict[str, float], names: tuple[str, ...]) -> float | None:
    found = [counts.pop(name) for name in names if name in counts]
    return found[0] if found else None


def _take_part(counts: dict[str, float], *words: str) -> float | None:
    """One part of the usage. It may be repeated under several names, or split by how long it is cached."""
    found = {name: counts.pop(name) for name in list(counts) if any(word in name for word in words)}
    split = [count for name, count in found.items() if name.endswith(("_5m", "_1h"))]
    return max([*found.values(), sum(split)]) if found else None


def total_cost(costs: Any) -> float | None:
    """The whole of a cost that is given by its parts, with or without their total."""
    parts = msgspec.convert(costs or {}, dict[str, Amount | None])
    for name in ("total", "total_cost"):
        if parts.get(name) is not None:
            return parts[name]
    return sum(cost or 0.0 for cost in parts.values()) if parts else None
