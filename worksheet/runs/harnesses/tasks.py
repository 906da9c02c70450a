"""Decide which attempts are at one task, by their questions."""

from collections import Counter, defaultdict
from itertools import combinations

from worksheet.runs.harnesses.fields import content_digest
from worksheet.runs.harnesses.log import Run
from worksheet.runs.harnesses.systems import described, differing, grouped
from worksheet.schema.result import ReadAs

_BEYOND_CHANCE = 10  # so many questions, or right answers, are not alike by chance
_NEARLY_ALL = 0.9


def settle_tasks(runs: list[Run]) -> list[ReadAs]:
    """Give one name to one question across the runs, and say where that was not the log's own id."""
    for run in runs:
        _share_fingerprints(run)
    for alike in grouped(runs, lambda run: run.benchmark):
        _see_through_prompts(alike)
        _place_arguments(alike)
    _join_benchmarks(runs)
    read_as = []
    for alike in grouped(runs, lambda run: run.benchmark):
        if all(run.positional for run in alike) and _ids_clash(alike):
            for run in alike:
                _name_by_question(run)
            text = "Tasks are matched by their questions, because the logs number them differently."
            read_as.append(ReadAs(key="path", text=text))
    return read_as


def _questions(run: Run) -> dict[str, str]:
    return {attempt.task: attempt.fingerprint for attempt in run.attempts if attempt.fingerprint}


def _share_fingerprints(run: Run) -> None:
    """An attempt that crashed may not have logged its question."""
    questions = _questions(run)
    for attempt in run.attempts:
        attempt.fingerprint = attempt.fingerprint or questions.get(attempt.task)


def _see_through_prompts(runs: list[Run]) -> None:
    """A task may write its prompt into each question. The same right answers, id for id, give that away."""
    first_with: dict[frozenset[tuple[str, str]], Run] = {}
    for run in runs:
        references = {attempt.task: attempt.reference for attempt in run.attempts if attempt.reference}
        commonest = max(Counter(references.values()).values(), default=0)
        if len(references) - commonest < _BEYOND_CHANCE:
            continue
        first = first_with.setdefault(frozenset(references.items()), run)
        questions, own = _questions(first), _questions(run)
        if set(questions.values()).isdisjoint(own.values()):
            run.settings["prompt"] = sorted(own.values())
            for attempt in run.attempts:
                attempt.fingerprint = questions.get(attempt.task, attempt.fingerprint)


def _place_arguments(runs: list[Run]) -> None:
    """An argument whose values never share a question names a benchmark. Any other is a setting."""
    choose_questions = []
    for key in differing(run.arguments for run in runs):
        asked: dict[str, set[str]] = defaultdict(set)
        for run in runs:
            asked[content_digest(run.arguments.get(key))].update(_questions(run).values())
        if all(one and other and one.isdisjoint(other) for one, other in combinations(asked.values(), 2)):
            choose_questions.append(key)
    for run in runs:
        for key, value in run.arguments.items():
            if key not in choose_questions:
                run.settings.setdefault(key, value)
                if run.settings[key] != value:
                    run.settings[f"task's {key}"] = value
        if choose_questions:
            run.benchmark += f" ({', '.join(described(run.arguments, choose_questions))})"


def _join_benchmarks(runs: list[Run]) -> None:
    """Two tasks that ask the same questions are two ways of answering one benchmark, not twice the tasks."""
    asked: dict[str, set[str]] = {}
    for alike in grouped(runs, lambda run: run.benchmark):
        name = alike[0].benchmark
        if not name:
            continue
        own = {question for run in alike for question in _questions(run).values()}
        twin = next((other for other, theirs in asked.items() if _are_the_same(own, theirs)), None)
        for run in alike:
            run.settings["task"] = name
        if twin is None:
            asked[name] = own
            continue
        for run in alike:
            run.logged_benchmark, run.benchmark = name, twin


def _are_the_same(questions: set[str], others: set[str]) -> bool:
    fewest = min(len(questions), len(others))
    return len(questions & others) >= max(_BEYOND_CHANCE, _NEARLY_ALL * fewest)


def _ids_clash(runs: list[Run]) -> bool:
    seen: dict[str, str] = {}
    for run in runs:
        for task, question in _questions(run).items():
            if seen.setdefault(task, question) != question:
                return True
    return False


def _name_by_question(run: Run) -> None:
    """A question that a run asks under two ids is two tasks, as it is to the harness."""
    asked: Counter[str] = Counter()
    names = {}
    for task, question in _questions(run).items():
        asked[question] += 1
        names[task] = question if asked[question] == 1 else f"{question}-{asked[question]}"
    for attempt in run.attempts:
        attempt.task = names.get(attempt.task, attempt.task)
