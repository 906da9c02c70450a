"""Each trace format tells the same made-up story, however its file is saved."""

import copy
import gzip
import json
import random
from contextlib import suppress

import pytest

import worksheet
from tests.runs.reading import numbers, read, refusal, save, table_of, texts
from tests.runs.test_damage import ODD_BYTES, with_odd_value
from tests.runs.traces import made_up_traces as made_up
from tests.runs.traces.made_up_traces import GRADED, UNGRADED, assessment
from worksheet.findings import WorksheetError
from worksheet.runs import source_file
from worksheet.runs.traces import recognise
from worksheet.runs.traces.usage import read_usage

ROUNDS = 40
ODD_ATTRIBUTES = [None, {"intValue": "-1"}, {"doubleValue": 1e308}, {"boolValue": True}]
ODD_ATTRIBUTES += [{"stringValue": text} for text in ("x", "[1]", '{"input": -1, "total": "x", "model": 1}')]
ALL = GRADED | UNGRADED | {"mlflow-csv.csv": made_up.mlflow_csv()}
# A case that crashed is listed there without its calls, so what it used is unknown.
CRASH_IS_UNKNOWN = ("pydantic-evals.json", "deepeval.json")


def story(folder, name, content=None, saved_as=None):
    keys = {"join": save(folder, "verdicts.csv", made_up.VERDICTS)} if name in UNGRADED else {}
    return table_of(folder, ALL[name] if content is None else content, saved_as or name, **keys)


def codes(table):
    return [found.code for found in table.findings]


@pytest.mark.parametrize("name", ALL)
def test_the_story_is_read(name, tmp_path):
    table = story(tmp_path, name)
    of_crash = None if name in CRASH_IS_UNKNOWN else 0
    assert table.files[0].format == name.partition(".")[0]
    assert numbers(table, "passed", "generate") == [1, 0, 0]
    assert texts(table, "status", "generate") == ["ok", "ok", "error"]
    assert len(set(texts(table, "task"))) == 3
    assert numbers(table, "input_tokens", "generate") == [1000, 2000, of_crash]
    assert numbers(table, "output_tokens", "generate") == [100, 200, of_crash]
    assert sum(numbers(table, "cached_tokens")) == (0 if name == "deepeval.json" else 600)
    assert ("no cached input" in str(table.read_as)) == (name == "deepeval.json")
    has_judge_calls = name not in (*UNGRADED, "pydantic-evals.json")
    assert numbers(table, "input_tokens", "grade") == ([50, 50] if has_judge_calls else [])
    assert table.model_graded == (name not in UNGRADED)
    assert not table.findings


@pytest.mark.parametrize("name", ALL)
def test_no_prompt_key_or_address_is_in_a_column(name, tmp_path):
    cells = str([cells.to_pylist() for cells in story(tmp_path, name).batches[0].columns.values()])
    assert not any(private in cells for private in ("safe", "sk-secret", "10.1.2.3"))


@pytest.mark.parametrize("name", [name for name in ALL if name.endswith(".jsonl")])
def test_lines_may_be_packed_listed_or_saved_on_windows(name, tmp_path):
    lines = [json.dumps(record) for record in ALL[name]]
    savings = {
        "packed.jsonl.gz": gzip.compress("\n".join(lines).encode()),
        "windows.jsonl": "\ufeff" + "\r\n\r\n".join(lines) + "\r\n",
        "list.json": json.dumps(ALL[name], indent=2),
        "twice.jsonl": "\n".join(lines * 2) if name != "anthropic-batch.jsonl" else "\n".join(lines),
    }
    expected = numbers(story(tmp_path, name), "input_tokens")
    for saved_as, content in savings.items():
        assert numbers(story(tmp_path, name, content, saved_as), "input_tokens") == expected


@pytest.mark.parametrize("name", GRADED)
def test_a_copy_of_a_file_is_not_counted_again(name, tmp_path):
    save(tmp_path, f"logs/copy-{name}", ALL[name])
    save(tmp_path, f"logs/{name}", ALL[name])
    assert numbers(read(tmp_path, "logs"), "passed", "generate") == [1, 0, 0]


