"""An arm with no run data: what follows from its assumptions or its claim, with no intervals."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from worksheet.engine.arrangement import Arrangement
from worksheet.engine.limits import ON_THE_LIMIT
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.losses import loss
from worksheet.estimate.rounding import tidy
from worksheet.estimate.term import with_term
from worksheet.findings import WorksheetError
from worksheet.pricing.gaps import pricing_gaps, why_unpriced
from worksheet.pricing.meters import blank_column, row_units, rows_billed
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.statement import Statement
from worksheet.pricing.tariff import Rates, Tariff, simplest_fraction
from worksheet.records import replace
from worksheet.runs import Table, column_name, table_from_frame
from worksheet.schema.arm import Arm, Assumptions
from worksheet.schema.offer import Line
from worksheet.schema.result import ArmResult, Estimate
from worksheet.schema.worksheet import Budget, Worksheet


class _Unknown(Exception):
    """Carries the reason why the charge is not established."""


class _Chances(NamedTuple):
    """On one task; None where the assumptions do not say."""

    one_attempt: float | None = None
    oracle: float | None = None
    selected: float | None = None


def estimate_assumed(name: str, arm: Arm, tariff: Tariff, stated: Worksheet) -> EstimatedArm:
    """The figures that follow from an arm's `assume` or `claim`."""
    arrangement, assumed = Arrangement.of(name, arm, stated.workflow.delivers), arm.assume or Assumptions()
    attempt, chances = _one_attempt(assumed), _chances(arm, arrangement)
    one, oracle, selected = chances
    # A vendor that quotes a delivered rate has a selector, though the worksheet may not know it.
    deployable = arrangement.deployable or (not arm.selector and selected is not None)
    # Retries end at the first pass. Any other rule is taken to generate the whole pool.
    generated = tidy(oracle / one) if arrangement.rule == "until-pass" and one and oracle else arm.n
    fields: dict[str, Any] = {}
    rates = charge = statement = None
    schedule = Schedule.of(stated.workflow)
    try:
        rates = _rates(stated, arm, tariff, attempt, generated, selected if deployable else oracle)
        statement = Statement(tariff, rates, schedule or Schedule.one_month(1))
        charge = tidy(float(statement.per_task))
    except _Unknown as reason:
        fields["charge_unknown"] = str(reason)
    if deployable and selected is not None:
        seconds = float(attempt.numbers("seconds")[0])
        allowed = _attempts_allowed(stated.budget, arrangement, generated, tariff, rates, seconds)
        delivered = _delivered(arrangement, chances, allowed)
        fields |= {"selected": _point(selected)} | _delivery_figures(delivered, charge, stated.budget)
    figures = ArmResult(
        n=arm.n,
        tasks=0,
        deployable=deployable,
        basis="claimed" if arm.claim and assumed.pass_rate is None else "assumed",
        rule="recorded" if deployable and arrangement.rule == "oracle" else arrangement.rule,
        timing="sequential" if arrangement.sequential else "concurrent",
        generated=generated,
        pass_at_1=_point(one),
        oracle=_point(oracle),
        pass_all=None if one is None else _point(one**arm.n),
        charge_per_task=charge,
        **fields,
    )
    if statement and schedule:
        figures = with_term(figures, statement, Estimate(value=charge))
    return EstimatedArm(name, figures, tariff, rates)


def _delivered(arrangement: Arrangement, chances: _Chances, allowed: int) -> float:
    """The delivered rate, when only the first `allowed` attempts fit the per-task limits."""
    if allowed == arrangement.n:
        return chances.selected or 0.0
    if arrangement.rule == "until-pass" and chances.one_attempt:
        return 1 - (1 - chances.one_attempt) ** allowed
    return 0.0


def _delivery_figures(delivered: float, charge: float | None, budget: Budget) -> dict[str, Any]:
    fields = {"delivered": _point(delivered)}
    if charge is not None:
        fields["charge_per_pass"] = Estimate(value=tidy(charge / delivered) if delivered else None)
    if charge is not None and budget.failure_cost is not None:
        fields["total_cost"] = _point(charge + loss(budget, delivered, 0.0))
    return fields


