"""What the worksheet must say, and the data establish, before a page can be signed."""

from collections.abc import Iterator
from functools import reduce

from worksheet.checks.case import Case
from worksheet.display import listing, plural
from worksheet.findings import Finding
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import FURTHER_EVALUATION

Keys = tuple[str, ...]

_NEEDED: list[Keys] = [
    ("title",),
    ("workflow", "receiver"),
    ("success", "criterion"),
    ("success", "scored_by"),
    ("uncertainty", "workload"),
    ("decision", "choice"),
    ("decision", "reason"),
]


def incomplete(case: Case) -> Iterator[Finding]:
    """The page says only what was stated, so all that it says must be."""
    lacking = _blank(case.sheet, _NEEDED)
    if "budget" not in case.sheet.stated.model_fields_set:
        lacking.append(("budget",))
    for arm, values in case.measured:
        arrangement = values.measurement.arrangement
        if arrangement.chooses and arrangement.deployable and not arrangement.selector.label_access:
            lacking.append(("arms", arm.name, "selector", "label_access"))
    return _fill_in(case.sheet, lacking)


def incomplete_plan(case: Case) -> Iterator[Finding]:
    """A plan that does not say what a pass is commits nobody to anything."""
    return _fill_in(case.sheet, _blank(case.sheet, [("title",), ("success", "criterion")]))


def _blank(sheet: Sheet, needed: list[Keys]) -> list[Keys]:
    return [keys for keys in needed if not reduce(getattr, keys, sheet.stated)]


def _fill_in(sheet: Sheet, lacking: list[Keys]) -> Iterator[Finding]:
    if lacking:
        names = listing((f"`{'.'.join(keys)}`" for keys in lacking), 12)
        remedy = f"Before sign-off, fill in {names}."
        yield sheet.finding("incomplete", "The worksheet is not complete.", *lacking[0], remedy=remedy)


def task_count(case: Case) -> Iterator[Finding]:
    """Stopping early, or going on until the answer pleases, would go unseen without this."""
    planned = case.sheet.stated.uncertainty.tasks
    for _, values in case.measured:
        run = values.measurement.recording.tasks_run
        if planned and run != planned:
            cause = f"{plural(planned, 'task')} were planned, and the data has {run:,}."
            remedy = "Bring the data in line, or correct `uncertainty.tasks`."
            yield case.sheet.finding("task-count", cause, "uncertainty", "tasks", remedy=remedy)


def choice(case: Case) -> Iterator[Finding]:
    """The person's choice must be deployable, and follow the verdict or say why not."""
    decision = case.sheet.stated.decision
    chosen = next((arm for arm in case.arms if arm.name == decision.choice), None)
    if chosen and not chosen.figures.deployable:
        cause = (
            f"`{chosen.name}` cannot be bought: it counts passes that no real selector is shown to deliver, "
            "and no override admits it."
        )
        remedy = "Choose an arm whose selector does not see the answer key."
        yield case.sheet.finding("oracle-choice", cause, "decision", "choice", remedy=remedy)
    elif chosen and case.judgement and not decision.override:
        allowed = [arm.name for arm in case.judgement.signable] or [FURTHER_EVALUATION]
        if chosen.name in allowed:
            return
        if any(charge_unknown(case)):  # that blocks too, and the verdict may change once it is mended
            return
        options = listing((f"`{name}`" for name in allowed), last="or")
        cause = f"The evidence does not support `{chosen.name}`."
        remedy = f"Choose {options}, or give a reason in `decision.override`."
        yield case.sheet.finding("unsupported-choice", cause, "decision", "choice", remedy=remedy)


def charge_unknown(case: Case) -> Iterator[Finding]:
    """A goal or limit on money needs every contender's charge."""
    budget = case.sheet.stated.budget
    limited = budget.max_charge_per_pass is not None or budget.max_charge_per_task is not None
    if not limited and budget.effective_goal in (None, "highest-success"):
        return
    for arm, _ in case.measured:
        if arm.delivering and arm.figures.charge is None:
            cause = f"The budget needs the charge of `{arm.name}`. {arm.figures.charge_unknown}"
            remedy = "" if limited else "To judge on success alone, set `budget.goal: highest-success`."
            yield case.about(arm.name, "charge-unknown", cause, remedy)


def time_unknown(case: Case) -> Iterator[Finding]:
    """A limit on time needs the time of every passing answer."""
    if case.sheet.stated.budget.max_seconds is None:
        return
    for arm, values in case.measured:
        no_times = arm.figures.seconds.p95 is None and not values.measurement.recording.table.has("seconds")
        if arm.delivering and (no_times or "max_seconds" in arm.figures.limits):
            cause = (
                f"The time that `{arm.name}` takes is not recorded for every answer, "
                "so `max_seconds` cannot be applied."
            )
            yield case.about(
                arm.name, "time-unknown", cause, "Add `seconds` or `elapsed`, or remove the limit."
            )
