"""Whatever a worksheet leaves out, every kind of page can be said and set, with no figure made up."""

import json
import re

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import worksheet
from tests.present.reading import plain
from worksheet.cli.terminal import show_page
from worksheet.pages.writing import write_out
from worksheet.present.kinds.choosing import page_for
from worksheet.present.kinds.sweep import sweep_page
from worksheet.schema.loading import parse

OFFERS = {
    "flat": {"lines": [{"each": "task", "price": 0.4}]},
    "free": {"lines": [{"each": "task", "price": 0}]},
    "batch": {"lines": [{"each": "batch", "price": 12}]},
    "by-pass": {"lines": [{"each": "pass", "price": 1.5}]},
}
ARMS = st.sampled_from(
    [
        {},
        {"n": 3, "selector": {"rule": "highest-score", "label_access": "none"}},
        {"n": 3, "selector": {"rule": "oracle"}},
        {"runs": "none", "claim": {"metric": "delivered", "value": 0.8}},
        {"runs": "none", "assume": {"pass_rate": 0.6, "usage": {"cost": 0.1}}},
    ]
)
OPTIONS = st.tuples(
    ARMS, st.sampled_from([None, *OFFERS]), st.integers(0, 12), st.sampled_from([None, 0, 0.03])
)
BUDGETS = st.fixed_dictionaries(
    {},
    optional={
        "failure_cost": st.sampled_from([0, 0.2, 40]),
        "min_success": st.sampled_from([0.1, 0.9]),
        "max_charge_per_pass": st.just(0.5),
    },
)
WORKFLOWS = st.sampled_from([{}, {"tasks_per_month": 900, "today": "o0"}, {"tasks_per_month": [0, 50] * 9}])


def run_table(options):
    return pd.DataFrame(
        {"task": task, "system": f"o{at}", "attempt": attempt, "selector_score": attempt, "cost": cost}
        | {"passed": int(passes == 12 or (task < passes and (task + attempt) % 4 > 0))}
        for at, (_, _, passes, cost) in enumerate(options)
        for task in range(12)
        for attempt in range(3)
    )


@settings(derandomize=True, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck))
@given(
    options=st.lists(OPTIONS, min_size=1, max_size=3),
    budget=BUDGETS,
    workflow=WORKFLOWS,
    choice=st.sampled_from([None, "o0", "further-evaluation"]),
)
def test_every_page_can_be_written(options, budget, workflow, choice, capsys):
    arms = {
        f"o{at}": arm | {"system": f"o{at}", "offer": offer} for at, (arm, offer, _, _) in enumerate(options)
    }
    stated = {
        "arms": arms,
        "offers": OFFERS,
        "budget": budget,
        "workflow": workflow,
        "decision": {"choice": choice},
    }
    sheet, runs = parse(json.dumps(stated)), run_table(options)
    pages = [page_for(sheet.stated, job(sheet, runs)) for job in (worksheet.evaluate, worksheet.compare)]
    pages.append(page_for(sheet.stated, worksheet.plan(sheet)))
    if options[0][0].get("n"):
        pages.append(sweep_page(sheet.stated, worksheet.sweep(sheet, "o0", runs)))
    for page in pages:
        assert write_out(page, form="html")
        show_page(page)
        text = plain(page) + capsys.readouterr().out
        assert not re.search(r"\b(None|nan|inf)\b|\$-|−\$0\b(?!\.)| \.|\.\.(?!\.)", text), text
