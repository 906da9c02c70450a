"""The offers page: the best offer first, then every option on one scale."""

from collections.abc import Iterator

from worksheet import display
from worksheet.decision.budget import falls_short, meets_every_limit
from worksheet.decision.goals import badness
from worksheet.present.appendix import appendix
from worksheet.present.content import (
    Appendix,
    Curve,
    Entry,
    LineChart,
    Note,
    Page,
    PageTable,
    TableRow,
    Tone,
    TopBlock,
    joined,
)
from worksheet.present.figures.bars import bar_chart, money_ticks
from worksheet.present.figures.bills import bill_table
from worksheet.present.figures.entries import NOT_APPLICABLE
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.figures.prices import price_rows
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, FigureRow, FigureRows, marked
from worksheet.present.figures.tables import options_table
from worksheet.present.notes.alerts import alerts, scope_notes
from worksheet.present.notes.basis import basis_topic
from worksheet.present.notes.certainty import close_call, money_at_stake
from worksheet.present.notes.options import option_heads
from worksheet.present.notes.turning_points import turning_points
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import BEST_AT, named, names, volume_words
from worksheet.records import replace
from worksheet.schema.result import ArmResult
from worksheet.schema.views import Ranking
from worksheet.schema.worksheet import Goal, Worksheet

# Nobody signs this page, and it shows no choice.
OF_SIGNING = ("incomplete", "oracle-choice", "unsupported-choice")
_MOST_SPANS = 24


def offers_page(stated: Worksheet, ranking: Ranking) -> Page:
    """The whole page."""
    options = dict(sorted(ranking.arms.items(), key=lambda item: _order(item[1], ranking.goal)))
    best = best_offer(ranking)
    others = {name: option for name, option in options.items() if name != best}
    spot, tables, changes = None, [_table(stated, options, best)], []
    if best:
        spot = Spotlight(stated, ranking, best)
        tables += bill_table(stated, best, options[best])
        changes = turning_points(spot, ranking.cheapest)
    return Page(
        kicker=f"Offers compared · goal: {BEST_AT[ranking.goal]}",
        title=stated.title or "Which offer should we take?",
        top=_top_block(stated, ranking, spot),
        alerts=alerts(stated, ranking, without=OF_SIGNING),
        bars=bar_chart(stated, ranking, best),
        tables=tables,
        line_charts=_volume_chart(stated, ranking, best),
        topics=[*changes, *basis_topic(stated, ranking, best)],
        appendix=_appendix(stated, ranking, others),
    )


def best_offer(ranking: Ranking) -> str | None:
    """The option that the page is about."""
    first = [name for name, option in ranking.arms.items() if option.rank == 1]
    return min(first, key=lambda name: _order(ranking.arms[name], ranking.goal), default=None)


def _order(option: ArmResult, goal: Goal) -> tuple[bool, int, float]:
    return option.rank is None, option.rank or 0, badness(option, goal)[0]


def _top_block(stated: Worksheet, ranking: Ranking, spot: Spotlight | None) -> TopBlock:
    scope = list(scope_notes(stated, ranking))
    if spot is None:
        return TopBlock("caution", ranking.headline, display.quoted(ranking.summary), notes=scope)
    level = [name for name, option in ranking.arms.items() if option.rank == 1 and name != spot.name]
    notes = [Note(joined(*_how_sure(spot, level)), "How sure:"), *scope]
    if falls_short(spot.option, stated.budget):
        return TopBlock("bad", ranking.headline, spot.delivery(), spot.key_figures(), notes)
    is_sure = not level and spot.option.basis == "measured" and meets_every_limit(spot.option)
    headline = f"Best offer: {joined(named(spot.name), spot.request(), by=', at ')}."
    tone: Tone = "good" if is_sure else "caution"
    request = "Take it to sign-off." if spot.option.basis == "measured" else "Test it before sign-off."
    return TopBlock(tone, headline, joined(request, spot.delivery()), spot.key_figures(), notes)


