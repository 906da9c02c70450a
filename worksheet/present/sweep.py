"""The sweep page: one arm at each number of candidates."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from worksheet import display
from worksheet.present import measures, notes
from worksheet.present.cells import NOT_APPLICABLE, gain_cell, total_cell
from worksheet.present.charts import money_label, rate_axis, span
from worksheet.present.content import (
    Banner,
    Cell,
    Chart,
    Detail,
    Fit,
    Page,
    Table,
    joined,
    quoted,
    section,
)
from worksheet.present.drawing import (
    GREEN,
    INK,
    MUTED,
    PALE_GREEN,
    SLATE,
    Axis,
    Plot,
    linear_axis,
    spread_axis,
)
from worksheet.present.tables import Measure, arms_down
from worksheet.schema.result import Estimate
from worksheet.schema.views import Point, Sweep
from worksheet.schema.worksheet import Budget

_ROUND_NUMBERS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 200, 256, 500, 1000)
_ACROSS = "candidates per task, n"


def sweep_page(sweep: Sweep, fit: Fit) -> Page:
    shown = thinned(sweep, (6, 8, 10, 10, 12)[fit.detail])
    tasks = max(point.tasks for point in sweep.points)
    best = sweep.best_n and f"Best on these tasks: {display.plural(sweep.best_n, 'candidate')}."
    # A long sweep has a span for most sizes, so only a short one lists them all.
    listed = fit.detail if len(sweep.by_failure_cost) <= 12 else Detail.LEAST
    cheapest = notes.failure_cost_note(sweep.by_failure_cost, sweep.points, sweep.currency, listed)
    return Page(
        kicker=f"Sweep of n, the candidate answers made for each task · {display.plural(tasks, 'task')}",
        title=f"{display.clipped(sweep.arm, 120)}: what do more candidates buy?",
        banner=Banner(
            "neutral", best or "No number of candidates can be recommended.", quoted(sweep.summary)
        ),
        table=_table(sweep, shown, fit),
        charts=_charts(sweep, fit.chart_height),
        sections=[
            *notes.finding_sections(sweep.findings, fit.detail),
            *section("Reading the curve", [cheapest, _derivation(sweep)]),
        ],
    )


def thinned(sweep: Sweep, most: int) -> list[Point]:
    """The ends, the best, and round numbers spread between them."""
    if len(sweep.points) <= most:
        return sweep.points
    sizes = [point.n for point in sweep.points]
    keep = {sizes[0], sizes[-1], sweep.best_n}
    pool = [n for n in _ROUND_NUMBERS if n in sizes and n not in keep]
    room = min(most - 3, len(pool))
    keep |= {pool[at * len(pool) // room] for at in range(room)}
    return [point for point in sweep.points if point.n in keep]


def _table(sweep: Sweep, points: Sequence[Point], fit: Fit) -> Table:
    budget = Budget(currency=sweep.currency)
    total = Cell("Total cost per task", "with failures")
    totals = [
        total_cell(point.total_cost, sweep.currency) if point.total_cost else NOT_APPLICABLE
        for point in points
    ]
    gains = [gain_cell(point.gain, 1) if point.gain else NOT_APPLICABLE for point in points]
    extras = [_extra_pass(point, sweep.currency) for point in points]
    gain, extra = Cell("The step’s gain", "points"), Cell("Charge per extra pass")
    figures = [
        measures.delivered(points, budget),
        measures.charge_per_pass(points, budget),
        Measure(total, total, totals, 90),
        Measure(gain, gain, gains, 50),
        Measure(extra, extra, extras, 70),
        measures.time(points, budget),
        *(measure for measure in measures.diagnostics(points) if measure.detail == Detail.LEAST),
    ]
    heads = [Cell(f"n={point.n}", chosen=point.n == sweep.best_n) for point in points]
    heads = [replace(head, mark="best") if head.chosen else head for head in heads]
    caption = joined(
        measures.caption(sweep.confidence, points, across=False),
        "Not all sizes are listed; each step is from the size before, listed or not."
        if len(points) < len(sweep.points)
        else None,
    )
    return arms_down(Cell("Candidates"), heads, figures, fit, caption)


def _extra_pass(point: Point, currency: str) -> Cell:
    if point.gain is None:
        return NOT_APPLICABLE
    if point.step_too_small:
        return Cell("–", "gain too small")
    return measures.extra_pass_cell(point.gain, point.charge_per_extra_pass, currency)


def _derivation(sweep: Sweep) -> str:
    return joined(
        "Each n is averaged from the recorded attempts, not run on its own."
        if any(point.derived for point in sweep.points)
        else None,
        measures.DERIVED_TIME
        if any(point.seconds.derived and point.seconds.p95 for point in sweep.points)
        else None,
        "A sample of draws stands in for some, within 0.3 points."
        if any(point.sampled for point in sweep.points)
        else None,
        next((quoted(point.charge_unknown) for point in sweep.points if point.charge_unknown), None),
    )


def _curve(sweep: Sweep, figure: Callable[[Point], Estimate | None]) -> list[tuple[float, float]]:
    return [(point.n, known.value) for point in sweep.points if (known := span(figure(point)))]


def _charts(sweep: Sweep, height: float) -> list[Chart]:
    across = spread_axis([point.n for point in sweep.points], display.compact, 1)
    if not across.log:
        across = linear_axis(sweep.points[0].n, sweep.points[-1].n, display.compact, 1)
    if across.low < 1 < across.high:
        across = replace(across, low=1, ticks=sorted({1, *(tick for tick in across.ticks if tick > 1)}))
    money = money_label(sweep.currency)
    steps = _curve(sweep, lambda point: point.charge_per_extra_pass)
    extras = [(n, charge) for n, charge in steps if charge > 0]
    derived = " (derived)" * any(point.seconds.derived for point in sweep.points)
    curves = (
        ("Charge per passing answer", _curve(sweep, lambda point: point.charge_per_pass), money),
        ("Charge per extra pass, step by step", extras, money),
        (
            f"Time for 95% of tasks{derived}",
            _curve(sweep, lambda point: Estimate(value=point.seconds.p95)),
            lambda seconds: f"{display.compact(seconds)} s",
        ),
    )
    charts = _rates_chart(sweep, across, height)
    for title, curve, label in curves:
        if curve:
            plot = Plot(height, across, spread_axis([value for _, value in curve], label))
            plot.grid(_ACROSS)
            plot.series(curve, INK)
            _mark_best(plot, sweep, curve)
            charts.append(plot.chart(title + " (log scale)" * plot.up.log, f"{title}, against n."))
    return charts


def _rates_chart(sweep: Sweep, across: Axis, height: float) -> list[Chart]:
    delivered = _curve(sweep, lambda point: point.delivered)
    lines = [
        ("oracle", _curve(sweep, lambda point: point.oracle), SLATE, 1.0, "3 1.5"),
        ("Pass@1", _curve(sweep, lambda point: point.pass_at_1), MUTED, 1.0, "1 1.5"),
        ("delivered", delivered, GREEN, 1.6, ""),
    ]
    ranges = [(point.n, known) for point in sweep.points if (known := span(point.delivered))]
    band = [(n, known.low) for n, known in ranges] + [(n, known.high) for n, known in reversed(ranges)]
    rates = [rate for _, curve, *_ in lines for _, rate in curve] + [rate for _, rate in band]
    if not rates:
        return []
    plot = Plot(height, across, rate_axis(rates), 40)
    if band:
        outline = " ".join(f"{x:.1f},{y:.1f}" for x, y in (plot.at(*point) for point in band))
        plot.add("polygon", points=outline, fill=PALE_GREEN)
    plot.grid(_ACROSS)
    for _, curve, colour, width, dash in lines:
        plot.series(curve, colour, width, dash)
    _mark_best(plot, sweep, delivered)
    plot.end_labels([(name, plot.at(*curve[-1]), colour) for name, curve, colour, *_ in lines if curve])
    return [
        plot.chart("Tasks that pass (band: the delivered range)", "Delivered, oracle and Pass@1 against n.")
    ]


def _mark_best(plot: Plot, sweep: Sweep, curve: Sequence[tuple[float, float]]) -> None:
    for point in curve:
        if point[0] == sweep.best_n:
            plot.dot(plot.at(*point), GREEN)
