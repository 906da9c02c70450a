"""The task-by-task table under an HTML page."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from worksheet import display

if TYPE_CHECKING:
    import pandas as pd

MAX_TASKS = 500
_HEADINGS = {"task": "Task", "segment": "Type"}
_OUTCOMES = {"delivered": "pass", "over_limit": "over limit", "abstained": "abstained", "failed": "fail"}


@dataclass(frozen=True)
class TaskCell:
    text: str
    order: float
    aside: str = ""
    shade: str = ""


@dataclass(frozen=True)
class TaskRow:
    labels: Sequence[str]
    gap: TaskCell
    arms: Sequence[TaskCell]


@dataclass(frozen=True)
class TaskTable:
    labels: Sequence[str]
    arms: Sequence[str]
    rows: Sequence[TaskRow]
    summary: str


def task_table(tasks: "pd.DataFrame", currency: str) -> TaskTable:
    """One row a task, those on which the options differ most first. Only the rows shown are formatted."""
    delivered = tasks.groupby("task", sort=False, observed=True)["delivered"]
    gaps = (delivered.max() - delivered.min()).fillna(0).round(9)
    shown = gaps.sort_values(ascending=False, kind="stable").head(MAX_TASKS)
    arms = list(tasks["arm"].unique())
    labels = ["task", *(["segment"] if "segment" in tasks else [])]
    records: dict[Hashable, dict[str, Mapping[Hashable, Any]]] = {}
    for record in tasks[tasks["task"].isin(shown.index)].to_dict("records"):
        records.setdefault(record["task"], {})[record["arm"]] = record
    rows = [
        TaskRow(
            [_label(next(iter(records[task].values()))[label]) for label in labels],
            TaskCell(display.points(gap, 0), gap),
            [_outcome(records[task].get(arm), currency) for arm in arms],
        )
        for task, gap in shown.items()
    ]
    summary = f"The options differ on {(gaps > 0).sum():,} of {display.plural(len(gaps), 'task')}; those come first."
    if len(shown) < len(gaps):
        summary += f" The first {MAX_TASKS} are here, and “worksheet compute --tasks” writes them all."
    return TaskTable([_HEADINGS[label] for label in labels], arms, rows, summary)


def _label(value: object) -> str:
    return (
        ""
        if value is None or (isinstance(value, float) and math.isnan(value))
        else display.clipped(str(value), 200)
    )


def _outcome(record: Mapping[Hashable, Any] | None, currency: str) -> TaskCell:
    if record is None or (math.isnan(record["delivered"]) and math.isnan(record["oracle"])):
        return TaskCell("–", -1)
    if math.isnan(rate := record["delivered"]):
        return TaskCell(display.percent(record["oracle"], 0), record["oracle"], "not deliverable")
    certain = next((word for column, word in _OUTCOMES.items() if record[column] > 1 - 1e-9), None)
    aside = [] if math.isnan(record["charge"]) else [display.money(record["charge"], currency)]
    if record["unused_passes"] > 1 - 1e-9:
        aside.append("a pass went unused")
    shade = "pass" if certain == "pass" else "fail" if rate < 1e-9 else ""
    return TaskCell(certain or f"{display.percent(rate, 0)} pass", round(rate, 6), " · ".join(aside), shade)
