"""Random contracts against a plain month-by-month sum."""

from fractions import Fraction
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from worksheet.pricing.repricing import Repricer
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.statement import Statement
from worksheet.pricing.tariff import Tariff
from worksheet.pricing.volumes import CostCurve, cheapest_by_volume
from worksheet.schema.offer import Offer
from worksheet.schema.worksheet import Workflow
from worksheet.stats.sample import Interval

prices = st.integers(0, 300).map(lambda cents: str(cents / 100))
# Three tasks, so that a month's quantities are thirds and no float holds them.
RUNS = pd.DataFrame(
    {"task": list("abc"), "passed": [1, 1, 0], "credits": [0.1, 0.2, 3.7], "outcome": ["resolved", "x", "x"]}
)
PER_TASK = {"task": Fraction(1), "pass": Fraction(2, 3), "call": Fraction(4, 3), "resolution": Fraction(1, 3)}


@st.composite
def lines(draw, yearly):
    each = draw(st.sampled_from([*PER_TASK, "month", *(["year", "once"] if yearly else [])]))
    line = {"each": each, "per": draw(st.sampled_from([1, 3]))}
    scale = 1
    if each == "call":
        line["meter"] = "credits"
    if each not in PER_TASK:
        line["seats"] = draw(st.integers(1, 20))
    elif yearly and draw(st.booleans()):
        line["period"], scale = "year", 10
    kind = draw(st.sampled_from(["price", "graduated", "volume"]))
    edges = sorted(draw(st.sets(st.integers(1, 30 * scale), min_size=1, max_size=2)))
    tiers = [*({"up_to": edge, "price": draw(prices)} for edge in edges), {"price": draw(prices)}]
    line[kind] = draw(prices) if kind == "price" else tiers
    terms = {"included": st.integers(1, 12 * scale), "block": st.integers(1, 9), "internal": st.booleans()}
    return line | draw(st.fixed_dictionaries({}, optional=terms))


def offers(yearly):
    terms = {"minimum": st.integers(1, 20)}
    if yearly:
        terms |= {"yearly_minimum": st.integers(1, 400), "yearly_increase": st.sampled_from(["0.05", "0.5"])}
    return st.fixed_dictionaries({"lines": st.lists(lines(yearly), min_size=1, max_size=3)}, optional=terms)


two_years = st.lists(st.integers(0, 40), min_size=24, max_size=24).filter(any)


def units_in(month, tasks, line):
    if line["each"] in PER_TASK:
        return PER_TASK[line["each"]] * tasks
    due = {"month": True, "year": month % 12 == 0, "once": month == 0}[line["each"]]
    return line["seats"] if due else 0


def billable(units, line):
    units = max(units - line.get("included", 0), 0)
    if "block" in line and units % line["block"]:
        units += line["block"] - units % line["block"]
    return units


def charge_for(units, whole_period, line):
    """What the period's first `units` cost, when it has `whole_period` in the end."""
    units = billable(units, line)
    if "price" in line:
        return units * Fraction(line["price"])
    if "volume" in line:
        total = billable(whole_period, line)
        return units * next(Fraction(t["price"]) for t in line["volume"] if total <= t.get("up_to", total))
    amount = below = 0
    for tier in line["graduated"]:
        top = min(units, tier.get("up_to", units))
        amount += (top - below) * Fraction(tier["price"])
        below = top
    return amount


