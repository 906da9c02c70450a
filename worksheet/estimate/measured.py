"""An arm with run data: select, then bill, then put an interval on every figure."""

import numpy as np

from worksheet.engine.cache import cache_states
from worksheet.engine.chances import Endings, endings, exposure, play_arm, refuse_unscored
from worksheet.engine.ledger import Ledger
from worksheet.engine.pass_at_n import potential
from worksheet.engine.pool_checks import pool_errors
from worksheet.engine.setup import Setup
from worksheet.engine.tally import Tally
from worksheet.estimate.assessed import Assessed, Measurement, estimate, figure, tidy
from worksheet.estimate.billing import Biller
from worksheet.estimate.graded import Graded, graded
from worksheet.findings import WorksheetError
from worksheet.schema.result import ArmResult, Estimate, Grading, Outcomes, Repeats, Segment, Time, Usage
from worksheet.stats.arrays import Floats, sum_by
from worksheet.stats.charges import charge_per_pass, total_cost


def measure(setup: Setup, sizes: list[int]) -> list[Assessed]:
    """The arm at each pool size in `sizes`, ascending."""
    if errors := pool_errors(setup):
        raise WorksheetError(*errors)
    redraws = not setup.ordered and bool((setup.attempts.sizes > setup.wanted(sizes[0])).any())
    cache = setup.data.once(cache_states, setup.attempts) if redraws else None
    biller = Biller(setup, Ledger.of(setup.attempts, setup.work, cache, selects=setup.policy.chooses))
    grades = graded(setup)
    common = _at_any_size(setup, grades)
    return [_assess(biller, played, grades, common) for played in play_arm(setup, biller.ledger, sizes)]


def _at_any_size(setup: Setup, grades: Graded) -> ArmResult:
    attempts = setup.attempts
    codes, statuses = attempts.table.labels("status")
    counts = np.bincount(codes[attempts.rows[~attempts.ok]], minlength=len(statuses))
    return ArmResult(
        n=setup.arm.n,
        tasks=len(setup.tasks),
        deployable=False,
        basis="measured",
        rule=setup.policy.rule,
        timing="sequential" if setup.policy.sequential else "concurrent",
        attempts=len(attempts.rows),
        statuses={
            status: int(count) for status, count in sorted(zip(statuses, counts, strict=True)) if count
        },
        missing_tasks=len(setup.tasks) - len(attempts.tasks),
        mean_score=estimate(grades.mean_score),
        bayes=grades.scores and grades.scores.bayes(setup.sample.z),
        grading=_grading(setup),
    )


def _assess(biller: Biller, played: Tally, grades: Graded, common: ArmResult) -> Assessed:
    setup = biller.setup
    held, exposed = potential(setup, played.n), exposure(setup, played)
    refuse_unscored(setup, played, exposed)
    ended = endings(played, held.oracle)
    bill = biller.bill(played, ended, exposed)
    may_abstain = setup.sheet.stated.workflow.delivers != "answer"
    holds = {name: setup.per_task(shares) for name, shares in held._asdict().items()}
    selected, passed, abstained = map(
        setup.per_task, (ended.selected, ended.passed, ended.abstained * may_abstain)
    )
    measurement = Measurement(
        setup,
        played.n,
        holds["pass_at_1"],
        holds["oracle"],
        selected,
        passed,
        abstained,
        bill.priced,
        grades.scores,
    )
    p50, p95 = (None if np.isnan(seconds) else tidy(seconds) for seconds in played.percentiles(0.5, 0.95))
    result = common.model_copy(update={name: rate_estimate(setup, shares) for name, shares in holds.items()})
    result.n, result.deployable = played.n, setup.policy.deployable(played.n)
    result.derived = played.derived
    result.generated = tidy(setup.per_task(setup.attempts.by_group(exposed.opens + exposed.follows)).mean())
    result.sampled = bool(played.sampled.any()) and (result.deployable or setup.policy.stops)
    result.usage = biller.usage(exposed)
    if p50 is not None:
        sampled = played.times_thinned or bool(played.sampled.any())
        result.seconds = Time(p50=p50, p95=p95, derived=played.time_derived, sampled=sampled)
    result.charge_unknown = bill.unknown
    if bill.priced:
        result.charge, result.charge_per_task = (
            tidy(bill.priced.total),
            tidy(bill.priced.total / result.tasks),
        )
    if result.deployable:
        _add_delivery(result, measurement, ended, played)
    rates = bill.priced.rates if bill.priced else None
    return Assessed(setup.name, result, setup.tariff, rates, measurement, grades.findings + bill.findings)


