"""The plan page: how many tasks to run, what they can show and what they will cost."""

from collections.abc import Iterator

from worksheet import display
from worksheet.present import changes, measures, notes
from worksheet.present.arm_wording import arm_heads, arm_notes, conditions_note
from worksheet.present.cells import NOT_APPLICABLE
from worksheet.present.charts import success_chart
from worksheet.present.content import (
    Banner,
    Cell,
    Chart,
    Detail,
    Fit,
    Note,
    Page,
    Table,
    joined,
    quoted,
    section,
)
from worksheet.present.drawing import GREEN, INK, MUTED, Box, Plot, linear_axis, spread_axis
from worksheet.present.phrases import BEST_AT
from worksheet.present.signoff import about
from worksheet.present.tables import MOST_ACROSS, Measure, table
from worksheet.schema.result import ArmResult
from worksheet.schema.views import Plan
from worksheet.schema.worksheet import Worksheet


def plan_page(stated: Worksheet, plan: Plan, fit: Fit) -> Page:
    height = fit.chart_height
    charts = [*_gain_chart(stated, plan, height), *success_chart(plan.arms, stated.budget, None, height)]
    goal = stated.budget.effective_goal
    too_few = plan.tasks_planned is not None and plan.tasks_planned < (plan.tasks_needed or 0)
    basis = "from a pilot" if plan.pilot else "nothing measured yet"
    arms = [*arm_notes(stated, plan, None, fit.detail), *conditions_note(stated, fit.detail)]
    size = [*_size(stated, plan), _spend(plan)]
    readings = [about(name, arm.diagnosis) for name, arm in plan.arms.items()]
    level = f"{display.stated_percent(plan.confidence)} confidence"
    return Page(
        kicker=joined("Evaluation plan", basis, level, goal and f"goal: {BEST_AT[goal]}", by=" · "),
        title=stated.title or "What will it take to decide?",
        banner=Banner("caution" if too_few else "neutral", plan.headline, quoted(plan.summary)),
        table=_table(stated, plan, fit),
        charts=charts,
        sections=[
            *changes.opening_sections(plan, fit),
            *section("Size and cost of the evaluation", size if fit.detail > Detail.LEAST else []),
            *section(
                "What the plan rests on",
                [*map(quoted, plan.notes), *readings] if fit.detail >= Detail.SHORT else [],
            ),
            *notes.task_section(stated),
            *section("How each arm works", arms),
            *notes.evidence_section(stated, plan, fit.detail),
            *section(
                "What to record",
                [f"{', '.join(plan.columns)}."] if plan.columns and fit.detail == Detail.ALL else [],
            ),
            *changes.closing_sections(plan, fit),
        ],
        draft=plan.draft,
        approvers=[] if plan.draft else stated.decision.approvers,
    )


def _table(stated: Worksheet, plan: Plan, fit: Fit) -> Table:
    arms, budget = list(plan.arms.values()), stated.budget
    needed = Cell("Selector accuracy needed", "at picking a pass")
    figures = [
        measures.delivered(arms, budget),
        measures.charge_per_pass(arms, budget),
        *measures.total_cost(arms, budget),
        Measure(needed, needed, [_accuracy(arm) for arm in arms], 70),
        measures.time(arms, budget),
        *measures.diagnostics(arms),
    ]
    caption = joined(
        measures.caption(plan.confidence, arms, across=len(arms) <= MOST_ACROSS),
        measures.derivation(arms),
        "Assumed and claimed figures are expectations, and support no verdict."
        if any(arm.basis != "measured" for arm in arms)
        else None,
    )
    return table(arm_heads(stated, plan, None), figures, fit, caption)


def _accuracy(arm: ArmResult) -> Cell:
    if arm.accuracy_needed is None:
        return NOT_APPLICABLE
    return measures.marked(
        Cell("out of reach" if arm.accuracy_needed > 1 else display.percent(arm.accuracy_needed, 0)), arm
    )


def _size(stated: Worksheet, plan: Plan) -> Iterator[Note]:
    doubt, least = stated.uncertainty, stated.budget.min_success
    # With no other count beside it, the banner has said this.
    if plan.tasks_for_gain and (plan.tasks_for_success or plan.tasks_planned):
        text = f"detect a gain of {100 * doubt.min_gain:g} points, {display.stated_percent(doubt.power)} of the time."
        yield Note(text, display.plural(plan.tasks_for_gain, "task"))
    if plan.tasks_for_success and least is not None:
        text = f"show that the {display.stated_percent(least)} success limit is met, if it is as expected."
        yield Note(text, display.plural(plan.tasks_for_success, "task"))
    if plan.tasks_planned and plan.detectable_gain is not None:
        text = f"detect a gain of {display.points(plan.detectable_gain)} points or more."
        yield Note(text, f"The {display.plural(plan.tasks_planned, 'planned task')}")


def _spend(plan: Plan) -> Note | None:
    spend = plan.spend
    if spend is None:
        return None
    running, grading, total = (
        display.UNKNOWN if amount is None else display.money(amount, plan.currency)
        for amount in (spend.running, spend.grading, spend.total)
    )
    size = f"{display.plural(spend.tasks, 'task')} and {display.plural(round(spend.attempts), 'attempt')}"
    whole = "" if spend.total is None else f" {total} in all."
    return Note(f"running {running}; grading {grading}.{whole}", f"Expected spend on {size}:")


def _gain_chart(stated: Worksheet, plan: Plan, height: float) -> list[Chart]:
    if len(plan.curve) < 2:
        return []
    wanted = stated.uncertainty.min_gain
    marks = [
        (f"{word}: {tasks:,}", (tasks, gain), colour)
        for word, tasks, gain, colour in (
            ("needed", plan.tasks_for_gain, wanted, GREEN),
            ("planned", plan.tasks_planned, plan.detectable_gain, INK),
        )
        if tasks and gain is not None
    ]
    points = [*plan.curve, *(point for _, point, _ in marks)]
    across = spread_axis([tasks for tasks, _ in points], display.compact, 1)
    up = linear_axis(0, max(wanted, *(gain for _, gain in points)), lambda gain: f"{100 * gain:g}")
    plot = Plot(height, across, up)
    plot.grid("tasks")
    plot.series([(across.low, wanted), (across.high, wanted)], GREEN, 0.6, "2 1.5")
    plot.series(plan.curve, INK)
    plot.marks += [Box(x - 3, y - 2, x + 3, y + 2) for x, y in (plot.at(*point) for point in plan.curve)]
    for _, point, colour in marks:
        plot.dot(plot.at(*point), colour)
        plot.keep_clear(plot.at(*point))
    for text, point, colour in marks:
        plot.label(text, plot.at(*point), colour, bold=True)
    plot.label("worth acting on", plot.at(across.low, wanted), MUTED)
    return [
        plot.chart(
            "Smallest gain that can be detected, in points", "The detectable gain falls as tasks are added."
        )
    ]
