"""The run table's columns, and how a typed name is matched to one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from worksheet.runs import usual
from worksheet.schema.source import Columns, RunSource, names_in

TOKENS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
CACHE = ("cached_tokens", "cache_write_tokens")
AMOUNTS = (*TOKENS, "cost", "seconds", "elapsed")
POSITIONS = ("repeat", "attempt")
CANNOT_PASS = "cannot_pass"  # marks an answer that fails `pass_when` whatever a grader would say
FLAGS = ("passed", "audited", "abstained", "selected")
SCORES = ("selector_score", "grade")
IDS = ("task", "system", "model", "segment", "cluster")
RUN_COLUMNS = (
    "task",
    "system",
    *POSITIONS,
    "stage",
    "status",
    "passed",
    "audited",
    "abstained",
    "selected",
    "selector_score",
    "answer",
    "grade",
    "model",
    *AMOUNTS,
    "currency",
    "segment",
    "cluster",
)

# A title block longer than this is more likely to be data without a header.
HEADER_ROWS = 50

_RUN_TOGETHER = {name.replace("_", ""): name for name in RUN_COLUMNS}


@lru_cache(maxsize=4096)
def column_name(typed: str) -> str:
    """`Input Tokens `, `input-tokens` and `inputTokens` are all `input_tokens`."""
    plain = unicodedata.normalize("NFKC", typed).replace("\ufeff", "").replace("\u200b", "")
    name = re.sub(r"[\s_-]+", "_", plain.strip().lower())
    return _RUN_TOGETHER.get(name.replace("_", ""), name)


def is_id(name: str) -> bool:
    """Whether a column holds names, among which `007` is not `7`."""
    return name in (*IDS, "id") or name.endswith(("_id", ".id"))


def meant_for(typed: str) -> str | None:
    """The column of ours that a typed name is, or usually stands for."""
    name = column_name(typed)
    return name if name in RUN_COLUMNS else usual.meaning(name)


def mapped_columns(mapping: Columns) -> list[str]:
    """The file's columns that a `columns:` key names."""
    return [column_name(name) for theirs in mapping.values() for name in names_in(theirs)]


def named_columns(source: RunSource) -> set[str]:
    """Every column of a file that some key of the source names."""
    mapped = [
        name for mapping in (source.columns, *source.systems.values()) for name in mapped_columns(mapping)
    ]
    tested = [*source.where, *source.pass_when, *source.abstain_when, *source.grading_when]
    matched = [name for join in source.join for name in join.by]
    return {*mapped, *map(column_name, tested), *map(column_name, matched)}


def known_names(cells: Iterable[object], source: RunSource) -> int:
    """How many different columns, of ours or of the worksheet's, a row's cells name."""
    names = {column_name(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    named = names & named_columns(source)
    # Counted by meaning, so that a row of data with `Pass` and `Correct` in it is no header.
    meanings = {meant_for(name) for name in names - named}
    return len(named) + len(meanings - {None})


def header_position(rows: Sequence[Sequence[object]], source: RunSource) -> int:
    """The first row that names two known columns. Failing that, the first of the fullest rows."""
    for position, row in enumerate(rows):
        if known_names(row, source) >= 2:
            return position
    # The first cell of a header may be blank, over the rows' names.
    filled = [sum(bool(str(cell).strip()) for cell in row[1:]) for row in rows]
    return filled.index(max(filled))
