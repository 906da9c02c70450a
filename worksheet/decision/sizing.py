"""The chance that a number of tasks shows what has to be shown, and the fewest that give the stated power."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from worksheet.decision.aims import Margin, Need
from worksheet.decision.more_tasks import MOST_TASKS
from worksheet.decision.outlook import Outlook
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.stats import power
from worksheet.stats.arrays import Floats
from worksheet.stats.audit_design import error_spread
from worksheet.stats.sample import Sample

_LEAST_LABELS = 50  # for each arm; with fewer, the intervals of the grader's error rates are far wider


class Sizing(Struct, frozen=True, dict=True):
    """Counts are of the tasks to run. `audit_share` is the share of answers that people will check."""

    outlook: Outlook
    audit_share: float | None = None

    @cached_property
    def tasks_per_unit(self) -> float:
        """Tasks count for less in clusters or under a mix, and for nothing if they are kept for tuning."""
        samples = [arm.values.sample for arm in self.outlook.arms if arm.values]
        measured = samples[0].tasks / samples[0].n if samples else 1.0
        return measured / (self.outlook.stated.uncertainty.holdout or 1)

    def labels_each(self, tasks: int) -> int:
        """The answers of each arm that people check."""
        if self.audit_share is None:
            return 0
        measured = math.ceil(tasks * (self.outlook.stated.uncertainty.holdout or 1))
        return min(max(math.ceil(self.audit_share * measured), _LEAST_LABELS), measured)

    def chance(self, needs: list[Need], tasks: int) -> float:
        """The chance that this many tasks meet every need at once."""
        units = max(int(tasks / self.tasks_per_unit + 1e-9), 1)
        covariance = self.outlook.covariance + self._grader_covariance(tasks)
        open_needs = [[margin for margin in need if margin.figure.value > 0] for need in needs]
        if not all(open_needs):
            return 0.0
        margins = [margin for need in open_needs for margin in need]
        weights = np.array([margin.figure.weights for margin in margins])
        shared = weights @ covariance @ weights.T
        variances = np.maximum(shared.diagonal() + [margin.unseen for margin in margins], 0)
        chances = [
            self._chance_of(margin, units, variance, covariance)
            for margin, variance in zip(margins, variances.tolist(), strict=True)
        ]
        needed_for = [position for position, need in enumerate(open_needs) for _ in need]
        return power.joint_power(np.array(chances), shared, np.array(needed_for))

    def tasks_for(self, needs: list[Need], most: int = MOST_TASKS) -> int | None:
        """The fewest tasks that meet the needs with the stated power, if `most` or fewer do."""
        wanted = self.outlook.stated.uncertainty.power
        if self.chance(needs, most) < wanted:
            return None
        return power.tasks_needed(lambda tasks: self.chance(needs, tasks), wanted)

    def detectable_gain(self, margin_of: Callable[[float], Margin], tasks: int) -> float | None:
        """The smallest gain that this many tasks show with the stated power."""
        wanted = self.outlook.stated.uncertainty.power
        gain = power.detectable_gain(lambda gain: self.chance([[margin_of(gain)]], tasks), wanted, 0.99)
        return gain and round(gain, 5)

    def _chance_of(self, margin: Margin, units: int, variance: float, covariance: Floats) -> float:
        uncertainty, distance = self.outlook.stated.uncertainty, margin.figure.value
        if math.isinf(distance):
            return 1.0
        if margin.kind == "rate":
            binomial = margin.rate * (1 - margin.rate)
            trials = units
            if binomial and variance:
                trials = max(round(units * binomial / variance), 1)
            bound = margin.rate - distance
            return power.success_power(
                trials, margin.rate, bound, uncertainty.confidence, strict=uncertainty.strict
            )
        mean_square = variance + distance**2
        if margin.is_whole and self.audit_share in (None, 1):
            return power.paired_power(units, distance, min(mean_square, 1), uncertainty.confidence)
        skew = self._skew(margin.cheaper, units, covariance, upward=True)
        skew += self._skew(margin.dearer, units, covariance, upward=False)
        return power.averaged_power(
            units, distance, mean_square, uncertainty.confidence, margin.failure, skew
        )

    def _skew(self, arm: EstimatedArm | None, units: int, covariance: Floats, *, upward: bool) -> float:
        outlook, uncertainty = self.outlook, self.outlook.stated.uncertainty
        if arm is None or not (outlook.is_run(arm) and arm.figures.charge_per_task and outlook.rate(arm)):
            return 0.0
        shares = np.array([each.weights / each.value for each in (outlook.charge(arm), outlook.passes(arm))])
        sample = Sample(units, uncertainty.confidence, uncertainty.strict)
        return power.per_pass_skew(sample, outlook.rate(arm), shares @ covariance @ shares.T, upward=upward)

    def _grader_covariance(self, tasks: int) -> Floats:
        """An audit of the share f adds v·(1/f − 1) to a rate's variance, where v is a label's, given the verdict."""
        outlook = self.outlook
        variances = np.zeros(len(outlook.covariance))
        if labels := self.labels_each(tasks):
            measured = tasks * (outlook.stated.uncertainty.holdout or 1)
            passes = [outlook.passes(arm).weights for arm in outlook.arms if outlook.is_run(arm)]
            variances += np.any(passes, axis=0) * label_variance(outlook) * max(measured / labels - 1, 0)
        return np.diag(variances)


def label_variance(outlook: Outlook) -> float:
    """How much a person's label varies once the grader's verdict is known: from a pilot's audit, if any."""
    audits = [arm.figures.audit for arm in outlook.arms if arm.figures.audit]
    answers, wrong = sum(audit.answers for audit in audits), sum(audit.wrong for audit in audits)
    return error_spread(0.5, answers, wrong) ** 2
