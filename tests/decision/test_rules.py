"""The verdict's rules at their edges: limits, quotes, ties, and the decision in money."""

import pandas as pd
import pytest

import worksheet
from tests.making import arms_for, evaluate, frame, systems
from worksheet.decision.budget import misses_a_stated_limit
from worksheet.schema.loading import parse

MONTH = "workflow: {tasks_per_month: 1000}"


def judge(runs, budget, more=""):
    return evaluate(f"{arms_for(runs)}budget: {{{budget}}}\n{more}", runs)


def compare(yaml, runs=None):
    return worksheet.compare(parse(yaml), frame(runs))


def with_a_quote(rate, cost, budget, more=""):
    """`bot` is measured to pass 70% at $1 a task."""
    quote = f"{{runs: none, assume: {{pass_rate: {rate}%, usage: {{cost: {cost}}}}}}}"
    sheet = f"{MONTH}\narms: {{bot: {{}}, quote: {quote}}}\nbudget: {{{budget}}}\n{more}"
    return evaluate(sheet, systems(bot=(70, 1.0)))


@pytest.mark.parametrize(("most", "status"), [(2, "met"), (1.99, "missed")])
def test_a_price_that_is_exactly_the_limit_meets_it(most, status):
    sheet = f"""
        arms: {{a: {{offer: o}}}}
        offers: {{o: {{lines: [{{each: pass, price: 2}}]}}}}
        budget: {{max_charge_per_pass: {most}}}"""
    assert evaluate(sheet, systems(a=(70, 0))).arms["a"].limits == {"max_charge_per_pass": status}


def test_an_estimate_with_no_interval_neither_meets_nor_misses_a_limit():
    limits = with_a_quote(99, 1, "min_success: 50%, max_charge_per_pass: 9").arms["quote"].limits
    assert limits == {"min_success": "unclear", "max_charge_per_pass": "unclear"}


def test_a_measured_arm_is_not_ruled_out_by_its_estimate_alone():
    # 78% may truly be over the floor, and is much cheaper.
    verdict = judge(systems(sure=(95, 4.0), cheap=(78, 1.0)), "min_success: 80%").verdict
    assert (verdict.arm, verdict.tied, verdict.signable) == ("sure", ["cheap"], ["sure"])


def test_with_no_leader_only_a_missed_limit_rules_an_arm_out():
    verdict = judge(systems(unsure=(82, 1.0), poor=(20, 1.0)), "min_success: 80%").verdict
    assert (verdict.status, verdict.ruled_out, verdict.signable) == ("further-evaluation", ["poor"], [])


@pytest.mark.parametrize(
    ("rate", "cost", "budget", "ruled_out"),
    [
        (49, 0.1, "min_success: 50%", True),
        (50, 0.1, "min_success: 50%", False),
        (100, 2.01, "goal: highest-success, max_charge_per_pass: 2", True),
        (100, 2, "goal: highest-success, max_charge_per_pass: 2", False),
        # The measured arm's interval is 60% to 78%, or $1.28 to $1.66 a pass.
        (60, 1, "goal: highest-success", True),
        (61, 1, "goal: highest-success", False),
        (100, 1.7, "min_success: 50%", True),
        (100, 1.6, "min_success: 50%", False),
    ],
)
def test_a_quote_is_ruled_out_only_on_its_own_figures(rate, cost, budget, ruled_out):
    verdict = with_a_quote(rate, cost, budget).verdict
    assert (verdict.arm, verdict.ruled_out == ["quote"], verdict.tied == []) == ("bot", ruled_out, ruled_out)


@pytest.mark.parametrize(("min_gain", "status"), [("10%", "supported"), ("10.1%", "close-call")])
def test_a_lead_of_exactly_the_least_gain_is_enough(min_gain, status):
    runs = systems(a=(70, 1.0), b=(60, 1.0))
    result = judge(runs, "goal: highest-success", f"uncertainty: {{min_gain: {min_gain}}}")
    assert result.verdict.status == status


def test_the_most_to_lose_in_rate_is_the_rivals_best_case():
    result = judge(systems(a=(72, 1.0), b=(70, 1.0)), "goal: highest-success")
    assert (result.verdict.status, result.verdict.arm) == ("close-call", "a")
    assert result.verdict.most_to_lose == pytest.approx(result.comparisons["b"].gain.high)


def test_of_two_that_pass_alike_a_known_charge_beats_an_unknown_one():
    runs = systems(unpriced=(70, None), dear=(70, 2.0), cheap=(70, 1.0))
    verdict = judge(runs, "goal: highest-success").verdict
    assert verdict.signable == ["cheap", "dear", "unpriced"]


def test_the_saving_of_a_chosen_quote_has_the_measured_rivals_interval():
    result = with_a_quote(100, 2, "failure_cost: 6", "decision: {choice: quote}")
    total, saving = result.arms["bot"].term.total, result.money.saving
    assert (saving.value, saving.low, saving.high) == pytest.approx(
        (800, total.low - 2000, total.high - 2000)
    )
    assert result.money.regret == 0


def test_there_is_no_saving_or_regret_against_an_unknown_bill():
    runs = systems(now=(50, None), new=(70, 1.0))
    money = judge(runs, "failure_cost: 6", "workflow: {tasks_per_month: 1000, today: now}").money
    assert (money.arm, money.against, money.saving, money.regret) == ("new", "now", None, None)