def test_a_question_has_one_fingerprint_in_every_format(tmp_path):
    names = [name for name in GRADED if name != "otlp.jsonl"]
    found = {tuple(texts(story(tmp_path, name), "fingerprint", "generate")) for name in names}
    assert len(found) == 1 and len(set(*found)) == 3


@pytest.mark.parametrize("name", ["openai-batch.jsonl", "anthropic-batch.jsonl"])
def test_batch_results_are_marked_for_their_discount(name, tmp_path):
    assert texts(story(tmp_path, name), "service_tier") == ["batch"] * 3


def test_a_table_with_a_traces_keys_is_still_a_table():
    assert recognise(b'{"task": "a", "passed": 1, "span_id": "x", "root_span_id": "x"}') is None
    assert recognise(b'{"id": 1, "note": {"deep": {"resourceSpans": []}}, "text": "resourceSpans"}') is None


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (
            {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 60}},
            (100, 9),
        ),
        ({"input_tokens": 100, "output_tokens": 9, "cache_read_input_tokens": 60}, (160, 9)),
        (
            {"input_tokens": 100, "output_tokens": 9, "cache_read_input_tokens": 60, "total_tokens": 109},
            (100, 9),
        ),
        ({"input": 100, "output": 9, "input_cache_read": 5, "output_reasoning": 7, "total": 121}, (105, 16)),
        ({"input": 100, "output": 9, "input_cache_read": 5, "output_reasoning": 7, "total": 116}, (100, 16)),
        ({"input": 100, "output": 9, "input_cache_creation_5m": 5, "input_cache_creation_1h": 7}, (112, 9)),
        (
            {
                "input_tokens": 100,
                "output_tokens": 9,
                "cache_read_input_tokens": 60,
                "output_tokens_details": {"thinking_tokens": 5},
            },
            (160, 9),
        ),
        ({"prompt_tokens": 8, "total_tokens": 8}, (8, 0)),
        ({"total": 8}, (None, None)),
    ],
)
def test_input_includes_the_cache_and_output_the_reasoning(usage, expected):
    call, _ = read_usage(usage, None)
    assert (call.input_tokens, call.output_tokens) == expected


def test_usage_with_a_price_of_its_own_is_kept():
    _, others = read_usage({"input_tokens": 1, "server_tool_use": {"web_search_requests": 3}}, None)
    assert others == {"usage.server_tool_use.web_search_requests": 3}


def test_a_person_who_overrides_the_judge_audits_it(tmp_path):
    traces = copy.deepcopy(ALL["mlflow.jsonl"])
    assessments = traces[0]["info"]["assessments"]
    assessments[0]["valid"] = False
    assessments.append(assessment("correct", "no", "HUMAN", overrides="first"))
    table = story(tmp_path, "mlflow.jsonl", traces)
    assert numbers(table, "passed", "generate") == [1, 0, 0]
    assert numbers(table, "audited", "generate") == [0, None, None]


def test_peoples_scores_that_are_no_verdict_are_not_passed_over(tmp_path):
    traces = copy.deepcopy(ALL["mlflow.jsonl"])
    traces[0]["info"]["assessments"].append(assessment("tone", 4, "HUMAN"))
    assert codes(story(tmp_path, "mlflow.jsonl", traces)) == ["unaccounted"]
    assert codes(read(tmp_path, "mlflow.jsonl", ignore=["human.tone"])) == []


def test_a_verdict_edited_in_a_spreadsheet_is_not_lost(tmp_path):
    assert refusal(tmp_path, made_up.mlflow_csv(("yes", "yes", "")), "result.csv").code == "ambiguous"


def test_langfuse_scores_may_be_in_a_file_of_their_own(tmp_path):
    traces = copy.deepcopy(ALL["langfuse.jsonl"])
    scores = [
        {"traceId": each["trace"]["id"], "dataType": "BOOLEAN"} | each["trace"]["scores"].pop()
        for each in traces[:2]
    ]
    paths = [save(tmp_path, "scores.json", {"data": scores}), save(tmp_path, "traces.jsonl", traces)]
    assert numbers(read(tmp_path, paths), "passed", "generate") == [1, 0, 0]
    save(tmp_path, "traces.jsonl", traces[1:])
    assert codes(read(tmp_path, paths)) == ["partial-log"]
    with pytest.raises(WorksheetError, match="beside the traces"):
        read(tmp_path, "scores.json")


