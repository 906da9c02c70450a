"""The bar chart: every option on the figure that the decision turns on."""

from collections.abc import Callable, Mapping

from worksheet import display
from worksheet.decision.budget import misses_a_stated_limit
from worksheet.display import UNKNOWN
from worksheet.present.content import Bar, BarChart
from worksheet.present.figures.costs import Cost, Period
from worksheet.present.figures.entries import money_entry, rate_entry
from worksheet.present.figures.prices import has_own_costs
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, delivered_label
from worksheet.present.rounding import is_exact, significant
from worksheet.records import replace
from worksheet.schema.result import ArmResult, Estimate, Result, value_of
from worksheet.schema.worksheet import Worksheet

# Doing nothing is drawn only while it would not dwarf the options.
_RIVAL_WITHIN = 2.5


def bar_chart(stated: Worksheet, result: Result, chosen: str | None) -> BarChart | None:
    """All-in cost where failures have a cost, else the charge per pass, else the delivered rate."""
    options = {name: option for name, option in result.arms.items() if option.delivered}
    if not options:
        return None
    if stated.budget.effective_goal == "highest-success":
        return _rates(stated, options, chosen)
    if any(option.total_cost for option in options.values()):
        return _all_in(stated, options, chosen)
    if any(value_of(option.charge_per_pass) for option in options.values()):
        return _charges(stated, options, chosen)
    return _rates(stated, options, chosen)


def failures_at(stated: Worksheet) -> str:
    """`failures at $6 each`, with the cost of an abstention where that differs."""
    budget = stated.budget
    words = f"failures at {display.stated_money(budget.failure_cost or 0, budget.currency)} each"
    if budget.abstention_cost is None:
        return words
    return f"{words} ({display.stated_money(budget.abstention_cost, budget.currency)} if unanswered)"


def money_ticks(currency: str) -> Callable[[float], str]:
    """Labels for an axis of money."""

    def label(tick: float) -> str:
        if tick >= 1e4:
            return display.currency_sign(currency) + display.compact(tick)
        return display.stated_money(significant(tick, 6), currency)

    return label


def _all_in(stated: Worksheet, options: Mapping[str, ArmResult], chosen: str | None) -> BarChart:
    period = Period.of(stated, list(options.values()))
    bars = [_marked(_cost_bar(name, period.cost(option)), option, chosen) for name, option in options.items()]
    nothing = _cost_bar("Doing nothing", period.doing_nothing)
    dearest = max(sum(bar.parts) for bar in bars)
    if not stated.workflow.today and (len(bars) == 1 or sum(nothing.parts) <= _RIVAL_WITHIN * dearest):
        bars.append(nothing)
    title = f"{ALL_IN_COST} {period.label_words}"
    if period.months:
        title += f", at {period.volume}"
    cash = "the bill"
    if any(has_own_costs(stated, name) for name in options):
        cash = "the bill, or our own costs"
    return BarChart(title, _cheapest_first(bars), [cash, failures_at(stated)], range_key(stated, bars))


def _cost_bar(label: str, cost: Cost | None) -> Bar:
    if cost is None or cost.all_in is None:
        return Bar(label, UNKNOWN)
    bill = value_of(cost.bill)
    text = money_entry(cost.all_in, cost.currency).text
    return Bar(label, text, [bill, value_of(cost.all_in) - bill], whisker_of(cost.all_in))


def _charges(stated: Worksheet, options: Mapping[str, ArmResult], chosen: str | None) -> BarChart:
    budget = stated.budget
    bars = [
        _marked(_charge_bar(name, option.charge_per_pass, budget.currency), option, chosen)
        for name, option in options.items()
    ]
    limit = None
    if (most := budget.max_charge_per_pass) is not None:
        limit = float(most), f"at most {display.stated_money(most, budget.currency)}"
    return BarChart(CHARGE_PER_PASS, _cheapest_first(bars), whisker=range_key(stated, bars), limit=limit)


def _charge_bar(label: str, charge: Estimate | None, currency: str) -> Bar:
    if charge is None:
        return Bar(label, UNKNOWN)
    if charge.value is None:
        return Bar(label, "no passes")
    return Bar(label, money_entry(charge, currency).text, [charge.value], whisker_of(charge))


def _rates(stated: Worksheet, options: Mapping[str, ArmResult], chosen: str | None) -> BarChart:
    bars = []
    for name, option in options.items():
        if rate := option.delivered:
            bar = Bar(name, rate_entry(rate).text, [value_of(rate)], whisker_of(rate))
            bars.append(_marked(bar, option, chosen))
    limit = None
    if floor := stated.budget.min_success:
        limit = floor, f"we need {display.stated_percent(floor)}"
    best_first = sorted(bars, key=lambda bar: -bar.parts[0])
    return BarChart(delivered_label(stated), best_first, whisker=range_key(stated, bars), limit=limit)


def _marked(bar: Bar, option: ArmResult, chosen: str | None) -> Bar:
    """The bar with a remark if it is a quote or misses a limit, so that it does not look like a bargain."""
    remark = ""
    if option.basis != "measured":
        remark = option.basis
    elif misses_a_stated_limit(option):
        remark = "misses a limit"
    return replace(bar, chosen=bar.label == chosen, remark=remark)


def whisker_of(estimate: Estimate) -> tuple[float, float | None] | None:
    """An estimate's range, unless it has none to draw."""
    if estimate.low is None or is_exact(estimate):
        return None
    return estimate.low, estimate.high


def range_key(stated: Worksheet, bars: list[Bar]) -> str:
    """What the whiskers stand for, if there are any."""
    if not any(bar.whisker for bar in bars):
        return ""
    return f"{display.stated_percent(stated.uncertainty.confidence)} range"


def _cheapest_first(bars: list[Bar]) -> list[Bar]:
    return sorted(bars, key=lambda bar: (not bar.parts, sum(bar.parts)))
