"""The best arrangement for the goal."""

import pandas as pd

from worksheet.api.opening import Source, load
from worksheet.checks import blockers, warnings
from worksheet.decision.sweep import summarise
from worksheet.display import listing
from worksheet.engine.dataset import read_dataset
from worksheet.engine.pool_checks import largest_pool
from worksheet.engine.setup import Setup
from worksheet.estimate.measured import measure
from worksheet.findings import WorksheetError, did_you_mean
from worksheet.results import SweptArm
from worksheet.runs.sources import Progress, Reader


def sweep(
    source: Source, arm: str, runs: pd.DataFrame | None = None, *, progress: Progress | None = None
) -> SweptArm:
    """One arm at each `n` that its pools allow."""
    sheet = load(source)
    if arm not in sheet.stated.arms:
        hint = did_you_mean(arm, sheet.stated.arms) or f" Name one of {listing(sheet.stated.arms, 12, 'or')}."
        raise WorksheetError(sheet.finding("schema", f"There is no arm `{arm}`.{hint}", "arms"))
    data = read_dataset(Reader(sheet, runs, progress), planning=False)
    errors = [found for found in data.findings if found.level == "error"]
    if errors or arm not in data.attempts:
        message = f"`{arm}` has no run data to sweep. Add `runs`, or see `worksheet plan`."
        raise WorksheetError(*errors or [sheet.finding("schema", message, "arms", arm)])
    setup = Setup(arm, data)
    smallest = setup.arm.n if setup.policy.rule == "recorded" else 1
    points = measure(setup, list(range(smallest, max(largest_pool(setup), setup.arm.n) + 1)))
    case = blockers.Case(sheet, [points[setup.arm.n - smallest]], None)
    found = (found for check in (blockers.label_leak, *warnings.ABOUT_THE_DATA) for found in check(case))
    swept = summarise(setup, points, [*data.findings, *points[-1].findings, *found])
    return SweptArm.of(swept, sheet, data.reader.files)