def test_braintrusts_latest_version_of_a_row_stands(tmp_path):
    rows = copy.deepcopy(ALL["braintrust.jsonl"])
    rescored = rows[2] | {"scores": {"correct": 0}, "_xact_id": "1000197156530206023"}
    rows[2]["_xact_id"] = "1000197156530206022"
    table = story(tmp_path, "braintrust.jsonl", [rescored, *rows])
    assert numbers(table, "passed", "generate") == [0, 0, 0]


def test_reports_with_one_name_are_not_pooled(tmp_path):
    other = copy.deepcopy(ALL["pydantic-evals.json"])
    other["cases"][0]["task_duration"] = 2
    paths = [save(tmp_path, "small.json", ALL["pydantic-evals.json"]), save(tmp_path, "large.json", other)]
    assert sorted(read(tmp_path, paths).systems) == ["answer (large)", "answer (small)"]


@pytest.mark.parametrize(("odd", "expected"), [(0, ["double-counted"]), (1, [])])
def test_a_report_whose_counts_are_all_doubled_cannot_be_signed(odd, expected, tmp_path):
    report = copy.deepcopy(ALL["pydantic-evals.json"])
    report["cases"] = [
        report["cases"][0] | {"name": f"t{n}", "metrics": {"requests": 2, "input_tokens": 2 * n + odd}}
        for n in range(1, 7)
    ]
    assert codes(story(tmp_path, "pydantic-evals.json", report)) == expected


def test_a_metrics_own_threshold_decides_unless_pass_at_is_given(tmp_path):
    name = save(tmp_path, "run.json", ALL["deepeval.json"])
    assert numbers(read(tmp_path, name, scorer="correct"), "passed", "generate") == [1, 0, 0]
    assert numbers(read(tmp_path, name, pass_at=0.1), "passed", "generate") == [1, 1, 0]


def test_a_response_from_litellms_cache_is_no_fresh_attempt(tmp_path):
    rows = copy.deepcopy(ALL["litellm.jsonl"])
    rows[0] |= {"cache_hit": "True", "spend": 0}
    rows[1] |= {"spend": 0}
    table = story(tmp_path, "litellm.jsonl", rows)
    assert codes(table) == ["replayed-attempts"]
    assert numbers(table, "cost")[1] is None


def sound_or_refused(folder, name, content):
    with suppress(WorksheetError):
        table = story(folder, name, content)
        assert set(numbers(table, "passed")) <= {0, 1, None}
        for column in ("cost", "seconds", "input_tokens", "uncached_tokens"):
            assert all(0 <= value <= 1e15 for value in numbers(table, column) if value is not None)
        assert table.finding("unscored", "", len(table) - 1).file == name


@pytest.mark.parametrize("name", GRADED | UNGRADED)
def test_odd_values_give_a_sound_table_or_a_finding(name, tmp_path):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        damaged = with_odd_value(ALL[name], chance)
        is_lines = name.endswith(".jsonl") and isinstance(damaged, list)
        sound_or_refused(tmp_path, name, damaged if is_lines else json.dumps(damaged))


def test_odd_attributes_of_each_convention_give_a_sound_table_or_a_finding(tmp_path):
    whole = made_up.every_convention()
    table = story(tmp_path, "otlp.jsonl", [whole])
    assert sorted(numbers(table, "input_tokens")) == [10, 20]
    assert numbers(table, "passed", "generate") == [1]
    spans = whole["resourceSpans"][0]["scopeSpans"][0]["spans"]
    for attribute in [attribute for span in spans for attribute in span["attributes"]]:
        sound = attribute["value"]
        for odd in ODD_ATTRIBUTES:
            attribute["value"] = odd
            sound_or_refused(tmp_path, "otlp.jsonl", [whole])
        attribute["value"] = sound


def test_a_wrong_count_is_refused_at_its_own_line(tmp_path):
    lines = [made_up.export(made_up.root("a", values=made_up.chat(given, 1))) for given in (1, -1, 1)]
    found = refusal(tmp_path, lines, "otlp.jsonl")
    assert found.line == 2 and "input_tokens" in found.message


