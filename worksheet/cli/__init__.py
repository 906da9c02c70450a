"""The command line: the only part that prints or exits."""

import io
import os
import signal
import sys

OWN_PROCESS = "own process"  # click's `obj`, when the command is not run inside another program


def run() -> None:
    """The `worksheet` command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")

    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from worksheet.process import prepare

        prepare()
        from worksheet.cli.app import main

        main(prog_name="worksheet", obj=OWN_PROCESS)
    except KeyboardInterrupt:  # before click is there to catch it
        sys.exit("Aborted!")
    except Exception:
        if interrupts:  # pydantic and numpy turn an interrupt into an error of their own
            sys.exit("Aborted!")
        raise
    except SystemExit as stop:
        # All output is flushed as it is written, and taking the libraries apart would slow a short run.
        os._exit(int(stop.code or 0))
