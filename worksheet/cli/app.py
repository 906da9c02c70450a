"""The `worksheet` command."""

from importlib import import_module

import click

from worksheet.version import VERSION

# Each job's commands, with the module and function of each. Only the one that is run is loaded.
_JOBS = {
    "Start": {"init": "starting.init", "plan": "preparing.plan"},
    "Decide": {"compute": "deciding.compute", "compare": "deciding.compare", "audit": "auditing.audit"},
    "Find the cheapest arrangement": {"search": "tuning.search", "sweep": "tuning.sweep"},
    "Sign": {"validate": "signing.validate", "render": "signing.render"},
    "After signing": {"verify": "signing.verify", "recheck": "rechecking.recheck"},
    "Share and look up": {
        "import": "preparing.import_runs",
        "prices": "preparing.prices",
        "schema": "preparing.schema",
    },
}
_PLACES = {name: place for commands in _JOBS.values() for name, place in commands.items()}


def _loaded(name: str) -> click.Command:
    module, function = _PLACES[name].split(".")
    command: click.Command = getattr(import_module(f"worksheet.cli.{module}"), function)
    return command


class _GroupedByJob(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _PLACES:
            return _loaded(cmd_name)
        self.commands = {name: _loaded(name) for name in _PLACES}  # click suggests the nearest of these
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _PLACES))
        for job, names in _JOBS.items():
            rows = [(name.ljust(width), _loaded(name).get_short_help_str(limit=200)) for name in names]
            with formatter.section(job):
                formatter.write_dl(rows)


@click.group(
    cls=_GroupedByJob,
    context_settings={"help_option_names": ["-h", "--help"]},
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
