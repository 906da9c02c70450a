"""Who graded a log's answers, what it threw out and what it spent, on made-up logs."""

import json

import pytest

import worksheet
from tests.runs import made_up_logs as logs
from tests.runs.made_up_logs import (
    harbor_job,
    inspect_log,
    promptfoo_output,
    result,
    sample,
    simulation,
    trial,
)
from tests.runs.reading import FIXTURES, numbers, read, refusal, save, table_of, texts, warnings

SCORING = {"event": "span_begin", "type": "scorers"}
BROKEN_JUDGE = {"pass": False, "assertion": {"type": "llm-rubric"}, "metadata": {"graderError": True}}


def call(tokens, model="m", **usage):
    return {"event": "model", "model": model, "output": {"usage": {"input_tokens": tokens, **usage}}}


def check(kind, passed, **assertion):
    return {"pass": passed, "score": float(passed), "assertion": {"type": kind, **assertion}}


def graded(index, success, *components, **fields):
    return result(index, success, gradingResult={"pass": success, "componentResults": components}, **fields)


def blockers(table):
    return [found.code for found in table.findings if found.level == "blocker"]


def test_each_inspect_call_is_a_row_and_calls_with_no_event_are_a_sum(tmp_path):
    events = [call(5, "helper"), call(100), call(300)]
    spent = {"m": {"input_tokens": 400, "total_cost": 2}, "helper": {"input_tokens": 5, "total_cost": 1}}
    table = table_of(tmp_path, inspect_log([sample(1, events=events, model_usage=spent)]), "a.json")
    assert texts(table, "model") == ["m", "m", "helper"] and not table.has("calls")
    assert (numbers(table, "input_tokens"), numbers(table, "cost")) == ([100, 300, 5], [0.5, 1.5, 1])
    spent["m"]["input_tokens"] = 1000
    table = table_of(tmp_path, inspect_log([sample(1, events=events, model_usage=spent)]), "a.json")
    assert numbers(table, "input_tokens") == [100, 300, 600, 5]
    assert (numbers(table, "calls"), sum(numbers(table, "cost"))) == ([1, 1, None, 1], pytest.approx(3))


def test_harbor_subagents_keep_their_models_and_the_total_is_kept(tmp_path):
    by_model = {
        "small": {"n_input_tokens": 600, "n_output_tokens": 0},
        "acme/m": {"n_input_tokens": 100, "n_output_tokens": 0},
    }
    spent = {"n_input_tokens": 1000, "n_output_tokens": 0, "cost_usd": 2, "model_usage": by_model}
    table = read(tmp_path, harbor_job(tmp_path, "job", [trial("a", 1, 1, agent_result=spent)]))
    assert (texts(table, "model"), numbers(table, "input_tokens")) == (["m", "small"], [400, 600])
    assert (sum(numbers(table, "cost")), numbers(table, "calls")) == (pytest.approx(2), [None, None])


def test_only_the_deciding_scorer_makes_a_log_model_graded(tmp_path):
    scorers = [{"event": "span_begin", "type": "scorer", "name": name} for name in ("match", "judge")]
    scores = {"match": {"value": "C"}, "judge": {"value": "I"}}
    log = inspect_log([sample(1, scores=scores, events=[call(1), SCORING, *scorers, call(9)])])
    by_code, by_model = (table_of(tmp_path, log, "a.json", scorer=name) for name in scores)
    assert (by_code.model_graded, texts(by_code, "model", "grade")) == (False, [None])
    assert (by_model.model_graded, texts(by_model, "model", "grade")) == (True, ["m"])
    assert [each.text for each in by_model.read_as] == ["The score `judge` decides a pass."]
    assert numbers(by_code, "score.judge", "generate") == [0]
    by_both = read(tmp_path, "a.json", pass_when={"score.match": 1, "score.judge": 1})
    assert (by_both.model_graded, texts(by_both, "model", "grade")) == (True, ["m"])
    assert numbers(by_both, "passed", "generate") == [0]
    assert not read(tmp_path, "a.json", pass_when={"score.match": 1}).model_graded


def test_a_grader_whose_calls_cannot_be_told_from_the_solvers(tmp_path):
    one = sample(1, scores={"model_graded_qa": {"value": "C"}}, model_usage={"m": {"input_tokens": 9}})
    assert "may include" in warnings(table_of(tmp_path, inspect_log([one]), "a.json"), "partial-log")


