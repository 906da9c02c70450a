"""What a page says, with every figure already in words.

The PDF, HTML, Markdown and terminal all lay out this one value, and none of them words or rounds anything.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal["sign-off", "plan", "offers"]
Form = Literal["pdf", "html", "md", "xlsx"]
Paper = Literal["a4", "letter"]
Tone = Literal["good", "caution", "bad", "neutral"]


class Note(Struct, frozen=True):
    """A short paragraph, which may open with a few words in bold."""

    text: str
    lead: str = ""
    optional: bool = False  # A crowded page leaves it to the appendix.
    restated: bool = False  # It only repeats the worksheet, so the terminal leaves it out.


class Topic(Struct, frozen=True):
    """Notes under a heading. A page with no other way to fit prints the `gist` in their place."""

    title: str
    notes: Sequence[Note]
    gist: Sequence[Note] = ()


class KeyFigure(Struct, frozen=True):
    """One large figure in the top block."""

    label: str
    text: str
    aside: str = ""


class TopBlock(Struct, frozen=True):
    """The request, what it costs, what it gains, and how sure that is."""

    tone: Tone
    headline: str
    lede: str = ""
    figures: Sequence[KeyFigure] = ()
    notes: Sequence[Note] = ()


class Entry(Struct, frozen=True):
    """One cell of a table: a figure, its range or gloss, and a word on how far to trust it."""

    text: str = ""
    aside: str = ""
    mark: str = ""
    tone: Tone = "neutral"  # of the mark
    chosen: bool = False
    apart: bool = False  # Nobody receives this rate.

    @property
    def small_print(self) -> str:
        """All that follows the figure."""
        return joined(self.aside, self.mark, by=" · ")

    def __str__(self) -> str:
        return joined(self.text, self.small_print and f"({self.small_print})")


class TableRow(Struct, frozen=True):
    """A label and its entries. A `key` row is set in bold."""

    entries: Sequence[Entry]
    key: bool = False
    optional: bool = False


class PageTable(Struct, frozen=True):
    """A table whose first column holds labels. `options_across` gives each option an equal column."""

    head: Sequence[Entry]
    rows: Sequence[TableRow]
    caption: str = ""
    options_across: bool = False
    is_sum: bool = False  # Its figures add up, so they are set flush right.
    gist: "PageTable | None" = None  # The key figures alone, for a page with no other way to fit.


class Bar(Struct, frozen=True):
    """One bar: its parts from left to right, and the range of their sum. A `high` of None is open."""

    label: str
    text: str
    parts: Sequence[float] = ()
    whisker: tuple[float, float | None] | None = None
    chosen: bool = False
    remark: str = ""


class BarChart(Struct, frozen=True):
    """One figure for every option. `parts` names the parts of a bar, and `limit` marks a stated bound."""

    title: str
    bars: Sequence[Bar]
    parts: Sequence[str] = ()
    whisker: str = ""
    limit: tuple[float, str] | None = None


class Curve(NamedTuple):
    """A named line. The `main` one is drawn boldest, and one that is `apart` is dashed."""

    name: str
    points: Sequence[tuple[float, float]]
    main: bool = False
    apart: bool = False


class LineChart(Struct, frozen=True):
    """Curves against a count. `marked` points out one count, and `band` outlines the main curve's range."""

    title: str
    across: str
    curves: Sequence[Curve]
    tick_label: Callable[[float], str]
    from_zero: bool = True
    band: Sequence[tuple[float, float]] = ()
    marked: tuple[float, str] | None = None
    across_label: Callable[[float], str] | None = None  # for a quantity, in place of a count


class Appendix(Struct, frozen=True):
    """Detail for the analyst, which the terminal and the HTML page show and paper does not."""

    tables: Sequence[PageTable] = ()
    topics: Sequence[Topic] = ()


class Page(Struct, frozen=True):
    """A whole page, from top to bottom."""

    kicker: str
    title: str
    top: TopBlock | None
    alerts: Sequence[Topic] = ()
    bars: BarChart | None = None
    tables: Sequence[PageTable] = ()
    line_charts: Sequence[LineChart] = ()
    topics: Sequence[Topic] = ()
    appendix: Appendix = Appendix()
    draft: bool = False
    approvers: Sequence[str] = ()
    footer: str = ""


def topic(title: str, notes: Iterable[Note | str | None], gist: Sequence[Note] = ()) -> list[Topic]:
    """A topic, or none if it has nothing to say."""
    said = []
    for note in filter(None, notes):
        if isinstance(note, str):
            note = Note(note)
        said.append(note)
    if not said:
        return []
    return [Topic(title, list(dict.fromkeys(said)), gist)]


def sentence(text: str | None) -> str:
    """The person's words, closed with a full stop if they gave none."""
    text = (text or "").strip()
    if not text or text.rstrip("\"'”’)").endswith(tuple(".!?:…。")):
        return text
    return f"{text}."


def joined(*parts: str | None, by: str = " ") -> str:
    """The parts that are not empty, in one text."""
    return by.join(filter(None, parts))
