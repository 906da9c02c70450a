"""The sign-off page: the verdict, the person's decision held against it, and what both rest on."""

from collections.abc import Iterator

from worksheet import display
from worksheet.present import changes, measures, notes
from worksheet.present.arm_wording import arm_heads, arm_notes, conditions_note
from worksheet.present.cells import in_words, rate_cell, rate_places, rough_money
from worksheet.present.charts import outcomes_chart, success_chart
from worksheet.present.content import (
    Banner,
    Detail,
    Fit,
    Note,
    Page,
    Table,
    Tone,
    joined,
    quoted,
    section,
    sentence,
)
from worksheet.present.phrases import BEST_AT, named
from worksheet.present.tables import MOST_ACROSS, table
from worksheet.schema.result import ArmResult, Result, Status, Verdict
from worksheet.schema.worksheet import FURTHER_EVALUATION, Decision, Worksheet

_TONES: dict[Status, Tone] = {
    "supported": "good",
    "close-call": "caution",
    "further-evaluation": "caution",
    "none-fits": "bad",
    "trade-off": "neutral",
}


def sign_off_page(stated: Worksheet, result: Result, fit: Fit) -> Page:
    choice, leader = stated.decision.choice, result.verdict.arm if result.verdict else None
    focus = choice if choice in result.arms else leader
    charts = [
        *outcomes_chart(result.arms, focus, fit.chart_height),
        *success_chart(result.arms, stated.budget, focus, fit.chart_height),
    ]
    goal = result.verdict.goal if result.verdict else None
    arms = [*arm_notes(stated, result, focus, fit.detail), *conditions_note(stated, fit.detail)]
    return Page(
        kicker=joined("Evaluation sign-off", task_count(result), goal and f"goal: {BEST_AT[goal]}", by=" · "),
        title=stated.title or "Which arrangement should we run?",
        banner=_banner(stated, result),
        table=_table(stated, result, focus, fit),
        charts=charts if len(result.arms) <= MOST_ACROSS else charts[::-1],
        sections=[
            *changes.opening_sections(result, fit),
            *section("Reason for the decision", [sentence(stated.decision.reason)]),
            *section("What the figures show", _readings(stated, result, focus, fit.detail)),
            *notes.task_section(stated),
            *section("How each arm works", arms),
            *notes.evidence_section(stated, result, fit.detail),
            *changes.closing_sections(result, fit),
        ],
        draft=result.draft,
        approvers=[] if result.draft else stated.decision.approvers,
    )


def task_count(result: Result) -> str:
    sizes = sorted({arm.tasks for arm in result.arms.values() if arm.tasks})
    if len(sizes) > 1:
        return f"{sizes[0]:,} to {sizes[-1]:,} tasks"
    return display.plural(sizes[0], "task") if sizes else "no run data"


def _table(stated: Worksheet, result: Result, focus: str | None, fit: Fit) -> Table:
    arms, budget = list(result.arms.values()), stated.budget
    figures = [
        measures.delivered(arms, budget),
        measures.charge_per_pass(arms, budget),
        *measures.total_cost(arms, budget),
        *measures.against_baseline(result),
        measures.arithmetic(arms, result.currency),
        measures.time(arms, budget),
        measures.tokens(arms),
        *measures.abstained(arms),
        *measures.diagnostics(arms),
    ]
    across = len(arms) <= MOST_ACROSS
    baseline = next((pair.against for pair in result.comparisons.values()), None)
    caption = joined(
        measures.caption(result.confidence, arms, across=across),
        measures.derivation(arms),
        f"The baseline is {baseline}." if baseline and not across else None,
    )
    return table(arm_heads(stated, result, focus), figures, fit, caption)


def _banner(stated: Worksheet, result: Result) -> Banner | None:
    verdict = result.verdict
    if verdict is None:
        return None
    lead, standing = _decision(stated.decision, verdict, result)
    chosen = result.arms.get(stated.decision.choice or "")
    cost = _monthly_charge(chosen, stated) if chosen else None
    tone = "neutral" if result.draft else "caution" if verdict.overridden else _TONES[verdict.status]
    return Banner(tone, verdict.headline, quoted(verdict.reason), Note(joined(standing, cost), lead))


