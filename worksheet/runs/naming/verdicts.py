"""Find the column that holds the grader's verdict."""

import re
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.asking import as_spelt, question, suggesting, to_add
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.cells import blanks, flags, from_labels
from worksheet.runs.columns import RUN_COLUMNS, column_name
from worksheet.runs.naming.mapping import taking
from worksheet.runs.naming.values import (
    distinct_readings,
    holds_amounts,
    numbers_in,
    readable,
    yes_or_no_share,
)
from worksheet.runs.numerals import YES, Floats
from worksheet.runs.table import Table
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

_NAMES = (*usual.VERDICTS, *usual.MAYBE_VERDICTS, *usual.SCORES)
SAYS_VERDICT = regex(r"pass|correct|success|verdict|resolved|[._]ok$")
SAYS_JUDGEMENT = regex(rf"{SAYS_VERDICT.pattern}|label|score|rating|grade|eval|judg")
_OF_THE_ANSWER = regex(
    r"(answer|response|output|final|overall|judge|grader)_(is_)?(correct|pass|passed|verdict)"
)
_OF_QUALITY = regex(r"f1|bleu|rouge|similarity|quality")
_VAGUE_HEADINGS = ("status", "grade", "evaluation", "judgement", "judgment")
_COUNTS = regex(r"(^|[._])(n|num|count|attempts?|tries|retries|steps|calls|errors|fails)($|[._])")
_LIKE_A_PASS = ("ok", "good", "success", "resolved", "solved", "accepted", "match", "right")
_NO_JUDGEMENT = regex(r"confidence|cost|usd|token|latency|duration|time|seconds|_id$")
_BY_A_JUDGE = regex(r"judg|grade|eval|rating")
_EXPECTED = regex(
    r"(expected|gold|true|ground_truth)(_(answer|label|result|outcome|output))?|"
    r"label|target|truth|actual(_label|_outcome)?"
)
_ANSWERS = regex(r"(model|llm|predicted)_(answer|label|output|response)|pred|prediction|predicted")
_OUTPUTS = regex(r"(outputs?|response|completion|answer)(\..*)?")
_TROUBLE = regex(r"error(_message|_msg)?|stderr|traceback|exception|status|(exit|return)_?code")
_NO_TROUBLE = ("", "0", "0.0", "false", "no", "none", "-")
_CODES_OF_A_SHELL = {-15, -11, -9, 124, 126, 127, 130, 134, 137, 139, 143, 255}
_BARE_NUMBERS = {"0", "1", "0.0", "1.0"}
_BY_CHANCE = 0.05
_WIDE_GAP = 1.5  # times the widest other gap between neighbouring scores
_MOST_SUGGESTED = 4
_MOST_CHECKS = 8
FEW_WORDS = 8


def verdict_columns(batch: Batch) -> list[str]:
    """The columns that have a usual name for the verdict, and mostly hold verdicts. The surest is first."""
    names = [name for name in _usually_named(batch) if yes_or_no_share(batch, name) > 0.5]
    return distinct_readings(batch, sorted(names, key=lambda name: _NAMES.index(usual.stem(name))))


def with_verdict(batch: Batch, source: RunSource) -> Batch:
    """With `passed` taken from the one column that can be it, if there is one."""
    if "passed" in batch.columns or source.pass_when:
        return batch
    scores = _scores(batch)
    names = verdict_columns(batch)
    if source.pass_at is not None and scores:
        names = distinct_readings(batch, scores)
    if not names and not scores:
        names = _sole_verdict(batch, source)
    if not names or all(_is_an_answer(batch, name) for name in names):
        return batch
    if all(usual.stem(name) in usual.MAYBE_VERDICTS for name in names):
        names = distinct_readings(batch, [*names, *_rivals(batch, names[0])])
    if len(names) > 1:
        cause = f"{batch.sampled(names)} differ, and each could be the verdict."
        raise question(batch, cause, [_reading(batch, name, source) for name in names])
    _refuse_answer_key(batch, names[0])
    _refuse_exit_codes(batch, names[0], source)
    _refuse_mere_return(batch, names[0], source)
    reading = _reading(batch, names[0], source)
    if "pass_when" in reading and names[0] not in map(column_name, source.abstain_when):
        raise _other_word(batch, names[0], as_spelt(batch, reading))
    if "pass_at" in reading:
        return batch  # only the user can say which score is a pass
    return taking(batch, {"passed": names[0]}, source)