def _add_delivery(result: ArmResult, measured: Measurement, ended: Endings, played: Tally) -> None:
    setup, priced, budget = measured.setup, measured.priced, measured.setup.sheet.stated.budget
    result.selected, result.delivered = (
        rate_estimate(setup, measured.selected),
        rate_estimate(setup, measured.passed),
    )
    selected, passed, abstained = (
        float(each.sum()) for each in (measured.selected, measured.passed, measured.abstained)
    )
    result.outcomes = Outcomes(
        passed=_count(passed),
        over_limit=_count(selected - passed),
        failed=_count(result.tasks - selected - abstained),
        abstained=_count(abstained),
    )
    if result.oracle:
        result.unused_passes = _count(measured.oracle.sum() - selected)
        result.unused_in_abstained = (
            _count(setup.per_task(ended.abstained_holding).sum()) if abstained else 0.0
        )
    if priced:
        result.charge_per_pass = figure(priced.per_pass)
        if budget.failure_cost is not None:
            result.total_cost = figure(
                total_cost(setup.sample, priced.marginal, measured.losses, measured.worst_loss)
            )
    if budget.max_seconds is not None and played.pass_untimed:
        result.limits = {"max_seconds": "unclear"}
    if budget.max_charge_per_task is not None and not priced:
        result.limits = result.limits | {"max_charge_per_task": "unclear"}
    result.segments = _segments(measured)
    result.repeats = _repeats(setup, ended.passed)


def _segments(measured: Measurement) -> dict[str, Segment]:
    segments = {}
    for name, tasks in measured.setup.segments.items():
        sample, passed = measured.setup.sample.subset(tasks), measured.passed[tasks]
        per_pass = None
        if priced := measured.priced:
            exact = priced.per_pass.low == priced.per_pass.high and passed.any()
            per_pass = priced.per_pass if exact else charge_per_pass(sample, priced.charges[tasks], passed)
        segments[name] = Segment(
            tasks=len(tasks), delivered=figure(sample.rate(passed)), charge_per_pass=estimate(per_pass)
        )
    return segments


def _repeats(setup: Setup, passed: Floats) -> Repeats | None:
    attempts = setup.attempts
    if attempts.groups == len(attempts.tasks):
        return None
    repeat = np.unique(attempts.table.numbers("repeat")[attempts.first_rows], return_inverse=True)[1]
    rates = sum_by(repeat, passed, 0) / np.bincount(repeat)
    swing = attempts.by_task(np.abs(passed - attempts.by_task(passed)[attempts.task]))
    return Repeats(rates=[tidy(rate) for rate in rates], unstable=tidy(float((swing > 1e-9).mean())))


def _grading(setup: Setup) -> Grading | None:
    table, rows = setup.attempts.table, setup.work.grading
    if not len(rows):
        return None
    totals = {column: float(table.numbers(column)[rows].sum()) for column in ("cost", *Usage.model_fields)}
    known = {column: tidy(total) for column, total in totals.items() if not np.isnan(total)}
    cost = known.pop("cost", None)
    return Grading(
        cost=None if cost == 0 and any(known.values()) else cost,
        usage=Usage(**known),
        models=table.labels_among("model", rows),
    )


def rate_estimate(setup: Setup, shares: Floats) -> Estimate | None:
    return None if np.isnan(shares).any() else figure(setup.sample.rate(shares))


def _count(tasks: float) -> float:
    return max(round(float(tasks), 9), 0.0) + 0.0
