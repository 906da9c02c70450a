"""The deal as a workbook, held against hand arithmetic, the engine, and a spreadsheet program's own sums."""

import shutil
import subprocess
import zipfile

import openpyxl
import pytest

import worksheet
from tests.cli.running import run, run_json
from tests.making import EXAMPLES, evaluate, systems, table
from worksheet.present.workbook import tasks
from worksheet.schema.loading import parse

SOFFICE = shutil.which("soffice")
RUNS = systems(100, cheap=(60, 0.10), good=(90, 1.0))
DEAL = """
workflow: {tasks_per_month: [1000, 3000], today: cheap}
arms: {cheap: {system: cheap}, good: {system: good, offer: vendor}}
offers:
  vendor: {currency: EUR, lines: [{each: once, price: 500}, {each: task, price: 0.25, included: 1000}]}
budget: {failure_cost: 10, exchange: {EUR: 1.2}}
"""
NO_FAILURE_COST = DEAL.replace("failure_cost: 10, ", "")
ABSTAINING = """
workflow: {tasks_per_month: 400}
runs: {path: runs.csv, abstain_when: {outcome: silent}}
arms: {only: {}}
budget: {failure_cost: 10, abstention_cost: 2}
"""
ABSTAINING_RUNS = table("task,passed,outcome,cost a,1,said,1 b,1,said,1 c,0,said,1 d,0,silent,1")
SHIPPED = sorted(EXAMPLES.glob("*/worksheet.yaml"))


@pytest.fixture
def book(tmp_path):
    def written(result):
        worksheet.render(result, tmp_path / "deal.xlsx")
        return openpyxl.load_workbook(tmp_path / "deal.xlsx", data_only=True)

    return written


def row(tab, label, after=None):
    """The figures beside a label."""
    rows = list(tab.values)
    labels = [each[0] for each in rows]
    found = rows[labels.index(label, labels.index(after) if after else 0)]
    return [value for value in found[1:] if value is not None]


def cells(book):
    return {
        (tab.title, cell.coordinate): cell.value
        for tab in book
        for line in tab.iter_rows()
        for cell in line
        if cell.value not in (None, "")
    }


def nearly(value):
    return value if isinstance(value, str) else pytest.approx(value, rel=1e-11, abs=1e-9)


def test_the_figures_are_those_of_hand_arithmetic(book):
    deal = book(evaluate(DEAL, RUNS))
    summary, months = deal["Summary"], deal["Months"]
    assert deal.sheetnames == ["Summary", "Months", "Bill lines", "Tasks", "Notes"]
    assert row(summary, "Bill") == pytest.approx([400, (500 + 2000 * 0.25) * 1.2])
    assert row(summary, "Cost of failures") == pytest.approx([16_000, 4_000])
    assert row(summary, "All-in cost") == pytest.approx([16_400, 5_200])
    assert row(summary, "On the bill") == pytest.approx([0, -800])
    assert row(summary, "All in") == pytest.approx([0, 11_200])
    assert row(summary, "Charge per pass") == pytest.approx([400 / 2400, 1200 / 3600])
    assert row(months, 1) == pytest.approx([1000, 100, 600, 4100, 1600])
    assert row(months, "Total") == pytest.approx([4000, 400, 1200, 16_400, 5_200])
    assert ("good", "each task", "vendor", 4000, 2000, 0.25, 1, 1.2, 600) in deal["Bill lines"].values
    assert row(deal["Tasks"], "t0")[:2] == ["cheap", 1]


def test_our_own_costs_stand_apart_from_invoices(book):
    summary = book(evaluate(DEAL.replace("price: 500", "price: 500, internal: true"), RUNS))["Summary"]
    own = next(line[-1] for line in summary.parent["Bill lines"].values if line[2] == "ourselves")
    assert row(summary, "Of which our own costs") == [0, own]
    assert row(summary, "On invoices") == pytest.approx([0, 400 - 2000 * 0.25 * 1.2])
    assert row(summary, "Of which invoiced") == pytest.approx([400, 600])


