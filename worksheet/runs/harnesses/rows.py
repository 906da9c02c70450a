"""Write attempts as rows of the run table: a candidate, then a row for each other call."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec

from worksheet.runs.cells import Cells, from_values
from worksheet.runs.columns import RUN_COLUMNS, column_name
from worksheet.runs.harnesses.log import Attempt, Run
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.harnesses.verdicts import is_ungraded, verdict
from worksheet.runs.token_counts import UNCOUNTED
from worksheet.schema.source import RunSource

_Row = dict[str, Any]
_column_name = cache(column_name)


class RowWriter:
    """Numbers each task's attempts, carrying on from one log of a system to the next."""

    def __init__(self, runs: list[Run], source: RunSource, *, fail_ungraded: bool) -> None:
        self.source = source
        self.fail_ungraded = fail_ungraded
        self.several_benchmarks = len({run.benchmark for run in runs} - {""}) > 1
        attempts = [attempt for run in runs for attempt in run.attempts]
        scores = {attempt.score for attempt in attempts if isinstance(attempt.score, float)}
        self.has_grades = bool(scores - {0, 1}) and all(0 <= score <= 1 for score in scores)
        # A task has one cluster and one segment, though only some of its logs may declare them.
        self.clusters = {
            self._named(run, a.task): self._named(run, a.cluster)
            for run in runs
            for a in run.attempts
            if a.cluster
        }
        self.segments = {
            self._named(run, a.task): a.segment for run in runs for a in run.attempts if a.segment
        }
        self.attempts: Counter[tuple[str, str, int | None]] = Counter()
        self.pools: Counter[tuple[str, str]] = Counter()

    def rows(self, run: Run) -> Iterator[tuple[Attempt, _Row]]:
        """Each row of the run, with the attempt that it belongs to."""
        repeats: dict[tuple[str, int], int] = {}
        for attempt in sorted(run.attempts, key=attrgetter("order")):
            task = self._named(run, attempt.task)
            if attempt.selected is not None and (task, attempt.pool) not in repeats:
                self.pools[run.system, task] += 1
                repeats[task, attempt.pool] = self.pools[run.system, task]
            repeat = repeats.get((task, attempt.pool))
            self.attempts[run.system, task, repeat] += 1
            position = self.attempts[run.system, task, repeat]
            shared = self._shared(run, attempt, task) | {"repeat": repeat, "attempt": position}
            candidate = _filled(self._candidate(attempt) | _usage(attempt.usage))
            yield attempt, shared | candidate
            for stage, usage in attempt.other_work:
                row = shared | _usage(usage) | {"stage": stage}
                if stage == "select":
                    row["attempt"] = None
                if stage == "call" and "seconds" in candidate:
                    row["seconds"] = 0.0  # the candidate has the whole attempt's time
                yield attempt, row

    def _named(self, run: Run, name: str) -> str:
        if name and run.benchmark and self.several_benchmarks:
            return f"{run.benchmark}/{name}"
        return name

    def _shared(self, run: Run, attempt: Attempt, task: str) -> _Row:
        """The cells that all of an attempt's rows have, so that `where` keeps or drops them together."""
        own = {
            "task": task,
            "system": run.system,
            "benchmark": run.logged_benchmark or run.benchmark or None,
            "fingerprint": attempt.fingerprint,
            "segment": self.segments.get(task),
        }
        if self.clusters:
            own["cluster"] = self.clusters.get(task, task)
        extra = {_column_name(name): value for name, value in attempt.extra.items()}
        scores = {_column_name(f"score.{name}"): score for name, score in attempt.scores.items()}
        return extra | scores | _filled(own)

    def _candidate(self, attempt: Attempt) -> _Row:
        row = {
            "status": attempt.status,
            "passed": verdict(attempt, self.source),
            "audited": attempt.audited,
            "selected": attempt.selected,
            "answer": attempt.answer,
        }
        if is_ungraded(attempt, self.source):
            row["status"] = "unscored" if self.fail_ungraded else "ok"
        if self.has_grades:
            row["grade"] = float(bool(attempt.passed)) if attempt.score is None else attempt.score
        if not attempt.replayed:
            row["seconds"] = attempt.seconds
        return row


def as_columns(rows: list[_Row]) -> dict[str, Cells]:
    """The rows by column, ours first, without the columns that say nothing."""
    names = {name: None for row in rows for name in row}
    order = dict.fromkeys([*(name for name in RUN_COLUMNS if name in names), *names])
    values = {name: [row.get(name) for row in rows] for name in order}
    columns = {name: from_values(cells) for name, cells in values.items() if _says_something(name, cells)}
    columns.pop("calls", None)
    if any(_sums_calls(row) for row in rows):
        columns["calls"] = from_values([row.get("calls") for row in rows])
    for required in ("task", "passed"):
        columns.setdefault(required, from_values([None] * len(rows)))
    return columns


def _says_something(name: str, cells: list[object]) -> bool:
    # The zeros of attempts that made no call are no evidence that the others' usage was recorded.
    if name in LoggedUsage.__struct_fields__ and None in cells:
        return any(cells)
    return cells.count(None) < len(cells)


def _sums_calls(row: _Row) -> bool:
    if row.get("stage") == "grade":
        return False
    if row.get("calls") is None:
        return bool(row.get("input_tokens") or row.get("output_tokens"))
    return row["calls"] not in (0, 1)


def _filled(row: _Row) -> _Row:
    return {name: value for name, value in row.items() if value is not None}


def _usage(usage: LoggedUsage) -> _Row:
    row = msgspec.structs.asdict(usage)
    row[UNCOUNTED] = row.pop("uncounted") or None
    if usage.cost == 0 and usage.tokens:
        row["cost"] = None
    if usage.cost:
        row["currency"] = "USD"
    return row
