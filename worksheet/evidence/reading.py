"""Open a finished page: its evidence, its words, and everything else that decides how it looks."""

import contextlib
import json
import logging
from collections.abc import Iterator
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from pypdf import PdfReader
from pypdf.errors import PyPdfError
from pypdf.generic import StreamObject

from worksheet.evidence.attachments import EVIDENCE_VERSION, MANIFEST, RESULT, WORKSHEET, Evidence
from worksheet.evidence.seal import SEAL
from worksheet.findings import WorksheetError, finding
from worksheet.patterns import regex

MAX_BYTES = 100_000_000
_EVIDENCE = regex(r'(?<=<script type="application/json" id="evidence">)[^<]*(?=</script>)')
_SEAL_COMMENT = regex(rf"<!-- {SEAL.pattern.decode()} -->\s*\Z")
_DRAWING_KEYS = ("/Contents", "/Resources", "/MediaBox", "/CropBox", "/Rotate", "/UserUnit", "/Group")
# Scripts, layers, forms and portfolios, with which a viewer shows something other than the drawing.
_ACTIVE_KEYS = ("/AA", "/OpenAction", "/JavaScript", "/OCProperties", "/XFA", "/Collection")
_SIGNATURE_SLACK_POINTS = 6
# pypdf lets these through when a file's objects are not of the types that the format requires.
_DAMAGE = (PyPdfError, ValueError, LookupError, TypeError, AttributeError, AssertionError, RuntimeError)
_GET_THE_ORIGINAL = "Get the original, or render it again."

# pypdf logs what it repairs; what matters of that reaches the user as a finding.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def open_page(path: Path) -> "HtmlPage | PdfPage":
    """A page in either of the forms that carry evidence."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            cause = "This file is over 100 MB, which no page is."
            remedy = "Give the page that `worksheet render` wrote."
            raise WorksheetError(finding("too-large", cause, str(path), remedy=remedy))
        if content.startswith(b"%PDF"):
            return PdfPage(content)
        return HtmlPage(content)
    except OSError as error:
        cause = f"This page cannot be read: {str(error.strerror).lower()}."
        raise _unreadable(path, cause, "Check the path.") from error
    except _DAMAGE as error:
        raise _unreadable(path, "This page is damaged or locked by a password.", _GET_THE_ORIGINAL) from error


def evidence_in(opened: "HtmlPage | PdfPage", path: Path) -> Evidence:
    """The attachments of a page from this release or any earlier one."""
    files = opened.attachments
    if MANIFEST not in files:
        remedy = (
            "Give a PDF or HTML page as `worksheet render` wrote it: other forms, sweeps and rechecks have "
            "none, and printing or scanning a page strips it."
        )
        raise _unreadable(path, "This file carries no evidence.", remedy)
    try:
        manifest = json.loads(files[MANIFEST])
        if manifest["version"] > EVIDENCE_VERSION:
            raise _unreadable(path, "A later release made this page.", "Upgrade `decision-worksheet`.")
        dict(json.loads(files[RESULT]))
        return Evidence(**manifest, worksheet=files[WORKSHEET], result=files[RESULT])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged_evidence(path) from error


def read_evidence(path: Path) -> Evidence:
    """The attachments of the page at `path`."""
    return evidence_in(open_page(path), path)


def damaged_evidence(path: Path) -> WorksheetError:
    """The error for attachments that are not as any release writes them."""
    return _unreadable(path, "The evidence in this page is damaged.", _GET_THE_ORIGINAL)


def _unreadable(path: Path, cause: str, remedy: str) -> WorksheetError:
    return WorksheetError(finding("unreadable", cause, str(path), remedy=remedy))


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.words: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.words += data.split()


class HtmlPage:
    """`appearance` is every character but the evidence and the seal, so scripts and their data too."""

    form: Literal["html"] = "html"

    def __init__(self, content: bytes) -> None:
        # Git and mail may change line ends.
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        # The block's tags stay: moved into a style sheet, its content would be read as styles.
        self.appearance = _SEAL_COMMENT.sub("", _EVIDENCE.sub("", text, count=1)).strip()
        self.attachments: dict[str, str] = {}
        parser = _Words()
        if block := _EVIDENCE.search(text):  # a file with no evidence is not worth parsing
            self.attachments = dict(json.loads(block[0]))
            parser.feed(self.appearance)
        self.words = parser.words


class _Annotation(Struct, frozen=True):
    kind: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def is_visible(self) -> bool:
        return self.left < self.right and self.bottom < self.top

    def lies_in(self, field: "_Annotation") -> bool:
        overhangs = (
            field.left - self.left,
            field.bottom - self.bottom,
            self.right - field.right,
            self.top - field.top,
        )
        return max(overhangs) <= _SIGNATURE_SLACK_POINTS


class PdfPage:
    """`appearance` is each page's drawing with its fonts and size. Annotations lie on top of that."""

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
        notes = [each.get_object() for page in pages for each in page.annotations or ()]
        self.words = [word for page in pages for word in page.extract_text().split()]
        self.appearance = [[_plain(page.get(key)) for key in _DRAWING_KEYS] for page in pages]
        self.annotations = [_annotation(note) for note in notes]
        fonts = [font.get_object() for page in pages for font in _fonts(page)]
        self.has_system_fonts = any("Worksheet" not in str(font.get("/BaseFont")) for font in fonts)
        root: Any = reader.root_object
        holders = [root, *(root[key] for key in ("/Names", "/AcroForm") if key in root), *pages, *notes]
        self.is_active = any(key in holder for holder in holders for key in _ACTIVE_KEYS)

    def first_revision(self) -> "PdfPage | None":
        """The file before signatures or other updates were appended, unless it was rewritten since."""
        with contextlib.suppress(*_DAMAGE):
            first = PdfPage(self.content[: self.content.index(b"%%EOF") + 5])
            if first.appearance:
                return first
        return None

    def additions(self, original: "PdfPage") -> Iterator[str]:
        """What was laid over the drawing, other than signatures in their fields or invisible ones."""
        fields = [each for each in original.annotations if each.kind == "signature"]
        if self.is_active:
            yield "A script, layer or form was added, which can change what the page shows."
        for note in self.annotations:
            if note.kind == "signature":
                if note.is_visible and not any(note.lies_in(field) for field in fields):
                    yield "A signature was placed outside the signature fields, where it can cover the page."
            elif note not in original.annotations:
                yield f"An annotation ({note.kind}) was added, which can cover what the page says."


def _fonts(page: Any) -> list[Any]:
    resources = page["/Resources"]
    if "/Font" not in resources:
        return []
    return list(resources["/Font"].values())


def _annotation(note: Any) -> _Annotation:
    field = note
    if "/FT" not in note:  # a widget may inherit its type from the field that it shows
        field = note.get("/Parent", note).get_object()
    kind = str(note.get("/Subtype")).lstrip("/")
    if kind == "Widget" and field.get("/FT") == "/Sig":
        kind = "signature"
    x0, y0, x1, y1 = (float(edge) for edge in note["/Rect"])
    return _Annotation(kind, min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _plain(item: Any) -> Any:
    """A PDF object with its references followed and its streams decoded, so that two can be compared."""
    if hasattr(item, "get_object"):
        item = item.get_object()
    if isinstance(item, list):
        return [_plain(member) for member in item]
    if not isinstance(item, dict):
        return item
    entries = {key: _plain(value) for key, value in item.items() if key not in ("/Filter", "/Length")}
    if isinstance(item, StreamObject):
        return entries, item.get_data()
    return entries
