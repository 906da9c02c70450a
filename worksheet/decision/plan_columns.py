"""The columns that an evaluation must record, so that each arm can be measured and priced."""

from collections.abc import Iterator

from worksheet.engine.arrangement import Arrangement
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.runs import column_name
from worksheet.schema.source import names_in
from worksheet.schema.worksheet import Worksheet


def columns_to_record(stated: Worksheet, arms: list[EstimatedArm]) -> list[str]:
    """Each column once, under the name that `runs.columns` gives it, if it gives one."""
    columns = _of_the_worksheet(stated)
    for arm in arms:
        columns += _of_the_selector(stated, arm.name)
        columns += _of_the_prices(arm)
    columns.append("seconds")
    theirs = {}
    if stated.runs:
        theirs = {column_name(ours): name for ours, name in stated.runs.columns.items()}
    ours = dict.fromkeys(map(column_name, columns))
    return [name for column in ours for name in names_in(theirs.get(column, column))]


def _of_the_worksheet(stated: Worksheet) -> list[str]:
    arms = stated.arms.values()
    wanted = {
        "task": True,
        "system": any(arm.system for arm in arms),
        "attempt": any(arm.n > 1 for arm in arms),
        "stage": any(arm.selector and arm.selector.by in ("model", "human") for arm in arms),
        "segment": bool(stated.workflow.mix),
        "status": True,
        "passed": True,
        "grade": bool(stated.success.rubric),
    }
    return [column for column, needed in wanted.items() if needed]


def _of_the_selector(stated: Worksheet, name: str) -> Iterator[str]:
    arrangement = Arrangement.of(name, stated.arms[name], stated.workflow.delivers)
    if arrangement.to_people:
        yield "selected"
    elif arrangement.column:
        yield arrangement.column
    if arrangement.selector.weight:
        yield arrangement.selector.weight


def _of_the_prices(arm: EstimatedArm) -> Iterator[str]:
    for line in arm.tariff.lines:
        if line.each == "resolution" and not (line.where or line.billed):
            yield "vendor_outcome"
        yield from line.where
        if line.meter == "uncached_tokens":
            yield "input_tokens"
        elif line.meter:
            yield line.meter
