"""Where the rows are in a JSON document: a list inside a report, or records keyed by task or system."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from worksheet.display import listing, plural
from worksheet.findings import Finding, finding
from worksheet.patterns import regex
from worksheet.runs.asking import typed
from worksheet.runs.batch import quoted
from worksheet.runs.columns import TOKENS, column_name, meant_for, named_columns
from worksheet.runs.source_file import SourceFile
from worksheet.runs.tables.json_keys import names_of_levels, numbered_levels
from worksheet.runs.tables.nested import Record
from worksheet.schema.result import LeftOut, ReadAs
from worksheet.schema.source import RunSource, names_in

KeyPath = tuple[str, ...]

_SAMPLE = 50  # how many entries show the shape of all
_MOST_KEY_LEVELS = 3
_MOST_WRAPPERS = 4
_ROUNDING = 0.01

_HOLDS_ROWS = regex(
    r"(\w+_)?(results|rows|data|records|samples|details|items|cases|evals|evaluations|examples|tests|"
    r"tasks|questions|predictions|outputs|entries|runs|attempts|trials)"
)
_ATTEMPTS = regex(r"attempts|trials|repeats|repetitions|rollouts|candidates|generations|completions")
_PARTS_OF_A_TASK = {"tests", "test_results", "test_cases", "details", "tool_results", "check_results"}
_ABOUT_THE_RUN = regex(
    r"_.*|(\w+_)?(summary|meta|metadata|config|configuration|settings|args|info|totals?|overall|stats|"
    r"statistics|aggregates?|averages?|metrics)"
)
_LOST_ROWS = regex(r"error|fail|skip|time_?out|timed_out|crash")
_COUNTS = {"total", "count", "n", "num_samples", "n_samples", "failed", "incorrect", "pass_rate"}
_OF_EVERY_ROW = ("model", "system", "currency")


class FoundRows(Struct):
    """A document's rows, and what there is to say about how they were found."""

    records: list[Any] = []
    read_as: list[ReadAs] = []
    findings: list[Finding] = []
    left_out: list[LeftOut] = []

    def say(self, text: str) -> None:
        """Note one choice of reading."""
        self.read_as.append(ReadAs(key="columns", text=text))


class _Collection(Struct, frozen=True):
    """Like records at one place in a document, each with the keys that lead to it from there."""

    place: KeyPath
    entries: list[tuple[KeyPath, Record]]

    @property
    def name(self) -> str:
        return ".".join(self.place)

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for _, record in self.entries[:_SAMPLE] for name in record))


