"""`worksheet audit`: the sample goes out to people and comes back through `join`."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import worksheet
from tests.cli.running import process, run, run_json
from tests.making import BEST, codes
from worksheet.schema.loading import parse

TWO = "arms: {plain: {system: plain}, fluent: {system: fluent}}\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answers(tasks=400):
    """The grader passes half of `fluent`'s wrong answers. `is_right` is what people would say."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"task": np.tile(np.arange(tasks), 2), "system": np.repeat(["plain", "fluent"], tasks)}
    )
    is_fluent = rows["system"] == "fluent"
    is_right = random.random(2 * tasks) < np.where(is_fluent, 0.6, 0.75)
    passed = is_right | (is_fluent & (random.random(2 * tasks) < 0.5))
    return rows.assign(passed=passed.astype(int), cost=1, answer=np.where(is_right, "right", "wrong"))


def drawn(yaml, runs, size=None):
    return worksheet.audit(parse(yaml), runs=runs, size=size).table()


def fill_in(path, verdict_on, rows=None):
    """Give the first `rows` a verdict, as a person would in a spreadsheet."""
    if path.endswith(".csv"):
        form = pd.read_csv(path, dtype=str, keep_default_na=False)
        form["audited"] = pd.Series([verdict_on(row) for row in form[:rows].to_dict("records")])
        form.to_csv(path, index=False)
        return
    book = openpyxl.load_workbook(path)
    header, *lines = book.active.iter_rows()
    for line in lines[:rows]:
        line[-1].value = verdict_on({name.value: cell.value for name, cell in zip(header, line, strict=True)})
    book.save(path)


def by_its_answer(row):
    return "yes" if row["answer"] == "right" else "no"


def join_as_told(done, yaml):
    Path("w.yaml").write_text(f"{yaml}runs:\n  path: runs.csv\n{done.stderr.splitlines()[-1]}\n")


@pytest.mark.parametrize("path", ["sample.csv", "sample.xlsx"])
@pytest.mark.parametrize("filled", [800, 120])
def test_the_filled_sample_comes_back_and_corrects_the_rates(path, filled):
    runs = answers()
    runs.to_csv("runs.csv", index=False)
    Path("w.yaml").write_text(f"{TWO}runs: runs.csv")
    join_as_told(run(f"audit w.yaml -o {path} --size 1000"), TWO)
    fill_in(path, by_its_answer, filled)
    arms = worksheet.evaluate("w.yaml").arms
    assert sum(arm.audit.answers for arm in arms.values()) == filled
    for name, truth in (runs["answer"] == "right").groupby(runs["system"]).mean().items():
        assert arms[name].delivered.low < truth < arms[name].delivered.high
        assert filled < 800 or arms[name].delivered.value == pytest.approx(truth)


@pytest.mark.parametrize("path", ["sample.csv", "sample.xlsx"])
def test_odd_names_stay_text_and_find_their_rows_again(path):
    tasks = [
        "=1+1",
        "007",
        "7",
        "-x",
        "@me",
        "1e3",
        "TRUE",
        "a;b",
        "Is this a whole prompt?",
        "two\nlines",
        "é",
    ]
    pd.DataFrame({"task": tasks, "passed": 1, "answer": "=A1"}).to_csv("runs.csv", index=False)
    Path("w.yaml").write_text("arms: {a: {}}\nruns: runs.csv")
    join_as_told(run(f"audit w.yaml -o {path}"), "arms: {a: {}}\n")
    if path.endswith(".csv"):
        assert set(pd.read_csv(path)["answer"]) == {"'=A1"}
    else:
        cells = [cell for row in openpyxl.load_workbook(path).active for cell in row if cell.value]
        assert {cell.data_type for cell in cells} == {"s"}
    fill_in(path, lambda row: "no" if row["task"] == "007" else "yes")
    audit = worksheet.evaluate("w.yaml").arms["a"].audit
    assert (audit.answers, audit.wrong) == (len(tasks), 1)


