"""Blockers for logs whose figures may be wrong: runs cut short, answers ungraded, repeats from a cache."""

from collections import Counter, defaultdict

from worksheet.display import count, plural
from worksheet.runs.harnesses.log import Attempt, Log, Run
from worksheet.runs.harnesses.verdicts import is_ungraded
from worksheet.schema.source import RunSource

# More than this share of answers with no verdict is a grader that broke, whatever the benchmark's rule.
_FEW_UNGRADED = 0.02


def note_unfinished(logs: list[Log]) -> None:
    """A run and its retries are finished if the latest says so and, together, they hold every attempt."""
    tries: dict[object, list[tuple[Run, Log]]] = defaultdict(list)
    for log in logs:
        for run in log.runs:
            tries[run.identity or id(run)].append((run, log))
    for same_run in tries.values():
        latest, log = max(same_run, key=lambda one: (one[0].started, len(one[0].attempts)))
        held = sum(len(run.attempts) for run, _ in same_run)
        if latest.identity and not held and not log.left_out:
            raise log.no_samples()
        causes = []
        if latest.unfinished:
            causes.append(latest.unfinished)
        if latest.planned and latest.planned > held:
            causes.append(
                f"The figures rest on {count(held)} of {plural(latest.planned, 'attempt')} planned, "
                "and the rest may be the harder ones."
            )
        if causes:
            log.doubt(" ".join(causes), log.how_to_finish)


def note_parts(logs: list[Log]) -> None:
    """With no plan in the log, a run that stopped early looks like a chosen part. The page says that it is one."""
    held: dict[tuple[str, int], set[str]] = defaultdict(set)
    for run in (run for log in logs for run in log.runs):
        if run.whole:
            held[run.whole].update(attempt.task for attempt in run.attempts)
    for (benchmark, size), tasks in held.items():
        if len(tasks) < size:
            cause = (
                f"The run covers {len(tasks)} of the {size} tasks of {benchmark}, and the rest may be harder."
            )
            logs[0].report("part-of-benchmark", cause, "If it was cut short, finish it.")


def note_ungraded(log: Log, source: RunSource) -> None:
    """An answer with no verdict counts as a failure, though it may be right."""
    ungraded = sum(is_ungraded(attempt, source) for attempt in log.attempts())
    if not ungraded:
        return
    answers = sum(len(run.attempts) for run in log.runs)
    cause = f"The grader gave no verdict on {count(ungraded)} of {plural(answers, 'answer')}"
    if all(run.fails_ungraded for run in log.runs) and ungraded <= _FEW_UNGRADED * answers:
        log.report("harness-rule", f"{cause}. By the benchmark's own rule, each is a failure.")
    else:
        log.doubt(f"{cause}. Each counts as a failure, so the rate may be too low.", "Grade them again.")


def note_unlogged_tries(log: Log) -> None:
    """A try that broke and was run again may have been paid for."""
    if tries := sum(attempt.unlogged_tries for attempt in log.attempts()):
        log.doubt(
            f"The log omits the spend of {plural(tries, 'try', 'tries')} that broke and ran again, "
            "so the charge may be too low.",
            "Run again without retries.",
        )


def note_replays(logs: list[Log]) -> None:
    """A cached answer is a true answer. It is doubted only where it may be another attempt over again."""
    if not any(attempt.replayed for log in logs for attempt in log.attempts()):
        return
    runs = [run for log in logs for run in log.runs]
    given = Counter(_answer(run, attempt) for run in runs for attempt in run.attempts)
    for log in logs:
        keys = [_answer(run, attempt) for run in log.runs for attempt in run.attempts if attempt.replayed]
        cause = f"{plural(len(keys), 'answer')} came from the harness's cache"
        if any(given[key] > 1 for key in keys):
            cause += ", and may only repeat other attempts at the same tasks."
            log.report("replayed-attempts", cause, "Run again with the cache off.")
        elif keys:
            remedy = "To measure time, run again with the cache off."
            log.report("harness-rule", f"{cause}, with no time of their own.", remedy)


def _answer(run: Run, attempt: Attempt) -> tuple[str, str, str, str | None]:
    return run.system, run.benchmark, attempt.task, attempt.answer
