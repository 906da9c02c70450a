"""What an offer's lines count on each row of run data."""

import numpy as np

from worksheet.runs import Table, column_name
from worksheet.schema.offer import Line
from worksheet.schema.source import Where
from worksheet.stats.arrays import Floats

# How a vendor's export says that it calls a task resolved, in order of preference.
_RESOLVED: Where = {
    "vendor_resolved": ["1"],
    "vendor_outcome": ["resolved"],
    "resolved": ["1"],
    "outcome": ["resolved"],
}


def row_units(line: Line, table: Table) -> Floats:
    """Each row's units on a line that counts rows; NaN where a cell that it needs is blank."""
    units: Floats
    if line.each == "resolution":
        share = line.billed.share if line.billed else 1.0
        units = np.where(table.rows_labelled("stage", "generate"), share, 0.0)
    elif line.meter:
        units = table.numbers(line.meter)
    else:
        units = np.ones(len(table))
    if line.step:
        units = np.ceil((units / float(line.step)).round(9)) * float(line.step)
    where = rows_billed(line, table)
    if not where:
        return units
    matched = table.matches(where)
    if line.each == "resolution":
        matched = np.where(units == 0, 0.0, matched)
    return np.where(matched == 0, 0.0, units * matched)


def rows_billed(line: Line, table: Table) -> Where:
    """The line's `where`. A price per resolution that gives none takes the vendor's word from a usual column."""
    if line.each != "resolution" or line.where or line.billed:
        return line.where
    return next(iter(ways_to_resolve(table)), {"vendor_outcome": _RESOLVED["vendor_outcome"]})


def ways_to_resolve(table: Table) -> list[Where]:
    """The usual columns that this table has for the vendor's word. Our own verdict is not one of them."""
    present = [name for name in _RESOLVED if table.has(name)]
    vendors = [name for name in present if name.startswith("vendor_")]
    vendors = vendors or [name for name in table.columns if _is_the_vendors_word(name, table)]
    columns = vendors or [name for name in present if not is_our_verdict(name, table)]
    return [{name: _RESOLVED.get(name, ["resolved"])} for name in columns]


def _is_the_vendors_word(column: str, table: Table) -> bool:
    """Whether it is a column such as `vendor_status` that says `resolved` somewhere."""
    return column.startswith("vendor_") and bool((table.matches({column: ["resolved"]}) == 1).any())


def is_our_verdict(column: str, table: Table) -> bool:
    """Whether `passed` was read from this column."""
    if [column_name(name) for name in table.source.pass_when] == [column]:
        return True
    return any(column in batch.origins.get("passed", ()) for batch in table.batches)


def blank_column(line: Line, table: Table, row: int) -> str:
    """Which cell left this row's units unknown."""
    for column, wanted in rows_billed(line, table).items():
        if np.isnan(table.matches({column: wanted})[row]):
            return column
    if line.meter == "uncached_tokens":
        return "input_tokens"
    return str(line.meter)
