"""An arm over the whole contract."""

from worksheet.estimate.rounding import tidy
from worksheet.pricing.statement import Statement
from worksheet.schema.result import ArmResult, Estimate, Term


def with_term(figures: ArmResult, statement: Statement, charge: Estimate) -> ArmResult:
    """The figures with `term` and `monthly_bill`, given the `charge` for one task. A batch quote has neither."""
    if statement.tariff.quotes_a_batch:
        return figures
    schedule = statement.schedule
    tasks = float(schedule.tasks)
    bill = _over_term(charge, tasks, float(statement.total))
    passes = total = None
    if figures.delivered:
        passes, total = _over_term(figures.delivered, tasks), bill
    if figures.total_cost:
        total = _over_term(figures.total_cost, tasks)
    term = Term(
        months=schedule.months,
        tasks=tidy(tasks),
        passes=passes,
        bill=bill,
        total=total,
        monthly_bills=[float(amount) for amount in statement.monthly()],
        monthly_tasks=[tidy(float(each)) for each in schedule.monthly_tasks],
        items=statement.items(),
    )
    return figures.model_copy(update={"term": term, "monthly_bill": float(statement.total / schedule.months)})


def _over_term(per_task: Estimate, tasks: float, exact: float | None = None) -> Estimate:
    """A figure for one task was rounded in its last digit, so its product keeps one digit fewer."""

    def scaled(end: float | None) -> float | None:
        if exact is not None and end == per_task.value:
            return exact
        return None if end is None else float(f"{end * tasks:.12g}")

    return Estimate(value=scaled(per_task.value), low=scaled(per_task.low), high=scaled(per_task.high))
