"""The keys of `runs:` as flags, for run files that are named on the command line, and the way back."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import islice, product
from typing import Any

import click
from click.core import ParameterSource

from worksheet.display import printable
from worksheet.findings import Finding, WorksheetError
from worksheet.patterns import regex

Keys = dict[str, Any]  # as they would be written under `runs:`

_MOST_COMMANDS = 8
_BOUNDS = {">=": "at_least", ">": "above", "<=": "up_to"}
_ASSIGNMENT = regex(r"(?P<name>.+?)\s*(?P<sign>>=|<=|>|=)\s*(?P<value>.*)", re.DOTALL)


@dataclass(frozen=True)
class _Flag:
    key: str
    names: str
    metavar: str
    help: str
    holds: type = str  # a flag for a list or a mapping is repeated, once for each item

    @property
    def name(self) -> str:
        return self.names.split()[0]


_FLAGS = (
    _Flag(
        "columns", "--column --columns", "OURS=THEIRS", "Name a column: task=question, 'task=[a, b]'.", dict
    ),
    _Flag(
        "systems", "--system --systems", "NAME=COLUMN", "Side by side: 'a={passed: A, cost: A cost}'.", dict
    ),
    _Flag("pass_at", "--pass-at", "SCORE", "A numeric `passed` of at least this is a pass."),
    _Flag("pass_when", "--pass-when", "COLUMN=VALUE", "What a pass needs: result=Pass, 'words<=300'.", dict),
    _Flag("abstain_when", "--abstain-when", "COLUMN=VALUE", "Rows on which no answer was given.", dict),
    _Flag("grading_when", "--grading-when", "COLUMN=VALUE", "Calls that are grading, so not charged.", dict),
    _Flag("where", "--where", "COLUMN=VALUE", "Rows to keep: split=test, 'level=[1, 2]'.", dict),
    _Flag("ignore", "--ignore", "NAME", "A column, sheet or file that is no part of the run.", list),
    _Flag("fill", "--fill", "COLUMN=VALUE", "A value for blank cells.", dict),
    _Flag("rows", "--rows", "attempts|calls", "What each row is."),
    _Flag("join", "--join", "FILE", "Add a file's columns. With keys: '{path: g.csv, by: id}'.", list),
    _Flag("sources", "--source", "KEYS", "Data with its own keys: '{path: b.csv, pass_at: 4}'.", list),
    _Flag("graded", "--graded", "all|sample", "Whether only a random part has a verdict."),
    _Flag("sampling", "--sampling", "independent|ordered", "Whether attempts depend on those before."),
    _Flag("missing", "--missing", "error|fail", "What a task is that one system lacks."),
    _Flag("scorer", "--scorer", "NAME", "Which scorer or filter, where a log has several."),
    _Flag("format", "--format", "NAME", "The format, if it is not recognised."),
    _Flag("encoding", "--encoding", "NAME", "For text that is not UTF-8, such as cp1252."),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add a flag for each key of `runs:`. The command gets those that were typed as `reading`."""

    @wraps(command)
    def gathering(**options: Any) -> None:
        typed = {flag: options.pop(flag.key) for flag in _FLAGS}
        reading = {flag.key: _value_of(flag, words) for flag, words in typed.items() if words}
        click.get_current_context().meta["reading"] = reading
        command(reading=reading, **options)

    for flag in reversed(_FLAGS):
        names = flag.names.split()
        click.option(*names, flag.key, multiple=True, metavar=flag.metavar, help=flag.help)(gathering)
    return gathering


def require_runs(paths: Sequence[object], keys: Keys) -> None:
    """Run data is named by its paths, or by `--source`."""
    if not paths and "sources" not in keys:
        raise click.UsageError("Name a file or a folder to read.")


def as_flags(keys: Keys) -> list[str]:
    """The words that state these keys on the command line."""
    words = []
    for flag in _FLAGS:
        if flag.key in keys:
            for value in _typed_values(flag, keys[flag.key]):
                words += [flag.name, value]
    return words


def with_suggestion(keys: Keys, suggestion: str) -> Keys:
    """`keys`, and those of one item of a finding's `suggested`."""
    merged = dict(keys)
    for key, value in json.loads(suggestion).items():
        if isinstance(value, dict) and isinstance(keys.get(key), dict):
            merged[key] = keys[key] | value
        elif key == "ignore":
            merged[key] = [*keys.get(key, []), *_as_list(value)]
        else:
            merged[key] = value
    return merged


