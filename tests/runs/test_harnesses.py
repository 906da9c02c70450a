"""Each harness's traps, on made-up logs."""

import json
import struct
import zipfile
import zlib

import pyarrow as pa
import pytest

from tests.runs import made_up_logs as logs
from tests.runs.made_up_logs import inspect_log, sample, trial
from tests.runs.reading import FIXTURES, numbers, read, refusal, save, table_of, texts, warnings


def by_attempt(table, column):
    keys = zip(texts(table, "task", "generate"), numbers(table, "attempt", "generate"), strict=True)
    return [cell for _, cell in sorted(zip(keys, numbers(table, column, "generate"), strict=True))]


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json.gz", "inspect-chunked.eval"])
def test_inspect_in_every_layout(name):
    table = read(FIXTURES, name)
    assert by_attempt(table, "passed") == [1, 1, 0, 0, 1, 0]
    assert by_attempt(table, "grade") == [1, 1, 0.5, 0.5, 1, 0]
    assert by_attempt(table, "input_tokens") == [140] * 5 + [0]
    assert numbers(table, "input_tokens", "grade") == [300] * 5
    assert "50.0%, where the harness reports 83.3%" in warnings(table, "harness-differs")
    assert by_attempt(read(FIXTURES, name, pass_at=0.5), "passed") == [1, 1, 1, 1, 1, 0]
    odd = read(FIXTURES, name, scorer="includes", where={"metadata.topic": "odd"})
    assert by_attempt(odd, "passed") == [0, 0, 1, 0] and not odd.has("grade")


def test_copies_of_one_run_count_once():
    table = read(FIXTURES, "inspect*")
    assert len(by_attempt(table, "passed")) == 6
    assert [each.rows for each in table.left_out] == [6, 6] and not warnings(table, "partial-log")


@pytest.mark.parametrize(
    ("model", "usage", "expected"),
    [
        ("openai/x", {"total_tokens": 160, "input_tokens_cache_read": 40}, (140, 20)),
        ("openai/x", {"total_tokens": 120, "input_tokens_cache_read": 40}, (100, 20)),
        ("anthropic/x", {"total_tokens": 120, "input_tokens_cache_write": 40}, (140, 20)),
        ("openai/x", {"total_tokens": 120, "reasoning_tokens": 15}, (100, 20)),
        ("google/x", {"total_tokens": 135, "reasoning_tokens": 15}, (100, 35)),
        ("google/x", {"total_tokens": 135, "reasoning_tokens": 15, "input_tokens_cache_read": 40}, (100, 35)),
    ],
)
def test_inspect_counts_cache_and_reasoning_once(tmp_path, model, usage, expected):
    spent = {model: {"input_tokens": 100, "output_tokens": 20, **usage}}
    table = table_of(tmp_path, inspect_log([sample(1, model_usage=spent)], model=model), "a.json")
    assert (*numbers(table, "input_tokens"), *numbers(table, "output_tokens")) == expected


def test_older_inspect_steps_nested_calls_helpers_and_replays(tmp_path):
    def call(model, tokens, **more):
        return {"event": "model", "model": model, "output": {"usage": {"input_tokens": tokens}}, **more}

    events = [
        call("m", 1, cache="read"),
        {"event": "tool", "type": "function", "events": [call("m", 20), call("helper", 300)]},
        {"event": "step", "type": "scorer"},
        call("m", 4000),
    ]
    spent = {"m": {"input_tokens": 4020}, "helper": {"input_tokens": 300}}
    table = table_of(
        tmp_path, inspect_log([sample(1, events=events, model_usage=spent, total_time=1)]), "a.json"
    )
    assert texts(table, "stage") == ["generate", "call", "call", "grade"]
    assert numbers(table, "input_tokens") == [1, 20, 300, 4000]
    assert "cache" in warnings(table, "harness-rule") and not table.has("seconds")


