import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from tests.engine import enumeration
from worksheet.engine import draws

SELECTORS = [
    {"rule": "first"},
    {"rule": "fastest"},
    {"rule": "highest-score"},
    {"rule": "highest-score", "threshold": 0.2},
    {"rule": "first-accepted"},
    {"rule": "first-accepted", "threshold": 0.2, "otherwise": "last"},
    {"rule": "until-pass"},
    {"rule": "majority"},
    {"rule": "majority", "weight": "selector_score"},
]


def candidate(random, **place):
    def one_of(*values):
        return values[random.integers(len(values))]

    return place | {
        "passed": one_of(0, 1),
        "status": one_of("ok", "ok", "ok", "timeout"),
        "selector_score": one_of(None, 0, 0.1, 0.2, 0.3, 1),
        "answer": one_of(None, "a", "a", "b", "c"),
        "seconds": one_of(1, 2, 3, 5),
        "cost": one_of(0.1, 0.2, 0.3),
        "check_cost": one_of(0, 0.1),
    }


@st.composite
def cases(draw, selector):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, escalates = int(random.integers(1, 5)), random.random() < 0.25
    arm = {"n": 2, "system": ["y", "x"]} if escalates else {"n": n}
    arm["selector"] = selector
    if selector["rule"] != "until-pass":
        arm["timing"] = str(random.choice(["concurrent", "sequential"]))
    candidates = [
        candidate(random, task=f"t{task}", repeat=repeat, system=system, attempt=attempt)
        for task in range(random.integers(1, 4))
        for repeat in range(1, random.integers(2, 4))
        for system in ("xy" if escalates else "x")
        for attempt in range(1, (1 if escalates else n) + random.integers(1, 4))
    ]
    limits = {
        "max_seconds": int(random.integers(2, 9)),
        "max_charge_per_task": int(random.integers(3, 9)) / 10,
    }
    return (
        candidates,
        arm,
        {key: value for key, value in limits.items() if random.random() < 0.5},
        random.random() < 0.25,
    )


def run_table(candidates):
    rows = pd.DataFrame(candidates)
    checks = rows[["task", "repeat", "system", "attempt"]].assign(
        stage="select", cost=rows["check_cost"], seconds=1
    )
    return pd.concat([rows.drop(columns="check_cost"), checks], ignore_index=True)


def sheet_for(arm, budget, ordered):
    runs = {"path": "unused", "sampling": "ordered" if ordered else "independent"}
    return {"runs": runs, "arms": {"a": arm}, "budget": budget}


def figures(arm):
    return {
        "selected": arm.selected.value * arm.tasks,
        "passed": arm.outcomes.passed,
        "abstained": arm.outcomes.abstained,
        "oracle": arm.oracle.value * arm.tasks,
        "pass_all": arm.pass_all.value * arm.tasks,
        "charge": arm.charge,
    }


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
@settings(max_examples=30)
@given(data=st.data())
def test_every_rule_agrees_with_plain_enumeration(selector, data):
    candidates, arm, budget, ordered = data.draw(cases(selector))
    runs, sheet = run_table(candidates), sheet_for(arm, budget, ordered)
    result = worksheet.evaluate(sheet, runs)
    got = result.arms["a"]
    expected, times = enumeration.totals(candidates, arm, budget, ordered)
    assert figures(got) == pytest.approx(expected, abs=1e-8)
    assert [got.seconds.p50, got.seconds.p95] == [
        enumeration.percentile(times, share) for share in (0.5, 0.95)
    ]
    assert got.delivered.value <= got.selected.value <= got.oracle.value
    assert sum(dict(got.outcomes).values()) == pytest.approx(got.tasks)
    assert worksheet.evaluate(sheet, runs.sample(frac=1, random_state=1)) == result


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_a_sample_of_draws_is_within_three_tenths_of_a_point(selector, monkeypatch):
    random = np.random.default_rng(5)
    candidates = [
        candidate(random, task=f"t{task}", repeat=1, system="x", attempt=attempt)
        for task in range(4)
        for attempt in range(1, 7 + task % 2)
    ]
    arm, budget = {"n": 3, "selector": selector, "timing": "sequential"}, {"max_seconds": 10}
    monkeypatch.setattr(draws, "EXACT_CANDIDATES", 0)
    monkeypatch.setattr(draws, "EXACT_DRAWS", 0)
    runs, sheet = run_table(candidates), sheet_for(arm, budget, False)
    got = worksheet.evaluate(sheet, runs).arms["a"]
    expected, _ = enumeration.totals(candidates, arm, budget, False)
    assert got.sampled
    assert figures(got) == pytest.approx(expected, abs=0.003 * got.tasks)
    assert got.oracle.value * got.tasks == pytest.approx(expected["oracle"], abs=1e-9)
    assert got.delivered.value <= got.selected.value <= got.oracle.value
    assert worksheet.evaluate(sheet, runs.sample(frac=1, random_state=1)).arms["a"] == got


@pytest.mark.parametrize("rule", ["majority", "until-pass", "highest-score"])
def test_each_drawn_point_of_a_sweep_is_what_compute_gives(rule):
    random = np.random.default_rng(6)
    runs = run_table(
        [
            candidate(random, task=f"t{t}", repeat=1, system="x", attempt=a)
            for t in range(5)
            for a in range(24)
        ]
    )
    points = worksheet.sweep({"arms": {"a": {"n": 2, "selector": {"rule": rule}}}}, "a", runs).points
    assert [point.n for point in points] == list(range(1, 25))
    assert points[11].sampled
    for n in (1, 3, 12, 23):
        alone = worksheet.evaluate({"arms": {"a": {"n": n, "selector": {"rule": rule}}}}, runs).arms["a"]
        assert (points[n - 1].delivered, points[n - 1].charge) == (alone.delivered, alone.charge)
