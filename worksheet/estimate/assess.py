"""Assess every arm of a worksheet, and raise all of the errors at once."""

from worksheet.engine.dataset import Dataset
from worksheet.engine.setup import Setup, tariff_for
from worksheet.estimate.assessed import Assessed
from worksheet.estimate.assumed import assume
from worksheet.estimate.measured import measure
from worksheet.findings import WorksheetError


def assess_all(data: Dataset, *, same_tasks: bool = True) -> list[Assessed]:
    sheet = data.reader.sheet
    findings = [*data.findings, *(data.mismatches() if same_tasks else ())]
    arms = []
    for name, arm in sheet.stated.arms.items():
        try:
            tariff_for(sheet, arm)
            arms += measure(Setup(name, data), [arm.n]) if name in data.attempts else [assume(sheet, name)]
        except WorksheetError as error:
            findings += error.findings
    if errors := [found for found in findings if found.level == "error"]:
        raise WorksheetError(*errors)
    return arms
