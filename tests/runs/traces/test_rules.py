"""The rules that hold for every format, tried on made-up OTLP."""

import json
import random
import tracemalloc
from itertools import product

import pytest

from tests.runs.reading import numbers, read, refusal, save, table_of, texts
from tests.runs.traces.made_up_traces import attributes, chat, export, root, span
from worksheet.api.reading import starting_point_for
from worksheet.findings import WorksheetError

JUDGE = {"grading_when": {"span": "judge"}}


def traced(folder, *spans, **keys):
    return table_of(folder, [export(*spans)], "spans.jsonl", **keys)


def refused(folder, *spans, **keys):
    return refusal(folder, [export(*spans)], "spans.jsonl", **keys)


def codes(table):
    return [found.code for found in table.findings]


def recorded_many_ways(trace, chance):
    """The exports of a trace whose calls are each recorded up to three times, and its true usage."""
    exports, calls = [export(root(trace, at=(0, 99)))], []
    for number in range(chance.randint(1, 4)):
        given, made, cost = chance.choice([100, 200]), chance.choice([10, 20]), chance.choice([0.25, 0.5])
        calls.append((given, made, cost))
        response, at = f"{trace}-{number}", (number, number + 1)
        parent = chance.choice(["root", "agent"])
        ways = chance.sample(["inside", "beside", "again"], chance.randint(0, 2))
        own_id = chance.choice([response, None])
        call = span(trace, response, parent, chat(given, made, cost=cost, response=own_id), at=at)
        exports += [export(call, library="first")] * (2 if "again" in ways else 1)
        second = chat(given, made, response=response)
        if "inside" in ways:
            exports.append(export(span(trace, f"{response} in", response, second, at=at), library="sdk"))
        elif "beside" in ways:
            exports.append(export(span(trace, f"{response} by", parent, second, at=at), library="sdk"))
        calls[-1] += (parent,)
    of_agent = [call for call in calls if call[3] == "agent"]
    totals = chat(sum(call[0] for call in of_agent), sum(call[1] for call in of_agent))
    exports.append(export(span(trace, "agent", "root", totals | {"gen_ai.operation.name": "invoke_agent"})))
    return exports, [call[:3] for call in calls]


@pytest.mark.parametrize("seed", range(5))
def test_each_call_counts_once_however_it_is_recorded_or_filed(seed, tmp_path):
    chance = random.Random(seed)
    exports, expected = [], []
    for trace in map(str, range(60)):
        its_exports, calls = recorded_many_ways(trace, chance)
        exports += its_exports
        expected += [(trace, *call) for call in calls]
    chance.shuffle(exports)
    paths = [save(tmp_path, f"{part}.jsonl", exports[part::3]) for part in range(3)]
    table = read(tmp_path, paths)
    usage = (numbers(table, name) for name in ("input_tokens", "output_tokens", "cost"))
    assert sorted(zip(texts(table, "task"), *usage, strict=True)) == sorted(expected)
    assert sum(numbers(table, "seconds")) == 60 * 99
    assert len(numbers(table, "passed", "generate")) == 60
    assert not table.findings


def test_like_calls_made_at_once_all_count(tmp_path):
    calls = [span("a", f"call {n}", "root", chat(100, 1)) for n in range(3)]
    table = traced(tmp_path, root("a"), *calls)
    assert texts(table, "stage") == ["generate", "call", "call"]
    assert numbers(table, "attempt") == [1, 1, 1]


def test_a_call_made_during_another_counts_too(tmp_path):
    outer = span("a", "outer", "root", chat(100, 10, response="one"))
    inner = span("a", "inner", "outer", chat(500, 50, response="two"))
    assert sum(numbers(traced(tmp_path, root("a"), outer, inner), "input_tokens")) == 600


def test_a_total_above_its_calls_is_doubted(tmp_path):
    spans = [root("a", values=chat(900, 90)), span("a", "call", "root", chat(100, 10))]
    table = traced(tmp_path, *spans)
    assert (numbers(table, "input_tokens"), codes(table)) == ([100], ["partial-log"])


def test_a_cost_known_only_for_the_whole_is_kept(tmp_path):
    calls = [span("a", str(n), "root", chat(90 * n, 10 * n)) for n in (1, 3)]
    table = traced(tmp_path, root("a", values={"operation.cost": 2.0}), *calls)
    assert sorted(numbers(table, "cost")) == [0.5, 1.5]


