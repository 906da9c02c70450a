"""The sweep page: one option at each number of attempts, or at each threshold."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from worksheet import display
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
from worksheet.present.phrases import BEST_AT, failure_cost_scope, named
from worksheet.present.sentences.sweep import SETTINGS, setting_in_words, settings_by_failure_cost
from worksheet.records import replace
from worksheet.schema.arm import Arm
from worksheet.schema.result import Estimate, Result
from worksheet.schema.views import Point, Sweep
from worksheet.schema.worksheet import Worksheet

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
    summary = display.quoted(sweep.summary)
    best = _best(sweep)
    if best is None:
        return TopBlock("caution", f"No {SETTINGS[sweep.over]} can be recommended.", summary)
    setting = setting_in_words(best)
    spot = Spotlight(stated, _as_result(stated, sweep, best), setting)
    if best.threshold is None:
        setting += f" per {task_noun(stated).one}"
    headline = f"Run {named(sweep.arm)} with {joined(setting, spot.request(), by=': ')}."
    notes = [Note(summary, "How sure:"), *_cheaper_all_in(spot)]
    return TopBlock("neutral", headline, spot.delivery(), spot.key_figures(), notes)


def _cheaper_all_in(spot: Spotlight) -> list[Note]:
    """The best setting for the goal may cost more once failures count, which a reader would take for a slip."""
    if spot.rival is None or (spot.lead_over(spot.rival) or 0) >= 0:
        return []
    return [Note(f"use {spot.rival} instead.", "If the all-in cost matters more than that goal,")]


def _as_result(stated: Worksheet, sweep: Sweep, best: Point) -> Result:
    """The best setting beside the one that it would replace: the worksheet's own, or the nearest to that.

    Where the best is the worksheet's own, it stands beside the smallest pool or the next threshold.
    """
    others = [point for point in sweep.points if point is not best]
    own = _own_setting(stated.arms.get(sweep.arm, Arm()), sweep)
    if own is not None and (sweep.over == "threshold" or own != best.n):
        others.sort(key=lambda point: abs(_setting(point) - own))
    return Result(
        currency=sweep.currency,
        confidence=sweep.confidence,
        findings=[],
        verdict=None,
        by_failure_cost=[],
        arms={setting_in_words(point): point for point in (best, *others[:1])},
        comparisons={},
    )


def _own_setting(arm: Arm, sweep: Sweep) -> float | None:
    if sweep.over == "n":
        return arm.n
    if arm.selector is None:
        return None
    if isinstance(arm.selector.threshold, tuple):
        return arm.selector.threshold[0]  # a sweep varies an escalation's first step
    return arm.selector.threshold


def _setting(point: Point) -> float:
    """The value of what is swept."""
    return point.n if point.threshold is None else point.threshold


def _best(sweep: Sweep) -> Point | None:
    best = sweep.best_n if sweep.over == "n" else sweep.best_threshold
    return next((point for point in sweep.points if _setting(point) == best), None)


def _thinned(sweep: Sweep) -> Sequence[Point]:
    """The ends, the best, and round numbers spread between them."""
    if len(sweep.points) <= _MOST_ROWS or sweep.over == "threshold":
        return sweep.points
    sizes = [point.n for point in sweep.points]
    keep = {sizes[0], sizes[-1], sweep.best_n}
    pool = [n for n in _ROUND_NUMBERS if n in sizes and n not in keep]
    room = min(_MOST_ROWS - 3, len(pool))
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
    heads = [_head(stated, point, point is _best(sweep)) for point in points]
    caption = rows.caption()
    if len(points) < len(sweep.points):
        caption += (
            f" The JSON result has all {len(sweep.points):,} sizes; each step is from the size just below."
        )
    return options_down(Entry(_HEADINGS[sweep.over]), heads, figures, caption)


def _head(stated: Worksheet, point: Point, is_best: bool) -> Entry:
    label = f"{_setting(point):.15g}"
    if is_best:
        return Entry(label, mark="best", tone="good", chosen=True)
    if point.limits.get("max_n") == "missed":
        return Entry(label, mark=f"over {stated.budget.max_n}", tone="bad")
    return Entry(label)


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
    text = settings_by_failure_cost(sweep.by_failure_cost, sweep.points, sweep.currency)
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
    if best_point := _best(sweep):
        best = _setting(best_point), "best"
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
