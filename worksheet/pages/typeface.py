"""How much room text takes in the packaged font, known without laying a page out."""

import math
from collections.abc import Collection
from functools import cache, lru_cache
from io import BytesIO
from itertools import takewhile

from fontTools.ttLib import TTFont

from worksheet.display import one_line
from worksheet.pages.fonts import FACES, font_file
from worksheet.patterns import regex

# A line may break after a space, and after a hyphen or dash inside a word.
_PIECES = regex(r"[^ ]+?(?:-(?=[^\W\d])|–| |$)")


@cache
def _advances(bold: bool) -> dict[str, float]:
    weight = 600 if bold else 400
    font = TTFont(BytesIO(font_file(f"{FACES[weight]}.ttf")))
    metrics, em = font["hmtx"].metrics, font["head"].unitsPerEm
    return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


@lru_cache(maxsize=8192)
def _ems(text: str, bold: bool) -> float:
    """Kerning is left out, which errs on the wide side. Another font's character counts as a square."""
    advances = _advances(bold)
    return sum(advances.get(character, 1.0) for character in text)


def width_of(text: str, size: float, *, bold: bool = False) -> float:
    """The length of a text on one line, in points."""
    return _ems(text, bold) * size


@lru_cache(maxsize=8192)
def line_count(text: str, width: float, size: float, *, bold: bool = False, indent: float = 0) -> int:
    """Lines that `text` wraps to, when something `indent` wide comes before it."""
    if not (text or indent):
        return 0
    lines, used = 1 + int(indent // width), indent % width
    for piece in _PIECES.findall(one_line(text)):
        needed = width_of(piece.rstrip(" "), size, bold=bold)
        if used and used + needed > width:
            lines, used = lines + 1, 0
        used += width_of(piece, size, bold=bold)
        if needed > width:
            # A word longer than a line breaks between characters, wasting up to one on each line.
            lines += math.ceil(needed / (width - size)) - 1
            used %= width - size
    return lines


def labels_for(names: Collection[str], width: float, size: float) -> dict[str, str]:
    """A label that fits `width` for each name. Where names would be cut alike, what they share gives way."""
    labels = {name: _shortened(name, width, size) for name in names}
    for label in set(labels.values()):
        alike = [name for name in names if _shortened(name, width, size) == label]
        if len(alike) > 1:
            labels |= {name: _shortened(own, width, size) for name, own in _own_parts(alike).items()}
    return labels


def _own_parts(names: list[str]) -> dict[str, str]:
    """Each name, with an ellipsis in place of the start and the end that they all share."""
    start = _shared_start(names)
    end = _shared_start([name[start:][::-1] for name in names])
    before = "…" if start else ""
    after = "…" if end else ""
    return {name: before + name[start : len(name) - end] + after for name in names}


def _shared_start(texts: list[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def _shortened(text: str, width: float, size: float) -> str:
    """The middle gives way, since names often differ only at one end. Measured in bold, the wider face."""
    text = label = one_line(text)
    keep = min(len(text), int(width))
    while keep > 1 and width_of(label, size, bold=True) > width:
        keep -= 1
        label = f"{text[: keep // 2]}…{text[len(text) - (keep + 1) // 2 :]}"
    return label
