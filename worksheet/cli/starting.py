"""The `init` command: a blank worksheet, one for some run data, or an example."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from worksheet.cli.common import (
    FILE,
    is_worksheet,
    print_findings,
    print_json,
    progress_bar,
    refuse_existing,
    reports,
    say,
    worksheet_argument,
)
from worksheet.cli.reading_flags import Keys, as_flags, reading_options, with_suggestion
from worksheet.display import listing
from worksheet.files import write_whole
from worksheet.findings import Finding, WorksheetError

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    from worksheet.starting.starting_point import StartingPoint


class _Kind(NamedTuple):
    offer: str
    next_step: str


_KINDS = {
    "best-of-n": _Kind("Best of N: see whether more attempts pay", "fill in the blanks, then worksheet plan"),
    "quotes": _Kind("Compare quotes from vendors", "put in your own quotes, then worksheet compare"),
}


class _FromTakesMany(click.Command):
    """click gives an option one value, and `--from logs/*.eval` brings many."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            more = spread[-2:-1] == ["--from"] and not word.startswith("-") and not is_worksheet(Path(word))
            spread += ["--from", word] if more else [word]
        return super().parse_args(ctx, spread)


def _examples_folder() -> "Traversable":
    from importlib.resources import files

    return files("worksheet.examples")


def _examples() -> list[str]:
    return sorted(
        each.name for each in _examples_folder().iterdir() if each.joinpath("worksheet.yaml").is_file()
    )


@click.command(cls=_FromTakesMany)
@worksheet_argument
@click.option(
    "--from", "runs", multiple=True, type=FILE, metavar="RUNS...", help="Fill in what this run data shows."
)
@click.option("--list-prices", is_flag=True, help="With --from, price token counts at today's list prices.")
@click.option("--quotes", is_flag=True, help="Start a comparison of vendors' quotes, in place of best of N.")
@click.option(
    "--example",
    metavar="NAME",
    help="Copy a made-up example and its data: cb-208, confident-tone, help-desk, lenient-judge, routing, "
    "support-replies or vendors.",
)
@reading_options
@reports
def init(
    file: Path,
    runs: tuple[Path, ...],
    list_prices: bool,
    quotes: bool,
    example: str | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Write a commented worksheet. Never overwrites.

    \b
    worksheet init
    worksheet init --quotes --from pilot.xlsx
    worksheet init --from logs/ --list-prices
    worksheet init --example cb-208
    """
    has_runs = bool(runs or "sources" in reading)
    if example and (quotes or has_runs):
        raise click.UsageError("--example goes with neither --from nor --quotes.")
    if not has_runs and (reading or list_prices):
        raise click.UsageError("The options for reading run data need --from.")
    if example and example not in _examples():
        raise click.BadParameter(f"Choose {listing(_examples(), 9, 'or')}.", param_hint="--example")
    refuse_existing(file)
    findings: list[Finding] = []
    can_ask = bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() and not as_json)
    if example:
        written = _example_files(example, file)
        then = f"worksheet render {file} -o page.pdf"
    elif has_runs:
        from worksheet.starting.starter import worksheet_for

        start = _from_runs(runs, file.parent, list_prices, reading, can_ask=can_ask)
        written, findings = {file: worksheet_for(start, quotes=quotes).encode()}, start.findings
        for sentence in start.not_compared:
            say(f"{sentence} A comment under `arms` says how to bring it in.", err=True)
        then = f"worksheet compute {file}, and fill in the blanks to sign it off"
        if quotes:
            then = f"{_KINDS['quotes'].next_step} {file}"
    else:
        from worksheet.starting.starter import blank_worksheet

        kind = "quotes" if quotes else _kind(can_ask=can_ask)
        written = {file: blank_worksheet(kind, _interview(kind) if can_ask else {}).encode()}
        then = f"{_KINDS[kind].next_step} {file}"
    for path, content in written.items():
        write_whole(path, content, make_folder=True)
    if as_json:
        print_json({"version": 1, "written": list(written), "findings": findings})
    else:
        print_findings(findings)
        say(f"Wrote {listing(map(str, written))}. Next: {then}", err=True)


def _from_runs(
    runs: tuple[Path, ...], folder: Path, list_prices: bool, reading: Keys, *, can_ask: bool
) -> "StartingPoint":
    """What the data shows of the worksheet. In a terminal, each doubt becomes a question."""
    from worksheet.api.reading import starting_point_for

    while True:
        try:
            with progress_bar() as progress:
                return starting_point_for(runs, folder, list_prices=list_prices, progress=progress, **reading)
        except WorksheetError as error:
            doubt = next((found for found in error.findings if found.suggested), None)
            answered = _answered(doubt, reading) if doubt and can_ask else reading
            if answered == reading:
                raise
            reading = click.get_current_context().meta["reading"] = answered


def _answered(doubt: Finding, reading: Keys) -> Keys:
    say(f"{doubt.file}: {doubt.cause}" if doubt.file else doubt.cause, err=True)
    say(doubt.remedy, err=True)  # it says what each choice means
    choices = [shlex.join(as_flags(with_suggestion({}, each))) for each in doubt.suggested]
    chosen = _choose("Which is right?", [*choices, "None of these"])
    if chosen == len(choices):
        return reading
    return with_suggestion(reading, doubt.suggested[chosen])


def _kind(*, can_ask: bool) -> str:
    names = list(_KINDS)
    if not can_ask:
        return names[0]
    return names[_choose("What do you want to do?", [kind.offer for kind in _KINDS.values()])]


def _choose(question: str, choices: list[str]) -> int:
    """The position of the choice that the user picks."""
    for number, choice in enumerate(choices, 1):
        say(f"  {number}. {choice}", err=True)
    picked = click.prompt(question, type=click.IntRange(1, len(choices)), prompt_suffix=" ", err=True)
    return int(picked) - 1


def _example_files(name: str, file: Path) -> dict[Path, bytes]:
    folder = _examples_folder() / name
    data = {
        file.parent / each.name: each.read_bytes() for each in folder.iterdir() if each.name.endswith(".csv")
    }
    for path, content in data.items():
        if not path.is_file() or path.read_bytes() != content:
            refuse_existing(path)
    # The first line points an editor at the schema's place in the source tree.
    return data | {file: (folder / "worksheet.yaml").read_bytes().partition(b"\n")[2]}


def _interview(kind: str) -> dict[str, str]:
    from worksheet.schema.loading import parse
    from worksheet.starting.starter import QUESTIONS, blank_worksheet

    say("A few questions. Press Enter to leave one for later.", err=True)
    answers: dict[str, str] = {}
    for key, question in QUESTIONS[kind].items():
        while answer := click.prompt(
            question, default="", prompt_suffix=" ", show_default=False, err=True
        ).strip():
            try:
                parse(blank_worksheet(kind, answers | {key: answer}))
            except WorksheetError as error:
                say(error.findings[0].message, err=True)
            else:
                answers[key] = answer
                break
    return answers
