"""Questions that a table spells out, which show whether one id means the same task in two places."""

import numpy as np
import pyarrow.compute as pc

from worksheet.runs import usual
from worksheet.runs.cells import Cells
from worksheet.runs.table import Table

_MOST_COMPARED = 1000
_NEARLY_EACH = 0.8


def question_column(table: Table, tasks: int) -> str | None:
    """The column that holds the question. A `problem` that few tasks have, or that many share, is a remark."""
    for name in table.columns:
        if usual.stem(name) in usual.QUESTIONS and len(table.labels(name).names) > _NEARLY_EACH * tasks:
            return name
    return None


def first_other_question(ours: Cells, theirs: Cells) -> int | None:
    """The first position at which the two ask different things. A blank asks nothing."""
    reworded = np.flatnonzero(pc.not_equal(ours, theirs).fill_null(False).to_numpy())
    for position in reworded[:_MOST_COMPARED].tolist():
        if not _ask_alike(ours[position].as_py(), theirs[position].as_py()):
            return int(position)
    return None


def _ask_alike(first: str, second: str) -> bool:
    """Spacing, case and punctuation differ between exports, and one may add instructions or cut the end off."""
    one, other = (usual.letters(text).casefold() for text in (first, second))
    return one in other or other in one
