"""The per-task rows behind every figure."""

from typing import Any

import numpy as np
import pyarrow as pa

from worksheet.estimate.estimated_arm import EstimatedArm, TaskValues
from worksheet.runs.cells import from_labels, from_numbers, repeated

TaskRows = Any  # a pyarrow.Table; pyarrow ships no types


def task_rows(arms: list[EstimatedArm]) -> TaskRows:
    """One row for each measured arm and task. Outcomes are shares, because they are means over draws."""
    parts = [_rows(arm.values) for arm in arms if arm.values]
    if not parts:
        return pa.schema({"task": pa.string(), "arm": pa.string()}).empty_table()
    return pa.concat_tables(parts, promote_options="default")


def _rows(values: TaskValues) -> TaskRows:
    measurement = values.measurement
    tasks, task_list = measurement.recording.tasks, measurement.recording.task_list
    columns = {"task": from_labels(tasks, task_list.names), "arm": repeated(values.name, len(tasks))}
    codes, segments = task_list.segments
    if segments:
        columns["segment"] = from_labels(codes[tasks], segments)
    unknown = np.full(len(tasks), np.nan)
    delivery = {
        "selected": measurement.selected,
        "delivered": values.passed,
        "over_limit": measurement.selected - values.passed,
        "failed": 1 - measurement.selected - values.abstained,
        "abstained": values.abstained,
        "unused_passes": values.unused_passes,
    }
    if not measurement.arrangement.deployable:
        delivery = dict.fromkeys(delivery, unknown)
    shares = {"pass_at_1": measurement.pass_at_1, "oracle": measurement.oracle} | delivery
    for name, share in shares.items():
        columns[name] = from_numbers(share.round(12) + 0.0)  # adding zero turns -0.0 into 0.0
    columns["charge"] = from_numbers(values.priced.charges.round(15) if values.priced else unknown)
    return pa.table(columns)
