"""A worksheet at another volume or failure cost, for exploring. What follows from it is a draft."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from worksheet.findings import WorksheetError, finding
from worksheet.schema.loading import from_mapping, names_currency
from worksheet.schema.sheet import Sheet
from worksheet.schema.values import CURRENCY_MARK
from worksheet.schema.worksheet import Workflow

Amount = float | Decimal | str


def what_if(sheet: Sheet, volume: int | None = None, failure_cost: Amount | None = None) -> Sheet:
    """The same worksheet with these values in place of its own. A value that it already has changes nothing."""
    if volume is None and failure_cost is None:
        return sheet
    written = sheet.as_written()
    asked = {"volume": volume, "failure_cost": failure_cost}
    values = {**sheet.what_if, **{key: value for key, value in asked.items() if value is not None}}
    workflow, budget = written.stated.workflow, written.stated.budget
    # Checked as the worksheet's own would be, so that a bad value gets the same message.
    typed: dict[str, Any] = {"arms": {"any": {}}, "budget": {"failure_cost": values.get("failure_cost")}}
    if "volume" in values:
        term = {"growth": workflow.growth, "months": workflow.months}
        typed["workflow"] = {"tasks_per_month": str(values["volume"]), **term}
    checked = from_mapping(typed).stated
    mark = CURRENCY_MARK.search(failure_cost.strip()) if isinstance(failure_cost, str) else None
    if mark and not names_currency(mark[0], budget.currency):
        cause = f"The failure cost `{failure_cost}` is not in {budget.currency}."
        raise WorksheetError(finding("schema", cause, remedy="Convert it."))
    changed: dict[str, float] = {}
    if (tasks := checked.workflow.volume) is not None and tasks != workflow.volume:
        changed["volume"] = tasks
        workflow = _at_volume(workflow, int(tasks))
    if (cost := checked.budget.failure_cost) is not None and cost != budget.failure_cost:
        changed["failure_cost"] = float(cost)
        budget = budget.model_copy(update={"failure_cost": cost})
    if not changed:
        return written
    stated = written.stated.model_copy(update={"workflow": workflow, "budget": budget})
    return replace(written, stated=stated, what_if=changed, written=written.stated)


def _at_volume(workflow: Workflow, volume: int) -> Workflow:
    """A list of volumes keeps its shape, and takes this mean."""
    stated = workflow.tasks_per_month
    if not isinstance(stated, list):
        return workflow.model_copy(update={"tasks_per_month": volume})
    factor = volume * len(stated) / sum(stated, Decimal(0))
    scaled = [Decimal(f"{tasks * factor:.16g}") for tasks in stated]
    return workflow.model_copy(update={"tasks_per_month": scaled})
