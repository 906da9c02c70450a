"""Moments as trace formats write them."""

from datetime import UTC, datetime


def seconds_at(moment: datetime | None) -> float | None:
    """Seconds since 1970. A moment with no zone is in UTC, so that a change of clocks adds no hour."""
    if moment is None:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
