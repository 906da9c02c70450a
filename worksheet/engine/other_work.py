"""Rows that are not candidates (calls, retrieval, ranking, review, grading), tied to what they were for."""

from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from worksheet.engine.attempts import Attempts, at_rows, system_positions
from worksheet.engine.numbering import matches
from worksheet.findings import WorksheetError
from worksheet.stats.arrays import Bools, Floats, Ints, sum_by

_NONE = np.zeros(0, np.int64)


class Links(NamedTuple):
    """Table rows, each with the candidate or cell that it goes with. A row can go with several."""

    rows: Ints = _NONE
    owners: Ints = _NONE

    def only(self, keep: Bools) -> "Links":
        """The links of the rows that are marked. `keep` has one value for each row of the table."""
        return Links(self.rows[keep[self.rows]], self.owners[keep[self.rows]])

    def sums(self, values: Floats, owners: int) -> Floats:
        """Each owner's sum of a column of the table."""
        return sum_by(self.owners, values[self.rows], owners)

    def added_to(self, own: Floats, values: Floats) -> Floats:
        """Each owner's own amount, and its sum of a column of the table."""
        if not len(self.rows):
            return own
        return own + self.sums(values, len(own))


class OtherWork(Struct, frozen=True):
    """The rows besides the candidates that concern some systems."""

    for_candidates: Links
    for_pools: Links  # owned by cells
    grading: Ints


def other_work(attempts: Attempts) -> OtherWork:
    """A blank `system` or `repeat` means that the work serves every one; so does a system with no candidates."""
    table = attempts.table
    others = ~table.rows_labelled("stage", "generate")
    if not others.any():
        return OtherWork(Links(), Links(), _NONE)
    system = system_positions(table, attempts.systems)
    shared = ~table.rows_labelled("system", *table.systems)
    ours = others & (shared | (system >= 0)) & (attempts.task_of_row >= 0)
    grading = ours & table.rows_labelled("stage", "grade")
    charged = np.flatnonzero(ours & ~grading)
    keys = {
        "task": attempts.task_of_row.astype(float),
        "system": np.where(system < 0, np.nan, system),
        "repeat": table.numbers("repeat"),
        "attempt": table.numbers("attempt"),
    }
    numbered = ~np.isnan(keys["attempt"][charged])
    found = OtherWork(
        _linked(attempts, keys, charged[numbered], to_pools=False),
        _linked(attempts, keys, charged[~numbered], to_pools=True),
        np.flatnonzero(grading),
    )
    _refuse_orphans(attempts, found, charged, shared)
    return found


def _linked(attempts: Attempts, keys: dict[str, Floats], work: Ints, *, to_pools: bool) -> Links:
    """Tie each row of `work` to the candidates, or the cells, that agree with it on the keys that it has."""
    of_candidates = {name: attempts.take(values) for name, values in keys.items()}
    number = of_candidates["attempt"]
    of_candidates["attempt"] = np.where(np.isnan(number), attempts.position + 1, number)
    names_system, names_repeat = ~np.isnan(keys["system"][work]), ~np.isnan(keys["repeat"][work])
    links = [Links()]
    for has_system, has_repeat in product((False, True), repeat=2):
        rows = work[(names_system == has_system) & (names_repeat == has_repeat)]
        if not len(rows):
            continue
        owners = np.arange(len(attempts.rows))
        if to_pools:  # work that an escalation's systems share is paid once, with the first
            owners = owners[(attempts.position == 0) & (has_system | (attempts.system == 0))]
        wanted = {"task": True, "system": has_system, "repeat": has_repeat, "attempt": not to_pools}
        used = [name for name in keys if wanted[name]]
        left, right = matches(
            [keys[name][rows] for name in used], [of_candidates[name][owners] for name in used]
        )
        links.append(Links(rows[left], attempts.cell[owners[right]] if to_pools else owners[right]))
    return Links(
        np.concatenate([each.rows for each in links]), np.concatenate([each.owners for each in links])
    )


def _refuse_orphans(attempts: Attempts, work: OtherWork, charged: Ints, shared: Bools) -> None:
    table, task = attempts.table, attempts.task_of_row
    settled = np.zeros(len(table), bool)
    if len(table.systems) > max(len(attempts.systems), 1):  # shared work may be another system's
        settled = shared & np.isin(task, task[table.rows_labelled("stage", "generate")])
    settled[work.for_candidates.rows] = settled[work.for_pools.rows] = True
    if len(orphans := charged[~settled[charged]]):
        cause = "This row is work for a candidate or pool of task {task} that is not in the data."
        remedy = (
            "Add the candidate (with `status: error` if it never came), or correct `attempt` and `repeat`."
        )
        raise WorksheetError(at_rows(table, "bad-value", cause, orphans, remedy))
