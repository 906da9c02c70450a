"""Headers as teams write them need no keys, unless they leave a doubt. All data is made up."""

import pytest

from tests.runs.reading import numbers, refusal, table_of, texts, warnings


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        ("Correct (1/0)", 1, 0),
        ("Resolved (Y/N)", "Y", "N"),
        ("outcome", "passed", "failed"),
        ("answer_correct", True, False),
        ("judge_verdict", "correct", "incorrect"),
        ("grade", "CORRECT", "INCORRECT"),
        ("Evaluation", "PASS", "FAIL"),
        ("Result", "✅ Pass", "❌ Fail"),
    ],
)
def test_a_table_with_one_reading(tmp_path, header, yes, no):
    table = table_of(tmp_path, f"task,{header}\na,{yes}\nb,{no}\nc,{yes}\n")
    assert (texts(table, "task"), numbers(table, "passed")) == (list("abc"), [1, 0, 1])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("idx,puzzle,correct", lambda n: f"{n},p{n % 4},1"),  # five attempts at four puzzles
        ("idx,model,correct", lambda n: f"{n},m{n % 2},1"),
        ("request_id,correct", lambda n: f"r{n},1"),
        ("invoice_id,correct", lambda n: f"i{n // 3},1"),  # perhaps a row for each field
        ("No.,Bot,correct", lambda n: f"{n},{'ab'[n % 2]},1"),  # two systems, with a number for each row
        ("file_name,correct", lambda n: f"q{n // 2}_run{n % 2}.json,1"),
        ("task,success,f1", lambda n: f"{n},{n > 1},{n * 7 % 20 / 20}"),
        ("task,format_correct", lambda n: f"{n},1"),
        ("task,answer_correct,safety_score", lambda n: f"{n},1,{n}"),
        ("task,success,score", lambda n: f"{n},{n > 3},{(n > 3) * n / 20}"),  # calls that broke score 0
        ("task,success,score", lambda n: f"{n},{n > 3},{n / 100 + (n > 3) / 2}"),  # or far below the rest
        ("task,success,response", lambda n: f"{n},{n > 3},{'text' * (n > 3)}"),
        ("task,answer_correct,hallucinated", lambda n: f"{n},1,{n % 2}"),
        ("task,evaluation,judge_score", lambda n: f"{n},PASS,{n % 5}"),
        ("task,Model answer (Y/N),Correct (Y/N)", lambda n: f"{n},{'YN'[n % 2]},{'YN'[n > 5]}"),
        ("task,Pass/Fail (0/1)", lambda n: f"{n},{n % 2}"),
        ("idx,email,correct", lambda n: f"{n},about {n},1"),  # the next file may be in another order
        ("No.,Invoice,correct", lambda n: f"{n},{1000 + n % 11},1"),
        ("No.,invoice_id,correct", lambda n: f"{n},i{n % 19},1"),  # one was tried again
        ("No.,Document,correct", lambda n: f"{n},{f'd{n}' * (n % 2 == 0)},1"),  # named on its first row alone
    ],
)
def test_a_table_that_leaves_a_doubt_is_asked_about(tmp_path, header, row):
    assert refusal(tmp_path, "\n".join([header, *map(row, range(20))])).suggested


def test_a_success_that_is_its_score_against_a_pass_mark_is_the_verdict(tmp_path):
    rows = (f"{n},{n >= 15},{n / 20}" for n in range(20))
    assert sum(numbers(table_of(tmp_path, "\n".join(["task,success,score", *rows])), "passed")) == 5


def rows_under(header, row, count=20):
    return "\n".join([header, *map(row, range(count))])


@pytest.mark.parametrize(
    "names",
    [
        "final_verdict,label",
        "judge_verdict,gold",
        "verdict,ground_truth",
        "grade,expected",
        "result,actual",
        "Result (Pass/Fail),Expected (Pass/Fail)",
    ],
)
def test_an_answer_beside_its_key_is_no_verdict(tmp_path, names):
    words = ("pass", "fail")
    found = refusal(tmp_path, rows_under(f"task,{names}", lambda n: f"{n},{words[n % 2]},{words[n % 3 > 0]}"))
    assert "neither is a verdict" in found.cause


@pytest.mark.parametrize("others", ["expected,prediction", "status,human_verdict"])
def test_what_is_no_rival_leaves_a_grade_the_verdict(tmp_path, others):
    content = rows_under(f"task,grade,{others}", lambda n: f"{n},{'pass' if n % 4 else 'fail'},success,yes")
    assert sum(numbers(table_of(tmp_path, content), "passed")) == 15


def test_a_success_that_says_that_the_call_returned_is_asked_about(tmp_path):
    content = "task,success,hallucinated\na,true,no\nb,true,yes\nc,false,\nd,true,no\n"
    assert "only that the call returned" in refusal(tmp_path, content).cause
    table = table_of(tmp_path, content, pass_when={"hallucinated": False}, abstain_when={"success": False})
    assert numbers(table, "passed").count(1) == 2


def test_a_legend_hides_neither_abstentions_nor_an_audit(tmp_path):
    table = table_of(tmp_path, "task,Passed (Y/N),Abstained (Y/N),Audited (Y/N)\na,Y,N,Y\nb,N,Y,N\n")
    assert numbers(table, "abstained") == [0, 1]
    assert "Audited (Y/N)" in warnings(table, "unaccounted")


@pytest.mark.parametrize("name", ["Model cost", "AI cost", "Cost (%)"])
def test_what_may_be_a_price_or_a_share_is_not_charged(tmp_path, name):
    assert not table_of(tmp_path, f"task,passed,{name}\na,1,2.5\nb,0,2.5\n").has("cost")
