"""The scores of all the files, as one value for each attempt under each name."""

import re
from collections import defaultdict
from itertools import compress

import numpy as np
from msgspec import Struct

from worksheet.display import plural
from worksheet.findings import Finding, finding
from worksheet.records import replace
from worksheet.runs.cells import Cells, from_numbers, from_values
from worksheet.runs.columns import column_name
from worksheet.runs.digests import shown_task
from worksheet.runs.json_values import Plain
from worksheet.runs.numerals import NO, YES, Floats
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.model import CODE, MODEL, PERSON, UNSTATED, Score
from worksheet.runs.traces.positions import NONE, Flags, Indexes, at, first_in_group, marked, taken
from worksheet.runs.traces.recording import TraceFile, field_of_each, id_numbers, text_cells

_VERDICT_LABEL = re.compile(r"(.*\.)?(passed|correct|is_correct)")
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
    scores = [score for recording in recordings for score in recording.scores]
    spans = attempts.spans
    traces = spans.trace.codes_of(text_cells(field_of_each(scores, "trace")))
    span = spans.find(traces, id_numbers(field_of_each(scores, "span")))
    first_of_trace = first_in_group(len(spans.trace.values), spans.trace.codes[attempts.head], attempts.head)
    attempt = at(attempts.of_span, np.where(span == NONE, at(first_of_trace, traces, NONE), span), NONE)
    groups: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for position in np.flatnonzero(attempt != NONE).tolist():
        groups[scores[position].name, scores[position].by == PERSON].append(position)
    spans.files[0].check_shape(len(attempts), len(groups))
    found = []
    for positions in groups.values():
        its = [scores[position] for position in positions]
        found.append(_scored(its, attempt[positions], len(attempts), _who(its, span[positions], attempts)))
    if (attempt != NONE).all():
        return found, []
    cause = f"These files lack the traces of {plural((attempt == NONE).sum(), 'score')}."
    remedy = "Export the traces and the scores of the same period."
    return found, [finding("partial-log", cause, spans.files[0].name, remedy=remedy)]


def labelled_verdicts(attempts: TracedAttempts) -> list[ScoreColumn]:
    """Attributes with a name such as `app.passed`, which are scores in all but form."""
    spans = attempts.spans
    found = []
    for name in filter(_VERDICT_LABEL.fullmatch, spans.labels):
        holders, cells = spans.labels[name]
        stands = spans.stands[holders]
        scores = [Score("", None, name, value) for value in compress(cells.to_pylist(), stands)]
        if scores:
            by = _who(scores, holders[stands], attempts)
            found.append(
                replace(_scored(scores, attempts.of_span[holders[stands]], len(attempts), by), column=name)
            )
    return found


def _scored(scores: list[Score], attempt: Indexes, size: int, by: str) -> ScoreColumn:
    codes, given = _coded(field_of_each(scores, "value"))
    own_codes, own_given = _coded(field_of_each(scores, "passed"))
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
    name = scores[0].name
    column = column_name(f"human.{name}" if by == PERSON else f"score.{name}")
    scored = ScoreColumn(name, column, by, cells, values, verdicts, failed, disputed)
    if scores[0].parts is not None:
        scored.parts = list(dict.fromkeys(part for score in scores for part in score.parts or ()))
    return scored


def _coded(values: list[Plain | None]) -> tuple[Indexes, list[float | str | None]]:
    """Each value's place among the distinct plain values, and those values."""
    places: dict[float | str | None, int] = {None: 0}
    code_of = {value: places.setdefault(_plain(value), len(places)) for value in dict.fromkeys(values)}
    return np.fromiter(map(code_of.__getitem__, values), np.intp, len(values)), list(places)


def _plain(value: Plain | None) -> float | str | None:
    """A number where the value is one or means pass or fail. A long comment becomes a digest."""
    if isinstance(value, str):
        return _WORDS.get(value.strip().lower(), shown_task(value) or None)
    if value is None or value != value:
        return None
    return float(min(max(value, -1e300), 1e300))


def _numbers(values: list[float | str | None]) -> Floats:
    return np.array([None if isinstance(value, str) else value for value in values], float)


def _who(scores: list[Score], span: Indexes, attempts: TracedAttempts) -> str:
    """Who gave these scores. Where the format does not say, a scorer that called a model is one."""
    stated = set(field_of_each(scores, "by"))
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
