"""What a column's cells look like, as evidence for what the column is."""

import numpy as np

from worksheet.runs.batch import Batch
from worksheet.runs.cells import blanks
from worksheet.runs.numerals import Floats

_GLANCE = 500  # rows that are enough to dismiss a column of prose


def filled(batch: Batch, name: str) -> int:
    """How many cells are not blank."""
    return int(np.count_nonzero(~blanks(batch.columns[name])))


def readable(batch: Batch) -> list[str]:
    """The columns that can be told apart by name."""
    return [name for name in batch.columns if name not in batch.repeated]


def numbers_in(batch: Batch, name: str) -> Floats | None:
    """The column's numbers, unless it holds words or nothing."""
    parsed = batch.numbers(name, words=False)
    if len(parsed.unreadable) or (np.isnan(parsed.values).all() and not len(parsed.ambiguous)):
        return None
    return parsed.values


def holds_amounts(batch: Batch, name: str) -> bool:
    """Whether any cell is a number. A stray `n/a` must get its error, and not hide a whole column of usage."""
    parsed = batch.numbers(name, words=False)
    return bool(len(parsed.ambiguous)) or not np.isnan(parsed.values).all()


def yes_or_no_share(batch: Batch, name: str) -> float:
    """The share of the filled cells that say yes or no, as `pass`, `true` and `0` do."""
    cells = batch.columns[name].drop_null()
    for sample in (cells[:_GLANCE], cells):
        alone = Batch(batch.files, {name: sample}, np.arange(len(sample), dtype=np.int32))
        values = alone.numbers(name, words=True).values
        verdicts = np.count_nonzero((values == 0) | (values == 1))
        if not verdicts:
            return 0.0
    return float(verdicts / filled(batch, name))


def distinct_readings(batch: Batch, names: list[str]) -> list[str]:
    """These columns of numbers or verdicts, without those that only repeat an earlier one."""
    kept: dict[str, Floats] = {}
    for name in names:
        values = batch.numbers(name, words=True).values
        if not any(np.array_equal(values, other, equal_nan=True) for other in kept.values()):
            kept[name] = values
    return list(kept)
