"""Made-up worksheets and results, built directly so that pages can be pushed to their extremes."""

import json

from worksheet.findings import CODES, finding
from worksheet.schema.loading import parse
from worksheet.schema.result import ArmResult, Comparison, Estimate, Result, Span, Verdict
from worksheet.schema.views import Plan, Point, Ranking, Sweep

LONG = "Équipe-Zürich-modèle-très-long-Åland-2027-instruct-v"
REASON = (
    "It is the only arm that meets every limit. It delivers a passing answer on 85.0% of tasks, 15.0 points "
    "more than the baseline (10.9 to 19.1). Each extra pass costs $0.29, so it pays if a failure costs more "
    "than that. Every other arm misses a limit or is shown to be worse on the same tasks, by a paired interval."
)


def names(count, stem="arm-"):
    return [f"{stem}{at + 1}" for at in range(count)]


def make_sheet(arms, /, **sections):
    selector = {"rule": "highest-score", "by": "model", "signal": "Ranker v3", "label_access": "none"}
    stated = {
        "title": "Support replies: one draft, best of four, or a vendor?",
        "workflow": {"receiver": "A support agent who sends the reply", "tasks_per_month": 50000},
        "success": {
            "criterion": "Every factual claim matches the account record",
            "scored_by": "Field-by-field check, version 3",
            "ambiguous": "Partial answers and timeouts fail",
        },
        "arms": {
            name: {"n": at + 1, "conditions": {"model": f"alder-{at % 2}", "prompt": "v3"}}
            | ({"selector": selector} if at else {})
            for at, name in enumerate(arms)
        },
        "budget": {"min_success": 0.8, "max_charge_per_pass": 0.1, "max_seconds": 8, "failure_cost": 4},
        "uncertainty": {"workload": "Made-up tickets", "limitations": "English only"},
        "decision": {
            "choice": list(arms)[-1],
            "reason": "A wrong reply costs about $4 of agent time",
            "approvers": ["Engineering owner", "Budget owner"],
            "date": "2027-01-31",
        },
    }
    for key, value in sections.items():
        merged = isinstance(value, dict) and key in stated
        stated[key] = stated[key] | value if merged else value
    return parse(json.dumps(stated, indent=1, ensure_ascii=False))


def around(value, share=0.05):
    return Estimate(value=value, low=value * (1 - share), high=value * (1 + share))


def make_arm(at, count, scale=1.0, model=ArmResult, **changes):
    rate = 0.7 + 0.15 * at / max(1, count - 1)
    charge = 4.8 * (at + 1) * scale
    figures = {
        "n": at + 1,
        "tasks": 400,
        "deployable": True,
        "basis": "measured",
        "rule": "highest-score" if at else "first",
        "timing": "concurrent",
        "derived": at < count - 1,
        "statuses": {"timeout": 11},
        "pass_at_1": around(0.7),
        "oracle": around(rate + 0.07 * bool(at)),
        "delivered": around(rate),
        "charge_per_pass": around(charge / 400 / rate),
        "total_cost": around(charge / 400 + 4 * (1 - rate), 0.2),
        "charge": charge,
        "charge_per_task": charge / 400,
        "monthly_bill": charge / 400 * 50_000,
        "term": {
            "months": 24,
            "tasks": 1_200_000,
            "passes": around(1_200_000 * rate),
            "bill": around(3000 * charge, 0.02),
            "total": around(3000 * charge + 4_800_000 * (1 - rate), 0.2),
            "monthly_bills": [125 * charge] * 24,
        },
        "outcomes": {"passed": 400 * rate, "over_limit": 8, "failed": 376 - 400 * rate, "abstained": 16},
        "unused_passes": 20 * bool(at),
        "usage": {"input_tokens": 480_000 * (at + 1), "output_tokens": 90_000 * (at + 1)},
        "seconds": {"p50": 2, "p95": 3.1 + at / 3, "derived": bool(at)},
        "limits": {"min_success": "met" if rate > 0.84 else "unclear" if rate > 0.77 else "missed"},
        "diagnosis": "Most lost tasks had no pass in the pool, so a better selector would gain little.",
    }
    return model(**figures | changes)


def make_comparison(arm, against):
    return Comparison(
        arm=arm,
        against=against,
        gain=around(0.15, 0.27),
        charge_ratio=around(3.8),
        charge_per_extra_pass=around(0.29, 0.3),
        total_cost_difference=None,
        wins=70,
        ties=320,
        losses=10,
        elo=52.4,
        summary=f"{arm} passes 15.0 points more than {against}, at $0.29 for each extra pass.",
        breadth="The gain is broad: it wins 70 tasks and loses 10.",
    )


