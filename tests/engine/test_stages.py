"""The engine without a worksheet, what it reuses, and the selectors' finer rules."""

import numpy as np
import pandas as pd
import pytest

import worksheet
from tests.making import codes, evaluate, refusal, systems, table
from worksheet.api import study as studies
from worksheet.api.evaluating import evaluation_of
from worksheet.engine.arrangement import Arrangement
from worksheet.engine.dataset import Dataset
from worksheet.engine.measure import measure
from worksheet.engine.numbering import matches
from worksheet.runs import table_from_frame
from worksheet.runs.sources import Reader
from worksheet.schema.arm import Selector
from worksheet.schema.loading import parse

ESCALATION = table("""
    task,system,passed,selector_score,cost
    a,x,1,0.9,1 a,y,0,0.9,10 a,z,0,,100
    b,x,0,0.4,1 b,y,1,0.7,10 b,z,0,,100
    c,x,0,0.1,1 c,y,0,0.2,10 c,z,1,,100
""")


def test_anyone_can_build_an_arrangement_and_measure_it_on_some_tasks():
    data = Dataset.of(table_from_frame(ESCALATION))
    selector = Selector(rule="first-accepted", threshold=0.5, otherwise="last")
    arrangement = Arrangement(("x", "y"), 2, selector, sequential=True)
    whole = measure(data, arrangement)
    assert (whole.passed.tolist(), whole.paid.column("cost").tolist()) == ([1, 1, 0], [1, 11, 11])
    assert measure(data.only(np.array([True, False, True])), arrangement).passed.tolist() == [1, 0]


def test_other_prices_volumes_and_failure_costs_measure_nothing_again(monkeypatch):
    measured = []
    monkeypatch.setattr(
        studies, "measure", lambda *args, **keys: measured.append(1) or measure(*args, **keys)
    )
    sheet = """
workflow: {tasks_per_month: %d}
arms: {a: {offer: o}}
offers: {o: {lines: [{each: task, price: %d}, {each: month, price: 100}]}}
budget: {failure_cost: %d}
"""
    study = studies.Study.read(Reader(parse(sheet % (100, 1, 10)), systems(a=(75, 1))))
    assert evaluation_of(study).arms["a"].total_cost.value == 4.5
    assert evaluation_of(study.under(parse(sheet % (50, 3, 20)))).arms["a"].total_cost.value == 10
    assert len(measured) == 1


@pytest.mark.parametrize(
    ("selector", "passes", "charge"),
    [
        ("threshold: [0.5, 0.5]", 3, 1 + 11 + 111),
        ("threshold: [0.3, 0.1]", 1, 1 + 1 + 11),
        ("threshold: [0.5, 0.5], prefer: low", 0, 111 + 1 + 1),
    ],
)
def test_each_step_has_its_own_threshold_and_the_last_answer_stands(selector, passes, charge):
    sheet = f"arms: {{a: {{system: [x, y, z], selector: {{rule: first-accepted, {selector}}}}}}}"
    arm = evaluate(sheet, ESCALATION).arms["a"]
    assert (arm.outcomes.passed, arm.outcomes.abstained, arm.charge, arm.timing) == (
        passes,
        0,
        charge,
        "sequential",
    )


def test_an_escalation_that_is_said_to_run_at_once_pays_for_every_step():
    sheet = (
        "arms: {a: {system: [x, y], timing: concurrent, selector: {rule: first-accepted, threshold: 0.5}}}"
    )
    assert evaluate(sheet, ESCALATION).arms["a"].charge == 33


@pytest.mark.parametrize("arm", ["system: [x, y]", "system: [x, x, y]", "n: 3"])
def test_a_list_of_thresholds_must_fit_the_steps(arm):
    sheet = f"arms: {{a: {{{arm}, selector: {{rule: first-accepted, threshold: [0.5, 0.5]}}}}}}"
    assert "one for each step" in refusal(sheet, ESCALATION)[0].message


@pytest.mark.parametrize(
    ("spellings", "delivered"),
    [(["18", "18.0", "+18.00"], 1), (["1,000", "1000", "1e3"], 1), (["18", "18.5", "18 cm"], 0)],
)
def test_equal_numbers_are_one_vote(spellings, delivered):
    runs = pd.DataFrame({"task": "t", "answer": ["7", "7", *spellings], "passed": [0, 0, 1, 1, 1]})
    assert (
        evaluate("arms: {a: {n: 5, selector: {rule: majority}}}", runs).arms["a"].delivered.value == delivered
    )


