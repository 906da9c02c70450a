"""An arm with no run data: what follows from its assumptions or its claim, with no intervals."""

import numpy as np
import pandas as pd

from worksheet.engine.policy import Policy
from worksheet.engine.pools import ON_THE_LIMIT
from worksheet.engine.setup import tariff_for
from worksheet.estimate.assessed import Assessed, tidy
from worksheet.findings import WorksheetError
from worksheet.pricing.gaps import pricing_gaps, why_unpriced
from worksheet.pricing.meters import blank_column, row_units
from worksheet.pricing.tariff import Rates, Tariff, simplest_fraction
from worksheet.runs import Table, column_name, table_from_frame
from worksheet.schema.arm import Arm, Assumptions
from worksheet.schema.offer import Line
from worksheet.schema.result import ArmResult, Estimate
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import Budget


class _Unknown(Exception):
    """Carries the reason why the charge is not established."""


def assume(sheet: Sheet, name: str) -> Assessed:
    stated, arm = sheet.stated, sheet.stated.arms[name]
    policy, tariff = Policy.of(arm, stated.workflow.delivers), tariff_for(sheet, arm)
    attempt = _one_attempt(sheet, name, arm.assume or Assumptions())
    one, oracle, selected = _chances(arm, policy)
    # A vendor that quotes a delivered rate has a selector, though the worksheet may not know it.
    deployable = policy.deployable(arm.n) or (not arm.selector and selected is not None)
    retries = policy.rule == "until-pass" and one
    result = ArmResult(
        n=arm.n,
        tasks=0,
        deployable=deployable,
        basis="claimed" if arm.claim and not (arm.assume and arm.assume.pass_rate is not None) else "assumed",
        rule="recorded" if deployable and policy.rule == "oracle" else policy.rule,
        timing="sequential" if policy.sequential else "concurrent",
        # Retries end at the first pass. Any other rule is taken to generate the whole pool.
        generated=tidy(oracle / one) if retries and one and oracle else arm.n,
        pass_at_1=_point(one),
        oracle=_point(oracle),
        pass_all=_point(None if one is None else one**arm.n),
    )
    rates = None
    try:
        rates = _rates(sheet, arm, tariff, attempt, result.generated, selected if deployable else oracle)
        volume = stated.workflow.tasks_per_month or 1
        result.charge_per_task = tidy(float(tariff.month(rates, volume).amount / volume))
    except _Unknown as reason:
        result.charge_unknown = str(reason)
    if deployable and selected is not None:
        allowed = _attempts_allowed(
            stated.budget, result, tariff, rates, float(attempt.numbers("seconds")[0])
        )
        delivered = selected if allowed == arm.n else 1 - (1 - one) ** allowed if retries and one else 0.0
        result.selected, result.delivered = _point(selected), _point(delivered)
        if (charge := result.charge_per_task) is not None:
            result.charge_per_pass = Estimate(value=tidy(charge / delivered) if delivered else None)
            if stated.budget.failure_cost is not None:
                result.total_cost = _point(charge + float(stated.budget.failure_cost) * (1 - delivered))
    return Assessed(name, result, tariff, rates)


def _attempts_allowed(
    budget: Budget, arm: ArmResult, tariff: Tariff, rates: Rates | None, seconds: float
) -> int:
    """How many attempts fit the per-task limits, as far as the assumptions say."""
    made = np.arange(1, arm.n + 1)
    over = (
        seconds * (made if arm.timing == "sequential" else np.ones(arm.n))
        > (budget.max_seconds or np.inf) * ON_THE_LIMIT
    )
    if budget.max_charge_per_task is not None and rates is not None:
        call, task, answer, batch = (
            tariff.list_price(each, rates.__getitem__) for each in ("call", "task", "answer", "batch")
        )
        charge = made * call / arm.generated + task + answer + batch + tariff.list_price("pass")
        over |= charge > float(budget.max_charge_per_task) * ON_THE_LIMIT
    return int(arm.n - over.sum())


def _chances(arm: Arm, policy: Policy) -> tuple[float | None, float | None, float | None]:
    """Pass@1, oracle and delivered. Attempts are taken to fail independently, which is optimistic."""
    assumed, claim = arm.assume or Assumptions(), arm.claim
    one = assumed.pass_rate
    if one is None and claim:
        if claim.metric == "delivered" and (claim.n or arm.n) == arm.n:
            return (claim.value, claim.value, claim.value) if arm.n == 1 else (None, None, claim.value)
        one = claim.value if claim.metric == "pass@1" and arm.n == 1 else None
    if one is None:
        return None, None, None
    oracle = 1 - (1 - one) ** arm.n
    if assumed.selector_accuracy is not None and policy.chooses:
        return one, oracle, oracle * assumed.selector_accuracy
    if arm.n == 1 or not policy.chooses:
        return one, oracle, one
    return one, oracle, oracle if policy.rule == "until-pass" else None


def _rates(
    sheet: Sheet, arm: Arm, tariff: Tariff, table: Table, attempts: float, passes: float | None
) -> Rates:
    assumed = arm.assume or Assumptions()
    batch = (arm.claim and arm.claim.tasks) or sheet.stated.uncertainty.tasks
    counts = {
        "call": (attempts, ""),
        "pass": (passes, "A price per pass needs a delivered rate. Add `assume.pass_rate`."),
        "batch": (batch and 1 / batch, "A batch quote needs its number of tasks. Add `uncertainty.tasks`."),
    }
    rates = []
    for line in tariff.lines:
        count, reason = counts.get(line.each, (1.0, ""))
        if count is None:
            raise _Unknown(reason)
        rates.append(simplest_fraction(count * _units_per_row(line, table, assumed)))
    row = np.arange(1)
    if gap := why_unpriced(tariff, table, row, list(pricing_gaps(tariff, table, row)), rates):
        raise _Unknown(gap)
    return rates


def _one_attempt(sheet: Sheet, name: str, assumed: Assumptions) -> Table:
    usage = {column_name(column): [value] for column, value in assumed.usage.items()}
    try:
        table = table_from_frame(pd.DataFrame(usage | {"task": ["assumed"], "passed": [1]}))
    except WorksheetError as error:
        keys = ("arms", name, "assume", "usage")
        raise WorksheetError(
            *(sheet.finding(found.code, found.message, *keys) for found in error.findings)
        ) from None
    return table


def _units_per_row(line: Line, table: Table, assumed: Assumptions) -> float:
    share = 1.0
    if not all(table.has(column) and column_name(column) != "passed" for column in line.where):
        if assumed.billable_share is None:
            raise _Unknown(
                f"The offer bills only some rows (by `{next(iter(line.where))}`). Add `assume.billable_share`."
            )
        share, line = assumed.billable_share, line.model_copy(update={"where": {}})
    units = float(row_units(line, table)[0])
    if not units >= 0:
        raise _Unknown(
            f"Nothing says how much `{blank_column(line, table, 0)}` an attempt uses. Add it to `assume.usage`."
        )
    return share * units


def _point(value: float | None) -> Estimate | None:
    return None if value is None else Estimate(value=tidy(value))
