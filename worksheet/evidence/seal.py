"""A page holds a digest of its own bytes, so that only an untouched one is replaced by the next.

Signing, annotating or editing a page breaks its seal. The seal guards against accidents, and proves nothing.
"""

import hashlib
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from worksheet.files import user_path, write_whole
from worksheet.patterns import regex

_LABEL = b"worksheet-seal:"
_DIGITS = 16
_MOST_PAGE_BYTES = 100_000_000
_BLANK = _LABEL + b"0" * _DIGITS
SEAL = regex(rb"%b[0-9a-f]{%d}" % (_LABEL, _DIGITS))


def write_sealed(path: Path, page: bytes, form: str, *, inputs: Iterable[Path], force: bool) -> None:
    """Write a page in the form `pdf`, `html`, `md` or `xlsx`, over nothing but an untouched earlier one."""
    write_whole(path, sealed(page, form), inputs=inputs, force=force, may_replace=_is_untouched)


def write_sealed_csv(path: Path, table: bytes, *, inputs: Iterable[Path], force: bool) -> None:
    """Write CSV over nothing but an untouched earlier one.

    CSV has no place for a comment, so the seal is the fraction of a second in the file's time of change.
    Any later save breaks it. So does a disk that keeps only whole seconds, which errs on the safe side.
    """
    write_whole(path, table, inputs=inputs, force=force, may_replace=_has_its_time)
    path = user_path(path)
    with suppress(OSError):
        written = path.stat()
        sealed_time = int(written.st_mtime) * 10**9 + _microseconds(path) * 1000
        os.utime(path, ns=(written.st_atime_ns, sealed_time))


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


def _is_untouched(path: Path) -> bool:
    if path.stat().st_size > _MOST_PAGE_BYTES:
        return False
    page = path.read_bytes()
    return _stamped(page) == page


def _microseconds(path: Path) -> int:
    with path.open("rb") as file:
        return int(hashlib.file_digest(file, "sha256").hexdigest(), 16) % 10**6


def _has_its_time(path: Path) -> bool:
    return path.stat().st_mtime_ns // 1000 % 10**6 == _microseconds(path)
