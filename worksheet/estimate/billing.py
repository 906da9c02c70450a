"""Count what an arm uses on each task, and price it, or say why it cannot be priced."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from worksheet.engine.chances import Endings
from worksheet.engine.ledger import Amounts, Exposure, Ledger, Meter, expected
from worksheet.engine.setup import Setup
from worksheet.engine.tally import Tally
from worksheet.findings import Finding, WorksheetError
from worksheet.pricing.gaps import pricing_gaps, why_unpriced
from worksheet.pricing.meters import blank_column, row_units
from worksheet.pricing.priced import Priced, price
from worksheet.schema.offer import Line
from worksheet.schema.result import Usage
from worksheet.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Bill:
    priced: Priced | None
    unknown: str | None  # why it is not priced
    findings: list[Finding]


@dataclass
class Biller:
    """Reads each measure off the table once, for any number of pool sizes."""

    setup: Setup
    ledger: Ledger
    _amounts: dict[object, Amounts] = field(default_factory=dict)
    _gaps: dict[int, list[Finding]] = field(default_factory=dict)

    def usage(self, exposure: Exposure) -> Usage:
        table = self.setup.attempts.table
        totals = {
            column: float(self._per_task(column, partial(type(table).numbers, column=column), exposure).sum())
            for column in Usage.model_fields
            if table.has(column) or (column == "cached_tokens" and table.has("input_tokens"))
        }
        return Usage(**{column: round(total, 6) for column, total in totals.items() if not np.isnan(total)})

    def bill(self, played: Tally, ended: Endings, exposure: Exposure) -> Bill:
        setup, tariff = self.setup, self.setup.tariff
        charged = self.ledger.charged_rows(exposure)
        if len(charged) not in self._gaps:  # a larger pool only ever adds rows
            self._gaps[len(charged)] = list(pricing_gaps(tariff, setup.attempts.table, charged))
        gaps = self._gaps[len(charged)]
        if errors := [found for found in gaps if found.level == "error"]:
            raise WorksheetError(*errors)
        units = [self._units(index, line, played, ended, exposure) for index, line in enumerate(tariff.lines)]
        unknown = self._blank_cell(units, charged) or why_unpriced(
            tariff, setup.attempts.table, charged, gaps, [line.any() for line in units]
        )
        if tariff.quotes_a_batch and played.n != setup.arm.n:
            unknown = "A batch quote says nothing about another `n`. Ask for one."
        if unknown:
            return Bill(None, unknown, gaps)
        volume = setup.sheet.stated.workflow.tasks_per_month
        return Bill(price(tariff, units, setup.per_task(ended.passed), setup.sample, volume), None, gaps)

    def _per_task(self, key: object, meter: Meter, exposure: Exposure) -> Floats:
        if key not in self._amounts:
            self._amounts[key] = self.ledger.amounts(meter)
        return self.setup.on_all_tasks(self.ledger.per_task(self._amounts[key], exposure))

    def _units(self, index: int, line: Line, played: Tally, ended: Endings, exposure: Exposure) -> Floats:
        setup, attempts, tasks = self.setup, self.setup.attempts, len(self.setup.tasks)
        match line.each:
            case "call":
                whole_column = line.meter and not (line.where or line.step)
                return self._per_task(
                    line.meter if whole_column else index, partial(row_units, line), exposure
                )
            case "answer" if line.where or line.meter:
                chances = played.returned / played.draws[attempts.group]
                return setup.per_task(
                    attempts.by_group(expected(chances, row_units(line, attempts.table)[attempts.rows]))
                )
            case "answer":
                return setup.per_task(1 - ended.abstained)
            case "pass":  # a limit never lowers a bill
                return setup.per_task(ended.selected)
        return np.full(tasks, {"task": 1.0, "batch": 1 / tasks, "month": 0.0}[line.each])

    def _blank_cell(self, units: list[Floats], charged: Ints) -> str | None:
        table = self.setup.attempts.table
        for line, counted in zip(self.setup.tariff.lines, units, strict=True):
            if np.isnan(counted).any():
                row = int(charged[np.isnan(row_units(line, table)[charged])].min())
                column = blank_column(line, table, row)
                if table.has(column):
                    place = table.finding("bad-value", "", row)
                    where = " line ".join(str(part) for part in (place.file, place.line) if part)
                    return f"`{column}` is blank at {where or 'some rows'}. Fill it in, or assume a value with `fill`."
                if self.setup.tariff.offer:
                    return (
                        f"The offer needs `{column}`, which the data lacks. Add it, or assume it with `fill`."
                    )
                return "The data has no `cost`. Add that column, or give the arm an `offer`."
        return None
