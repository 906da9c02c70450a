"""The sweep page: one option at each number of attempts, or at each threshold."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from worksheet import display
from worksheet.decision.budget import meets_every_limit, misses_a_limit
from worksheet.decision.goals import qualifies
from worksheet.present.appendix import SAMPLED
from worksheet.present.content import (
    Curve,
    Entry,
    LineChart,
    Note,
    Page,
    PageTable,
    TopBlock,
    joined,
    topic,
)
from worksheet.present.figures.bars import money_ticks
from worksheet.present.figures.entries import NOT_APPLICABLE, extra_pass_entry
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.figures.rows import (
    ALL_IN_COST,
    CHARGE_PER_EXTRA_PASS,
    CHARGE_PER_PASS,
    ORACLE,
    PASS_AT_1,
    FigureRow,
    FigureRows,
    delivered_label,
)
from worksheet.present.figures.tables import options_down
from worksheet.present.notes.alerts import finding_topics
from worksheet.present.notes.basis import limitations_note, success_rule
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import BEST_AT, delivery, failure_cost_scope, gap, named
from worksheet.present.rounding import bound_money
from worksheet.present.sentences.sweep import (
    SETTINGS,
    how_chosen,
    setting_in_words,
    settings_by_failure_cost,
    standing,
)
from worksheet.records import replace
from worksheet.schema.result import Estimate, Result, value_of
from worksheet.schema.views import Point, Sweep
from worksheet.schema.worksheet import Goal, Worksheet
from worksheet.stats.sample import Interval

_ROUND_NUMBERS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 200, 256, 500, 1000)
_MOST_ROWS = 10
_HEADINGS = {"n": "Attempts", "threshold": "Thresholds"}
_QUESTIONS = {"n": "what do more attempts buy?", "threshold": "where should the threshold be?"}


def sweep_page(stated: Worksheet, sweep: Sweep) -> Page:
    """The whole page."""
    tasks = task_noun(stated).count(max(point.tasks for point in sweep.points))
    goal = stated.budget.effective_goal
    return Page(
        kicker=joined(
            f"{_HEADINGS[sweep.over]} compared", tasks, goal and f"goal: {BEST_AT[goal]}", by=" · "
        ),
        title=f"{display.clipped(sweep.arm, 120)}: {_QUESTIONS[sweep.over]}",
        top=_top_block(stated, sweep),
        alerts=finding_topics(sweep.findings),
        tables=[_table(stated, sweep)],
        line_charts=_charts(stated, sweep),
        topics=[
            *topic("What would change the answer", [_failure_costs(sweep)]),
            *topic("What this rests on", _basis(stated, sweep)),
        ],
    )


def _top_block(stated: Worksheet, sweep: Sweep) -> TopBlock:
    goal, best = stated.budget.effective_goal, _best(sweep)
    if not (goal and best) or best.rule == "recorded":
        headline = f"No {SETTINGS[sweep.over]} can be recommended."
        return TopBlock("caution", headline, display.quoted(sweep.summary))
    spot = _spotlight(stated, sweep, best)
    how_sure = joined(_change_in_words(spot, sweep), *standing(sweep, best, goal), how_chosen(stated, sweep))
    lede, figures, notes = _lede(spot, sweep), spot.key_figures(), [Note(how_sure, "How sure:")]
    if cheaper := _cheaper_all_in(spot, sweep, goal):
        figures[0] = replace(figures[0], label=f"{figures[0].label}, with {spot.name}")
        return TopBlock("caution", f"The goal favours {spot.name}, but {cheaper}.", lede, figures, notes)
    return TopBlock("neutral", _request(spot, sweep), lede, figures, notes)


def _request(spot: Spotlight, sweep: Sweep) -> str:
    setting = spot.name
    verb = "Keep running" if sweep.best == sweep.current.name else "Run"
    if sweep.over == "n":
        setting += f" per {task_noun(spot.stated).one}"
    return f"{verb} {named(sweep.arm)} with {joined(setting, spot.request(), by=': ')}."


def _spotlight(stated: Worksheet, sweep: Sweep, best: Point) -> Spotlight:
    """The best setting beside the current one. If they are the same, the others within the limits stand beside it."""
    rivals = {"the current setting": sweep.current}
    if best.name == sweep.current.name:
        others = [point for point in sweep.settings.values() if point.name != best.name]
        within_limits = [point for point in others if not misses_a_limit(point)]
        rivals = {setting_in_words(point, sweep.over): point for point in within_limits or others}
    name = setting_in_words(best, sweep.over)
    result = Result(
        currency=sweep.currency,
        confidence=sweep.confidence,
        findings=[],
        verdict=None,
        by_failure_cost=[],
        arms={name: best, **rivals},
        comparisons={},
    )
    return Spotlight(stated, result, name)


def _cheaper_all_in(spot: Spotlight, sweep: Sweep, goal: Goal) -> str | None:
    """A setting that meets the limits and costs less once failures count, which only another goal passes over."""
    allowed = [point for point in sweep.settings.values() if point.total_cost and qualifies(point, goal)]
    if not allowed:
        return None
    cheapest = min(allowed, key=lambda point: (value_of(point.total_cost), point.name != sweep.current.name))
    ours, theirs = spot.period.cost(spot.option), spot.period.cost(cheapest)
    if not (ours and theirs and ours.all_in):
        return None
    extra = ours.rounded_whole.less(theirs.rounded_whole)
    if extra <= 0:
        return None
    amount = f"{display.stated_money(extra, sweep.currency)} {spot.period.words}"
    return f"{setting_in_words(cheapest, sweep.over)} would save {amount} all in"


def _lede(spot: Spotlight, sweep: Sweep) -> str:
    """What the best setting delivers, and the same for the current one."""
    noun, current = task_noun(spot.stated), sweep.current
    said = f"With {spot.name}, it {delivery(spot.option, sweep.currency, noun)}."
    if sweep.best == current.name:
        return f"{said} That is the current setting."
    delivers = delivery(current, sweep.currency, noun)
    said += f" The current setting, {setting_in_words(current, sweep.over)}, {delivers}"
    if misses_a_limit(current):
        said += ", and misses a limit"
    elif not meets_every_limit(current):
        said += ", and may miss a limit"
    return f"{said}."


def _change_in_words(spot: Spotlight, sweep: Sweep) -> str | None:
    """The range of what leaving the current setting does: in money if failures have a cost, else in passes."""
    saving, gain = sweep.saving, sweep.gain
    if saving and spot.option.total_cost and saving.low is not None and saving.high is not None:
        return _saving_in_words(saving.low, saving.high, spot)
    if gain and gain.value and gain.low is not None and gain.high is not None:
        passes = gap(Interval(gain.value, gain.low, gain.high), "the current setting")
        return f"With {spot.name}, it passes {passes}."
    return None


def _saving_in_words(low: float, high: float, spot: Spotlight) -> str | None:
    """`low` and `high` are for one task. They are rounded outwards."""

    def sum_of(per_task: float, toward: Callable[[float], int]) -> str:
        return bound_money(abs(per_task) * spot.period.tasks, spot.result.currency, toward)

    if math.isclose(low, high):
        return None
    if low >= 0:
        change = f"saves {sum_of(low, math.floor)} to {sum_of(high, math.ceil)}"
    elif high <= 0:
        change = f"costs an extra {sum_of(high, math.floor)} to {sum_of(low, math.ceil)}"
    else:
        change = f"could save up to {sum_of(high, math.ceil)} or cost up to {sum_of(low, math.ceil)} more"
    return f"All in, changing to {spot.name} {change} {spot.period.words}."


def _setting(point: Point) -> float:
    """The value of what is swept."""
    return point.n if point.threshold is None else point.threshold


def _best(sweep: Sweep) -> Point | None:
    return sweep.settings.get(sweep.best or "")


def _thinned(sweep: Sweep) -> Sequence[Point]:
    """The ends, the best, the current one, and round numbers spread between them."""
    if len(sweep.points) <= _MOST_ROWS or sweep.over == "threshold":
        return list(sweep.settings.values())
    sizes = [point.n for point in sweep.points]
    keep = {sizes[0], sizes[-1], sweep.best_n, sweep.current.n}
    pool = [n for n in _ROUND_NUMBERS if n in sizes and n not in keep]
    room = min(_MOST_ROWS - len(keep), len(pool))
    keep |= {pool[at * len(pool) // room] for at in range(room)}
    return [point for point in sweep.points if point.n in keep]


def _table(stated: Worksheet, sweep: Sweep) -> PageTable:
    points = _thinned(sweep)
    rows = FigureRows(stated, points)
    figures = [
        rows.delivered(),
        *rows.pool_rates(),
        rows.charge_per_pass(),
        FigureRow(Entry(CHARGE_PER_EXTRA_PASS), [_extra_pass(sweep, point) for point in points]),
        *rows.all_in(),
        rows.time(),
    ]
    heads = [_head(stated, sweep, point) for point in points]
    caption = rows.caption()
    if len(points) < len(sweep.points):
        caption += (
            f" The JSON result has all {len(sweep.points):,} sizes; each step is from the size just below."
        )
    return options_down(Entry(_HEADINGS[sweep.over]), heads, figures, caption)


def _head(stated: Worksheet, sweep: Sweep, point: Point) -> Entry:
    head = Entry(f"{_setting(point):.15g}")
    if sweep.over == "threshold" and point.threshold is None:
        head = Entry("none")
    if point.name == sweep.current.name:
        head = replace(head, aside="current")
    if point.name == sweep.best:
        return replace(head, mark="best", tone="good", chosen=True)
    if point.limits.get("max_n") == "missed":
        return replace(head, mark=f"over {stated.budget.max_n}", tone="bad")
    return head


def _extra_pass(sweep: Sweep, point: Point) -> Entry:
    if point.gain is None:
        return NOT_APPLICABLE
    before = next(before for before, after in pairwise(sweep.points) if after is point)
    if point.step_too_small:
        return Entry("gain too small")
    charges = before.charge_per_task, point.charge_per_task
    return extra_pass_entry(point.gain, point.charge_per_extra_pass, charges, sweep.currency)


def _failure_costs(sweep: Sweep) -> Note | None:
    if len(sweep.by_failure_cost) < 2:
        return None
    text = settings_by_failure_cost(sweep)
    return Note(f"{text}.", f"Lowest {ALL_IN_COST.lower()}{failure_cost_scope(sweep.points)}:")


def _basis(stated: Worksheet, sweep: Sweep) -> Iterator[Note | str | None]:
    points = sweep.points
    yield from success_rule(stated)
    if sweep.over == "n" and any(point.derived for point in points):
        yield "Each size is averaged from the recorded attempts, not run on its own."
    if any(point.sampled for point in points):
        yield SAMPLED
    if unknown := [point.charge_unknown for point in points if point.charge_unknown]:
        yield display.quoted(unknown[0])
    yield limitations_note(stated)


def _curve(sweep: Sweep, figure: Callable[[Point], Estimate | None]) -> list[tuple[float, float]]:
    estimates = ((_setting(point), figure(point)) for point in sweep.points)
    return [(n, estimate.value) for n, estimate in estimates if estimate and estimate.value is not None]


def _charts(stated: Worksheet, sweep: Sweep) -> list[LineChart]:
    across = f"attempts per {task_noun(stated).one}"
    best = None
    for point in sweep.points:
        if point.name == sweep.best:
            best = _setting(point), "best"
    rates = [
        Curve(ORACLE, _curve(sweep, lambda point: point.oracle), apart=True),
        Curve(PASS_AT_1, _curve(sweep, lambda point: point.pass_at_1)),
        Curve("Delivered", _curve(sweep, lambda point: point.delivered), main=True),
    ]
    ranges = [(_setting(point), point.delivered) for point in sweep.points if point.delivered]
    band = [(n, rate.low) for n, rate in ranges if rate.low is not None]
    band += [(n, rate.high) for n, rate in reversed(ranges) if rate.high is not None]
    charts = []
    if drawn := [curve for curve in rates if curve.points]:
        title, percent = delivered_label(stated), display.stated_percent
        charts.append(LineChart(title, across, drawn, percent, from_zero=False, band=band, marked=best))
    if stated.budget.effective_goal == "lowest-total-cost":
        title = f"{ALL_IN_COST} per {task_noun(stated).one}"
        costs = _curve(sweep, lambda point: point.total_cost)
    else:
        title, costs = CHARGE_PER_PASS, _curve(sweep, lambda point: point.charge_per_pass)
    if costs:
        charts.append(
            LineChart(title, across, [Curve("", costs, main=True)], money_ticks(sweep.currency), marked=best)
        )
    if sweep.over == "threshold":
        return [replace(chart, across="threshold", across_label="{:g}".format) for chart in charts]
    return charts
