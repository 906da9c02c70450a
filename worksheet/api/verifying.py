"""A page held against its worksheet and data."""

from pathlib import Path

import pandas as pd

from worksheet.api.comparing import compare
from worksheet.api.evaluating import evaluate
from worksheet.api.opening import FilePath, Source, load
from worksheet.api.planning import planned_from
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.results import Evaluation
from worksheet.runs.sources import Reader


def verify(page: FilePath, source: Source | None = None, runs: pd.DataFrame | None = None) -> list[Finding]:
    """What differs between a page and a fresh computation; nothing, if the page follows from its inputs.

    The worksheet defaults to the one of the same name beside the page.
    """
    from worksheet.pages.verify import differences, read_evidence

    path = Path(page)
    evidence = read_evidence(path)
    if source is None:
        source = path.parent / Path(evidence.worksheet_name or "worksheet.yaml").name
        if not source.is_file():
            message = (
                f"Its worksheet, {source.name}, is not beside it. Run `worksheet verify PAGE WORKSHEET`."
            )
            raise WorksheetError(finding("unreadable", message, path.name))
    sheet = load(source)
    fresh: Evaluation
    if evidence.kind == "offers":
        fresh = compare(sheet, runs, volume=evidence.volume)
    elif evidence.kind == "plan":  # as it was made: run data that came later does not void a plan
        fresh = planned_from(Reader(sheet, runs, ignores_files=not evidence.sha256), evidence.pilot)
    else:
        fresh = evaluate(sheet, runs)
    return differences(path, sheet, fresh, fresh.tasks())