def test_inspect_score_values(tmp_path):
    values = ["N", True, "yes", "0.5", float("nan"), 1]
    table = table_of(tmp_path, inspect_log([sample(i, value) for i, value in enumerate(values)]), "a.json")
    assert numbers(table, "passed") == [0, 1, 1, 0, 0, 1] and texts(table, "status")[4] == "unscored"
    parts = inspect_log([sample(1, {"style": 0, "facts": "C"})])
    assert numbers(table_of(tmp_path, parts, "a.json", scorer="facts"), "passed") == [1]
    assert "`match.style` or `match.facts`" in refusal(tmp_path, parts, "a.json", scorer="tone").message
    assert "pass_at" in refusal(tmp_path, inspect_log([sample(1, 7)]), "a.json").message
    assert "`GOOD`" in refusal(tmp_path, inspect_log([sample(1, "GOOD")]), "a.json").message


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"task_id": "two"}, [("1", "m", 1, 0), ("1", "m", 2, 1)]),
        ({"created": "2026-01-02"}, [("1", "m", 1, 1)]),
        ({"task_id": "two", "task": "exam"}, [("quiz/1", "m", 1, 0), ("exam/1", "m", 1, 1)]),
        (
            {"task_id": "two", "model_generate_config": {"temperature": 1}},
            [("1", "m (temperature unset)", 1, 0), ("1", "m (temperature 1)", 1, 1)],
        ),
    ],
    ids=["re-run", "retry", "other benchmark", "other settings"],
)
def test_two_logs_of_one_model(tmp_path, second, expected):
    save(tmp_path, "a.json", inspect_log([sample(1, "I")]))
    save(tmp_path, "b.json", inspect_log([sample(1, "C")], **second))
    table = read(tmp_path, ".")
    columns = (
        texts(table, "task"),
        texts(table, "system"),
        numbers(table, "attempt"),
        numbers(table, "passed"),
    )
    assert list(zip(*columns, strict=True)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((FIXTURES / "inspect.eval").read_bytes()[:9000], "cut short"),
        (json.dumps(inspect_log([sample(1)]))[:-9], "cut short"),
        (inspect_log(None), "no samples"),
        ({**inspect_log([sample(1)]), "results": {"total_samples": 10**400}}, "total_samples"),
        (inspect_log([{"id": 1}]), "Nothing in this log was scored"),
        ({"resolved": ["a"], "no_generation": []}, "not the unresolved"),
    ],
    ids=["zip", "json", "no samples", "absurd count", "no scores", "no denominator"],
)
def test_a_log_without_an_answer_gets_one_message(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content, "log.json").message


def zstd_archive(path, content, stated_size):
    """A killed run, whose one sample is packed in two Zstandard frames."""
    frames = b"".join(pa.compress(part, "zstd", asbytes=True) for part in (content[:9], content[9:]))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": {"model": "m"}}))
        archive.writestr("samples/1_epoch_1.json", frames)
    packed = bytearray(path.read_bytes())
    entry = packed.rindex(b"PK\x01\x02")
    struct.pack_into("<H4xIII", packed, entry + 10, 93, zlib.crc32(content), len(frames), stated_size)
    return bytes(packed)


def test_zstandard_frames_and_stated_sizes(tmp_path):
    content, path = json.dumps(sample(1)).encode(), tmp_path / "a.eval"
    table = table_of(tmp_path, zstd_archive(path, content, len(content)), "a.eval")
    assert numbers(table, "passed") == [1] and "`started`" in warnings(table, "partial-log")
    assert refusal(tmp_path, zstd_archive(path, content, 2**31), "a.eval").code == "too-large"
    assert "damaged" in refusal(tmp_path, zstd_archive(path, content, 9), "a.eval").message