def suggested_commands(findings: Iterable[Finding]) -> list[str]:
    """The command that was typed, once for each way to settle these findings."""
    context = click.get_current_context()
    choices = list(dict.fromkeys(found.suggested for found in findings if found.suggested))
    if not choices or context.meta.get("reading") is None:
        return []
    commands = []
    for chosen in islice(product(*choices), _MOST_COMMANDS):
        keys = context.meta["reading"]
        for suggestion in chosen:
            keys = with_suggestion(keys, suggestion)
        words = ["worksheet", str(context.info_name), *_other_words(context), *as_flags(keys)]
        commands.append(shlex.join(words))
    return list(dict.fromkeys(commands))


def _other_words(context: click.Context) -> Iterator[str]:
    """What was typed besides the flags for reading."""
    reading_keys = {flag.key for flag in _FLAGS}
    for parameter in context.command.params:
        name = str(parameter.name)
        if name in reading_keys or context.get_parameter_source(name) != ParameterSource.COMMANDLINE:
            continue
        for value in _as_list(context.params[name]):
            if isinstance(parameter, click.Option):
                yield parameter.opts[0]
            if value is not True:
                yield str(value)


def _value_of(flag: _Flag, words: tuple[str, ...]) -> Any:
    if flag.holds is dict:
        return _mapping_of(flag, words)
    if flag.holds is list:
        return [_parsed(flag, word) if word.startswith("{") else word for word in words]
    if len(set(words)) > 1:
        raise _refusal(flag, "It is given more than once. Keep one.")
    return words[0]


def _mapping_of(flag: _Flag, words: tuple[str, ...]) -> Keys:
    mapping: Keys = {}
    for word in words:
        for name, value in _entries(flag, word).items():
            earlier = next((each for each in mapping if each.casefold() == name.casefold()), None)
            if earlier is None:
                mapping[name] = value
            elif _add_up(mapping[earlier], value):
                mapping[earlier] |= value
            else:
                remedy = f"Keep one or, where several are meant, write '{name}=[first, second]'."
                raise _refusal(flag, f"`{name}` is given more than once. {remedy}")
    return mapping


def _add_up(first: Any, second: Any) -> bool:
    """Whether two values are parts of one, as the two ends of a range are."""
    return isinstance(first, dict) and isinstance(second, dict) and first.keys().isdisjoint(second)


def _entries(flag: _Flag, word: str) -> Keys:
    if word.startswith("{"):
        return dict(_parsed(flag, word))
    parts = _ASSIGNMENT.fullmatch(word.strip())
    if not parts or not parts["value"]:
        raise _refusal(flag, f"Write it as {flag.metavar}. {flag.help}")
    name, sign, value = parts.groups()
    if sign in _BOUNDS:
        return {name: {_BOUNDS[sign]: value}}
    if value.startswith(("[", "{")):
        return {name: _parsed(flag, value)}
    return {name: value}


def _parsed(flag: _Flag, text: str) -> Any:
    from worksheet.schema.located_yaml import read_yaml

    try:
        return read_yaml(text, None).data or {}
    except WorksheetError as error:
        remedy = "Close every bracket, and put quotes round a name that holds one, or a comma."
        raise _refusal(flag, f"`{text[:60]}` cannot be read. {remedy}") from error


def _typed_values(flag: _Flag, value: Any) -> list[str]:
    if flag.holds is dict:
        return [_typed_entry(name, item) for name, item in value.items()]
    return [_typed(item) for item in _as_list(value)]


def _typed_entry(name: str, value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    word = f"{name}={_typed(value)}"
    parts = _ASSIGNMENT.fullmatch(word)
    needs_quotes = isinstance(value, str) and (value.startswith(("[", "{")) or not value.isprintable())
    reads_back = parts is not None and (parts["name"], parts["sign"]) == (name, "=")
    if reads_back and name.isprintable() and not needs_quotes and not word.startswith("{"):
        return word
    return _typed({name: value})


def _typed(value: Any) -> str:
    from worksheet.schema.flow_yaml import flow_yaml

    return value if isinstance(value, str) and value.isprintable() else flow_yaml(value)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _refusal(flag: _Flag, message: str) -> click.BadParameter:
    return click.BadParameter(printable(message), param_hint=flag.name)
