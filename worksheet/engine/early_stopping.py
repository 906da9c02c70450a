"""Tell retries, whose records end at a success, from independent attempts."""

import math

import numpy as np

from worksheet.engine.attempts import Attempts
from worksheet.stats.arrays import Bools

_MANY_TASKS = 20


def early_stop(attempts: Attempts, accepted: Bools | None = None) -> str | None:
    """What the short records end at, if that is no chance."""
    if (attempts.sizes == attempts.sizes[0]).all():
        return None
    events = {"a pass": attempts.passed == 1}
    if accepted is not None:
        events["an accept"] = accepted
    for column in ("selected", "selector_score"):
        if attempts.table.has(column) and attempts.table.is_numeric(column):
            events[f"an accept (`{column}`)"] = attempts.numbers(column) == 1
    return next((name for name, event in events.items() if _stops_at(attempts, event)), None)


def reruns_some_failures(attempts: Attempts) -> bool:
    """Whether most tasks have one attempt, and the others went on only after a failure.

    A few such tasks prove nothing, but the first attempt is a fair one whichever is true.
    """
    sizes = attempts.sizes
    if sizes.size < _MANY_TASKS or not 0 < np.count_nonzero(sizes > 1) < sizes.size / 2:
        return False
    went_on = attempts.position < attempts.for_candidates(sizes) - 1
    return bool((attempts.passed[went_on] == 0).all())


def _stops_at(attempts: Attempts, event: Bools) -> bool:
    """Whether records that could have gone on end at this event, far beyond chance."""
    sizes = attempts.for_candidates(attempts.sizes)
    longest = attempts.sizes.max(axis=0)[attempts.system]
    open_ended, last = attempts.position < longest - 1, attempts.position == sizes - 1
    total = int(open_ended.sum())
    events = int((open_ended & event).sum())
    ends = int((open_ended & last).sum())
    both = int((open_ended & event & last).sum())
    if 2 * both <= events or both * total <= events * ends:
        return False
    log_chance = _log_ways(events, both) + _log_ways(total - events, ends - both) - _log_ways(total, ends)
    # If no later attempt reached it, a few hopeless tasks may simply have been given more attempts.
    if not event[attempts.position > 0].any() and log_chance > math.log(1e-6):
        return False
    # Every record ends at the event and at nothing else, as when only the failures were run again.
    if both == events == ends and log_chance < math.log(0.05):
        return True
    # Hard tasks may simply have been given more attempts; then the last one is nothing special.
    share = (attempts.for_candidates(attempts.by_cell(event)) / sizes)[last]
    surplus = event[last].sum() - share.sum() > 3 * math.sqrt((share * (1 - share)).sum())
    return log_chance < math.log(1e-3) and (both >= 0.95 * events or bool(surplus))


def _log_ways(items: int, chosen: int) -> float:
    return math.lgamma(items + 1) - math.lgamma(chosen + 1) - math.lgamma(items - chosen + 1)