def test_a_column_is_as_wide_as_its_largest_sum(book):
    months = book(evaluate(DEAL.replace("cost: 10", "cost: 1000000000000"), RUNS))["Months"]
    assert months.column_dimensions["E"].width > len("$1,600,000,000,000,400.00")


def test_an_unanswered_task_has_its_own_cost(book):
    summary = book(evaluate(ABSTAINING, ABSTAINING_RUNS))["Summary"]
    assert row(summary, "Cost of failures") == pytest.approx([100 * 10 + 100 * 2])


@pytest.mark.parametrize("job", [worksheet.evaluate, worksheet.compare])
@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.parent.name)
def test_the_summary_agrees_with_the_result(book, path, job):
    result = job(path)
    summary = book(result)["Summary"]
    figures = zip(
        result.arms.values(), row(summary, "All-in cost"), row(summary, "Charge per pass"), strict=True
    )
    for option, all_in, per_pass in figures:
        if not option.deployable:
            assert (all_in, per_pass) == ("not deliverable", "not deliverable")
            continue
        total = option.term.total if option.term else option.total_cost
        assert (all_in, per_pass) == (nearly(total.value), nearly(option.charge_per_pass.value))


def test_what_is_unknown_is_never_zero(book):
    summary = book(evaluate(NO_FAILURE_COST, RUNS.drop(columns="cost")))["Summary"]
    assert row(summary, "Bill") == ["not established", 1200]
    assert row(summary, "All-in cost") == ["not established", "not costed"]
    assert row(summary, "On the bill") == ["not established", "not established"]


def test_a_batch_has_no_bill_for_the_term(book):
    batch = "{each: batch, price: 90}"
    quoted = DEAL.replace("{each: once, price: 500}, {each: task, price: 0.25, included: 1000}", batch)
    summary = book(evaluate(quoted, RUNS))["Summary"]
    assert row(summary, "Bill") == [400, "one batch only"]
    assert row(summary, "Charge per pass")[1] == pytest.approx(90 * 1.2 / 90)


def test_a_draft_says_so_on_every_tab(book):
    vendors = worksheet.evaluate(EXAMPLES / "vendors/worksheet.yaml")
    assert not any("DRAFT" in tab["A2"].value for tab in book(vendors))
    assert all("DRAFT" in tab["A2"].value for tab in book(vendors.at(volume=10)))
    assert all("DRAFT" in tab["A2"].value for tab in book(evaluate(DEAL, RUNS)))


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "007", "mailto:a", "<r><t>x</t></r>", "{0}"])
def test_users_text_stays_text(book, tmp_path, text):
    named = f"title: '{text}'\n" + DEAL.replace("good: {", f"'{text}': {{").replace(
        "once,", f"once, name: '{text}',"
    )
    book(evaluate(named, RUNS.replace({"t0": text})))
    deal = openpyxl.load_workbook(tmp_path / "deal.xlsx")
    for name in ("Summary", "Bill lines", "Tasks"):
        found = [cell for line in deal[name].iter_rows() for cell in line if cell.value == text]
        assert len(found) >= 2
        assert {(cell.data_type, cell.hyperlink) for cell in found} == {("s", None)}


def test_a_prompt_is_not_passed_on(book, tmp_path):
    book(evaluate(DEAL, RUNS.replace({"t0": "What is the balance of the account of Jo Example?"})))
    with zipfile.ZipFile(tmp_path / "deal.xlsx") as archive:
        assert not any(b"Jo Example" in archive.read(name) for name in archive.namelist())