class RowFinder:
    """Finds rows by the names of their fields: ours, the usual ones, and those that `source` names."""

    def __init__(self, file: SourceFile, source: RunSource) -> None:
        self.file, self.source = file, source
        self._known_roles: dict[str, str | None] = {}
        self.named = named_columns(source)
        self.mapped = {
            column_name(name): column_name(ours)
            for ours, theirs in source.columns.items()
            for name in names_in(theirs)
        }
        self.mapped |= dict.fromkeys(map(column_name, source.pass_when), "passed")
        for columns in source.systems.values():
            self.mapped |= dict.fromkeys(map(column_name, names_in(columns.get("passed", []))), "passed")

    def is_one_row(self, document: Record) -> bool:
        """Whether this is one task's own file, whose lists are only its checks or its messages."""
        roles = {
            self._role(name): name for name, value in document.items() if not isinstance(value, dict | list)
        }
        if "task" not in roles or "passed" not in roles:
            return False
        is_stated = column_name(roles["task"]) in ("task", "task_id", *self.mapped)
        lists_results = any(self._key_levels(value, 1, bare=False) is not None for value in document.values())
        return not lists_results or (is_stated and _is_verdict(document[roles["passed"]]))

    def in_report(self, document: Record) -> FoundRows | None:
        """The rows of an object that is not itself a table, or None if it holds none."""
        found = FoundRows()
        collections = []
        for each in self._collections(_with_id_lists_spread(document, _MOST_WRAPPERS), ()):
            if each.name in self.source.ignore:
                what = f"{quoted(each.name)} in {self.file.name}"
                found.left_out.append(LeftOut(what=what, why=f"ignore: {each.name}", rows=len(each.entries)))
            else:
                collections.append(each)
        if not collections:
            return None
        chosen = max(collections, key=self._likelihood)
        if len(collections) > 1 and chosen.place:
            found.say(f"The rows are those under {quoted(chosen.name)}.")
        found.records = self._with_keys(chosen, found)
        found.findings += [
            self._unaccounted(each) for each in collections if self._has_other_rows(each, chosen)
        ]
        if shared := self._of_every_row(document):
            found.records = [shared | record for record in found.records]
        return found

    def inner_list(self, records: list[Any]) -> str | None:
        """The field under which each record lists its attempts or tasks, if it has no verdict itself."""
        sample = [record for record in records[:_SAMPLE] if isinstance(record, dict)]
        if any(self._has_verdict(record) for record in sample):
            return None
        names = {
            name
            for record in sample
            for name, value in record.items()
            if isinstance(value, list) and any(map(self._has_verdict, value[:_SAMPLE]))
        }
        # A task that has a yes or no of its own lists checks or tool calls, whatever their fields.
        may_be_graded = any(isinstance(value, bool) for record in sample for value in record.values())
        has_task = any(self._role(name) == "task" for record in sample for name in record)
        if has_task and may_be_graded:
            names = set(filter(_ATTEMPTS.fullmatch, names))
        names = {name for name in names if _ATTEMPTS.fullmatch(name) or _HOLDS_ROWS.fullmatch(name)}
        if has_task:
            names -= _PARTS_OF_A_TASK
        return names.pop() if len(names) == 1 else None

    def spread(self, record: Record, name: str) -> list[Record]:
        """One row for each item of the record's list. Its labels hold for each, and its totals do not."""
        labels = {
            key: value
            for key, value in record.items()
            if self._role(key) == "task"
            or (isinstance(value, str) and self._role(key) not in ("passed", "cost"))
        }
        has_task = any(self._role(key) == "task" for key in labels)
        is_stated = "task" in self.mapped.values() and not any(
            name.startswith(("inner.", "outer.")) for name in self.mapped
        )
        items = _items_of(record.get(name))
        if has_task:
            labels |= self._shares_of_other_usage(record, items)
        rows = []
        for row in items:
            outer = labels
            has_own = any(self._role(key) == "task" and row[key] != labels.get(key) for key in row)
            if has_task and has_own and not is_stated:
                # Both could name the task. Unless the list is one of attempts, the user says which does.
                row = self._with_tasks_under("inner", row)
                if not _ATTEMPTS.fullmatch(name):
                    outer = self._with_tasks_under("outer", labels)
            rows.append(outer | row)
        return rows

    def _shares_of_other_usage(self, record: Record, items: list[Record]) -> Record:
        """Each item's even share of a task's usage, as `outer.cost`, unless the items already add up to it."""
        shares = {}
        for name, amount in record.items():
            role = self._role(name)
            if role in ("cost", *TOKENS) and type(amount) in (int, float):
                parts = [part for item in items for its_role, part in self._roles(item) if its_role == role]
                within = sum(part for part in parts if type(part) in (int, float))
                if not math.isclose(within, amount, rel_tol=_ROUNDING):
                    shares[f"outer.{name}"] = amount / len(items)
        return shares

    def _with_tasks_under(self, prefix: str, record: Record) -> Record:
        return {
            f"{prefix}.{key}" if meant_for(key) == "task" else key: value for key, value in record.items()
        }

    def _role(self, name: str) -> str | None:
        if name not in self._known_roles:
            self._known_roles[name] = self.mapped.get(column_name(name)) or meant_for(name)
        return self._known_roles[name]

    def _roles(self, record: Record, prefix: str = "") -> Iterator[tuple[str | None, Any]]:
        """What each field of a record stands for, those one level down included, with its value."""
        for name, value in islice(record.items(), 4 * _SAMPLE):
            if isinstance(value, dict) and not prefix:
                yield from self._roles(value, f"{name}.")
            elif not isinstance(value, dict | list):
                yield self._role(prefix + name), value

    def _has_verdict(self, record: Any) -> bool:
        """A count of passes, or a share of them beside a total, belongs to a summary."""
        if not isinstance(record, dict):
            return False
        is_summary = not _COUNTS.isdisjoint(record) or "accuracy" in record
        verdicts = [value for role, value in self._roles(record) if role == "passed"]
        return any(isinstance(value, bool) or not is_summary for value in verdicts)

    def _is_record(self, node: Any) -> bool:
        if not isinstance(node, dict):
            return False
        has_own_fields = any(not isinstance(value, dict | list) for value in node.values())
        if has_own_fields and self._has_verdict(node):
            return True
        return self.inner_list([node]) is not None

    def _key_levels(self, node: Any, most: int, *, bare: bool) -> int | None:
        """How many levels of keys lead from here to records, or with `bare` to verdicts alone."""
        if self._is_record(node) or (bare and _is_verdict(node)):
            return 0
        if isinstance(node, list):
            holds_rows = any(self._is_record(item) or (bare and _is_verdict(item)) for item in node[:_SAMPLE])
            return 0 if holds_rows else None
        if not isinstance(node, dict) or not most:
            return None
        sample = [value for _, value in islice(_entries(node), _SAMPLE)]
        levels = [self._key_levels(value, most - 1, bare=bare) for value in sample]
        known = [level for level in levels if level is not None]
        if not known or 2 * len(known) < len(sample) or (bare and len(known) < len(sample)):
            return None
        return 1 + max(set(known), key=known.count)

    def _collections(self, node: Any, place: KeyPath) -> Iterator[_Collection]:
        if isinstance(node, list):
            records = [item for item in node if isinstance(item, dict)]
            listed = _Collection(place, [((), record) for record in records])
            if self._known_fields(listed) or self.inner_list(records):
                yield listed
        elif isinstance(node, dict) and len(place) < _MOST_WRAPPERS:
            if levels := self._keyed_levels(node, place):
                yield _Collection(place, list(_keyed_records(node, levels, ())))
            else:
                for name, value in islice(_entries(node), _SAMPLE):
                    yield from self._collections(value, (*place, name))

    def _keyed_levels(self, node: Record, place: KeyPath) -> int | None:
        """The levels of keys, if this object's keys are data and not the names of a report's parts."""
        names = [name for name, _ in islice(_entries(node), _SAMPLE)]
        parts = [
            name for name in names if _HOLDS_ROWS.fullmatch(name) and isinstance(node[name], dict | list)
        ]
        if len(names) < 2 or 4 * len(parts) > len(names):
            return None
        levels = self._key_levels(node, _MOST_KEY_LEVELS, bare=False)
        # Settings are also names with true or false, so verdicts alone need a place for results.
        if levels is None and (not place or _HOLDS_ROWS.fullmatch(place[-1])):
            levels = self._key_levels(node, _MOST_KEY_LEVELS, bare=True)
            if levels == 1 and not place and len(names) < 4:
                return None
        return levels

    def _known_fields(self, collection: _Collection) -> int:
        return sum(bool(self._role(name)) or column_name(name) in self.named for name in collection.fields)

    def _likelihood(self, collection: _Collection) -> tuple[bool, bool, int]:
        sample = [record for _, record in collection.entries[:_SAMPLE]]
        has_tasks = bool(collection.entries[0][0] or self._task_field(collection))
        return any(map(self._is_record, sample)), has_tasks, len(collection.entries)

    def _task_field(self, collection: _Collection) -> str | None:
        names = [name for name in collection.fields if self._role(name) == "task"]
        stated = [name for name in names if column_name(name) in ("task", *self.mapped)]
        return next(iter(stated or names), None)

    def _has_other_rows(self, other: _Collection, chosen: _Collection) -> bool:
        """Whether a list that is not read has results, or errors, that the chosen one lacks."""
        task = self._task_field(chosen)
        if other is chosen or not (task in other.fields or (task is None and other.entries[0][0])):
            return False
        has_verdicts = any(self._has_verdict(record) for _, record in other.entries[:_SAMPLE])
        if not has_verdicts and not _LOST_ROWS.search(other.name.lower()):
            return False
        if has_verdicts and len(other.entries) == len(chosen.entries):
            return other.entries != chosen.entries
        tasks = [
            {str(record.get(task or "", keys)) for keys, record in each.entries} for each in (other, chosen)
        ]
        return not tasks[0] <= tasks[1]

    def _unaccounted(self, other: _Collection) -> Finding:
        cause = f"{quoted(other.name)} lists {plural(len(other.entries), 'row')} that were not read."
        keys = {"ignore": [other.name]}
        remedy = f"Put all rows in one list or, if these are no part of the run, add {typed(keys)}."
        return finding("unaccounted", cause, self.file.name, remedy=remedy, suggested=[keys])

    def _of_every_row(self, document: Record) -> Record:
        """The model and the like, where a report states them once."""
        parts = [value for name, value in document.items() if _ABOUT_THE_RUN.fullmatch(name)]
        shared = {}
        for part in (*parts, document):
            for name, value in islice(part.items(), _SAMPLE) if isinstance(part, dict) else ():
                is_ours = column_name(name) in _OF_EVERY_ROW or meant_for(name) == "model"
                if isinstance(value, str) and (is_ours or column_name(name) in self.named):
                    shared[name] = value
        return shared

    def _with_keys(self, collection: _Collection, found: FoundRows) -> list[Record]:
        """The records, with each level of keys as a column."""
        entries = collection.entries
        if inner := self.inner_list([record for _, record in entries[:_SAMPLE]]):
            entries = [(keys, row) for keys, record in entries for row in self.spread(record, inner)]
        if not entries[0][0]:
            return [record for _, record in entries]
        collection = _Collection(collection.place, entries)
        names = numbered_levels(len(entries[0][0]))
        if self.named.isdisjoint(names):
            names = self._key_columns(collection)
            found.say(f"The keys of the JSON are read as {listing(f'`{name}`' for name in names)}.")
        return [dict(zip(names, keys, strict=True)) | record for keys, record in entries]

    def _key_columns(self, collection: _Collection) -> list[str]:
        levels = [list(level) for level in zip(*(keys for keys, _ in collection.entries), strict=True)]
        own_tasks = None
        if own := self._task_field(collection):
            own_tasks = [str(record.get(own)) for _, record in collection.entries]
        return names_of_levels(levels, own_tasks, self.file)


