"""Stops that end in the keys which settle them."""

from collections.abc import Sequence
from typing import Any

from worksheet.display import printable
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.records import replace
from worksheet.runs.batch import Batch, Keys
from worksheet.schema.flow_yaml import flow_yaml

_NAMING_COLUMNS = ("columns", "systems", "ignore")


def typed(keys: Keys) -> str:
    """Keys as a worksheet states them: `columns: {passed: score}` and `pass_at: 1`."""
    return " and ".join(f"`{key}: {printable(flow_yaml(value))}`" for key, value in keys.items())


def to_add(readings: Sequence[Keys]) -> str:
    """The remedy of adding one of these sets of keys."""
    return f"Under `runs:`, add {'; or '.join(map(typed, readings))}."


def question(batch: Batch, cause: str, readings: Sequence[Keys], code: str = "ambiguous") -> WorksheetError:
    """The error for a table that is read only once the user has chosen one of `readings`."""
    return WorksheetError(asking(batch, code, cause, readings))


def asking(batch: Batch, code: str, cause: str, readings: Sequence[Keys]) -> Finding:
    """A finding about the columns, which any one of `readings` settles."""
    readings = [as_spelt(batch, keys) for keys in readings]
    return batch.at_header(code, cause, to_add(readings), readings)


def as_spelt(batch: Batch, keys: Keys) -> Keys:
    """The same keys, with each column's name as the file spells it."""

    def spelt(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: spelt(item) for name, item in value.items()}
        return list(map(spelt, value)) if isinstance(value, list) else batch.spelt(value)

    respelt = {key: spelt(keys[key]) for key in _NAMING_COLUMNS if key in keys}
    if "pass_when" in keys:
        respelt["pass_when"] = {batch.spelt(name): wanted for name, wanted in keys["pass_when"].items()}
    return keys | respelt


def suggesting(found: Finding, readings: Sequence[Keys]) -> Finding:
    """The same finding, with these readings for a command line to offer."""
    return replace(found, suggested=finding(found.code, found.cause, suggested=readings).suggested)