def test_one_task_bounds_no_saving():
    runs = systems(1, a=(1, 1.0), b=(1, 2.0))
    money = judge(runs, "failure_cost: 6", f"{MONTH}\ndecision: {{choice: a}}").money
    assert (money.saving.value, money.saving.low, money.regret) == (1000, None, None)


def test_a_choice_that_misses_a_limit_is_held_against_others_that_do():
    runs = systems(sure=(95, 4.0), poor=(20, 1.0), poorer=(19, 0.1))
    money = judge(
        runs,
        "failure_cost: 1, goal: lowest-charge-per-pass, min_success: 80%",
        f"{MONTH}\ndecision: {{choice: poor}}",
    ).money
    assert (money.against, money.saving.value) == ("poorer", pytest.approx(-890))


def test_a_quote_is_taken_never_to_abstain_at_the_break_even():
    # 1 + 0.3f = 2 + 0.1f
    result = evaluate(
        """
        workflow: {tasks_per_month: 1000, today: people}
        budget: {failure_cost: 6, abstention_cost: 4}
        arms: {bot: {}, people: {runs: none, assume: {pass_rate: 90%, usage: {cost: 2}}}}
        """,
        systems(bot=(70, 1.0)),
    )
    assert [(span.arm, span.to) for span in result.money.by_failure_cost] == [("bot", 5), ("people", None)]


@pytest.mark.parametrize(
    ("rival", "dominated"),
    [((70, 1.1), True), ((69, 1.0), True), ((70, 1.0), False), ((71, 1.1), False), ((69, 0.9), False)],
)
def test_dominance_needs_one_advantage_and_no_drawback(rival, dominated):
    runs = systems(best=(70, 1.0), rival=rival)
    assert (compare(arms_for(runs), runs).arms["rival"].dominated_by == "best") == dominated


def rival_of(best_price, line, runs, budget="failure_cost: 10"):
    """Two offers for the same answers. The best has a price for each task."""
    sheet = f"""
        budget: {{{budget}}}
        arms: {{best: {{offer: best}}, rival: {{offer: rival}}}}
        offers: {{best: {{lines: [{{each: task, price: {best_price}}}]}}, rival: {{lines: [{line}]}}}}"""
    return compare(sheet, runs).arms["rival"].to_tie


# Half pass, and the vendor bills four of those five and two failures.
BILLED = pd.DataFrame({"task": range(10), "passed": [1] * 5 + [0] * 5, "label": list("xyyyyyyxxx")})


@pytest.mark.parametrize(
    ("line", "pass_rate"),
    [
        ("{each: call, where: {label: y}, price: 4}", 0.75),  # 4(p + 0.1) + 10(1 - p) = 5.9
        ("{each: answer, where: {label: y}, price: 4}", 0.75),
        ("{each: call, where: {label: x}, price: 4}", 0.57),  # 1.6 + 10(1 - p) = 5.9
        ("{each: pass, price: 4}", 4.1 / 6),  # 4p + 10(1 - p) = 5.9
        ("{each: task, price: 6}", None),
    ],
)
def test_the_rate_that_ties_moves_only_the_lines_that_follow_passing(line, pass_rate):
    assert rival_of(0.9, line, BILLED).pass_rate == pytest.approx(pass_rate, abs=1e-9)


def test_a_line_that_bills_under_half_of_the_passes_does_not_follow_them():
    runs = BILLED.assign(label=list("yyxxxyyxxx"))
    assert rival_of(0.9, "{each: call, where: {label: y}, price: 4}", runs).pass_rate == pytest.approx(0.57)


def test_no_bargain_lowers_our_own_costs():
    tie = rival_of(1, "{each: task, price: 1, internal: true}", BILLED)
    assert (tie.pass_rate, tie.price_factor) == (0.5, None)


def test_a_lead_in_rate_that_could_be_chance_is_a_close_call_however_large():
    verdict = judge(systems(20, a=(14, 1.0), b=(12, 1.0)), "goal: highest-success").verdict
    assert (verdict.status, verdict.tied) == ("close-call", ["b"])


def test_a_free_arm_dominates_one_that_passes_no_more():
    runs = systems(free=(70, 0.0), paid=(70, 0.5))
    arms = compare(arms_for(runs), runs).arms
    assert (arms["free"].dominated_by, arms["paid"].dominated_by) == (None, "free")


def test_an_unknown_charge_misses_no_limit():
    limits = judge(systems(a=(70, None)), "max_charge_per_pass: 1").arms["a"].limits
    assert limits == {"max_charge_per_pass": "unclear"}


def test_one_missed_limit_among_several_is_a_miss():
    arms = judge(systems(poor=(20, 9.0), dear=(90, 9.0)), "failure_cost: 6, min_success: 50%, max_n: 1").arms
    assert [misses_a_stated_limit(arm) for arm in arms.values()] == [True, False]


def test_the_answers_that_tie_stop_at_one_for_each_task():
    # Nine of ten tasks are answered and five pass, so from 60% the bill is $4: 4 + 10(1 - p) = 5.9.
    runs = BILLED.assign(selected=[1] * 9 + [0])
    assert rival_of(0.9, "{each: answer, price: 4}", runs).pass_rate == pytest.approx(0.81)


def test_the_price_that_ties_needs_no_volume():
    assert rival_of(0.1, "{each: task, price: 0.4}", BILLED).price_factor == 0.25
