"""Prices whose unit was left out, where the usual unit is unlikely to be the one that the quote means."""

from collections.abc import Iterator

from worksheet.checks.case import Case
from worksheet.findings import Finding
from worksheet.schema.offer import Offer


def token_price_unit(case: Case) -> Iterator[Finding]:
    """Price lists also quote by the token or by the thousand, and such a price would look nearly free."""
    for name, offer in _offers_in_use(case).items():
        if any(tokens.needs_a_unit for tokens in offer.tokens):
            cause = f"The token prices of `{name}` look too low to be for a million tokens."
            remedy = "Beside them, say how many tokens they buy: `per: 1`, `per: 1000` or `per: 1000000`."
            yield case.sheet.finding("price-unit", cause, "offers", name, "tokens", remedy=remedy)


def allowance_period(case: Case) -> Iterator[Finding]:
    """A prepaid year's allowance, if it were counted by the month, would hide the whole overage."""
    offers = _offers_in_use(case)
    for arm in case.arms:
        offer, term = arm.tariff.offer, arm.figures.term
        if not (offer and term and arm.rates and _is_prepaid(offer)):
            continue
        for line, rate in zip(arm.tariff.lines, arm.rates, strict=True):
            it_matters = float(rate) * max(term.monthly_tasks) <= line.included < float(rate) * term.tasks
            if it_matters and "period" not in line.model_fields_set:
                name = next(name for name, each in offers.items() if each == offer)
                cause = (
                    f"The offer `{name}` is paid in advance, and does not say whether "
                    f"`included: {line.included:f}` is for a month or for a year."
                )
                remedy = "On that line, add `period: year` or `period: month`."
                yield case.sheet.finding("price-unit", cause, "offers", name, "lines", remedy=remedy)


def _is_prepaid(offer: Offer) -> bool:
    """A monthly fee explains a monthly allowance, unless there is a yearly fee too."""
    fees = {line.each for line in offer.lines if line.is_fee and not line.internal}
    return "year" in fees or fees == {"once"}


def _offers_in_use(case: Case) -> dict[str, Offer]:
    used = [arm.tariff.offer for arm in case.arms]
    return {name: offer for name, offer in case.sheet.stated.offers.items() if offer in used}
