"""Signs that labels are not people's verdicts on the answers, but say something else in yes and no."""

import math
from collections.abc import Iterator

import numpy as np

from worksheet.checks.case import Case
from worksheet.display import plural
from worksheet.findings import Finding
from worksheet.runs import Table, column_name
from worksheet.runs.columns import CANNOT_PASS
from worksheet.runs.rows.calls import by_attempt
from worksheet.runs.rows.conditions import in_words, known_part
from worksheet.schema.source import Where
from worksheet.stats.arrays import Floats
from worksheet.stats.quantiles import z_quantile
from worksheet.stats.sample import Interval, Sample

_MOST = 0.5
_LEAST_REVERSED = 3  # fewer could be the grader's only slips
_LEAST_ODDS_RATIO = 5  # that of a grader which is right on 69% of both
_CONFIDENCE = 0.95
_FLAWLESS_GRADER = 200  # a model that errs on 2.5% of answers gets so many right under 1% of the time
_FLAWLESS_SYSTEM = 150  # as does a system that fails 3%
_FEW_MARKS = 10
_STOPPED_BY_CHANCE = 0.001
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
        cause = other_meaning(table.numbers("passed"), table.numbers("audited"))
        if cause := cause or _part_of_the_rule(table, source.pass_when if source else {}):
            yield case.sheet.finding("doubted-labels", cause, "runs", remedy=_MEANING)


def copied_verdicts(case: Case) -> Iterator[Finding]:
    """The grader's own verdicts, copied to rows that nobody checked, would hide most of its errors."""
    for arm, values in case.measured:
        if not (arm.delivering and values.correction and arm.figures.audit):
            continue
        attempts = values.measurement.recording.attempts
        by_model = case.sheet.stated.success.grader == "model" or attempts.table.model_graded
        is_checked = ~np.isnan(attempts.audited) & ~np.isnan(attempts.passed)
        in_file_order = np.flatnonzero(is_checked)[np.argsort(attempts.rows[is_checked], kind="stable")]
        verdicts, labels = attempts.passed[in_file_order], attempts.audited[in_file_order]
        if by_model and is_checked.all() and len(labels) >= _FLAWLESS_GRADER and (verdicts == labels).all():
            where = f"all {len(labels):,} answers of `{arm.name}`"
        elif unchanged := _unchanged_tail(verdicts, labels):
            where = f"the last {unchanged:,} answers of `{arm.name}`, though often not on those before"
        else:
            continue
        cause = f"`audited` repeats the grader's verdict on {where}, as if it had been copied there."
        yield case.about(
            arm.name, "doubted-labels", cause, "Leave it blank wherever nobody checked the answer."
        )


def only_passes_marked(case: Case) -> Iterator[Finding]:
    """In a graded sample a blank is no evidence, so ticks on the right answers alone would give 100%."""
    for values in case.each_recording:
        recording = values.measurement.recording
        if not recording.graded_sample:
            continue
        table = recording.table
        answered = table.candidates & table.rows_labelled("status", "ok") & (table.numbers(CANNOT_PASS) != 1)
        verdicts = table.numbers("passed")[answered]
        marks = _known(verdicts)
        # A sample is seldom most of the rows, whereas the passes often are.
        is_many = len(marks) >= max(_FEW_MARKS, min(_FLAWLESS_SYSTEM, _MOST * len(verdicts)))
        if is_many and marks.all() and len(marks) < len(verdicts):
            cause = f"All {len(marks):,} graded answers pass, as if those that failed had been left blank."
            remedy = (
                "If every blank is a failure, replace `graded: sample` with `fill: {passed: no}`. "
                "If only some are, write no on those."
            )
            yield case.sheet.finding("doubted-labels", cause, "runs", "graded", remedy=remedy)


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


def other_meaning(verdicts: Floats, labels: Floats) -> str | None:
    """What the labels seem to mean, if they do not show that the grader's passes are better than its fails.

    True labels can look the same where nearly every answer is right. Only their author can tell, so both stop.
    """
    on_passes, on_fails = _known(labels[verdicts == 1]), _known(labels[verdicts == 0])
    if len(on_passes) >= _LEAST_REVERSED and not (on_passes.any() or on_fails.any()):
        return (
            f"People failed all {len(on_passes):,} checked answers that the grader passed, and passed none, "
            "as if only wrong answers were marked."
        )
    if len(on_fails) < _LEAST_REVERSED:
        return None
    if on_passes.all() and on_fails.all():
        return (
            f"People passed all {len(on_fails):,} checked answers that the grader failed, and failed none, "
            'as if "yes" meant that an answer was checked, or that they agreed.'
        )
    log_odds, error = _log_odds_ratio(on_passes, on_fails)
    is_blind = log_odds + z_quantile(_CONFIDENCE) * error < math.log(_LEAST_ODDS_RATIO)
    if _passed_alike(on_fails, on_passes, least=_MOST) or (is_blind and on_fails.mean() > _MOST):
        return (
            f'People passed {_tally(on_fails)} that the grader failed, as if "yes" meant that they agreed '
            "with the grader, or that an answer is wrong."
        )
    return None


def _log_odds_ratio(on_passes: Floats, on_fails: Floats) -> tuple[float, float]:
    """How much likelier a yes is on the grader's passes, and the standard error of that (Haldane and Woolf)."""
    counts = np.array([on_passes.sum(), (1 - on_fails).sum(), (1 - on_passes).sum(), on_fails.sum()]) + 0.5
    return math.log(counts[:2].prod() / counts[2:].prod()), math.sqrt((1 / counts).sum())


def _unchanged_tail(verdicts: Floats, labels: Floats) -> int:
    """How many labels follow the last correction, if whoever made the corrections seems to have stopped there."""
    corrections = np.flatnonzero(verdicts != labels)
    if not len(corrections):
        return 0
    read = int(corrections[-1]) + 1
    # A file that is sorted by its labels has its corrections together too.
    if 3 * read > len(labels) or not (np.ptp(labels[:read]) and np.ptp(labels[read:])):
        return 0
    log_chance = 0.0
    for verdict in (0, 1):
        given = verdicts == verdict
        if wrong := int(given[corrections].sum()):
            log_chance += wrong * math.log(given[:read].sum() / given.sum())
    return len(labels) - read if log_chance < math.log(_STOPPED_BY_CHANCE) else 0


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
