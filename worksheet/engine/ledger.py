"""Which rows an arm pays for, and how much of any measure falls on each candidate and pool."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from worksheet.engine.attempts import Attempts
from worksheet.engine.cache import CacheStates
from worksheet.engine.other_work import Links, Work
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats, Ints

Meter = Callable[[Table], Floats]


@dataclass(frozen=True)
class Amounts:
    """One measure (cost, tokens, seconds); NaN where a cell is blank."""

    opening: Floats  # per candidate, when it is its system's first in the pool
    following: Floats  # per candidate, when it comes later
    fixed: Floats  # per group and system: work for the whole pool
    selecting: Floats  # the same for selection, which shrinks with the pool


@dataclass(frozen=True)
class Exposure:
    """The chances, over all draws, that work is paid for."""

    opens: Floats  # per candidate
    follows: Floats  # per candidate
    reached: Floats  # per group and system
    drawn_share: Floats  # per group and system: the pool's size over the attempts recorded

    @property
    def made(self) -> Bools:
        return (self.opens > 0) | (self.follows > 0)


@dataclass(frozen=True)
class Ledger:
    attempts: Attempts
    for_candidates: Links
    fixed: Links
    selecting: Links
    cache: CacheStates | None  # where pools are drawn in any order

    @classmethod
    def of(cls, attempts: Attempts, work: Work, cache: CacheStates | None, *, selects: bool) -> "Ledger":
        select = attempts.table.rows_labelled("stage", "select")
        fixed, selecting = work.for_pools.only(~select), work.for_pools.only(select & selects)
        return cls(attempts, work.for_candidates.only(~select | selects), fixed, selecting, cache)

    def amounts(self, meter: Meter) -> Amounts:
        attempts = self.attempts
        early, late = map(meter, self.cache) if self.cache else [meter(attempts.table)] * 2
        # The cache states differ only on candidates' rows, so either serves for the other work.
        attached = (
            self.for_candidates.sums(early, len(attempts.rows)) if len(self.for_candidates.rows) else None
        )
        opening, following = (
            attempts.take(own) if attached is None else attempts.take(own) + attached for own in (early, late)
        )
        fixed, selecting = (
            links.sums(early, attempts.sizes.size).reshape(attempts.sizes.shape)
            for links in (self.fixed, self.selecting)
        )
        return Amounts(opening, opening if late is early else following, fixed, selecting)

    def per_task(self, amounts: Amounts, exposure: Exposure) -> Floats:
        cells = expected(exposure.reached, amounts.fixed + amounts.selecting * exposure.drawn_share)
        for chances, own in ((exposure.opens, amounts.opening), (exposure.follows, amounts.following)):
            cells += self.attempts.by_cell(expected(chances, own))
        return self.attempts.by_task(cells.sum(axis=1))

    def charged_rows(self, exposure: Exposure) -> Ints:
        made, reached = exposure.made, exposure.reached.ravel() > 0
        paid: list[tuple[Links, Bools]] = [
            (self.for_candidates, made),
            (self.fixed, reached),
            (self.selecting, reached),
        ]
        candidates = self.attempts.rows if made.all() else self.attempts.rows[made]
        others = [links.rows[used[links.owners]] for links, used in paid if len(links.rows)]
        return np.concatenate([candidates, *others]) if others else candidates


def expected(chances: Floats, amounts: Floats) -> Floats:
    """A blank matters only where it could be paid for."""
    product = chances * amounts
    return np.where(chances > 0, product, 0.0) if np.isnan(product.sum()) else product
