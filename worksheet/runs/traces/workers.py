"""Other processes that read a long file from its end, while this one reads it from its start.

Nothing waits for a worker. A part that none has finished is read here, so one that is slow, cannot start or
meets a fault changes only the time. `multiprocessing` would run the caller's script again in each process.
"""

import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar

from worksheet.version import VERSION

Outcome = TypeVar("Outcome")

_FEWEST_PARTS = 5  # with fewer, the file is read before a worker has started
_MOST_WORKERS = 3  # each takes about 100 MB
# With the version in its name, a worker of a release that was installed meanwhile finds no job.
_JOB = f"job-{VERSION}"
_START = f"import worksheet.process as process; process.prepare(); from {__name__} import serve; serve()"


@contextmanager
def working_ahead(
    work: Callable[[range], Outcome], parts: list[range]
) -> Iterator[Callable[[range], Outcome | None]]:
    """Start workers on these parts, and give a function that fetches a part's outcome if it is ready."""
    workers = min((os.cpu_count() or 1) - 1, _MOST_WORKERS)
    folders: list[Path] = []

    def fetch(part: range) -> Outcome | None:
        for path in (folder / str(part.start) for folder in folders):
            if path.exists():
                outcome: Outcome = pickle.loads(path.read_bytes())
                return outcome
        return None

    with ExitStack() as running:
        # In a frozen program, `sys.executable` is the program itself.
        if len(parts) >= _FEWEST_PARTS and sys.executable and not hasattr(sys, "frozen"):
            with suppress(OSError):
                for number in range(workers):
                    its_parts = parts[::-1][number::workers]
                    folders.append(running.enter_context(_worker((work, its_parts))))
        yield fetch


@contextmanager
def _worker(job: Any) -> Iterator[Path]:
    """Run one worker, and give the private folder in which it leaves each outcome."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(os.path.isabs, map(str, sys.path)))}
    silent = subprocess.DEVNULL
    with TemporaryDirectory(prefix="worksheet-", ignore_cleanup_errors=True) as folder:
        Path(folder, _JOB).write_bytes(pickle.dumps(job))
        command = [sys.executable, "-P", "-c", _START, folder]
        # In a group of its own, the worker outlasts a signal that ends this process, and can tidy up.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=silent, stderr=silent, env=environment, process_group=0
        ) as process:
            try:
                yield Path(folder)
            finally:
                process.kill()


def serve() -> None:
    """What a worker does. Its parent kills it, unless the parent is killed first and cannot remove the folder."""
    folder = Path(sys.argv[1])
    parent = Thread(target=sys.stdin.read)  # the pipe closes when the parent ends, however it ends
    parent.start()
    try:
        _work_in(folder, parent.is_alive)
    finally:
        parent.join()
        shutil.rmtree(folder)


def _work_in(folder: Path, is_wanted: Callable[[], bool]) -> None:
    work, parts = pickle.loads((folder / _JOB).read_bytes())
    unfinished = folder / "unfinished"  # an outcome gets its name only once it is whole
    for part in parts:
        if not is_wanted():
            return
        unfinished.write_bytes(pickle.dumps(work(part), pickle.HIGHEST_PROTOCOL))
        unfinished.rename(folder / str(part.start))
