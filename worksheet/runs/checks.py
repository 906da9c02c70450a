"""The errors that need only the cells. Each check returns its findings."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from worksheet.display import listing
from worksheet.findings import Finding, WorksheetError
from worksheet.jobs import do_each
from worksheet.runs.asking import question, suggesting, to_add
from worksheet.runs.batch import quoted
from worksheet.runs.columns import AMOUNTS, CACHE, POSITIONS, RUN_COLUMNS
from worksheet.runs.rows.strays import refuse_strays
from worksheet.runs.table import Table
from worksheet.schema.number_grammar import currency_code
from worksheet.schema.values import LARGEST, names_currency

_FLAG_REMEDIES = {
    "selected": "Mark the delivered row 1 and the others 0.",
    "audited": "Write the person's verdict as yes or no, and leave the other rows blank.",
    "abstained": "Mark the rows with no answer 1.",
}


def check_cells(table: Table) -> None:
    """Raise every problem at once."""
    checks: list[Callable[[Table], list[Finding]]] = [
        _repeated_columns,
        _tasks,
        _passed,
        *(partial(_flag, name) for name in _FLAG_REMEDIES if table.has(name)),
        _cache,
        _one_currency,
        *(partial(_amount, name) for name in AMOUNTS if table.has(name)),
        *(partial(_position, name) for name in POSITIONS if table.has(name)),
    ]
    problems, errors = do_each(lambda check: check(table), [*checks, _read_systems], rows=len(table))
    refuse_strays(table)  # such a row is the cause of whatever is wrong with its cells
    if findings := [*errors, *chain.from_iterable(problems.values())]:
        raise WorksheetError(*findings)


def _read_systems(table: Table) -> list[Finding]:
    """No check, as any text names a system. This only reads the column beside the others."""
    table.labels("system")
    return []


def check_tasks(table: Table) -> None:
    """Raise if some row names no task."""
    if findings := _tasks(table):
        raise WorksheetError(*findings)


def check_currency(table: Table) -> str | None:
    """The currency of `cost`, if the data names one. Two are an error."""
    if findings := _one_currency(table):
        raise WorksheetError(*findings)
    currency = next(iter(_currencies(table)), None)
    if currency and currency_code(currency) != "USD":
        _refuse_unnamed_currency(table, currency)
    return currency


def _refuse_unnamed_currency(table: Table, currency: str) -> None:
    """That one file is in yen says nothing of a file that names no currency, as dollars seldom are named."""
    if table.source.fill.get("currency") or len(table.batches) == 1:
        return
    for batch in table.batches:
        costs = batch.numbers("cost", words=False)
        if "currency" not in batch.columns and not costs.currencies and (costs.values > 0).any():
            cause = f"These costs name no currency, and others are in {quoted(currency)}. Convert any that differ."
            raise question(batch, cause, [{"fill": {"currency": currency}}])


def _currencies(table: Table) -> dict[str, int]:
    """Each currency of `cost`, as first typed, with a row that has it."""
    if not table.has("cost"):
        return {}
    typed = dict(table.parsed("cost").currencies)
    if table.has("currency"):
        codes, names = table.labels("currency")
        if len(names) == 1:  # `$` under the header `Cost (CAD)` is that dollar, and no other
            typed = {sign: row for sign, row in typed.items() if not names_currency(sign, names[0].upper())}
        typed |= {name: int(np.argmax(codes == code)) for code, name in enumerate(names[:10])}
    by_code: dict[str, tuple[str, int]] = {}
    for name, row in sorted(typed.items(), key=lambda item: item[1]):
        by_code.setdefault(currency_code(name), (name, row))
    return dict(by_code.values())


def _repeated_columns(table: Table) -> list[Finding]:
    for batch in table.batches:
        for name in sorted(batch.repeated.intersection(RUN_COLUMNS)):
            batch.cells(name)
    return []


def _tasks(table: Table) -> list[Finding]:
    rows = np.flatnonzero(table.labels("task").codes < 0)
    if not len(rows):
        return []
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    remedy = "Name the task on every row, and delete totals and notes."
    return [table.finding("bad-value", f"`task` is blank on this row{more}.", int(rows[0]), remedy, "task")]


def _not_verdicts(table: Table, name: str) -> NDArray[np.intp]:
    values = table.numbers(name)
    return np.flatnonzero((values != 0) & (values != 1) & ~np.isnan(values))


def _passed(table: Table) -> list[Finding]:
    rows = _not_verdicts(table, "passed")
    if not len(rows):
        return []
    remedy = "Add `pass_at:` under `runs:`, with the least score that passes."
    (found,) = table.bad_values("passed", rows, "is a score and not a verdict.", remedy)
    full_score = max(1.0, float(np.nanmax(table.numbers("passed"))))
    return [suggesting(found, [{"pass_at": f"{full_score:g}"}])]


def _flag(name: str, table: Table) -> list[Finding]:
    return table.bad_values(name, _not_verdicts(table, name), "is neither yes nor no.", _FLAG_REMEDIES[name])


def _amount(name: str, table: Table) -> list[Finding]:
    values = table.numbers(name)
    remedy = "Write a number from 0 to 1e15, or leave the cell blank if it is not known."
    return table.bad_values(
        name, np.flatnonzero((values < 0) | (values > LARGEST)), "is out of range.", remedy
    )


def _position(name: str, table: Table) -> list[Finding]:
    values = table.numbers(name)
    wrong = (values < 0) | (values > LARGEST) | (values > np.floor(values))
    return table.bad_values(name, np.flatnonzero(wrong), "is not a position.", "Count 1, 2, 3 or 0, 1, 2.")


def _cache(table: Table) -> list[Finding]:
    if not table.has("input_tokens") or not any(map(table.has, CACHE)):
        return []
    rows = np.flatnonzero((table.numbers("uncached_tokens") < -1e-6) & (table.numbers("input_tokens") >= 0))
    readings = [{"columns": {"input_tokens": ["input_tokens", *filter(table.has, CACHE)]}}]
    problem = "is less than `cached_tokens` plus `cache_write_tokens`, and must count all input."
    findings = table.bad_values("input_tokens", rows, problem, to_add(readings))
    return [suggesting(found, readings) for found in findings]


def _one_currency(table: Table) -> list[Finding]:
    found = _currencies(table)
    if len(found) < 2:
        return []
    cause = f"`cost` mixes currencies: {listing(map(quoted, found))}."
    return [
        table.finding("bad-value", cause, list(found.values())[1], "Convert it to one, in `currency` too.")
    ]
