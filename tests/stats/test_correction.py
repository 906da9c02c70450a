import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from worksheet.stats.correction import Answers, corrected
from worksheet.stats.sample import Sample

NAN = math.nan


def one_each(*runs, sample=None, strata=None):
    """One answer a task, from runs of (count, the grader's verdict, the person's)."""
    counts, verdicts, audited = zip(*runs, strict=True)
    tasks = sum(counts)
    return Answers(
        sample or Sample(tasks),
        np.arange(tasks),
        np.ones(tasks),
        np.repeat(strata or [0] * len(runs), counts),
        np.repeat(np.array(verdicts, float), counts),
        np.repeat(np.array(audited, float), counts),
    )


def wilson(passes, trials):
    return (passes / trials, *stats.binomtest(passes, trials).proportion_ci(method="wilson"))


LENIENT = one_each((8, 1, 1), (2, 1, 0), (70, 1, NAN), (1, 0, 1), (9, 0, 0), (10, 0, NAN))


def test_each_verdict_is_corrected_by_its_own_labels():
    passes = corrected(LENIENT)
    p, low, high = Sample(100).rate(np.repeat([1, 0, 0.8, 1, 0, 0.1], [8, 2, 70, 1, 9, 10]))
    of_passes, of_fails = 0.8 * math.sqrt(1 - (1 / 8) ** 2), 0.2 * math.sqrt(1 - (1 / 2) ** 2)
    below = math.hypot(p - low, of_passes * (0.8 - wilson(8, 10)[1]), of_fails * (0.1 - wilson(1, 10)[1]))
    above = math.hypot(high - p, of_passes * (wilson(8, 10)[2] - 0.8), of_fails * (wilson(1, 10)[2] - 0.1))
    assert passes.rate == pytest.approx((0.66, 0.66 - below, 0.66 + above))


@given(st.lists(st.tuples(st.just(1), st.booleans(), st.booleans()), min_size=1, max_size=40))
def test_a_full_audit_is_the_plain_interval_on_the_peoples_verdicts(runs):
    passes = corrected(one_each(*runs))
    assert passes.rate == pytest.approx(wilson(sum(run[2] for run in runs), len(runs)), abs=1e-9)
    assert passes.doubt == (0, 0)


def test_a_verdict_that_nobody_checked_may_be_wholly_wrong():
    assert corrected(one_each((20, 1, 1), (60, 1, NAN), (20, 0, NAN))).rate[::2] == pytest.approx((0.8, 1))


def test_strata_may_be_audited_at_different_rates():
    answers = one_each((40, 1, 0), (10, 1, NAN), (5, 1, 1), (45, 1, NAN), strata=[0, 0, 1, 1])
    assert corrected(answers).rate.value == pytest.approx(0.5)


def test_a_graded_sample_has_the_interval_of_the_graded_tasks():
    passes = corrected(one_each((15, 1, NAN), (5, 0, NAN), (180, NAN, NAN)), trust_grader=True)
    assert passes.rate == pytest.approx(wilson(15, 20))


def test_an_audit_of_a_graded_sample_keeps_its_doubt():
    runs = (8, 1, 1), (2, 1, 0), (70, 1, NAN), (1, 0, 1), (9, 0, 0), (10, 0, NAN)
    rate = corrected(one_each(*runs, (900, NAN, NAN))).rate
    assert rate == pytest.approx(corrected(LENIENT).rate, abs=0.005)


def test_labels_on_one_task_count_once():
    runs = (8, 1, 1), (4, 1, 0), (28, 1, NAN)
    fours = one_each(*runs, sample=Sample(40, clusters=np.arange(40) // 4))
    assert corrected(fours).rate == pytest.approx(wilson(2, 3))


def test_a_mix_weighs_the_labels_too():
    weighted = Sample(20, weights=np.repeat([1.0, 3.0], 10))
    answers = one_each((5, 1, 1), (5, 1, NAN), (5, 1, 0), (5, 1, NAN), sample=weighted)
    assert corrected(answers).rate.value == pytest.approx(0.25)


def test_errors_on_the_same_tasks_tighten_the_gain():
    rest = (30, 1, 1), (900, 1, NAN)
    base = corrected(one_each((10, 1, 0), (10, 1, 1), *rest))
    alike = corrected(one_each((1, 1, 1), (10, 1, 0), (9, 1, 1), *rest))
    unlike = corrected(one_each((10, 1, 1), (10, 1, 0), *rest))
    assert alike.error_correlation(base) == pytest.approx((9 / 50 - 0.04) / 0.16)
    assert alike.gain_over(base).high < unlike.gain_over(base).high / 2


def test_errors_that_were_all_shared_leave_room_for_one_that_is_not():
    passes = corrected(one_each((10, 1, 0), (10, 1, 1), (1980, 1, NAN)))
    audited_alone = Sample(20).gain(np.zeros(20))
    assert passes.gain_over(passes) == pytest.approx(audited_alone, abs=1e-3)


def test_a_forecast_of_more_labels_matches_having_them():
    def audit(times):
        labelled = (16 * times, 1, 1), (4 * times, 1, 0), (2 * times, 0, 1), (18 * times, 0, 0)
        return corrected(one_each(*labelled, (200 - 20 * times, 1, NAN), (200 - 20 * times, 0, NAN)))

    assert audit(1).with_labels(160 / 360).rate == pytest.approx(audit(5).rate, abs=0.002)
    assert audit(1).with_labels(1).rate == pytest.approx(audit(10).rate, abs=0.002)


def test_the_graders_error_rates_have_the_intervals_of_their_labels():
    passes = corrected(LENIENT)
    assert passes.error_rate(verdict=1) == pytest.approx(wilson(2, 10))
    assert passes.error_rate(verdict=0) == pytest.approx(wilson(1, 10))


def test_the_doubt_on_the_log_scale_widens_the_tasks_interval_to_the_whole():
    passes = corrected(LENIENT)
    of_tasks = passes.sample.rate(passes.per_task)
    assert passes.log_doubt.widen_logs(of_tasks) == pytest.approx(passes.rate)


def test_a_gain_that_is_wholly_in_doubt_stays_within_a_hundred_points():
    right, wrong = (corrected(one_each((3, verdict, NAN))) for verdict in (1, 0))
    assert right.gain_over(wrong).high == 1
    assert wrong.gain_over(right).low == -1


def test_a_gain_takes_each_arms_doubt_from_the_opposite_side():
    exact, lenient = corrected(one_each((100, 1, 1))), corrected(LENIENT)
    assert lenient.doubt_over(exact) == pytest.approx(lenient.doubt)
    assert exact.doubt_over(lenient) == pytest.approx(lenient.doubt[::-1])


def test_some_of_the_tasks_are_corrected_by_their_own_labels():
    assert corrected(LENIENT.on_tasks(np.arange(80))).rate == pytest.approx(wilson(8, 10))


def test_an_unshared_error_counts_as_a_share_of_the_rate_on_the_log_scale():
    passes = corrected(one_each((10, 1, 0), (10, 1, 1), (1980, 1, NAN)))
    plain = passes.doubt_over(passes).above
    assert passes.doubt_over(passes, logs=True).below >= math.log1p(plain / 0.5)
    assert passes.doubt_over(passes, logs=True).below < 2 * math.log1p(plain / 0.5)
