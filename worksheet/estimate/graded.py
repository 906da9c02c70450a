"""Graded results: mean score and Bayes@N, beside the pass rate and never in place of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from worksheet.display import listing
from worksheet.engine.attempts import at_rows
from worksheet.engine.setup import Setup
from worksheet.findings import Finding, WorksheetError
from worksheet.runs import Table
from worksheet.schema.result import Bayes
from worksheet.stats.arrays import Floats, Ints, sum_by
from worksheet.stats.bayes import bayes_at_n
from worksheet.stats.sample import Interval


@dataclass(frozen=True)
class Scores:
    """Each independent attempt's weight in the rubric, or 0 and 1 for fail and pass."""

    weights: Floats
    task: Ints  # per attempt, ascending
    values: Floats
    prior: Floats  # (count, sum, sum of squares) by task, of the attempts known beforehand

    @property
    def fewest_attempts(self) -> int:
        return int(np.bincount(self.task).min())

    def bayes(self, z: float) -> Bayes:
        mu, sigma = bayes_at_n(
            self.weights, *(self.prior + _moments(self.task, self.values, self.prior.shape[1]))
        )
        low, high = max(mu - z * sigma, self.weights.min()), min(mu + z * sigma, self.weights.max())
        return Bayes(mu=mu, sigma=sigma, low=low, high=high, attempts=self.fewest_attempts)

    def running_means(self, attempts: int) -> Floats:
        """Bayes@N's mean after each of the first attempts."""
        starts = np.searchsorted(self.task, np.arange(self.prior.shape[1]))
        sums = (
            self.values[starts + np.arange(attempts)[:, None]].cumsum(axis=0)
            + self.prior[1]
            + self.weights.sum()
        )
        means: Floats = (
            sums / (np.arange(1, attempts + 1)[:, None] + self.prior[0] + len(self.weights))
        ).mean(axis=1)
        return means


@dataclass(frozen=True)
class Graded:
    mean_score: Interval | None
    scores: Scores | None
    findings: list[Finding]


def graded(setup: Setup) -> Graded:
    attempts, rubric = setup.attempts, setup.sheet.stated.success.rubric
    table = attempts.table
    # Retries depend on what went before, so only the first speaks for the system.
    counted = setup.in_play(1) if setup.ordered or setup.arm.escalates else slice(None)
    rows, group = attempts.rows[counted], attempts.group[counted]
    findings, mean_score = [], None
    if table.has("grade") and not rubric and not table.is_numeric("grade"):
        message = (
            "`grade` holds categories, so there is no mean score until `success.rubric` gives their weights."
        )
        findings.append(setup.sheet.finding("no-rubric", message, "success"))
    elif table.has("grade") and not np.isnan(grades := _grades(table, rows, rubric)).any():
        lowest, highest = (min(rubric.values()), max(rubric.values())) if rubric else (0.0, 1.0)
        shares = sum_by(group, (grades - lowest) / (highest - lowest), attempts.groups) / np.bincount(group)
        mean_score = setup.sample.rate(setup.per_task(shares)).scaled(highest - lowest, lowest)
    rubric = rubric if table.has("grade") else {}
    values = _grades(table, rows, rubric) if rubric else attempts.passed[counted]
    if np.isnan(values).any() or len(attempts.tasks) < len(setup.tasks):
        return Graded(mean_score, None, findings)
    weights = np.array(list(rubric.values()) or [0.0, 1.0])
    return Graded(
        mean_score,
        Scores(
            weights,
            attempts.task[group] if attempts.groups > len(attempts.tasks) else group,
            values,
            _prior(setup, rubric),
        ),
        findings,
    )


def _grades(table: Table, rows: Ints, rubric: dict[str, float]) -> Floats:
    """A blank grade on an attempt that broke is the lowest; on any other it is unknown."""
    if rubric:
        codes, names = table.labels("grade")
        # A harness may log the weight itself in place of the category.
        known = {f"{weight:g}": weight for weight in rubric.values()} | {
            k.casefold(): w for k, w in rubric.items()
        }
        spellings = [name.casefold().removesuffix(".0") for name in names]
        grades: Floats = np.array([*(known.get(name, np.inf) for name in spellings), np.nan])[codes[rows]]
        wrong, remedy = (
            np.isinf(grades),
            f"is not in `success.rubric`. Use {listing(rubric, 8, 'or')}, or add it.",
        )
    else:
        grades = table.numbers("grade")[rows]
        wrong, remedy = (
            (grades < 0) | (grades > 1),
            "is not from 0 to 1. Rescale it, or add `success.rubric`.",
        )
    if wrong.any():
        raise WorksheetError(*table.bad_values("grade", np.sort(rows[wrong]).astype(np.intp), remedy))
    broke = np.isnan(grades) & ~table.rows_labelled("status", "ok")[rows]
    return np.where(broke, min(rubric.values(), default=0.0), grades)


def _prior(setup: Setup, rubric: dict[str, float]) -> Floats:
    tasks, source = len(setup.tasks), setup.sheet.stated.uncertainty.prior
    if not source:
        return np.zeros((3, tasks))
    table = setup.data.reader.table(source, "uncertainty", "prior")
    chosen, own, present = (
        table.rows_labelled("stage", "generate"),
        setup.attempts.systems[:1],
        table.systems,
    )
    if len(present) > 1:
        if not set(own) & set(present):
            message = f"The prior holds {listing(present)}, and none is `{setup.name}`'s system. Keep one with `where`."
            raise WorksheetError(setup.sheet.finding("mixed-systems", message, "uncertainty", "prior"))
        chosen &= table.rows_labelled("system", *own)
    codes, names = table.labels("task")
    task = setup.data.names[setup.tasks].get_indexer(pd.Index(names))[codes]
    if not len(rows := np.flatnonzero(chosen & (task >= 0))):
        message = "The prior has none of the evaluated tasks. Give it the same `task` names."
        raise WorksheetError(setup.sheet.finding("task-mismatch", message, "uncertainty", "prior"))
    values = _grades(table, rows, rubric) if rubric else table.numbers("passed")[rows]
    if np.isnan(values).any():
        message = (
            f"This prior attempt at task {{task}} has no `{'grade' if rubric else 'passed'}`. "
            "Score it or remove it."
        )
        raise WorksheetError(at_rows(table, "unscored", message, rows[np.isnan(values)]))
    return _moments(task[rows], values, tasks)


def _moments(task: Ints, values: Floats, tasks: int) -> Floats:
    return np.array(
        [np.bincount(task, minlength=tasks), sum_by(task, values, tasks), sum_by(task, values**2, tasks)]
    )
