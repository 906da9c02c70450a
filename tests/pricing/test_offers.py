import datetime

import genai_prices
import pytest

import worksheet
from tests.making import codes, evaluate, frame, refusal, systems
from worksheet.pricing.list_prices import list_price
from worksheet.schema.loading import parse

RUNS = """task,passed,selected,outcome,model,input_tokens,output_tokens,seconds
    a,1,1,resolved,big,1000,100,1  b,1,1,resolved,big,1000,100,9
    c,0,1,resolved,small,3000,100,1  d,0,0,escalated,small,3000,,1"""
DAY = datetime.date(2026, 1, 1)


def priced(offer, more=""):
    return evaluate(f"arms: {{a: {{offer: o}}}}\noffers: {{o: {offer}}}\n{more}", RUNS)


def compare(yaml, runs, volume=None):
    return worksheet.compare(parse(yaml), frame(runs), volume=volume)


@pytest.mark.parametrize(
    ("line", "charge"),
    [
        ("{each: task, price: 2}", 8),
        ("{each: answer, price: 2}", 6),
        ("{each: answer, where: {model: BIG}, price: 2}, {each: call, where: {model: small}, price: 0}", 4),
        ("{each: answer, meter: output_tokens, price: 1, per: 100}", 3),
        ("{each: pass, price: 2}", 4),
        ("{each: batch, price: 35}", 35),
        ("{each: call, where: {outcome: [resolved, closed]}, price: 0.99}", 2.97),
        ("{each: call, meter: seconds, step: 5, price: 1}", 25),
        ("{each: month, seats: 5, price: 20}", 4),
    ],
)
def test_each_kind_of_line(line, charge):
    assert priced(f"{{lines: [{line}]}}", "workflow: {tasks_per_month: 100}").arms["a"].charge == charge


def test_a_late_pass_is_billed_but_not_delivered():
    arm = priced("{lines: [{each: pass, price: 2}]}", "budget: {max_seconds: 8}").arms["a"]
    assert (arm.charge, arm.charge_per_pass.value) == (4, 4)
    assert arm.charge_per_pass.low < 4


@pytest.mark.parametrize(
    ("offer", "reason"),
    [
        ("{}", "prices nothing"),
        ("{lines: [{each: call, where: {outcome: reslved}, price: 1}]}", "which no row has"),
        ("{lines: [{each: call, meter: credits, price: 1}]}", "needs `credits`"),
        ("{lines: [{each: call, where: {plan: pro}, price: 1}]}", "needs `plan`"),
        ("{tokens: {input: 1, output: 1}}", "`output_tokens` is blank"),
        ("{tokens: {input: 1}}", "no price for some"),
        ("{tokens: {input: 1, output: 1, where: {model: big}}}", "no price for some"),
    ],
)
def test_an_offer_that_prices_nothing_or_lacks_its_usage_never_ranks(offer, reason):
    sheet = (
        f"arms: {{a: {{offer: o}}, b: {{offer: dear}}}}\noffers: "
        f"{{o: {offer}, dear: {{lines: [{{each: task, price: 99}}]}}}}"
    )
    ranking = compare(sheet, RUNS, 100)
    arm = ranking.arms["a"]
    assert (arm.charge, arm.rank, arm.monthly_bill, reason in arm.charge_unknown) == (None, None, None, True)
    assert (ranking.arms["b"].rank, [span.arm for span in ranking.cheapest]) == (1, ["b"])


@pytest.mark.parametrize(
    ("code", "firing", "quiet"),
    [
        (
            "unpriced-rows",
            "{each: call, meter: input_tokens, price: 1, where: {model: big}}",
            "{each: call, price: 0, where: {model: small}}",
        ),
        (
            "unpriced-usage",
            "{each: call, meter: input_tokens, price: 1}",
            "{each: call, meter: output_tokens, price: 0}",
        ),
    ],
)
def test_usage_that_no_line_prices(code, firing, quiet):
    assert code in codes(priced(f"{{lines: [{firing}]}}"))
    assert code not in codes(priced(f"{{lines: [{firing}, {quiet}]}}"))


