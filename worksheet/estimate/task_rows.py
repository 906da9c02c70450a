"""The per-task rows behind every figure."""

from typing import TYPE_CHECKING

import numpy as np

from worksheet.estimate.estimated_arm import EstimatedArm, TaskValues

if TYPE_CHECKING:
    import pandas as pd


def task_rows(arms: list[EstimatedArm]) -> "pd.DataFrame":
    """One row for each measured arm and task. Outcomes are shares, because they are means over draws."""
    import pandas as pd

    parts = [_rows(arm.values) for arm in arms if arm.values]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["task", "arm"])


def _rows(values: TaskValues) -> "pd.DataFrame":
    import pandas as pd

    measurement = values.measurement
    tasks, task_list = measurement.recording.tasks, measurement.recording.task_list
    frame = pd.DataFrame({"task": pd.Index(task_list.names, dtype="str")[tasks], "arm": values.name})
    codes, segments = task_list.segments
    if segments:
        frame["segment"] = pd.Categorical.from_codes(codes[tasks].tolist(), pd.Index(segments))
    frame["pass_at_1"] = measurement.pass_at_1.round(12) + 0.0
    frame["oracle"] = measurement.oracle.round(12) + 0.0
    delivery = {
        "selected": measurement.selected,
        "delivered": values.passed,
        "over_limit": measurement.selected - values.passed,
        "failed": 1 - measurement.selected - values.abstained,
        "abstained": values.abstained,
        "unused_passes": values.unused_passes,
    }
    for column, shares in delivery.items():
        frame[column] = shares.round(12) + 0.0 if measurement.arrangement.deployable else np.nan
    frame["charge"] = values.priced.charges.round(15) if values.priced else np.nan
    return frame
