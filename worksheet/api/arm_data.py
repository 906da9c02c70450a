"""Find each arm of a worksheet in the run data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.display import listing, plural
from worksheet.engine.arrangement import Arrangement
from worksheet.engine.dataset import Dataset, named_systems
from worksheet.engine.recording import Recording
from worksheet.engine.task_list import TaskList
from worksheet.findings import Finding, WorksheetError, did_you_mean, with_remedy
from worksheet.jobs import do_each
from worksheet.records import replace
from worksheet.runs import NoRunData, Table, column_name
from worksheet.runs.sources import Reader
from worksheet.schema.arm import Arm
from worksheet.schema.sheet import Sheet
from worksheet.schema.values import names_currency
from worksheet.stats.arrays import Bools


class ArmData(NamedTuple):
    """An arm as the engine takes it."""

    dataset: Dataset
    arrangement: Arrangement

    @classmethod
    def of(cls, name: str, arm: Arm, delivers: str, dataset: Dataset, systems: tuple[str, ...]) -> "ArmData":
        """A worksheet's arm on this data. `systems` are its own, as the data spells them."""
        recorded = dataset.recording(tuple(dict.fromkeys(systems))).records_choices_among(arm.n)
        return cls(dataset, Arrangement.of(name, arm, delivers, systems=systems, choice_recorded=recorded))

    @property
    def recording(self) -> Recording:
        """The attempts of the arm's systems."""
        return self.dataset.recording(self.arrangement.distinct_systems)


class FoundArms(Struct, frozen=True):
    """The arms that have run data, with their tasks numbered alike."""

    arms: dict[str, ArmData]
    task_list: TaskList
    findings: list[Finding]  # errors too, so that all can be raised at once

    @property
    def counted(self) -> Bools:
        """Per task: whether some arm counts it."""
        counted = np.zeros(len(self.task_list), bool)
        for arm in self.arms.values():
            counted[arm.recording.tasks] = True
        return counted

    def only(self, tasks: Bools) -> "FoundArms":
        """The same arms on some of the tasks."""
        cut = {arm.dataset: arm.dataset.only(tasks) for arm in self.arms.values()}
        return replace(
            self, arms={name: arm._replace(dataset=cut[arm.dataset]) for name, arm in self.arms.items()}
        )


class _ArmRows(NamedTuple):
    table: Table
    systems: tuple[str, ...]
    ordered: bool
    missing_fails: bool
    graded_sample: bool = False
    stated_independent: bool = False


def find_arms(reader: Reader, *, planning: bool) -> FoundArms:
    """Find each arm's rows. While `planning`, any may lack data; otherwise only one with `assume` or `claim`."""
    sheet = reader.sheet
    findings: list[Finding] = []
    rows_of: dict[str, _ArmRows] = {}
    for name, arm in sheet.stated.arms.items():
        try:
            if rows := _rows_for(reader, name, arm, planning):
                rows_of[name] = rows
        except NoRunData as error:
            findings += _without_data(sheet, name, arm, error, planning)
        except WorksheetError as error:
            findings += error.findings
    task_list = TaskList.of(list(dict.fromkeys(rows.table for rows in rows_of.values())))
    findings += task_list.unlike_tasks()
    findings += [found for table in task_list.task_of_row for found in table.findings]
    datasets = _datasets(list(rows_of.values()), task_list)

    def arranged(name: str) -> ArmData:
        rows, stated = rows_of[name], sheet.stated
        return ArmData.of(name, stated.arms[name], stated.workflow.delivers, datasets[rows], rows.systems)

    arms, errors = do_each(arranged, rows_of, rows=task_list.rows)
    return FoundArms(arms, task_list, [*findings, *errors])


def mismatched_tasks(sheet: Sheet, found: FoundArms) -> Iterator[Finding]:
    """An error for each arm that lacks tasks which another has."""
    present = found.counted
    arms_per_task = np.zeros(len(present), int)
    for arm in found.arms.values():
        arms_per_task[arm.recording.tasks] += 1
    most_are_shared = (arms_per_task == len(found.arms)).sum() > present.sum() / 2
    for name, arm in found.arms.items():
        own = arm.recording.tasks
        if len(own) == present.sum():
            continue
        lacking = np.setdiff1d(np.flatnonzero(present), own)
        examples = listing(map(found.task_list.shown, lacking))
        cause = f"`{name}` lacks {plural(len(lacking), 'task')} that another arm has: {examples}."
        if most_are_shared:
            remedy = (
                "Add the rows, keep the shared tasks with `where`, "
                "or count them as failures with `missing: fail` under `runs`."
            )
        else:
            remedy = (
                "Run every arm on the same tasks, or keep the shared ones with `where`. "
                "To hold later data against a signed page, use `worksheet recheck`."
            )
        yield sheet.finding("task-mismatch", cause, "arms", name, remedy=remedy)


