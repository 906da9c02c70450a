"""One reader per format, and the one table that they all give."""

from worksheet.runs.columns import column_name
from worksheet.runs.export import export_csv, safe_csv
from worksheet.runs.formats import FORMATS
from worksheet.runs.labels import Labels
from worksheet.runs.read import read_runs, table_from_frame
from worksheet.runs.source_file import NoRunData, SourceFile
from worksheet.runs.table import Table

__all__ = [
    "FORMATS",
    "Labels",
    "NoRunData",
    "SourceFile",
    "Table",
    "column_name",
    "export_csv",
    "read_runs",
    "safe_csv",
    "table_from_frame",
]
