"""A `where` that misses the rows that it was written for."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from worksheet.display import listing
from worksheet.findings import Finding
from worksheet.patterns import regex
from worksheet.pricing.charged import ChargedRows, columns_of
from worksheet.pricing.meters import is_our_verdict, ways_to_resolve
from worksheet.runs import Table, column_name
from worksheet.schema.flow_yaml import flow_yaml
from worksheet.schema.offer import Line

# An honest run may well lack these.
_USUAL_VALUES = {
    "stage": {"call", "select", "grade", "review", "retrieve", "tool"},
    "status": {"ok", "error", "timeout", "empty"},
}
_YES_OR_NO = {"true", "false", "yes", "no"}
_NEAR_MISS = 0.8
_MOST_OUTCOMES = 12  # a column with more holds free text
_RESOLVED = regex("solv|resolution", re.IGNORECASE)
_AFFIRMED = regex(r"(yes|true|[1-9])\b", re.IGNORECASE)
_NEGATED = regex(r"^(un|no|fail)|\bnot\b|_not_", re.IGNORECASE)


def unmatched_values(lines: list[Line], charged: ChargedRows, others: Sequence[Table]) -> Iterator[Finding]:
    """Values that no row has, beside rows whose own value no line names: most likely a misspelling.

    `others` are the tables of the other arms, with which the offer may be shared.
    """
    tables = [charged.table, *others]
    for column, naming in _lines_by_column(lines).items():
        if not charged.table.labels(column).names:
            continue
        unnamed = ~charged.picked_by(_with_only(line, column) for line in naming)
        present = charged.labels(column, unnamed)
        if not present:
            continue
        for line in naming:
            if not line.is_free and (absent := _suspect_value(line, column, tables, present)):
                cause = (
                    f"The offer prices `{column}: {absent}`, which no row has. Rows have {listing(present)}."
                )
                remedy = (
                    "Correct the `where`. If it is right, say that the other rows are free: add the line "
                    f"`{{each: call, where: {{{column}: [{', '.join(present[:8])}]}}, price: 0}}`."
                )
                yield charged.finding("unmatched-line", cause, unnamed, remedy)
                return


def unnamed_models(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Attempts by a model that the offer does not name, when all its prices for work are by model."""
    for_work = [line for line in lines if not line.is_fee and not line.internal]
    for column in ("model", "system"):
        if not for_work or not all(column in columns_of(line) for line in for_work):
            continue
        naming = _lines_by_column(lines).get(column, [])
        named = charged.picked_by(_with_only(line, column) for line in naming)
        unnamed = charged.labelled("stage", "generate") & ~named
        if unnamed.any():
            cause = (
                f"The offer has no price for some attempts, by {listing(charged.labels(column, unnamed))}."
            )
            remedy = "Add a line for them, at price 0 if they are free."
            yield charged.finding("unpriced-rows", cause, unnamed, remedy)


def other_resolutions(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Outcomes such as `assumed resolution`, which a vendor may bill too, where the line does not say."""
    if not any(line.each == "resolution" and not line.where and not line.billed for line in lines):
        return
    ways = ways_to_resolve(charged.table)
    if not ways:
        return
    unbilled = (charged.table.matches(ways[0]) == 0)[charged.rows] & charged.labelled("stage", "generate")
    for [column] in ways:
        if doubtful := list(filter(_may_mean_resolved, charged.labels(column, unbilled))):
            cause = f"The vendor may also bill the rows whose `{column}` is {listing(doubtful, 3, 'or')}."
            remedy = (
                f"List what it bills on the `resolution` line: `where: {{{column}: [{doubtful[0]}, …]}}`."
            )
            rows = unbilled & charged.labelled(column, *doubtful)
            yield charged.finding("unpriced-rows", cause, rows, remedy)


def likely_resolutions(table: Table) -> str | None:
    """A `where` to offer for a price per resolution, from a column of outcomes whose name we do not know."""
    for column in table.columns:
        if column in ("task", "system", "segment", "passed") or is_our_verdict(column, table):
            continue
        outcomes = table.labels(column).names
        if len(outcomes) > _MOST_OUTCOMES:
            continue
        if resolved := [word for word in outcomes if _RESOLVED.search(word) and not _NEGATED.search(word)]:
            return f"where: {flow_yaml({column: resolved})}"
    return None


def resolutions_on_calls(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """A price per resolution that would be charged on every call that repeats its attempt's outcome."""
    for line in lines:
        values = [value for wanted in line.where.values() if isinstance(wanted, list) for value in wanted]
        names_resolutions = any(_RESOLVED.search(word) for word in (*line.where, *values))
        if line.bills_outcomes and names_resolutions and not line.is_free:
            calls = charged.labelled("stage", "call") & charged.picked_by([line])
            if calls.any():
                cause = "The price for a resolution would be charged on each call of an attempt."
                remedy = "Write that line with `each: resolution`."
                yield charged.finding("priced-twice", cause, calls, remedy)


def _lines_by_column(lines: list[Line]) -> dict[str, list[Line]]:
    """For each column, the lines that list values of it."""
    naming: dict[str, list[Line]] = {}
    for line in lines:
        for column, wanted in line.where.items():
            if isinstance(wanted, list):
                naming.setdefault(column_name(column), []).append(line)
    return naming


def _with_only(line: Line, column: str) -> Line:
    wanted = next(wanted for typed, wanted in line.where.items() if column_name(typed) == column)
    return line.model_copy(update={"where": {column: wanted}})


def _suspect_value(line: Line, column: str, tables: list[Table], present: list[str]) -> str | None:
    """A value that no row has, if the line matches nothing without it or it is nearly one that is present."""
    wanted = _with_only(line, column).where[column]
    assert isinstance(wanted, list)
    absent = [value for value in wanted if not _could_occur(value, column, tables)]
    if len(absent) == len(wanted):
        return absent[0]
    spellings = [label.casefold() for label in present]
    misspelt = (value for value in absent if get_close_matches(value.casefold(), spellings, 1, _NEAR_MISS))
    return next(misspelt, None)


def _could_occur(value: str, column: str, tables: list[Table]) -> bool:
    if value.lower() in _USUAL_VALUES.get(column, ()):
        return True
    if (value.lower() in _YES_OR_NO or value.isdigit()) and tables[0].is_numeric(column):
        return True
    return any((table.matches({column: [value]}) == 1).any() for table in tables)


def _may_mean_resolved(label: str) -> bool:
    return bool(_RESOLVED.search(label) or _AFFIRMED.match(label)) and not _NEGATED.search(label)
