"""The arguments that several functions take, each checked in one place."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from worksheet.display import listing
from worksheet.files import user_path
from worksheet.findings import WorksheetError, finding
from worksheet.schema import loading
from worksheet.schema.source import RunSource

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | os.PathLike[str]
RunData: TypeAlias = "FilePath | Sequence[FilePath] | pd.DataFrame"

ONLY_A_PATH = "a path here. Only `runs`, a worksheet's `join`, and their `path` take a DataFrame"


def wrong_type(name: str, value: object, wanted: str) -> WorksheetError:
    """An argument of a type that cannot be used."""
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    given = f"{package}.{kind.__name__}".removeprefix("builtins.")
    return WorksheetError(
        finding("schema", f"`{name}` cannot be of type `{given}`.", remedy=f"Give {wanted}.")
    )


def is_frame(value: object) -> "TypeGuard[pd.DataFrame]":
    """Whether this is a DataFrame. Nobody can hold one without pandas, so it is not loaded to ask."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def path_argument(name: str, value: object) -> Path:
    """One path, in which `~` is the home folder."""
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, value, "a path")
    return user_path(value)


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    """Refuse a value that is not one of these."""
    if not isinstance(value, str | None) or value not in choices:
        named = listing((f"`{choice}`" for choice in choices if choice), 9, "or")
        cause = f"`{name}` cannot be `{str(value)[:40]}`."
        raise WorksheetError(finding("schema", cause, remedy=f"Give {named}."))


def run_paths(name: str, value: object) -> list[Path]:
    """The path or paths of some run data."""
    items = value if isinstance(value, list | tuple) else [value]
    paths = []
    for item in items:
        if not isinstance(item, str | os.PathLike):
            raise wrong_type(name, item, "a path, a list of paths, or one pandas DataFrame")
        paths.append(user_path(item))
    return paths


def named_runs(runs: object, options: Mapping[str, Any]) -> "tuple[RunSource, pd.DataFrame | None]":
    """Run data that is named outside a worksheet: how to read it and, if it is one, the DataFrame."""
    for key, value in options.items():
        if is_frame(value):
            raise wrong_type(key, value, ONLY_A_PATH)
    if is_frame(runs):
        return loading.run_source(["DataFrame"], options), runs
    return loading.run_source([path.as_posix() for path in run_paths("runs", runs)], options), None
