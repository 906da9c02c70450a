"""The task-by-task table under an HTML page."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from worksheet import display
from worksheet.estimate.task_rows import TaskRows
from worksheet.runs.cells import distinct
from worksheet.runs.digests import shown_task

MAX_TASKS = 500
_HEADINGS = {"task": "Task", "segment": "Type"}
_OUTCOMES = {"delivered": "pass", "over_limit": "over limit", "abstained": "abstained", "failed": "fail"}


class TaskCell(Struct, frozen=True):
    """What a cell says, and the number by which its column sorts."""

    text: str
    order: float
    aside: str = ""
    shade: str = ""


class TaskRow(Struct, frozen=True):
    """One task: its labels, how far the options differ on it, and what became of it under each."""

    labels: Sequence[str]
    gap: TaskCell
    arms: Sequence[TaskCell]


class TaskTable(Struct, frozen=True):
    """The headings of the labels and of the options, the rows, and a sentence about them."""

    labels: Sequence[str]
    arms: Sequence[str]
    rows: Sequence[TaskRow]
    summary: str


def task_table(tasks: TaskRows, currency: str) -> TaskTable:
    """One row a task, those on which the options differ most first. Only the rows shown are formatted."""
    codes, names = distinct(tasks["task"])
    gaps = _gaps(codes, tasks["delivered"].to_numpy(), len(names))
    shown = np.argsort(-gaps, kind="stable")[:MAX_TASKS]
    arms = tasks["arm"].unique().to_pylist()
    labels = [label for label in _HEADINGS if label in tasks.column_names]
    records: dict[str, dict[str, Mapping[str, Any]]] = {}
    for record in tasks.filter(np.isin(codes, shown)).to_pylist():
        records.setdefault(record["task"], {})[record["arm"]] = record | {"task": shown_task(record["task"])}
    rows = []
    for task, gap in zip(names.take(shown).to_pylist(), gaps[shown].tolist(), strict=True):
        first, *_ = records[task].values()
        rows.append(
            TaskRow(
                [display.clipped(first[label] or "", 200) for label in labels],
                TaskCell(display.points(gap, 0), gap),
                [_outcome(records[task].get(arm), currency) for arm in arms],
            )
        )
    summary = f"The options differ on {(gaps > 0).sum():,} of {display.plural(len(gaps), 'task')}; those come first."
    if len(shown) < len(gaps):
        summary += f" The first {MAX_TASKS} are here, and “worksheet compute --tasks” writes them all."
    return TaskTable([_HEADINGS[label] for label in labels], arms, rows, summary)


def _gaps(task_of_row: NDArray[np.int32], delivered: NDArray[np.float64], tasks: int) -> NDArray[np.float64]:
    """For each task, how far the best option's chance of a pass is above the worst's."""
    best, worst = np.full(tasks, np.nan), np.full(tasks, np.nan)
    np.fmax.at(best, task_of_row, delivered)
    np.fmin.at(worst, task_of_row, delivered)
    return np.where(np.isnan(best), 0.0, best - worst).round(9)


def _outcome(record: Mapping[str, Any] | None, currency: str) -> TaskCell:
    if record is None or (record["delivered"] is None and record["oracle"] is None):
        return TaskCell("–", -1)
    rate = record["delivered"]
    if rate is None:
        return TaskCell(display.percent(record["oracle"], 0), record["oracle"], "not deliverable")
    certain = next((word for column, word in _OUTCOMES.items() if _is_certain(record[column])), None)
    aside = []
    if record["charge"] is not None:
        aside.append(display.money(record["charge"], currency))
    if _is_certain(record["unused_passes"]):
        aside.append("a pass went unused")
    text = certain or f"{display.percent(rate, 0)} pass"
    return TaskCell(text, round(rate, 6), " · ".join(aside), _shade(rate))


def _is_certain(chance: float | None) -> bool:
    return chance is not None and chance > 1 - 1e-9


def _shade(rate: float) -> str:
    if _is_certain(rate):
        return "pass"
    if _is_certain(1 - rate):
        return "fail"
    return ""
