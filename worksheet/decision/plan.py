"""The plan to approve before anything runs: tasks, detectable gain, spend and the columns to record."""

from collections.abc import Iterator

import numpy as np

from worksheet.decision.sizing import Sizing
from worksheet.display import money, percent, plural, points, stated_percent
from worksheet.engine.policy import Policy
from worksheet.estimate.assessed import Assessed, tidy
from worksheet.findings import WorksheetError
from worksheet.present.phrases import named
from worksheet.runs import column_name
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.views import Plan, Spend
from worksheet.schema.worksheet import Worksheet


def make_plan(sheet: Sheet, arms: list[Assessed], result: Result) -> Plan:
    stated, uncertainty = sheet.stated, sheet.stated.uncertainty
    if (uncertainty.disagreement or 1) < uncertainty.min_gain:
        message = "Arms cannot differ by more than they disagree. Make `disagreement` at least `min_gain`."
        raise WorksheetError(sheet.finding("schema", message, "uncertainty", "disagreement"))
    sizing = Sizing(stated, arms)
    compares = len(arms) > 1 or not stated.budget.min_success
    for_gain, for_success = sizing.tasks_for_gain() if compares else None, sizing.tasks_for_success()
    fewest = sizing.tasks_for_gain(uncertainty.min_gain) if for_gain and not sizing.disagreement else None
    needed = max(filter(None, (for_gain, for_success)), default=None)
    tasks = uncertainty.tasks or needed
    spread = [count for count in (tasks, needed) if count] or [100]
    counts = sorted(
        {
            *np.geomspace(max(min(spread) / 8, 10), max(max(spread) * 4, 50), 16)
            .round()
            .astype(int)
            .tolist(),
            *spread,
        }
    )
    gains = {count: sizing.detectable_gain(count) for count in counts}
    plan = Plan(
        **dict(result) | {"verdict": None},
        headline="",
        summary="",
        tasks_needed=needed,
        tasks_for_gain=for_gain,
        tasks_for_gain_range=(fewest, for_gain) if fewest and for_gain else None,
        tasks_for_success=for_success,
        tasks_planned=uncertainty.tasks,
        detectable_gain=gains.get(tasks or 0),
        disagreement=tidy(sizing.disagreement or sizing.independent_disagreement(uncertainty.min_gain)),
        pilot=any(arm.measurement for arm in arms),
        curve=[(count, gain) for count, gain in gains.items() if gain],
        spend=_spend(stated, arms, tasks) if tasks else None,
        columns=_columns(stated, arms),
        notes=[],
    )
    plan.headline, plan.summary, plan.notes = (
        _headline(plan),
        _summary(plan, stated),
        list(_notes(plan, sizing)),
    )
    return plan


def _spend(stated: Worksheet, arms: list[Assessed], tasks: int) -> Spend:
    """As if each arm were run on its own, which is the most that it can take."""
    attempts, running, grading = 0.0, [], []
    for arm in arms:
        result, made = arm.result, tasks * arm.result.generated
        measured = result.grading.cost if result.grading else None
        each = stated.uncertainty.grading_cost if measured is None else measured / result.attempts
        attempts += made
        # The evaluation's month holds its own tasks, so it bears fees and minimums whole.
        running.append(arm.tariff.bill_at(arm.rates, tasks))
        grading.append(None if each is None else float(each) * made)
    sums = [
        None if None in part else tidy(sum(filter(None, part)))
        for part in (running, grading, running + grading)
    ]
    return Spend(tasks=tasks, attempts=tidy(attempts), running=sums[0], grading=sums[1], total=sums[2])


