"""The command that draws answers for people to check."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

import worksheet
from worksheet.cli.common import (
    FILE,
    force_option,
    open_worksheet,
    print_json,
    progress_bar,
    reports,
    say,
    worksheet_argument,
)
from worksheet.display import plural

if TYPE_CHECKING:
    from worksheet.api.auditing import AuditSample


@click.command()
@worksheet_argument
@click.option(
    "-o", "--output", required=True, type=FILE, metavar="FILE", help="The sample to write: .csv or .xlsx."
)
@click.option(
    "--size",
    type=int,
    metavar="N",
    help="Answers to draw.  [default: what the verdict asks for, else 100 for each system]",
)
@force_option
@reports
def audit(file: Path, output: Path, size: int | None, force: bool, as_json: bool) -> None:
    """Draw a sample of answers for people to check the grader on.

    \b
    worksheet audit worksheet.yaml -o sample.xlsx
    """
    sheet = open_worksheet(file)
    with progress_bar() as progress:
        sample = worksheet.audit(sheet, output, size=size, force=force, progress=progress)
    if as_json:
        counts = {"answers": sample.answers, "checked_before": sample.checked_before}
        print_json({"version": 1, "output": output, **counts, "findings": []})
        return
    say(f"Wrote {plural(sample.answers, 'answer')} to {output}.", err=True)
    say(_how_to_return(sample, Path(os.path.relpath(output, sheet.folder)).as_posix()), err=True)


def _how_to_return(sample: "AuditSample", path: str) -> str:
    typed = json.dumps(path, ensure_ascii=False)
    steps = "Have people fill in `audited` with yes or no, from the top. Then add the file"
    if sample.tables:
        where = json.dumps(sample.tables[0], ensure_ascii=False)
        return (
            f"{steps} under each `runs:`, with that source's value of `data`:\n"
            f"  join: {{path: {typed}, where: {{data: {where}}}}}"
        )
    if sample.checked_before:
        return f"{steps} under `runs:`, beside any that is joined already:\n  join: [{typed}]"
    return f"{steps} under `runs:`, beside its `path`:\n  join: {typed}"
