"""An arm's outcomes once people's verdicts correct the grader's, or a graded sample stands for the rest."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from worksheet.engine.measure import Measurement
from worksheet.engine.recording import Recording
from worksheet.estimate.rounding import figure, optional_figure
from worksheet.estimate.traits import favour
from worksheet.records import replace
from worksheet.schema.result import Audit
from worksheet.stats.arrays import Bools, Floats, Ints
from worksheet.stats.audit_design import is_lopsided
from worksheet.stats.correction import Answers, corrected
from worksheet.stats.passes import Passes
from worksheet.stats.sample import Sample

_NEGLIGIBLE = 0.05  # segments with no label may make up this share of an arm's answers


class Correction(Struct, frozen=True, eq=False, dict=True):
    """What the checked answers say of one arm. Its `Answers` have a place for every candidate."""

    recorded: Measurement  # on the grader's word, with ungraded answers as fails
    sample: Sample
    uses_audit: bool

    @cached_property
    def answers(self) -> Answers:
        """The candidates, with their chances of being delivered within the limits."""
        assert self.recorded.in_limits is not None, "answers are followed wherever verdicts are in doubt"
        return self._with_chances(self.recorded.in_limits)

    @cached_property
    def delivered(self) -> Passes:
        """A passing answer is delivered within the limits."""
        return self._corrected(self.answers)

    @cached_property
    def selected(self) -> Passes:
        """The returned answer passes. Those within the limits count exactly as in `delivered`."""
        returned, in_limits = self.recorded.returned, self.recorded.in_limits
        if returned is None or in_limits is None or np.array_equal(returned, in_limits):
            return self.delivered
        answers = self._with_chances(returned)
        passes = self._corrected(answers)
        over_limit = replace(answers, chances=answers.chances - self.answers.chances)
        return replace(passes, per_task=self.delivered.per_task + over_limit.per_task(passes.per_answer))

    @cached_property
    def first_attempt(self) -> Passes | None:
        """The first recorded attempt passes."""
        attempts = self.recording.attempts
        return self._whoever_selects((attempts.system == 0) & (attempts.position == 0))

    @cached_property
    def pass_at_1(self) -> Passes | None:
        """One attempt passes."""
        if self.recording.ordered:
            return self.first_attempt
        return self._whoever_selects(self.recording.attempts.system == 0)

    @cached_property
    def measurement(self) -> Measurement:
        """The measurement with corrected passes. The oracle and pass^N stay the grader's."""
        attempts, unknown = self.recording.attempts, np.full(self.sample.tasks, np.nan)
        passes = self.answers.chances * self.delivered.per_answer
        return replace(
            self.recorded,
            first_attempt=self.first_attempt.per_task if self.first_attempt else unknown,
            pass_at_1=self.pass_at_1.per_task if self.pass_at_1 else unknown,
            selected=self.selected.per_task,
            passed=self.delivered.per_task,
            passed_by_group=attempts.by_group(passes) / attempts.share_of_task,
        )

    @cached_property
    def audit(self) -> Audit | None:
        """What people found, as the result holds it."""
        if not self.uses_audit:
            return None
        answers = self.answers.deliverable()
        checked = ~np.isnan(answers.audited) & ~np.isnan(answers.verdicts)
        by_grader = Passes(self.sample, self.recorded.passed)
        if self.recording.graded_sample:
            by_grader = replace(self, uses_audit=False).delivered
        return Audit(
            answers=int(checked.sum()),
            wrong=int((answers.audited != answers.verdicts)[checked].sum()),
            by_grader=figure(by_grader.rate),
            false_passes=optional_figure(self.delivered.error_rate(verdict=1)),
            false_fails=optional_figure(self.delivered.error_rate(verdict=0)),
        )

    @property
    def recording(self) -> Recording:
        """The attempts."""
        return self.recorded.recording

    def on_tasks(self, tasks: Ints) -> Passes:
        """The delivered passes on some of the tasks, from their own labels: a grader can err more on some."""
        guesses = self.delivered.per_answer[np.isin(self.answers.tasks, tasks)]
        return corrected(self.answers.on_tasks(tasks), trust_grader=not self.uses_audit, guesses=guesses)

    def passed_over(self) -> list[str]:
        """The segments that the labels cannot stand for, because they crowd into others."""
        _, codes = self._by_segment(self.answers)
        names = ["(none)", *self.recording.task_list.segments.names]
        return [names[code] for code in codes]

    def _corrected(self, answers: Answers) -> Passes:
        return corrected(answers, trust_grader=not self.uses_audit)

    def _whoever_selects(self, counted: Bools) -> Passes | None:
        """The mean of these candidates, unless the labels follow the selector and so cannot speak for them."""
        attempts = self.recording.attempts
        answers = self._with_chances(counted / attempts.by_group(counted)[attempts.group])
        if is_lopsided(answers, favour(self.recorded)):
            return None
        passes = self._corrected(answers)
        return passes if any(part.labels for part in passes.parts) or not passes.parts else None

    def _with_chances(self, in_group: Floats) -> Answers:
        attempts = self.recording.attempts
        chances = in_group * attempts.share_of_task[attempts.group] * attempts.could_pass
        tasks = np.searchsorted(self.recording.tasks, attempts.tasks)[attempts.task][attempts.group]
        audited = attempts.audited if self.uses_audit else np.full(len(tasks), np.nan)
        # An attempt that broke is among the answers only if its label is a pass, so it stands for no other.
        stands_alone = ~attempts.ok & (attempts.passed != 1) if self.uses_audit else ~attempts.ok
        strata = 2 * attempts.system.astype(np.int64) + stands_alone
        answers = Answers(self.sample, tasks, chances, strata, attempts.passed, audited)
        return self._by_segment(answers)[0]

    def _by_segment(self, answers: Answers) -> tuple[Answers, list[int]]:
        """Where labels crowd into some segments, correct each by its own, or else name those with none."""
        codes, names = self.recording.task_list.segments
        segments = codes[self.recording.tasks][answers.tasks].astype(np.int64) + 1
        if not names or not is_lopsided(answers, segments):
            return answers, []
        labels = answers.audited if self.uses_audit else answers.verdicts
        weights = answers.weights
        labelled = np.isin(segments, segments[~np.isnan(labels) & (weights > 0)])
        if weights[~labelled].sum() > _NEGLIGIBLE * weights.sum():
            return answers, np.unique(segments[~labelled & (weights > 0)]).tolist()
        segments[~labelled] = np.bincount(segments[labelled]).argmax()
        return replace(answers, strata=answers.strata * (len(names) + 1) + segments), []


def correction_for(
    measurement: Measurement, sample: Sample, *, use_audit: bool, accepts_unaudited: bool
) -> Correction | None:
    """The correction, if there is anything to correct.

    An audit that missed the arm leaves its rate wholly in doubt, unless the person `accepts_unaudited` figures.
    """
    recording = measurement.recording
    if use_audit and recording.attempts.table_is_audited:
        correction = Correction(measurement, sample, uses_audit=True)
        if not accepts_unaudited or (correction.audit and correction.audit.answers):
            return correction
    if recording.graded_sample and np.isnan(recording.attempts.passed).any():
        return Correction(measurement, sample, uses_audit=False)
    return None
