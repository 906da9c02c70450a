"""Titles, tallies and codes that change what a row means, each beside an honest twin. All data is made up."""

import numpy as np
import openpyxl
import pytest

from tests.runs.reading import numbers, read, refusal, table_of, texts
from tests.runs.test_lookalikes import PLAIN, TASKS, lines, offered

TIMED = lines("task,passed,cost,seconds", lambda task: f"t{task},{task % 2},25,1500")


def with_column(name, cell):
    return lines(f"task,passed,{name}", lambda task: f"t{task},{task % 2},{cell(task)}")


def four_each(name, cell):
    def row(number):
        return f"t{number // 4},{int(number % 3 == 0)},{cell(number)}"

    return lines(f"task,passed,{name}", row, range(160))


def costing(costs):
    return lines("task,passed,cost", lambda task: f"t{task},{task % 2},{costs[task]:.6f}", range(len(costs)))


@pytest.mark.parametrize(
    ("title", "column", "right"),
    [
        ("All costs in cents", "cost", 0.25),
        ("Pilot results (costs are in US cents)", "cost", 0.25),
        ("Cost per 1,000 tasks", "cost", 0.025),
        ("Amounts in USD per 1k requests", "cost", 0.025),
        ("Pilot, in thousands of yen", "cost", 25_000),
        ("Costs in dollars; times in ms", "seconds", 1.5),
    ],
)
def test_a_unit_in_a_title_is_refused_until_the_column_is_renamed(tmp_path, title, column, right):
    found = refusal(tmp_path, f"{title}\n{TIMED}")
    assert (found.code, found.line) == ("ambiguous", 2)
    renamed = TIMED.replace(column, found.remedy.split("`")[1], 1)
    assert numbers(table_of(tmp_path, f"{title}\n{renamed}"), column) == [right] * 20


@pytest.mark.parametrize(
    "title",
    [
        "Costs in dollars, times in seconds",
        "Average cost: 25 cents",
        "Prices per 1,000 tokens are on the next sheet",
        "Tokens in thousands",
        "Time limit in minutes: 5",
        "Budget in EUR: 500",
        "Answers in minutes, not days",
        "In minutes of the meeting",
    ],
)
def test_a_title_about_something_else_changes_nothing(tmp_path, title):
    table = table_of(tmp_path, f"{title}\n{TIMED}")
    assert (numbers(table, "cost")[0], numbers(table, "seconds")[0], table.cost_currency) == (25, 1500, None)


@pytest.mark.parametrize("title", ["Amounts in EUR", "Currency: EUR", "Currency,EUR,", "All costs in euros."])
def test_a_titles_currency_holds_unless_the_costs_name_another(tmp_path, title):
    assert table_of(tmp_path, f"{title}\n{PLAIN}").cost_currency == "EUR"
    assert table_of(tmp_path, f"{title}\n{PLAIN.replace('cost', 'cost_usd')}").cost_currency == "USD"
    assert table_of(tmp_path, f"{title}\n{PLAIN}", fill={"currency": "GBP"}).cost_currency == "GBP"


def test_a_title_with_two_currencies_is_asked_about(tmp_path):
    content = f"Costs in GBP; fees in EUR\n{PLAIN}"
    readings = offered(refusal(tmp_path, content))
    assert [table_of(tmp_path, content, **keys).cost_currency for keys in readings] == ["GBP", "EUR"]


@pytest.mark.parametrize("title", [["Pilot", "Amounts in ¥"], ["Currency:", "¥"]])
def test_a_sheets_title_is_read_too(tmp_path, title):
    book = openpyxl.Workbook()
    for row in (title, ["task", "passed", "cost"], ["a", 1, 30]):
        book.active.append(row)
    book.save(tmp_path / "runs.xlsx")
    assert read(tmp_path, "runs.xlsx").cost_currency == "¥"


@pytest.mark.parametrize("name", ["count", "Weight", "n"])
def test_row_weights_block_sign_off_until_they_are_ignored(tmp_path, name):
    content = with_column(name, lambda task: 1 + 9 * (task % 2))
    (found,) = table_of(tmp_path, content).findings
    assert (found.code, offered(found)) == ("unaccounted", [{"ignore": [name]}])
    assert not table_of(tmp_path, content, ignore=[name]).findings


@pytest.mark.parametrize(
    "content",
    [
        with_column("n", lambda task: 4),
        with_column("n", lambda task: task + 1),
        with_column("weight", lambda task: ("light", "heavy")[task % 2]),
        "task,attempt,passed,n\na,1,1,1\na,2,0,2\nb,1,0,1\n",
        "task,attempt,passed,n\na,1,1,2\na,2,0,2\nb,1,0,1\n",
    ],
)
def test_a_setting_or_a_numbering_is_no_weight(tmp_path, content):
    assert not table_of(tmp_path, content).findings


def test_one_test_passed_of_three_is_no_pass(tmp_path):
    content = "task,passed,total\na,1,1\nb,1,3\nc,0,1\nd,0,2\n"
    (found,) = table_of(tmp_path, content).findings
    tables = [table_of(tmp_path, content, **keys) for keys in offered(found)]
    assert [numbers(table, "passed") for table in tables] == [[1, 0, 0, 0], [1, 1, 0, 0]]
    assert not any(table.findings for table in tables)


