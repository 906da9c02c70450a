"""What is said of a file that a folder or a glob leads to, and that gives no rows."""

import re
from pathlib import PurePosixPath

from worksheet.findings import Finding, finding
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.asking import to_add
from worksheet.runs.batch import Batch
from worksheet.runs.columns import AMOUNTS, FLAGS, POSITIONS, known_names, mapped_columns, meant_for
from worksheet.runs.naming.costs import is_money
from worksheet.runs.naming.values import readable, yes_or_no_share
from worksheet.runs.source_file import SourceFile
from worksheet.schema.result import LeftOut
from worksheet.schema.source import RunSource

_TELLING = (*FLAGS, *AMOUNTS, *POSITIONS, "stage", "total_tokens")
_SUMMARY_FILE = regex(r"summary|totals?|metrics|stats|config|settings|leaderboard|prices", re.IGNORECASE)
_SUMMARY_COLUMN = regex(r"(^|[._])(accuracy|rate|mean|avg|average|median|n|count|tasks)($|[._])|@")
_JSON_KEY = regex(r'"([^"\n]{1,40})"\s*:\s*(?:true|false|\d)')
_HEAD_BYTES = 2**16
_HEAD_LINES = 10


def may_be_runs(batch: Batch, source: RunSource) -> bool:
    """Whether a table that lacks a column has verdicts or usage, and is no summary or list of tasks."""
    meanings = {meant_for(name) for name in batch.columns}
    mapped = set(mapped_columns({ours: theirs for ours, theirs in source.columns.items() if ours != "task"}))
    if not meanings & {"task", "stage"} and _is_summary(batch):
        return False
    if (
        meanings.intersection(_TELLING)
        or mapped.intersection(batch.columns)
        or any(map(is_money, batch.columns))
    ):
        return True
    has_questions = any(usual.stem(name) in (*usual.QUESTIONS, *usual.PROMPTS) for name in batch.columns)
    return not has_questions and any(
        yes_or_no_share(batch, name) == 1 for name in readable(batch)[:50] if len(batch) > 2
    )


def starts_like_runs(file: SourceFile, source: RunSource) -> bool:
    """Whether a file of no known kind opens with a header that we know, or with verdicts or usage as JSON."""
    with file.reading(), file.path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES).decode(errors="ignore").replace("\0", "")
    if head.lstrip("\ufeff \r\n\t").startswith(("{", "[")):
        keys = [key for key in _JSON_KEY.findall(head) if meant_for(key) in _TELLING]
        return len(keys) > 2 * len(set(keys))
    headers = (re.split(r'["\s]*[,;\t|]["\s]*', line.strip('"')) for line in head.splitlines()[:_HEAD_LINES])
    return any(known_names(cells, source) >= 2 for cells in headers)


def unaccounted(file: SourceFile, why: str, mend: str) -> Finding:
    """The blocker for a file that could hold part of the run."""
    readings = [{"ignore": [file.place]}]
    remedy = f"{mend} If it is no part of the run, leave it out. {to_add(readings)}"
    cause = f"This file may hold run data, and was not read. {why}"
    return finding("unaccounted", cause, file.place, remedy=remedy, suggested=readings)


def ignoring(file: SourceFile, typed: str, source: RunSource) -> LeftOut | None:
    """The note for a file that `ignore:` names, by its path or its folder's, whole or from any folder on."""
    path, top = PurePosixPath(file.name), PurePosixPath(typed)
    places = [path, *(folder for folder in path.parents if folder != top and folder not in top.parents)]
    for entry in source.ignore:
        pattern = PurePosixPath(entry.replace("\\", "/"))
        if pattern.parts and any(place.match(str(pattern)) or _ends_with(place, pattern) for place in places):
            return left_out(file, f"ignore: {entry}")
    return None


def left_out(file: SourceFile, why: str) -> LeftOut:
    """The note for a file that a key leaves out."""
    return LeftOut(what=f"The file {file.path.name}", why=why)


def _ends_with(path: PurePosixPath, ending: PurePosixPath) -> bool:
    """`runs [old].csv` is a name as well as a glob."""
    return path.parts[-len(ending.parts) :] == ending.parts


def _is_summary(batch: Batch) -> bool:
    is_named_so = _SUMMARY_FILE.search(batch.files[0].path.name) or any(
        map(_SUMMARY_COLUMN.search, batch.columns)
    )
    return bool(is_named_so) or (len(batch) == 1 and "passed" not in batch.columns)
