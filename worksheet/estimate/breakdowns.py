"""An arm on each segment of the tasks, and in each re-run."""

import numpy as np

from worksheet.estimate.estimated_arm import TaskValues
from worksheet.estimate.rounding import figure, optional_figure, tidy
from worksheet.schema.result import Repeats, Segment
from worksheet.stats.arrays import Ints
from worksheet.stats.charges import charge_per_pass
from worksheet.stats.passes import Passes
from worksheet.stats.sample import Interval


def by_segment(values: TaskValues) -> dict[str, Segment]:
    """The delivered rate and the charge per pass on each segment's tasks."""
    segments = {}
    for name, tasks in values.measurement.recording.segments.items():
        passes = values.passes_on(tasks)
        segments[name] = Segment(
            tasks=len(tasks),
            delivered=figure(passes.rate),
            charge_per_pass=optional_figure(_charge_per_pass(values, tasks, passes)),
        )
    return segments


def _charge_per_pass(values: TaskValues, tasks: Ints, passes: Passes) -> Interval | None:
    priced = values.priced
    if not priced:
        return None
    fixed_by_contract = priced.per_pass.low == priced.per_pass.high
    if fixed_by_contract and passes.rate.value:
        return priced.per_pass
    charges = priced.charges[tasks] + values.pass_price * (passes.per_task - values.passed[tasks])
    on_tasks = charge_per_pass(passes.sample, charges, passes.per_task)
    if passes.parts and not passes.rate.value:
        more_passes = passes.rate.high / passes.sample.rate(passes.per_task).high
        return on_tasks._replace(low=on_tasks.low / more_passes)
    return passes.log_doubt.times(-1).widen_logs(on_tasks)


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
