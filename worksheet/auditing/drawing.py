"""Choose the answers to check: most where a label settles most, and at random within each stratum."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.engine.numbering import then_by
from worksheet.estimate.correction import Correction
from worksheet.estimate.traits import traits
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats, Ints, ranks, sum_by
from worksheet.stats.audit_design import allocate, crowds, error_spread, is_lopsided

_SEED = 0
_RULED_OUT = 0.3  # how much the doubt about an arm matters once it is out of the running


class Contender(NamedTuple):
    """A deployable arm, and whether the decision may yet fall on it."""

    name: str
    correction: Correction
    is_open: bool


class Deliverable(Struct, frozen=True):
    """Every graded answer that some arm could deliver, once. Each array has a value for each answer."""

    tables: list[Table]
    table: Ints  # a position in `tables`
    row: Ints
    task: Ints
    repeat: Floats
    place: Ints  # among its system's attempts at the task, from 0
    system: Ints  # numbered over all the tables
    verdict: Floats
    audited: Floats
    stakes: Floats  # for each arm: the answer's share of what it delivers, times how much the arm matters
    kinds: Ints  # by each trait that earlier labels have followed

    @property
    def is_checked(self) -> Bools:
        """Those that have a label already."""
        return ~np.isnan(self.audited)

    @property
    def luck(self) -> Floats:
        """A seeded random number, the same for the same attempt by every system so that errors can be paired."""
        attempt = ranks(then_by(then_by(self.task.astype(np.int64), self.repeat), self.place.astype(float)))
        return np.random.default_rng(_SEED).random(int(attempt.max()) + 1)[attempt]


def deliverable_answers(arms: list[Contender]) -> Deliverable:
    """Gather the arms' answers. Arms on one table share those in the same row."""
    tables = list(dict.fromkeys(arm.correction.recording.table for arm in arms))
    starts = np.cumsum([0, *map(len, tables)])
    size = int(starts[-1])
    task, place, system = np.zeros((3, size), np.int64)
    repeat, verdict, audited = np.full((3, size), np.nan)
    stakes = np.zeros((len(arms), size))
    kinds: Ints = np.zeros(size, np.int64)
    measurements = {arm.name: arm.correction.recorded for arm in arms}
    for position, arm in enumerate(arms):
        recording, answers = arm.correction.recording, arm.correction.answers
        attempts = recording.attempts
        start = starts[tables.index(recording.table)]
        at = start + attempts.rows
        task[at], place[at] = recording.tasks[answers.tasks], attempts.position
        system[at] = start + 1 + recording.table.labels("system").codes[attempts.rows]
        repeat[at], verdict[at], audited[at] = attempts.numbers("repeat"), attempts.passed, attempts.audited
        stakes[position, at] = answers.weights * (1 if arm.is_open else _RULED_OUT)
        segments = recording.task_list.segments.codes[task[at]] + 1
        for trait in [segments, *(each.kinds for each in traits(recording, answers, measurements))]:
            if not is_lopsided(answers, trait):
                continue
            of_all = np.zeros(size)
            of_all[at] = trait
            kinds = ranks(then_by(kinds, of_all))
    kept = np.flatnonzero(stakes.any(axis=0) & ~np.isnan(verdict))
    table = np.searchsorted(starts, kept, side="right") - 1
    return Deliverable(
        tables=tables,
        table=table,
        row=kept - starts[table],
        task=task[kept],
        repeat=repeat[kept],
        place=place[kept],
        system=system[kept],
        verdict=verdict[kept],
        audited=audited[kept],
        stakes=stakes[:, kept],
        kinds=kinds[kept],
    )


def draw(answers: Deliverable, size: int) -> Ints:
    """Up to `size` unchecked answers, in a random order of tasks."""
    strata = ranks(2 * answers.system + answers.verdict.astype(int))
    luck, checked = answers.luck, answers.is_checked
    chosen = []
    for stratum, count in enumerate(_shared_out(answers, strata, size).tolist()):
        members = np.flatnonzero(strata == stratum)
        kinds = ranks(answers.kinds[members])
        if not crowds(checked[members], kinds, np.zeros_like(kinds), answers.task[members]):
            kinds = np.zeros_like(kinds)
        # Labels that lean to some kinds of answer are evened out, by drawing first from the others.
        sizes, labelled = np.bincount(kinds), sum_by(kinds, checked[members], 0).astype(int)
        for kind, wanted in enumerate(allocate(count, sizes.astype(float), labelled, sizes - labelled)):
            pool = members[(kinds == kind) & ~checked[members]]
            chosen.append(pool[np.argsort(luck[pool], kind="stable")[:wanted]])
    drawn = np.concatenate(chosen)
    # The luck of a rare verdict runs higher, so an order by luck would give the verdicts away.
    order_of_tasks = np.random.default_rng(_SEED + 1).permutation(int(answers.task.max()) + 1)
    return drawn[np.lexsort([drawn, order_of_tasks[answers.task[drawn]]])]


def _shared_out(answers: Deliverable, strata: Ints, size: int) -> Ints:
    """How many labels each system's passes and fails get."""
    sizes = np.bincount(strata)
    labelled = sum_by(strata, answers.is_checked, 0).astype(int)
    wrong = sum_by(strata, answers.is_checked & (answers.audited != answers.verdict), 0).astype(int)
    systems = ranks(answers.system)
    share_of_system = sum_by(strata, 1 / np.bincount(systems)[systems], 0)
    spreads = np.array(list(map(error_spread, share_of_system, labelled, wrong)))
    by_arm = np.array([sum_by(strata, stakes, 0) for stakes in answers.stakes])
    return allocate(size, np.linalg.norm(by_arm, axis=0) * spreads, labelled, sizes - labelled)
