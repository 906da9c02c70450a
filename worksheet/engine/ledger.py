"""Which rows an arrangement pays for, and how much of any quantity falls on each candidate and task."""

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
from msgspec import Struct

from worksheet.engine.cache import CacheStates
from worksheet.engine.other_work import Links
from worksheet.engine.recording import Recording
from worksheet.jobs import Remembering
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats, Ints

Meter = Callable[[Table], Floats]  # a quantity on each row


class Amounts(Struct, frozen=True):
    """One quantity (cost, tokens, seconds); NaN where a cell is blank."""

    opening: Floats  # per candidate, when it is its system's first in the pool
    following: Floats  # per candidate, when it comes later
    opening_by_cell: Floats  # the same two, summed for each group and system
    following_by_cell: Floats
    fixed: Floats  # per group and system: work for the whole pool
    selecting: Floats  # the same for selection, which shrinks with the pool


class Exposure(Struct, frozen=True):
    """The chances, over all draws, that work is paid for."""

    opens: Floats  # per candidate
    follows: Floats  # per candidate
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
        return self.once(key, lambda: self._read(meter))

    def _read(self, meter: Meter) -> Amounts:
        attempts = self.recording.attempts
        sizes = attempts.sizes
        per_row = meter(self.cache.opening if self.cache else self.recording.table)
        opening = following = self._on_candidates(per_row)
        if self.cache:
            following = self._on_candidates(meter(self.cache.following))
        return Amounts(
            opening,
            following,
            attempts.by_cell(opening),
            attempts.by_cell(following),
            fixed=self.fixed.sums(per_row, sizes.size).reshape(sizes.shape),
            selecting=self.selecting.sums(per_row, sizes.size).reshape(sizes.shape),
        )

    def _on_candidates(self, per_row: Floats) -> Floats:
        return self.for_candidates.added_to(self.recording.attempts.take(per_row), per_row)


class PaidWork(Remembering, frozen=True):
    """The work that is paid for at one pool size. Any price list can be counted against it."""

    ledger: Ledger
    exposure: Exposure

    def per_task(self, key: Hashable, meter: Meter) -> Floats:
        """The expected quantity on each task. It is counted once for each `key`."""
        return self.once(key, lambda: self._expected(self.ledger.amounts(key, meter)))

    def _expected(self, amounts: Amounts) -> Floats:
        exposure = self.exposure
        cells = expected(exposure.reached, amounts.fixed + amounts.selecting * exposure.drawn_share)
        cells += self._on_cells(exposure.opens, amounts.opening, amounts.opening_by_cell)
        cells += self._on_cells(exposure.follows, amounts.following, amounts.following_by_cell)
        return self.ledger.recording.per_task(cells.sum(axis=1))

    def _on_cells(self, chances: Floats, amounts: Floats, by_cell: Floats) -> Floats:
        if chances.strides == (0,):  # one chance for every candidate
            return expected(chances[:1], by_cell)
        return self.ledger.recording.attempts.by_cell(expected(chances, amounts))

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


def expected(chances: Floats, amounts: Floats) -> Floats:
    """Chance times amount. A blank matters only where it could be paid for."""
    product = chances * amounts
    return np.where(chances > 0, product, 0.0) if np.isnan(product.sum()) else product
