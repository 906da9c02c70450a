"""Which logs are of one system and which attempts at one task, on made-up logs."""

import random

import pytest

import worksheet
from tests.runs import made_up_logs as logs
from tests.runs.made_up_logs import (
    harbor_job,
    inspect_log,
    lm_eval_run,
    promptfoo_output,
    result,
    sample,
    trial,
)
from tests.runs.reading import numbers, read, refusal, save, table_of, texts, warnings
from worksheet.findings import WorksheetError


def together(folder, *contents, **keys):
    for index, content in enumerate(contents):
        save(folder, f"logs/{index}.json", content)
    return read(folder, "logs", **keys)


def quiz(questions, run, passes=(), **spec):
    """A log whose ids are places in the list of questions."""
    samples = [sample(i, "C" if q in passes else "I", input=q) for i, q in enumerate(questions, 1)]
    return inspect_log(samples, task_id=run, **spec)


def verdicts_by_task(table):
    found = {}
    for task, passed in zip(
        texts(table, "task", "generate"), numbers(table, "passed", "generate"), strict=True
    ):
        found.setdefault(task, []).append(passed)
    return found


@pytest.mark.parametrize(
    ("spec", "systems"),
    [
        ({"model_args": {"thinking": True}}, 2),
        ({"model_args": {"thinking": True}, "task": "exam"}, 2),
        ({"model_roles": {"planner": {"model": "p"}}}, 2),
        ({"config": {"turn_limit": 3}}, 2),
        ({"task_version": 2}, 2),
        ({"task_args": {"style": "terse"}}, 2),
        ({"model_generate_config": {"max_tokens": 5}, "task": "exam"}, 1),
        ({"model_args": {"api_key": "secret", "timeout": 9}}, 1),
        ({"model_generate_config": {"attempt_timeout": 9, "seed": 4, "batch": True}}, 1),
    ],
)
def test_only_settings_that_change_answers_make_another_system(tmp_path, spec, systems):
    table = together(tmp_path, quiz("ab", "one"), quiz("ab", "two", **spec))
    assert len(table.systems) == systems


def test_task_arguments_name_a_benchmark_or_a_system_by_what_they_change(tmp_path):
    table = together(
        tmp_path,
        *(
            quiz(questions, f"{subject}{shots}", task_args={"subject": subject, "shots": shots})
            for subject, questions in (("law", "ab"), ("maths", "cd"))
            for shots in (0, 5)
        ),
    )
    assert table.systems == ["m (shots 0)", "m (shots 5)"]
    assert set(texts(table, "task")) == {f"quiz (subject {s})/{i}" for s in ("law", "maths") for i in (1, 2)}


@pytest.mark.parametrize("seed", range(10))
def test_shuffled_logs_give_each_question_its_own_verdicts(tmp_path, seed):
    draw = random.Random(seed)
    questions = [f"question {i}" for i in range(12)]
    passes = draw.sample(questions, draw.randrange(13))
    asked = [draw.sample(questions, 12) for _ in range(3)]
    table = together(tmp_path, *(quiz(order, str(run), passes) for run, order in enumerate(asked)))
    assert sorted(verdicts_by_task(table).values()) == [[0] * 3] * (12 - len(passes)) + [[1] * 3] * len(
        passes
    )


def test_a_question_asked_twice_stays_two_tasks(tmp_path):
    table = together(tmp_path, quiz("aab", "one"), quiz("baa", "two"))
    assert [len(each) for each in verdicts_by_task(table).values()] == [2, 2, 2]


def test_a_question_is_the_same_under_another_prompt_or_order_of_choices(tmp_path):
    def fingerprint(**fields):
        return texts(table_of(tmp_path, inspect_log([sample(1, **fields)]), "a.json"), "fingerprint")

    turns = [("system", "Be brief."), ("user", "1+1?"), ("assistant", "2")]
    prompted = [{"role": role, "content": text} for role, text in turns]
    prompted.append({"role": "user", "content": [{"type": "text", "text": "2+2?"}]})
    plain = fingerprint(input="2+2?", choices=["3", "4"], target="B")
    assert plain == fingerprint(input=prompted, choices=["4", "3"], target="A")
    assert plain != fingerprint(input="2+1?", choices=["3", "4"], target="B")


