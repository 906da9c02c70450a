"""A contract over its term, and the decision in money. Every figure is worked by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from tests.making import evaluate, frame, refusal, systems
from tests.pricing.test_bills import RUNS, offers
from tests.simulations.terms import deal_coverage
from worksheet.api import study
from worksheet.pricing.repricing import Repricer
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.tariff import Tariff
from worksheet.schema.loading import parse
from worksheet.schema.offer import Offer
from worksheet.stats.sample import Interval

# Of 20 tasks, 14 pass and the vendor calls 15 resolved.
PILOT = pd.DataFrame(
    {"task": range(20), "passed": [1] * 14 + [0] * 6, "outcome": ["resolved"] * 15 + ["open"] * 5}
)
STEPPED = [4000] * 12 + [11000] * 12
POOL = """[{each: once, price: 15000}, {each: year, price: 48000}, {each: month, seats: 15, price: 50},
    {each: resolution, included: 60000, period: year, price: 1.50}]"""


def sheet(workflow="tasks_per_month: 1000", budget="", more="", **lines):
    """An arm for each `name=lines`, all on the same run data."""
    arms = ", ".join(f"{name}: {{offer: {name}}}" for name in lines)
    quotes = ", ".join(f"{name}: {{lines: {each}}}" for name, each in lines.items())
    return f"workflow: {{{workflow}}}\nbudget: {{{budget}}}\narms: {{{arms}}}\noffers: {{{quotes}}}\n{more}"


def per_task(price):
    return f"[{{each: task, price: {price}}}]"


def compare(yaml, runs=None, **tried):
    return worksheet.compare(parse(yaml), frame(runs), **tried)


def test_a_yearly_pool_is_overrun_only_in_the_second_year():
    term = evaluate(sheet(f"tasks_per_month: {STEPPED}", "failure_cost: 6", a=POOL), PILOT).arms["a"].term
    assert (term.months, term.tasks, term.passes.value) == (24, 180_000, 126_000)
    assert (term.bill.value, term.total.value) == (187_500, 511_500)
    # 8,250 resolutions a month use up the pool in the eighth month of year two.
    assert term.monthly_bills[:2] + term.monthly_bills[18:21] == [63_750, 750, 750, 9_750, 13_125]
    assert [item.amount for item in term.items] == [15_000, 96_000, 18_000, 58_500]


def test_the_bills_interval_is_the_contract_at_the_ends_of_the_billed_share():
    term = evaluate(sheet(f"tasks_per_month: {STEPPED}", a=POOL), PILOT).arms["a"].term
    wilson = (0.531299, 0.888138)  # for 15 of 20
    expected = [129_000 + 1.5 * (132_000 * share - 60_000) for share in wilson]
    assert [term.bill.low, term.bill.high] == pytest.approx(expected, rel=1e-5)
    assert term.total == term.bill


def test_prices_rise_in_month_13_of_a_term_that_is_not_whole_years():
    stated = f"""
        workflow: {{tasks_per_month: 100, months: 13}}
        arms: {{a: {{offer: o}}}}
        offers: {{o: {{yearly_increase: 10%, lines: {per_task(1)}}}}}"""
    term = evaluate(stated, PILOT).arms["a"].term
    assert term.monthly_bills == [100] * 12 + [110]
    assert [(item.price, item.amount) for item in term.items] == [(1, 1200), (1.1, 110)]


def test_a_bill_that_the_contract_fixes_has_no_width():
    lines = "[{each: once, price: 100}, {each: task, price: 0.55}]"
    bill = evaluate(sheet("tasks_per_month: 7001, growth: 2%, months: 7", a=lines), PILOT).arms["a"].term.bill
    assert bill.low == bill.value == bill.high == pytest.approx(100 + 0.55 * 7001 * (1.02**7 - 1) / 0.02)


def test_the_bills_interval_reaches_both_sides_of_a_volume_tiers_edge():
    lines = "[{each: resolution, volume: [{up_to: 800, price: 1}, {price: 0.5}]}]"
    bill = evaluate(sheet(a=lines), PILOT).arms["a"].term.bill
    assert (bill.value, bill.low, bill.high) == pytest.approx((750, 400, 800), abs=0.01)


@pytest.mark.parametrize("link", [0, 0.6, -0.6, 1])
def test_under_flat_prices_repricing_gives_the_extremes_of_the_joint_ellipse(link):
    tariff = Tariff.of(Offer.model_validate({"lines": [{"each": "resolution", "price": 2}]}))
    repricer = Repricer(tariff, Schedule.one_month(100), 1.6, [Interval(0.8, 0.7, 0.9)])
    _, low, high = repricer.per_pass(Interval(0.5, 0.45, 0.55), np.array([link]))
    # At each limit r, the line `charge = r × rate` just touches the ellipse.
    for limit in (low, high):
        reach = np.sqrt(0.2**2 + (0.05 * limit) ** 2 - 2 * link * 0.2 * 0.05 * limit)
        assert abs(1.6 - 0.5 * limit) == pytest.approx(reach, rel=2e-3)


def test_the_straight_line_joins_the_slope_across_a_bend_to_the_ends_of_the_units():
    tariff = Tariff.of(Offer.model_validate({"lines": [{"each": "resolution", "price": 2, "included": 80}]}))
    repricer = Repricer(tariff, Schedule.one_month(100), 0.0, [Interval(0.8, 0.5, 0.9)])
    # The charge rises by 0.2 over 0.4 of units.
    assert repricer.straight == pytest.approx((0, -0.15, 0.05))
    assert repricer.bend == pytest.approx((0, 0.15))


def test_the_curves_give_the_charge_per_pass_round_the_stated_volume():
    ranking = compare(sheet(a="[{each: month, price: 700}]"), PILOT)
    volumes, charges = zip(*ranking.curves["a"], strict=True)
    assert (ranking.volume, volumes[0], volumes[-1]) == (1000, 10, 10_000)
    assert charges == pytest.approx([1000 / volume for volume in volumes])


def test_the_worst_case_holds_an_overrun_that_the_estimate_just_escapes():
    lines = "[{each: resolution, included: 750, price: 100}]"
    term = evaluate(sheet(budget="failure_cost: 0.01", a=lines), PILOT).arms["a"].term
    assert (term.bill.value, term.bill.high) == pytest.approx((0, 13_813.8), abs=0.1)
    assert term.total.high >= term.bill.high


@pytest.mark.parametrize(
    ("column", "values", "line"),
    [
        ("outcome", ["Resolved", "open"], ""),
        ("vendor_outcome", ["resolved", "handed over"], ""),
        ("resolved", ["yes", "no"], ""),
        ("vendor_resolved", [True, False], ""),
        ("result", ["solved", "open"], "where: {result: solved}"),
        ("notes", ["a", "b"], "billed: 15 of 20"),
    ],
)
def test_each_way_of_saying_what_was_resolved(column, values, line):
    runs = PILOT.drop(columns="outcome").assign(**{column: np.repeat(values, [15, 5])})
    bill = evaluate(sheet(a=f"[{{each: resolution, price: 2, {line}}}]"), runs).arms["a"].term.bill
    assert (bill.value, bill.low, bill.high) == pytest.approx((1500, 1062.6, 1776.3), abs=0.1)


def test_a_count_from_a_smaller_pilot_is_no_surer_for_more_run_data():
    runs = pd.concat([PILOT] * 20).assign(task=range(400))
    arm = evaluate(sheet(a="[{each: resolution, price: 2, billed: 15 of 20}]"), runs).arms["a"]
    bill = arm.term.bill
    assert (bill.value, bill.low, bill.high) == pytest.approx((1500, 1062.6, 1776.3), abs=0.1)


@pytest.mark.parametrize("runs", ["", "runs: {path: r.csv, pass_when: {resolved: 1}}"])
def test_a_column_that_gives_our_verdict_is_not_the_vendors_word(runs):
    stated = sheet(a="[{each: resolution, price: 2}]", more=runs)
    pilot = PILOT.rename(columns={"passed": "resolved"})
    assert evaluate(stated, pilot).arms["a"].term.bill.value == 1500
    assert evaluate(stated, pilot.drop(columns="outcome")).arms["a"].term is None


@pytest.mark.parametrize(
    ("columns", "bill"),
    [
        ({"vendor_resolved": ["yes"] * 10 + ["yes (assumed)"] * 5 + ["no"] * 5}, None),
        ({"vendor_resolved": [1] * 10 + [2] * 5 + [0] * 5}, None),
        ({"resolved": [1] * 10 + [0] * 10}, None),
        ({"resolved": [1] * 15 + [0] * 5}, 1500),
        ({"vendor_resolved": [1] * 10 + [0] * 10}, 1000),
    ],
)
def test_a_row_that_may_be_resolved_is_not_left_free(columns, bill):
    arm = evaluate(sheet(a="[{each: resolution, price: 2}]"), PILOT.assign(**columns)).arms["a"]
    assert arm.monthly_bill == bill


def test_a_pass_is_never_taken_for_a_resolution():
    arm = evaluate(sheet(a="[{each: resolution, price: 2}]"), PILOT.drop(columns="outcome")).arms["a"]
    assert (arm.term, "billed: 212 of 300" in arm.charge_unknown) == (None, True)


@pytest.mark.parametrize(
    ("workflow", "lines", "words"),
    [
        ("tasks_per_month: 9", "[{each: once, price: 1}]", "workflow.months"),
        ("tasks_per_month: 9, months: 18", "[{each: year, price: 1}]", "not whole years"),
        ("tasks_per_month: [9, 9], months: 3", "[]", "one for each month"),
        ("tasks_per_month: [9, 9], growth: 2%", "[]", "Remove `growth`"),
        ("tasks_per_month: [0, 0]", "[]", "no tasks"),
        ("tasks_per_month: [4,000, 11,000]", "[]", "two volumes"),
        ("tasks_per_month: [4,500, 11,500]", "[]", "two volumes"),
        ("tasks_per_month: 9, growth: 2%", "[]", "`months`"),
        ("tasks_per_month: 9, growth: 2, months: 3", "[]", "percent sign"),
        ("tasks_per_month: 9, growth: 90%, months: 120", "[]", "Lower it"),
        ("tasks_per_month: 9, months: 1000000", "[]", "120"),
        ("today: b", "[]", "no arm `b`"),
        ("", "[{each: resolution, price: 1, billed: 212}]", "212 of 300"),
        ("", "[{each: resolution, price: 1, billed: 300 of 212}]", "billed count first"),
        ("", "[{each: month, price: 100, included: 5000}]", "line of their own"),
        ("", "[{each: year, price: 100, block: 5000}]", "line of their own"),
        ("", "[{each: month, volume: [{up_to: 5000, price: 100}, {price: 200}]}]", "line of their own"),
        ("", "[{each: month, period: year, price: 1}]", "each: year"),
    ],
)
def test_a_term_that_makes_no_sense_is_refused(workflow, lines, words):
    assert any(words in found.message for found in refusal(sheet(workflow, a=lines), PILOT))


@pytest.mark.parametrize("volumes", ["[100,200,300]", "[0, 0, 600]", "[100, 200, 300]"])
def test_an_honest_list_of_volumes_is_read(volumes):
    assert evaluate(sheet(f"tasks_per_month: {volumes}", a=per_task(1)), PILOT).arms["a"].term.tasks == 600


def test_a_batch_quote_has_no_term_even_at_its_own_volume():
    result = evaluate(sheet("tasks_per_month: 20", "min_success: 1%", a="[{each: batch, price: 35}]"), PILOT)
    assert (result.arms["a"].term, result.arms["a"].monthly_bill, result.money) == (None, None, None)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", ("cheap", "now", 24_000, 0)),
        ("decision: {choice: middle}", ("middle", "now", 12_000, 12_000)),
        ("decision: {choice: now}", ("now", "cheap", -24_000, 24_000)),
    ],
)
def test_money_is_about_the_chosen_arm(more, expected):
    workflow, prices = "tasks_per_month: 1000, months: 12, today: now", {"now": 3, "cheap": 1, "middle": 2}
    lines = {name: per_task(price) for name, price in prices.items()}
    money = evaluate(sheet(workflow, "failure_cost: 20", more, **lines), PILOT).money
    assert (money.arm, money.against, money.saving.value, money.regret) == expected


def test_the_saving_against_an_assumed_today_has_the_measured_arms_interval():
    result = evaluate(
        """
        workflow: {tasks_per_month: 1000, today: people}
        budget: {failure_cost: 6}
        arms: {people: {runs: none, assume: {pass_rate: 100%, usage: {cost: 5}}}, bot: {}}
        """,
        systems(bot=(70, 1.0)),
    )
    total, saving = result.arms["bot"].term.total, result.money.saving
    assert (saving.value, saving.low, saving.high) == pytest.approx(
        (2200, 5000 - total.high, 5000 - total.low)
    )
    assert [(span.arm, span.to) for span in result.money.by_failure_cost] == [
        ("bot", pytest.approx(4 / 0.3)),
        ("people", None),
    ]


def test_regret_is_the_paired_worst_case_over_the_term_among_arms_within_the_limits():
    runs = systems(a=(80, 1.0), b=(78, 0.9), poor=(20, 0.0))
    result = evaluate(
        """
        workflow: {tasks_per_month: 1000, months: 2}
        budget: {failure_cost: 1.5, min_success: 50%}
        arms: {b: {system: b}, a: {system: a}, poor: {system: poor}}
        decision: {choice: a}
        """,
        runs,
    )
    assert result.money.against == "b"
    assert result.money.regret == pytest.approx(2000 * result.comparisons["a"].total_cost_difference.high)


@pytest.mark.parametrize(
    ("passes", "budget", "limit", "status"),
    [
        (10, "failure_cost: 6", "missed", "none-fits"),
        (25, "failure_cost: 6", "unclear", "supported"),
        (60, "failure_cost: 6", "met", "supported"),
        (60, "failure_cost: 6, abstention_cost: 2", "missed", "none-fits"),
        (10, "failure_cost: 6, goal: highest-success", None, "supported"),
    ],
)
def test_doing_nothing_is_a_rival(passes, budget, limit, status):
    result = evaluate(f"arms: {{a: {{}}}}\nbudget: {{{budget}}}", systems(a=(passes, 1.5)))
    assert (result.arms["a"].limits.get("do_nothing"), result.verdict.status) == (limit, status)
    assert ("doing nothing" in result.verdict.headline) == (limit == "missed")


def quoted(budget, lines, rate=60, assume=""):
    """A rival's quote, against one that passes 75% at $1 a task."""
    return compare(f"""
        workflow: {{tasks_per_month: 1000}}
        budget: {{{budget}}}
        arms:
          rival: {{offer: rival, claim: {{metric: delivered, value: {rate}%}}, assume: {{{assume}}}}}
          good: {{offer: good, claim: {{metric: delivered, value: 75%}}}}
        offers: {{rival: {{lines: {lines}}}, good: {{lines: {per_task(1)}}}}}
        """)


