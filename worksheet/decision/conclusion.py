"""Hold the estimated arms to the limits, compare them and reach a verdict."""

import numpy as np
from msgspec import Struct

from worksheet.decision.break_even import by_failure_cost
from worksheet.decision.budget import held_to_limits
from worksheet.decision.diagnosis import diagnosed
from worksheet.decision.verdict import Judgement, baseline
from worksheet.engine.recording import Recording
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import figure
from worksheet.estimate.scores import Scores
from worksheet.schema.result import Bayes, Span
from worksheet.schema.worksheet import Worksheet
from worksheet.stats.bayes import convergence, ranks_with_ties


class Conclusion(Struct, frozen=True):
    """All that follows from holding the arms against the worksheet and against each other."""

    stated: Worksheet
    arms: list[EstimatedArm]
    against_baseline: dict[str, Pair]
    judgement: Judgement | None  # none unless every arm ran the same tasks, and a verdict is wanted
    by_failure_cost: list[Span]
    convergence_at: int | None


def decide(arms: list[EstimatedArm], stated: Worksheet, *, judge: bool = True) -> Conclusion:
    """Hold the arms to the limits and compare them; unless `judge` is false, reach a verdict too."""
    base = baseline(arms)
    pairs = {arm.name: pair for arm in arms if arm is not base and (pair := Pair.of(arm, base))}
    arms = [diagnosed(held_to_limits(arm, stated.budget), base, stated.budget) for arm in arms]
    arms = [_with_gains(arm, pairs.get(arm.name)) for arm in arms]
    if not _on_the_same_tasks(arms):
        return Conclusion(stated, arms, pairs, None, [], None)
    arms = _ranked_by_bayes(arms)
    judgement = Judgement(stated, arms) if judge else None
    spans = by_failure_cost({arm.name: arm for arm in arms if arm.values}, stated.budget)
    return Conclusion(stated, arms, pairs, judgement, spans, _convergence(arms))


def _on_the_same_tasks(arms: list[EstimatedArm]) -> bool:
    tasks = [arm.values.measurement.recording.tasks for arm in arms if arm.values]
    return all(np.array_equal(own, tasks[0]) for own in tasks[1:])


def _with_gains(arm: EstimatedArm, pair: Pair | None) -> EstimatedArm:
    if pair is None:
        return arm
    segments = {
        name: arm.figures.segments[name].model_copy(update={"gain": figure(gain)})
        for name, gain in pair.gains_by_segment().items()
    }
    return arm.with_figures(segments=segments)


def _scored_system(arm: EstimatedArm) -> tuple[Recording, Bayes, Scores] | None:
    """For Bayes@N, arms on the same attempts are one system, and an escalation is none."""
    values, bayes = arm.values, arm.figures.bayes
    if not (values and values.scores and bayes) or values.measurement.arrangement.escalates:
        return None
    return values.measurement.recording, bayes, values.scores


def _ranked_by_bayes(arms: list[EstimatedArm]) -> list[EstimatedArm]:
    systems = {recording: bayes for recording, bayes, _ in filter(None, map(_scored_system, arms))}
    positions = ranks_with_ties([(bayes.mu, bayes.low, bayes.high) for bayes in systems.values()])
    rank_of = dict(zip(systems, positions, strict=True))
    ranked = []
    for arm in arms:
        if system := _scored_system(arm):
            recording, bayes, _ = system
            arm = arm.with_figures(bayes=bayes.model_copy(update={"rank": rank_of[recording]}))
        ranked.append(arm)
    return ranked


def _convergence(arms: list[EstimatedArm]) -> int | None:
    systems = {recording: scores for recording, _, scores in filter(None, map(_scored_system, arms))}
    if len(systems) < 2:
        return None
    attempts = min(scores.fewest_attempts for scores in systems.values())
    return convergence(np.array([scores.running_means(attempts) for scores in systems.values()]))
