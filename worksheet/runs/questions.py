"""Questions that a table spells out, which show whether one id means the same task in two places."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.cells import Cells, flags
from worksheet.runs.table import Table
from worksheet.stats.arrays import Ints

_MOST_COMPARED = 1000
_NEARLY_EACH = 0.8
_SAMPLED_PROMPTS = 100
_FEW = 0.1  # two prompts for one question may share no word of its own by chance
_LEAST_UNRELATED = 3
_SHORTEST = 3  # an `input` of fewer words is a count or a name
_WORD = regex(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")  # Chinese and Japanese have no spaces


def question_column(table: Table, tasks: int) -> str | None:
    """The column that holds the question. A `problem` that few tasks have, or that many share, is a remark."""
    for name in table.columns:
        if usual.stem(name) in usual.QUESTIONS and len(table.labels(name).names) > _NEARLY_EACH * tasks:
            return name
    return None


def first_other_question(ours: Cells, theirs: Cells) -> int | None:
    """The first position at which the two ask different things. A blank asks nothing."""
    reworded = np.flatnonzero(flags(pc.not_equal(ours, theirs)))
    for position in reworded[:_MOST_COMPARED].tolist():
        if not _ask_alike(ours[position].as_py(), theirs[position].as_py()):
            return int(position)
    return None


def prompt_column(table: Table) -> str | None:
    """The column that holds the question within whatever else the system was told."""
    for name in table.columns:
        if usual.stem(name) in usual.PROMPTS and name not in table.repeated:
            return name
    return None


def some_tasks(tasks: int) -> Ints:
    """Enough tasks to judge prompts by, spread over them all."""
    return np.arange(0, tasks, max(1, tasks // _SAMPLED_PROMPTS))


def prompts_at(table: Table, column: str, rows: Ints) -> list[str]:
    """A few rows' prompts, with none for a row of -1. The whole column is too large to go through."""
    prompts = [""] * len(rows)
    for position in np.flatnonzero(rows >= 0).tolist():
        batch, row = table.batch_at(int(rows[position]))
        if column in batch.columns:
            prompts[position] = str(batch.columns[column][row].as_py() or "")
    return prompts


def first_other_prompt(ours: list[str], theirs: list[str]) -> int | None:
    """The first position at which the two are about different things, if several are.

    Each system may wrap a question in its own instructions. So only the words that a prompt has, and its
    system's other prompts lack, say what it asks.
    """
    first, second = ([set(_WORD.findall(text.casefold())) for text in side] for side in (ours, theirs))
    compared, unrelated = 0, []
    for position, (one, other) in enumerate(zip(_own_words(first), _own_words(second), strict=True)):
        if one and other:
            compared += 1
            if one.isdisjoint(second[position]) and other.isdisjoint(first[position]):
                unrelated.append(position)
    return unrelated[0] if len(unrelated) >= max(_LEAST_UNRELATED, _FEW * compared) else None


def _own_words(prompts: list[set[str]]) -> list[set[str]]:
    counts = Counter(word for words in prompts for word in words)
    return [{word for word in words if counts[word] == 1 and len(words) >= _SHORTEST} for words in prompts]


def _ask_alike(first: str, second: str) -> bool:
    """Spacing, case and punctuation differ between exports, and one may add instructions or cut the end off."""
    one, other = (usual.letters(text).casefold() for text in (first, second))
    return one in other or other in one
