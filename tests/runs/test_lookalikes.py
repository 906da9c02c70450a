"""Rows and columns that look like ours and mean something else. All data is made up."""

import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from tests.runs.reading import numbers, read, refusal, save, table_of, texts, warnings
from worksheet.findings import WorksheetError

TASKS = range(20)


def lines(header, row, tasks=TASKS):
    return "".join(f"{line}\n" for line in (header, *map(row, tasks)))


def offered(found):
    return [json.loads(reading) for reading in found.suggested]


def plain_row(task):
    return f"t{task},{task % 2},0.25"


PLAIN = lines("task,passed,cost", plain_row)


@pytest.mark.parametrize(
    "total", ["Totaal,1,5", "All tickets,,5.01", "Mean,0.5,0.25", "Score,50,", "Passes,10,"]
)
def test_a_row_that_sums_up_the_others_is_refused_under_any_name(tmp_path, total):
    header, body = PLAIN.split("\n", 1)
    for content, line in ((f"{PLAIN}{total}\n", 22), (f"{header}\n{total}\n{body}", 2)):
        found = refusal(tmp_path, content)
        assert (found.line, found.suggested) == (line, ())
        assert "row of totals" in found.message


@pytest.mark.parametrize("cost", [4.9, 5.1, 500])
def test_a_costly_last_task_is_no_total(tmp_path, cost):
    assert len(table_of(tmp_path, f"{PLAIN}sum,1,{cost}\n")) == 21


def test_subtotals_are_reported_with_the_total(tmp_path):
    found = refusal(tmp_path, "task,system,passed\na,x,1\nTotal,x,1\na,y,0\nTotal,y,0\n")
    assert found.line == 3
    assert "1 more" in found.message


def test_a_header_that_comes_again_is_no_pass(tmp_path):
    found = refusal(tmp_path, "ID,Correct\na,no\nID,Correct\nb,no\n")
    assert (found.line, found.cause) == (3, "This row repeats the header.")
    assert texts(table_of(tmp_path, "task,passed\ntask,no\nb,no\n"), "task") == ["task", "b"]


@pytest.mark.parametrize("name", ["failed", "is_wrong", "hallucinated", "not_correct"])
def test_a_column_of_failures_is_offered_the_right_way_round(tmp_path, name):
    content = f"task,{name}\na,1\nb,0\nc,0\n"
    (reading,) = offered(refusal(tmp_path, content))
    assert numbers(table_of(tmp_path, content, **reading), "passed") == [0, 1, 1]


def test_a_column_that_denies_a_failure_is_offered_as_it_stands(tmp_path):
    assert offered(refusal(tmp_path, "task,error_free\na,1\nb,0\n")) == [
        {"columns": {"passed": "error_free"}}
    ]


def test_neither_a_prediction_nor_its_label_is_taken_for_a_verdict(tmp_path):
    assert not refusal(tmp_path, "task,label,prediction\na,1,0\nb,0,0\n").suggested
    assert "right answer" in refusal(tmp_path, "task,correct,model_answer\na,yes,no\nb,no,yes\n").cause
    graded = "task,label,prediction,correct\na,1,0,0\nb,1,1,1\n"
    assert numbers(table_of(tmp_path, graded), "passed") == [0, 1]


@pytest.mark.parametrize(
    ("status", "verdict"), [("pending", None), ("Not yet graded", None), ("closed", None), ("timeout", 0)]
)
def test_only_a_status_that_explains_it_turns_a_blank_into_a_failure(tmp_path, status, verdict):
    table = table_of(tmp_path, f"task,status,passed\na,closed,1\nb,closed,0\nc,timeout,1\nd,{status},\n")
    assert numbers(table, "passed") == [1, 0, 1, verdict]


@pytest.mark.parametrize(("header", "cells"), [("input_cost,output_cost", "2.5,10"), ("total_cost", "14.2")])
def test_a_cost_that_ignores_the_tokens_is_asked_about(tmp_path, header, cells):
    content = lines(f"task,passed,input_tokens,output_tokens,{header}", lambda n: f"t{n},1,9{n},1{n},{cells}")
    found = refusal(tmp_path, content)
    assert "may be a price" in found.cause
    stated, ignored = (table_of(tmp_path, content, **reading) for reading in offered(found))
    assert (stated.has("cost"), ignored.has("cost")) == (True, False)


