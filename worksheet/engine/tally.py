"""Fill every pool of an arrangement, at one size or many, and total the outcomes by group."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from worksheet.engine.attempts import Attempts
from worksheet.engine.draws import (
    LEAST_DRAWS,
    POOLS_PER_ROUND,
    Draws,
    GroupShape,
    Way,
    exact_draws,
    sampled_draws,
    shapes_of,
    ways_to_draw,
)
from worksheet.engine.pools import Delivery, Pools, Rules, how_many
from worksheet.engine.times import DeliveryTimes
from worksheet.stats.arrays import Bools, Floats, Ints, sum_by

SAMPLING_ERROR = 0.003  # sampling goes on until this is four standard errors
_TIMED_POOLS = 400_000


class Tally:
    """Sums over the draws of each group, at one pool size."""

    def __init__(self, attempts: Attempts, n: int, *, stops: bool, follow_answers: bool) -> None:
        self.attempts, self.n = attempts, n
        groups, candidates = attempts.groups, len(attempts.rows)
        self.draws, self.held, self.selected, self.passed = np.zeros((4, groups))
        self.abstained, self.abstained_holding = np.zeros((2, groups))
        # Per candidate: how often it was generated as its system's first, generated later, and returned.
        self.opened, self.followed = np.zeros((2, candidates if stops else 0))
        self.returned, self.returned_in_limits = np.zeros((2, candidates if follow_answers else 0))
        self.sampled = np.zeros(groups, bool)
        self.derived = self.pass_untimed = False
        self.times = DeliveryTimes(attempts)

    def record(self, pools: Pools, generated: Floats | None, *, timed_draws: int) -> None:
        """Add these pools as they stand."""
        draws, groups = pools.draws, pools.draws.groups
        self.draws[groups] += len(pools.held)
        self.held[groups] += _total([pools.held])
        self._add_abstentions(pools, [pools.abstained], None)
        picks = pools.picks()
        deliveries = list(pools.deliveries(picks, self.n))
        selected = passed = _total([each.selected for each in deliveries], picks.share)
        if deliveries[0].in_limits is not True:
            passed = _total([each.selected & each.in_limits for each in deliveries], picks.share)
        self.selected[groups] += selected
        self.passed[groups] += passed
        declined = [each.declined for each in deliveries if each.declined is not None]
        self._add_abstentions(pools, declined, picks.share)
        if len(self.returned):
            for delivery in deliveries:
                self._add_answers(draws, delivery, picks.share)
        if generated is not None:
            self.opened[draws.candidates] += generated[0]
            self.followed[draws.candidates] += generated[1]
        self.pass_untimed |= pools.pass_untimed
        self.derived |= draws.way != "recorded"
        self.sampled[groups] = draws.way == "sample"
        if timed_draws and (pools.seconds or pools.rules.elapsed is not None):
            self.times.record(pools, picks, self.n, timed_draws)

    def _add_abstentions(self, pools: Pools, marks: list[Bools], share: Floats | None) -> None:
        if any(marked.any() for marked in marks):
            self.abstained[pools.draws.groups] += _total(marks, share)
            holding = [marked & pools.held for marked in marks]
            self.abstained_holding[pools.draws.groups] += _total(holding, share)

    def _add_answers(self, draws: Draws, delivery: Delivery, share: Floats | None) -> None:
        pick, _, in_limits, declined = delivery
        answered: Bools | Floats = pick.chosen if declined is None else pick.chosen & ~declined
        if share is not None:
            answered = answered * share
        returned = _by_attempt(draws, pick.attempt, answered)
        self.returned[draws.candidates] += returned
        if in_limits is not True:
            returned = _by_attempt(draws, pick.attempt, answered * in_limits)
        self.returned_in_limits[draws.candidates] += returned

    def precise(self) -> bool:
        """Whether the sample's error in every outcome is small enough."""
        weight = self.attempts.share_of_task[self.sampled] / len(self.attempts.tasks)
        count = self.draws[self.sampled]
        shares = (np.array([self.selected, self.passed, self.abstained])[:, self.sampled] + 1) / (count + 2)
        variances = (weight**2 * shares * (1 - shares) / count).sum(axis=1)
        return bool(variances.max() <= (SAMPLING_ERROR / 4) ** 2)


