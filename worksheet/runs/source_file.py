"""A file of run data: its bytes within the size limits, and the ways it can fail to be read."""

import codecs
import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from worksheet.findings import WorksheetError, finding
from worksheet.patterns import regex

TABLE_FORMATS = ("csv", "tsv", "excel", "parquet", "json", "jsonl")
MOST_BYTES = 4 * 2**30
# Real logs and tables shrink up to about 100 times. Anything may unpack to the smaller size.
MOST_EXPANSION = 500
ALWAYS_ALLOWED_BYTES = 256 * 2**20
MOST_COLUMNS = 20_000
MOST_CELLS = 500_000_000

_TEXT_MARKS = regex(rb"[\n\r,;\t]")


class NoRunData(WorksheetError):
    """There is no data yet: nothing at the path, or a header with no rows."""


class NoGradingSpans(WorksheetError):
    """`grading_when` names a span that no trace has. That is a slip in a pilot, and usual in production."""


class NotRunData(WorksheetError):
    """A sound file of some other kind. Inside a folder it is passed over."""


class UnknownFormat(NotRunData):
    """No reader knows the file, so it may be run data all the same."""


class SourceFile(Struct):
    """A file whose bytes affect the result. `rows` counts the table's rows that came from it."""

    name: str
    path: Path
    format: str = ""
    rows: int = 0
    sheet: str = ""  # of a workbook. `name` is the file's alone.
    sha256: str = ""  # of the bytes on disk, taken when they were read

    @property
    def place(self) -> str:
        """The file as a finding names it, with its sheet."""
        return f"{self.name}#{self.sheet}" if self.sheet else self.name

    def error(
        self, cause: str, line: int | None = None, code: str = "unreadable", *, remedy: str = ""
    ) -> WorksheetError:
        """A fault in this file."""
        return WorksheetError(finding(code, cause, self.place, line, remedy=remedy))

    def other_kind(self, cause: str, *, remedy: str = "") -> NotRunData:
        """This file is sound, and holds no rows of a run."""
        return NotRunData(finding("unreadable", cause, self.place, remedy=remedy))

    def unknown_format(self) -> NotRunData:
        """No reader knows this file."""
        cause = "This is neither a table nor the log of a harness that we know."
        remedy = "Give CSV, Excel, Parquet or JSON with one row for each attempt, and the columns `task` and `passed`."
        return UnknownFormat(finding("unreadable", cause, self.place, remedy=remedy))

    def no_rows(self) -> NoRunData:
        """This table is only a header."""
        remedy = "Add one row for each attempt."
        return NoRunData(finding("unreadable", "This table has no rows yet.", self.place, remedy=remedy))

    def beside(self, relative: str) -> "SourceFile":
        """Another file of the same log, by its path from this one's folder."""
        return SourceFile((Path(self.name).parent / relative).as_posix(), self.path.parent / relative)

    def content(self) -> bytes:
        """The file's bytes, unpacked if gzipped, without a UTF-8 byte-order mark."""
        with self.reading():
            self.check_size(self.path.stat().st_size)
            content = self.path.read_bytes()
            self.sha256 = self.sha256 or hashlib.sha256(content).hexdigest()
            if content.startswith(b"\x1f\x8b"):
                content = self._gunzipped()
        return content.removeprefix(codecs.BOM_UTF8)

    def text(self, encoding: str | None) -> bytes:
        """The content as UTF-8, from the encoding that the user states."""
        if encoding is None:
            return self.content()
        try:
            text = self.content().decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError as error:
            raise self._not_in(encoding) from error
        # Almost any bytes decode in some encodings, but what comes out is then not lines of text.
        if text and (b"\0" in text[:100] or not _TEXT_MARKS.search(text)):
            raise self._not_in(encoding)
        return text

    def digest(self) -> str:
        """The hash of the bytes that `content` gave or, for a file that is streamed, of the file now."""
        if not self.sha256:
            with self.reading(), self.path.open("rb") as stream:
                hashed = hashlib.sha256()
                block = memoryview(bytearray(2**20))  # large, as a thread waits for its turn after each
                while size := stream.readinto(block):
                    hashed.update(block[:size])
                self.sha256 = hashed.hexdigest()
        return self.sha256

    def check_size(self, size: int, most: int = MOST_BYTES) -> None:
        """Refuse `size` bytes, unpacked from this file, if they are past the limits."""
        limit = min(most, max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * self.path.stat().st_size))
        if size > limit:
            cause = f"This file holds more than {limit // 2**20:,} MB once unpacked, the limit for its size."
            raise self.error(
                cause, code="too-large", remedy="Split it, or leave out prompts and completions."
            )

    def check_shape(self, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
        """Refuse a table of this size if it is past the limits."""
        if columns > MOST_COLUMNS or rows * columns > most_cells:
            cause = f"This table is past the limit of {MOST_COLUMNS:,} columns or {most_cells:,} cells."
            raise self.error(cause, code="too-large", remedy="Keep only the columns that the worksheet uses.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn what can go wrong with any file into a finding."""
        try:
            yield
        except UnicodeError as error:
            raise self._not_in("UTF-8") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.damaged("its compressed data is cut short or corrupt") from error
        except RecursionError as error:
            raise self.damaged("it is nested too deeply") from error
        except OSError as error:
            cause = (error.strerror or "it is damaged").lower()
            raise self.error(
                f"This file cannot be read: {cause}.", remedy="Check the file and its path."
            ) from error

    def damaged(self, cause: str, line: int | None = None) -> WorksheetError:
        """This file is not what its format requires."""
        return self.error(f"This file is damaged: {cause}.", line, remedy="Copy or export it again.")

    def _not_in(self, encoding: str) -> WorksheetError:
        remedy = (
            'Save it again as UTF-8 ("CSV UTF-8" in a spreadsheet), or give its `encoding` under `runs:`. '
            'Excel on Windows writes `cp1252` for "CSV", and `utf-16` for "Unicode text".'
        )
        usual = [{"encoding": name} for name in ("cp1252", "utf-16") if name != encoding]
        cause = f"This file is not {encoding} text."
        return WorksheetError(finding("unreadable", cause, self.name, remedy=remedy, suggested=usual))

    def _gunzipped(self) -> bytes:
        pieces, size = [], 0
        with gzip.open(self.path) as stream:
            while piece := stream.read(2**24):
                size += len(piece)
                self.check_size(size)
                pieces.append(piece)
        return b"".join(pieces)
