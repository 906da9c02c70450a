"""Fill many pools place by place, and say at any size how each one ends.

Arrays are shaped (draws, groups), or (attempts, groups) for what is known of the candidates.
"""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.draws import Draws
from worksheet.engine.ledger import Amounts
from worksheet.engine.limits import ON_THE_LIMIT, Spending
from worksheet.engine.selectors import Signal
from worksheet.stats.arrays import Bools, Floats, Ints


class Rules(Struct, frozen=True):
    """All that decides how a pool ends."""

    arrangement: Arrangement
    slots: tuple[int, ...]  # the system that fills each place
    sizes: Ints
    signal: Signal
    passed: Bools
    may_pass: Bools  # more than `passed`, where the verdicts are in doubt
    declined: Bools | None
    seconds: Amounts | None
    elapsed: Floats | None  # per group
    max_seconds: float | None
    spending: Spending | None


class Pick(NamedTuple):
    """An attempt, and the pools that return it, alone or in a tie."""

    attempt: Ints  # (draws,) if it is the same in every group
    chosen: Bools


class Picks(NamedTuple):
    """What the pools return. Candidates that tie share their pool equally."""

    each: list[Pick]
    share: Floats | None = None  # of its pool, for each pick; None where there is no tie


class Delivery(NamedTuple):
    """What becomes of a pick. Each field marks pools."""

    pick: Pick
    selected: Bools  # it passes
    in_limits: Bools | bool  # whether a pass would be
    declined: Bools | None  # the picked candidate gave no answer


class _Running:
    """One measure, as it mounts up over the generated candidates."""

    def __init__(self, amounts: Amounts, draws: Draws, combine: np.ufunc) -> None:
        self.amounts, self.draws, self.combine = amounts, draws, combine
        opening, following = amounts.on_candidates
        self.opening = self.following = opening.take(draws.candidates)
        if following is not opening:
            self.following = following.take(draws.candidates)
        self.total = np.zeros((draws.places.shape[1], len(draws.groups)))

    def add(self, attempt: Ints, opens: bool, made: Bools | bool) -> None:
        amounts = self.opening if opens else self.following
        self.combine(self.total, amounts[attempt], out=self.total, where=made)

    def with_pool_work(
        self, own: Floats, reached: dict[int, Bools | bool], shrink: dict[int, float]
    ) -> Floats:
        if not self.amounts.for_pools:
            return own
        fixed, selecting = self.amounts.for_pools
        for system, paid in reached.items():
            cells = self.draws.groups, system
            own = own + np.where(paid, fixed[cells] + selecting[cells] * shrink.get(system, 1.0), 0.0)
        return own


