"""Warnings wherever our figures, which are right, depart from a harness's own."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from worksheet.display import percent, plural, points
from worksheet.runs.batch import quoted
from worksheet.runs.harnesses.log import Group, Log, Run
from worksheet.runs.harnesses.verdicts import is_full_marks, verdict
from worksheet.schema.source import RunSource

_UNSEEN = 5e-5  # a gap in rates that no printed figure would show


def note_rates(logs: list[Log], source: RunSource) -> None:
    """Compare our Pass@1 with each rate that the logs report."""
    grouped: dict[tuple[str, Group], list[tuple[Run, Log]]] = defaultdict(list)
    for log in logs:
        for run in log.runs:
            if cause := _rate_differs(run, source):
                log.report("harness-differs", cause)
            for group in run.groups:
                grouped[run.system, group].append((run, log))
    for (system, group), members in grouped.items():
        runs = [run for run, _ in members]
        ours = _pass_at_1(runs, source)
        if ours is None or abs(ours - group.reported) < _UNSEEN:
            continue
        gap = _gap(f"{quoted(system)} on {quoted(group.name)}", ours, "the harness reports", group.reported)
        if absent := group.benchmarks - {run.logged_benchmark or run.benchmark for run in runs}:
            cause = f"{gap}, because the data lacks {len(absent)} of its {len(group.benchmarks)} subtasks."
            remedy = "Name the folder that holds every subtask's samples."
        else:
            cause = f"With every task weighed alike, {gap}, because the harness weighs by subtask."
            remedy = (
                "To weigh subtasks, add `columns: {segment: benchmark}` under `runs:`, and `workflow.mix`."
            )
        members[0][1].report("harness-differs", cause, remedy)


def note_zero_costs(log: Log) -> None:
    """Harnesses write a cost of 0 when they have no price for a model."""
    spending = (usage for attempt in log.attempts() for usage in attempt.spending)
    if unpriced := sum(usage.tokens for usage in spending if usage.cost == 0):
        log.report(
            "harness-differs",
            f"This log gives a cost of 0 for {plural(unpriced, 'token')}, which we take as unpriced and not "
            "as free.",
            "Give the arm an `offer` with prices.",
        )


def _pass_at_1(runs: Iterable[Run], source: RunSource) -> float | None:
    least = 1 if source.pass_at is None else source.pass_at
    passes = defaultdict(list)
    for run in runs:
        for attempt in run.attempts:
            cell = verdict(attempt, source)
            if isinstance(cell, str):
                return None
            passes[run.benchmark, attempt.task].append(cell is not None and cell >= least)
    return fmean(map(fmean, passes.values())) if passes else None


def _rate_differs(run: Run, source: RunSource) -> str | None:
    """Our Pass@1 against the harness's figure, or against the mean score that harnesses report."""
    scores = defaultdict(list)
    for attempt in run.attempts:
        if attempt.passed is None and isinstance(attempt.score, float):
            scores[attempt.task].append(attempt.score)
    every_score = [score for task in scores.values() for score in task]
    partial = sum(score > 0 and not is_full_marks(score) for score in every_score)
    theirs, whose = run.reported, "the harness reports"
    if theirs is None and partial and all(0 <= score <= 1 for score in every_score):
        theirs, whose = fmean(map(fmean, scores.values())), "the mean score is"
    if theirs is None or not 0 <= theirs <= 1:
        return None
    ours = _pass_at_1([run], source)
    if ours is None or abs(theirs - ours) < _UNSEEN:
        return None
    return f"{_gap(quoted(run.system), ours, whose, theirs)}, because {_reasons(run, partial, source)}."


def _reasons(run: Run, partial: int, source: RunSource) -> str:
    reasons = []
    if run.departure:
        reasons.append(run.departure)
    if unscored := sum(verdict(attempt, source) is None for attempt in run.attempts):
        reasons.append(f"an attempt with no score stays in as a failure ({plural(unscored, 'attempt')})")
    if partial:
        rule = "partial credit is not a pass" if source.pass_at is None else "`pass_at` decides"
        reasons.append(f"{rule} ({plural(partial, 'attempt')})")
    if run.planned and run.planned > len(run.attempts):
        reasons.append("only part of the run is counted")
    return ", and ".join(reasons) or "we count every attempt's own verdict and weigh each task once"


def _gap(subject: str, ours: float, whose: str, theirs: float) -> str:
    direction = "lower" if ours < theirs else "higher"
    return (
        f"Pass@1 for {subject} is {percent(ours)}, where {whose} {percent(theirs)}: "
        f"{points(abs(theirs - ours))} points {direction}"
    )
