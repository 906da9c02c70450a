"""From the paths, folders and globs that were typed to the files that they mean."""

import glob
import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from worksheet.display import printable
from worksheet.files import user_path
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.runs.source_file import NoRunData, SourceFile

# A file is named by its own path, or found in a folder or by a glob. A stray may hold run data, and is not read.
Kind = Literal["named", "found", "stray"]

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".eval", ".parquet", *_WORKBOOKS)
_TEXT = ("", ".txt", ".tab", ".dat", ".psv")
_CLOSED = (
    *(".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".pkl", ".pickle"),
    *(".db", ".sqlite", ".sqlite3", ".duckdb", ".feather", ".arrow", ".numbers", ".xlsb"),
)
_DOCUMENTS = (
    ".md",
    ".rst",
    ".html",
    ".pdf",
    ".yaml",
    ".yml",
    ".toml",
    ".py",
    ".ipynb",
    ".js",
    ".sh",
    ".lock",
)
_NOT_DATA = ("__pycache__", "__MACOSX", "node_modules", "Thumbs.db")


def find_files(
    typed: str, folder: Path, starts_like_runs: Callable[[SourceFile], bool]
) -> list[tuple[SourceFile, Kind]]:
    """The files that a typed path leads to, in the same order on every platform."""
    try:
        name = typed if os.path.lexists(_resolved(typed, folder)) else typed.replace("\\", "/")
        if file := _named_file(name, folder):
            return [(file, "named")]
        files = [_source_file(found, folder) for found in _found(name, folder)]
        kinds = [(file, kind) for file in files if (kind := _kind(file, starts_like_runs))]
        if kinds:
            return kinds
        cause, remedy = _nothing_at(name, folder)
        raise NoRunData(finding("unreadable", cause, printable(typed), remedy=remedy))
    except (OSError, ValueError, RuntimeError) as error:
        reason = (getattr(error, "strerror", None) or "it is not a valid path").lower()
        cause, remedy = f"This path cannot be read: {reason}.", "Check the path and its permissions."
        raise WorksheetError(finding("unreadable", cause, printable(typed), remedy=remedy)) from error


def _resolved(name: str | Path, folder: Path) -> Path:
    return folder / user_path(name)


def _source_file(name: str | Path, folder: Path, sheet: str = "") -> SourceFile:
    return SourceFile(Path(name).as_posix(), _resolved(name, folder), sheet=sheet)


def _named_file(name: str, folder: Path) -> SourceFile | None:
    """A file, or one sheet of a workbook as `book.xlsx#Sheet`."""
    if _resolved(name, folder).is_file():
        return _source_file(name, folder)
    for position, letter in enumerate(name):
        book = name[:position]
        if letter == "#" and book.lower().endswith(_WORKBOOKS) and _resolved(book, folder).is_file():
            return _source_file(book, folder, name[position + 1 :])
    return None


def _found(name: str, folder: Path) -> Iterator[Path]:
    if _resolved(name, folder).is_dir():
        yield from _walk(Path(name), folder)
        return
    matches = glob.glob(os.path.expanduser(name), root_dir=folder, recursive=True)  # noqa: PTH111, PTH207
    for match in sorted(map(Path, matches), key=_order):
        if (folder / match).is_dir():
            yield from _walk(match, folder)
        elif (folder / match).is_file() and not match.name.startswith("~$"):
            yield match


def _walk(name: Path, folder: Path) -> Iterator[Path]:
    from worksheet.runs.harnesses.folders import own_entries

    here = _resolved(name, folder)
    harness_own = own_entries(here)
    for entry in sorted(here.iterdir(), key=_order):
        if entry.name.startswith((".", "~$")) or entry.name in _NOT_DATA or entry.name in harness_own:
            continue
        if entry.is_dir():
            if not _leads_back(entry, here) and not (entry / "pyvenv.cfg").exists():
                yield from _walk(name / entry.name, folder)
        elif entry.is_file() or not entry.exists():
            yield name / entry.name


def _order(path: Path) -> list[str]:
    """Windows sorts paths without regard to case, and macOS may store an accent as a mark of its own."""
    return [unicodedata.normalize("NFC", part) for part in path.parts]


def _leads_back(entry: Path, here: Path) -> bool:
    above = (here, *here.absolute().parents, *here.resolve().parents)
    return entry.is_symlink() and any(entry.samefile(folder) for folder in above)


def _kind(file: SourceFile, starts_like_runs: Callable[[SourceFile], bool]) -> Kind | None:
    """None for a file that cannot hold run data."""
    suffix = Path(file.path.name.lower().removesuffix(".gz")).suffix
    if suffix in _DATA:
        return "found"
    if suffix in _CLOSED:
        return "stray"
    if suffix in _DOCUMENTS or not file.path.exists() or not starts_like_runs(file):
        return None
    return "found" if suffix in _TEXT else "stray"


def _nothing_at(name: str, folder: Path) -> tuple[str, str]:
    path = _resolved(name, folder)
    if path.is_dir():
        return "This folder holds no tables or logs.", "Put the run data in it, or correct the path."
    beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = printable(did_you_mean(path.name, sorted(beside)))
    return (
        f"There is no such file.{hint}",
        "Correct the path; in a worksheet it starts at the worksheet's folder.",
    )
