"""Join logs into one batch of rows, without counting an attempt twice or pooling different systems."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from worksheet.display import plural
from worksheet.runs.batch import Batch
from worksheet.runs.cells import from_values
from worksheet.runs.columns import RUN_COLUMNS, column_name
from worksheet.runs.digests import digest
from worksheet.runs.harnesses.differences import note_differences, verdict
from worksheet.runs.harnesses.log import Attempt, Log, Run, Usage
from worksheet.schema.source import RunSource

Row = dict[str, Any]
_column_name = cache(column_name)


def merged(logs: list[Log], source: RunSource) -> Batch:
    # A glob can reach a job's trials both through the job and on their own.
    companions = {file.path for log in logs for file in log.files[1:]}
    logs = [log for log in logs if log.files[0].path not in companions]
    for log in logs:
        note_differences(log, source)
    _drop_copies(logs)
    runs = [run for log in logs for run in log.runs]
    _tell_systems_apart(runs)
    files = {file.path: file for log in logs for file in log.files}
    codes = {path: code for code, path in enumerate(files)}
    writer = _RowWriter(runs, source)
    rows, places = [], []
    for log in logs:
        log_codes = [codes[file.path] for file in log.files]
        for run in log.runs:
            for attempt, row in writer.rows(run):
                rows.append(row)
                places.append((log_codes[attempt.file], attempt.line))
    logs[0].files[0].check_shape(len(rows), len({name for row in rows for name in row}))
    return Batch(
        list(files.values()),
        _columns(rows),
        np.arange(len(rows), dtype=np.int32),
        line_of=lambda row: places[row][1],
        file_codes=np.array([code for code, _ in places], np.int32),
        findings=[found for log in logs for found in log.findings],
    )


def _drop_copies(logs: list[Log]) -> None:
    """A converted or retried log holds attempts that another has too. The latest stands."""
    seen: set[object] = set()
    runs = [(run, log) for log in logs for run in log.runs]
    for run, log in sorted(runs, key=lambda pair: pair[0].started, reverse=True):
        kept = []
        for attempt in run.attempts:
            if attempt.identity is None or attempt.identity not in seen:
                kept.append(attempt)
                seen.add(attempt.identity)
        if copies := len(run.attempts) - len(kept):
            message = (
                f"{plural(copies, 'attempt')} here also appear in a copy or retry, and count once, as there."
            )
            log.warn("partial-log", message)
        run.attempts = kept


def _tell_systems_apart(runs: list[Run]) -> None:
    """Where one name ran a benchmark under different settings, add those settings to the name."""
    alike: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        if run.attempts:
            alike[run.system, run.benchmark].append(run)
    for group in alike.values():
        keys = sorted({key for run in group for key in run.settings})
        differing = [key for key in keys if len({_setting(run, key) for run in group}) > 1]
        for run in group if differing else ():
            run.system += f" ({', '.join(f'{key} {_setting(run, key)}' for key in differing)})"


def _setting(run: Run, key: str) -> str:
    """Settings can hold prompts and keys, so only numbers and plain names are shown."""
    value = run.settings.get(key)
    if value is None or isinstance(value, int | float) or key in ("file", "agent", "version", "solver"):
        return "unset" if value is None else str(value)
    is_word = isinstance(value, str) and value.isalpha() and len(value) <= 12
    return str(value) if is_word else digest(json.dumps(value, sort_keys=True))[:9]


class _RowWriter:
    """Numbers each task's attempts, carrying on from one log of a system to the next."""

    def __init__(self, runs: list[Run], source: RunSource) -> None:
        self.source = source
        self.several_benchmarks = len({run.benchmark for run in runs} - {""}) > 1
        scores = {a.score for run in runs for a in run.attempts if isinstance(a.score, float)}
        self.graded = bool(scores - {0, 1}) and all(0 <= score <= 1 for score in scores)
        self.attempts: Counter[tuple[str, str, int | None]] = Counter()
        self.pools: Counter[tuple[str, str]] = Counter()

    def rows(self, run: Run) -> Iterator[tuple[Attempt, Row]]:
        prefix = f"{run.benchmark}/" if self.several_benchmarks and run.benchmark else ""
        repeats: dict[tuple[str, int], int] = {}
        for attempt in sorted(run.attempts, key=attrgetter("order")):
            task = prefix + attempt.task if attempt.task else ""
            if attempt.selected is not None and (task, attempt.pool) not in repeats:
                self.pools[run.system, task] += 1
                repeats[task, attempt.pool] = self.pools[run.system, task]
            repeat = repeats.get((task, attempt.pool))
            self.attempts[run.system, task, repeat] += 1
            extra = {_column_name(name): value for name, value in attempt.extra.items()}
            shared = {
                "task": task,
                "system": run.system,
                "repeat": repeat,
                "benchmark": run.benchmark or None,
            }
            position = self.attempts[run.system, task, repeat]
            own = shared | {"attempt": position} | self._candidate(attempt) | _usage(attempt.usage)
            yield attempt, extra | {name: value for name, value in own.items() if value is not None}
            for stage, usage in attempt.other_work:
                place = {"stage": stage, "attempt": None if stage == "select" else position}
                yield attempt, extra | shared | place | _usage(usage)

    def _candidate(self, attempt: Attempt) -> Row:
        score, passed = attempt.score, verdict(attempt, self.source)
        grade = float(bool(attempt.passed)) if score is None else score
        return {
            "status": "unscored" if passed is None and attempt.status == "ok" else attempt.status,
            "passed": passed,
            "grade": grade if self.graded else None,
            "selected": attempt.selected,
            "answer": attempt.answer,
            "seconds": None if attempt.replayed else attempt.seconds,
        }


def _usage(usage: Usage) -> Row:
    row = msgspec.structs.asdict(usage)
    if usage.cost == 0 and usage.tokens:
        row["cost"] = None
    return row | {"currency": "USD"} if usage.cost else row


def _columns(rows: list[Row]) -> dict[str, Any]:
    names = {name: None for row in rows for name in row}
    order = [*(name for name in RUN_COLUMNS if name in names), *names]
    values = {name: [row.get(name) for row in rows] for name in dict.fromkeys(order)}
    # The zeros of attempts that made no call are no evidence that the others' usage was recorded.
    unrecorded = [
        n for n in Usage.__struct_fields__ if n in values and not any(values[n]) and None in values[n]
    ]
    columns = {
        name: from_values(cells)
        for name, cells in values.items()
        if name not in unrecorded and cells.count(None) < len(cells)
    }
    for required in ("task", "passed"):
        columns.setdefault(required, from_values([None] * len(rows)))
    return columns
