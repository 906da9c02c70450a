"""Every rule, as a contest: candidates enter a pool one by one, and the strongest is returned.

Arrays here are shaped (attempts or draws, groups), so that one step serves many pools at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from worksheet.engine.attempts import Attempts, at_rows
from worksheet.engine.other_work import Work
from worksheet.engine.policy import Policy
from worksheet.findings import WorksheetError
from worksheet.schema.arm import MAX_POOL
from worksheet.stats.arrays import Floats, Ints

Strengths = NDArray[Any]
_PLACE_BITS = MAX_POOL.bit_length()
_LAST_PLACE = 2**_PLACE_BITS - 1


class Contest(Protocol):
    floor: float  # no candidate this weak is returned

    def enter(self, attempt: Ints, place: int) -> tuple[Strengths, Ints | int]:
        """One more attempt joins each draw. Give its strength, and the place of the candidate it stands for."""

    def standing(self, attempt: Ints) -> Strengths:
        """An entered attempt's strength once the pool is whole, with ties left unbroken."""


@dataclass(frozen=True)
class Signal:
    """What a rule reads of each candidate."""

    values: Floats  # a strength, or the weight of its vote
    answers: Ints | None = None

    def contests(self, candidates: Ints) -> Callable[[int], Contest]:
        """Prepare these candidates, for contests of any number of draws."""
        values = self.values[candidates]
        if self.answers is None:
            return lambda draws: _Ranked(values)
        answers = self.answers[candidates]
        return lambda draws: _Vote(answers, values, draws)


def signal_for(policy: Policy, attempts: Attempts, work: Work) -> Signal:
    if not policy.column:
        return Signal(np.zeros(len(attempts.rows)))
    if policy.rule == "majority":
        return _votes(policy.column, policy.selector.weight, attempts, work)
    read = signal_column(policy.column, attempts, work)
    if policy.rule == "fastest":
        read = np.where(attempts.ok, -read, np.nan)
    eligible = ~np.isnan(read) if policy.threshold is None else read >= policy.threshold
    by_size = policy.rule in ("fastest", "highest-score", "oracle")
    return Signal(np.where(eligible, read if by_size else 0.0, -np.inf))


def signal_column(column: str, attempts: Attempts, work: Work) -> Floats:
    """A score may stand on the candidate's own row, or on the row of the work that produced it."""
    values = attempts.numbers(column)
    if column not in ("passed", "seconds") and len(work.for_candidates.rows):
        values = values.copy()
        scores = attempts.table.numbers(column)
        rows, owners = work.for_candidates.only(~np.isnan(scores))
        blank = np.isnan(values[owners])
        values[owners[blank]] = scores[rows[blank]]
    return values


def _votes(column: str, weight: str | None, attempts: Attempts, work: Work) -> Signal:
    answers = attempts.table.labels(column).codes[attempts.rows]
    weights = signal_column(weight, attempts, work) if weight else np.ones(len(answers))
    if (weights < 0).any():
        message = (
            f"`{weight}` is negative, and a vote cannot be. Use weights of 0 or more, such as probabilities."
        )
        raise WorksheetError(at_rows(attempts.table, "bad-value", message, attempts.rows[weights < 0]))
    casts = (answers >= 0) & ~np.isnan(weights)
    # Number each group's answers from 0, so that a pool's tally stays small.
    cast = pd.factorize(attempts.group[casts] * (int(answers.max()) + 1) + answers[casts])[0]
    numbered = np.full(len(answers), -1)
    opens_group = np.diff(attempts.group[casts], prepend=-1) > 0
    numbered[casts] = cast - cast[opens_group][opens_group.cumsum() - 1]
    return Signal(np.where(casts, weights + 0.0, -1.0), numbered)


class _Ranked:
    """A candidate's strength is its own, whatever else is in the pool."""

    floor = -np.inf

    def __init__(self, strengths: Floats) -> None:
        self.strengths = strengths

    def enter(self, attempt: Ints, place: int) -> tuple[Strengths, Ints | int]:
        return self.strengths[attempt], place

    def standing(self, attempt: Ints) -> Strengths:
        return self.strengths[attempt]


class _Vote:
    """A strength is an answer's votes with, in their last bits, how early the answer first appeared.

    The bits of a positive float sort as the float does. Rounding off the last also ties 0.1 + 0.2 with 0.3.
    """

    floor: float = 0

    def __init__(self, answers: Ints, weights: Floats, draws: int) -> None:
        pools = draws * answers.shape[1]
        self.weights, self.box = weights, (answers + 1) * pools  # blanks go in a box that only ever sinks
        self.pool = np.arange(pools).reshape(draws, -1)
        self.votes = np.zeros((int(answers.max()) + 2) * pools)
        self.earliness = np.zeros(len(self.votes), np.int16)

    def enter(self, attempt: Ints, place: int) -> tuple[Strengths, Ints | int]:
        box = self.box[attempt] + self.pool
        self.votes[box] = votes = self.votes.take(box) + self.weights[attempt]
        self.earliness[box] = earliness = np.maximum(self.earliness.take(box), _LAST_PLACE - place)
        return _rounded(votes) | earliness, _LAST_PLACE - earliness

    def standing(self, attempt: Ints) -> Strengths:
        return np.asarray(_rounded(self.votes.take(self.box[attempt] + self.pool)) | _LAST_PLACE)


def _rounded(votes: Floats) -> NDArray[np.int64]:
    return np.asarray((votes.view(np.int64) + _LAST_PLACE // 2) & ~_LAST_PLACE)