def by_hand(offer, volumes):
    """Each month's bill."""
    bills, committed_this_year = [], 0
    for month in range(len(volumes)):
        committed = apart = Fraction(0)
        for line in offer["lines"]:
            start = month - month % 12
            period = range(start, start + 12) if line.get("period") == "year" else [month]
            used = {each: units_in(each, volumes[each], line) for each in period}
            before, whole = sum(used[each] for each in period if each < month), sum(used.values())
            amount = Fraction(charge_for(before + used[month], whole, line) - charge_for(before, whole, line))
            amount *= (1 + Fraction(offer.get("yearly_increase", 0))) ** (month // 12) / line.get("per", 1)
            if line.get("internal") or line["each"] == "once":
                apart += amount
            else:
                committed += amount
        committed = max(committed, offer.get("minimum", 0))
        committed_this_year += committed
        if month % 12 == 11:
            committed += max(offer.get("yearly_minimum", 0) - committed_this_year, 0)
            committed_this_year = 0
        bills.append(committed + apart)
    return bills


def curve(offer, volumes=1):
    tariff = Tariff.of(Offer.model_validate(offer))
    rates = [PER_TASK.get(line.each, Fraction(0)) for line in tariff.lines]
    return CostCurve(tariff, rates, Schedule.of(Workflow(tasks_per_month=volumes)))


@settings(max_examples=30)
@given(offers(yearly=False))
def test_a_month_is_exact_across_every_boundary_in_fractions_and_in_floats(offer):
    own, volumes = curve(offer), range(1, 70)
    expected = [by_hand(offer, [volume])[0] for volume in volumes]
    assert [own.at(volume).amount for volume in volumes] == expected
    assert own.per_task(np.array(volumes, float)) * volumes == pytest.approx(expected, abs=1e-9)


@settings(max_examples=150)
@given(offers(yearly=True), two_years)
def test_each_month_of_a_term_is_exact_and_the_items_add_up(offer, volumes):
    own, expected = curve(offer, volumes), by_hand(offer, volumes)
    statement = Statement(own.tariff, own.rates, own.schedule)
    assert (statement.monthly(), statement.total) == (expected, sum(expected))
    items = sum(item.billed / item.per * item.price for item in statement.items())
    in_floats = own.per_task(np.array([float(own.schedule.volume)]))[0] * sum(volumes)
    assert (items, in_floats) == pytest.approx((sum(expected), sum(expected)), abs=1e-8)


@settings(max_examples=60)
@given(offers(yearly=True), two_years)
def test_compare_gives_that_bill_from_run_data(offer, volumes):
    sheet = {
        "workflow": {"tasks_per_month": volumes},
        "arms": {"a": {"offer": "o"}},
        "offers": {"o": offer | {"currency": "EUR"}},
        "budget": {"exchange": {"EUR": 1.1}, "failure_cost": 3},
    }
    arm = worksheet.compare(sheet, RUNS).arms["a"]
    bill = sum(by_hand(offer, volumes)) * Fraction(11, 10)
    assert arm.monthly_bill == float(bill / 24)
    assert (arm.term.bill.value, arm.term.total.value) == pytest.approx((bill, bill + sum(volumes)))
    assert arm.charge_per_pass.value == pytest.approx(bill / sum(volumes) * 3 / 2)
    assert sum(item.billed / item.per * item.price * item.exchange for item in arm.bill) == pytest.approx(
        bill / 24
    )
    for figure in (arm.charge_per_pass, arm.term.bill, arm.term.total):
        assert figure.low <= figure.value <= (figure.high or np.inf)


@settings(max_examples=25)
@given(offers(yearly=True), st.integers(1, 60), st.integers(-3, 8), st.sampled_from([12, 36, 120]))
def test_a_growing_or_shrinking_term_agrees_to_the_cent_in_every_month(offer, volume, growth, months):
    sheet = {
        "workflow": {"tasks_per_month": volume, "growth": f"{growth}%", "months": months},
        "arms": {"a": {"offer": "o"}},
        "offers": {"o": offer},
    }
    term = worksheet.evaluate(sheet, RUNS).arms["a"].term
    expected = by_hand(offer, [volume * Fraction(100 + growth, 100) ** month for month in range(months)])
    assert [*term.monthly_bills, term.bill.value] == pytest.approx([*expected, sum(expected)], abs=0.001)


def assert_ranges_name_the_cheapest(rivals, shape, horizon):
    curves = {str(index): curve(offer, shape) for index, offer in enumerate(rivals)}
    spans = cheapest_by_volume(curves, horizon)
    mean = Fraction(sum(shape), len(shape))
    for volume in range(1, horizon + 1):
        bills = [sum(by_hand(offer, [volume * each / mean for each in shape])) for offer in rivals]
        [span] = [span for span in spans if span.start <= volume <= (span.to or volume)]
        assert int(span.arm) == bills.index(min(bills))
    assert len(list(groupby(span.arm for span in spans))) == len(spans)


@settings(max_examples=20)
@given(st.lists(offers(yearly=False), min_size=2, max_size=3))
def test_the_ranges_name_the_cheapest_at_every_volume(rivals):
    assert_ranges_name_the_cheapest(rivals, [1], 120)


@settings(max_examples=6)
@given(st.lists(offers(yearly=True), min_size=2, max_size=2))
def test_so_they_do_over_a_term_that_grows(rivals):
    assert_ranges_name_the_cheapest(rivals, [1] * 9 + [3] * 15, 40)


def test_a_contract_with_too_many_bends_to_walk_is_scanned():
    # Beyond 1,060 tasks a month the 60 lines cost 60 × (tasks − 1,029.5), which passes 30 × tasks at 2,059.
    many = {"lines": [{"each": "task", "price": 1, "included": 1000 + line} for line in range(60)]}
    curves = {
        "many": curve(many, [1] * 24),
        "flat": curve({"lines": [{"each": "task", "price": 30}]}, [1] * 24),
    }
    spans = cheapest_by_volume(curves, 10_000)
    assert [(span.arm, span.start, span.to) for span in spans] == [("many", 1, 2059), ("flat", 2060, 10_000)]


def test_blocks_that_reach_a_cheaper_volume_tier_are_not_smoothed_away():
    # From 11 tasks, the second block of 10 earns the lower price: 20 × 0.4 is less than 11 × 0.9.
    packs = {
        "lines": [{"each": "task", "block": 10, "volume": [{"up_to": 19, "price": 1}, {"price": "0.4"}]}]
    }
    assert_ranges_name_the_cheapest([{"lines": [{"each": "task", "price": "0.9"}]}, packs], [1], 60)


def test_tiny_blocks_do_not_slow_the_search_for_a_distant_break_even():
    packs = {"lines": [{"each": "task", "price": 1, "block": 2}]}
    platform = {"lines": [{"each": "month", "price": 5_000_000}, {"each": "task", "price": 0.5}]}
    spans = cheapest_by_volume({"packs": curve(packs), "platform": curve(platform)}, 10**8)
    assert [(span.arm, span.start, span.to) for span in spans] == [
        ("packs", 1, 9_999_998),
        ("platform", 9_999_999, 9_999_999),
        ("packs", 10_000_000, 10_000_000),
        ("platform", 10_000_001, None),
    ]


def test_a_lines_slope_counts_only_what_it_adds_above_the_minimum():
    # At the estimates the two lines come to the minimum, so each is paid for only in its upper half.
    both = [{"each": "resolution", "price": 1}, {"each": "pass", "price": 2}, {"each": "task", "price": 0}]
    tariff = Tariff.of(Offer.model_validate({"lines": both, "minimum": 150}))
    reaches = [Interval(0.5, 0.4, 0.6), Interval(0.5, 0.4, 0.6), Interval(1, 1, 1)]
    assert Repricer(tariff, Schedule.one_month(100), 1.5, reaches).slopes == pytest.approx([0.5, 1, 0])
