"""Short runs of tests/simulations/intervals.py. The full runs give the figures in docs/accuracy.md."""

import numpy as np
import pytest

from tests.simulations import graders, intervals
from tests.simulations.graders import Setting


def test_intervals_cover():
    coverage = intervals.interval_coverage([(30, 0.7, 1), (100, 0.3, 1), (100, 0.9, 5)], 100)
    means = {name: np.mean(list(by_setting.values())) for name, by_setting in coverage.items()}
    assert len(means) == 8
    assert min(means.values()) >= 0.93, means


def test_the_charge_per_extra_pass_covers_when_charges_are_close():
    assert intervals.extra_pass_coverage(200, 0.05, 150) >= 0.93


def test_equal_arms_seldom_have_a_winner():
    assert intervals.false_winners(2, "lowest-total-cost", 50, 400) <= 0.06


def test_the_charge_interval_covers_near_an_allowance():
    assert intervals.monthly_coverage("fee, 7,000 passes included", 200) >= 0.93


def test_the_planned_tasks_give_the_planned_power():
    assert intervals.achieved_power(0.1, 0.24, 600) == (185, pytest.approx(0.8, abs=0.03))


def test_corrected_and_weighted_intervals_cover():
    settings = [Setting(100, grader="partial", audit=20, pool=3), Setting(100, hard=0.1, hard_in_use=0.6)]
    coverage = graders.coverage(settings, 50)
    assert len(coverage) == 8
    assert min(np.mean(list(by_setting.values())) for by_setting in coverage.values()) >= 0.9


def test_a_system_that_only_pleases_the_judge_seldom_wins():
    assert graders.pleaser_wins(Setting(300, grader="partial", audit=50), 100) <= 0.06