@pytest.mark.parametrize(
    ("budget", "lines", "pass_rate", "price_factor"),
    [
        ("failure_cost: 6", per_task(0.6), 1 - 1.9 / 6, 0.1 / 0.6),
        (
            "failure_cost: 6",
            "[{each: task, price: 0.55}, {each: task, price: 0.05, internal: true}]",
            1 - 1.9 / 6,
            0.05 / 0.55,
        ),
        (
            "failure_cost: 6",
            "[{each: task, price: 0.4}, {each: task, price: 0.2, internal: true}]",
            1 - 1.9 / 6,
            None,
        ),
        ("", "[{each: task, price: 0.8}, {each: task, price: 0.2, internal: true}]", 0.75, 0.75),
        # At a rate p it bills p + 0.05 of tasks, and (p + 0.05) + 6(1 - p) = 2.5.
        ("failure_cost: 6", "[{each: resolution, price: 1}]", 0.71, 0.1 / 0.65),
        ("", "[{each: resolution, price: 1.5}]", None, 0.8 / 0.975),
        ("goal: highest-success", per_task(0.1), 0.75, None),
    ],
)
def test_what_ties_on_the_goal_with_our_own_costs_counted(budget, lines, pass_rate, price_factor):
    ranking = quoted(budget, lines, assume="billable_share: 65%")
    tie = ranking.arms["rival"].to_tie
    assert (ranking.arms["good"].rank, ranking.arms["rival"].rank) == (1, 2)
    assert (tie.pass_rate, tie.price_factor) == pytest.approx((pass_rate, price_factor))


