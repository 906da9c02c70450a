"""People's verdicts correct every delivered figure."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import worksheet
from tests.making import BEST, codes, evaluate, refusal

TWO = "arms: {plain: {system: plain}, fluent: {system: fluent}}\n"


def judged(tasks=1000, checked=300, **arms):
    """For each `name=(true, judged)`: those shares of every hundred tasks pass, and the first are checked."""
    return pd.DataFrame(
        {
            "task": task,
            "system": name,
            "passed": int(task * 37 % 100 < by_grader),
            "audited": int(task * 37 % 100 < true) if task < checked else None,
            "cost": 1.0,
        }
        for name, (true, by_grader) in arms.items()
        for task in range(tasks)
    )


def pools(seed, tasks=60):
    """Three attempts by each of two systems, with everything that a rule or a limit can read."""
    random = np.random.default_rng(seed)
    task, system, attempt = np.indices((tasks, 2, 3)).reshape(3, -1)
    true = random.random(len(task)) < 0.6
    return pd.DataFrame(
        {
            "task": task,
            "system": np.array(["small", "large"])[system],
            "attempt": attempt + 1,
            "segment": task % 2,
            "cluster": task // 3,
            "passed": true ^ (random.random(len(task)) < 0.25),
            "audited": true,
            "selector_score": random.random(len(task)).round(1),
            "answer": random.integers(3, size=len(task)),
            "seconds": random.uniform(1, 4, len(task)),
            "cost": random.uniform(1, 2, len(task)),
        }
    )


def numbers(figures):
    return pd.json_normalize(figures.model_dump(exclude_none=True)).iloc[0].to_dict()


EVERY_RULE = """
    arms:
      one: {system: small, n: 1, offer: by-pass}
      best: {system: small, n: 2, selector: {rule: highest-score, label_access: none}}
      vote: {system: large, n: 3, selector: {rule: majority}, offer: allowance}
      race: {system: large, n: 2, selector: {rule: fastest}}
      steps: {system: [small, large], n: 2, selector: {rule: first-accepted, threshold: 0.5, label_access: none}}
    offers:
      by-pass: {lines: [{each: pass, price: 2}, {each: call, price: 0.1}]}
      allowance: {lines: [{each: month, price: 100}, {each: pass, price: 1, included: 500}]}
    workflow: {tasks_per_month: 1000, mix: {0: 30%, 1: 70%}}
    budget: {failure_cost: 10, max_seconds: 3.5, max_charge_per_task: 3.5}
