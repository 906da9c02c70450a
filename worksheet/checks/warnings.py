"""What a reader of the page should know before trusting it. Each check is one function."""

import math
from collections.abc import Iterator

import numpy as np

from worksheet.checks.blockers import Case
from worksheet.decision.pairs import baseline
from worksheet.display import count, listing, percent, plural, stated_percent
from worksheet.engine.attempts import Attempts
from worksheet.engine.pass_at_n import potential
from worksheet.engine.setup import Setup
from worksheet.estimate.assessed import Assessed
from worksheet.estimate.measured import rate_estimate
from worksheet.findings import Finding
from worksheet.present.phrases import gap, rate, rate_range
from worksheet.schema.result import Estimate, value_of

_ENOUGH_TASKS = 30
_BEYOND_CHANCE = 3.3  # standard errors: once in a thousand honest runs


def no_baseline(case: Case) -> Iterator[Finding]:
    if len(case.arms) == 1 or not any(arm.result.n == 1 for arm in case.arms):
        lacking = "There is only one arm" if len(case.arms) == 1 else "No arm is one-shot"
        remedy = "Add an arm with `n: 1`" if case.arms[0].result.n > 1 else "Add a second arm"
        yield case.sheet.finding(
            "no-baseline", f"{lacking}, so there is no baseline. {remedy} to compare with.", "arms"
        )


def few_tasks(case: Case) -> Iterator[Finding]:
    if samples := [setup.sample for _, setup in case.measured if setup.sample.n < _ENOUGH_TASKS]:
        sample = min(samples, key=lambda each: each.n)
        size = plural(sample.tasks, "task") + (
            f" in clusters, worth about {count(round(sample.n))}" if sample.n < sample.tasks else ""
        )
        message = (
            f"With only {size}, the intervals are wide and miss rare, costly cases. "
            f"Aim for {_ENOUGH_TASKS} or more."
        )
        yield case.sheet.finding("few-tasks", message, "runs")


def no_failures(case: Case) -> Iterator[Finding]:
    if flawless := [(arm, setup) for arm, setup in case.measured if value_of(arm.result.delivered) == 1]:
        setup = flawless[0][1]
        message = (
            f"{_names([arm for arm, _ in flawless])} never failed, but by the rule of three up to "
            f"{percent(min(3 / setup.sample.n, 1))} of new tasks could, at a cost not seen here. Try harder tasks."
        )
        yield setup.finding("no-failures", message)


