"""What was recorded for some systems: their attempts, the other work, and the tasks that count."""

from functools import cached_property

import numpy as np

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.attempts import Attempts
from worksheet.engine.cache import CacheStates, cache_states
from worksheet.engine.other_work import OtherWork, other_work
from worksheet.engine.task_list import TaskList
from worksheet.jobs import Remembering
from worksheet.runs import Table
from worksheet.stats.arrays import Bools, Floats, Ints
from worksheet.stats.quantiles import BEYOND_CHANCE


class Recording(Remembering, frozen=True):
    """Arrangements of the same systems share one, and with it all that follows from the attempts alone."""

    attempts: Attempts
    ordered: bool  # each attempt depends on those before, so pools cannot be drawn anew
    task_list: TaskList
    tasks: Ints  # those that count, ascending; one with no attempts counts as failed
    cut_out: int = 0  # further tasks that were run, and are no part of this
    graded_sample: bool = False  # only a random part of the answers has a verdict

    @property
    def table(self) -> Table:
        """The rows."""
        return self.attempts.table

    @property
    def tasks_run(self) -> int:
        """How many tasks the whole run had, those that are cut out included."""
        return len(self.tasks) + self.cut_out

    @property
    def verdicts_in_doubt(self) -> bool:
        """An answer may pass though its `passed` does not say so."""
        return self.graded_sample or self.attempts.table_is_audited

    @property
    def place_predicts_passing(self) -> bool:
        """Attempts that should be interchangeable are not, as in a file that was sorted by verdict."""
        return not self.ordered and abs(self.attempts.trend) > BEYOND_CHANCE

    @cached_property
    def is_graded(self) -> Bools:
        """For each of `tasks`, whether an answer to it has a verdict."""
        return self._has_any(self.attempts.could_pass & ~np.isnan(self.attempts.passed))

    @cached_property
    def is_answered(self) -> Bools:
        """For each of `tasks`, whether it has an answer. One that has none fails without being graded."""
        return self._has_any(self.attempts.could_pass)

    @property
    def graded_tasks(self) -> int:
        """How many tasks have a verdict. Of a sample, those that fail by themselves are not counted."""
        if np.array_equal(self.is_graded, self.is_answered):
            return len(self.tasks)
        return int(self.is_graded.sum())

    def _has_any(self, candidates: Bools) -> Bools:
        return np.isin(self.tasks, self.attempts.task_of_row[self.attempts.rows[candidates]])

    @cached_property
    def other_work(self) -> OtherWork:
        """The rows that are not candidates, tied to what they were for."""
        return other_work(self.attempts)

    @cached_property
    def cache_states(self) -> CacheStates | None:
        """The rows as they would be in other places of a pool, if a cache makes that differ."""
        return cache_states(self.attempts, self.other_work)

    @cached_property
    def segments(self) -> dict[str, Ints]:
        """Each segment's tasks, as positions in `tasks`."""
        return self.task_list.segments_among(self.tasks)

    def wanted(self, arrangement: Arrangement) -> Ints:
        """How many candidates a pool takes from each system."""
        return np.bincount(arrangement.slots, minlength=self.attempts.sizes.shape[1])

    def in_play(self, arrangement: Arrangement) -> Bools:
        """The candidates that a pool can hold."""
        if arrangement.escalates:
            wanted = self.wanted(arrangement)[self.attempts.system]
        else:
            wanted = np.broadcast_to(arrangement.n, len(self.attempts.rows))
        return self.attempts.position < wanted if self.ordered else wanted > 0

    def records_choices_among(self, n: int) -> bool:
        """The data marks which candidate was selected, in pools of this size."""
        sizes = self.attempts.sizes.sum(axis=1)
        whole = sizes.max() == n and (self.ordered or sizes.min() == n)
        return bool(whole and self.attempts.records_choices)

    def per_task(self, per_group: Floats) -> Floats:
        """The mean over each task's repeats. A task with no rows passed nothing and used nothing."""
        values = self.attempts.by_task(per_group)
        if len(values) == len(self.tasks):
            return values
        spread = np.zeros(len(self.tasks))
        spread[np.searchsorted(self.tasks, self.attempts.tasks)] = values
        return spread