def tally_pools(
    attempts: Attempts,
    rules: Rules,
    sizes: list[int],
    *,
    ordered: bool,
    every_order: bool,
    order_matters: bool,
    follow_answers: bool,
) -> list[Tally]:
    """One tally for each pool size in `sizes`, ascending."""
    tallies = [
        Tally(attempts, n, stops=rules.arrangement.stops, follow_answers=follow_answers) for n in sizes
    ]
    shapes = shapes_of(attempts.sizes)
    # Sizes whose pools are the starts of one another's are filled together.
    batches: dict[tuple[int, Way, int], list[Tally]] = defaultdict(list)
    for tally in tallies:
        ways: list[Way] = ["recorded"] * len(shapes)
        if not ordered:
            ways = ways_to_draw(
                shapes, rules.slots[: tally.n], every_order=every_order, order_matters=order_matters
            )
        for shape, way in enumerate(ways):
            serves_any_size = way in ("recorded", "sample")
            batches[shape, way, 0 if serves_any_size else tally.n].append(tally)
    sampled = []
    for (shape, way, _), together in batches.items():
        if way == "sample":
            sampled.append((shapes[shape], together))
            continue
        draws = exact_draws(shapes[shape], attempts.starts[:, 0], rules.slots[: together[-1].n], way)
        timed = len(attempts.rows) if together[0].n == 1 else _timed_draws(attempts)
        _fill(rules, draws, together, timed)
    if sampled:
        _sample(attempts, rules, sampled)
    return tallies


def _timed_draws(attempts: Attempts) -> int:
    return max(_TIMED_POOLS // attempts.groups, 2)


def _sample(attempts: Attempts, rules: Rules, pending: list[tuple[GroupShape, list[Tally]]]) -> None:
    """Draw round after round, until each tally is precise."""
    shuffled, starts = _shuffled(attempts, rules), attempts.starts[:, 0]
    count = max(POOLS_PER_ROUND // attempts.groups, LEAST_DRAWS)
    round_number = 0
    while pending:
        timed = 0 if round_number else _timed_draws(attempts)
        for shape, together in pending:
            slots = rules.slots[: together[-1].n]
            _fill(rules, sampled_draws(shape, starts, shuffled, slots, count, round_number), together, timed)
        drawn = {tally for _, together in pending for tally in together}
        rough = {tally for tally in drawn if not tally.precise()}
        pending = [(shape, [tally for tally in together if tally in rough]) for shape, together in pending]
        pending = [(shape, together) for shape, together in pending if together]
        round_number += 1


def _shuffled(attempts: Attempts, rules: Rules) -> Ints:
    """Each cell's candidates in a seeded random order that does not depend on how the file was sorted."""
    order: Ints = np.arange(len(attempts.rows))
    if np.isnan(attempts.numbers("attempt")).any():
        content = [attempts.numbers(column) for column in ("cost", "output_tokens", "seconds")]
        if (answers := rules.signal.answers) is not None:
            ballot = attempts.cell * (answers.max() + 2) + answers + 1
            ballots = np.unique_all(ballot)
            content.append(ballots.counts[ballots.inverse_indices].astype(float))
        order = np.lexsort([*content, rules.signal.values, rules.passed, attempts.cell])
    return order[np.argsort(attempts.cell + np.random.default_rng(0).random(len(order)) / 2)]


def _fill(rules: Rules, all_draws: Iterable[Draws], tallies: list[Tally], timed_draws: int) -> None:
    for draws in all_draws:
        pools = Pools(rules, draws)
        generated = np.zeros((2, *draws.candidates.shape)) if rules.arrangement.stops else None
        for tally in tallies:
            while pools.size < min(tally.n, len(draws.places)):
                opens = pools.grow()
                if generated is not None:
                    opened, followed = generated
                    made = opened if opens else followed
                    made += _by_attempt(draws, draws.places[pools.size - 1], pools.made)
            tally.record(pools, generated, timed_draws=timed_draws)


def _by_attempt(draws: Draws, attempt: Ints, weights: Any) -> Floats:
    """Sum each pool's weight onto one attempt of its group."""
    groups = len(draws.groups)
    index = attempt.reshape(len(attempt), -1) * groups + np.arange(groups)
    return sum_by(index.ravel(), np.ravel(weights), draws.candidates.size).reshape(-1, groups)


def _total(marks: list[Bools], share: Floats | None = None) -> Floats:
    """For each group, how many of its pools are marked. A mark counts for `share` of its pool."""
    if share is None:
        total: Floats = how_many(marks).sum(axis=0, dtype=np.int32)
    else:
        total = np.einsum("dg,dg->g", how_many(marks), share)
    return total
