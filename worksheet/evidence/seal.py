"""A page holds a digest of its own bytes, so that only an untouched one is replaced by the next.

Signing, annotating or editing a page breaks its seal. The seal guards against accidents, and proves nothing.
"""

import hashlib
import re
import zipfile
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from worksheet.files import write_whole

_LABEL = b"worksheet-seal:"
_DIGITS = 16
_BLANK = _LABEL + b"0" * _DIGITS
SEAL = re.compile(rb"%b[0-9a-f]{%d}" % (_LABEL, _DIGITS))


def write_sealed(path: Path, page: bytes, form: str, *, inputs: Iterable[Path], force: bool) -> None:
    """Write a page in the form `pdf`, `html`, `md` or `xlsx`, over nothing but an untouched earlier one."""
    write_whole(path, sealed(page, form), inputs=inputs, force=force, may_replace=_is_untouched)


def sealed(page: bytes, form: str) -> bytes:
    """The page with its seal, in a comment that no reader sees."""
    return _stamped(_with_blank_seal(page, form))


def _with_blank_seal(page: bytes, form: str) -> bytes:
    if form == "pdf":
        objects, keyword, end = page.rpartition(b"startxref")
        return objects + b"%" + _BLANK + b"\n" + keyword + end
    if form == "xlsx":
        workbook = BytesIO(page)
        with zipfile.ZipFile(workbook, "a") as archive:
            archive.comment = _BLANK
        return workbook.getvalue()
    if form == "md":
        return page + b"\n[//]: # (" + _BLANK + b")\n"
    return page + b"<!-- " + _BLANK + b" -->\n"


def _stamped(page: bytes) -> bytes:
    """The page with its last seal set to the digest of everything else."""
    before, _, rest = page.rpartition(_LABEL)
    after = rest[_DIGITS:]
    # Git and mail may change line ends.
    digest = hashlib.sha256((before + after).replace(b"\r\n", b"\n")).hexdigest()
    return before + _LABEL + digest[:_DIGITS].encode() + after


def _is_untouched(page: bytes) -> bool:
    return _stamped(page) == page