def test_a_solver_that_was_told_its_score(tmp_path):
    log = inspect_log([sample(1, events=[{"event": "score", "intermediate": True}, SCORING])])
    findings = table_of(tmp_path, log, "a.json").findings
    assert [found.level for found in findings if found.code == "saw-its-score"] == ["blocker"]


@pytest.mark.parametrize(("weight", "by_model"), [(1, True), (0, False)])
def test_a_promptfoo_rubric_of_no_weight_decides_nothing(tmp_path, weight, by_model):
    row = graded(0, True, check("contains", True), check("llm-rubric", True, weight=weight))
    assert table_of(tmp_path, promptfoo_output([row]), "a.json").model_graded is by_model


@pytest.mark.parametrize(
    ("fields", "blocked"),
    [
        ({"scores": {"match": {"value": float("nan"), "reason": "grader_failed"}}}, True),
        ({"scores": {"match": {"value": "I", "explanation": "Grade not found in model output: hm"}}}, True),
        ({"scores": None, "error": {}, "events": [call(1), SCORING]}, True),
        ({"scores": None, "error": {}, "events": [call(1)]}, False),
        ({"scores": {"match": {"value": "I", "reason": "refusal"}}}, False),
    ],
)
def test_an_inspect_grader_that_broke_blocks_and_a_solver_that_broke_does_not(tmp_path, fields, blocked):
    table = table_of(tmp_path, inspect_log([sample(1), sample(2, **fields)]), "a.json")
    assert numbers(table, "passed") == [1, 0] and blockers(table) == ["partial-log"] * blocked


@pytest.mark.parametrize(
    ("components", "blocked"),
    [
        ([BROKEN_JUDGE, check("contains", True)], True),
        ([BROKEN_JUDGE, check("contains", False)], False),
        ([{"pass": False, "componentResults": [BROKEN_JUDGE]}, BROKEN_JUDGE], True),
    ],
)
def test_a_promptfoo_grader_that_broke_matters_only_if_the_answer_could_pass(tmp_path, components, blocked):
    table = table_of(tmp_path, promptfoo_output([result(0, True), graded(1, False, *components)]), "a.json")
    assert numbers(table, "passed") == [1, 0] and blockers(table) == ["partial-log"] * blocked


@pytest.mark.parametrize(("ungraded", "code"), [(2, "harness-rule"), (3, "partial-log")])
def test_a_few_answers_with_no_verdict_fail_by_the_benchmarks_rule(tmp_path, ungraded, code):
    instances = {f"t{i}": {"resolved": None if i < ungraded else True} for i in range(100)}
    assert [found.code for found in table_of(tmp_path, instances, "a.json").findings] == [code]


@pytest.mark.parametrize(
    "fields",
    [
        {"invalidation": {"timestamp": "2026"}},
        {"scores": {"match": {"value": float("nan"), "reason": "excluded"}}},
    ],
)
def test_what_inspect_threw_out_is_listed_and_doubted(tmp_path, fields):
    thrown = sample(2, model_usage={"m": {"input_tokens": 1, "total_cost": 3}}, **fields)
    table = table_of(tmp_path, inspect_log([sample(1, "I"), thrown]), "a.json")
    assert (numbers(table, "passed"), blockers(table)) == ([0], ["partial-log"])
    assert [(each.rows, each.charge) for each in table.left_out] == [(1, 3)]
    assert "Nothing in this log counts" in refusal(tmp_path, inspect_log([thrown]), "a.json").message


@pytest.mark.parametrize(
    ("events", "blocked"), [([], False), ([{"event": "model"}], False), ([call(5)], True), (None, True)]
)
def test_a_retried_sample_is_doubted_only_if_its_first_try_may_have_spent(tmp_path, events, blocked):
    log = inspect_log([sample(1, events=[call(5)], error_retries=[{"events": events}])])
    assert blockers(table_of(tmp_path, log, "a.json")) == ["partial-log"] * blocked


