"""Without `--force`, a command replaces only its own untouched work."""

from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
from pypdf import PdfWriter

from tests.cli.running import run, run_json
from worksheet.evidence.seal import write_sealed
from worksheet.findings import WorksheetError


@pytest.fixture(autouse=True)
def example():
    run("init --example cb-208")


def change_the_worksheet():
    path = Path("worksheet.yaml")
    path.write_text(path.read_text("utf-8").replace("failure_cost: 20", "failure_cost: 25"), "utf-8")


def assert_kept_until_forced(words, path):
    before = path.read_bytes()
    (found,) = run_json(words, 1)["findings"]
    assert (found["code"], "--force" in found["remedy"], path.read_bytes()) == ("unwritable", True, before)
    run(f"{words} --force")
    assert path.read_bytes() != before


def sign(path):
    if path.suffix == ".pdf":
        writer = PdfWriter(path, incremental=True)
        writer.add_metadata({"/Signed": "Budget owner"})
        writer.write(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"Budget owner", b"Budget owner, agreed"))


@pytest.mark.parametrize("name", ["page.pdf", "page.html", "page.md"])
def test_a_page_is_replaced_until_someone_signs_it(name):
    page = Path(name)
    run(f"render worksheet.yaml -o {name}")
    first = page.read_bytes()
    change_the_worksheet()
    run(f"render worksheet.yaml -o {name}")
    assert page.read_bytes() != first
    sign(page)
    assert_kept_until_forced(f"render worksheet.yaml -o {name}", page)


def test_changed_line_ends_are_no_edit():
    page = Path("page.md")
    run("render worksheet.yaml -o page.md")
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    run("render worksheet.yaml -o page.md")
    assert b"\r\n" not in page.read_bytes()


def test_a_read_only_page_is_kept():
    run("render worksheet.yaml -o page.md")
    Path("page.md").chmod(0o444)
    change_the_worksheet()
    assert_kept_until_forced("render worksheet.yaml -o page.md", Path("page.md"))


@pytest.mark.parametrize(
    "words",
    [
        "render worksheet.yaml -o README.md",
        "compare worksheet.yaml -o notes.html",
        "plan worksheet.yaml -o contract.pdf",
        "sweep worksheet.yaml first-only -o notes.md",
        "compute worksheet.yaml --tasks other.csv",
        "compute worksheet.yaml --tasks other.xlsx",
        "render worksheet.yaml -o budget.xlsx",
        "import candidates.csv -o graded.csv",
    ],
)
def test_someone_elses_file_is_kept(words):
    path = Path(words.split()[-1])
    path.write_text("task,passed\n1,0\n")
    assert_kept_until_forced(words, path)


@pytest.mark.parametrize(("old", "new"), [("\n", ",notes\n"), (",0,", ",1,")])
def test_a_task_list_is_replaced_until_it_is_edited(old, new):
    tasks = Path("tasks.csv")
    run("compute candidates.csv --tasks tasks.csv")
    run("compute worksheet.yaml --tasks tasks.csv")
    assert "selector-s" in tasks.read_text()
    tasks.write_text(tasks.read_text().replace(old, new, 1))
    assert_kept_until_forced("compute worksheet.yaml --tasks tasks.csv", tasks)


def test_importing_the_same_rows_again_is_no_error():
    run("import candidates.csv -o table.csv")
    assert run_json("import candidates.csv -o table.csv")["rows"] > 0


def test_force_never_replaces_an_input():
    assert "inputs" in run("compute worksheet.yaml --tasks candidates.csv --force", 1).stderr


def test_a_workbook_is_replaced_until_it_is_saved_again():
    def write(value):
        book, content = openpyxl.Workbook(), BytesIO()
        book.active["A1"] = value
        book.save(content)
        write_sealed(Path("page.xlsx"), content.getvalue(), "xlsx", inputs=[], force=False)

    write(1)
    write(2)
    opened = openpyxl.load_workbook("page.xlsx")
    assert opened.active["A1"].value == 2
    opened.save("page.xlsx")
    with pytest.raises(WorksheetError, match="--force"):
        write(3)
