"""Offers that would misprice the work, each beside an honest twin."""

import numpy as np
import pandas as pd
import pytest

from tests.making import codes, evaluate, frame, refusal
from worksheet.pricing.gaps import pricing_gaps
from worksheet.pricing.tariff import Tariff
from worksheet.runs import table_from_frame
from worksheet.schema.offer import Offer

RUNS = """task,passed,outcome,escalated,model,input_tokens,cached_tokens,output_tokens,cost
    a,1,resolved,no,big,1000,400,100,3  b,0,closed,no,big,1000,0,100,5"""
TWO_MODELS = "task,passed,model,input_tokens,output_tokens,cost a,1,{},10,1,2 b,1,{},10,1,3"
SUMMED = "task,passed,{},input_tokens,output_tokens,seconds a,1,4,400,10,7 b,1,1,100,10,7"
TIERS = """tokens: [{{input: 1e6, output: 0, where: {{input_tokens: {{up_to: {0}}}}}}},
    {{input: 2e6, output: 0, where: {{input_tokens: {{above: {0}}}}}}}]"""
CALLS = "task,stage,passed,outcome a,generate,1,resolved a,call,,resolved b,generate,0,open b,call,,"
SHEET = "workflow: {{tasks_per_month: 2}}\narms: {{a: {{offer: o}}}}\noffers: {{o: {{{}}}}}"
FEE = "{each: month, price: 10}"


def priced(offer, runs):
    return evaluate(SHEET.format(offer), runs)


def lines(*each):
    return f"lines: [{', '.join(each)}]"


def call(where="", price=1, meter=""):
    return f"{{each: call, where: {{{where}}}, price: {price}, meter: '{meter}'}}"


@pytest.mark.parametrize(
    ("code", "offer", "runs"),
    [
        ("unmatched-line", lines(call("model: bgi"), FEE), RUNS),
        ("unmatched-line", lines(call("stage: genrate"), FEE), RUNS),
        ("unmatched-line", lines(call("outcome: reslved"), "{each: task, price: 1}"), RUNS),
        ("unmatched-line", lines(call("outcome: [resolved, clossed]")), RUNS),
        ("unmatched-line", lines(call("outcome: true"), FEE), RUNS),
        ("unpriced-rows", lines(call("model: x"), FEE), TWO_MODELS.format("x", "y")),
        ("unpriced-usage", lines(call(meter="input_tokens")), RUNS),
        ("unpriced-usage", lines(call(meter="uncached_tokens"), call(meter="output_tokens")), RUNS),
        ("unpriced-usage", lines(call(meter="input_tokens"), call("model: big")), RUNS),
        ("priced-twice", "tokens: [{input: 1, output: 1}, {input: 2, output: 2, where: {model: big}}]", RUNS),
        (
            "priced-twice",
            lines(*(call(meter=f"{kind}_tokens") for kind in ("input", "cached", "output"))),
            RUNS,
        ),
        ("summed-calls", TIERS.format(200), SUMMED.format("calls")),
        ("summed-calls", TIERS.format(200), SUMMED.format("num_turns")),
        ("summed-calls", TIERS.format(200), SUMMED.format("calls").replace(",4,", ",,")),
        (
            "unpriced-rows",
            lines("{each: resolution, price: 1}"),
            RUNS.replace("closed", "assumed_resolution"),
        ),
        ("priced-twice", lines(call("outcome: resolved")), CALLS + "open"),
        ("summed-calls", lines(call()), SUMMED.format("api_calls")),
        ("summed-calls", lines("{each: call, meter: seconds, step: 5, price: 1}"), SUMMED.format("calls")),
    ],
)
def test_a_doubted_charge_is_not_established(code, offer, runs):
    result = priced(offer, runs)
    [gap] = [found for found in result.findings if found.code == code]
    assert (result.arms["a"].charge, result.arms["a"].charge_unknown) == (None, gap.message)


