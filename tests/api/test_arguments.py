"""Run data in each form that the functions take, and the sentences for any other."""

from pathlib import Path

import pandas as pd
import pytest

import worksheet

OLD = pd.DataFrame({"item": list("abcd"), "passed": [1, 0, 0, 0], "cost": 1})
NEW = OLD.assign(passed=[1, 1, 1, 0])
TEXT = """
runs: {path: old.csv, columns: {task: item}}
arms:
  first: {}
  second: {runs: {path: old.csv, columns: {task: item}, sampling: ordered}}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sheet").mkdir()
    Path("sheet/w.yaml").write_text(TEXT)
    OLD.to_csv("sheet/old.csv", index=False)
    NEW.to_csv("new.csv", index=False)


def rates(result):
    return result.table()["delivered"].tolist()


@pytest.mark.parametrize(
    "runs", [NEW, "new.csv", Path("new.csv"), ["new.csv"]], ids=["frame", "str", "path", "list"]
)
def test_runs_stands_in_for_the_default_data_in_every_function(runs):
    for function in (worksheet.evaluate, worksheet.compare):
        assert rates(function("sheet/w.yaml", runs)) == [0.75, 0.75]
    assert rates(worksheet.sweep("sheet/w.yaml", "first", runs)) == [0.75]
    assert worksheet.plan("sheet/w.yaml", runs).arms["first"].pass_at_1.value == 0.75
    assert rates(worksheet.render("sheet/w.yaml", "page.html", runs)) == [0.75, 0.75]
    assert worksheet.verify("page.html", "sheet/w.yaml", runs) == []
    assert worksheet.verify("page.html", "sheet/w.yaml") != []


@pytest.mark.parametrize("runs", [NEW, "new.csv"], ids=["frame", "path"])
def test_one_arm_has_data_of_its_own(runs):
    assert rates(worksheet.evaluate("sheet/w.yaml", {"first": runs})) == [0.75, 0.25]
    keys = {"columns": {"task": "item"}}
    stated = {"runs": {"path": OLD, **keys}, "arms": {"a": {}, "b": {"runs": {"path": runs, **keys}}}}
    assert rates(worksheet.evaluate(stated)) == [0.25, 0.75]


def test_the_table_has_a_row_for_each_arm_and_nan_for_what_is_unknown():
    frame = NEW.rename(columns={"item": "task"})
    result = worksheet.evaluate({"arms": {"a": {"runs": frame}, "b": {"runs": frame.drop(columns="cost")}}})
    table = result.table()
    assert (table.index.name, table.index.tolist()) == ("arm", ["a", "b"])
    assert table.loc["a", "charge_per_pass"] == pytest.approx(4 / 3)
    assert table.loc["a", "delivered_low"] == result.arms["a"].delivered.low
    assert pd.isna(table.loc["b", "charge_per_pass"])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: worksheet.evaluate(NEW), "call `quick_look`"),
        (lambda: worksheet.evaluate(None), "`source` cannot be of type `NoneType`"),
        (lambda: worksheet.evaluate("sheet/w.yaml", NEW.to_dict("records")), "one pandas DataFrame"),
        (lambda: worksheet.evaluate("sheet/w.yaml", NEW["passed"]), "pandas.Series"),
        (lambda: worksheet.evaluate("sheet/w.yaml", {"frist": NEW}), "Did you mean `first`"),
        (lambda: worksheet.evaluate("sheet/w.yaml", []), "empty list"),
        (lambda: worksheet.evaluate("sheet/w.yaml", progress=True), "a function"),
        (lambda: worksheet.evaluate({"arms": {"a": {}}, "runs": [NEW, OLD]}), "take a DataFrame"),
        (lambda: worksheet.quick_look(7), "`runs` cannot be of type `int`"),
        (lambda: worksheet.read_runs("new.csv", colums={}), "Did you mean `columns`"),
        (lambda: worksheet.read_runs("new.csv", join=OLD), "take a DataFrame"),
        (lambda: worksheet.sweep("sheet/w.yaml", NEW), "an arm's name"),
        (lambda: worksheet.compare("sheet/w.yaml", volume="many"), "not a number"),
        (lambda: worksheet.render("sheet/w.yaml", None), "Give a path"),
        (lambda: worksheet.render("sheet/w.yaml", "p.md", page="signoff"), "`sign-off`"),
        (lambda: worksheet.render("sheet/w.yaml", "p.md", paper="A3"), "`letter`"),
        (lambda: worksheet.verify(b"p.html"), "Give a path"),
    ],
)
def test_a_wrong_argument_gets_a_sentence(call, words):
    with pytest.raises(worksheet.WorksheetError, match=words):
        call()


def test_a_result_prints_as_its_summary():
    result = worksheet.evaluate("sheet/w.yaml")
    assert str(result) == repr(result) and str(result).startswith(result.verdict.headline)
    assert "  first: passes 25% (" in str(result) and "at $4.00 (" in str(result)
    for other in (
        worksheet.compare("sheet/w.yaml"),
        worksheet.plan("sheet/w.yaml"),
        worksheet.sweep("sheet/w.yaml", "first"),
    ):
        assert other.summary in str(other) and len(str(other)) < 3000


def test_a_result_can_be_copied_deeply():
    result = worksheet.evaluate({"arms": {"a": {}}}, OLD.rename(columns={"item": "task"}))
    copied = result.model_copy(deep=True)
    assert copied.arms["a"].delivered.value == 0.25
    assert copied.tasks().equals(result.tasks())
