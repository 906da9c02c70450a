"""Zip archives, read one entry at a time and never past an entry's stated size."""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, Self

import pyarrow as pa
from msgspec import Struct

from worksheet.runs.source_file import SourceFile

MOST_ENTRY_BYTES = 2**30
MOST_ARCHIVE_BYTES = 200 * 2**30

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field


class Archive(Struct, frozen=True):
    """`entries` holds the last entry of each name, as a log that rewrites a sample intends."""

    file: SourceFile
    entries: dict[str, zipfile.ZipInfo]
    stream: BinaryIO
    advance: Callable[[int], None]  # told how far into the file the reading has come

    @classmethod
    @contextmanager
    def opened(cls, file: SourceFile, advance: Callable[[int], None]) -> Iterator[Self]:
        """The file as an open archive, if its stated sizes are within the limits."""
        with file.path.open("rb") as stream:
            try:
                entries = {entry.filename: entry for entry in zipfile.ZipFile(stream).infolist()}
            except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error) as error:
                raise file.damaged("its zip archive is cut short or corrupt") from error
            sizes = [entry.file_size for entry in entries.values()]
            file.check_size(max(sizes, default=0), MOST_ENTRY_BYTES)
            file.check_size(sum(sizes), MOST_ARCHIVE_BYTES)
            yield cls(file, entries, stream, advance)

    def read(self, name: str) -> bytes:
        """One entry, unpacked and held against its checksum."""
        # `zipfile` has no Zstandard before Python 3.14, and stops after the first of an entry's frames.
        entry = self.entries[name]
        if name.startswith("samples/"):
            self.advance(entry.header_offset)
        try:
            self.stream.seek(entry.header_offset)
            self.stream.seek(sum(_LOCAL_HEADER.unpack(self.stream.read(_LOCAL_HEADER.size))), 1)
            content = self.stream.read(min(entry.compress_size, MOST_ENTRY_BYTES))
            if entry.compress_type == _ZSTANDARD:
                content = pa.decompress(content, entry.file_size, codec="zstd", asbytes=True)
            elif entry.compress_type == zipfile.ZIP_DEFLATED:
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content, entry.file_size + 1)
        except (OSError, ValueError, OverflowError, struct.error, zlib.error) as error:
            raise self.file.damaged("an entry of its zip archive cannot be unpacked") from error
        if zlib.crc32(content) != entry.CRC:
            raise self.file.damaged("an entry of its zip archive fails its checksum")
        return content
