"""The batch that traces give, whose attempts are numbered once their tasks and systems are known."""

from collections import defaultdict
from itertools import count

import numpy as np
from numpy.typing import NDArray

from worksheet.records import replace
from worksheet.runs.batch import Batch
from worksheet.runs.cells import Cells, blanks, distinct, from_numbers
from worksheet.runs.rows.groups import POOL, combined, positions_within, values_in_each
from worksheet.runs.traces.positions import NONE, Flags, Indexes, first_in_group, taken

_OF_THE_ATTEMPT = (*POOL, "attempt", "segment", "cluster")


class TraceBatch(Batch, frozen=True):
    """By position as read, `attempt_codes` tells which rows are of one attempt, and `is_candidate` its first."""

    attempt_codes: Indexes | None = None
    is_candidate: Flags | None = None
    numbers_are_ours: bool = False  # no column or join numbered the attempts

    def numbered(self) -> "TraceBatch":
        """Give every row its candidate's task and system, and number the attempts at each task.

        This waits until `columns` and `join` have been applied, as either may be what names them.
        It is done again once the systems are final, so that each one's attempts count from 1.
        """
        if self.attempt_codes is None or self.is_candidate is None or "task" not in self.columns:
            return self
        attempt = self.attempt_codes[self.rows]
        candidates = np.flatnonzero(self.is_candidate[self.rows])
        columns = {name: self.columns[name] for name in _OF_THE_ATTEMPT if name in self.columns}
        if "system" in columns and "system" in self.joined:
            columns["system"] = self._systems(candidates)
        pools = combined([distinct(columns[name])[0][candidates] for name in POOL if name in columns])
        are_ours = self.numbers_are_ours or ("attempt" not in columns and "stage" in self.columns)
        if are_ours or "attempt" in self.joined:
            columns["attempt"] = self._numbers(candidates, pools)
        candidate = first_in_group(self.attempt_codes.max() + 1, attempt[candidates], candidates)[attempt]
        own_or_candidate = np.where(candidate == NONE, np.arange(len(self)), candidate)
        shared = {name: taken(cells, own_or_candidate) for name, cells in columns.items()}
        return replace(self, columns=self.columns | shared, numbers_are_ours=are_ours)

    def _systems(self, candidates: Indexes) -> Cells:
        """A call that failed has no partner in a join. It is the system's that alone makes such calls."""
        cells = self.columns["system"]
        is_blank = blanks(cells)[candidates]
        kinds = combined([distinct(self.texts(name))[0][candidates] for name in ("span", "model")])
        named, unnamed = candidates[~is_blank], candidates[is_blank]
        like = first_in_group(len(candidates), kinds[~is_blank], named)
        systems_of_kind = values_in_each(kinds[~is_blank], distinct(cells)[0][named])
        like[np.flatnonzero(systems_of_kind > 1)] = NONE
        places = np.arange(len(self))
        places[unnamed] = like[kinds[is_blank]]
        return taken(cells, places)

    def _numbers(self, candidates: Indexes, pools: NDArray[np.integer]) -> Cells:
        """Attempts count in order of time. Where a join numbers some, those that failed take the gaps."""
        numbers = self.numbers("attempt", words=False).values.copy()
        is_blank = np.isnan(numbers[candidates])
        if is_blank.all() or self.numbers_are_ours:
            numbers[candidates] = positions_within(pools)
            return from_numbers(numbers)
        used = defaultdict(set)
        beside_blanks = np.isin(pools, pools[is_blank])
        for row, pool in zip(candidates[beside_blanks], pools[beside_blanks], strict=True):
            used[pool].add(numbers[row])
        lowest = 0 if np.nanmin(numbers) == 0 else 1
        for row, pool in zip(candidates[is_blank], pools[is_blank], strict=True):
            numbers[row] = next(number for number in count(lowest) if number not in used[pool])
            used[pool].add(numbers[row])
        return from_numbers(numbers)