def test_the_workbook_offers_yes_or_no_with_the_criterion_and_is_the_same_each_time():
    sheet = parse(f"{TWO}success: {{criterion: It is true}}")
    for path in "one.xlsx", "two.xlsx":
        worksheet.audit(sheet, path, answers(), size=30)
    assert Path("one.xlsx").read_bytes() == Path("two.xlsx").read_bytes()
    tab = openpyxl.load_workbook("one.xlsx").active
    (choice,) = tab.data_validations.dataValidation
    assert (choice.formula1, choice.prompt, str(choice.sqref)) == ('"yes,no"', "It is true", "D2:D31")
    assert tab["D1"].value == "audited"


def test_nothing_of_the_graders_is_shown():
    runs = answers().assign(question="Why?", judge_reason="Reads well", selector_score=0.5)
    form = drawn(TWO, runs)
    assert set(form) - {"found_at"} == {"task", "system", "question", "answer", "audited"}
    assert set(form["audited"]) == {""}


def test_labels_go_to_every_system_and_verdict_and_favour_the_rarer_verdict():
    runs = answers()
    form = drawn(TWO, runs).astype({"task": int}).merge(runs, on=["task", "system"])
    shares = form.groupby(["system", "passed"]).size() / runs.groupby(["system", "passed"]).size()
    assert len(form) == 200 and not form.duplicated(["task", "system"]).any()
    assert all(0 < shares[system, 1] < shares[system, 0] for system in ("plain", "fluent"))


def test_only_answers_that_could_be_delivered_are_drawn_and_unnumbered_attempts_come_back():
    rows = [
        (task, 1, score, ["wrong", "right"][score == 2]) for task in range(30) for score in (task % 2, 2, 0)
    ]
    pd.DataFrame(rows, columns=["task", "passed", "selector_score", "answer"]).to_csv("runs.csv", index=False)
    arms = f"arms: {{best: {{n: 3, selector: {BEST}}}}}\n"
    Path("w.yaml").write_text(f"{arms}runs: runs.csv")
    join_as_told(run("audit w.yaml -o sample.csv"), arms)
    assert pd.read_csv("sample.csv")["attempt"].tolist() == [2] * 30
    fill_in("sample.csv", by_its_answer)
    assert worksheet.evaluate("w.yaml").arms["best"].audit.answers == 30


def test_a_second_round_draws_what_the_verdict_asks_for_and_nothing_twice():
    runs, yaml = answers(), f"{TWO}budget: {{goal: highest-success}}\n"
    runs["audited"] = (runs["answer"] == "right").where(runs["task"] < 30)
    asked_for = worksheet.evaluate(parse(yaml), runs).verdict.more_labels
    form = drawn(yaml, runs)
    assert len(form) == asked_for
    assert form["task"].astype(int).min() >= 30


def test_a_second_round_mends_an_audit_that_missed_a_segment():
    runs = answers().assign(segment=lambda rows: np.where(rows["task"] < 200, "easy", "hard"))
    truth = runs["answer"] == "right"
    runs["audited"] = truth.where(runs["task"] < 60)
    assert "unfit-sample" in codes(worksheet.evaluate(parse(TWO), runs))
    form = drawn(TWO, runs, 100).astype({"task": int}).set_index(["task", "system"])
    runs["audited"] = truth.where(
        runs["audited"].notna() | runs.set_index(["task", "system"]).index.isin(form.index)
    )
    assert "unfit-sample" not in codes(worksheet.evaluate(parse(TWO), runs))


def test_a_second_round_evens_out_labels_that_followed_the_judges_confidence():
    runs = answers().assign(judge_confidence=lambda rows: rows["task"] * 37 % 100)
    truth = runs["answer"] == "right"
    runs["audited"] = truth.where(runs["judge_confidence"] < 8)
    assert "unfit-sample" in codes(worksheet.evaluate(parse(TWO), runs))
    form = drawn(TWO, runs, 200).astype({"task": int}).set_index(["task", "system"])
    is_drawn = runs.set_index(["task", "system"]).index.isin(form.index)
    runs["audited"] = truth.where(runs["audited"].notna() | is_drawn)
    assert "unfit-sample" not in codes(worksheet.evaluate(parse(TWO), runs))


