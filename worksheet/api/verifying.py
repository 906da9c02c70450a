"""A page held against its worksheet and data."""

import json
import os
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from worksheet import display
from worksheet.api.arguments import FilePath, path_argument
from worksheet.api.comparing import compare
from worksheet.api.evaluating import evaluate
from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.planning import planned_from
from worksheet.api.rendering import disclosed, page_bytes
from worksheet.evidence.attachments import Evidence
from worksheet.evidence.differences import added_data, changed_data, changed_fields, changed_figures
from worksheet.evidence.disclosure import pilot_name
from worksheet.evidence.lock import lock_records
from worksheet.evidence.reading import damaged_evidence, evidence_in, open_page
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.records import replace
from worksheet.results.evaluation import Evaluation
from worksheet.schema import loading
from worksheet.schema.sheet import Sheet
from worksheet.schema.what_if import what_if
from worksheet.version import VERSION

_PILOT_DEPTHS = ("*", "*/*", "*/*/*")


def verify(
    page: FilePath,
    source: Source | None = None,
    runs: StandIn = None,
    *,
    pilot: FilePath | None = None,
) -> list[Finding]:
    """What stands between a page and its inputs; nothing, if all that a reader sees follows from them.

    `page-differs` is a real difference. `not-reproduced` alone means that the inputs, delivered rates and
    charges agree, but that another release or typesetter must check the rest.

    The worksheet defaults to the one of the same name beside the page. `pilot` is for a plan whose pilot
    is no longer where it was.
    """
    from worksheet.pages.verify import changed_appearance

    path = path_argument("page", page)
    opened = open_page(path)
    then = evidence_in(opened, path)
    if source is None:
        source = _worksheet_beside(path, then)
    given = reader_for(source, runs)
    sheet = _with_values_tried(given.sheet, then, path)
    try:
        fresh = _as_it_was_made(then, sheet, given.frame, pilot, path)
    except WorksheetError as error:
        if then.release == VERSION:
            raise
        cause = f"Release {then.release} made this page, and release {VERSION} stops at its inputs."
        raise WorksheetError(*error.findings, _full_check(cause, then, path, sheet)) from error

    inputs = [
        *changed_data(then, fresh.data),
        *added_data(then, fresh.data),
        *changed_fields(then, sheet, path),
    ]
    found = [*inputs, *changed_figures(then, disclosed(fresh), path)]
    if _differs(found) and not inputs and then.release != VERSION:
        cause = (
            f"The inputs agree, but release {then.release} made this page from them, and this is {VERSION}."
        )
        return [*found, _full_check(cause, then, path, sheet)]
    if not _differs(found):
        # Only now is there one right page. Its footer names the worksheet, which may have been renamed.
        old_path = sheet.folder / then.worksheet_name if then.worksheet_name else None
        remake = partial(page_bytes, fresh, opened.form, then.paper, replace(sheet, path=old_path))
        found += changed_appearance(opened, then, remake, path)
    if found and not _differs(found):
        cause = f"The inputs agree, and so do these figures: {_headlines(fresh)}. Check them on the page."
        found.append(_full_check(cause, then, path, sheet))
    return found


def _differs(found: list[Finding]) -> bool:
    return any(each.code == "page-differs" for each in found)


def _worksheet_beside(page: Path, then: Evidence) -> Path:
    path = then.worksheet_beside(page)
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        cause = f"Its worksheet, {path.name}, is not beside it."
        remedy = "Run `worksheet verify PAGE WORKSHEET`."
        raise WorksheetError(finding("unreadable", cause, page.name, remedy=remedy))
    return path


def _as_it_was_made(
    then: Evidence, sheet: Sheet, runs: StandIn, pilot: FilePath | None, page: Path
) -> Evaluation:
    """Neither run data that came after a plan nor a lock that came after any page voids it."""
    fresh: Evaluation
    if then.kind == "offers":
        # A page from before `what_if` holds only its volume.
        volume = then.volume if _values_tried(then, page) is None else None
        fresh = compare(sheet, runs, volume=volume)
    elif then.kind == "plan":
        reader = replace(reader_for(sheet, runs), ignores_files=not then.sha256)
        fresh = planned_from(reader, _pilot_path(then, sheet, pilot, page))
    else:
        fresh = evaluate(sheet, runs)
    return fresh.held_against_lock(_records_then(then, sheet, page))


def _with_values_tried(sheet: Sheet, then: Evidence, page: Path) -> Sheet:
    tried = _values_tried(then, page) or {}
    return what_if(sheet, tried.get("volume"), tried.get("failure_cost"))


def _values_tried(then: Evidence, page: Path) -> dict[str, Any] | None:
    """What `--volume` and `--failure-cost` put in place of the worksheet's values."""
    try:
        tried = json.loads(then.result).get("what_if")
        return None if tried is None else dict(tried)
    except (AttributeError, TypeError, ValueError) as error:
        raise damaged_evidence(page) from error


def _records_then(then: Evidence, sheet: Sheet, page: Path) -> int:
    """As many records as the page counted, and any from before its data, which it cannot have missed."""
    try:
        lock = json.loads(then.result).get("lock")
        counted = int(lock["records"]) if lock else 0
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise damaged_evidence(page) from error
    if then.kind != "sign-off" or not then.sha256:
        return max(counted, 0)
    before_data = [count for count, record in enumerate(lock_records(sheet), 1) if not record.data_existed]
    return max(0, counted, *before_data)


def _pilot_path(then: Evidence, sheet: Sheet, given: FilePath | None, page: Path) -> str | None:
    """A page keeps only a digest of a path with a folder in it, so the path is looked for."""
    if then.pilot is None:
        return None
    if given is not None:
        return loading.seen_from(sheet.folder, path_argument("pilot", given))
    if not then.pilot.startswith("#"):
        return then.pilot
    for depth in _PILOT_DEPTHS:
        for found in sheet.folder.glob(depth):
            relative = found.relative_to(sheet.folder).as_posix()
            if then.pilot in (pilot_name(relative), pilot_name(found.absolute().as_posix())):
                return relative
    cause = "This plan was made with a pilot, which is not in the worksheet's folder."
    raise WorksheetError(finding("unreadable", cause, str(page), remedy="Name it with `--pilot RUNS`."))


def _headlines(result: Evaluation) -> str:
    figures = []
    for name, arm in result.arms.items():
        if not arm.delivered or arm.delivered.value is None:
            continue
        figure = f"`{name}` delivers {display.percent(arm.delivered.value, 1)}"
        if arm.charge_per_pass and arm.charge_per_pass.value is not None:
            figure += f" at {display.money(arm.charge_per_pass.value, result.currency)} a pass"
        figures.append(figure)
    return "; ".join(figures) or "none is established"


def _full_check(cause: str, then: Evidence, page: Path, sheet: Sheet) -> Finding:
    words = ["worksheet", "verify", str(page)]
    if sheet.path:
        words.append(str(sheet.path))
    remedy = f"For the full check, run `{shlex.join(words)}` with release {then.release}"
    if then.typesetter:
        remedy += f" on a machine with {display.clipped(display.one_line(then.typesetter), 120)}"
    return finding("not-reproduced", cause, str(page), remedy=f"{remedy}.")
