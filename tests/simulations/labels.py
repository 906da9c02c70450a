"""How often `doubted-labels` stops honest audits, and labels that mean something else.

For the figures in docs/accuracy.md: python -m tests.simulations.labels
"""

from itertools import product

import numpy as np

from worksheet.checks.labels import other_meaning

ANSWERS = 1000
# The chances that a wrong answer is passed and a right one failed.
GRADERS = [(0.03, 0.03), (0.15, 0.1), (0.3, 0.05), (0.5, 0.02), (0.05, 0.15)]
HARSH = [(0.02, 0.35)]
MEANINGS = {
    "Honest": lambda passed, right: right,
    "Yes means checked": lambda passed, right: np.ones(len(right)),
    "Yes means that the grader was right": lambda passed, right: passed == right,
    "Yes means wrong": lambda passed, right: ~right,
    "Only right answers are marked": lambda passed, right: np.where(right, 1, np.nan),
    "Only wrong answers are marked": lambda passed, right: np.where(right, np.nan, 0),
}


def stop_rates(meaning, rate, graders=GRADERS, runs=200):
    """For each grader, with 50 and 150 labels, drawn evenly or with a third among the grader's fails."""
    random, shares = np.random.default_rng(3), []
    for (false_pass, false_fail), size, oversampled in product(graders, (50, 150), (False, True)):
        stops = 0
        for _ in range(runs):
            right, luck = random.random(ANSWERS) < rate, random.random(ANSWERS)
            passed = np.where(right, luck >= false_fail, luck < false_pass)
            checked = np.arange(size)
            if oversampled:
                fails = np.flatnonzero(~passed)[: size // 3]
                checked = np.concatenate([fails, np.flatnonzero(passed)[: size - len(fails)]])
            labels = np.full(ANSWERS, np.nan)
            labels[checked] = MEANINGS[meaning](passed, right)[checked]
            stops += other_meaning(passed.astype(float), labels) is not None
        shares.append(stops / runs)
    return np.array(shares)


def main():
    rates = (0.1, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99)
    print(f"| Stopped, at a true rate of | {' | '.join(f'{rate:.0%}' for rate in rates)} |")
    print("|---" * (len(rates) + 1) + "|")
    rows = {meaning: (meaning, GRADERS) for meaning in MEANINGS} | {"Honest, harsh grader": ("Honest", HARSH)}
    for name, (meaning, graders) in rows.items():
        shares = [stop_rates(meaning, rate, graders) for rate in rates]
        print(f"| {name} | {' | '.join(f'{each.mean():.1%}' for each in shares)} |")
        if name == "Honest":
            print(f"| Honest, worst setting | {' | '.join(f'{each.max():.1%}' for each in shares)} |")


if __name__ == "__main__":
    main()