def test_a_flat_charge_is_read_whatever_the_tokens(tmp_path):
    content = lines("task,passed,input_tokens,output_tokens,charge", lambda n: f"t{n},1,9{n},1{n},0.99")
    assert numbers(table_of(tmp_path, content), "cost") == [0.99] * 20


def test_a_running_total_may_start_again_with_each_system(tmp_path):
    content = lines("task,system,passed,spend", lambda n: f"t{n % 20},s{n // 20},1,{n % 20 + 1}", range(40))
    assert "running total" in refusal(tmp_path, content).cause


def test_a_cost_per_thousand_is_taken_only_if_it_says_of_what(tmp_path):
    table = table_of(tmp_path, "task,passed,cost_per_1k\na,1,2\n")
    assert not table.has("cost")
    assert "cost_per_1k" in warnings(table, "unaccounted")
    stated = table_of(tmp_path, "task,passed,Cost ($/1k)\na,1,2\n", columns={"cost": "Cost ($/1k)"})
    assert numbers(stated, "cost") == [0.002]


@pytest.mark.parametrize(
    "fields",
    [
        {"Cost in euros": 2},
        {"cost": 2, "cost_currency": "EUR"},
        {"usage": {"cost": 2, "currency": "EUR"}, "invoice": {"currency": "JPY"}},
    ],
)
def test_the_currency_is_found_beside_the_cost(tmp_path, fields):
    table = table_of(tmp_path, [{"task": "a", "passed": True} | fields], "runs.jsonl")
    assert (numbers(table, "cost"), table.cost_currency) == ([2], "EUR")


def test_one_files_currency_is_not_taken_for_anothers(tmp_path):
    save(tmp_path, "runs/a.csv", "task,system,passed,Cost (JPY)\nx,a,1,30\n")
    save(tmp_path, "runs/b.csv", "task,system,passed,cost\nx,b,1,0.2\n")
    with pytest.raises(WorksheetError) as caught:
        read(tmp_path, "runs")
    (found,) = caught.value.findings
    assert found.file == "runs/b.csv"
    assert read(tmp_path, "runs", **offered(found)[0]).cost_currency == "JPY"


def test_an_attempts_total_on_each_of_its_calls_is_refused(tmp_path):
    repeated = lines("task,passed,cost", lambda n: f"t{n // 2},1,{n // 2 % 9 + 1}")
    assert "attempt's total" in refusal(tmp_path, repeated, rows="calls").cause
    flat = lines("task,passed,cost", lambda n: f"t{n // 2},1,0.5")
    assert sum(numbers(table_of(tmp_path, flat, rows="calls"), "cost")) == 10


def test_a_tasks_own_cost_beside_its_attempts_is_accounted_for(tmp_path):
    attempts = [{"passed": True, "cost": 1}, {"passed": False, "cost": 2}]
    total = table_of(tmp_path, [{"task": "a", "cost": 3, "attempts": attempts}], "runs.json")
    assert (numbers(total, "cost"), total.findings) == ([1, 2], [])
    more = [{"task": "a", "cost": 8, "attempts": attempts}]
    (found,) = table_of(tmp_path, more, "runs.json").findings
    assert sum(numbers(table_of(tmp_path, more, "runs.json", **offered(found)[0]), "cost")) == 11


def test_a_list_of_costs_is_not_dropped(tmp_path):
    found = refusal(tmp_path, [{"task": "a", "passed": True, "cost": [1, 2]}], "runs.jsonl")
    assert "`cost` is `[1, 2]`" in found.cause


@pytest.mark.parametrize("other", ["id", "question"])
def test_a_task_that_is_a_kind_of_task_is_asked_about(tmp_path, other):
    content = lines(f"task,{other},passed", lambda n: f"{('maths', 'code')[n < 5]},q{n},{n % 2}")
    apart, pooled = (table_of(tmp_path, content, **keys) for keys in offered(refusal(tmp_path, content)))
    assert [len(table.labels("task").names) for table in (apart, pooled)] == [20, 2]


