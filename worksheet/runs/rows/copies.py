"""A file whose rows are all in another file is a copy, and is not counted twice."""

from collections import defaultdict
from pathlib import PurePath

import numpy as np

from worksheet.findings import finding
from worksheet.runs.asking import to_add
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.columns import AMOUNTS
from worksheet.runs.rows.groups import ATTEMPT, Codes, combined, first_of_each
from worksheet.runs.table import Table
from worksheet.schema.source import RunSource

# Two honest runs of a few tasks may well have the same verdicts.
_FEW_ROWS = 10


def without_copies(batches: list[Batch], source: RunSource) -> list[Batch]:
    """The batches that are no copy of another. Each copy stops sign-off until the user says so too."""
    alike: dict[frozenset[str], list[Batch]] = defaultdict(list)
    for batch in batches:
        if _would_count_twice(batch, source):
            alike[frozenset(batch.columns)].append(batch)
    copies = [pair for group in alike.values() if len(group) > 1 for pair in _copies(group, source)]
    copied = {id(copy) for copy, _ in copies}
    kept = [batch for batch in batches if id(batch) not in copied]
    for copy, original in copies:
        file = copy.files[0]
        name = PurePath(original.files[0].place).name
        cause = f"Every row of this file is also in {quoted(name)}, and is counted once."
        readings = [{"ignore": [file.place]}]
        remedy = f"If they are different work, tell them apart with an `attempt` or `system` column. {to_add(readings)}"
        kept[-1] = kept[-1].noting(
            finding("unaccounted", cause, file.place, remedy=remedy, suggested=readings)
        )
    return kept


def _would_count_twice(batch: Batch, source: RunSource) -> bool:
    """Attempts that name no system are never pooled across files, so copies of them are stopped anyway."""
    if not batch.is_plain_table or batch.repeated:
        return False
    has_candidates = Table([batch], source).candidates.any() and source.rows != "calls" and not source.join
    if not has_candidates:
        return True
    is_named = "system" in batch.columns or "system" in source.fill or "model" in batch.columns
    is_telling = len(batch) >= _FEW_ROWS or any(name in batch.columns for name in AMOUNTS)
    return is_named and is_telling


def _copies(batches: list[Batch], source: RunSource) -> list[tuple[Batch, Batch]]:
    """Each copy with its original, which is the longer file, or else the one with the shorter name."""
    batches = sorted(batches, key=lambda batch: (-len(batch), len(batch.files[0].place)))
    table = Table(batches, source)
    owners = np.repeat(np.arange(len(batches)), [len(batch) for batch in batches])
    rows: Codes = np.zeros(len(table), np.int64)
    for name in sorted(batches[0].columns, key=lambda name: name not in ATTEMPT):
        rows = combined([rows, _values(table, name)])
        originals = owners[first_of_each(rows)][rows]
        if (originals == owners).all():
            return []
    copies = []
    for index, (batch, start, end) in enumerate(table.spans()):
        first = originals[start]
        is_copy = first != index and np.isin(rows[start:end], rows[owners == first]).all()
        if is_copy and batch.files[0].place != batches[first].files[0].place:
            copies.append((batch, batches[first]))
    return copies


def _values(table: Table, name: str) -> Codes:
    """Saved again, `0.50` may be `0.5`, and `yes` may be `TRUE`."""
    if name in ATTEMPT or not table.is_numeric(name):
        return table.labels(name).codes
    return np.unique(table.parsed(name).values, return_inverse=True)[1]
