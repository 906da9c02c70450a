"""Which score is the verdict, and which is a person's audit of it. Two readings are never guessed between."""

import numpy as np
from msgspec import Struct

from worksheet.display import listing, plural
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.runs.asking import typed
from worksheet.runs.batch import Keys, quoted
from worksheet.runs.columns import column_name
from worksheet.runs.numerals import Floats
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.model import CODE, MODEL, PERSON
from worksheet.runs.traces.positions import Flags
from worksheet.runs.traces.scores import ScoreColumn
from worksheet.runs.usual import measures_harm
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource, names_in


class Verdicts(Struct):
    """`passed` and `audited` by attempt, where the scores give them."""

    columns: dict[str, Floats] = {}
    origins: dict[str, list[str]] = {}  # the scores that those columns came from
    read_as: list[ReadAs] = []
    findings: list[Finding] = []
    model_graded: bool = False


def choose_verdicts(scores: list[ScoreColumn], attempts: TracedAttempts, source: RunSource) -> Verdicts:
    """Apply `scorer`, or find the one reading that the scores allow."""
    return _Choice(scores, attempts, source).verdicts()


class _Choice:
    def __init__(self, scores: list[ScoreColumn], attempts: TracedAttempts, source: RunSource) -> None:
        ignored = set(map(column_name, source.ignore))
        self.scores = [score for score in scores if score.column not in ignored]
        self.machines = [score for score in self.scores if score.by != PERSON]
        self.people = [score for score in self.scores if score.by == PERSON]
        self.attempts = attempts
        self.source = source
        self.mapped = {column_name(ours): names_in(theirs) for ours, theirs in source.columns.items()}
        self.found = Verdicts()

    def verdicts(self) -> Verdicts:
        named = set(map(column_name, [*self.source.pass_when, *self.mapped.get("passed", [])]))
        deciding = [score for score in self.scores if score.column in named]
        if not named and (score := self._scorer()):
            deciding = [score]
            self.found.origins["passed"] = [score.column]
            self.found.columns["passed"] = score.verdicts if self.source.pass_at is None else score.values
        for score in deciding:
            self._check_settled(score)
            self._check_scorer_ran(score)
        if deciding:
            self.found.model_graded = any(score.by == MODEL for score in deciding)
        else:
            self.found.model_graded = bool((self.attempts.calls & ~self.attempts.is_own).any())
        if "audited" not in self.mapped and not any(score.by == PERSON for score in deciding):
            self._audit(deciding)
        return self.found

    def _scorer(self) -> ScoreColumn | None:
        if self.source.scorer is not None:
            return self._named_scorer(self.source.scorer)
        if not self.scores:
            return None
        options = self.machines or self.people
        overall = [score for score in options if score.parts is not None]
        if overall and self.source.pass_at is None:
            parts = listing(map(quoted, overall[0].parts or [overall[0].name]))
            self._say("scorer", f"An answer must pass {parts}, as in the report.")
            return overall[0]
        options = [score for score in options if score.parts is None]
        plain = [score for score in options if not measures_harm(score.name)]
        if len(options) == len(plain) == 1:
            return self._chosen(plain[0])
        if len(options) == len(plain) and self._agree(plain):
            chosen = min(plain, key=lambda score: (score.by != CODE, score.by == MODEL, score.name))
            others = listing(quoted(score.name) for score in plain if score is not chosen)
            self._say("scorer", f"Passes are by {quoted(chosen.name)}, and would be the same by {others}.")
            return chosen
        if self.source.join:  # the verdicts may be there
            return None
        names = listing((quoted(score.name) for score in options), most=20)
        cause = f"These traces are scored by {names}, which does not settle what a pass is."
        suggested: list[Keys] = [{"scorer": score.name} for score in plain]
        if plain:
            remedy = (
                f"Add `scorer: {quoted(plain[0].name).strip('`')}` under `runs:` if high is good, "
                "or state a rule with `pass_when`, in which each score is `score.NAME`."
            )
        else:
            rule = typed({"pass_when": {options[0].column: 0}})
            remedy = f"State a rule under `runs:`, such as {rule} if 0 is good."
        raise WorksheetError(finding("ambiguous", cause, self._file, remedy=remedy, suggested=suggested))

    def _named_scorer(self, name: str) -> ScoreColumn:
        wanted = column_name(name)
        for score in (*self.machines, *self.people):
            if wanted in (column_name(score.name), score.column):
                return self._chosen(score)
        names = listing((quoted(score.name) for score in self.scores), most=20, last="or")
        cause = f"`scorer:` is {quoted(name)}, which is not a score of these traces."
        remedy = f"Use {names}." if names else "They have none, so remove it."
        raise WorksheetError(finding("missing-column", cause, self._file, remedy=remedy))

    def _chosen(self, score: ScoreColumn) -> ScoreColumn:
        if (np.isnan(score.values).sum() > score.cells.null_count) or not (
            score.is_verdict or self.source.pass_at is not None
        ):
            cause = f"{quoted(score.name)} is a score, and not a pass or a fail."
            remedy = (
                "Add `pass_at:` under `runs:`, with the least score that passes, "
                f"or `pass_when:` with the values of {quoted(score.column)} that pass."
            )
            raise WorksheetError(finding("bad-value", cause, self._file, remedy=remedy))
        rule = quoted(score.name)
        if score.by == PERSON:
            rule = f"people's score {rule}"
        if self.source.pass_at is not None:
            rule += f", at {self.source.pass_at:g} or more"
        self._say("scorer", f"Passes are by {rule}.")
        return score

    def _agree(self, scores: list[ScoreColumn]) -> bool:
        """Whether these scores pass the same attempts, so that there is nothing to choose."""
        if self.source.pass_at is not None or not all(score.is_verdict for score in scores):
            return False
        return all(np.array_equal(score.verdicts, scores[0].verdicts, equal_nan=True) for score in scores)

    def _audit(self, deciding: list[ScoreColumn]) -> None:
        if not self.people:
            return
        names = {score.name.casefold() for score in deciding}
        options = [score for score in self.people if score.name.casefold() in names] or self.people
        audit = options[0]
        on_same_scale = audit.name.casefold() in names and self.source.pass_at is not None
        # Under a rule of several parts, a person's view of one part does not judge the whole.
        is_whole = len(self.source.pass_when) <= 1 and not measures_harm(audit.name)
        if len(options) > 1 or not is_whole or not (audit.is_verdict or on_same_scale):
            return  # as in any table, people's scores that are not used will stop sign-off
        self._check_settled(audit)
        audited = audit.verdicts
        if not audit.is_verdict:
            audited = np.where(np.isnan(audited), np.nan, audited >= float(self.source.pass_at or 0))
        self.found.columns["audited"] = audited
        self.found.origins["audited"] = [audit.column]
        self._say("columns", f"People's score {quoted(audit.name)} is the audit of the grader.")

    def _check_settled(self, score: ScoreColumn) -> None:
        if score.disputed.any():
            attempts = plural(score.disputed.sum(), "attempt")
            cause = f"{quoted(score.name)} has more than one value for {attempts}."
            remedy = "Keep one score of this name for each attempt, or name another."
            raise WorksheetError(self._at_first(score.disputed, "ambiguous", cause, remedy))

    def _check_scorer_ran(self, score: ScoreColumn) -> None:
        unscored = score.failed & ~self.attempts.errored
        if unscored.any():
            cause = (
                f"{quoted(score.name)} has no value for {plural(unscored.sum(), 'answer')}, as the grading "
                "failed. That is no failure of the system's."
            )
            remedy = "Grade them again, or name another score with `scorer:` under `runs:`."
            self.found.findings.append(self._at_first(unscored, "partial-log", cause, remedy))

    def _at_first(self, among: Flags, code: str, cause: str, remedy: str) -> Finding:
        return self.attempts.spans.finding(code, cause, self.attempts.head[np.argmax(among)], remedy)

    def _say(self, key: str, text: str) -> None:
        self.found.read_as.append(ReadAs(key=key, text=text))

    @property
    def _file(self) -> str:
        return self.attempts.spans.files[0].name
