"""Commands that give figures: compute and compare."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import worksheet
from worksheet.cli import overlapping
from worksheet.cli.common import (
    FILE,
    USUAL_WORKSHEET,
    force_option,
    is_worksheet,
    open_worksheet,
    page_options,
    print_findings,
    print_json,
    print_suggestions,
    progress_bar,
    reports,
    say,
    worksheet_argument,
    write_page,
)
from worksheet.cli.reading_flags import Keys, as_flags, reading_options, require_runs
from worksheet.cli.what_if import what_if_options
from worksheet.display import listing, plural

if TYPE_CHECKING:
    from worksheet.results.evaluation import Evaluation
    from worksheet.runs.sources import Progress
    from worksheet.schema.result import Result
    from worksheet.schema.sheet import Sheet


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("--tasks", type=FILE, metavar="FILE", help="Also write the per-task rows: .csv or .xlsx.")
@what_if_options
@force_option
@reading_options
@reports
def compute(
    files: tuple[Path, ...],
    tasks: Path | None,
    volume: int | None,
    failure_cost: str | None,
    force: bool,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Give a worksheet's figures and verdict, or a quick look at run data.

    \b
    worksheet compute worksheet.yaml
    worksheet compute logs/ runs.csv
    """
    if not (files or reading) and USUAL_WORKSHEET.is_file():
        files = (USUAL_WORKSHEET,)
    require_runs(files, reading)
    sheet = None
    if any(map(is_worksheet, files)):
        if len(files) > 1 or reading:
            raise click.UsageError("Give a worksheet alone. Its `runs` says what to read, and how.")
        sheet = open_worksheet(files[0])
    elif volume is not None or failure_cost is not None:
        raise click.UsageError(
            "`--volume` and `--failure-cost` need a worksheet. Start one with `worksheet init`."
        )
    else:
        overlapping.prepare_memory_for(files)
    with progress_bar() as progress:
        if sheet:
            result = _evaluated(sheet, volume, failure_cost, progress)
        else:
            result = worksheet.quick_look(files, progress=progress, **reading)
    if tasks:
        from worksheet.api.task_lists import write_tasks

        write_tasks(result, tasks, force=force)
    if as_json:
        print_json(result)
        return
    from worksheet.cli.terminal import show_page
    from worksheet.present.kinds.signoff import sign_off_page

    if sheet:
        show_page(sign_off_page(result.sheet.stated, result))
        print_findings(result.findings)
        return
    say(_how_it_was_read(result), err=True, dim=True)
    figures = result.model_copy(update={"read_as": []})  # that has just been said
    show_page(sign_off_page(result.sheet.stated, figures))
    print_findings(result.findings)
    print_suggestions(result.findings)
    say(f"For a verdict and a page: {_init_command(files, reading, result)}", err=True, dim=True)


def _evaluated(
    sheet: "Sheet", volume: int | None, failure_cost: str | None, progress: "Progress"
) -> "Evaluation":
    """`worksheet.evaluate`, with its later stages loaded while Arrow is busy with the files."""
    from worksheet.api.opening import reader_for, trying

    reader = trying(reader_for(sheet, None, progress), volume, failure_cost)
    overlapping.load_later_stages_beside(overlapping.named_files(sheet))
    reader.read_ahead()
    from worksheet.api.evaluating import evaluated_from

    return evaluated_from(reader)


def _how_it_was_read(result: "Result") -> str:
    files = [file for file in result.data if file.rows]
    rows = plural(sum(file.rows for file in files), "row")
    place = files[0].name if len(files) == 1 else plural(len(files), "file")
    formats = listing(dict.fromkeys(file.format for file in files))
    return " ".join([f"Read {rows} from {place} ({formats}).", *(choice.text for choice in result.read_as)])


def _init_command(files: tuple[Path, ...], reading: Keys, result: "Result") -> str:
    words = ["worksheet", "init"]
    if files:
        words += ["--from", *map(str, files)]
    words += as_flags(reading)
    if any(arm.charge is None and arm.usage.input_tokens for arm in result.arms.values()):
        words.append("--list-prices")
    return shlex.join(words)


@click.command()
@worksheet_argument
@what_if_options
@page_options
@reports
def compare(
    file: Path,
    volume: int | None,
    failure_cost: str | None,
    output: Path | None,
    paper: str,
    force: bool,
    as_json: bool,
) -> None:
    """Rank vendors' offers, with their bills and break-even points.

    Here the output may also be a workbook, ending in .xlsx.

    \b
    worksheet compare worksheet.yaml --volume 20000 -o offers.pdf
    worksheet compare worksheet.yaml -o deal.xlsx
    """
    sheet = open_worksheet(file)
    with progress_bar() as progress:
        ranking = worksheet.compare(sheet, volume=volume, failure_cost=failure_cost, progress=progress)
    write_page(ranking, output, paper, force)
    if as_json:
        print_json(ranking)
        return
    from worksheet.cli.terminal import show_page
    from worksheet.present.kinds.offers import offers_page

    show_page(offers_page(ranking.sheet.stated, ranking))
    print_findings(found for found in ranking.findings if found.code != "incomplete")
