"""Which rows an arrangement pays for, and how much of any quantity falls on each candidate and task."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.engine.attempts import over_systems
from worksheet.engine.cache import CacheStates
from worksheet.engine.other_work import Links
from worksheet.engine.recording import Recording
from worksheet.jobs import Remembering
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats, Ints

Meter = Callable[[Table], Floats]  # a quantity on each row


class ByPlace(NamedTuple):
    """A quantity, which a cache makes depend on a candidate's place."""

    opening: Floats  # when it is its system's first in the pool
    following: Floats  # when it comes later


class PoolWork(NamedTuple):
    """Per group and system."""

    fixed: Floats  # work for the whole pool
    selecting: Floats  # the same for selection, which shrinks with the pool


class Amounts(Struct, frozen=True, eq=False, dict=True):
    """One quantity (cost, tokens, seconds); NaN where a cell is blank."""

    ledger: "Ledger"
    meter: Meter

    @cached_property
    def on_candidates(self) -> ByPlace:
        """Per candidate. Most bills need only the sums, so these are not kept unless they are asked for."""
        return self._by_place(lambda amounts: amounts)

    @cached_property
    def on_cells(self) -> ByPlace:
        """The same, summed for each group and system."""
        return self._by_place(self.ledger.recording.attempts.by_cell)

    @cached_property
    def for_pools(self) -> PoolWork | None:
        """The work that is for no one candidate, if there is any."""
        ledger, sizes = self.ledger, self.ledger.recording.attempts.sizes
        if not len(ledger.fixed.rows) and not len(ledger.selecting.rows):
            return None
        per_row = self.meter(ledger.cache.opening if ledger.cache else ledger.recording.table)
        sums = (links.sums(per_row, sizes.size) for links in (ledger.fixed, ledger.selecting))
        return PoolWork(*(each.reshape(sizes.shape) for each in sums))

    def _by_place(self, summed: Callable[[Floats], Floats]) -> ByPlace:
        ledger, recording = self.ledger, self.ledger.recording

        def amounts(per_row: Floats) -> Floats:
            return summed(ledger.for_candidates.added_to(recording.attempts.take(per_row), per_row))

        if ledger.cache:
            opening, following = self.meter(ledger.cache.opening), self.meter(ledger.cache.following)
        else:
            opening = following = self.meter(recording.table)
        first = amounts(opening)
        return ByPlace(first, first if following is opening else amounts(following))


class Exposure(Struct, frozen=True):
    """The chances, over all draws, that work is paid for."""

    opens: Floats | Bools  # per candidate
    follows: Floats | Bools  # per candidate
    reached: Floats  # per group and system
    drawn_share: Floats  # per group and system: the pool's size over the attempts recorded

    @property
    def made(self) -> Bools:
        """The candidates that some pool generates."""
        if self.opens.strides == (0,) and self.opens[0] > 0:
            return np.broadcast_to(True, len(self.opens))
        return (self.opens > 0) | (self.follows > 0)


class Ledger(Remembering, frozen=True):
    """The rows that go with each candidate and pool, at any pool size."""

    recording: Recording
    for_candidates: Links
    fixed: Links
    selecting: Links
    cache: CacheStates | None  # where pools are drawn in any order

    @classmethod
    def of(cls, recording: Recording, *, selects: bool, redraws: bool) -> "Ledger":
        """Selection is paid for only by an arrangement that `selects`."""
        work, select = recording.other_work, recording.table.rows_labelled("stage", "select")
        selects = selects and bool(select.any())
        cache = recording.cache_states if redraws else None

        def ledger() -> Ledger:
            return cls(
                recording,
                for_candidates=work.for_candidates.only(~select | selects),
                fixed=work.for_pools.only(~select),
                selecting=work.for_pools.only(select & selects),
                cache=cache,
            )

        # Arrangements that pay for the same rows share a ledger, and with it the amounts.
        return recording.once(("ledger", selects, cache is None), ledger)

    def amounts(self, key: Hashable, meter: Meter) -> Amounts:
        """A quantity on each candidate and pool. It is read off the table once for each `key`."""
        return self.once(key, lambda: Amounts(self, meter))


class PaidWork(Remembering, frozen=True):
    """The work that is paid for at one pool size. Any price list can be counted against it."""

    ledger: Ledger
    exposure: Exposure

    def per_task(self, key: Hashable, meter: Meter) -> Floats:
        """The expected quantity on each task. It is counted once for each `key`."""
        return self.once(key, lambda: self._expected(self.ledger.amounts(key, meter)))

    def _expected(self, amounts: Amounts) -> Floats:
        exposure, recording = self.exposure, self.ledger.recording
        by_cell = recording.attempts.by_cell
        if exposure.opens.strides == exposure.follows.strides == (0,):  # one chance for every candidate
            opening, following = amounts.on_cells
            cells = expected(exposure.opens[:1], opening) + expected(exposure.follows[:1], following)
        else:
            opening, following = amounts.on_candidates
            cells = by_cell(expected(exposure.opens, opening)) + by_cell(
                expected(exposure.follows, following)
            )
        if work := amounts.for_pools:
            cells += expected(exposure.reached, work.fixed + work.selecting * exposure.drawn_share)
        return recording.per_task(over_systems(cells))

    def column(self, name: str) -> Floats:
        """The expected sum of a column on each task."""
        recording = self.ledger.recording
        if not recording.table.has(name) and np.isnan(recording.table.numbers(name)[0]):
            return np.full(len(recording.tasks), np.nan)
        return self.per_task(name, lambda table: table.numbers(name))

    @cached_property
    def rows(self) -> Ints:
        """The rows of the table that some pool pays for."""
        ledger, made, reached = self.ledger, self.exposure.made, self.exposure.reached.ravel() > 0
        candidates = ledger.recording.attempts.rows
        paid = [candidates if made.all() else candidates[made]]
        for links, used in (
            (ledger.for_candidates, made),
            (ledger.fixed, reached),
            (ledger.selecting, reached),
        ):
            if len(links.rows):
                paid.append(links.rows[used[links.owners]])
        return np.concatenate(paid) if len(paid) > 1 else paid[0]


def expected(chances: Floats | Bools, amounts: Floats) -> Floats:
    """Chance times amount. A blank matters only where it could be paid for."""
    product = chances * amounts
    return np.where(chances > 0, product, 0.0) if np.isnan(product.sum()) else product