"""


def test_a_full_audit_gives_the_figures_of_the_peoples_verdicts_for_every_rule():
    runs = pools(0)
    audited, true = evaluate(EVERY_RULE, runs), evaluate(EVERY_RULE, runs.assign(passed=runs.pop("audited")))
    for name, arm in true.arms.items():
        for key in [
            "delivered",
            "selected",
            "pass_at_1",
            "first_attempt",
            "charge_per_pass",
            "total_cost",
            "outcomes",
        ]:
            found = getattr(audited.arms[name], key)
            assert numbers(found) == pytest.approx(numbers(getattr(arm, key))), (name, key)
        assert numbers(audited.arms[name].segments["1"]) == pytest.approx(numbers(arm.segments["1"]))
        assert numbers(audited.arms[name].term.bill) == pytest.approx(numbers(arm.term.bill))
    for name, pair in true.comparisons.items():
        assert numbers(audited.comparisons[name]) == pytest.approx(numbers(pair))


@pytest.mark.parametrize("seed", range(4))
def test_a_sparse_audit_leaves_figures_that_agree_with_each_other(seed):
    runs = pools(seed)
    runs["audited"] = runs["audited"].where(np.random.default_rng(seed).random(len(runs)) < 0.15)
    result = evaluate(EVERY_RULE, runs)
    for name, arm in result.arms.items():
        assert sum(dict(arm.outcomes).values()) == pytest.approx(60)
        assert arm.charge_per_pass.value == pytest.approx(arm.charge_per_task / arm.delivered.value)
        assert arm.delivered.low < arm.delivered.value < arm.delivered.high
        if name != "one":
            gain = arm.delivered.value - result.arms["one"].delivered.value
            assert result.comparisons[name].gain.value == pytest.approx(gain)
    assert "unfit-sample" not in codes(result)


def test_a_rule_that_reads_verdicts_sees_only_the_graders():
    runs = "task,attempt,passed,audited,cost a,1,1,0,1 a,2,1,1,1"
    sheet = "arms: {retry: {n: 2, selector: {rule: until-pass, label_access: production}}}"
    arm = evaluate(sheet, runs).arms["retry"]
    assert (arm.delivered.value, arm.charge, arm.oracle.value, arm.pass_at_1.value) == (0, 1, 1, 0.5)


def test_a_judge_that_favours_one_system_does_not_get_it_chosen():
    result = evaluate(TWO + "budget: {goal: highest-success}", judged(plain=(80, 80), fluent=(60, 90)))
    verdict, audit, pair = result.verdict, result.arms["fluent"].audit, result.comparisons["fluent"]
    assert (verdict.status, verdict.arm, verdict.arm_by_grader) == ("supported", "plain", "fluent")
    assert "the grader would have favoured fluent" in verdict.reason
    assert (audit.answers, audit.wrong, audit.by_grader.value, audit.false_fails.value) == (300, 90, 0.9, 0)
    wilson = stats.binomtest(90, 270).proportion_ci(method="wilson")
    assert list(dict(audit.false_passes).values()) == pytest.approx([1 / 3, *wilson])
    assert pair.gain.value == pytest.approx(-0.2)
    assert (pair.wins, pair.ties, pair.losses, pair.elo) == (None,) * 4  # no one task's outcome is known


def test_the_audits_doubt_reaches_every_sum_of_money():
    sheet = TWO + "budget: {failure_cost: 10}\nworkflow: {tasks_per_month: 100}"
    result = evaluate(sheet, judged(checked=40, plain=(80, 80), fluent=(60, 90)))
    arm, pair = result.arms["fluent"], result.comparisons["fluent"]
    low, high = arm.delivered.low, arm.delivered.high
    assert high - low > 0.25
    assert (arm.charge_per_pass.low, arm.charge_per_pass.high) == pytest.approx((1 / high, 1 / low))
    assert (arm.term.total.low, arm.term.total.high) == pytest.approx((1100 - 1000 * high, 1100 - 1000 * low))
    difference = pair.total_cost_difference
    assert (difference.low, difference.high) == pytest.approx(
        (-10 * pair.gain.high, -10 * pair.gain.low), 0.01
    )
    assert math.log(pair.charge_ratio.high / pair.charge_ratio.low) > math.log(high / low)


def test_a_price_for_each_pass_stays_exact_while_its_bill_is_in_doubt():
    sheet = "arms: {a: {offer: o}}\noffers: {o: {lines: [%s]}}\nworkflow: {tasks_per_month: 100}"
    runs = judged(checked=40, a=(60, 90)).drop(columns="cost")
    arm = evaluate(sheet % "{each: pass, price: 2}", runs).arms["a"]
    low, high = arm.delivered.low, arm.delivered.high
    assert dict(arm.charge_per_pass) == {"value": 2, "low": 2, "high": 2}
    assert (arm.term.bill.low, arm.term.bill.high) == pytest.approx((200 * low, 200 * high))
    arm = evaluate(sheet % "{each: pass, price: 2}, {each: task, price: 0.1}", runs).arms["a"]
    ends = (arm.charge_per_pass.low, arm.charge_per_pass.high)
    assert ends == pytest.approx((2 + 0.1 / high, 2 + 0.1 / low), abs=0.03)


def test_two_offers_for_the_same_audited_answers_are_still_compared_exactly():
    sheet = """
        arms: {list: {offer: list}, discount: {offer: discount}}
        offers: {list: {lines: [{each: call, price: 1}]}, discount: {lines: [{each: call, price: 0.99}]}}
        budget: {failure_cost: 50}"""
    result = evaluate(sheet, judged(checked=20, a=(60, 90)))
    assert (result.verdict.status, result.comparisons["discount"].charge_ratio.high) == ("supported", 0.99)


def test_an_attempt_that_broke_is_not_taken_for_a_false_fail():
    rows = [{"passed": 0, "audited": 1}] * 10 + [{"passed": 0}] * 10 + [{"status": "error"}] * 20
    assert (
        evaluate("arms: {a: {}}", pd.DataFrame(rows).assign(task=range(40))).arms["a"].delivered.value == 0.5
    )


def test_an_open_verdict_asks_for_labels_when_they_would_settle_it():
    sheet, arms = TWO + "budget: {goal: highest-success}", {"plain": (80, 80), "fluent": (70, 90)}
    verdict = evaluate(sheet, judged(2000, checked=30, **arms)).verdict
    assert (verdict.status, verdict.more_tasks) == ("close-call", None)
    assert f"Checking about {verdict.more_labels} more answers" in verdict.reason
    assert evaluate(sheet, judged(2000, 30 + verdict.more_labels // 2, **arms)).verdict.status == "supported"


def test_it_asks_for_tasks_too_when_labels_alone_cannot_settle_it():
    verdict = evaluate("arms: {a: {}}\nbudget: {min_success: 78%}", judged(200, 100, a=(80, 85))).verdict
    assert verdict.more_labels == pytest.approx(verdict.more_tasks / 2, rel=0.1)


@pytest.mark.parametrize(("grader", "blocked"), [("model", True), ("people", False), ("null", False)])
def test_a_models_verdicts_need_an_audit(grader, blocked):
    sheet = f"arms: {{a: {{}}}}\nsuccess: {{grader: {grader}}}"
    assert ("unaudited-grader" in codes(evaluate(sheet, judged(100, 0, a=(60, 90))))) == blocked
    assert "unaudited-grader" not in codes(evaluate(sheet, judged(100, 30, a=(60, 90))))


def test_an_arm_that_the_audit_missed_is_wholly_in_doubt_unless_that_is_accepted():
    runs = pd.concat([judged(plain=(70, 80)), judged(checked=0, fluent=(60, 90))])
    result = evaluate(TWO + "budget: {goal: highest-success}", runs)
    assert (result.verdict.status, result.arms["fluent"].delivered.low) == ("close-call", 0)
    assert "unaudited-grader" in codes(result)
    accepted = evaluate(TWO + "decision: {accepts: {unaudited-grader: Code graded it}}", runs)
    assert accepted.arms["fluent"].delivered.low > 0.87


def test_labels_on_selected_answers_correct_the_selector_and_nothing_else():
    picked = [{"selector_score": 0.9, "audited": task % 2 if task < 30 else None} for task in range(60)]
    runs = pd.DataFrame([*picked, *[{"selector_score": 0.1}] * 60]).assign(task=[*range(60)] * 2, passed=1)
    alone = evaluate(f"arms: {{best: {{n: 2, selector: {BEST}}}}}", runs)
    assert (alone.arms["best"].delivered.value, alone.arms["best"].pass_at_1) == (0.5, None)
    assert "unfit-sample" not in codes(alone)
    both = evaluate(f"arms: {{one: {{n: 1}}, best: {{n: 2, selector: {BEST}}}}}", runs)
    assert [found.arm for found in both.findings if found.code == "unfit-sample"] == ["one"]


def segmented(easy_checked, hard_checked):
    """The grader passes everything. Of 900 easy tasks all pass, and of 100 hard ones none."""
    easy = [{"segment": "easy", "audited": 1 if task < easy_checked else None} for task in range(900)]
    hard = [{"segment": "hard", "audited": 0 if task < hard_checked else None} for task in range(100)]
    return pd.DataFrame(easy + hard).assign(task=range(1000), passed=1)


def test_an_audit_that_oversamples_a_segment_is_weighed_back():
    result = evaluate("arms: {a: {}}", segmented(40, 40))
    segments = {name: each.delivered.value for name, each in result.arms["a"].segments.items()}
    assert (result.arms["a"].delivered.value, segments) == (0.9, {"easy": 1, "hard": 0})
    assert "unfit-sample" not in codes(result)


def test_an_audit_that_misses_a_segment_cannot_be_signed():
    [found] = [
        each for each in evaluate("arms: {a: {}}", segmented(0, 40)).findings if each.code == "unfit-sample"
    ]
    assert "none is from easy" in found.cause


def test_a_column_of_overrides_is_no_audit():
    runs = judged(200, 200, a=(80, 90))
    runs["audited"] = runs["audited"].where(runs["audited"] != runs["passed"])
    assert "unfit-sample" in codes(evaluate("arms: {a: {}}", runs))


def test_a_no_that_means_unchecked_is_not_signed_as_a_failure():
    runs = judged(400, 60, a=(80, 90))
    for audited in runs["audited"].fillna(0), runs["audited"].notna():
        assert "unfit-sample" in codes(evaluate("arms: {a: {}}", runs.assign(audited=audited)))
    for honest in runs, judged(400, 400, a=(50, 90)), judged(400, 100, a=(10, 90)):
        assert "unfit-sample" not in codes(evaluate("arms: {a: {}}", honest))


def renamed(name, words):
    runs = judged(400, 100, a=(70, 90))
    return runs.assign(**{name: runs["audited"].map(dict(enumerate(words)))}).drop(columns="audited")


@pytest.mark.parametrize("name", ["human_passed", "HumanPassed", "expert_correct", "human"])
def test_peoples_verdicts_under_a_plain_name_are_the_audit(name):
    assert evaluate("arms: {a: {}}", renamed(name, ["no", "yes"])).arms["a"].delivered.value == pytest.approx(
        0.7
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("spot_check", ["no", "yes"]),
        ("human_score", [2, 5]),
        ("human_verdict", ["reject", "accept"]),
        ("manual_review", ["bad", "good"]),
    ],
)
def test_what_may_be_peoples_verdicts_is_never_passed_over(name, words):
    runs = renamed(name, words)
    assert "unaccounted" in codes(evaluate("arms: {a: {}}", runs))
    assert "unaccounted" not in codes(
        evaluate(f"runs: {{path: a.csv, ignore: [{name}]}}\narms: {{a: {{}}}}", runs)
    )


@pytest.mark.parametrize("name", ["human_reviewer", "human_language"])
def test_other_columns_about_people_stop_nothing(name):
    assert "unaccounted" not in codes(evaluate("arms: {a: {}}", renamed(name, ["Dutch", "French"])))


SAMPLE = "runs: {path: runs.csv, graded: sample}\n"


def production():
    """A tenth of 2,000 tasks are graded, and half of those pass. The others cost twice as much."""
    task = np.arange(2000)
    return pd.DataFrame(
        {"task": task, "passed": np.where(task < 200, task % 2, np.nan), "cost": 1 + (task >= 200)}
    )


def test_a_graded_sample_gives_the_rate_and_every_row_the_charge():
    arm = evaluate(SAMPLE + "arms: {a: {}}", production()).arms["a"]
    wilson = stats.binomtest(100, 200).proportion_ci(method="wilson")
    assert list(dict(arm.delivered).values()) == pytest.approx([0.5, *wilson])
    assert (arm.charge_per_pass.value, arm.audit, arm.oracle) == (3.8, None, None)


def test_errors_need_no_grade_and_do_not_drag_the_sample_down():
    runs = production().assign(status=lambda rows: np.where(rows["task"] >= 1800, "error", "ok"))
    assert evaluate(SAMPLE + "arms: {a: {}}", runs).arms["a"].delivered.value == pytest.approx(0.45)


def test_a_sample_needs_to_be_stated_and_to_hold_a_verdict():
    assert "graded: sample" in refusal("arms: {a: {}}", production())[0].remedy
    runs = pd.concat(
        [production().assign(system="plain"), production().assign(system="fluent", passed=np.nan)]
    )
    assert refusal(SAMPLE + TWO, runs)[0].code == "unscored"


def test_a_sweep_is_corrected_at_every_size():
    runs, sheet = (
        pools(1),
        {"arms": {"a": {"system": "small", "n": 2, "selector": {"rule": "highest-score"}}}},
    )
    audited = worksheet.sweep(sheet, "a", runs).points
    true = worksheet.sweep(sheet, "a", runs.assign(passed=runs.pop("audited"))).points
    assert [each.delivered.value for each in audited] == pytest.approx(
        [each.delivered.value for each in true]
    )


def checked_at_random(true=0.6, false_pass=0.3, false_fail=0.05, seed=0, tasks=1000):
    """A fifth of the answers have a label. `true` is kept for the tests to spoil the labels with."""
    random = np.random.default_rng(seed)
    right, luck = random.random(tasks) < true, random.random(tasks)
    passed = np.where(right, luck > false_fail, luck < false_pass)
    runs = pd.DataFrame({"task": range(tasks), "passed": passed, "noise": random.random(tasks)})
    return runs.assign(audited=pd.Series(right * 1.0).where(random.random(tasks) < 0.2)), right


@pytest.mark.parametrize(
    "meaning",
    [
        lambda runs: runs["audited"] * 0 + 1,  # was checked
        lambda runs: runs["audited"].where(runs["audited"] == 1),  # only right answers are ticked
        lambda runs: runs["audited"].where(runs["audited"] == 0),  # only wrong ones are marked
        lambda runs: runs["audited"].where(runs["passed"], 1 - runs["audited"]),  # agrees with the grader
        lambda runs: 1 - runs["audited"],  # is wrong
    ],
)
def test_labels_that_mean_something_else_are_not_signed(meaning):
    runs, _ = checked_at_random()
    runs["audited"] = meaning(runs)
    findings = evaluate("arms: {a: {}}", runs).findings
    assert [found.level for found in findings if found.code == "doubted-labels"] == ["blocker"]
    findings = evaluate(
        "arms: {a: {}}\ndecision: {accepts: {doubted-labels: They are verdicts}}", runs
    ).findings
    assert [found.level for found in findings if found.code == "doubted-labels"] == ["warning"]


@pytest.mark.parametrize("grader", [(0.6, 0.3, 0.05), (0.9, 0, 0.35), (0.3, 0.7, 0), (0.9, 0.1, 0.1)])
def test_a_harsh_or_lenient_grader_casts_no_doubt_on_the_labels(grader):
    runs, _ = checked_at_random(*grader)
    runs = runs.assign(judge_confidence=runs["noise"], output_tokens=(runs["noise"] * 7919 % 500).round())
    assert not {"doubted-labels", "unfit-sample"} & codes(evaluate("arms: {a: {}}", runs))


@pytest.mark.parametrize("name", ["agree", "human_agrees", "human_judge_correct"])
def test_a_column_of_agreement_is_never_offered_as_the_audit(name):
    runs, _ = checked_at_random()
    runs[name] = runs["audited"].where(runs["passed"], 1 - runs.pop("audited"))
    result = evaluate("arms: {a: {}}", runs)
    assert result.arms["a"].audit is None
    [found] = [each for each in result.findings if each.code == "unaccounted"]
    assert "audited:" not in found.remedy


def test_labels_on_one_part_of_the_rule_do_not_switch_the_other_off():
    runs, _ = checked_at_random()
    runs = runs.rename(columns={"passed": "correct"}).assign(words=runs["noise"] * 400)
    sheet = "runs: {path: a.csv, pass_when: {correct: true, words: {up_to: 300}}}\narms: {a: {}}"
    assert "doubted-labels" in codes(evaluate(sheet, runs))
    whole = runs["audited"] * (runs["words"] <= 300)
    assert "doubted-labels" not in codes(evaluate(sheet, runs.assign(audited=whole)))


def test_labels_on_what_the_judge_was_unsure_of_are_no_sample():
    runs, right = checked_at_random()
    runs["audited"] = pd.Series(right).where(runs["noise"] < 0.2)
    assert "unfit-sample" in codes(evaluate("arms: {a: {}}", runs.assign(judge_confidence=runs["noise"])))
    score = 0.5 + np.where(runs["passed"], 0.5, -0.5) * runs["noise"]
    sheet = "runs: {path: a.csv, pass_at: 0.5}\narms: {a: {}}"
    assert "unfit-sample" in codes(evaluate(sheet, runs.assign(passed=score)))


def test_a_label_on_an_attempt_that_broke_stands_for_no_other():
    wrong = [{"passed": 0, "audited": 0}] * 5 + [{"passed": 0}] * 75
    broke = [{"status": "timeout", "audited": 1}] * 5 + [{"status": "timeout"}] * 15
    runs = pd.DataFrame(wrong + broke).assign(task=range(100))
    assert evaluate("arms: {a: {}}", runs).arms["a"].delivered.value == 0.05


def test_a_judge_that_skipped_the_long_answers_graded_no_sample():
    runs = production().assign(output_tokens=lambda rows: 100 + rows["task"])
    assert "unfit-sample" in codes(evaluate(SAMPLE + "arms: {a: {}}", runs))
    only_where_graded = production().assign(judge_confidence=lambda rows: rows["passed"] / 2)
    assert "unfit-sample" not in codes(evaluate(SAMPLE + "arms: {a: {}}", only_where_graded))


@pytest.mark.parametrize("grade_the_long", [True, False])
def test_answers_that_fail_without_grading_do_not_drag_the_sample_down(grade_the_long, tmp_path):
    runs = production().rename(columns={"passed": "correct"})
    runs["words"] = np.where(runs["task"] % 10 < 2, 400, 100)
    runs["correct"] = runs["correct"].where(grade_the_long | (runs["words"] < 300))
    rule = {"pass_when": {"correct": True, "words": {"up_to": 300}}, "graded": "sample"}
    worksheet.import_runs(runs, tmp_path / "runs.csv", **rule)
    for look in (
        worksheet.quick_look(runs, **rule),
        worksheet.quick_look(tmp_path / "runs.csv", graded="sample"),
    ):
        (arm,) = look.arms.values()
        assert arm.delivered.value == pytest.approx(0.8 * 0.5)


def test_a_flawless_sample_promises_only_what_its_size_can():
    runs = production().assign(passed=lambda rows: np.where(rows["task"] < 20, 1, np.nan))
    [found] = [
        each for each in evaluate(SAMPLE + "arms: {a: {}}", runs).findings if each.code == "no-failures"
    ]
    assert "16.1%" in found.cause  # Wilson's limit for 20 of 20
