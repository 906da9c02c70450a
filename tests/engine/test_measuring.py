"""Hand arithmetic for stages, sampling, caches, time and grades."""

import pandas as pd
import pytest

import worksheet
from tests.making import BEST, EXAMPLES, codes, evaluate, refusal, table
from worksheet.schema.loading import parse

ORDERED = "runs: {path: unused, sampling: ordered}\n"
TOKENS = "offers: {o: {tokens: {input: 2, cached: 0.20, output: 8}}}\n"


def test_cb_208_divides_the_batch_by_five_and_never_by_seven():
    first, chosen, perfect = worksheet.evaluate(EXAMPLES / "cb-208" / "worksheet.yaml").arms.values()
    assert [first.delivered.value, chosen.delivered.value, chosen.oracle.value] == [0.4, 0.5, 0.7]
    assert (chosen.charge, chosen.charge_per_pass.value, chosen.unused_passes) == (10, 2, 2)
    assert (perfect.deployable, perfect.delivered, perfect.charge_per_pass) == (False, None, None)


def test_a_higher_oracle_can_be_a_worse_product():
    result = worksheet.evaluate(EXAMPLES / "confident-tone" / "worksheet.yaml")
    careful, surest = result.arms.values()
    assert surest.oracle.low > careful.oracle.high and surest.delivered.high < careful.delivered.low
    assert surest.bottleneck == "recognising"
    assert "matches the oracle" in next(
        found.message for found in result.findings if found.code == "claim-differs"
    )


STAGES = """task,attempt,stage,passed,selector_score,cost,seconds
    a,1,,0,0.1,1,2  a,2,,1,0.9,1,3  a,1,review,,,10,4  a,,retrieve,,,100,1  a,,select,,,1000,1  a,,grade,,,5000,60"""


def test_each_stage_is_charged_to_the_arms_that_need_it():
    arms = evaluate(
        f"arms: {{one: {{n: 1}}, best: {{n: 2, selector: {BEST}}}, half: {{selector: {BEST}}}}}", STAGES
    ).arms
    assert [arm.charge for arm in arms.values()] == [1 + 5 + 100, 2 + 10 + 100 + 1000, 1 + 5 + 100 + 500]
    assert (arms["best"].seconds.p50, arms["best"].seconds.derived) == (2 + 4 + 1 + 1, True)
    assert arms["best"].grading.cost == 5000


def test_shared_work_is_charged_to_every_system_and_once_to_an_escalation():
    runs = (
        "task,system,stage,passed,cost  a,x,,0,1  a,y,,1,10  a,,retrieve,,100  a,y,review,,1000  "
        "b,x,,1,1  b,y,review,,1000  b,y,,1,10"
    )
    arms = evaluate(
        "arms: {x: {system: x}, y: {system: y}, up: {system: [x, y], selector: {rule: until-pass}}}", runs
    ).arms
    assert [arm.charge for arm in arms.values()] == [102, 2120, 1112]


def test_an_escalation_needs_the_dear_attempt_only_where_the_cheap_one_failed():
    arms = "arms: {up: {system: [X, y], selector: {rule: until-pass}}}"
    assert evaluate(arms, "task,system,passed,cost a,x,1,1 b,x,0,1 b,y,1,10").arms["up"].charge == 12
    assert refusal(arms, "task,system,passed a,x,1 a,y,1 b,x,0")[0].code == "short-pool"


def test_a_score_may_stand_on_the_rankers_row():
    runs = "task,attempt,stage,passed,selector_score  a,1,,0,  a,2,,1,  a,1,select,,0.1  a,2,select,,0.9"
    assert evaluate(f"arms: {{a: {{n: 2, selector: {BEST}}}}}", runs).arms["a"].delivered.value == 1


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_every_drawn_pool_is_cold_exactly_once(n):
    runs = "task,passed,input_tokens,cached_tokens,output_tokens a,1,10000,0,200" + " a,1,10000,10000,200" * 3
    arm = evaluate(f"{TOKENS}arms: {{a: {{n: {n}, offer: o, selector: {{rule: first}}}}}}", runs).arms["a"]
    assert arm.charge == pytest.approx(0.02 + 0.002 * (n - 1) + 0.0016 * n)
    assert arm.usage.cached_tokens == 10000 * (n - 1)


