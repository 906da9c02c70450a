"""Columns that a worksheet puts to a use of its own, which reading must leave as they are."""

from typing import NamedTuple

from worksheet.runs.columns import column_name
from worksheet.schema.worksheet import Worksheet


class InUse(NamedTuple):
    """`meters` are billed by an offer's lines, and `signals` are read by a selector."""

    meters: frozenset[str] = frozenset()
    signals: frozenset[str] = frozenset()


NOTHING = InUse()


def columns_in_use(stated: Worksheet) -> InUse:
    """What the offers and selectors of this worksheet read."""
    meters = [line.meter for offer in stated.offers.values() for line in offer.lines]
    selectors = [arm.selector for arm in stated.arms.values() if arm.selector]
    signals = [name for selector in selectors for name in (selector.column, selector.weight)]
    signals += stated.search.signals
    return InUse(
        frozenset(column_name(name) for name in meters if name),
        frozenset(column_name(name) for name in signals if name),
    )
