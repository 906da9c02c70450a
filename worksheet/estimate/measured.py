"""The second stage, for an arm with run data: price its outcomes, and put an interval on every figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from worksheet.engine.measure import Measurement
from worksheet.engine.recording import Recording
from worksheet.estimate.breakdowns import by_repeat, by_segment
from worksheet.estimate.correction import Correction, correction_for
from worksheet.estimate.counting import count_units
from worksheet.estimate.doubt import allowing_for
from worksheet.estimate.estimated_arm import EstimatedArm, TaskValues
from worksheet.estimate.losses import loss, worst_loss
from worksheet.estimate.mix import mix_weights
from worksheet.estimate.resources import grading_work, statuses, time_to_delivery, tokens_used
from worksheet.estimate.rounding import figure, optional_figure, tidy
from worksheet.estimate.scores import Scores, mean_score, scores_of
from worksheet.estimate.term import with_term
from worksheet.pricing.priced import Priced, price
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.tariff import Tariff
from worksheet.runs import Table
from worksheet.schema.result import ArmResult, Estimate, LimitStatus, Outcomes
from worksheet.schema.worksheet import Budget, Worksheet
from worksheet.stats.arrays import Floats
from worksheet.stats.charges import total_cost
from worksheet.stats.passes import Passes
from worksheet.stats.sample import Sample

Fields = dict[str, Any]  # of an `ArmResult`


def estimate_measured(
    name: str,
    measurement: Measurement,
    tariff: Tariff,
    stated: Worksheet,
    *,
    prior: Floats | None = None,
    no_price: str | None = None,
    others: Sequence[Table] = (),
    use_audit: bool = True,
) -> EstimatedArm:
    """An arm's figures at these prices, and at the worksheet's volume and failure cost.

    `prior` is for Bayes@N. `no_price` says why the tariff does not hold for this arrangement, if it does not.
    `others` are the tables of the other arms. Without `use_audit`, the grader's word stands.
    """
    recording, schedule = measurement.recording, Schedule.of(stated.workflow)
    sample = sample_of(recording, stated)
    accepted = "unaudited-grader" in stated.decision.accepts
    correction = correction_for(measurement, sample, use_audit=use_audit, accepts_unaudited=accepted)
    by_grader = None
    if correction and correction.uses_audit:
        by_grader = estimate_measured(
            name, measurement, tariff, stated, prior=prior, no_price=no_price, others=others, use_audit=False
        )
    if correction:
        measurement = correction.measurement
    counted = count_units(measurement, tariff, others)
    unknown = no_price or counted.unknown
    priced = None if unknown else price(tariff, counted.units, Passes(sample, measurement.passed), schedule)
    scores = scores_of(measurement, stated.success.rubric, prior)
    values = _task_values(name, measurement, sample, priced, scores, correction, stated)
    priced = values.priced
    rates = priced.rates if priced else None
    fields = _attempt_figures(values, stated.success.rubric) | _charge_figures(values)
    if measurement.arrangement.deployable:
        fields |= _delivery_figures(values, stated.budget)
    figures = ArmResult(**fields, charge_unknown=unknown)
    if priced and schedule:
        figures = with_term(figures, priced.statement, figure(priced.per_task))
    return EstimatedArm(name, figures, tariff, rates, values, tuple(counted.findings), by_grader)


def sample_of(recording: Recording, stated: Worksheet) -> Sample:
    """The estimator for means over a recording's tasks."""
    clusters, uncertainty = recording.task_list.clusters, stated.uncertainty
    if clusters is not None:
        clusters = clusters[recording.tasks]
    weights = mix_weights(recording, stated.workflow.mix)
    return Sample(len(recording.tasks), uncertainty.confidence, uncertainty.strict, clusters, weights)


def rate_of(sample: Sample, shares: Floats) -> Estimate | None:
    """A rate with its interval, unless an unscored attempt leaves it unknown."""
    return None if np.isnan(shares).any() else figure(sample.rate(shares))


