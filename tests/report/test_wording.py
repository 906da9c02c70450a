"""What the pages say. Markdown holds every note whole, so it stands in for all three forms."""

import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from worksheet.present.cells import gain_cell, in_words, money_cell, rate_cell, rate_places, total_cell

import worksheet
from tests.making import evaluate, systems
from tests.report.made_up import make_arm, make_plan, make_ranking, make_result, make_sheet, names
from worksheet.findings import finding
from worksheet.pages.writing import render_page
from worksheet.schema.result import Change, Estimate, LockStatus

ARMS = ["one", "two"]


def said(sheet=None, result=None):
    page = render_page(sheet or make_sheet(ARMS), result or make_result(ARMS), form="md")
    return page.decode().replace("\\", "").replace("**", "")


def with_second(make=make_result, **changes):
    result = make(ARMS)
    result.arms["two"] = make_arm(1, 2, **changes)
    return result


def row(page, label):
    return (
        next(line for line in page.splitlines() if line.startswith(f"| {label}")).strip("| ").split(" | ")[1:]
    )


@pytest.mark.parametrize(
    ("decision", "verdict", "expected"),
    [
        (
            {},
            {},
            "Decision: two. It follows the evidence. At 50,000 tasks a month, the charge is about $1,200.",
        ),
        ({}, {"status": "close-call"}, "It leads, but not for certain."),
        ({"choice": "one"}, {"status": "close-call", "signable": ARMS}, "cannot separate it from two"),
        ({"choice": "one"}, {}, "does not support this choice"),
        ({"choice": "one", "override": "Contract"}, {"overridden": True}, "The reason given: Contract."),
        ({"choice": "further-evaluation"}, {}, "No arm is adopted yet, though the evidence supports two."),
        ({"choice": None}, {}, "No decision yet."),
        ({}, {"status": "trade-off", "arm": None}, "the evidence recommends no arm"),
    ],
)
def test_the_decision_is_held_against_the_verdict(decision, verdict, expected):
    result = make_result(ARMS)
    result.verdict = result.verdict.model_copy(update=verdict)
    assert expected in said(make_sheet(ARMS, decision=decision), result)


def test_a_diagnostic_has_no_delivered_figures_and_cannot_be_chosen():
    page = said(
        result=with_second(
            deployable=False, rule="oracle", delivered=None, charge_per_pass=None, outcomes=None
        )
    )
    assert row(page, "Tasks that get")[1] == row(page, "Charge per passing")[1] == "–"
    assert "diagnostic only" in page
    assert "cannot be signed" in page
    assert "a month" not in page


def test_what_is_unknown_is_never_zero():
    unknown = dict.fromkeys(["charge", "charge_per_pass", "charge_per_task", "total_cost"])
    page = said(result=with_second(**unknown, usage={}, seconds={}, charge_unknown="No `cost` column."))
    for label in ("Charge per passing", "Total cost", "Whole charge", "95% of tasks", "Tokens"):
        assert row(page, label)[1] == "not established"
    assert "No charge for two: No “cost” column." in page


def test_no_passes_have_only_a_least_charge():
    outcomes = {"passed": 0, "over_limit": 0, "failed": 400, "abstained": 0}
    result = with_second(outcomes=outcomes, charge_per_pass=Estimate(value=None, low=2.5))
    assert row(said(result=result), "Charge per passing")[1] == "no passes ($2.50 or more)"


def test_a_limit_that_could_not_be_applied_marks_the_delivered_rate():
    page = said(result=with_second(limits={"max_seconds": "unclear"}))
    assert ["before the time limit" in cell for cell in row(page, "Tasks that get")] == [False, True]
    many = make_result(names(5))
    many.arms["arm-5"].limits["max_charge_per_task"] = "unclear"
    page = said(make_sheet(names(5)), many)
    assert (page.count("%*"), "85.0%*" in page, "* Counted before the charge limit" in page) == (
        1,
        True,
        True,
    )