@pytest.mark.parametrize(
    ("line", "pass_rate"),
    [
        ("{each: answer, price: 4}", 0.75),  # 4(p + 0.1) + 10(1 - p) = 5.9
        ("{each: call, where: {outcome: resolved}, price: 4}", 0.75),
        ("{each: call, where: {outcome: handed}, price: 4}", 0.57),  # 1.6 + 10(1 - p) = 5.9
    ],
)
def test_an_extra_pass_is_billed_as_an_answer_and_a_resolution_but_not_a_hand_over(line, pass_rate):
    runs = pd.DataFrame({"task": range(10), "passed": [1] * 5 + [0] * 5, "selected": [1] * 6 + [0] * 4})
    runs["outcome"] = np.where(runs["selected"], "resolved", "handed")
    ranking = compare(sheet(budget="failure_cost: 10", best=per_task(0.9), rival=f"[{line}]"), runs)
    assert ranking.arms["rival"].to_tie.pass_rate == pytest.approx(pass_rate)


RIVALS = sheet(
    "tasks_per_month: 3000, months: 12",
    "failure_cost: 6",
    metered=per_task(2),
    platform="[{each: once, price: 12000}, {each: task, price: 1}]",
    bulk="[{each: year, price: 72000}, {each: task, price: 0.5}]",
)


