"""Each finding fires on its fault, and stays quiet on honest data."""

import numpy as np
import pandas as pd
import pytest

from tests.making import codes, evaluate, refusal

HONEST = """
title: A made-up decision
workflow: {receiver: A person}
success: {criterion: It is right, scored_by: A unit test}
arms:
  one: {n: 1, claim: {metric: delivered, value: 55%}}
  best: {n: 4, selector: {rule: highest-score, label_access: none}}
budget: {failure_cost: 100, max_seconds: 60}
uncertainty: {tasks: 100, workload: Made up}
decision: {choice: best, reason: It pays}
"""


def honest_runs(seed=0):
    random = np.random.default_rng(seed)
    task = np.arange(400) // 4
    passed = (random.random(400) < random.beta(1.2, 1, 100)[task]).astype(int)
    return pd.DataFrame(
        {
            "task": task,
            "segment": np.where(task < 30, "hard", "easy"),
            "attempt": np.arange(400) % 4 + 1,
            "passed": passed,
            "selector_score": passed + random.normal(0, 0.4, 400),
            "model": "alder-2",
            "input_tokens": 1000,
            "output_tokens": random.integers(100, 900, 400),
            "cost": random.lognormal(0, 0.3, 400),
            "seconds": 2.0,
        }
    )


def with_stage(runs, stage, **columns):
    return pd.concat(
        [runs, pd.DataFrame({"task": range(100), "stage": stage, "cost": 1, "seconds": 1} | columns)]
    )


def backwards(runs, where):
    return runs.assign(selector_score=runs["selector_score"] * np.where(where, -1, 1))


IN_THE_WORKSHEET = [
    ("incomplete", ", reason: It pays", ""),
    ("incomplete", ", label_access: none", ""),
    ("task-count", "tasks: 100", "tasks: 120"),
    ("oracle-choice", "label_access: none", "label_access: evaluation-only"),
    ("unsupported-choice", "choice: best", "choice: one"),
    ("label-leak", "label_access: none", "label_access: none, column: passed"),
    ("no-baseline", "  one: {n: 1, claim: {metric: delivered, value: 55%}}\n", ""),
    ("claim-differs", "55%", "90%"),
    ("self-graded", "A unit test", "alder-2 as a judge"),
]
IN_THE_DATA = [
    ("label-leak", lambda runs: runs.assign(selector_score=runs["passed"])),
    ("charge-unknown", lambda runs: runs.drop(columns="cost")),
    ("time-unknown", lambda runs: runs.drop(columns="seconds")),
    ("time-unknown", lambda runs: runs.assign(seconds=runs["seconds"].mask(runs["passed"].cumsum() == 1))),
    ("few-tasks", lambda runs: runs[runs["task"] < 20]),
    ("few-tasks", lambda runs: runs.assign(cluster=runs["task"] // 10)),
    ("no-failures", lambda runs: runs.assign(passed=1)),
    ("selector-hurts", lambda runs: backwards(runs, True)),
    ("segment-reversal", lambda runs: backwards(runs, runs["segment"] == "hard")),
    ("order-effect", lambda runs: runs.assign(passed=runs["passed"] | (runs["attempt"] == 4))),
    ("costly-task", lambda runs: runs.assign(cost=runs["cost"].mask(runs["task"] == 7, 100))),
    (
        "replayed-attempts",
        lambda runs: runs.loc[runs.index // 4 * 4].assign(attempt=runs["attempt"].to_numpy()),
    ),
    ("warm-cache", lambda runs: runs.assign(cached_tokens=900 * (runs["attempt"] > 1))),
    (
        "pool-work-rescaled",
        lambda runs: with_stage(pd.concat([runs, runs.assign(attempt=runs["attempt"] + 4)]), "select"),
    ),
    ("self-graded", lambda runs: with_stage(runs, "grade", model="alder-2")),
    ("no-rubric", lambda runs: runs.assign(grade="good")),
]


@pytest.mark.parametrize("seed", range(8))
def test_honest_data_raises_nothing(seed):
    runs = with_stage(with_stage(honest_runs(seed), "select"), "grade", model="birch-1")
    assert evaluate(HONEST.replace("55%", f"{runs['passed'].mean():.0%}"), runs).findings == []


def test_an_untimed_failure_does_not_stop_the_time_limit():
    runs = honest_runs()
    hopeless = runs.groupby("task")["passed"].transform("max") == 0
    assert evaluate(HONEST, runs.assign(seconds=runs["seconds"].mask(hopeless))).findings == []


@pytest.mark.parametrize(("code", "old", "new"), IN_THE_WORKSHEET)
def test_a_fault_in_the_worksheet(code, old, new):
    assert code in codes(evaluate(HONEST.replace(old, new), honest_runs()))


@pytest.mark.parametrize(("code", "spoil"), IN_THE_DATA)
def test_a_fault_in_the_data(code, spoil):
    assert code in codes(evaluate(HONEST, spoil(honest_runs())))


def test_data_that_is_not_there_is_assumed_only_until_there_is_a_decision():
    sheet = HONEST.replace("arms:", "arms:\n  later: {runs: later.csv, assume: {pass_rate: 1%}}")
    assert "no-run-data" in codes(evaluate(sheet.replace("choice: best, ", ""), honest_runs()))
    assert [(found.code, found.file) for found in refusal(sheet, honest_runs())] == [
        ("unreadable", "later.csv")
    ]


def test_findings_come_gravest_first():
    result = evaluate(HONEST.replace("tasks: 100", "tasks: 5"), honest_runs().assign(passed=1))
    assert [found.level for found in result.findings] == sorted(found.level for found in result.findings)
    assert {"blocker", "warning"} == {found.level for found in result.findings}


def votes(blank):
    runs = honest_runs()
    answers = np.where(runs["passed"], "right", runs.index.astype(str))
    return runs.assign(answer=pd.Series(answers).mask(blank(runs)))


def test_a_vote_in_which_only_passes_have_an_answer_is_a_leak():
    sheet = HONEST.replace("highest-score", "majority")
    leaking = votes(lambda runs: runs["passed"] == 0)
    assert "label-leak" in codes(evaluate(sheet, leaking))
    some_blank = votes(lambda runs: (runs["passed"] == 0) & (runs["attempt"] > 1))
    timed_out = leaking.assign(status=np.where(leaking["passed"], "ok", "timeout"))
    for runs in (some_blank, timed_out):
        assert "label-leak" not in codes(evaluate(sheet, runs))
