"""What has changed since the plan was locked. On a full page, this is the last text to give way."""

from worksheet import display
from worksheet.present.content import Fit, Note, Section, joined, section
from worksheet.present.notes import finding_sections
from worksheet.schema.result import Change, LockStatus, Result

_LONGEST_VALUE = (80, 80, 120, 240, 2000)
_CONTEXT = 20


def opening_sections(result: Result, fit: Fit) -> list[Section]:
    """Blockers and warnings, then any changes. These take the place of the warning that only lists a few."""
    if not (result.lock and result.lock.changes):
        return finding_sections(result.findings, fit.detail)
    others = [found for found in result.findings if found.code != "plan-changed"]
    return [*finding_sections(others, fit.detail), *_lock_section(result.lock, fit)]


def closing_sections(result: Result, fit: Fit) -> list[Section]:
    """A plan that was kept needs only a line at the end."""
    return _lock_section(result.lock, fit) if result.lock and not result.lock.changes else []


def _lock_section(lock: LockStatus, fit: Fit) -> list[Section]:
    status = joined(
        f"Locked on {lock.date}" + (", when run data already existed." if lock.data_existed else "."),
        f"It has been locked {lock.records} times." if lock.records > 1 else None,
        f"Since then, {display.plural(len(lock.changes), 'change')}:" if lock.changes else "Unchanged since.",
    )
    shown, most = lock.changes[: fit.changes], _LONGEST_VALUE[fit.detail]
    rest = len(lock.changes) - len(shown)
    cut = any(len(text or "") > most for change in shown for text in (change.old, change.new))
    lacking = joined(
        f"There is no room here for {rest:,} of them." if rest else None,
        "Long values are cut (…) around their first difference." if cut else None,
    )
    notes: list[Note | str] = [
        status,
        *(_old_and_new(change, most) for change in shown),
        lacking and f"{lacking} The attached result has every old and new value.",
    ]
    return section("The plan has changed" if lock.changes else "The plan", notes, alert=bool(lock.changes))


def _old_and_new(change: Change, most: int) -> Note:
    """Long values start just before they part, or two that differ late would read the same."""
    texts = change.old or "", change.new or ""
    differences = (at for at, (old, new) in enumerate(zip(*texts, strict=False)) if old != new)
    shared = next(differences, min(map(len, texts)))
    start = max(0, shared - _CONTEXT) if max(map(len, texts)) > most else 0
    old, new = (
        "not set" if text is None else f"“{'…' * bool(start)}{display.clipped(text[start:], most)}”"
        for text in (change.old, change.new)
    )
    return Note(f"was {old}, now {new}.", change.key)
