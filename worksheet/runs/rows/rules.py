"""Apply `grading_when:`, `pass_when:` and `abstain_when:`."""

import numpy as np

from worksheet.display import plural
from worksheet.runs.cells import from_labels, from_numbers
from worksheet.runs.columns import CANNOT_PASS
from worksheet.runs.rows.calls import by_attempt
from worksheet.runs.rows.conditions import in_words, matching, recorded_cost, refuse_misspelling
from worksheet.runs.table import Table
from worksheet.schema.result import LeftOut, ReadAs
from worksheet.stats.arrays import Bools


def with_grading(table: Table) -> Table:
    """The calls that `grading_when` names have the stage `grade`."""
    rule = table.source.grading_when
    if not rule:
        return table
    note = ReadAs(key="grading_when", text=f"Calls where {in_words(rule)} are grading, and are not charged.")
    if all(batch.is_grading_marked for batch in table.batches):
        return table.noting(note)
    grading = matching(table, rule, "grading_when") == 1
    codes, names = table.labels("stage")
    if "grade" not in names:
        refuse_misspelling(table, rule, "grading_when")
    stage = from_labels(np.where(grading, len(names), codes), [*names, "grade"])
    return table.with_columns({"stage": stage}).noting(note)


def without_stray_grading(table: Table) -> Table:
    """A judge's call may name no task. It is never charged, so it is listed and no more."""
    if not table.has("stage"):
        return table
    stray = table.rows_labelled("stage", "grade") & (table.labels("task").codes < 0)
    if not stray.any():
        return table
    why = "stage: grade"
    if table.source.grading_when:
        why = f"grading_when: {in_words(table.source.grading_when)}"
    note = LeftOut(
        what="Grading that names no task", why=why, rows=int(stray.sum()), charge=recorded_cost(table, stray)
    )
    return table.keeping(~stray).noting(note)


def with_pass_rule(table: Table) -> Table:
    """`passed` by `pass_when`, and a note of whichever rule decides."""
    source = table.source
    if source.pass_at is not None:
        column = table.batches[0].origins.get("passed", ["passed"])[0]
        if table.batches[0].is_plain_table:  # a log's reader says which of its scores it is
            rule = f"`{column}` is at least {source.pass_at:g}"
            return table.noting(ReadAs(key="pass_at", text=f"An answer passes if {rule}."))
    if not source.pass_when:
        return table
    passed = matching(by_attempt(table), source.pass_when, "pass_when")
    refuse_misspelling(table, source.pass_when, "pass_when")
    note = ReadAs(key="pass_when", text=f"An answer passes if {in_words(source.pass_when)}.")
    passed = np.where(table.candidates, passed, np.nan)
    columns = {"passed": from_numbers(passed)}
    if len(source.pass_when) > 1 and np.isnan(passed[table.candidates]).any():
        columns[CANNOT_PASS] = from_numbers(_fails_ungraded(by_attempt(table)).astype(float))
    return table.with_columns(columns).noting(note)


def _fails_ungraded(table: Table) -> Bools:
    """The rows that break a part of the rule which needs no grading, such as a limit on words.

    They have a verdict whether or not they were sampled, so they are no part of a graded sample.
    """
    parts = [table.matches({name: wanted}) for name, wanted in table.source.pass_when.items()]
    blanks = [np.isnan(part[table.candidates]).sum() for part in parts]
    fails = np.zeros(len(table), bool)
    for part, blank in zip(parts, blanks, strict=True):
        if blank < max(blanks) / 2:
            fails |= part == 0
    return fails


def with_abstentions(table: Table, as_typed: Table) -> Table:
    """A row that gave no answer has `abstained` 1, and has not passed whatever its verdict says.

    The rule is held against `as_typed`, in which `pass_when` has not yet replaced the words of `passed`.
    """
    rule = table.source.abstain_when
    if not rule and not table.has("abstained"):
        return table
    abstained = table.numbers("abstained") == 1
    if rule:
        abstained |= matching(as_typed, rule, "abstain_when") == 1
        refuse_misspelling(as_typed, rule, "abstain_when")
    abstained &= table.candidates
    if not table.is_numeric("passed"):  # `Handed over` may stand in place of a verdict
        codes, words = table.labels("passed")
        table = table.with_columns({"passed": from_labels(np.where(abstained, -1, codes), words)})
    table = with_verdicts(table, np.where(abstained, 0.0, table.numbers("passed")))
    if not rule:
        return table
    text = f"No answer was given where {in_words(rule)}: {plural(abstained.sum(), 'attempt')}."
    table = table.with_columns({"abstained": from_numbers(abstained.astype(float))})
    return table.noting(ReadAs(key="abstain_when", text=text))


def with_verdicts(table: Table, passed: np.ndarray) -> Table:
    """With these verdicts, to which `pass_at` has been applied already."""
    batches = table.with_columns({"passed": from_numbers(passed)}).batches
    return Table(batches, table.source.model_copy(update={"pass_at": None}))