def with_sense_stated(batch: Batch) -> Batch:
    """Bare numbers under `result` may be exit codes, and no cell can tell. So the page says how they are read."""
    name = batch.origins.get("passed", [""])[0]
    if usual.stem(name) not in usual.EITHER_WAY or not set(_words_in(batch, "passed")) <= _BARE_NUMBERS:
        return batch
    text = f"In {quoted(batch.spelt(name))}, 1 is taken as a pass and 0 as a failure. Exit codes mean the opposite."
    return batch.noting(ReadAs(key="pass_when", text=text))


def verdict_readings(batch: Batch, source: RunSource) -> list[Keys]:
    """For a table with no sure verdict: the keys that would make one of each likely column."""
    worded = [name for name in _usually_named(batch) if _passing_words(batch, name, source)]
    checks = _checks(batch)
    likely = dict.fromkeys([*_scores(batch), *worded, *checks, *yes_or_no_columns(batch), *_judged(batch)])
    readings = [_reading(batch, name, source) for name in list(likely)[:_MOST_SUGGESTED]]
    if 2 <= len(checks) <= _MOST_CHECKS:
        readings.insert(0, {"pass_when": {name: _passing_answer(name) for name in checks}})
    return readings


def answer_key_hint(batch: Batch) -> str:
    """For a table with no sure verdict: a warning against taking a yes-or-no answer, or its key, for one."""
    for key, answer in product(_matching(batch, _EXPECTED), yes_or_no_columns(batch)):
        if key != answer and may_be_verdict(batch, key):
            return (
                f" If {quoted(batch.spelt(key))} is the right answer and {quoted(batch.spelt(answer))} is the "
                "system's, neither is a verdict: add a column `passed` that says whether they agree."
            )
    return ""


def may_be_verdict(batch: Batch, name: str) -> bool:
    """Whether a column mostly says yes or no. A count that is mostly 0 or 1 does not."""
    if numbers_in(batch, name) is None:
        return yes_or_no_share(batch, name) > 0.5
    return yes_or_no_share(batch, name) == 1 and not _COUNTS.search(name)


def _other_word(batch: Batch, name: str, reading: Keys) -> WorksheetError:
    """The error at the first word that is neither yes nor no, in the column that is otherwise the verdict."""
    row = int(np.argmax(np.isnan(batch.numbers(name, words=True).values) & ~blanks(batch.cells(name))))
    cause = (
        f"{quoted(batch.spelt(name))} holds {quoted(batch.texts(name)[row])}, which is neither yes nor no."
    )
    remedy = f"Correct it, or count every such word as a failure. {to_add([reading])}"
    return WorksheetError(suggesting(batch.finding("bad-value", cause, row, remedy, name), [reading]))


def with_errors(batch: Batch) -> Batch:
    """A row with a message under `error`, and no verdict or no output, is an attempt that broke."""
    if "status" in batch.columns or "error" not in readable(batch) or "passed" not in batch.columns:
        return batch
    has_message = ~blanks(batch.cells("error")) & np.isnan(batch.numbers("error", words=True).values)
    # A test's failure message is no such error: a selector must not learn the verdict from the status.
    broke = blanks(batch.cells("passed"))
    if outputs := [name for name in batch.columns if _OUTPUTS.fullmatch(name)]:
        failed = batch.numbers("passed", words=True).values == 0
        broke |= failed & np.all([blanks(batch.columns[name]) for name in outputs], axis=0)
    broke &= has_message
    if not broke.any():
        return batch
    note = ReadAs(key="columns", text="A row with an `error` and no verdict or output is a failed attempt.")
    return batch.with_columns({"status": from_labels(broke.astype(np.int32), ["ok", "error"])}).noting(note)


def _usually_named(batch: Batch) -> list[str]:
    return [name for name in readable(batch) if usual.stem(name) in _NAMES]


def _checks(batch: Batch) -> list[str]:
    """The columns of yes or no whose names speak of a verdict, as `answer_correct` does, and not of people."""
    names = [name for name in readable(batch) if SAYS_VERDICT.search(name) and not usual.is_by_people(name)]
    return [name for name in names if may_be_verdict(batch, name)]


def _unspoken_for(batch: Batch) -> list[str]:
    names = [name for name in readable(batch)[:200] if usual.meaning(name) in (None, "passed")]
    answers, expected = _matching(batch, _ANSWERS), _matching(batch, _EXPECTED)
    if answers and expected:  # the two that a grader compares, and neither is its verdict
        names = [name for name in names if name not in (*answers, *expected)]
    return [name for name in names if name in ("status", "grade") or name not in RUN_COLUMNS]