def test_the_volumes_at_which_the_answer_changes():
    expected = [("metered", 1, 999), ("platform", 1000, 10_000), ("bulk", 10_001, None)]
    assert [(span.arm, span.start, span.to) for span in evaluate(RIVALS, PILOT).money.by_volume] == expected
    assert [span.to for span in compare(RIVALS, PILOT).cheapest] == [1000, 10_000, None]


def test_no_arm_is_best_where_doing_nothing_is():
    # A fee of 4,200 is repaid at 0.7 × 6 a task.
    money = evaluate(
        sheet("tasks_per_month: 3000", "failure_cost: 6", a="[{each: month, price: 4200}]"), PILOT
    ).money
    assert [(span.start, span.to) for span in money.by_volume] == [(1000, None)]


@settings(max_examples=15)
@given(st.lists(offers(yearly=True), min_size=2, max_size=2), st.integers(2, 60))
def test_the_leader_changes_just_past_its_range(rivals, volume):
    stated = {
        "workflow": {"tasks_per_month": volume, "growth": "3%", "months": 12},
        "arms": {name: {"offer": name} for name in "ab"},
        "offers": dict(zip("ab", rivals, strict=True)),
        "budget": {"failure_cost": 10_000},
    }
    result = worksheet.evaluate(stated, RUNS)
    for span in result.money.by_volume:
        for edge in filter(None, (span.start, span.to)):
            bills = {
                name: arm.term.bill.value for name, arm in result.at(volume=edge, brief=True).arms.items()
            }
            assert bills[span.arm] == pytest.approx(min(bills.values()), rel=1e-6, abs=1e-6 * edge * 12)


