"""Read back what a PDF really draws, from its content stream and font widths alone."""

from io import BytesIO
from itertools import combinations
from typing import NamedTuple

import numpy as np
from pypdf import PdfReader


class Run(NamedTuple):
    left: float
    right: float
    baseline: float
    size: float


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(BytesIO(pdf)).pages).split())


def _matrix(operands):
    a, b, c, d, e, f = map(float, operands)
    return np.array([[a, b, 0], [c, d, 0], [e, f, 1]])


def _widths(font):
    table = font["/DescendantFonts"][0].get_object()["/W"]
    pairs = zip(table[::2], table[1::2], strict=True)
    return {first + at: float(width) for first, run in pairs for at, width in enumerate(run)}


def _advance(pieces, widths):
    total = 0
    for piece in pieces:
        if isinstance(piece, str | bytes):
            total += sum(widths[int(glyph)] for glyph in np.frombuffer(piece.original_bytes, ">u2"))
        else:
            total -= float(piece)
    return total / 1000


def runs_of(page):
    fonts = {name: _widths(font.get_object()) for name, font in page["/Resources"]["/Font"].items()}
    stack, drawing = [], np.eye(3)
    for operands, operator in page.get_contents().operations:
        if operator == b"q":
            stack.append(drawing)
        elif operator == b"Q":
            drawing = stack.pop()
        elif operator == b"cm":
            drawing = _matrix(operands) @ drawing
        elif operator == b"Tm":
            text = _matrix(operands)
        elif operator == b"Tf":
            widths, size = fonts[operands[0]], float(operands[1])
        elif operator == b"TJ":
            advance = _advance(operands[0], widths) * size
            placed = text @ drawing
            x, y = placed[2, :2]
            yield Run(x, x + advance * placed[0, 0], y, size * abs(placed[1, 1]))
            text = _matrix((1, 0, 0, 1, advance, 0)) @ text


def assert_well_set(pdf):
    """One page, with every run of text legible, inside the margins and clear of every other."""
    (page,) = PdfReader(BytesIO(pdf)).pages
    width, height = float(page.mediabox.width), float(page.mediabox.height)
    runs = list(runs_of(page))
    assert len(runs) > 20
    for run in runs:
        assert run.size > 7.49
        assert (width - 516) / 2 - 0.6 < run.left <= run.right < (width + 516) / 2 + 0.6
        assert 25 < run.baseline < height - 25
    for one, other in combinations(runs, 2):
        level = abs(one.baseline - other.baseline) < 0.9 * min(one.size, other.size)
        assert not (level and min(one.right, other.right) - max(one.left, other.left) > 0.3), (one, other)
