"""What the pages disclose. Markdown holds every note whole, so it stands in for all three forms."""

import datetime

import pytest

import worksheet
from tests.making import EXAMPLES
from tests.pages.made_up import make_arm, make_plan, make_ranking, make_result, make_sheet, names
from tests.present.reading import appendix_of, row, said
from worksheet.findings import finding
from worksheet.present.nouns import Noun
from worksheet.schema.result import Change, Estimate, Holdout, LeftOut, LockStatus, ReadAs

ARMS = ["one", "two"]


def page(sheet=None, result=None):
    return said(sheet or make_sheet(ARMS), result or make_result(ARMS))


def with_second(make=make_result, **changes):
    result = make(ARMS)
    result.arms["two"] = make_arm(1, 2, **changes)
    return result


def test_an_option_that_cannot_be_deployed_has_no_delivered_figures_and_cannot_be_chosen():
    absent = dict.fromkeys(["delivered", "charge_per_pass", "outcomes", "term"])
    text = page(result=with_second(deployable=False, rule="oracle", **absent))
    assert row(text, "Tasks that pass")[1] == row(text, "Charge per pass")[1] == "–"
    assert "two cannot be approved" in text and "cannot be deployed" in text
    assert "could be" not in text


def test_what_is_unknown_is_never_zero():
    unknown = dict.fromkeys(["charge", "charge_per_pass", "charge_per_task", "total_cost", "term"])
    text = page(result=with_second(**unknown, usage={}, seconds={}, charge_unknown="No `cost` column."))
    for label in ("Charge per pass", "Bill", "All-in cost", "95% done", "Tokens"):
        assert row(text, label)[1] == "not established"
    assert "No charge for two: No “cost” column." in text
    assert "Cost: not established" in text


def test_no_passes_have_only_a_least_charge():
    none = Estimate(value=0, low=0, high=0.01)
    result = with_second(delivered=none, charge_per_pass=Estimate(value=None, low=2.5))
    assert row(page(result=result), "Charge per pass")[1] == "no passes ($2.50 or more)"


def test_a_limit_that_could_not_be_applied_marks_the_delivered_rate():
    text = page(result=with_second(limits={"max_seconds": "unclear"}))
    assert ["before the time limit" in cell for cell in row(text, "Tasks that pass")] == [False, True]
    many = make_result(names(6))
    many.arms["arm-6"].limits["max_charge_per_task"] = "unclear"
    assert "before the charge limit" in row(page(make_sheet(names(6)), many), "arm-6")[0]


def test_assumed_figures_say_so_wherever_they_appear():
    text = page(result=make_plan(ARMS))
    for label in ("Tasks that pass", "Charge per pass", "All-in cost"):
        one, two = row(text, label)
        assert (one.endswith("assumed)"), two.endswith("assumed, optimistic)")) == (True, True)


def test_a_person_is_never_called_a_model_and_label_access_is_stated():
    selector = {"rule": "recorded", "by": "human", "label_access": "production"}
    text = page(make_sheet(ARMS, arms={"two": {"n": 2, "selector": selector}}))
    assert "a person’s pick of 2" in text
    assert "A person selects with the grading check, which the live system also has." in text
    assert "model selects" not in text


def test_a_selector_that_prefers_a_low_score_is_not_said_to_take_the_top_one():
    selector = {"rule": "highest-score", "prefer": "low", "threshold": 3}
    text = page(make_sheet(ARMS, arms={"two": {"n": 2, "selector": selector}}))
    assert "the lowest score is returned if it scores 3 or less" in text and "top score" not in text


@pytest.mark.parametrize(
    ("metric", "value", "expected"),
    [
        ("oracle", 0.97, "97% as an oracle rate"),
        ("elo", 1310, "an Elo rating of 1310"),
        ("mean-score", 0.8, "a mean score of 0.8, which is not a pass rate"),
        ("net-improvement", 12, "a net improvement of 12"),
        ("delivered", 0.91, "two claims 91%; measured 85%."),
    ],
)
def test_a_claim_is_named_for_what_it_is(metric, value, expected):
    assert expected in page(make_sheet(ARMS, arms={"two": {"claim": {"metric": metric, "value": value}}}))