def _rows_for(reader: Reader, name: str, arm: Arm, planning: bool) -> _ArmRows | None:
    sheet = reader.sheet
    table = reader.for_arm(name, arm)
    if table is None and (planning or arm.assumes or arm.claim):
        return None
    if table is None:
        remedy = "Add `runs: FILE`, or `assume` or `claim`; or run `worksheet plan`."
        raise WorksheetError(
            sheet.finding("schema", f"`{name}` has no run data.", "arms", name, remedy=remedy)
        )
    systems = _systems_for(sheet, name, arm, table)
    _refuse_other_currency(sheet, name, arm, table)
    source = sheet.stated.runs_of(arm)
    if source is None:  # a DataFrame, with no keys
        return _ArmRows(table, systems, ordered=False, missing_fails=False)
    return _ArmRows(
        table,
        systems,
        ordered=source.sampling == "ordered",
        missing_fails=source.missing == "fail",
        graded_sample=source.graded == "sample",
        stated_independent=source.stated_independent,
    )


def _without_data(sheet: Sheet, name: str, arm: Arm, error: NoRunData, planning: bool) -> list[Finding]:
    """Data that is not there may be yet to come. Once a decision is filled in, it is a slip."""
    if planning:
        return []
    if arm.assumes and not sheet.stated.decision.choice:
        cause = f"`{name}` has no run data yet, so its figures are assumed. {error.findings[0].cause}"
        return [sheet.finding("no-run-data", cause, "arms", name, remedy=error.findings[0].remedy)]
    if arm.assumes:
        return [
            with_remedy(found, f"If `{name}` is only assumed, give it `runs: none`.")
            for found in error.findings
        ]
    if arm.assume:
        return [
            with_remedy(found, "Until there is run data, use `worksheet plan`.") for found in error.findings
        ]
    return error.findings


def _systems_for(sheet: Sheet, name: str, arm: Arm, table: Table) -> tuple[str, ...]:
    """The arm's systems as the data spells them."""
    present = named_systems(table)
    if not arm.system and len(present) > 1:
        cause = f"The data holds {listing(present, 8)}."
        remedy = f"Say which `{name}` is, with `system: {present[0]}`"
        if arm.assumes or arm.claim:
            remedy += ", or `runs: none` if it is only a quote"
        raise WorksheetError(sheet.finding("mixed-systems", cause, "arms", name, remedy=f"{remedy}."))
    spelt = {system.casefold(): system for system in present}
    wanted = tuple(spelt.get(system.casefold(), system) for system in arm.system or present)
    for system in wanted:
        if system not in present:
            code, hint = "missing-column", "It has no `system` column."
            if present:
                code, hint = "bad-value", did_you_mean(system, present) or f"It has {listing(present, 8)}."
            cause = f"The data has no system `{system}`."
            raise NoRunData(sheet.finding(code, cause, "arms", name, "system", remedy=hint.strip()))
    return wanted


def _refuse_other_currency(sheet: Sheet, name: str, arm: Arm, table: Table) -> None:
    offer = sheet.stated.offers.get(arm.offer or "")
    currency = sheet.stated.currency_of(offer)
    bills_cost = not offer or any(column_name(line.meter or "") == "cost" for line in offer.lines)
    if bills_cost and table.cost_currency and not names_currency(table.cost_currency, currency):
        cause = f"The `cost` column is in {table.cost_currency}, not {currency}."
        remedy = (
            "Set `budget.currency`, or give the arm an offer with the column's `currency` and "
            "`lines: [{each: call, meter: cost, price: 1}]`."
        )
        raise WorksheetError(sheet.finding("exchange-needed", cause, "arms", name, remedy=remedy))


def _datasets(everyone: list[_ArmRows], task_list: TaskList) -> dict[_ArmRows, Dataset]:
    """Arms that read one table in the same way share its dataset."""
    required = None
    if any(rows.missing_fails for rows in everyone):
        required = np.logical_or.reduce([task_list.attempted(rows.table, rows.systems) for rows in everyone])
    shared: dict[_ArmRows, Dataset] = {}
    datasets = {}
    for rows in everyone:
        own = Dataset(
            rows.table,
            task_list,
            rows.ordered,
            required=required if rows.missing_fails else None,
            graded_sample=rows.graded_sample,
            stated_independent=rows.stated_independent,
        )
        datasets[rows] = shared.setdefault(rows._replace(systems=()), own)
    return datasets
