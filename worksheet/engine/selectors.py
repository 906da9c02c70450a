"""Every rule, as a contest: candidates enter a pool one by one, and the strongest is returned.

Arrays here are shaped (attempts or draws, groups), so that one step serves many pools at once.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.attempts import Attempts, at_rows
from worksheet.engine.recording import Recording
from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.schema.arm import MAX_POOL
from worksheet.stats.arrays import Bools, Floats, Ints, ranks

Strengths = NDArray[Any]
_PLACE_BITS = MAX_POOL.bit_length()
_LAST_PLACE = 2**_PLACE_BITS - 1
_NUMBER = regex(r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)


class Contest(Protocol):
    """The state of a rule as pools fill."""

    floor: float  # no candidate this weak is returned

    def enter(self, attempt: Ints, place: int) -> tuple[Strengths, Ints | int]:
        """One more attempt joins each draw. Give its strength, and the place of the candidate it stands for."""

    def standing(self, attempt: Ints) -> Strengths:
        """An entered attempt's strength once the pool is whole, with ties left unbroken."""


class Signal(Struct, frozen=True):
    """What a rule reads of each candidate."""

    values: Floats  # a strength, or the weight of its vote
    answers: Ints | None = None

    def contests(self, candidates: Ints) -> Callable[[int], Contest]:
        """Prepare these candidates, for contests of any number of draws."""
        if self.values.strides == (0,):  # every candidate is alike
            values = np.broadcast_to(self.values[0], candidates.shape)
        else:
            values = self.values.take(candidates)
        if self.answers is None:
            return lambda draws: _Ranked(values)
        answers = self.answers[candidates]
        return lambda draws: _Vote(answers, values, draws)


def signal_for(arrangement: Arrangement, recording: Recording) -> Signal:
    """Each candidate's strength under the arrangement's rule; minus infinity if it cannot be returned."""
    attempts, column = recording.attempts, arrangement.column
    if not column:
        return Signal(np.broadcast_to(0.0, len(attempts.rows)))
    if arrangement.rule == "majority":
        return _votes(column, arrangement.selector.weight, recording)
    read = arrangement.direction * signal_column(column, recording)
    if arrangement.rule == "fastest":
        read = np.where(attempts.ok, -read, np.nan)
    eligible = _accepted(read, arrangement, attempts)
    if attempts.declined is not None:
        eligible &= ~attempts.declined
    by_size = arrangement.rule in ("fastest", "highest-score", "oracle")
    return Signal(np.where(eligible, read if by_size else 0.0, -np.inf))


def _accepted(read: Floats, arrangement: Arrangement, attempts: Attempts) -> Bools:
    threshold = arrangement.threshold
    if threshold is None:
        return ~np.isnan(read)
    if not isinstance(threshold, tuple):
        return read >= arrangement.direction * threshold
    last_step = attempts.system == len(threshold)  # its answer stands, whatever its signal
    least = arrangement.direction * np.array([*threshold, 0.0])
    accepted: Bools = last_step | (read >= least[attempts.system])
    return accepted


def signal_column(column: str, recording: Recording) -> Floats:
    """A score may stand on the candidate's own row, or on the row of the work that produced it."""
    values, links = recording.attempts.numbers(column), recording.other_work.for_candidates
    if column not in ("passed", "seconds") and len(links.rows):
        values = values.copy()
        scores = recording.table.numbers(column)
        rows, owners = links.only(~np.isnan(scores))
        blank = np.isnan(values[owners])
        values[owners[blank]] = scores[rows[blank]]
    return values


def _votes(column: str, weight: str | None, recording: Recording) -> Signal:
    attempts = recording.attempts
    answers = _answers(column, attempts)
    weights = signal_column(weight, recording) if weight else np.ones(len(answers))
    if (weights < 0).any():
        cause = f"`{weight}` is negative, and a vote cannot be."
        remedy = "Use weights of 0 or more, such as probabilities."
        raise WorksheetError(at_rows(attempts.table, "bad-value", cause, attempts.rows[weights < 0], remedy))
    casts = (answers >= 0) & ~np.isnan(weights)
    if attempts.declined is not None:
        casts &= ~attempts.declined
    # Number each group's answers from 0, so that a pool's tally stays small.
    group = attempts.group[casts].astype(np.int64)
    ballots = ranks(group * (int(answers.max()) + 1) + answers[casts])
    first_ballot = np.full(attempts.groups, len(ballots))
    np.minimum.at(first_ballot, group, ballots)
    numbered = np.full(len(answers), -1)
    numbered[casts] = ballots - first_ballot[group]
    return Signal(np.where(casts, weights + 0.0, -1.0), numbered)


def _answers(column: str, attempts: Attempts) -> Ints:
    """Each candidate's answer as a number, or -1 for a blank. `18`, `18.0` and `18.00` are one answer."""
    codes, texts = attempts.table.labels(column)
    known: dict[str | Decimal, int] = {}
    merged = []
    for text in texts:
        meaning = Decimal(text.replace(",", "")) if _NUMBER.fullmatch(text) else text
        merged.append(known.setdefault(meaning, len(known)))
    return np.array([*merged, -1]).take(codes[attempts.rows])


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
