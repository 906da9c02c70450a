"""The worksheet that run files imply: for each system a one-shot arm, and an arm for its whole pool."""

from functools import cached_property
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from worksheet.display import plural
from worksheet.engine.attempts import Attempts, gather
from worksheet.engine.dataset import named_systems
from worksheet.engine.early_stopping import early_stop, reruns_some_failures
from worksheet.findings import WorksheetError, finding
from worksheet.records import replace
from worksheet.runs import Table, read_runs, table_from_frame
from worksheet.runs.batch import quoted
from worksheet.runs.digests import shown_task
from worksheet.runs.sources import Progress, reading_key
from worksheet.schema.arm import MAX_POOL
from worksheet.schema.number_grammar import currency_code
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource
from worksheet.schema.worksheet import MAX_ARMS

if TYPE_CHECKING:
    import pandas as pd


class System(Struct, frozen=True, eq=False, dict=True):
    """One system's attempts, and the source that gives them."""

    name: str
    source: RunSource
    attempts: Attempts

    @cached_property
    def tasks(self) -> set[str]:
        """The names of the tasks that it ran."""
        names = self.attempts.table.labels("task").names
        return {names[code] for code in self.attempts.tasks}

    def ran_same_tasks(self, other: "System") -> bool:
        """Within one table the codes say so, and no name need be looked up."""
        if self.attempts.table is other.attempts.table:
            return np.array_equal(self.attempts.tasks, other.attempts.tasks)
        return self.tasks == other.tasks

    @cached_property
    def retries(self) -> bool:
        """Whether the records end at a pass, and the user has not said that they are independent."""
        if self.source.stated_independent:
            return False
        return bool(early_stop(self.attempts)) or reruns_some_failures(self.attempts)

    def arms(self, default: RunSource) -> dict[str, dict[str, Any]]:
        """One attempt and, where tasks have more, the whole pool."""
        source = self.source
        if self.retries:
            source = source.model_copy(update={"sampling": "ordered"})
        common: dict[str, Any] = {}
        if source != default:
            common["runs"] = source
        if self.attempts.systems:
            common["system"] = self.attempts.systems[0]
        n = min(self._whole_pool(), MAX_POOL)
        marked = self.attempts.records_choices
        if source.graded == "sample" and not marked:  # a pool's oracle needs every verdict
            n = 1
        # Where only the chosen answers were scored, one attempt's chance is unknown.
        only_chosen = n > 1 and marked and np.isnan(self.attempts.passed).any()
        arms = {}
        if not only_chosen:
            arms[self.name] = {"n": 1} | common
        if n > 1:
            arms[f"{self.name}@{n}"] = {"n": n} | common
        return arms

    def _whole_pool(self) -> int:
        """Retries make a pool only where the record holds a real choice among them."""
        if not self.retries:
            return int(self.attempts.sizes.min())
        if self.attempts.records_choices:
            return int(self.attempts.sizes.max())
        return 1


class FirstLook(Struct, dict=True):
    """The systems that some run data holds."""

    source: RunSource
    systems: list[System] = []
    tables: dict[str, Table] = {}  # for a `Reader`, so that nothing is read twice

    @property
    def currency(self) -> str:
        """The code of the currency that the costs name, or else USD."""
        marks = (system.attempts.table.cost_currency for system in self.systems)
        code = currency_code(next(filter(None, marks), "USD"))
        if code.isalpha() and len(code) == 3:
            return code
        return "USD"

    @property
    def guessed(self) -> dict[str, Any]:
        """The keys that would state how `source` was read."""
        table = self.tables.get(reading_key(self.source))
        return table.guessed if table else {}

    @cached_property
    def fullest(self) -> System:
        """The system that ran the most tasks."""
        return max(self.systems, key=lambda system: len(system.attempts.tasks))

    @cached_property
    def on_other_tasks(self) -> list[System]:
        """The systems that did not run the tasks of the fullest, and so cannot be compared with it."""
        return [system for system in self.systems if not system.ran_same_tasks(self.fullest)]

    def why_not_compared(self, system: System) -> str:
        """One sentence, with a task that this system lacks."""
        lacking = sorted(self.fullest.tasks - system.tasks)
        return (
            f"{quoted(system.name)} lacks {plural(len(lacking), 'task')} of {quoted(self.fullest.name)}, "
            f"such as {quoted(shown_task(lacking[0]))}, so the two are not compared."
        )

    def worksheet(self) -> dict[str, Any]:
        """The keys of a worksheet with every system's arms, and no goal."""
        arms = {name: arm for system in self.systems for name, arm in system.arms(self.source).items()}
        if len(arms) > MAX_ARMS:
            cause = f"These systems make {len(arms)} arms, and the limit is {MAX_ARMS}."
            remedy = "Give fewer files at a time, or keep some systems with `where`."
            raise WorksheetError(finding("too-large", cause, self.source.paths[0], remedy=remedy))
        return {"runs": self.source, "arms": arms, "budget": {"currency": self.currency}}


def first_look(
    source: RunSource, folder: Path, frame: "pd.DataFrame | None" = None, progress: Progress | None = None
) -> FirstLook:
    """Read the data, and find the systems in it."""
    look = _look(source, folder, frame, progress)
    for system in look.systems:
        if system.retries and source.sampling != "ordered":
            text = (
                f"The attempts of `{system.name}` stop at a pass, as retries or a resumed run do, so they are "
                "read in order (`sampling: ordered`), and one attempt means the first."
            )
            system.attempts.table.read_as.append(ReadAs(key="sampling", text=text))
    for system in look.on_other_tasks:
        system.attempts.table.read_as.append(ReadAs(key="missing", text=look.why_not_compared(system)))
    return look


def _look(
    source: RunSource, folder: Path, frame: "pd.DataFrame | None", progress: Progress | None
) -> FirstLook:
    if frame is None:
        table = read_runs(source, folder, progress=progress)
    else:
        table = table_from_frame(frame, source)
    try:
        return FirstLook(source, _systems(source, table), {reading_key(source): table})
    except WorksheetError:
        if len(table.files) < 2 or (table.labels("system").codes >= 0).all():
            raise
    # Plain tables that share tasks and name no system are one system each.
    look = FirstLook(source)
    for own in _each_alone(source, table):
        look.tables[reading_key(own)] = part = read_runs(own, folder)
        look.systems += _systems(own, part)
    names = [system.name for system in look.systems]
    for position, system in enumerate(look.systems):
        if names.count(system.name) > 1:
            look.systems[position] = replace(system, name=f"{system.name} ({system.source.path[0]})")
    return look


def _each_alone(source: RunSource, table: Table) -> list[RunSource]:
    if source.sources:
        return source.parts
    file_names = dict.fromkeys(file.name for file in table.files if file.rows)
    return [source.at([name]) for name in file_names]


def _systems(source: RunSource, table: Table) -> list[System]:
    task, named = table.labels("task").codes, named_systems(table)
    if named:
        return [System(name, source, gather(table, task, (name,))) for name in named]
    file_name, *others = {file.name for file in table.files}
    name = "runs" if others or not file_name else PurePath(file_name.removesuffix(".gz")).stem
    return [System(name, source, gather(table, task, ()))]
