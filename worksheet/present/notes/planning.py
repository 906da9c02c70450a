"""What a plan promises, what it costs, and whether it is worth that."""

from worksheet import display
from worksheet.present.content import joined
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import expected_sum, named, over_months
from worksheet.present.rounding import rough_money
from worksheet.pricing.schedule import Schedule
from worksheet.schema.result import value_of
from worksheet.schema.spend import Spend
from worksheet.schema.views import Plan, Reach
from worksheet.schema.worksheet import Worksheet


def odds(reach: Reach) -> str:
    """`80%`. A forecast is never given as certain."""
    chance = reach.chance or 0.0
    if chance > 0.99:
        return "over 99%"
    if chance < 0.01:
        return "under 1%"
    return display.percent(chance, 0)


def how_sure(stated: Worksheet, plan: Plan) -> str:
    """What the tasks requested would show, and how often."""
    if plan.request is None or plan.request.chance is None:
        return _out_of_reach(stated, plan) or ""
    basis = "the pilot holds" if plan.pilot else "the assumptions hold"
    tasks = task_noun(stated).count(plan.request.tasks)
    promise = f"If {basis}, the chance is {odds(plan.request)} that {tasks} will {_aim(stated, plan)}."
    return joined(promise, _too_small_to_act_on(stated, plan), _out_of_reach(stated, plan))


def _aim(stated: Worksheet, plan: Plan) -> str:
    min_gain = f"{100 * stated.uncertainty.min_gain:.4g} points"
    if plan.sized_for == "gain" and plan.tasks_needed == plan.tasks_for_success:
        return f"show that {display.stated_percent(stated.budget.min_success or 0)} pass"
    if plan.sized_for == "gain":
        return f"show a gain of {min_gain}"
    if plan.expected is None:
        return "show that no option fits"
    lead = _expected_lead(stated, plan)
    if lead is None:
        return f"show that {named(plan.expected)} is the right choice"
    if lead < stated.uncertainty.min_gain:
        return f"show a lead of {min_gain}, if there is one"
    return f"show that {named(plan.expected)} passes the most"


def _expected_lead(stated: Worksheet, plan: Plan) -> float | None:
    """Under `highest-success`, the likely winner's lead over the next option."""
    if stated.budget.effective_goal != "highest-success" or plan.sized_for != "verdict" or not plan.expected:
        return None
    best = value_of(plan.arms[plan.expected].delivered)
    rates = [value_of(arm.delivered) for name, arm in plan.arms.items() if name != plan.expected]
    return min((round(best - rate, 9) for rate in rates if rate <= best), default=None)


def _too_small_to_act_on(stated: Worksheet, plan: Plan) -> str | None:
    lead, least = _expected_lead(stated, plan), stated.uncertainty.min_gain
    if lead is None or lead >= 1.5 * least:  # any lead that is then shown is also large enough
        return None
    return f"A measured lead under {100 * least:.4g} points is still a close call."


def _out_of_reach(stated: Worksheet, plan: Plan) -> str | None:
    floor = stated.budget.min_success
    if not floor or plan.tasks_for_success or plan.sized_for == "verdict":
        return None
    return f"No option is expected to clear {display.stated_percent(floor)} by a margin that can be shown."


def left_out_of(spend: Spend) -> str:
    """`before grading`, where a part of the spend has no price."""
    parts = {"grading": spend.grading, "the audit": spend.audit}
    unpriced = [name for name, amount in parts.items() if amount is None]
    if not unpriced:
        return ""
    return f"before {display.listing(unpriced)}"


def cost(stated: Worksheet, plan: Plan) -> str | None:
    """What the request costs, with any fees apart."""
    spend = plan.spend
    if spend is None or spend.priced is None:
        return None
    price = joined(_price_with_fees(spend, plan.currency), left_out_of(spend), by=", ")
    return f"The {task_noun(stated).many} cost about {price}."


def _price_with_fees(spend: Spend, currency: str) -> str:
    """`$1,253, plus $500 in fees`."""
    on_tasks = display.money(max((spend.priced or 0) - spend.fees, 0), currency)
    if not spend.fees:
        return on_tasks
    return f"{on_tasks}, plus {display.money(spend.fees, currency)} in fees"


def what_the_limit_buys(stated: Worksheet, plan: Plan) -> str | None:
    """The tasks that `uncertainty.spend` pays for, and what they can show."""
    if stated.uncertainty.spend is None:
        return None
    most, noun = display.stated_money(stated.uncertainty.spend, plan.currency), task_noun(stated)
    if plan.spend and plan.spend.priced is None:
        return f"What {most} buys is {display.UNKNOWN}, as an option has no price."
    if plan.tasks_affordable is None:
        return None
    if plan.affordable is None:
        fees = " and the fees" if plan.spend and plan.spend.fees else ""
        return f"{most} does not pay for one {noun.one}{fees}."
    buys = f"{most} buys {noun.count(plan.affordable.tasks)}"
    if plan.request and plan.request.tasks > plan.affordable.tasks:
        buys += f", fewer than planned, with {odds(plan.affordable)} odds"
    if plan.affordable.detectable_gain and plan.tasks_for_gain:
        buys += f", which can show a gap of {display.points(plan.affordable.detectable_gain)} points between pass rates"
    return f"{buys}."


def over_the_term(stated: Worksheet) -> str:
    """`over 12 months`, or `in one month`."""
    schedule = Schedule.of(stated.workflow)
    if schedule and schedule.months > 1:
        return over_months(schedule.months)
    return "in one month"


def is_it_worth_it(stated: Worksheet, plan: Plan) -> str | None:
    """The cost of the request, against what a wrong choice could be expected to lose."""
    worth, currency, noun = plan.worth, plan.currency, task_noun(stated)
    if worth is None:
        return None
    loss, avoided = (expected_sum(amount or 0, currency) for amount in (worth.expected_loss, worth.avoided))
    said = [f"Choosing without the test may go wrong, which on average loses {loss} {over_the_term(stated)}."]
    if worth.pays:
        price = "it costs"
        if plan.spend:
            price = joined(price, left_out_of(plan.spend))
        said.append(f"The test avoids {avoided} of that, which is more than {price}.")
    else:
        said.append("The test costs more than it would save.")
    if not worth.pays and worth.best_tasks:
        price = rough_money(worth.best_cost, currency, 2)
        said.append(f"One of {noun.count(worth.best_tasks)}, for about {price}, would pay.")
    if not worth.pays and (stated.budget.min_success or stated.budget.max_charge_per_pass):
        said.append("That puts no price on missing a limit.")
    return joined(*said)
