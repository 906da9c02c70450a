"""The tabs behind the summary: months, bill lines and notes."""

from collections.abc import Iterator, Sequence

from worksheet import display
from worksheet.present.content import Topic, joined, topic
from worksheet.present.nouns import task_noun
from worksheet.present.workbook import cells
from worksheet.present.workbook.cells import QUIET, TOTAL, WRAPPED
from worksheet.present.workbook.deal import Deal, Option
from worksheet.schema.offer import YEAR
from worksheet.spreadsheet import Cell, Style, Tab

_NO_TERM = "No option has a bill by the month. That takes prices, and “workflow.tasks_per_month”."
_BILL_HEADS = ["Option", "Line", "Paid to", "Used", "Billed", "Price", "Per", "Exchange rate", "Amount"]
_HOW_TO_READ = [
    "Change a yellow cell on the summary, and the cost of failures, the all-in costs and the savings follow. "
    "The words do not, and the range of an all-in cost is withdrawn.",
    "Allowances, tiers and minimums were applied month by month, so do not type over a volume or a price. "
    "Change the worksheet, or give “--volume”, and write the workbook again.",
    "Figures are not rounded here. Their ranges say how many digits to trust.",
    "The page is what is signed. This workbook carries no evidence, and cannot be verified.",
]


def months_tab(deal: Deal) -> Tab:
    """Each month's bill and all-in cost, with totals for the term and for each year."""
    heading = deal.heading(
        "Months", "The bill includes any costs of our own. All in adds what failures are said to cost."
    )
    months = len(deal.monthly_tasks)
    if not months:
        return Tab("Months", [90], [*heading, [Cell(_NO_TERM)]])
    labels = [f"{kind}: {option.label}" for kind in ("Bill", "All in") for option in deal.options]
    all_in = [_all_in_by_month(option) for option in deal.options]
    columns = [deal.monthly_tasks, *(option.monthly_bills for option in deal.options), *all_in]
    rows = [*heading, cells.heads(["Month", task_noun(deal.stated).heading, *labels])]
    for month, figures in enumerate(zip(*columns, strict=True), 1):
        rows.append([Cell(month, {"align": "left"}), *figures])
    totals = [deal.tasks, *(option.bill for option in deal.options)]
    rows.append([Cell("Total", TOTAL), *totals, *(cells.total(each, deal.sums | TOTAL) for each in all_in)])
    if months > YEAR:
        rows.append([])
        for year, start in enumerate(range(0, months, YEAR), 1):
            sums = [cells.total(column[start : start + YEAR], column[0].style) for column in columns]
            rows.append([Cell(f"Year {year}"), *sums])
    return Tab("Months", [9, 13] + [17] * len(labels), rows, frozen=(len(heading) + 1, 1))


def _all_in_by_month(option: Option) -> list[Cell]:
    def all_in(bill: float, tasks: float, loss: float) -> float:
        return bill + tasks * loss

    months = zip(option.monthly_bills, option.deal.monthly_tasks, strict=True)
    return [cells.formula("{0}+{1}*{2}", [*month, option.loss], all_in, option.deal.sums) for month in months]


def bill_lines_tab(deal: Deal) -> Tab:
    """Each option's bill for the term, line by line, and held against its months."""
    heading = deal.heading(
        "Bill lines", "Over the whole term. Amount = billed ÷ per × price × exchange rate."
    )
    if not deal.monthly_tasks:
        return Tab("Bill lines", [90], [*heading, [Cell(_NO_TERM)]])
    rows = [*heading, cells.heads(_BILL_HEADS, words=3)]
    for option in deal.options:
        rows += [*_bill(option), []]
    return Tab("Bill lines", [22, 34, 10, 18, 18, 14, 11, 10, 17], rows, frozen=(len(heading) + 1, 0))


def _bill(option: Option) -> Iterator[list[Cell]]:
    term, sums = option.figures.term, option.deal.sums

    def sum_row(label: str, amount: Cell, style: Style) -> list[Cell]:
        blanks = [Cell(None, style) for _ in _BILL_HEADS[3:]]
        return [Cell(option.label, {**style, **WRAPPED}), Cell(label, style), *blanks, amount]

    if term is None:
        yield sum_row("Total", Cell(option.why_no_bill, sums | TOTAL), TOTAL)
        return
    if not term.items:
        yield sum_row("Total", cells.number(term.bill.value, sums | TOTAL, option.why_no_bill), TOTAL)
        return
    lines = []
    for item, figures in option.bill_lines:
        paid_to = "ourselves" if item.internal else "vendor"
        lines.append([Cell(option.label, WRAPPED), Cell(item.name, WRAPPED), Cell(paid_to), *figures])
    total = cells.total([line[-1] for line in lines], sums | TOTAL)
    gap = cells.formula("ROUND({0}-{1},2)", [total, option.bill], _to_the_cent, sums | QUIET)
    yield from lines
    yield sum_row("Total", total, TOTAL)
    yield sum_row("Difference from the months", gap, QUIET)


def _to_the_cent(lines: float, months: float) -> float:
    return display.cents(lines - months) + 0.0


def notes_tab(deal: Deal) -> Tab:
    """All that the page says in words, and how to read the workbook."""
    page = deal.page
    figures = page.top.figures if page.top else []
    in_brief = [joined(f"{figure.label}: {figure.text}", figure.aside, by="; ") for figure in figures]
    topics: Sequence[Topic] = [
        *topic("As on the page", in_brief),
        *page.alerts,
        *page.topics,
        *page.appendix.topics,
        *topic("This workbook", _HOW_TO_READ),
        *topic("Made from", [page.footer]),
    ]
    rows = deal.heading("Notes", "These words do not follow the yellow cells.")
    for each in topics:
        rows.append([Cell(each.title, cells.SECTION)])
        rows += [[Cell(display.one_line(joined(note.lead, note.text)), WRAPPED)] for note in each.notes]
        rows.append([])
    return Tab("Notes", [96], rows)
