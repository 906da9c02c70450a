"""From the paths, folders and globs that were typed to the files that they mean."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from worksheet.display import printable
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.runs.source_file import NoRunData, SourceFile

_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".eval", ".parquet", ".xlsx", ".xls", ".ods")
_NOT_DATA = ("__pycache__", "__MACOSX", "node_modules")


def find_files(typed: str, folder: Path) -> list[SourceFile]:
    try:
        name = typed if os.path.lexists(_resolved(typed, folder)) else typed.replace("\\", "/")
        if _resolved(name, folder).is_file():
            return [_source_file(name, folder)]
        if _resolved(name, folder).is_dir():
            names = list(_walk(Path(name), folder))
        else:
            matches = sorted(glob.glob(os.path.expanduser(name), root_dir=folder, recursive=True))  # noqa: PTH111, PTH207
            names = [found for match in matches for found in _matched(Path(match), folder)]
        if names:
            return [_source_file(name, folder) for name in names]
        raise NoRunData(finding("unreadable", _nothing_at(name, folder), printable(typed)))
    except (OSError, ValueError, RuntimeError) as error:
        cause = (getattr(error, "strerror", None) or "it is not a valid path").lower()
        message = f"This path cannot be read: {cause}. Check the path and its permissions."
        raise WorksheetError(finding("unreadable", message, printable(typed))) from error


def _resolved(name: str | Path, folder: Path) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111 (`~$lock.xlsx` names no user)


def _source_file(name: str | Path, folder: Path) -> SourceFile:
    return SourceFile(Path(name).as_posix(), _resolved(name, folder))


def _matched(name: Path, folder: Path) -> Iterator[Path]:
    if (folder / name).is_dir():
        yield from _walk(name, folder)
    elif (folder / name).is_file() and (_is_data(name.name) or name.suffix in (".txt", "")):
        yield name


def _walk(name: Path, folder: Path) -> Iterator[Path]:
    from worksheet.runs.harnesses.folders import own_entries

    here = _resolved(name, folder)
    harness_own = own_entries(here)
    for entry in sorted(here.iterdir()):
        if entry.name.startswith((".", "~$")) or entry.name in _NOT_DATA or entry.name in harness_own:
            continue
        if entry.is_dir():
            loops = entry.is_symlink() and any(
                entry.samefile(above) for above in (here, *here.absolute().parents, *here.resolve().parents)
            )
            if not loops and not (entry / "pyvenv.cfg").exists():
                yield from _walk(name / entry.name, folder)
        elif _is_data(entry.name) and (entry.is_file() or not entry.exists()):
            yield name / entry.name


def _is_data(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_DATA_SUFFIXES) and not name.startswith("~$")


def _nothing_at(name: str, folder: Path) -> str:
    path = _resolved(name, folder)
    if path.is_dir():
        return "This folder holds no tables or logs. Put the run data in it, or correct the path."
    near = {entry.name.lower(): entry.name for entry in path.parent.iterdir()} if path.parent.is_dir() else {}
    hint = printable(did_you_mean(path.name, near.values()))
    return (
        f"There is no such file.{hint} Correct the path; in a worksheet it starts at the worksheet's folder."
    )
