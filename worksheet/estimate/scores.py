"""Graded results: mean score and Bayes@N, beside the pass rate and never in place of it."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from worksheet.display import listing
from worksheet.engine.attempts import at_rows
from worksheet.engine.measure import Measurement
from worksheet.engine.recording import Recording
from worksheet.findings import WorksheetError, finding
from worksheet.records import replace
from worksheet.runs import Table
from worksheet.schema.result import Bayes
from worksheet.stats.arrays import Floats, Ints, sum_by
from worksheet.stats.bayes import bayes_at_n
from worksheet.stats.sample import Interval, Sample

Rubric = dict[str, float]


class Scores(Struct, frozen=True, dict=True):
    """Each independent attempt's weight in the rubric, or 0 and 1 for fail and pass."""

    weights: Floats
    values: Floats  # per attempt, in order of task
    starts: Ints  # per task: its first attempt
    prior: Floats  # (count, sum, sum of squares) by task, of the attempts known beforehand

    @cached_property
    def counts(self) -> Ints:
        """How many attempts each task has."""
        return np.diff(self.starts, append=len(self.values))

    @property
    def fewest_attempts(self) -> int:
        """The N of Bayes@N."""
        return int(self.counts.min())

    @cached_property
    def _posterior(self) -> tuple[float, float]:
        if self.fewest_attempts == self.counts.max():  # far quicker than `reduceat`
            by_task = self.values.reshape(len(self.starts), -1)
            sums = [np.einsum("ij->i", by_task), np.einsum("ij,ij->i", by_task, by_task)]
        else:
            sums = [np.add.reduceat(values, self.starts) for values in (self.values, self.values**2)]
        counts, scores, squares = map(np.add, self.prior, [self.counts, *sums])
        return bayes_at_n(self.weights, counts, scores, squares)

    def bayes(self, z: float) -> Bayes:
        """The posterior score, with its credible interval."""
        mu, sigma = self._posterior
        low, high = max(mu - z * sigma, self.weights.min()), min(mu + z * sigma, self.weights.max())
        return Bayes(mu=mu, sigma=sigma, low=low, high=high, attempts=self.fewest_attempts)

    def running_means(self, attempts: int) -> Floats:
        """Bayes@N's mean after each of the first attempts."""
        sums, counts = self.prior[1] + self.weights.sum(), self.prior[0] + len(self.weights)
        means = []
        for attempt in range(attempts):
            sums += self.values[self.starts + attempt]
            counts += 1
            means.append((sums / counts).mean())
        return np.array(means)


def mean_score(measurement: Measurement, sample: Sample, rubric: Rubric) -> Interval | None:
    """The mean `grade` of an attempt, if every attempt has one that can be weighed."""
    recording, attempts = measurement.recording, measurement.recording.attempts
    if not recording.table.has("grade") or not (rubric or recording.table.is_numeric("grade")):
        return None
    counted = _independent(measurement)
    grades, group = _grades(recording.table, attempts.rows[counted], rubric), attempts.group[counted]
    if np.isnan(grades).any():
        return None
    lowest, highest = min(rubric.values(), default=0.0), max(rubric.values(), default=1.0)
    shares = sum_by(group, (grades - lowest) / (highest - lowest), attempts.groups) / np.bincount(group)
    return sample.rate(recording.per_task(shares)).scaled(highest - lowest, lowest)


def scores_of(measurement: Measurement, rubric: Rubric, prior: Floats | None) -> Scores | None:
    """What Bayes@N needs, if every task has attempts and all of them are scored."""
    key = ("scores", measurement.arrangement.escalates, repr(rubric), prior is None or prior.tobytes())
    return measurement.recording.once(key, lambda: _scores(measurement, rubric, prior))


