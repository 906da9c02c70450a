"""An arm's offer as a tariff in the budget's currency."""

from worksheet.findings import WorksheetError
from worksheet.pricing.tariff import Tariff
from worksheet.schema.sheet import Sheet


def tariff_for(sheet: Sheet, offer_name: str | None) -> Tariff:
    """The tariff of this offer; with none, the run data's own `cost` is the price."""
    if not offer_name:
        return Tariff.of(None)
    offer, budget = sheet.stated.offers[offer_name], sheet.stated.budget
    exchange = budget.rate_of(offer.currency)
    problems = []
    if exchange is None:
        cause = f"The offer `{offer_name}` is in {offer.currency} and the budget in {budget.currency}."
        remedy = f"Under `budget`, add `exchange: {{{offer.currency}: RATE}}`."
        problems.append(
            sheet.finding("exchange-needed", cause, "offers", offer_name, "currency", remedy=remedy)
        )
    if offer.monthly and not sheet.stated.workflow.tasks_per_month:
        cause = f"The offer `{offer_name}` has monthly terms."
        remedy = "Under `workflow`, add `tasks_per_month`."
        problems.append(sheet.finding("volume-needed", cause, "offers", offer_name, remedy=remedy))
    if problems or exchange is None:
        raise WorksheetError(*problems)
    return Tariff.of(offer, exchange)
