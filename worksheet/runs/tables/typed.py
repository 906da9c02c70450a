"""Tables whose columns already have types: Parquet files and DataFrames."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from worksheet.runs.batch import Batch
from worksheet.runs.carried import with_carried
from worksheet.runs.cells import Cells, from_values
from worksheet.runs.columns import column_name
from worksheet.runs.source_file import SourceFile
from worksheet.runs.tables.nested import columns_of, fields_of
from worksheet.runs.units import unit_size

if TYPE_CHECKING:
    import pandas as pd


def arrow_batch(file: SourceFile, table: Any) -> Batch:
    """An Arrow table's rows."""
    columns = zip(table.column_names, table.columns, strict=True)
    return Batch.of(
        file, (plain for name, cells in columns for plain in _plain_columns(name, cells)), len(table)
    )


def read_parquet(file: SourceFile, content: bytes) -> Batch:
    """A Parquet file's rows, if they are within the limits."""
    import pyarrow.parquet

    file.format = "parquet"
    try:
        parquet = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        layout = parquet.metadata
        file.check_shape(layout.num_rows, layout.num_columns)
        file.check_size(sum(layout.row_group(i).total_byte_size for i in range(layout.num_row_groups)))
        table = parquet.read()
        table.validate(full=True)
        return arrow_batch(file, table)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise file.damaged("it is not a whole Parquet file") from error


def frame_batch(frame: "pd.DataFrame | pa.Table") -> Batch:
    """The rows of a DataFrame, whose index counts as columns unless it only numbers them, or of an Arrow table."""
    file = SourceFile("", Path(), "dataframe")
    if isinstance(frame, pa.Table):
        return arrow_batch(file, frame)
    named: list[tuple[str, Any]] = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and values.dtype.kind == "O":
            named.append(("", values))
        elif name is not None and name not in frame.columns:
            named.append((str(name), values))
    named += [(_heading(name), values) for name, values in frame.items()]
    columns = (plain for name, values in named for plain in _series_columns(name, values))
    return with_carried(Batch.of(file, columns, len(frame)))


def _heading(name: object) -> str:
    """The column `("cost", "small")` of a pivot table is `cost small`."""
    if isinstance(name, tuple):
        return " ".join(map(str, name))
    return str(name)


def _series_columns(name: str, series: Any) -> Iterator[tuple[str, Cells]]:
    """A pandas column as plain ones. Dicts that differ in their types are taken apart as JSON is."""
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        values = [None if is_blank else value for value, is_blank in zip(series, series.isna(), strict=True)]
        return columns_of(fields_of([{name: value} for value in values]), len(values))
    if not isinstance(array, pa.ChunkedArray):
        array = pa.chunked_array([array])
    return _plain_columns(name, array)


def _plain_columns(name: str, column: Cells) -> Iterator[tuple[str, Cells]]:
    """A typed column as plain ones. Nested fields get dotted names; lists are not cells."""
    kind = column.type
    if pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from _plain_columns(f"{name}.{field.name}", child)
    elif pa.types.is_dictionary(kind):
        yield from _plain_columns(name, column.cast(kind.value_type))
    elif pa.types.is_duration(kind):
        # In the unit that the name states, in which the column will be read.
        nanoseconds = column.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False)
        yield name, pc.divide(nanoseconds, float(10**9 * unit_size(column_name(name), "seconds")))
    elif pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # By way of text, so that a 32-bit 0.1 stays 0.1.
        exact = column if kind == pa.float64() else column.cast(pa.string()).cast(pa.float64())
        is_nan = pc.is_nan(exact)
        yield name, pc.if_else(is_nan, None, exact) if pc.any(is_nan).as_py() else exact
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        yield name, column
    elif not pa.types.is_nested(kind):
        try:
            yield name, column.cast(pa.string())
        except pa.ArrowException:
            yield name, from_values(column.to_pylist())
