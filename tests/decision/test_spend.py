"""What an evaluation costs, what a sum buys, and whether it is worth its price."""

import math
from statistics import NormalDist

import numpy as np
import pytest

import worksheet
from tests.decision.test_sizing import A, B, plan
from tests.making import ROOT, arms_for, evaluate, systems
from worksheet.present.kinds.choosing import page_for
from worksheet.schema.loading import parse

DEAL = """
workflow: {tasks_per_month: 5000, months: 12}
offers:
  deal:
    minimum: 1000
    lines: [{each: task, price: 2}, {each: month, name: platform, price: 400}, {each: once, price: 9000}]
  trial: {lines: [{each: task, price: 3}]}
  flat: {lines: [{each: batch, price: 250}]}
"""
VENDOR = "v: {offer: deal, assume: {pass_rate: 80%}}"


def test_fees_stand_apart_from_the_spend_on_tasks():
    spend = plan(A, VENDOR, uncertainty="tasks: 10, grading_cost: 0.5", rest=DEAL).spend
    assert (spend.running, spend.grading, spend.fees, spend.total) == (30, 10, 9980, 10020)
    fees = {item.name: item.amount for item in spend.items if item.kind == "fee"}
    assert fees == {"platform": 400, "one-off fee": 9000, "top-up to the minimum": 580}


def test_arms_on_one_offer_pay_its_fees_once():
    assert plan(VENDOR, VENDOR.replace("v:", "w:"), uncertainty="tasks: 500", rest=DEAL).spend.fees == 9400


@pytest.mark.parametrize(("offer", "running", "fees"), [("trial", 30, 0), ("flat", 0, 250)])
def test_a_pilot_offer_prices_the_evaluation_and_not_the_contract(offer, running, fees):
    planned = plan(
        VENDOR.replace("{offer", f"{{pilot_offer: {offer}, offer"), uncertainty="tasks: 10", rest=DEAL
    )
    assert (planned.spend.running, planned.spend.fees) == (running, fees)
    assert planned.arms["v"].term.bill.value == 12 * (10_000 + 400) + 9000


def test_a_pilot_offer_must_exist():
    with pytest.raises(worksheet.WorksheetError, match="no offer `trail`"):
        plan(VENDOR.replace("{offer", "{pilot_offer: trail, offer"), rest=DEAL)


def test_a_quote_that_is_never_run_costs_nothing():
    assert plan(A, B.replace("{assume", "{runs: none, assume"), uncertainty="tasks: 10").spend.running == 10


def test_a_spend_that_is_too_small_sets_the_request_and_lowers_its_chance():
    planned = plan(A, B, budget="failure_cost: 20", uncertainty="spend: 330, grading_cost: 0.5")
    assert planned.tasks_affordable == planned.request.tasks == 100
    error = math.sqrt((400 * 0.37 + 2.69) / 100)
    assert planned.affordable.chance == pytest.approx(NormalDist().cdf(1.7 / error - 1.96), abs=0.03)
    assert "too few" in planned.headline


@pytest.mark.parametrize(("spend", "tasks"), [(9999, 0), (10_000, 300), (11_400, 1000)])
def test_fees_come_out_of_the_spend_first(spend, tasks):
    assert plan(VENDOR, uncertainty=f"spend: {spend}", rest=DEAL).tasks_affordable == tasks


def test_nothing_is_affordable_or_not_without_a_price():
    planned = plan(A, "b: {assume: {pass_rate: 80%}}", uncertainty="spend: 100")
    assert (planned.tasks_affordable, planned.spend.priced) == (None, None)
    assert "no price" in planned.summary


def normal_loss(lead, error):
    """The textbook mean of max(0, −x)."""
    return error * NormalDist().pdf(lead / error) - lead * NormalDist().cdf(-lead / error)


@pytest.mark.parametrize(("volume", "pays"), [(100, False), (100_000, True)])
def test_a_plan_is_worth_its_price_only_at_a_volume(volume, pays):
    planned = plan(
        A, B, budget="failure_cost: 20", rest=f"workflow: {{tasks_per_month: {volume}, months: 12}}"
    )
    error = math.sqrt((400 * 0.37 + 2.69) / 25)
    assert planned.worth.expected_loss == pytest.approx(12 * volume * normal_loss(1.7, error), rel=0.01)
    assert (planned.worth.pays, planned.worth.cost) == (pays, planned.spend.priced)
    assert ("more than it costs before grading" in planned.summary) == pays
    assert ("costs more than it would save" in planned.summary) != pays


def close_call(volume, rest=""):
    runs = systems(200, a=(160, 1), b=(162, 1.05))
    runs.loc[runs["system"] == "b", "passed"] = np.roll(runs["passed"][200:], 20)
    sheet = f"{arms_for(runs)}budget: {{failure_cost: 10}}\nworkflow: {{tasks_per_month: {volume}}}\n{rest}"
    return sheet, runs


def test_a_close_call_over_little_money_is_not_worth_settling():
    result = evaluate(*close_call(500))
    worth, difference = result.verdict.worth, result.comparisons["b"].total_cost_difference
    error = (difference.high - difference.low) / 2 / 1.96
    assert worth.expected_loss == pytest.approx(500 * normal_loss(0.05, error), rel=0.01)
    assert (worth.tasks, worth.cost) == (result.verdict.more_tasks, pytest.approx(2.05 * worth.tasks))
    assert (worth.pays, worth.best_tasks) == (False, 0)
    page = page_for(result.sheet.stated, result)
    assert all("not worth it" in text for text in (result.verdict.reason, page.top.notes[0].text))


