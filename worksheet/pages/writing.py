"""Results as pages: PDF, HTML, Markdown, or a fragment for a notebook."""

import datetime
from collections.abc import Mapping

from worksheet.estimate.task_rows import TaskRows
from worksheet.evidence.attachments import WORKSHEET, gather, provenance
from worksheet.findings import WorksheetError, finding
from worksheet.pages import markup, pdf, press
from worksheet.pages.fitting import Setting, settings_that_fit, tightest
from worksheet.pages.geometry import TypeScale
from worksheet.pages.overflow import overflow
from worksheet.present.content import Appendix, Form, Page, Paper, joined
from worksheet.present.exploring import Exploration
from worksheet.present.kinds.choosing import page_for
from worksheet.present.task_rows import TaskTable, task_table
from worksheet.records import replace
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import Worksheet

MAX_OPTIONS_ON_A_PAGE = 12
_NOTEBOOK_TYPE = TypeScale(9.5)


def render_page(
    sheet: Sheet,
    result: Result,
    *,
    form: Form,
    paper: Paper = "a4",
    tasks: TaskRows | None = None,
    exploration: Exploration | None = None,
) -> bytes:
    """The plan, offers or sign-off page, whichever `result` is for, with its evidence attached."""
    if len(result.arms) > MAX_OPTIONS_ON_A_PAGE:
        cause = (
            f"One page holds at most {MAX_OPTIONS_ON_A_PAGE} arms, and this worksheet has {len(result.arms)}."
        )
        remedy = "Keep the baseline and the contenders; `worksheet compute` takes them all."
        raise WorksheetError(sheet.finding("page-overflow", cause, "arms", remedy=remedy))
    evidence = gather(sheet, result, paper)
    footer = provenance(sheet, result, evidence)

    def page(stated: Worksheet) -> Page:
        return whole_page(stated, result, footer)

    if form == "pdf":
        evidence.typesetter = press.run(pdf.typesetter)
    rows = None
    if form == "html" and tasks is not None and len(tasks):
        rows = task_table(tasks, result.currency)
    made = _typeset(
        page(sheet.stated), form, paper, evidence.files(), sheet.stated.decision.date, rows, exploration
    )
    if made is None:
        raise WorksheetError(*overflow(sheet, lambda stated: tightest(page(stated), paper)))
    return made


def write_out(page: Page, *, form: Form, paper: Paper = "a4") -> bytes:
    """Any page that carries no evidence, such as a sweep."""
    made = _typeset(page, form, paper, {})
    if made is None:
        remedy = "Shorten the names on it, or write .md, which has no limit."
        raise WorksheetError(finding("page-overflow", "The page is too long.", remedy=remedy))
    return made


def notebook_html(sheet: Sheet, result: Result) -> str:
    """The page without its signature lines, with every style scoped to it."""
    page = replace(whole_page(sheet.stated, result), approvers=[])
    if len(result.arms) > MAX_OPTIONS_ON_A_PAGE:
        page = replace(page, line_charts=())
    return markup.fragment_html(Setting(page, _NOTEBOOK_TYPE, "a4"))


def whole_page(stated: Worksheet, result: Result, footer: str = "") -> Page:
    """A result's page with its date and footer, before anything gives way to fit a sheet."""
    page = page_for(stated, result)
    return replace(page, kicker=joined(page.kicker, str(stated.decision.date or ""), by=" · "), footer=footer)


def _typeset(
    page: Page,
    form: Form,
    paper: Paper,
    evidence: Mapping[str, str],
    date: datetime.date | None = None,
    tasks: TaskTable | None = None,
    exploration: Exploration | None = None,
) -> bytes | None:
    """The page in its fullest setting that fits on one sheet, or None if there is none."""
    if form == "md":
        return markup.markdown(page).encode()
    for setting in settings_that_fit(page, paper):
        if form == "html":
            appendix = _with_what_gave_way(page, setting.page)
            return markup.screen_html(setting, evidence, appendix, tasks, exploration).encode()
        attached = [pdf.Attached(name, text, name == WORKSHEET) for name, text in evidence.items()]
        if made := press.run(pdf.one_page, markup.print_html(setting), attached, date, page.approvers):
            return made
    return None


def _with_what_gave_way(whole: Page, printed: Page) -> Appendix:
    """The appendix, after the rows and notes that the printed page had no room for."""
    said = {note for topic in (*printed.alerts, *printed.topics) for note in topic.notes}
    topics = []
    for topic in (*whole.alerts, *whole.topics):
        if notes := [note for note in topic.notes if note not in said]:
            topics.append(replace(topic, notes=notes))
    shown = [row for table in printed.tables for row in table.rows]
    tables = []
    for table in whole.tables:
        if rows := [row for row in table.rows if row not in shown]:
            tables.append(replace(table, rows=rows, caption=""))
    return Appendix([*tables, *whole.appendix.tables], [*topics, *whole.appendix.topics])