def test_assumed_figures_say_so_wherever_they_appear():
    page = said(result=make_plan(ARMS))
    for label in ("Tasks that get", "Charge per passing", "Total cost"):
        one, two = row(page, label)
        assert (one.endswith("assumed)"), two.endswith("assumed, optimistic)")) == (True, True)


def test_a_person_is_never_called_a_model_and_label_access_is_stated():
    selector = {"rule": "recorded", "by": "human", "label_access": "production"}
    page = said(make_sheet(ARMS, arms={"two": {"n": 2, "selector": selector}}))
    assert "a person’s pick of 2" in page
    assert "A person selects, and sees the grading check, which the live system also has." in page
    assert "model selects" not in page


@pytest.mark.parametrize(
    ("metric", "value", "expected"),
    [
        ("oracle", 0.97, "97% as an oracle rate"),
        ("elo", 1310, "an Elo rating of 1310"),
        ("mean-score", 0.8, "a mean score of 0.8, which is not a pass rate"),
        ("net-improvement", 12, "a net improvement of 12"),
        ("delivered", 0.91, "91% as the delivered rate. Measured here: 85.0%."),
    ],
)
def test_a_claim_is_named_for_what_it_is(metric, value, expected):
    assert expected in said(make_sheet(ARMS, arms={"two": {"claim": {"metric": metric, "value": value}}}))


def test_what_the_figures_rest_on_is_disclosed():
    sheet = make_sheet(
        ARMS, runs={"path": "r.csv", "fill": {"cost": "0.01"}}, uncertainty={"public_tasks": True}
    )
    grading = {"cost": 1, "usage": {}, "models": ["judge-1"]}
    result = with_second(
        sampled=True, missing_tasks=3, grading=grading, repeats={"rates": [0.8, 0.9], "unstable": 0.25}
    )
    change = Change(key="budget.min_success", old="0.9", new="0.8")
    result.lock = LockStatus(date=datetime.date(2027, 1, 2), data_existed=True, records=1, changes=[change])
    disclosures = [
        "Assumed where the data is blank: cost = 0.01.",
        "a model may have trained on them",
        "For two, a sample of draws stands in",
        "count as failed: 3 in two",
        "Grading by judge-1",
        "timeout (11) in one and two",
        "delivered 80.0% to 90.0%; 25% of tasks changed outcome",
        "Same conditions: prompt v3.",
        "Conditions differ. one: model alder-0. two: model alder-1.",
        "Locked on 2027-01-02, when run data already existed.",
        "budget.min_success was “0.9”, now “0.8”.",
        "Lowest total cost, limits aside: one if a failure costs under $0.290, and two above that.",
    ]
    assert [text for text in disclosures if text not in said(sheet, result)] == []
    assert [text for text in disclosures[:5] if text in said()] == []


def test_a_disputed_claim_is_stated_once_and_keeps_its_source():
    sheet = make_sheet(
        ARMS, arms={"two": {"claim": {"metric": "delivered", "value": 0.93, "source": "Deck"}}}
    )
    page = said(sheet, make_result(ARMS, findings=[finding("claim-differs", "`two` claims 93%.")]))
    assert (page.count("93%"), "Source of the claim for two: Deck." in page) == (1, True)


@pytest.mark.parametrize("make", [make_result, make_ranking])
def test_a_derived_arm_is_marked_and_glossed(make):
    page = said(result=make(ARMS))
    assert any("derived" in line for line in page.splitlines() if line.startswith("|"))
    assert "A derived arm is averaged" in page


def test_an_arm_with_nothing_assumed_has_no_empty_note():
    assert "Assumed for" not in said(make_sheet(ARMS, arms={"one": {"assume": {}}}), make_plan(ARMS))


def test_the_offers_page_asks_for_nothing_that_only_a_signature_needs():
    findings = [finding("incomplete", "Fill in `title`."), finding("label-leak", "It sees the answers.")]
    page = said(result=make_ranking(ARMS, findings=findings))
    assert ("Fill in" in page, "It sees the answers." in page) == (False, True)