@pytest.mark.parametrize("as_lines", [False, True])
def test_promptfoo_repeats_are_attempts_and_only_errors_are_errors(tmp_path, as_lines):
    output = json.loads((FIXTURES / "promptfoo-repeat.json").read_text())
    content, name = (output["results"]["results"], "a.jsonl") if as_lines else (output, "a.json")
    table = table_of(tmp_path, content, name, where={"system": "mock-model"})
    assert len(table.labels("task").names) == 3
    assert numbers(table, "attempt", "generate") == [1, 2] * 3
    assert numbers(table, "passed", "generate") == [1, 0, 0, 0, 0, 0]
    assert texts(table, "status", "generate") == ["ok"] * 4 + ["error"] * 2
    assert numbers(table, "cost", "generate") == [0.01] * 4 + [0] * 2
    assert numbers(table, "uncached_tokens", "generate") == [60] * 4 + [0] * 2
    assert numbers(table, "input_tokens", "grade") == [50, 50]


def test_promptfoo_chosen_is_not_correct():
    table = read(FIXTURES, "promptfoo-select-best.json")
    assert table.labels("system").names == ["echo column 1", "echo column 2"]
    assert numbers(table, "passed") == [1, 1, 1, 1, 0, 0, 1, 1] and not table.has("selected")
    pooled = read(FIXTURES, "promptfoo-select-best.json", scorer="select-best")
    assert numbers(pooled, "repeat", "generate") == [1, 1, 2, 2] * 2
    assert numbers(pooled, "passed", "generate") == [1, 0, 1, 0, 1, 1, 1, 1]
    assert numbers(pooled, "selected", "generate") == [1, 0, 1, 0, 0, 1, 0, 1]
    assert numbers(pooled, "input_tokens", "select") == [50] * 4


@pytest.mark.parametrize(("dropped", "second"), [((), "flexible"), (("filter", "metrics"), "filter-2")])
def test_lm_eval_filters_are_not_attempts(tmp_path, dropped, second):
    rows = [{key: value for key, value in row.items() if key not in dropped} for row in logs.LM_EVAL]
    save(tmp_path, "out/samples_sums_2026-01-01T00-00-00.1.jsonl", rows)
    save(tmp_path, "out/results_2026-01-01T00-00-00.1.json", {"results": {}, "n-shot": {}, "model_name": "m"})
    table = read(tmp_path, "out")
    assert (numbers(table, "passed"), texts(table, "system"), len(table.files)) == ([0, 1], ["m", "m"], 2)
    assert numbers(read(tmp_path, "out", scorer=second), "passed") == [1, 1]


def test_human_eval_passes_extra_fields_through(tmp_path):
    table = table_of(tmp_path, logs.HUMAN_EVAL, "alder.jsonl_results.jsonl")
    assert (numbers(table, "attempt"), numbers(table, "cost")) == ([1, 2], [2, 2])
    assert texts(table, "system") == ["alder"] * 2 and not table.has("completion")


def test_evalplus_needs_base_and_plus(tmp_path):
    assert numbers(table_of(tmp_path, logs.EVALPLUS, "a.json"), "passed") == [0, 0, 1]
    assert numbers(read(tmp_path, "a.json", scorer="base"), "passed") == [0, 1, 1]


@pytest.mark.parametrize("path", ["job", "job/result.json", "job/**/result.json"])
def test_harbor_job(tmp_path, path):
    step = {key: trial("b", 0, 0)[key] for key in ("agent_result", "agent_execution")}
    unstarted = {"agent_result": None, "agent_execution": None}
    trials = [
        trial("a", None, 2, exception_info={"exception_type": "RuntimeError"}, **unstarted),
        trial("a", 1, 1, exception_info={"exception_type": "AgentTimeoutError"}),
        trial("b", 0.5, 3, step_results=[step, step], **unstarted),
    ]
    for index, result in enumerate(trials):
        save(tmp_path, f"job/{index}/result.json", result)
    save(tmp_path, "job/result.json", {"n_total_trials": 4, "stats": {}})
    save(tmp_path, "job/0/agent/output.json", "{broken")
    table = read(tmp_path, path)
    assert texts(table, "status") == ["timeout", "error", "ok"]
    assert (numbers(table, "passed"), numbers(table, "cost")) == ([1, 0, 0], [0.5, 0, 1])
    assert (numbers(table, "uncached_tokens"), numbers(table, "seconds")) == ([40, 0, 80], [30, 0, 60])
    assert table.finding("unscored", "", 0).file == "job/1/result.json"
    assert "3 of 4 trials" in warnings(table, "partial-log")


