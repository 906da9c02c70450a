"""One rounding for each figure, with no digit that its interval does not support."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worksheet.present import phrases
from worksheet.present.figures.costs import Cost, Rounded
from worksheet.present.figures.entries import gain_entry, money_entry, rate_entry
from worksheet.schema.result import Estimate, Span


def estimate(value, low=None, high=None):
    return Estimate(value=value, low=low, high=high)


def number(text):
    return Decimal(re.sub("[^0-9.−]", "", text).replace("−", "-"))


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ((0.5, 0.2366, 0.7634), "50% (24–76)"),
        ((0.745, 0.6928, 0.7911), "75% (69–79)"),
        ((0.8512, 0.8443, 0.8579), "85.1% (84.4–85.8)"),
        ((0.998, 0.96, 0.9999), "99.8% (96–99.99)"),
    ],
)
def test_a_rate_has_tenths_only_in_a_narrow_interval(figures, expected):
    assert str(rate_entry(estimate(*figures))) == expected


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ((0.06588, 0.063, 0.0694), "$0.0659 (0.0630–0.0694)"),
        ((0.986, 0.853, 1.14), "$0.99 (0.85–1.14)"),
        ((19_137, 17_020, 21_411), "$19,100 (17,000–21,400)"),
        ((17_142_857, 1.6e7, 1.8e7), "$17,100,000 (16,000,000–18,000,000)"),
        ((184_321, 184_200, 184_450), "$184,300 (184,200–184,500)"),
        ((187_512.4, 187_512.4, 187_512.4), "$187,512"),
        ((51.3, 17.2, None), "$51 ($17 or more)"),
        ((712, -1540, 2930), "$710 (−$1,540 to $2,930)"),
    ],
)
def test_money_has_the_digits_that_its_interval_supports(figures, expected):
    assert str(money_entry(estimate(*figures), "USD")) == expected


@settings(derandomize=True, max_examples=80)
@given(miss=st.floats(1e-5, 0.02), sign=st.sampled_from([-1, 1]), limit=st.sampled_from(["0.8", "0.755"]))
def test_a_printed_end_lies_on_the_same_side_of_its_limit_as_the_true_one(miss, sign, limit):
    near = float(limit) + sign * miss
    rate = rate_entry(estimate(0.9, near, 0.95), float(limit))
    charge = money_entry(estimate(0.5, 0.3, near), "USD", Decimal(limit))
    gain = gain_entry(estimate(0.1, sign * miss, 0.2))
    assert sign * (number(rate.aside.split("–")[0]) / 100 - Decimal(limit)) > 0
    assert sign * (number(charge.aside.split("–")[1]) - Decimal(limit)) > 0
    assert sign * number(gain.aside.split()[0]) > 0


SUMS = st.floats(-3, 8).map(lambda power: 10**power)
SPREADS = st.sampled_from([0, 0.001, 0.05, 0.3, 0.9])


def around(value, spread):
    return estimate(value, value * (1 - spread), value * (1 + spread))


@settings(derandomize=True, max_examples=300)
@given(bill=SUMS, failures=SUMS, bill_spread=SPREADS, spread=SPREADS, is_mean=st.booleans())
def test_printed_parts_add_up_to_the_printed_total(bill, failures, bill_spread, spread, is_mean):
    cost = Cost(around(bill, bill_spread), around(bill + failures, spread), "USD", is_mean)
    total = number(money_entry(cost.all_in, "USD").text)
    assert float(number(cost.bill_text)) == pytest.approx(bill, rel=0.055)
    if cost.failures_text:
        assert number(cost.bill_text) + number(cost.failures_text) == total
        assert number(cost.failures_text) >= 0


@settings(derandomize=True, max_examples=200)
@given(cheaper=SUMS, ratio=st.floats(1.0001, 30), spread=SPREADS)
def test_a_printed_saving_is_near_the_true_one(cheaper, ratio, spread):
    dear, cheap = (Rounded.of(around(amount, spread)) for amount in (cheaper * ratio, cheaper))
    if saving := dear.less(cheap):
        assert saving == pytest.approx(cheaper * (ratio - 1), rel=0.18)
    else:
        assert dear.amount - cheap.amount <= 1.5 * dear.unit


def test_a_saving_is_the_difference_of_the_printed_costs():
    today, chosen = Rounded.of(around(45_040, 0.05)), Rounded.of(around(19_060, 0.1))
    assert (today.printed, chosen.printed, today.less(chosen)) == (45_000, 19_100, 25_900)


def test_a_break_even_has_its_range_or_is_called_a_guess():
    last = Span(arm="b", start=3.912, to=None)
    known = Span(arm="a", start=0, to=3.912, to_low=2.44, to_high=6.81)
    assert (
        phrases.by_failure_cost([known, last], "USD")
        == "a if a failure costs under $3.90 ($2.40 to $6.80), then b"
    )
    vague = phrases.by_failure_cost([Span(arm="a", start=0, to=3.912, to_low=1), last], "USD")
    assert vague == "a if a failure costs under about $3.90 (a rough guess), then b"
