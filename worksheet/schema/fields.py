"""A worksheet as dotted keys and values, so that two versions of it can be compared."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from worksheet.schema.result import Change
from worksheet.schema.source import Files
from worksheet.schema.values import lower_case_boolean
from worksheet.schema.worksheet import SearchSpace, Worksheet


def flatten(stated: Worksheet, *, leaving_out: Collection[str] = ()) -> dict[str, str]:
    """Every field that has a value, defaults included. `80%` and `0.80` give the same text.

    Where the run data is plays no part. Nor do the defaults that come with naming it, nor the keys of
    `runs` in `leaving_out`.
    """
    leaves = _leaves(stated, (), {"path", *leaving_out})
    return {".".join(keys): text for keys, text in leaves}


def changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    """The keys whose values differ, in alphabetical order."""
    keys = sorted(old.keys() | new.keys())
    return [
        Change(key=key, old=old.get(key), new=new.get(key)) for key in keys if old.get(key) != new.get(key)
    ]


def used_offers(stated: Worksheet) -> set[str]:
    """The offers that price an arm or its evaluation."""
    return {offer for arm in stated.arms.values() for offer in (arm.offer, arm.pilot_offer) if offer}


def with_offers(stated: Worksheet, names: Collection[str]) -> Worksheet:
    """The worksheet with no offers but these, and so without `search`, which may name others."""
    kept = {name: offer for name, offer in stated.offers.items() if name in names}
    return stated.model_copy(update={"offers": kept, "search": SearchSpace()})


def with_used_offers(stated: Worksheet) -> Worksheet:
    """The worksheet without the offers that no figure rests on."""
    return with_offers(stated, used_offers(stated))


def _leaves(value: Any, keys: tuple[str, ...], unread: set[str]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value) or None
    if isinstance(value, BaseModel | dict | list):
        for name, item in _members(value, unread).items():
            yield from _leaves(item, (*keys, str(name)), unread)
    elif isinstance(value, Decimal | float):
        yield keys, f"{Decimal(str(value)).normalize():f}"
    elif value is not None:
        yield keys, str(lower_case_boolean(value))


def _members(value: BaseModel | dict[Any, Any] | list[Any], unread: set[str]) -> dict[Any, Any]:
    if isinstance(value, list):
        return dict(enumerate(value, 1))
    if isinstance(value, Files):
        known = type(value).model_fields
        return {name: item for name, item in value if name not in unread and item != known[name].default}
    return dict(value)
