"""The recordings of all the files as one batch, with what is left out of it or doubted."""

import numpy as np
import pyarrow.compute as pc

from worksheet.display import plural
from worksheet.findings import Finding
from worksheet.runs.cells import Cells, blanks, from_numbers
from worksheet.runs.columns import column_name
from worksheet.runs.numerals import Floats
from worksheet.runs.token_counts import NO_CACHE_COUNT
from worksheet.runs.traces import naming
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.grading import grading_spans, named_as_grading
from worksheet.runs.traces.labels import LabelRules
from worksheet.runs.traces.model import FINGERPRINT, REPLAYED, RUN
from worksheet.runs.traces.numbering import TraceBatch
from worksheet.runs.traces.positions import NONE, Flags, at, first_in_group, marked, taken
from worksheet.runs.traces.recording import TraceFile
from worksheet.runs.traces.rows import GENERATE, TraceRows
from worksheet.runs.traces.scores import ScoreColumn, gather_scores, labelled_verdicts
from worksheet.runs.traces.spans import Spans
from worksheet.runs.traces.suspects import unmarked_judges
from worksheet.runs.traces.verdicts import choose_verdicts
from worksheet.schema.result import LeftOut
from worksheet.schema.source import RunSource

_SHORTEST_UNIQUE_ID = 16  # local servers number their responses from a small range


def trace_batch(recordings: list[TraceFile], source: RunSource) -> TraceBatch:
    """The rows of all these files together, since a trace or its scores may be in more than one."""
    if not any(recording.pieces for recording in recordings):
        cause = "This file holds scores, and not the traces that they belong to."
        raise recordings[0].file.error(cause, remedy="List it beside the traces, under the same `path:`.")
    rules = LabelRules(source)
    spans = Spans(recordings)
    naming.date_failed_calls(spans)
    named = named_as_grading(spans, source, rules)
    attempts = TracedAttempts(spans, grading_spans(spans, named), naming.attempt_labels(rules))
    task_labels = naming.task_labels(attempts, rules)
    scores, score_findings = gather_scores(recordings, attempts)
    if not source.pass_when and "passed" not in rules.mapped:
        scores += labelled_verdicts(attempts)
    verdicts = choose_verdicts(scores, attempts, source)
    task, task_read_as = naming.task_columns(attempts, task_labels, rules)
    is_kept = _is_work(attempts, scores, task_labels)
    rows = TraceRows(attempts, is_kept)
    if not len(rows.span):
        raise spans.files[0].error(
            "These traces hold no call to a model, no task and no score.", remedy="Trace the system's calls."
        )

    columns = {name: cells.take(rows.attempt) for name, cells in task.items()}
    columns |= _columns(rows, rules, scores, verdicts.columns, set(task))
    # Under `rows: calls` an attempt may take several traces, so the calls are grouped as a table's are.
    is_regrouped = source.rows == "calls"
    if (rows.stage != GENERATE).any():
        columns["stage"] = rows.stages(as_candidates=is_regrouped)
    findings = [found for recording in recordings for found in recording.findings]
    findings += [*attempts.findings, *attempts.cut_short(), *score_findings, *verdicts.findings]
    findings += _replays(attempts)
    if named is None and not (source.grading_when and source.join):  # a join may yet mark the judge
        deciding = [*map(column_name, source.pass_when), *rules.mapped.get("passed", [])]
        findings += unmarked_judges(attempts, scores, deciding)
    read_as = [*task_read_as, *verdicts.read_as]
    if "input_tokens" in columns and any(file.format == "deepeval" for file in spans.files):
        read_as.append(NO_CACHE_COUNT)
    lines = spans.line[rows.span]
    return TraceBatch(
        spans.files,
        columns,
        np.arange(len(lines), dtype=np.int32),
        line_of=lambda row: int(lines[row]),
        file_codes=spans.file[rows.span],
        findings=findings,
        left_out=_left_out(attempts, ~is_kept),
        read_as=read_as,
        model_graded=verdicts.model_graded,
        is_grading_marked=named is not None,
        attempt_codes=None if is_regrouped else rows.attempt,
        is_candidate=rows.stage == GENERATE,
        origins=verdicts.origins,
    )


def _columns(
    rows: TraceRows,
    rules: LabelRules,
    scores: list[ScoreColumn],
    verdicts: dict[str, Floats],
    written: set[str],
) -> dict[str, Cells]:
    """Every column that is not `written` already, and that holds something or is asked for."""
    attempts, labels = rows.attempts, rows.spans.labels
    columns = {name: rows.label(name, rules) for name in labels if name not in (FINGERPRINT, RUN, *written)}
    columns |= rows.of_calls()
    if "system" not in rules.mapped and (system := naming.own_system(attempts)) is not None:
        columns["system"] = system.take(rows.attempt)
    if FINGERPRINT in labels:
        columns[FINGERPRINT] = naming.fingerprints(attempts).take(rows.attempt)
    columns |= {
        score.column: taken(score.cells, rows.candidate_attempt)
        for score in scores
        if score.column not in columns
    }
    for name, values in verdicts.items():
        columns[name] = from_numbers(at(values, rows.candidate_attempt, np.nan))
    kept = {"passed", "span", *rules.named}
    return {name: cells for name, cells in columns.items() if name in kept or cells.null_count < len(cells)}


def _is_work(attempts: TracedAttempts, scores: list[ScoreColumn], task_labels: list[str]) -> Flags:
    """The traces that belong to the run. One that failed before its first call is known by its task or name."""
    spans = attempts.spans
    is_systems = attempts.is_own[attempts.head]
    is_work: Flags = attempts.last_call != NONE
    for score in scores:
        is_work |= is_systems & (~blanks(score.cells) | score.failed | score.disputed)
    names = spans.name.codes[attempts.head]
    is_work |= is_systems & np.isin(names, names[is_work])
    for name in task_labels:
        is_work |= attempts.label_places(name) != NONE
    return is_work


def _left_out(attempts: TracedAttempts, is_dropped: Flags) -> list[LeftOut]:
    """Traces such as health checks, and a judge's own traces if they name no task."""
    spans = attempts.spans
    # The root of a trace that holds many attempts is no work of its own.
    holds_attempts = marked(len(attempts), at(attempts.of_span, spans.parent[attempts.head], NONE))
    judges = attempts.calls & is_dropped[attempts.of_span]
    left_out = []
    if idle := int((is_dropped & ~holds_attempts & ~attempts.having(judges)).sum()):
        left_out.append(LeftOut(what="Traces of other work", why="no call, task or score", rows=idle))
    if judges.any():
        cost = float(spans.usage["cost"][judges].sum())
        charge = None if np.isnan(cost) else cost
        left_out.append(
            LeftOut(what="A judge's calls", why="grading, of no task", rows=int(judges.sum()), charge=charge)
        )
    return left_out


def _replays(attempts: TracedAttempts) -> list[Finding]:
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
