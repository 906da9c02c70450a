"""The scores of all the files, as one value for each attempt under each name."""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.display import plural
from worksheet.findings import Finding, finding
from worksheet.patterns import regex
from worksheet.records import replace
from worksheet.runs.cells import Cells, distinct, from_numbers, from_values
from worksheet.runs.columns import column_name
from worksheet.runs.digests import shown_task
from worksheet.runs.json_values import Plain
from worksheet.runs.numerals import NO, YES, Floats
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.model import CODE, MODEL, PERSON, UNSTATED
from worksheet.runs.traces.positions import NONE, Flags, Indexes, at, first_in_group, marked, taken
from worksheet.runs.traces.recording import Judgement, ScorePiece, TraceFile, joined_cells

_VERDICT_LABEL = regex(r"(.*\.)?(passed|correct|is_correct)")
_WORDS = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)


class ScoreColumn(Struct):
    """One scorer's work. Each array is by attempt."""

    name: str
    column: str
    by: str
    cells: Cells
    values: Floats  # NaN if the attempt has no score, or one that is not a number
    verdicts: Floats  # the scorer's own pass or fail where it gave one, and otherwise `values`
    failed: Flags  # the scorer ran and gave nothing
    disputed: Flags  # the attempt has two scores of this name, which differ
    spans: Indexes  # those that the scores are on
    parts: list[str] | None = None  # for the format's own verdict, the scores that it is made from

    @property
    def is_verdict(self) -> bool:
        """Whether it only ever passes or fails."""
        given = self.verdicts[~np.isnan(self.verdicts)]
        return bool(np.isin(given, (0, 1)).all()) and len(given) >= len(self.cells) - self.cells.null_count


def gather_scores(
    recordings: list[TraceFile], attempts: TracedAttempts
) -> tuple[list[ScoreColumn], list[Finding]]:
    """The scores by name, with people's apart, and a blocker if some belong to no trace that is here."""
    pieces = [piece for recording in recordings for piece in recording.scores]
    if not pieces:
        return [], []
    scores = _end_to_end(pieces)
    spans = attempts.spans
    traces = spans.trace.codes_of(scores.traces)
    span = spans.find(traces, scores.spans)
    first_of_trace = first_in_group(len(spans.trace.values), spans.trace.codes[attempts.head], attempts.head)
    attempt = at(attempts.of_span, np.where(span == NONE, at(first_of_trace, traces, NONE), span), NONE)
    groups = _by_scorer(scores, np.flatnonzero(attempt != NONE))
    spans.files[0].check_shape(len(attempts), len(groups))
    found = []
    for positions in groups:
        said, used = distinct(from_numbers(scores.said[positions]))
        its = [scores.judgements[place] for place in used.to_pylist()]
        found.append(_scored(its, said, span[positions], attempt[positions], attempts))
    if (attempt != NONE).all():
        return found, []
    cause = f"These files lack the traces of {plural((attempt == NONE).sum(), 'score')}."
    remedy = "Export the traces and the scores of the same period."
    return found, [finding("partial-log", cause, spans.files[0].name, remedy=remedy)]


def _end_to_end(pieces: list[ScorePiece]) -> ScorePiece:
    judgements: list[Judgement] = []
    said = []
    for piece in pieces:
        said.append(piece.said + len(judgements))
        judgements += piece.judgements
    traces = joined_cells([piece.traces for piece in pieces])
    spans = np.concatenate([piece.spans for piece in pieces])
    return ScorePiece(traces, spans, np.concatenate(said), judgements)


def _by_scorer(scores: ScorePiece, among: Indexes) -> list[Indexes]:
    """These scores' positions, in a group for each name. People's are a group of their own."""
    if not len(among):
        return []
    scorers: dict[tuple[str, bool], int] = {}
    scorer = [scorers.setdefault((each.name, each.by == PERSON), len(scorers)) for each in scores.judgements]
    group, _ = distinct(from_numbers(np.array(scorer)[scores.said[among]]))
    return np.split(among[np.argsort(group, kind="stable")], np.cumsum(np.bincount(group))[:-1])


