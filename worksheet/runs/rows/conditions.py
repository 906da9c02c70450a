"""What `where` and the `_when` keys share: finding their rows, and saying them in words."""

import numpy as np

from worksheet.display import listing, printable
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.runs.batch import quoted
from worksheet.runs.columns import column_name
from worksheet.runs.digests import shown_task
from worksheet.runs.numerals import Floats
from worksheet.runs.table import Table
from worksheet.schema.source import Range, Where

_MOST_COMPARED = 999


def matching(table: Table, conditions: Where, key: str) -> Floats:
    """1, 0, or NaN where a blank leaves a row undecided. Every column must be there."""
    if absent := [column_name(name) for name in conditions if not table.has(name)]:
        raise WorksheetError(table.batches[0].lacks(absent, f"Correct it under `{key}:`."))
    return table.matches(conditions)


def known_part(table: Table, conditions: Where) -> Where:
    """The conditions on columns that the table has so far."""
    return {name: condition for name, condition in conditions.items() if table.has(name)}


def refuse_misspelling(table: Table, conditions: Where, key: str) -> None:
    """A value that no row has may be true of this data. One that a row nearly has is a slip."""
    for name, wanted in conditions.items():
        if isinstance(wanted, Range) or table.is_numeric(column_name(name)):
            continue
        held = table.labels(name).names[:_MOST_COMPARED]
        others = [label for label in held if label.casefold() not in map(str.casefold, wanted)]
        for value in wanted:
            if (table.matches({name: [value]}) == 1).any():
                continue
            longer = [label for label in others if label.casefold().startswith(value.casefold())]
            near = [
                label
                for label in others
                if abs(len(label) - len(value)) < 2 and label[:1].lower() == value[:1].lower()
            ]
            hint = did_you_mean(longer[0], longer) if longer else did_you_mean(value, near)
            if hint:
                cause = f"No row has {quoted(name)} {quoted(value)}.{printable(hint)}"
                raise WorksheetError(finding("bad-value", cause, remedy=f"Correct it under `{key}:`."))


def in_words(conditions: Where) -> str:
    """`safe` is `true` and `words` is at most 300."""
    return " and ".join(f"{quoted(name)} is {_wanted(condition)}" for name, condition in conditions.items())


def recorded_cost(table: Table, rows: np.ndarray) -> float | None:
    """What these rows cost by their own record, if any has one."""
    costs = table.parsed("cost").values[rows]
    return None if np.isnan(costs).all() else float(np.nansum(costs))


def _wanted(condition: Range | list[str]) -> str:
    if not isinstance(condition, Range):
        return listing((quoted(shown_task(value)) for value in condition), most=6, last="or")
    bounds = {"above": condition.above, "at least": condition.at_least, "at most": condition.up_to}
    return " and ".join(f"{words} {bound:,f}" for words, bound in bounds.items() if bound is not None)