def test_several_models_under_one_price():
    assert "mixed-models" in codes(priced("{tokens: {input: 1, output: 1}}"))
    assert "mixed-models" not in codes(
        priced("{tokens: {input: 1, output: 1, where: {model: [big, small]}}}")
    )


def test_monthly_terms_and_other_currencies_ask_for_what_they_need():
    found = refusal("arms: {a: {offer: o}}\noffers: {o: {currency: EUR, minimum: 5}}", RUNS)
    assert [each.code for each in found] == ["volume-needed", "exchange-needed"]


def test_a_batch_quote_says_nothing_of_another_n_or_volume():
    sheet = "arms: {a: {n: 2, offer: o, selector: {rule: first}}}\noffers: {o: {lines: [{each: batch, price: 35}]}}"
    runs = "task,passed a,1 a,0"
    assert [point.charge for point in worksheet.sweep(parse(sheet), "a", frame(runs)).points] == [None, 35]
    ranking = compare(sheet, runs, 1000)
    assert (ranking.arms["a"].monthly_bill, ranking.cheapest) == (None, [])


def test_ranks_ties_dominance_and_what_would_tie():
    runs = systems(a=(80, 1.0), near=(78, 1.0), dear=(90, 2.0))
    ranking = compare("arms: {dear: {system: dear}, near: {system: near}, a: {system: a}}", runs, 1000)
    dear, near, best = ranking.arms.values()
    assert [(arm.rank, arm.dominated_by) for arm in (best, near, dear)] == [(1, None), (1, "a"), (3, None)]
    assert (near.to_tie.pass_rate, near.to_tie.price_factor) == pytest.approx((0.8, 0.975))
    assert (dear.to_tie.pass_rate, dear.to_tie.price_factor) == (None, 0.5625)
    duel = ranking.head_to_head[0]
    assert (duel.arm, duel.wins, duel.ties, duel.losses, round(duel.elo)) == ("dear", 10, 90, 0, 35)
    assert "cannot separate it from near" in ranking.summary


def test_no_pass_rate_lowers_a_price_per_pass():
    sheet = "arms: {a: {system: a}, b: {system: b, offer: o}}\noffers: {o: {lines: [{each: pass, price: 2}]}}"
    assert compare(sheet, systems(a=(80, 1.0), b=(50, 0))).arms["b"].to_tie.pass_rate is None


def test_mean_position_across_segments():
    runs = "task,segment,system,passed,cost 1,p,x,1,1 2,q,x,1,1 1,p,y,0,1 2,q,y,1,1"
    assert [
        arm.mean_position for arm in compare("arms: {x: {system: x}, y: {system: y}}", runs).arms.values()
    ] == [1.25, 1.75]


@pytest.mark.parametrize(
    ("arm", "per_pass"),
    [
        ("claim: {metric: delivered, value: 80%}", 2.5),
        ("claim: {metric: pass@1, value: 50%}", 4),
        ("n: 4, claim: {metric: delivered, value: 80%}", 2.5),
        ("n: 4, selector: {rule: majority}, claim: {metric: pass@1, value: 80%}", None),
        ("claim: {metric: delivered, value: 80%, n: 8}", None),
        *(
            (f"claim: {{metric: {metric}, value: 0.8}}", None)
            for metric in ("oracle", "mean-score", "elo", "net-improvement")
        ),
    ],
)
def test_only_a_delivered_claim_becomes_a_charge_per_pass(arm, per_pass):
    result = compare(
        f"arms: {{a: {{offer: o, {arm}}}}}\noffers: {{o: {{lines: [{{each: task, price: 2}}]}}}}", None
    ).arms["a"]
    assert (result.charge_per_pass and result.charge_per_pass.value, result.basis) == (per_pass, "claimed")


def test_what_a_vendor_calls_resolved_is_not_taken_from_the_pass_rate():
    offer = "offers: {o: {lines: [{each: call, where: {outcome: resolved}, price: 1}]}}\n"
    assert (
        compare(offer + "arms: {a: {offer: o, assume: {pass_rate: 50%}}}", None).arms["a"].charge_per_pass
        is None
    )
    arm = compare(offer + "arms: {a: {offer: o, assume: {pass_rate: 50%, billable_share: 70%}}}", None).arms[
        "a"
    ]
    assert arm.charge_per_pass.value == 1.4


