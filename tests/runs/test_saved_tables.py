"""Tables as people and programs save them."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.runs.reading import numbers, read, refusal, save, table_of, texts
from worksheet.runs import column_name, table_from_frame

CLEAN = pd.DataFrame({"task": ["007", "7", "NA"], "passed": [1, 0, 1], "cost": [0.25, 1200.5, None]})


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVINGS = {
    "plain.csv": CLEAN.to_csv(index=False),
    "indexed.csv": CLEAN.to_csv(),
    "windows.csv": "\ufeff" + CLEAN.to_csv(index=False, lineterminator="\r\n"),
    "mac.csv": CLEAN.to_csv(index=False, lineterminator="\r"),
    "tabs.tsv": CLEAN.to_csv(index=False, sep="\t"),
    "packed.csv.gz": gzip.compress(CLEAN.to_csv(index=False).encode(), mtime=0),
    "german.csv": "sep=;\nDezember;;\n;;\nTask;Passed;Cost\n007;WAHR;0,25 €\n;;\n7;FALSCH;1.200,50 €\nNA;ja;\n",
    "typed.csv": 'Task ID , PASSED,Cost (USD)\n 007 ,Yes,$0.25\n  \n7,FAIL,"$1,200.50"\nNA, pass , \n,\n',
    "records.json": CLEAN.to_json(orient="records", indent=1),
    "columns.json": CLEAN.to_json(),
    "wrapped.json": CLEAN.to_json(orient="table"),
    "lines.jsonl": CLEAN.to_json(orient="records", lines=True),
    "misnamed.txt": CLEAN.to_json(orient="records", lines=True),
    "table.parquet": CLEAN.astype({"cost": "float32", "task": "category"}).to_parquet(),
    "book.xlsx": workbook(
        Notes=[["Made up"]],
        Runs=[
            ["December"],
            [],
            ["Task", "Passed", "Cost"],
            ["007", True, 0.25],
            [7, "no", "1,200.50"],
            ["NA", 1],
        ],
    ),
}


@pytest.mark.parametrize("name", SAVINGS)
def test_every_saving_gives_the_same_table(tmp_path, name):
    table = table_of(tmp_path, SAVINGS[name], name)
    assert texts(table, "task") == ["007", "7", "NA"]
    assert numbers(table, "passed") == [1, 0, 1]
    assert numbers(table, "cost") == [0.25, 1200.5, None]
    assert [(file.name, file.rows) for file in table.files] == [(name, 3)]


@pytest.mark.parametrize("typed", ["Input Tokens ", "input-tokens", "inputTokens", "INPUT\u00a0TOKENS"])
def test_column_names(typed):
    assert column_name(typed) == "input_tokens"


@pytest.mark.parametrize(
    ("rows", "column", "expected"),
    [
        ('task,passed,input_tokens\na,1,"12,000"\nb,1,800', "input_tokens", [12000, 800]),
        ("task;passed;input_tokens\na;1;12.000\nb;1;800", "input_tokens", [12000, 800]),
        ("task;passed;cost;seconds\na;1;1,250;0,5", "cost", [1.25]),
        ("task;passed;cost;seconds\na;1;1.250;0,5", "cost", [1250]),
        ("task;passed;cost;seconds\na;1;1,250;0.5", "cost", [1250]),
        ('task,passed,cost,tags\na,1,1.250,"1,2"', "cost", [1.25]),
        ('task,passed,cost\na,1,"$1,250"', "cost", [1250]),
        ("task;passed;cost\na;1;1\u202f250,5\nb;1;1'250.5\nc;1;1,5E-3", "cost", [1250.5, 1250.5, 0.0015]),
        ("task,passed,grade\na,1,80%\nb,1,−0.5", "grade", [0.8, -0.5]),
    ],
)
def test_the_file_settles_its_decimal_mark(tmp_path, rows, column, expected):
    assert numbers(table_of(tmp_path, rows), column) == expected


@pytest.mark.parametrize(
    "rows",
    [
        'task,passed,cost\na,1,"1,250"',
        "task;passed;cost\na;1;1.250",
        "task;passed;cost\na;1;1,250\nb;1;0,5\nc;1;0.5",
        "task,passed,cost,input_tokens\na,1,0.5,12.000\nb,1,0.5,800",
    ],
)
def test_an_ambiguous_number_is_refused(tmp_path, rows):
    found = refusal(tmp_path, rows)
    assert (found.code, found.line) == ("bad-value", 2)
    assert "thousands separator" in found.message


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(0, 10**10), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
)
def test_any_written_amount_reads_back(cents, marks, dress):
    written = [dress.format(f"{Decimal(c) / 100:,.2f}".translate(str.maketrans(",.", marks))) for c in cents]
    table = table_from_frame(pd.DataFrame({"task": "a", "passed": 1, "cost": written}))
    assert numbers(table, "cost") == [c / 100 for c in cents]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.csv", 'Title\n\ntask,passed,note\na,1,"two\nlines"\n\n,,\n \nb,maybe,\n', 9),
        ("a.jsonl", '{"task": "a", "passed": 1}\n\n{}\n{"task": "b", "passed": "maybe"}\n', 4),
        ("a.json", '[\n{"task": "a",\n "passed": 1},\n{"task": "b", "passed": "maybe"}]', 4),
        ("a.xlsx", workbook(Runs=[[], ["task", "passed"], ["a", 1], [], ["b", "maybe"]]), 5),
    ],
    ids=["csv", "jsonl", "json", "xlsx"],
)
def test_a_bad_cell_is_found_on_its_real_line(tmp_path, name, content, line):
    found = refusal(tmp_path, content, name)
    assert (found.code, found.file, found.line) == ("bad-value", name, line)


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.csv", "", None, "empty"),
        ("a.csv", "task,passed\né,1\n".encode("cp1252"), None, "UTF-8"),
        ("a.csv", b"task,passed\n" + b"a,1\n" * 500 + b"\xe9,1\n", None, "UTF-8"),
        ("a.csv", "task,passed\na,1\n".encode("utf-16"), None, "UTF-8"),
        ("a.csv", "task,passed,cost\na,1,1\nb,1,0,25\n", 3, "4 of the header's 3"),
        ("a.csv", "task,passed,cost\na,1,1\nb,1", 3, "2 of the header's 3"),
        ("a.csv", 'task,passed,note\na,1,"5 inch\nb,0,x\nc,0,y\n', 2, "quote"),
        ("a.csv", "task,passed,Passed\na,1,0\n", 1, "More than one column"),
        ("a.csv", "task,passed,cost\na,1,1\nb,0,2\nTotal,1,3\n", 4, "totals"),
        ("a.csv", "ref,good\na,1\n", 1, "`columns: {task: ref, passed: good}`"),
        ("a.jsonl", '{"task": "a", "passed": 1}\n{"task": "b", "pas', 2, "cut short"),
        ("a.jsonl", '{"task": "a", "passed": 1, "passed": 0}\n', 1, "twice"),
        ("a.json", '{"made": "up"}', None, "neither a table"),
        pytest.param("a.json", "[" * 10**6, None, "nested", id="endless nesting"),
        ("a.md", "# Notes\nNothing here\n", None, "neither a table"),
        ("a.png", b"\x89PNG\r\n", None, "neither a table"),
        ("a.parquet", SAVINGS["table.parquet"][:-9], None, "damaged"),
        ("a.xlsx", SAVINGS["book.xlsx"][:-99], None, "damaged"),
        ("a.csv.gz", SAVINGS["packed.csv.gz"][:-9], None, "cut short"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_one_message_names_the_cause(tmp_path, name, content, line, cause):
    found = refusal(tmp_path, content, name)
    assert (found.file, found.line) == (name, line)
    assert cause in found.message


@pytest.mark.parametrize("last", [{"task": "2024-01-01"}, {"task": 2**70, "new": 1}])
def test_long_json_lines_keep_ids_and_nested_fields(tmp_path, last):
    records = [{"task": "2024-01-02", "passed": True, "usage": {"in": 3}, "turns": [1]}] * 1500
    records.append({"passed": False, "usage": {"in": 4}, **last})
    table = table_of(tmp_path, records, "a.jsonl", columns={"input_tokens": "usage.in"})
    assert table.labels("task").names == ["2024-01-02", str(last["task"])]
    assert table.numbers("input_tokens").sum() == 4504
    assert table.finding("unscored", "", 1500).line == 1501


def test_sheets_stay_apart(tmp_path):
    rows = [["task", "passed"], [12345678901234, 1]]
    table = table_of(tmp_path, workbook(A=rows, B=rows), "a.xlsx")
    assert table.file_codes.tolist() == [0, 1]
    assert texts(read(tmp_path, "a.xlsx", where={"sheet": "b"}), "task") == ["12345678901234"]


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "task"
    book.save(saved := io.BytesIO())
    assert refusal(tmp_path, saved.getvalue(), "a.xlsx").code == "too-large"


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    assert refusal(tmp_path, gzip.compress(bytes(2**24)) * 20, "a.csv.gz").code == "too-large"


def test_reading_csv_loads_no_other_reader(tmp_path):
    script = (
        "import sys, pathlib, worksheet.runs as runs, worksheet.schema.source as schema;"
        "runs.read_runs(schema.RunSource(path='a.csv'), pathlib.Path(sys.argv[1]));"
        "print({'worksheet.runs.json_text', 'python_calamine', 'pyarrow.parquet', 'scipy'} & set(sys.modules))"
    )
    save(tmp_path, "a.csv", SAVINGS["plain.csv"])
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "set()"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "task;passed\nannulé;1\nb;{}\n"),
        ("a.jsonl", '\n{{"task": "annulé", "passed": 1}}\n{{"task": "b", "passed": "{}"}}'),
    ],
)
def test_a_stated_encoding_is_used(tmp_path, name, text, encoding):
    content = text.format("no").encode(encoding)
    assert "`encoding`" in refusal(tmp_path, content, name).remedy
    assert texts(read(tmp_path, name, encoding=encoding), "task") == ["annulé", "b"]
    assert refusal(tmp_path, text.format("maybe").encode(encoding), name, encoding=encoding).line == 3


@pytest.mark.parametrize("piece", [b"x" * 1024, b"x" * 1023 + b"\n"], ids=["one line", "many lines"])
def test_a_row_past_the_limit_is_refused(tmp_path, piece):
    cell = b'"' + piece * 35 * 1024 + b'"'
    content = b"task,passed,prompt,reply\na,1,,\nb,1," + cell + b"," + cell + b"\nc,0,,\n"
    assert refusal(tmp_path, content).code == "too-large"


def test_a_changed_byte_in_an_archive_fails_its_checksum(tmp_path):
    sample = {"id": 1, "epoch": 1, "scores": {"match": {"value": "I"}}}
    header = {
        "status": "success",
        "eval": {"model": "m", "task": "t", "task_id": "t", "created": ""},
        "plan": {},
    }
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    assert numbers(table_of(tmp_path, stream.getvalue(), "a.eval"), "passed") == [0]
    assert "checksum" in refusal(tmp_path, stream.getvalue().replace(b'"I"', b'"C"'), "a.eval").message