def test_attempts_may_each_have_an_id_and_retype_their_question(tmp_path):
    content = lines("task,id,question,passed", lambda n: f"t{n // 2},{n},Why{' ' * n}{n // 2}?,{n % 2}")
    assert len(table_of(tmp_path, content).labels("task").names) == 10


def test_ids_that_a_spreadsheet_has_rounded_are_not_pooled(tmp_path):
    assert "rounded" in refusal(tmp_path, "task,passed\n1.23457E+17,1\n1.23457E+17,0\n").cause
    assert len(table_of(tmp_path, "task,passed\n1.23457E+17,1\n1.23458E+17,0\n")) == 2


def test_a_log_of_only_the_last_attempts_cannot_be_signed(tmp_path):
    last_only = table_of(tmp_path, lines("task,attempt,passed", lambda n: f"t{n},{n % 3 + 1},1"))
    assert "earlier attempts" in warnings(last_only, "unaccounted")
    for honest in (lambda n: f"t{n},{n},1", lambda n: f"t{n},2,1", lambda n: f"t{n // 2},{n % 2},1"):
        assert not table_of(tmp_path, lines("task,attempt,passed", honest)).findings


@pytest.mark.parametrize("name", ["metric", "rater"])
def test_several_verdicts_on_one_answer_are_charged_once(tmp_path, name):
    content = lines(f"task,{name},passed,cost", lambda n: f"t{n // 2},{'ab'[n % 2]},{int(n < 8)},1")
    table = table_of(tmp_path, content, **offered(refusal(tmp_path, content))[0])
    assert (sum(numbers(table, "cost")), table.findings) == (10, [])


def test_a_system_prompt_names_no_system(tmp_path):
    records = [{"id": "a", "system": "You are the billing assistant of Acme.", "correct": True}]
    assert table_of(tmp_path, records, "runs.jsonl").systems == []
    named = "Sonnet 4.5 with extended thinking and web search"
    assert table_of(tmp_path, f"task,system,passed\na,{named},1\n").systems == [named]


def test_other_work_under_a_misspelt_system_is_not_charged_to_all():
    rows = [("a", "small", None, 1), ("a", "large", None, 1), ("a", "SMALL", "retrieve", None)]
    with pytest.raises(WorksheetError, match="Spell them alike"):
        worksheet.quick_look(pd.DataFrame(rows, columns=["task", "system", "stage", "passed"]))


def test_a_few_failures_that_were_run_again_do_not_raise_the_rate():
    first = pd.DataFrame({"task": range(40), "passed": [1, 0] * 20})
    again = pd.DataFrame({"task": [1, 3, 5], "passed": 1})
    (arm,) = worksheet.quick_look(pd.concat([first, again])).arms.values()
    assert arm.delivered.value == 0.5