@pytest.mark.parametrize(("second", "blocked"), [("yes", True), ("no", False)])
def test_a_cached_answer_is_doubted_only_as_a_repeat(tmp_path, second, blocked):
    rows = [
        result(0, True),
        result(1, True, testCase={"vars": {"q": 0}}, response={"output": second, "cached": True, "cost": 0}),
    ]
    table = table_of(tmp_path, promptfoo_output(rows), "a.json")
    assert blockers(table) == ["replayed-attempts"] * blocked and numbers(table, "cost") == [0.5, None]


def test_a_promptfoo_run_cut_short(tmp_path):
    output = promptfoo_output(
        [result(0, True), result(1, True)], tests=[{"vars": {"q": 0}}, {"vars": {"q": 1}}]
    )
    assert not blockers(table_of(tmp_path, output, "a.json"))
    repeated = {**output, "runtimeOptions": {"repeat": 3}}
    assert "2 of 6" in warnings(table_of(tmp_path, repeated, "a.json"), "partial-log")


def test_peoples_ratings_in_promptfoo_are_an_audit_unless_they_only_overrule(tmp_path):
    overruled = graded(0, False, check("llm-rubric", True), check("human", False))
    agreed = graded(1, True, check("llm-rubric", True), check("human", True))
    table = table_of(tmp_path, promptfoo_output([overruled, agreed, result(2, True)]), "a.json")
    assert (numbers(table, "passed"), numbers(table, "audited")) == ([1, 1, 1], [0, 1, None])
    assert numbers(read(tmp_path, "a.json", ignore=["audited"]), "passed") == [0, 1, 1]
    table = table_of(tmp_path, promptfoo_output([overruled, result(2, True)]), "a.json")
    assert numbers(table, "passed") == [0, 1] and not table.has("audited")


def test_a_score_added_in_inspect_is_an_audit_and_an_edit_is_the_verdict(tmp_path):
    by_hand = {"provenance": {"timestamp": "2026"}}
    added = {"review": {"value": "I", "history": [by_hand]}, "match": {"value": "C"}}
    edited = {"match": {"value": "I", "history": [{}, by_hand]}}
    table = table_of(tmp_path, inspect_log([sample(1, scores=added), sample(2, scores=edited)]), "a.json")
    assert (numbers(table, "passed"), numbers(table, "audited"), table.findings) == ([1, 0], [0, None], [])


def test_a_graded_sample_keeps_its_blanks(tmp_path):
    table = table_of(tmp_path, inspect_log([sample(1), {"id": 2}]), "a.json", graded="sample")
    assert numbers(table, "passed") == [1, None] and not table.findings


def test_tau2_simulations_that_were_run_again(tmp_path):
    kept, dropped = simulation("a", 0, 1.0, id="new"), simulation("a", 0, 0.0, id="old")
    late = simulation("b", 0, 0.0, id="late")
    header = {"info": {"num_trials": 1, **logs.TAU2["info"]}, "tasks": [{"id": "a"}, {"id": "b"}]}
    save(tmp_path, "run/results.json", {**header, "simulation_index": [kept]})
    for each in (kept, dropped, late):
        save(tmp_path, f"run/simulations/{each['id']}.json", each)
    table = read(tmp_path, "run")
    assert sorted(
        zip(texts(table, "task", "generate"), numbers(table, "passed", "generate"), strict=True)
    ) == [("a", 1), ("b", 0)]
    assert [(each.rows, each.charge) for each in table.left_out] == [
        (1, pytest.approx(0.5))
    ] and not blockers(table)


def test_a_simulated_user_is_no_grader(tmp_path):
    same = {**logs.TAU2, "info": {"agent_info": {"llm": "m"}, "user_info": {"llm": "m"}}}
    table = table_of(tmp_path, same, "a.json")
    assert (table.model_graded, texts(table, "model", "grade")) == (False, [None, None])


def test_swe_benchs_folders_give_way_to_its_report(tmp_path):
    save(tmp_path, "logs/r1/m/a/report.json", {"a": {"resolved": True}})
    for instance in "ab":
        save(tmp_path, f"logs/r1/m/{instance}/run_instance.log", "...")
    folders = read(tmp_path, "logs")
    assert numbers(folders, "passed") == [1, 0] and "m.r1.json" in warnings(folders, "partial-log")
    report = {"resolved_ids": ["a"], "unresolved_ids": [], "error_ids": ["b"], "empty_patch_ids": ["c"]}
    save(tmp_path, "m.r1.json", report)
    both = read(tmp_path, ".")
    assert numbers(both, "passed") == [1, 0, 0] and not blockers(both)


