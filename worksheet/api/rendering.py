"""A result as a page."""

from pathlib import Path
from typing import Literal

import pandas as pd

from worksheet.api.comparing import compare
from worksheet.api.evaluating import evaluated_from
from worksheet.api.opening import FilePath, Source, load
from worksheet.api.planning import planned_from
from worksheet.evidence.seal import write_sealed
from worksheet.findings import WorksheetError, finding
from worksheet.results import Evaluation, SweptArm
from worksheet.runs.sources import Progress, Reader

Page = Literal["sign-off", "plan", "offers"]
Paper = Literal["a4", "letter"]

_FORMS: dict[str, Literal["pdf", "html", "md"]] = {
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
    ".md": "md",
}


def render(
    source: Source | Evaluation | SweptArm,
    output: FilePath,
    runs: pd.DataFrame | None = None,
    *,
    page: Page | None = None,
    paper: Paper = "a4",
    force: bool = False,
    progress: Progress | None = None,
) -> Evaluation | SweptArm:
    """Write one page as PDF, HTML or Markdown, by the output's suffix, and return what it shows.

    A result is shown as it is. For a worksheet, `page` defaults to the plan until there is run data.
    Without `force`, the only file that is replaced is a page that nobody has signed or edited.
    """
    from worksheet.pages.writing import render_page, render_sweep

    path = Path(output)
    if not (form := _FORMS.get(path.suffix.lower())):
        raise WorksheetError(finding("unwritable", "End the output's name in .pdf, .html or .md.", str(path)))
    if isinstance(source, SweptArm):
        written = render_sweep(source, form=form, paper=paper)
        write_sealed(path, written, form, inputs=source.inputs, force=force)
        return source
    shown = (
        source if isinstance(source, Evaluation) else _for_page(Reader(load(source), runs, progress), page)
    )
    tasks = shown.tasks() if form == "html" else None
    written = render_page(shown.sheet, shown, form=form, paper=paper, tasks=tasks)
    write_sealed(path, written, form, inputs=shown.inputs, force=force)
    return shown


def _for_page(reader: Reader, page: Page | None) -> Evaluation:
    if page == "offers":
        return compare(reader.sheet, reader.frame, progress=reader.progress)
    if page == "plan" or (page is None and not reader.has_data()):
        return planned_from(reader, None)
    return evaluated_from(reader)
