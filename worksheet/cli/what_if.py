"""The options that try another volume or failure cost."""

import click

from worksheet.cli.common import Command


def what_if_options(command: Command) -> Command:
    """Add `--volume` and `--failure-cost`."""
    volume = click.option(
        "--volume",
        metavar="N",
        callback=_whole_tasks,
        help="Try another number of tasks a month. A page is then a draft.",
    )
    failure_cost = click.option(
        "--failure-cost", metavar="AMOUNT", help="Try another cost for a failed task. A page is then a draft."
    )
    return volume(failure_cost(command))


def _whole_tasks(context: click.Context, option: click.Parameter, typed: str | None) -> int | None:
    if typed is None:
        return None
    digits = typed.replace(",", "").replace("_", "")
    if not digits.isdecimal() or len(digits) > 15 or not int(digits):
        raise click.BadParameter("Give a whole number of tasks, such as 20000.")
    return int(digits)
