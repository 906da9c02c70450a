import math

import pytest
from scipy import stats

from worksheet.stats.sample import Interval
from worksheet.stats.two_samples import amount_at, amount_ratio, rate_at, rate_difference, stretched_rate

INF = math.inf


def wilson(passes, trials, confidence=0.95):
    return Interval(passes / trials, *stats.binomtest(passes, trials).proportion_ci(confidence, "wilson"))


def test_a_difference_of_rates_is_newcombes():
    assert rate_difference(wilson(56, 70), wilson(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_a_ratio_of_amounts_adds_their_reaches_on_the_log_scale():
    new, old = Interval(6, 6 / math.e**3, 6 * math.e**5), Interval(2, 2 / math.e**12, 2 * math.e**4)
    assert amount_ratio(new, old) == pytest.approx((3, 3 / math.e**5, 3 * math.e**13))


@pytest.mark.parametrize(
    ("new", "old", "ratio"),
    [
        ((0, 0, 0), (0, 0, 0), (1, 1, 1)),
        ((0, 0, 0), (2, 1, 4), (0, 0, 0)),
        ((2, 1, 4), (0, 0, 0), (INF, INF, INF)),
        ((2, 0, 4), (0, 0, 0), (INF, 1, INF)),
        ((INF, 8, INF), (2, 1, 4), (INF, 2, INF)),
        ((0, 0, 3), (2, 1, 4), (0, 0, INF)),
    ],
)
def test_a_ratio_where_an_amount_is_free_or_nothing_passed(new, old, ratio):
    assert amount_ratio(Interval(*new), Interval(*old)) == ratio


@pytest.mark.parametrize("passes", [0, 7, 40])
def test_a_rate_at_another_confidence_is_wilsons_on_the_same_trials(passes):
    assert rate_at(wilson(passes, 40), 0.95, 0.975) == pytest.approx(wilson(passes, 40, 0.975))


def test_an_interval_is_stretched_about_its_estimate():
    one, two = (2 * stats.norm.cdf(sigmas) - 1 for sigmas in (1, 2))
    assert amount_at(Interval(6, 3, 18), one, two) == pytest.approx((6, 1.5, 54))
    assert amount_at(Interval(0, 0, 3), one, two) == (0, 0, 3)
    assert stretched_rate(Interval(0.5, 0.4, 0.55), 3) == pytest.approx((0.5, 0.2, 0.65))
