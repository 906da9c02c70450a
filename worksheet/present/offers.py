"""The offers page: every arm on one scale, and the volumes at which the cheapest changes."""

from collections.abc import Iterator

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present import measures, notes
from worksheet.present.arm_wording import in_brief
from worksheet.present.cells import NOT_APPLICABLE, rough_money
from worksheet.present.charts import chart_height, money_label, success_chart
from worksheet.present.content import (
    SMALLEST_TYPE,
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
from worksheet.present.drawing import GREEN, INK, MUTED, SLATE, Plot, spread_axis
from worksheet.present.signoff import task_count
from worksheet.present.tables import ARM, Measure, arms_down
from worksheet.present.typeface import labels_for, width_of
from worksheet.schema.offer import Line, Offer
from worksheet.schema.result import ArmResult, BillItem, Comparison
from worksheet.schema.views import Ranking
from worksheet.schema.worksheet import Worksheet

_STROKES = [
    (colour, dash) for dash in ("", "4 1.5", "1 1.5", "5 1.5 1 1.5") for colour in (INK, SLATE, "#a8700f")
]
# Nobody signs this page, and it shows no choice.
_OF_SIGNING = ("incomplete", "oracle-choice", "unsupported-choice")


def offers_page(stated: Worksheet, ranking: Ranking, fit: Fit) -> Page:
    arms = dict(sorted(ranking.arms.items(), key=lambda item: _order(item[1])))
    first = [name for name, arm in arms.items() if arm.rank == 1]
    best = first[0] if len(first) == 1 else None
    height = chart_height(fit.chart_height, len(arms))
    charts = [*_volume_chart(ranking, best, height), *success_chart(arms, stated.budget, best, height)]
    volume = f"{display.plural(ranking.volume, 'task')} a month" if ranking.volume else None
    sure = best and arms[best].basis == "measured" and "missed" not in arms[best].limits.values()
    findings = [found for found in ranking.findings if found.code not in _OF_SIGNING]
    return Page(
        kicker=joined("Offers compared", volume, f"evidence: {task_count(ranking)}", by=" · "),
        title=stated.title or "Which offer should we take?",
        banner=Banner("good" if sure else "caution", ranking.headline, quoted(ranking.summary)),
        table=_table(stated, ranking, arms, best if sure else None, fit),
        charts=charts,
        sections=[
            *notes.finding_sections(findings, fit.detail),
            *section(
                "Where the answer changes",
                [_by_volume(ranking, fit.detail), notes.arms_by_failure_cost(ranking, fit.detail)],
            ),
            *section("The month’s bills, line by line", _bills(stated, arms, fit.detail)),
            *notes.task_section(stated),
            *notes.evidence_section(stated, ranking, fit.detail),
        ],
    )


def _order(arm: ArmResult) -> tuple[bool, int, float]:
    return arm.rank is None, arm.rank or 0, (arm.charge_per_pass and arm.charge_per_pass.value) or 0


def _table(
    stated: Worksheet, ranking: Ranking, by_rank: dict[str, ArmResult], best: str | None, fit: Fit
) -> Table:
    arms, budget = list(by_rank.values()), stated.budget
    duels = {duel.arm: duel for duel in ranking.head_to_head}
    rival = next((duel.against for duel in ranking.head_to_head), "")

    def column(label: Cell, cells: list[Cell], priority: int) -> Measure:
        return Measure(label, label, cells, priority)

    def bill(arm: ArmResult) -> Cell:
        known = arm.monthly_bill
        return Cell(UNKNOWN if known is None else rough_money(known, ranking.currency))

    positions = [Cell(f"{arm.mean_position:.1f}") if arm.mean_position else NOT_APPLICABLE for arm in arms]
    figures = [
        measures.charge_per_pass(arms, budget),
        measures.delivered(arms, budget),
        *(
            [column(Cell("Monthly bill", "rounded"), measures.of_deployable(arms, bill), 90)]
            if ranking.volume
            else []
        ),
        column(Cell("To tie the cheapest"), [_to_tie(arm) for arm in arms], 80),
        column(Cell("Won–tied–lost"), [_duel(duels.get(name)) for name in by_rank], 60),
        column(Cell("Mean place", "by task type"), positions, 10),
    ]
    heads = [_head(name, stated, arm, by_rank, name == best) for name, arm in by_rank.items()]
    caption = joined(
        measures.caption(ranking.confidence, arms, across=True),
        measures.DERIVED_ARM * any(arm.derived for arm in arms),
        "An arm is beaten by one that passes no less and costs no more."
        if any(arm.dominated_by for arm in arms)
        else None,
        "Arms that the evidence cannot separate share a rank (=)."
        if any("=" in head.text[:3] for head in heads)
        else None,
        rival and f"Won–tied–lost counts tasks against {rival}; Elo is that gap as a chess rating.",
    )
    return arms_down(Cell("Rank and arm", ARM.aside), heads, figures, fit, caption)


def _head(name: str, stated: Worksheet, arm: ArmResult, arms: dict[str, ArmResult], best: bool) -> Cell:
    tied = sum(other.rank == arm.rank for other in arms.values()) > 1
    rank = f"{arm.rank}{'=' if tied else '.'}" if arm.rank else None
    beaten = arm.dominated_by and f"beaten by {display.clipped(arm.dominated_by, 20)}"
    offer = stated.offers.get(stated.arms[name].offer or "")
    how = joined(in_brief(stated.arms[name], arm) if arm.n > 1 else None, "derived" * arm.derived, by=", ")
    gloss = joined(how, _terms(offer), by="; ")
    return Cell(
        joined(rank, name),
        gloss,
        (beaten or "") if arm.deployable else "diagnostic only",
        best,
        not arm.deployable,
    )


def _terms(offer: Offer | None) -> str:
    if offer is None:
        return "recorded cost"
    units = ["tokens"] * bool(offer.tokens) + [_unit(line) for line in offer.lines]
    return ", ".join(dict.fromkeys(units + ["minimum"] * bool(offer.minimum)))


def _unit(line: Line) -> str:
    if line.each == "month":
        return "monthly fee"
    return "metered" if line.meter else f"per {'billable ' * bool(line.where)}{line.each}"


def _to_tie(arm: ArmResult) -> Cell:
    if arm.to_tie is None:
        return NOT_APPLICABLE
    factor, rate = arm.to_tie.price_factor, arm.to_tie.pass_rate
    passing = "" if rate is None else f"or {display.percent(rate)} passing"
    if factor is None or factor <= 0:
        return measures.marked(Cell("no price would" if passing else "out of reach", passing), arm)
    change = f"−{display.percent(1 - factor, 0)}" if factor <= 1 else f"+{display.percent(factor - 1, 0)}"
    return measures.marked(Cell(f"price {change}", passing), arm)


def _duel(duel: Comparison | None) -> Cell:
    if duel is None:
        return NOT_APPLICABLE
    elo = "" if duel.elo is None else f"{'+' * (duel.elo >= 0.5)}{display.fixed(duel.elo, 0)} Elo"
    return Cell(f"{duel.wins:,}–{duel.ties:,}–{duel.losses:,}", elo)


def _by_volume(ranking: Ranking, detail: Detail) -> Note | None:
    spans = ranking.cheapest
    lead = "Cheapest per pass" + ", batch quotes aside" * any(
        arm.rank and name not in ranking.curves for name, arm in ranking.arms.items()
    )
    if len(spans) < 2:
        return Note(f"{spans[0].arm}, at every volume.", f"{lead}:") if spans else None
    parts = [
        f"{span.arm} from {span.start:,.0f}" + ("" if span.to is None else f" to {span.to:,.0f}")
        for span in spans
    ]
    shown = notes.most(detail)
    if len(parts) > shown + 2:
        parts[shown:-1] = [f"{len(parts) - shown - 1:,} more changes"]
    return Note(f"{'; '.join(parts)}.", f"{lead}, by tasks a month:")


def _bills(stated: Worksheet, arms: dict[str, ArmResult], detail: Detail) -> Iterator[Note | str]:
    billed = {name: arm for name, arm in arms.items() if arm.bill}
    shown = (0, 1, 2, 4, len(billed))[detail]
    for name, arm in list(billed.items())[:shown]:
        offer = stated.offers.get(stated.arms[name].offer or "")
        theirs = (offer and offer.currency) or stated.budget.currency
        items = "; ".join(
            _item(item, theirs, stated.budget.currency) for item in arm.bill if item.quantity or item.amount
        )
        if gap := display.rounding_gap(arm.monthly_bill or 0, (item.amount for item in arm.bill)):
            items += f"; rounding: {display.exact_money(gap, stated.budget.currency)}"
        source = f" Prices: {offer.source}" if offer and offer.source and detail >= Detail.MAIN else ""
        total = display.exact_money(arm.monthly_bill or 0, stated.budget.currency)
        items += f". In all, {total}" * (len(arm.bill) > 1)
        basis = "" if arm.basis == "measured" else f" ({arm.basis})"
        yield Note(f"{items or 'nothing'}.{source}", f"{name}{basis} —")
    if shown < len(billed):
        yield f"The {'other ' * bool(shown)}bills are itemised in the attached result."


def _item(item: BillItem, theirs: str, ours: str) -> str:
    name, amount = (
        item.name + " (our own)" * item.internal,
        display.exact_money(display.cents(item.amount), ours),
    )
    if item.price == item.per == item.exchange == 1 and item.billed == item.quantity:
        return f"{name}: {amount}"
    per = "" if item.per == 1 else f" per {_units(item.per)}"
    exchange = "" if item.exchange == 1 else f" × {item.exchange:.10g}"
    price = f"{_units(item.billed)} × {display.stated_money(item.price, theirs)}{per}{exchange}"
    return f"{name}: {price} = {amount}"


def _units(count: float) -> str:
    return "1M" if count == 1e6 else display.fixed(count, 2 if count >= 100 else 6).rstrip("0").rstrip(".")


def _volume_chart(ranking: Ranking, best: str | None, height: float) -> list[Chart]:
    curves = {name: curve for name, curve in ranking.curves.items() if curve}
    if not curves:
        return []
    volumes = [volume for curve in curves.values() for volume, _ in curve if volume > 0]
    charges = [charge for curve in curves.values() for _, charge in curve]
    # A fixed fee spread over a handful of tasks would flatten everything else.
    ceiling = 20 * max(min(charge for _, charge in curve) for curve in curves.values())
    up = spread_axis([min(charge, ceiling) for charge in charges], money_label(ranking.currency))
    labels = {
        name: joined(label, f"({basis})" * (basis != "measured"))
        for name, label in labels_for(curves, 64, SMALLEST_TYPE).items()
        for basis in [ranking.arms[name].basis]
    }
    margin = max(width_of(label, SMALLEST_TYPE) for label in labels.values()) + 9
    plot = Plot(height, spread_axis(volumes, display.compact, 1), up, margin)
    plot.grid("tasks a month")
    if ranking.volume:
        plot.series([(ranking.volume, up.low), (ranking.volume, up.high)], MUTED, 0.5)
        plot.label("your volume", plot.at(ranking.volume, up.high), MUTED)
    ends = []
    for (name, curve), (colour, dash) in zip(curves.items(), _STROKES, strict=False):
        colour, dash, width = (GREEN, "", 1.8) if name == best else (colour, dash, 0.8)
        start = next((at for at, (_, charge) in enumerate(curve) if charge <= up.high), 0)
        plot.series(curve[start:], colour, width, dash)
        ends.append((labels[name], plot.at(*curve[-1]), colour))
    plot.end_labels(ends)
    title = "Charge per pass against volume" + " (log scale)" * up.log
    return [plot.chart(title, "Each arm’s charge per passing answer as the tasks a month rise.")]
