"""Find the column that holds people's verdicts, and see that none is passed over."""

import numpy as np

from worksheet.findings import Finding
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.asking import asking
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.cells import blanks
from worksheet.runs.columns import RUN_COLUMNS, named_columns
from worksheet.runs.in_use import InUse
from worksheet.runs.naming.mapping import taking
from worksheet.runs.naming.values import (
    distinct_readings,
    filled,
    holds_amounts,
    readable,
    yes_or_no_share,
)
from worksheet.runs.naming.verdicts import FEW_WORDS, SAYS_JUDGEMENT, SAYS_VERDICT, verdict_columns
from worksheet.schema.source import RunSource

_SAYS_REVIEW = regex(rf"{SAYS_JUDGEMENT.pattern}|review(?!er)|check|audit(?!or)|assess")
_AGREES = regex(r"agree|concur|overrid|overturn|(judge|grader)_(is_|was_)?(correct|right|wrong)")
_AUDIT_NAMES = ("audit", "human", "humanaudit")


def with_audit(batch: Batch, source: RunSource, in_use: InUse) -> Batch:
    """People's verdicts under another name become `audited`, or stop sign-off until they are accounted for."""
    spoken_for = {*RUN_COLUMNS, *named_columns(source), *in_use.signals}
    spoken_for |= {name for ours in ("passed", "audited") for name in batch.origins.get(ours, ())}
    names = [name for name in readable(batch) if name not in spoken_for and _may_be_audit(batch, name)]
    sure = [name for name in names if holds_audit(batch, name)]
    if len(source.pass_when) > 1:  # a person's score of one part of the rule does not judge the whole
        sure = [name for name in sure if not name.startswith("human.")]
    if "audited" in batch.columns:
        names = distinct_readings(batch, ["audited", *filter(usual.is_by_people, names)])[1:]
    elif len(sure) == 1:
        batch = taking(batch, {"audited": sure[0]}, source)
        names = [name for name in distinct_readings(batch, [*sure, *names])[1:] if usual.is_by_people(name)]
    return batch.noting(*(_unused_audit(batch, name) for name in names))


def with_only_an_audit(batch: Batch, source: RunSource) -> Batch:
    """In a table that is joined to graded runs, people's verdicts under another name become `audited`."""
    if batch.origins.get("audited") == ["passed"]:
        return batch.without(["passed"])
    if "audited" in batch.columns or set(verdict_columns(batch)) - {"passed"}:
        return batch
    sure = [name for name in readable(batch) if holds_audit(batch, name)]
    return taking(batch, {"audited": sure[0]}, source) if len(sure) == 1 else batch


def _unused_audit(batch: Batch, name: str) -> Finding:
    cause = f"{quoted(batch.spelt(name))} may hold people's verdicts, which would correct the grader's."
    readings: list[Keys] = [{"columns": {"audited": name}}, {"ignore": [name]}]
    if _AGREES.search(name):
        cause = (
            f"{quoted(batch.spelt(name))} may say whether people agreed with the grader. To correct the grader, "
            "give their own verdict on each of those answers in a column `audited`."
        )
        readings = readings[1:]
    elif yes_or_no_share(batch, name) < 1:
        cause += " They are used only as yes or no, in a column `audited`."
        readings = readings[1:]
    return asking(batch, "unaccounted", cause, readings)


def holds_audit(batch: Batch, name: str) -> bool:
    """Whether a column's name and cells leave no doubt that it has people's verdicts."""
    is_named = usual.is_by_people(name) and bool(SAYS_VERDICT.search(name)) and not _AGREES.search(name)
    return (is_named or usual.stem(name) in _AUDIT_NAMES) and yes_or_no_share(batch, name) == 1


def _may_be_audit(batch: Batch, name: str) -> bool:
    if "passed" not in batch.columns or name.startswith("score."):
        return False
    if name.startswith("human.") and not batch.is_plain_table:
        return True
    if usual.is_by_people(name) and _SAYS_REVIEW.search(name) and _has_few_values(batch, name):
        return True  # on a scale of their own, such as `accept` and `reject`
    is_judgement = usual.is_by_people(name) and SAYS_JUDGEMENT.search(name)
    if is_judgement or name.startswith("human.") or usual.stem(name) in (*_AUDIT_NAMES, "audited"):
        return yes_or_no_share(batch, name) > 0 or holds_amounts(batch, name)
    if 2 * batch.columns[name].null_count < len(batch) or yes_or_no_share(batch, name) < 1:
        return False
    # Whatever it is called, a sparse column of both verdicts that mostly agrees with the grader's is one.
    theirs, graders = (batch.numbers(each, words=True).values for each in (name, "passed"))
    both = ~np.isnan(theirs) & ~np.isnan(graders)
    if len(np.unique(theirs[both])) < 2 or filled(batch, name) < 5:
        return False
    is_telling = usual.is_by_people(name) or _AGREES.search(name)
    return bool(is_telling or np.mean(theirs[both] == graders[both]) >= 0.65)


def _has_few_values(batch: Batch, name: str) -> bool:
    cells = batch.columns[name]
    return 2 <= len(cells.filter(~blanks(cells)).unique()) <= FEW_WORDS
