"""Apply `where:`, list what it leaves out, and notice when it chooses rows by how they turned out."""

import math

import numpy as np
from numpy.typing import NDArray

from worksheet.display import listing, plural
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.batch import quoted
from worksheet.runs.columns import FLAGS, IDS, POSITIONS, SCORES, column_name
from worksheet.runs.rows.conditions import in_words, matching, recorded_cost
from worksheet.runs.rows.groups import groups_of
from worksheet.runs.table import Table
from worksheet.schema.result import LeftOut, ReadAs
from worksheet.schema.source import Where

Rows = NDArray[np.bool_]

_OUR_OUTCOMES = (*FLAGS, *SCORES, "status", "answer", "cost", "seconds", "elapsed", "output_tokens")
_OUTCOME_NAMES = regex(
    r"(^|[._])(errors?|errored|exception|timeout|timed_out|finish_reason|stop_reason|termination_reason|"
    r"exit_code|exit_status|status|refused|refusal|truncated|crashed|failed|safe|unsafe|parsed|completed|"
    r"finished|answered|escalated|final|best|chosen|confidence)$|^(score|human|feedback)\."
)
# What was settled before any answer was given.
_DESIGN = (*IDS, *POSITIONS, "stage", "benchmark", "sheet")
_DESIGN_NAMES = (
    *usual.SYSTEMS,
    *usual.MODELS,
    *usual.ATTEMPTS,
    *usual.MAYBE_ATTEMPTS,
    *usual.TASK_IDS,
    *usual.JUDGEMENTS,
    *("split", "subset", "dataset", "category", "subject", "topic", "domain", "language", "difficulty"),
    *("level", "temperature", "prompt", "version", "filter"),
)
_MOST_TASKS = 0.9
_BEYOND_CHANCE = math.log(1e-4)


def filtered(table: Table, where: Where) -> Table:
    """The rows that `where` keeps."""
    if not where:
        return table
    keep = _kept_rows(table, where)
    rule = in_words(where)
    kept = table.keeping(keep).noting(ReadAs(key="where", text=f"Only rows where {rule} are counted."))
    if keep.all():
        return kept
    dropped = int(np.count_nonzero(~keep))
    left_out = LeftOut(
        what="Other rows", why=f"where: {rule}", rows=dropped, charge=recorded_cost(table, ~keep)
    )
    return kept.noting(left_out, *_outcome_filters(table, where))


def _kept_rows(table: Table, where: Where) -> Rows:
    matches = matching(table, where, "where")
    if len(undecided := np.flatnonzero(np.isnan(matches))):
        row = int(undecided[0])
        name = next(name for name in where if np.isnan(table.matches({name: where[name]})[row]))
        more = f" and {len(undecided) - 1:,} more" if len(undecided) > 1 else ""
        cause = f"{quoted(name)} is blank on this row{more}, so `where:` can neither keep nor drop it."
        remedy = f"Fill it in, or add `fill: {{{column_name(name)}: VALUE}}` under `runs:`."
        raise WorksheetError(table.finding("bad-value", cause, row, remedy, column_name(name)))
    if not matches.any():
        held = [
            f"{quoted(name)} holds {listing(map(quoted, table.labels(name).names[:999]))}" for name in where
        ]
        cause = f"`where:` keeps no rows: {'; '.join(held)}."
        raise WorksheetError(
            finding("bad-value", cause, table.files[0].place or None, remedy="Correct its values.")
        )
    return np.asarray(matches == 1)


def _outcome_filters(table: Table, where: Where) -> list[Finding]:
    findings = []
    for name, condition in where.items():
        others = {other: wanted for other, wanted in where.items() if other != name}
        among = table.candidates & (table.matches(others) == 1)
        dropped = among & (table.matches({name: condition}) == 0)
        if dropped.any() and (reason := _why_an_outcome(table, column_name(name), among, dropped)):
            cause = f"`where:` drops {plural(dropped.sum(), 'attempt')} by {quoted(name)}, {reason}."
            remedy = (
                "If the live system makes them too, they are failures: move the condition to `pass_when:`."
            )
            findings.append(table.finding("outcome-filter", cause, int(np.argmax(dropped)), remedy))
    return findings


def _why_an_outcome(table: Table, name: str, among: Rows, dropped: Rows) -> str | None:
    if _is_named_as_outcome(table, name):
        return "which is known only after the attempt"
    designed = {
        theirs for batch in table.batches for ours in _DESIGN for theirs in batch.origins.get(ours, ())
    }
    if name in _DESIGN or name in designed or usual.stem(name) in _DESIGN_NAMES:
        return None
    rows = np.flatnonzero(among)
    tasks = groups_of(table, ["task"], rows)
    lost = np.bincount(tasks, dropped[rows]).astype(np.intp)
    kept = np.bincount(tasks) - lost
    split = (kept > 0) & (lost > 0)
    # A setting divides every task alike, as a second system or a second run does.
    if split.any() and _commonest(kept[split] * (lost.max() + 1) + lost[split]) >= _MOST_TASKS * len(kept):
        return None
    if split.any() and len(np.unique(kept[kept > 0])) > 1:
        return "and so keeps some of a task's attempts and not others"
    return "and every one of them failed" if _only_failures(table, among, dropped) else None


def _is_named_as_outcome(table: Table, name: str) -> bool:
    decisive = {column_name(each) for each in (*table.source.pass_when, *table.source.abstain_when)}
    for batch in table.batches:
        decisive |= {theirs for ours in _OUR_OUTCOMES for theirs in batch.origins.get(ours, ())}
    if name in _OUR_OUTCOMES or name in decisive:
        return True
    return usual.meaning(name) in ("passed", *_OUR_OUTCOMES) or bool(_OUTCOME_NAMES.search(name))


def _commonest(values: NDArray[np.intp]) -> int:
    return int(np.unique(values, return_counts=True)[1].max())


def _only_failures(table: Table, among: Rows, dropped: Rows) -> bool:
    """Whether no dropped attempt passed, where chance would have had some pass."""
    if table.source.pass_when:
        passed = table.matches(table.source.pass_when) == 1
    else:
        passed = table.parsed("passed").values >= (table.source.pass_at or 1)
    if passed[dropped].any():
        return False
    return bool(dropped.sum() * math.log1p(-passed[among].mean()) < _BEYOND_CHANCE)
