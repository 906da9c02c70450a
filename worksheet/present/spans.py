"""Where a volume or a failure cost lies among the ranges over which each option is the best."""

from collections.abc import Sequence
from typing import NamedTuple

from worksheet.schema.result import Span


class Neighbours(NamedTuple):
    """A span, between those on either side of it."""

    below: Span | None = None
    own: Span | None = None
    above: Span | None = None


def neighbours(spans: Sequence[Span], here: float) -> Neighbours:
    """The span that holds `here` and those beside it, or none if `here` lies past the last."""
    padded = [None, *spans, None]
    for at, span in enumerate(spans):
        if span.to is None or here <= span.to:
            return Neighbours(padded[at], span, padded[at + 2])
    return Neighbours()
