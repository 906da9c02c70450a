"""Which kind of page a result that carries evidence gets."""

from worksheet.present.content import Page
from worksheet.present.kinds.offers import best_offer, offers_page
from worksheet.present.kinds.plan import plan_page
from worksheet.present.kinds.signoff import sign_off_page, subject_of
from worksheet.schema.result import Result
from worksheet.schema.views import Plan, Ranking
from worksheet.schema.worksheet import Worksheet


def page_for(stated: Worksheet, result: Result) -> Page:
    """The plan, offers or sign-off page, whichever the result is for."""
    if isinstance(result, Plan):
        return plan_page(stated, result)
    if isinstance(result, Ranking):
        return offers_page(stated, result)
    return sign_off_page(stated, result)


def subject_for(stated: Worksheet, result: Result) -> str | None:
    """The option that the offers or sign-off page is about."""
    if isinstance(result, Ranking):
        return best_offer(result)
    return subject_of(stated, result)
