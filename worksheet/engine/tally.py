"""Play every pool of an arm, at one size or many, and total the endings by group."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worksheet.engine import draws
from worksheet.engine.attempts import Attempts
from worksheet.engine.pools import Pools, Rules
from worksheet.stats.arrays import Floats, Ints, sum_by

SAMPLING_ERROR = 0.003  # sampling goes on until this is four standard errors
_TIMED_POOLS = 400_000


class Tally:
    """Sums over the draws of each group, at one pool size."""

    def __init__(self, attempts: Attempts, n: int, *, stops: bool, tracks_answers: bool) -> None:
        self.attempts, self.n = attempts, n
        self.draws, self.held, self.selected, self.passed, self.abstained, self.abstained_holding = np.zeros(
            (6, attempts.groups)
        )
        candidates = len(attempts.rows)
        # Per candidate: how often it was generated as its system's first, generated later, and returned.
        self.opened, self.followed = np.zeros((2, candidates if stops else 0))
        self.returned = np.zeros(candidates if tracks_answers else 0)
        self.sampled = np.zeros(attempts.groups, bool)
        self.derived = self.time_derived = self.time_unknown = self.pass_untimed = self.times_thinned = False
        self._times: list[tuple[Floats, Floats, Ints]] = []

    def record(self, pools: Pools, generated: Floats | None, *, timed_draws: int) -> None:
        batch, abstained = pools.batch, pools.abstained
        groups = batch.groups
        self.draws[groups] += len(abstained)
        self.held[groups] += _total(pools.held)
        if abstained.any():
            self.abstained[groups] += _total(abstained)
            self.abstained_holding[groups] += _total(abstained & pools.held)
        for pick, selected, passed in pools.deliveries(self.n):
            total = _total(selected)
            self.selected[groups] += total
            self.passed[groups] += total if passed is selected else _total(passed)
            if len(self.returned):
                self.returned[batch.candidates] += _by_attempt(batch, pick.attempt, pick.share)
        if generated is not None:
            self.opened[batch.candidates] += generated[0]
            self.followed[batch.candidates] += generated[1]
        self.pass_untimed |= pools.pass_untimed
        self.derived |= batch.way != "recorded"
        self.sampled[groups] = batch.way == "sample"
        if timed_draws and (pools.seconds or pools.rules.elapsed is not None):
            self._record_times(pools, timed_draws)

    def _record_times(self, pools: Pools, most: int) -> None:
        self.time_derived |= not pools.measured_time(self.n).all()
        count, groups = pools.held.shape
        kept: Any = slice(None)
        if most < count:
            kept = np.random.default_rng(int(pools.batch.groups[0])).choice(count, most, replace=False)
            self.times_thinned = True
        for seconds, share in pools.times(self.n):
            shares = np.broadcast_to(share, (count, groups))
            self.time_unknown |= bool((np.isnan(seconds) & (shares > 0)).any())
            self._times.append((seconds[kept].copy(), shares[kept].astype(float), pools.batch.groups))

    def percentiles(self, *shares: float) -> list[float]:
        """Nearest-rank percentiles of the time to delivery, with every task weighing the same."""
        if not self._times or self.time_unknown:
            return [np.nan for _ in shares]
        counted = np.zeros(self.attempts.groups)
        for _, weights, groups in self._times:
            counted[groups] += weights.sum(axis=0)
        scale = self.attempts.share_of_task / counted
        seconds = np.concatenate([times.ravel() for times, _, _ in self._times])
        weights = np.concatenate([(weights * scale[groups]).ravel() for _, weights, groups in self._times])
        seconds, weights = (
            (seconds, weights) if weights.all() else (seconds[weights > 0], weights[weights > 0])
        )
        uneven = weights if weights.min() < weights.max() else None  # even weights need no sort
        just_under = np.multiply(shares, 1 - 1e-10)  # a sum of weights that lands on a share reaches it
        return [
            float(time) for time in np.quantile(seconds, just_under, weights=uneven, method="inverted_cdf")
        ]

    def precise(self) -> bool:
        """Whether the sample's error in every outcome is small enough."""
        weight, count = (
            self.attempts.share_of_task[self.sampled] / len(self.attempts.tasks),
            self.draws[self.sampled],
        )
        shares = (np.array([self.selected, self.passed, self.abstained])[:, self.sampled] + 1) / (count + 2)
        return bool(
            (weight**2 * shares * (1 - shares) / count).sum(axis=1).max() <= (SAMPLING_ERROR / 4) ** 2
        )


