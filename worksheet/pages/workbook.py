"""A result as a workbook."""

from worksheet.estimate.task_rows import TaskRows
from worksheet.evidence.attachments import gather, provenance
from worksheet.pages.writing import whole_page
from worksheet.present.kinds.choosing import subject_for
from worksheet.present.workbook.deal import Deal
from worksheet.present.workbook.details import bill_lines_tab, months_tab, notes_tab
from worksheet.present.workbook.summary import summary_tab
from worksheet.present.workbook.tasks import tasks_tab
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet
from worksheet.spreadsheet import workbook_bytes


def deal_workbook(sheet: Sheet, result: Result, tasks: TaskRows) -> bytes:
    """The figures behind a sign-off or offers page, with that page's words and footer."""
    footer = provenance(sheet, result, gather(sheet, result, "a4"))
    page = whole_page(sheet.stated, result, footer)
    deal = Deal(sheet.stated, result, page, subject_for(sheet.stated, result))
    return workbook_bytes(
        [summary_tab(deal), months_tab(deal), bill_lines_tab(deal), tasks_tab(deal, tasks), notes_tab(deal)]
    )