def make_result(arms, scale=1.0, model=Result, /, **changes):
    last = arms[-1]
    figures = {
        "currency": "USD",
        "confidence": 0.95,
        "findings": [],
        "verdict": Verdict(
            status="supported",
            arm=last,
            headline=f"Choose {last}. The evidence supports it.",
            reason=REASON,
            goal="lowest-total-cost",
            ruled_out=arms[:-1],
            signable=[last],
        ),
        "by_failure_cost": [
            Span(arm=name, start=0.29 * at * scale, to=None if name == last else 0.29 * (at + 1) * scale)
            for at, name in enumerate(arms)
        ],
        "arms": {name: make_arm(at, len(arms), scale) for at, name in enumerate(arms)},
        "comparisons": {name: make_comparison(name, arms[0]) for name in arms[1:]},
    }
    return model(**figures | changes)


def every_finding(*levels, each=3):
    text = "Something about arm {} is amiss, and this sentence gives its cause at some length. Put it right."
    return [
        finding(code, text.format(f"{code} {at}"))
        for level in levels
        for code in CODES[level]
        for at in range(each)
    ]


def make_ranking(arms, scale=1.0, **changes):
    item = {"name": "calls", "quantity": 5e4, "billed": 5e4, "price": 0.012, "per": 1, "exchange": 1}
    extras = {
        "bill": [item | {"amount": 600, "internal": False}] * 3,
        "to_tie": {"pass_rate": 0.9, "price_factor": 0.6},
    }
    figures = {
        "arms": {
            name: make_arm(at, len(arms), scale, rank=at + 1, monthly_bill=1800 * (at + 1) * scale, **extras)
            for at, name in enumerate(arms)
        },
        "volume": 50000,
        "headline": f"{arms[0]} is the cheapest per pass.",
        "summary": REASON,
        "cheapest": [
            Span(arm=arms[at % len(arms)], start=100 * at + 1, to=100 * at + 100) for at in range(40)
        ],
        "head_to_head": [make_comparison(name, arms[0]) for name in arms[1:]],
        "curves": {
            name: [
                (10**power, scale * (0.02 * (at + 1) + 50 * (at % 3) / 10**power)) for power in range(2, 7)
            ]
            for at, name in enumerate(arms)
        },
    }
    return make_result(arms, scale, Ranking, **figures | changes)


def make_plan(arms, scale=1.0, **changes):
    assumed = {
        "basis": "assumed",
        "tasks": 0,
        "outcomes": None,
        "limits": {},
        "statuses": {},
        "derived": False,
    }
    figures = {
        "arms": {
            name: make_arm(at, len(arms), scale, **assumed, delivered=Estimate(value=0.843))
            for at, name in enumerate(arms)
        },
        "verdict": None,
        "comparisons": {},
        "headline": "Run 1,900 tasks.",
        "summary": REASON,
        "tasks_needed": 1900,
        "tasks_for_gain": 1900,
        "tasks_for_gain_range": (600, 1900),
        "tasks_for_success": 640,
        "tasks_planned": 400,
        "detectable_gain": 0.065,
        "disagreement": 0.22,
        "pilot": False,
        "curve": [(tasks, 1.3 / tasks**0.5) for tasks in (50, 100, 200, 400, 800, 1900, 4000)],
        "spend": {"tasks": 400, "attempts": 2000, "running": 24 * scale, "grading": None, "total": None}
        | {"priced": 24 * scale},
        "request": {"tasks": 400, "chance": 0.3, "detectable_gain": 0.065},
        "columns": ["task", "passed"],
        "notes": ["The arms are taken to disagree on 22% of tasks."],
    }
    return make_result(arms, scale, Plan, **figures | changes)


def make_sweep(count, best_n=1):
    step = {"gain": around(0.01), "charge_per_extra_pass": around(0.3)}
    points = [make_arm(at, count, model=Point, **(step if at else {})) for at in range(count)]
    return Sweep(
        currency="USD",
        confidence=0.95,
        findings=[],
        arm="ranked",
        points=points,
        current=points[-1],
        best=best_n and f"n={best_n}",
        tied=[point.name for point in points[1:3]],
        saving=around(0.02),
        gain=around(0.01),
        best_n=best_n,
        by_failure_cost=[Span(arm=f"n={at + 1}", start=at / 10, to=(at + 1) / 10) for at in range(count)],
        summary=REASON,
    )
