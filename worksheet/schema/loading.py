"""Text or a mapping in, a checked worksheet out; every problem points at its line."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from worksheet.findings import WorksheetError, finding
from worksheet.schema.located_yaml import HALF_A_CHARACTER, Document, read_yaml
from worksheet.schema.problems import located, problems_across_keys
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import RunSource
from worksheet.schema.worksheet import Worksheet

MAX_BYTES = 256_000


def read(path: Path) -> Sheet:
    """Read and check the worksheet in a file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        remedy = "Check the path, or start a worksheet with `worksheet init`."
        raise WorksheetError(finding("unreadable", f"{error.strerror}.", path.name, remedy=remedy)) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause, remedy = "This is not UTF-8 text.", "Save the worksheet again with the encoding UTF-8."
        raise WorksheetError(finding("unreadable", cause, path.name, line, remedy=remedy)) from error
    return parse(text, path)


def parse(text: str, path: Path | None = None) -> Sheet:
    """Check a worksheet's text. Its run data is looked for beside `path`."""
    file = path.name if path else None
    if len(text) > MAX_BYTES:
        cause = f"A worksheet may be {MAX_BYTES // 1000} kB."
        raise WorksheetError(finding("too-large", cause, file, remedy="Keep run data in a file of its own."))
    return _checked(read_yaml(text, file), path, text)


def from_mapping(data: Mapping[str, Any]) -> Sheet:
    """Check a worksheet that is given as its keys and values."""
    try:
        stated = _checked(Document(dict(data)), None, "").stated
        return Sheet(stated, text=stated.model_dump_json(exclude_unset=True, indent=2))
    except (UnicodeEncodeError, PydanticSerializationError) as error:
        raise WorksheetError(finding("schema", HALF_A_CHARACTER, remedy="Delete it.")) from error


def run_source(paths: list[str], options: Mapping[str, Any]) -> RunSource:
    """Run files named outside a worksheet, checked as its `runs` would be."""
    keys = dict(options)
    if isinstance(keys.get("sources"), list):
        keys["sources"] = [*paths, *keys["sources"]]
    else:
        keys["path"] = paths
    source = from_mapping({"runs": keys, "arms": {"any": {}}}).stated.runs
    assert source
    return source


def with_runs(sheet: Sheet, *paths: str) -> Sheet:
    """The same worksheet, with its default run data elsewhere, also for arms that name that data."""
    default = sheet.stated.runs or RunSource(path=list(paths))
    arms = dict(sheet.stated.arms)
    for name, arm in arms.items():
        if arm.runs and sheet.stated.has_default_data(arm) and arm.runs.paths != ["none"]:
            arms[name] = arm.model_copy(update={"runs": arm.runs.at(list(paths))})
    return sheet.with_sections(runs=default.at(list(paths)), arms=arms)


def seen_from(folder: Path, path: Path) -> str:
    """A path typed in the current folder, as a worksheet in `folder` must give it."""
    if path.is_absolute() or path.parts[:1] == ("~",):
        return path.as_posix()
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.absolute().as_posix()


def _checked(document: Document, path: Path | None, text: str) -> Sheet:
    file = path.name if path else None
    if not isinstance(document.data, dict):
        cause = "This is no worksheet: it needs keys such as `runs` and `arms`."
        raise WorksheetError(finding("schema", cause, file, 1, remedy="Try `worksheet init`."))
    try:
        sheet = Sheet(Worksheet.model_validate(document.data), path, text, document.lines)
    except ValidationError as error:
        raise WorksheetError(*(located(item, document, file) for item in error.errors())) from None
    if problems := problems_across_keys(sheet, document):
        raise WorksheetError(*problems)
    return sheet
