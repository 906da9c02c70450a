"""Where an arm loses its tasks, and how good a selector would have to be for it to pay."""

from typing import Literal

from worksheet.display import percent
from worksheet.estimate.assessed import tidy
from worksheet.present.phrases import named, rate
from worksheet.schema.result import ArmResult, value_of
from worksheet.schema.worksheet import Budget

Bottleneck = Literal["finding", "recognising", "limits"]


def diagnose(name: str, arm: ArmResult, baseline: tuple[str, ArmResult], budget: Budget) -> None:
    """Fill in `bottleneck`, `accuracy_needed` and `diagnosis`."""
    if not arm.oracle or (arm.n == 1 and arm.deployable):
        return
    target = _rate_needed(arm, baseline, budget)
    if target and value_of(arm.oracle):
        arm.accuracy_needed = tidy(target[0] / value_of(arm.oracle))
    if arm.deployable and arm.basis == "measured":
        arm.bottleneck, arm.diagnosis = _bottleneck(named(name), arm)
    elif target and arm.accuracy_needed is not None:
        held = f"{named(name)} holds a pass in {rate(arm.oracle)} of its pools"
        held += "" if arm.basis == "measured" else ", as assumed"
        if arm.accuracy_needed > 1 + 1e-9:
            arm.diagnosis = f"{held}; even a perfect selector would not {target[1]}."
        else:
            needed = percent(arm.accuracy_needed, 0)
            arm.diagnosis = f"{held}; a selector must pick one in {needed} of those to {target[1]}."


def _bottleneck(name: str, arm: ArmResult) -> tuple[Bottleneck | None, str | None]:
    oracle, selected, delivered = map(value_of, (arm.oracle, arm.selected, arm.delivered))
    lost: dict[Bottleneck, float] = {
        "finding": 1 - oracle,
        "recognising": oracle - selected,
        "limits": selected - delivered,
    }
    worst = max(lost, key=lost.__getitem__)
    if lost[worst] < 1e-9:
        return None, None
    what = {
        "finding": "finding a pass",
        "recognising": "recognising a pass",
        "limits": "the per-task limits",
    }[worst]
    places = 0 if arm.tasks <= 100 else 1
    how = {
        "finding": "have no pass in the pool",
        "recognising": "have one that is not returned",
        "limits": "pass too late or too dear",
    }
    first, *rest = sorted((kind for kind in lost if lost[kind] > 1e-9), key=lambda kind: -lost[kind])
    shares = [
        f"{percent(lost[first], places)} of tasks {how[first]}",
        *(f"{percent(lost[kind], places)} {how[kind]}" for kind in rest),
    ]
    return worst, f"{name}’s bottleneck is {what}: {'; '.join(shares)}."


def _rate_needed(arm: ArmResult, baseline: tuple[str, ArmResult], budget: Budget) -> tuple[float, str] | None:
    """The delivered rate at which the arm is worth having, by its hardest test, and that test in words."""
    (rival, base), charge = baseline, arm.charge_per_task
    tests = []
    if budget.min_success:
        tests.append((budget.min_success, "reach the success floor"))
    if budget.max_charge_per_pass and charge:
        tests.append((charge / float(budget.max_charge_per_pass), "keep within the charge limit"))
    if base is not arm and base.delivered:
        delivered, rival = value_of(base.delivered), named(rival)
        if (
            budget.effective_goal == "lowest-total-cost"
            and budget.failure_cost
            and charge is not None
            and base.charge_per_task is not None
        ):
            extra = (charge - base.charge_per_task) / float(budget.failure_cost)
            tests.append((delivered + extra, f"pay for itself against {rival}"))
        elif (
            budget.effective_goal == "lowest-charge-per-pass"
            and charge
            and base.charge_per_task
            and delivered >= (budget.min_success or 0)
        ):
            tests.append((delivered * charge / base.charge_per_task, f"match {rival}'s charge per pass"))
        else:
            tests.append((delivered, f"match {rival}"))
    elif arm.pass_at_1:
        tests.append((value_of(arm.pass_at_1), "match one attempt"))
    return max(((max(needed, 0.0), why) for needed, why in tests), default=None)
