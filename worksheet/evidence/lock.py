"""A record of the plan beside the worksheet, and what has changed since."""

import datetime
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from worksheet.display import clipped, listing
from worksheet.files import write_whole
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.patterns import regex
from worksheet.schema.fields import changes, flatten, used_offers, with_offers
from worksheet.schema.result import Change, Figures, LockStatus
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import Worksheet

LOCK_VERSION = 1
# These keys of `runs` say how the files are laid out, which a plan cannot know.
_LAYOUT = ("format", "encoding", "rows", "by")
_COLUMN_NAME = regex(
    r"(runs|arms\..*\.runs|uncertainty\.prior)\.((sources|join)\.\d+\.)*(columns|systems)\..*"
)
_NAME_IN_THE_DATA = regex(r"arms\..*\.(system|selector\.column)")


class Record(Figures):
    """The plan as it stood when it was locked."""

    date: datetime.date
    data_existed: bool
    plan: Worksheet


class LockFile(Figures):
    """Every record, oldest first."""

    version: int
    records: list[Record]


def lock_path(sheet: Sheet) -> Path | None:
    """Where a worksheet's lock is kept. One built in memory has none."""
    return sheet.path.with_suffix(".lock.json") if sheet.path else None


def write_lock(sheet: Sheet, *, data_existed: bool, today: datetime.date) -> None:
    """Add a record. Earlier ones are kept."""
    path = lock_path(sheet)
    if not path:
        cause = "A lock stands beside its worksheet."
        raise WorksheetError(finding("unwritable", cause, remedy="Load one from a file."))
    record = Record(date=today, data_existed=data_existed, plan=sheet.stated)
    lock = LockFile(version=LOCK_VERSION, records=[*lock_records(sheet), record])
    text = lock.model_dump_json(
        indent=2, exclude_unset=True, exclude={"records": {"__all__": {"plan": {"decision"}}}}
    )
    write_whole(path, f"{text}\n".encode(), may_replace=lambda _: True)  # its records were just read


def lock_records(sheet: Sheet) -> list[Record]:
    """The records of a worksheet's lock, oldest first."""
    path = lock_path(sheet)
    if not path or not path.exists():
        return []
    try:
        lock = LockFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, ValidationError) as error:
        cause = "This lock is damaged, or from a newer release."
        remedy = "Restore it, or upgrade `decision-worksheet`."
        raise WorksheetError(finding("unreadable", cause, path.name, remedy=remedy)) from error
    if lock.version > LOCK_VERSION:
        cause, remedy = "This lock is from a newer release.", "Upgrade `decision-worksheet`."
        raise WorksheetError(finding("unreadable", cause, path.name, remedy=remedy))
    return lock.records


def lock_status(sheet: Sheet, most_records: int | None = None) -> LockStatus | None:
    """What differs from any record, with its earliest value, so that locking again hides nothing."""
    records = lock_records(sheet)[:most_records]
    if not records:
        return None
    changed: dict[str, Change] = {}
    for record in records:
        for change in _changes_since(record.plan, sheet.stated):
            changed.setdefault(change.key, change)
    return LockStatus(
        date=records[0].date,
        data_existed=records[0].data_existed,
        records=len(records),
        changes=[changed[key] for key in sorted(changed)],
    )


def plan_changed(sheet: Sheet, status: LockStatus | None) -> Iterator[Finding]:
    """The warning that the worksheet departs from its lock, if it does."""
    if status and status.changes:
        changed = (f"`{each.key}` from {_shown(each.old)} to {_shown(each.new)}" for each in status.changes)
        cause = f"Changed since the plan was locked on {status.date}: {listing(changed, 6)}."
        remedy = "Undo this, or explain it in `decision.reason`."
        yield sheet.finding("plan-changed", cause, *status.changes[0].key.split("."), remedy=remedy)


def _changes_since(plan: Worksheet, stated: Worksheet) -> list[Change]:
    offers = used_offers(stated)
    old, new = (flatten(with_offers(each, offers), leaving_out=_LAYOUT) for each in (plan, stated))
    old["baseline"], new["baseline"] = next(iter(plan.arms)), next(iter(stated.arms))
    return [change for change in changes(old, new) if _binds(change)]


def _binds(change: Change) -> bool:
    """The decision is free, and so is pointing the plan at the names that the data turns out to have."""
    if change.key.startswith("decision."):
        return False
    if _COLUMN_NAME.fullmatch(change.key):
        # Swapping one verdict column for another changes what passes.
        return change.key.endswith((".passed", ".grade")) and None not in (change.old, change.new)
    if _NAME_IN_THE_DATA.fullmatch(change.key):
        return change.old is not None
    return True


def _shown(value: str | None) -> str:
    return "nothing" if value is None else clipped(value, 40)
