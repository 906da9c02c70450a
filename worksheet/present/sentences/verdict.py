"""The verdict as sentences that a budget owner can act on."""

import math
from collections.abc import Iterable

from worksheet.decision.budget import misses_a_limit, misses_a_stated_limit
from worksheet.decision.goals import goal_figure
from worksheet.decision.more_labels import arm_by_grader, more_evidence
from worksheet.decision.verdict import Judgement, baseline
from worksheet.decision.worth import worth_of_settling
from worksheet.display import stated_money, stated_percent
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import tidy
from worksheet.present import phrases
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import BEST_AT, money_range, named, rate_range
from worksheet.present.sentences.comparison import in_words
from worksheet.schema.result import Span, Verdict, value_of
from worksheet.schema.worksheet import Budget, Goal

_LARGEST_LOG = 700  # past this, exp() overflows


def verdict(judged: Judgement, spans: list[Span]) -> Verdict:
    """A judgement as the result holds it."""
    leader, goal, needed = judged.leader, judged.goal, more_evidence(judged)
    more = phrases.would_settle(needed.tasks, needed.labels, task_noun(judged.stated))
    if worth := worth_of_settling(judged, needed.tasks, needed.labels):
        currency = judged.stated.budget.currency
        risk = phrases.expected_sum(worth.expected_loss, currency)
        advice = phrases.worth_settling(worth, needed.labels, currency, task_noun(judged.stated))
        more = f"The risk of choosing wrongly comes to {risk} in all. {advice}"
    if leader and goal and judged.tied:
        headline, reason = _close_call(judged, leader, goal, more)
    elif leader and goal:
        headline, reason = _supported(judged, leader, goal)
    elif judged.status == "trade-off":
        headline, reason = _trade_off(judged, spans)
    elif judged.status == "none-fits":
        headline, reason = _none_fits(judged)
    else:
        headline, reason = _further_evaluation(judged, more)
    if by_grader := arm_by_grader(judged):
        reason += f" {phrases.grader_favoured(by_grader)}"
    chosen = next((arm for arm in judged.arms if arm.name == judged.stated.decision.choice), leader)
    return Verdict(
        status=judged.status,
        arm=judged.leader.name if judged.leader else None,
        headline=headline,
        reason=reason,
        goal=judged.goal,
        tied=[arm.name for arm in judged.tied],
        ruled_out=[arm.name for arm in judged.ruled_out],
        signable=[arm.name for arm in judged.signable],
        most_to_lose=_most_to_lose(judged, chosen),
        more_tasks=needed.tasks,
        more_labels=needed.labels,
        worth=worth,
        arm_by_grader=by_grader,
        overridden=judged.overridden,
    )


def _supported(judged: Judgement, leader: EstimatedArm, goal: Goal) -> tuple[str, str]:
    rivals = [arm for arm in judged.contenders if arm is not leader]
    are_over = [misses_a_stated_limit(arm.figures) for arm in rivals]
    if not rivals:
        why = "is the only measured option that can be deployed"
        if set(leader.figures.limits) - {"do_nothing"}:
            why += ", within every limit"
    elif all(are_over):
        why = "is the only option that meets every limit"
    elif any(are_over):
        why = f"has {BEST_AT[goal]} within the limits"
    else:
        why = f"has {BEST_AT[goal]}"
    reason = f"It {_delivery(leader, judged)}, and {why}."
    base = baseline(judged.arms)
    references = sorted(rivals, key=lambda arm: arm is not base)  # The baseline, or else the best rival.
    if references and (pair := Pair.of(leader, references[0])):
        currency, noun = judged.stated.budget.currency, task_noun(judged.stated)
        reason += " " + in_words(pair, "It", currency, noun, brief=True)
    return f"Choose {named(leader.name)}. The evidence supports it.", reason


def _close_call(judged: Judgement, leader: EstimatedArm, goal: Goal, more: str | None) -> tuple[str, str]:
    tasks, tied = task_noun(judged.stated).many, judged.tied
    rivals = named(tied[0].name)
    if len(tied) > 1:
        rivals = f"{len(tied)} other options"
    sentences = [f"{named(leader.name)} {_delivery(leader, judged)}."]
    if all(arm.values and goal_figure(arm.figures, goal) for arm in tied):
        sentences.append(_at_worst(judged, leader, goal))
    if judged.ruled_out:
        verb = "is" if len(judged.ruled_out) == 1 else "are"
        sentences.append(f"{_names(judged.ruled_out)} {verb} ruled out.")
    if unmeasured := [arm for arm in tied if not arm.values]:
        sentences.append(f"To settle it, measure {_names(unmeasured)} on the same {tasks}.")
    elif unpriced := [arm for arm in tied if not goal_figure(arm.figures, goal)]:
        sentences.append(f"To settle it, establish the charge of {_names(unpriced)}.")
    elif more:
        sentences.append(more)
    elif len(judged.signable) > len(tied):
        sentences.append(f"More {tasks} are unlikely to settle it, so choose on other grounds.")
    else:
        sentences.append(_obstacle(next(arm for arm in tied if arm not in judged.signable), judged))
    return f"Close call: {named(leader.name)} leads, but {rivals} cannot be ruled out.", " ".join(sentences)


def _at_worst(judged: Judgement, leader: EstimatedArm, goal: Goal) -> str:
    if goal == "lowest-charge-per-pass" and leader.figures.charge == 0:
        return "No option can cost less."
    most = _most_to_lose(judged, leader)
    if most is None:
        return "The data sets no bound on what choosing it could lose."
    return phrases.most_to_lose(most, goal, judged.stated.budget.currency, task_noun(judged.stated))


