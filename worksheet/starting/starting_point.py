"""What `init --from` fills in: arms that compute as they stand, and list prices on request."""

import datetime
import json
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from worksheet.engine.other_work import other_work
from worksheet.findings import Finding, WorksheetError
from worksheet.pricing.meters import ways_to_resolve
from worksheet.pricing.usage_gaps import STANDARD_TIERS
from worksheet.pricing.where_gaps import likely_resolutions
from worksheet.runs import Table
from worksheet.schema.loading import seen_from
from worksheet.schema.source import RunSource
from worksheet.starting.first_look import FirstLook, System


class StartingPoint(Struct):
    """The parts of a worksheet that run data shows, as they are to be written."""

    runs: dict[str, Any]
    currency: str
    read_as: list[str]
    findings: list[Finding]
    not_compared: list[str]  # why each system of `other_arms` is there
    arms: dict[str, dict[str, Any]] = {}
    other_arms: dict[str, dict[str, Any]] = {}  # of systems that ran other tasks
    offer_lines: list[str] = []
    unpriced: list[str] = []
    tables: list[Table] = []

    @property
    def resolutions(self) -> str | None:
        """The `where` that a price per resolution seems to need, if no usual column gives the vendor's word."""
        unusual = (table for table in self.tables if not ways_to_resolve(table))
        return next(filter(None, map(likely_resolutions, unusual)), None)


def starting_point(look: FirstLook, folder: Path, priced_on: datetime.date | None) -> StartingPoint:
    """Only systems that ran the same tasks can be compared, so those that ran the most become the arms."""
    tables = look.tables.values()
    start = StartingPoint(
        runs=_runs_keys(look.source, look.guessed, folder),
        currency=look.currency,
        read_as=list(dict.fromkeys(choice.text for table in tables for choice in table.read_as)),
        findings=[found for table in tables for found in table.findings],
        not_compared=[look.why_not_compared(system) for system in look.on_other_tasks],
        tables=list(tables),
    )
    if priced_on:
        _refuse_unmarked_judges(start.findings)
    for system in look.systems:
        offer_lines = []
        if _lacks_cost(system):
            if priced_on and look.currency == "USD":
                offer_lines = _list_offer(system, priced_on)
            if not offer_lines:
                start.unpriced.append(system.name)
        start.offer_lines += offer_lines
        arms = start.other_arms if system in look.on_other_tasks else start.arms
        for name, arm in system.arms(look.source).items():
            if "runs" in arm:
                arm["runs"] = _runs_keys(arm["runs"], system.attempts.table.guessed, folder)
            if offer_lines:
                arm["offer"] = system.name
            arms[name] = arm
    return start


def _refuse_unmarked_judges(findings: list[Finding]) -> None:
    """Until it is known which calls are a judge's, it is not known whose list price the system pays."""
    doubts = [
        found for found in findings if any("grading_when" in json.loads(keys) for keys in found.suggested)
    ]
    if doubts:
        raise WorksheetError(*doubts)


def _runs_keys(source: RunSource, guessed: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The keys that were typed and those that were guessed, so that the reading never changes unseen."""
    keys = _moved(source.model_dump(exclude_defaults=True), folder)
    for key, value in guessed.items():
        if isinstance(value, dict):
            keys[key] = value | keys.get(key, {})
        else:
            keys.setdefault(key, value)
    return {key: _shortened(value) for key, value in keys.items() if value not in ({}, [])}


def _moved(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The same keys, with paths that start at the worksheet's folder."""
    moved = dict(keys)
    if "path" in keys:
        moved["path"] = [seen_from(folder, Path(path)) for path in keys["path"]]
    if "ignore" in keys:
        moved["ignore"] = [
            seen_from(folder, Path(name)) if _is_path(name) else name for name in keys["ignore"]
        ]
    for key in ("sources", "join"):
        if key in keys:
            moved[key] = [_moved(part, folder) for part in keys[key]]
    return moved


def _is_path(name: str) -> bool:
    first, *rest = Path(name).parts or [""]
    return bool(rest) and Path(first).is_dir()


def _shortened(value: Any) -> Any:
    """A list of one text is written as that text."""
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) == 1 and isinstance(value[0], str):
        return value[0]
    return [_shortened(item) for item in value]


def _lacks_cost(system: System) -> bool:
    cost = system.attempts.numbers("cost")
    return bool(np.isnan(cost).any() or not cost.any())


def _list_offer(system: System, date: datetime.date) -> list[str]:
    """The lines of the system's list price, or none if a model or its tier of service has no one price."""
    from worksheet.pricing.list_prices import list_price_of_each  # the price list is slow to load

    table, rows = system.attempts.table, system.attempts.rows
    calls = np.append(rows, other_work(system.attempts).for_candidates.rows)
    models = table.labels_among("model", calls) or [system.name]
    tiers = set(table.labels_among("service_tier", rows))
    has_tokens = table.numbers("input_tokens")[rows] > 0  # a call that failed names no tier
    is_batch = tiers == {"batch"} and table.rows_labelled("service_tier", "batch")[rows][has_tokens].all()
    if not (is_batch or tiers <= STANDARD_TIERS):
        return []
    try:
        return list_price_of_each(models, date, batch=bool(is_batch)).block(system.name)
    except WorksheetError:
        return []
