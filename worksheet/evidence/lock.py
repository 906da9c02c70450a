"""A record of the plan beside the worksheet, and what has changed since."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from worksheet.display import listing
from worksheet.files import write_whole
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.schema.fields import changes, flatten
from worksheet.schema.result import Figures, LockStatus
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import Worksheet

LOCK_VERSION = 1
_SOURCE = r"(runs|arms\..*\.runs|uncertainty\.prior)"
# The decision and paths are free, and so are the defaults that come with naming a path.
_FREE = re.compile(
    rf"decision\..*|{_SOURCE}\.(path=.*|format=.*|missing=error|sampling=independent)", re.DOTALL
)


class Record(Figures):
    date: datetime.date
    data_existed: bool
    plan: Worksheet


class LockFile(Figures):
    version: int
    records: list[Record]


def lock_path(sheet: Sheet) -> Path | None:
    return sheet.path.with_suffix(".lock.json") if sheet.path else None


def write_lock(sheet: Sheet, *, data_existed: bool, today: datetime.date) -> None:
    """Add a record. Earlier ones are kept."""
    if not (path := lock_path(sheet)):
        raise WorksheetError(
            finding("unwritable", "A lock stands beside its worksheet. Load one from a file.")
        )
    record = Record(date=today, data_existed=data_existed, plan=sheet.stated)
    lock = LockFile(version=LOCK_VERSION, records=[*_records(path), record])
    text = lock.model_dump_json(
        indent=2, exclude_unset=True, exclude={"records": {"__all__": {"plan": {"decision"}}}}
    )
    write_whole(path, f"{text}\n".encode(), may_replace=lambda _: True)  # its records were just read


def lock_status(sheet: Sheet) -> LockStatus | None:
    """Changes count from the last lock that came before the data, so locking again afterwards hides nothing."""
    if not (path := lock_path(sheet)) or not (records := _records(path)):
        return None
    blind = [record for record in records if not record.data_existed]
    record = (blind or records)[-1]
    changed = changes(_binding(record.plan), _binding(sheet.stated))
    return LockStatus(
        date=record.date, data_existed=record.data_existed, records=len(records), changes=changed
    )


def plan_changed(sheet: Sheet, status: LockStatus | None) -> Iterator[Finding]:
    if status and status.changes:
        changed = (f"`{each.key}` from {_shown(each.old)} to {_shown(each.new)}" for each in status.changes)
        message = (
            f"Changed since the plan was locked on {status.date}: {listing(changed, 6)}. Undo this, "
            "or explain it in `decision.reason`."
        )
        yield sheet.finding("plan-changed", message, *status.changes[0].key.split("."))


def _records(path: Path) -> list[Record]:
    if not path.exists():
        return []
    try:
        lock = LockFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, ValidationError) as error:
        message = (
            "This lock is damaged, or from a newer release. Restore it, or upgrade `decision-worksheet`."
        )
        raise WorksheetError(finding("unreadable", message, path.name)) from error
    if lock.version > LOCK_VERSION:
        raise WorksheetError(
            finding(
                "unreadable", "This lock is from a newer release. Upgrade `decision-worksheet`.", path.name
            )
        )
    return lock.records


def _binding(stated: Worksheet) -> dict[str, str]:
    return {key: value for key, value in flatten(stated).items() if not _FREE.fullmatch(f"{key}={value}")}


def _shown(value: str | None) -> str:
    return "nothing" if value is None else value if len(value) <= 40 else f"{value[:39]}…"
