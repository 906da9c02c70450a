"""Stops that end in the keys which settle them."""

from collections.abc import Sequence
from dataclasses import replace

from worksheet.display import listing, printable
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.runs.batch import Batch, Keys
from worksheet.schema.flow_yaml import flow_yaml


def typed(keys: Keys) -> str:
    """Keys as a worksheet states them: `columns: {passed: score}` and `pass_at: 1`."""
    return " and ".join(f"`{key}: {printable(flow_yaml(value))}`" for key, value in keys.items())


def to_add(readings: Sequence[Keys]) -> str:
    """The remedy of adding one of these sets of keys."""
    return f"Under `runs:`, add {listing(map(typed, readings), most=8, last='or')}."


def question(batch: Batch, cause: str, readings: Sequence[Keys], code: str = "ambiguous") -> WorksheetError:
    """The error for a table that is read only once the user has chosen one of `readings`."""
    return WorksheetError(batch.at_header(code, cause, to_add(readings), readings))


def suggesting(found: Finding, readings: Sequence[Keys]) -> Finding:
    """The same finding, with these readings for a command line to offer."""
    return replace(found, suggested=finding(found.code, found.cause, suggested=readings).suggested)
