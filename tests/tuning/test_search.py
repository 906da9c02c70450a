"""The search: what it finds, that the held-out tasks play no part in it, and what it writes."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from tests.cli.running import run
from tests.making import arms_for, systems
from worksheet.schema.loading import parse
from worksheet.tuning.signals import thresholds_across

SHEET = "arms: {dear: {system: dear}}\nbudget: {failure_cost: 5}\nsearch: {signals: [confidence]}\n"


def cascade(tasks=600):
    """The cheap system is right on the 70% of tasks that it is sure of, and on no other."""
    task = np.arange(tasks)
    sure = task % 10 < 7
    confidence = np.where(sure, 0.9, 0.2) + task % 7 / 100
    cheap = {"system": "cheap", "passed": sure & (task % 100 != 0), "confidence": confidence, "cost": 0.01}
    dear = {"system": "dear", "passed": task % 50 != 1, "confidence": 0.5, "cost": 1.0}
    return pd.concat([pd.DataFrame({"task": task} | rows) for rows in (cheap, dear)], ignore_index=True)


def search(sheet, runs):
    return worksheet.search(parse(sheet), runs)


def test_it_finds_the_escalation_and_its_threshold():
    found = search(SHEET, cascade())
    assert found.best["system"] == ["cheap", "dear"]
    assert 0.26 < found.best["selector"]["threshold"][0] < 0.9
    held = found.held_out.arms["best"]
    sent_on = 1 - np.mean([int(task) % 10 < 7 for task in set(found.held_out.tasks()["task"])])
    assert held.charge_per_task == pytest.approx(0.01 + sent_on)
    assert (found.improves, found.held_out.verdict.arm, found.single.arm) == (
        True,
        "best",
        {"system": ["dear"]},
    )


def test_a_signal_whose_low_end_is_good_is_read_that_way():
    runs = cascade()
    found = search(SHEET, runs.assign(confidence=-runs["confidence"]))
    assert found.best["selector"]["prefer"] == "low"
    assert found.held_out.arms["best"].total_cost == search(SHEET, runs).held_out.arms["best"].total_cost


def test_nothing_about_the_held_out_tasks_changes_the_choice():
    runs = cascade()
    found = search(SHEET, runs)
    held = runs["task"].astype(str).isin(found.held_out.tasks()["task"])
    scrambled = runs.assign(passed=runs["passed"] ^ held, confidence=runs["confidence"].mask(held, -9.0))
    again = search(SHEET, scrambled)
    assert (again.best, again.tried) == (found.best, found.tried)
    assert [point.arm for point in again.frontier] == [point.arm for point in found.frontier]


def test_a_signal_that_is_noise_seldom_earns_a_more_complex_arm():
    complex_choices = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        runs = systems(300, dear=(0, 1), same=(0, 1))
        runs = runs.assign(passed=random.random(600) < 0.7, confidence=random.random(600))
        complex_choices += "selector" in search(SHEET, runs).best
    assert complex_choices <= 2


def test_it_says_when_nothing_beats_the_worksheets_own_arm():
    runs = systems(400, dear=(380, 1), poor=(100, 0.9))
    found = search("arms: {dear: {system: dear}}\nbudget: {failure_cost: 5}", runs)
    assert (found.improves, found.best) == (False, {"system": ["dear"]})
    assert "Nothing tried clearly beats dear" in found.headline


def test_retries_need_the_live_check_and_keep_to_the_limits():
    random = np.random.default_rng(0)
    runs = pd.DataFrame({"task": np.arange(2400) // 8, "passed": random.random(2400) < 0.4, "cost": 0.1})
    sheet = "arms: {one: {}}\nbudget: {failure_cost: 50, max_n: 3}\n"
    assert search(sheet, runs).tried == 1
    best = search(sheet + "search: {live_check: true}", runs).best
    assert (best["n"], best["selector"]["rule"], best["selector"]["label_access"]) == (
        3,
        "until-pass",
        "production",
    )


def test_a_signal_that_gives_the_verdict_away_is_not_used():
    runs = cascade()
    found = search(SHEET, runs.assign(confidence=runs["passed"] * 0.5))
    assert found.tried == 2
    assert "`confidence` ranks every pass above every fail" in found.passed_over[0]


def test_a_system_on_other_tasks_or_with_no_price_is_named_and_never_chosen():
    runs = pd.concat([systems(200, dear=(150, 1), unpriced=(200, None)), systems(50, partial=(50, 0.01))])
    found = search("arms: {dear: {system: dear}}\nbudget: {failure_cost: 5}", runs)
    assert found.best == {"system": ["dear"]}
    assert [reason.split()[0].strip(":") for reason in found.passed_over] == ["partial", "unpriced"]


def test_the_frontier_gains_success_with_every_step_in_charge():
    runs = systems(400, a=(100, 1), b=(200, 2), c=(150, 3), d=(400, 4))
    found = search(arms_for(runs) + "budget: {goal: highest-success}", runs)
    assert [point.arm["system"] for point in found.frontier] == [["a"], ["b"], ["d"]]


@pytest.mark.parametrize(
    ("sheet", "said"),
    [
        ("arms: {dear: {system: dear}}", "needs a goal"),
        (SHEET.replace("[confidence]", "[confidense]"), "Did you mean `confidence`"),
        (
            SHEET.replace("signals:", "offers: {chep: o}, signals:") + "offers: {o: {}}",
            "Did you mean `cheap`",
        ),
    ],
)
def test_a_search_that_cannot_start_says_why(sheet, said):
    with pytest.raises(worksheet.WorksheetError, match=said):
        search(sheet, cascade(20))


WRITTEN = """\
# Made up, with comments that must survive.
runs: runs.csv
arms:
  dear: {system: dear, offer: flat}   # today

