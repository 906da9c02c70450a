"""Count what an arm uses on each task for each line of its offer, or say why that cannot be priced."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from worksheet.display import file_and_line
from worksheet.engine.ledger import expected
from worksheet.engine.measure import Measurement
from worksheet.findings import Finding, WorksheetError
from worksheet.pricing.gaps import pricing_gaps, why_unpriced
from worksheet.pricing.meters import blank_column, row_units
from worksheet.pricing.tariff import Tariff
from worksheet.pricing.where_gaps import likely_resolutions
from worksheet.runs import Table
from worksheet.schema.offer import Line
from worksheet.stats.arrays import Floats, Ints


class Counted(NamedTuple):
    """For each line of a tariff, its units on each task."""

    units: list[Floats]
    unknown: str | None  # why they cannot be priced
    findings: list[Finding]


def reads_answers(tariff: Tariff) -> bool:
    """Whether the bill depends on which candidate is returned, so that measuring must follow the answers."""
    return any(line.each == "answer" and (line.where or line.meter) for line in tariff.lines)


def count_units(measurement: Measurement, tariff: Tariff, others: Sequence[Table] = ()) -> Counted:
    """The units that each line bills, and any work that the tariff would pass over.

    `others` are the tables of the other arms, whose values a shared offer may name.
    """
    recording, charged = measurement.recording, measurement.paid.rows
    table = recording.table
    # A recording's own array of rows is known by its identity, which spares reading it.
    rows = "every attempt" if charged is recording.attempts.rows else hash(charged.tobytes())
    key = ("gaps", repr(tariff.offer), rows, *others)
    gaps = recording.once(key, lambda: list(pricing_gaps(tariff, table, charged, others)))
    if errors := [found for found in gaps if found.level == "error"]:
        raise WorksheetError(*errors)
    units = [_units(measurement, line) for line in tariff.lines]
    unknown = _blank_cell(tariff, table, units, charged)
    unknown = unknown or why_unpriced(tariff, table, charged, gaps, [line.any() for line in units])
    return Counted(units, unknown, gaps)


def _units(measurement: Measurement, line: Line) -> Floats:
    recording = measurement.recording
    attempts, tasks = recording.attempts, len(recording.tasks)
    match line.each:
        case "call" if line.meter and not (line.where or line.step):
            return measurement.paid.column(line.meter)
        case "call" | "resolution":
            counts = (line.each, line.meter, line.step, repr(line.where), line.billed)
            return measurement.paid.per_task(counts, partial(row_units, line))
        case "answer" if line.where or line.meter:
            assert measurement.returned is not None, "measure with `follow_answers`"
            on_candidates = attempts.take(row_units(line, attempts.table))
            return recording.per_task(attempts.by_group(expected(measurement.returned, on_candidates)))
        case "answer":
            return recording.per_task(np.ones(attempts.groups)) - measurement.abstained
        case "pass":  # a limit never lowers a bill
            return measurement.selected
        case "task":
            return np.ones(tasks)
        case "batch":
            return np.full(tasks, 1 / recording.tasks_run)
    return np.zeros(tasks)  # a fee


def _blank_cell(tariff: Tariff, table: Table, units: list[Floats], charged: Ints) -> str | None:
    for line, counted in zip(tariff.lines, units, strict=True):
        if not np.isnan(counted).any():
            continue
        row = int(charged[np.isnan(row_units(line, table)[charged])].min())
        column = blank_column(line, table, row)
        if table.has(column):
            where = file_and_line(*table.place(row)) or "some rows"
            return f"`{column}` is blank at {where}. Fill it in, or assume a value with `fill`."
        if line.each == "resolution" and not line.where:
            rows = likely_resolutions(table) or "where: {result: solved}"
            return (
                "Nothing says which tasks the vendor calls resolved. On that line, give the rows, as in "
                f"`{rows}`, or its count, as in `billed: 212 of 300`."
            )
        if tariff.offer:
            return f"The offer needs `{column}`, which the data lacks. Add it, or assume it with `fill`."
        return "The data has no `cost`. Add that column, or give the arm an `offer`."
    return None