def test_over_more_money_a_smaller_test_pays_and_then_the_whole_one():
    some, much = (evaluate(*close_call(volume)).verdict.worth for volume in (100_000, 10_000_000))
    assert not some.pays and 0 < some.best_tasks < some.tasks
    assert much.pays


def test_the_loss_that_more_tasks_avoid_by_brute_force():
    result, random = evaluate(*close_call(10_000_000)), np.random.default_rng(0)
    worth, difference = result.verdict.worth, result.comparisons["b"].total_cost_difference
    error = (difference.high - difference.low) / 2 / 1.96
    truth = random.normal(0.05, error, 400_000)
    found = random.normal(truth, error * math.sqrt(200 / worth.tasks))
    switches = 200 * 0.05 + worth.tasks * found < 0
    assert worth.avoided == pytest.approx(10_000_000 * np.mean(-truth * switches), rel=0.02)


def test_a_close_call_is_settled_at_pilot_prices():
    sheet, runs = close_call(500, "offers: {trial: {lines: [{each: task, price: 3}]}}")
    worth = evaluate(sheet.replace("system: a", "system: a, pilot_offer: trial"), runs).verdict.worth
    assert worth.cost == pytest.approx(4.05 * worth.tasks)


def test_tasks_from_a_prepaid_pool_are_not_free():
    pool = "[{each: month, price: 500}, {each: task, price: 9, included: 1000000}]"
    sheet, runs = close_call(500, f"offers: {{pool: {{lines: {pool}}}}}")
    worth = evaluate(sheet.replace("system: a", "system: a, offer: pool"), runs).verdict.worth
    assert worth.cost == pytest.approx(2.05 * worth.tasks)


def test_a_price_per_resolution_needs_the_vendors_word_recorded():
    offers = "offers: {deal: {lines: [{each: resolution, price: 1}]}}"
    assert "vendor_outcome" in plan(VENDOR, rest=offers).columns


def test_with_no_volume_or_no_price_on_the_goal_nothing_is_said_of_worth():
    sheet, runs = close_call(500)
    for old, new in ("tasks_per_month: 500", ""), ("failure_cost: 10", "goal: highest-success"):
        assert evaluate(sheet.replace(old, new), runs).verdict.worth is None


def test_more_tasks_under_a_holdout_include_those_kept_for_tuning():
    runs = systems(1320, a=(1056, 1))
    result = evaluate("arms: {a: {}}\nbudget: {min_success: 78%}\nuncertainty: {holdout: 50%}", runs)
    held = result.arms["a"]
    alone = systems(held.tasks, a=(held.outcomes.passed, 1))
    more = evaluate("arms: {a: {}}\nbudget: {min_success: 78%}", alone).verdict.more_tasks
    assert result.verdict.more_tasks == pytest.approx(2 * more, rel=0.1)


def test_the_plan_page_asks_for_one_number_and_itemises_it():
    stated = parse(f"arms: {{{A}, {VENDOR}}}\nuncertainty: {{tasks: 10, grading_cost: 0.5}}\n{DEAL}")
    page = page_for(stated.stated, worksheet.plan(stated))
    assert page.top.headline == "Proposal: run an evaluation of 10 tasks, for about $10,020."
    assert page.top.figures[0].aside == "for 20 attempts; $9,980 of it is fees"
    amounts = [row.entries[1].text for row in page.tables[0].rows]
    assert amounts == ["$10.00", "$20.00", "$10.00", "$400.00", "$9,000.00", "$580.00", "$10,020.00"]


@pytest.mark.parametrize(
    ("volume", "tasks", "opening"),
    [(100_000, 500, "Approve"), (100_000, 50, "Proposal: run"), (10, 500, "Proposal: run")],
)
def test_the_plan_page_says_approve_only_of_a_test_that_is_large_enough_and_pays(volume, tasks, opening):
    stated = parse(f"""
title: Which?
success: {{criterion: Right}}
workflow: {{tasks_per_month: {volume}, months: 12}}
arms: {{{A}, {B}}}
budget: {{failure_cost: 20}}
uncertainty: {{tasks: {tasks}}}""")
    planned = worksheet.plan(stated)
    top = page_for(stated.stated, planned).top
    assert top.headline.startswith(f"{opening} an evaluation of {tasks} tasks")
    assert top.headline.endswith("before grading.")
    assert "It tests a and b. The favourite is b, at a bill of $" in top.lede
    saves = float(top.figures[1].text.strip("$").replace(",", ""))
    assert saves == pytest.approx(planned.worth.avoided, rel=0.05)


def test_the_guides_worked_example_says_what_the_plan_says():
    guide = (ROOT / "docs" / "planning.md").read_text(encoding="utf-8")
    sheet = guide.split("```yaml")[1].split("```")[0]
    planned = worksheet.plan(parse(sheet))
    assert (planned.headline, round(planned.spend.total)) == (
        "Run 522 tickets.",
        1753,
    )  # the manual's test runs the rest
    for failure in 6, 600:
        tasks = worksheet.plan(parse(sheet.replace("cost: 12", f"cost: {failure}"))).tasks_needed
        assert f"would take {tasks:,}" in guide
