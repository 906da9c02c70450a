"""Decide which runs are of one system, by their settings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping

from worksheet.runs.harnesses.fields import content_digest
from worksheet.runs.harnesses.log import Run

# Settings that are safe to show.
_NAMES = ("file", "agent", "version", "solver", "provider", "scorer", "run", "task")
_LONGEST_WORD = 12


def settle_systems(runs: list[Run]) -> None:
    """Where one name ran under different settings, add those settings to the name."""
    for alike in grouped(runs, lambda run: (run.system, run.benchmark)):
        _note_instructions(alike)
    # Two scorers have different options as a matter of course, so only one scorer's are compared.
    for alike in grouped(runs, lambda run: (run.system, run.benchmark, run.settings.get("scorer"))):
        _note_scorer_options(alike)
    labels: dict[int, list[str]] = defaultdict(list)
    for alike in grouped(runs, lambda run: run.system):
        keys = differing(run.model_settings for run in alike)
        for run in alike:
            labels[id(run)] += described(run.model_settings, keys)
    for alike in grouped(runs, lambda run: (run.system, *labels[id(run)], run.benchmark)):
        keys = differing(run.settings for run in alike)
        for run in alike:
            labels[id(run)] += described(run.settings, keys)
    for run in runs:
        if labels[id(run)]:
            run.system += f" ({', '.join(labels[id(run)])})"


def grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> list[list[Run]]:
    """The runs, in a list for each value of `key`."""
    groups: dict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def differing(each: Iterable[Mapping[str, object]]) -> list[str]:
    """The keys whose values are not the same in all of these settings."""
    settings = list(each)
    if len(settings) < 2:
        return []
    keys = sorted({key for one in settings for key in one})
    return [key for key in keys if len({_shown(key, one.get(key)) for one in settings}) > 1]


def described(settings: Mapping[str, object], keys: list[str]) -> list[str]:
    """These settings as a name shows them, such as `temperature 0.7`."""
    return [f"{key} {_shown(key, settings.get(key))}" for key in keys]


def _note_instructions(runs: list[Run]) -> None:
    """A dataset may hold the system prompt. It is a setting where one task was given different ones."""
    given: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for attempt in run.attempts:
            given[attempt.task].add(attempt.instructions)
    for run in runs:
        if own := {attempt.instructions for attempt in run.attempts if len(given[attempt.task]) > 1}:
            run.settings["system prompt"] = sorted(own)


def _note_scorer_options(runs: list[Run]) -> None:
    for key in differing(run.scorer_options for run in runs):
        for run in runs:
            run.settings[f"scorer's {key}"] = run.scorer_options.get(key)


def _shown(key: str, value: object) -> str:
    """Settings can hold prompts and keys, so only numbers and plain names are shown."""
    if value is None:
        return "unset"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_word = isinstance(value, str) and value.isalpha() and len(value) <= _LONGEST_WORD
    if is_word or isinstance(value, int | float) or (key in _NAMES and isinstance(value, str)):
        return str(value)
    return content_digest(value)[:9]
