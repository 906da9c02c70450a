"""A month's run data as the invoice that it implies. Every row counts, as the vendor did all of that work."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np

from worksheet.engine.attempts import at_rows
from worksheet.engine.recording import Recording
from worksheet.estimate.counting import count_units
from worksheet.estimate.estimated_arm import TaskValues
from worksheet.estimate.rounding import tidy
from worksheet.findings import WorksheetError
from worksheet.pricing.invoice import YearSoFar, line_items, top_ups
from worksheet.pricing.meters import blank_column, row_units, rows_billed
from worksheet.pricing.tariff import Tariff, simplest_fraction
from worksheet.runs.digests import shown_task
from worksheet.schema.offer import Line
from worksheet.schema.recheck import Invoice, UnbilledOutcome
from worksheet.stats.arrays import Floats, Ints, sum_by

INVOICE_TOLERANCE = 0.01
_MOST_OUTCOMES = 5


def invoice_for(
    values: TaskValues, tariff: Tariff, so_far: YearSoFar, billed: Decimal, currency: str
) -> Invoice:
    """The contract's price for this data as one whole billing month, held against what was `billed`."""
    recording = values.measurement.recording
    runs = np.bincount(_positions(recording, recording.attempts.first_rows), minlength=len(recording.tasks))
    units = [
        _on_every_row(line, recording) if line.counts == "call" else mean * runs
        for line, mean in zip(tariff.lines, count_units(values.measurement, tariff).units, strict=True)
    ]
    totals = [simplest_fraction(float(each.sum())) for each in units]
    by_line = line_items(tariff, totals, so_far)
    lines = [*(item for items in by_line for item in items), *top_ups(tariff, by_line, so_far)]
    expected = tidy(sum(item.amount for item in lines))
    not_passing = sum(
        sum(item.amount for item in items) * _share_not_passing(line, used, values)
        for line, used, items in zip(tariff.lines, units, by_line, strict=True)
        if items
    )
    return Invoice(
        currency=currency,
        tasks=int(runs.sum()),
        attempts=len(recording.attempts.rows),
        grading_calls=len(recording.other_work.grading),
        expected=expected,
        billed=float(billed),
        difference=tidy(float(Fraction(billed) - Fraction(str(expected)))),
        overbilled=round(float(billed) - expected * (1 + INVOICE_TOLERANCE), 2) > 0,
        lines=lines,
        unbilled=_unbilled(tariff, recording),
        not_passing=tidy(not_passing),
    )


def _on_every_row(line: Line, recording: Recording) -> Floats:
    """The line's units on each task, from all of its rows and not only those that a pool would draw."""
    table, work = recording.table, recording.other_work
    rows = np.unique(np.concatenate([recording.attempts.rows, work.for_candidates.rows, work.for_pools.rows]))
    units = row_units(line, table)[rows]
    if len(blank := rows[np.isnan(units)]):
        column = blank_column(line, table, int(blank[0]))
        cause = f"The invoice depends on `{column}`, which a row of task {{task}} lacks."
        raise WorksheetError(
            at_rows(table, "bad-value", cause, blank, "Fill it in, or assume it with `fill`.")
        )
    return sum_by(_positions(recording, rows), units, len(recording.tasks))


def _positions(recording: Recording, rows: Ints) -> Ints:
    return np.searchsorted(recording.tasks, recording.attempts.task_of_row[rows])


def _share_not_passing(line: Line, units: Floats, values: TaskValues) -> float:
    """In a graded sample, the billed tasks that have a verdict speak for the billed ones that have none.

    The vendor bills the answers that it thinks good, so the rate over all tasks would overstate their failures.
    """
    if line.each == "pass" or line.is_fee or not units.sum():
        return 0.0
    recording, failing = values.measurement.recording, 1 - values.measurement.selected
    graded = recording.is_graded
    if units[graded].sum():
        ungraded = recording.is_answered & ~graded
        failing = np.where(ungraded, np.average(failing[graded], weights=units[graded]), failing)
    return float(units @ failing / units.sum())


def _unbilled(tariff: Tariff, recording: Recording) -> list[UnbilledOutcome]:
    """The outcomes that no price per outcome matches, commonest first. A vendor may have renamed one."""
    table, rows = recording.table, recording.attempts.rows
    wheres = [rows_billed(line, table) for line in tariff.lines if line.bills_outcomes and not line.internal]
    columns = {column for where in wheres for column in where}
    if len(columns) != 1:
        return []
    (column,) = columns
    is_billed = np.any([table.matches(where)[rows] == 1 for where in wheres], axis=0)
    codes, names = table.labels(column)
    counts = Counter(names[code] for code in codes[rows[~is_billed]] if code >= 0)
    return [
        UnbilledOutcome(column=column, value=shown_task(value), attempts=count)
        for value, count in counts.most_common(_MOST_OUTCOMES)
    ]
