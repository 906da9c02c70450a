"""What `init --from` fills in: arms that compute as they stand, and list prices on request."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np

from worksheet.findings import WorksheetError
from worksheet.schema.loading import seen_from
from worksheet.starting.first_look import FirstLook, System


def starting_point(look: FirstLook, folder: Path, priced_on: datetime.date | None) -> dict[str, Any]:
    """Only systems that ran the same tasks can be compared, so those that ran the most become the arms."""
    task_sets = [system.tasks for system in look.systems]
    tasks = max(task_sets, key=len)
    found: dict[str, Any] = {"arms": {}, "left_out": {}, "offers": [], "unpriced": []}
    for system, own in zip(look.systems, task_sets, strict=True):
        offer = (
            _list_offer(system, priced_on)
            if priced_on and _lacks_cost(system) and look.currency == "USD"
            else []
        )
        found["offers"] += offer
        found["unpriced"] += [system.name] if _lacks_cost(system) and not offer else []
        for name, arm in system.arms(look.source).items():
            arm |= {"runs": _moved(arm["runs"], folder)} if "runs" in arm else {}
            found["arms" if own == tasks else "left_out"][name] = arm | (
                {"offer": system.name} if offer else {}
            )
    runs = _moved(look.source.model_dump(exclude_defaults=True), folder)
    return found | {"runs": runs, "currency": look.currency}


def _moved(source: dict[str, Any], folder: Path) -> Any:
    paths = [seen_from(folder, Path(path)) for path in source["path"]]
    return source | {"path": paths} if len(source) > 1 else paths


def _lacks_cost(system: System) -> bool:
    cost = system.attempts.numbers("cost")
    return bool(np.isnan(cost).any() or not cost.any())


def _list_offer(system: System, date: datetime.date) -> list[str]:
    from worksheet.pricing.list_prices import list_price  # the price list takes a while to load

    models = system.attempts.table.labels_among("model", system.attempts.rows) or [system.name]
    try:
        return list_price(models[0], date).block(system.name) if len(models) == 1 else []
    except WorksheetError:
        return []