def test_terminal_bench(tmp_path):
    table = table_of(tmp_path, logs.TERMINAL_BENCH, "run-1/results.json")
    assert (numbers(table, "passed"), texts(table, "status")) == ([1, 0], ["timeout", "unscored"])
    assert texts(table, "system") == ["run-1"] * 2


def test_tau_bench(tmp_path):
    table = table_of(tmp_path, logs.TAU, "a.json")
    assert (numbers(table, "passed"), texts(table, "status")) == ([0, 1], ["error", "ok"])


def test_tau2_sets_the_user_apart_and_zero_cost_is_unpriced(tmp_path):
    table = table_of(tmp_path, logs.TAU2, "a.json")
    assert by_attempt(table, "passed") == [1, 0, 0]
    assert numbers(table, "input_tokens", "generate") == [100, 100, 0]
    assert numbers(table, "input_tokens", "call") == [200, 200]
    first, rest = numbers(table, "cost", "generate"), numbers(table, "cost", "call")
    assert first[0] + rest[0] == pytest.approx(0.5) and (first[1:], rest[1]) == ([None, 0], None)
    assert (numbers(table, "cost", "grade"), texts(table, "model", "grade")) == ([0.125] * 2, ["u"] * 2)
    assert "33.3%, where the harness reports 75.0%" in warnings(table, "harness-differs")
    assert table.cost_currency == "USD"


def test_a_verdict_is_its_own_grade_beside_a_log_with_partial_scores(tmp_path):
    paths = [save(tmp_path, "a.json", logs.TAU2), save(tmp_path, "b.json", logs.SWE_MAP)]
    assert numbers(read(tmp_path, paths, where={"system": "b"}), "grade") == [1, 0]


def test_swe_bench(tmp_path):
    for folder in ("x", "y"):
        save(tmp_path, f"maps/{folder}/model.json", logs.SWE_MAP)
    table = read(tmp_path, "maps")
    assert len(table.labels("system").names) == 2
    assert (numbers(table, "passed"), numbers(table, "cost")) == ([1, 0] * 2, [1.5, None] * 2)
    report = table_of(tmp_path, logs.SWE_REPORT, "a.json")
    assert numbers(report, "passed") == [1, 0, 0] and "25.0% of all" in warnings(report, "partial-log")
    assert numbers(read(tmp_path, "a.json", scorer="all"), "passed") == [1, 0, 0, 0]


@pytest.mark.parametrize(
    "added",
    [
        {"input_tokens": 100, "output_tokens": 10, "reasoning_tokens": 900},
        {"usage": {"prompt_tokens": 100, "completion_tokens": 910}},
    ],
)
def test_usage_that_a_user_added_to_a_log_is_read_as_a_tables_is(tmp_path, added):
    completions = table_of(tmp_path, [logs.HUMAN_EVAL[0] | added], "m_results.jsonl")
    instances = table_of(tmp_path, {"a": {"resolved": True} | added}, "m.json")
    for table in (completions, instances):
        assert (numbers(table, "input_tokens"), numbers(table, "output_tokens")) == ([100], [910])


def test_tokens_that_only_a_logs_total_shows_are_usage_to_account_for(tmp_path):
    spent = {"m": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 1010}}
    samples = [sample(1, model_usage=spent, metadata={"context_tokens": 7})]
    table = table_of(tmp_path, inspect_log(samples), "a.json")
    assert table.other_usage == ["usage.uncounted_tokens"]
    assert numbers(table, "usage.uncounted_tokens") == [900]