def test_trying_other_values_measures_once_and_gives_a_draft(monkeypatch):
    result = evaluate(RIVALS, PILOT)
    written = evaluate(RIVALS.replace("3000", "500").replace("cost: 6", "cost: 9"), PILOT)
    monkeypatch.setattr(study, "measure", None)
    tried = result.at(volume=500).at(failure_cost="$9")
    assert (tried.arms, tried.money, tried.verdict) == (written.arms, written.money, written.verdict)
    assert (tried.what_if, tried.draft) == ({"volume": 500, "failure_cost": 9}, True)
    assert tried.at(volume=3000, failure_cost=6) == result


def test_another_volume_keeps_the_shape_of_a_list():
    ranking = compare(sheet("tasks_per_month: [100, 300]", a=per_task(1)), PILOT, volume=50)
    assert ranking.arms["a"].term.monthly_tasks == [25, 75]


@pytest.mark.parametrize(
    "tried", [{"volume": 0}, {"volume": 1.5}, {"failure_cost": -1}, {"failure_cost": "€5"}]
)
def test_a_bad_value_to_try_is_refused(tried):
    with pytest.raises(worksheet.WorksheetError):
        compare(RIVALS, PILOT, **tried)


@pytest.mark.parametrize("page", ["sign-off", "offers"])
def test_a_page_at_other_values_verifies_and_changes_no_lock(tmp_path, page):
    path = tmp_path / "w.yaml"
    path.write_text(sheet("tasks_per_month: [100, 301]", "failure_cost: 6", "runs: r.csv", a=per_task(1)))
    PILOT.to_csv(tmp_path / "r.csv", index=False)
    worksheet.plan(path, lock=True)
    shown = worksheet.render(path, tmp_path / "p.html", page=page, volume=70, failure_cost=8)
    worksheet.render(path, tmp_path / "q.html", page=page)
    assert (shown.draft, shown.lock.changes) == (True, [])
    assert worksheet.verify(tmp_path / "p.html") == worksheet.verify(tmp_path / "q.html") == []


@pytest.mark.parametrize(
    ("contract", "tasks"),
    [
        ("yearly pool, just overrun", 50),
        ("yearly pool, well overrun", 50),
        ("a billed count of only 30 tasks", 300),
    ],
)
def test_intervals_cover_under_a_contract(contract, tasks):
    assert min(deal_coverage(contract, tasks, 100).values()) >= 0.92
