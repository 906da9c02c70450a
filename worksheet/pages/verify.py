"""Does a page look as this worksheet and this data make it look?

The page is made again and the two are compared whole, so nothing here knows how a page is laid out.
"""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import Path

from worksheet.evidence.attachments import Evidence
from worksheet.evidence.differences import MOST_LISTED, RENDER_AGAIN, quoted
from worksheet.evidence.reading import HtmlPage, PdfPage, evidence_in
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.patterns import regex
from worksheet.version import VERSION

Opened = HtmlPage | PdfPage
_NUMBER = regex(r"\d+(?:[.,]\d+)*")
_MOST_WORDS_ALIGNED = 20_000


def changed_appearance(
    opened: Opened, then: Evidence, remake: Callable[[], bytes], page: Path
) -> list[Finding]:
    """Nothing if a reader sees exactly what `remake` gives; `not-reproduced` if that cannot be told.

    What the page says of its own release and typesetter only chooses between the two kinds of finding.
    """
    obstacle = f"Release {then.release} made this page, and release {VERSION} draws it otherwise."
    try:
        fresh = type(opened)(remake())
    except WorksheetError as error:
        fresh, obstacle = None, f"This page cannot be made again here: {error.findings[0].cause}"

    if fresh and fresh.appearance == opened.appearance:
        return _differences(_additions(opened, fresh), page)
    if fresh and then.release == VERSION:
        typesetter = evidence_in(fresh, page).typesetter
        if isinstance(fresh, HtmlPage) or (then.typesetter == typesetter and not fresh.has_system_fonts):
            return _differences(_changed_words(fresh.words, opened.words) or [_restyled(opened)], page)
        # Another typesetter may break lines otherwise or shorten the page, but adds no figure.
        if _numbers(opened) - _numbers(fresh):
            return _differences(_changed_words(fresh.words, opened.words), page)
        obstacle = f"This machine's typesetter ({typesetter}) or fonts draw this page otherwise."
    if updates := list(_later_updates(opened)):
        return _differences(updates, page)
    return [finding("not-reproduced", obstacle, str(page))]


def _differences(causes: list[str], page: Path) -> list[Finding]:
    return [finding("page-differs", cause, str(page), remedy=RENDER_AGAIN) for cause in causes]


def _additions(opened: Opened, original: Opened) -> list[str]:
    if isinstance(opened, PdfPage) and isinstance(original, PdfPage):
        return list(opened.additions(original))
    return []


def _later_updates(opened: Opened) -> Iterator[str]:
    """With nothing better to hold it against, a PDF must still agree with its own first revision."""
    if not isinstance(opened, PdfPage):
        return
    first = opened.first_revision()
    if first and first.appearance != opened.appearance:
        yield from _changed_words(first.words, opened.words) or [_restyled(opened)]
    elif first:
        yield from _additions(opened, first)


def _restyled(opened: Opened) -> str:
    if isinstance(opened, HtmlPage):
        return "The words are right, but the page’s styles, charts or scripts were changed."
    return "The words are right, but the drawing or fonts were changed, which can hide them."


def _numbers(opened: Opened) -> set[str]:
    return set(_NUMBER.findall(" ".join(opened.words)))


def _changed_words(expected: list[str], found: list[str]) -> list[str]:
    """Where a line breaks is of no account."""
    if "".join(expected) == "".join(found):
        return []
    matcher = SequenceMatcher(None, expected[:_MOST_WORDS_ALIGNED], found[:_MOST_WORDS_ALIGNED])
    causes = []
    for _, start, end, first, last in matcher.get_opcodes():
        right, shown = expected[start:end], found[first:last]
        if "".join(right) == "".join(shown):
            continue
        before = expected[max(0, start - 5) : start]
        place = f"after {_said(before)}" if before else "at its start"
        causes.append(
            f"The visible text differs {place}: it says {_said(shown)} where it should say {_said(right)}."
        )
    return causes[:MOST_LISTED] or ["The visible text differs near its end."]


def _said(words: list[str]) -> str:
    if not words:
        return "nothing"
    return quoted(" ".join(words))