def test_a_call_with_no_usage_is_unknown_unless_it_failed(tmp_path):
    spans = [root(task) for task in "abc"]
    spans += [span("a", "call", "root", chat(5, 1)), span("b", "call", "root", chat())]
    spans += [
        span("c", "first", "root", chat(), failed=True),
        span("c", "retry", "root", chat(7, 1), at=(1, 2)),
    ]
    table = traced(tmp_path, *spans)
    assert numbers(table, "input_tokens") == [5, None, 7, 0]
    assert set(texts(table, "status")) == {"ok"}


def judged(passed=True, *, broke=False):
    return [
        root("a", passed, at=(0, 10), failed=broke),
        span("a", "call", "root", chat(100, 10), at=(1, 3)),
        span("a", "judge 1", "root", name="judge", at=(4, 8), failed=broke),
        span("a", "judge 2", "root", name="judge", at=(6, 10)),
        span("a", "deep", "judge 1", at=(4, 8)),
        span("a", "asked", "deep", chat(50, 5, model="j"), at=(4, 8), failed=broke),
    ]


def test_grading_covers_descendants_and_takes_none_of_the_systems_time(tmp_path):
    table = traced(tmp_path, *judged(), **JUDGE)
    assert texts(table, "stage") == ["generate", "grade"]
    assert numbers(table, "input_tokens") == [100, 50]
    assert numbers(table, "seconds", "generate") == [4]
    assert table.model_graded and not table.findings


def test_a_judge_known_by_its_model_never_holds_the_verdict(tmp_path):
    table = traced(tmp_path, *judged(), grading_when={"model": "j"})
    assert numbers(table, "passed", "generate") == [1]
    assert texts(table, "model") == ["m", "j"]


def test_a_judges_error_is_not_the_systems(tmp_path):
    others = [root("b"), span("b", "call", "root", chat(1, 1))]
    table = traced(tmp_path, *judged(None, broke=True), *others, **JUDGE)
    assert numbers(table, "passed", "generate") == [None, 1]


def test_a_span_named_like_a_judge_must_be_accounted_for(tmp_path):
    assert codes(traced(tmp_path, *judged())) == ["unaccounted"]
    assert codes(traced(tmp_path, *judged(), grading_when={"span": "none"})) == []
    assert "Did you mean `judge`" in refused(tmp_path, *judged(), grading_when={"span": "judeg"}).message


def test_an_attempt_that_failed_before_any_call_stays_and_a_health_check_goes(tmp_path):
    spans = [root("a"), span("a", "call", "root", chat(5, 1)), root("b", None, failed=True)]
    table = traced(tmp_path, *spans, span("ping", "root", name="GET /health"))
    assert numbers(table, "passed") == [1, 0]
    assert numbers(table, "input_tokens") == [5, 0]
    assert [each.rows for each in table.left_out] == [1]


def test_one_trace_may_hold_a_whole_evaluation(tmp_path):
    spans = [span("run", "top", name="evaluate", at=(0, 9))]
    for number, task in enumerate("aab"):
        case, at = f"case {number}", (number, number + 1)
        spans.append(span("run", case, "top", {"app.task_id": task}, at=at, scores={"correct": number % 2}))
        spans.append(span("run", f"call {number}", case, chat(10 + number, 1), at=at))
    assert "task" in refused(tmp_path, *spans).message
    table = traced(tmp_path, *spans, columns={"task": "app.task_id"})
    assert texts(table, "task") == ["a", "a", "b"]
    assert numbers(table, "passed") == [0, 1, 0]
    assert numbers(table, "input_tokens") == [10, 11, 12]
    assert numbers(table, "seconds") == [1, 1, 1]
    assert not table.left_out


def test_a_traces_id_is_not_taken_for_its_task(tmp_path):
    spans = [span(trace, "call", None, chat(1, 1), scores={"correct": 1}) for trace in "ab"]
    assert "task" in refused(tmp_path, *spans).message
    assert texts(traced(tmp_path, *spans, columns={"task": "trace_id"}), "task") == ["a", "b"]


def test_a_trace_without_its_root_is_a_partial_log(tmp_path):
    call = chat(5, 1) | {"app.task_id": "b"}
    spans = [root("a"), span("a", "call", "root", chat(5, 1)), span("b", "call", "root", call)]
    assert codes(traced(tmp_path, *spans)) == ["partial-log"]