def test_the_remedy_for_tests_passed_works_where_no_task_passed_them_all(tmp_path):
    content = with_column("total", lambda task: 3)
    (found,) = table_of(tmp_path, content).findings
    assert numbers(table_of(tmp_path, content, **offered(found)[0]), "passed") == [0] * 20


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("runs.csv", with_column("total", lambda task: 1)),
        ("runs.csv", with_column("total", lambda task: 2.5)),
        ("runs.csv", with_column("total", lambda task: 900 + task)),
        ("runs.csv", with_column("tests_passed,total", lambda task: f"{2 + task % 2},3")),
        ("runs.csv", "task,passed,total\na,yes,3\nb,no,3\n"),
        ("runs.jsonl", [{"task": task, "passed": task > 5, "total": 3} for task in TASKS]),
    ],
)
def test_a_verdict_may_stand_beside_another_total(tmp_path, name, content):
    assert not table_of(tmp_path, content, name).findings


@pytest.mark.parametrize(
    "content",
    [
        lines("task,result,stderr", lambda task: f"t{task},{task % 2},{'Boom' * (task % 2)}"),
        lines("task,result,status", lambda task: f"t{task},{task % 2},{('ok', 'failed')[task % 2]}"),
        lines("task,result", lambda task: f"t{task},{137 if task == 3 else task % 2}"),
        lines("task,exit_code", lambda task: f"t{task},{task % 2}"),
    ],
)
def test_exit_codes_are_offered_with_0_as_the_pass(tmp_path, content):
    reading = offered(refusal(tmp_path, content))[0]
    assert numbers(table_of(tmp_path, content, **reading), "passed") == [1, 0] * 10


@pytest.mark.parametrize(
    "trouble",
    [lambda task: "", lambda task: "Boom" * (1 - task % 2), lambda task: "Slow" * (task in (1, 3, 5))],
)
def test_a_result_of_1_is_otherwise_a_pass(tmp_path, trouble):
    content = lines("task,result,stderr", lambda task: f"t{task},{task % 2},{trouble(task)}")
    assert numbers(table_of(tmp_path, content), "passed") == [0, 1] * 10


@pytest.mark.parametrize("costs", [[0.25, 0.5, 0.125, 0.3] * 10, [0.25, 0, 0.5] * 20])
def test_a_running_total_under_our_own_name_blocks_sign_off(tmp_path, costs):
    content = costing(np.cumsum(costs))
    (found,) = table_of(tmp_path, content).findings
    assert found.code == "double-counted"
    assert not table_of(tmp_path, content, **offered(found)[0]).findings
    assert not table_of(tmp_path, costing(costs)).findings


@pytest.mark.parametrize("spread", [0.1, 0.5, 1.5])
def test_rows_that_are_sorted_by_cost_are_no_running_total(tmp_path, spread):
    costs = np.random.default_rng(0).lognormal(0, spread, 200)
    assert not table_of(tmp_path, costing(np.sort(costs))).findings


@pytest.mark.parametrize("name", ["sample_id", "index"])
def test_a_short_count_within_each_of_many_tasks_numbers_the_attempts(tmp_path, name):
    table = table_of(tmp_path, four_each(name, lambda number: number % 4))
    assert numbers(table, "attempt") == [0, 1, 2, 3] * 40


def test_a_count_within_a_few_kinds_of_task_is_still_asked_about(tmp_path):
    kinds = lines("task,passed,sample_id", lambda row: f"kind{row // 20},{row % 2},{row % 20}", range(80))
    assert refusal(tmp_path, kinds).code == "ambiguous"


def test_a_model_that_sometimes_gives_its_date_is_one_system(tmp_path):
    dated = np.random.default_rng(0).random(160) < 0.3
    content = four_each("model", lambda number: "alder" + "-2024-08-06" * int(dated[number]))
    assert set(texts(table_of(tmp_path, content), "system")) == {None}
    assert refusal(tmp_path, content.replace("-2024-08-06", "-mini")).code == "ambiguous"


def test_the_cost_in_another_currency_is_no_second_cost(tmp_path):
    content = with_column("cost,cost_eur", lambda task: f"{10 + task % 9},{0.9 * (10 + task % 9):.2f}")
    assert not table_of(tmp_path, content).findings
    (found,) = table_of(tmp_path, content.replace("cost_eur", "search_cost_eur")).findings
    assert found.code == "unaccounted"


def test_a_titles_unit_is_asked_for_under_the_heading_of_a_system_side_by_side(tmp_path):
    content = "All costs in cents\nid,a_correct,a_cost,b_correct,b_cost\n1,1,25,0,50\n2,0,25,1,50\n"
    assert "`a_cost (cents)`" in refusal(tmp_path, content).remedy
    assert "`b_cost (cents)`" in refusal(tmp_path, content.replace("a_cost", "a_cost (cents)")).remedy
