"""Can the recorded attempts stand for this arm's pools? Each check gives the errors that say no."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from worksheet.display import listing, plural
from worksheet.engine.attempts import Attempts, at_rows
from worksheet.engine.setup import Setup
from worksheet.findings import Finding
from worksheet.stats.arrays import Bools


def pool_errors(setup: Setup) -> list[Finding]:
    return list(_missing_signals(setup)) or [
        found for check in (_early_stopping, _short_pools, _recorded_choices) for found in check(setup)
    ]


def largest_pool(setup: Setup) -> int:
    """The largest `n` that every task's attempts allow."""
    sizes = setup.attempts.sizes[:, 0]
    if setup.arm.escalates or setup.policy.rule == "recorded":
        return setup.arm.n
    if setup.ordered and setup.policy.stops:
        return int(
            sizes[setup.attempts.by_group(setup.signal.values > -np.inf) == 0].min(initial=sizes.max())
        )
    return int(sizes.min())


def _stops_at(attempts: Attempts, event: Bools) -> bool:
    """Whether records that could have gone on end at this event, far beyond chance."""
    sizes = attempts.for_candidates(attempts.sizes)
    longest = attempts.sizes.max(axis=0)[attempts.system]
    open_ended, last = attempts.position < longest - 1, attempts.position == sizes - 1
    total, events, ends = (
        int(open_ended.sum()),
        int((open_ended & event).sum()),
        int((open_ended & last).sum()),
    )
    both = int((open_ended & event & last).sum())
    if 2 * both <= events or both * total <= events * ends:
        return False
    ways = _log_ways(events, both) + _log_ways(total - events, ends - both) - _log_ways(total, ends)
    # Hard tasks may simply have been given more attempts; then the last one is nothing special.
    share = (attempts.for_candidates(attempts.by_cell(event)) / sizes)[last]
    surplus = event[last].sum() - share.sum() > 3 * math.sqrt((share * (1 - share)).sum())
    return ways < math.log(1e-3) and (both >= 0.95 * events or bool(surplus))


def _missing_signals(setup: Setup) -> Iterator[Finding]:
    table, policy = setup.attempts.table, setup.policy
    for key, column in (("column", policy.column), ("weight", policy.selector.weight)):
        if column and not table.has(column):
            remedy = (
                "Add it" if policy.rule == "fastest" else f"Name the right one with `{key}:` under `selector`"
            )
            message = f"`{policy.rule}` reads `{column}`, but the data has only {listing(table.columns, 20)}. {remedy}."
            yield setup.finding("missing-column", message, "selector")


def early_stop(attempts: Attempts, accepted: Bools | None = None) -> str | None:
    """What the short records end at, if that is no chance."""
    if (attempts.sizes == attempts.sizes[0]).all():
        return None
    events = {"a pass": attempts.passed == 1} | ({} if accepted is None else {"an accept": accepted})
    for column in ("selected", "selector_score"):
        if attempts.table.has(column) and attempts.table.is_numeric(column):
            events[f"an accept (`{column}`)"] = attempts.numbers(column) == 1
    return next((cause for cause, event in events.items() if _stops_at(attempts, event)), None)


def _early_stopping(setup: Setup) -> Iterator[Finding]:
    accepted = setup.signal.values > -np.inf if setup.policy.accepts else None
    if not setup.ordered and (cause := early_stop(setup.attempts, accepted)):
        message = (
            f"Short pools end at {cause} far more often than chance allows, so these are retries and "
            "not independent attempts. Under `runs`, set `sampling: ordered`."
        )
        yield setup.sheet.finding(
            "early-stopping", message, *(("arms", setup.name) if setup.arm.runs else ()), "runs"
        )


def _short_pools(setup: Setup) -> Iterator[Finding]:
    attempts, policy, n = setup.attempts, setup.policy, setup.arm.n
    short = (attempts.sizes < setup.wanted(n)).any(axis=1)
    if not short.any() or (setup.ordered and policy.rule == "recorded"):
        return
    if policy.stops and (setup.ordered or setup.arm.escalates):
        short = _runs_out(setup)
    if short.any():
        fewest = attempts.sizes.sum(axis=1)[short].min()
        if setup.arm.escalates:
            cause = f"needs an attempt from each of {listing(attempts.systems)}, and task {{task}} lacks one. Add it."
        else:
            retries = (
                "" if setup.ordered else ", or set `sampling: ordered` if these are retries that stopped"
            )
            cause = (
                f"needs {n} attempts, and task {{task}} has too few (the shortest pool has {fewest}). "
                f"Add attempts, or set `n: {fewest}`{retries}."
            )
        yield at_rows(attempts.table, "short-pool", f"`{setup.name}` {cause}", attempts.first_rows[short])


def _runs_out(setup: Setup) -> Bools:
    """Per group: could a pool that has accepted nothing yet reach a place with no attempt left?"""
    attempts, rejected = setup.attempts, setup.signal.values == -np.inf
    going, short = np.ones(attempts.groups, bool), np.zeros(attempts.groups, bool)
    rejects, taken = attempts.by_cell(rejected), Counter[int]()
    for system in setup.slots(setup.arm.n):
        taken[system] += 1
        exists = attempts.sizes[:, system] >= taken[system]
        short |= going & ~exists
        this_one = rejected[np.where(exists, attempts.starts[:, system] + taken[system] - 1, 0)]
        going &= exists & (this_one if setup.ordered else rejects[:, system] >= taken[system])
        if not going.any():
            break
    return short


def _recorded_choices(setup: Setup) -> Iterator[Finding]:
    attempts, n = setup.attempts, setup.arm.n
    if setup.policy.rule != "recorded":
        return
    if (larger := (attempts.sizes > setup.wanted(n)).any(axis=1)).any():
        most = attempts.sizes.sum(axis=1).max()
        message = (
            f"`{setup.name}` has {plural(n, 'candidate')}, but the choice on task {{task}} was made among more, "
            f"and says nothing of a smaller pool. Set `n: {most}`, or use a rule that reads a score."
        )
        yield at_rows(attempts.table, "pool-size", message, attempts.first_rows[larger])
    marked = np.flatnonzero(setup.signal.values > -np.inf)
    if len(again := marked[1:][np.diff(attempts.group[marked]) == 0]):
        message = "Task {task} has more than one selected row in a pool. Mark one, or none for an abstention."
        yield at_rows(attempts.table, "multiple-selected", message, attempts.rows[again])


def _log_ways(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