def test_a_long_list_keeps_whole_tasks_and_says_what_it_left_out(book, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_IN_A_DEAL", 5)
    tab = book(evaluate(DEAL, RUNS))["Tasks"]
    assert [line[0] for line in list(tab.values)[4:]] == ["t0", "t1", "t0", "t1"]
    assert "the first 2 of 100" in tab["A2"].value


@pytest.mark.skipif(not SOFFICE, reason="LibreOffice is not installed")
def test_a_spreadsheet_program_gets_the_stored_values_and_follows_the_failure_cost(tmp_path):
    vendors = worksheet.evaluate(EXAMPLES / "vendors/worksheet.yaml")
    costed, uncosted = evaluate(DEAL, RUNS), evaluate(NO_FAILURE_COST, RUNS)
    abstaining = evaluate(ABSTAINING, ABSTAINING_RUNS)
    as_written = {path.parent.name: worksheet.evaluate(path) for path in SHIPPED} | {"uncosted": uncosted}
    typed_over = {
        "dearer": (vendors, 12.5, vendors.at(failure_cost=12.5)),
        "filled": (uncosted, 10, costed),
        "cleared": (costed, None, uncosted),
        "abstaining": (abstaining, 7, abstaining.at(failure_cost=7)),
    }

    def stored(result):
        worksheet.render(result, tmp_path / "ours.xlsx")
        return openpyxl.load_workbook(tmp_path / "ours.xlsx", data_only=True)

    # openpyxl saves formulas without their values, so the program must work out every one.
    (tmp_path / "in").mkdir()
    for name, result in (as_written | {name: case[0] for name, case in typed_over.items()}).items():
        stored(result)
        formulas = openpyxl.load_workbook(tmp_path / "ours.xlsx")
        assert any(str(value).startswith("=IF(COUNT") for value in cells(formulas).values())
        if name in typed_over:
            (line,) = (line for line in formulas["Summary"] if str(line[0].value).endswith("that fails"))
            line[1].value = typed_over[name][1]
        formulas.save(tmp_path / "in" / f"{name}.xlsx")
    command = [SOFFICE, f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", tmp_path / "out", *(tmp_path / "in").iterdir()]
    subprocess.run(command, check=True, capture_output=True, timeout=300)

    def recalculated(name):
        return openpyxl.load_workbook(tmp_path / "out" / f"{name}.xlsx", data_only=True)

    for name, result in as_written.items():
        assert cells(recalculated(name)) == {at: nearly(value) for at, value in cells(stored(result)).items()}
    for name, (_, _, expected) in typed_over.items():
        theirs, ours = recalculated(name), stored(expected)
        for label in ("Cost of failures", "All-in cost"):
            assert row(theirs["Summary"], label) == pytest.approx(row(ours["Summary"], label))
        assert row(theirs["Months"], "Total") == pytest.approx(row(ours["Months"], "Total"))
        assert any(str(value).startswith("WHAT IF") for value in cells(theirs).values())
    summary = recalculated("dearer")["Summary"]
    assert set(row(summary, "95% range, from", after="All-in cost")) == {"–"}


def test_a_plan_has_no_workbook(tmp_path):
    with pytest.raises(worksheet.WorksheetError, match="A plan has no workbook"):
        worksheet.render(parse(DEAL), tmp_path / "plan.xlsx", RUNS, page="plan")
    assert not list(tmp_path.iterdir())


def test_only_our_own_unedited_workbook_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("init --example vendors")
    run("render -o deal.xlsx")
    run("compare -o deal.xlsx")
    openpyxl.load_workbook("deal.xlsx").save("deal.xlsx")
    assert "--force" in run("render -o deal.xlsx", 1).stderr


def test_tasks_are_written_as_their_suffix_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RUNS.replace({"t0": "=1+1"}).drop(columns="cost").to_csv("runs.csv", index=False)
    run("compute runs.csv --tasks tasks.xlsx")
    run("compute runs.csv --tasks tasks.csv")
    head, first, *others = openpyxl.load_workbook("tasks.xlsx", data_only=True).active.values
    assert ",".join(head) == (tmp_path / "tasks.csv").read_text().splitlines()[0]
    assert (first[0], first[head.index("delivered")], first[head.index("charge")]) == ("=1+1", 1, None)
    assert len(others) == 199
    assert run_json("compute runs.csv --tasks tasks.parquet", 1)["findings"][0]["code"] == "unwritable"
    assert not (tmp_path / "tasks.parquet").exists()
