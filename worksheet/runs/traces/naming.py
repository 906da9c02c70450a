"""The task, system and model of each attempt, as far as the traces themselves name them."""

from collections import Counter, defaultdict

import numpy as np

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.runs.batch import quoted
from worksheet.runs.cells import Cells, as_text, distinct
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.labels import LabelRules
from worksheet.runs.traces.model import FINGERPRINT, RUN
from worksheet.runs.traces.positions import NONE, at, first_in_group, taken
from worksheet.runs.traces.recording import text_cells
from worksheet.runs.traces.spans import Spans
from worksheet.runs.usual import undated
from worksheet.schema.result import ReadAs

_TASK_LABEL = regex(r"(.*\.)?(task|(task|case|test_case|example|question|sample)_?id)")


def attempt_labels(rules: LabelRules) -> list[str]:
    """The labels that are stated to name the system and the task."""
    return [name for ours in ("system", "task") for name in rules.mapped.get(ours, [ours])]


def task_labels(attempts: TracedAttempts, rules: LabelRules) -> list[str]:
    """The labels that name the task: those in `columns`, the format's own, or the one with a usual name."""
    spans = attempts.spans
    if "task" in rules.mapped:
        return [name for name in rules.mapped["task"] if name in spans.labels]
    if "task" in spans.labels:
        return ["task"]
    usual = [name for name in spans.labels if _TASK_LABEL.fullmatch(name)]
    if not usual or not all(_same(spans, usual[0], name) for name in usual[1:]):
        return []
    if _is_steady(attempts, usual[0]):
        return usual[:1]
    if rules.has_join:  # the tasks may be named there
        return []
    cause = (
        f"{quoted(usual[0])} has several values in one trace, which could be attempts or an agent's steps."
    )
    remedy = (
        f"If each is an attempt, add `columns: {{task: {usual[0]}}}` under `runs:`. "
        "Otherwise name the attribute that is the task of the whole trace."
    )
    raise WorksheetError(spans.finding("ambiguous", cause, spans.labels[usual[0]].spans[0], remedy))


def _is_steady(attempts: TracedAttempts, name: str) -> bool:
    """Whether no trace has two values of this label. An agent's own steps may be called tasks too."""
    holders, cells = attempts.spans.labels[name]
    values, attempt = distinct(cells)[0], attempts.of_span[holders]
    return np.array_equal(values, first_in_group(len(attempts), attempt, values)[attempt])


def _same(spans: Spans, first: str, second: str) -> bool:
    one, other = spans.labels[first], spans.labels[second]
    return np.array_equal(one.spans, other.spans) and bool(as_text(one.cells).equals(as_text(other.cells)))


def task_columns(
    attempts: TracedAttempts, names: list[str], rules: LabelRules
) -> tuple[dict[str, Cells], list[ReadAs]]:
    """The columns that name each attempt's task. A trace's id is never taken for it, as it hides repeats."""
    labels = attempts.spans.labels
    if "task" in rules.mapped:
        return {name: _task_label(attempts, name) for name in names}, []
    if names == ["task"]:
        return {"task": _task_label(attempts, "task")}, []
    if names:
        said = ReadAs(key="columns", text=f"The task is {quoted(names[0])}.")
        return {"task": _task_label(attempts, names[0])}, [said]
    if FINGERPRINT in labels and not any(map(_TASK_LABEL.fullmatch, labels)):
        said = ReadAs(key="columns", text="Traces with the same input are attempts at one task.")
        return {"task": fingerprints(attempts)}, [said]
    return {}, []


def _task_label(attempts: TracedAttempts, name: str) -> Cells:
    """An attempt that crashed before its task was noted takes that of another with the same input."""
    places = attempts.label_places(name)
    if FINGERPRINT in attempts.spans.labels and (places == NONE).any():
        question, questions = distinct(fingerprints(attempts))
        known = (places != NONE) & (question != NONE)
        of_question = first_in_group(len(questions), question[known], places[known])
        places = np.where(places == NONE, at(of_question, question, NONE), places)
    return taken(attempts.spans.labels[name].cells, places)


def fingerprints(attempts: TracedAttempts) -> Cells:
    """The digest of each attempt's own input."""
    spans = attempts.spans
    places = spans.label_places(FINGERPRINT)
    holder = attempts.first(np.flatnonzero(places != NONE))
    return taken(spans.labels[FINGERPRINT].cells, at(places, holder, NONE))


def own_system(attempts: TracedAttempts) -> Cells | None:
    """Each experiment is a system. It has its own name, or else its model's, if no other has the same."""
    if RUN not in attempts.spans.labels:
        return None
    run, ids = distinct(_label(attempts, RUN))
    if "system" in attempts.spans.labels:
        given, names = distinct(_label(attempts, "system"))
    else:
        given, names = distinct(attempts.spans.of_call["model"].cells(attempts.last_call))
    known = (run != NONE) & (given != NONE)
    names_of_run = defaultdict(list)
    for code, name in np.unique(np.stack([run[known], given[known]], axis=1), axis=0).tolist():
        names_of_run[code].append(names[name].as_py())
    name_of_run = {code: its[0] for code, its in names_of_run.items() if len(its) == 1}
    if len(ids) == 1 and not name_of_run:
        return None
    uses = Counter(name_of_run.values())
    systems = ids.to_pylist()
    for code, name in name_of_run.items():
        systems[code] = name if uses[name] == 1 else f"{name} ({systems[code]})"
    return taken(text_cells(systems), run)


def _label(attempts: TracedAttempts, name: str) -> Cells:
    return taken(as_text(attempts.spans.labels[name].cells), attempts.label_places(name))


def date_failed_calls(spans: Spans) -> None:
    """A call that failed knows only the model that was asked for. Give it the name that the others report."""
    models = spans.of_call["model"]
    names = models.values.to_pylist()
    dated: dict[str, list[int]] = {}
    for code, name in enumerate(names):
        if undated(name) != name:
            dated.setdefault(undated(name), []).append(code)
    served = np.arange(len(names), dtype=np.int32)
    for code, name in enumerate(names):
        if len(dated.get(name, ())) == 1:
            served[code] = dated[name][0]
    models.codes[spans.failed] = at(served, models.codes[spans.failed], NONE)
