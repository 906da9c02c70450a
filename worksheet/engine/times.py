"""The time to delivery of every drawn pool, and its percentiles."""

import numpy as np
from msgspec import Struct

from worksheet.engine.attempts import Attempts
from worksheet.engine.pools import Picks, Pools
from worksheet.stats.arrays import Bools, Floats, Ints


class DeliveryTimes(Struct):
    """Collects the pools' times as they are drawn."""

    attempts: Attempts
    derived: bool = False  # worked out from row durations, not measured as `elapsed`
    thinned: bool = False  # only a seeded sample of the pools was kept
    unknown: bool = False
    _seconds: list[Floats] = []
    _shares: list[Floats | Bools] = []
    _groups: list[Ints] = []

    def record(self, pools: Pools, picks: Picks, n: int, most_draws: int) -> None:
        """Keep the times of up to `most_draws` of each group's pools."""
        self.derived |= not pools.measured_time(n).all()
        draws, groups = len(pools.held), pools.draws.groups
        kept: Ints | slice = slice(None)
        if most_draws < draws:
            kept = np.random.default_rng(int(groups[0])).choice(draws, most_draws, replace=False)
            self.thinned = True
        for seconds, counts, share in pools.times(picks, n):
            self.unknown |= bool((np.isnan(seconds) & counts).any())
            self._seconds.append(seconds[kept].copy())
            self._shares.append(counts[kept] if share is None else counts[kept] * share[kept])
            self._groups.append(groups)

    def percentiles(self, levels: list[float], task_weights: Floats | None = None) -> list[float] | None:
        """Nearest-rank percentiles. `task_weights` has one for each task that has attempts."""
        if not self._seconds or self.unknown:
            return None
        parts = list(zip(self._shares, self._groups, strict=True))
        counted = np.zeros(self.attempts.groups)
        for shares, groups in parts:
            counted[groups] += shares.sum(axis=0)
        scale = self.attempts.share_of_task / counted
        if task_weights is not None:
            scale *= task_weights[self.attempts.task]
        seconds = np.concatenate([times.ravel() for times in self._seconds])
        just_under = np.multiply(levels, 1 - 1e-10)  # a sum of weights that lands on a level reaches it
        if scale.min() == scale.max() and all(shares.dtype == bool for shares in self._shares):
            in_order = np.sort(seconds[np.concatenate([shares.ravel() for shares in self._shares])])
            reached = np.ceil(just_under * len(in_order)).astype(int) - 1
            return list(map(float, in_order[reached]))
        weights = np.concatenate([(shares * scale[groups]).ravel() for shares, groups in parts])
        seconds, weights = seconds[weights > 0], weights[weights > 0]
        return list(map(float, np.quantile(seconds, just_under, weights=weights, method="inverted_cdf")))


def elapsed_by_group(
    attempts: Attempts, pool_rows: Ints, pool_cells: Ints, *, sequential: bool, escalates: bool
) -> Floats | None:
    """The time that each recorded pool took from start to finish, where the data has `elapsed`."""
    if not attempts.table.has("elapsed"):
        return None
    own, starts = attempts.numbers("elapsed"), attempts.starts[:, 0]
    longest = np.fmax.reduceat(own, starts)
    if sequential:
        # Values that differ are running totals or each attempt's own; an escalation's come from separate runs.
        in_turn = attempts.by_group(own if escalates else attempts.numbers("seconds"))
        np.fmax(longest, in_turn, out=longest, where=np.fmin.reduceat(own, starts) < longest)
    np.fmax.at(longest, pool_cells // attempts.sizes.shape[1], attempts.table.numbers("elapsed")[pool_rows])
    return longest
