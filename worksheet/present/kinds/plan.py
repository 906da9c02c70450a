"""The plan page: how many tasks to run, what that will cost, and what they can show."""

from collections.abc import Iterator

from worksheet import display
from worksheet.present.appendix import appendix
from worksheet.present.content import (
    Curve,
    Entry,
    KeyFigure,
    LineChart,
    Note,
    Page,
    PageTable,
    TopBlock,
    joined,
    topic,
)
from worksheet.present.figures.entries import NOT_APPLICABLE
from worksheet.present.figures.rows import FigureRow, FigureRows, marked
from worksheet.present.figures.tables import options_table
from worksheet.present.notes.alerts import alerts
from worksheet.present.notes.basis import basis_topic
from worksheet.present.notes.options import option_heads
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import BEST_AT
from worksheet.present.rounding import printed_gain
from worksheet.schema.result import ArmResult, Estimate
from worksheet.schema.views import Plan, Spend
from worksheet.schema.worksheet import Worksheet


def plan_page(stated: Worksheet, plan: Plan) -> Page:
    """The whole page."""
    goal = stated.budget.effective_goal
    basis = "from a pilot" if plan.pilot else "nothing measured yet"
    columns = (
        Note(f"{', '.join(plan.columns)}.", "Columns to record:", optional=True) if plan.columns else None
    )
    return Page(
        kicker=joined("Evaluation plan", basis, goal and f"goal: {BEST_AT[goal]}", by=" · "),
        title=stated.title or "What will it take to decide?",
        top=_top_block(stated, plan),
        alerts=alerts(plan),
        tables=[_table(stated, plan)],
        line_charts=_gain_chart(stated, plan),
        topics=[
            *topic(
                "How the plan was sized",
                [*(Note(display.quoted(note), optional=True) for note in plan.notes), columns],
            ),
            *basis_topic(stated, plan, None),
        ],
        appendix=appendix(stated, plan, list(plan.comparisons.values())),
        draft=plan.draft,
        approvers=[] if plan.draft else stated.decision.approvers,
    )


def _top_block(stated: Worksheet, plan: Plan) -> TopBlock:
    tasks, noun = plan.tasks_planned or plan.tasks_needed, task_noun(stated)
    if tasks is None:
        return TopBlock("caution", plan.headline, display.quoted(plan.summary))
    is_enough = plan.tasks_needed is not None and tasks >= plan.tasks_needed
    request = f"{'Proposal: run' if plan.draft else 'Approve'} an evaluation of {noun.count(tasks)}"
    if plan.spend and plan.spend.running is not None:
        request += f", for about {_spend(plan.spend, plan.currency).text}"
    lede = "" if is_enough else plan.headline
    notes = [Note(_needs(stated, plan), "How sure:")]
    return TopBlock(
        "neutral" if is_enough else "caution", f"{request}.", lede, list(_key_figures(stated, plan)), notes
    )


def _needs(stated: Worksheet, plan: Plan) -> str:
    """What each aim takes, and how often that many tasks would achieve it."""
    doubt, noun = stated.uncertainty, task_noun(stated)
    floor = display.stated_percent(stated.budget.min_success or 0)
    needs = {
        f"show a gain of {100 * doubt.min_gain:.4g} points": plan.tasks_for_gain,
        f"show that {floor} pass": plan.tasks_for_success,
    }
    said = []
    if aims := [f"{noun.count(tasks)} to {aim}" for aim, tasks in needs.items() if tasks]:
        said.append(f"it takes {' and '.join(aims)}, {display.stated_percent(doubt.power)} of the time.")
    if stated.budget.min_success and not plan.tasks_for_success:
        said.append(f"No option is expected to clear {floor} by a margin that can be shown.")
    return joined(*said)


def _key_figures(stated: Worksheet, plan: Plan) -> Iterator[KeyFigure]:
    tasks = plan.tasks_planned or plan.tasks_needed
    if tasks is None:
        return
    attempts = f"{display.plural(round(plan.spend.attempts), 'attempt')} in all" if plan.spend else ""
    yield KeyFigure(f"{task_noun(stated).heading} to run", f"{tasks:,}", attempts)
    if plan.spend:
        yield _spend(plan.spend, plan.currency)
    if plan.detectable_gain and plan.tasks_for_gain:
        gain = printed_gain(Estimate(value=plan.detectable_gain, low=0, high=0)).value
        wanted = f"{100 * stated.uncertainty.min_gain:.4g} is worth acting on"
        yield KeyFigure("Smallest gain it can show", f"{gain} points", wanted)


def _spend(spend: Spend, currency: str) -> KeyFigure:
    label = "Cost of the evaluation"
    if spend.running is None:
        return KeyFigure(label, display.UNKNOWN, "an option has no price")
    running = display.money(spend.running, currency)
    if spend.total is None:
        return KeyFigure(label, running, "before grading")
    return KeyFigure(label, display.money(spend.total, currency), f"{running} to run, and the rest to grade")


def _table(stated: Worksheet, plan: Plan) -> PageTable:
    rows = FigureRows.of(stated, plan)
    figures = [
        rows.delivered(),
        *rows.pool_rates(),
        FigureRow(Entry("Selector accuracy needed"), [_accuracy(option) for option in rows.options]),
        rows.charge_per_pass(),
        *rows.all_in(),
        rows.time(),
    ]
    is_unmeasured = any(option.basis != "measured" for option in rows.options)
    caption = joined(
        rows.caption(), "Assumed and claimed figures support no verdict." if is_unmeasured else None
    )
    return options_table(option_heads(stated, plan.arms, None), figures, caption)


def _accuracy(option: ArmResult) -> Entry:
    if option.accuracy_needed is None:
        return NOT_APPLICABLE
    if option.accuracy_needed > 1:
        return marked(Entry("out of reach"), option)
    return marked(Entry(display.percent(option.accuracy_needed, 0)), option)


def _gain_chart(stated: Worksheet, plan: Plan) -> list[LineChart]:
    if len(plan.curve) < 2:
        return []
    wanted = stated.uncertainty.min_gain
    ends = [(plan.curve[0][0], wanted), (plan.curve[-1][0], wanted)]
    tasks = plan.tasks_planned or plan.tasks_needed
    chart = LineChart(
        title="Smallest gain that can be shown, in points",
        across=task_noun(stated).many,
        curves=[Curve("", plan.curve, main=True), Curve("wanted", ends, apart=True)],
        tick_label=lambda gain: f"{100 * gain:g}",
        marked=(tasks, f"{tasks:,}") if tasks else None,
    )
    return [chart]