def test_one_response_in_two_attempts_is_a_replay(tmp_path):
    call = chat(5, 1, response="chatcmpl-0123456789abcdef")
    spans = [each for task in "ab" for each in (root(task), span(task, "call", "root", call))]
    assert codes(traced(tmp_path, *spans)) == ["replayed-attempts"]


def test_a_span_that_is_its_own_ancestor_is_refused(tmp_path):
    assert "own ancestor" in refused(tmp_path, root("a"), span("a", "x", "y"), span("a", "y", "x")).message


def test_scores_decide_only_if_they_leave_no_choice(tmp_path):
    agreeing = [root("a", scores={"exact": 1, "judge": 1}), root("b", scores={"exact": 0, "judge": 0})]
    assert numbers(traced(tmp_path, *agreeing), "passed") == [1, 0]
    differing = [*agreeing, root("c", scores={"exact": 0, "judge": 1})]
    assert refused(tmp_path, *differing).code == "ambiguous"
    table = traced(tmp_path, *differing, scorer="judge")
    assert numbers(table, "passed") == [1, 0, 1]
    assert "Passes are by `judge`." in [each.text for each in table.read_as]
    both = {"score.exact": True, "score.judge": True}
    assert numbers(traced(tmp_path, *differing, pass_when=both), "passed") == [1, 0, 0]


def test_a_score_of_harm_is_not_taken_for_a_pass(tmp_path):
    assert refused(tmp_path, root("a", scores={"hallucination": 1})).code == "ambiguous"


def test_a_graded_score_needs_pass_at(tmp_path):
    spans = [root("a", scores={"quality": 0.9}), root("b", scores={"quality": 0.4})]
    assert "pass_at" in refused(tmp_path, *spans).remedy
    assert numbers(traced(tmp_path, *spans, pass_at=0.5), "passed") == [1, 0]


def test_a_quantity_on_the_root_is_not_repeated_for_each_call(tmp_path):
    calls = [span("a", str(n), "root", chat(n, 1)) for n in (1, 2)]
    spans = [root("a", values={"app.searches": 3, "app.price": 0.5, "app.team": "billing"}), *calls]
    table = traced(tmp_path, *spans, columns={"cost": "app.price"})
    assert numbers(table, "app.searches") == [3, None]
    assert numbers(table, "cost") == [0.5, 0]
    assert texts(table, "app.team") == ["billing", "billing"]


def test_a_prompt_that_names_the_task_becomes_a_digest(tmp_path):
    spans = [root(trace, values={"app.q": "What is it?", "app.contact": "x@example.com"}) for trace in "ab"]
    table = traced(tmp_path, *spans, columns={"task": "app.q"})
    assert len(set(texts(table, "task"))) == 1 and texts(table, "task")[0].startswith("#")
    assert not table.has("app.contact")


def test_memory_does_not_follow_the_size_of_prompts(tmp_path):
    prompt = {"app.context": "word " * 10_000, "gen_ai.input.messages": "word " * 10_000}
    exports = [export(root(str(n), values=chat(5, 1) | prompt)) for n in range(400)]
    name = save(tmp_path, "spans.jsonl", exports)
    traced(tmp_path / "small", root("a"))  # so that imports are not counted
    tracemalloc.start()
    table = read(tmp_path, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table) == 400
    assert peak < (tmp_path / name).stat().st_size / 4


def test_a_score_may_be_a_log_record(tmp_path):
    said = attributes({"gen_ai.evaluation.name": "correct", "gen_ai.evaluation.score.label": "fail"})
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"traceId": "a", "attributes": said}]}]}]}
    assert numbers(table_of(tmp_path, [logs, export(root("a", None))], "spans.jsonl"), "passed") == [0]


def test_openinferences_metadata_may_name_the_task(tmp_path):
    call = span("a", "call", "root", chat(5, 1) | {"metadata": '{"task_id": 7}'})
    assert texts(traced(tmp_path, span("a", "root", scores={"correct": 1}), call), "task") == ["7"]


def test_two_calls_with_one_id_are_not_guessed_between(tmp_path):
    calls = [span("a", "call", "root", chat(given, 1)) for given in (5, 6)]
    assert refused(tmp_path, root("a"), *calls).code == "ambiguous"


def test_a_judges_own_trace_with_no_task_is_listed_as_left_out(tmp_path):
    judge = span("other", "root", None, chat(50, 5, cost=0.5), name="judge")
    table = traced(tmp_path, root("a", values=chat(5, 1)), judge, **JUDGE)
    assert numbers(table, "input_tokens") == [5]
    assert [(each.rows, each.charge) for each in table.left_out] == [(1, 0.5)]


