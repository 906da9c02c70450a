"""The `worksheet` command."""

import click

from worksheet.cli import auditing, deciding, preparing, rechecking, signing, starting, tuning
from worksheet.version import VERSION

_JOBS = {
    "Start": [starting.init, preparing.plan],
    "Decide": [deciding.compute, deciding.compare, auditing.audit],
    "Find the cheapest arrangement": [tuning.search, tuning.sweep],
    "Sign": [signing.validate, signing.render],
    "After signing": [signing.verify, rechecking.recheck],
    "Share and look up": [preparing.import_runs, preparing.prices, preparing.schema],
}


class _GroupedByJob(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, commands in _JOBS.items():
            rows = [(str(each.name).ljust(width), each.get_short_help_str(limit=200)) for each in commands]
            with formatter.section(job):
                formatter.write_dl(rows)


@click.group(
    cls=_GroupedByJob,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[command for commands in _JOBS.values() for command in commands],
    epilog='Shell completion: eval "$(_WORKSHEET_COMPLETE=bash_source worksheet)"; also zsh_source and fish_source.',
)
@click.version_option(VERSION)
def main() -> None:
    """What does each passing answer that an LLM system really delivers cost?

    \b
    A first look at run data:  worksheet compute logs/
    A worksheet for that data: worksheet init --from logs/
    A worked example:          worksheet init --example support-replies
    The page to sign:          worksheet render worksheet.yaml -o page.pdf
    """
