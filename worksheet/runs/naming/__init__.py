"""Give a file's columns our names: by the keys, and else by a usual name that leaves no doubt."""

from collections.abc import Callable
from itertools import product

import numpy as np

from worksheet.display import listing
from worksheet.findings import WorksheetError, did_you_mean
from worksheet.patterns import regex
from worksheet.runs import traces, usual
from worksheet.runs.asking import question
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.cells import as_text
from worksheet.runs.columns import column_name, known_names, mapped_columns, named_columns
from worksheet.runs.in_use import NOTHING, InUse
from worksheet.runs.naming.audits import with_audit
from worksheet.runs.naming.costs import with_cost
from worksheet.runs.naming.mapping import mapped, taking, with_decimal_marks, without_ignored
from worksheet.runs.naming.side_by_side import side_by_side_reading, split_systems
from worksheet.runs.naming.tasks import task_columns, task_readings, with_task
from worksheet.runs.naming.titles import with_title
from worksheet.runs.naming.tokens import with_logged_usage, with_tokens
from worksheet.runs.naming.values import holds_amounts, numbers_in, readable
from worksheet.runs.naming.verdicts import (
    answer_key_hint,
    verdict_readings,
    with_errors,
    with_sense_stated,
    with_verdict,
)
from worksheet.runs.table import Table
from worksheet.schema.result import ReadAs
from worksheet.schema.source import Columns, RunSource

_MOST_READINGS = 6
_USAGE_ADDED_BY_USERS = ("human-eval", "swe-bench")  # these logs count no tokens of their own
_GLANCE = 20
_INSTRUCTIONS = regex(r"^You are |^(\S+\s+){5}.*[.!?]$|^(\S+\s+){20}")


def named(batch: Batch, source: RunSource, in_use: InUse = NOTHING) -> list[Batch]:
    """A reader's batch under our names, one for each system if they were side by side.

    What a join may yet bring is left for `completed`.
    """
    batch = with_decimal_marks(_without_system_prompt(without_ignored(batch, source), source))
    batches = []
    for one in split_systems(batch, source):
        one = mapped(one, _at_hand(one, source), source)
        if one.is_plain_table:
            one = _with_usual_names(one, source)
        if one.is_plain_table or one.files[0].format in _USAGE_ADDED_BY_USERS:
            one = with_cost(with_tokens(one, source, in_use), source, in_use)
        elif one.files[0].format in traces.FORMATS:  # whose attributes may hold a cost of the user's own
            one = with_cost(with_logged_usage(one), source, in_use)
        else:
            one = with_logged_usage(one)
        batches.append(with_title(one, source))
    return batches


def completed(batch: Batch, source: RunSource, in_use: InUse = NOTHING) -> Batch:
    """With a task and a verdict, or else the error that says how to name them."""
    waiting = {
        ours: theirs for ours, theirs in source.columns.items() if column_name(ours) not in batch.origins
    }
    batch = with_task(mapped(batch, waiting, source), source)
    if batch.is_plain_table or batch.joined:
        batch = with_errors(with_verdict(batch, source))
        if not source.pass_when and source.pass_at is None:
            batch = with_sense_stated(batch)
    if absent := _absent(batch, source):
        raise _missing(batch, absent, source)
    return with_audit(batch, source, in_use)


def prepared(batch: Batch, source: RunSource, in_use: InUse = NOTHING) -> list[Batch]:
    """`named` and `completed` or, where a join is to come, `named` and fit to be joined."""
    batches = named(batch, source, in_use)
    if not source.join:
        return [completed(one, source, in_use) for one in batches]
    by = [column_name(name) for join in source.join for name in join.by]
    if by and not set(by) & set(batches[0].columns) and not task_columns(batches[0]):
        raise WorksheetError(batch.lacks(by, "Correct `by:` under `join:`, or map it under `columns:`."))
    return batches


def is_run_table(batch: Batch, source: RunSource) -> bool:
    """Whether a sheet holds run data, even if the user has yet to choose between two readings of it."""
    if not len(batch) or source.join:
        return known_names(batch.columns, source) >= 2
    try:
        prepared(batch, source)
    except WorksheetError as error:
        return error.findings[0].code != "missing-column"
    return True


def _without_system_prompt(batch: Batch, source: RunSource) -> Batch:
    """In a record of a chat, `system` holds the instructions, which must not name an arm on a page."""
    if not batch.is_plain_table or "system" not in readable(batch) or "system" in named_columns(source):
        return batch
    texts = as_text(batch.columns["system"][:_GLANCE]).drop_null().to_pylist()
    if not any(map(_INSTRUCTIONS.search, texts)):
        return batch
    note = ReadAs(key="columns", text="`system` holds a prompt, and is read as `system_prompt`.")
    return batch.with_columns({"system_prompt": batch.columns["system"]}).without(["system"]).noting(note)


