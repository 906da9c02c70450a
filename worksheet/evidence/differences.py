"""A page's evidence held against today's worksheet, data and figures."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from worksheet import display
from worksheet.evidence.attachments import Evidence
from worksheet.evidence.disclosure import disclosed_worksheet, file_name
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.schema.fields import changes, flatten
from worksheet.schema.loading import parse
from worksheet.schema.result import DataFile, Result
from worksheet.schema.sheet import Sheet
from worksheet.version import VERSION

MOST_LISTED = 8
RENDER_AGAIN = "Do not rely on this copy; render it again."
_HEADLINES = ("delivered", "charge_per_pass")
_ABOUT_FILES = ("data", "pilot_path")  # these are judged by their hashes
_ONLY_WORDS = ("findings", "read_as", "notes", "columns")


class _ChangedFigure(Struct, frozen=True):
    keys: tuple[str, ...]
    old: Any
    new: Any

    @property
    def is_headline(self) -> bool:
        """A delivered rate or a charge per pass: no release may differ on these and call it a correction."""
        return self.keys[0] == "arms" and self.keys[2:] in [(name, "value") for name in _HEADLINES]

    def __str__(self) -> str:
        old, new = quoted(self.old), quoted(self.new)
        return f"The figure `{'.'.join(self.keys)}` is {old} in the page, but comes to {new} now."


def changed_data(then: Evidence, files: list[DataFile]) -> Iterator[Finding]:
    """The page's data files that are gone or altered. A file that was only moved is the same file."""
    missing = then.data
    unknown = {}
    for file in files:
        if missing[file_name(file.name), file.sha256]:
            missing[file_name(file.name), file.sha256] -= 1
        else:
            unknown[file_name(file.name)] = file
    found = []
    remedy = "Restore the data, or render the page again."
    for name, sha256 in missing.elements():
        if altered := unknown.get(name):
            cause = f"This data file changed: its SHA-256 was {sha256[:12]}, and is {altered.sha256[:12]}."
            found.append(finding("page-differs", cause, altered.name, remedy=remedy))
        else:
            cause = "The page was made from this data file, which is not read now."
            found.append(finding("page-differs", cause, name, remedy=remedy))
    yield from _first_few(found, "data file")


def added_data(then: Evidence, files: list[DataFile]) -> Iterator[Finding]:
    """Files that are read now and were not then. Another release may well read more of a folder."""
    known = then.data
    names = {name for name, _ in known}
    has_more = len(files) > len(then.sha256)
    added = []
    for file in files:
        name = file_name(file.name)
        if name not in names or (has_more and (name, file.sha256) not in known):
            added.append(file)
    if has_more and not added:
        added = files[len(then.sha256) :]  # copies
    code = "page-differs" if then.release == VERSION else "not-reproduced"
    cause = "This data file is read now, but the page was made without it."
    yield from _first_few([finding(code, cause, file.name) for file in added], "data file")


def changed_fields(then: Evidence, sheet: Sheet, page: Path) -> Iterator[Finding]:
    """Values that differ between the worksheets. One release reads both, so its defaults fill both alike."""
    try:
        old = _disclosed_values(parse(then.worksheet))
    except WorksheetError:
        cause = "The worksheet inside this page is not a valid one."
        yield finding("page-differs", cause, str(page), remedy=RENDER_AGAIN)
        return
    for change in changes(old, _disclosed_values(sheet)):
        cause = f"`{change.key}` was {quoted(change.old)} when the page was made, and is {quoted(change.new)} now."
        remedy = "Restore it, or render the page again."
        yield sheet.finding("page-differs", cause, *change.key.split("."), remedy=remedy)


