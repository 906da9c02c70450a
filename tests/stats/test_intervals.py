import math
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from worksheet.stats import power
from worksheet.stats.bayes import convergence, ranks_with_ties
from worksheet.stats.charges import charge_per_extra_pass, charge_per_pass, repriced_ratio, total_cost
from worksheet.stats.pass_at_k import all_among
from worksheet.stats.quantiles import t_quantile
from worksheet.stats.sample import Sample, mover


def outcomes(passes, tasks):
    return (np.arange(tasks) < passes).astype(float)


@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.95, 0.9999])
@pytest.mark.parametrize("freedom", [1, 1.3, 2, 4.5, 9, 399, 125_000, 10**6])
def test_student_quantile_agrees_with_scipy(confidence, freedom):
    tolerance = 1e-3 if confidence > 0.99 else 1e-8
    assert t_quantile(confidence, freedom) == pytest.approx(
        stats.t.ppf((1 + confidence) / 2, freedom), tolerance
    )


@given(st.integers(1, 200), st.floats(0, 1), st.booleans())
def test_rate_of_passes_and_fails_is_wilson_or_clopper_pearson(tasks, share, strict):
    passes = round(share * tasks)
    expected = stats.binomtest(passes, tasks).proportion_ci(method="exact" if strict else "wilson")
    assert Sample(tasks, strict=strict).rate(outcomes(passes, tasks))[1:] == pytest.approx(
        tuple(expected), abs=1e-9
    )


@given(st.integers(0, 20), st.integers(0, 20), st.integers(1, 50))
def test_gain_is_bonett_price(wins, losses, ties):
    n = wins + losses + ties
    up, down = (wins + 1) / (n + 2), (losses + 1) / (n + 2)
    half = stats.norm.ppf(0.975) * math.sqrt((up + down - (up - down) ** 2) / (n + 2))
    got = Sample(n).gain(np.repeat([1.0, -1.0, 0.0], [wins, losses, ties]))
    assert got == pytest.approx(((wins - losses) / n, max(up - down - half, -1), min(up - down + half, 1)))


@given(st.lists(st.tuples(st.floats(0.001, 100), st.sampled_from([0, 0.25, 1])), min_size=2, max_size=30))
def test_an_interval_holds_its_estimate_and_scales_with_the_price(tasks):
    charges, passes = np.array(tasks, float).T
    value, low, high = interval = charge_per_pass(Sample(len(tasks)), charges, passes)
    assert 0 <= low <= value <= high
    assert charge_per_pass(Sample(len(tasks)), 7 * charges, passes) == pytest.approx(interval.scaled(7), 1e-6)


def test_constant_charges_leave_only_the_rates_interval():
    sample, passes, charges = Sample(10), outcomes(5, 10), np.full(10, 0.1 + 0.2)
    _, low, high = sample.rate(passes)
    assert charge_per_pass(sample, charges, passes) == pytest.approx((0.6, 0.3 / high, 0.3 / low))
    assert total_cost(sample, charges, 4 * (1 - passes), 4) == pytest.approx(
        (2.3, 0.3 + 4 * low, 0.3 + 4 * high)
    )


def test_one_task_gives_no_charge_interval():
    value, low, high = charge_per_pass(Sample(1), np.array([2.0]), np.array([1.0]))
    assert value == 2 and math.isnan(low) and math.isnan(high)


def test_proportional_bills_have_an_exact_ratio():
    charges = np.array([0.1, 0.7, 0.3])
    value, low, high = repriced_ratio(Sample(3), 3 * charges, charges)
    assert low == value == high == pytest.approx(3)