def yes_or_no_columns(batch: Batch) -> list[str]:
    """The columns that could be a verdict by their cells, and that no name gives another meaning."""
    return [name for name in _unspoken_for(batch) if may_be_verdict(batch, name)]


def _judged(batch: Batch) -> list[str]:
    """The columns of numbers whose names speak of a judgement, and not of the system's own confidence."""
    names = [name for name in _unspoken_for(batch) if SAYS_JUDGEMENT.search(name)]
    names = [name for name in names if not _COUNTS.search(name) and not _NO_JUDGEMENT.search(name)]
    return [name for name in names if holds_amounts(batch, name)]


def _of_quality(batch: Batch) -> list[str]:
    return list(filter(_OF_QUALITY.search, _unspoken_for(batch)))


def _rivals(batch: Batch, name: str) -> list[str]:
    """What else could be the verdict, beside a column such as `success` that may say only that a call returned."""
    rivals = [*_scores(batch), *_checks(batch)]
    if usual.stem(name) not in usual.EITHER_WAY:
        rivals += [other for other in _of_quality(batch) if holds_amounts(batch, other)]
    if (batch.numbers(name, words=True).values == 0).any():
        rivals += filter(_BY_A_JUDGE.search, _judged(batch))
    else:
        rivals += [*_judged(batch), *yes_or_no_columns(batch)]
    rivals = [rival for rival in rivals if not usual.is_by_people(rival) and not _decides(batch, rival, name)]
    return rivals[:_MOST_SUGGESTED]


def _decides(batch: Batch, score: str, verdict: str) -> bool:
    """Whether the verdict is this score against a pass mark.

    Calls that broke would all have one score, or scores that lie far below the others.
    """
    scores, passed = numbers_in(batch, score), batch.numbers(verdict, words=True).values
    if scores is None or np.isnan(scores).any():
        return False
    passes, fails = scores[passed == 1], scores[passed == 0]
    if not len(passes) or len(np.unique(fails)) <= 2:
        return False
    gap_at_mark = passes.min() - fails.max()
    other_gaps = np.concatenate([np.diff(np.unique(side)) for side in (passes, fails)])
    return bool(0 < gap_at_mark < _WIDE_GAP * other_gaps.max())


def _is_an_answer(batch: Batch, name: str) -> bool:
    """`result` beside `expected`, or `verdict` beside `expected_verdict`, is what the system said, right or wrong."""
    expected = _matching(batch, re.compile(f"(expected|gold|true)_{re.escape(usual.without_legend(name))}"))
    keys = _matching(batch, _EXPECTED)
    if usual.stem(name) in usual.MAYBE_VERDICTS:
        expected += keys
    elif usual.stem(name) == "verdict" and not _matching(batch, _ANSWERS):  # as a fact checker gives
        expected += [key for key in keys if _words_in(batch, key) == _words_in(batch, name)]
    return any(may_be_verdict(batch, other) for other in expected)


def _refuse_answer_key(batch: Batch, name: str) -> None:
    """With yes-or-no questions and no other column for the right answer, `correct` may be that column."""
    if usual.stem(name) != "correct" or _matching(batch, _EXPECTED):
        return
    for answer in _matching(batch, _ANSWERS):
        if may_be_verdict(batch, answer) and _words_in(batch, answer) == _words_in(batch, name):
            cause = (
                f"{batch.sampled([name, answer])} have the same values, so the first may be the right answer "
                "and no verdict. If it is, add a column `passed` that says whether the two agree."
            )
            raise question(batch, cause, [{"columns": {"passed": name}}])


def _refuse_mere_return(batch: Batch, name: str, source: RunSource) -> None:
    """A `success` that is false just where there is no output, or no score, may say only that the call returned."""
    if usual.stem(name) not in usual.MAYBE_VERDICTS or usual.stem(name) in usual.EITHER_WAY:
        return
    failed = batch.numbers(name, words=True).values == 0
    if not failed.any() or failed.all():
        return
    measures = [*yes_or_no_columns(batch), *_judged(batch), *_of_quality(batch)]
    for other in (*measures, *_matching(batch, _OUTPUTS)):
        if other == name or not np.array_equal(blanks(batch.cells(other)), failed):
            continue
        cause = (
            f"{quoted(batch.spelt(name))} is false just where {quoted(batch.spelt(other))} is blank, "
            "so it may say only that the call returned."
        )
        readings: list[Keys] = [{"columns": {"passed": name}}]
        if other in measures:
            readings.append(_reading(batch, other, source) | {"abstain_when": {name: "false"}})
        raise question(batch, cause, readings)


