"""From the `runs:` keys to the one checked table. Every reader's rows take the same steps, in this order."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from worksheet.runs.checks import check_cells, check_currency, check_tasks
from worksheet.runs.columns import column_name
from worksheet.runs.gathering import Gatherer, Progress
from worksheet.runs.in_use import NOTHING, InUse
from worksheet.runs.naming import completed
from worksheet.runs.naming.audits import with_only_an_audit
from worksheet.runs.naming.tasks import with_task
from worksheet.runs.rows.calls import with_calls
from worksheet.runs.rows.copies import without_copies
from worksheet.runs.rows.crossing import with_crossings
from worksheet.runs.rows.filtering import filtered
from worksheet.runs.rows.groups import ATTEMPT
from worksheet.runs.rows.identity import with_identity_checked
from worksheet.runs.rows.joining import is_audit, is_graded, joined
from worksheet.runs.rows.rules import with_abstentions, with_grading, with_pass_rule, without_stray_grading
from worksheet.runs.rows.tallies import with_tallies_noted
from worksheet.runs.rows.together import together
from worksheet.runs.table import Table
from worksheet.schema.source import Join, RunSource

if TYPE_CHECKING:
    import pandas as pd


def read_runs(
    source: RunSource,
    folder: Path,
    *,
    progress: Progress | None = None,
    frames: "Mapping[str, pd.DataFrame] | None" = None,
    in_use: InUse = NOTHING,
) -> Table:
    """Read everything that `source` names. A path that is a key of `frames` stands for that DataFrame."""
    gatherer = Gatherer(folder, frames or {}, in_use, progress)
    table = together([_read_part(part, gatherer, in_use) for part in source.parts], source)
    table.cost_currency = check_currency(table)
    return table


def table_from_frame(
    frame: "pd.DataFrame", source: RunSource | None = None, folder: Path = Path(), in_use: InUse = NOTHING
) -> Table:
    """A DataFrame in place of the source's own files. What it joins is still read from `folder`."""
    paths = ["DataFrame"]
    source = source.at(paths) if source else RunSource(path=paths)
    return read_runs(source, folder, frames={paths[0]: frame}, in_use=in_use)


def _read_part(source: RunSource, gatherer: Gatherer, in_use: InUse) -> Table:
    table = Table(without_copies(gatherer.runs(source), source), source)
    audits = []
    for join in source.join:
        other = _joined_table(join, gatherer, is_graded=is_graded(table))
        if is_audit(table, other):
            audits.append((other, join))
        else:
            table = joined(_with_task_for(join, table), other, join, in_use)
    if source.join:
        table = Table([completed(batch, source, in_use) for batch in table.batches], source)
    unfiltered = without_stray_grading(with_grading(_numbered(table)))
    table = filtered(unfiltered, source.where)
    if source.rows == "calls":
        check_tasks(table)
        table = with_calls(table, in_use)
    table = with_abstentions(with_pass_rule(table), as_typed=table)
    check_cells(table)
    table = with_identity_checked(_numbered(with_crossings(table, in_use)))
    table = with_tallies_noted(table, in_use)
    # People saw the answers as the finished table names them, so their verdicts are matched last.
    for other, join in audits:
        table = joined(table, other, join, in_use, unfiltered)
        check_cells(table)
    return table


def _numbered(table: Table) -> Table:
    """With the attempts of traces numbered. Any other table is kept, with what it has worked out."""
    batches = [batch.numbered() for batch in table.batches]
    if all(new is old for new, old in zip(batches, table.batches, strict=True)):
        return table
    return table.of_batches(batches, changed=(*ATTEMPT, "segment", "cluster"))


def _joined_table(join: Join, gatherer: Gatherer, *, is_graded: bool) -> Table:
    source = join.as_source()
    batches = gatherer.joined(source)
    if is_graded:
        batches = [with_only_an_audit(batch, source) for batch in batches]
    return filtered(_with_task_for(join, Table(batches, source)), join.where)


def _with_task_for(join: Join, table: Table) -> Table:
    """The task is found before a join that matches on it. Otherwise the join may be what brings it."""
    if join.by and "task" not in map(column_name, join.by):
        return table
    return Table([with_task(batch, table.source) for batch in table.batches], table.source)