def test_the_cache_state_is_a_share_because_attempts_differ_in_length():
    runs = "task,passed,input_tokens,cached_tokens,output_tokens a,1,1000,900,0 a,1,9000,8100,0"
    assert evaluate(TOKENS + "arms: {a: {offer: o}}", runs).arms["a"].usage.cached_tokens == 4500


def test_the_charge_limit_sees_the_cold_start():
    runs = "task,passed,input_tokens,cached_tokens,output_tokens a,1,10000,0,0" + " a,1,10000,10000,0" * 2
    arms = "arms: {a: {n: 2, offer: o, selector: {rule: first}}}\n"
    for limit, over in ((0.022, 0), (0.0219, 1)):
        assert (
            evaluate(f"{TOKENS}{arms}budget: {{max_charge_per_task: {limit}}}", runs)
            .arms["a"]
            .outcomes.over_limit
            == over
        )


def test_elapsed_speaks_only_for_the_pool_as_recorded():
    runs = "task,passed,selector_score,seconds,elapsed a,1,1,2,9 a,0,0,3,9"
    arms = evaluate(
        f"arms: {{one: {{n: 1}}, both: {{n: 2, selector: {BEST}}}, stop: {{n: 2, selector: {{rule: until-pass}}}}}}",
        runs,
    ).arms
    assert [(arm.seconds.p95, arm.seconds.derived) for arm in arms.values()] == [
        (3, True),
        (9, False),
        (2, True),
    ]


def test_an_abstention_is_a_failure_where_an_answer_is_owed():
    arm = evaluate("workflow: {delivers: answer}\narms: {a: {}}", "task,passed,selected a,1,0 b,1,1").arms[
        "a"
    ]
    assert (arm.outcomes.failed, arm.outcomes.abstained, arm.unused_passes) == (1, 0, 1)


def test_a_pool_for_people_is_a_diagnostic_until_their_picks_are_recorded():
    sheet = f"workflow: {{delivers: pool}}\narms: {{ranked: {{n: 2, selector: {BEST}}}, picked: {{n: 2}}}}"
    arms = evaluate(sheet, "task,passed,selected,selector_score a,1,1,1 a,0,0,0").arms
    assert [arm.deployable for arm in arms.values()] == [False, True]


def test_a_missing_task_can_count_as_a_failure():
    sheet = "runs: {path: unused, missing: fail}\narms: {x: {system: x}, y: {system: y}}"
    arm = evaluate(sheet, "task,system,passed,cost a,x,1,1 b,x,1,1 b,y,1,3").arms["y"]
    assert (arm.tasks, arm.missing_tasks, arm.delivered.value, arm.charge) == (2, 1, 0.5, 3)


def test_retries_beyond_n_are_neither_scored_nor_charged():
    arm = evaluate(ORDERED + "arms: {a: {n: 1}}", "task,passed,cost a,0,1 a,, b,1,1").arms["a"]
    assert (arm.pass_at_1.value, arm.charge) == (0.5, 2)


def test_a_pool_that_stopped_early_does_not_show_that_all_would_pass():
    arm = evaluate(
        ORDERED + "arms: {a: {n: 2, selector: {rule: until-pass}}}", "task,passed a,1 b,0 b,0"
    ).arms["a"]
    assert (arm.oracle.value, arm.pass_all) == (0.5, None)


def test_repeats_and_segments_are_broken_out():
    runs = "task,repeat,segment,passed,cost a,1,x,1,1 a,2,x,0,1 b,1,y,1,2 b,2,y,1,2"
    arm = evaluate("arms: {a: {}}", runs).arms["a"]
    assert (arm.repeats.rates, arm.repeats.unstable) == ([1, 0.5], 0.5)
    assert {
        name: (each.delivered.value, each.charge_per_pass.value) for name, each in arm.segments.items()
    } == {"x": (0.5, 2), "y": (1, 2)}


