"""A model's tokens and cost in our convention, whichever way a harness logged them."""

import math
from collections.abc import Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from worksheet.runs.token_counts import WholeCounts


class LoggedUsage(msgspec.Struct, frozen=True):
    """One model's work. Input includes the cache, and output includes reasoning. None is unknown."""

    model: str | None = None
    input_tokens: float | None = None
    cached_tokens: float | None = None
    cache_write_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    calls: float | None = None  # how many calls these figures are the sum of
    uncounted: float = 0.0  # tokens that the log's total holds, beyond the input and output

    @classmethod
    def of_counts(cls, model: str | None, counts: WholeCounts, read: float, written: float) -> Self:
        """The usage of a log that counts tokens, of which `read` came from the cache and `written` went to it."""
        return cls(
            model, counts.input, read or None, written or None, counts.output, uncounted=counts.uncounted
        )

    @classmethod
    def no_call(cls, model: str | None) -> Self:
        """The usage of an attempt that broke before it reached the model."""
        return cls(model, input_tokens=0.0, output_tokens=0.0, cost=0.0, calls=0.0)

    @classmethod
    def total(cls, model: str | None, parts: Sequence["LoggedUsage"]) -> Self:
        """A sum with an unknown part is unknown, except that a blank cache count is zero."""
        return cls(
            model,
            known_sum([part.input_tokens for part in parts]),
            sum(part.cached_tokens or 0 for part in parts) or None,
            sum(part.cache_write_tokens or 0 for part in parts) or None,
            known_sum([part.output_tokens for part in parts]),
            known_sum([part.cost for part in parts]),
            known_sum([part.calls for part in parts]),
            sum(part.uncounted for part in parts),
        )

    @property
    def tokens(self) -> float:
        """Input and output together, as far as they are known."""
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def known_sum(values: Sequence[float | None]) -> float | None:
    """The sum, or None if there is nothing to add or any part is unknown."""
    if not values or None in values:
        return None
    return sum(value or 0.0 for value in values)


def costing(parts: Sequence[LoggedUsage], total: float | None) -> list[LoggedUsage]:
    """The parts, with costs that add up to the logged total. If their own do not, tokens share it out."""
    own = known_sum([part.cost for part in parts])
    if total is None or (own is not None and math.isclose(own, total)):
        return list(parts)
    tokens = sum(part.tokens for part in parts)
    if not tokens:
        return [replace(part, cost=total / len(parts)) for part in parts]
    return [replace(part, cost=total * (part.tokens / tokens)) for part in parts]


def beyond(total: LoggedUsage, parts: Sequence[LoggedUsage]) -> LoggedUsage | None:
    """What a logged total holds that its logged parts do not, if it holds any more tokens."""
    counted = LoggedUsage.total(total.model, parts)
    if total.tokens <= counted.tokens:
        return None

    def rest(whole: float | None, part: float | None) -> float:
        return max((whole or 0.0) - (part or 0.0), 0.0)

    inputs = rest(total.input_tokens, counted.input_tokens)
    cached = min(rest(total.cached_tokens, counted.cached_tokens), inputs)
    written = min(rest(total.cache_write_tokens, counted.cache_write_tokens), inputs - cached)
    outputs = rest(total.output_tokens, counted.output_tokens)
    cost = None
    if total.cost is not None and counted.cost is not None:
        cost = rest(total.cost, counted.cost)
    return LoggedUsage(total.model, inputs, cached or None, written or None, outputs, cost)