def test_labels_do_not_pass_to_the_answers_of_a_later_run():
    runs = answers().assign(answer=lambda rows: "Reply " + rows["task"].astype(str))
    runs.to_csv("runs.csv", index=False)
    form = drawn(TWO, "runs.csv", 40).assign(audited=["yes", "no"] * 20)

    def joined_to(runs, **keys):
        arms = {name: {"system": name} for name in runs["system"].unique()}
        return worksheet.evaluate({"runs": {"path": runs, "join": {"path": form, **keys}}, "arms": arms})

    assert sum(arm.audit.answers for arm in joined_to(runs).arms.values()) == 40
    later = runs.assign(answer=runs["answer"] + ", again")
    with pytest.raises(worksheet.WorksheetError, match="another `answer`"):
        joined_to(later)
    assert joined_to(later, ignore="answer").arms


def test_a_digest_is_not_shown_as_the_answer():
    assert "answer" not in drawn(TWO, answers().assign(answer="#5cc15d0dff6c1e26"), 4)


def test_arms_with_files_of_their_own_share_one_sample():
    for name, rows in answers(50).groupby("system"):
        rows.drop(columns="system").to_csv(f"{name}.csv", index=False)
    Path("w.yaml").write_text("arms: {plain: {runs: plain.csv}, fluent: {runs: fluent.csv}}")
    told = run("audit w.yaml -o sample.csv").stderr.splitlines()[-1].strip()
    fill_in("sample.csv", by_its_answer)
    arms = (
        f"{name}: {{runs: {{path: {name}.csv, {told.replace('plain', name)}}}}}"
        for name in ("plain", "fluent")
    )
    Path("w.yaml").write_text(f"arms: {{{', '.join(arms)}}}")
    assert [arm.audit.answers for arm in worksheet.evaluate("w.yaml").arms.values()] == [50, 50]


def test_neither_peoples_work_nor_the_run_data_is_overwritten():
    answers().to_csv("runs.csv", index=False)
    Path("w.yaml").write_text(f"{TWO}runs: runs.csv")
    assert process("audit w.yaml -o sample.csv --size 10").returncode == 0
    assert run_json("audit w.yaml -o other.xlsx --size 10")["answers"] == 10
    fill_in("sample.csv", by_its_answer)
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    Path("joined.yaml").write_text(f"{TWO}runs: {{path: runs.csv, join: sample.csv}}")
    for words in "w.yaml -o sample.csv", "w.yaml -o runs.csv --force", "joined.yaml -o sample.csv --force":
        assert process(f"audit {words}").returncode
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize("path", ["sample.csv", "sample.xlsx"])
def test_a_sample_that_nobody_has_filled_in_is_no_audit(path):
    answers().to_csv("runs.csv", index=False)
    yaml = f"{TWO}success: {{grader: model}}\n"
    Path("w.yaml").write_text(f"{yaml}runs: runs.csv")
    join_as_told(run(f"audit w.yaml -o {path}"), yaml)
    assert "unaudited-grader" in codes(worksheet.evaluate("w.yaml"))


@pytest.mark.parametrize(
    ("yaml", "options", "says"),
    [
        (TWO, {"output": "sample.pdf"}, ".csv or .xlsx"),
        (TWO, {"size": 0}, "Give 1 to"),
        (TWO, {"size": "ten"}, "a whole number"),
        (TWO, {"runs": answers().assign(audited=1)}, "has been checked"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(yaml, options, says):
    with pytest.raises((worksheet.WorksheetError, TypeError), match=says):
        worksheet.audit(parse(yaml), **{"runs": answers()} | options)
