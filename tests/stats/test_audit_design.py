from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worksheet.records import replace
from worksheet.stats.audit_design import allocate, crowds, error_spread, is_lopsided
from worksheet.stats.correction import Answers
from worksheet.stats.sample import Sample


@given(st.lists(st.tuples(st.floats(0.01, 1), st.integers(1, 4), st.integers(0, 5)), min_size=1, max_size=3))
def test_no_other_sharing_of_labels_leaves_less_doubt(strata):
    stakes, labelled, unlabelled = map(np.array, zip(*strata, strict=True))
    size = min(6, unlabelled.sum())
    sharings = (each for each in product(*map(range, unlabelled + 1)) if sum(each) == size)
    least = min((stakes**2 / (labelled + each)).sum() for each in sharings)
    given_out = allocate(6, stakes, labelled, unlabelled)
    assert (given_out <= unlabelled).all()
    assert (stakes**2 / (labelled + given_out)).sum() == pytest.approx(least)


def test_every_stratum_gets_a_label_before_any_gets_two():
    assert allocate(3, np.array([1, 0.001, 0.01]), np.zeros(3, int), np.full(3, 9)).tolist() == [1, 1, 1]


def test_the_rarer_verdict_is_taken_to_be_the_less_reliable():
    assert error_spread(0.1, 0, 0) == pytest.approx(0.5)
    assert error_spread(0.5, 0, 0) == pytest.approx(0.3)
    assert error_spread(0.5, 90, 19) == pytest.approx(0.4)


def test_an_audit_within_one_segment_crowds():
    tasks = np.arange(400)
    assert crowds(tasks < 20, tasks // 200, 0 * tasks, tasks)
    assert crowds(tasks < 10, tasks // 40, 0 * tasks, tasks)
    assert not crowds(tasks < 20, tasks % 2, 0 * tasks, tasks)
    assert not crowds(tasks < 20, tasks // 200, 0 * tasks, tasks // 10)  # only two clusters were drawn


def test_an_audit_that_oversamples_one_verdict_does_not_crowd():
    tasks = np.arange(400)
    fails = (tasks < 40).astype(int)
    assert not crowds((tasks < 30) | (tasks > 390), fails, fails, tasks)


def test_random_audits_seldom_crowd():
    random, tasks = np.random.default_rng(0), np.arange(300)
    kinds = random.choice(6, 300, p=[0.5, 0.3, 0.1, 0.05, 0.03, 0.02])
    assert (
        np.mean([crowds(random.permutation(300) < 30, kinds, tasks % 2, tasks) for _ in range(1000)]) < 0.01
    )


def test_a_graded_sample_is_lopsided_only_among_answers_that_can_be_delivered():
    tasks, unchecked = np.arange(400), np.full(400, np.nan)
    verdicts = np.where(tasks < 40, 1.0, np.nan)
    answers = Answers(Sample(400), tasks, np.ones(400), 0 * tasks, verdicts, unchecked)
    assert is_lopsided(answers, tasks // 200)
    assert not is_lopsided(answers, tasks % 2)
    assert not is_lopsided(replace(answers, chances=1.0 * (tasks < 200)), tasks // 200)
