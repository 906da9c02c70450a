"""The command line: the only part that prints or exits."""

import gc
import io
import os
import sys

OWN_PROCESS = "own process"  # click's `obj`, when the command is not run inside another program


class _WithoutPandas:
    """Only the Python API deals in DataFrames, but pyarrow loads pandas on first use if it can."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command does not load pandas.", name=name)


def run() -> None:
    """The `worksheet` command."""
    # A command is short-lived: idle BLAS threads and garbage collection would be a fifth of its time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With one allocator, numpy reuses the memory that Arrow frees.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # the search for them reads every package
    sys.meta_path.insert(0, _WithoutPandas())
    gc.set_threshold(500_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")

    try:
        from worksheet.cli.app import main

        main(prog_name="worksheet", obj=OWN_PROCESS)
    except KeyboardInterrupt:  # before click is there to catch it
        sys.exit("Aborted!")
    except SystemExit as stop:
        # All output is flushed as it is written, and taking the libraries apart would slow a short run.
        os._exit(int(stop.code or 0))