def _scores(measurement: Measurement, rubric: Rubric, prior: Floats | None) -> Scores | None:
    recording, attempts = measurement.recording, measurement.recording.attempts
    counted = _independent(measurement)
    if rubric and recording.table.has("grade"):
        weights, values = list(rubric.values()), _grades(recording.table, attempts.rows[counted], rubric)
    else:
        weights, values = [0.0, 1.0], attempts.passed[counted]
    if np.isnan(values).any() or len(attempts.tasks) < len(recording.tasks):
        return None
    starts = attempts.starts[:, 0] if isinstance(counted, slice) else np.arange(attempts.groups)
    if attempts.groups > len(attempts.tasks):
        starts = starts[np.diff(attempts.task, prepend=-1) > 0]
    if prior is None:
        prior = np.broadcast_to(0.0, (3, len(starts)))
    return Scores(np.array(weights), values, starts, prior)


def _independent(measurement: Measurement) -> Ints | slice:
    """The candidates that speak for the system. Retries depend on what went before, so only the first does."""
    recording, arrangement = measurement.recording, measurement.arrangement
    if recording.ordered or arrangement.escalates:
        return np.flatnonzero(recording.in_play(replace(arrangement, n=1)))
    return slice(None)


def _grades(table: Table, rows: Ints, rubric: Rubric) -> Floats:
    """A blank grade on an attempt that broke is the lowest; on any other it is unknown."""
    if rubric:
        codes, names = table.labels("grade")
        known = {f"{weight:g}": weight for weight in rubric.values()}  # a harness may log the weight itself
        known |= {category.casefold(): weight for category, weight in rubric.items()}
        weights = [known.get(name.casefold().removesuffix(".0"), np.inf) for name in names]
        grades: Floats = np.array([*weights, np.nan])[codes[rows]]
        wrong = np.isinf(grades)
        problem, remedy = "is not in `success.rubric`.", f"Use {listing(rubric, 8, 'or')}, or add it."
    else:
        grades = table.numbers("grade")[rows]
        wrong = (grades < 0) | (grades > 1)
        problem, remedy = (
            "is not from 0 to 1.",
            "Rescale it, add `success.rubric`, or name it in `runs.ignore`.",
        )
    if wrong.any():
        raise WorksheetError(
            *table.bad_values("grade", np.sort(rows[wrong]).astype(np.intp), problem, remedy)
        )
    broke = np.isnan(grades) & ~table.rows_labelled("status", "ok")[rows]
    return np.where(broke, min(rubric.values(), default=0.0), grades)


def prior_moments(earlier: Table, recording: Recording, rubric: Rubric) -> Floats:
    """The count, sum and sum of squares of the scores that earlier runs gave each of the recording's tasks."""
    rubric = rubric if recording.table.has("grade") else {}
    chosen, own = earlier.rows_labelled("stage", "generate"), recording.attempts.systems[:1]
    if len(earlier.systems) > 1:
        if not set(own) & set(earlier.systems):
            cause = f"The prior holds {listing(earlier.systems)}, and none is the system of every arm."
            raise WorksheetError(finding("mixed-systems", cause, remedy="Keep one with `where`."))
        chosen &= earlier.rows_labelled("system", *own)
    position = {recording.task_list.names[task]: place for place, task in enumerate(recording.tasks)}
    codes, names = earlier.labels("task")
    task = np.array([position.get(name, -1) for name in names])[codes]
    rows = np.flatnonzero(chosen & (task >= 0))
    if not len(rows):
        cause = "The prior has none of the evaluated tasks."
        raise WorksheetError(finding("task-mismatch", cause, remedy="Give it the same `task` names."))
    values = _grades(earlier, rows, rubric) if rubric else earlier.numbers("passed")[rows]
    if np.isnan(values).any():
        cause = f"This prior attempt at task {{task}} has no `{'grade' if rubric else 'passed'}`."
        raise WorksheetError(
            at_rows(earlier, "unscored", cause, rows[np.isnan(values)], "Score it or remove it.")
        )
    return np.array([sum_by(task[rows], values**power, len(recording.tasks)) for power in (0, 1, 2)])
