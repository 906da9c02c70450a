"""A table with one right reading needs no keys, and any other is asked about. All data is made up."""

import json

import pytest

from tests.runs.reading import numbers, refusal, table_of, texts, warnings


def offered(found):
    return [json.loads(reading) for reading in found.suggested]


def test_usual_names_are_read_in_their_units(tmp_path):
    header = "Question ID,Is correct?,prompt_tokens,completion_tokens,Cost (cents),duration_ms"
    table = table_of(tmp_path, f"{header}\nq1,yes,1200,30,25,1500\nq2,no,800,20,5,250\n")
    assert texts(table, "task") == ["q1", "q2"]
    columns = ("passed", "input_tokens", "output_tokens", "cost", "seconds")
    assert [numbers(table, name) for name in columns] == [
        [1, 0],
        [1200, 800],
        [30, 20],
        [0.25, 0.05],
        [1.5, 0.25],
    ]


@pytest.mark.parametrize(
    ("usage", "tokens_in", "tokens_out"),
    [
        (
            {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens": 9},
            100,
            9,
        ),
        ({"input_tokens": 100, "cache_read_input_tokens": 60, "output_tokens": 9}, 160, 9),
        ({"promptTokenCount": 100, "candidatesTokenCount": 9, "thoughtsTokenCount": 5}, 100, 14),
        ({"input_tokens": 100, "output_tokens": 9, "reasoning_tokens": 5, "total_tokens": 109}, 100, 9),
        ({"input_tokens": 100, "output_tokens": 9, "reasoning_tokens": 5, "total_tokens": 114}, 100, 14),
    ],
)
def test_each_providers_usage_gives_all_input_and_all_output(tmp_path, usage, tokens_in, tokens_out):
    table = table_of(tmp_path, [{"id": "a", "correct": True, "usage": usage}], "runs.jsonl")
    assert (numbers(table, "input_tokens"), numbers(table, "output_tokens")) == ([tokens_in], [tokens_out])


@pytest.mark.parametrize(
    "column", ["total_cost_usd", "prompt_tokens", "cache_read_input_tokens", "latency_ms"]
)
def test_one_stray_word_does_not_hide_a_column_of_usage(tmp_path, column):
    found = refusal(tmp_path, f"task,passed,{column}\na,1,20\nb,1,n/a\n")
    assert (found.line, found.code) == (3, "bad-value")


def test_one_stray_word_does_not_hide_a_further_charge(tmp_path):
    table = table_of(tmp_path, "task,passed,cost,tool_cost,web_searches\na,1,3,1,2\nb,1,3,n/a,n/a\n")
    assert "tool_cost" in warnings(table, "unaccounted")
    assert list(table.other_usage) == ["web_searches"]


def test_a_cost_that_nothing_includes_blocks_and_parts_of_the_total_do_not(tmp_path):
    assert "tool_cost" in warnings(table_of(tmp_path, "task,passed,cost,tool_cost\na,1,3,1\n"), "unaccounted")
    assert not table_of(tmp_path, "task,passed,cost,input_cost,output_cost\na,1,3,1,2\n").findings


@pytest.mark.parametrize(
    "header",
    ["a_correct,a_cost,b_correct,b_cost", "Correct (a),Cost (a),Correct (b),Cost (b)", "a,a cost,b,b cost"],
)
def test_systems_side_by_side_need_no_key(tmp_path, header):
    table = table_of(tmp_path, f"id,{header}\nx,yes,0.1,no,0.2\ny,yes,0.3,yes,0.4\n")
    assert texts(table, "system") == ["a", "a", "b", "b"]
    assert (numbers(table, "passed"), numbers(table, "cost")) == ([1, 1, 0, 1], [0.1, 0.3, 0.2, 0.4])


def test_the_names_of_models_show_that_columns_are_systems(tmp_path):
    table = table_of(tmp_path, "id,gpt-5_correct,claude_correct\nx,1,0\n")
    assert (texts(table, "system"), numbers(table, "passed")) == (["gpt-5", "claude"], [1, 0])


@pytest.mark.parametrize("checks", [("format_correct", "answer_correct"), ("date_ok", "vendor_ok")])
def test_checks_of_one_answer_are_not_taken_for_systems(tmp_path, checks):
    content = f"id,{','.join(checks)}\nx,1,1\ny,1,0\nz,0,1\n"
    all_hold, *_, side_by_side = offered(refusal(tmp_path, content))
    assert numbers(table_of(tmp_path, content, **all_hold), "passed") == [1, 0, 0]
    assert numbers(table_of(tmp_path, content, **side_by_side), "passed") == [1, 1, 0, 1, 0, 1]


def test_one_cost_on_a_row_goes_to_no_system_unasked(tmp_path):
    content = "id,date_ok,vendor_ok,cost\nx,1,0,0.1\n"
    assert not any("systems" in reading for reading in offered(refusal(tmp_path, content)))
    assert refusal(tmp_path, content, systems={"a": "date_ok", "b": "vendor_ok"}).code == "ambiguous"


@pytest.mark.parametrize(
    ("rival", "cells"), [("answer_correct", "10"), ("judge_score", "52"), ("grounded", "10"), ("score", "31")]
)
def test_success_may_mean_only_that_the_call_returned(tmp_path, rival, cells):
    content = f"id,success,{rival}\nx,true,{cells[0]}\ny,true,{cells[1]}\n"
    readings = offered(refusal(tmp_path, content))
    assert [numbers(table_of(tmp_path, content, **keys), "passed") for keys in readings] == [[1, 1], [1, 0]]


@pytest.mark.parametrize(
    "content",
    [
        "id,success,confidence_score,judge_tokens,cached\nx,true,0.9,0,no\ny,false,0.4,0,yes\n",
        "id,status\nx,PASS\ny,FAIL\n",
        "id,correct,is_correct\nx,B,1\ny,C,0\n",
    ],
)
def test_a_verdict_with_no_rival_is_taken(tmp_path, content):
    assert numbers(table_of(tmp_path, content), "passed") == [1, 0]


@pytest.mark.parametrize(
    "content", ["id,expected,result\nx,no,no\ny,no,yes\n", "id,status\nx,success\ny,failed\n"]
)
def test_an_answer_or_a_calls_status_is_not_taken_for_the_verdict(tmp_path, content):
    assert refusal(tmp_path, content).code == "missing-column"


def test_counts_and_confidence_are_not_offered_as_verdicts(tmp_path):
    content = "id,retry_count,attempts,confidence_score,verdict\nx,0,1,0.5,ok\ny,1,1,1,falhou\n"
    assert offered(refusal(tmp_path, content)) == [{"pass_when": {"verdict": ["ok"]}}]


def test_a_stray_word_among_verdicts_is_found_on_its_line(tmp_path):
    content = "id,Outcome\nx,pass\ny,fail\nz,crashed\n"
    found = refusal(tmp_path, content)
    assert (found.line, found.code) == (4, "bad-value")
    assert numbers(table_of(tmp_path, content, **offered(found)[0]), "passed") == [1, 0, 0]


def test_a_column_that_crosses_the_tasks_is_asked_about_and_each_answer_works(tmp_path):
    rows = [f"{part},{task},{task % 2}" for part in ("north", "south") for task in range(8)]
    content = "\n".join(["part,id,correct", *rows])
    tables = [table_of(tmp_path, content, **keys) for keys in offered(refusal(tmp_path, content))]
    counts = [[len(table.labels(name).names) for name in ("task", "system", "attempt")] for table in tables]
    assert counts == [[8, 2, 0], [8, 0, 2], [16, 0, 0], [8, 0, 0]]


def test_models_are_systems_only_where_each_tries_the_tasks(tmp_path):
    each = "id,model,correct\n" + "".join(f"{task},{model},1\n" for task in range(4) for model in "xy")
    routed = "id,model,correct\n" + "".join(f"{task},{'xy'[task % 2]},1\n" for task in range(8))
    assert table_of(tmp_path, each).labels("system").names == ["x", "y"]
    assert not table_of(tmp_path, routed).has("system")


def test_a_pass_needs_every_condition_and_an_answer(tmp_path):
    content = "task,ok,words,outcome\na,1,300,sent\nb,1,301,sent\nc,0,,sent\nd,1,,sent\ne,1,5,handed over\n"
    rules = {"pass_when": {"ok": True, "words": {"up_to": 300}}, "abstain_when": {"outcome": "handed over"}}
    table = table_of(tmp_path, content, **rules)
    assert (numbers(table, "passed"), numbers(table, "abstained")) == ([1, 0, 0, None, 0], [0, 0, 0, 0, 1])


def test_names_that_differ_only_in_half_a_character_stay_apart(tmp_path):
    records = [{"task": "a\ud800", "passed": 1}, {"task": "a\ud801", "passed": 0}]
    assert len(table_of(tmp_path, records, "runs.jsonl").labels("task").names) == 2


@pytest.mark.parametrize("code", ["USD", "CAD"])
def test_the_header_says_which_dollar_a_sign_is(tmp_path, code):
    assert table_of(tmp_path, f"task,passed,Cost ({code})\na,1,$0.25\n").cost_currency == code


@pytest.mark.parametrize(
    "header",
    [
        "sql_correct,summary_correct,sql_latency_ms,summary_latency_ms",
        "gpt_judge_correct,claude_judge_correct,gpt_judge_cost,claude_judge_cost",
        "gpt_verdict,claude_verdict,words,lines",
        "gpt_correct,claude_correct,response,words",
        "verdict,expected_verdict,words,lines",
    ],
)
def test_steps_judges_and_a_classifiers_answers_are_asked_about(tmp_path, header):
    assert refusal(tmp_path, f"id,{header}\nx,1,0,20,30\ny,1,1,40,50\n").code == "missing-column"


def test_a_cost_that_only_rises_may_be_a_running_total(tmp_path):
    content = "id,correct,total_cost\n" + "".join(f"{task},1,{task + 1}\n" for task in range(8))
    as_it_is, _ = offered(refusal(tmp_path, content))
    assert sum(numbers(table_of(tmp_path, content, **as_it_is), "cost")) == 36
    assert sum(numbers(table_of(tmp_path, content + "8,1,2\n"), "cost")) == 38


@pytest.mark.parametrize("name", ["Average", "OVERALL"])
def test_a_last_row_of_averages_is_no_task(tmp_path, name):
    assert refusal(tmp_path, f"id,correct\na,1\nb,1\n{name},1\n").line == 4


SIDE_BY_SIDE = {"f": {"passed": "F"}, "z": {"passed": "Z"}}


def test_systems_side_by_side_may_be_graded_in_the_users_words(tmp_path):
    content = "task,F,Z\n1,Good,Partial\n2,Bad,good\n"
    table = table_of(tmp_path, content, systems=SIDE_BY_SIDE, pass_when={"passed": ["Good"]})
    assert numbers(table, "passed") == [1, 0, 0, 1]


@pytest.mark.parametrize("column", ["passed", "Result"])
def test_a_hand_over_may_stand_in_place_of_a_verdict(tmp_path, column):
    content, rule = f"task,{column}\n1,Pass\n2,Handed over\n3,Fail\n4,Pass\n", {column: "handed over"}
    table = table_of(tmp_path, content, abstain_when=rule)
    assert (numbers(table, "passed"), numbers(table, "abstained")) == ([1, 0, 0, 1], [0, 1, 0, 0])
    assert refusal(tmp_path, content + "5,Partial\n", abstain_when=rule).code == "bad-value"


@pytest.mark.parametrize("column", ["audited", "human_verdict"])
def test_one_audit_does_not_correct_two_systems_side_by_side(tmp_path, column):
    found = refusal(tmp_path, f"task,F,Z,{column}\n1,1,1,0\n2,1,0,\n", systems=SIDE_BY_SIDE)
    assert offered(found) == [{"ignore": [column]}]


def test_a_hand_over_is_counted_when_a_rule_replaces_the_verdicts(tmp_path):
    content = "task,passed\n1,Good\n2,Handed over\n3,Partial\n"
    table = table_of(tmp_path, content, pass_when={"passed": "Good"}, abstain_when={"passed": "Handed over"})
    assert (numbers(table, "passed"), numbers(table, "abstained")) == ([1, 0, 0], [0, 1, 0])


@pytest.mark.parametrize("rule", [{"pass_at": 80}, {"pass_when": {"score": {"up_to": 80}}}])
def test_a_bound_in_points_is_not_held_against_percentages(tmp_path, rule):
    assert "write 0.8 " in refusal(tmp_path, "task,score\n1,85%\n2,60%\n", **rule).remedy
    assert sum(numbers(table_of(tmp_path, "task,score\n1,85\n2,60\n", **rule), "passed")) == 1
