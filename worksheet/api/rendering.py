"""A result as a page."""

from pathlib import Path
from typing import get_args

from worksheet.api.arguments import FilePath, check_choice, path_argument
from worksheet.api.comparing import compare
from worksheet.api.evaluating import evaluated_from
from worksheet.api.exploring import exploration_of
from worksheet.api.opening import Source, StandIn, reader_for, trying
from worksheet.api.planning import planned_from
from worksheet.display import listing
from worksheet.evidence.disclosure import disclosed_result, quoted_prompts
from worksheet.evidence.seal import write_sealed
from worksheet.findings import WorksheetError, finding
from worksheet.present.content import Form, Kind, Page, Paper
from worksheet.results.evaluation import Evaluation
from worksheet.results.other_jobs import EvaluationPlan, RecheckedArm, SearchResult, SweptArm
from worksheet.runs.sources import Progress, Reader
from worksheet.schema.sheet import Sheet
from worksheet.schema.what_if import Amount

Unsigned = SweptArm | SearchResult | RecheckedArm  # their pages carry no evidence

_FORMS: dict[str, Form] = {
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
    ".md": "md",
    ".xlsx": "xlsx",
}


def render(
    source: Source | Evaluation | Unsigned,
    output: FilePath,
    runs: StandIn = None,
    *,
    page: Kind | None = None,
    paper: Paper = "a4",
    force: bool = False,
    volume: int | None = None,
    failure_cost: Amount | None = None,
    progress: Progress | None = None,
) -> Evaluation | Unsigned:
    """Write one page as PDF, HTML or Markdown, or its workbook, by the output's suffix. Return what it shows.

    A result is shown as it is. For a worksheet, `page` defaults to the plan until there is run data.
    Without `force`, the only file that is replaced is a page that nobody has signed or edited.
    `volume` and `failure_cost` replace the worksheet's own, which makes the page a draft.
    """
    from worksheet.pages.writing import write_out

    path = path_argument("output", output)
    check_choice("page", page, [None, *get_args(Kind)])
    check_choice("paper", paper, get_args(Paper))
    form = _form_of(path)
    is_what_if = volume is not None or failure_cost is not None
    if isinstance(source, Unsigned):
        if is_what_if:
            cause = "A sweep, a search or a recheck is shown as it is."
            raise WorksheetError(finding("schema", cause, remedy="Change the worksheet, and run it again."))
        if form == "xlsx":
            raise _no_workbook(path, "A sweep, a search or a recheck")
        written = write_out(_unsigned_page(source), form=form, paper=paper)
        write_sealed(path, written, form, inputs=source.inputs, force=force)
        return source
    if not isinstance(source, Evaluation):
        shown = _for_page(trying(reader_for(source, runs, progress), volume, failure_cost), page)
    elif is_what_if:
        shown = source.at(volume=volume, failure_cost=failure_cost)
    else:
        shown = source
    if form == "xlsx" and isinstance(shown, EvaluationPlan):
        raise _no_workbook(path, "A plan")
    write_sealed(path, page_bytes(shown, form, paper, shown.sheet), form, inputs=shown.inputs, force=force)
    return shown


def page_bytes(result: Evaluation, form: Form, paper: Paper, sheet: Sheet) -> bytes:
    """The page for a result. `verify` calls this too, so a page may depend on nothing else."""
    from worksheet.pages.workbook import deal_workbook
    from worksheet.pages.writing import render_page

    tasks = result.task_rows()
    prompts = quoted_prompts(result, tasks["task"].unique().to_pylist())
    shown = disclosed_result(result.sheet, result, prompts)
    if form == "xlsx":
        return deal_workbook(sheet, shown, tasks)
    exploration = exploration_of(result, prompts) if form == "html" else None
    return render_page(sheet, shown, form=form, paper=paper, tasks=tasks, exploration=exploration)


def disclosed(result: Evaluation) -> Evaluation:
    """The result as a page shows and attaches it: with no folder's name and no prompt."""
    return disclosed_result(result.sheet, result, result.task_rows()["task"].unique().to_pylist())


def _form_of(path: Path) -> Form:
    if path.suffix.lower() not in _FORMS:
        remedy = f"End the output's name in {listing(_FORMS, 9, 'or')}."
        raise WorksheetError(finding("unwritable", "No page has this suffix.", str(path), remedy=remedy))
    return _FORMS[path.suffix.lower()]


def _no_workbook(path: Path, what: str) -> WorksheetError:
    remedy = (
        "End the output's name in .pdf, .html or .md. For the deal, run `worksheet compare -o deal.xlsx`."
    )
    return WorksheetError(finding("unwritable", f"{what} has no workbook.", str(path), remedy=remedy))


def _unsigned_page(result: Unsigned) -> Page:
    from worksheet.present.kinds.recheck import recheck_page
    from worksheet.present.kinds.search import search_page
    from worksheet.present.kinds.sweep import sweep_page

    stated = result.sheet.stated
    if isinstance(result, SweptArm):
        return sweep_page(stated, result)
    if isinstance(result, SearchResult):
        return search_page(stated, result)
    return recheck_page(stated, disclosed_result(result.sheet, result, ()))


def _for_page(reader: Reader, page: Kind | None) -> Evaluation:
    if page == "offers":
        return compare(reader.sheet, reader.frame, progress=reader.progress)
    if page == "plan" or (page is None and _awaits_data(reader)):
        return planned_from(reader, None)
    return evaluated_from(reader)


def _awaits_data(reader: Reader) -> bool:
    """Once a decision is filled in, a path that leads nowhere is a mistake, not data still to come."""
    stated = reader.sheet.stated
    if stated.decision.choice and stated.runs_of_arms:
        return False
    return not reader.has_data()
