import pytest

import worksheet
from tests.making import BEST, EXAMPLES, arms_for, codes, evaluate, frame, systems
from worksheet.schema.loading import parse

CLEAR = systems(cheap=(50, 1.0), good=(95, 4.0))


def judge(budget, runs=CLEAR, more=""):
    return evaluate(f"{arms_for(runs)}budget: {{{budget}}}\n{more}", runs)


@pytest.mark.parametrize(
    ("budget", "runs", "status", "arm", "words"),
    [
        ("", CLEAR, "trade-off", None, "cheap if a failure costs under $6.70 ($5.50 to $8.80), then good"),
        ("min_success: 80%", CLEAR, "supported", "good", "only option that meets every limit"),
        ("failure_cost: 50", CLEAR, "supported", "good", "Each extra pass costs $6.70 ($5.50 to $8.80)"),
        ("failure_cost: 5", CLEAR, "supported", "cheap", "saves about $6.70 for each pass given up"),
        ("failure_cost: 7", CLEAR, "close-call", "good", "more tasks would settle it"),
        ("min_success: 93%", CLEAR, "further-evaluation", None, "either side of the 93% floor"),
        (
            "min_success: 80%, max_charge_per_pass: 3",
            CLEAR,
            "none-fits",
            None,
            "$4.21 per pass, over the $3 limit",
        ),
        ("max_charge_per_pass: 0.5", CLEAR, "none-fits", None, "Relax a limit"),
        ("failure_cost: 5", systems(old=(50, 2.0), new=(90, 1.0)), "supported", "new", "cheaper and better"),
        (
            "goal: highest-success",
            systems(old=(0, 2.0), new=(0, 1.0)),
            "further-evaluation",
            None,
            "no passing answer",
        ),
        ("min_success: 1%", systems(old=(0, 2.0), new=(60, 9.0)), "supported", "new", "60 points more"),
        (
            "min_success: 10%",
            systems(old=(50, None), new=(90, None)),
            "further-evaluation",
            None,
            "Establish the charge",
        ),
        (
            "min_success: 10%",
            systems(old=(50, 1.0), new=(90, None)),
            "close-call",
            "old",
            "establish the charge of new",
        ),
        (
            "goal: highest-success",
            systems(old=(50, None), new=(90, None)),
            "supported",
            "new",
            "not established",
        ),
        ("min_success: 10%", systems(only=(50, 1.0)), "supported", "only", "the only measured option"),
        ("min_success: 10%", systems(paid=(50, 1.0), free=(40, 0.0)), "supported", "free", "at $0 per pass"),
        ("min_success: 10%", systems(a=(50, 1.0), b=(50, 1.0)), "close-call", "a", "choose on other grounds"),
        (
            "goal: highest-success",
            systems(2000, a=(1000, 1.0), b=(1040, 1.0)),
            "close-call",
            "b",
            "too small to act on",
        ),
        (
            "min_success: 80%",
            systems(unsure=(82, 1.0), sure=(95, 4.0)),
            "close-call",
            "sure",
            "more per pass",
        ),
    ],
)
def test_each_case_gets_its_verdict_and_words(budget, runs, status, arm, words):
    verdict = judge(budget, runs).verdict
    assert (verdict.status, verdict.arm) == (status, arm)
    assert words in verdict.reason


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (
            (30, 3.0),
            "20 points fewer than old (11 to 28), for $3.00 per task against $2.00: dearer and worse.",
        ),
        (
            (52, 3.0),
            "could be chance, for $3.00 per task against $2.00. Each extra pass would cost about $50,",
        ),
        ((49, 2.0), "1 point fewer than old (from 2 more to 4 fewer)"),
        ((80, 2.0), "for the same charge."),
        ((50, 1.0), "as many passes as old, for $1.00 per task against $2.00."),
    ],
)
def test_comparisons_in_words(new, words):
    assert words in judge("", systems(old=(50, 2.0), new=new)).comparisons["new"].summary


def test_a_gain_is_broad_or_narrow():
    assert "broad" in judge("").comparisons["good"].breadth
    assert "without 3 tasks" in judge("", systems(old=(50, 1), new=(53, 1))).comparisons["new"].breadth


