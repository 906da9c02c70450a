"""The search page: the arrangement that was found, and the most success that each charge buys."""

from worksheet import display
from worksheet.present.content import (
    Curve,
    Entry,
    LineChart,
    Note,
    Page,
    PageTable,
    Tone,
    TopBlock,
    joined,
    topic,
)
from worksheet.present.figures.bars import bar_chart, money_ticks
from worksheet.present.figures.entries import money_entry, rate_entry
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, FigureRow, delivered_label
from worksheet.present.figures.tables import options_down
from worksheet.present.notes.alerts import finding_topics
from worksheet.present.notes.basis import limitations_note, success_rule
from worksheet.present.notes.certainty import money_at_stake
from worksheet.present.nouns import task_noun
from worksheet.schema.result import Estimate, value_of
from worksheet.schema.search import FrontierPoint, Search
from worksheet.schema.worksheet import Worksheet


def search_page(stated: Worksheet, found: Search) -> Page:
    """The whole page. `stated` is the worksheet with the arm that was found."""
    noun = task_noun(stated)
    basis = [*success_rule(stated), limitations_note(stated)]
    if found.against_single:
        basis.insert(0, Note(display.quoted(found.against_single.summary), "Best single system:"))
    return Page(
        kicker=f"Search · tested on {noun.count(found.holdout.tasks)}",
        title=stated.title or "Which arrangement serves the goal best?",
        top=_top_block(stated, found),
        alerts=finding_topics(found.findings),
        bars=bar_chart(stated, found.held_out, found.best_name) if found.improves else None,
        tables=[_frontier(stated, found)],
        line_charts=_chart(stated, found),
        topics=[
            *topic("What this rests on", basis),
            *topic(
                "Not tried", (Note(display.quoted(reason), optional=True) for reason in found.passed_over)
            ),
        ],
    )


def _top_block(stated: Worksheet, found: Search) -> TopBlock:
    verdict = found.held_out.verdict
    tone: Tone = "neutral"
    if verdict and verdict.status == "supported" and verdict.arm == found.best_name:
        tone = "good"
    if not found.improves:
        return TopBlock(tone, found.headline, notes=[Note(found.summary, "How sure:")])
    spot = Spotlight(stated, found.held_out, found.best_name)
    lede = ""
    if stated.arms[found.best_name].escalates:
        lede = f"Each {task_noun(stated).one} goes to these systems in turn, until one’s answer is accepted."
    how_sure = Note(joined(found.summary, *money_at_stake(spot)), "How sure:")
    request = "Take it to sign-off." if tone == "good" else "Do not switch to it yet."
    return TopBlock(tone, found.headline, joined(request, lede), spot.key_figures(), [how_sure])


def _frontier(stated: Worksheet, found: Search) -> PageTable:
    points, currency, task = found.frontier, found.currency, task_noun(stated)
    charges = [_charge_per_task(point) for point in points]
    need = ""
    if floor := stated.budget.min_success:
        need = f"we need {display.stated_percent(floor)}"
    columns = [
        FigureRow(Entry(delivered_label(stated), need), [rate_entry(point.delivered) for point in points]),
        FigureRow(Entry(f"Charge per {task.one}"), [money_entry(charge, currency) for charge in charges]),
    ]
    if stated.budget.failure_cost is None:
        costs = [money_entry(point.charge_per_pass, currency) for point in points]
        columns.append(FigureRow(Entry(CHARGE_PER_PASS), costs))
    else:
        costs = [money_entry(point.total_cost, currency) for point in points]
        columns.append(FigureRow(Entry(f"{ALL_IN_COST} per {task.one}"), costs))
    caption = (
        f"These passed the most for their charge on the tuning {task.many}. The figures are from the held-out "
        f"ones, with {display.stated_percent(found.confidence)} ranges."
    )
    return options_down(Entry("Arrangement"), [_head(point) for point in points], columns, caption)


def _charge_per_task(point: FrontierPoint) -> Estimate | None:
    if point.charge_per_task is None:
        return None
    return Estimate(value=point.charge_per_task)


def _head(point: FrontierPoint) -> Entry:
    if point.best:
        return Entry(point.description, mark="chosen", tone="good", chosen=True)
    return Entry(point.description)


def _chart(stated: Worksheet, found: Search) -> list[LineChart]:
    priced = [point for point in found.frontier if point.charge_per_task and point.tuning_charge_per_task]
    if len(priced) < 2:
        return []
    held_out = sorted((point.charge_per_task or 0, value_of(point.delivered)) for point in priced)
    tuning = [(point.tuning_charge_per_task or 0, point.tuning_delivered) for point in priced]
    chosen = next(((point.charge_per_task or 0, "chosen") for point in priced if point.best), None)
    chart = LineChart(
        delivered_label(stated),
        f"charge per {task_noun(stated).one}",
        [Curve("Tuning", tuning, apart=True), Curve("Held out", held_out, main=True)],
        display.stated_percent,
        from_zero=False,
        marked=chosen,
        across_label=money_ticks(found.currency),
    )
    return [chart]