def _refuse_exit_codes(batch: Batch, name: str, source: RunSource) -> None:
    """Under a name such as `result`, 0 may be a program's code for success. Only other cells can show it."""
    if usual.stem(name) not in usual.MAYBE_VERDICTS or source.pass_at is not None:
        return
    codes = numbers_in(batch, name)
    if codes is None or not (codes == 0).any() or not (sign := _sign_of_exit_codes(batch, codes)):
        return
    cause = f"{quoted(batch.spelt(name))} may hold exit codes, among which 0 is success: {sign}."
    raise question(batch, cause, [{"pass_when": {name: "0"}}, _reading(batch, name, source)])


def _sign_of_exit_codes(batch: Batch, codes: Floats) -> str | None:
    others = set(np.unique(codes[(codes != 0) & ~np.isnan(codes)]))
    if others & _CODES_OF_A_SHELL and others <= _CODES_OF_A_SHELL | {1, 2}:
        return f"it has {max(others & _CODES_OF_A_SHELL):g}"
    for name in _matching(batch, _TROUBLE):
        cells = batch.texts(name)
        words = [
            word for word in cells.unique().to_pylist() if word and word.strip().lower() not in _NO_TROUBLE
        ]
        troubled = flags(pc.is_in(cells, pa.array(words, pa.string())))
        if name == "status":  # it has many words for a run that ended well
            troubled &= flags(pc.match_substring_regex(cells, "(?i)err|fail"))
        if (codes[troubled] != 0).all() and np.mean(codes != 0) ** troubled.sum() < _BY_CHANCE:
            return f"it is never 0 where {quoted(batch.spelt(name))} reports trouble"
    return None


def _matching(batch: Batch, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in readable(batch) if pattern.fullmatch(usual.without_legend(name))]


def _words_in(batch: Batch, name: str) -> set[str]:
    return {text.lower() for text in batch.texts(name).unique().to_pylist() if text}


def _sole_verdict(batch: Batch, source: RunSource) -> list[str]:
    """A column that would be one check among several, or a remark, if anything else could be the verdict."""
    checks = _checks(batch)
    worded = [name for name in _VAGUE_HEADINGS if _has_pass_words(batch, name, source)]
    if "status" in worded and not checks:
        return worded
    names = [*filter(_OF_THE_ANSWER.fullmatch, checks), *worded]
    # Any other `status` is the call's, and people's verdicts are an audit.
    others = [*checks, *yes_or_no_columns(batch), *_judged(batch)]
    others = [name for name in others if name != "status" and not usual.is_by_people(name)]
    if len({*names, *others}) > 1:
        return []
    return names


def _has_pass_words(batch: Batch, name: str, source: RunSource) -> bool:
    """`PASS` and `FAIL` are verdicts under any heading, whereas `success` and `failed` may be a call's."""
    if name not in readable(batch) or yes_or_no_share(batch, name) < 1:
        return False
    words = {word.lower() for word in Table([batch], source).labels(name).names}
    return not words.isdisjoint(("pass", "passed", "correct"))


def _scores(batch: Batch) -> list[str]:
    """The usually named columns that hold numbers other than 0 and 1."""
    numeric = [name for name in _usually_named(batch) if holds_amounts(batch, name)]
    return [name for name in numeric if yes_or_no_share(batch, name) < 1]


def _reading(batch: Batch, name: str, source: RunSource) -> Keys:
    """The keys that make a verdict of this column. Of a score or a word, only the best passes."""
    if usual.says_failure(name):
        return {"pass_when": {name: _passing_answer(name)}}
    plain: Keys = {"columns": {"passed": name}}
    if yes_or_no_share(batch, name) == 1:
        return plain
    values = numbers_in(batch, name)
    if values is not None and source.pass_at is None:
        return plain | {"pass_at": f"{np.nanmax(values, initial=1):g}"}
    if values is None and (passing := _passing_words(batch, name, source)):
        return {"pass_when": {name: passing}}
    return plain


def _passing_answer(name: str) -> str:
    return "false" if usual.says_failure(name) else "true"


def _passing_words(batch: Batch, name: str, source: RunSource) -> list[str]:
    """Of a column's few words, those that sound like a pass."""
    words = Table([batch], source).labels(name).names
    if len(words) > FEW_WORDS:
        return []
    return [word for word in words if {word.lower(), usual.letters(word).lower()} & {*YES, *_LIKE_A_PASS}]