@pytest.mark.parametrize("name", ALL)
def test_a_file_past_the_limit_is_refused_unread(name, tmp_path):
    with (tmp_path / save(tmp_path, name, ALL[name])).open("ab") as file:
        file.truncate(source_file.MOST_BYTES + 1)  # a hole, which takes no room on disk
    with pytest.raises(WorksheetError, match="too-large"):
        read(tmp_path, name)


@pytest.mark.parametrize("name", ALL)
def test_a_file_that_unpacks_past_the_limit_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.setattr(source_file, "ALWAYS_ALLOWED_BYTES", 2**20)
    content = (tmp_path / save(tmp_path, name, ALL[name])).read_bytes()
    packed = gzip.compress(content + b"\n") + gzip.compress(b" " * 2**20) * 20
    assert refusal(tmp_path, packed, f"{name}.gz").code == "too-large"


@pytest.mark.parametrize("name", GRADED | UNGRADED)
def test_endless_nesting_is_refused(name, tmp_path):
    content = (tmp_path / save(tmp_path, name, ALL[name])).read_text()
    nested = content.replace("{", '{"resourceMetrics": ' + "[" * 10**6 + "]" * 10**6 + ",", 1)
    assert "nested too deeply" in refusal(tmp_path, nested, name).message


@pytest.mark.parametrize("name", ALL)
def test_odd_bytes_give_a_sound_table_or_a_finding(name, tmp_path):
    chance = random.Random(name)
    content = (tmp_path / save(tmp_path, name, ALL[name])).read_bytes()
    for _ in range(ROUNDS):
        place = chance.randrange(len(content))
        rest = content[place + chance.choice([0, 1, 20, len(content)]) :]
        sound_or_refused(tmp_path, name, content[:place] + chance.choice(ODD_BYTES) + rest)


def test_a_file_cut_in_a_line_is_refused_at_that_line(tmp_path):
    content = "\n".join(map(json.dumps, ALL["otlp.jsonl"][:3]))[:-30]
    found = refusal(tmp_path, content, "otlp.jsonl")
    assert (found.code, found.line) == ("unreadable", 3)


def test_langfuses_list_of_traces_needs_its_observations(tmp_path):
    whole = ALL["langfuse.jsonl"][:2]
    observations = [
        each | {"parentObservationId": each.get("parentObservationId")}
        for t in whole
        for each in t["observations"]
    ]
    listed = {"htmlPath": "/", "timestamp": "", "observations": ["call", "judge", "asked"]}
    traces = save(tmp_path, "traces.json", {"data": [each["trace"] | listed for each in whole]})
    assert set(numbers(read(tmp_path, traces), "input_tokens")) == {None}
    table = read(tmp_path, [save(tmp_path, "observations.json", {"data": observations}), traces])
    assert numbers(table, "input_tokens") == [1000, 50, 2000, 50]
    assert numbers(table, "passed", "generate") == [1, 0]


def test_where_only_people_scored_they_are_the_graders_and_audit_nothing(tmp_path):
    traces = copy.deepcopy(ALL["mlflow.jsonl"])
    for trace in traces[:2]:
        trace["info"]["assessments"][0]["source"]["source_type"] = "HUMAN"
    table = story(tmp_path, "mlflow.jsonl", traces)
    assert numbers(table, "passed", "generate") == [1, 0, 0]
    assert not table.has("audited") and not table.model_graded and not table.findings


def test_a_persons_score_on_the_graders_scale_takes_its_threshold(tmp_path):
    traces = copy.deepcopy(ALL["mlflow.jsonl"])
    for trace, (judges, persons) in zip(traces, [(5, 3), (2, 4)], strict=False):
        trace["info"]["assessments"] = [
            assessment("q", judges, "LLM_JUDGE"),
            assessment("q", persons, "HUMAN"),
        ]
    table = table_of(tmp_path, traces, "mlflow.jsonl", pass_at=4)
    assert numbers(table, "passed") == [1, 0, 0]
    assert numbers(table, "audited") == [0, 1, None]
    assert not table.findings


