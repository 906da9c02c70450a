"""Find the column that holds the cost, and see that no other cost is dropped."""

import numpy as np

from worksheet.findings import Finding
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.asking import asking, question
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.columns import RUN_COLUMNS, meant_for, named_columns
from worksheet.runs.in_use import InUse
from worksheet.runs.naming.mapping import taking
from worksheet.runs.naming.values import holds_amounts, readable
from worksheet.runs.numerals import Floats
from worksheet.runs.units import currency_in, unit_size, without_unit
from worksheet.schema.source import RunSource, names_in

_MONEY = regex(r"cost|(^|[._])(spend|charges?|fees?|usd|billed)($|[._(])")
_NOT_A_CHARGE = regex(
    r"max|limit|budget|per_|rate|ratio|cumulative|running|saving|saved|costume|cent(er|re)|%"
)
_HALVES = ({"inputcost", "outputcost"}, {"promptcost", "completioncost"})
_BEYOND_CHANCE = 8  # so many costs are in rising order by luck once in 40,320 times
_MOST_RESTARTS = 12  # a running total starts again with each system
_LARGEST_STEP = 5  # times the mean cost of a row
_LEAST_BY_HALFWAY = 0.25  # of the whole run's cost
_GLANCE = 2000
_ROUNDING = 0.005  # of the total, as parts are often rounded one by one


def with_cost(batch: Batch, source: RunSource, in_use: InUse) -> Batch:
    """With `cost` taken from the one column that can be it. Other money that it does not hold stops sign-off."""
    money = _money_columns(batch)
    if "cost" not in batch.columns:
        _refuse_other_amounts(batch, money, source)
        batch = taking(batch, _cost_of(money), source)
    batch = _with_currency(batch, source)
    spoken_for = {*batch.origins.get("cost", ()), *in_use.meters, *in_use.signals, *named_columns(source)}
    others = {name: values for name, values in money.items() if name not in spoken_for and values.any()}
    if others and "cost" in batch.columns:
        cost = np.nan_to_num(batch.numbers("cost", words=False).values)
        others = {name: values for name, values in others.items() if not _is_converted(name, values, cost)}
        others = _not_within(others, cost)
    for name in others:
        batch = batch.noting(_dropped(batch, name))
    return batch


def is_money(name: str) -> bool:
    """Whether the name speaks of a charge, and not of a price or a limit."""
    return bool(_MONEY.search(name)) and not _NOT_A_CHARGE.search(without_unit(name, "cost"))


def _money_columns(batch: Batch) -> dict[str, Floats]:
    money = {}
    for name in readable(batch):
        if is_money(name) and name not in RUN_COLUMNS and holds_amounts(batch, name):
            values = batch.numbers(name, words=False).values
            money[name] = np.nan_to_num(values) * float(unit_size(name, "cost"))
    return money


def _cost_of(money: dict[str, Floats]) -> Keys:
    wholes = [name for name in money if usual.is_cost(name)]
    if wholes and all(_same(money[name], money[wholes[0]]) for name in wholes):
        return {"cost": wholes[0]}
    if {usual.stem(without_unit(name, "cost")) for name in money} in _HALVES:
        return {"cost": list(money)}
    return {}


def _with_currency(batch: Batch, source: RunSource) -> Batch:
    """With `currency` from a column that is named after the cost, or that is beside it in one object."""
    if "cost" not in batch.columns or "currency" in batch.columns:
        return batch
    parent, dot, _ = batch.origins.get("cost", ["cost"])[0].rpartition(".")
    for name in (f"{parent}{dot}currency", "cost_currency", "billing_currency", "cost_unit"):
        if name in batch.columns:
            return taking(batch, {"currency": name}, source)
    return batch


def _refuse_other_amounts(batch: Batch, money: dict[str, Floats], source: RunSource) -> None:
    """A usual name for a row's cost also heads running totals, the whole run's total, and prices."""
    reading = _cost_of(money)
    names = names_in(reading.get("cost", []))
    for name in names:
        if source.rows != "calls" and _keeps_rising(money[name]):
            doubt = "rises from row to row, so it may be a running total"
        elif (len(names) > 1 or "total" in name) and _ignores_usage(batch, money[name]):
            doubt = "stays the same while the tokens vary, so it may be a price, or the whole run's total"
        else:
            continue
        cause = f"{quoted(batch.spelt(name))} {doubt}. If it is, replace it with each row's own cost."
        raise question(batch, cause, [{"columns": reading}, {"ignore": names}])


def is_running_total(costs: Floats) -> bool:
    """Whether costs keep rising, and start and climb as sums do. Costs that were sorted seldom do both."""
    costs = costs[costs > 0]
    costs = costs[np.diff(costs, prepend=0) != 0]  # a row that cost nothing adds nothing
    if not _keeps_rising(costs):
        return False
    climb, *_ = np.split(costs, np.flatnonzero(np.diff(costs) < 0) + 1)
    starts_with_one_step = climb[0] < _LARGEST_STEP * climb[-1] / len(climb)
    return bool(starts_with_one_step and np.median(climb) > _LEAST_BY_HALFWAY * climb[-1])


def _keeps_rising(costs: Floats) -> bool:
    restarts = int(np.count_nonzero(np.diff(costs) <= 0))
    return restarts < min(_MOST_RESTARTS, (len(costs) + _BEYOND_CHANCE) // (2 * _BEYOND_CHANCE))


def _ignores_usage(batch: Batch, costs: Floats) -> bool:
    """Whether each system has one cost, though its counts of tokens vary."""
    if not {"input_tokens", "output_tokens"} <= set(readable(batch)) or not costs.any():
        return False
    labels = [
        batch.texts(name)[:_GLANCE] for name in readable(batch) if meant_for(name) in ("system", "model")
    ]
    systems = max((len(cells.unique()) for cells in labels), default=1)
    costs = costs[:_GLANCE]
    if len(np.unique(costs)) > systems:
        return False
    counts = [batch.numbers(name, words=False).values[:_GLANCE] for name in ("input_tokens", "output_tokens")]
    return all(len(np.unique(tokens[costs == costs[0]])) >= _BEYOND_CHANCE for tokens in counts)


def _is_converted(name: str, values: Floats, cost: Floats) -> bool:
    """Whether a column such as `cost_eur` is the cost again, at one rate of exchange."""
    if (
        not usual.is_cost(name)
        or currency_in(name) in (None, "USD", "$")
        or len(np.unique(cost)) < _BEYOND_CHANCE
    ):
        return False
    return _same(values * cost.sum() / values.sum(), cost)


def _not_within(others: dict[str, Floats], cost: Floats) -> dict[str, Floats]:
    """Without the copies of the cost, and without its parts if they add up to it."""
    parts = {name: values for name, values in others.items() if not _same(values, cost)}
    return {} if _same(np.sum(list(parts.values()), axis=0), cost) else parts


def _same(ours: Floats, theirs: Floats) -> bool:
    return bool(np.abs(ours - theirs).sum() <= _ROUNDING * np.abs(theirs).sum())


def _dropped(batch: Batch, name: str) -> Finding:
    readings: list[Keys] = [{"columns": {"cost": name}}, {"ignore": [name]}]
    cause = f"{quoted(batch.spelt(name))} looks like a cost, and is not charged."
    if "cost" in batch.columns:
        readings.insert(0, {"columns": {"cost": [*batch.origins.get("cost", ["cost"]), name]}})
        cause = f"{quoted(batch.spelt(name))} looks like a cost, and nothing shows that `cost` includes it."
    return asking(batch, "unaccounted", cause, readings)
