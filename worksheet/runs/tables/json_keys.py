"""What each level of a JSON document's keys stands for: tasks, systems or attempts."""

from worksheet.display import listing
from worksheet.findings import WorksheetError, finding
from worksheet.runs.batch import quoted
from worksheet.runs.source_file import SourceFile
from worksheet.runs.usual import are_systems

Level = list[str]  # each row's key at one depth

_MOST_ATTEMPTS = 10  # a longer list under each of a few keys is more likely one system's tasks


def numbered_levels(count: int) -> list[str]:
    """The columns' names where nothing says what the keys are."""
    return [f"key_{level + 1}" for level in range(count)]


def names_of_levels(levels: list[Level], own_tasks: list[str] | None, file: SourceFile) -> list[str]:
    """A column's name for each level. `own_tasks` are those that the records name themselves, if they do."""
    names = numbered_levels(len(levels))
    tasks = own_tasks
    if tasks is None or _keys_name_them(levels, tasks):
        position = _task_level(levels, file)
        if position is None:
            return names
        names[position], tasks = "task", levels[position]
    # A level that only groups the tasks keeps its numbered name.
    crossing = [position for position, keys in enumerate(levels) if not _each_has_one(tasks, keys)]
    if len(crossing) == 1:
        is_numbered = all(key.isdecimal() for key in set(levels[crossing[0]]))
        names[crossing[0]] = "attempt" if is_numbered else "system"
    return names


def _keys_name_them(levels: list[Level], tasks: list[str]) -> bool:
    """Whether each key goes with one of the records' tasks, as an id goes with its question."""
    return len(levels) == 1 and _each_has_one(levels[0], tasks) and not are_systems(levels[0])


def _each_has_one(owners: list[str], values: list[str]) -> bool:
    return len(set(zip(owners, values, strict=True))) == len(set(owners))


def _task_level(levels: list[Level], file: SourceFile) -> int | None:
    sizes = {position: len(set(keys)) for position, keys in enumerate(levels) if not are_systems(keys)}
    if not sizes:
        return None
    if len(levels) == 1:
        is_few_long_lists = len(levels[0]) / sizes[0] > max(sizes[0], _MOST_ATTEMPTS)
        return None if is_few_long_lists else 0
    most, *others = sorted(sizes, key=lambda position: (sizes[position], position), reverse=True)
    if not others or sizes[most] >= 2 * sizes[others[0]] or sizes[most] == len(levels[most]):
        return most
    names = numbered_levels(len(levels))
    held = [f"`{names[each]}` holds {listing(map(quoted, dict.fromkeys(levels[each])), 3)}" for each in sizes]
    first, second = names[most], names[others[0]]
    readings = [
        {"columns": {"task": first, "system": second}},
        {"columns": {"task": second, "system": first}},
    ]
    cause = f"Either level of this JSON's keys could be the tasks: {'; '.join(held)}."
    remedy = f"Say which, as in `columns: {{task: {first}, system: {second}}}` under `runs:`."
    raise WorksheetError(finding("ambiguous", cause, file.name, remedy=remedy, suggested=readings))
