"""An arm's charge on the measured tasks, and the intervals of its charge for a task and for a pass."""

import math

import numpy as np
from msgspec import Struct

from worksheet.pricing.repricing import Bend, Repricer
from worksheet.pricing.schedule import Schedule
from worksheet.pricing.statement import Statement
from worksheet.pricing.tariff import Rates, Tariff, simplest_fraction
from worksheet.records import replace
from worksheet.schema.offer import Billed, Line
from worksheet.stats.arrays import Floats
from worksheet.stats.charges import cautious_correlation, charge_per_pass, mean_charge
from worksheet.stats.passes import Passes
from worksheet.stats.sample import Interval, Sample


class Priced(Struct, frozen=True):
    """An arm's work at an offer's prices."""

    statement: Statement
    units: list[Floats]  # for each line, on each task
    total: float  # on the measured tasks
    charges: Floats  # each task's share of the bill
    marginal: Floats  # the same mean, but varying as the bill would: what intervals need
    straight: Interval  # of the mean of `marginal`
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
    varying = list(units)
    for position, line in enumerate(tariff.lines):
        if line.billed:
            varying[position] = _scattered(units[position], line.billed, passes)
    unit_prices = np.array(statement.unit_prices(), float)
    marginal = _on_tasks(statement, unit_prices, varying, sample)
    per_task = mean_charge(sample, marginal)
    priced = Priced(
        statement=statement,
        units=units,
        total=float(statement.per_task * sample.tasks),
        charges=_on_tasks(statement, unit_prices, units, sample),
        marginal=marginal,
        straight=per_task,
        bend=Bend(),
        per_task=per_task,
        per_pass=charge_per_pass(sample, marginal, passes.per_task),
    )
    if sample.n > 1 and (tariff.needs_volume or any(map(_counts_a_share, tariff.lines))):
        priced = _repriced(priced, varying, passes)
    if not _fixed_by_contract(tariff, units, passes.per_task):
        return priced
    each = tariff.list_price("pass")
    if not passes.rate.value:
        return replace(priced, per_pass=Interval(math.inf, each, math.inf))
    return replace(priced, per_pass=Interval(each, each, each))


def _on_tasks(statement: Statement, unit_prices: Floats, units: list[Floats], sample: Sample) -> Floats:
    """Each task's units at these prices, with the rest of the bill shared out evenly."""
    charges = np.zeros(sample.tasks)
    for each, used in zip(unit_prices, units, strict=True):
        charges += each * used
    if statement.tariff.needs_volume:
        charges += float(statement.per_task) - sample.mean(charges)
    return charges


def _repriced(priced: Priced, units: list[Floats], passes: Passes) -> Priced:
    """The same charge, with the intervals that come of repricing the term as each line's units move."""
    statement, sample = priced.statement, passes.sample
    tariff = statement.tariff
    reaches = [_reach(sample, line, used) for line, used in zip(tariff.lines, units, strict=True)]
    repricer = Repricer(tariff, statement.schedule, float(statement.per_task), reaches)
    priced = replace(priced, per_task=repricer.interval)
    if not tariff.needs_volume:
        return priced
    links = np.array([_link(used, passes) for used in units])
    priced = replace(priced, per_pass=repricer.per_pass(passes.rate, links))
    if not units:
        return priced
    marginal = _on_tasks(statement, repricer.slopes, units, sample)
    priced = replace(priced, marginal=marginal, bend=repricer.bend)
    if any(repricer.bend):
        return replace(priced, straight=repricer.straight)
    return replace(priced, straight=mean_charge(sample, marginal))


def _fixed_by_contract(tariff: Tariff, units: list[Floats], passes: Floats) -> bool:
    """Whether only passes are billed and all are delivered. One that comes too late is billed all the same."""
    only_passes = not tariff.needs_volume and {line.each for line in tariff.lines} == {"pass"}
    return only_passes and np.array_equal(units[0], passes)


def _counts_a_share(line: Line) -> bool:
    """Whether the line counts those tasks or rows that turn out a certain way."""
    return not line.meter and (line.each in ("answer", "pass", "resolution") or bool(line.where))


def _reach(sample: Sample, line: Line, units: Floats) -> Interval:
    """The interval of one line's units per task."""
    if not _counts_a_share(line):
        return mean_charge(sample, units)
    if line.billed and line.billed.of < sample.n:
        share = line.billed.share
        attempts = sample.mean(units) / share if share else 1.0
        return sample.proportion(share, float(line.billed.of)).scaled(attempts)
    most = max(float(units.max()), 1.0)
    return sample.rate(units / most).scaled(most)


def _link(units: Floats, passes: Passes) -> float:
    """The correlation of a line's units with passing."""
    if np.array_equal(units, passes.per_task):
        return 1.0
    return cautious_correlation(passes.sample, units, passes.per_task)


def _scattered(shares: Floats, billed: Billed, passes: Passes) -> Floats:
    """Whole units with the same mean, for a billed count that does not say which tasks were billed.

    They fall evenly on passes and failures. Billing really follows passing, which would narrow every interval.
    """
    order = np.argsort(passes.per_task, kind="stable")
    lump = _lump(shares, billed, passes.sample)
    units = np.zeros(len(shares))
    units[order] = np.diff(np.floor(np.cumsum(shares[order] / lump) + 0.5), prepend=0)
    if not units.any():
        return shares
    return units * (passes.sample.mean(shares) / passes.sample.mean(units))


def _lump(shares: Floats, billed: Billed, sample: Sample) -> float:
    """A count from a smaller pilot is less sure. Units that fall in lumps of this size vary as much as it does."""
    if billed.of >= sample.n or not billed.count:
        return 1.0
    odds_against = (1 - billed.share) / billed.share
    return sample.mean(shares) * (1 + odds_against * sample.n / float(billed.of))
