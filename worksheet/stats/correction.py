"""Correcting a grader's verdicts with those that people gave on a sample (Tenenbein's double sampling)."""

import numpy as np
from msgspec import Struct

from worksheet.records import replace
from worksheet.stats.arrays import Bools, Floats, Ints, sum_by
from worksheet.stats.passes import Part, Passes
from worksheet.stats.sample import Interval, Sample


class Answers(Struct, frozen=True):
    """The answers that an arm could deliver. Every array has one value for each answer."""

    sample: Sample
    tasks: Ints
    chances: Floats  # of being the one that its task delivers
    strata: Ints  # within a stratum and a verdict, the checked answers are a random sample
    verdicts: Floats  # the grader's: 1, 0, or NaN where only a sample was graded
    audited: Floats  # a person's: 1, 0 or NaN

    @property
    def weights(self) -> Floats:
        """Each answer's share of the real workload."""
        task_shares = self.sample.weighted(np.ones(self.sample.tasks)) / self.sample.tasks
        return self.chances * task_shares[self.tasks]

    @property
    def units(self) -> Ints:
        """The independent unit that each answer belongs to."""
        if self.sample.clusters is None:
            return self.tasks
        return self.sample.clusters[self.tasks]

    def subset(self, chosen: Bools) -> "Answers":
        """Some of the answers, on the same sample of tasks."""
        return Answers(
            self.sample,
            self.tasks[chosen],
            self.chances[chosen],
            self.strata[chosen],
            self.verdicts[chosen],
            self.audited[chosen],
        )

    def deliverable(self) -> "Answers":
        """Those that have some chance of being delivered."""
        return self.subset(self.chances > 0)

    def on_tasks(self, tasks: Ints) -> "Answers":
        """The answers to some of the tasks, as a sample of their own."""
        places = np.full(self.sample.tasks, -1)
        places[tasks] = np.arange(len(tasks))
        kept = self.subset(places[self.tasks] >= 0)
        return replace(kept, sample=self.sample.subset(tasks), tasks=places[kept.tasks])

    def as_sample(self) -> Sample:
        """The answers as a sample in their own right, in which those of one task are related."""
        return replace(self.sample, tasks=len(self.tasks), clusters=self.units, weights=self.weights)

    def per_task(self, values: Floats) -> Floats:
        """Each task's expected value, from a value for each answer."""
        return sum_by(self.tasks, self.chances * values, self.sample.tasks)


def corrected(answers: Answers, *, trust_grader: bool = False, guesses: Floats | None = None) -> Passes:
    """The passes that people would have found, had they checked every answer.

    The audit corrects the graded answers, unless `trust_grader`. These then stand for any ungraded ones.
    A part with no label takes its `guesses`, or else the grader's word, and may be wholly wrong.
    """
    weights = answers.weights
    values = np.where(np.isnan(answers.audited), answers.verdicts, answers.audited)
    known = ~np.isnan(values)
    unsupported = np.nan_to_num(answers.verdicts) if guesses is None else guesses
    parts: list[Part] = []
    errors = np.zeros(_count_units(answers.sample))

    def fill(members: Bools, labels: Floats, verdict: int | None, share: float) -> None:
        guess = float(np.average(unsupported[members], weights=weights[members]))
        unchecked = Part(verdict, share, Interval(guess, 0.0, 1.0), 0.0, int(members.sum()), 0)
        part, pulls = _checked(unchecked, answers.subset(members), labels[members])
        values[members & np.isnan(labels)] = part.rate.value
        parts.append(part)
        errors[:] += pulls

    for stratum in np.unique(answers.strata[weights > 0]):
        within = (answers.strata == stratum) & (weights > 0)
        stratum_share = float(weights[within].sum())
        for verdict in (1, 0):
            members = within & (answers.verdicts == verdict)
            if members.any() and not trust_grader:
                share_of_known = weights[members].sum() / weights[within & known].sum()
                fill(members, answers.audited, verdict, stratum_share * float(share_of_known))
        if not known[within].all():
            fill(within, values.copy(), None, stratum_share)
    values = np.nan_to_num(values)
    return Passes(answers.sample, answers.per_task(values), tuple(parts), errors, values)


def _checked(part: Part, answers: Answers, labels: Floats) -> tuple[Part, Floats]:
    """The part as its labels show it, and how far each unit pulls its estimate."""
    is_checked, units = ~np.isnan(labels), _count_units(answers.sample)
    if not is_checked.any():
        return part, np.zeros(units)
    checked, found = answers.subset(is_checked), labels[is_checked]
    sample, weights = checked.as_sample(), checked.weights
    part = replace(
        part,
        rate=sample.rate(found),
        checked=1.0 if is_checked.all() else float(weights.sum() / answers.weights.sum()),
        labels=len(found),
        worth=sample.n / len(found),
    )
    pulls = part.leverage * (found - part.rate.value) * weights / weights.sum()
    return part, sum_by(checked.units, pulls, units)


def _count_units(sample: Sample) -> int:
    return sample.tasks if sample.clusters is None else int(sample.clusters.max()) + 1