def changed_figures(then: Evidence, now: Result, page: Path) -> Iterator[Finding]:
    """Figures that differ. Under another release, all but the headline ones may have been corrected."""
    old, new = json.loads(then.result), json.loads(now.model_dump_json())
    if not _has_headlines(old, list(now.arms)):
        cause = "The result inside this page lacks the figures of this worksheet's arms."
        yield finding("page-differs", cause, str(page), remedy=RENDER_AGAIN)
        return
    same_release = then.release == VERSION
    passed_over = set(_ABOUT_FILES)
    if not same_release:
        yield from _new_blockers(old, now, page)
        passed_over.update(_ONLY_WORDS)
    old = {key: value for key, value in old.items() if key not in passed_over}
    changed = [figure for figure in _changed(old, new, ()) if same_release or not _is_wording(figure)]
    changed.sort(key=lambda figure: (not figure.is_headline, figure.keys[-1] in ("low", "high")))
    code = "not-reproduced"
    if same_release or any(figure.is_headline for figure in changed):
        code = "page-differs"
    yield from _first_few([finding(code, str(figure), str(page)) for figure in changed], "figure")


def quoted(value: object) -> str:
    """A value from a page or a worksheet, fit for a message."""
    if value is None:
        return "not set"
    if isinstance(value, float):
        return f"{value:.10g}"
    return f"“{display.clipped(display.one_line(str(value)), 160)}”"


def _disclosed_values(sheet: Sheet) -> dict[str, str]:
    return flatten(parse(disclosed_worksheet(sheet)).stated)


def _has_headlines(result: dict[str, Any], names: list[str]) -> bool:
    arms = result.get("arms")
    if not isinstance(arms, dict) or sorted(arms) != sorted(names):
        return False
    for arm in arms.values():
        if not isinstance(arm, dict) or not all(name in arm for name in _HEADLINES):
            return False
        estimates = [arm[name] for name in _HEADLINES if arm[name] is not None]
        if not all(isinstance(estimate, dict) and "value" in estimate for estimate in estimates):
            return False
    return True


def _new_blockers(old: dict[str, Any], now: Result, page: Path) -> Iterator[Finding]:
    earlier = json.dumps(old.get("findings"))
    for found in now.findings:
        if found.level == "blocker" and f'"{found.code}"' not in earlier:
            cause = f"This release would not let it be signed ({found.code}): {found.cause}"
            yield finding("not-reproduced", cause, str(page), remedy=found.remedy)


def _is_wording(figure: _ChangedFigure) -> bool:
    """Sentences may change, and a field that was empty then may be filled now."""
    if figure.is_headline:
        return False
    is_sentence = isinstance(figure.old, str) and " " in figure.old and figure.keys[-1] != "arm"
    return is_sentence or figure.old is None


def _changed(old: Any, new: Any, keys: tuple[str, ...]) -> Iterator[_ChangedFigure]:
    """Only what the page holds is compared, so a later release may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old:
            if keys[:1] != ("findings",) or name != "file":  # the worksheet may have been renamed
                yield from _changed(old[name], new.get(name), (*keys, name))
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield _ChangedFigure((*keys, "count"), float(len(old)), float(len(new)))
        else:
            for at, (one, other) in enumerate(zip(old, new, strict=True), 1):
                yield from _changed(one, other, (*keys, str(at)))
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-9, abs_tol=1e-15):
            yield _ChangedFigure(keys, old, new)
    elif _is_estimate(old) or _is_estimate(new):
        # One side has no such estimate at all.
        yield _ChangedFigure((*keys, "value"), _bare_value(old), _bare_value(new))
    elif old != new:
        yield _ChangedFigure(keys, old, new)


def _is_estimate(value: Any) -> bool:
    return isinstance(value, dict) and "value" in value


def _bare_value(figure: Any) -> Any:
    if _is_estimate(figure):
        return figure["value"]
    return figure


def _first_few(found: list[Finding], noun: str) -> Iterator[Finding]:
    yield from found[:MOST_LISTED]
    if rest := found[MOST_LISTED:]:
        yield finding(rest[0].code, f"{display.plural(len(rest), f'more {noun}')} changed too.")
