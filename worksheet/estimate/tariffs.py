"""An arm's offer as a tariff in the budget's currency."""

from collections.abc import Iterator

from worksheet.findings import Finding, WorksheetError
from worksheet.pricing.tariff import Tariff
from worksheet.schema.offer import YEAR
from worksheet.schema.sheet import Sheet


def tariff_for(sheet: Sheet, offer_name: str | None) -> Tariff:
    """The tariff of this offer; with none, the run data's own `cost` is the price."""
    if not offer_name:
        return Tariff.of(None)
    offer, budget = sheet.stated.offers[offer_name], sheet.stated.budget
    exchange = budget.rate_of(offer.currency)
    problems = list(_term_needed(sheet, offer_name))
    if exchange is None:
        cause = f"The offer `{offer_name}` is in {offer.currency} and the budget in {budget.currency}."
        remedy = f"Under `budget`, add `exchange: {{{offer.currency}: RATE}}`."
        problems.append(
            sheet.finding("exchange-needed", cause, "offers", offer_name, "currency", remedy=remedy)
        )
    if problems or exchange is None:
        raise WorksheetError(*problems)
    return Tariff.of(offer, exchange)


def _term_needed(sheet: Sheet, name: str) -> Iterator[Finding]:
    offer, workflow = sheet.stated.offers[name], sheet.stated.workflow
    months = workflow.stated_months
    if offer.needs_volume and not workflow.tasks_per_month:
        cause = f"The offer `{name}` has terms that depend on the volume."
        remedy = "Under `workflow`, add `tasks_per_month`."
        yield sheet.finding("volume-needed", cause, "offers", name, remedy=remedy)
    if offer.needs_months and not months:
        cause = f"The offer `{name}` has one-off or yearly terms, so its cost depends on how long it runs."
        remedy = "Set `workflow.months` to the length of the contract, such as 24."
        yield sheet.finding("term-needed", cause, "offers", name, remedy=remedy)
    elif offer.needs_whole_years and months and months % YEAR:
        cause = f"The offer `{name}` has yearly terms, and a term of {months} months is not whole years."
        remedy = "Make `workflow.months`, or the list of volumes, a multiple of 12."
        yield sheet.finding("term-needed", cause, "offers", name, remedy=remedy)
