"""Calls that nothing marks as grading, but that look like a judge's. Only the user can say, so each blocks."""

from collections.abc import Callable

import numpy as np

from worksheet.display import listing
from worksheet.findings import Finding
from worksheet.patterns import regex
from worksheet.runs.asking import suggesting, typed
from worksheet.runs.batch import Keys, quoted
from worksheet.runs.columns import column_name
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.model import CALL, PERSON
from worksheet.runs.traces.positions import NONE, Flags, Indexes, marked
from worksheet.runs.traces.scores import ScoreColumn
from worksheet.runs.traces.spans import Spans
from worksheet.runs.usual import is_of_a_judge

_SCORING_NAME = regex(r"(?<![a-z])(grade[sd]?|eval|evaluat(e|ion)|rubric|scoring)(?![a-z])")
# OpenTelemetry names a call so, and puts a score on the call that it judges.
_NAME_OF_A_CALL = regex(r"(chat|text_completion|generate_content)( |$)")
_MOST_NAMES = 5


def unmarked_judges(
    attempts: TracedAttempts, scores: list[ScoreColumn], deciding: list[str]
) -> list[Finding]:
    """A blocker if calls that would be charged may be a judge's. `deciding` are the labels that settle a pass."""
    spans, own_calls = attempts.spans, attempts.calls & attempts.is_own
    if len(judges := _named_like_judges(spans, own_calls)):
        return [_blocker(spans, judges[:1], "")]
    head = attempts.head[attempts.of_span]
    is_late = (spans.start > spans.end[head]) & ~spans.is_orphan[head]
    signs = [
        (_holds_a_score(spans, scores, deciding), " They come last, and their span holds the score."),
        (_named_after_a_score(spans, scores), " They come last, and their span is named after a score."),
        (is_late, " They start after their trace's root has ended."),
    ]
    for has_sign, sign in signs:
        if len(judges := _after_the_answer(attempts, own_calls, has_sign)):
            return [_blocker(spans, judges, sign, is_name_shared=_is_name_shared(spans, own_calls, judges))]
    return []


def _named_like_judges(spans: Spans, own_calls: Flags) -> Indexes:
    is_named = _named(spans, lambda name: is_of_a_judge(name) or _SCORING_NAME.search(name.lower()))
    if not is_named.any():
        return np.empty(0, np.intp)
    judge = spans.nearest(is_named)[own_calls]
    # Spans that hold every call are the whole evaluation, or a judge that is itself being measured.
    if (judge != NONE).all():
        judge = spans.nearest(is_named & ~spans.outermost(is_named))[own_calls]
    if (judge != NONE).all():
        return np.empty(0, np.intp)
    return np.flatnonzero(marked(len(spans), judge))


def _holds_a_score(spans: Spans, scores: list[ScoreColumn], deciding: list[str]) -> Flags:
    """In OTLP, a span may hold the score that it gave. The other formats put a score on what it judges."""
    holders = [score.spans for score in scores if score.by != PERSON]
    holders += [spans.labels[name].spans for name in deciding if name in spans.labels]
    holds = marked(len(spans), np.concatenate([np.empty(0, np.intp), *holders]))
    is_otlp = np.array([file.format == "otlp" for file in spans.files])[spans.file]
    # Where calls with and without a score share a name, it is the name of the system's own.
    is_usual = np.isin(spans.name.codes, spans.name.codes[~holds & spans.stands & (spans.kind == CALL)])
    return np.asarray(holds & is_otlp & ~is_usual & ~_named(spans, _NAME_OF_A_CALL.match))


def _named_after_a_score(spans: Spans, scores: list[ScoreColumn]) -> Flags:
    names = {column_name(score.name) for score in scores if score.by != PERSON}
    return _named(spans, lambda name: column_name(name) in names)


def _named(spans: Spans, fits: Callable[[str], object]) -> Flags:
    codes = [code for code, name in enumerate(spans.name.values.to_pylist()) if fits(name)]
    return np.isin(spans.name.codes, codes)


def _after_the_answer(attempts: TracedAttempts, own_calls: Flags, among: Flags) -> Indexes:
    """Those of these spans that make calls once all the attempt's other calls have begun, and one has written."""
    spans = attempts.spans
    among = among & attempts.is_own & ~marked(len(spans), attempts.head)
    if not among.any():
        return np.empty(0, np.intp)
    holder = spans.nearest(spans.outermost(among))
    writing = np.flatnonzero(own_calls & (holder == NONE) & (spans.usage["output_tokens"] > 0))
    last_start = np.full(len(attempts), np.nan)
    np.fmax.at(last_start, attempts.of_span[writing], spans.start[writing])
    calling = np.flatnonzero(marked(len(spans), holder[own_calls]))
    return calling[spans.start[calling] > last_start[attempts.of_span[calling]]]


def _is_name_shared(spans: Spans, own_calls: Flags, judges: Indexes) -> bool:
    """Whether `grading_when` with these spans' names would also take in the system's own calls."""
    has_name = np.isin(spans.name.codes, spans.name.codes[judges])
    others = own_calls & (spans.nearest(marked(len(spans), judges)) == NONE)
    others &= np.isin(spans.trace.codes, spans.trace.codes[judges])
    return bool((spans.nearest(has_name)[others] != NONE).any())


def _blocker(spans: Spans, judges: Indexes, sign: str, *, is_name_shared: bool = False) -> Finding:
    names = list(dict.fromkeys(spans.name.cells(judges).fill_null("").to_pylist()))[:_MOST_NAMES]
    cause = (
        f"The calls of {listing(map(quoted, names))} may be the evaluation's own grading, "
        f"but are charged to the system.{sign}"
    )
    grading: Keys = {"grading_when": {"span": names[0] if len(names) == 1 else names}}
    live: Keys = {"grading_when": {"span": "none"}}
    if_live = f"If the live system makes them too, add {typed(live)}."
    if is_name_shared:
        remedy = "If they are grading, name their model or an attribute of theirs under `grading_when`."
        return spans.finding("unaccounted", cause, judges[0], f"{remedy} {if_live}")
    remedy = f"If they are grading, add {typed(grading)} under `runs:`. {if_live}"
    return suggesting(spans.finding("unaccounted", cause, judges[0], remedy), [grading, live])
