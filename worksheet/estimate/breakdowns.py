"""An arm on each segment of the tasks, and in each re-run."""

import numpy as np

from worksheet.estimate.estimated_arm import TaskValues
from worksheet.estimate.rounding import figure, optional_figure, tidy
from worksheet.schema.result import Repeats, Segment
from worksheet.stats.arrays import Ints
from worksheet.stats.charges import charge_per_pass
from worksheet.stats.sample import Interval


def by_segment(values: TaskValues) -> dict[str, Segment]:
    """The delivered rate and the charge per pass on each segment's tasks."""
    return {
        name: Segment(
            tasks=len(tasks),
            delivered=figure(values.sample.subset(tasks).rate(values.passed[tasks])),
            charge_per_pass=optional_figure(_charge_per_pass(values, tasks)),
        )
        for name, tasks in values.measurement.recording.segments.items()
    }


def _charge_per_pass(values: TaskValues, tasks: Ints) -> Interval | None:
    priced, passed = values.priced, values.passed[tasks]
    if not priced:
        return None
    fixed_by_contract = priced.per_pass.low == priced.per_pass.high
    if fixed_by_contract and passed.any():
        return priced.per_pass
    return charge_per_pass(values.sample.subset(tasks), priced.charges[tasks], passed)


def by_repeat(values: TaskValues) -> Repeats | None:
    """The delivered rate in each repeat, if there are several."""
    recording, passed = values.measurement.recording, values.measurement.passed_by_group
    attempts = recording.attempts
    if attempts.groups == len(attempts.tasks):
        return None
    task = np.searchsorted(recording.tasks, attempts.tasks)
    repeat = np.unique(attempts.table.numbers("repeat")[attempts.first_rows], return_inverse=True)[1]
    rates = []
    for number in range(repeat.max() + 1):
        groups = np.flatnonzero(repeat == number)
        rates.append(tidy(values.sample.subset(task[attempts.task[groups]]).mean(passed[groups])))
    swing = attempts.by_task(np.abs(passed - attempts.by_task(passed)[attempts.task]))
    return Repeats(rates=rates, unstable=tidy(values.sample.subset(task).mean(swing > 1e-9)))
