"""A worksheet, from whatever form it is given in."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from worksheet.schema import loading
from worksheet.schema.sheet import Sheet

FilePath = str | PathLike[str]
Source = FilePath | Mapping[str, Any] | Sheet


def load(source: Source) -> Sheet:
    """Read and check a worksheet: a YAML file, or a mapping with the same keys."""
    if isinstance(source, Sheet):
        return source
    return loading.from_mapping(source) if isinstance(source, Mapping) else loading.read(Path(source))