def test_an_attempt_may_take_several_traces(tmp_path):
    first = [root("first", None, {"app.task_id": "a"}), span("first", "call", "root", chat(7, 1))]
    table = traced(tmp_path, *first, *judged(), rows="calls", **JUDGE)
    assert numbers(table, "passed", "generate") == [1]
    assert numbers(table, "input_tokens") == [7, 100, 50]
    assert texts(table, "stage") == ["call", "generate", "grade"]


@pytest.mark.parametrize("keys", [{}, {"where": {"app.variant": "large"}}])
def test_each_systems_attempts_count_from_one_however_it_is_named(keys, tmp_path):
    spans = []
    for time, (variant, _, task) in enumerate(product(("small", "large"), range(2), "abc")):
        trace, at = str(time), (time, time + 1)
        spans.append(root(trace, values={"app.task_id": task, "app.variant": variant}, at=at))
        spans += [span(trace, own, "root", chat(time + 1, 1), at=at) for own in ("first", "second")]
    table = table_of(tmp_path, [export(*spans)], "spans.jsonl", **keys)
    assert numbers(table, "attempt", "generate")[-6:] == [1, 1, 1, 2, 2, 2]
    assert numbers(table, "attempt", "call") == numbers(table, "attempt", "generate")


def test_a_rule_that_names_no_call_does_not_hide_the_judge(tmp_path):
    assert codes(traced(tmp_path, *judged(), grading_when={"model": "other"})) == ["unaccounted"]
    assert refused(tmp_path, *judged(), grading_when={"modle": "j"}).code == "missing-column"
    spans = [
        root("a"),
        span("a", "call", "root", chat(1, 1)),
        span("a", "j", "root", chat(1, 1, model="big-0613")),
    ]
    assert "Did you mean `big-0613`" in refused(tmp_path, *spans, grading_when={"model": "big"}).message


@pytest.mark.parametrize(
    ("more", "output", "uncounted"),
    [
        ({"gen_ai.usage.reasoning.output_tokens": 900}, 910, False),
        ({"gen_ai.usage.reasoning.output_tokens": 5, "llm.token_count.total": 115}, 15, False),
        ({"gen_ai.usage.reasoning.output_tokens": 5, "llm.token_count.total": 110}, 10, False),
        ({"gen_ai.usage.total_tokens": 1010}, 10, True),
    ],
)
def test_thinking_that_a_span_counts_beside_its_output_is_not_lost(more, output, uncounted, tmp_path):
    table = traced(tmp_path, root("a"), span("a", "call", "root", chat(100, 10) | more))
    assert numbers(table, "output_tokens") == [output]
    assert table.other_usage == (["usage.uncounted_tokens"] if uncounted else [])