def priced_by_token(folder, usages, lines=(), **keys):
    """The one arm of a batch whose answers all pass, at $1 for each token of input or output."""
    results = [
        {"custom_id": f"q{number}", "result": {"type": "succeeded", "message": {"usage": usage}}}
        for number, usage in enumerate(usages)
    ]
    runs = {"path": str(folder / save(folder, "a.jsonl", results)), "fill": {"passed": 1}, **keys}
    offer = {"tokens": {"input": 1e6, "output": 1e6}, "lines": list(lines)}
    result = worksheet.evaluate({"runs": runs, "arms": {"a": {"offer": "o"}}, "offers": {"o": offer}})
    return result.arms["a"].charge_per_pass, [found.code for found in result.findings]


@pytest.mark.parametrize(
    ("more", "column"),
    [
        ({"server_tool_use": {"web_search_requests": 3}}, "usage.server_tool_use.web_search_requests"),
        ({"total_tokens": 13}, "usage.uncounted_tokens"),
    ],
)
def test_other_usage_must_be_priced_or_ignored(more, column, tmp_path):
    plain = {"input_tokens": 8, "output_tokens": 2, "queue_time": 0.5}
    usages = [plain | more, plain]
    charge, found = priced_by_token(tmp_path, usages)
    assert charge is None and "unaccounted" in found
    charge, found = priced_by_token(tmp_path, usages, [{"each": "call", "meter": column, "price": 2}])
    assert charge.value == (10 + 6 + 10) / 2 and "unaccounted" not in found
    charge, found = priced_by_token(tmp_path, usages, ignore=[column])
    assert charge.value == 10 and "unaccounted" not in found


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("openai-batch.jsonl", {"response": None, "error": {"code": "batch_expired"}}),
        ("anthropic-batch.jsonl", {"result": {"type": "canceled"}}),
    ],
)
def test_a_batch_that_was_cut_short_cannot_be_signed(name, line, tmp_path):
    table = story(tmp_path, name, [*ALL[name][:2], {"custom_id": "c"} | line])
    assert codes(table) == ["partial-log"] and numbers(table, "passed") == [1, 0, 0]


@pytest.mark.parametrize(
    "asked", [{"method": "POST", "url": "/v1", "body": {}}, {"params": {"messages": []}}]
)
def test_a_batchs_requests_beside_its_results_are_no_attempts(asked, tmp_path):
    save(tmp_path, "batch/requests.jsonl", [{"custom_id": task} | asked for task in "abc"])
    save(tmp_path, "batch/results.jsonl", ALL["openai-batch.jsonl"])
    table = read(tmp_path, "batch", join=save(tmp_path, "verdicts.csv", made_up.VERDICTS))
    assert numbers(table, "passed") == [1, 0, 0] and not table.findings


@pytest.mark.parametrize("name", ["deepeval.json", "pydantic-evals.json"])
def test_a_report_saved_again_in_another_layout_counts_once(name, tmp_path):
    save(tmp_path, "runs/a.json", ALL[name])
    again = {"testRunData": ALL[name]} if name == "deepeval.json" else ALL[name]
    save(tmp_path, "runs/b.json", json.dumps(again, indent=2, sort_keys=True))
    assert numbers(read(tmp_path, "runs"), "passed", "generate") == [1, 0, 0]


def test_a_second_deepeval_run_with_the_same_results_counts_too(tmp_path):
    for seconds in (1, 2):
        cases = [case | {"runDuration": seconds} for case in ALL["deepeval.json"]["testCases"]]
        save(tmp_path, f"runs/{seconds}.json", ALL["deepeval.json"] | {"testCases": cases})
    assert len(numbers(read(tmp_path, "runs"), "passed", "generate")) == 6


def test_a_first_look_at_a_graded_sample_asks_for_no_more_verdicts(tmp_path):
    first, second, _ = ALL["litellm.jsonl"]
    calls = [
        row | {"request_id": f"{row['request_id']}{number}"} for row in (first, second) for number in "12"
    ]
    join = {
        "path": str(tmp_path / save(tmp_path, "v.csv", "request_id,passed\na1,1\nb2,0")),
        "by": "request_id",
    }
    look = worksheet.quick_look(tmp_path / save(tmp_path, "a.jsonl", calls), join=join, graded="sample")
    assert [(arm.delivered.value, arm.charge_per_pass.value) for arm in look.arms.values()] == [(0.5, 1)]
