"""The known answers in reference_vectors.toml."""

import tomllib
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import worksheet
from worksheet.stats import charges, power
from worksheet.stats.bayes import bayes_at_n
from worksheet.stats.sample import Sample

VECTORS = tomllib.loads(Path(__file__).with_name("reference_vectors.toml").read_text())["vector"]


def wilson(passes, n, level=0.95, strict=False):
    return Sample(n, level, strict).rate((np.arange(n) < passes).astype(float))


def charged(cost, y):
    cost, y = np.array(cost, float), np.array(y, float)
    return charges.Charged(charges.charge_per_pass(Sample(len(y)), cost, y), cost, y)


def bayes(results, weights=(0, 1), prior=None):
    scores = np.array(weights, float)[np.hstack([results, prior]) if prior else np.array(results)]
    return bayes_at_n(
        np.array(weights, float), np.full(len(scores), scores.shape[1]), scores.sum(1), (scores**2).sum(1)
    )


def swept(selector, timing=None, **columns):
    """The vectors average over orders even for the whole pool, which counts as recorded. So record every order."""
    sheet = {"arms": {"a": {"n": 1, "selector": selector, "timing": timing}}}
    attempts = pd.DataFrame({"task": "t"} | columns)
    orders = np.array(list(permutations(attempts.index)))
    every_order = attempts.loc[orders.ravel()].assign(repeat=np.repeat(range(len(orders)), len(attempts)))
    whole = worksheet.evaluate({"arms": {"a": sheet["arms"]["a"] | {"n": len(attempts)}}}, every_order)
    return [*worksheet.sweep(sheet, "a", attempts).points[:-1], whole.arms["a"]]


def stop_at_first_accept(accepted, passed, cost, deliver_last):
    selector = {"rule": "first-accepted", "otherwise": "last" if deliver_last else "abstain"}
    points = swept(selector, "sequential", selector_score=accepted, passed=passed, cost=cost)
    return [[point.delivered.value for point in points], [point.charge for point in points]]


def delivered(rule, **columns):
    return [point.delivered.value for point in swept({"rule": rule}, **columns)]


FUNCTIONS = {
    "wilson": wilson,
    "clopper_pearson": lambda **given: wilson(**given, strict=True),
    "rate": lambda y, strict=False, clusters=None: Sample(
        len(y), 0.95, strict, clusters and np.array(clusters)
    ).rate(np.array(y, float)),
    "paired_gain": lambda new, base: Sample(len(new)).gain(np.subtract(new, base, dtype=float)),
    "paired_gain_of_counts": lambda wins, losses, ties: Sample(wins + losses + ties).gain(
        np.repeat([1.0, -1.0, 0.0], [wins, losses, ties])
    ),
    "charge_per_pass": lambda cost, y: charged(cost, y).per_pass,
    "charge_ratio": lambda cost_a, y_a, cost_b, y_b: charges.charge_ratio(
        Sample(len(y_a)), charged(cost_a, y_a), charged(cost_b, y_b)
    ),
    "charge_per_extra_pass": lambda cost_new, y_new, cost_base, y_base: charges.charge_per_extra_pass(
        Sample(len(y_new)),
        np.subtract(cost_new, cost_base, dtype=float),
        np.subtract(y_new, y_base, dtype=float),
    ),
    "repriced_ratio": lambda cost_a, cost_b: charges.repriced_ratio(
        Sample(len(cost_a)), np.array(cost_a), np.array(cost_b)
    ),
    "bayes_at_n": bayes,
    "pass_at_k": lambda passes, n: [
        point.oracle.value for point in swept({"rule": "oracle"}, passed=np.arange(n) < passes)
    ],
    "best_of_k": lambda scores, passed: delivered("highest-score", selector_score=scores, passed=passed),
    "majority_at_k": lambda answers, passed: delivered("majority", answer=answers, passed=passed),
    "stop_at_first_accept": stop_at_first_accept,
    "paired_power": lambda n, gain, discordance: [power.paired_power(n, gain, discordance, 0.95)],
    "tasks_needed": lambda gain, discordance: [
        power.tasks_needed(lambda n: power.paired_power(n, gain, discordance, 0.95), 0.8)
    ],
}


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["function"])
def test_vector(vector):
    got, expected = (
        np.array(FUNCTIONS[vector["function"]](**vector["given"])),
        np.array(vector["expected"], float),
    )
    checked = ~np.isnan(expected)
    assert got[checked] == pytest.approx(expected[checked], abs=vector["tolerance"])
