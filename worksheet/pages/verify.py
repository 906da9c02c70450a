"""Does a page follow from this worksheet and this data?"""

import json
import math
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from worksheet import display
from worksheet.evidence.attachments import EVIDENCE_VERSION, MANIFEST, RESULT, WORKSHEET, Evidence, gather
from worksheet.evidence.reading import HtmlPage, PdfPage, open_page
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.pages.pdf import typesetter
from worksheet.pages.writing import render_page
from worksheet.schema.fields import changes, flatten
from worksheet.schema.loading import parse
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Evidence", "differences", "read_evidence"]

_MOST = 8
_HEADLINES = ("status", "delivered.value", "per_pass.value")
_REMEDY = "Do not rely on this copy; render it again."


def read_evidence(page: Path) -> Evidence:
    return _evidence(open_page(page), page)


def _evidence(opened: HtmlPage | PdfPage, page: Path) -> Evidence:
    def refusal(message: str) -> WorksheetError:
        return WorksheetError(finding("unreadable", message, str(page)))

    files = opened.attachments
    if MANIFEST not in files:
        raise refusal(
            "This file carries no evidence. Give a PDF or HTML page as `worksheet render` wrote it: "
            "Markdown and sweeps have none, and printing or scanning a page strips it."
        )
    try:
        manifest = json.loads(files[MANIFEST])
        if manifest["version"] > EVIDENCE_VERSION:
            raise refusal("A later release made this page. Upgrade `decision-worksheet` to check it.")
        dict(json.loads(files[RESULT]))
        return Evidence(**manifest, worksheet=files[WORKSHEET], result=files[RESULT])
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise refusal(
            "The evidence in this page is damaged. Get the original, or render it again."
        ) from error


def differences(page: Path, sheet: Sheet, result: Result, tasks: "pd.DataFrame | None") -> list[Finding]:
    """Inputs and figures first. Only if they agree is there one right page to hold this one against."""
    opened = open_page(page)
    then = _evidence(opened, page)
    now = gather(sheet, result, then.paper)
    found = [*_data(then, now), *_fields(then, sheet, page), *_figures(then, now, page)]
    if found:
        return found
    # The footer names the worksheet, whose file may have been renamed since.
    named = sheet.folder / then.worksheet_name if then.worksheet_name else None
    sheet = Sheet(sheet.stated, named, sheet.text, sheet.lines)
    fresh = type(opened)(render_page(sheet, result, form=opened.form, paper=then.paper, tasks=tasks))
    same_tools = then.release == now.release and (opened.form == "html" or then.typesetter == typesetter())
    messages = _words(fresh.words, opened.words) or list(opened.alterations(fresh if same_tools else None))
    remedy = _REMEDY
    if then.release != now.release:
        remedy = (
            f"Release {then.release} made it, and may word things differently: check it with that release."
        )
    return [finding("page-differs", f"{message} {remedy}", str(page)) for message in messages]


def _data(then: Evidence, now: Evidence) -> Iterator[Finding]:
    changed = changes(then.sha256, now.sha256)
    for change in changed[:_MOST]:
        if change.old is None:
            message = "This data file is read now, but the page was made without it."
        elif change.new is None:
            message = "The page was made from this data file, which is not read now."
        else:
            message = f"This data file changed: its SHA-256 was {change.old[:12]}, and is {change.new[:12]}."
        yield finding("page-differs", f"{message} Restore the data, or render the page again.", change.key)
    if len(changed) > _MOST:
        yield finding(
            "page-differs", f"{display.plural(len(changed) - _MOST, 'more data file')} changed too."
        )


def _fields(then: Evidence, sheet: Sheet, page: Path) -> Iterator[Finding]:
    if then.worksheet == sheet.text:
        return
    try:
        stated = parse(then.worksheet).stated
    except WorksheetError:
        yield finding(
            "page-differs", f"The worksheet inside this page is not a valid one. {_REMEDY}", str(page)
        )
        return
    for change in changes(flatten(stated), flatten(sheet.stated)):
        message = (
            f"`{change.key}` was {_quoted(change.old)} when the page was made, and is {_quoted(change.new)} now. "
            "Restore it, or render the page again."
        )
        yield sheet.finding("page-differs", message, *change.key.split("."))


def _figures(then: Evidence, now: Evidence, page: Path) -> Iterator[Finding]:
    changed = list(_changed(json.loads(then.result), json.loads(now.result), ""))
    if then.release != now.release:
        # Another release may put the same figures in other words.
        changed = [(key, old, new) for key, old, new in changed if not (isinstance(old, str) and " " in old)]
    changed.sort(key=lambda change: (not change[0].endswith(_HEADLINES), change[0].endswith(("low", "high"))))
    for key, old, new in changed[:_MOST]:
        message = f"The figure `{key}` is {_quoted(old)} in the page, but comes to {_quoted(new)} now."
        yield finding("page-differs", message, str(page))
    if len(changed) > _MOST:
        yield finding(
            "page-differs", f"{display.plural(len(changed) - _MOST, 'more figure')} changed too.", str(page)
        )


def _changed(old: Any, new: Any, key: str) -> Iterator[tuple[str, Any, Any]]:
    """Only what the page holds is compared, so a later release may add fields. Lines move with comments."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old:
            if not (key.startswith("findings") and name in ("line", "file")):
                yield from _changed(old[name], new.get(name), f"{key}.{name}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield key, display.plural(len(old), "item"), display.plural(len(new), "item")
        else:
            for at, (one, other) in enumerate(zip(old, new, strict=True), 1):
                yield from _changed(one, other, f"{key}.{at}")
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-15):
            yield key, old, new
    elif old != new:
        yield key, old, new


def _quoted(value: object) -> str:
    if value is None:
        return "not set"
    return (
        f"{value:.10g}"
        if isinstance(value, float)
        else f"“{display.clipped(display.one_line(str(value)), 160)}”"
    )


def _words(expected: list[str], found: list[str]) -> list[str]:
    """Where a line breaks is of no account."""
    if "".join(expected) == "".join(found):
        return []
    messages = []
    for _, start, end, first, last in (
        op for op in SequenceMatcher(None, expected, found).get_opcodes() if op[0] != "equal"
    ):
        right, shown = " ".join(expected[start:end]), " ".join(found[first:last])
        place = f"after {_quoted(' '.join(expected[max(0, start - 5) : start]))}" if start else "at its start"
        if right.replace(" ", "") != shown.replace(" ", ""):
            said = (_quoted(words) if words else "nothing" for words in (shown, right))
            messages.append(
                "The visible text differs {}: it says {} where it should say {}.".format(place, *said)
            )
    return messages[:_MOST]
