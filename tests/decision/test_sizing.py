"""The count that a plan asks for: what it follows, what it ignores, and that it keeps its promise."""

import math
from itertools import permutations
from statistics import NormalDist

import numpy as np
import pytest

import worksheet
from tests.making import arms_for, systems
from tests.simulations import plans
from worksheet.schema.loading import parse
from worksheet.stats.power import joint_power

Z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)
A = "a: {assume: {pass_rate: 70%, usage: {cost: 1}}}"
B = "b: {assume: {pass_rate: 80%, usage: {cost: 1.3}}}"
C = "c: {assume: {pass_rate: 95%, usage: {cost: 4}}}"


def plan(*arms, budget="", uncertainty="", rest=""):
    text = f"arms: {{{', '.join(arms)}}}\nbudget: {{{budget}}}\nuncertainty: {{{uncertainty}}}\n{rest}"
    return worksheet.plan(parse(text))


@pytest.mark.parametrize(
    "name", ["success, two arms", "per pass, the cheapest passes too few", "total, three arms and limits"]
)
def test_the_planned_count_reaches_the_verdict_with_the_planned_power(name):
    _, power = plans.achieved_power(plans.SETTINGS[name], 150)
    assert power == pytest.approx(0.8, abs=0.08)  # two and a half standard errors of 150 runs


@pytest.mark.parametrize("budget", ["", "goal: highest-success", "min_success: 60%", "failure_cost: 12"])
def test_the_order_of_the_arms_plays_no_part(budget):
    plans = [plan(*arms, budget=budget) for arms in permutations((A, B, C))]
    assert len({(each.tasks_needed, each.tasks_for_gain, each.disagreement) for each in plans}) == 1


@pytest.mark.parametrize("failure", [6, 600])
def test_the_count_follows_the_failure_cost(failure):
    variance, lead = failure**2 * (0.21 + 0.16) + 1 + 1.3**2, 0.1 * failure - 0.3
    planned = plan(A, B, budget=f"failure_cost: {failure}")
    assert (planned.sized_for, planned.expected) == ("verdict", "b")
    assert planned.tasks_needed == pytest.approx(Z**2 * variance / lead**2, rel=0.03)


@pytest.mark.parametrize("spread", [0.5, 2])
def test_the_count_follows_the_spread_of_charges(spread):
    variance, lead = 0.3 / 0.7 + 0.2 / 0.8 + 2 * spread**2, math.log(1.3 / 0.8 * 0.7)
    planned = plan(A, B, budget="goal: lowest-charge-per-pass", uncertainty=f"charge_spread: {spread}")
    # The interval of a charge is wider above than below, which takes a few more tasks than an even one would.
    assert 1 < planned.tasks_needed / (Z**2 * variance / lead**2) < 1.1


@pytest.mark.parametrize(("stated", "used"), [("", 0.95 * 0.3 + 0.05 * 0.7), ("disagreement: 7%", 0.25)])
def test_arms_disagree_on_no_less_than_the_gap_between_their_rates(stated, used):
    assert plan(A, C, uncertainty=stated).disagreement == pytest.approx(used)


def test_a_lead_too_small_to_act_on_is_not_paid_for():
    close = "b: {assume: {pass_rate: 70.5%}}"
    planned = plan(A, close, budget="goal: highest-success", uncertainty="min_gain: 10%")
    assert planned.tasks_needed == planned.tasks_for_gain
    assert "a lead of 10 points, if there is one" in planned.summary


@pytest.mark.parametrize(
    ("arms", "budget", "reason"),
    [
        ((A, B), "", "state a failure cost"),
        ((A, "b: {assume: {pass_rate: 80%}}"), "failure_cost: 5", "a charge for b"),
        ((A, B), "failure_cost: 3", "so close"),
        ((A, B.replace("{assume", "{runs: none, assume")), "failure_cost: 9", "b leads as quoted"),
    ],
)
def test_where_no_verdict_can_be_planned_for_the_gain_is_and_the_plan_says_why(arms, budget, reason):
    planned = plan(*arms, budget=budget)
    assert (planned.sized_for, planned.tasks_needed) == ("gain", planned.tasks_for_gain)
    assert reason in planned.notes[0]


def test_two_offers_for_the_same_answers_need_few_tasks():
    arms = [f"{name}: {{system: x, offer: {name}, assume: {{pass_rate: 70%}}}}" for name in "ab"]
    offers = "offers: {a: {lines: [{each: task, price: 1}]}, b: {lines: [{each: task, price: 1.01}]}}"
    planned = plan(*arms, budget="failure_cost: 50", rest=offers)
    assert (planned.expected, planned.tasks_needed) == ("a", 30)


def test_tasks_kept_for_tuning_are_run_too():
    whole, quarter = (plan(A, B, budget="failure_cost: 20", uncertainty=key) for key in ("", "holdout: 25%"))
    assert quarter.tasks_needed == 4 * whole.tasks_needed


def test_a_mix_shares_the_tasks_out():
    planned = plan(A, B, uncertainty="tasks: 101", rest="workflow: {mix: {billing: 60%, delivery: 40%}}")
    assert planned.tasks_by_segment == {"billing": 61, "delivery": 40}
    assert "segment" in planned.columns


def test_a_model_as_grader_takes_more_tasks_and_labels_and_dear_labels_take_fewer():
    keys = {"budget": "failure_cost: 20", "rest": "success: {grader: model}"}
    cheap, dear = (plan(A, B, uncertainty=f"audit_cost: {price}", **keys) for price in (3, 30))
    assert plan(A, B, budget="failure_cost: 20").tasks_needed < cheap.tasks_needed < dear.tasks_needed
    assert 0 < dear.spend.labels < cheap.spend.labels
    assert dear.spend.audit == 30 * dear.spend.labels


def test_a_pilot_with_hardly_a_disagreement_is_not_taken_at_its_word():
    runs = systems(30, a=(24, 1), b=(25, 1))
    assert worksheet.plan(parse(arms_for(runs)), runs).disagreement == pytest.approx(
        0.1667, abs=1e-3
    )  # Wilson


def test_joint_chances_by_hand():
    apart, alike = np.eye(2), np.ones((2, 2))
    both, either = np.array([0, 1]), np.array([0, 0])
    assert joint_power(np.array([0.9, 0.8]), apart, both) == pytest.approx(0.72, abs=0.01)
    assert joint_power(np.array([0.9, 0.8]), apart, either) == pytest.approx(0.98, abs=0.01)
    assert joint_power(np.array([0.9, 0.8]), alike, both) == pytest.approx(0.8, abs=0.01)
    # Two normals with a correlation of a half are both under their means a third of the time.
    assert joint_power(np.array([0.5, 0.5]), (apart + alike) / 2, both) == pytest.approx(1 / 3, abs=0.01)
