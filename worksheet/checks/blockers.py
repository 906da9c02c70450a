"""What keeps a page from being signed. Each check is one function."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from worksheet.display import listing, plural
from worksheet.engine.selectors import signal_column
from worksheet.engine.setup import Setup
from worksheet.estimate.assessed import Assessed
from worksheet.findings import Finding
from worksheet.runs import column_name
from worksheet.schema.result import Verdict
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import FURTHER_EVALUATION

_NEEDED = (
    ("title",),
    ("workflow", "receiver"),
    ("success", "criterion"),
    ("success", "scored_by"),
    ("uncertainty", "workload"),
    ("decision", "choice"),
    ("decision", "reason"),
)
_LEAK_ROWS = 30


@dataclass(frozen=True)
class Case:
    """All that a check may look at."""

    sheet: Sheet
    arms: list[Assessed]
    verdict: Verdict | None

    @property
    def measured(self) -> list[tuple[Assessed, Setup]]:
        return [(arm, arm.measurement.setup) for arm in self.arms if arm.measurement]


def incomplete(case: Case) -> Iterator[Finding]:
    lacking: list[tuple[str, ...]] = (
        [("budget",)] if "budget" not in case.sheet.stated.model_fields_set else []
    )
    lacking += [
        ("arms", arm.name, "selector", "label_access")
        for arm, setup in case.measured
        if setup.policy.chooses and arm.result.deployable and not setup.policy.selector.access
    ]
    return _fill_in(case.sheet, _NEEDED, lacking)


def incomplete_plan(case: Case) -> Iterator[Finding]:
    """A plan that does not say what a pass is commits nobody to anything."""
    return _fill_in(case.sheet, [("title",), ("success", "criterion")], [])


def _fill_in(
    sheet: Sheet, needed: Iterable[tuple[str, ...]], more: list[tuple[str, ...]]
) -> Iterator[Finding]:
    if lacking := [keys for keys in needed if not reduce(getattr, keys, sheet.stated)] + more:
        names = listing((f"`{'.'.join(keys)}`" for keys in lacking), 12)
        yield sheet.finding("incomplete", f"Before sign-off, fill in {names}.", *lacking[0])


def task_count(case: Case) -> Iterator[Finding]:
    planned = case.sheet.stated.uncertainty.tasks
    for arm, _ in case.measured:
        if planned and arm.result.tasks != planned:
            message = (
                f"{plural(planned, 'task')} were planned, and the data has {arm.result.tasks:,}. "
                "Bring the data in line, or correct `uncertainty.tasks`."
            )
            yield case.sheet.finding("task-count", message, "uncertainty", "tasks")


def choice(case: Case) -> Iterator[Finding]:
    decision, verdict = case.sheet.stated.decision, case.verdict
    chosen = next((arm for arm in case.arms if arm.name == decision.choice), None)
    if chosen and not chosen.result.deployable:
        message = (
            f"`{chosen.name}` is a diagnostic: it counts passes that no real selector is shown to deliver, "
            "and no override admits it. Choose an arm whose selector does not see the answer key."
        )
        yield case.sheet.finding("oracle-choice", message, "decision", "choice")
    elif chosen and verdict and chosen.name not in verdict.signable and not decision.override:
        options = listing((f"`{name}`" for name in verdict.signable or [FURTHER_EVALUATION]), last="or")
        message = (
            f"The evidence does not support `{chosen.name}`. Choose {options}, "
            "or give a reason in `decision.override`."
        )
        yield case.sheet.finding("unsupported-choice", message, "decision", "choice")


def label_leak(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        policy = setup.policy
        signals = (
            [policy.column, policy.selector.weight]
            if arm.result.deployable and policy.selector.access == "none"
            else []
        )
        for column in filter(None, signals):
            if how := _leak(setup, column):
                message = (
                    f"`{arm.name}` claims no access to the labels, but its signal `{column}` {how}. Set `label_access` "
                    "to `production` if the live system has this check, or else to `evaluation-only`."
                )
                yield setup.finding("label-leak", message, "selector")


def _leak(setup: Setup, column: str) -> str | None:
    source = setup.sheet.stated.runs_of(setup.arm)
    renamed = (
        {column_name(ours): column_name(theirs) for ours, theirs in source.columns.items()} if source else {}
    )
    name = column_name(column)
    if name in ("passed", "grade") or renamed.get(name, name) == renamed.get("passed"):
        return "is the label"
    if not setup.attempts.table.is_numeric(name):
        return None
    signal, passed = signal_column(column, setup.attempts, setup.work), setup.attempts.passed
    both = ~np.isnan(signal) & ~np.isnan(passed)
    passes = int(passed[both].sum())
    if min(passes, both.sum() - passes) >= _LEAK_ROWS and np.array_equal(signal[both], passed[both]):
        return f"equals `passed` on all {both.sum():,} rows"
    return None


def charge_unknown(case: Case) -> Iterator[Finding]:
    budget = case.sheet.stated.budget
    limited = budget.max_charge_per_pass is not None or budget.max_charge_per_task is not None
    for arm, setup in case.measured:
        if (
            arm.delivering
            and arm.result.charge is None
            and (limited or budget.effective_goal not in (None, "highest-success"))
        ):
            way_out = "" if limited else " To judge on success alone, set `budget.goal: highest-success`."
            message = f"The budget needs the charge of `{arm.name}`. {arm.result.charge_unknown}{way_out}"
            yield setup.finding("charge-unknown", message)


def time_unknown(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        untimed = (
            arm.delivering and arm.result.seconds.p95 is None and not setup.attempts.table.has("seconds")
        )
        if "max_seconds" in arm.result.limits or (untimed and case.sheet.stated.budget.max_seconds):
            message = (
                f"The time that `{arm.name}` takes is not recorded for every answer, "
                "so `max_seconds` cannot be applied. "
                "Add `seconds` or `elapsed`, or remove the limit."
            )
            yield setup.finding("time-unknown", message)


CHECKS = (incomplete, task_count, choice, label_leak, charge_unknown, time_unknown)
