"""Where WeasyPrint runs: in this process, or in a second one that loads it while the figures are worked out.

Loading it takes as long as all the rest of a small `render`. Only the command uses a second process,
because a script that calls the API may not be safe to start again.
"""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import ParamSpec, TypeVar, cast

from worksheet.findings import WorksheetError

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_second_process: ContextVar[Connection | None] = ContextVar("second_process", default=None)


def run(job: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
    """Call a function of `pdf`, in the second process if there is one."""
    connection = _second_process.get()
    if connection is None:
        return job(*args, **kwargs)
    connection.send((job, args, kwargs))
    outcome, findings = connection.recv()
    if findings:
        raise WorksheetError(*findings)
    return cast(Outcome, outcome)


@contextmanager
def in_second_process() -> Iterator[None]:
    """Start loading WeasyPrint now, and send it the jobs of `run`."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_serve, args=(theirs, ours), daemon=True)
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so that Ctrl-C is reported once
    try:
        process.start()
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
    theirs.close()
    token = _second_process.set(ours)
    try:
        yield
    finally:
        _second_process.reset(token)
        process.terminate()


def _serve(connection: Connection, other_end: Connection) -> None:
    from worksheet.pages import pdf

    other_end.close()  # or this process would outlive a command that is killed
    with suppress(WorksheetError):  # the first job meets the same error, and reports it
        pdf.typesetter()
    with suppress(EOFError, ConnectionError):
        while True:
            job, args, kwargs = connection.recv()
            try:
                connection.send((job(*args, **kwargs), None))
            except WorksheetError as error:
                connection.send((None, error.findings))
