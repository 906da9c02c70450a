"""Run data that is ready to be measured, on all of its tasks or on some."""

import numpy as np

from worksheet.engine.attempts import Attempts, at_rows, gather
from worksheet.engine.early_stopping import early_stop, reruns_some_failures
from worksheet.engine.recording import Recording
from worksheet.engine.task_list import TaskList
from worksheet.findings import WorksheetError
from worksheet.jobs import Remembering
from worksheet.records import replace
from worksheet.runs import Table
from worksheet.stats.arrays import Bools


class Dataset(Remembering, frozen=True):
    """One table of run data. It gives the recording of any of its systems, and works each out once."""

    table: Table
    task_list: TaskList
    ordered: bool = False
    kept: Bools | None = None  # per task; None keeps them all
    required: Bools | None = None  # per task: it counts, as failed, even where a system has no rows
    graded_sample: bool = False
    stated_independent: bool = False  # so any link between place and passing comes from sorting

    @classmethod
    def of(cls, table: Table, *, ordered: bool = False) -> "Dataset":
        """A table on its own."""
        return cls(table, TaskList.of([table]), ordered)

    def only(self, tasks: Bools) -> "Dataset":
        """The same data, cut to the tasks of `task_list` that are marked."""
        return replace(self, kept=tasks if self.kept is None else tasks & self.kept)

    def recording(self, systems: tuple[str, ...]) -> Recording:
        """The attempts of these distinct systems, or all of them if none is named."""
        return self.once(systems, lambda: self._gathered(systems))

    def _gathered(self, systems: tuple[str, ...]) -> Recording:
        task_of_row = self.task_list.task_of_row[self.table]
        if self.kept is None and self.required is None:
            attempts = gather(self.table, task_of_row, systems)
            return Recording(
                attempts, self._is_ordered(attempts), self.task_list, attempts.tasks, 0, self.graded_sample
            )
        counted = self.task_list.attempted(self.table, systems)
        if self.required is not None:
            counted |= self.required
        kept = counted if self.kept is None else counted & self.kept
        attempts = gather(self.table, np.where(kept[task_of_row], task_of_row, -1), systems)
        cut_out = int(counted.sum() - kept.sum())
        return Recording(
            attempts,
            self._is_ordered(attempts),
            self.task_list,
            np.flatnonzero(kept),
            cut_out,
            self.graded_sample,
        )

    def _is_ordered(self, attempts: Attempts) -> bool:
        """Reruns that are too few to prove themselves retries are read in order. More are refused later."""
        if self.ordered or self.stated_independent:
            return self.ordered
        return reruns_some_failures(attempts) and not early_stop(attempts)


def named_systems(table: Table) -> list[str]:
    """The table's systems, once it is clear that no candidate would be left out by choosing among them."""
    present, candidates = table.systems, table.rows_labelled("stage", "generate")
    if not candidates.any():
        remedy = (
            "Leave `stage` blank, or write `generate`, on the attempts. "
            "If the column means something else, add `ignore: [stage]` under `runs`."
        )
        raise WorksheetError(table.finding("bad-value", "No row is a candidate.", 0, remedy))
    if present and len(unnamed := np.flatnonzero(candidates & (table.labels("system").codes < 0))):
        cause = "This attempt at task {task} has no `system`, though others have."
        raise WorksheetError(at_rows(table, "bad-value", cause, unnamed, "Fill it in."))
    spelt: dict[str, str] = {}
    for system in table.labels("system").names:  # other work under a misspelt name would be charged to all
        first = spelt.setdefault(system.casefold(), system)
        if first != system:
            cause = f"`system` is `{system}` here and `{first}` above."
            row = int(table.rows_labelled("system", system).argmax())
            raise WorksheetError(
                table.finding("bad-value", cause, row, "Spell them alike, or tell them apart.")
            )
    return present
