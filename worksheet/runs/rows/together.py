"""Several sources, each read with its own keys, as one table."""

from pathlib import PurePath

import numpy as np

from worksheet.display import listing
from worksheet.records import replace
from worksheet.runs.batch import quoted
from worksheet.runs.cells import Cells, from_labels, from_numbers, repeated
from worksheet.runs.checks import check_currency
from worksheet.runs.columns import AMOUNTS, FLAGS, POSITIONS, column_name
from worksheet.runs.rows.groups import ATTEMPT, groups_of, values_in_each
from worksheet.runs.table import Table
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource


def together(parts: list[Table], source: RunSource) -> Table:
    """The parts' rows in one table. Parts that answer the same tasks and name no system are a system each."""
    if not source.sources:
        return parts[0]
    parts = [_settled(part) for part in parts]
    table = _as_one(parts)
    nameless = [part for part in parts if not part.systems and part.candidates.any()]
    if not nameless or not (table.systems or _share_attempts(table, parts)):
        return table
    names = _names([part.source.path[0] for part in nameless])
    for part, name in zip(nameless, names, strict=True):
        parts[parts.index(part)] = part.with_columns({"system": repeated(name, len(part))})
    text = f"A source that names no system is one, called after its file: {listing(map(quoted, names), most=12)}."
    return _as_one(parts).noting(ReadAs(key="sources", text=text))


def _settled(part: Table) -> Table:
    """With `fill` and `pass_at` written into the cells, as they hold for this part alone."""
    columns: dict[str, Cells] = {}
    for name in (*map(column_name, part.source.fill), "passed"):
        if name in (*AMOUNTS, *POSITIONS, *FLAGS):
            columns[name] = from_numbers(part.numbers(name))
        else:
            columns[name] = from_labels(*part.labels(name))
    if currency := check_currency(part):
        columns["currency"] = repeated(currency, len(part))
    return part.with_columns(columns)


def _as_one(parts: list[Table]) -> Table:
    # What was guessed for one source's header would not hold as a key for all.
    batches = [replace(batch, guessed={}) for part in parts for batch in part.batches]
    return Table(batches, RunSource.model_construct())


def _share_attempts(table: Table, parts: list[Table]) -> bool:
    rows = np.flatnonzero(table.candidates)
    part_of_row = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    is_numbered = all(part.has("attempt") or part.has("repeat") for part in parts if part.candidates.any())
    groups = groups_of(table, ATTEMPT if is_numbered else ["task"], rows)
    return bool((values_in_each(groups, part_of_row[rows]) > 1).any())


def _names(paths: list[str]) -> list[str]:
    """The files' names without their endings or, if that leaves two alike, their places in the list too."""
    stems = [path.partition("#")[2] or PurePath(path.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    return [f"{stem} {position}" for position, stem in enumerate(stems, 1)]