def _with_id_lists_spread(node: Any, depth: int) -> Any:
    """`{"passed": ["a"], "failed": ["b"]}` as records keyed by task, wherever objects lead to it."""
    if not isinstance(node, dict) or not depth:
        return node
    lists = {name: ids for name, ids in node.items() if isinstance(ids, list) and all(map(_is_id, ids))}
    if not {"passed", "failed"} <= lists.keys() or any(meant_for(name) == "task" for name in node):
        return {name: _with_id_lists_spread(value, depth - 1) for name, value in node.items()}
    tasks: dict[str, list[Record]] = {}
    for name in ("passed", "failed"):
        for task in lists[name]:
            tasks.setdefault(str(task), []).append({"passed": name == "passed"})
    for name in filter(_LOST_ROWS.search, lists):
        for task in lists[name]:
            tasks.setdefault(str(task), [{"status": name}])
    return tasks


def _items_of(listed: Any) -> list[Record]:
    """A task with no attempt stays, as a row with no verdict."""
    if not isinstance(listed, list) or not listed:
        return [{}]
    return [item if isinstance(item, dict) else {} for item in listed]


def _is_id(value: Any) -> bool:
    return type(value) in (str, int)


def _entries(node: Record) -> Iterator[tuple[str, Any]]:
    """An object's entries, without those that describe the run as a whole."""
    return ((name, value) for name, value in node.items() if not _is_about_the_run(name, value))


