"""The first stage: run data and an arrangement in, the outcome on each task out."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.attempts import at_rows
from worksheet.engine.chances import exposure, generated, outcome_chances
from worksheet.engine.dataset import Dataset
from worksheet.engine.ledger import Ledger, PaidWork
from worksheet.engine.limits import TaskLimits, spending
from worksheet.engine.pass_at_n import pass_at_n
from worksheet.engine.pool_checks import refuse_unfit_pools
from worksheet.engine.pools import Rules
from worksheet.engine.recording import Recording
from worksheet.engine.selectors import signal_for
from worksheet.engine.tally import Tally, tally_pools
from worksheet.engine.times import DeliveryTimes, elapsed_by_group
from worksheet.findings import WorksheetError
from worksheet.records import replace
from worksheet.stats.arrays import Floats

_NO_LIMITS = TaskLimits()


class Measurement(Struct, frozen=True, eq=False):
    """How an arrangement does on each task. It holds no price, so any number can be put on it.

    An array has one chance for each task: a mean over draws and repeats, or NaN where it is unknown.
    """

    recording: Recording
    arrangement: Arrangement
    first_attempt: Floats
    pass_at_1: Floats
    oracle: Floats
    pass_all: Floats
    selected: Floats  # the returned answer passes
    passed: Floats  # and is within the limits
    abstained: Floats
    abstained_holding: Floats  # though the pool held a pass
    generated: Floats  # candidates
    passed_by_group: Floats  # `passed`, for each repeat of each task
    returned: Floats | None  # per candidate, if answers were followed: its chance of being the answer
    in_limits: Floats | None  # and of being so within the limits
    paid: PaidWork
    times: DeliveryTimes
    derived: bool  # pools were drawn, not taken as recorded
    sampled: bool  # from a seeded sample of the draws
    pass_untimed: bool  # the time limit could not be applied to some passing answer


def measure(
    data: Dataset, arrangement: Arrangement, limits: TaskLimits = _NO_LIMITS, *, follow_answers: bool = False
) -> Measurement:
    """Run an arrangement on recorded attempts. `follow_answers` also works out which candidate is returned."""
    refuse_unfit_pools(data.recording(arrangement.distinct_systems), arrangement)
    return _measured(data, [arrangement], limits, follow_answers, every_order=False)[0]


def measure_sizes(
    data: Dataset,
    arrangement: Arrangement,
    sizes: Sequence[int],
    limits: TaskLimits = _NO_LIMITS,
    *,
    follow_answers: bool = False,
) -> list[Measurement]:
    """The arrangement at each of these pool sizes, ascending, in one pass.

    A pool of all the attempts is averaged over their orders, as smaller ones are, so that steps compare alike.
    """
    at_sizes = [replace(arrangement, n=n) for n in sizes]
    refuse_unfit_pools(data.recording(arrangement.distinct_systems), at_sizes[-1])
    every_order = arrangement.rule != "recorded" and not arrangement.escalates
    return _measured(data, at_sizes, limits, follow_answers, every_order=every_order)


def _measured(
    data: Dataset, at_sizes: list[Arrangement], limits: TaskLimits, follow_answers: bool, *, every_order: bool
) -> list[Measurement]:
    smallest, largest = at_sizes[0], at_sizes[-1]
    recording = data.recording(largest.distinct_systems)
    attempts = recording.attempts
    redraws = not recording.ordered and bool((attempts.sizes > recording.wanted(smallest)).any())
    ledger = Ledger.of(recording, selects=largest.chooses, redraws=redraws)
    rules = _rules(ledger, largest, limits)
    # In a file that was sorted by verdict, the earliest candidate would win every tie for the wrong reason.
    breaks_ties = largest.n > 1 and largest.rule != "recorded"
    is_sorted = breaks_ties and data.stated_independent and recording.place_predicts_passing
    tallies = tally_pools(
        attempts,
        rules,
        [each.n for each in at_sizes],
        ordered=recording.ordered,
        every_order=(every_order and redraws) or is_sorted,
        order_matters=largest.stops or bool(rules.spending and ledger.cache),
        follow_answers=follow_answers or recording.verdicts_in_doubt or bool(np.isnan(attempts.passed).any()),
    )
    return [_per_task(ledger, each, tally) for each, tally in zip(at_sizes, tallies, strict=True)]


def _rules(ledger: Ledger, arrangement: Arrangement, limits: TaskLimits) -> Rules:
    recording = ledger.recording
    attempts, seconds = recording.attempts, None
    if recording.table.has("seconds"):
        seconds = ledger.amounts("seconds", lambda table: table.numbers("seconds"))
    passed = attempts.passed == 1
    return Rules(
        arrangement=arrangement,
        slots=arrangement.slots,
        sizes=attempts.sizes,
        signal=signal_for(arrangement, recording),
        passed=passed,
        may_pass=attempts.could_pass if recording.verdicts_in_doubt else passed,
        declined=attempts.declined,
        seconds=seconds,
        elapsed=elapsed_by_group(
            attempts,
            *recording.other_work.for_pools,
            sequential=arrangement.sequential,
            escalates=arrangement.escalates,
        ),
        max_seconds=limits.seconds,
        spending=spending(limits.charge, ledger) if limits.charge else None,
    )


def _per_task(ledger: Ledger, arrangement: Arrangement, tally: Tally) -> Measurement:
    recording = ledger.recording
    attempts, per_task = recording.attempts, recording.per_task
    in_pool, exposed = pass_at_n(recording, arrangement), exposure(recording, arrangement, tally)
    chances = outcome_chances(tally, in_pool.oracle)
    returned = in_limits = None
    if len(tally.returned):
        draws = tally.draws[attempts.group]
        returned, in_limits = tally.returned / draws, tally.returned_in_limits / draws
    measurement = Measurement(
        recording,
        arrangement,
        first_attempt=per_task(in_pool.first_attempt),
        pass_at_1=per_task(in_pool.pass_at_1),
        oracle=per_task(in_pool.oracle),
        pass_all=per_task(in_pool.pass_all),
        selected=per_task(chances.selected),
        passed=per_task(chances.passed),
        abstained=per_task(chances.abstained),
        abstained_holding=per_task(chances.abstained_holding),
        generated=per_task(generated(recording, arrangement, exposed)),
        passed_by_group=chances.passed,
        returned=returned,
        in_limits=in_limits,
        paid=PaidWork(ledger, exposed),
        times=tally.times,
        derived=tally.derived,
        sampled=bool(tally.sampled.any()),
        pass_untimed=tally.pass_untimed,
    )
    _refuse_unscored(measurement)
    return measurement


def _refuse_unscored(measurement: Measurement) -> None:
    """An answer that could be delivered must have a verdict; so must every one that a rule reads it on."""
    attempts = measurement.recording.attempts
    if measurement.returned is None:
        return
    reads_verdicts = measurement.arrangement.column == "passed"
    needed = measurement.paid.exposure.made if reads_verdicts else measurement.returned > 0
    unscored = np.isnan(attempts.passed) & needed
    cause = "An answer to task {task} has no `passed`, and an arm could deliver it."
    remedy = "Score it, or give it a `status` such as `error` to count it as a failure."
    if reads_verdicts:
        remedy += " The arm's rule reads every verdict."
    elif measurement.recording.graded_sample:
        graded = needed & attempts.could_pass & ~np.isnan(attempts.passed)
        unscored &= ~np.isin(attempts.system, attempts.system[graded])
        cause = "The answer to task {task} has no `passed`, and nor has any other of its system."
        remedy = "Grade a random sample of each system's answers."
    else:
        if not (attempts.passed == 0).any():
            remedy += " If only the passes were marked, add `fill: {passed: no}` under `runs`."
        remedy += " If only a random part was graded, add `graded: sample` under `runs`."
    if unscored.any():
        raise WorksheetError(at_rows(attempts.table, "unscored", cause, attempts.rows[unscored], remedy))
