"""What may leave with a page: the values that it used, and no comment, unused offer, folder or prompt."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from io import StringIO
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel
from ruamel.yaml import YAML

from worksheet.files import user_path
from worksheet.findings import Finding
from worksheet.runs.digests import digest, shown_task
from worksheet.schema.fields import with_used_offers
from worksheet.schema.recheck import Recheck
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import Files
from worksheet.schema.views import Plan

SomeResult = TypeVar("SomeResult", bound=Result | Recheck)

FOLDER = "(folder)"
_FILE_NAME = r"[^/\\`]*\.[A-Za-z]\w{1,7}\b"
_PROMPT_START = 32  # a message may quote only the start of a prompt; this much shows that it does
_SHORTEST_PROMPT = 12  # anything shorter could be a few words of our own


def file_name(path: str) -> str:
    """The last part of a path, whichever slashes it was typed with."""
    return PurePosixPath(path.replace("\\", "/")).name


def pilot_name(path: str) -> str:
    """A pilot's file beside the worksheet keeps its name. Any other path becomes a digest."""
    if re.fullmatch(_FILE_NAME, path):
        return path
    return digest(path)


def disclosed_worksheet(sheet: Sheet) -> str:
    """The worksheet's values as YAML, which reads back to the same figures."""

    def without_folders(value: Any) -> Any:
        if not isinstance(value, Files):
            return value
        names = {
            "path": [_path_shown(path, sheet.folder) for path in value.path],
            "ignore": [_ignored_shown(pattern) for pattern in value.ignore],
        }
        return value.model_copy(update={key: shown for key, shown in names.items() if shown})

    stated = _mapped(with_used_offers(sheet.stated), without_folders)
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False  # the first arm is the baseline
    yaml.dump(stated.model_dump(mode="json", exclude_unset=True, exclude={"search"}), text)
    return text.getvalue()


def disclosed_result(sheet: Sheet, result: SomeResult, tasks: Iterable[str]) -> SomeResult:
    """The result with every file named without its folder, and every prompt among `tasks` as a digest."""
    paths = [*_typed_paths(sheet.stated), *(file.name for file in result.data)]
    if isinstance(result, Plan) and result.pilot_path:
        paths.append(result.pilot_path)
    without_folders = _folder_remover(paths, sheet.folder)
    quoted = quoted_prompts(result, tasks)

    def disclosed(value: Any) -> Any:
        if isinstance(value, Finding):
            # The line goes, because the attached worksheet is laid out afresh.
            return replace(value, file=value.file and _path_shown(value.file, sheet.folder), line=None)
        if isinstance(value, str) and value not in sheet.stated.arms:
            return without_folders(_without_prompts(value, quoted))
        return value

    shown: SomeResult = _mapped(result, disclosed)
    shown.data = [file.model_copy(update={"name": file_name(file.name)}) for file in result.data]
    if isinstance(result, Plan) and isinstance(shown, Plan) and result.pilot_path:
        shown.pilot_path = pilot_name(result.pilot_path)
    return shown


def quoted_prompts(result: BaseModel, tasks: Iterable[str]) -> list[str]:
    """Those of `tasks` that are prompts, and that the result's sentences quote."""
    all_text = "\n".join(value for value in _values(result) if isinstance(value, str))
    prompts = (task for task in tasks if len(task) >= _SHORTEST_PROMPT and shown_task(task) != task)
    return [prompt for prompt in prompts if prompt[:_PROMPT_START] in all_text]


def _path_shown(path: str, folder: Path) -> str:
    name = file_name(path)
    is_file = re.match(_FILE_NAME, name) and not os.path.isdir(folder / user_path(path))  # noqa: PTH112 (never raises)
    if is_file or path == "none":
        return name
    return FOLDER


def _ignored_shown(pattern: str) -> str:
    """The folder leaves a mark, or `old/*.csv` would come to mean every table."""
    if "/" not in pattern or pattern.startswith(FOLDER):
        return pattern
    name = file_name(pattern)
    if re.match(_FILE_NAME, name):
        return f"{FOLDER}/{name}"
    return FOLDER


def _typed_paths(stated: BaseModel) -> Iterator[str]:
    for value in _values(stated):
        if isinstance(value, Files):
            yield from value.path
            yield from (pattern for pattern in value.ignore if "/" in pattern)


def _folder_remover(paths: list[str], home: Path) -> Callable[[str], str]:
    """Sentences name files in the folders of `paths`, or those folders themselves."""
    bare = {path.rstrip("/") for path in paths if _path_shown(path, home) == FOLDER}
    parents = {path.removesuffix(file_name(path)).rstrip("/\\") for path in paths}
    folders = sorted((bare | parents) - {"", "."}, key=len, reverse=True)

    def without_folders(text: str) -> str:
        for folder in folders:
            if folder not in text:
                continue
            named = re.escape(folder)
            text = re.sub(rf"(?<![\w/.-]){named}[/\\]([^\s`]*/)?(?={_FILE_NAME})", "", text)
            if folder in bare:
                # A folder such as `logs` is also a word, so only a path or a quotation is replaced.
                text = re.sub(rf"(?<![\w/.-]){named}/[^\s`]*|(?<=`){named}(?=`)|^{named}$", FOLDER, text)
                if "/" in folder:
                    text = text.replace(folder, FOLDER)
        return text

    return without_folders


def _without_prompts(text: str, prompts: list[str]) -> str:
    """Prompts often start alike, so each quotation is taken for the one that it follows furthest."""
    while found := [prompt for prompt in prompts if prompt[:_PROMPT_START] in text]:
        at = text.index(found[0][:_PROMPT_START])
        followed = {prompt: len(os.path.commonprefix([prompt, text[at:]])) for prompt in found}  # noqa: RUF071
        prompt = max(followed, key=followed.__getitem__)
        text = text[:at] + digest(prompt) + text[at + followed[prompt] :]
    return text


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, BaseModel | dict):
        return dict(value)
    if isinstance(value, Finding):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return {}


def _values(value: Any) -> Iterator[Any]:
    """A value and everything inside it."""
    yield value
    for part in _parts(value).values():
        yield from _values(part)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with `change` applied to everything inside it, innermost first."""
    old = _parts(value)
    new = {key: _mapped(part, change) for key, part in old.items()}
    if isinstance(value, BaseModel):
        # Only what changed is updated, so that a key which was left out stays left out.
        value = value.model_copy(update={key: part for key, part in new.items() if part != old[key]})
    elif isinstance(value, Finding):
        value = Finding(**new)
    elif isinstance(value, dict):
        value = new
    elif isinstance(value, list | tuple):
        value = type(value)(new.values())
    return change(value)
