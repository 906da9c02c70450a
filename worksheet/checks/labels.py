"""Signs that `audited` does not hold people's verdicts on the answers, but says something else in yes and no."""

from collections.abc import Iterator

import numpy as np

from worksheet.checks.case import Case
from worksheet.display import plural
from worksheet.findings import Finding
from worksheet.runs import Table, column_name
from worksheet.runs.rows.calls import by_attempt
from worksheet.runs.rows.conditions import in_words, known_part
from worksheet.schema.source import Where
from worksheet.stats.arrays import Floats
from worksheet.stats.sample import Interval, Sample

_MOST = 0.5
_LEAST_REVERSED = 3  # fewer could be the grader's only slips
_MEANING = "`audited` must say whether the answer passes, and be blank where nobody checked it."


def doubted_labels(case: Case) -> Iterator[Finding]:
    """A column has one meaning throughout, so all the labels of a table are judged together."""
    seen: set[Table] = set()
    for arm, values in case.measured:
        table = values.measurement.recording.table
        if table in seen or not (arm.delivering and values.correction and values.correction.uses_audit):
            continue
        seen.add(table)
        source = case.source_of(arm.name)
        if cause := _other_meaning(table) or _part_of_the_rule(table, source.pass_when if source else {}):
            yield case.sheet.finding("doubted-labels", cause, "runs", remedy=_MEANING)


def audit_without_blanks(case: Case) -> Iterator[Finding]:
    """A `no` that means "not checked" would be read as a failure, on every row that nobody looked at."""
    for arm, values in case.measured:
        audit = arm.figures.audit
        if not (arm.delivering and values.correction and audit and audit.false_passes):
            continue
        has_blanks = np.isnan(values.correction.answers.deliverable().audited).any()
        if not has_blanks and (audit.false_passes.low or 0) > _MOST:
            cause = (
                f"`audited` has no blank for `{arm.name}` and fails most of the grader's passes, "
                'as if "no" meant that an answer was not checked.'
            )
            remedy = (
                "Give a person's verdict on the checked answers, and leave the others blank. "
                "If people did check them all, make their verdicts the `passed` column."
            )
            yield case.about(arm.name, "unfit-sample", cause, remedy)


def _other_meaning(table: Table) -> str | None:
    """Even a harsh or a lenient grader's passes are better than its fails, and people's verdicts show that."""
    verdicts, labels = table.numbers("passed"), table.numbers("audited")
    on_passes, on_fails = _known(labels[verdicts == 1]), _known(labels[verdicts == 0])
    if len(on_fails) >= _LEAST_REVERSED and on_fails.all() and on_passes.all():
        return (
            f"People passed all {len(on_fails):,} checked answers that the grader failed, and failed none, "
            'as if "yes" meant that an answer was checked, or that they agreed.'
        )
    if len(on_passes) >= _LEAST_REVERSED and not (on_passes.any() or on_fails.any()):
        return (
            f"People failed all {len(on_passes):,} checked answers that the grader passed, and passed none, "
            "as if only wrong answers were marked."
        )
    if _passed_alike(on_fails, on_passes, least=_MOST):
        return (
            f'People passed {_tally(on_fails)} that the grader failed, as if "yes" meant that they agreed '
            "with the grader, or that an answer is wrong."
        )
    return None


def _part_of_the_rule(table: Table, rule: Where) -> str | None:
    """A label stands for the whole rule, so people who judged one part of it would switch the others off."""
    if len(rule) < 2:
        return None
    labels, table = table.numbers("audited"), by_attempt(table)
    for name, wanted in known_part(table, rule).items():
        if column_name(name) == "passed":
            continue  # by now that column holds the outcome of the whole rule
        holds = table.matches({name: wanted})
        breaking, keeping = _known(labels[holds == 0]), _known(labels[holds == 1])
        if keeping.any() and _passed_alike(breaking, keeping, least=_MOST * keeping.mean()):
            return (
                f"People passed {_tally(breaking)} that break the rule that {in_words({name: wanted})}, "
                "as if they had judged only a part of `pass_when`."
            )
    return None


def _passed_alike(on_fails: Floats, on_passes: Floats, least: float) -> bool:
    """Whether people passed over the share `least` of the fails, and not clearly fewer than of the passes."""
    if not (len(on_fails) >= _LEAST_REVERSED and len(on_passes)):
        return False
    of_fails, of_passes = _share(on_fails), _share(on_passes)
    return of_fails.low > least and of_fails.high >= of_passes.low


def _known(labels: Floats) -> Floats:
    return labels[~np.isnan(labels)]


def _share(labels: Floats) -> Interval:
    return Sample(len(labels)).rate(labels)


def _tally(labels: Floats) -> str:
    return f"{int(labels.sum()):,} of {plural(len(labels), 'checked answer')}"
