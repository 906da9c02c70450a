"""Results as pages: PDF, HTML, Markdown, or a fragment for a notebook."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from worksheet.evidence.attachments import gather, provenance
from worksheet.findings import WorksheetError, finding
from worksheet.pages import markup, pdf
from worksheet.pages.overflow import overflow
from worksheet.present.content import MAX_ARMS, Detail, Fit, Form, Page, Paper, joined
from worksheet.present.fitting import FITS, Setting, settings_that_fit
from worksheet.present.offers import offers_page
from worksheet.present.plan import plan_page
from worksheet.present.signoff import sign_off_page
from worksheet.present.sweep import sweep_page
from worksheet.present.task_rows import TaskTable, task_table
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.views import Plan, Ranking, Sweep

if TYPE_CHECKING:
    import pandas as pd

# Where no sheet of paper sets a limit, nothing gives way.
_UNLIMITED = Fit(Detail.ALL, 9, 120)
_TEXT_ONLY = Fit(Detail.ALL, 7.5)


def render_page(
    sheet: Sheet, result: Result, *, form: Form, paper: Paper = "a4", tasks: "pd.DataFrame | None" = None
) -> bytes:
    """The plan, offers or sign-off page, whichever `result` is for."""
    if len(result.arms) > MAX_ARMS:
        message = (
            f"One page holds at most {MAX_ARMS} arms, and this worksheet has {len(result.arms)}. "
            "Keep the baseline and the contenders; `worksheet compute` takes them all."
        )
        raise WorksheetError(sheet.finding("page-overflow", message, "arms"))
    evidence = gather(sheet, result, paper)
    build = partial(_page, sheet, result, provenance(sheet, result, evidence))
    if form == "md":
        return markup.markdown(build(_TEXT_ONLY)).encode()
    if form == "pdf":
        evidence.typesetter = pdf.typesetter()
        made = _pdf(build, paper, evidence.files(), sheet.stated.decision.date)
    else:
        rows = None if tasks is None or tasks.empty else task_table(tasks, result.currency)
        made = _html(build, paper, evidence.files(), rows)
    if made is None:
        raise WorksheetError(*overflow(sheet, Setting(build(FITS[-1]), FITS[-1], paper)))
    return made


def render_sweep(sweep: Sweep, *, form: Form, paper: Paper = "a4") -> bytes:
    build = partial(sweep_page, sweep)
    if form == "md":
        return markup.markdown(build(_TEXT_ONLY)).encode()
    made = _pdf(build, paper, {}, None) if form == "pdf" else _html(build, paper, {}, None)
    if made is None:
        raise WorksheetError(finding("page-overflow", "The page is too long. Shorten the arm’s name."))
    return made


def notebook_html(sheet: Sheet, result: Result) -> str:
    """The page without its signature lines, with every style scoped to it."""
    fit = _UNLIMITED if len(result.arms) <= MAX_ARMS else replace(_UNLIMITED, charts=0)
    return markup.fragment_html(Setting(replace(_page(sheet, result, "", fit), approvers=[]), fit, "a4"))


def _page(sheet: Sheet, result: Result, origin: str, fit: Fit) -> Page:
    if isinstance(result, Plan):
        page = plan_page(sheet.stated, result, fit)
    elif isinstance(result, Ranking):
        page = offers_page(sheet.stated, result, fit)
    else:
        page = sign_off_page(sheet.stated, result, fit)
    date = sheet.stated.decision.date
    cut = "shortened to fit: the attachments have the rest" if fit.detail < Detail.MAIN else None
    return replace(
        page, kicker=joined(page.kicker, str(date or ""), by=" · "), footer=joined(origin, cut, by=" · ")
    )


def _pdf(
    build: Callable[[Fit], Page], paper: Paper, evidence: Mapping[str, str], date: datetime.date | None
) -> bytes | None:
    for setting in settings_that_fit(build, paper):
        document = pdf.lay_out(markup.print_html(setting))
        if len(document.pages) == 1:
            return pdf.write(document, evidence, date, setting.page.approvers)
    return None


def _html(
    build: Callable[[Fit], Page], paper: Paper, evidence: Mapping[str, str], tasks: TaskTable | None
) -> bytes | None:
    setting = next(settings_that_fit(build, paper), None)
    if setting is None:
        return None
    printed = {note for section in setting.page.sections for note in section.notes}
    left_out = [
        replace(section, notes=notes)
        for section in build(_TEXT_ONLY).sections
        if (notes := [note for note in section.notes if note not in printed])
    ]
    return markup.screen_html(setting, evidence, left_out, tasks).encode()