def test_swe_bench_instances_left_out_at_the_users_word(tmp_path):
    table = table_of(tmp_path, logs.SWE_REPORT, "a.json", scorer="submitted")
    assert [each.rows for each in table.left_out] == [1] and not blockers(table)


def test_lm_evals_repeats_are_attempts_and_its_best_of_them_is_a_leak(tmp_path):
    rows = [
        {
            "doc_id": doc,
            "filtered_resps": [list("abcd")],
            "filter": "run",
            "pass@1": share,
            "pass@4": float(share > 0),
        }
        for doc, share in enumerate([0.25, 0.0, 0.75])
    ]
    table = table_of(tmp_path, rows, "a.jsonl")
    passes = [0, 0, 0]
    for task, passed in zip(texts(table, "task"), numbers(table, "passed"), strict=True):
        passes[int(task)] += passed
    assert (len(table), passes, blockers(table)) == (12, [1, 0, 3], [])
    assert blockers(read(tmp_path, "a.jsonl", scorer="pass@4")) == ["label-leak"]
    assert "twice" in refusal(tmp_path, rows * 2, "a.jsonl").message


@pytest.mark.parametrize("name", ["inspect*", "promptfoo-repeat.json", "promptfoo-select-best.json"])
def test_whole_logs_written_by_the_harnesses_are_not_stopped(name):
    assert not blockers(read(FIXTURES, name))


def test_tau2_counts_the_cache_where_it_keeps_the_providers_response(tmp_path):
    usage = {"prompt_tokens": 100, "completion_tokens": 1}
    raw = {"usage": {**usage, "prompt_tokens_details": {"cached_tokens": 80}}}
    turn = {"role": "assistant", "usage": usage, "raw_data": raw}
    table = table_of(
        tmp_path, {**logs.TAU2, "simulations": [simulation("a", 0, 1, messages=[turn])]}, "a.json"
    )
    assert numbers(table, "uncached_tokens", "generate") == [20] and len(table.read_as) == 1
    assert "no cached input" in table_of(tmp_path, logs.TAU2, "a.json").read_as[0].text


def test_an_attempt_of_several_calls_has_its_time_once(tmp_path):
    samples = [sample(1, events=[call(1), call(2), call(3)], working_time=8)]
    assert numbers(table_of(tmp_path, inspect_log(samples), "a.json"), "seconds") == [8, 0, 0]
    (arm,) = worksheet.evaluate(
        {"runs": str(tmp_path), "arms": {"m": {}}, "budget": {"max_seconds": 9}}
    ).arms.values()
    assert arm.delivered.value == 1


@pytest.mark.parametrize(
    ("scored_at", "more_events", "charged"),
    [("00:09", [], 100), ("00:01", [], 5100), ("00:09", [{"event": "compaction"}], 5100)],
)
@pytest.mark.parametrize("spent", [{"m": 5100}, {"m": 100, "judge": 5000}])
def test_a_judge_that_a_rescoring_replaced_is_not_charged(tmp_path, spent, scored_at, more_events, charged):
    """`inspect score --action overwrite` drops the judge's events, and leaves its tokens in the totals."""
    one = sample(
        1,
        events=[call(100), *more_events, SCORING | {"timestamp": f"2026-01-01T{scored_at}:00+00:00"}],
        model_usage={model: {"input_tokens": tokens} for model, tokens in spent.items()},
        completed_at="2026-01-01T01:02:00+01:00",
    )
    table = table_of(tmp_path, inspect_log([one]), "a.json")
    assert sum(numbers(table, "input_tokens")) - sum(numbers(table, "input_tokens", "grade")) == charged
    assert not table.model_graded


def test_a_score_of_harm_is_not_taken_for_a_pass(tmp_path):
    log = inspect_log([sample(task, scores={"hallucination": {"value": task == 0}}) for task in range(3)])
    high_is_good, low_is_good = map(json.loads, refusal(tmp_path, log, "a.json").suggested)
    assert numbers(read(tmp_path, "a.json", **high_is_good), "passed") == [1, 0, 0]
    assert numbers(read(tmp_path, "a.json", **low_is_good), "passed") == [0, 1, 1]