def test_a_prompt_written_into_the_questions_is_another_system_on_the_same_tasks(tmp_path):
    def log(prompt):
        samples = [sample(i, input=f"{prompt} {i}+{i}?", target=str(2 * i)) for i in range(1, 21)]
        return inspect_log(samples, task_id=prompt)

    table = together(tmp_path, log("Quick:"), log("Think first:"))
    assert (len(table.systems), len(table.labels("task").names), len(table.labels("fingerprint").names)) == (
        2,
        20,
        20,
    )


def test_the_clusters_and_groups_that_inspect_declares(tmp_path):
    metrics = [
        {"name": "stderr", "options": {"cluster": "passage"}},
        {"name": "grouped", "options": {"group_key": "kind"}},
    ]
    samples = [sample(i, metadata={"passage": i // 2, "kind": "xy"[i % 2]}) for i in range(4)]
    table = table_of(
        tmp_path, inspect_log(samples, scorers=[{"name": "match", "metrics": metrics}]), "a.json"
    )
    assert (texts(table, "cluster"), texts(table, "segment")) == (["0", "0", "1", "1"], ["x", "y", "x", "y"])
    assert not table_of(tmp_path, inspect_log(samples), "a.json").has("cluster")


@pytest.mark.parametrize("order", [1, -1])
def test_a_finished_retry_mends_a_run_that_broke(tmp_path, order):
    spent = {"m": {"input_tokens": 9, "total_cost": 0.25}}
    planned = {"dataset": {"sample_ids": [1, 2, 3]}}
    empty = inspect_log([], "error", created="2025-12-31", **planned)
    broke = inspect_log(
        [sample(1, uuid="a"), {"id": 2, "uuid": "b", "error": {}, "model_usage": spent}], "error", **planned
    )
    retry = inspect_log(
        [sample(1, uuid="a"), sample(2, uuid="c"), sample(3, "I")], created="2026-01-02", **planned
    )
    table = together(tmp_path, *[empty, broke, retry][::order])
    assert numbers(table, "passed") == [1, 1, 0] and not warnings(table, "partial-log")
    assert [(each.rows, each.charge) for each in table.left_out] == [(1, None), (1, 0.25)]
    assert "2 of 3" in warnings(table_of(tmp_path, broke, "alone.json"), "partial-log")
    assert "no samples" in refusal(tmp_path, empty, "alone.json").message


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_scoring_stands_whatever_the_files_are_called(tmp_path, order):
    def scored(value, day):
        return inspect_log([sample(1, value, events=[{"event": "step", "type": "scorer", "timestamp": day}])])

    table = together(tmp_path, *[scored("I", "2026-01-01"), scored("C", "2026-01-05")][::order])
    assert numbers(table, "passed") == [1]


def test_two_scorings_with_no_order_are_refused(tmp_path):
    with pytest.raises(WorksheetError, match="ambiguous"):
        together(tmp_path, inspect_log([sample(1, "I")]), inspect_log([sample(1, "C")]))


def test_the_last_of_a_chain_of_regrades_stands_with_the_first_trials_time(tmp_path):
    def regrade(reward, minute, of):
        return trial("a", reward, minute, agent_execution=None, config={"source_trial": {"trial_id": of}})

    harbor_job(tmp_path, "z", [trial("a", 0, 1), trial("b", 0, 1)])
    harbor_job(tmp_path, "y", [regrade(0, 2, "a1")])
    harbor_job(tmp_path, "x", [regrade(1, 3, "a2")])
    table = read(tmp_path, ".")
    assert verdicts_by_task(table) == {"a": [1], "b": [0]}
    assert (numbers(table, "cost"), numbers(table, "seconds")) == ([0.5, 0.5], [30, 30])
    assert not warnings(table, "partial-log")


@pytest.mark.parametrize(
    ("fields", "systems"),
    [
        (
            {
                "agent_info": {"name": "shell", "model_info": {"name": "m", "provider": "other"}},
                "source": "x",
            },
            2,
        ),
        ({"config": {"timeout_multiplier": 4}}, 2),
        ({"config": {"agent": {"skills": ["search"]}}}, 2),
        ({"config": {"agent": {"kwargs": {"api_base": "elsewhere"}}}}, 1),
    ],
)
def test_harbor_systems(tmp_path, fields, systems):
    harbor_job(tmp_path, "one", [trial("a", 1, 1)])
    harbor_job(tmp_path, "two", [trial("a", 1, 2, **fields)])
    assert len(read(tmp_path, ".").systems) == systems


def test_lm_eval_runs_in_one_folder(tmp_path):
    lm_eval_run(tmp_path, 1, {"sums": [1, 0]}, config={"model_args": "pretrained=m,num_concurrent=2"})
    lm_eval_run(
        tmp_path, 2, {"sums": [1, 1]}, config={"model_args": {"pretrained": "m", "num_concurrent": 8}}
    )
    assert verdicts_by_task(read(tmp_path, ".")) == {"0": [1, 1], "1": [0, 1]}
    lm_eval_run(tmp_path, 3, {"sums": [0, 0]}, config={"model_args": "pretrained=m,load_in_4bit=True"})
    assert len(read(tmp_path, ".").systems) == 2
    for summary in tmp_path.glob("m_*.json"):
        summary.unlink()
    assert len(read(tmp_path, ".").systems) == 3


@pytest.mark.parametrize(("reported", "said"), [(0.625, "40.0%, where the harness reports 62.5%"), (0.4, "")])
def test_lm_evals_mean_of_nested_subtasks(tmp_path, reported, said):
    groups = {"all": ["some", "b"], "some": ["a"], "a": []}
    totals = {"all": {"acc,none": reported}}
    lm_eval_run(tmp_path, 1, {"a": [1], "b": [1, 0, 0, 0]}, group_subtasks=groups, results=totals)
    found = warnings(read(tmp_path, "."), "harness-differs")
    assert said in found and bool(found) == bool(said)
    assert "lacks 1 of its 2" in warnings(read(tmp_path, "samples_a*"), "harness-differs")


def test_promptfoo_tests_differ_by_all_that_they_assert(tmp_path):
    def within_set(word):
        return {"assert": [{"type": "assert-set", "assert": [{"type": "contains", "value": word}]}]}

    tests = [within_set("a"), within_set("b"), within_set("b"), {"vars": {"_id": 1}}, {"vars": {"_id": 2}}]
    output = promptfoo_output([result(index, True, testCase=test) for index, test in enumerate(tests)])
    assert numbers(table_of(tmp_path, output, "a.json"), "attempt") == [1, 1, 2, 1, 1]


def test_a_promptfoo_tests_own_provider_and_own_output(tmp_path):
    supplied = result(2, True, testCase={"providerOutput": "yes"})
    output = promptfoo_output([result(0, True), result(1, False, testCase={"provider": "dear"}), supplied])
    table = table_of(tmp_path, output, "a.json")
    assert (texts(table, "system"), texts(table, "model")) == (["m", "dear"], ["m", "dear"])
    assert [each.rows for each in table.left_out] == [1]
    only_graded = table_of(tmp_path, promptfoo_output([supplied]), "a.json")
    assert numbers(only_graded, "passed") == [1] and not only_graded.has("cost")


def test_terminal_bench_names_its_model_and_keeps_its_agents_files_out(tmp_path):
    results = [{"task_id": "a", "trial_name": "a.1-of-1.r", "instruction": "Do it", "is_resolved": True}]
    for run in ("monday", "tuesday"):
        save(tmp_path, f"{run}/results.json", {"results": results, "n_resolved": 1})
        save(tmp_path, f"{run}/run_metadata.json", {"agent_name": "t", "model_name": "m", "task_ids": ["a"]})
        save(tmp_path, f"{run}/a/a.1-of-1.r/agent-logs/response.json", "{broken")
    table = read(tmp_path, ".")
    assert (texts(table, "system"), numbers(table, "attempt"), table.findings) == (["m", "m"], [1, 2], [])
    save(tmp_path, "monday/run_metadata.json", {"model_name": "m", "task_ids": ["a", "b"], "n_attempts": 2})
    assert "1 of 4" in warnings(read(tmp_path, "monday"), "partial-log")


def test_a_table_in_a_harbor_job_is_still_read(tmp_path):
    harbor_job(tmp_path, "job", [trial("a", 1, 1)])
    save(tmp_path, "job/review.csv", "task,system,stage,cost\na,m,review,2\n")
    assert sorted(numbers(read(tmp_path, "job"), "cost")) == [0.5, 2]


def test_a_swe_bench_repository_is_a_segment(tmp_path):
    instances = {"oak-tree__oak-tree-12": {"resolved": True}, "elm__core-3": {"resolved": False}}
    assert texts(table_of(tmp_path, instances, "a.json"), "segment") == ["oak-tree/oak-tree", "elm/core"]


def test_tau_questions_and_a_run_cut_short(tmp_path):
    episodes = [*logs.TAU, {**logs.TAU[0], "task_id": 1, "trial": 0}]
    episodes[0] = {**episodes[0], "info": {"task": {"instruction": "Book a flight"}}}
    table = table_of(tmp_path, episodes, "a.json")
    assert "3 of 4" in warnings(table, "partial-log")
    assert [bool(each) for each in texts(table, "fingerprint")] == [True, False, True]


def test_two_tasks_on_the_same_questions_are_two_systems(tmp_path):
    questions = "abcdefghijkl"
    plain = quiz(questions, "one")
    careful = quiz(questions[::-1], "two", questions, task="quiz_cot")
    table = together(tmp_path, plain, careful, quiz("mnopqrstuvwx", "three", task="exam"))
    assert table.systems == ["m (task quiz)", "m (task quiz_cot)", "m"]
    assert sorted(verdicts_by_task(table).values()) == [[0]] * 12 + [[0, 1]] * 12
    assert numbers(read(tmp_path, "logs", where={"benchmark": "quiz_cot"}), "passed") == [1] * 12


def test_a_cluster_named_by_a_whole_passage(tmp_path):
    samples = [sample(i, metadata={"passage": f"{'word ' * 90}{i // 2}"}) for i in range(4)]
    log = inspect_log(samples, metrics=[{"name": "stderr", "options": {"cluster": "passage"}}])
    clusters = table_of(tmp_path, log, "a.json").labels("cluster")
    assert clusters.codes.tolist() == [0, 0, 1, 1] and "word" not in "".join(clusters.names)


def test_a_try_that_broke_is_charged_to_its_retry(tmp_path):
    def spent(cost):
        return {"m": {"input_tokens": 9, "total_cost": cost}}

    broke = inspect_log([{"id": 1, "uuid": "a", "error": {}, "model_usage": spent(0.25)}], "error")
    retry = inspect_log([sample(1, uuid="b", model_usage=spent(1), error_retries=[{}])], created="2026-01-02")
    table = together(tmp_path, broke, retry)
    assert (numbers(table, "passed", "generate"), numbers(table, "cost")) == ([1], [1, 0.25])
    assert not warnings(table, "partial-log")
    assert "spend of 1 try" in warnings(read(tmp_path, "logs/1.json"), "partial-log")


def test_a_whole_tau2_run_in_a_folder_called_simulations_is_read(tmp_path):
    for name, model in (("results.json", "m"), ("simulations/other.json", "n")):
        save(tmp_path, name, {**logs.TAU2, "info": {"num_trials": 3, "agent_info": {"llm": model}}})
    assert read(tmp_path, ".").systems == ["m", "n"]


def instructed(run, prompts):
    samples = [
        sample(task, input=[{"role": "system", "content": prompt}, {"content": f"{task}?"}])
        for task, prompt in prompts.items()
    ]
    return inspect_log(samples, task_id=run)


@pytest.mark.parametrize(
    ("second", "systems"),
    [({"a": "Think.", "b": "Think."}, 2), ({"a": "Be brief."}, 1), ({"c": "Answer in French."}, 1)],
)
def test_another_system_prompt_for_the_same_task_makes_another_system(tmp_path, second, systems):
    first = instructed("one", {"a": "Be brief.", "b": "Be kind."})
    assert len(together(tmp_path, first, instructed("two", second)).systems) == systems


@pytest.mark.parametrize(("options", "systems"), [({"numeric": True}, 2), ({"timeout": 5}, 1)])
def test_runs_scored_under_other_options_are_not_pooled(tmp_path, options, systems):
    second = quiz("ab", "two", scorers=[{"name": "match", "options": options}])
    assert len(together(tmp_path, quiz("ab", "one"), second).systems) == systems


def test_models_are_not_compared_under_different_scorers(tmp_path):
    right = {"value": "C"}
    strict = inspect_log([sample("a", scores={"match": right, "includes": right})])
    lenient = inspect_log([sample("a", scores={"includes": right})], model="n", task_id="two")
    assert "`includes` here, but by `match`" in warnings(together(tmp_path, strict, lenient), "mixed-scorers")
    assert not warnings(read(tmp_path, "logs", scorer="includes"), "mixed-scorers")
    lenient["eval"]["task"] = "exam"
    assert not warnings(together(tmp_path, strict, lenient), "mixed-scorers")


@pytest.mark.parametrize(
    ("scorer", "accepts", "levels"),
    [("match", "", []), ("includes", "", ["blocker"]), ("includes", "mixed-scorers: Same rule", ["warning"])],
)
def test_arms_with_their_own_logs_need_one_scorer_too(tmp_path, scorer, accepts, levels):
    for arm, name in (("one", "match"), ("two", scorer)):
        save(tmp_path, f"{arm}.json", inspect_log([sample("a", scores={name: {"value": "C"}})], model=arm))
    arms = "{one: {n: 1, runs: one.json}, two: {n: 1, runs: two.json}}"
    save(tmp_path, "worksheet.yaml", f"arms: {arms}\ndecision: {{accepts: {{{accepts}}}}}")
    findings = worksheet.evaluate(tmp_path / "worksheet.yaml").findings
    assert [found.level for found in findings if found.code == "mixed-scorers"] == levels


def test_a_copy_of_a_run_cut_short_is_not_doubted_again(tmp_path):
    for folder in "ab":
        lm_eval_run(tmp_path / folder, 1, {"quiz": [1, 0]}, **{"n-samples": {"quiz": {"effective": 5}}})
    (doubt,) = [found for found in read(tmp_path, ".").findings if found.code == "partial-log"]
    assert "2 of 5 attempts" in doubt.cause


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("harness", ["inspect", "promptfoo"])
@pytest.mark.parametrize("failures", [4, 20])
def test_a_rerun_of_the_failures_comes_second_whatever_the_files_are_called(
    tmp_path, failures, harness, order
):
    def log(day, verdicts):
        if harness == "inspect":
            samples = [sample(task, passed) for task, passed in verdicts.items()]
            return inspect_log(samples, task_id=day, created=day)
        output = promptfoo_output(
            [result(task, passed, id=f"{day}{task}") for task, passed in verdicts.items()]
        )
        output["results"]["timestamp"] = day
        return output

    full = log("2026-01-01", {task: task >= failures for task in range(2 * failures)})
    rerun = log("2026-01-02", {task: task > 0 for task in range(failures)})
    together(tmp_path, *[full, rerun][::order])
    (arm,) = worksheet.quick_look(tmp_path / "logs").arms.values()
    assert arm.delivered.value == 0.5
