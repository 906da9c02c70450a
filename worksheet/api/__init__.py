"""The Python API, and the only orchestration. Bad input raises `WorksheetError`, which holds the findings."""
