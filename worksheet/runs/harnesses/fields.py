"""Small pieces of a log's JSON, as cells and digests."""

import json
from collections.abc import Collection, Iterable
from typing import TypeVar

import msgspec

from worksheet.runs.digests import digest
from worksheet.runs.json_text import Fields, decode
from worksheet.runs.json_values import as_mapping, plain_fields
from worksheet.runs.source_file import SourceFile

T = TypeVar("T")
Records = Iterable[tuple[int | None, bytes | msgspec.Raw]]  # each with its line, if known

_LONGEST_CELL = 200
_ENCODER = json.JSONEncoder(sort_keys=True)
# These change how a run is carried out, not what it answers.
_OPERATIONAL = frozenset(
    {"apikey", "apikeyenvar", "token", "authtoken", "apibase", "apiversion", "baseurl", "headers", "device"}
    | {"timeout", "attempttimeout", "streamidletimeout", "maxretries", "maxtransientretries", "numretries"}
    | {"maxconnections", "adaptiveconnections", "numconcurrent", "batch", "batchsize", "maxbatchsize"}
    | {"cache", "cacheprompt", "cachedir", "gpumemoryutilization", "seed"}
)


def field_of(file: SourceFile, fields: Fields, key: str, shape: type[T], absent: T) -> T:
    """One field, decoded, or `absent` if it is missing or null."""
    text = fields.get(key)
    if text is None or bytes(memoryview(text)[:4]) == b"null":
        return absent
    return decode(file, text, shape)


def decode_file(file: SourceFile, part_of: SourceFile, shape: type[T]) -> T:
    """The whole of another file that belongs to a log."""
    file.format = part_of.format
    with file.reading():
        return decode(file, file.content(), shape, 1)


def short_cells(file: SourceFile, fields: Fields, prefix: str = "") -> dict[str, object]:
    """The fields that can serve as columns: numbers, booleans and short text."""
    return {
        prefix + key: decode(file, text, object)
        for key, text in fields.items()
        if len(text) <= _LONGEST_CELL and memoryview(text)[0] not in b"[{"
    }


def added_cells(file: SourceFile, fields: Fields, own: Collection[str]) -> dict[str, object]:
    """The cells that a user added beside a harness's `own` fields, with those of a provider's `usage`."""
    cells = short_cells(file, {key: text for key, text in fields.items() if key not in own})
    return cells | plain_fields(field_of(file, fields, "usage", object, None), "usage.")


def as_float(score: float | None) -> float | None:
    """A score as a float, though JSON may give it as an integer or a boolean."""
    return None if score is None else float(score)


def short_answer(text: object) -> str | None:
    """An answer that votes as the text would, without keeping a whole completion in memory."""
    if not isinstance(text, str):
        return None
    answer = text.strip()
    return answer if len(answer) <= _LONGEST_CELL else digest(answer)


def content_digest(content: object) -> str:
    """A short name for any JSON value, whatever the order of its keys."""
    return digest(_ENCODER.encode(content))


def fingerprint_of(content: object) -> str | None:
    """The digest of a question or an answer, or None if the log does not hold it."""
    return content_digest(content) if content else None


def telling_settings(settings: object) -> dict[str, object]:
    """The settings that can change an answer: no keys, timeouts or limits on connections."""
    return {
        key: value
        for key, value in as_mapping(settings).items()
        if value is not None and key.replace("_", "").lower() not in _OPERATIONAL
    }
