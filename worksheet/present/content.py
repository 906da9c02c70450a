"""What a page says, with every figure already in words. Templates only lay this out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

Kind = Literal["sign-off", "plan", "offers"]
Form = Literal["pdf", "html", "md"]
Paper = Literal["a4", "letter"]
Tone = Literal["good", "caution", "bad", "neutral"]

# Lengths are in points. Both papers share one text width, so only the height differs.
WIDTH = 516
COLUMN = 248
SMALLEST_TYPE = 7.5
MAX_ARMS = 12


class Detail(IntEnum):
    """How much of our own text a page carries. The decision's own prose is whole at every level."""

    LEAST = 0  # Warnings by name, and the notes run on across the page.
    BARE = 1  # No charts, one warning of each kind, and a slim table.
    SHORT = 2  # Warnings without their remedies; comparisons for the arm in question only.
    MAIN = 3  # No asides.
    ALL = 4


@dataclass(frozen=True)
class Fit:
    """One way to set a page."""

    detail: Detail
    size: float
    chart_height: float = 96
    charts: int = 4
    changes: int | None = None  # How many changes since the lock are listed, if not all.

    @property
    def small(self) -> float:
        return max(SMALLEST_TYPE, self.size - 1.25)

    @property
    def large(self) -> float:
        return self.size * 1.2

    @property
    def lede(self) -> float:
        """The verdict stays large for as long as anything else can give way."""
        return max(self.size, 9.25) if self.detail >= Detail.MAIN else self.size

    @property
    def headline(self) -> float:
        return self.lede * 1.5

    @property
    def gap(self) -> float:
        return 2 * self.size - 8.5

    @property
    def padding(self) -> float:
        """Above and below the text of a table cell."""
        return self.size - 6


@dataclass(frozen=True)
class Cell:
    """A figure, its interval or gloss, and a word on how far to trust it or whether it keeps a limit."""

    text: str = ""
    aside: str = ""
    mark: str = ""
    chosen: bool = False
    diagnostic: bool = False

    @property
    def small_print(self) -> str:
        return " · ".join(filter(None, (self.aside, self.mark)))


@dataclass(frozen=True)
class Row:
    """`key` rows are large and `stacked` ones are not; both set the small print under the figure."""

    cells: Sequence[Cell]
    kind: Literal["head", "key", "stacked", "inline", "divider"]


@dataclass(frozen=True)
class Table:
    head: Row
    rows: Sequence[Row]
    widths: Sequence[float]
    caption: str = ""
    arms_across: bool = False


@dataclass(frozen=True)
class Shape:
    """One SVG element."""

    tag: str
    attributes: dict[str, str | float]
    text: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    description: str
    height: float
    shapes: Sequence[Shape]


@dataclass(frozen=True)
class Note:
    """A short paragraph, which may open with a few words in bold."""

    text: str
    lead: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    notes: Sequence[Note]
    alert: bool = False


@dataclass(frozen=True)
class Banner:
    tone: Tone
    headline: str
    reason: str
    decision: Note | None = None


@dataclass(frozen=True)
class Page:
    kicker: str
    title: str
    banner: Banner | None
    table: Table
    charts: Sequence[Chart]  # The most telling first.
    sections: Sequence[Section]
    draft: bool = False
    approvers: Sequence[str] = field(default_factory=list)
    footer: str = ""


def section(title: str, notes: Iterable[Note | str | None], *, alert: bool = False) -> list[Section]:
    """A section, or none if it has nothing to say."""
    said = [Note(note) if isinstance(note, str) else note for note in notes if note]
    return [Section(title, list(dict.fromkeys(said)), alert)] if said else []


def sentence(text: str | None) -> str:
    """The person's words, closed with a full stop if they gave none."""
    text = (text or "").strip()
    return text if not text or text.rstrip("\"'”’)").endswith(tuple(".!?:…。")) else f"{text}."


def quoted(message: str) -> str:
    """A terminal's backticks, as the quotation marks of a printed page."""
    return re.sub("`([^`]*)`", "“\\1”", message)


def joined(*parts: str | None, by: str = " ") -> str:
    return by.join(filter(None, parts))
