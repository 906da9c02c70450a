"""When a page will not fit even with all our own text cut, say which of the person's fields to shorten."""

import math

from worksheet.display import one_line
from worksheet.findings import Finding
from worksheet.present.content import SMALLEST_TYPE, WIDTH
from worksheet.present.fitting import LEADING, Setting
from worksheet.present.typeface import line_count, width_of
from worksheet.schema.sheet import Sheet

_SHORTEST = 60


def overflow(sheet: Sheet, setting: Setting) -> list[Finding]:
    """The longest fields, each with a cut, until the cuts add up to the lines that the page is over."""
    lines = math.ceil(max(0, setting.height - setting.room) / (SMALLEST_TYPE * LEADING)) + 1
    surplus = lines * float(WIDTH)
    findings = []
    for keys, text, weight in sorted(_prose(sheet, setting), key=lambda field: -len(field[1]) * field[2]):
        # Text that wraps also takes up the ragged ends of its lines.
        taken = max(width_of(text, SMALLEST_TYPE), (line_count(text, WIDTH, SMALLEST_TYPE) - 1) * WIDTH)
        per_character = weight * taken / len(text)
        cut = min(10 * math.ceil(surplus / per_character / 10), len(text) - _SHORTEST)
        if surplus > 0 and cut > 0:
            surplus -= cut * per_character
            field = "this arm’s name" if keys[0] == "arms" and len(keys) == 2 else f"`{'.'.join(keys)}`"
            message = (
                f"The text does not fit on one page. Shorten {field} by about {cut:,} of its "
                f"{len(text):,} characters, or write .md, which has no limit."
            )
            findings.append(sheet.finding("page-overflow", message, *keys))
    if surplus > 0:
        many = len(setting.page.approvers) > 4
        remedy = "List fewer `decision.approvers`" if many else "Use fewer arms, or shorter names for them"
        message = f"The page is about {lines} lines too long. {remedy}, or write .md, which has no limit."
        findings.append(
            sheet.finding("page-overflow", message, *(("decision", "approvers") if many else ("arms",)))
        )
    return findings


def _prose(sheet: Sheet, setting: Setting) -> list[tuple[tuple[str, ...], str, float]]:
    """Each field that is on the page, and how much room a character of it takes beside one of the notes."""
    stated, page = sheet.stated, setting.page
    fields: list[tuple[tuple[str, ...], str | None]] = [
        ((part, key), getattr(getattr(stated, part), key))
        for part, keys in (
            ("workflow", ["receiver"]),
            ("success", ["criterion", "scored_by", "ambiguous"]),
            ("uncertainty", ["workload", "limitations"]),
            ("decision", ["reason", "override"]),
        )
        for key in keys
    ]
    for name, arm in stated.arms.items():
        fields.append((("arms", name, "stopping"), arm.stopping))
        fields.append((("arms", name, "selector", "signal"), arm.selector.signal if arm.selector else None))
    notes = [note for section in page.sections for note in section.notes]
    notes += [page.banner.decision] if page.banner and page.banner.decision else []
    title = (setting.title_size / SMALLEST_TYPE) ** 2
    weighted = [
        (keys, text, 1.0) for keys, text in fields if text and any(text in note.text for note in notes)
    ]
    weighted += [(("title",), stated.title, title)] if stated.title else []
    weighted += [(("arms", name), name, WIDTH / setting.page.table.widths[0]) for name in stated.arms]
    weighted += [
        (("decision", "approvers"), name, WIDTH / setting.signature_width) for name in page.approvers
    ]
    return [(keys, one_line(text), weight) for keys, text, weight in weighted if one_line(text)]
