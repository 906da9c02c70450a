"""What the audit means for the verdict: whether it changed the leader, and how many more labels would decide."""

import math
from typing import NamedTuple

import numpy as np

from worksheet.decision.budget import held_to_limits, misses_a_limit
from worksheet.decision.more_tasks import fewest_enough, more_tasks, needs_of_a_decision, tasks_run
from worksheet.decision.verdict import Judgement
from worksheet.display import roughly
from worksheet.estimate.correction import Correction
from worksheet.estimate.doubt import allowing_for
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import figure
from worksheet.records import replace
from worksheet.runs import Table
from worksheet.stats.arrays import Bools
from worksheet.stats.quantiles import z_quantile


class MoreEvidence(NamedTuple):
    """What would settle an open verdict."""

    tasks: int | None
    labels: int | None


def more_evidence(judged: Judgement) -> MoreEvidence:
    """Labels alone if they would do. Otherwise tasks, with labels on the same share of them as now."""
    labelled, unlabelled = _count_labels(judged)
    if unlabelled and (labels := _more_labels(judged, unlabelled)):
        # An audit is drawn from all the tasks, and only its labels on those held out bear on the verdict.
        return MoreEvidence(None, math.ceil(labels / (judged.stated.uncertainty.holdout or 1)))
    tasks = more_tasks(judged)
    if not (tasks and labelled and unlabelled):
        return MoreEvidence(tasks, None)
    return MoreEvidence(tasks, roughly(labelled * tasks / tasks_run(judged)))


def arm_by_grader(judged: Judgement) -> str | None:
    """The leader on the grader's word alone, if the correction changed it."""
    if not any(arm.by_grader for arm in judged.arms):
        return None
    budget = judged.stated.budget
    arms = [held_to_limits(arm.by_grader, budget) if arm.by_grader else arm for arm in judged.arms]
    leader = replace(judged, arms=arms).leader
    if leader is None or (judged.leader and judged.leader.name == leader.name):
        return None
    return leader.name


def _more_labels(judged: Judgement, unlabelled: int) -> int | None:
    """The further labels that give a decision with the planned power, if these tasks are enough for one."""
    if judged.status not in ("close-call", "further-evaluation"):
        return None
    needs = needs_of_a_decision(judged)
    if not needs:
        return None
    uncertainty = judged.stated.uncertainty
    z = z_quantile(uncertainty.confidence)

    def is_enough(more: int) -> bool:
        forecast = {arm.name: _with_labels(arm, more / unlabelled) for arm in judged.arms}
        chances = []
        for need, later in zip(needs, needs_of_a_decision(judged, forecast), strict=True):
            ways = (now.chance_at(then.reach, z) for now, then in zip(need, later, strict=True))
            chances.append(max(ways, default=0.0))
        return math.prod(chances) >= uncertainty.power

    more = fewest_enough(is_enough, unlabelled)
    return None if more is None else min(roughly(more), unlabelled)


def _count_labels(judged: Judgement) -> tuple[int, int]:
    """Of the answers that the arms still in the running could deliver, how many have a label and how many none."""
    marks: dict[Table, Bools] = {}  # arms can share answers, so these are marked by row
    for arm in judged.contenders:
        correction = arm.values.correction if arm.values else None
        if correction and not misses_a_limit(arm.figures):
            attempts = correction.recording.attempts
            of_table = marks.setdefault(attempts.table, np.zeros((2, len(attempts.table)), bool))
            of_table[:, attempts.rows] |= _labelled(correction)
    labelled, unlabelled = sum((each.sum(axis=1) for each in marks.values()), np.zeros(2, int)).tolist()
    return labelled, unlabelled


def _labelled(correction: Correction) -> tuple[Bools, Bools]:
    """The deliverable answers that have a label, and those that could be given one."""
    answers = correction.answers
    deliverable, graded = answers.chances > 0, ~np.isnan(answers.verdicts)
    if not correction.uses_audit:
        return deliverable & graded, deliverable & ~graded
    checked = ~np.isnan(answers.audited)
    return deliverable & checked, deliverable & graded & ~checked


def _with_labels(arm: EstimatedArm, share: float) -> EstimatedArm:
    """The arm as it would stand if this share of its unlabelled answers had labels that bore the estimates out."""
    values = arm.delivering
    if not (values and values.correction):
        return arm
    values = allowing_for(values, values.passes.with_labels(share))
    arm = replace(arm, values=values).with_figures(delivered=figure(values.rate))
    if values.priced:
        arm = arm.with_figures(charge_per_pass=figure(values.priced.per_pass))
    return arm
