"""Write the made-up run data of the examples: python examples/make_data.py"""

import csv
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SEGMENTS = {"billing": 0.5, "delivery": 0.0, "account": -0.6}


def write(name, rows):
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def tickets(random, count):
    """Each ticket's name, segment, ease (as log odds) and length in tokens."""
    for number in range(1, count + 1):
        segment = random.choice(list(SEGMENTS), p=[0.4, 0.35, 0.25])
        ease = random.normal(1.35 + SEGMENTS[segment], 1.7)
        yield f"T-{number:04}", segment, ease, int(random.lognormal(8.1, 0.3))


def passes(random, ease):
    return int(random.random() < 1 / (1 + np.exp(-ease)))


def support_replies():
    random = np.random.default_rng(2)
    drafts, vendor = [], []
    for task, segment, ease, length in tickets(random, 400):
        about = {"task": task, "segment": segment}
        for attempt in range(1, 5):
            seconds = round(random.lognormal(0.75, 0.42), 1)
            late = random.random() < 0.006
            passed = 0 if late else passes(random, ease)
            score = float(np.clip(random.normal(0.68 if passed else 0.44, 0.17), 0, 1))
            drafts.append(
                about
                | {
                    "attempt": attempt,
                    "stage": "generate",
                    "status": "timeout" if late else "ok",
                    "passed": passed,
                }
                | {
                    "ranker_score": "" if late else round(score, 2),
                    "model": "alder-2",
                    "input_tokens": length,
                }
                | {
                    "output_tokens": int(random.lognormal(6.2, 0.3)),
                    "seconds": 7 if late else min(seconds, 7),
                }
            )
        ranking = {
            "stage": "select",
            "model": "alder-mini",
            "input_tokens": length + 2000,
            "output_tokens": 40,
        }
        drafts.append(about | ranking | {"seconds": round(random.lognormal(-0.6, 0.2), 1)})
        vendor.append(about | vendor_row(random, ease))
    write("support-replies/drafts.csv", drafts)
    write("support-replies/cedar.csv", vendor)


def vendor_row(random, ease):
    """The vendor calls a ticket resolved whenever it does not hand it over."""
    passed = passes(random, ease + 1.0)
    resolved = passed or random.random() < 0.65
    outcome = "resolved" if resolved else "handed-over"
    seconds = round(random.lognormal(1.2, 0.3), 1)
    return {"passed": passed, "selected": int(resolved), "vendor_outcome": outcome, "seconds": seconds}


def confident_tone():
    """A higher temperature finds more passes, and its wrong answers sound surer than its right ones."""
    random = np.random.default_rng(3)
    rows = []
    for task, _, ease, _ in tickets(random, 200):
        rows.append(
            {"task": task, "system": "careful", "attempt": 1, "passed": passes(random, ease), "cost": 0.01}
        )
        for attempt in range(1, 9):
            passed = passes(random, 0.6 * ease - 0.2)
            tone = round(float(np.clip(random.normal(0.55 if passed else 0.65, 0.15), 0, 1)), 2)
            rows.append(
                {
                    "task": task,
                    "system": "varied",
                    "attempt": attempt,
                    "passed": passed,
                    "cost": 0.01,
                    "confidence": tone,
                }
            )
    write("confident-tone/answers.csv", rows)


def claimed_outcome(random, ease):
    """A vendor calls a quarter of its failures resolved."""
    passed = passes(random, ease)
    is_claimed = passed or random.random() < 0.25
    return {"passed": passed, "vendor_outcome": "resolved" if is_claimed else "handed over"}


def vendors():
    random = np.random.default_rng(4)
    rows = []
    for task, segment, ease, _ in tickets(random, 300):
        for system, skill in {"alder": 0.4, "birch": 0.12, "cedar": -0.55}.items():
            about = {"task": task, "segment": segment, "system": system}
            rows.append(about | claimed_outcome(random, ease + skill))
    write("vendors/pilots.csv", rows)


def routing():
    """Each model is surer on the tickets that it gets right, so a small one can pass the hard ones on."""
    random = np.random.default_rng(5)
    rows = []
    for task, _, ease, length in tickets(random, 1000):
        for system, skill, price in (("small", -0.3, 0.5), ("medium", 0.7, 4), ("large", 1.7, 25)):
            passed = passes(random, ease + skill)
            confidence = 1 / (1 + np.exp(-random.normal(1.8 if passed else -0.6, 1.3)))
            outcome = {"passed": passed, "confidence": round(confidence, 2)}
            rows.append({"task": task, "system": system} | outcome | {"cost": round(length * price / 1e6, 5)})
    write("routing/answers.csv", rows)


def lenient_judge():
    """A judge passes most of one model's wrong answers. On 150 random tickets the truth is known."""
    random = np.random.default_rng(6)
    sampled = set(random.choice(1000, 150, replace=False).tolist())
    answers, checked = [], []
    for number, (task, _, ease, length) in enumerate(tickets(random, 1000)):
        for system, skill, leniency, price in (("plain", 0.7, 0.08, 3), ("polished", -0.3, 0.65, 4)):
            is_right = passes(random, ease + skill)
            judged = int(random.random() < (0.96 if is_right else leniency))
            about = {"task": task, "system": system}
            answers.append(about | {"passed": judged, "cost": round(length * price / 1e6, 5)})
            if number in sampled:
                checked.append(about | {"audited": "yes" if is_right else "no"})
    write("lenient-judge/answers.csv", answers)
    write("lenient-judge/checked.csv", checked)


def help_desk():
    """A pilot of two vendors, then a month with the winner, of which a random fifth is graded."""
    random = np.random.default_rng(7)
    all_tickets = list(tickets(random, 2250))
    pilot, march = [], []
    for task, _, ease, _ in all_tickets[:250]:
        for system, skill in {"finch": 0.6, "zenith": -0.4}.items():
            pilot.append({"task": task, "system": system} | claimed_outcome(random, ease + skill))
    graded = set(random.choice(2000, 400, replace=False).tolist())
    for number, (task, _, ease, _) in enumerate(all_tickets[250:]):
        row = {"task": task, "system": "finch"} | claimed_outcome(random, ease + 0.6)
        if number not in graded:
            row["passed"] = ""
        march.append(row)
    write("help-desk/pilot.csv", pilot)
    write("help-desk/march.csv", march)


if __name__ == "__main__":
    support_replies()
    confident_tone()
    vendors()
    routing()
    lenient_judge()
    help_desk()