def tally(
    attempts: Attempts,
    rules: Rules,
    sizes: list[int],
    *,
    ordered: bool,
    cache_matters: bool,
    tracks_answers: bool,
) -> list[Tally]:
    """One tally for each pool size in `sizes`, ascending."""
    stops = rules.policy.stops
    tallies = [Tally(attempts, n, stops=stops, tracks_answers=tracks_answers) for n in sizes]
    shapes, starts = draws.shapes(attempts.sizes), attempts.starts[:, 0]
    # Sizes whose pools are the starts of one another's are played together.
    plays: dict[tuple[int, draws.Way, int], list[Tally]] = defaultdict(list)
    for each in tallies:
        ways = draws.ways_to_draw(
            shapes, rules.slots[: each.n], ordered=ordered, order_matters=stops or cache_matters
        )
        for index, way in enumerate(ways):
            plays[index, way, 0 if way in ("recorded", "sample") else each.n].append(each)
    for (index, way, _), together in plays.items():
        if way != "sample":
            timed = len(attempts.rows) if together[0].n == 1 else max(_TIMED_POOLS // attempts.groups, 2)
            _play(
                rules,
                draws.exact_batches(shapes[index], starts, rules.slots[: together[-1].n], way),
                together,
                timed,
            )
    sampled = [(shapes[index], together) for (index, way, _), together in plays.items() if way == "sample"]
    if sampled:
        _sample(attempts, rules, sampled)
    return tallies


def _sample(attempts: Attempts, rules: Rules, sampled: list[tuple[draws.Shape, list[Tally]]]) -> None:
    shuffled, starts = _shuffled(attempts, rules), attempts.starts[:, 0]
    count = max(draws.POOLS_PER_ROUND // attempts.groups, draws.LEAST_DRAWS)
    round_number = 0
    while sampled:
        timed = 0 if round_number else max(_TIMED_POOLS // attempts.groups, 2)
        for shape, together in sampled:
            slots = rules.slots[: together[-1].n]
            _play(
                rules,
                draws.sampled_batches(shape, starts, shuffled, slots, count, round_number),
                together,
                timed,
            )
        rough = {
            each for each in {each for _, together in sampled for each in together} if not each.precise()
        }
        sampled = [
            (shape, left) for shape, together in sampled if (left := [t for t in together if t in rough])
        ]
        round_number += 1


def _shuffled(attempts: Attempts, rules: Rules) -> Ints:
    """Each cell's candidates in a seeded random order that does not depend on how the file was sorted."""
    order: Ints = np.arange(len(attempts.rows))
    if np.isnan(attempts.numbers("attempt")).any():
        content = [attempts.numbers(column) for column in ("cost", "output_tokens", "seconds")]
        if (answers := rules.signal.answers) is not None:
            ballot = attempts.cell * (answers.max() + 2) + answers + 1
            content.append(
                np.unique_counts(ballot).counts[np.unique_inverse(ballot).inverse_indices].astype(float)
            )
        order = np.lexsort([*content, rules.signal.values, rules.passed, attempts.cell])
    return order[np.argsort(attempts.cell + np.random.default_rng(0).random(len(order)) / 2)]


def _play(rules: Rules, batches: Iterable[draws.Batch], tallies: list[Tally], timed_draws: int) -> None:
    for batch in batches:
        pools = Pools(rules, batch)
        generated = np.zeros((2, *batch.candidates.shape)) if rules.policy.stops else None
        for each in tallies:
            while pools.size < min(each.n, len(batch.places)):
                opens = pools.grow()
                if generated is not None:
                    generated[0 if opens else 1] += _by_attempt(
                        batch, batch.places[pools.size - 1], pools.made
                    )
            each.record(pools, generated, timed_draws=timed_draws)


def _by_attempt(batch: draws.Batch, attempt: Ints, weights: Any) -> Floats:
    """Sum each pool's weight onto one attempt of its group."""
    groups = len(batch.groups)
    index = attempt.reshape(len(attempt), -1) * groups + np.arange(groups)
    return sum_by(index.ravel(), np.ravel(weights), batch.candidates.size).reshape(-1, groups)


def _total(pools: NDArray[Any]) -> Floats:
    total: Floats = pools.sum(axis=0, dtype=np.int32 if pools.dtype == bool else float)
    return total
