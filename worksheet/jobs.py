"""Independent jobs on one table, such as checking each column or measuring each arm."""

from collections.abc import Callable, Hashable, Iterable
from threading import Lock
from typing import TypeVar, cast

from msgspec import Struct

from worksheet import heap
from worksheet.findings import Finding, WorksheetError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# numpy and Arrow let other threads run while they work on a long column. On a short one they barely do.
_ROWS_WORTH_THREADS = 200_000
_THREADS = 4  # each holds its own working arrays, and some only wait for what another is working out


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
    if rows < _ROWS_WORTH_THREADS or heap.is_limited():
        ends = list(map(attempt, jobs))
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_THREADS) as threads:
            ends = list(threads.map(attempt, jobs))
    outcomes: dict[Job, Outcome] = {}
    errors: list[Finding] = []
    for job, end in zip(jobs, ends, strict=True):
        if isinstance(end, WorksheetError):
            errors += end.findings
        else:
            outcomes[job] = end
    return outcomes, errors


class Remembering(Struct, frozen=True, eq=False, dict=True):
    """A record that keeps what several jobs need of it. A changed copy starts afresh."""

    def once(self, key: Hashable, work_out: Callable[[], Outcome]) -> Outcome:
        """One job works the value out, and the others wait for it."""
        locks, known = self.__dict__.setdefault("_memory", ({}, {}))
        with locks.setdefault(key, Lock()):
            if key not in known:
                known[key] = work_out()
        return cast(Outcome, known[key])
