"""A model's list price, from the copy of genai-prices that is installed, as an offer to paste."""

import datetime
import json
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

import genai_prices
from genai_prices.data import providers
from genai_prices.types import (
    ClauseContains,
    ClauseEquals,
    ClauseOr,
    ClauseStartsWith,
    MatchLogic,
    ModelInfo,
    ModelPrice,
    Provider,
    TieredPrices,
)
from msgspec import Struct

from worksheet.display import listing
from worksheet.findings import WorksheetError, finding
from worksheet.pricing.model_names import provider_and_model, undated
from worksheet.schema.offer import MILLION, Tokens

_TOKEN_KEYS = {
    "input": "input_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "output": "output_mtok",
}


class ListPrice(Struct, frozen=True):
    """A dated list price. `offer` holds the keys of an entry under `offers`."""

    model: str
    date: datetime.date
    package: str
    offer: dict[str, Any]
    notes: list[str]

    def block(self, name: str | None = None) -> list[str]:
        """The YAML lines that go under `offers:`."""
        lines = [f"{json.dumps(name or self.model)}:", *(f"  # {note}" for note in self.notes)]
        for key, value in self.offer.items():
            if isinstance(value, list):
                lines += [f"  {key}:", *(f"    - {_flow(item)}" for item in value)]
            else:
                lines.append(f"  {key}: {value}")
        return [f"  {line}" for line in lines]


def list_price(name: str, date: datetime.date, *, batch: bool = False) -> ListPrice:
    """The price of exactly this model, named as a harness writes it. `batch` asks for the batch API's."""
    provider, model = _exact_match(name, date)
    label = f"{provider.id}/{model.id}"
    hourly = [_prices(model, date, hour, batch=batch) for hour in range(24)]
    if batch and hourly[12] == _prices(model, date):
        cause = f"The list has no batch price for `{label}` on {date}."
        raise WorksheetError(finding("unknown-price", cause, remedy="Type the offer in."))
    prices = max(hourly, key=_sum_of_token_prices)
    package = f"genai-prices {genai_prices.__version__}"
    offer: dict[str, Any] = {
        "source": _source(label, date, package, batch=batch),
        "currency": "USD",
        "tokens": list(_token_tiers(prices)),
    }
    if isinstance(prices.requests_kcount, Decimal):
        offer["lines"] = [{"each": "call", "price": prices.requests_kcount, "per": 1000}]
    notes = []
    if any(price != prices for price in hourly):
        notes.append("The price varies with the hour; this is the day's highest.")
    if len(offer["tokens"]) > 1:
        notes.append("The tier is set per call, so each row of run data must be one call.")
    if others := _priced_apart(prices):
        notes.append(f"Priced apart, and left out here: {listing(others, 20)}.")
    return ListPrice(label, date, package, offer, notes)


def list_price_of_each(names: list[str], date: datetime.date, *, batch: bool = False) -> ListPrice:
    """One offer for a system that calls all of these models, with each row at its own model's price."""
    prices = [list_price(name, date, batch=batch) for name in names]
    first = prices[0]
    if len(prices) == 1:
        return first
    label = " and ".join(dict.fromkeys(price.model for price in prices))
    offer = {"source": _source(label, date, first.package, batch=batch), "currency": "USD"}
    entries: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for name, price in zip(names, prices, strict=True):
        for key in ("tokens", "lines"):
            for entry in price.offer.get(key, ()):
                entries[key].append(entry | {"where": {"model": json.dumps(name)} | entry.get("where", {})})
    notes = list(dict.fromkeys(note for price in prices for note in price.notes))
    return ListPrice(label, date, first.package, offer | entries, notes)


def _source(label: str, date: datetime.date, package: str, *, batch: bool) -> str:
    kind = "Batch list price" if batch else "List price"
    return f"{kind} of {label} on {date}, from {package}"


def _exact_match(name: str, date: datetime.date) -> tuple[Provider, ModelInfo]:
    seller, wanted = provider_and_model(name, {provider.id for provider in providers})
    matches = _models_called(wanted, seller)
    if len(matches) == 1 and _has_price(matches[0][1], date):
        return matches[0]
    if len(matches) > 1:
        cause = f"Several providers list `{name}`."
        near = [f"{provider.id}/{model.id}" for provider, model in matches]
    elif matches:
        cause = f"`{name}` has no token price in the list."
        near = _similar_names(wanted, date)
    else:
        cause = f"No model is called exactly `{name}`."
        near = _similar_names(wanted, date)
    remedy = "Type the offer in."
    if near:
        remedy = f"Candidates: {', '.join(near[:12])}. Run `worksheet prices` with one, or type the offer in."
    raise WorksheetError(finding("unknown-price", cause, remedy=remedy))


