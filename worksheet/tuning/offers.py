"""The offer that prices an arm which the search has made up."""

from typing import Any

from worksheet.schema.offer import Offer
from worksheet.schema.worksheet import Worksheet

_RECORDED_COST = {"lines": [{"each": "call", "meter": "cost", "price": 1}]}


def offer_of(system: str, stated: Worksheet) -> str | None:
    """The offer that `search.offers` names for a system, else that of the simplest arm which uses it."""
    for named, offer in stated.search.offers.items():
        if named.casefold() == system.casefold():
            return offer
    for arm in sorted(stated.arms.values(), key=lambda arm: arm.n):
        only_quoted = stated.runs_of(arm) is None and (arm.assume or arm.claim)
        uses_it = arm.system is None or system.casefold() in map(str.casefold, arm.system)
        if uses_it and not only_quoted:
            return arm.offer
    return None


def joint_offer(offers: dict[str, Offer | None], stated: Worksheet) -> Offer | None:
    """One offer that prices each system's rows by its own; None where a term cannot be tied to rows.

    A system with no offer is priced by its recorded `cost`.
    """
    currency, *others = {stated.currency_of(offer) for offer in offers.values()}
    if others:
        return None
    joint: dict[str, Any] = {"tokens": [], "lines": []}
    for system, offer in offers.items():
        keys = offer.model_dump(exclude_defaults=True) if offer else _RECORDED_COST
        lines = [_line_for_system(line, system) for line in keys.get("lines", [])]
        if None in lines or set(keys) - {"tokens", "lines", "currency", "source"}:
            return None
        joint["tokens"] += [_for_system(tokens, system) for tokens in keys.get("tokens", [])]
        joint["lines"] += lines
    if currency != stated.budget.currency:
        joint["currency"] = currency
    return Offer.model_validate({key: value for key, value in joint.items() if value})


def _line_for_system(line: dict[str, Any], system: str) -> dict[str, Any] | None:
    if line["each"] in ("call", "answer"):
        return _for_system(line, system)
    if line["each"] == "task":  # a later step is sent a task only when it is reached
        return line | {"each": "call", "where": {"system": system, "stage": "generate"}}
    if line["each"] in ("month", "year", "once"):
        return line
    return None


def _for_system(priced: dict[str, Any], system: str) -> dict[str, Any]:
    return priced | {"where": priced.get("where", {}) | {"system": system}}