def test_bayes_at_n_with_a_rubric_and_a_prior(tmp_path):
    def rows(results):
        return pd.DataFrame(
            {"task": task, "passed": 0, "grade": "wpr"[grade]}
            for task, own in enumerate(results)
            for grade in own
        )

    rows([[0, 2], [1, 2]]).to_csv(tmp_path / "prior.csv", index=False)
    sheet = parse(
        "arms: {a: {}}\nsuccess: {rubric: {w: 0, p: 0.5, r: 1}}\nuncertainty: {prior: prior.csv}",
        tmp_path / "w.yaml",
    )
    arm = worksheet.evaluate(sheet, rows([[0, 1, 2, 2, 1], [1, 1, 0, 2, 2]])).arms["a"]
    assert (arm.bayes.mu, arm.bayes.sigma) == pytest.approx((0.575, 0.084274982808))  # scorio 0.2.3
    assert (arm.mean_score.value, arm.delivered.value) == (0.6, 0)


def test_bayes_ranks_systems_and_says_when_the_order_settled():
    pools = {"x": [0, 1, 1, 1], "y": [1, 0, 0, 0]}
    runs = pd.DataFrame(
        {"task": task, "system": name, "passed": each}
        for task in range(40)
        for name in pools
        for each in pools[name]
    )
    result = evaluate("arms: {y: {system: y}, x: {system: x}, x4: {system: x, n: 4}}", runs)
    assert ([arm.bayes.rank for arm in result.arms.values()], result.convergence_at) == ([2, 1, 1], 3)


def test_task_rows_add_up_to_the_figures():
    result = worksheet.evaluate(EXAMPLES / "support-replies" / "worksheet.yaml")
    sums = result.tasks().groupby("arm")[["delivered", "over_limit", "failed", "abstained", "charge"]].sum()
    for name, arm in result.arms.items():
        assert sums.loc[name].tolist() == pytest.approx([*dict(arm.outcomes).values(), arm.charge])


@pytest.mark.parametrize(
    ("sheet", "runs", "code"),
    [
        ("arms: {a: {}}", "task,attempt,passed a,1,1 a,1,0", "duplicate-attempt"),
        ("arms: {a: {}}", "task,attempt,passed a,1,1 a,,0", "bad-value"),
        ("arms: {a: {}}", "task,passed a,1 b,", "unscored"),
        ("arms: {a: {n: 2}}", "task,passed a,1 a,", "unscored"),
        ("arms: {a: {n: 2, selector: {rule: until-pass}}}", "task,passed a, a,1", "unscored"),
        ("arms: {a: {n: 3}}", "task,passed a,1 a,0", "short-pool"),
        (ORDERED + "arms: {a: {n: 2, selector: {rule: until-pass}}}", "task,passed a,0", "short-pool"),
        ("arms: {a: {selector: {rule: recorded}}}", "task,passed,selected a,1,1 a,0,0", "pool-size"),
        ("arms: {a: {n: 2}}", "task,passed,selected a,1,1 a,0,1", "multiple-selected"),
        ("arms: {a: {}}", "task,system,passed a,x,1 a,y,1", "mixed-systems"),
        ("arms: {a: {system: x}}", "task,system,passed a,x,1 b,,1", "bad-value"),
        ("arms: {a: {system: x}}", "task,system,passed a,x,1 a,X,0", "bad-value"),
        ("arms: {a: {system: z}}", "task,system,passed a,x,1", "bad-value"),
        ("arms: {a: {system: x}, b: {system: y}}", "task,system,passed a,x,1 b,x,1 b,y,1", "task-mismatch"),
        ("arms: {a: {selector: {rule: majority}}}", "task,passed a,1", "missing-column"),
        ("arms: {a: {selector: {rule: majority, weight: w}}}", "task,passed,answer,w a,1,x,-1", "bad-value"),
        ("arms: {a: {}}", "task,stage,passed,cost a,,1,1 b,retrieve,,1", "bad-value"),
        ("arms: {a: {}}", "task,segment,passed a,x,1 a,y,1", "bad-value"),
        ("arms: {a: {}}", "task,passed,grade a,1,7", "bad-value"),
        ("arms: {a: {}}\nsuccess: {rubric: {bad: 0, good: 1}}", "task,passed,grade a,1,fine", "bad-value"),
        ("arms: {a: {}}", "task,passed,cost a,1,€2", "exchange-needed"),
        ("arms: {a: {}}", None, "schema"),
    ],
)
def test_data_that_cannot_stand_for_the_arm_is_refused(sheet, runs, code):
    assert [found.code for found in refusal(sheet, runs)] == [code]


