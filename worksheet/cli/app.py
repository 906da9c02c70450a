"""The `worksheet` command."""

import click

from worksheet.cli import auditing, deciding, preparing, rechecking, signing, starting, tuning
from worksheet.version import VERSION


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        starting.init,
        preparing.plan,
        deciding.compute,
        auditing.audit,
        tuning.sweep,
        tuning.search,
        deciding.compare,
        signing.validate,
        signing.render,
        signing.verify,
        rechecking.recheck,
        preparing.import_runs,
        preparing.prices,
        preparing.schema,
    ],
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
