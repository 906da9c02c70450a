"""What the commands share: their options, and how results and bad input are reported."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import worksheet
from worksheet.display import printable
from worksheet.findings import Finding, WorksheetError, finding

if TYPE_CHECKING:
    from worksheet.schema.sheet import Sheet

Command = Callable[..., None]
FILE = click.Path(path_type=Path, readable=False)  # a bad path is a finding, not wrong usage
worksheet_argument = click.argument("file", type=FILE, default="worksheet.yaml")
force_option = click.option(
    "--force", is_flag=True, help="Replace an output even if it was signed, edited or not written by us."
)
_LONG_READ_BYTES = 5 * 2**20
_COLOURS = {"error": "red", "blocker": "yellow"}


def reports(command: Command) -> Command:
    """Add `--json`, and turn bad input into findings and exit 1."""

    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @wraps(command)
    def reporting(as_json: bool, **options: Any) -> None:
        try:
            command(as_json=as_json, **options)
        except WorksheetError as error:
            if as_json:
                print_json({"version": 1, "findings": error.findings})
            print_findings(error.findings)
            sys.exit(1)
        except MemoryError:
            print_findings([finding("too-large", "This needs more memory than there is. Use fewer rows.")])
            sys.exit(1)

    return reporting


def reading_options(command: Command) -> Command:
    """The keys of `runs:`, for run files that are named on the command line."""

    @click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="OURS=THEIRS",
        help="Rename a column, as in task=question.",
    )
    @click.option("--pass-at", metavar="SCORE", help="A numeric `passed` of at least this is a pass.")
    @click.option("--scorer", metavar="NAME", help="Which scorer or filter, where a log has several.")
    @click.option("--format", metavar="NAME", help="The format, if it is not recognised.")
    @wraps(command)
    def gathering(columns: tuple[str, ...], **options: Any) -> None:
        if not all("=" in pair for pair in columns):
            raise click.BadParameter("Write it as OURS=THEIRS, such as task=question.", param_hint="--column")
        reading = {key: options.pop(key) for key in ("pass_at", "scorer", "format")}
        reading["columns"] = dict(pair.split("=", 1) for pair in columns)
        command(reading={key: value for key, value in reading.items() if value}, **options)

    return gathering


def paper_option(command: Command) -> Command:
    sizes = click.Choice(["a4", "letter"], case_sensitive=False)
    return click.option("--paper", type=sizes, default="a4", show_default=True, help="The page's size.")(
        command
    )


def page_options(command: Command) -> Command:
    about = "Also write this as one page: .pdf, .html or .md."
    return click.option("-o", "--output", type=FILE, help=about)(paper_option(force_option(command)))


def write_page(result: Any, output: Path | None, paper: Any, force: bool) -> None:
    if output:
        worksheet.render(result, output, paper=paper, force=force)
        say(f"Wrote {output}.", err=True)


def is_worksheet(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def open_worksheet(path: Path) -> "Sheet":
    """Check the worksheet before the API is imported, so that a typo is reported at once."""
    from worksheet.schema.loading import read

    click.get_current_context().meta["folder"] = path.parent
    if path.is_dir() or path.suffix.lower() in (
        ".csv",
        ".tsv",
        ".jsonl",
        ".eval",
        ".xlsx",
        ".parquet",
        ".gz",
    ):
        message = f"This needs a worksheet, not run data. Write one with `worksheet init --from {path}`."
        raise WorksheetError(finding("schema", message, path.name))
    return read(path)


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    try:
        click.secho(printable(text), err=err, **style)
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        sys.stdout = None  # or Python would try the write again on exit
        raise click.ClickException(f"The output could not be written: {error.strerror}.") from error


def print_json(data: Any) -> None:
    plain = data.model_dump(mode="json") if hasattr(data, "model_dump") else data
    say(
        json.dumps(
            plain,
            indent=2,
            default=lambda value: asdict(value) if isinstance(value, Finding) else _plain(value),
        )
    )


def _plain(value: Any) -> Any:
    return float(value) if hasattr(value, "as_integer_ratio") else str(value)


def print_findings(findings: Iterable[Finding]) -> None:
    """To standard error, with paths that open from the current folder."""
    folder = click.get_current_context().meta.get("folder", Path())
    for found in findings:
        beside_worksheet = found.file and found.code != "unwritable" and (folder / found.file).exists()
        placed = (
            replace(found, file=os.path.normpath(folder / str(found.file))) if beside_worksheet else found
        )
        say(_wrapped(str(placed)), err=True, fg=_COLOURS.get(found.level))


def _wrapped(text: str) -> str:
    """Only in a terminal: a log keeps one finding to a line."""
    if not sys.stderr.isatty():
        return text
    width = shutil.get_terminal_size().columns
    return textwrap.fill(text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise WorksheetError(
            finding("unwritable", "This file exists, and is never overwritten. Give another name.", str(path))
        )


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A bar for long reads, in a terminal only."""
    if not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as stack:
        bars: list[Any] = []

        def show(done: int, total: int) -> None:
            if not bars and total >= _LONG_READ_BYTES:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bars.append((bar, bar.add_task("Reading")))
            for bar, task in bars:
                bar.update(task, completed=done, total=total)

        yield show
