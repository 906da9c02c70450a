"""Decode JSON into the few fields that a reader names, skipping the rest unread."""

import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Annotated, Any, TypeVar

import msgspec

from worksheet.display import printable
from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.runs.source_file import SourceFile
from worksheet.schema.values import LARGEST

T = TypeVar("T")
Amount = Annotated[float, msgspec.Meta(ge=0, le=LARGEST)]
Count = Annotated[int, msgspec.Meta(ge=0, le=LARGEST)]
Fields = dict[str, msgspec.Raw]  # an object whose values are not decoded yet
NULL = msgspec.Raw(b"null")

# Python and JavaScript write these, though JSON has no place for them.
_NOT_FINITE = regex(rb"(?<=[:,\[\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")
_HALF_CHARACTER = regex(
    rb"(\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w",
    re.IGNORECASE,
)


@cache
def _decoder(shape: Any, strict: bool) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape, strict=strict)


def decode(
    file: SourceFile,
    text: bytes | msgspec.Raw,
    shape: type[T],
    line: int | None = None,
    *,
    strict: bool = True,
) -> T:
    """`line` is where `text` starts in the file, if known. Unless `strict`, a number may be a string."""
    decoder: msgspec.json.Decoder[T] = _decoder(shape, strict)  # type: ignore[arg-type]
    try:
        try:
            return decoder.decode(text)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            text = _NOT_FINITE.sub(b"null", bytes(text))
            text = _HALF_CHARACTER.sub(lambda found: found[1] or rb"\ufffd", text)
            return decoder.decode(text)
    except msgspec.ValidationError as error:
        raise misshapen(file, error, line) from error
    except msgspec.DecodeError as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        if line:
            line += bytes(text).rstrip().count(b"\n", 0, int(place[1]) if place else None)
        raise file.damaged("its JSON is malformed" if place else "its JSON is cut short", line) from error


def misshapen(file: SourceFile, error: msgspec.ValidationError, line: int | None) -> WorksheetError:
    """The error for sound JSON with a field of the wrong kind."""
    cause = f"This is not laid out as {file.format} files are: {printable(str(error))[:200]}."
    return file.error(cause, line, remedy="Export it again, unedited.")


def numbered_lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number."""
    return ((line, text) for line, text in enumerate(io.BytesIO(content), 1) if not text.isspace())


def is_json_lines(file: SourceFile, content: bytes) -> bool:
    """Whether each line is a JSON object. For a file of one line, its name decides."""
    first, *others = [text.strip() for _, text in islice(numbered_lines(content), 2)]
    if not (first.startswith(b"{") and first.endswith(b"}")):
        return False
    if others:
        return others[0].startswith(b"{")
    return ".jsonl" in file.path.name.lower()
