"""A worksheet at another volume or failure cost, for exploring. What follows from it is a draft."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from worksheet.findings import WorksheetError, finding
from worksheet.schema.loading import from_mapping
from worksheet.schema.sheet import Sheet
from worksheet.schema.values import has_foreign_mark
from worksheet.schema.worksheet import Workflow, Worksheet

Amount = float | Decimal | str


def what_if(sheet: Sheet, volume: int | None = None, failure_cost: Amount | None = None) -> Sheet:
    """The same worksheet with these values in place of its own. A value that it already has changes nothing."""
    if volume is None and failure_cost is None:
        return sheet
    written = sheet.as_written()
    workflow, budget = written.stated.workflow, written.stated.budget
    asked = {"volume": volume, "failure_cost": failure_cost}
    values = {**sheet.what_if, **{key: value for key, value in asked.items() if value is not None}}
    checked = _checked(values, workflow)
    if isinstance(failure_cost, str) and has_foreign_mark(failure_cost, budget.currency):
        cause = f"The failure cost `{failure_cost}` is not in {budget.currency}."
        raise WorksheetError(finding("schema", cause, remedy="Convert it."))
    tasks, cost = checked.workflow.volume, checked.budget.failure_cost
    changed: dict[str, float] = {}
    if tasks is not None and tasks != workflow.volume:
        changed["volume"] = tasks
        workflow = _at_volume(workflow, int(tasks))
    if cost is not None and cost != budget.failure_cost:
        changed["failure_cost"] = float(cost)
        budget = budget.model_copy(update={"failure_cost": cost})
    if not changed:
        return written
    tried = written.with_sections(workflow=workflow, budget=budget)
    return replace(tried, what_if=changed, written=written.stated)


def _checked(values: dict[str, Any], workflow: Workflow) -> Worksheet:
    """The values are checked in a worksheet of their own, so that a bad one gets the usual message."""
    typed: dict[str, Any] = {"arms": {"any": {}}, "budget": {"failure_cost": values.get("failure_cost")}}
    if "volume" in values:
        term = {"growth": workflow.growth, "months": workflow.months}
        typed["workflow"] = {"tasks_per_month": str(values["volume"]), **term}
    return from_mapping(typed).stated


def _at_volume(workflow: Workflow, volume: int) -> Workflow:
    """A list of volumes keeps its shape, and takes this mean."""
    stated = workflow.tasks_per_month
    if not isinstance(stated, list):
        return workflow.model_copy(update={"tasks_per_month": volume})
    factor = volume * len(stated) / sum(stated, Decimal(0))
    scaled = [Decimal(f"{tasks * factor:.16g}") for tasks in stated]
    return workflow.model_copy(update={"tasks_per_month": scaled})
