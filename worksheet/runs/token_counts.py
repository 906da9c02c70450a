"""The one rule for whether input includes the cache, and output the reasoning. Providers differ on both.

A part that is larger than its whole was counted beside it. Otherwise the total tells, and failing that the
format's own convention.
"""

from typing import Any, NamedTuple

from worksheet.schema.result import ReadAs

UNCOUNTED = "usage.uncounted_tokens"  # the column for tokens that only a total shows
NO_CACHE_COUNT = ReadAs(key="columns", text="The log counts no cached input, so token prices discount none.")


class WholeCounts(NamedTuple):
    """A call's tokens in our terms."""

    input: float  # with the cache
    output: float  # with the reasoning
    uncounted: float  # what the total holds beyond these two


def whole_counts(
    given_input: float,
    given_output: float,
    *,
    cache: float,
    reasoning: float,
    total: float | None,
    cache_is_beside: bool = False,
    reasoning_is_beside: bool = False,
) -> WholeCounts:
    """One call's whole input and output. The two flags state the format's convention."""
    if total:
        surplus = total - given_input - given_output
        fits_beside, fits_inside = fits_total(surplus, cache, reasoning)
        if fits_beside != fits_inside:
            cache_is_beside = fits_beside
        elif 0 < surplus < cache:
            cache_is_beside = False
    all_input = given_input
    if cache_is_beside or cache > given_input:
        all_input += cache
    if total:
        reasoning_is_beside = total - all_input - given_output >= reasoning
    all_output = given_output
    if reasoning_is_beside or reasoning > given_output:
        all_output += reasoning
    return WholeCounts(all_input, all_output, max((total or 0) - all_input - all_output, 0))


def fits_total(surplus: Any, part: Any, other_part: Any) -> tuple[Any, Any]:
    """Whether a total fits a part that is beside its whole, and whether it fits one that is inside.

    `surplus` is the total less the input and output. The arguments are numbers, or a table's columns.
    """
    return (surplus == part) | (surplus == part + other_part), (surplus == 0) | (surplus == other_part)
