"""Numbers as people save them: `$1,200.50`, `1.200,50 €`, `80%`, `yes`.

Only `1,234` and `1.234` can mean two things. The file's other numbers decide, or the cell is refused.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, field
from numpy.typing import NDArray

from worksheet.runs.cells import Cells, as_arrow, distinct, flags, holds_byte, is_text
from worksheet.schema import number_grammar as grammar

# The second line of each is what a spreadsheet in another language saves for its own TRUE or FALSE.
YES = (
    *("true", "yes", "y", "t", "pass", "passed", "correct", "success", "✓", "✔", "✅", "✅ pass"),
    *("wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "ja", "oui", "sí"),
)
NO = (
    *("false", "no", "n", "f", "fail", "failed", "incorrect", "failure", "✗", "✘", "❌", "❌ fail"),
    *("falsch", "faux", "falso", "onwaar", "nein", "non"),
)

_DRESSED = (
    rf"^(?P<sign>[+-]?)(?P<before>{grammar.CURRENCY})?{grammar.SPACE}*(?P<digits>[+-]?[\d.,].*?)"
    rf"{grammar.SPACE}*(?:(?P<after>{grammar.CURRENCY})|(?P<percent>%))?$"
)

Floats = NDArray[np.float64]


class Style(Struct, frozen=True):
    """What is known about a column before its cells are read."""

    words: bool = True  # yes and no count as 1 and 0
    whole: bool = False  # it holds counts
    money: bool = False
    semicolons: bool = False  # the file was saved where commas are likely to be decimal marks
    file_marks: Callable[[], set[str]] = set  # the decimal marks that the whole file shows


class Parsed(Struct, frozen=True):
    """`values` is NaN for blank cells, and for the rows listed as `unreadable` or `ambiguous`."""

    values: Floats
    unreadable: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    ambiguous: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    currencies: dict[str, int] = {}  # each sign, and the first row with it


def parse(column: Cells, style: Style) -> Parsed:
    """A column as numbers. Plain ones are read at Arrow's speed, and others once for each distinct cell."""
    if column.type == pa.bool_() and not style.words:
        column = column.cast(pa.string())
    try:
        values = _floats(column)
    except pa.ArrowInvalid:
        return _parse_dressed(column, style)
    if is_text(column) and _points_may_group(column):
        return _parse_dressed(column, style)
    odd = ~np.isfinite(values)
    if np.count_nonzero(odd) == column.null_count:
        return Parsed(values)
    return Parsed(np.where(odd, np.nan, values), np.flatnonzero(odd & flags(column.is_valid())))


def decimal_marks(column: Cells) -> set[str]:
    """The decimal marks that a column's cells prove."""
    return _Texts(column.unique()).marks() if is_text(column) else set()


def _floats(column: Cells) -> Floats:
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _points_may_group(column: Cells) -> bool:
    """Whether there are points, and all are like the one in `12.000`."""
    for cells in (column[:100], column):
        if cells is column and not holds_byte(column, "."):
            return False
        dotted = cells.filter(pc.match_substring(cells, "."))
        if not flags(pc.match_substring_regex(dotted, grammar.MAY_BE_GROUPED)).all():
            return False
    return True


class _Texts:
    """Distinct cells, taken apart into digits and what surrounds them."""

    def __init__(self, texts: Cells) -> None:
        self.text = pc.replace_substring(pc.utf8_trim_whitespace(texts.fill_null("")), "−", "-")
        self.blank = flags(pc.equal(self.text, ""))
        # Taking a cell apart is slow, so bare digits are spared it.
        bare = pc.equal(pc.ascii_trim(self.text, "0123456789.,"), "")
        parts = pc.extract_regex(pc.if_else(bare, None, self.text), _DRESSED)
        sign, self.before, digits, self.after, percent = parts.flatten()
        self.digits = pc.if_else(bare, self.text, pc.binary_join_element_wise(sign, digits, ""))
        self.percent = flags(pc.equal(percent, "%"))
        self.with_point = flags(pc.match_substring_regex(self.digits, grammar.WITH_POINT))
        self.with_comma = flags(pc.match_substring_regex(self.digits, grammar.WITH_COMMA))

    def holding(self, mark: str) -> NDArray[np.bool_]:
        return flags(pc.match_substring(self.digits, mark))

    def among(self, words: tuple[str, ...]) -> NDArray[np.bool_]:
        return flags(pc.is_in(pc.utf8_lower(self.text), pa.array(words)))

    def marks(self) -> set[str]:
        proofs = {".": self.with_point & ~self.with_comma, ",": self.with_comma & ~self.with_point}
        return {mark for mark, proof in proofs.items() if proof.any()}

    def values(self, rows: NDArray[np.bool_], mark: str) -> Floats:
        bare = pc.replace_substring_regex(self.digits.filter(as_arrow(rows)), grammar.not_a_digit(mark), "")
        return _floats(pc.replace_substring(bare, ",", ".")) / np.where(self.percent[rows], 100, 1)


def _parse_dressed(column: Cells, style: Style) -> Parsed:
    codes, unique = distinct(column)
    texts = _Texts(unique)
    two_ways = texts.with_point & texts.with_comma & (texts.holding(".") | texts.holding(","))
    mark = _decimal_mark(texts, two_ways, style) if two_ways.any() else "."
    values = np.full(len(unique), np.nan)
    for its_mark, fits in ((",", texts.with_comma), (".", texts.with_point)):
        rows = fits & (~two_ways | (mark == its_mark))
        values[rows] = texts.values(rows, its_mark)
    if style.words:
        values[texts.among(YES)], values[texts.among(NO)] = 1, 0
    if style.whole or style.money:
        values[texts.percent] = np.nan
    values[np.isinf(values)] = np.nan
    ambiguous = two_ways & (mark is None)
    unreadable = np.isnan(values) & ~texts.blank & ~ambiguous
    signs = pc.binary_join_element_wise(texts.before, texts.after, "")

    def rows_of(which: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.flatnonzero(np.append(which, False)[codes]) if which.any() else np.empty(0, np.intp)

    currencies = {
        sign: int(rows_of(flags(pc.equal(signs, sign)))[0]) for sign in signs.unique().to_pylist() if sign
    }
    return Parsed(np.append(values, np.nan)[codes], rows_of(unreadable), rows_of(ambiguous), currencies)


def _decimal_mark(texts: _Texts, two_ways: NDArray[np.bool_], style: Style) -> str | None:
    """The mark that settles `1,234` or `1.234`, or None if nothing does."""
    if own := texts.marks():
        return _only(own)
    has_points, has_commas = (texts.holding(mark)[two_ways].any() for mark in ".,")
    shown = style.file_marks()
    if has_points and has_commas:
        return _only(shown)
    if mark := _only(shown):
        # Counts with three decimals in every cell are a number format; in only some, they are grouping.
        in_only_some = texts.holding(mark)[two_ways].any() and (~two_ways & ~texts.blank).any()
        return None if style.whole and in_only_some else mark
    if has_commas:
        signed = flags(pc.is_in(texts.before, pa.array(grammar.GROUPS_WITH_COMMAS)))[two_ways].all()
        return "." if style.whole or signed else None
    if style.whole:
        return "," if style.semicolons else None
    return None if style.semicolons or shown else "."


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None
