"""Settings for a process that runs one command and ends. A program that calls the API keeps its own."""

import gc
import os
import sys

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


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
    _reuse_memory()


def _reuse_memory() -> None:
    """Fresh memory is slow, so numpy, Arrow and every thread take theirs from one heap that keeps what is freed."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform != "linux":
        return
    import ctypes

    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_ARENA_MAX, 1)
        set_option(_MMAP_THRESHOLD, 32 * 2**20)
        set_option(_TRIM_THRESHOLD, 256 * 2**20)