@pytest.mark.parametrize("model", ["gpt-5", "anthropic/claude-sonnet-4-20250514", "google/gemini-2.5-pro"])
@pytest.mark.parametrize("tokens", [200_000, 200_001])
def test_a_pasted_list_price_bills_as_the_package_does(model, tokens):
    sheet = "\n".join(["arms: {a: {offer: o}}", "offers:", *list_price(model, DAY).block("o")])
    charge = (
        evaluate(sheet, f"task,passed,input_tokens,cached_tokens,output_tokens a,1,{tokens},5000,700")
        .arms["a"]
        .charge
    )
    usage = genai_prices.Usage(input_tokens=tokens, cache_read_tokens=5000, output_tokens=700)
    noon = datetime.datetime(2026, 1, 1, 12, tzinfo=datetime.UTC)
    expected = genai_prices.calc_price(usage, model.rpartition("/")[2], genai_request_timestamp=noon)
    assert charge == pytest.approx(float(expected.total_price))
    assert f"on 2026-01-01, from genai-prices {genai_prices.__version__}" in sheet


@pytest.mark.parametrize(
    "model", ["deepseek/deepseek-r1-distill-qwen-7b", "claude-sonnet-4-0-mini", "gpt-5x"]
)
def test_an_inexact_name_is_refused_with_candidates(model):
    with pytest.raises(worksheet.WorksheetError, match="Candidates: "):
        list_price(model, DAY)


def test_an_empty_price_is_not_free():
    noon = datetime.datetime(2026, 1, 1, 12)
    providers = genai_prices.data.providers
    empty = next(f"{p.id}/{m.id}" for p in providers for m in p.models if not str(m.get_prices(noon)))
    with pytest.raises(worksheet.WorksheetError, match="no token price"):
        list_price(empty, DAY)


def test_the_headline_says_when_the_cheapest_misses_a_limit():
    runs = systems(poor=(50, 1.0), good=(95, 4.0))
    ranking = compare("arms: {poor: {system: poor}, good: {system: good}}\nbudget: {min_success: 80%}", runs)
    assert ranking.headline == "poor is cheapest per pass, but misses a limit."
    assert "The cheapest that misses none is good at $4.21." in ranking.summary


def test_a_batch_quote_is_not_scaled_to_a_month_or_a_plan():
    sheet = parse(
        "arms: {a: {offer: o}}\noffers: {o: {lines: [{each: batch, price: 35}]}}\nworkflow: {tasks_per_month: 900}"
    )
    assert worksheet.evaluate(sheet, frame(RUNS)).arms["a"].monthly_bill is None
    assert worksheet.plan(sheet, frame(RUNS)).spend.running is None
    assert worksheet.compare(sheet, frame(RUNS)).headline == "a is cheapest per pass."


@pytest.mark.parametrize(
    "offer",
    [
        "{tokens: {input: 1, output: 1, where: {model: big}}, lines: [{each: call, price: 0.001}]}",
        "{tokens: {input: 1}, lines: [{each: call, price: 0.001}]}",
        "{lines: [{each: call, where: {outcome: reslved}, price: 1}], minimum: 5}",
        "{lines: [{each: call, where: {outcome: reslved}, price: 1}, {each: task, price: 1, internal: true}]}",
    ],
)
def test_a_fee_a_minimum_or_our_own_cost_hides_no_gap(offer):
    assert priced(offer, "workflow: {tasks_per_month: 100}").arms["a"].charge is None


def test_a_line_that_matches_nothing_is_pointed_out():
    offer = "{lines: [{each: task, price: 1}, {each: call, where: {outcome: %s}, price: 1}]}"
    assert "unmatched-line" in codes(priced(offer % "reslved"))
    assert "unmatched-line" not in codes(priced(offer % "resolved"))


