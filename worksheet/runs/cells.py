"""Columns of cells as Arrow arrays: text, 64-bit numbers or booleans, whatever they came from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells = Any  # a pyarrow.ChunkedArray; pyarrow ships no types

# A spreadsheet runs text that starts like this. An apostrophe in front marks it as text.
FORMULA_START = r"'*[=+\-@\t\r]"


def from_values(values: Sequence[object]) -> Cells:
    """Python values as one column; a mix of kinds becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {bool}, {int}, {float}):
        try:
            return pa.chunked_array([pa.array(values, from_pandas=True)])
        except (OverflowError, UnicodeError):
            pass
    return pa.chunked_array([pa.array(list(map(as_typed, values)), pa.string())])


def as_typed(value: object) -> str | None:
    """One value as text that reads back as the same value."""
    if value is None or value != value:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        # An exponent keeps 1.234 from being taken for a grouped 1234 beside decimal commas.
        text = str(value).removesuffix(".0")
        return f"{text}e0" if text[-4:-3] == "." and "e" not in text and abs(value) >= 1 else text
    return str(value).encode(errors="backslashreplace").decode()


def is_text(column: Cells) -> bool:
    """Whether the cells are text, as all those of a CSV file are."""
    return bool(column.type == pa.string())


def as_text(column: Cells) -> Cells:
    """Whole numbers are written in full, so that an id from a spreadsheet matches the same id as text."""
    if column.type == pa.float64():
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    return column.cast(pa.string())


def as_arrow(values: NDArray[Any]) -> Cells:
    """Numbers or flags as an Arrow array. `pa.array` would load `numpy.ma`, a fiftieth of a small run."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def from_numbers(values: NDArray[Any]) -> Cells:
    """Numbers as a column, in which NaN is a blank."""
    is_blank = np.isnan(values)
    return pa.chunked_array([pa.array(values, mask=is_blank) if is_blank.any() else as_arrow(values)])


def from_labels(codes: NDArray[np.integer], names: Sequence[str]) -> Cells:
    """Each row's name as a column, in which the code -1 is a blank."""
    return pa.chunked_array([pa.array(names, pa.string()).take(pa.array(codes, mask=np.less(codes, 0)))])


def repeated(text: str, rows: int) -> Cells:
    """A column with the same text on every row."""
    return pa.chunked_array([pa.repeat(text, rows)])


def blanks(column: Cells) -> NDArray[np.bool_]:
    """Which cells are null, empty or only spaces."""
    if not is_text(column):
        return flags(column.is_null())
    if column.null_count == 0 and _is_all_visible(column):
        return np.asarray(pc.binary_length(column).to_numpy() == 0)
    return flags(pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column)).fill_null(True))


def flags(mask: Cells) -> NDArray[np.bool_]:
    """An Arrow mask as a NumPy one, in which a null is false."""
    return np.asarray(mask.fill_null(False).to_numpy(zero_copy_only=False), dtype=bool)


def holds_byte(column: Cells, character: str) -> bool:
    """Whether any text may hold this ASCII character. Many times faster than a search cell by cell."""
    return any((text == ord(character)).any() for text in _bytes_of(column))


def _is_all_visible(column: Cells) -> bool:
    """Whether every character is ASCII, and none is a space."""
    return all(text.view(np.int8).min() > ord(" ") for text in _bytes_of(column))


def _bytes_of(column: Cells) -> Iterator[NDArray[np.uint8]]:
    buffers = (chunk.buffers()[2] for chunk in column.chunks)
    return (np.frombuffer(buffer, np.uint8) for buffer in buffers if buffer)


def distinct(column: Cells) -> tuple[NDArray[np.int32], Cells]:
    """Each cell's position among the distinct values (-1 for null), and those values."""
    chunks = column.dictionary_encode().chunks
    if not chunks:
        return np.empty(0, np.int32), pa.array([], column.type)
    codes = pa.chunked_array([chunk.indices for chunk in chunks])
    if codes.null_count:
        codes = codes.fill_null(-1)
    return codes.to_numpy(), chunks[-1].dictionary
