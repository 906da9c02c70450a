"""Commands for before there is a result: plan, import, prices and schema."""

import datetime
from pathlib import Path
from typing import Any

import click

import worksheet
from worksheet.cli.common import (
    FILE,
    force_option,
    open_worksheet,
    page_options,
    print_findings,
    print_json,
    progress_bar,
    refuse_existing,
    reports,
    say,
    worksheet_argument,
    write_page,
)
from worksheet.cli.reading_flags import reading_options, require_runs
from worksheet.display import plural
from worksheet.files import write_whole


@click.command()
@worksheet_argument
@click.option("--lock", is_flag=True, help="Record the plan, so that later changes show on the page.")
@click.option("--pilot", type=FILE, metavar="RUNS", help="A pilot's run data, to replace the assumptions.")
@click.option(
    "--table", type=FILE, metavar="FILE.csv", help="Write an empty run table with the columns needed."
)
@page_options
@reports
def plan(
    file: Path,
    lock: bool,
    pilot: Path | None,
    table: Path | None,
    output: Path | None,
    paper: str,
    force: bool,
    as_json: bool,
) -> None:
    """Say how many tasks to run, and what that will cost.

    \b
    worksheet plan worksheet.yaml --lock --table runs.csv -o plan.pdf
    """
    sheet = open_worksheet(file)
    if table:
        refuse_existing(table)
    with progress_bar() as progress:
        planned = worksheet.plan(sheet, pilot=pilot, lock=lock, progress=progress)
    write_page(planned, output, paper, force)
    if table:
        import pyarrow as pa

        from worksheet.runs import safe_csv

        write_whole(table, safe_csv(pa.table({name: pa.nulls(0) for name in planned.columns})))
    if as_json:
        print_json(planned)
        return
    from worksheet.cli.terminal import show_page
    from worksheet.present.kinds.plan import plan_page

    show_page(plan_page(planned.sheet.stated, planned))
    print_findings(planned.findings)
    if table:
        say(f"Wrote {table}.", err=True)
    if lock:
        say(f"Locked the plan in {file.with_suffix('.lock.json')}.", err=True)


@click.command("import")
@click.argument("runs", nargs=-1, type=FILE)
@click.option("-o", "--output", required=True, type=FILE, metavar="FILE.csv", help="The run table to write.")
@force_option
@reading_options
@reports
def import_runs(
    runs: tuple[Path, ...], output: Path, force: bool, reading: dict[str, Any], as_json: bool
) -> None:
    """Turn logs, traces or tables into one table with no prompts or completions."""
    require_runs(runs, reading)
    with progress_bar() as progress:
        imported = worksheet.import_runs(runs, output, force=force, progress=progress, **reading)
    if as_json:
        print_json({"version": 1, "output": output, "rows": imported.rows, "findings": imported.findings})
    else:
        print_findings(imported.findings)
        say(f"Wrote {plural(imported.rows, 'row')} to {output}.", err=True)


@click.command()
@click.argument("model")
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), help="The day whose price is wanted.  [default: today]"
)
@click.option("--batch", is_flag=True, help="The price of the provider's batch service.")
@reports
def prices(model: str, date: datetime.datetime | None, batch: bool, as_json: bool) -> None:
    """Print a model's list price, dated, as an offer to paste. Works offline.

    \b
    worksheet prices openai/gpt-5
    """
    from msgspec.structs import asdict

    from worksheet.pricing.list_prices import list_price

    price = list_price(model, date.date() if date else datetime.date.today(), batch=batch)
    if as_json:
        print_json({"version": 1, **asdict(price), "findings": []})
    else:
        say("\n".join(["offers:", *price.block()]))


@click.command()
@click.argument(
    "which",
    type=click.Choice(["worksheet", "result", "compare", "plan", "sweep", "search", "recheck"]),
    default="worksheet",
)
@reports
def schema(which: str, as_json: bool) -> None:
    """Print the JSON Schema of the worksheet, or of a command's result."""
    from importlib.resources import files

    say((files("worksheet.schemas") / f"{which}.schema.json").read_text(encoding="utf-8"), nl=False)