def test_a_merged_name_holds_for_each_row_and_a_merged_cost_does_not(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Pilot"], ["Ticket", "Trial", "Correct", "Cost"], [7, 1, "no", 2], [None, 2, "yes", None]):
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.active.merge_cells("E3:E4")
    book.save(tmp_path / "runs.xlsx")
    table = read(tmp_path, "runs.xlsx")
    assert (texts(table, "task"), numbers(table, "cost")) == (["7", "7"], [2, None])


def test_a_first_column_with_no_name_can_name_the_tasks(tmp_path):
    content = pd.DataFrame({"passed": [1, 0]}, index=["login", "search"]).to_csv()
    (reading,) = offered(refusal(tmp_path, content))
    assert texts(table_of(tmp_path, content, **reading), "task") == ["login", "search"]


@pytest.mark.parametrize(
    ("content", "heading"),
    [
        ("task,passed,Spend (USD)\na,1,2\nb,1,tbd\n", "Spend (USD)"),
        ("task,passed,promptTokens\na,1,2\nb,1,tbd\n", "promptTokens"),
        ("task,A ok,A cost,B ok,B cost\na,1,2,1,2\nb,1,2,0,tbd\n", "B cost"),
    ],
)
def test_a_bad_cell_is_reported_under_the_files_own_heading(tmp_path, content, heading):
    assert refusal(tmp_path, content).cause.startswith(f"`{heading}` is `tbd`")


@pytest.mark.parametrize(("saved", "stated"), [("cp1252", "utf-16"), ("utf-16", "cp1252")])
def test_the_wrong_encoding_leads_to_the_other_usual_one(tmp_path, saved, stated):
    found = refusal(tmp_path, "task,passed\ncafés,1\n".encode(saved), encoding=stated)
    assert found.cause == f"This file is not {stated} text."
    assert offered(found) == [{"encoding": saved}]


def test_a_files_rows_are_counted_once(tmp_path):
    grades = save(tmp_path, "grades.csv", "task,passed\na,1\nb,0\n")
    joined = worksheet.quick_look(
        tmp_path / save(tmp_path, "spend.csv", "task,cost\na,1\nb,1\n"), join=tmp_path / grades
    )
    wide = worksheet.quick_look(tmp_path / save(tmp_path, "wide.csv", "task,a_ok,b_ok\nx,1,0\ny,1,1\n"))
    assert [sum(file.rows for file in result.data) for result in (joined, wide)] == [2, 2]


def test_a_system_that_lacks_a_task_is_said_not_to_be_compared():
    runs = pd.DataFrame({"task": ["a", "b", "a"], "system": ["x", "x", "y"], "passed": 1})
    (note,) = worksheet.quick_look(runs).read_as
    assert note.text == "`y` lacks 1 task of `x`, such as `b`, so the two are not compared."


def test_systems_in_an_index_with_no_name_are_not_pooled(tmp_path):
    small, large = (pd.DataFrame({"task": TASKS, "passed": [1, passed] * 10}) for passed in (0, 1))
    both = pd.concat({"small": small, "large": large})
    both.to_csv(tmp_path / "runs.csv")
    both.to_excel(tmp_path / "runs.xlsx")
    for runs in (both, tmp_path / "runs.csv", tmp_path / "runs.xlsx"):
        with pytest.raises(WorksheetError) as caught:
            worksheet.quick_look(runs)
        result = worksheet.quick_look(runs, **offered(caught.value.findings[0])[0])
        assert result.table()["delivered"].to_dict() == {"small": 0.5, "large": 1}


def test_a_pivot_tables_columns_are_systems_side_by_side():
    runs = pd.DataFrame({"task": list("abab"), "system": list("xxyy"), "passed": 1, "cost": [1, 1, 3, 3]})
    result = worksheet.quick_look(runs.pivot(index="task", columns="system"))
    assert {name: arm.charge for name, arm in result.arms.items()} == {"x": 2, "y": 6}


def test_a_typed_duration_is_not_scaled_by_its_name():
    runs = pd.DataFrame({"task": ["a"], "passed": 1, "latency_ms": pd.to_timedelta(1500, "ms")})
    assert worksheet.read_runs(runs)["seconds"].tolist() == [1.5]


def test_dicts_of_mixed_types_in_a_frame_keep_their_usage():
    usage = [{"cost": 1, "region": 7}, {"cost": 2, "region": "eu"}]
    runs = pd.DataFrame({"task": ["a", "b"], "passed": 1, "usage": usage})
    assert worksheet.read_runs(runs)["cost"].tolist() == [1, 2]


def test_the_frame_of_read_runs_reads_back_to_the_same_tokens():
    runs = pd.DataFrame({"task": ["a"], "passed": 1, "input_tokens": 100, "cache_read_input_tokens": 60})
    assert worksheet.read_runs(worksheet.read_runs(runs))["input_tokens"].tolist() == [160]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 10**6), min_size=8, max_size=150), st.booleans())
def test_the_sum_of_any_costs_is_no_task(cents, is_first):
    costs = [amount / 100 for amount in cents]
    costs.insert(0 if is_first else len(costs), sum(cents) / 100)
    with pytest.raises(WorksheetError, match="row of totals"):
        worksheet.read_runs(pd.DataFrame({"task": range(len(costs)), "passed": 1, "cost": costs}))
