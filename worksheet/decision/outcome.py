"""Assessed arms into the result: limits, comparisons, verdict and findings."""

from collections.abc import Callable, Iterable

import numpy as np

from worksheet.checks.blockers import Case
from worksheet.decision.budget import by_failure_cost, limits
from worksheet.decision.comparisons import comparison, gains_by_segment
from worksheet.decision.diagnosis import diagnose
from worksheet.decision.pairs import Pair, baseline
from worksheet.decision.verdict import Judgement
from worksheet.decision.verdict_words import verdict
from worksheet.engine.attempts import Attempts
from worksheet.engine.dataset import Dataset
from worksheet.estimate.assessed import Assessed
from worksheet.findings import Finding, gravest_first
from worksheet.schema.result import Comparison, Result
from worksheet.stats.bayes import convergence, ranks_with_ties

Check = Callable[[Case], Iterable[Finding]]


def conclude(data: Dataset, arms: list[Assessed], checks: Iterable[Check]) -> Result:
    sheet = data.reader.sheet
    stated, results = sheet.stated, {arm.name: arm.result for arm in arms}
    base = baseline(arms)
    for arm in arms:
        arm.result.limits = limits(arm.result, stated.budget)
        diagnose(arm.name, arm.result, (base.name, base.result), stated.budget)
        if volume := stated.workflow.tasks_per_month:
            arm.result.monthly_bill = arm.tariff.bill_at(arm.rates, volume)
    comparisons = _against(base, arms)
    same_tasks = all(len(data.tasks_of(name)) == len(data.all_tasks) for name in data.attempts)
    spans = by_failure_cost(results, stated.budget) if same_tasks else []
    case = Case(sheet, arms, verdict(Judgement(stated, arms), spans) if same_tasks else None)
    findings = [*data.findings, *(found for arm in arms for found in arm.findings)]
    return Result(
        currency=stated.budget.currency,
        confidence=stated.uncertainty.confidence,
        findings=gravest_first(findings + [found for check in checks for found in check(case)]),
        verdict=case.verdict,
        by_failure_cost=spans,
        arms=results,
        comparisons=comparisons,
        convergence_at=_rank_by_bayes(arms) if same_tasks else None,
        data=data.reader.files,
    )


def _against(base: Assessed, arms: list[Assessed]) -> dict[str, Comparison]:
    comparisons = {}
    for arm in arms:
        if arm is not base and (pair := Pair.of(arm, base)):
            comparisons[arm.name] = comparison(pair)
            for segment, gain in gains_by_segment(pair).items():
                arm.result.segments[segment].gain = gain
    return comparisons


def _rank_by_bayes(arms: list[Assessed]) -> int | None:
    """Set each arm's Bayes@N rank, and give convergence@n. Arms on the same attempts count as one system."""
    systems: dict[Attempts, list[Assessed]] = {}
    for arm in arms:
        if arm.measurement and arm.result.bayes and not arm.measurement.setup.arm.escalates:
            systems.setdefault(arm.measurement.setup.attempts, []).append(arm)
    firsts = [same[0] for same in systems.values()]
    intervals = [(bayes.mu, bayes.low, bayes.high) for arm in firsts if (bayes := arm.result.bayes)]
    for same, rank in zip(systems.values(), ranks_with_ties(intervals), strict=True):
        for bayes in filter(None, (arm.result.bayes for arm in same)):
            bayes.rank = rank
    scores = [arm.measurement.scores for arm in firsts if arm.measurement and arm.measurement.scores]
    if len(scores) < 2:
        return None
    attempts = min(each.fewest_attempts for each in scores)
    return convergence(np.array([each.running_means(attempts) for each in scores]))