def _is_about_the_run(name: str, value: Any) -> bool:
    """A task may be called `summary` too, but then it has a verdict."""
    if isinstance(value, bool | list):
        return False
    if isinstance(value, dict):
        has_verdict = any(
            isinstance(item, bool) and meant_for(key) == "passed" for key, item in value.items()
        )
        return not has_verdict and bool(_ABOUT_THE_RUN.fullmatch(name))
    return name == "version" or meant_for(name) == "model" or bool(_ABOUT_THE_RUN.fullmatch(name))


def _keyed_records(node: Any, levels: int, keys: KeyPath) -> Iterator[tuple[KeyPath, Record]]:
    """A key with nothing under it stays as a row with no verdict, so that no task vanishes."""
    if levels and isinstance(node, dict) and node:
        for name, value in _entries(node):
            yield from _keyed_records(value, levels - 1, (*keys, name))
        return
    keys += ("",) * levels
    for item in node if isinstance(node, list) and node else [node]:
        if isinstance(item, dict):
            yield keys, item
        else:
            yield keys, {"passed": item} if _is_verdict(item) else {}


def _is_verdict(value: Any) -> bool:
    if isinstance(value, str):
        return value.lower() in ("pass", "passed", "fail", "failed", "correct", "incorrect")
    return isinstance(value, int | float) and value in (0, 1)
