"""Open a finished page: its attachments, its visible words, and any change that is not in the words."""

import contextlib
import json
import logging
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

from pypdf import PdfReader
from pypdf.errors import PyPdfError
from pypdf.generic import StreamObject

from worksheet.evidence.attachments import MANIFEST, RESULT, WORKSHEET
from worksheet.evidence.seal import SEAL
from worksheet.findings import WorksheetError, finding

MAX_BYTES = 100_000_000
_EVIDENCE = re.compile(r'<script type="application/json" id="evidence">([^<]*)</script>')
_SEAL_COMMENT = re.compile(rf"<!-- {SEAL.pattern.decode()} -->\s*\Z")
_DRAWING_KEYS = ("/Contents", "/Resources", "/MediaBox", "/CropBox", "/Rotate", "/UserUnit", "/Group")
# pypdf lets these through when a file's objects are not of the types that the format requires.
_DAMAGE = (PyPdfError, ValueError, LookupError, TypeError, AttributeError, AssertionError, RuntimeError)

# pypdf logs what it repairs; what matters of that reaches the user as a finding.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def open_page(path: Path) -> "HtmlPage | PdfPage":
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            message = (
                "This file is over 100 MB, which no page is. Give the page that `worksheet render` wrote."
            )
            raise WorksheetError(finding("too-large", message, str(path)))
        return PdfPage(content) if content.startswith(b"%PDF") else HtmlPage(content)
    except OSError as error:
        message = f"This page cannot be read: {str(error.strerror).lower()}. Check the path."
        raise WorksheetError(finding("unreadable", message, str(path))) from error
    except _DAMAGE as error:
        message = "This page is damaged or locked by a password. Get the original, or render it again."
        raise WorksheetError(finding("unreadable", message, str(path))) from error


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.words: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.words += data.split()


class HtmlPage:
    form: Literal["html"] = "html"

    def __init__(self, content: bytes) -> None:
        # Git and mail may change line ends.
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        block = _EVIDENCE.search(text)
        self.attachments: dict[str, str] = dict(json.loads(block[1])) if block else {}
        self.markup = _SEAL_COMMENT.sub("", _EVIDENCE.sub("", text, count=1)).strip()
        parser = _Words()
        parser.feed(self.markup if block else "")
        self.words = parser.words

    def alterations(self, fresh: Any) -> Iterator[str]:
        if fresh and self.markup != fresh.markup:
            yield "The words are right, but the page’s styles, charts or scripts were changed."


class PdfPage:
    form: Literal["pdf"] = "pdf"

    def __init__(self, content: bytes) -> None:
        reader = PdfReader(BytesIO(content))
        self.content = content
        self.attachments = {
            name: reader.attachments[name][0].decode()
            for name in (MANIFEST, RESULT, WORKSHEET)
            if name in reader.attachments
        }
        pages = list(reader.pages) if self.attachments else []
        self.words = [word for page in pages for word in page.extract_text().split()]
        self.drawing = [[_plain(page.get(key)) for key in _DRAWING_KEYS] for page in pages]
        self.annotations = [
            (_is_signature(note), str(note.get("/Subtype")), [float(edge) for edge in note["/Rect"]])
            for page in pages
            for note in (each.get_object() for each in page.annotations or ())
        ]

    def alterations(self, fresh: Any) -> Iterator[str]:
        """Other typesetters draw the same page otherwise. Then it is held against its own first revision."""
        original = fresh or self._first_revision()
        if original is None or self.drawing != original.drawing:
            yield "The words are right, but the drawing or fonts were changed, which can hide them."
            return
        signing_top = max((max(edges[1::2]) for *_, edges in original.annotations), default=0) + 1
        for is_signature, subtype, edges in self.annotations:
            unseen = edges[0] == edges[2] or edges[1] == edges[3]
            if not is_signature:
                yield f"An annotation ({subtype.lstrip('/')}) was added, which can cover what the page says."
            elif not unseen and max(edges[1::2]) > signing_top:
                yield "A signature was placed above the signature lines, where it can cover the page."

    def _first_revision(self) -> "PdfPage | None":
        with contextlib.suppress(*_DAMAGE):
            return PdfPage(self.content[: self.content.index(b"%%EOF") + 5])
        return None


def _is_signature(annotation: Any) -> bool:
    field = annotation if "/FT" in annotation else annotation.get("/Parent", annotation).get_object()
    return bool(annotation.get("/Subtype") == "/Widget" and field.get("/FT") == "/Sig")


def _plain(item: Any) -> Any:
    """A PDF object with its references followed and its streams decoded, so that two can be compared."""
    item = item.get_object() if hasattr(item, "get_object") else item
    if isinstance(item, dict):
        entries = {key: _plain(value) for key, value in item.items() if key not in ("/Filter", "/Length")}
        return (entries, item.get_data()) if isinstance(item, StreamObject) else entries
    return [_plain(member) for member in item] if isinstance(item, list) else item
