"""Rows that are not candidates (retrieval, ranking, review, grading), tied to what they were for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from worksheet.engine.attempts import Attempts, at_rows, system_positions
from worksheet.findings import WorksheetError
from worksheet.stats.arrays import Bools, Floats, Ints, sum_by

_NONE = np.zeros(0, np.int64)


class Links(NamedTuple):
    """Table rows, each with the candidate or cell that it goes with. A row can go with several."""

    rows: Ints = _NONE
    owners: Ints = _NONE

    def only(self, keep: Bools) -> "Links":
        """`keep` has one value for each row of the table."""
        return Links(self.rows[keep[self.rows]], self.owners[keep[self.rows]])

    def sums(self, values: Floats, owners: int) -> Floats:
        return sum_by(self.owners, values[self.rows], owners)


@dataclass(frozen=True)
class Work:
    for_candidates: Links
    for_pools: Links  # owned by cells
    grading: Ints


def other_work(attempts: Attempts) -> Work:
    """A blank `system` or `repeat` means that the work serves every one; so does a system with no candidates."""
    table = attempts.table
    others = ~table.rows_labelled("stage", "generate")
    if not others.any():
        return Work(Links(), Links(), _NONE)
    system = system_positions(table, attempts.systems)
    shared = ~table.rows_labelled("system", *table.systems)
    ours = others & (shared | (system >= 0))
    grading = ours & table.rows_labelled("stage", "grade")
    charged = np.flatnonzero(ours & ~grading)
    keys = {
        "task": attempts.task_of_row,
        "system": np.where(system < 0, np.nan, system),
        "repeat": table.numbers("repeat"),
        "attempt": table.numbers("attempt"),
    }
    work = pd.DataFrame({name: values[charged] for name, values in keys.items()} | {"row": charged})
    candidates = pd.DataFrame({name: values[attempts.rows] for name, values in keys.items()})
    candidates["attempt"] = candidates["attempt"].fillna(pd.Series(attempts.position + 1))
    numbered = work["attempt"].notna()
    opens_cell = candidates.assign(owner=attempts.cell)[attempts.position == 0]
    found = Work(
        _linked(work[numbered], candidates.assign(owner=np.arange(len(candidates)))),
        _linked(work[~numbered], opens_cell, attempts.sizes.shape[1]),
        np.flatnonzero(grading),
    )
    _refuse_orphans(attempts, found, charged, shared)
    return found


def _linked(work: pd.DataFrame, owners: pd.DataFrame, cells_per_group: int = 0) -> Links:
    links = [Links()]
    for (has_system, has_repeat), rows in work.groupby([work["system"].notna(), work["repeat"].notna()]):
        wanted = {"task": True, "system": has_system, "repeat": has_repeat, "attempt": not cells_per_group}
        keys = [key for key, used in wanted.items() if used]
        # Work that an escalation's systems share is paid once, with the first.
        once = cells_per_group > 1 and not has_system
        among = owners[owners["owner"] % cells_per_group == 0] if once else owners
        pairs = rows[[*keys, "row"]].merge(among[[*keys, "owner"]], on=keys)
        links.append(Links(pairs["row"].to_numpy(), pairs["owner"].to_numpy()))
    return Links(*(np.concatenate(part) for part in zip(*links, strict=True)))


def _refuse_orphans(attempts: Attempts, work: Work, charged: Ints, shared: Bools) -> None:
    table, task = attempts.table, attempts.task_of_row
    settled = np.zeros(len(table), bool)
    if len(table.systems) > max(len(attempts.systems), 1):  # shared work may be another system's
        settled = shared & np.isin(task, task[table.rows_labelled("stage", "generate")])
    settled[work.for_candidates.rows] = settled[work.for_pools.rows] = True
    if len(orphans := charged[~settled[charged]]):
        message = (
            "This row is work for a candidate or pool of task {task} that is not in the data. "
            "Add the candidate (with `status: error` if it never came), or correct `attempt` and `repeat`."
        )
        raise WorksheetError(at_rows(table, "bad-value", message, orphans))
