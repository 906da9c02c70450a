"""What it costs to test the arms on a number of tasks, item by item."""

from collections.abc import Iterator
from fractions import Fraction

from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import tidy
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.statement import Statement, describe
from worksheet.records import replace
from worksheet.schema.spend import Spend, SpendItem
from worksheet.schema.worksheet import Worksheet


def spend_on(arms: list[EstimatedArm], stated: Worksheet, tasks: int, labels: int = 0) -> Spend:
    """As if each arm were run on its own, within one month. Arms on one offer pay its fees once."""
    items: list[SpendItem] = []
    fees: dict[str | None, list[SpendItem]] = {}
    for arm in arms:
        running, own_fees = _charges(arm, tasks)
        items.append(SpendItem(kind="running", arm=arm.name, name="running", amount=running))
        items.append(
            SpendItem(kind="grading", arm=arm.name, name="grading", amount=_grading(arm, stated, tasks))
        )
        offer = stated.arms[arm.name].pilot_offer or stated.arms[arm.name].offer
        fees[offer] = max(fees.get(offer, []), own_fees, key=_sum_known)
    items += [fee for of_offer in fees.values() for fee in of_offer]
    if labels:
        price = stated.uncertainty.audit_cost
        amount = None if price is None else float(price * labels)
        items.append(SpendItem(kind="audit", arm=None, name="audit", amount=amount))
    running = _sum(items, "running")
    return Spend(
        tasks=tasks,
        attempts=tidy(sum(tasks * arm.figures.generated for arm in arms)),
        labels=labels,
        running=running,
        grading=_sum(items, "grading"),
        audit=_sum(items, "audit"),
        fees=_sum(items, "fee") or 0.0,
        total=_sum(items, "running", "grading", "audit", "fee"),
        priced=None if running is None else _sum_known(items),
        items=items,
    )


def cost_of_more(arms: list[EstimatedArm], stated: Worksheet, tasks: int, labels: int) -> float | None:
    """What further tasks cost once a test is under way, as far as that is priced.

    A contract's fees are not due again, but nor are the tasks that they prepay free: each bears its share.
    """
    at_pilot_prices = [arm for arm in arms if arm.in_testing]
    total = spend_on(at_pilot_prices, stated, tasks, labels).priced
    for arm in arms:
        if arm not in at_pilot_prices:
            if total is None or arm.figures.charge_per_task is None:
                return None
            total += tasks * arm.figures.charge_per_task + (_grading(arm, stated, tasks) or 0)
    if total is None:
        return None
    return tidy(total)


def _charges(arm: EstimatedArm, tasks: int) -> tuple[float | None, list[SpendItem]]:
    """The charge for the tasks themselves, and the fees beside it."""
    priced = arm.in_testing or arm
    if priced.rates is None:
        return None, []
    rates = list(priced.rates)
    for position, line in enumerate(priced.tariff.lines):
        if line.each == "batch" and arm.in_testing:
            rates[position] = Fraction(1, tasks)  # the price of the pilot, however large
        elif line.each == "batch" and rates[position] * tasks != 1:
            return None, []
    statement = Statement(priced.tariff, rates, Schedule.one_month(tasks))
    fees = list(_fees(arm.name, statement))
    return tidy(max(round(float(statement.total) - _sum_known(fees), 9), 0.0)), fees


def _fees(arm: str, statement: Statement) -> Iterator[SpendItem]:
    """What is paid however few tasks there are: fees, a batch quote, and top-ups to a minimum."""
    tariff, rest = statement.tariff, statement.total
    for line, rate in zip(tariff.lines, statement.rates, strict=True):
        alone = replace(tariff, offer=None, lines=[line]).bill([rate], statement.schedule)
        rest -= alone
        if alone and (line.is_fee or line.each == "batch"):
            yield SpendItem(kind="fee", arm=arm, name=describe(line), amount=float(alone))
    if rest:
        yield SpendItem(kind="fee", arm=arm, name="top-up to the minimum", amount=float(rest))


def _grading(arm: EstimatedArm, stated: Worksheet, tasks: int) -> float | None:
    figures, each = arm.figures, stated.uncertainty.grading_cost
    if figures.grading and figures.grading.cost is not None:
        return tidy(figures.grading.cost / figures.attempts * figures.generated * tasks)
    if each is None:
        return None
    return tidy(float(each) * figures.generated * tasks)


def _sum(items: list[SpendItem], *kinds: str) -> float | None:
    """Unknown if any of its parts is."""
    parts = [item for item in items if item.kind in kinds]
    if any(item.amount is None for item in parts):
        return None
    return _sum_known(parts)


def _sum_known(items: list[SpendItem]) -> float:
    return tidy(sum(item.amount or 0.0 for item in items))