def _columns(stated: Worksheet, arms: list[Assessed]) -> list[str]:
    wanted = {
        "task": True,
        "system": any(arm.system for arm in stated.arms.values()),
        "attempt": any(arm.n > 1 for arm in stated.arms.values()),
        "stage": any(arm.selector and arm.selector.by in ("model", "human") for arm in stated.arms.values()),
        "status": True,
        "passed": True,
        "grade": bool(stated.success.rubric),
    }
    columns = [column for column, needed in wanted.items() if needed]
    for arm in arms:
        policy = Policy.of(stated.arms[arm.name], stated.workflow.delivers)
        columns += filter(None, ("selected" if policy.to_people else policy.column, policy.selector.weight))
        for line in arm.tariff.lines:
            columns += [
                *line.where,
                *filter(None, ["input_tokens" if line.meter == "uncached_tokens" else line.meter]),
            ]
    theirs = {column_name(ours): name for ours, name in stated.runs.columns.items()} if stated.runs else {}
    return [theirs.get(name, name) for name in dict.fromkeys(map(column_name, [*columns, "seconds"]))]


def _headline(plan: Plan) -> str:
    needed, planned = plan.tasks_needed, plan.tasks_planned
    if needed is None:
        return "No number of tasks would settle this as it stands."
    if planned:
        enough = "too few" if planned < needed else "enough"
        return f"The plan has {plural(planned, 'task')} and needs {needed:,}: {enough}."
    return f"Run {plural(needed, 'task')}."


def _summary(plan: Plan, stated: Worksheet) -> str:
    uncertainty, floor = stated.uncertainty, stated_percent(stated.budget.min_success or 0)
    needs = {
        f"detect a gain of {100 * uncertainty.min_gain:.4g} points": plan.tasks_for_gain,
        f"show {floor} success": plan.tasks_for_success,
    }
    aims = [f"{plural(tasks, 'task')} to {aim}" for aim, tasks in needs.items() if tasks]
    sentences = (
        [f"It takes {' and '.join(aims)}, {stated_percent(uncertainty.power)} of the time."] if aims else []
    )
    if plan.tasks_for_gain and plan.tasks_for_gain > max(1000, plan.tasks_planned or 0):
        sentences.append("A larger `min_gain` needs fewer.")
    if stated.budget.min_success and not plan.tasks_for_success:
        sentences.append(f"No arm is expected to clear the {floor} floor by a margin that can be shown.")
    if plan.tasks_planned and plan.detectable_gain and plan.tasks_for_gain:
        sentences.append(f"The planned tasks can detect {points(plan.detectable_gain)} points.")
    if (spend := plan.spend) and spend.running is not None:
        grading = "before grading" if spend.total is None else "grading included"
        cost = money(spend.total or spend.running, plan.currency)
        sentences.append(f"Running {plural(spend.tasks, 'task')} costs about {cost}, {grading}.")
    return " ".join(sentences)


def _notes(plan: Plan, sizing: Sizing) -> Iterator[str]:
    share = percent(plan.disagreement or 0, 0)
    if sizing.pilot:
        yield f"From a pilot of {plural(sizing.pilot.sample.tasks, 'task')}, the plan allows for {share} disagreement."
    elif plan.tasks_for_gain_range:
        low, high = plan.tasks_for_gain_range
        yield (
            f"How often the arms disagree is unknown, so the gain takes {low:,} to {high:,} tasks. "
            f"The plan takes the cautious end, where they disagree on {share}; a pilot would narrow it."
        )
    elif plan.tasks_for_gain:
        yield f"The arms are assumed to disagree on {share} of tasks."
    if sizing.expected_success:
        name, expected = sizing.expected_success
        yield f"The success floor is sized for {named(name) if name else 'an arm'} delivering {percent(expected)}."
    if any(not arm.measurement and arm.result.n > 1 and arm.result.oracle for arm in sizing.arms):
        yield "Assumed figures for several candidates are optimistic: real attempts tend to fail on the same tasks."
    if plan.spend and plan.spend.grading is None:
        yield "The spend leaves out grading, as no `grading_cost` is stated."
    if plan.spend and len(sizing.arms) > 1:
        yield "The spend is for running each arm on its own. Arms that share attempts cost less."
