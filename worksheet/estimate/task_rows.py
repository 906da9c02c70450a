"""The per-task rows behind every figure."""

import numpy as np
import pandas as pd

from worksheet.estimate.assessed import Assessed, Measurement


def task_rows(arms: list[Assessed]) -> pd.DataFrame:
    """One row for each measured arm and task. Outcomes are shares, because they are means over draws."""
    parts = [_rows(arm.name, arm.measurement, arm.result.deployable) for arm in arms if arm.measurement]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["task", "arm"])


def _rows(name: str, measured: Measurement, deployable: bool) -> pd.DataFrame:
    setup = measured.setup
    delivery = {
        "selected": measured.selected,
        "delivered": measured.passed,
        "over_limit": measured.selected - measured.passed,
        "failed": 1 - measured.selected - measured.abstained,
        "abstained": measured.abstained,
        "unused_passes": measured.oracle - measured.selected,
    }
    shares = {"pass_at_1": measured.pass_at_1, "oracle": measured.oracle} | delivery
    frame = pd.DataFrame({"task": setup.data.names[setup.tasks], "arm": name})
    codes, segments = setup.data.segments
    if segments:
        frame["segment"] = pd.Categorical.from_codes(codes[setup.tasks].tolist(), pd.Index(segments))
    for column, values in shares.items():
        frame[column] = values.round(12) + 0.0 if deployable or column not in delivery else np.nan
    frame["charge"] = measured.priced.charges.round(15) if measured.priced else np.nan
    return frame
