"""The sign-off page: what is being approved, what it costs and gains, how sure that is, and on what basis."""

from worksheet import display
from worksheet.present.appendix import appendix
from worksheet.present.content import (
    BarChart,
    Note,
    Page,
    PageTable,
    Tone,
    TopBlock,
    Topic,
    joined,
    sentence,
    topic,
)
from worksheet.present.figures.bars import bar_chart
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.figures.prices import price_rows
from worksheet.present.figures.rows import FigureRows
from worksheet.present.figures.tables import options_table
from worksheet.present.notes.alerts import alerts, scope_notes
from worksheet.present.notes.basis import basis_topic
from worksheet.present.notes.certainty import how_sure, why_not_the_cheapest
from worksheet.present.notes.options import chosen_conditions, option_heads, selector_notes
from worksheet.present.notes.turning_points import turning_points
from worksheet.present.phrases import BEST_AT, named
from worksheet.records import replace
from worksheet.schema.result import Result, Status, Verdict
from worksheet.schema.worksheet import FURTHER_EVALUATION, Worksheet

_EVALUATE_FURTHER = "Evaluate further, and approve no option yet."
_TONES: dict[Status, Tone] = {
    "supported": "good",
    "close-call": "caution",
    "further-evaluation": "caution",
    "none-fits": "bad",
    "trade-off": "neutral",
}


def sign_off_page(stated: Worksheet, result: Result) -> Page:
    """The whole page."""
    subject, goal = subject_of(stated, result), stated.budget.effective_goal
    return Page(
        kicker=joined("Sign-off", goal and f"goal: {BEST_AT[goal]}", by=" · "),
        title=stated.title or "Which option should we take?",
        top=top_block(stated, result),
        alerts=alerts(stated, result),
        bars=top_chart(stated, result),
        tables=[_table(stated, result, subject)],
        topics=[*_reasons(stated, result, subject), *basis_topic(stated, result, subject)],
        appendix=appendix(stated, result, list(result.comparisons.values())),
        draft=result.draft,
        approvers=[] if result.draft else stated.decision.approvers,
    )


def subject_of(stated: Worksheet, result: Result) -> str | None:
    """The option that the page is about: the chosen one, or the leader while none is chosen."""
    choice = stated.decision.choice
    if choice not in result.arms:
        return result.verdict.arm if result.verdict else None
    if result.arms[choice].deployable:
        return choice
    return None


def top_chart(stated: Worksheet, result: Result) -> BarChart | None:
    """The chart under the top block. Like it, this needs only the worksheet and a result."""
    return bar_chart(stated, result, subject_of(stated, result))


def top_block(stated: Worksheet, result: Result) -> TopBlock | None:
    """The request and its figures. A quick look has no verdict, and so no top block."""
    verdict, subject = result.verdict, subject_of(stated, result)
    if verdict is None:
        return None
    if subject is None:
        block = _about_no_option(stated, result, verdict)
    else:
        block = _about(Spotlight(stated, result, subject), verdict)
    if result.draft and block.tone == "good":
        block = replace(block, tone="neutral")
    return replace(block, notes=[*block.notes, *scope_notes(stated, result)])


def _about(spot: Spotlight, verdict: Verdict) -> TopBlock:
    choice, name = spot.stated.decision.choice, named(spot.name)
    tone, figures = _TONES[verdict.status], spot.key_figures()
    lede = spot.delivery()
    if choice == FURTHER_EVALUATION:
        headline = _EVALUATE_FURTHER
        lede = joined(f"The figures below are for {name}, which leads.", lede)
        tone = "caution"
    elif choice is None:
        stance = "Recommended" if verdict.status == "supported" else "Leading, in a close call"
        headline = f"{stance}: {joined(name, spot.request(), by=', at ')}."
    elif spot.result.draft:
        headline = f"Proposal: take {joined(name, spot.request(), by=', at ')}."
    else:
        headline = f"Approve {joined(name, spot.request(), by=': ')}."
    if choice == spot.name and choice not in verdict.signable:
        tone = "bad"
    return TopBlock(tone, headline, lede, figures, how_sure(spot, verdict))


def _about_no_option(stated: Worksheet, result: Result, verdict: Verdict) -> TopBlock:
    choice, reason = stated.decision.choice, display.quoted(verdict.reason)
    if choice in result.arms:
        headline = f"{named(choice)} cannot be approved: nobody receives the passes that it counts."
        return TopBlock("bad", headline, notes=[Note(reason, verdict.headline)])
    if choice == FURTHER_EVALUATION and verdict.status != "further-evaluation":
        return TopBlock(_TONES[verdict.status], _EVALUATE_FURTHER, joined(verdict.headline, reason))
    return TopBlock(_TONES[verdict.status], verdict.headline, reason)


def _table(stated: Worksheet, result: Result, subject: str | None) -> PageTable:
    rows = FigureRows.of(stated, result)
    figures = [*rows.main(price_rows(stated, list(result.arms))), rows.time(), rows.tokens()]
    return options_table(option_heads(stated, result.arms, subject), figures, rows.caption())


def _reasons(stated: Worksheet, result: Result, subject: str | None) -> list[Topic]:
    reason = None
    if stated.decision.reason:
        reason = Note(sentence(stated.decision.reason), restated=True)
    selectors = list(selector_notes(stated, result, subject))
    if subject is None:
        return [*topic("Why", [reason]), *topic("The options", selectors)]
    spot = Spotlight(stated, result, subject)
    by_volume = result.money.by_volume if result.money else []
    changes = turning_points(spot, by_volume)
    if stated.decision.choice == FURTHER_EVALUATION:
        return [*changes, *topic("Why evaluate further", [reason]), *topic("The leader", selectors)]
    notes = [
        reason,
        why_not_the_cheapest(spot, result.verdict),
        *selectors,
        chosen_conditions(stated, subject),
    ]
    return [*changes, *topic(f"Why {named(subject)}", notes)]
