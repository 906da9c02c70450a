"""The command for after signing: recheck."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import worksheet
from worksheet.cli.common import (
    FILE,
    open_worksheet,
    page_options,
    print_findings,
    print_json,
    progress_bar,
    reports,
    write_page,
)
from worksheet.cli.reading_flags import reading_options, require_runs
from worksheet.findings import Finding, WorksheetError, with_remedy

_FLAGS_THAT_HELP = {
    "missing-column": "`--column OURS=THEIRS`, `--join FILE` for verdicts, or `--where '{}'` to lift a filter",
    "join-mismatch": "`--graded sample`",
    "unscored": "`--graded sample`",
    "mixed-systems": "`--column OURS=THEIRS`",
}


@click.command()
@click.argument("page", type=FILE)
@click.argument("runs", nargs=-1, type=FILE)
@click.option(
    "--worksheet",
    "file",
    type=FILE,
    metavar="FILE",
    help="Where the signed data is, and how to read run data.  [default: the one beside the page]",
)
@click.option("--arm", metavar="NAME", help="The arm to hold the data against.  [default: the one chosen]")
@click.option("--invoice", metavar="AMOUNT", help="What the vendor billed for this data, as one whole month.")
@click.option("--month", metavar="N", help="The invoice's month of the contract, counted from 1.")
@click.option(
    "--used", multiple=True, metavar="[LINE=]UNITS", help="The contract year's usage before that month."
)
@click.option("--paid", metavar="AMOUNT", help="The contract year's earlier invoices, for a yearly minimum.")
@page_options
@reading_options
@reports
def recheck(
    page: Path,
    runs: tuple[Path, ...],
    file: Path | None,
    used: tuple[str, ...],
    output: Path | None,
    paper: str,
    force: bool,
    reading: dict[str, Any],
    as_json: bool,
    **options: Any,
) -> None:
    """Hold later run data, or an invoice, against a signed page.

    It exits 1 if success or the charge is worse, or if the invoice is more than 1% above the contract.
    With no invoice, it also exits 1 if the later data has a blocker.

    \b
    worksheet recheck page.pdf nightly/
    worksheet recheck page.pdf march.csv --graded sample --invoice 1040 -o march.pdf
    """
    require_runs(runs, reading)
    sheet = open_worksheet(file) if file else None
    # Findings are about the later data, whose paths start from here.
    click.get_current_context().meta.update(folder=Path(), reading=reading)
    with progress_bar() as progress, _keys_as_flags():
        result = worksheet.recheck(
            page, runs, worksheet=sheet, used=_usage(used), progress=progress, **options, **reading
        )
    write_page(result, output, paper, force)
    if as_json:
        print_json(result)
    else:
        from worksheet.cli.terminal import show_page
        from worksheet.present.kinds.recheck import recheck_page

        show_page(recheck_page(result.sheet.stated, result))
        print_findings(result.findings)
    sys.exit(int(result.fails))


@contextmanager
def _keys_as_flags() -> Iterator[None]:
    """A reader's remedy names keys of the worksheet, which nobody should edit once it is signed."""
    try:
        yield
    except WorksheetError as error:
        raise WorksheetError(*map(_with_flags, error.findings)) from None


def _with_flags(found: Finding) -> Finding:
    if found.suggested or found.code not in _FLAGS_THAT_HELP:
        return found
    return with_remedy(found, f"With `recheck`, keys are flags: {_FLAGS_THAT_HELP[found.code]}.")


def _usage(words: tuple[str, ...]) -> str | dict[str, str] | None:
    if not words:
        return None
    if len(words) == 1 and "=" not in words[0]:
        return words[0]
    by_line = {line.strip(): units for line, _, units in (word.rpartition("=") for word in words)}
    if "" in by_line or len(by_line) < len(words):
        raise click.BadParameter("Name each line once, as LINE=UNITS.", param_hint="--used")
    return by_line
