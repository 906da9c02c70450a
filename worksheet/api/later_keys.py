"""The `runs` keys for later files: the signed data's own, with those that the user gives on top."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from worksheet.findings import WorksheetError, finding
from worksheet.runs import column_name
from worksheet.schema.source import Columns, Files, Join, RunSource, names_in

Keys = dict[str, Any]  # as they would be written under `runs:`
ColumnsIn = Callable[[Keys], set[str]]  # the columns of the files at `path`, before any is renamed

PASS_RULES = ("pass_at", "pass_when", "scorer")
VERDICT_KEYS = (*PASS_RULES, "graded")
_VERDICT_COLUMNS = ("passed", "grade", "audited")
# Later data can do without these, or have them under a usual name, and no figure is then misread.
_OPTIONAL_COLUMNS = ("task", "system", "segment", "seconds", "audited")
# These were about the signed files: which they were, and how much of them was graded.
_OF_THE_SIGNED_DATA = {"path", "sources", "join", "graded", "format"}


class LaterKeys(Struct, frozen=True):
    """How to read `paths`, given how the signed data of an arm's `systems` was read."""

    signed: RunSource
    systems: list[str]
    paths: list[str]
    given: Mapping[str, Any]

    def keys(self, *, graded: bool = True, columns_in: ColumnsIn | None = None) -> Keys:
        """The keys. With `columns_in`, the signed ones are first fitted to the columns that the files have."""

        def carried(source: RunSource, paths: list[str]) -> Keys:
            keys = _own_keys(source) | {"path": paths}
            if not graded:
                keys = _without_verdicts(keys)
            if columns_in:
                keys = _fitted(keys, columns_in(keys | self._file_keys))
            return keys

        given = dict(self.given)
        if "join" in given:
            given["join"] = self._joins(columns_in)
        parts = self._parts()
        if self.paths and all(_own_keys(part) == _own_keys(parts[0]) for part in parts):
            return _overlaid(carried(parts[0], self.paths), given)
        shared = _own_keys(self.signed)
        if not graded:
            shared = _without_verdicts(shared)
        if not self.paths:  # the user lists the sources
            return _overlaid(shared, given)
        if len(self.paths) != len(self.signed.sources):
            cause = f"The signed data came from {len(self.signed.sources)} sources, each read in its own way."
            remedy = "Give one path for each, in the same order; or give a `--worksheet` whose `runs` fit the new data."
            raise WorksheetError(finding("ambiguous", cause, remedy=remedy))
        sources = [
            carried(source, [path]) for source, path in zip(self.signed.sources, self.paths, strict=True)
        ]
        return _overlaid(shared, given) | {"sources": sources}

    @property
    def _file_keys(self) -> Keys:
        return {key: self.given[key] for key in ("format", "encoding") if key in self.given}

    def _parts(self) -> list[RunSource]:
        """The signed sources. Where each vendor sent a file, one later file is read as the signed vendor's was."""
        ours = [system.casefold() for system in self.systems]
        own = [part for part in self.signed.parts if part.fill.get("system", "").casefold() in ours]
        if len(own) == len(self.paths) == 1:
            return own
        return self.signed.parts

    def _joins(self, columns_in: ColumnsIn | None) -> list[Any]:
        """A joined file is never reused, since its verdicts are on other answers. A new one takes its keys."""
        signed: list[Join] = []
        for part in self.signed.parts:
            signed += [join for join in part.join if join not in signed]
        typed = self.given["join"]
        joins = list(typed) if isinstance(typed, list | tuple) else [typed]
        for position, join in enumerate(joins[: len(signed)]):
            if isinstance(join, Mapping):
                continue
            likeliest_first = [signed[position], *signed]
            choices = [_own_keys(earlier) | {"path": [str(join)]} for earlier in likeliest_first]
            fitting = [keys for keys in choices if columns_in and _can_join(keys, columns_in(keys))]
            joins[position] = (fitting or choices)[0]
        return joins


def _own_keys(source: Files) -> Keys:
    return source.model_dump(exclude_defaults=True, exclude=_OF_THE_SIGNED_DATA)


def _overlaid(signed: Keys, given: Keys) -> Keys:
    keys = signed | given
    if "columns" in signed and isinstance(given.get("columns"), Mapping):
        keys["columns"] = signed["columns"] | dict(given["columns"])
    for rule, other in ("pass_at", "pass_when"), ("pass_when", "pass_at"):
        if rule in given and other not in given:
            keys.pop(other, None)
    return keys


def _without_verdicts(keys: Keys) -> Keys:
    """The keys for data that nobody has graded. Every answer is read as a fail, so only its usage counts."""

    def ungraded(columns: Columns) -> Columns:
        return {ours: theirs for ours, theirs in columns.items() if column_name(ours) not in _VERDICT_COLUMNS}

    return {key: value for key, value in keys.items() if key not in VERDICT_KEYS} | {
        "columns": ungraded(keys.get("columns", {})),
        "systems": {name: ungraded(columns) for name, columns in keys.get("systems", {}).items()},
        "fill": keys.get("fill", {}) | {"passed": 0},
        "pass_when": {"passed": 1},  # with a rule, no other column is taken for the verdict
    }


def _fitted(keys: Keys, present: set[str]) -> Keys:
    """The keys less what only the pilot had: its rivals' columns, an audit, or a column that told them apart."""
    columns = {
        ours: theirs
        for ours, theirs in keys.get("columns", {}).items()
        if column_name(ours) not in _OPTIONAL_COLUMNS or _has_all(present, {ours: theirs})
    }
    systems = {name: own for name, own in keys.get("systems", {}).items() if _has_all(present, own)}
    return keys | {"columns": columns, "systems": systems}


def _can_join(keys: Keys, present: set[str]) -> bool:
    columns = keys.get("columns", {})
    matched_on = {name: name for name in keys.get("by", []) if name != "task"}  # a task has many usual names
    return _has_all(present, matched_on | columns)


def _has_all(present: set[str], columns: Columns) -> bool:
    return all(column_name(name) in present for theirs in columns.values() for name in names_in(theirs))