def pools(*records):
    return pd.DataFrame(
        {"task": task, "passed": each} for task, record in enumerate(records) for each in record
    )


def test_retries_are_not_taken_for_independent_attempts():
    retries = pools(*["1", "01", "001", "0000"] * 4)
    assert refusal("arms: {a: {}}", retries)[0].code == "early-stopping"
    assert worksheet.quick_look(retries).arms["runs"].delivered.value == 0.25


@pytest.mark.parametrize("records", [["110", "0101", "011", "1001"], ["11", "11", "01", "00010", "00000"]])
def test_unequal_pools_alone_are_no_early_stop(records):
    assert "early-stopping" not in codes(evaluate("arms: {a: {}}", pools(*records * 20)))


@pytest.mark.parametrize(
    ("sampling", "again", "rate", "is_in_order"),
    [
        ("", "01", 20 / 40, True),
        (", sampling: independent", "01", 21 / 40, False),
        ("", "10", 21 / 40, False),
    ],
)
def test_a_few_failures_that_were_run_again_count_as_failures(tmp_path, sampling, again, rate, is_in_order):
    pools(*"1" * 20, *"0" * 18, again, again).to_csv(tmp_path / "runs.csv", index=False)
    (tmp_path / "worksheet.yaml").write_text(f"runs: {{path: runs.csv{sampling}}}\narms: {{a: {{n: 1}}}}")
    result = worksheet.evaluate(tmp_path / "worksheet.yaml")
    assert result.arms["a"].delivered.value == pytest.approx(rate)
    assert ("set-aside" in {found.code for found in result.findings}) == is_in_order


def test_more_attempts_at_hard_tasks_that_never_pass_are_no_early_stop():
    assert "early-stopping" not in codes(evaluate("arms: {a: {}}", pools(*"1" * 4, "000", "0000")))


def test_a_quick_look_withholds_only_the_comparison_where_tasks_differ():
    result = worksheet.quick_look(table("task,system,passed a,x,1 a,x,0 a,y,1 b,y,0"))
    assert {name: arm.tasks for name, arm in result.arms.items()} == {"x": 1, "x@2": 1, "y": 2}
    assert (result.comparisons, result.verdict) == ({}, None)


def test_a_dataframe_is_no_data_file():
    assert evaluate("arms: {a: {}}", "task,passed a,1").data == []


def test_a_recorded_time_is_not_dropped_for_a_shorter_derived_one():
    sheet = ORDERED + "arms: {a: {n: 2, selector: {rule: until-pass}}}"
    assert evaluate(sheet, "task,passed,seconds,elapsed a,0,1,3 a,1,1,9").arms["a"].seconds.p50 == 9
    escalation = "arms: {a: {system: [x, y], selector: {rule: until-pass}}}"
    assert evaluate(escalation, "task,system,passed,elapsed a,x,0,3 a,y,1,9").arms["a"].seconds.p50 == 12


def test_tiny_weights_still_decide_a_vote():
    sheet = "arms: {a: {n: 2, selector: {rule: majority, weight: w}}}"
    assert (
        evaluate(sheet, "task,passed,answer,w a,1,x,0.9 a,1,x,1e-12 a,0,y,1e-20").arms["a"].delivered.value
        == 1
    )


def test_a_quick_look_at_retries_that_end_at_a_choice():
    runs = pools(*["0", "10", "001", "1100"] * 5)
    runs["selected"] = ~runs["task"].duplicated(keep="last")
    assert {name: arm.delivered.value for name, arm in worksheet.quick_look(runs).arms.items()} == {
        "runs": 0.5,
        "runs@4": 0.25,
    }


def test_a_limit_that_says_nothing_is_given_as_none():
    assert evaluate("arms: {a: {}}", "task,passed,cost a,1,0.01 b,1,1").arms["a"].charge_per_pass.high is None