@pytest.mark.parametrize(
    ("charge", "offer", "runs"),
    [
        (2, lines(call("model: big"), call("model: small", 9)), RUNS),
        (1, lines(call("outcome: [resolved, done]")), RUNS),
        (2, lines(call(), call("escalated: yes", 9)), RUNS),
        (2, lines(call(), call("stage: review", 9), call("status: error", 9)), RUNS),
        (10, lines(call("outcome: refund"), call("outcome: [resolved, closed]", 0), FEE), RUNS),
        (2000, lines(call(meter="input_tokens"), call(meter="output_tokens", price=0)), RUNS),
        (208, lines(call(meter="cost"), call(meter="output_tokens")), RUNS),
        (5, lines(call(meter="cost")), TWO_MODELS.format("x", "y")),
        (22, "tokens: {input: 1e6, output: 1e6}", TWO_MODELS.format("gpt-4o", "gpt-4o-2024-08-06")),
        (1, lines("{each: resolution, price: 1}"), RUNS.replace("closed", "unresolved")),
        (1, lines("{each: resolution, price: 1}"), CALLS),
        (1, lines(call("stage: call", 0.5), call("stage: generate", 0)), CALLS),
        (500, TIERS.format(400), SUMMED.format("calls")),
        (5, lines(call(meter="api_calls")), SUMMED.format("api_calls")),
        (2, lines(call("stage: generate")), SUMMED.format("api_calls")),
        (2, lines(call()), SUMMED.format("turns")),
    ],
)
def test_an_honest_offer_is_priced_quietly(charge, offer, runs):
    result = priced(offer, runs)
    assert result.arms["a"].charge == charge
    assert codes(result) <= {"incomplete", "few-tasks", "no-baseline", "no-failures", "costly-task"}


def test_two_snapshots_of_a_model_may_differ_in_price():
    runs = TWO_MODELS.format("gpt-4o-2024-05-13", "gpt-4o-2024-08-06")
    assert "mixed-models" in codes(priced("tokens: {input: 1, output: 1}", runs))


def gap_codes(offer, table, others=()):
    tariff = Tariff.of(Offer.model_validate(offer))
    return [gap.code for gap in pricing_gaps(tariff, table, np.arange(len(table)), others)]


def test_a_shared_offer_may_name_a_model_that_only_another_arm_has():
    offer = {"lines": [{"each": "task", "price": 1}, {"each": "call", "where": {"model": "y"}, "price": 1}]}
    ours, theirs = (table_from_frame(frame(TWO_MODELS.format(model, model))) for model in "xy")
    assert (gap_codes(offer, ours), gap_codes(offer, ours, [theirs])) == (["unmatched-line"], [])


def test_other_usage_needs_a_price_only_where_tokens_have_one():
    table = table_from_frame(frame("task,passed,input_tokens,output_tokens,audio_tokens a,1,5,5,900"))
    table.other_usage = ["audio_tokens"]
    tokens = {"tokens": {"input": 1, "output": 1}}
    assert gap_codes(tokens, table) == ["unaccounted"]
    assert gap_codes(tokens | {"lines": [{"each": "call", "meter": "audio_tokens", "price": 1}]}, table) == []
    assert gap_codes({"lines": [{"each": "task", "price": 1}]}, table) == []


def costed(*rows):
    """Forty rows that cost 0.50 for 5,000 tokens, and then these."""
    rows = [("ok", 4000, 1000, 0.5)] * 40 + list(rows)
    runs = pd.DataFrame(rows, columns=["status", "input_tokens", "output_tokens", "cost"])
    return runs.assign(task=range(len(rows)), passed=1)


@pytest.mark.parametrize(
    ("rows", "charge"),
    [
        ([("ok", 4000, 1000, 0)], None),
        ([("ok", 1200, 300, 0)], None),
        ([("timeout", 4000, 1000, 0)], None),
        ([("ok", 40, 5, 0)] * 100, None),
        ([("ok", 20, 5, 0)], 20),
        ([("error", 4000, 0, 0)], 20),
        ([("ok", 0, 0, 0)], 20),
    ],
)
def test_a_cost_of_zero_stands_only_for_a_refusal_or_a_rounded_trifle(rows, charge):
    assert evaluate("arms: {a: {}}", costed(*rows)).arms["a"].charge == charge


def test_rows_that_cost_zero_can_be_stated_to_be_free():
    offer = lines(call(meter="cost"), call("cost: 0", price=0))
    assert priced(offer, costed(("ok", 4000, 1000, 0))).arms["a"].charge == 20


def test_our_own_cost_does_not_hide_that_the_vendors_lines_count_nothing():
    offer = lines(call(meter="credits"), "{each: task, price: 1, internal: true}")
    arm = priced(offer, "task,passed,credits a,1,0 b,0,0").arms["a"]
    assert (arm.charge, "prices nothing" in arm.charge_unknown) == (None, True)