@pytest.mark.parametrize(
    ("arm", "abstained", "passed"),
    [
        ("n: 1", 1.5, 0.5),
        ("n: 2, selector: {rule: first}", 2, 0),
        ("n: 2, selector: {rule: highest-score}", 1, 1),
        ("n: 2, selector: {rule: first-accepted, threshold: 2, otherwise: last}", 1, 1),
    ],
)
def test_a_candidate_that_gave_no_answer_is_an_abstention(arm, abstained, passed):
    runs = table("task,passed,abstained,selector_score a,0,1,1 a,1,0,0 b,0,1,1 b,0,1,0")
    outcomes = evaluate(f"arms: {{a: {{{arm}}}}}", runs).arms["a"].outcomes
    assert (outcomes.abstained, outcomes.passed, outcomes.failed) == (abstained, passed, 0)


def warming(cold_share=0.0):
    rows = [
        {
            "task": task,
            "attempt": attempt,
            "passed": 1,
            "input_tokens": 1000,
            "cached_tokens": cached,
            "cost": cost,
        }
        for task in range(20)
        for attempt, cached, cost in [(1, 1000 * cold_share, 10), (2, 900, 1), (3, 900, 3)]
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(("n", "charge"), [(1, 10), (2, 12), (3, 14)])
def test_a_pool_pays_for_a_cold_cache_once_with_a_recorded_cost(n, charge):
    assert evaluate(f"arms: {{a: {{n: {n}}}}}", warming()).arms["a"].charge_per_task == pytest.approx(charge)


def test_a_cache_that_was_warm_from_the_start_moves_no_cost():
    assert evaluate("arms: {a: {}}", warming(0.9)).arms["a"].charge_per_task == pytest.approx(14 / 3)


def test_the_cold_call_of_an_attempt_may_be_any_of_its_calls():
    last_calls = warming(0.9).assign(cost=1, stage="generate")
    first_calls = warming().assign(stage="call", passed=None)
    result = evaluate("arms: {a: {}}", pd.concat([last_calls, first_calls], ignore_index=True))
    assert result.arms["a"].charge_per_task == pytest.approx(11)
    assert result.arms["a"].usage.cached_tokens == pytest.approx(20 * 900)


def scored(noise, tasks=50):
    random = np.random.default_rng(0)
    quality = random.random(4 * tasks)
    signal = quality + noise * random.normal(size=4 * tasks)
    return pd.DataFrame(
        {"task": np.arange(4 * tasks) // 4, "passed": quality > 0.5, "selector_score": signal}
    )


@pytest.mark.parametrize(
    ("runs", "more", "leaks"),
    [
        (scored(0), "", True),
        (scored(0).assign(selector_score=lambda runs: -runs["selector_score"]), ", prefer: low", True),
        (scored(0.05), "", False),
        (scored(0, tasks=5), "", False),
    ],
)
def test_a_score_that_decides_the_verdict_is_a_leak(runs, more, leaks):
    sheet = f"arms: {{a: {{n: 4, selector: {{rule: highest-score, label_access: none{more}}}}}}}"
    assert ("label-leak" in codes(evaluate(sheet, runs))) == leaks


@pytest.mark.parametrize(
    ("rule", "signal"),
    [
        ("highest-score", lambda runs: {"selector_score": runs["passed"] + runs["task"]}),
        ("highest-score", lambda runs: {"selector_score": runs["selector_score"].where(runs["passed"])}),
        ("recorded", lambda runs: {"selected": runs.index.isin(runs.groupby("task")["passed"].idxmax())}),
    ],
)
def test_a_signal_that_knows_the_verdict_within_each_pool_is_a_leak(rule, signal):
    sheet = f"arms: {{a: {{n: 4, selector: {{rule: {rule}, label_access: none}}}}}}"
    for tasks, leaks in (100, True), (20, False):
        runs = scored(1, tasks)
        assert ("label-leak" in codes(evaluate(sheet, runs.assign(**signal(runs))))) == leaks


@pytest.mark.parametrize("rule", ["first", "highest-score", "first-accepted", "majority"])
def test_a_file_sorted_by_verdict_wins_no_ties_in_a_whole_pool(rule):
    runs = scored(1).sort_values(["task", "passed"], ascending=False)
    runs = runs.assign(attempt=np.arange(200) % 4, selector_score=1, answer=np.arange(200))
    sheet = f"runs: {{path: a.csv, sampling: independent}}\narms: {{a: {{n: 4, selector: {{rule: {rule}}}}}}}"
    assert evaluate(sheet, runs).arms["a"].delivered.value == pytest.approx(runs["passed"].mean())


def test_until_pass_needs_its_access_to_the_check_stated():
    findings = evaluate("arms: {a: {n: 2, selector: {rule: until-pass}}}", scored(1)).findings
    assert "label_access" in next(found.remedy for found in findings if found.code == "incomplete")


@pytest.mark.parametrize(("keys", "level"), [("", "blocker"), (", sampling: independent", "warning")])
def test_attempts_that_improve_are_not_signed_until_someone_says_what_they_are(keys, level):
    runs = scored(1).sort_values(["task", "passed"]).assign(attempt=np.arange(200) % 4)
    findings = evaluate(f"runs: {{path: runs.csv{keys}}}\narms: {{a: {{}}}}", runs).findings
    assert [found.level for found in findings if found.code == "order-effect"] == [level]


def test_an_accepted_doubt_keeps_its_reason_and_accepts_nothing_else():
    sheet = "success: {scored_by: alder-2}\narms: {a: {}}\n"
    runs = systems(**{"alder-2": (50, 1)})
    blocked = next(found for found in evaluate(sheet, runs).findings if found.code == "self-graded")
    assert blocked.level == "blocker"
    assert "accepts: {self-graded" in blocked.remedy
    findings = evaluate(sheet + "decision: {accepts: {self-graded: No other judge}}", runs).findings
    assert [
        (found.code, found.accepted) for found in findings if found.level == "blocker" or found.accepted
    ] == [
        ("incomplete", None),
        ("self-graded", "No other judge"),
    ]
    assert "cannot be accepted" in refusal(sheet + "decision: {accepts: {label-leak: Fine}}", runs)[0].message


@pytest.mark.parametrize("column", ["fingerprint", "benchmark"])
def test_one_name_for_two_questions_is_refused(column):
    runs = systems(4, a=(2, 1), b=(3, 1))
    sheet = "arms: {a: {system: a}, b: {system: b}}"
    assert evaluate(sheet, runs.assign(**{column: runs["task"]})).comparisons["b"].gain.value == 0.25
    assert refusal(sheet, runs.assign(**{column: runs["task"] + runs["system"]}))[0].code == "task-mismatch"


@pytest.mark.parametrize(("shared", "offered"), [(90, True), (10, False)])
def test_counting_missing_tasks_as_failures_is_offered_only_if_most_are_shared(shared, offered):
    runs = pd.concat([systems(a=(50, 1)), systems(shared, b=(5, 1))])
    assert ("missing: fail" in refusal("arms: {a: {system: a}, b: {system: b}}", runs)[0].remedy) == offered


def test_matching_rows_agrees_with_a_plain_double_loop():
    random = np.random.default_rng(1)
    left, right = random.integers(0, 3, (2, 2, 30)).astype(float)
    pairs = {(i, j) for i in range(30) for j in range(30) if (left[:, i] == right[:, j]).all()}
    assert sorted(zip(*matches(list(left), list(right)), strict=True)) == sorted(pairs)


def test_a_sweeps_last_point_is_the_mean_over_every_order():
    runs = table("task,attempt,passed,cost a,1,1,1 a,2,0,1 a,3,0,1")
    sheet = parse("arms: {a: {n: 3, selector: {rule: until-pass}}}")
    assert [point.charge for point in worksheet.sweep(sheet, "a", runs).points] == pytest.approx(
        [1, 5 / 3, 2]
    )
    assert worksheet.evaluate(sheet, runs).arms["a"].charge == 1


HOLDING_OUT = "uncertainty: {holdout: 30%, tasks: 1000}\narms: {a: {}}\n"


def held_out(runs, sheet=HOLDING_OUT):
    return set(evaluate(sheet, runs).tasks()["task"])


def test_a_task_is_held_out_whatever_else_is_in_the_data():
    runs = systems(1000, a=(500, 1))
    assert 260 < len(held_out(runs)) < 340
    assert held_out(runs.iloc[::-2]) == held_out(runs) & set(runs["task"].iloc[::-2])


def test_a_cluster_is_held_out_whole():
    runs = systems(1000, a=(500, 1)).assign(cluster=np.arange(1000) // 10)
    assert set(runs[runs["task"].isin(held_out(runs))].groupby("cluster").size()) == {10}


def test_a_sweep_sees_only_the_other_tasks_and_the_planned_count_is_of_all():
    runs = systems(1000, a=(500, 1))
    result, swept = evaluate(HOLDING_OUT, runs), worksheet.sweep(parse(HOLDING_OUT), "a", runs)
    assert result.arms["a"].outcomes.passed + swept.points[0].outcomes.passed == 500
    assert (result.holdout.tasks, result.holdout.tuning_tasks) == (
        result.arms["a"].tasks,
        swept.points[0].tasks,
    )
    assert "task-count" not in codes(result)


def test_held_out_tasks_bear_only_their_share_of_a_batch_quote():
    sheet = HOLDING_OUT.replace("{}", "{offer: o}") + "offers: {o: {lines: [{each: batch, price: 500}]}}"
    assert evaluate(sheet, systems(1000, a=(500, 1))).arms["a"].charge_per_task == pytest.approx(0.5)
