"""How many answers people should check, which ones, and whether those they did check look random."""

import heapq
import math

import numpy as np

from worksheet.stats.arrays import Bools, Floats, Ints, sum_by
from worksheet.stats.correction import Answers

USUAL_ERROR_RATE = 0.1  # the share of verdicts taken to be wrong until an audit shows otherwise
_PRIOR_LABELS = 10  # what that guess is worth
_BY_CHANCE = 0.01  # a bound on how often a random audit is called lopsided


def error_spread(share: float, labels: int, wrong: int) -> float:
    """The likely standard deviation of a label, among answers that are `share` of their system's.

    Until labels show otherwise, half of a grader's errors are taken to lie under each verdict.
    """
    guess = min(USUAL_ERROR_RATE / 2 / share, 0.5)
    error_rate = (wrong + _PRIOR_LABELS * guess) / (labels + _PRIOR_LABELS)
    return math.sqrt(error_rate * (1 - error_rate))


def allocate(size: int, stakes: Floats, labelled: Ints, unlabelled: Ints) -> Ints:
    """Share `size` more labels among strata so that Σ stake² ÷ labels is least (Neyman)."""
    given = np.zeros(len(stakes), int)

    def entry(stratum: int) -> tuple[float, float, int]:
        labels, stake = int(labelled[stratum] + given[stratum]), float(stakes[stratum])
        saved = stake**2 / (labels * (labels + 1)) if labels else math.inf
        return -saved, -stake, stratum

    queue = [entry(stratum) for stratum in np.flatnonzero(unlabelled).tolist()]
    heapq.heapify(queue)
    for _ in range(min(size, int(unlabelled.sum()))):
        *_, stratum = heapq.heappop(queue)
        given[stratum] += 1
        if given[stratum] < unlabelled[stratum]:
            heapq.heappush(queue, entry(stratum))
    return given


def is_lopsided(answers: Answers, kinds: Ints) -> bool:
    """Whether the audit or the graded sample favours some kind of answer more than a random draw would."""
    kinds, answers = kinds[answers.chances > 0], answers.deliverable()
    graded, units = ~np.isnan(answers.verdicts), answers.units
    if not graded.all() and crowds(graded, kinds, answers.strata, units):
        return True
    parts = 2 * answers.strata[graded] + answers.verdicts[graded].astype(int)
    return crowds(~np.isnan(answers.audited[graded]), kinds[graded], parts, units[graded])


def crowds(checked: Bools, kinds: Ints, parts: Ints, units: Ints) -> bool:
    """Whether some kind has too many or too few of the `checked`, given how many each part has.

    Chernoff's bound on the binomial tail stands in for the chance, with one trial for each unit.
    """
    count = int(checked.sum())
    if not count:
        return False
    chance_checked = sum_by(parts, checked, 0) / np.maximum(np.bincount(parts), 1)
    expected = sum_by(kinds, chance_checked[parts], 0) / count
    observed = sum_by(kinds, checked, 0) / count
    trials = count**2 / float(np.square(np.bincount(units[checked])).sum())
    surprise = _relative_entropy(observed, expected) + _relative_entropy(1 - observed, 1 - expected)
    return bool(trials * surprise.max() > math.log(np.count_nonzero(expected) / _BY_CHANCE))


def _relative_entropy(observed: Floats, expected: Floats) -> Floats:
    ratio = np.divide(observed, expected, out=np.ones(len(observed)), where=(observed > 0) & (expected > 0))
    terms: Floats = observed * np.log(ratio)
    return terms
