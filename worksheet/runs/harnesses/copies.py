"""Count each attempt once: drop copies, results that a later log replaces, and those thrown out."""

from collections import defaultdict

from worksheet.display import plural
from worksheet.runs.batch import quoted
from worksheet.runs.digests import shown_task
from worksheet.runs.harnesses.log import Attempt, Log, Run
from worksheet.runs.harnesses.usage import known_sum
from worksheet.schema.result import LeftOut

_COPY = "another log holds the same results"
_REGRADED = "a later log grades the same answers again"
_RETRIED = "a later log ran them again"
_CHARGED = "they broke and ran again, so they count only in the charge"

_Version = tuple[Log, Run, Attempt]  # an attempt, as one log has it


def keep_latest(logs: list[Log]) -> None:
    """Leave each attempt in the log that has its latest version, and record what that leaves out."""
    held: dict[object, list[_Version]] = defaultdict(list)
    lineage = _Lineage(logs)
    for log in logs:
        for run in log.runs:
            for attempt in run.attempts:
                if attempt.identity is not None:
                    held[lineage.of(attempt)[-1]].append((log, run, attempt))
    replaced: set[int] = set()
    for versions in held.values():
        versions.sort(key=lineage.recency, reverse=True)
        for older in versions[1:]:
            _replace(older, versions[0], lineage)
            replaced.add(id(older[2]))
    for log in logs:
        _record(log)
        for run in log.runs:
            _drop_discarded(run, elsewhere=sum(id(attempt) in replaced for attempt in run.attempts))


def _drop_discarded(run: Run, elsewhere: int) -> None:
    """`elsewhere` of the run's attempts stand in another log, so they are not missing."""
    if elsewhere:
        run.reported = None
    # A run that has an identity is counted together with its retries, later.
    if run.planned and run.identity is None:
        run.planned -= elsewhere
        if elsewhere == len(run.attempts):  # a mere copy; the log that stands says what it lacks
            run.planned = None
    run.attempts = [attempt for attempt in run.attempts if not attempt.discarded]


class _Lineage:
    """A regrade has an identity of its own and names its source, which may be a regrade too."""

    def __init__(self, logs: list[Log]) -> None:
        self.sources = {a.identity: a.regrades for log in logs for a in log.attempts() if a.regrades}
        self.last_change = {id(log): max((a.revised for a in log.attempts()), default="") for log in logs}

    def of(self, attempt: Attempt) -> list[object]:
        chain = [attempt.identity]
        while chain[-1] in self.sources and self.sources[chain[-1]] not in chain:
            chain.append(self.sources[chain[-1]])
        return chain

    def recency(self, version: _Version) -> tuple[bool, str, str, str]:
        log, run, attempt = version
        return attempt.regrades is not None, run.started, attempt.revised, self.last_change[id(log)]


def _replace(older: _Version, latest: _Version, lineage: _Lineage) -> None:
    (old_log, _, old), (new_log, _, new) = older, latest
    same_verdict = (old.score, old.passed) == (new.score, new.passed)
    if not same_verdict and lineage.recency(older) == lineage.recency(latest):
        raise old_log.files[0].error(
            f"This log and {quoted(new_log.files[0].path.name)} give one answer to task {quoted(shown_task(old.task))} "
            "different scores, and neither says that it is the later.",
            code="ambiguous",
            remedy="Name the outdated file in `ignore:` under `runs:`.",
        )
    if new.regrades is not None:
        # A regrade does not run the agent again, so the attempt's time and place are its source's.
        new.order = min(new.order, old.order)
        new.seconds = new.seconds or old.seconds
    if old.discarded:
        return
    if old.execution != new.execution and old.status == "error" and new.unlogged_tries:
        # The retry says that an earlier try spent something, and the earlier log says how much.
        new.other_work = [*new.other_work, *(("call", usage) for usage in old.spending)]
        new.unlogged_tries -= 1
        old.discarded = _CHARGED
    elif old.execution != new.execution:
        old.discarded = _RETRIED
    elif same_verdict and old.revised == new.revised:
        old.discarded = _COPY
    else:
        old.discarded = _REGRADED


def _record(log: Log) -> None:
    by_reason: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in log.attempts():
        if attempt.discarded:
            by_reason[attempt.discarded].append(attempt)
    for reason, attempts in by_reason.items():
        what = f"{plural(len(attempts), 'attempt')} in {log.files[0].path.name}"
        # Unless it was thrown out, their spend is still counted, in the log that stands.
        charge = None
        if reason not in (_COPY, _REGRADED, _CHARGED):
            charge = known_sum([usage.cost for attempt in attempts for usage in attempt.spending]) or None
        log.left_out.append(LeftOut(what=what, why=reason, rows=len(attempts), charge=charge))
        log.report("set-aside", f"The figures leave out {plural(len(attempts), 'attempt')} here: {reason}.")
