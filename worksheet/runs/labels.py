"""A column of text as names. Those that look the same, or mean the same, are one name."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from worksheet.patterns import regex
from worksheet.runs.cells import Cells, distinct

_INVISIBLE = regex("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_ODD_SPACES = regex("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_JOINERS = "\u200c\u200d"  # part of the spelling inside a Persian word or an emoji, and stray at an end
# What a blank cell means, then other words for the same.
USUAL_WORDS = {
    "stage": ("generate", "generation"),
    "status": (
        "ok",
        "success",
        "successful",
        "succeeded",
        "complete",
        "completed",
        "done",
        "finished",
        "200",
    ),
}
_AWAITING = regex(
    r"pending|awaiting|queued|running|progress|review|to.?do|tbd|(un|not.(yet.)?)(graded|scored|checked|run|started)"
)
_BROKEN = regex(r"err|fail|time|crash|limit|exceed|max|length|truncat|refus")


class Names(Sequence[str]):
    """Distinct names. They stay in Arrow until they are gone through, which those of many tasks seldom are."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return self.cells[position].to_pylist()
        return self.cells[position].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __contains__(self, name: object) -> bool:
        return bool(pc.index(self.cells, name).as_py() >= 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Names | list) and self._listed == list(other)

    @cached_property
    def _listed(self) -> list[str]:
        return list(self.cells.to_numpy(zero_copy_only=False))


class Labels(NamedTuple):
    """A text column: each row's index into `names`, or -1 for a blank."""

    codes: NDArray[np.int32]
    names: Names


def labels_of(column: str, texts: Cells, fill: str | None) -> Labels:
    """A column's texts as labels, with `fill` or else the usual word in its blank cells."""
    usual = USUAL_WORDS.get(column, ())
    codes, typed = distinct(texts)
    if (usual or fill) and (codes < 0).any():
        codes = np.where(codes < 0, np.int32(len(typed)), codes)
        typed = pa.concat_arrays([typed, pa.array([""])])
    names = _as_names(typed)
    names = pc.if_else(pc.equal(names, ""), pa.scalar(fill or None, pa.string()), names)
    if usual:
        names = pc.utf8_lower(names).fill_null(usual[0])
        names = pc.if_else(pc.is_in(names, pa.array(usual)), usual[0], names)
    if not names.equals(typed):
        merged, names = distinct(pa.chunked_array([names]))
        codes = np.append(merged, np.int32(-1))[codes]
    return Labels(codes, Names(names))


def labels_of_absent(column: str, rows: int) -> Labels:
    """Every row has the column's usual word, or else is blank. The one code is stored once."""
    names = USUAL_WORDS.get(column, ())[:1]
    return Labels(np.broadcast_to(np.int32(len(names) - 1), rows), Names(pa.array(names, pa.string())))


def folded(column: str, typed: str) -> str:
    """A value that a key asks for, as the column's labels would have it, in lower case."""
    if typed.lower() in USUAL_WORDS.get(column, ()):
        return USUAL_WORDS[column][0]
    return _plain_name(typed).casefold()


def explains_blank_verdict(status: Labels, passed: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The rows whose status says that they broke. In their own tables, people also write `pending` or `closed`."""
    codes, names = status
    awaits = np.array([bool(_AWAITING.search(name)) for name in names])
    sounds_broken = np.array([bool(_BROKEN.search(name)) for name in names])
    has_passes = np.bincount(codes, passed == 1, len(names)) > 0
    is_mostly_graded = np.bincount(codes, np.where(np.isnan(passed), -1, 1), len(names)) > 0
    is_sound = awaits | (has_passes & is_mostly_graded)
    return np.asarray(sounds_broken | ~is_sound)[codes]


def _plain_name(typed: str) -> str:
    """A name as it looks: with no invisible marks, ordinary spaces, and each accent written one way."""
    visible = _ODD_SPACES.sub(" ", _INVISIBLE.sub("", typed))
    return unicodedata.normalize("NFC", visible).strip(_JOINERS).strip()


def _as_names(typed: Cells) -> Cells:
    if pc.all(pc.string_is_ascii(typed), min_count=0).as_py():
        return pc.utf8_trim_whitespace(typed)
    return pa.array([text and _plain_name(text) for text in typed.to_pylist()], pa.string())
