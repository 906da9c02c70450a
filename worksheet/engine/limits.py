"""The limits that act on each task. An answer past one is charged, but does not count as delivered."""

import numpy as np
from msgspec import Struct

from worksheet.engine.ledger import Amounts, Ledger
from worksheet.pricing.meters import row_units
from worksheet.pricing.tariff import Tariff
from worksheet.runs import Table
from worksheet.stats.arrays import Floats

# A sum of decimals that lands on a limit is within it.
ON_THE_LIMIT = 1 + 1e-12


class ChargeLimit(Struct, frozen=True):
    """The most that one task may cost at these list prices. Only this makes an outcome depend on a price."""

    most: float
    tariff: Tariff

    def __hash__(self) -> int:
        return hash(self.most)


class TaskLimits(Struct, frozen=True):
    """How late and how dear an answer may be."""

    seconds: float | None = None
    charge: ChargeLimit | None = None


class Spending(Struct, frozen=True):
    """List prices on the candidates and pools, for the charge limit."""

    work: Amounts
    per_answer: Floats  # per candidate
    per_task: float
    per_pass: float
    limit: float


def spending(limit: ChargeLimit, ledger: Ledger) -> Spending:
    """Price every candidate and pool, so that each draw can be held against the limit."""
    tariff, recording = limit.tariff, ledger.recording

    def on_rows(each: str, table: Table) -> Floats:
        listed = tariff.list_price(each, lambda line: row_units(tariff.lines[line], table))
        charges: Floats = np.zeros(len(table)) + listed
        return charges

    return Spending(
        work=ledger.amounts(limit, lambda table: on_rows("call", table)),
        per_answer=recording.attempts.take(on_rows("answer", recording.table)),
        per_task=tariff.list_price("task") + tariff.list_price("batch") / recording.tasks_run,
        per_pass=tariff.list_price("pass"),
        limit=limit.most,
    )
