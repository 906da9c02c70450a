"""Workbooks as a spreadsheet shows them, and which of their sheets are read."""

import datetime
import io
import zipfile

import openpyxl
import pytest

from tests.runs.reading import numbers, read, refusal, table_of, texts, warnings
from tests.runs.test_saved_tables import workbook

RUN = [["task", "passed"], ["a", 1], ["b", 0]]


def saved(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def with_column(name, values, number_format="General"):
    """A table that starts away from the corner, whose third column is the one given."""
    book = openpyxl.Workbook()
    rows = [["task", "passed", name], *([f"t{row}", 1, value] for row, value in enumerate(values))]
    for row, cells in enumerate(rows, 3):
        for column, cell in enumerate(cells, 2):
            book.active.cell(row, column, cell)
        book.active.cell(row, 4).number_format = number_format
    return saved(book)


def rewritten(content, old, new):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as before,
        zipfile.ZipFile(stream := io.BytesIO(), "w") as after,
    ):
        assert any(old in before.read(name) for name in before.namelist())
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new))
    return stream.getvalue()


@pytest.mark.parametrize(
    ("number_format", "currency"),
    [
        ("[$¥-411]#,##0", "¥"),
        ('"£"#,##0.00', "£"),
        ("#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "€"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$"),
        ("[$CHF-807] 0.00", "CHF"),
        ("#,##0.00\\ [$kr-41D]", "SEK"),
        ('0.00\\ "zł"', "PLN"),
        ("#,##0.00\\ _€", None),
        ("[$-409]0.00", None),
    ],
)
def test_a_cell_is_in_the_currency_that_it_shows(tmp_path, number_format, currency):
    table = table_of(tmp_path, with_column("cost", [1.234, 1500, 1e-7, None], number_format), "a.xlsx")
    assert (table.cost_currency, numbers(table, "cost")) == (currency, [1.234, 1500, 1e-7, None])


def test_a_currency_that_we_do_not_know_is_not_taken_for_the_budgets(tmp_path):
    assert "Ft15" in refusal(tmp_path, with_column("cost", [15], "0\\ [$Ft-40E]"), "a.xlsx").message


def test_open_document_states_its_currency(tmp_path):
    text = '<t:table-cell o:value-type="string"><x:p>{}</x:p></t:table-cell>'.format
    yen = '<t:table-cell o:value-type="currency" o:currency="JPY" o:value="15"/>'
    rows = [text("task") + text("passed") + text("cost"), text("a") + text("yes") + yen]
    spaces = {"o": "office", "t": "table", "x": "text"}
    declared = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in spaces.values()
    )
    body = "".join(f"<t:table-row>{row}</t:table-row>" for row in rows)
    body = f'<o:body><o:spreadsheet><t:table t:name="Runs">{body}</t:table></o:spreadsheet></o:body>'
    for short, name in spaces.items():
        body = body.replace(f"{short}:", f"{name}:")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f"<office:document-content {declared}>{body}</office:document-content>"
        )
    table = table_of(tmp_path, stream.getvalue(), "a.ods")
    assert (table.cost_currency, numbers(table, "cost")) == ("JPY", [15])


@pytest.mark.parametrize("column", ["cached_tokens", "system"])
def test_an_error_cell_is_not_a_blank_or_a_name(tmp_path, column):
    found = refusal(tmp_path, with_column(column, [1, "#REF!"]), "a.xlsx")
    assert (found.code, found.line, "#REF!" in found.cause) == ("bad-value", 5, True)


@pytest.mark.parametrize("cell", ["#DIV/0!", "=1+1"])
def test_a_fault_in_a_column_that_nothing_reads_stops_nothing(tmp_path, cell):
    assert len(table_of(tmp_path, with_column("notes", [cell]), "a.xlsx")) == 1


@pytest.mark.parametrize("stored", [b"<v />", b"", b"<v>0</v>"])
def test_formulas_that_were_never_calculated_are_refused(tmp_path, stored):
    content = rewritten(with_column("cost", ["=1+1", "=2+2"]), b"<v />", stored)
    assert "never calculated" in refusal(tmp_path, content, "a.xlsx").cause


