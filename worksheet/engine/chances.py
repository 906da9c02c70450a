"""From a tally of pools to the chance of each outcome, and of each piece of work being paid for."""

from typing import NamedTuple

import numpy as np

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.attempts import over_systems
from worksheet.engine.ledger import Exposure
from worksheet.engine.recording import Recording
from worksheet.engine.tally import Tally
from worksheet.stats.arrays import Floats


class OutcomeChances(NamedTuple):
    """Per group."""

    selected: Floats
    passed: Floats
    abstained: Floats
    abstained_holding: Floats  # though the pool held a pass


def outcome_chances(tally: Tally, oracle: Floats) -> OutcomeChances:
    """Weigh pools with and without a pass by their exact chances, so that no sample can beat the oracle."""
    if np.isnan(oracle).any():
        oracle = np.where(np.isnan(oracle), tally.held / tally.draws, oracle)
    selected = passed = oracle * _share(tally.selected, tally.held)
    if not np.array_equal(tally.passed, tally.selected):
        passed = oracle * _share(tally.passed, tally.held)
    if not tally.abstained.any():
        return OutcomeChances(selected, passed, tally.abstained, tally.abstained_holding)
    holding = oracle * _share(tally.abstained_holding, tally.held)
    empty = (1 - oracle) * _share(tally.abstained - tally.abstained_holding, tally.draws - tally.held)
    return OutcomeChances(selected, passed, holding + empty, holding)


def _share(part: Floats, whole: Floats) -> Floats:
    overall = part.sum() / whole.sum() if whole.any() else 0.0  # for a group that drew no such pool
    shares: Floats = part / np.maximum(whole, 1) + overall * (whole == 0)
    return shares.round(13, out=shares)


def exposure(recording: Recording, arrangement: Arrangement, tally: Tally) -> Exposure:
    """The chance that each candidate is generated, as its system's first or later."""
    attempts, wanted = recording.attempts, recording.wanted(arrangement)
    sizes = np.maximum(attempts.sizes, 1)
    drawn_share = np.minimum(wanted / sizes, 1.0)
    if arrangement.stops:
        draws = tally.draws[attempts.group]
        opens = tally.opened / draws
        return Exposure(opens, tally.followed / draws, attempts.by_cell(opens), drawn_share)
    # With no early stop the chances need no sample: every attempt is as likely to be drawn as any other.
    reached = drawn_share > 0
    opens = reached / sizes
    opens, follows = attempts.for_candidates(opens), attempts.for_candidates(drawn_share - opens)
    as_recorded = reached & (recording.ordered | (attempts.sizes <= wanted))
    if not as_recorded.any():
        return Exposure(opens, follows, reached.astype(float), drawn_share)
    first = attempts.position == 0
    later = recording.in_play(arrangement) & ~first
    if as_recorded.all():
        return Exposure(first, later, reached.astype(float), drawn_share)
    recorded = attempts.for_candidates(as_recorded)
    opens, follows = np.where(recorded, first, opens), np.where(recorded, later, follows)
    return Exposure(opens, follows, reached.astype(float), drawn_share)


def generated(recording: Recording, arrangement: Arrangement, exposed: Exposure) -> Floats:
    """Per group: the mean number of candidates that a pool generates."""
    attempts = recording.attempts
    if arrangement.stops:
        return attempts.by_group(exposed.opens + exposed.follows)
    return over_systems(np.minimum(attempts.sizes, recording.wanted(arrangement)))
