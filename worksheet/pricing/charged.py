"""The rows that an arm pays for, as the checks on an offer read them."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from worksheet.findings import Finding
from worksheet.runs import Table, column_name
from worksheet.schema.offer import Line
from worksheet.stats.arrays import Bools, Floats, Ints

# Between them, these count each token once.
TOKEN_KINDS = ("uncached_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
TOKEN_METERS = (*TOKEN_KINDS, "input_tokens", "total_tokens")


class ChargedRows(Struct, frozen=True):
    """Every array has one value for each of `rows`."""

    table: Table
    rows: Ints

    def numbers(self, column: str) -> Floats:
        """A column's values; NaN for a blank."""
        return self.table.numbers(column)[self.rows]

    def marked(self, of_table: Bools) -> Bools:
        """A mark on the table's rows, for these. Most marks are on every row or on none."""
        if of_table.all() or not of_table.any():
            return np.full(len(self.rows), of_table[0])
        return of_table.take(self.rows)

    def using(self, column: str) -> Bools:
        """The rows that used some of what this column counts."""
        if not self.table.has(column):
            return np.zeros(len(self.rows), bool)
        return self.marked(self.table.numbers(column) > 0)

    def labelled(self, column: str, *labels: str) -> Bools:
        """The rows that have one of these labels."""
        return self.marked(self.table.rows_labelled(column, *labels))

    def picked_by(self, lines: Iterable[Line]) -> Bools:
        """The rows that the `where` of any of these lines picks, or might if a blank were filled in."""
        picked = np.zeros(len(self.rows), bool)
        for line in lines:
            if not line.where:
                return np.ones(len(self.rows), bool)
            picked |= (self.table.matches(line.where) != 0)[self.rows]
        return picked

    def labels(self, column: str, chosen: Bools) -> list[str]:
        """The distinct labels of the chosen rows."""
        return self.table.labels_among(column, self.rows[chosen])

    def finding(self, code: str, cause: str, chosen: Bools, remedy: str) -> Finding:
        """A finding at the first of the chosen rows."""
        return self.table.finding(code, cause, int(self.rows[chosen].min()), remedy)


def meter_of(line: Line) -> str:
    """The column that a line sums, as the table names it; empty if it counts rows."""
    return column_name(line.meter or "")


def columns_of(line: Line) -> set[str]:
    """The columns by which a line picks its rows."""
    return {column_name(column) for column in line.where}
