"""Tables whose columns already have types: Parquet files and DataFrames."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from worksheet.runs.batch import Batch
from worksheet.runs.carried import with_carried
from worksheet.runs.cells import Cells, from_arrow, from_values
from worksheet.runs.source_file import SourceFile

if TYPE_CHECKING:
    import pandas as pd


def arrow_batch(file: SourceFile, table: Any) -> Batch:
    """An Arrow table's rows."""
    columns = zip(table.column_names, table.columns, strict=True)
    return Batch.of(file, (plain for name, cells in columns for plain in from_arrow(name, cells)), len(table))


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
    """The rows of a DataFrame, in which a named index counts as columns, or of an Arrow table."""
    file = SourceFile("", Path(), "dataframe")
    if isinstance(frame, pa.Table):
        return arrow_batch(file, frame)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    named = [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]  # type: ignore[arg-type]
    columns = (plain for name, values in named for plain in from_arrow(str(name), _series_cells(values)))
    return with_carried(Batch.of(file, columns, len(frame)))


def _series_cells(values: Any) -> Cells:
    """A pandas column as an Arrow one; a mix of kinds becomes text."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        return from_values([None if blank else v for v, blank in zip(values, values.isna(), strict=True)])
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
