"""The batch that traces give, whose attempts are numbered once their tasks and systems are known."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from worksheet.runs.batch import Batch
from worksheet.runs.cells import distinct
from worksheet.runs.traces.recording import Indexes
from worksheet.runs.traces.spans import NONE, first_in_group, number_cells


@dataclass(frozen=True)
class TraceBatch(Batch):
    """`attempt_codes` tells, by position as read, which rows are of one attempt."""

    attempt_codes: Indexes | None = None

    def numbered(self) -> "TraceBatch":
        """Give every row its candidate's task and system, and number the attempts at each task.

        This waits until `columns` and `join` have been applied, as either may be what names them.
        """
        if self.attempt_codes is None or "stage" not in self.columns or "task" not in self.columns:
            return self
        attempt = self.attempt_codes[self.rows]
        is_candidate = np.asarray(pc.equal(self.columns["stage"], "generate").to_numpy(), bool)
        candidates = np.flatnonzero(is_candidate)
        candidate = first_in_group(self.attempt_codes.max() + 1, attempt[candidates], candidates)[attempt]
        own_or_candidate = np.where(candidate == NONE, np.arange(len(self)), candidate)
        shared = ("task", "system", "repeat", "attempt", "segment", "cluster")
        columns = {name: self.columns[name].take(own_or_candidate) for name in shared if name in self.columns}
        if "attempt" not in columns:
            keys = [distinct(columns[name])[0][candidates] for name in shared[:3] if name in columns]
            numbers = np.full(len(self), np.nan)
            numbers[candidates] = _running_count(keys)
            columns["attempt"] = number_cells(numbers[own_or_candidate])
        return replace(self, columns=self.columns | columns)


def _running_count(keys: list[np.ndarray]) -> Indexes:
    """1 for the first row with each combination of keys, 2 for the second, and so on."""
    order = np.lexsort(keys)
    places = np.arange(len(order))
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    counts = np.empty(len(order), np.intp)
    counts[order] = places - np.maximum.accumulate(np.where(is_new, places, 0)) + 1
    return counts