def _decision(decision: Decision, verdict: Verdict, result: Result) -> tuple[str, str]:
    """The person's choice, and how it stands with the verdict."""
    choice = decision.choice
    if choice is None:
        return "No decision yet.", "The worksheet names no choice."
    lead = "Decision: evaluate further." if choice == FURTHER_EVALUATION else f"Decision: {choice}."
    if choice in result.arms and not result.arms[choice].deployable:
        return lead, "That arm is a diagnostic and cannot be deployed, so this cannot be signed."
    if verdict.overridden:
        return lead, f"This overrides the verdict above. The reason given: {sentence(decision.override)}"
    if choice == FURTHER_EVALUATION:
        settled = verdict.status == "supported"
        return lead, "No arm is adopted yet" + (
            f", though the evidence supports {verdict.arm}." if settled else "."
        )
    if choice not in verdict.signable:
        return lead, "The evidence does not support this choice, and no override is given."
    if verdict.status == "trade-off":
        return lead, "This is a judgement: with no goal stated, the evidence recommends no arm."
    if choice != verdict.arm:
        return lead, f"The evidence cannot separate it from {verdict.arm}, so either may be signed."
    return (
        lead,
        "It follows the evidence." if verdict.status == "supported" else "It leads, but not for certain.",
    )


def _monthly_charge(arm: ArmResult, stated: Worksheet) -> str | None:
    volume = stated.workflow.tasks_per_month
    if not volume or arm.monthly_bill is None or not arm.deployable:
        return None
    charge = rough_money(arm.monthly_bill, stated.budget.currency)
    basis = "" if arm.basis == "measured" else f", on {arm.basis} figures"
    return f"At {display.plural(volume, 'task')} a month, the charge is about {charge}{basis}."


def _readings(
    stated: Worksheet, result: Result, focus: str | None, detail: Detail
) -> Iterator[Note | str | None]:
    yield notes.arms_by_failure_cost(result, detail)
    if detail < Detail.SHORT:
        return
    few = len(result.arms) <= MOST_ACROSS
    # Where the baseline or no arm is in question, the first rival shows what is being passed over.
    subject = focus if focus in result.comparisons else next(iter(result.comparisons), focus)
    # The table has every comparison. One is put in words, unless the verdict has done that.
    verdict = result.verdict
    in_banner = few and verdict and verdict.status == "supported" and focus == verdict.arm
    diagnostics = [name for name, arm in result.arms.items() if not arm.deployable][: notes.most(detail)]
    for name, arm in result.arms.items():
        pair = result.comparisons.get(name)
        has_room = few and detail >= (Detail.MAIN if arm.n > 1 else Detail.ALL)
        if name in (subject, focus, *diagnostics) or has_room:
            summary = pair.summary if pair and name == subject and not in_banner else None
            breadth = pair.breadth if pair and detail >= Detail.MAIN else None
            yield about(name, summary, breadth, arm.diagnosis)
    shown = focus or subject or next(iter(result.arms))
    if detail >= Detail.MAIN:
        yield from _variation(shown, result.arms[shown], detail)
        yield from _scores(stated, result)


def about(name: str, *sentences: str | None) -> Note | None:
    text = quoted(joined(*sentences))
    return Note(text, "" if named(name) in text else f"{name}:") if text else None


def _variation(name: str, arm: ArmResult, detail: Detail) -> Iterator[Note]:
    if len(arm.segments) > 1:
        places = rate_places(segment.delivered for segment in arm.segments.values())
        weakest_first = sorted(arm.segments.items(), key=lambda item: item[1].delivered.value or 0)
        parts = (
            f"{display.clipped(label, 30)} {in_words(rate_cell(segment.delivered, places))}"
            for label, segment in weakest_first
        )
        yield Note(
            f"{display.listing(parts, 6 if detail == Detail.ALL else 4)}.",
            f"{name} by task type, weakest first:",
        )
    if arm.repeats and len(rates := arm.repeats.rates) > 1:
        spread = f"delivered {display.percent(min(rates))} to {display.percent(max(rates))}"
        unstable = f"{display.percent(arm.repeats.unstable, 0)} of tasks changed outcome"
        yield Note(f"{spread}; {unstable}.", f"{name} over {len(rates):,} re-runs:")


def _scores(stated: Worksheet, result: Result) -> Iterator[Note]:
    means = [
        f"{name} {display.fixed(arm.mean_score.value, 2)}"
        for name, arm in result.arms.items()
        if arm.mean_score and arm.mean_score.value is not None
    ]
    if means:
        yield Note(f"{', '.join(means)}. It gives partial credit, so it is not a pass rate.", "Mean score:")
    posteriors = [
        f"{name} {display.fixed(bayes.mu, 2)} ({display.fixed(bayes.low, 2)}–{display.fixed(bayes.high, 2)})"
        for name, arm in result.arms.items()
        if (bayes := arm.bayes)
    ]
    if posteriors and (means or stated.success.rubric or stated.uncertainty.prior):
        gloss = "A score for these very tasks, pulled toward a prior; it enters no charge or verdict."
        settled = result.convergence_at
        order = f"The order is settled from {display.plural(settled, 'attempt')}." if settled else None
        yield Note(joined(f"{', '.join(posteriors)}.", gloss, order), "Bayes@N:")
