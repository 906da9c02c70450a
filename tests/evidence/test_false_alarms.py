"""A small, seeded part of the simulation in tests/simulations/recheck.py."""

import numpy as np

from tests.simulations.recheck import Setting, share_worse


def test_an_unchanged_system_is_seldom_called_worse():
    settings = [Setting(later, 100, 0.8, 0.8) for later in ("same", "other", "sample")]
    assert np.mean([share_worse(setting, 50, seed) for seed, setting in enumerate(settings)]) <= 0.04


def test_a_real_fall_is_called_worse():
    assert share_worse(Setting("same", 400, 0.8, 0.3, fall=0.15), 10) >= 0.9