def selector_hurts(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        if (measured := arm.delivering) and arm.result.n > 1 and arm.result.pass_at_1:
            gain = setup.sample.gain(measured.selected - measured.pass_at_1)
            if gain.high < 0:
                message = (
                    f"The selector of `{arm.name}` returns {gap(gain, 'one attempt would')}. "
                    "Check what it prefers."
                )
                yield setup.finding("selector-hurts", message, "selector")


def order_effect(case: Case) -> Iterator[Finding]:
    for setup in _each_data(case):
        if not setup.ordered and abs(trend := _trend(setup.attempts)) > _BEYOND_CHANCE:
            message = (
                f"Later attempts of `{setup.name}` pass {'more' if trend > 0 else 'less'} often than "
                "earlier ones. Unless "
                "the file was merely sorted, they are not interchangeable: set `sampling: ordered` under `runs`."
            )
            yield setup.finding("order-effect", message)


def _trend(attempts: Attempts) -> float:
    """The link between place and passing within tasks, in standard errors of a shuffle."""
    if attempts.sizes.max() < 2 or np.isnan(attempts.passed).any():
        return 0.0
    sizes, passes = attempts.sizes, attempts.by_cell(attempts.passed)
    excess = (attempts.position * attempts.passed).sum() - (passes * (sizes - 1) / 2).sum()
    variance = (passes * (sizes - passes) * (sizes + 1) / 12).sum()
    return float(excess / math.sqrt(variance)) if variance else 0.0


def segment_reversal(case: Case) -> Iterator[Finding]:
    base = baseline(case.arms)
    for arm, setup in case.measured:
        overall = value_of(arm.result.delivered) - value_of(base.result.delivered)
        gains = {name: segment.gain for name, segment in arm.result.segments.items() if segment.gain}
        against = [
            name
            for name, gain in gains.items()
            if ((gain.high or 0) < 0 < overall) or (overall < 0 < (gain.low or 0))
        ]
        if against:
            sides = ("ahead of", "behind") if overall > 0 else ("behind", "ahead")
            message = (
                f"`{arm.name}` is {sides[0]} `{base.name}` overall, but {sides[1]} on {listing(against)}. "
                "Check that the mix of tasks is the real one."
            )
            yield setup.finding("segment-reversal", message)


def costly_task(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        if (measured := arm.delivering) and (priced := measured.priced) and priced.total:
            dearest = int(priced.charges.argmax())
            share = priced.charges[dearest] / priced.total
            if share > max(0.2, min(4 / arm.result.tasks, 0.8)) and arm.result.tasks > 2:
                task = setup.data.names[setup.tasks[dearest]]
                message = (
                    f"Task `{task[:60]}` alone is {percent(share, 0)} of the charge of `{arm.name}`, "
                    "so the charge interval may be too narrow. Run more tasks, or cap the spend per task."
                )
                yield setup.finding("costly-task", message)


def replayed_attempts(case: Case) -> Iterator[Finding]:
    for setup in _each_data(case):
        attempts = setup.attempts
        if attempts.sizes.min() < 2 or attempts.groups < 10 or not attempts.table.has("output_tokens"):
            continue
        lengths, first = attempts.numbers("output_tokens"), attempts.for_candidates(attempts.starts)
        copies = (
            attempts.by_group((lengths != lengths[first]) | (attempts.passed != attempts.passed[first])) == 0
        ).mean()
        # Long answers of one length are no coincidence, unless every task's answer has it.
        if (
            copies >= 0.9
            and np.nanmedian(lengths) >= 30
            and len(np.unique_values(lengths)) >= min(attempts.groups / 2, 30)
        ):
            message = (
                f"On {percent(copies, 0)} of tasks, every attempt of `{setup.name}` has the same length and outcome, "
                "like replays of one. Run again with caching off and a temperature above 0."
            )
            yield setup.finding("replayed-attempts", message)


def warm_cache(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        attempts = setup.attempts
        if (
            arm.result.derived
            and arm.result.charge
            and not setup.arm.offer
            and attempts.table.has("cached_tokens")
        ):
            cached, inputs, first = (
                attempts.numbers("cached_tokens"),
                attempts.numbers("input_tokens"),
                attempts.position == 0,
            )
            cold, warm = (cached[among].sum() / max(np.nansum(inputs[among]), 1) for among in (first, ~first))
            if warm - cold > 0.2:
                message = (
                    f"Later attempts found a warm cache, and their recorded `cost` flatters `{arm.name}`. "
                    "Give it an `offer` with token prices, which starts each pool cold."
                )
                yield setup.finding("warm-cache", message)


def pool_work_rescaled(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        attempts, (rows, cells) = setup.attempts, setup.work.for_pools
        selecting = cells[attempts.table.rows_labelled("stage", "select")[rows]]
        if setup.policy.chooses and (attempts.sizes > setup.wanted(arm.result.n)).ravel()[selecting].any():
            message = (
                f"Selection was recorded for larger pools than `{arm.name}` has, so its charge is scaled down "
                "in proportion, and its time is not. Record it for each `attempt`, or at this `n`."
            )
            yield setup.finding("pool-work-rescaled", message)


def self_graded(case: Case) -> Iterator[Finding]:
    scored_by = (case.sheet.stated.success.scored_by or "").casefold().replace(",", " ").split()
    for arm, setup in case.measured:
        attempts, conditions = setup.attempts, setup.arm.conditions
        own = set(attempts.table.labels_among("model", attempts.rows))
        own |= {*attempts.systems, *([conditions.get("model", "")] if isinstance(conditions, dict) else [])}
        graders = {model.casefold() for model in arm.result.grading.models} if arm.result.grading else set()
        named_in_prose = {word.strip("().;:") for word in scored_by if any(map(str.isdigit, word))}
        if same := sorted(model for model in own if model.casefold() in graders | named_in_prose):
            message = (
                f"{listing(same)} graded its own answers, and may favour them. "
                "Check a sample with another grader."
            )
            yield case.sheet.finding("self-graded", message, "success", "scored_by")


def claim_differs(case: Case) -> Iterator[Finding]:
    for arm, setup in case.measured:
        if not (claim := setup.arm.claim):
            continue
        result = arm.result
        figures = {
            "delivered": result.delivered,
            "pass@1": result.pass_at_1,
            "oracle": _oracle_at(setup, claim.n) if claim.n else result.oracle,
            "mean-score": result.mean_score,
        }
        measured = figures.get(claim.metric)
        quoted = f"`{arm.name}` claims {stated_percent(claim.value)} ({claim.metric})"
        held = figures["oracle"]
        like_oracle = (claim.n or result.n) > 1 and claim.metric != "oracle" and _holds(held, claim.value)
        oracle = (
            f" The claim matches the oracle's {rate(held)}, which nobody receives." if like_oracle else ""
        )
        if measured and not _holds(measured, claim.value):
            message = f"{quoted}, but measures {rate_range(measured)}.{oracle} Ask how it was counted."
            yield setup.finding("claim-differs", message, "claim")
        elif claim.metric == "delivered" and not result.deployable:
            yield setup.finding(
                "claim-differs",
                f"{quoted}, but no selector is shown to deliver that.{oracle} Ask for its picks.",
                "claim",
            )


def _oracle_at(setup: Setup, n: int) -> Estimate | None:
    """A claim may be for another pool size, which the attempts may or may not allow."""
    if n != setup.arm.n and (setup.arm.escalates or n > setup.attempts.sizes.min()):
        return None
    return rate_estimate(setup, setup.per_task(potential(setup, n).oracle))


def _holds(estimate: Estimate | None, value: float) -> bool:
    return bool(estimate and (estimate.low or 0) <= value <= (estimate.high or 0))


def _each_data(case: Case) -> list[Setup]:
    """The first arm on each set of attempts."""
    return list({setup.attempts: setup for _, setup in reversed(case.measured)}.values())


def _names(arms: list[Assessed]) -> str:
    return listing(f"`{arm.name}`" for arm in arms)


ABOUT_THE_DATA = (
    few_tasks,
    no_failures,
    selector_hurts,
    order_effect,
    costly_task,
    replayed_attempts,
    warm_cache,
    pool_work_rescaled,
    self_graded,
)
CHECKS = (*ABOUT_THE_DATA, no_baseline, segment_reversal, claim_differs)