class Pools:
    """Pools that grow by one candidate at a time."""

    def __init__(self, rules: Rules, draws: Draws) -> None:
        self.rules, self.draws = rules, draws
        shape = (draws.places.shape[1], len(draws.groups))
        self.contest = rules.signal.contests(draws.candidates)(shape[0])
        self.passes = rules.passed.take(draws.candidates)
        self.size = 0
        self.pass_untimed = False  # the time limit could not be applied to some passing answer
        self.held = np.zeros(shape, bool)
        self.best: NDArray[Any] = np.full(shape, self.contest.floor)
        self.leader = np.zeros(shape, np.int16)  # a place in the pool
        self.made: Bools | bool = True  # whether the latest candidate was generated
        self.reached: dict[int, Bools | bool] = {}
        combine = np.add if rules.arrangement.sequential else np.maximum
        self.seconds = rules.seconds and _Running(rules.seconds, draws, combine)
        self.charge = rules.spending and _Running(rules.spending.work, draws, np.add)

    def grow(self) -> bool:
        """Add the next place's candidate, and say whether it is its system's first."""
        attempt, system = self.draws.places[self.size], self.rules.slots[self.size]
        if self.rules.arrangement.stops:
            self.made = self.best == self.contest.floor
        opens = system not in self.reached
        self.reached.setdefault(system, self.made)
        self.held |= self.passes[attempt]
        strength, place = self.contest.enter(attempt, self.size)
        if self.draws.way != "subsets":
            self.leader += (strength > self.best) * (place - self.leader).astype(np.int16)
        np.maximum(self.best, strength, out=self.best)
        for running in (self.seconds, self.charge):
            if running:
                running.add(attempt, opens, self.made)
        self.size += 1
        return opens

    @property
    def abstained(self) -> Bools:
        """The pools in which the rule finds nothing to return."""
        nothing: Bools = self.best == self.contest.floor
        return nothing & (self.rules.arrangement.selector.otherwise != "last")

    def picks(self) -> Picks:
        """The attempts that the pools return, as they stand."""
        places, returned = self.draws.places[: self.size], ~self.abstained
        if self.size == 1:
            return Picks([Pick(places[0], returned)])
        if self.draws.way != "subsets":
            place = np.where(self.best == self.contest.floor, np.int16(self.size - 1), self.leader)
            return Picks([Pick(np.take_along_axis(places.T, place, axis=1), returned)])
        # In a random order each of the strongest is as likely to come first, so one order will do.
        standings = [self.contest.standing(attempt) for attempt in places]
        top = reduce(np.maximum, standings)
        tied = [standing == top for standing in standings]
        each = [Pick(attempt, returned & ties) for attempt, ties in zip(places, tied, strict=True)]
        sharing = how_many(tied)
        return Picks(each, 1 / sharing if sharing.max() > 1 else None)

    def deliveries(self, picks: Picks, n: int) -> Iterator[Delivery]:
        """What becomes of each pick. `n` is above `size` where a pool stopped early."""
        rules, on_time = self.rules, None
        for pick in picks.each:
            in_limits: Bools | bool = True
            if rules.max_seconds is not None:
                if on_time is None or self._races:
                    time = self._time_of(pick, n) if self._races else self._waiting_time(n)
                    on_time, untimed = ~(time > rules.max_seconds * ON_THE_LIMIT), np.isnan(time)
                if untimed.any():
                    may_pass = pick.chosen & _at(rules.may_pass[self.draws.candidates], pick.attempt)
                    self.pass_untimed |= bool((untimed & may_pass).any())
                in_limits = on_time
            if rules.spending and self.charge:
                charge = self._charge_of_pass(self.charge, rules.spending, pick)
                in_limits = in_limits & ~(charge > rules.spending.limit * ON_THE_LIMIT)
            declined = None
            if rules.declined is not None:
                declined = pick.chosen & _at(rules.declined[self.draws.candidates], pick.attempt)
            yield Delivery(pick, pick.chosen & _at(self.passes, pick.attempt), in_limits, declined)

    def times(self, picks: Picks, n: int) -> Iterator[tuple[Floats, Bools, Floats | None]]:
        """Seconds to delivery, each with the pools that it holds for, and its share of them if not all."""
        if not self._races:
            yield self._waiting_time(n), np.ones(self.held.shape, bool), None
            return
        if self.abstained.any():
            yield self._waiting_time(n), self.abstained, None
        for pick in picks.each:
            yield self._time_of(pick, n), pick.chosen, picks.share

    def measured_time(self, n: int) -> Bools:
        """Where `elapsed` is this very pool's: all of the record was generated, and nothing else."""
        whole = self.draws.way == "recorded" and self.size == len(self.draws.candidates) and n >= self.size
        if not whole or self.rules.elapsed is None:
            return np.zeros((1, 1), bool)
        measured: Bools = ~np.isnan(self.rules.elapsed[self.draws.groups])[None] & self.made
        return measured

    @property
    def _races(self) -> bool:
        """The answer goes out as soon as the returned candidate is done."""
        return not (self.rules.arrangement.chooses or self.rules.arrangement.sequential)

    def _waiting_time(self, n: int) -> Floats:
        return self._delivered_after(self.seconds.total if self.seconds else None, n)

    def _time_of(self, pick: Pick, n: int) -> Floats:
        return self._delivered_after(_at(self.seconds.opening, pick.attempt) if self.seconds else None, n)

    def _delivered_after(self, candidates: Floats | None, n: int) -> Floats:
        if self.seconds and candidates is not None:
            time = self.seconds.with_pool_work(candidates, self.reached, {})
        else:
            time = np.full(self.held.shape, np.nan)
        if self.rules.elapsed is not None:
            time = np.where(self.measured_time(n), self.rules.elapsed[self.draws.groups], time)
        return time

    def _charge_of_pass(self, charge: _Running, spending: Spending, pick: Pick) -> Floats:
        sizes = self.rules.sizes[self.draws.groups[0]]
        shrink = {system: k / sizes[system] for system, k in Counter(self.rules.slots[: self.size]).items()}
        answer: Floats = _at(spending.per_answer[self.draws.candidates], pick.attempt)
        flat = spending.per_task + spending.per_pass
        return charge.with_pool_work(charge.total, self.reached, shrink) + answer + flat


def how_many(marks: list[Bools]) -> Ints:
    """For each pool, how many of these mark it."""
    count = np.zeros(marks[0].shape, np.min_scalar_type(len(marks)))
    for marked in marks:
        count += marked.view(np.uint8)
    return count


def _at(values: NDArray[Any], attempt: Ints) -> NDArray[Any]:
    """Each pool's value for one attempt of its group."""
    return values[attempt] if attempt.ndim == 1 else np.take_along_axis(values, attempt, axis=0)
