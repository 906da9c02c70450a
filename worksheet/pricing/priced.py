"""An arm's charge on the measured tasks, and the intervals of its charge for a task and for a pass."""

import math
from dataclasses import dataclass

import numpy as np

from worksheet.pricing.repricing import Bend, Repricer
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.statement import Statement
from worksheet.pricing.tariff import Rates, Tariff, simplest_fraction
from worksheet.schema.offer import Line
from worksheet.stats.arrays import Floats
from worksheet.stats.charges import charge_per_pass, mean_charge
from worksheet.stats.passes import Passes
from worksheet.stats.sample import Interval, Sample


@dataclass(frozen=True)
class Priced:
    """An arm's work at an offer's prices."""

    statement: Statement
    units: list[Floats]  # for each line, on each task
    total: float  # on the measured tasks
    charges: Floats  # each task's share of the bill
    marginal: Floats  # the same mean, but varying as the bill would: what intervals need
    bend: Bend  # what `marginal`, being a straight line, misses
    per_task: Interval
    per_pass: Interval

    @property
    def rates(self) -> Rates:
        """Each line's units per task."""
        return self.statement.rates


def price(tariff: Tariff, units: list[Floats], passes: Passes, schedule: Schedule | None) -> Priced:
    """Price the term and scale it back to the measured tasks. With flat prices, any term gives the same."""
    sample = passes.sample
    schedule = schedule or Schedule.one_month(sample.tasks)
    rates = [simplest_fraction(sample.total(used)) / sample.tasks for used in units]
    statement = Statement(tariff, rates, schedule)
    exact = statement.total / schedule.tasks
    mean = float(exact)

    def on_tasks(prices: Floats, counts: list[Floats]) -> Floats:
        varying = sum(
            (each * used for each, used in zip(prices, counts, strict=True)), np.zeros(sample.tasks)
        )
        return varying + (mean - sample.mean(varying)) if tariff.needs_volume else varying

    unit_prices = np.array(statement.unit_prices(), float)
    charges = on_tasks(unit_prices, units)
    lines = list(zip(tariff.lines, units, strict=True))
    varying = [_scattered(used, passes) if line.billed else used for line, used in lines]
    marginal, bend = on_tasks(unit_prices, varying), Bend()
    per_task = mean_charge(sample, marginal)
    per_pass = charge_per_pass(sample, marginal, passes.per_task)
    if sample.n > 1 and (tariff.needs_volume or any(map(_counts_a_share, tariff.lines))):
        reaches = [_reach(sample, line, used) for line, used in zip(tariff.lines, varying, strict=True)]
        repricer = Repricer(tariff, schedule, mean, reaches)
        per_task = repricer.interval
        if tariff.needs_volume:
            per_pass = repricer.per_pass(passes.rate, np.array([_link(used, passes) for used in varying]))
        if tariff.needs_volume and units:
            marginal = on_tasks(repricer.slopes, varying) if mean else marginal
            bend = repricer.bend
    if _fixed_by_contract(tariff, units, passes.per_task):
        each = tariff.list_price("pass")
        per_pass = Interval(each, each, each) if passes.rate.value else Interval(math.inf, each, math.inf)
    return Priced(statement, units, float(exact * sample.tasks), charges, marginal, bend, per_task, per_pass)


def _fixed_by_contract(tariff: Tariff, units: list[Floats], passes: Floats) -> bool:
    """A pass that comes too late is billed but not delivered, and then the price is no longer exact."""
    only_passes = not tariff.needs_volume and {line.each for line in tariff.lines} == {"pass"}
    return only_passes and np.array_equal(units[0], passes)


def _counts_a_share(line: Line) -> bool:
    """Whether the line counts those tasks or rows that turn out a certain way."""
    return not line.meter and (line.each in ("answer", "pass", "resolution") or bool(line.where))


def _reach(sample: Sample, line: Line, units: Floats) -> Interval:
    """The interval of one line's units per task."""
    if not _counts_a_share(line):
        return mean_charge(sample, units)
    most = max(float(units.max()), 1.0)
    return sample.rate(units / most).scaled(most)


def _link(units: Floats, passes: Passes) -> float:
    """The correlation of a line's units with passing."""
    if np.array_equal(units, passes.per_task):
        return 1.0
    return passes.sample.correlation(units, passes.per_task)


def _scattered(shares: Floats, passes: Passes) -> Floats:
    """Whole units with the same mean, for a billed count that does not say which tasks were billed.

    They fall evenly on passes and failures. Billing really follows passing, which would narrow every interval.
    """
    order = np.argsort(passes.per_task, kind="stable")
    units = np.zeros(len(shares))
    units[order] = np.diff(np.floor(np.cumsum(shares[order]) + 0.5), prepend=0)
    if not units.any():
        return shares
    return units * (passes.sample.mean(shares) / passes.sample.mean(units))
