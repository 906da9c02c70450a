"""What every harness reader returns: a log of runs, each of one system's attempts at one benchmark."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from worksheet.display import listing
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.runs.asking import typed
from worksheet.runs.batch import Keys, quoted
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.source_file import SourceFile
from worksheet.runs.usual import measures_harm
from worksheet.schema.result import LeftOut, ReadAs
from worksheet.schema.source import RunSource

ScoreCell = float | str | None  # text is a value that we cannot read, kept so that it is refused by name

_SAYS_NOTHING = ("results", "result", "report", "output", "eval_results", "per_instance_details", "samples")


class Attempt(msgspec.Struct, gc=False):
    """One system's try at one task. With status `ok` and no verdict, its answer was never graded."""

    task: str
    score: ScoreCell = None  # the deciding scorer's
    passed: bool | None = None  # the harness's own verdict; without one, full marks pass
    scores: Mapping[str, ScoreCell] = {}  # every scorer's
    audited: bool | None = None  # a person's verdict
    order: Any = 0  # sorts a task's attempts
    status: str = "ok"
    usage: LoggedUsage = LoggedUsage()
    other_work: Sequence[tuple[str, LoggedUsage]] = ()  # by stage; `select` is for the whole pool
    seconds: float | None = None
    answer: str | None = None
    selected: bool | None = None
    pool: int = 0  # which pool of its task, where the harness chose among attempts
    fingerprint: str | None = None  # of the question
    instructions: str = ""  # a digest of the system prompt that came with the question
    reference: str | None = None  # a digest of the right answer
    segment: str | None = None
    cluster: str | None = None
    extra: Mapping[str, object] = {}
    replayed: bool = False  # from the harness's cache
    unlogged_tries: int = 0  # earlier tries that broke, whose spend is not in the log
    discarded: str | None = None  # why the harness threw it out
    identity: object = None  # the same in every copy, retry or rescoring of this attempt
    execution: object = None  # differs between an attempt and its retry
    regrades: object = None  # the identity of an attempt whose answer this one grades again
    revised: str = ""  # when its verdict last changed, as ISO text
    file: int = 0  # index into the log's files
    line: int | None = None

    @property
    def spending(self) -> list[LoggedUsage]:
        """The work that is charged to this attempt."""
        return [self.usage, *(usage for stage, usage in self.other_work if stage == "call")]


class Group(NamedTuple):
    """Benchmarks for which the harness reports one rate."""

    name: str
    benchmarks: frozenset[str]
    reported: float


class Run(Struct):
    """One system on one benchmark. Runs that differ in either kind of settings are different systems."""

    system: str
    attempts: list[Attempt]
    settings: dict[str, object] = {}  # which each benchmark may set for itself
    benchmark: str = ""
    logged_benchmark: str = ""  # its own name, where `benchmark` is another's that asks the same questions
    model_settings: dict[str, object] = {}  # which hold across benchmarks
    arguments: dict[str, object] = {}  # may choose the questions, or the system
    scorer_options: dict[str, object] = {}
    positional: bool = False  # its task ids are places in a list
    identity: object = None  # the same in a retry of this run
    started: str = ""
    planned: int | None = None  # how many attempts there should be
    whole: tuple[str, int] | None = None  # a published benchmark and its size, where the log has no plan
    unfinished: str | None = None  # how the log says that the run stopped early
    reported: float | None = None  # the harness's own success rate
    departure: str | None = None  # a reason of this format's own for ours to differ
    groups: Sequence[Group] = ()
    fails_ungraded: bool = False  # by the benchmark's own rule, an answer with no verdict is a failure


class Log(Struct):
    """The first of `files` is the one that was named; the rest were found beside it."""

    files: list[SourceFile]
    runs: list[Run]
    scorer: str = ""  # the score that decides a pass
    rule: str = ""  # the same, to follow "An answer passes if"
    model_scores: set[str] = field(default_factory=set)  # the scores that a model gave
    how_to_finish: str = "Finish the run."
    findings: list[Finding] = []
    left_out: list[LeftOut] = []
    read_as: list[ReadAs] = []

    def __post_init__(self) -> None:
        # A run that broke before its first sample is no fault if its retry is read with it.
        if not any(run.attempts or run.identity for run in self.runs):
            raise self.no_samples()
        for file in self.files:
            file.format = self.files[0].format

    def attempts(self) -> Iterator[Attempt]:
        """The attempts of every run."""
        for run in self.runs:
            yield from run.attempts

    def no_samples(self) -> WorksheetError:
        """The error for a log of totals alone."""
        remedy = "Run the evaluation with samples logged, or name the file in `ignore:` under `runs:`."
        return self.files[0].error("This log holds no samples.", remedy=remedy)

    def report(self, code: str, cause: str, remedy: str = "") -> None:
        """Add a finding about this log."""
        self.findings.append(finding(code, cause, self.files[0].name, remedy=remedy))

    def doubt(self, cause: str, remedy: str) -> None:
        """Block sign-off, until the log is mended or someone accepts it as it is."""
        self.report("partial-log", cause, remedy)

    def note_other_scorers(self, names: Sequence[str], source: RunSource) -> None:
        """Warn if we chose among several scorers, and the worksheet did not."""
        others = [name for name in names if name != self.scorer]
        if others and source.scorer is None and not source.pass_when:
            self.report(
                "harness-differs",
                f"Passes are by {quoted(self.scorer)}, but this log also has {listing(map(quoted, others))}.",
                "Name the success criterion with `scorer:` under `runs:`.",
            )


def choose_scorer(file: SourceFile, names: Sequence[str], source: RunSource) -> str:
    """The scorer that the worksheet names, whole or by a part (`acc` of `acc,none`), or else the first."""
    if not names:
        return ""
    if source.scorer is None:
        if measures_harm(names[0]) and not source.pass_when and "passed" not in source.columns:
            raise _either_way(file, names[0])
        return names[0]
    wanted = source.scorer.casefold()
    fits = [name for name in names if name.casefold() == wanted]
    if not fits:
        fits = [name for name in names if wanted in name.casefold().replace(".", ",").split(",")]
    if len(fits) != 1:
        cause = f"`scorer:` is {quoted(source.scorer)}, which does not name exactly one of this log's scores."
        choices = listing(map(quoted, fits or names), most=20, last="or")
        remedy = f"Use {choices}, or name this file in `ignore:` under `runs:`."
        raise file.error(cause, code="missing-column", remedy=remedy)
    return fits[0]


def _either_way(file: SourceFile, name: str) -> WorksheetError:
    cause = f"This log is scored by {quoted(name)}, on which a high score may be the bad one."
    # lm-eval's `METRIC,FILTER` has the column `score.METRIC.FILTER`.
    readings: list[Keys] = [{"scorer": name}, {"pass_when": {f"score.{name.replace(',', '.')}": 0}}]
    remedy = f"Under `runs:`, add {typed(readings[0])} if high is good, or {typed(readings[1])} if 0 is."
    return WorksheetError(finding("ambiguous", cause, file.name, remedy=remedy, suggested=readings))


def run_named_after(file: SourceFile, attempts: list[Attempt]) -> Run:
    """For a log that does not say who made it: the file's name, or its folder's if that says more."""
    path = PurePosixPath(file.name)
    name = path.name
    for suffix in (".gz", ".jsonl", ".json", "_eval_results", ".eval_results", "_results", ".jsonl"):
        name = name.removesuffix(suffix) or name
    telling = [part for part in (*path.parent.parts, name) if part not in (*_SAYS_NOTHING, "..", "/")]
    return Run(telling[-1] if telling else name, attempts, {"file": file.name})