def _task_values(
    name: str,
    measurement: Measurement,
    sample: Sample,
    priced: Priced | None,
    scores: Scores | None,
    correction: Correction | None,
    stated: Worksheet,
) -> TaskValues:
    passed, abstained, budget = measurement.passed, measurement.abstained, stated.budget
    if stated.workflow.delivers == "answer":
        abstained = np.zeros(len(passed))
    losses = None if budget.failure_cost is None else np.maximum(loss(budget, passed, abstained), 0)
    values = TaskValues(
        name=name,
        measurement=measurement,
        sample=sample,
        passed=passed,
        rate=sample.rate(passed),
        abstained=abstained,
        losses=losses,
        worst_loss=worst_loss(budget),
        priced=priced,
        scores=scores,
        passes=Passes(sample, passed),
        correction=correction,
        priced_on_tasks=priced,
        failure_cost=float(budget.failure_cost or 0),
    )
    return allowing_for(values, correction.delivered) if correction else values


def _attempt_figures(values: TaskValues, rubric: dict[str, float]) -> Fields:
    """What holds whether or not the arm can be deployed."""
    measurement, sample = values.measurement, values.sample
    recording, arrangement = measurement.recording, measurement.arrangement
    fields: Fields = {
        "n": arrangement.n,
        "tasks": sample.tasks,
        "deployable": arrangement.deployable,
        "basis": "measured",
        "rule": arrangement.rule,
        "timing": "sequential" if arrangement.sequential else "concurrent",
        "derived": measurement.derived,
        "sampled": measurement.sampled and (arrangement.deployable or arrangement.stops),
        "attempts": len(recording.attempts.rows),
        "generated": tidy(sample.mean(measurement.generated)),
        "statuses": statuses(recording),
        "missing_tasks": sample.tasks - len(recording.attempts.tasks),
        "first_attempt": rate_of(sample, measurement.first_attempt),
        "pass_at_1": rate_of(sample, measurement.pass_at_1),
        "oracle": rate_of(sample, measurement.oracle),
        "pass_all": rate_of(sample, measurement.pass_all),
        "mean_score": optional_figure(mean_score(measurement, sample, rubric)),
        "bayes": values.scores.bayes(sample.z) if values.scores else None,
        "usage": tokens_used(measurement, sample),
        "seconds": time_to_delivery(measurement, sample),
        "grading": grading_work(recording),
    }
    if correction := values.correction:
        for key, passes in ("first_attempt", correction.first_attempt), ("pass_at_1", correction.pass_at_1):
            fields[key] = figure(passes.rate) if passes else None
    return fields


def _charge_figures(values: TaskValues) -> Fields:
    if not values.priced:
        return {}
    total = values.priced.total
    return {"charge": tidy(total), "charge_per_task": tidy(total / values.sample.tasks)}


def _delivery_figures(values: TaskValues, budget: Budget) -> Fields:
    measurement, sample, priced = values.measurement, values.sample, values.priced
    selected, passed = sample.total(measurement.selected), sample.total(values.passed)
    abstained = sample.total(values.abstained)
    fields: Fields = {
        "selected": figure(sample.rate(measurement.selected)),
        "delivered": figure(values.rate),
        "outcomes": Outcomes(
            passed=_count(passed),
            over_limit=_count(selected - passed),
            failed=_count(sample.tasks - selected - abstained),
            abstained=_count(abstained),
        ),
        "limits": _limits_not_applied(values, budget),
        "segments": by_segment(values),
        "repeats": by_repeat(values),
    }
    if correction := values.correction:
        fields |= {"selected": figure(correction.selected.rate), "audit": correction.audit}
    if not np.isnan(measurement.oracle).any():
        fields["unused_passes"] = _count(sample.total(values.unused_passes))
        held_back = sample.total(measurement.abstained_holding) if abstained else 0.0
        fields["unused_in_abstained"] = _count(held_back)
    if priced:
        fields["charge_per_pass"] = figure(priced.per_pass)
    if priced and values.losses is not None:
        total = total_cost(sample, priced.marginal, values.losses, values.worst_loss, priced.straight)
        total = values.passes.doubt.times(values.pass_cost).widen(total, least=0)
        fields["total_cost"] = figure(priced.bend.added_to(total, least=0))
    return fields


def _limits_not_applied(values: TaskValues, budget: Budget) -> dict[str, LimitStatus]:
    limits: dict[str, LimitStatus] = {}
    if budget.max_seconds is not None and values.measurement.pass_untimed:
        limits["max_seconds"] = "unclear"
    if budget.max_charge_per_task is not None and not values.priced:
        limits["max_charge_per_task"] = "unclear"
    return limits


def _count(tasks: float) -> float:
    return max(round(tasks, 9), 0.0) + 0.0