@pytest.mark.parametrize("root_name", ["request", "evaluator"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [("LLMJudge", ["unaccounted"]), ("evaluate_answer", ["unaccounted"]), ("retrieval", [])],
)
def test_a_judge_is_suspected_by_any_usual_name_and_beneath_any_root(root_name, name, expected, tmp_path):
    own = [root("a") | {"name": root_name}, span("a", "call", "root", chat(1, 1))]
    other = [span("a", "step", "root", name=name), span("a", "asked", "step", chat(9, 9))]
    assert codes(traced(tmp_path, *own, *other)) == expected


@pytest.mark.parametrize(("whole", "expected"), [(5.0, ["partial-log"]), (2.001, [])])
def test_a_cost_above_that_of_its_calls_is_doubted(whole, expected, tmp_path):
    calls = [span("a", name, "root", chat(100, 10, cost=1.0)) for name in "12"]
    assert codes(traced(tmp_path, root("a", True, {"operation.cost": whole}), *calls)) == expected


def test_a_cost_in_an_attribute_is_not_dropped(tmp_path):
    spans = [root("a", True, {"app.search_cost": 3.0}), span("a", "call", "root", chat(1, 1, cost=1.0))]
    assert codes(traced(tmp_path, *spans)) == ["unaccounted"]
    table = traced(tmp_path, *spans, columns={"cost": ["cost", "app.search_cost"]})
    assert numbers(table, "cost") == [4] and not codes(table)


def test_a_system_never_gets_its_judges_list_price(tmp_path):
    spans = [
        root("a", at=(0, 10)),
        span("a", "call", "root", chat(100, 10, model="gpt-4o-mini"), at=(1, 3)),
        span("a", "judge", "root", name="judge", at=(4, 8)),
        span("a", "asked", "judge", chat(50, 5, model="gpt-4.1"), at=(4, 8)),
    ]
    traced(tmp_path, *spans)

    def start(**keys):
        runs = [tmp_path / "spans.jsonl"]
        return "".join(
            starting_point_for(runs, tmp_path, list_prices=True, progress=None, **keys).offer_lines
        )

    with pytest.raises(WorksheetError, match="grading_when"):
        start()
    assert "List price of openai/gpt-4o-mini" in start(**JUDGE)
    assert "gpt-4.1" not in start(**JUDGE)
    both_live = start(grading_when={"span": "none"})
    assert 'where: {model: "gpt-4.1"}' in both_live and 'where: {model: "gpt-4o-mini"}' in both_live


def answered_then(*later, passed=None):
    """A root that ends at 10, the system's call, and these spans."""
    call = span("a", "call", "root", chat(100, 10), name="chat m", at=(1, 3))
    return [root("a", passed, at=(0, 10)), call, *later]


def second_opinion(name="second_opinion", values=None, at=(4, 8), **keys):
    asked = span("a", "asked", "step", chat(50, 5), name="chat m", at=at)
    return [span("a", "step", "root", values, name=name, at=at, **keys), asked]


VERDICT = {"scores": {"correct": 1}}
OWN_VERDICT = {"gen_ai.evaluation.name": "correct", "gen_ai.evaluation.score.value": 1.0}
LONE_JUDGE = span("a", "step", "root", chat(50, 5) | OWN_VERDICT, name="second_opinion", at=(4, 8))


@pytest.mark.parametrize(
    ("spans", "name", "keys"),
    [
        (answered_then(*second_opinion(**VERDICT)), "second_opinion", {}),
        (answered_then(LONE_JUDGE), "second_opinion", {}),
        (answered_then(*second_opinion(values={"app.passed": True})), "second_opinion", {}),
        (answered_then(*second_opinion(values={"stars": 5})), "second_opinion", {"pass_when": {"stars": 5}}),
        (answered_then(*second_opinion(at=(11, 12)), passed=True), "second_opinion", {}),
        (answered_then(*second_opinion("Correct"), passed=True), "Correct", {}),
    ],
)
def test_a_judge_with_an_unusual_name_is_suspected_by_what_it_does(spans, name, keys, tmp_path):
    (found,) = traced(tmp_path, *spans, **keys).findings
    grading, live = map(json.loads, found.suggested)
    assert (found.code, grading) == ("unaccounted", {"grading_when": {"span": name}})
    table = traced(tmp_path, *spans, **keys, **grading)
    assert numbers(table, "input_tokens", "grade") == [50] and not table.findings
    assert not traced(tmp_path, *spans, **keys, **live).findings


def test_two_judges_in_turn_are_both_named(tmp_path):
    other = span("a", "other", "root", chat(7, 7), name="third_opinion", at=(8, 9), **VERDICT)
    (found,) = traced(tmp_path, *answered_then(*second_opinion(**VERDICT), other)).findings
    assert "{span: [second_opinion, third_opinion]}" in found.remedy


def test_a_late_call_named_like_the_systems_own_is_doubted_but_not_named_as_the_remedy(tmp_path):
    late = span("a", "late", "root", chat(50, 5), name="chat m", at=(11, 12))
    (found,) = traced(tmp_path, *answered_then(late, passed=True)).findings
    assert found.code == "unaccounted" and "span: chat m" not in found.remedy and not found.suggested


@pytest.mark.parametrize(
    "spans",
    [
        # The last of several steps, scored as a whole.
        answered_then(*second_opinion(), passed=True),
        # OpenTelemetry puts a score on the call that it judges.
        answered_then(
            span("a", "last", "root", chat(5, 5, model="big"), name="chat big", at=(4, 8), **VERDICT)
        ),
        # A scored step that follows only a search.
        [root("a", None, at=(0, 9)), span("a", "find", "root", chat(9, 0)), *second_opinion(**VERDICT)],
        # A scored step that other calls follow.
        answered_then(*second_opinion(**VERDICT), span("a", "last", "root", chat(5, 5), at=(8, 9))),
        # An answer that is streamed after its root has returned.
        [root("a"), *second_opinion()],
    ],
)
def test_the_systems_own_last_step_is_not_taken_for_a_judge(spans, tmp_path):
    assert not traced(tmp_path, *spans).findings