def test_a_resolution_line_that_lists_its_outcomes_is_taken_at_its_word():
    offer = lines("{each: resolution, where: {outcome: resolved}, price: 1}")
    assert priced(offer, "task,passed,outcome a,1,resolved b,0,assumed_resolution").arms["a"].charge == 1


def test_a_token_price_stands_in_for_a_cost_of_zero():
    offer = lines(
        call(meter="cost"), call("task: a", meter="input_tokens"), call("task: a", meter="output_tokens")
    )
    assert (
        priced(offer, "task,passed,input_tokens,output_tokens,cost a,1,10,2,0 b,1,10,2,5").arms["a"].charge
        == 17
    )


def test_a_negative_meter_is_not_billed():
    assert (
        "negative"
        in refusal(SHEET.format(lines(call(meter="credits"))), "task,passed,credits a,1,9 b,1,-1")[0].message
    )


@pytest.mark.parametrize(("for_an_hour", "charge"), [(0, 3), (1, None), (2, None)])
def test_cache_writes_that_are_kept_for_an_hour_need_their_own_price(for_an_hour, charge):
    columns = (
        "input_tokens,output_tokens,cache_creation_input_tokens,cache_creation.ephemeral_1h_input_tokens"
    )
    runs = f"task,passed,{columns} a,1,1,0,2,{for_an_hour}"
    assert priced("tokens: {input: 1e6, output: 0}", runs).arms["a"].charge == charge


@pytest.mark.parametrize(("price", "per"), [(0.003, 1000), (0.000003, 1)])
def test_a_token_price_that_cannot_be_per_million_needs_its_unit(price, per):
    runs = "task,passed,input_tokens,output_tokens a,1,1000,0 b,0,1000,0"
    assert "price-unit" in codes(priced(f"tokens: {{input: {price}, output: 0}}", runs))
    stated = priced(f"tokens: {{input: {price}, output: 0, per: {per}}}", runs)
    assert stated.arms["a"].charge_per_task == pytest.approx(0.003)
    assert "price-unit" not in codes(stated) | codes(priced("tokens: {input: 0.02, output: 0}", runs))


@pytest.mark.parametrize(
    ("allowance", "stops", "bill"),
    [
        ("included: 60000", True, 48000),
        ("included: 60000, period: year", False, 48000 + 60000),
        ("included: 60000, period: month", False, 48000),
        ("included: 9000", False, 48000 + 12000),  # no year's allowance is gone in a month
        ("included: 120000", False, 48000),  # the bill is the same either way
    ],
)
def test_an_allowance_beside_a_prepaid_year_says_its_period_where_that_matters(allowance, stops, bill):
    offer = lines("{each: year, price: 48000}", f"{{each: task, price: 1, {allowance}}}")
    result = evaluate(SHEET.format(offer).replace("month: 2", "month: 10000, months: 12"), RUNS)
    assert ("price-unit" in codes(result), result.arms["a"].term.bill.value) == (stops, bill)


@pytest.mark.parametrize(("tier", "stops"), [("batch", True), ("priority", True), ("auto", False)])
def test_one_token_price_does_not_cover_two_tiers_of_service(tier, stops):
    runs = f"task,passed,service_tier,input_tokens,output_tokens a,1,default,10,1 b,1,{tier},10,1"
    assert ("mixed-models" in codes(priced("tokens: {input: 1, output: 1}", runs))) == stops
    listed = f"tokens: {{input: 1, output: 1, where: {{service_tier: [default, {tier}]}}}}"
    assert "mixed-models" not in codes(priced(listed, runs))


def test_a_column_of_the_vendors_that_says_resolved_is_its_word():
    runs = "task,passed,vendor_status,vendor_region a,1,Resolved,EU b,1,Escalated,EU"
    assert priced(lines("{each: resolution, price: 3}"), runs).arms["a"].charge == 3


def test_a_yearly_rise_of_1_is_not_taken_for_a_doubling():
    [found] = refusal(SHEET.format(f"{lines(FEE)}, yearly_increase: 1"), RUNS)
    assert "such as 1%" in found.message


def test_an_allowance_that_one_payment_buys_says_its_period():
    pool = "{each: once, price: 1000}", "{each: task, price: 1, included: 150000}"
    sheet = SHEET.replace("month: 2", "month: 10000, months: 24")
    assert "price-unit" in codes(evaluate(sheet.format(lines(*pool)), RUNS))
    assert "price-unit" not in codes(evaluate(sheet.format(lines(*pool, FEE)), RUNS))
