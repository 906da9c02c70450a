"""A page as archival PDF, with its evidence attached and a signature field for each approver.

This is the only module that uses WeasyPrint or pydyf. It relies on internals of both (the font fetcher, the
laid-out document, the PDF's objects), so pyproject.toml admits only the versions that it was tested with.
"""

import contextlib
import datetime
import io
import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from worksheet import display
from worksheet.findings import WorksheetError, finding
from worksheet.pages.fonts import FONT_SCHEME, font_file

_INSTALL = {
    "darwin": "`brew install pango`",
    "win32": "`pacman -S mingw-w64-ucrt-x86_64-pango` in MSYS2",
    "debian": "`sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`",
    "fedora": "`sudo dnf install pango`",
    "alpine": "`apk add pango harfbuzz-subset`",
    "arch": "`sudo pacman -S pango`",
    "suse": "`sudo zypper install libpango-1_0-0 libharfbuzz-subset0`",
}
_MAC_LIBRARY_PATH = "DYLD_FALLBACK_LIBRARY_PATH"
_POINTS_PER_PIXEL = 0.75
_PRINTED = 4
_EPOCH = datetime.date(1970, 1, 1)


class Attached(NamedTuple):
    """A file inside a PDF."""

    name: str
    text: str
    is_source: bool  # the page was made from it


def _weasyprint() -> Any:
    try:
        # Without Pango, WeasyPrint prints its own advice before it raises.
        with contextlib.redirect_stdout(io.StringIO()), _homebrew_libraries():
            import weasyprint
    except OSError as error:
        remedy = f"Install it with {_install_line()}, or write .html or .md instead."
        raise WorksheetError(
            finding("pdf-unavailable", "PDF needs the Pango library.", remedy=remedy)
        ) from error
    return weasyprint


def _homebrew_libraries() -> contextlib.AbstractContextManager[None]:
    """macOS does not look where Homebrew puts Pango. ctypes reads this variable each time that it searches."""
    if sys.platform != "darwin":
        return contextlib.nullcontext()
    prefixes = [os.environ.get("HOMEBREW_PREFIX"), "/opt/homebrew", "/usr/local", "/usr"]
    folders = [os.environ.get(_MAC_LIBRARY_PATH), *(f"{prefix}/lib" for prefix in prefixes if prefix)]
    return _environment(_MAC_LIBRARY_PATH, ":".join(filter(None, folders)))


@contextlib.contextmanager
def _environment(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before


def _install_line() -> str:
    import platform

    names = [sys.platform]
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        names += [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((_INSTALL[name] for name in names if name in _INSTALL), "your system’s package manager")


def typesetter() -> str:
    """The libraries whose versions decide exactly how a page is drawn."""
    version = _weasyprint().__version__
    import fontTools
    from weasyprint.text.ffi import harfbuzz, harfbuzz_subset, pango

    # This is the only way that WeasyPrint gives of asking HarfBuzz for its version.
    major = max(number for number in range(100) if harfbuzz.hb_version_atleast(number, 0, 0))
    minor = max(number for number in range(100) if harfbuzz.hb_version_atleast(major, number, 0))
    libraries = [f"WeasyPrint {version}", f"Pango {pango.pango_version()}", f"HarfBuzz {major}.{minor}"]
    if not harfbuzz_subset:
        libraries.append(f"fontTools {fontTools.version}")  # it then cuts the fonts down
    return ", ".join([*libraries, sys.platform])


@cache
def _font_fetcher() -> Any:
    urls = _weasyprint().urls

    class PackagedFonts(urls.URLFetcher):  # type: ignore[misc, name-defined]
        """Serves the packaged fonts, and has no way to reach anything else."""

        def __init__(self) -> None:
            # The base class would load the system's TLS certificates, which takes longer than the fonts.
            self._fail_on_errors = True

        def fetch(self, url: str, headers: object = None) -> Any:
            if not url.startswith(FONT_SCHEME):
                raise ValueError(f"A page may not fetch {url}")
            return urls.URLFetcherResponse(url, font_file(url.removeprefix(FONT_SCHEME)))

    return PackagedFonts()


def lay_out(html: str) -> Any:
    """A WeasyPrint document, which may have run to more than one page."""
    source = _weasyprint().HTML(string=html, url_fetcher=_font_fetcher())
    return source.render(pdf_variant="pdf/a-3a")


def one_page(
    html: str, attachments: Sequence[Attached], date: datetime.date | None, approvers: Sequence[str]
) -> bytes | None:
    """The PDF, in the same bytes whenever it is written; None if it would run to more than one page."""
    document = lay_out(html)
    if len(document.pages) > 1:
        return None
    moment = datetime.datetime.combine(date or _EPOCH, datetime.time())
    if date:
        document.metadata.created = document.metadata.modified = f"{date}T00:00:00Z"
    attached = [
        _weasyprint().Attachment(
            string=text.encode(errors="replace"),
            name=name,
            created=moment,
            modified=moment,
            relationship="Source" if is_source else "Data",
            url_fetcher=_font_fetcher(),
        )
        for name, text, is_source in attachments
    ]
    # fontTools stamps each font that it saves with the time, unless this variable gives it one.
    with _environment("SOURCE_DATE_EPOCH", "0"):
        pdf: bytes = document.write_pdf(
            pdf_variant="pdf/a-3a", attachments=attached, finisher=partial(_finish, approvers)
        )
    if missing := sorted({chr(code) for font in document.fonts.values() for code in font.missing}):
        characters = display.listing((f"{one} (U+{ord(one):04X})" for one in missing), 5)
        cause = f"No font on this machine has {characters}."
        remedy = (
            "Install one that does (the Noto fonts cover most scripts), take those characters out, "
            "or write .html instead."
        )
        raise WorksheetError(finding("pdf-unavailable", cause, remedy=remedy))
    return pdf


def _finish(approvers: Sequence[str], document: Any, pdf: Any) -> None:
    import pydyf

    # WeasyPrint lists each attachment twice.
    if "AF" in pdf.catalog:
        pdf.catalog["AF"][:] = dict.fromkeys(pdf.catalog["AF"])
    if approvers:
        page = next(item for item in pdf.objects if isinstance(item, dict) and item.get("Type") == "/Page")
        fields = [_signature_field(document, pdf, page, *signer) for signer in enumerate(approvers, 1)]
        page["Annots"] = pydyf.Array(fields)
        pdf.catalog["AcroForm"] = pydyf.Dictionary({"Fields": pydyf.Array(fields)})


def _signature_field(document: Any, pdf: Any, page: Any, number: int, approver: str) -> Any:
    """It stays out of the tag tree: strict validators would void one signature when the next is added."""
    import pydyf

    (laid_out,) = document.pages
    left, top, right, bottom = (_POINTS_PER_PIXEL * edge for edge in laid_out.anchors[f"signature-{number}"])
    height = _POINTS_PER_PIXEL * laid_out.height
    box = pydyf.Array([0, 0, right - left, bottom - top])
    blank = pydyf.Stream([], {"Type": "/XObject", "Subtype": "/Form", "BBox": box})
    pdf.add_object(blank)
    field = pydyf.Dictionary(
        {
            "Type": "/Annot",
            "Subtype": "/Widget",
            "FT": "/Sig",
            "T": pydyf.String(f"Signature {number}"),
            "TU": pydyf.String(display.one_line(approver)),
            "Rect": pydyf.Array([left, height - bottom, right, height - top]),
            "F": _PRINTED,
            "P": page.reference,
            "AP": pydyf.Dictionary({"N": blank.reference}),
        }
    )
    pdf.add_object(field)
    return field.reference
