"""The plan page: how many tasks to run, what that will cost, and what they can show."""

from collections.abc import Iterator, Sequence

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
    TableRow,
    Tone,
    TopBlock,
    joined,
    topic,
)
from worksheet.present.figures.entries import NOT_APPLICABLE, NOT_ESTABLISHED
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.figures.rows import FigureRow, FigureRows, marked
from worksheet.present.figures.tables import options_table
from worksheet.present.notes.alerts import alerts
from worksheet.present.notes.basis import basis_topic
from worksheet.present.notes.options import option_heads
from worksheet.present.notes.planning import (
    how_sure,
    is_it_worth_it,
    left_out_of,
    odds,
    over_the_term,
    what_the_limit_buys,
)
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import BEST_AT, expected_sum, named, names
from worksheet.present.rounding import printed_gain
from worksheet.schema.result import ArmResult, Estimate
from worksheet.schema.spend import Spend
from worksheet.schema.views import Plan, Reach
from worksheet.schema.worksheet import Worksheet

_MOST_ITEMS = 5  # of one kind; more are summed in one line


def plan_page(stated: Worksheet, plan: Plan) -> Page:
    """The whole page."""
    goal = stated.budget.effective_goal
    basis = "from a pilot" if plan.pilot else "nothing measured yet"
    sizing = [Note(display.quoted(note), optional=True) for note in plan.notes]
    if plan.columns:
        sizing.append(Note(f"{', '.join(plan.columns)}.", "Columns to record:", optional=True))
    return Page(
        kicker=joined("Evaluation plan", basis, goal and f"goal: {BEST_AT[goal]}", by=" · "),
        title=stated.title or "What will it take to decide?",
        top=_top_block(stated, plan),
        alerts=alerts(stated, plan),
        tables=[*_spend_table(stated, plan), _table(stated, plan)],
        line_charts=_chart(stated, plan),
        topics=[*topic("How the plan was sized", sizing), *basis_topic(stated, plan, None)],
        appendix=appendix(stated, plan, list(plan.comparisons.values())),
        draft=plan.draft,
        approvers=[] if plan.draft else stated.decision.approvers,
    )


def _top_block(stated: Worksheet, plan: Plan) -> TopBlock:
    if plan.request is None:
        return TopBlock("caution", plan.headline, display.quoted(plan.summary))
    tasks, noun = plan.request.tasks, task_noun(stated)
    is_enough = plan.tasks_needed is not None and tasks >= plan.tasks_needed
    is_affordable = plan.tasks_affordable is None or tasks <= plan.tasks_affordable
    tone: Tone = "caution"
    if not (is_enough and is_affordable):
        warning = plan.headline
    elif plan.worth and not plan.worth.pays:
        warning = "On these figures, it would be cheaper to choose without it."
    else:
        tone, warning = "neutral", ""
    opening = "Proposal: run" if plan.draft or warning else "Approve"
    request = f"{opening} an evaluation of {noun.count(tasks)}"
    if plan.spend and plan.spend.priced is not None:
        price = display.money(plan.spend.priced, plan.currency)
        request += joined(f", for about {price}", left_out_of(plan.spend))
    answers = {
        "How sure:": how_sure(stated, plan),
        "Is it worth it?": is_it_worth_it(stated, plan),
        "Our spending limit:": what_the_limit_buys(stated, plan),
    }
    if not warning:  # A warning already says what can go wrong.
        answers["At worst:"] = "We pay for the evaluation, and the answer stays open."
    return TopBlock(
        tone,
        f"{request}.",
        joined(warning, *_purpose(stated, plan)),
        list(_key_figures(stated, plan, plan.request)),
        [Note(text, lead) for lead, text in answers.items() if text],
    )


def _purpose(stated: Worksheet, plan: Plan) -> Iterator[str]:
    """What is tested, and the size of the purchase that hangs on it."""
    if plan.spend and (
        tested := [item.arm for item in plan.spend.items if item.kind == "running" and item.arm]
    ):
        yield f"It tests {names(tested)}."
    if plan.sized_for == "verdict" and plan.expected:
        favourite = joined(named(plan.expected), Spotlight(stated, plan, plan.expected).request(), by=", at ")
        yield f"The favourite is {favourite}."


