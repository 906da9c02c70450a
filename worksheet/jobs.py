"""Independent jobs on one table, such as checking each column or measuring each arm."""

import os
from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import Any, TypeVar

from worksheet.findings import Finding, WorksheetError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# numpy and Arrow let other threads run while they work on a long column. On a short one they barely do.
_ROWS_WORTH_THREADS = 200_000
_MOST_THREADS = 4  # each holds its own working arrays


def do_each(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], *, rows: int
) -> tuple[dict[Job, Outcome], list[Finding]]:
    """The outcome of each job that succeeds, and the errors of the others, both in the order of `jobs`."""

    def attempt(job: Job) -> Outcome | WorksheetError:
        try:
            return work(job)
        except WorksheetError as error:
            return error

    jobs = list(jobs)
    if rows < _ROWS_WORTH_THREADS:
        ends = list(map(attempt, jobs))
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            ends = list(threads.map(attempt, jobs))
    outcomes: dict[Job, Outcome] = {}
    errors: list[Finding] = []
    for job, end in zip(jobs, ends, strict=True):
        if isinstance(end, WorksheetError):
            errors += end.findings
        else:
            outcomes[job] = end
    return outcomes, errors


class Once:
    """Remembers what several jobs need. One job works it out, and the others wait for it."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def __call__(self, key: Hashable, work_out: Callable[[], Outcome]) -> Outcome:
        with self._locks.setdefault(key, Lock()):
            if key not in self._known:
                self._known[key] = work_out()
        known: Outcome = self._known[key]
        return known

    def __deepcopy__(self, memo: object) -> "Once":
        """A lock cannot be copied, and what is known never changes, so a copied result shares it."""
        return self
