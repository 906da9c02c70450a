"""Signs that a row of a table is a tally of several tasks, tests or rows, and not one attempt."""

from collections.abc import Iterator

import numpy as np

from worksheet.findings import Finding
from worksheet.records import replace
from worksheet.runs import usual
from worksheet.runs.asking import asking
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.columns import column_name, named_columns
from worksheet.runs.in_use import InUse
from worksheet.runs.naming.costs import is_running_total
from worksheet.runs.naming.values import numbers_in, readable
from worksheet.runs.rows.groups import POOL, groups_of
from worksheet.runs.table import Table

_FEW_TESTS = 10  # of more, some row would have passed two if `passed` counted them
_GLANCE = 2000


def with_tallies_noted(table: Table, in_use: InUse) -> Table:
    """With a blocker for each sign. Only the author can say whether it is one."""
    spoken_for = {*named_columns(table.source), *in_use.signals, *in_use.meters}
    findings: list[Finding] = []
    for batch in table.batches:
        if not batch.is_plain_table or not len(batch):
            continue
        taken = spoken_for | batch.taken
        free = [name for name in readable(batch) if name not in taken]
        findings += _row_weights(batch, free, table)
        if not table.source.pass_when and table.source.pass_at is None:
            findings += _passes_out_of(batch, free)
        if "cost" in free and "cost" not in batch.origins and table.source.rows != "calls":
            findings += _running_total(batch)
    if not findings:
        return table
    return table.noting(*findings)


def _row_weights(batch: Batch, free: list[str], table: Table) -> Iterator[Finding]:
    for name in free:
        if usual.stem(name) not in usual.WEIGHTS or numbers_in(batch, name) is None:
            continue
        alone = Table([batch], table.source)
        if alone.is_numeric(name) and _may_weigh(alone, name):
            cause = (
                f"{batch.sampled([name])} may say how many tasks each row stands for, but every row counts once. "
                "If it does, give each task a row of its own, or weight kinds of task by `segment` and `mix`. "
                "If it does not, say so."
            )
            yield asking(batch, "unaccounted", cause, [{"ignore": [name]}])


def _may_weigh(table: Table, name: str) -> bool:
    """Whether the numbers vary, and neither number the tasks nor number or count each task's rows."""
    rows = np.flatnonzero(table.candidates & ~np.isnan(table.numbers(name)))
    values = table.numbers(name)[rows]
    distinct = np.unique(values)
    if len(distinct) < 2 or distinct[0] < 0:
        return False
    if len(distinct) in (len(rows), len(table.labels("task").names)) and (np.diff(distinct) == 1).all():
        return False
    pools = groups_of(table, POOL, rows)
    sizes = np.bincount(pools)
    numbers_rows = (np.bincount(pools, values - distinct[0]) == sizes * (sizes - 1) / 2).all()
    return not numbers_rows and not (values == sizes[pools]).all()


def _passes_out_of(batch: Batch, free: list[str]) -> Iterator[Finding]:
    """A `passed` of 1 beside a `total` of 3 is a failure, if both count tests."""
    totals = [name for name in free if usual.stem(name) in usual.TOTALS]
    if not totals or (passed := numbers_in(batch, "passed")) is None:
        return
    heading = batch.heading("passed")
    if usual.stem(column_name(heading)) not in ("passed", "pass", "correct", "score"):
        return
    if any("pass" in name for name in free if name != "passed"):  # the tests are counted there
        return
    for name in totals:
        total = numbers_in(batch, name)
        if total is None or (total > np.floor(total)).any() or np.nanmedian(total) > _FEW_TESTS:
            continue
        if (total[passed == 1] > 1).any():
            cause = (
                f"{quoted(heading)} may count the tests passed out of {batch.sampled([name])}, "
                "but every 1 in it is read as a pass."
            )
            readings: list[Keys] = [{"pass_when": {heading: "1", name: "1"}}, {"ignore": [name]}]
            yield asking(batch, "unaccounted", cause, readings)


def _running_total(batch: Batch) -> Iterator[Finding]:
    head = replace(batch, columns={"cost": batch.columns["cost"][:_GLANCE]}, rows=batch.rows[:_GLANCE])
    if is_running_total(head.numbers("cost", words=False).values):
        cause = (
            f"{quoted(batch.spelt('cost'))} rises from row to row, so it may be a running total. "
            "If it is, replace it with each row's own cost. If the rows are only sorted by cost, say so."
        )
        yield asking(batch, "double-counted", cause, [{"columns": {"cost": "cost"}}])
