"""The task, system and model of each attempt, as far as the traces themselves name them."""

import re

import numpy as np

from worksheet.runs.batch import quoted
from worksheet.runs.cells import Cells, as_text, distinct
from worksheet.runs.traces.attempts import Attempts
from worksheet.runs.traces.labels import LabelRules
from worksheet.runs.traces.model import FINGERPRINT, RUN
from worksheet.runs.traces.recording import text_cells
from worksheet.runs.traces.spans import NONE, Spans, at, taken
from worksheet.schema.result import ReadAs

_TASK_LABEL = re.compile(r"(.*\.)?(task|(task|case|test_case|example|question|sample)_?id)")
_DATE_SUFFIX = re.compile(r"[-@](\d{4}-?\d\d-?\d\d|\d{4})$")


def task_labels(spans: Spans, rules: LabelRules) -> list[str]:
    """The labels that name the task: those in `columns`, the format's own, or the one with a usual name."""
    if "task" in rules.mapped:
        return rules.mapped["task"]
    if "task" in spans.labels:
        return ["task"]
    usual = [name for name in spans.labels if _TASK_LABEL.fullmatch(name)]
    if all(_same(spans, usual[0], name) for name in usual[1:]):
        return usual[:1]
    return []


def _same(spans: Spans, first: str, second: str) -> bool:
    one, other = spans.labels[first], spans.labels[second]
    return np.array_equal(one.spans, other.spans) and bool(as_text(one.cells).equals(as_text(other.cells)))


def own_task(attempts: Attempts, rules: LabelRules) -> tuple[Cells | None, list[ReadAs]]:
    """Each attempt's task, where the worksheet does not name its column. A trace's id is never taken for it."""
    spans = attempts.spans
    if "task" in rules.mapped:
        return None, []
    if names := task_labels(spans, rules):
        cells = taken(spans.labels[names[0]].cells, attempts.label_places(names[0]))
        said = ReadAs(key="columns", text=f"The task is {quoted(names[0])}.")
        return cells, [] if names == ["task"] else [said]
    if FINGERPRINT in spans.labels and not any(map(_TASK_LABEL.fullmatch, spans.labels)):
        said = ReadAs(key="columns", text="Traces with the same input are attempts at one task.")
        return fingerprints(attempts), [said]
    return None, []


def fingerprints(attempts: Attempts) -> Cells:
    """The digest of each attempt's own input."""
    spans = attempts.spans
    return taken(spans.labels[FINGERPRINT].cells, spans.label_places(FINGERPRINT)[attempts.head])


def system_of_runs(attempts: Attempts) -> Cells:
    """Each experiment is a system. It is called after its model if that tells it from the others."""
    spans = attempts.spans
    run, ids = distinct(taken(as_text(spans.labels[RUN].cells), attempts.label_places(RUN)))
    models = spans.of_call["model"]
    model = at(models.codes, attempts.last_call, NONE)
    known = (run != NONE) & (model != NONE)
    runs, their_models = np.unique(np.stack([run[known], model[known]]), axis=1)
    if len(runs) == len(set(runs)) == len(set(their_models)) == len(ids):
        return taken(models.values.take(their_models), run)
    return taken(text_cells(ids.to_pylist()), run)


def date_failed_calls(spans: Spans) -> None:
    """A call that failed knows only the model that was asked for. Give it the name that the others report."""
    models = spans.of_call["model"]
    names = models.values.to_pylist()
    dated: dict[str, list[int]] = {}
    for code, name in enumerate(names):
        if _DATE_SUFFIX.search(name):
            dated.setdefault(_DATE_SUFFIX.sub("", name), []).append(code)
    served = [dated[name][0] if len(dated.get(name, ())) == 1 else code for code, name in enumerate(names)]
    models.codes[spans.failed] = at(np.array(served, np.int32), models.codes[spans.failed], NONE)
