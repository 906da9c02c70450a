"""The per-task rows as a tab: in the deal's workbook, or alone for `--tasks`."""

from collections.abc import Callable

import pyarrow.compute as pc

from worksheet.estimate.task_rows import TaskRows
from worksheet.present.nouns import task_noun
from worksheet.present.workbook import cells
from worksheet.present.workbook.deal import Deal
from worksheet.runs.digests import shown_task
from worksheet.spreadsheet import Cell, Style, Tab

MOST_IN_A_DEAL = 10_000
_NAMES = {"task": "Task", "arm": "Option", "segment": "Type"}
_FIGURES = {
    "delivered": "Passes",
    "over_limit": "Passes, over a limit",
    "failed": "Fails",
    "abstained": "Unanswered",
    "pass_at_1": "Pass@1",
    "oracle": "Oracle (not delivered)",
    "charge": "Charge",
}
_NAME_WIDTH, _FIGURE_WIDTH = 22, 15


def tasks_tab(deal: Deal, tasks: TaskRows) -> Tab:
    """One row for each task and option. Like a page, it shows a prompt only as a digest."""
    about = "A percentage is a chance, averaged over the recorded attempts. A blank is not established."
    if tasks.num_rows > MOST_IN_A_DEAL:
        names = pc.unique(tasks["task"])
        first = names[: MOST_IN_A_DEAL // len(pc.unique(tasks["arm"]))]
        tasks = tasks.filter(pc.is_in(tasks["task"], first))
        about += (
            f" These are the first {len(first):,} of {len(names):,}; “worksheet compute --tasks” writes all."
        )
    heading = deal.heading(task_noun(deal.stated).heading, about)
    if not tasks.num_rows:
        return Tab("Tasks", [90], [*heading, [Cell("No option was measured.")]])
    labels = {name: label for name, label in (_NAMES | _FIGURES).items() if name in tasks.column_names}
    return _tab(heading, tasks, labels, deal.small_sums, shown_task)


def task_list_tab(tasks: TaskRows, currency: str) -> Tab:
    """Every row and column, under the same names as in CSV."""
    return _tab([], tasks, {name: name for name in tasks.column_names}, cells.money(currency, 0.001), str)


def _tab(
    heading: list[list[Cell]],
    tasks: TaskRows,
    labels: dict[str, str],
    money: Style,
    shown: Callable[[str], str],
) -> Tab:
    head, columns, widths = [], [], []
    for name, label in labels.items():
        values = tasks[name].to_pylist()
        if name == "task":
            values = map(shown, values)
        if name in _NAMES:
            head.append(Cell(label, cells.HEAD))
            columns.append([Cell(value) for value in values])
            widths.append(_NAME_WIDTH)
        else:
            style = money if name == "charge" else cells.SHARE
            head.append(Cell(label, cells.HEAD | cells.RIGHT))
            columns.append([Cell(value, style) for value in values])
            widths.append(_FIGURE_WIDTH)
    rows = [*heading, head, *zip(*columns, strict=True)]
    return Tab("Tasks", widths, rows, frozen=(len(heading) + 1, 1), filtered=True)
