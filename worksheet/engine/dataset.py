"""Every arm's attempts, with the tasks numbered alike in all of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from worksheet.display import listing, plural
from worksheet.engine.attempts import Attempts, at_rows, gather
from worksheet.findings import Finding, WorksheetError, did_you_mean
from worksheet.runs import NoRunData, Table, column_name
from worksheet.runs.sources import Reader
from worksheet.schema.arm import Arm
from worksheet.schema.loading import names_currency
from worksheet.schema.sheet import Sheet
from worksheet.stats.arrays import Ints

T = TypeVar("T")


@dataclass(frozen=True)
class Dataset:
    reader: Reader
    names: pd.Index  # of the tasks, sorted, so that the order of rows changes nothing
    attempts: dict[str, Attempts]  # by arm; arms on the same data share one
    findings: list[Finding]
    _derived: dict[tuple[object, Attempts], Any] = field(default_factory=dict)

    def once(self, derive: Callable[[Attempts], T], attempts: Attempts) -> T:
        """What follows from the attempts alone is shared by the arms that use them."""
        if (derive, attempts) not in self._derived:
            self._derived[derive, attempts] = derive(attempts)
        return cast(T, self._derived[derive, attempts])

    def tasks_of(self, name: str) -> Ints:
        stated = self.reader.sheet.stated
        source = stated.runs_of(stated.arms[name])
        return self.all_tasks if source and source.missing == "fail" else self.attempts[name].tasks

    @cached_property
    def distinct(self) -> list[Attempts]:
        return list(dict.fromkeys(self.attempts.values()))

    @cached_property
    def all_tasks(self) -> Ints:
        present = np.zeros(len(self.names), bool)
        for attempts in self.distinct:
            present[attempts.tasks] = True
        return np.flatnonzero(present)

    @cached_property
    def clusters(self) -> Ints | None:
        """A task that names no cluster is one of its own."""
        codes, names = self._task_labels("cluster")
        return np.where(codes < 0, len(names) + np.arange(len(codes)), codes) if names else None

    @cached_property
    def segments(self) -> tuple[Ints, list[str]]:
        return self._task_labels("segment")

    def mismatches(self) -> Iterator[Finding]:
        for name in self.attempts:
            if len(self.tasks_of(name)) < len(self.all_tasks):
                lacking = np.setdiff1d(self.all_tasks, self.tasks_of(name))
                message = (
                    f"`{name}` lacks {plural(len(lacking), 'task')} that another arm has: "
                    f"{listing(self.names[lacking])}. Add the rows, keep the shared tasks with `where`, "
                    "or count them as failures with `missing: fail` under `runs`."
                )
                yield self.reader.sheet.finding("task-mismatch", message, "arms", name)

    def _task_labels(self, column: str) -> tuple[Ints, list[str]]:
        having = [attempts for attempts in self.distinct if attempts.table.has(column)]
        names = pd.Index(
            sorted({name for attempts in having for name in attempts.table.labels(column).names})
        )
        of_task = np.full(len(self.names), -1)
        for attempts in having:
            codes, own = attempts.table.labels(column)
            rows = attempts.rows[codes[attempts.rows] >= 0][::-1]  # the last write, the first row's, stands
            tasks, labels = attempts.task_of_row[rows], names.get_indexer(pd.Index(own))[codes[rows]]
            new = of_task[tasks] < 0
            of_task[tasks[new]] = labels[new]
            if (differs := of_task[tasks] != labels).any():
                message = f"Task {{task}} has more than one `{column}`. Give all of its rows the same."
                raise WorksheetError(at_rows(attempts.table, "bad-value", message, rows[differs]))
        return of_task, names.tolist()


def read_dataset(reader: Reader, *, planning: bool) -> Dataset:
    """While `planning`, any arm may lack data; otherwise only one with `assume` or `claim`."""
    findings: list[Finding] = []
    chosen: dict[str, tuple[Table, tuple[str, ...]]] = {}
    for name, arm in reader.sheet.stated.arms.items():
        try:
            if found := _rows_for(reader, name, arm, findings, planning):
                chosen[name] = found
        except WorksheetError as error:
            findings += error.findings
    tables = list(dict.fromkeys(table for table, _ in chosen.values()))
    names, task_of_row = _numbered_tasks(tables)
    gathered = {}
    for table, systems in dict.fromkeys(chosen.values()):
        try:
            gathered[table, systems] = gather(table, task_of_row[table], systems)
        except WorksheetError as error:
            findings += error.findings
    findings += [found for table in tables for found in table.findings]
    return Dataset(
        reader, names, {name: gathered[key] for name, key in chosen.items() if key in gathered}, findings
    )


def _rows_for(
    reader: Reader, name: str, arm: Arm, findings: list[Finding], planning: bool
) -> tuple[Table, tuple[str, ...]] | None:
    sheet, quoted = reader.sheet, bool(arm.assumes or arm.claim)
    try:
        table = reader.for_arm(name, arm)
        if table is None:
            if quoted or planning:
                return None
            message = f"`{name}` has no run data. Add `runs: FILE`, or `assume` or `claim`; or run `worksheet plan`."
            raise WorksheetError(sheet.finding("schema", message, "arms", name))
        systems = _systems_for(sheet, name, arm, table)
    except NoRunData as error:
        if not (planning or arm.assumes):
            planned = " Until there is run data, use `worksheet plan`." * bool(arm.assume)
            raise WorksheetError(
                *(replace(found, message=found.message + planned) for found in error.findings)
            ) from None
        if not planning:
            message = f"`{name}` has no run data yet, so its figures are assumed. {error.findings[0].message}"
            findings.append(sheet.finding("no-run-data", message, "arms", name))
        return None
    offer = sheet.stated.offers.get(arm.offer or "")
    currency = (offer and offer.currency) or sheet.stated.budget.currency
    bills_cost = not offer or any(column_name(line.meter or "") == "cost" for line in offer.lines)
    if bills_cost and table.cost_currency and not names_currency(table.cost_currency, currency):
        message = (
            f"The `cost` column is in {table.cost_currency}, not {currency}. Set `budget.currency`, or give the "
            "arm an offer with the column's `currency` and `lines: [{each: call, meter: cost, price: 1}]`."
        )
        raise WorksheetError(sheet.finding("exchange-needed", message, "arms", name))
    return table, systems


def named_systems(table: Table) -> list[str]:
    """The table's systems, once it is clear that no candidate would be left out by choosing among them."""
    present, candidates = table.systems, table.rows_labelled("stage", "generate")
    if not candidates.any():
        message = "No row is a candidate. Leave `stage` blank, or write `generate`, on the attempts."
        raise WorksheetError(table.finding("bad-value", message, 0))
    if present and len(unnamed := np.flatnonzero(candidates & (table.labels("system").codes < 0))):
        message = "This attempt at task {task} has no `system`, though others have. Fill it in."
        raise WorksheetError(at_rows(table, "bad-value", message, unnamed))
    spelt: dict[str, str] = {}
    for system in present:
        if (first := spelt.setdefault(system.casefold(), system)) != system:
            message = (
                f"`system` is `{system}` here and `{first}` above. Spell them alike, or tell them apart."
            )
            raise WorksheetError(
                table.finding("bad-value", message, int(table.rows_labelled("system", system).argmax()))
            )
    return present


