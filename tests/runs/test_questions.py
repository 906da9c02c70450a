"""One id must stand for one question, in whichever tables it appears. All data is made up."""

import pytest

import worksheet
from tests.runs.reading import numbers, refusal, save, table_of

ASKED = ["What is 2 + 2?", "Name the capital of Peru", "Who wrote Emma?"]
APART = "arms: {a: {runs: a.csv}, b: {runs: b.csv}}"
TOGETHER = "runs: [{path: a.csv}, {path: b.csv}]\narms: {a: {system: a}, b: {system: b}}"


def rows(header, questions):
    return header + "".join(f"\n{task},{question},1" for task, question in enumerate(questions))


def compared(folder, sheet, second, first=ASKED, column="question"):
    save(folder, "a.csv", rows(f"task,{column},passed", first))
    save(folder, "b.csv", rows(f"task,{column},passed", second))
    return worksheet.evaluate(worksheet.load(folder / save(folder, "w.yaml", sheet)))


@pytest.mark.parametrize("sheet", [APART, TOGETHER])
def test_arms_are_not_paired_on_shuffled_questions(tmp_path, sheet):
    with pytest.raises(worksheet.WorksheetError) as caught:
        compared(tmp_path, sheet, [ASKED[0], ASKED[2], ASKED[1]])
    (found,) = caught.value.findings
    assert (found.code, found.line) == ("task-mismatch", 3)


@pytest.mark.parametrize("sheet", [APART, TOGETHER])
def test_another_export_of_the_same_questions_is_paired(tmp_path, sheet):
    retyped = ["what is 2+2", "Be brief. Name the capital of Peru", "Who wrote E..."]
    assert compared(tmp_path, sheet, retyped).comparisons["b"].ties == 3


def test_remarks_under_problem_are_no_questions(tmp_path):
    result = compared(tmp_path, APART, ["rude", "", ""], first=["slow", "", ""], column="problem")
    assert result.comparisons["b"].ties == 3


def test_verdicts_on_other_questions_are_not_joined(tmp_path):
    runs, join = rows("task,question,cost", ASKED), {"path": "grades.csv", "by": "task"}
    save(tmp_path, "grades.csv", rows("task,question,passed", ASKED))
    assert numbers(table_of(tmp_path, runs, join=join), "passed") == [1, 1, 1]
    save(tmp_path, "grades.csv", rows("task,question,passed", ASKED[::-1]))
    assert refusal(tmp_path, runs, join=join).code == "join-mismatch"