def _at_hand(batch: Batch, source: RunSource) -> Columns:
    if not source.join:
        return source.columns
    present = set(batch.columns)
    return {
        ours: theirs
        for ours, theirs in source.columns.items()
        if present >= set(mapped_columns({ours: theirs}))
    }


def _with_usual_names(batch: Batch, source: RunSource) -> Batch:
    """The optional columns. Where two could be one of them, neither is taken."""
    spoken_for = set(mapped_columns(source.columns))
    free = [name for name in readable(batch) if name not in spoken_for]
    settled = {*batch.columns, *map(column_name, source.columns)}
    if "repeat" in settled:
        settled.add("attempt")
    could_be: dict[str, Callable[[str], bool]] = {
        "model": lambda name: usual.stem(name) in usual.MODELS,
        "system": lambda name: usual.stem(name) == "systemname",
        "attempt": lambda name: usual.stem(name) in usual.ATTEMPTS and _counts(batch, name),
        "seconds": lambda name: _is_duration(batch, name),
        "abstained": lambda name: usual.without_legend(name) == "abstained" and not source.abstain_when,
    }
    likely = {ours: list(filter(fits, free)) for ours, fits in could_be.items() if ours not in settled}
    sole: Columns = {ours: names[0] for ours, names in likely.items() if len(names) == 1}
    return taking(batch, sole, source)


def _counts(batch: Batch, name: str) -> bool:
    """Whether a column counts from 0 or 1. One that is 3 throughout is how many attempts there were."""
    values = numbers_in(batch, name)
    if values is None or np.isnan(values).any() or (values != np.floor(values)).any():
        return False
    return values.min() in (0, 1)


def _is_duration(batch: Batch, name: str) -> bool:
    is_langsmiths = name == "execution_time" and "example_id" in batch.columns  # in seconds
    return (usual.is_duration(name) or is_langsmiths) and holds_amounts(batch, name)


def _absent(batch: Batch, source: RunSource) -> list[str]:
    """The required columns that a file lacks. A file of other work, with a `stage`, needs no verdicts."""
    given = {*batch.columns, *map(column_name, source.fill)}
    is_other_work = (
        "stage" in given and source.rows != "calls" and not Table([batch], source).candidates.any()
    )
    has_rule = bool(source.pass_when) and any(column_name(name) in given for name in source.pass_when)
    if source.pass_when and not has_rule and not is_other_work:
        raise WorksheetError(
            batch.lacks(list(map(column_name, source.pass_when)), "Correct it under `pass_when:`.")
        )
    needed = ["task"] if is_other_work or has_rule else ["task", "passed"]
    return [name for name in needed if name not in given]


def _missing(batch: Batch, absent: list[str], source: RunSource) -> WorksheetError:
    names = listing(map(quoted, absent), last="or")
    made = {*batch.origins, "currency"} - set(batch.headers)
    own = [name for name in batch.columns if name not in made]
    cause = f"There is no column {names}; the columns found are {batch.sampled(own)}."
    if "passed" in absent:
        cause += answer_key_hint(batch)
    if readings := _readings(batch, absent, source):
        return question(batch, cause, readings[:_MOST_READINGS], "missing-column")
    mapping = ", ".join(f"{name}: YOUR_COLUMN" for name in absent)
    remedy = f"Under `runs:`, add `columns: {{{mapping}}}`."
    if "passed" in absent:
        remedy = f"If the verdicts are in another file, name it under `join:`. {remedy}"
    return WorksheetError(batch.at_header("missing-column", cause + did_you_mean(absent[0], own), remedy))


def _readings(batch: Batch, absent: list[str], source: RunSource) -> list[Keys]:
    """Each likely task with each likely verdict."""
    tasks: list[Keys] = [{}]
    verdicts: list[Keys] = [{}]
    if "task" in absent:
        tasks = task_readings(batch, source)
    if "passed" in absent:
        verdicts = verdict_readings(batch, source)
        if batch.is_plain_table:  # a trace's tags are no systems
            verdicts += side_by_side_reading(batch)
    readings = []
    for task, verdict in product(tasks, verdicts):
        columns = task.get("columns", {}) | verdict.get("columns", {})
        if not columns:
            readings.append(verdict)
        elif len(set(columns.values())) == len(columns):
            readings.append(task | verdict | {"columns": columns})
    return readings