def _most_to_lose(judged: Judgement, arm: EstimatedArm | None) -> float | None:
    """In the goal's own unit; None with no open rival, or with no bound."""
    rivals = [rival for rival in (judged.leader, *judged.tied) if rival and rival is not arm]
    if arm is None or not rivals:
        return None
    most = judged.most_to_lose(arm, rivals)
    if judged.goal == "lowest-charge-per-pass" and most < _LARGEST_LOG:
        return tidy(math.expm1(most))
    if judged.goal != "lowest-charge-per-pass" and math.isfinite(most):
        return tidy(most)
    return None


def _further_evaluation(judged: Judgement, more: str | None) -> tuple[str, str]:
    open_arms = [arm for arm in judged.contenders if not misses_a_limit(arm.figures)]
    if not open_arms:
        return "Evaluate further: nothing that can be deployed has been measured.", _nothing_measured(judged)
    sentences = [_obstacle(arm, judged) for arm in open_arms[:2]]
    if len(open_arms) > 2:
        sentences.append(f"Nor does {_names(open_arms[2:], 'or')} qualify yet.")
    if more:
        sentences.append(more)
    return "Evaluate further: no option can be recommended yet.", " ".join(sentences)


def _nothing_measured(judged: Judgement) -> str:
    if any(arm.values for arm in judged.arms):
        return (
            "A pass somewhere in a pool is not a delivered answer. Record what a real selector "
            "or person picks without the answer key, or add a one-shot option."
        )
    return "Assumed and claimed figures support no verdict. Run the options on the same tasks, and add the run data."


def _obstacle(arm: EstimatedArm, judged: Judgement) -> str:
    """What keeps an arm that misses no limit from qualifying."""
    budget, result, name = judged.stated.budget, arm.figures, named(arm.name)
    unclear = [key for key, status in result.limits.items() if status == "unclear" and key != "do_nothing"]
    if not value_of(result.delivered) and value_of(result.selected):
        return f"Every passing answer of {name} was too late or too dear: check the per-task limits."
    if not value_of(result.delivered):
        return f"{name} delivered no passing answer: check the success criterion and the scoring."
    if "max_seconds" in unclear:
        return f"Record how long {name} takes, so that the time limit can be applied."
    if result.charge is None and unclear != ["min_success"]:
        return f"Establish the charge of {name}, which the budget needs."
    if "min_success" in unclear:
        floor = stated_percent(budget.min_success or 0)
        rate = rate_range(result.delivered, budget.min_success)
        return f"{name} passes {rate}, which could lie either side of the {floor} floor."
    limit = stated_money(budget.max_charge_per_pass or 0, budget.currency)
    cost = money_range(result.charge_per_pass, budget.currency, budget.max_charge_per_pass)
    return f"{name} costs {cost} per pass, which could lie either side of the {limit} limit."


def _none_fits(judged: Judgement) -> tuple[str, str]:
    budget, arms = judged.stated.budget, judged.contenders
    listed = arms
    if len(arms) > 3:
        listed = arms[:2]
    misses = [_miss(arm, budget) for arm in listed]
    if rest := len(arms) - len(listed):
        misses.append(f"the other {rest} each miss a limit too")
    if all(arm.figures.limits.get("do_nothing") == "missed" for arm in arms):
        return "No option costs less than doing nothing.", f"{'; '.join(misses)}."
    return "No option meets the limits.", f"{'; '.join(misses)}. Relax a limit, or try another arrangement."


def _miss(arm: EstimatedArm, budget: Budget) -> str:
    result, name = arm.figures, named(arm.name)
    if result.limits.get("min_success") == "missed":
        floor = stated_percent(budget.min_success or 0)
        return f"{name} passes {phrases.rate(result.delivered)}, under the {floor} floor"
    if result.limits.get("max_charge_per_pass") == "missed":
        limit = stated_money(budget.max_charge_per_pass or 0, budget.currency)
        if not value_of(result.delivered):
            return f"{name} passes nothing, so it is over the {limit} limit"
        cost = phrases.amount(result.charge_per_pass, budget.currency)
        return f"{name} costs {cost} per pass, over the {limit} limit"
    if result.limits.get("do_nothing") == "missed":
        nothing = stated_money(budget.cost_of_nothing or 0, budget.currency)
        all_in = phrases.amount(result.total_cost, budget.currency)
        return f"{name} costs {all_in} each with its failures, and doing nothing costs {nothing}"
    return f"{name} needs {result.n} attempts, over the limit of {budget.max_n}"


def _trade_off(judged: Judgement, spans: list[Span]) -> tuple[str, str]:
    facts = _facts_without_a_goal(judged, spans)
    advice = "For a verdict, state a failure cost or a success floor."
    return "No goal is set, so no option is recommended.", f"{facts} {advice}"


def _facts_without_a_goal(judged: Judgement, spans: list[Span]) -> str:
    currency, arms = judged.stated.budget.currency, judged.contenders
    if not arms:
        return _nothing_measured(judged)
    best = max(arms, key=lambda arm: value_of(arm.figures.delivered))
    facts = f"{named(best.name)} {_delivery(best, judged)}"
    if len(arms) == 1 or not value_of(best.figures.delivered):
        return f"{facts}."
    if all(arm.figures.charge is not None for arm in arms):
        return f"Failures included, the cheapest is {phrases.by_failure_cost(spans, currency)}."
    return f"{facts}, and no option passes more."


def _delivery(arm: EstimatedArm, judged: Judgement) -> str:
    return phrases.delivery(arm.figures, judged.stated.budget.currency, task_noun(judged.stated))


def _names(arms: Iterable[EstimatedArm], last: str = "and") -> str:
    return phrases.names((arm.name for arm in arms), last)