offers:
  flat:
    lines:
      - {each: task, price: 2.00}  # quoted in May
budget: {failure_cost: $5}
search: {signals: [confidence]}
"""


def test_write_adds_an_arm_that_computes_as_reported_and_keeps_every_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cascade().to_csv("runs.csv", index=False)
    (tmp_path / "w.yaml").write_text(WRITTEN)
    found = json.loads(run("search w.yaml --write --json").stdout)
    lines = (tmp_path / "w.yaml").read_text().splitlines()
    assert [line for line in WRITTEN.splitlines() if line not in lines] == []
    computed = json.loads(run("compute w.yaml --json").stdout)
    assert computed["arms"] == found["held_out"]["arms"]
    sent_on = computed["arms"]["best"]["generated"] - 1
    assert computed["arms"]["best"]["charge_per_task"] == pytest.approx(0.01 + 2 * sent_on)
    assert not json.loads(run("search w.yaml --write --json").stdout)["improves"]
    assert (tmp_path / "w.yaml").read_text().splitlines() == lines


def test_each_threshold_of_a_sweep_is_what_compute_gives():
    runs = cascade()
    arm = "arms: {a: {system: [cheap, dear], selector: {rule: first-accepted, column: confidence, threshold: [%s]}}}"
    swept = worksheet.sweep(parse(arm % 0 + "\nbudget: {failure_cost: 5}"), "a", runs, over="threshold")
    assert 8 <= len(swept.points) <= 12
    assert 0.26 < swept.best_threshold < 0.9
    for point in swept.points:
        alone = worksheet.evaluate(parse(arm % point.threshold), runs).arms["a"]
        assert (point.delivered, point.charge) == (alone.delivered, alone.charge)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.integers(-(10**6), 10**6), max_size=40), st.sampled_from([1e-7, 1, 1e5]), st.integers(1, 9)
)
def test_thresholds_lie_between_recorded_values(whole, scale, count):
    values = np.array(whole) * scale
    found = thresholds_across(values, count)
    cuts = [int((values < threshold).sum()) for threshold in found]
    assert not np.isin(found, values).any()
    assert cuts == sorted(set(cuts) - {0, len(values)})
    assert bool(found) == (len(set(whole)) > 1)


@pytest.mark.parametrize("command", ["search w.yaml", "sweep w.yaml both --over threshold"])
def test_the_pages_are_written(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cascade().to_csv("runs.csv", index=False)
    both = "both: {system: [cheap, dear], selector: {rule: first-accepted, column: confidence, threshold: [0]}}, "
    (tmp_path / "w.yaml").write_text("runs: runs.csv\n" + SHEET.replace("{dear:", "{" + both + "dear:"))
    assert run(f"{command} -o page.html").exit_code == 0
    assert "0.6" in (tmp_path / "page.html").read_text(encoding="utf-8").partition("<body")[2][:1500]


def test_nothing_is_written_when_nothing_meets_the_limits(tmp_path):
    path = tmp_path / "w.yaml"
    path.write_text(written := SHEET.replace("failure_cost: 5", "min_success: 99.9%"))
    found = worksheet.search(path, cascade(), write=True)
    assert found.headline.startswith("Nothing tried meets the limits.")
    assert (found.improves, path.read_text()) == (False, written)


def test_a_refused_page_leaves_the_worksheet_alone_and_line_ends_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cascade().to_csv("runs.csv", index=False)
    path, written = tmp_path / "worksheet.yaml", f"runs: runs.csv\n{SHEET}".replace("\n", "\r\n").encode()
    path.write_bytes(written)
    (tmp_path / "notes.md").write_text("Someone's notes")
    run("search --write -o notes.md", 1)
    assert path.read_bytes() == written
    run("search --write")
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n") > written.count(b"\n")
    assert "Keep running best with a threshold" in run("sweep best --over threshold").stdout
    assert "Recommended: best" in run("compute").stdout
