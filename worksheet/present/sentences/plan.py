"""The plan for an evaluation, in words."""

from collections.abc import Iterator

from worksheet.decision.plan import EvaluationSize
from worksheet.decision.sizing import Sizing
from worksheet.display import money, percent, plural, points, stated_percent
from worksheet.present.phrases import named
from worksheet.schema.result import Result
from worksheet.schema.views import Plan
from worksheet.schema.worksheet import Worksheet


def plan_of(result: Result, size: EvaluationSize, pilot_path: str | None) -> Plan:
    """The size as `plan` gives it. `result` holds the arms as assumed or piloted."""
    figures = {name: value for name, value in vars(size).items() if name in Plan.model_fields}
    return Plan(
        **dict(result),
        **figures,
        pilot_path=pilot_path,
        headline=_headline(size),
        summary=_summary(size, size.sizing.stated),
        notes=list(_notes(size, size.sizing)),
    )


def _headline(plan: EvaluationSize) -> str:
    needed, planned = plan.tasks_needed, plan.tasks_planned
    if needed is None:
        return "No number of tasks would settle this as it stands."
    if planned:
        enough = "too few" if planned < needed else "enough"
        return f"The plan has {plural(planned, 'task')} and needs {needed:,}: {enough}."
    return f"Run {plural(needed, 'task')}."


def _summary(plan: EvaluationSize, stated: Worksheet) -> str:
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
        cost = money(spend.total or spend.running, stated.budget.currency)
        sentences.append(f"Running {plural(spend.tasks, 'task')} costs about {cost}, {grading}.")
    return " ".join(sentences)


def _notes(plan: EvaluationSize, sizing: Sizing) -> Iterator[str]:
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
    if any(not arm.values and arm.figures.n > 1 and arm.figures.oracle for arm in sizing.arms):
        yield "Assumed figures for several candidates are optimistic: real attempts tend to fail on the same tasks."
    if plan.spend and plan.spend.grading is None:
        yield "The spend leaves out grading, as no `grading_cost` is stated."
    if plan.spend and len(sizing.arms) > 1:
        yield "The spend is for running each arm on its own. Arms that share attempts cost less."
