"""The worksheet that run files imply: for each system a one-shot arm, and an arm for its whole pool."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from worksheet.display import SIGNS
from worksheet.engine.attempts import Attempts, gather
from worksheet.engine.dataset import named_systems
from worksheet.engine.pool_checks import early_stop
from worksheet.findings import WorksheetError, finding
from worksheet.runs import Table, read_runs, table_from_frame
from worksheet.runs.sources import Progress, reading_key
from worksheet.schema.arm import MAX_POOL
from worksheet.schema.source import RunSource
from worksheet.schema.worksheet import MAX_ARMS


@dataclass(frozen=True)
class System:
    name: str
    source: RunSource
    attempts: Attempts

    @property
    def tasks(self) -> set[str]:
        names = self.attempts.table.labels("task").names
        return {names[code] for code in self.attempts.tasks}

    @cached_property
    def retries(self) -> bool:
        return bool(early_stop(self.attempts))

    def arms(self, default: RunSource) -> dict[str, dict[str, Any]]:
        source = self.source.model_copy(update={"sampling": "ordered"}) if self.retries else self.source
        common: dict[str, Any] = (
            {"runs": source.model_dump(exclude_defaults=True)} if source != default else {}
        )
        common |= {"system": self.attempts.systems[0]} if self.attempts.systems else {}
        n = 1 if self.retries else min(int(self.attempts.sizes.min()), MAX_POOL)
        marked = self.attempts.records_choices
        if self.retries and marked:  # the record holds a real choice
            n = min(int(self.attempts.sizes.max()), MAX_POOL)
        # Where only the chosen answers were scored, one attempt's chance is unknown.
        only_chosen = n > 1 and marked and np.isnan(self.attempts.passed).any()
        one_shot = {} if only_chosen else {self.name: {"n": 1} | common}
        return one_shot | ({f"{self.name}@{n}": {"n": n} | common} if n > 1 else {})


@dataclass
class FirstLook:
    source: RunSource
    systems: list[System] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)  # for a `Reader`, so that nothing is read twice

    @property
    def currency(self) -> str:
        codes = {sign: code for code, sign in SIGNS.items()}
        marks = (system.attempts.table.cost_currency for system in self.systems)
        mark = next(filter(None, marks), "USD")
        return codes.get(mark, mark.upper() if mark.isalpha() and len(mark) == 3 else "USD")

    def worksheet(self) -> dict[str, Any]:
        arms = {name: arm for system in self.systems for name, arm in system.arms(self.source).items()}
        if len(arms) > MAX_ARMS:
            message = f"These systems make {len(arms)} arms, and the limit is {MAX_ARMS}. Give fewer files at a time."
            raise WorksheetError(finding("too-large", message, self.source.path[0]))
        return {"runs": self.source, "arms": arms, "budget": {"currency": self.currency}}


def first_look(
    source: RunSource, folder: Path, frame: pd.DataFrame | None = None, progress: Progress | None = None
) -> FirstLook:
    table = read_runs(source, folder, progress=progress) if frame is None else table_from_frame(frame, source)
    try:
        return FirstLook(source, _systems(source, table), {reading_key(source): table})
    except WorksheetError:
        if len(table.files) < 2 or (table.labels("system").codes >= 0).all():
            raise
    # Plain tables that share tasks and name no system are one system each.
    look = FirstLook(source)
    for file in table.files:
        if file.rows:
            own = source.model_copy(update={"path": [file.name]})
            look.tables[reading_key(own)] = part = read_runs(own, folder)
            look.systems += _systems(own, part)
    names = [system.name for system in look.systems]
    look.systems = [
        System(f"{each.name} ({each.source.path[0]})", each.source, each.attempts)
        if names.count(each.name) > 1
        else each
        for each in look.systems
    ]
    return look


def _systems(source: RunSource, table: Table) -> list[System]:
    task, named = table.labels("task").codes, named_systems(table)
    if named:
        return [System(name, source, gather(table, task, (name,))) for name in named]
    name = (
        PurePath(table.files[0].name.removesuffix(".gz")).stem
        if len(table.files) == 1 and table.files[0].name
        else "runs"
    )
    return [System(name, source, gather(table, task, ()))]