@pytest.mark.parametrize(
    ("arm", "runs"),
    [
        (
            "{system: [c, d], selector: {rule: until-pass}}",
            "task,system,passed,cost,input_tokens a,c,0,0,9 a,d,1,5,9",
        ),
        ("{}", "task,stage,passed,cost,input_tokens a,,1,0,9 a,retrieve,,1,9"),
        ("{offer: o}", "task,passed,cost,input_tokens a,1,0,9"),
        ("{assume: {pass_rate: 50%, usage: {cost: 0, input_tokens: 9}}}", None),
    ],
)
def test_zero_cost_beside_tokens_is_unpriced_whatever_else_is_charged(arm, runs):
    offer = "offers: {o: {lines: [{each: call, meter: cost, price: 1}, {each: task, price: 1}]}}"
    assert "unpriced, not free" in evaluate(f"arms: {{a: {arm}}}\n{offer}", runs).arms["a"].charge_unknown


def test_a_price_per_pass_is_exact_in_segments_and_a_floor_with_no_passes():
    sheet = "arms: {a: {offer: o}}\noffers: {o: {lines: [{each: pass, price: 50}]}}\nbudget: {max_charge_per_pass: 1}"
    segment = evaluate(sheet, "task,segment,passed a,x,1 b,x,0").arms["a"].segments["x"]
    assert dict(segment.charge_per_pass) == {"value": 50, "low": 50, "high": 50}
    assert evaluate(sheet, "task,passed a,0 b,0").arms["a"].limits == {"max_charge_per_pass": "missed"}


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        ("openai:chat:gpt-4o", "openai/gpt-4o"),
        ("openai:responses:gpt-5", "openai/gpt-5"),
        ("openai/gpt-4o-mini-2024-07-18", "openai/gpt-4o-mini"),
        ("openai/azure/o3-mini", "azure/o3-mini"),
        ("azure/gpt-4o", "openai/gpt-4o"),
        ("anthropic/claude-3-7-sonnet-20250219", "anthropic/claude-3-7-sonnet-latest"),
        ("anthropic:messages:claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4-5"),
        ("claude-3-5-haiku-20241022", "anthropic/claude-3-5-haiku-latest"),
        ("gemini/gemini-2.5-pro", "google/gemini-2.5-pro"),
        ("models/gemini-2.5-flash", "google/gemini-2.5-flash"),
        ("vertex_ai/claude-sonnet-4-5@20250929", "google/claude-sonnet-4-5"),
        ("openrouter/openai/gpt-4o", "openrouter/openai/gpt-4o"),
        (
            "bedrock/us.anthropic.claude-sonnet-4-20250514-v1:0",
            "aws/regional.anthropic.claude-sonnet-4-20250514-v1:0",
        ),
    ],
)
def test_a_name_as_a_harness_writes_it(written, listed):
    assert list_price(written, DAY).model == listed


def test_the_batch_price_is_the_lists_own_or_none():
    day = datetime.date(2026, 12, 1)
    [tokens] = list_price("gpt-5", day, batch=True).offer["tokens"]
    assert (tokens["input"], tokens["output"]) == (0.625, 5)
    with pytest.raises(worksheet.WorksheetError, match="no batch price"):
        list_price("deepseek/deepseek-chat", day, batch=True)


def test_the_limit_on_a_task_counts_its_metered_units_at_the_list_price():
    sheet = """
        arms: {a: {offer: o}}
        offers: {o: {lines: [{each: call, meter: credits, price: 2}]}}
        budget: {max_charge_per_task: 7}"""
    arm = evaluate(sheet, "task,passed,credits a,1,3 b,1,3 c,1,3 d,1,4").arms["a"]
    assert (arm.delivered.value, arm.charge) == (0.75, 26)


def test_a_price_that_varies_with_the_hour_is_the_days_highest():
    listed = list_price("deepseek/deepseek-chat", datetime.date(2025, 6, 1))
    [tokens] = listed.offer["tokens"]
    assert (float(tokens["input"]), float(tokens["output"])) == (0.27, 1.1)
    assert listed.notes == ["The price varies with the hour; this is the day's highest."]


def test_a_list_price_says_what_it_leaves_out():
    tiers, apart = list_price("anthropic/claude-sonnet-4-5", DAY).notes
    assert "per call" in tiers and "web searches" in apart
    assert list_price("gpt-5", datetime.date(2026, 12, 1), batch=True).offer["source"].startswith("Batch")