def _attempts_allowed(
    budget: Budget,
    arrangement: Arrangement,
    generated: float,
    tariff: Tariff,
    rates: Rates | None,
    seconds: float,
) -> int:
    """How many attempts fit the per-task limits, as far as the assumptions say."""
    made = np.arange(1, arrangement.n + 1)
    waited = made if arrangement.sequential else np.ones(arrangement.n)
    over = seconds * waited > (budget.max_seconds or np.inf) * ON_THE_LIMIT
    if budget.max_charge_per_task is not None and rates is not None:
        per_attempt = tariff.list_price("call", rates.__getitem__) / generated
        flat = sum(tariff.list_price(each, rates.__getitem__) for each in ("task", "answer", "batch"))
        charge = made * per_attempt + flat + tariff.list_price("pass")
        over |= charge > float(budget.max_charge_per_task) * ON_THE_LIMIT
    return int(arrangement.n - over.sum())


def _chances(arm: Arm, arrangement: Arrangement) -> _Chances:
    """Attempts are taken to fail independently, which is optimistic."""
    assumed, claim = arm.assume or Assumptions(), arm.claim
    one = assumed.pass_rate
    if one is None and claim:
        if claim.metric == "delivered" and (claim.n or arm.n) == arm.n:
            only_attempt = claim.value if arm.n == 1 else None
            return _Chances(only_attempt, only_attempt, claim.value)
        if claim.metric == "pass@1" and arm.n == 1:
            one = claim.value
    if one is None:
        return _Chances()
    oracle = 1 - (1 - one) ** arm.n
    if assumed.selector_accuracy is not None and arrangement.chooses:
        return _Chances(one, oracle, oracle * assumed.selector_accuracy)
    if arm.n == 1 or not arrangement.chooses:
        return _Chances(one, oracle, one)
    return _Chances(one, oracle, oracle if arrangement.rule == "until-pass" else None)


def _rates(
    stated: Worksheet, arm: Arm, tariff: Tariff, table: Table, attempts: float, passes: float | None
) -> Rates:
    assumed = arm.assume or Assumptions()
    batch = (arm.claim and arm.claim.tasks) or stated.uncertainty.tasks
    rates = []
    for line in tariff.lines:
        if line.is_fee:
            units = 0.0
        elif line.counts == "call":
            units = attempts * _units_per_row(line, table, assumed)
        elif line.each == "pass":
            if passes is None:
                raise _Unknown("A price per pass needs a delivered rate. Add `assume.pass_rate`.")
            units = passes
        elif line.each == "batch":
            if batch is None:
                raise _Unknown("A batch quote needs its number of tasks. Add `uncertainty.tasks`.")
            units = 1 / batch
        else:
            units = _units_per_row(line, table, assumed)
        rates.append(simplest_fraction(units))
    row = np.arange(1)
    if gap := why_unpriced(tariff, table, row, list(pricing_gaps(tariff, table, row)), rates):
        raise _Unknown(gap)
    return rates


def _one_attempt(assumed: Assumptions) -> Table:
    usage = {column_name(column): [value] for column, value in assumed.usage.items()}
    try:
        return table_from_frame(pa.table(usage | {"task": ["assumed"], "passed": [1]}))
    except WorksheetError as error:
        raise WorksheetError(*(replace(found, file=None, line=None) for found in error.findings)) from None


def _units_per_row(line: Line, table: Table, assumed: Assumptions) -> float:
    share = 1.0
    columns = [column_name(name) for name in rows_billed(line, table)]
    unstated = [name for name in columns if name == "passed" or not table.has(name)]
    if by_model := [name for name in unstated if name in ("model", "system")]:
        raise _Unknown(f"The offer's price depends on `{by_model[0]}`. Add it to `assume.usage`.")
    if unstated:
        if assumed.billable_share is None:
            raise _Unknown(
                "The offer bills only some attempts. Say what share, with `assume.billable_share`."
            )
        share, line = assumed.billable_share, line.model_copy(update={"each": "call", "where": {}})
    units = float(row_units(line, table)[0])
    if not units >= 0:
        raise _Unknown(
            f"Nothing says how much `{blank_column(line, table, 0)}` an attempt uses. Add it to `assume.usage`."
        )
    return share * units


def _point(value: float | None) -> Estimate | None:
    return None if value is None else Estimate(value=tidy(value))
