"""A worksheet and its run data, from whatever form they are given in."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from worksheet.api.arguments import ONLY_A_PATH, FilePath, RunData, is_frame, run_paths, wrong_type
from worksheet.display import listing
from worksheet.files import user_path
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.records import replace
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import RunSource
from worksheet.schema.what_if import Amount, what_if

Source = FilePath | Mapping[str, Any] | Sheet
StandIn: TypeAlias = "RunData | Mapping[str, RunData] | None"  # a mapping is by arm


def load(source: Source) -> Sheet:
    """Read and check a worksheet: a YAML file, or a mapping with the same keys."""
    if isinstance(source, Sheet):
        return source
    if isinstance(source, str | os.PathLike):
        return loading.read(user_path(source))
    if not isinstance(source, Mapping):
        wanted = "a worksheet's path, or a mapping of its keys. For run data alone, call `quick_look`"
        raise wrong_type("source", source, wanted)
    frames: dict[str, Any] = {}
    keys = _with_frames_named(source, (), frames)
    return replace(loading.from_mapping(keys), frames=frames)


def reader_for(source: Source, runs: StandIn, progress: Progress | None = None) -> Reader:
    """The worksheet's data. `runs` stands in for its default run data or, as a mapping, for some arms'."""
    if progress is not None and not callable(progress):
        raise wrong_type("progress", progress, "a function of the bytes done and the bytes in all")
    sheet = load(source)
    if runs is None or is_frame(runs):
        return Reader(sheet, runs, progress)
    if not isinstance(runs, Mapping):
        return Reader(loading.with_runs(sheet, *_paths(sheet, runs)), None, progress)
    for name, data in runs.items():
        sheet = _with_arm_runs(sheet, name, data)
    return Reader(sheet, None, progress)


def trying(reader: Reader, volume: int | None, failure_cost: Amount | None) -> Reader:
    """The same data, under the worksheet with this volume and failure cost in place of its own."""
    return replace(reader, sheet=what_if(reader.sheet, volume, failure_cost))


def _with_frames_named(value: Any, place: tuple[str, ...], frames: dict[str, Any]) -> Any:
    """A worksheet's keys with a name in place of each DataFrame, which goes into `frames`."""
    if is_frame(value):
        key, names = place[-1], [key for key in place if not key.isdigit()]
        if key == "path" and len(names) > 1:
            key = names[-2]  # the key whose path it is
        if key not in ("runs", "prior", "join", "sources"):
            raise wrong_type(".".join(place), value, ONLY_A_PATH)
        return _name_of(value, frames)
    if isinstance(value, Mapping):
        return {key: _with_frames_named(item, (*place, str(key)), frames) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_frames_named(item, (*place, str(index)), frames) for index, item in enumerate(value)]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value


def _name_of(frame: Any, frames: dict[str, Any]) -> str:
    for name, known in frames.items():
        if known is frame:
            return name
    name = f"DataFrame {len(frames) + 1}"
    frames[name] = frame
    return name


def _paths(sheet: Sheet, runs: object) -> list[str]:
    paths = [loading.seen_from(sheet.folder, path) for path in run_paths("runs", runs)]
    if not paths:
        raise WorksheetError(finding("schema", "`runs` is an empty list.", remedy="Give at least one path."))
    return paths


def _with_arm_runs(sheet: Sheet, name: str, data: object) -> Sheet:
    """The same worksheet, in which one arm reads other data with the keys that it had."""
    arms = sheet.stated.arms
    if name not in arms:
        hint = did_you_mean(str(name), arms).strip() or f"Name {listing(arms, 12, 'or')}."
        cause = f"A mapping in `runs` is by arm, and there is no arm `{name}`."
        raise WorksheetError(sheet.finding("schema", cause, "arms", remedy=hint))
    frames = dict(sheet.frames)
    if is_frame(data):
        paths = [_name_of(data, frames)]
    else:
        paths = _paths(sheet, data)
    source = (sheet.stated.runs_of(arms[name]) or RunSource(path=paths)).at(paths)
    arms = arms | {name: arms[name].model_copy(update={"runs": source})}
    return replace(sheet.with_sections(arms=arms), frames=frames)
