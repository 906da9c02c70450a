"""Commands that choose on the tuning tasks: sweep and search."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import click

import worksheet
from worksheet.cli.common import (
    USUAL_WORKSHEET,
    is_worksheet,
    late_bar,
    open_worksheet,
    page_options,
    print_findings,
    print_json,
    progress_bar,
    reports,
    say,
    worksheet_argument,
    write_page,
)
from worksheet.display import listing, printable

_QUIET_SECONDS = 1.0


@click.command()
@worksheet_argument
@click.argument("arm", default="")
@click.option(
    "--over",
    type=click.Choice(["n", "threshold"], case_sensitive=False),
    default="n",
    show_default=True,
    help="What to vary.",
)
@page_options
@reports
def sweep(
    file: Path, arm: str, over: Any, output: Path | None, paper: str, force: bool, as_json: bool
) -> None:
    """Show one arm at each pool size or threshold, and pick the best.

    \b
    worksheet sweep worksheet.yaml ranked-4 -o sweep.pdf
    worksheet sweep worksheet.yaml ranked-4 --over threshold
    """
    if not (arm or is_worksheet(file) or file.is_file()):  # `worksheet sweep ARM`
        file, arm = USUAL_WORKSHEET, str(file)
    sheet = open_worksheet(file)
    if not arm:
        raise click.UsageError(printable(f"Name the arm to sweep: {listing(sheet.stated.arms, 12, 'or')}."))
    with progress_bar() as progress:
        swept = worksheet.sweep(sheet, arm, over=over, progress=progress)
    write_page(swept, output, paper, force)
    if as_json:
        print_json(swept)
        return
    from worksheet.cli.terminal import show_page
    from worksheet.present.kinds.sweep import sweep_page

    show_page(sweep_page(sheet.stated, swept))
    print_findings(swept.findings)


@click.command()
@worksheet_argument
@click.option("--write", is_flag=True, help="Add the arm that was found, and `holdout`, to the worksheet.")
@page_options
@reports
def search(file: Path, write: bool, output: Path | None, paper: str, force: bool, as_json: bool) -> None:
    """Find the best system, pool, threshold or escalation, and test it on held-out tasks.

    \b
    worksheet search worksheet.yaml --write -o search.pdf
    """
    sheet = open_worksheet(file)
    with _trial_bar() as on_trial:
        found = worksheet.search(sheet, on_trial=on_trial)
    write_page(found, output, paper, force)  # first, so that a page which is refused leaves all as it was
    if write and found.improves:
        from worksheet.schema.editing import add_to_worksheet

        add_to_worksheet(sheet, found)
    if as_json:
        print_json(found)
        return
    from worksheet.cli.terminal import show_page
    from worksheet.present.kinds.search import search_page
    from worksheet.schema.flow_yaml import flow_yaml

    show_page(search_page(found.sheet.stated, found))
    print_findings(found.findings)
    if not found.improves:
        say("The worksheet is left as it is.", err=True)
    elif write:
        say(f"Added `{found.best_name}` to {file}. Its figures now come from the held-out tasks.", err=True)
    else:
        say("\nTo use it, run this again with --write, or add these entries to the worksheet:")
        for section, entries in found.additions(with_holdout=not sheet.stated.uncertainty.holdout).items():
            say(f"{section}:")
            for key, value in entries.items():
                say(f"  {flow_yaml(key)}: {flow_yaml(value)}")


@contextmanager
def _trial_bar() -> Iterator[Callable[[], None]]:
    """A bar that counts the arrangements, in a terminal and once the search has taken a moment."""
    started, tried = time.monotonic(), count(1)
    with late_bar() as show:

        def advance() -> None:
            description = f"Tried {next(tried):,} arrangements"
            if time.monotonic() - started > _QUIET_SECONDS:
                show(description=description)

        yield advance
