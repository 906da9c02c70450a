"""Decoded JSON whose shape a format leaves open, such as metadata and settings."""

from typing import Any

Plain = str | float | bool


def as_list(value: object) -> list[Any]:
    """The value if it is a list, and otherwise an empty one."""
    return value if isinstance(value, list) else []


def as_mapping(value: object) -> dict[str, Any]:
    """The value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def as_name(value: object) -> str | None:
    """The value if it is text."""
    return value if isinstance(value, str) else None


def plain_fields(fields: object, prefix: str = "") -> dict[str, Plain]:
    """The text, numbers and booleans among an object's fields, with dotted names for nested ones."""
    found: dict[str, Plain] = {}
    for key, value in as_mapping(fields).items():
        if isinstance(value, (str, int, float)):
            found[f"{prefix}{key}"] = value
        elif value:
            found |= plain_fields(value, f"{prefix}{key}.")
    return found