def test_clusters_that_pass_or_fail_together_count_once():
    clustered = Sample(15, clusters=np.arange(15) // 3).rate(outcomes(9, 15))
    assert clustered == pytest.approx(Sample(5).rate(outcomes(3, 5)))


@given(st.integers(1, 8), st.data())
def test_all_among_counts_subsets(attempts, data):
    chosen, drawn = data.draw(st.integers(0, attempts)), data.draw(st.integers(1, attempts))
    expected = np.mean([max(subset) < chosen for subset in combinations(range(attempts), drawn)])
    assert all_among(np.array([chosen]), np.array([attempts]), drawn) == pytest.approx([expected])


def test_power_is_the_chance_that_the_real_interval_clears_zero():
    tasks, chances = 25, [0.3, 0.05, 0.65]
    expected = sum(
        stats.multinomial.pmf(counts, tasks, chances)
        for wins, losses in product(range(tasks + 1), repeat=2)
        if min(counts := [wins, losses, tasks - wins - losses]) >= 0
        and Sample(tasks).gain(np.repeat([1.0, -1.0, 0.0], counts)).low > 0
    )
    assert power.paired_power(tasks, 0.25, 0.35, 0.95) == pytest.approx(expected)


@pytest.mark.parametrize(("tasks", "strict"), [(60, False), (60, True), (100, True), (5, True)])
def test_success_power_is_the_chance_that_the_interval_clears_the_floor(tasks, strict):
    clears = [
        Sample(tasks, strict=strict).rate(outcomes(passes, tasks)).low >= 0.8 for passes in range(tasks + 1)
    ]
    expected = stats.binom.pmf(range(tasks + 1), tasks, 0.9) @ clears
    assert power.success_power(tasks, 0.9, 0.8, 0.95, strict=strict) == pytest.approx(expected)


def test_overlapping_intervals_share_a_rank():
    assert ranks_with_ties([(0.5, 0.45, 0.55), (0.9, 0.8, 1), (0.78, 0.7, 0.85)]) == [3, 1, 1]


def test_convergence_is_where_the_order_last_changes():
    assert convergence(np.array([[0.6, 0.4, 0.6, 0.7], [0.5, 0.5, 0.5, 0.5]])) == 3
    assert convergence(np.array([[0.6, 0.7], [0.5, 0.5]])) == 1


def test_weights_set_the_mean_and_the_number_of_units():
    sample, x = Sample(4, weights=np.array([1.0, 1.0, 1.0, 3.0])), np.array([1.0, 1.0, 1.0, 0.0])
    assert (sample.mean(x), sample.total(x), sample.n) == pytest.approx((0.5, 2, 3))
    assert sample.variance(x) == pytest.approx(3 * (3 * 0.5**2 + 1.5**2) / 6**2)
    assert sample.subset(np.array([2, 3])).mean(x[2:]) == pytest.approx(0.25)


def test_equal_weights_change_nothing():
    clusters, passes, charges = np.arange(12) // 2, outcomes(7, 12), np.arange(1.0, 13)
    weighted = Sample(12, clusters=clusters, weights=np.full(12, 0.3))
    plain = Sample(12, clusters=clusters)
    assert charge_per_pass(weighted, charges, passes) == pytest.approx(
        charge_per_pass(plain, charges, passes)
    )


def test_heavy_tasks_that_fail_widen_the_rate():
    sample = Sample(20, weights=np.repeat([1.0, 4.0], [18, 2]))
    p = 18 / 26
    variance_of_mean = (18 * (1 - p) ** 2 + 2 * (4 * p) ** 2) / 26**2
    assert sample.rate(outcomes(18, 20)) == pytest.approx(
        sample.proportion(p, p * (1 - p) / variance_of_mean)
    )


def test_the_margin_is_students():
    charges = np.array([1.0, 2.0, 4.0, 9.0])
    low, high = stats.ttest_1samp(charges, 0).confidence_interval()
    assert Sample(4).margin(charges) == pytest.approx((high - low) / 2)


@pytest.mark.parametrize(("failure_charge", "correlation"), [(0.5, 0.9 / 2.9), (3.0, -1.0)])
def test_one_failure_earns_little_of_a_correlation_that_narrows(failure_charge, correlation):
    # Charge and outcome are perfectly correlated, on evidence of n·v = 10 × 0.9 × 0.1.
    sample, passes = Sample(10), outcomes(9, 10)
    charges = np.where(passes, 1.0, failure_charge)
    u = stats.t.ppf(0.975, 9) * stats.sem(charges) / charges.mean()
    rate_reach = math.log(stats.binomtest(9, 10).proportion_ci(method="wilson").high / 0.9)
    reach = math.sqrt(u**2 + rate_reach**2 - 2 * correlation * u * rate_reach)
    assert charge_per_pass(sample, charges, passes).low == pytest.approx(
        charges.mean() / 0.9 / math.exp(reach)
    )


def test_a_difference_in_cost_allows_for_an_unseen_failure_on_each_side():
    half = stats.t.ppf(0.975, 7) * math.sqrt(2 * 50**2 / 10 / 10)
    assert Sample(8).cost_difference(np.zeros(8), 50) == pytest.approx((0, -half, half))


def test_an_established_gain_bounds_the_charge_per_extra_pass_however_close_the_charges():
    extra_charges = 0.001 + np.tile([0.3, -0.3], 100)
    value, low, high = charge_per_extra_pass(Sample(200), extra_charges, outcomes(80, 200))
    assert (value, low) == pytest.approx((0.0025, 0))
    assert 0.001 + 0.042 < high * 0.4 < 0.06  # the extra charge is known to within 0.042


def test_the_limits_of_the_charge_per_extra_pass_solve_fiellers_equation():
    sample, extra_passes = Sample(60), outcomes(25, 60)
    extra_charges = np.linspace(1, 3, 60)  # dearer where nothing is gained, so the correlation is kept whole
    gain, r = sample.gain(extra_passes), np.corrcoef(extra_charges, extra_passes)[0, 1]
    below = sample.margin(extra_charges)
    above = 2 * math.expm1(below / 2 + (below / 2) ** 2)
    _, low, high = charge_per_extra_pass(sample, extra_charges, extra_passes)
    assert 2 - low * gain.value == pytest.approx(mover(below, low * (gain.high - gain.value), r))
    assert high * gain.value - 2 == pytest.approx(mover(above, high * (gain.value - gain.low), r))


@given(st.lists(st.tuples(st.floats(-50, 100), st.sampled_from([-1, 0, 0.25, 1])), min_size=2, max_size=30))
def test_the_charge_per_extra_pass_lies_within_its_limits(tasks):
    extra_charges, extra_passes = np.array(tasks, float).T.round(3)
    if interval := charge_per_extra_pass(Sample(len(tasks)), extra_charges, extra_passes):
        assert 0 <= interval.low <= interval.value * (1 + 1e-9)
        assert interval.value <= interval.high * (1 + 1e-9)


def test_heavy_tasks_that_happen_to_agree_do_not_narrow_the_rate():
    sample = Sample(20, weights=np.repeat([1.0, 4.0], [18, 2]))
    assert sample.rate(1 - outcomes(3, 20)) == pytest.approx(sample.proportion(23 / 26, 26**2 / 50))


def test_with_no_passes_the_least_charge_is_the_low_charge_over_the_high_rate():
    charges = np.tile([1.0, 3.0], 5)
    u = stats.t.ppf(0.975, 9) * stats.sem(charges) / 2
    most = stats.binomtest(0, 10).proportion_ci(method="wilson").high
    expected = (math.inf, 2 * math.exp(-u) / most, math.inf)
    assert charge_per_pass(Sample(10), charges, np.zeros(10)) == pytest.approx(expected)


def test_dear_failures_widen_the_total_cost_and_cheap_ones_narrow_it():
    losses = 4 * outcomes(50, 100)
    dear, cheap = (total_cost(Sample(100), charges, losses, 4) for charges in (1 + losses, 5 - losses))
    # The charge reaches 0.374 down and 0.488 up, and the loss 0.385 each way; r is -1, and then 25/27.
    assert dear == pytest.approx((5, 5 - 0.759, 5 + 0.873), abs=0.002)
    assert cheap == pytest.approx((5, 5 - 0.146, 5 + 0.196), abs=0.002)


def test_averaged_power_is_how_often_the_gain_clears_zero():
    draws = np.random.default_rng(0).normal(0.06, 0.3, (1000, 200))
    shown = np.mean([Sample(200).gain(differences).low > 0 for differences in draws])
    assert power.averaged_power(200, 0.06, 0.3**2 + 0.06**2, 0.95) == pytest.approx(shown, abs=0.03)


def test_the_detectable_gain_is_where_the_power_is_reached():
    assert power.detectable_gain(math.sqrt, 0.8, 1) == pytest.approx(0.64, abs=1e-5)
    assert power.detectable_gain(math.sqrt, 0.8, 0.5) is None