def _systems_for(sheet: Sheet, name: str, arm: Arm, table: Table) -> tuple[str, ...]:
    present = named_systems(table)
    if not arm.system and len(present) > 1:
        quote = ", or `runs: none` if it is only a quote" if arm.assumes or arm.claim else ""
        message = f"The data holds {listing(present, 8)}. Say which `{name}` is, with `system: {present[0]}`{quote}."
        raise WorksheetError(sheet.finding("mixed-systems", message, "arms", name))
    spelt = {system.casefold(): system for system in present}
    wanted = [spelt.get(system.casefold(), system) for system in arm.system or present]
    for system in wanted:
        if system not in present:
            hint = did_you_mean(system, present) or f" It has {listing(present, 8) or 'no `system` column'}."
            code = "bad-value" if present else "missing-column"
            raise NoRunData(
                sheet.finding(code, f"The data has no system `{system}`.{hint}", "arms", name, "system")
            )
    return tuple(dict.fromkeys(wanted))


def _numbered_tasks(tables: list[Table]) -> tuple[pd.Index, dict[Table, Ints]]:
    labels = [table.labels("task") for table in tables]
    everyone = pd.Index([name for _, names in labels for name in names], dtype="str")
    numbers, names = everyone.factorize(sort=True)
    starts = np.cumsum([0, *(len(own) for _, own in labels)])
    return pd.Index(names), {
        table: numbers.astype(np.int32)[start:].take(codes)
        for table, (codes, _), start in zip(tables, labels, starts, strict=False)
    }
