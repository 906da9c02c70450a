"""Each rule of the verdict reads the cautious end of an interval."""

import pytest

from tests.making import arms_for, evaluate, systems

HALF_PASS = systems(only=(50, 1.0))  # $2.00 a pass ($1.68 to $2.48), at 50% (40.4 to 59.6)


@pytest.mark.parametrize(
    ("limit", "bound", "status"),
    [
        ("max_charge_per_pass", 1.6, "missed"),
        ("max_charge_per_pass", 1.8, "unclear"),
        ("max_charge_per_pass", 2.4, "unclear"),
        ("max_charge_per_pass", 2.5, "met"),
        ("min_success", 0.40, "met"),
        ("min_success", 0.41, "unclear"),
        ("min_success", 0.59, "unclear"),
        ("min_success", 0.60, "missed"),
    ],
)
def test_a_limit_is_met_or_missed_only_by_the_whole_interval(limit, bound, status):
    result = evaluate(f"{arms_for(HALF_PASS)}budget: {{{limit}: {bound}}}", HALF_PASS)
    assert result.arms["only"].limits[limit] == status


@pytest.mark.parametrize(
    ("goal", "claimed", "price", "status"),
    [
        ("lowest-charge-per-pass", "50%", 0.9, "close-call"),
        ("lowest-charge-per-pass", "50%", 1.2, "close-call"),
        ("lowest-charge-per-pass", "50%", 1.3, "supported"),
        ("highest-success", "55%", 1, "close-call"),
        ("highest-success", "41%", 1, "close-call"),
        ("highest-success", "40%", 1, "supported"),
    ],
)
def test_a_quote_is_ruled_out_only_beyond_the_leaders_worse_end(goal, claimed, price, status):
    sheet = f"""
        arms:
          only: {{system: only}}
          quote: {{runs: none, offer: o, claim: {{metric: delivered, value: {claimed}}}}}
        offers: {{o: {{lines: [{{each: task, price: {price}}}]}}}}
        budget: {{goal: {goal}}}"""
    assert evaluate(sheet, HALF_PASS).verdict.status == status


def test_arms_that_never_disagreed_may_yet_differ_by_a_failure():
    runs = systems(30, cheap=(30, 1.0), dear=(30, 1.1))
    result = evaluate(f"{arms_for(runs)}budget: {{failure_cost: 100}}", runs)
    difference = result.comparisons["dear"].total_cost_difference
    assert result.verdict.status == "close-call"
    # t(29) × √2 × $100 ÷ 32, about a centre of $0.10 × 30/32.
    assert (difference.low, difference.high) == pytest.approx((0.094 - 9.039, 0.094 + 9.039), abs=0.002)