def _key_figures(stated: Worksheet, plan: Plan, request: Reach) -> Iterator[KeyFigure]:
    """What it costs, what it is worth or else how large it is, and what it can show."""
    if plan.spend:
        yield _cost(plan.spend, plan.currency)
    if plan.worth and plan.worth.avoided is not None:
        avoided = expected_sum(plan.worth.avoided, plan.currency).removeprefix("about ")
        yield KeyFigure("Expected to save", avoided, f"{over_the_term(stated)}, before its own cost")
    else:
        yield KeyFigure(f"{task_noun(stated).heading} to run", f"{request.tasks:,}")
    if plan.sized_for == "verdict":
        wanted = f"the aim is {display.stated_percent(stated.uncertainty.power)}"
        yield KeyFigure("Chance of a clear answer", odds(request), wanted)
    elif plan.detectable_gain and plan.tasks_for_gain:
        gain = printed_gain(Estimate(value=plan.detectable_gain, low=0, high=0)).value
        wanted = f"{100 * stated.uncertainty.min_gain:.4g} is worth acting on"
        yield KeyFigure("Smallest gain it can show", f"{gain} points", wanted)


def _cost(spend: Spend, currency: str) -> KeyFigure:
    label = "Cost of the evaluation"
    if spend.priced is None:
        return KeyFigure(label, display.UNKNOWN, "an option has no price")
    aside = joined(f"for {display.plural(round(spend.attempts), 'attempt')}", left_out_of(spend), by=", ")
    if spend.fees:
        aside += f"; {display.money(spend.fees, currency)} of it is fees"
    return KeyFigure(label, display.money(spend.priced, currency), aside)


def _spend_table(stated: Worksheet, plan: Plan) -> list[PageTable]:
    """To the cent, with the total of the lines as they are printed."""
    spend = plan.spend
    if spend is None or spend.priced is None:
        return []
    lines = list(_spend_lines(stated, spend))
    total = sum(display.cents(amount) for _, amount in lines if amount is not None)
    rows = [TableRow([Entry(label), _amount(amount, plan.currency)]) for label, amount in lines]
    rows.append(TableRow([Entry("Total", left_out_of(spend)), _amount(total, plan.currency)], key=True))
    head = [Entry("What the evaluation costs"), Entry("Amount")]
    # The top block has the total, so the most crowded page can do without this table.
    return [PageTable(head, rows, is_sum=True, gist=PageTable(head, []))]


def _spend_lines(stated: Worksheet, spend: Spend) -> Iterator[tuple[str, float | None]]:
    running = [item for item in spend.items if item.kind == "running"]
    fees = [item for item in spend.items if item.kind == "fee"]
    if len(running) > _MOST_ITEMS:
        yield f"Running {len(running)} options", spend.running
    else:
        for item in running:
            label = f"Running {named(item.arm or '')}"
            if stated.arms[item.arm or ""].pilot_offer:
                label += ", at pilot prices"
            yield label, item.amount
    yield "Grading", spend.grading
    if spend.labels:
        yield f"People checking {display.plural(spend.labels, 'answer')}", spend.audit
    if len(fees) > _MOST_ITEMS:
        yield "One-off and periodic fees", spend.fees
    else:
        yield from ((f"Fee, {named(item.arm or '')}: {named(item.name)}", item.amount) for item in fees)


def _amount(amount: float | None, currency: str) -> Entry:
    if amount is None:
        return NOT_ESTABLISHED
    return Entry(display.exact_money(display.cents(amount), currency))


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
    caption = rows.caption()
    if any(option.basis != "measured" for option in rows.options):
        caption = joined(caption, "Assumed and claimed figures support no verdict.")
    return options_table(option_heads(stated, plan.arms, None), figures, caption)


def _accuracy(option: ArmResult) -> Entry:
    if option.accuracy_needed is None:
        return NOT_APPLICABLE
    if option.accuracy_needed > 1:
        return marked(Entry("out of reach"), option)
    return marked(Entry(display.percent(option.accuracy_needed, 0)), option)


def _chart(stated: Worksheet, plan: Plan) -> list[LineChart]:
    """The chance of a clear answer against the number of tasks or, failing that, the gain that they can show."""
    across, doubt, marked_at = task_noun(stated).many, stated.uncertainty, None
    if plan.request:
        marked_at = plan.request.tasks, f"{plan.request.tasks:,}"
    if len(plan.chances) > 1:
        title, curves = "Chance of a clear answer", _beside_wanted(plan.chances, doubt.power)
        # A scale that starts at zero may turn logarithmic, and one of chances must stay even.
        return [LineChart(title, across, curves, display.stated_percent, from_zero=False, marked=marked_at)]
    if len(plan.curve) > 1:
        title = "Smallest gain that can be shown, in points"
        curves = _beside_wanted(plan.curve, doubt.min_gain)
        return [LineChart(title, across, curves, lambda gain: f"{100 * gain:g}", marked=marked_at)]
    return []


def _beside_wanted(points: Sequence[tuple[float, float]], wanted: float) -> list[Curve]:
    level = [(points[0][0], wanted), (points[-1][0], wanted)]
    return [Curve("", points, main=True), Curve("wanted", level, apart=True)]