def _how_sure(spot: Spotlight, level: list[str]) -> Iterator[str]:
    others = {name: option for name, option in spot.result.arms.items() if name != spot.name}
    behind = [name for name, option in others.items() if option.rank and option.basis == "measured"]
    if spot.option.basis != "measured":
        yield f"its figures are {spot.option.basis}, not measured."
    elif level:
        yield close_call(spot, level)
    elif behind:
        yield f"it is clearly ahead of {names(behind)}."
    else:
        yield "no other measured option can be ranked."
    yield from money_at_stake(spot)
    budget = spot.stated.budget
    if falls_short(spot.option, budget):
        ranked = sorted((option.rank, name) for name, option in others.items() if option.rank)
        if within := [name for _, name in ranked if not falls_short(others[name], budget)]:
            yield f"The best that misses no limit is {named(within[0])}."
    elif spot.option.basis == "measured" and not meets_every_limit(spot.option):
        yield "It may miss a limit."
    if spot.option.limits.get("do_nothing") == "unclear":
        yield "It may cost more than doing nothing."
    if unranked := [name for name, option in others.items() if option.deployable and not option.rank]:
        yield f"{names(unranked)} cannot be ranked."


def _table(stated: Worksheet, options: dict[str, ArmResult], best: str | None) -> PageTable:
    rows = FigureRows(stated, list(options.values()))
    to_tie = FigureRow(Entry("To tie the best"), [_to_tie(option) for option in options.values()])
    figures = [*rows.main(price_rows(stated, list(options))), to_tie]
    ranks = [option.rank for option in options.values()]
    heads = [
        replace(head, aside=joined(_place(rank, ranks), head.aside, by=", "))
        for head, rank in zip(option_heads(stated, options, best), ranks, strict=True)
    ]
    return options_table(heads, figures, rows.caption())


def _place(rank: int | None, ranks: list[int | None]) -> str | None:
    """Options that the evidence cannot separate share a rank."""
    if rank is None:
        return None
    if ranks.count(rank) > 1:
        return f"joint no. {rank}"
    return f"no. {rank}"


def _to_tie(option: ArmResult) -> Entry:
    if option.to_tie is None:
        return NOT_APPLICABLE
    factor, rate = option.to_tie.price_factor, option.to_tie.pass_rate
    ways = []
    if factor is not None and factor > 0:
        sign = "−" if factor <= 1 else "+"
        ways.append(f"price {sign}{display.percent(abs(1 - factor), 0)}")
    if rate is not None:
        ways.append(f"{display.percent(rate, 0)} passing")
    if not ways:
        return marked(Entry("out of reach"), option)
    if len(ways) == 1:
        return marked(Entry(ways[0]), option)
    return marked(Entry(ways[0], f"or {ways[1]}"), option)


def _volume_chart(stated: Worksheet, ranking: Ranking, best: str | None) -> list[LineChart]:
    """Drawn only where the volume can change which option is best."""
    curves = {name: points for name, points in ranking.curves.items() if points}
    if not curves or len(ranking.cheapest) < 2:
        return []
    # A fixed fee spread over a handful of tasks would flatten everything else.
    ceiling = 20 * max(min(charge for _, charge in points) for points in curves.values())
    figure = CHARGE_PER_PASS
    if ranking.goal == "lowest-total-cost":
        figure = f"{ALL_IN_COST} per {task_noun(stated).one}"
    chart = LineChart(
        title=f"{figure}, by volume",
        across=f"{task_noun(stated).many} {volume_words(stated)}",
        curves=[
            Curve(name, [point for point in points if point[0] and point[1] <= ceiling], main=name == best)
            for name, points in curves.items()
        ],
        tick_label=money_ticks(ranking.currency),
    )
    if ranking.volume:
        chart = replace(chart, marked=(ranking.volume, "ours"))
    return [chart]


def _appendix(stated: Worksheet, ranking: Ranking, others: dict[str, ArmResult]) -> Appendix:
    common = appendix(stated, ranking.model_copy(update={"verdict": None}), ranking.head_to_head)
    bills = [table for name, option in others.items() for table in bill_table(stated, name, option)]
    return Appendix([*bills, *_volume_table(stated, ranking), *common.tables], common.topics)


def _volume_table(stated: Worksheet, ranking: Ranking) -> list[PageTable]:
    spans = ranking.cheapest
    if len(spans) < 2:
        return []
    rows = []
    for span in spans[:_MOST_SPANS]:
        end = "any" if span.to is None else f"{span.to:,.0f}"
        rows.append(TableRow([Entry(span.arm), Entry(f"{span.start:,.0f}"), Entry(end)]))
    start = f"From {task_noun(stated).many} {volume_words(stated)}"
    caption = ""
    if len(spans) > _MOST_SPANS:
        caption = f"The JSON result lists all {len(spans):,} ranges."
    return [PageTable([Entry("Best by volume"), Entry(start), Entry("To")], rows, caption)]
