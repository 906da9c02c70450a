"""Commands for sign-off: validate, render and verify."""

import sys
from pathlib import Path
from typing import Any

import click

import worksheet
from worksheet.cli.common import (
    FILE,
    force_option,
    open_worksheet,
    paper_option,
    print_findings,
    print_json,
    progress_bar,
    reports,
    say,
    worksheet_argument,
)
from worksheet.cli.overlapping import start_typesetter_for
from worksheet.cli.what_if import what_if_options
from worksheet.display import plural

_ATTACHMENTS = ["evidence.json", "result.json", "worksheet.yaml"]
_FORMS_WITH_EVIDENCE = (".pdf", ".html", ".htm")
_CONCLUSIONS = {
    "verified": (0, "follows from this worksheet and run data."),
    "differs": (1, "does not follow from this worksheet and run data."),
    "not-reproduced": (
        3,
        "is not verified: its inputs and main figures agree, but it cannot be reproduced here.",
    ),
}


@click.command()
@worksheet_argument
@reports
def validate(file: Path, as_json: bool) -> None:
    """List what stops a worksheet from being signed; exit 1 if anything does."""
    sheet = open_worksheet(file)
    with progress_bar() as progress:
        result = worksheet.evaluate(sheet, progress=progress)
    if as_json:
        print_json(result)
    else:
        print_findings(result.findings)
        blockers = sum(found.level == "blocker" for found in result.findings)
        if blockers:
            say(f"Not ready to sign: {plural(blockers, 'blocker')}.")
        else:
            say("Ready to sign.")
    sys.exit(result.draft)


@click.command()
@worksheet_argument
@click.option(
    "-o",
    "--output",
    type=FILE,
    help="A page (.pdf, .html, .md) or a workbook (.xlsx).  [default: FILE as .pdf]",
)
@click.option(
    "--page",
    type=click.Choice(["sign-off", "plan", "offers"], case_sensitive=False),
    help="Which page.  [default: sign-off, or plan while there is no run data]",
)
@what_if_options
@paper_option
@force_option
@reports
def render(
    file: Path,
    output: Path | None,
    page: Any,
    volume: int | None,
    failure_cost: str | None,
    paper: Any,
    force: bool,
    as_json: bool,
) -> None:
    """Write the one page to sign.

    \b
    worksheet render worksheet.yaml -o page.pdf
    worksheet render worksheet.yaml -o deal.xlsx
    worksheet render worksheet.yaml -o offers.html --page offers
    """
    output = output or file.with_suffix(".pdf")
    start_typesetter_for(output)
    sheet = open_worksheet(file)
    with progress_bar() as progress:
        shown = worksheet.render(
            sheet,
            output,
            page=page,
            paper=paper,
            force=force,
            volume=volume,
            failure_cost=failure_cost,
            progress=progress,
        )
    attachments = _ATTACHMENTS if output.suffix.lower() in _FORMS_WITH_EVIDENCE else []
    if as_json:
        print_json(shown.model_dump(mode="json") | {"output": str(output), "attachments": attachments})
        return
    findings = [found for found in shown.findings if page != "offers" or found.code != "incomplete"]
    print_findings(findings)
    is_draft = bool(shown.sheet.what_if) or any(found.level == "blocker" for found in findings)
    if page != "offers" and is_draft:
        say(f"Wrote {output}, a draft with no signature lines.", err=True)
    else:
        say(f"Wrote {output}.", err=True)
    if attachments:
        say(
            "Its attachments hold the worksheet's values, with the prices that were used; the whole result; "
            "and the data files' names and hashes.",
            err=True,
        )


@click.command()
@click.argument("page", type=FILE)
@click.argument("file", type=FILE, required=False)
@click.option("--pilot", type=FILE, metavar="RUNS", help="A plan's pilot, if it is no longer where it was.")
@reports
def verify(page: Path, file: Path | None, pilot: Path | None, as_json: bool) -> None:
    """Check that a page follows from its worksheet and run data.

    FILE defaults to the worksheet of the recorded name beside the page.

    \b
    Exit 0: all that a reader sees was checked.
    Exit 1: something differs.
    Exit 3: inputs, rates and charges agree; another release or typesetter must check the rest.
    """
    click.get_current_context().meta["folder"] = page.parent
    start_typesetter_for(page)
    sheet = open_worksheet(file) if file else None
    findings = worksheet.verify(page, sheet, pilot=pilot)
    if not findings:
        status = "verified"
    elif all(found.code == "not-reproduced" for found in findings):
        status = "not-reproduced"
    else:
        status = "differs"
    exit_code, conclusion = _CONCLUSIONS[status]
    if as_json:
        print_json({"version": 1, "verified": not findings, "status": status, "findings": findings})
    else:
        print_findings(findings)
        say(f"{page} {conclusion}")
    sys.exit(exit_code)