def test_bayes_needs_grades_a_rubric_or_a_prior_to_earn_its_room():
    bayes = {"mu": 0.63, "sigma": 0.01, "low": 0.61, "high": 0.65, "attempts": 2}
    assert "Bayes@N" not in said(result=with_second(bayes=bayes))
    assert "Bayes@N: two 0.63 (0.61–0.65)" in said(
        result=with_second(bayes=bayes, mean_score=Estimate(value=0.7))
    )


def test_a_draft_lists_its_blockers_and_cannot_be_approved():
    page = said(result=make_result(ARMS, findings=[finding("incomplete", "Fill in `title`.")]))
    assert ("Draft" in page, "Fill in “title”." in page, "Budget owner" in page) == (True, True, False)
    assert ("Draft" in said(), "Budget owner" in said()) == (False, True)


def test_a_bill_can_be_recomputed_from_the_page():
    item = {
        "name": "GPU",
        "quantity": 9,
        "billed": 2_628_000,
        "price": 1500,
        "per": 1_314_000,
        "exchange": 1.1,
    }
    ranking = with_second(make_ranking, bill=[item | {"amount": 3300, "internal": False}])
    sheet = make_sheet(ARMS, arms={"two": {"offer": "gpu"}}, offers={"gpu": {"currency": "EUR"}})
    assert "GPU: 2,628,000 × €1,500 per 1,314,000 × 1.1 = $3,300.00" in said(sheet, ranking)


def test_digits_follow_the_interval():
    wide, narrow = Estimate(value=0.5, low=0.2366, high=0.7634), Estimate(value=0.85, low=0.8117, high=0.8817)
    assert in_words(rate_cell(wide, rate_places([wide]))) == "50% (24–76)"
    assert in_words(rate_cell(narrow, rate_places([narrow]))) == "85.0% (81.2–88.2)"
    assert (
        in_words(money_cell(Estimate(value=0.06588, low=0.063, high=0.0694), "USD"))
        == "$0.0659 ($0.0630–0.0694)"
    )
    assert in_words(money_cell(Estimate(value=0.06588, low=0.04, high=0.11), "EUR")) == "€0.066 (€0.040–0.11)"
    assert in_words(total_cell(Estimate(value=0.986, low=0.853, high=1.14), "USD")) == "$0.99 ($0.85–1.14)"
    assert money_cell(Estimate(value=17_142_857, low=1.6e7, high=1.8e7), "USD").text == "$17,100,000"


@settings(derandomize=True, max_examples=60)
@given(miss=st.floats(1e-5, 0.02), sign=st.sampled_from([-1, 1]), places=st.sampled_from([0, 1]))
def test_a_printed_end_lies_on_the_same_side_of_its_limit_as_the_true_one(miss, sign, places):
    rate = rate_cell(Estimate(value=0.9, low=0.8 + sign * miss, high=0.95), places, 0.8)
    charge = money_cell(Estimate(value=0.05, low=0.04, high=0.1 + sign * miss), "USD", Decimal("0.1"))
    gain = gain_cell(Estimate(value=0.1, low=sign * miss, high=0.2), places)
    assert sign * (float(rate.aside.split("–")[0]) - 80) > 0
    assert sign * (float(charge.aside.split("–")[1]) - 0.1) > 0
    assert sign * float(gain.aside.split()[0].replace("−", "-")) > 0


def test_claims_about_every_arm_leave_none_out_unsaid(tmp_path):
    sheet = """
        arms:
          a: {system: a, conditions: {model: alder}, offer: once}
          b: {system: b, conditions: {model: alder}}
          c: {system: c}
        offers: {once: {lines: [{each: batch, price: 10}]}}
        workflow: {tasks_per_month: 50000}
        decision: {choice: a}"""
    runs = systems(a=(60, 0.1), b=(59, 0.1), c=(100, None))
    worksheet.render(evaluate(sheet, runs), tmp_path / "page.md")
    text = (tmp_path / "page.md").read_text(encoding="utf-8")
    assert "Conditions, where stated:" in text and "of the arms with a measured charge" in text
    assert "a month" not in text
