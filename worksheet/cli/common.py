"""What the commands share: their options, and how results and bad input are reported."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from functools import cache, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import worksheet
from worksheet.cli import overlapping
from worksheet.cli.reading_flags import suggested_commands
from worksheet.display import printable
from worksheet.files import user_path
from worksheet.findings import Finding, WorksheetError, finding

if TYPE_CHECKING:
    from worksheet.schema.sheet import Sheet

Command = Callable[..., None]


class _UserPath(click.Path):
    """A shell leaves `~` as it is in quotes, after `=` and on Windows."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(user_path(value), param, ctx)


FILE = _UserPath(path_type=Path, readable=False)  # a bad path is a finding, not wrong usage
USUAL_WORKSHEET = Path("worksheet.yaml")
worksheet_argument = click.argument("file", type=FILE, default=USUAL_WORKSHEET)
force_option = click.option(
    "--force",
    is_flag=True,
    help="Replace an output even if it was signed, edited or made by another program.",
)
_LONG_READ_BYTES = 5 * 2**20
_RUN_DATA_SUFFIXES = (".csv", ".tsv", ".jsonl", ".eval", ".xlsx", ".parquet", ".gz")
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
            print_suggestions(error.findings)
            sys.exit(1)
        except MemoryError:
            print_findings(
                [finding("too-large", "This needs more memory than there is.", remedy="Use fewer rows.")]
            )
            sys.exit(1)

    return reporting


def paper_option(command: Command) -> Command:
    """Add `--paper`."""
    sizes = click.Choice(["a4", "letter"], case_sensitive=False)
    paper = click.option("--paper", type=sizes, default="a4", show_default=True, help="The page's size.")
    return paper(command)


def page_options(command: Command) -> Command:
    """Add `--output`, `--paper` and `--force`."""
    about = "Also write this as one page: .pdf, .html or .md."

    def chosen(ctx: click.Context, param: click.Parameter, output: Path | None) -> Path | None:
        if output and not ctx.resilient_parsing:
            overlapping.start_typesetter_for(output)
        return output

    output_option = click.option("-o", "--output", type=FILE, help=about, callback=chosen)
    return output_option(paper_option(force_option(command)))


def write_page(result: Any, output: Path | None, paper: Any, force: bool) -> None:
    """Write the result's page, if one was asked for."""
    if output:
        worksheet.render(result, output, paper=paper, force=force)
        say(f"Wrote {output}.", err=True)


def is_worksheet(path: Path) -> bool:
    """Whether a path is named as a worksheet is, and not as run data."""
    return path.suffix.lower() in (".yaml", ".yml")


def open_worksheet(path: Path) -> "Sheet":
    """Check the worksheet before the API is imported, so that a typo is reported at once."""
    from worksheet.schema.loading import read

    # Its findings are settled in the worksheet, so no flags are suggested.
    click.get_current_context().meta.update(folder=path.parent, reading=None)
    if path.is_dir() or path.suffix.lower() in _RUN_DATA_SUFFIXES:
        remedy = f"Write one with `worksheet init --from {path}`."
        raise WorksheetError(
            finding("schema", "This needs a worksheet, not run data.", path.name, remedy=remedy)
        )
    sheet = read(path)
    overlapping.prepare_memory_for(overlapping.named_files(sheet))
    return sheet


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line in which no user's text can act on the terminal."""
    try:
        click.secho(printable(text), err=err, **style)
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        sys.stdout = None  # or Python would try the write again on exit
        raise click.ClickException(f"The output could not be written: {error.strerror}.") from error


def print_json(data: Any) -> None:
    """Print a result, or a mapping that may hold findings, as JSON."""
    say(json.dumps(data, indent=2, default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, Finding):
        return asdict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "as_integer_ratio"):
        return float(value)
    return str(value)


def print_findings(findings: Iterable[Finding]) -> None:
    """Print findings to standard error, with paths that open from the current folder."""
    folder = click.get_current_context().meta.get("folder", Path())
    for found in findings:
        beside_worksheet = found.file and found.code != "unwritable" and (folder / found.file).exists()
        if beside_worksheet:
            found = replace(found, file=os.path.normpath(folder / str(found.file)))
        say(_wrapped(str(found)), err=True, fg=_COLOURS.get(found.level))


def print_suggestions(findings: Iterable[Finding]) -> None:
    """The commands that would settle these findings, each on a line that can be pasted."""
    commands = suggested_commands(findings)
    if len(commands) == 1:
        say("If this says what your data means, run it:", err=True)
    elif commands:
        say("Run the one that says what your data means:", err=True)
    for command in commands:
        say(f"  {command}", err=True, bold=True)


def _wrapped(text: str) -> str:
    """Text is wrapped only in a terminal, so that a log keeps one finding to a line."""
    if not sys.stderr.isatty():
        return text
    width = shutil.get_terminal_size().columns
    return textwrap.fill(text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def refuse_existing(path: Path) -> None:
    """Stop if anything is at this path. There is no `--force` for it."""
    if os.path.lexists(path):
        cause = "This file exists, and is never overwritten."
        raise WorksheetError(finding("unwritable", cause, str(path), remedy="Give another name."))


@contextmanager
def late_bar() -> Iterator[Callable[..., None]]:
    """A function that updates a bar. The bar appears at its first call, and only in a terminal."""
    with ExitStack() as stack:

        @cache
        def opened() -> Callable[..., None]:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            return partial(bar.update, bar.add_task("", total=None))

        def show(**state: Any) -> None:
            if sys.stderr.isatty():
                opened()(**state)

        yield show


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A bar for long reads."""
    with late_bar() as show:

        def advance(done: int, total: int) -> None:
            if total >= _LONG_READ_BYTES:
                show(description="Reading", completed=done, total=total)

        yield advance
