"""What counts as a pass in a log, and who decided."""

from worksheet.runs.batch import quoted
from worksheet.runs.columns import column_name
from worksheet.runs.harnesses.log import Attempt, Log, ScoreCell
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

# tau-bench's tolerance for a reward that is a product of floats.
_ROUNDING = 1e-6


def is_full_marks(score: float) -> bool:
    """Whether a score from 0 to 1 is 1, but for rounding."""
    return score >= 1 - _ROUNDING


def verdict(attempt: Attempt, source: RunSource) -> ScoreCell:
    """The `passed` cell. A score on another scale is left as it is, for the table to refuse or `pass_at`."""
    score = attempt.score
    if source.pass_at is not None and score is not None:
        return score
    if attempt.passed is not None:
        return float(attempt.passed)
    if isinstance(score, float) and 0 <= score <= 1 + _ROUNDING:
        return float(is_full_marks(score))
    return score


def is_ungraded(attempt: Attempt, source: RunSource) -> bool:
    """Whether the system answered, and the grader did not."""
    if attempt.status not in ("ok", "unscored"):
        return False
    if not source.pass_when or not _scores_in_rule(source):
        return attempt.score is None and attempt.passed is None
    given = {column_name(name) for name, score in attempt.scores.items() if score is not None}
    return given.isdisjoint(_scores_in_rule(source))


def decides(score: str, chosen: str, source: RunSource) -> bool:
    """Whether a score has a say in a pass: as the log's `chosen` one, or through `pass_when`."""
    if not source.pass_when:
        return score == chosen
    if score == chosen and {"passed", "grade"} & set(map(column_name, source.pass_when)):
        return True
    return column_name(score) in _scores_in_rule(source)


def is_model_graded(log: Log, source: RunSource) -> bool:
    """Whether a model gave any score that decides a pass."""
    return any(decides(score, log.scorer, source) for score in log.model_scores)


def takes_audit(source: RunSource) -> bool:
    """False if the worksheet says that people's scores in a log are no audit."""
    return "audited" not in map(column_name, source.ignore)


def who_decided(log: Log) -> ReadAs:
    """The sentence that names a log's deciding scorer."""
    if log.rule:
        return ReadAs(key="scorer", text=f"An answer passes if {log.rule}.")
    return ReadAs(key="scorer", text=f"The score {quoted(log.scorer)} decides a pass.")


def _scores_in_rule(source: RunSource) -> set[str]:
    columns = map(column_name, source.pass_when)
    return {name.removeprefix("score.") for name in columns if name.startswith("score.")}
