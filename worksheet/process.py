"""Settings for a process that runs one command and ends. A program that calls the API keeps its own."""

import gc
import os
import sys

from worksheet import heap


class _WithoutPandas:
    """Only the Python API deals in DataFrames, but pyarrow loads pandas on first use if it can."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command does not load pandas.", name=name)


def prepare() -> None:
    """Spare a short run the work that only a long one gains from."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # the search for them reads every package
    sys.meta_path.insert(0, _WithoutPandas())
    gc.set_threshold(500_000)
    heap.keep_what_is_freed()