def test_the_tasks_that_it_asks_for_do_settle_a_close_call():
    verdict = judge("failure_cost: 8").verdict
    times = -(-verdict.more_tasks // 100) + 1
    larger = systems(100 * times, cheap=(50 * times, 1.0), good=(95 * times, 4.0))
    assert (verdict.status, judge("failure_cost: 8", larger).verdict.status) == ("close-call", "supported")


def test_two_offers_for_the_same_answers_are_compared_exactly():
    sheet = """
        arms: {list: {offer: list}, discount: {offer: discount}}
        offers: {list: {lines: [{each: call, price: 1}]}, discount: {lines: [{each: call, price: 0.99}]}}
        budget: {failure_cost: 50}"""
    result = evaluate(sheet, systems(20, x=(10, 0)))
    assert (result.verdict.status, dict(result.comparisons["discount"].charge_ratio)) == (
        "supported",
        {"value": 0.99, "low": 0.99, "high": 0.99},
    )


def test_the_best_arm_by_failure_cost_skips_one_that_never_is():
    spans = judge("", systems(a=(50, 1.0), never=(55, 2.0), b=(75, 2.0), c=(95, 4.0))).by_failure_cost
    assert [(span.arm, span.start, span.to) for span in spans] == [("a", 0, 4), ("b", 4, 10), ("c", 10, None)]


def test_an_abstention_can_cost_less_than_a_failure():
    result = evaluate(
        "arms: {a: {}}\nbudget: {failure_cost: 10, abstention_cost: 2}",
        "task,passed,selected,cost a,0,0,1 b,0,1,1",
    )
    assert result.arms["a"].total_cost.value == 7


@pytest.mark.parametrize(("price", "status"), [(1, "close-call"), (50, "supported")])
def test_a_quote_never_wins_and_holds_up_the_verdict_only_if_it_might(price, status):
    sheet = f"""
        arms: {{good: {{system: good}}, quote: {{runs: none, offer: o, claim: {{metric: delivered, value: 99%}}}}}}
        offers: {{o: {{lines: [{{each: task, price: {price}}}]}}}}
        budget: {{min_success: 80%}}"""
    verdict = evaluate(sheet, CLEAR).verdict
    assert (verdict.status, verdict.signable) == (status, ["good"])


@pytest.mark.parametrize(
    ("budget", "decision", "blocked", "overridden"),
    [
        ("min_success: 80%", "choice: good", False, False),
        ("min_success: 80%", "choice: cheap", True, False),
        ("min_success: 80%", "choice: cheap, override: No money", False, True),
        ("min_success: 80%", "choice: further-evaluation", False, False),
        ("failure_cost: 7", "choice: cheap", False, False),
        ("min_success: 93%", "choice: good", True, False),
        ("", "choice: cheap", False, False),
        ("max_charge_per_pass: 3", "choice: good", True, False),
    ],
)
def test_the_choice_is_held_against_the_verdict(budget, decision, blocked, overridden):
    result = judge(budget, more=f"decision: {{{decision}}}")
    assert ("unsupported-choice" in codes(result), result.verdict.overridden) == (blocked, overridden)


def test_a_diagnostic_says_how_good_a_selector_must_be():
    # 40% + ($1.00 - $0.25) / $20 = 43.75% of tasks, out of the 70% that hold a pass.
    assert (
        worksheet.evaluate(EXAMPLES / "cb-208" / "worksheet.yaml").arms["perfect-picker"].accuracy_needed
        == 0.625
    )


def test_sweep_prices_each_step_and_keeps_to_max_n():
    runs = frame(
        "task,passed,selector_score,cost "
        + " ".join(f"{task},0,0,1 {task},1,1,1 {task},0,0,1" for task in range(50))
    )
    sheet = f"arms: {{a: {{n: 3, selector: {BEST}}}}}\nbudget: {{failure_cost: 10%s}}"
    swept = worksheet.sweep(parse(sheet % ""), "a", runs)
    assert [point.charge_per_extra_pass.value for point in swept.points[1:]] == pytest.approx([3, 3])
    assert (swept.best_n, "confirm it on new ones" in swept.summary) == (3, True)
    assert worksheet.sweep(parse(sheet % ", max_n: 2"), "a", runs).best_n == 2


def test_a_diagnostic_in_first_place_is_no_baseline():
    sheet = "arms: {o: {n: 2}, one: {}, retry: {n: 2, selector: {rule: until-pass}}}"
    assert evaluate(sheet, "task,passed a,0 a,1").comparisons["retry"].against == "one"


def test_no_bound_on_the_loss_is_given_while_a_rival_is_unpriced():
    verdict = judge("failure_cost: 4", systems(a=(60, 0.1), b=(59, 0.1), c=(100, None))).verdict
    assert verdict.status == "close-call" and "At worst" not in verdict.reason


def test_a_limit_is_not_met_on_figures_from_before_the_time_limit():
    assert judge("min_success: 80%, max_seconds: 5").arms["good"].limits["min_success"] == "unclear"


def test_an_oracle_claim_is_held_against_its_own_pool_size():
    runs = "task,passed " + " ".join(f"{task},0 {task},1" for task in range(40))
    assert "claim-differs" not in codes(
        evaluate("arms: {a: {claim: {metric: oracle, n: 2, value: 100%}}}", runs)
    )
    assert "claim-differs" in codes(evaluate("arms: {a: {claim: {metric: oracle, n: 2, value: 60%}}}", runs))