def labelled_verdicts(attempts: TracedAttempts) -> list[ScoreColumn]:
    """Attributes with a name such as `app.passed`, which are scores in all but form."""
    spans = attempts.spans
    found = []
    for name in filter(_VERDICT_LABEL.fullmatch, spans.labels):
        holders, cells = spans.labels[name]
        stands = spans.stands[holders]
        if stands.any():
            said, values = distinct(cells.filter(stands))
            # A blank is NONE, and so takes the last of these.
            judgements = [Judgement(name, value) for value in (*values.to_pylist(), None)]
            scored = _scored(judgements, said, holders[stands], attempts.of_span[holders[stands]], attempts)
            found.append(replace(scored, column=name))
    return found


def _scored(
    judgements: list[Judgement], said: NDArray[Any], span: Indexes, attempt: Indexes, attempts: TracedAttempts
) -> ScoreColumn:
    """For each score, `said` is its place among the judgements, and `span` and `attempt` are where it is."""
    size, by = len(attempts), _who(judgements, span, attempts)
    codes, given = _coded([each.value for each in judgements])
    own_codes, own_given = _coded([each.passed for each in judgements])
    codes, own_codes = codes[said], own_codes[said]
    with_value = np.flatnonzero(codes != given.index(None))
    chosen = first_in_group(size, attempt[with_value], with_value)
    differs = codes[with_value] != codes[chosen[attempt[with_value]]]
    disputed = marked(size, attempt[with_value[differs]])
    failed = marked(size, attempt) & (chosen == NONE)
    chosen[disputed] = NONE
    values = at(_numbers(given)[codes], chosen, np.nan)
    own = at(_numbers(own_given)[own_codes], chosen, np.nan)
    if any(isinstance(value, str) for value in given):
        cells = taken(from_values(given), at(codes, chosen, NONE))
    else:
        cells = from_numbers(values)
    verdicts = np.where(np.isnan(own), values, own)
    name = judgements[0].name
    column = column_name(f"human.{name}" if by == PERSON else f"score.{name}")
    scored = ScoreColumn(name, column, by, cells, values, verdicts, failed, disputed, span)
    if judgements[0].parts is not None:
        scored.parts = list(dict.fromkeys(part for each in judgements for part in each.parts or ()))
    return scored


def _coded(values: list[Plain | None]) -> tuple[Indexes, list[float | str | None]]:
    """Each value's place among the distinct plain values, and those values."""
    places: dict[float | str | None, int] = {None: 0}
    codes = [places.setdefault(_plain(value), len(places)) for value in values]
    return np.array(codes, np.intp), list(places)


def _plain(value: Plain | None) -> float | str | None:
    """A number where the value is one or means pass or fail. A long comment becomes a digest."""
    if isinstance(value, str):
        return _WORDS.get(value.strip().lower(), shown_task(value) or None)
    if value is None or value != value:
        return None
    return float(min(max(value, -1e300), 1e300))


def _numbers(values: list[float | str | None]) -> Floats:
    return np.array([None if isinstance(value, str) else value for value in values], float)


def _who(judgements: list[Judgement], span: Indexes, attempts: TracedAttempts) -> str:
    """Who gave these scores. Where the format does not say, a scorer that called a model is one."""
    stated = {each.by for each in judgements}
    for by in (PERSON, MODEL, CODE):
        if by in stated:
            return by
    spans = attempts.spans
    judges = attempts.calls & ~attempts.is_own
    scorers = marked(len(spans), span) & ~attempts.is_own
    if not scorers.any():
        return MODEL if judges.any() else UNSTATED
    if (spans.nearest(scorers)[judges] != NONE).any():
        return MODEL
    return CODE