def test_what_the_figures_rest_on_is_on_the_page():
    sheet = make_sheet(
        ARMS, runs={"path": "r.csv", "fill": {"cost": "0.01"}}, uncertainty={"public_tasks": True}
    )
    result = with_second(missing_tasks=3)
    result.read_as = [
        ReadAs(key="where", text="Only rows where lang is en."),
        ReadAs(key="scorer", text="By f1."),
    ]
    result.left_out = [LeftOut(what="other languages", why="where: {lang: en}", rows=15, charge=30)]
    result.holdout = Holdout(share=0.5, tasks=400, tuning_tasks=390)
    result.lock = LockStatus(date=datetime.date(2027, 1, 2), data_existed=True, records=1, changes=[])
    disclosures = [
        "Assumed where blank: cost = 0.01.",
        "a model may have trained on them",
        "count as failed: 3 for two",
        "Only rows where lang is en.",
        "By f1.",
        "Left out: other languages (15 rows, $30.00, where: {lang: en}).",
        "these 400 alone; 390 tasks were kept for tuning",
        "was locked on 2027-01-02, when run data already existed. Unchanged since.",
    ]
    assert [text for text in disclosures if text not in page(sheet, result)] == []
    assert [text for text in disclosures if text in page()] == []


def test_the_analysts_detail_is_in_the_appendix_and_not_on_the_page():
    grading = {"cost": 1, "usage": {}, "models": ["judge-1"]}
    repeats = {"rates": [0.8, 0.9], "unstable": 0.25}
    result = with_second(sampled=True, grading=grading, repeats=repeats, mean_position=1.5)
    details = [
        "sample of draws stands in",
        "Grading by judge-1",
        "one and two are counted and charged: timeout (11)",
        "delivers 80.0% to 90.0%; 25% of outcomes change",
        "Conditions differ. one: model alder-0. two: model alder-1.",
        "one are averaged from a run with more attempts",
        "70–320–10",
        "+52",
        "Mean position",
    ]
    assert [text for text in details if text not in appendix_of(make_sheet(ARMS), result)] == []
    assert [text for text in details if text in page(result=result)] == []


@pytest.mark.parametrize(
    ("grader", "audited", "expected"),
    [
        (None, False, "Graded by: Field-by-field check, version 3. The grader was not checked."),
        ("code", False, "Graded by code: Field-by-field check, version 3.\n"),
        (
            "model",
            False,
            "Graded by an AI model: Field-by-field check, version 3. The grader was not checked.",
        ),
        (
            "model",
            True,
            "People checked the grader and found it wrong on 7 of 90 answers; the figures allow for that, "
            "assuming that each was drawn at random and really checked.",
        ),
    ],
)
def test_the_page_says_who_graded_and_whether_that_was_checked(grader, audited, expected):
    audit = {
        "answers": 90,
        "wrong": 7,
        "by_grader": {"value": 0.9},
        "false_passes": None,
        "false_fails": None,
    }
    result = with_second(audit=audit if audited else None)
    result.grader = grader
    text = page(result=result)
    assert expected in text
    assert ("Oracle (any attempt passes; on the grader’s word)" in text) == audited


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("budget.min_success", "0.9", "0.8")], "The success needed went from 90% to 80%."),
        ([("budget.failure_cost", None, "6")], "The cost of a failure was set to $6."),
        ([("arms.gpt-4.1.n", "4", "8")], "The option gpt-4.1’s attempts went from 4 to 8."),
        (
            [("offers.z.lines.1.price", "48000", "52000")],
            "The offer z’s line 1 price went from 48,000 to 52,000.",
        ),
        ([("arms.x.n", None, "1"), ("arms.x.offer", None, "z")], "Since then: The option x was added.\n"),
        ([("success.criterion", "Right", None)], "The success rule, “Right”, was removed."),
    ],
)
def test_changes_since_the_lock_are_in_words(changes, expected):
    changed = [Change(key=key, old=old, new=new) for key, old, new in changes]
    lock = LockStatus(date=datetime.date(2027, 1, 2), data_existed=False, records=1, changes=changed)
    assert expected in page(result=make_result(ARMS, lock=lock))


