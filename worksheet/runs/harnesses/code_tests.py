"""human-eval and EvalPlus: test results for generated code. Neither records usage."""

from typing import Any

from msgspec import Struct

from worksheet.runs.batch import quoted
from worksheet.runs.harnesses.fields import Records, added_cells, field_of
from worksheet.runs.harnesses.log import Attempt, Log, choose_scorer, run_named_after
from worksheet.runs.json_text import Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.schema.source import RunSource

_PASSES = ("pass", "success")
_TESTS = {"base": "base tests", "plus": "base and extra tests"}
_HUMAN_EVAL_FIELDS = ("task_id", "passed", "completion", "result")


class _Completion(Struct):
    task_id: str | int
    passed: bool | None = None


class _Solution(Struct):
    base_status: str | None = None
    plus_status: str | None = None

    def scores(self) -> dict[str, float]:
        """The extra tests count only on top of the base tests."""
        if self.base_status is None:
            return {}
        if self.base_status not in _PASSES:
            return {"base": 0.0, "plus": 0.0}
        if self.plus_status is None:
            return {"base": 1.0}
        return {"base": 1.0, "plus": float(self.plus_status in _PASSES)}


class _OldTask(Struct):
    """A status and its details for each solution."""

    base: list[tuple[str, Any]]
    plus: list[tuple[str, Any]] = []


def read_human_eval(file: SourceFile, records: Records, source: RunSource) -> Log:
    """A `_results.jsonl` file, with any fields that the user added as columns."""
    attempts = []
    for line, text in records:
        completion = decode(file, text, _Completion, line)
        extra = added_cells(file, decode(file, text, Fields, line), _HUMAN_EVAL_FIELDS)
        attempts.append(Attempt(str(completion.task_id), passed=completion.passed, extra=extra, line=line))
    run = run_named_after(file, attempts)
    if all(attempt.task.startswith("HumanEval/") for attempt in attempts):
        run.whole = ("HumanEval", 164)
    return Log([file], [run], rule="it passes human-eval's tests")


def read_evalplus(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """An `eval_results.json` file, old or new."""
    tasks = decode(file, document["eval"], dict[str, list[_Solution] | _OldTask])
    solutions = [(task, solution) for task, entry in tasks.items() for solution in _solutions(entry)]
    names = ["base"]
    if any(solution.plus_status for _, solution in solutions):
        names.insert(0, "plus")
    scorer = choose_scorer(file, names, source)
    attempts = []
    for task, solution in solutions:
        scores = {name: score for name, score in solution.scores().items() if name in names}
        attempts.append(Attempt(task, scores.get(scorer), scores=scores))
    edition = quoted(field_of(file, document, "hash", str, "")[:8])
    rule = f"it passes EvalPlus's {_TESTS[scorer]} (edition {edition})"
    return Log([file], [run_named_after(file, attempts)], scorer, rule)


def _solutions(entry: list[_Solution] | _OldTask) -> list[_Solution]:
    """A task with no solution stays in, unscored."""
    if isinstance(entry, _OldTask):
        plus = dict(enumerate(status for status, _ in entry.plus))
        entry = [_Solution(status, plus.get(index)) for index, (status, _) in enumerate(entry.base)]
    return entry or [_Solution()]
