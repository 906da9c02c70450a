"""Headers as teams write them need no keys, unless they leave a doubt. All data is made up."""

import pytest

from tests.runs.reading import numbers, refusal, table_of, texts


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        ("No.,Correct (1/0)", 1, 0),
        ("Test #,Resolved (Y/N)", "Y", "N"),
        ("nodeid,outcome", "passed", "failed"),
        ("file_name,answer_correct", True, False),
        ("conversation_id,judge_verdict", "correct", "incorrect"),
        ("idx,grade", "CORRECT", "INCORRECT"),
        ("Email ID,Evaluation", "PASS", "FAIL"),
        ("name,Result", "✅ Pass", "❌ Fail"),
    ],
)
def test_a_table_with_one_reading(tmp_path, header, yes, no):
    table = table_of(tmp_path, f"{header}\na,{yes}\nb,{no}\nc,{yes}\n")
    assert (texts(table, "task"), numbers(table, "passed")) == (list("abc"), [1, 0, 1])


def test_an_id_that_each_system_has_once_names_the_task(tmp_path):
    table = table_of(tmp_path, "invoice_id,model,correct\na,x,1\nb,x,0\na,y,1\nb,y,1\n")
    assert (texts(table, "task"), table.systems) == (list("abab"), ["x", "y"])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("idx,puzzle,correct", lambda n: f"{n},p{n % 4},1"),  # five attempts at four puzzles
        ("idx,model,correct", lambda n: f"{n},m{n % 2},1"),
        ("request_id,correct", lambda n: f"r{n},1"),
        ("invoice_id,correct", lambda n: f"i{n // 3},1"),  # perhaps a row for each field
        ("task,format_correct", lambda n: f"{n},1"),
        ("task,answer_correct,safety_score", lambda n: f"{n},1,{n}"),
        ("task,success,score", lambda n: f"{n},{n > 3},{(n > 3) * n / 20}"),  # calls that broke score 0
    ],
)
def test_a_table_that_leaves_a_doubt_is_asked_about(tmp_path, header, row):
    assert refusal(tmp_path, "\n".join([header, *map(row, range(20))])).suggested


def test_a_success_that_is_its_score_against_a_pass_mark_is_the_verdict(tmp_path):
    rows = (f"{n},{n >= 15},{n / 20}" for n in range(20))
    assert sum(numbers(table_of(tmp_path, "\n".join(["task,success,score", *rows])), "passed")) == 5