def test_formulas_that_were_calculated_are_read_even_at_zero(tmp_path):
    content = with_column("cost", ["=1-1", "=2+2"])
    mixed = rewritten(rewritten(content, b"2+2</f><v />", b"2+2</f><v>4</v>"), b"<v />", b"<v>0</v>")
    assert numbers(table_of(tmp_path, mixed, "a.xlsx"), "cost") == [0, 4]
    by_excel = rewritten(rewritten(content, b"<v />", b"<v>0</v>"), b'fullCalcOnLoad="1"', b"")
    assert numbers(table_of(tmp_path, by_excel, "a.xlsx"), "cost") == [0, 0]


@pytest.mark.parametrize("number_format", ["mm:ss", "mm:ss.0", "h:mm:ss", "[h]:mm:ss", "[s]"])
def test_a_time_is_a_duration(tmp_path, number_format):
    content = with_column("seconds", [90 / 86400, 2.5 / 86400], number_format)
    assert numbers(table_of(tmp_path, content, "a.xlsx"), "seconds") == [90, 2.5]


def test_a_typed_1_30_is_not_taken_for_an_hour_and_a_half(tmp_path):
    content = with_column("seconds", [datetime.time(1, 30), datetime.time(0, 45)], "h:mm")
    assert "01:30:00" in refusal(tmp_path, content, "a.xlsx").message


def test_sheets_with_the_same_tasks_are_systems(tmp_path):
    table = table_of(tmp_path, workbook(Notes=[["Made up"]], Finch=RUN, Zenith=RUN[:2]), "a.xlsx")
    assert (texts(table, "system"), table.findings) == (["Finch", "Finch", "Zenith"], [])
    assert "`Notes`" in " ".join(choice.text for choice in table.read_as)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (RUN, [RUN[0], ["c", 1]]),
        ([["task", "attempt", "passed"], ["a", 1, 1]], [["task", "attempt", "passed"], ["a", 2, 1]]),
    ],
)
def test_sheets_that_continue_each_other_are_one_system(tmp_path, first, second):
    assert not table_of(tmp_path, workbook(Monday=first, Tuesday=second), "a.xlsx").systems


def test_an_error_speaks_of_the_likeliest_sheet(tmp_path):
    content = workbook(Cover=[["Pilot", "2027"]], Pilot=[["task", "cost", "Finch?"], ["a", 1, "so-so"]])
    found = refusal(tmp_path, content, "a.xlsx")
    assert (found.code, found.file) == ("missing-column", "a.xlsx#Pilot")


def test_a_sheet_that_may_be_run_data_blocks_until_it_is_ignored(tmp_path):
    summary = [["vendor", "passed", "cost"], ["Finch", 1, 3]]
    content = workbook(Runs=RUN, Old=RUN, Late=[["nr", "passed", "cost"], [3, 0, 5]], Summary=summary)
    book = openpyxl.load_workbook(io.BytesIO(content))
    book["Old"].sheet_state = "hidden"
    table = table_of(tmp_path, saved(book), "a.xlsx")
    assert [(found.code, found.file) for found in table.findings] == [
        ("unaccounted", "a.xlsx#Old"),
        ("unaccounted", "a.xlsx#Late"),
    ]
    table = read(tmp_path, "a.xlsx", ignore=["old", "a.xlsx#Late"])
    assert (warnings(table, "unaccounted"), [each.rows for each in table.left_out]) == ("", [2, 1])


def test_a_name_over_a_group_of_columns_goes_with_each(tmp_path):
    rows = [[None, "Finch", None, "Zenith"], ["task", "passed", "cost", "passed", "cost"], ["a", 1, 2, 0, 3]]
    columns = {"passed": "Zenith passed", "cost": "Zenith cost"}
    as_csv = "\n".join([",Finch,,Zenith,", "task,passed,cost,passed,cost", "a,1,2,0,3"])
    for name, content in (("a.xlsx", workbook(Pilot=rows)), ("a.csv", as_csv)):
        table = table_of(tmp_path, content, name, columns=columns)
        assert (numbers(table, "passed"), numbers(table, "cost")) == ([0], [3])
