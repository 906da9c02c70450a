"""The plan for an evaluation, in words."""

from collections.abc import Iterator

from worksheet.decision.plan import Planner
from worksheet.display import listing, percent, stated_percent
from worksheet.present.content import joined
from worksheet.present.notes.planning import cost, how_sure, is_it_worth_it, what_the_limit_buys
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import named, names
from worksheet.schema.result import Result
from worksheet.schema.views import Plan
from worksheet.schema.worksheet import Worksheet

_WORDED_HERE = {"pilot_path", "headline", "summary", "notes"}
_FIGURES = [name for name in Plan.model_fields if name not in {*Result.model_fields, *_WORDED_HERE}]


def plan_of(result: Result, planner: Planner, pilot_path: str | None) -> Plan:
    """The plan as `plan` gives it. `result` holds the arms as assumed or piloted."""
    figures = {name: getattr(planner, name) for name in _FIGURES}
    plan = Plan(
        **dict(result), **figures, pilot_path=pilot_path, headline="", summary="", notes=list(_notes(planner))
    )
    plan.headline, plan.summary = _headline(planner.stated, plan), _summary(planner.stated, plan)
    return plan


def _headline(stated: Worksheet, plan: Plan) -> str:
    needed, noun = plan.tasks_needed, task_noun(stated)
    if needed is None or plan.request is None:
        return f"No number of {noun.many} would settle this as it stands."
    if plan.tasks_planned:
        enough = "too few" if plan.tasks_planned < needed else "enough"
        return f"The plan has {noun.count(plan.tasks_planned)} and needs {needed:,}: {enough}."
    if plan.tasks_affordable is not None and plan.tasks_affordable < needed:
        return f"The spend buys {noun.count(plan.tasks_affordable)}, and the plan needs {needed:,}: too few."
    return f"Run {noun.count(needed)}."


def _summary(stated: Worksheet, plan: Plan) -> str:
    said = [how_sure(stated, plan), cost(stated, plan), what_the_limit_buys(stated, plan)]
    return joined(*said, is_it_worth_it(stated, plan))


def _notes(planner: Planner) -> Iterator[str]:
    if reason := _why_not_the_verdict(planner):
        yield reason
    yield from _variation(planner)
    yield from _design(planner)
    yield from _spend(planner)


def _why_not_the_verdict(planner: Planner) -> str | None:
    aims = planner.aims
    if planner.sized_for == "verdict":
        return None
    if not planner.stated.budget.effective_goal:
        return "To plan for a verdict, state a failure cost, a success floor or a goal."
    if aims.unknown:
        unknown = names(arm.name for arm in aims.unknown)
        return f"To plan for the verdict, assume a pass rate and a charge for {unknown}, or run a pilot."
    if aims.hopeful and not planner.outlook.is_run(aims.hopeful[0]):
        return (
            f"{named(aims.hopeful[0].name)} leads as quoted, and no verdict can follow unless it is run too."
        )
    if aims.verdict:
        return (
            "The options are expected to be so close, to each other or to a limit, that no test would decide."
        )
    return None


def _variation(planner: Planner) -> Iterator[str]:
    outlook, uncertainty, noun = planner.outlook, planner.stated.uncertainty, task_noun(planner.stated)
    share = percent(planner.disagreement, 0)
    if piloted := max((arm.figures.tasks for arm in planner.arms), default=0):
        yield f"The count holds if the pilot of {noun.count(piloted)} is typical, and a small one may not be."
    if planner.aims.hardest_pair and planner.pilot:
        yield f"It allows for options that disagree on {share} of {noun.many}."
    elif planner.aims.hardest_pair and not uncertainty.disagreement:
        yield f"To be cautious, the options are taken to fail independently, so they disagree on up to {share}."
    elif planner.aims.hardest_pair and planner.disagreement > (uncertainty.disagreement or 0):
        yield f"Rates this far apart disagree on at least {share} of {noun.many}, so the plan allows for that."
    elif planner.tasks_for_gain:
        yield f"Two options are taken to disagree on {share} of {noun.many}."
    assumed = [arm for arm in planner.run if not arm.values]
    is_metered = any(line.meter for arm in assumed for line in arm.tariff.lines)
    budget = planner.stated.budget
    reads_charges = budget.effective_goal != "highest-success" or budget.max_charge_per_pass is not None
    if is_metered and reads_charges and planner.sized_for == "verdict":
        yield f"Usage is taken to vary by {stated_percent(uncertainty.charge_spread)} of its mean."
    if any(arm.figures.n > 1 and arm.figures.oracle for arm in assumed if arm in outlook.arms):
        yield f"Figures for several attempts are optimistic: real ones tend to fail on the same {noun.many}."


def _design(planner: Planner) -> Iterator[str]:
    stated, noun = planner.stated, task_noun(planner.stated)
    if holdout := stated.uncertainty.holdout:
        yield f"The verdict rests on the {stated_percent(holdout)} that are held out; the count includes the rest."
    if segments := planner.tasks_by_segment:
        counts = listing((f"{count:,} {named(segment)}" for segment, count in segments.items()), 12)
        yield f"Draw the {noun.many} in these numbers: {counts}."
    if planner.spend and planner.spend.labels:
        yield f"A model grades, so people check its verdicts: `worksheet audit --size {planner.spend.labels}`."


def _spend(planner: Planner) -> Iterator[str]:
    spend, arms = planner.spend, planner.stated.arms
    if spend is None:
        return
    keys = {"`grading_cost`": spend.grading, "`audit_cost`": spend.audit}
    if unstated := [key for key, amount in keys.items() if amount is None]:
        yield f"For the whole cost, state {listing(unstated)}."
    workflow = planner.stated.workflow
    if planner.worth and not workflow.months and not isinstance(workflow.tasks_per_month, list):
        yield "A wrong choice is costed for one month. If it will stand for longer, state `workflow.months`."
    if any(item.kind == "fee" and item.arm and not arms[item.arm].pilot_offer for item in spend.items):
        yield "The fees are the contract’s. If a trial is priced otherwise, give a `pilot_offer`."
    sources = [(planner.stated.runs_of(arms[arm.name]), arms[arm.name].system) for arm in planner.run]
    named_sources = [(runs, system) for runs, system in sources if runs or system]
    if any(named_sources.count(source) > 1 for source in named_sources):
        yield "Each option is costed on its own; those that share attempts cost less."
