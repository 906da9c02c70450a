"""Can the recorded attempts stand for an arrangement's pools? Each check gives the errors that say no."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from worksheet.display import listing, plural
from worksheet.engine.arrangement import Arrangement
from worksheet.engine.attempts import at_rows
from worksheet.engine.early_stopping import early_stop
from worksheet.engine.recording import Recording
from worksheet.engine.selectors import signal_for
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.stats.arrays import Bools


def refuse_unfit_pools(recording: Recording, arrangement: Arrangement) -> None:
    """Raise every reason why these attempts cannot stand for this arrangement."""
    errors = list(_missing_signals(recording, arrangement))
    if not errors:
        for check in (_early_stopping, _short_pools, _recorded_choices):
            errors += check(recording, arrangement)
    if errors:
        raise WorksheetError(*errors)


def largest_pool(recording: Recording, arrangement: Arrangement) -> int:
    """The largest `n` that every task's attempts allow."""
    sizes = recording.attempts.sizes[:, 0]
    if arrangement.escalates or arrangement.rule == "recorded":
        return arrangement.n
    if recording.ordered and arrangement.stops:
        never_accepted = recording.attempts.by_group(_eligible(recording, arrangement)) == 0
        return int(sizes[never_accepted].min(initial=sizes.max()))
    return int(sizes.min())


def _eligible(recording: Recording, arrangement: Arrangement) -> Bools:
    return signal_for(arrangement, recording).values > -np.inf


def _missing_signals(recording: Recording, arrangement: Arrangement) -> Iterator[Finding]:
    table, rule = recording.table, arrangement.rule
    for key, column in (("column", arrangement.column), ("weight", arrangement.selector.weight)):
        if column and not table.has(column):
            cause = f"`{rule}` reads `{column}`, but the data has only {listing(table.columns, 20)}."
            remedy = "Add it." if rule == "fastest" else f"Name the right one with `{key}:` under `selector`."
            yield finding("missing-column", cause, remedy=remedy, arm=arrangement.name)


def _early_stopping(recording: Recording, arrangement: Arrangement) -> Iterator[Finding]:
    accepted = _eligible(recording, arrangement) if arrangement.accepts else None
    if not recording.ordered and (event := early_stop(recording.attempts, accepted)):
        cause = (
            f"Short pools end at {event} far more often than chance allows, so these are retries and "
            "not independent attempts."
        )
        yield finding("early-stopping", cause, remedy="Under `runs`, set `sampling: ordered`.")


def _short_pools(recording: Recording, arrangement: Arrangement) -> Iterator[Finding]:
    attempts, name = recording.attempts, arrangement.name
    short = (attempts.sizes < recording.wanted(arrangement)).any(axis=1)
    if not short.any() or (recording.ordered and arrangement.rule == "recorded"):
        return
    if arrangement.stops and (recording.ordered or arrangement.escalates):
        short = _runs_out(recording, arrangement)
    if not short.any():
        return
    if arrangement.escalates:
        cause = f"`{name}` needs an attempt from each of {listing(attempts.systems)}, and task {{task}} lacks one."
        remedy = "Add it."
    else:
        fewest = attempts.sizes.sum(axis=1)[short].min()
        cause = (
            f"`{name}` needs {arrangement.n} attempts, and task {{task}} has too few "
            f"(the shortest pool has {fewest})."
        )
        remedy = f"Add attempts, or set `n: {fewest}`."
        if not recording.ordered:
            remedy += " If these are retries that stopped, set `sampling: ordered`."
    yield at_rows(attempts.table, "short-pool", cause, attempts.first_rows[short], remedy, arm=name)


def _runs_out(recording: Recording, arrangement: Arrangement) -> Bools:
    """Per group: could a pool that has accepted nothing yet reach a place with no attempt left?"""
    attempts, rejected = recording.attempts, ~_eligible(recording, arrangement)
    going, short = np.ones(attempts.groups, bool), np.zeros(attempts.groups, bool)
    rejects, taken = attempts.by_cell(rejected), Counter[int]()
    for system in arrangement.slots:
        taken[system] += 1
        exists = attempts.sizes[:, system] >= taken[system]
        short |= going & ~exists
        if recording.ordered:
            going &= exists & rejected[np.where(exists, attempts.starts[:, system] + taken[system] - 1, 0)]
        else:
            going &= exists & (rejects[:, system] >= taken[system])
        if not going.any():
            break
    return short


def _recorded_choices(recording: Recording, arrangement: Arrangement) -> Iterator[Finding]:
    attempts, name = recording.attempts, arrangement.name
    if arrangement.rule != "recorded":
        return
    larger = (attempts.sizes > recording.wanted(arrangement)).any(axis=1)
    if larger.any():
        cause = (
            f"`{name}` has {plural(arrangement.n, 'candidate')}, but the choice on task {{task}} was made "
            "among more, and says nothing of a smaller pool."
        )
        remedy = f"Set `n: {attempts.sizes.sum(axis=1).max()}`, or use a rule that reads a score."
        yield at_rows(attempts.table, "pool-size", cause, attempts.first_rows[larger], remedy, arm=name)
    marked = np.flatnonzero(_eligible(recording, arrangement))
    if len(again := marked[1:][np.diff(attempts.group[marked]) == 0]):
        cause = "Task {task} has more than one selected row in a pool."
        remedy = "Mark one, or none for an abstention."
        yield at_rows(attempts.table, "multiple-selected", cause, attempts.rows[again], remedy)
