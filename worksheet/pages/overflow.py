"""When a page will not fit even with all our own text cut, say which of the person's fields to shorten."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from worksheet.findings import Finding
from worksheet.pages.fitting import Setting
from worksheet.pages.geometry import LEADING, SMALLEST_TYPE
from worksheet.schema.sheet import Sheet
from worksheet.schema.worksheet import Worksheet

Keys = tuple[str, ...]

_SHORTEST, _STEP = 60, 10
_LINE = SMALLEST_TYPE * LEADING
_PROSE = {
    "workflow": ("receiver",),
    "success": ("criterion", "scored_by", "ambiguous"),
    "uncertainty": ("workload", "limitations"),
    "decision": ("reason", "override"),
}


def overflow(sheet: Sheet, tightest: Callable[[Worksheet], Setting]) -> list[Finding]:
    """The longest fields, each with a cut, until the page would fit."""

    def excess(stated: Worksheet) -> float:
        setting = tightest(stated)
        return setting.height + _LINE - setting.room

    stated, findings = sheet.stated, []
    for keys, text in sorted(_prose(stated).items(), key=lambda field: -len(field[1])):
        if len(text) <= _SHORTEST or excess(stated) <= 0:
            break
        cut = _least_cut(stated, keys, text, excess)
        shorter = _with_text(stated, keys, text[:-cut])
        if excess(shorter) < excess(stated):
            stated = shorter
            remedy = (
                f"Shorten `{'.'.join(keys)}` by about {cut:,} of its {len(text):,} characters, "
                "or write .md, which has no limit."
            )
            findings.append(
                sheet.finding("page-overflow", "The text does not fit on one page.", *keys, remedy=remedy)
            )
    if (over := excess(stated)) > 0 or not findings:
        findings.append(_too_many(sheet, max(math.ceil(over / _LINE), 1)))
    return findings


def _least_cut(stated: Worksheet, keys: Keys, text: str, excess: Callable[[Worksheet], float]) -> int:
    """The fewest characters whose loss makes the page fit, or all that the field can spare."""
    most = len(text) - _SHORTEST
    cuts = range(_STEP, most, _STEP)
    at = bisect_left(cuts, True, key=lambda cut: excess(_with_text(stated, keys, text[:-cut])) <= 0)
    return cuts[at] if at < len(cuts) else most


def _too_many(sheet: Sheet, lines: int) -> Finding:
    cause = f"The page is about {lines:,} lines too long."
    if len(sheet.stated.decision.approvers) > 4:
        remedy = "List fewer `decision.approvers`, or write .md, which has no limit."
        return sheet.finding("page-overflow", cause, "decision", "approvers", remedy=remedy)
    remedy = "Use fewer arms or shorter names for them, or write .md, which has no limit."
    return sheet.finding("page-overflow", cause, "arms", remedy=remedy)


def _prose(stated: Worksheet) -> dict[Keys, str]:
    fields: dict[Keys, str | None] = {("title",): stated.title}
    for part, keys in _PROSE.items():
        fields |= {(part, key): getattr(getattr(stated, part), key) for key in keys}
    fields |= {("decision", "accepts", code): reason for code, reason in stated.decision.accepts.items()}
    for name, arm in stated.arms.items():
        fields["arms", name, "stopping"] = arm.stopping
        if arm.selector:
            fields["arms", name, "selector", "signal"] = arm.selector.signal
    return {keys: text for keys, text in fields.items() if text}


def _with_text(holder: Any, keys: Keys, text: str) -> Any:
    """A copy of a model or mapping, with `text` at the end of a path of keys."""
    if not keys:
        return text
    key = keys[0]
    if isinstance(holder, BaseModel):
        return holder.model_copy(update={key: _with_text(getattr(holder, key), keys[1:], text)})
    return holder | {key: _with_text(holder[key], keys[1:], text)}
