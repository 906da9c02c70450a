"""The plan to approve before anything runs: tasks, detectable gain, spend and the columns to record."""

from dataclasses import dataclass

import numpy as np

from worksheet.decision.sizing import Sizing
from worksheet.engine.arrangement import Arrangement
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import tidy
from worksheet.runs import column_name
from worksheet.schema.source import names_in
from worksheet.schema.views import Spend
from worksheet.schema.worksheet import Worksheet


@dataclass(frozen=True)
class EvaluationSize:
    """The figures of a `Plan`, under the same names, and the sizing that they come from."""

    sizing: Sizing
    tasks_needed: int | None
    tasks_for_gain: int | None
    tasks_for_gain_range: tuple[int, int] | None
    tasks_for_success: int | None
    tasks_planned: int | None
    detectable_gain: float | None
    disagreement: float
    pilot: bool
    curve: list[tuple[int, float]]
    spend: Spend | None
    columns: list[str]


def size_evaluation(arms: list[EstimatedArm], stated: Worksheet) -> EvaluationSize:
    """How many tasks to run, what they can show, and what they will cost."""
    uncertainty = stated.uncertainty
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
    return EvaluationSize(
        sizing=sizing,
        tasks_needed=needed,
        tasks_for_gain=for_gain,
        tasks_for_gain_range=(fewest, for_gain) if fewest and for_gain else None,
        tasks_for_success=for_success,
        tasks_planned=uncertainty.tasks,
        detectable_gain=gains.get(tasks or 0),
        disagreement=tidy(sizing.disagreement or sizing.independent_disagreement(uncertainty.min_gain)),
        pilot=any(arm.values for arm in arms),
        curve=[(count, gain) for count, gain in gains.items() if gain],
        spend=_spend(stated, arms, tasks) if tasks else None,
        columns=_columns(stated, arms),
    )


def _spend(stated: Worksheet, arms: list[EstimatedArm], tasks: int) -> Spend:
    """As if each arm were run on its own, which is the most that it can take."""
    attempts, running, grading = 0.0, [], []
    for arm in arms:
        result, made = arm.figures, tasks * arm.figures.generated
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


def _columns(stated: Worksheet, arms: list[EstimatedArm]) -> list[str]:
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
        arrangement = Arrangement.of(arm.name, stated.arms[arm.name], stated.workflow.delivers)
        signal = "selected" if arrangement.to_people else arrangement.column
        columns += filter(None, (signal, arrangement.selector.weight))
        for line in arm.tariff.lines:
            columns += [
                *line.where,
                *filter(None, ["input_tokens" if line.meter == "uncached_tokens" else line.meter]),
            ]
    theirs = {column_name(ours): name for ours, name in stated.runs.columns.items()} if stated.runs else {}
    ours = dict.fromkeys(map(column_name, [*columns, "seconds"]))
    return [name for column in ours for name in names_in(theirs.get(column, column))]
