"""Recordings as one batch: a candidate row for each attempt, and a row for each other call."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worksheet.display import plural
from worksheet.findings import Finding, finding
from worksheet.runs.batch import Batch
from worksheet.runs.cells import Cells, blanks, distinct, is_text
from worksheet.runs.digests import shown_task
from worksheet.runs.traces import naming
from worksheet.runs.traces.attempts import Attempts
from worksheet.runs.traces.grading import grading_spans, unmarked_judges
from worksheet.runs.traces.labels import LabelRules
from worksheet.runs.traces.model import FINGERPRINT, REPLAYED, RUN
from worksheet.runs.traces.recording import USAGE, Flags, Floats, Indexes, Recording, text_cells
from worksheet.runs.traces.scores import Scored, gather_scores
from worksheet.runs.traces.spans import NONE, Spans, at, first_in_group, marked, number_cells, taken
from worksheet.runs.traces.verdicts import choose_verdicts
from worksheet.schema.result import LeftOut
from worksheet.schema.source import RunSource

_STAGES = ["generate", "call", "grade"]
_GENERATE, _CALL, _GRADE = range(3)
_ORDINARY_TIERS = ("default", "standard", "auto", "standard_only", "on_demand")
_SHORTEST_UNIQUE_ID = 16  # local servers number their responses from a small range


@dataclass(frozen=True)
class TraceBatch(Batch):
    """`attempt_codes` tells, by position as read, which rows are of one attempt."""

    attempt_codes: Indexes = field(default_factory=lambda: np.empty(0, np.intp))

    def numbered(self) -> "TraceBatch":
        """Give every row its candidate's task and system, and number the attempts at each task.

        This waits until `columns` and `join` have been applied, as either may be what names them.
        """
        if "stage" not in self.columns or "task" not in self.columns:
            return self
        attempt = self.attempt_codes[self.rows]
        is_candidate = np.asarray(pc.equal(self.columns["stage"], "generate").to_numpy(), bool)
        candidates = np.flatnonzero(is_candidate)
        candidate = first_in_group(len(self.attempt_codes), attempt[candidates], candidates)[attempt]
        own_or_candidate = np.where(candidate == NONE, np.arange(len(self)), candidate)
        shared = ("task", "system", "repeat", "attempt", "segment", "cluster")
        columns = {name: self.columns[name].take(own_or_candidate) for name in shared if name in self.columns}
        if "attempt" not in columns:
            keys = [distinct(columns[name])[0][candidates] for name in shared[:3] if name in columns]
            numbers = np.full(len(self), np.nan)
            numbers[candidates] = _running_count(keys)
            columns["attempt"] = number_cells(numbers[own_or_candidate])
        return replace(self, columns=self.columns | columns)


def _running_count(keys: list[np.ndarray]) -> Indexes:
    """1 for the first row with each combination of keys, 2 for the second, and so on."""
    order = np.lexsort(keys)
    places = np.arange(len(order))
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    counts = np.empty(len(order), np.intp)
    counts[order] = places - np.maximum.accumulate(np.where(is_new, places, 0)) + 1
    return counts


def trace_batch(recordings: list[Recording], source: RunSource) -> TraceBatch:
    """The rows of all these files together, since a trace or its scores may be in more than one."""
    if not any(recording.pieces for recording in recordings):
        cause = "This file holds scores, and not the traces that they belong to."
        raise recordings[0].file.error(cause, remedy="List it beside the traces, under the same `path:`.")
    rules = LabelRules(source)
    spans = Spans(recordings)
    naming.date_failed_calls(spans)
    identifying = [*rules.mapped.get("system", ["system"]), *naming.task_labels(spans, rules)]
    attempts = Attempts(spans, grading_spans(spans, source, rules), identifying)
    scores, strays = gather_scores([score for each in recordings for score in each.scores], attempts)
    verdicts = choose_verdicts(scores, attempts, source)
    task, task_read_as = naming.task_columns(attempts, rules)
    is_idle = _idle_attempts(attempts, scores, naming.task_labels(spans, rules))
    rows = _Rows(attempts, is_idle)
    if not len(rows.stage):
        raise spans.files[0].no_rows()

    columns = {name: rows.label(name, rules) for name in spans.labels if name not in (FINGERPRINT, RUN)}
    columns |= rows.of_calls()
    columns |= {name: cells.take(rows.attempt) for name, cells in task.items()}
    if "system" not in rules.mapped and (system := naming.own_system(attempts)) is not None:
        columns["system"] = system.take(rows.attempt)
    if FINGERPRINT in spans.labels:
        columns[FINGERPRINT] = naming.fingerprints(attempts).take(rows.attempt)
    columns |= {score.column: taken(score.cells, rows.candidate_attempt) for score in scores}
    for name, values in verdicts.columns.items():
        columns[name] = number_cells(at(values, rows.candidate_attempt, np.nan))
    kept = {"passed", "span", *rules.named}
    columns = {
        name: cells for name, cells in columns.items() if name in kept or cells.null_count < len(cells)
    }
    if source.rows == "calls" and not (rows.stage == _CALL).any():
        columns.pop("stage", None)  # each trace is one call, and the rows are grouped as a table's are

    findings = [found for recording in recordings for found in recording.findings]
    findings += [*attempts.findings, *attempts.cut_short(), *verdicts.findings, *_replays(attempts)]
    findings += unmarked_judges(spans, attempts.calls & attempts.is_own, source)
    if strays:
        cause = f"These files lack the traces of {plural(strays, 'score')}."
        remedy = "Export the traces and the scores of the same period."
        findings.append(finding("partial-log", cause, spans.files[0].name, remedy=remedy))
    left_out = []
    if idle := int((is_idle & ~rows.holds_attempts).sum()):
        left_out.append(LeftOut(what="Traces of other work", why="no call, task or score", rows=idle))
    lines = spans.line[rows.span]
    return TraceBatch(
        spans.files,
        columns,
        np.arange(len(lines), dtype=np.int32),
        line_of=lambda row: int(lines[row]),
        file_codes=spans.file[rows.span],
        findings=findings,
        left_out=left_out,
        read_as=[*task_read_as, *verdicts.read_as],
        model_graded=verdicts.model_graded,
        attempt_codes=np.unique(rows.attempt, return_inverse=True)[1],
    )


def _idle_attempts(attempts: Attempts, scores: list[Scored], task_labels: list[str]) -> Flags:
    """Traces such as health checks. One that failed before its first call is known by its task or name."""
    spans = attempts.spans
    is_work: Flags = attempts.last_call != NONE
    for score in scores:
        is_work |= ~blanks(score.cells) | score.failed | score.disputed
    for name in task_labels:
        is_work |= attempts.label_places(name) != NONE
    names = spans.name.codes[attempts.head]
    return ~(is_work | np.isin(names, names[is_work]))


def _replays(attempts: Attempts) -> list[Finding]:
    """A blocker for answers that came from a cache: the log says so, or two attempts have one response."""
    spans = attempts.spans
    responses = spans.of_call["response_id"]
    lengths = np.asarray(pc.utf8_length(responses.values).to_numpy(), np.intp)
    calls = np.flatnonzero(attempts.calls & attempts.is_own)
    named = calls[at(lengths, responses.codes[calls], 0) >= _SHORTEST_UNIQUE_ID]
    first = first_in_group(len(lengths), responses.codes[named], named)[responses.codes[named]]
    is_replay = marked(len(spans), named[attempts.of_span[named] != attempts.of_span[first]])
    is_replay[calls] |= spans.label_places(REPLAYED)[calls] != NONE
    if not is_replay.any():
        return []
    cause = f"A cache answered {plural(is_replay.sum(), 'call')}, which are therefore not fresh attempts."
    remedy = "Run the evaluation again with the cache of responses off."
    return [spans.finding("replayed-attempts", cause, int(np.argmax(is_replay)), remedy)]


class _Rows:
    """For each row its attempt, stage and span. The candidate comes first, and holds the last call."""

    def __init__(self, attempts: Attempts, is_idle: Flags) -> None:
        self.attempts = attempts
        self.spans = spans = attempts.spans
        candidates = np.flatnonzero(attempts.is_own[attempts.head] & ~is_idle)
        last_calls = attempts.last_call[candidates]
        others = np.flatnonzero(attempts.calls & ~marked(len(spans), last_calls))
        attempt = np.concatenate([candidates, attempts.of_span[others]])
        stage = np.concatenate([np.zeros(len(candidates), np.intp), _GRADE - attempts.is_own[others]])
        call = np.concatenate([last_calls, others])
        order = np.lexsort((at(spans.start, call, 0), stage, attempt))
        self.attempt, self.stage, self.call = attempt[order], stage[order], call[order]
        self.span = np.where(self.call == NONE, attempts.head[self.attempt], self.call)
        self.candidate_attempt = np.where(self.stage == _GENERATE, self.attempt, NONE)
        # The root of a trace that holds many attempts is no work of its own.
        self.holds_attempts = marked(len(attempts), at(attempts.of_span, spans.parent[attempts.head], NONE))

    def of_calls(self) -> dict[str, Cells]:
        """The columns that every trace has."""
        spans, attempts = self.spans, self.attempts
        errored = at(attempts.errored, self.candidate_attempt, False)
        graded_by = attempts.graded_by[self.span]
        names = text_cells([shown_task(name) for name in spans.name.values.to_pylist()])
        columns = {
            "trace_id": spans.trace.cells(self.span),
            "span": taken(names, spans.name.codes[np.where(graded_by == NONE, self.span, graded_by)]),
            "status": taken(text_cells(["ok", "error"]), errored.astype(np.intp)),
            "model": spans.of_call["model"].cells(self.call),
            "response_id": spans.of_call["response_id"].cells(self.call),
            "service_tier": self._tiers(),
            "seconds": number_cells(self._seconds()),
        }
        if (self.stage != _GENERATE).any():
            columns["stage"] = taken(text_cells([*_STAGES]), self.stage)
        usage = self._usage(errored)
        if "cost" in usage:
            columns["currency"] = taken(text_cells(["USD"]), np.zeros(len(self.stage), np.intp))
        return columns | {name: number_cells(values) for name, values in usage.items()}

    def label(self, name: str, rules: LabelRules) -> Cells:
        """Text holds for every row beneath its span. A number may be a quantity, so it is on one row."""
        cells = self.spans.labels[name].cells
        places = self.spans.inherited_places(name)[self.span]
        of_attempt = self.attempts.label_places(name)[self.attempt]
        if (is_text(cells) or name in rules.of_every_row) and name not in rules.amounts:
            return taken(cells, np.where(places == NONE, of_attempt, places))
        is_free = (places == NONE) & (self.stage == _GENERATE) & ~np.isin(of_attempt, places)
        places = np.where(is_free, of_attempt, places)
        # Where an attempt inherits a number, its other rows do not repeat it.
        keys = self.attempt * (len(cells) + 1) + places
        is_first = marked(len(places), np.unique(keys, return_index=True)[1])
        is_repeat = ~is_first & (places != NONE) & (self.stage == _CALL)
        if name in rules.amounts and is_repeat.any():
            with_zero = pa.chunked_array([*cells.chunks, *text_cells(["0"]).cast(cells.type).chunks])
            return taken(with_zero, np.select([is_first, is_repeat], [places, len(cells)], NONE))
        return taken(cells, np.where(is_first, places, NONE))

    def _usage(self, errored: Flags) -> dict[str, Floats]:
        usage = {name: at(self.spans.usage[name], self.call, np.nan) for name in (*USAGE, "calls")}
        # Platforms write a cost of 0 for a model whose price they do not know.
        has_tokens = (usage["input_tokens"] > 0) | (usage["output_tokens"] > 0)
        is_replay = at(self.spans.label_places(REPLAYED), self.call, NONE) != NONE
        usage["cost"][(usage["cost"] == 0) & has_tokens & ~is_replay] = np.nan
        never_called = errored & (self.call == NONE)
        for name in ("input_tokens", "output_tokens", "cost", "calls"):
            usage[name][never_called] = 0.0
        if (usage["calls"][~never_called] == 1).all():
            del usage["calls"]
        # The zeros of failed calls are no evidence that the others' usage was recorded.
        return {name: values for name, values in usage.items() if (values > 0).any() or name == "calls"}

    def _seconds(self) -> Floats:
        """The candidate has the whole attempt's time, so its other calls add none."""
        own = (self.spans.end - self.spans.start)[self.span].round(6)
        whole = self.attempts.seconds[self.attempt]
        of_call = np.where(np.isnan(whole), np.nan, 0.0)
        return np.choose(self.stage, [whole, of_call, np.where(own >= 0, own, np.nan)])

    def _tiers(self) -> Cells:
        tiers = self.spans.of_call["service_tier"]
        names = [None if name in _ORDINARY_TIERS else name for name in tiers.values.to_pylist()]
        return taken(text_cells(names), at(tiers.codes, self.call, NONE))