def test_a_disputed_claim_is_stated_once_and_keeps_its_source_in_the_appendix():
    sheet = make_sheet(
        ARMS, arms={"two": {"claim": {"metric": "delivered", "value": 0.93, "source": "Deck"}}}
    )
    result = make_result(ARMS, findings=[finding("claim-differs", "`two` claims 93%.", arm="two")])
    assert page(sheet, result).count("93%") == 1
    assert "two claims 93% (Deck)" in appendix_of(sheet, result)


def test_an_option_with_nothing_assumed_has_no_empty_note():
    assert "Assumed for" not in page(make_sheet(ARMS, arms={"one": {"assume": {}}}), make_plan(ARMS))


def test_the_offers_page_asks_for_nothing_that_only_a_signature_needs():
    findings = [finding("incomplete", "Fill in `title`."), finding("label-leak", "It sees the answers.")]
    text = page(result=make_ranking(ARMS, findings=findings))
    assert ("Fill in" in text, "It sees the answers." in text) == (False, True)


def test_bayes_needs_grades_a_rubric_or_a_prior_to_earn_its_room():
    bayes = {"mu": 0.63, "sigma": 0.01, "low": 0.61, "high": 0.65, "attempts": 2}
    assert "Bayes@N" not in appendix_of(make_sheet(ARMS), with_second(bayes=bayes))
    graded = with_second(bayes=bayes, mean_score=Estimate(value=0.7))
    assert "0.630 (0.610–0.650)" in appendix_of(make_sheet(ARMS), graded)


def test_a_draft_lists_its_blockers_with_remedies_and_a_warning_gives_only_its_cause():
    findings = [
        finding("incomplete", "It has no title.", remedy="Fill in `title`."),
        finding("few-tasks", "There are few.", remedy="Run more."),
    ]
    text = page(result=make_result(ARMS, findings=findings))
    assert [words in text for words in ("Draft", "Fill in “title”.", "There are few.")] == [True] * 3
    assert [words in text for words in ("Budget owner", "Approve two", "Run more.")] == [False] * 3
    assert ("Draft" in page(), "Budget owner" in page()) == (False, True)


def test_a_bill_can_be_recomputed_from_its_table():
    item = {
        "name": "GPU",
        "quantity": 9,
        "billed": 2_628_000,
        "price": 1500,
        "per": 1_314_000,
        "exchange": 1.1,
    }
    ranking = with_second(make_ranking, term=None, bill=[item | {"amount": 3300, "internal": False}])
    sheet = make_sheet(ARMS, arms={"two": {"offer": "gpu"}}, offers={"gpu": {"currency": "EUR"}})
    assert "GPU 9 2,628,000 €1,500 per 1,314,000 × 1.1 $3,300.00" in appendix_of(sheet, ranking)


@pytest.mark.parametrize(
    "words", ["ticket tickets", "query queries", "essay essays", "search searches", "diagnosis diagnoses"]
)
def test_the_users_word_for_a_task_has_its_plural(words):
    one, many = words.split()
    assert (Noun(one).count(1), Noun(f"legal {one}").count(2000)) == (f"1 {one}", f"2,000 legal {many}")


def test_offers_are_compared_in_the_worksheets_own_word_for_a_task():
    ranking = worksheet.compare(EXAMPLES / "vendors" / "worksheet.yaml")
    said = " ".join(f"{pair.summary} {pair.breadth}" for pair in ranking.head_to_head)
    assert ranking.sheet.stated.workflow.task_name in said
    assert "task" not in said