def _models_called(name: str, seller: str | None) -> list[tuple[Provider, ModelInfo]]:
    """The seller's own entry, else that of a maker whose prices it passes on; with no seller, the maker's."""
    listed = [(each, model) for each in providers for model in each.models if _is_called(model, name)]
    if seller:
        resold = next(each.fallback_model_providers or [] for each in providers if each.id == seller)
        own = [(each, model) for each, model in listed if each.id == seller]
        matches = own or [(each, model) for each, model in listed if each.id in resold]
    else:
        makers = [(each, model) for each, model in listed if _makes(each, name)]
        matches = makers or listed
    return [(each, model) for each, model in matches if model.id.lower() == name] or matches


def _makes(provider: Provider, name: str) -> bool:
    return bool(provider.model_match and provider.model_match.is_match(name))


def _is_called(model: ModelInfo, name: str) -> bool:
    """The package's own matching is by prefix, which gives a distilled model the full one's price."""
    if name == model.id.lower():
        return True
    if not model.is_match(name):
        return False
    names = {model.id.lower(), *_spelt_out(model.match)}
    unversioned = name.removesuffix("-v1:0")  # Bedrock's suffix
    return bool(names & {name, undated(name), unversioned, undated(unversioned)})


def _spelt_out(match: MatchLogic) -> list[str]:
    """The whole names that a rule for matching holds."""
    match match:
        case ClauseOr(or_=clauses):
            return [name for clause in clauses for name in _spelt_out(clause)]
        case ClauseEquals(equals=name) | ClauseStartsWith(starts_with=name) | ClauseContains(contains=name):
            return [name.lower()]
    return []


def _similar_names(name: str, date: datetime.date) -> list[str]:
    priced = [
        f"{provider.id}/{model.id}"
        for provider in providers
        for model in provider.models
        if _has_price(model, date)
    ]
    containing = sorted((label for label in priced if name in label.lower()), key=len)
    return containing[:8] or get_close_matches(name[:200], priced, n=8, cutoff=0.4)


def _prices(model: ModelInfo, date: datetime.date, hour: int = 12, *, batch: bool = False) -> ModelPrice:
    if not model.prices:
        return ModelPrice()
    moment = datetime.datetime.combine(date, datetime.time(hour), datetime.UTC)
    return model.get_prices(moment, {"processing": "batch"} if batch else None)


def _has_price(model: ModelInfo, date: datetime.date) -> bool:
    prices = _prices(model, date)
    return bool(prices.input_mtok or prices.output_mtok)


def _sum_of_token_prices(prices: ModelPrice) -> Decimal:
    return sum((_at(getattr(prices, key), 0) or Decimal(0) for key in _TOKEN_KEYS.values()), Decimal(0))


def _priced_apart(prices: ModelPrice) -> list[str]:
    covered = (*_TOKEN_KEYS.values(), "requests_kcount")
    others = [key for key, price in prices.__dict__.items() if price is not None and key not in covered]
    return sorted(key.rpartition("_")[0].replace("_", " ") for key in others)


def _token_tiers(prices: ModelPrice) -> Iterator[dict[str, Any]]:
    """A long input reprices the whole call, its output too."""
    listed = {ours: getattr(prices, theirs) for ours, theirs in _TOKEN_KEYS.items()}
    tiered = [price for price in listed.values() if isinstance(price, TieredPrices)]
    edges = sorted({tier.start for price in tiered for tier in price.tiers})
    for above, up_to in zip([0, *edges], [*edges, None], strict=True):
        tokens: dict[str, Any] = {
            key: _at(price, above) for key, price in listed.items() if price is not None
        }
        if Tokens(**tokens).needs_a_unit:
            tokens["per"] = MILLION
        bounds = {key: bound for key, bound in (("above", above), ("up_to", up_to)) if bound}
        if bounds:
            tokens["where"] = {"input_tokens": bounds}
        yield tokens


def _at(price: Decimal | TieredPrices | None, above: int) -> Decimal | None:
    if not isinstance(price, TieredPrices):
        return price
    reached = [tier.price for tier in price.tiers if tier.start <= above]
    if not reached:
        return price.base
    return reached[-1]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value)
