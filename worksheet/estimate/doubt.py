"""Carrying the doubt that unchecked answers leave about a rate into the charges."""

import math
from fractions import Fraction

import numpy as np

from worksheet.estimate.estimated_arm import TaskValues
from worksheet.pricing.priced import Priced
from worksheet.records import replace
from worksheet.stats.passes import Doubt, Passes
from worksheet.stats.sample import Interval

_STEPS = 5  # on each side of the estimate, because a bill can bend or jump between the ends
_FEWEST = 1e-10  # stands for no passes at all, as a share of those estimated


def allowing_for(values: TaskValues, passes: Passes) -> TaskValues:
    """The arm with this doubt about its passes, in its rate and in its charges."""
    values = replace(values, passes=passes, rate=passes.rate)
    priced = values.priced_on_tasks
    if priced is None or not any(passes.doubt):
        return values
    pass_price = _pass_price(priced, passes)
    per_task = passes.doubt.times(pass_price).widen(priced.per_task, least=0)
    widened = replace(priced, per_task=per_task, per_pass=_per_pass(priced, passes))
    return replace(values, priced=widened, pass_price=pass_price)


def _charge_after(priced: Priced, more_passes: float) -> float:
    """The charge for a task if the pass rate were higher by this much. Only a price per pass moves."""
    statement = priced.statement
    follows = [line.each == "pass" for line in statement.tariff.lines]
    if any(follows):
        rates = [
            max(rate + Fraction(more_passes), Fraction(0)) if moves else rate
            for rate, moves in zip(statement.rates, follows, strict=True)
        ]
        statement = replace(statement, rates=rates)
    return float(statement.per_task)


def _pass_price(priced: Priced, passes: Passes) -> float:
    """What one more pass adds to the bill, on average over the rates that are in doubt."""
    below, above = passes.doubt
    return (_charge_after(priced, above) - _charge_after(priced, -below)) / (below + above)


def _per_pass(priced: Priced, passes: Passes) -> Interval:
    (value, low, high), rate = priced.per_pass, passes.rate
    if not rate.value:
        return Interval(value, min(low, _charge_after(priced, rate.high) / rate.high), high)
    if low == high and all(line.each == "pass" for line in priced.statement.tariff.lines):
        return priced.per_pass  # the contract fixes it
    fewest = max(math.exp(-passes.log_doubt.below), _FEWEST)
    most = math.exp(passes.log_doubt.above)
    rates = rate.value * np.append(np.linspace(fewest, 1, _STEPS), np.linspace(1, most, _STEPS))
    prices = [_charge_after(priced, each - rate.value) / each for each in rates.tolist()]
    if not value:
        return Interval(value, low, math.hypot(high, max(prices)))
    below, above = Interval(value, min(prices), max(prices)).log_reach
    return Doubt(below, above).widen_logs(priced.per_pass)
