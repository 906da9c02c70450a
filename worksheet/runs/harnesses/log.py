"""What every harness reader returns: runs of attempts, with usage in our convention."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Annotated, Any, Self, TypeVar

import msgspec

from worksheet.display import listing
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.runs.batch import quoted
from worksheet.runs.digests import digest
from worksheet.runs.json_text import Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.schema.source import RunSource
from worksheet.schema.values import LARGEST

T = TypeVar("T")
Amount = Annotated[float, msgspec.Meta(ge=0, le=LARGEST)]
Count = Annotated[int, msgspec.Meta(ge=0, le=LARGEST)]
Records = Iterable[tuple[int | None, bytes | msgspec.Raw]]  # each with its line, if known

_LONGEST_CELL = 200
_SAYS_NOTHING = ("results", "result", "report", "output", "eval_results", "per_instance_details", "samples")


class Usage(msgspec.Struct, frozen=True):
    """One model's work. Input includes the cache, and output includes reasoning. None is unknown."""

    model: str | None = None
    input_tokens: float | None = None
    cached_tokens: float | None = None
    cache_write_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None

    @classmethod
    def no_call(cls, model: str | None) -> Self:
        return cls(model, input_tokens=0.0, output_tokens=0.0, cost=0.0)

    @classmethod
    def total(cls, model: str | None, parts: Sequence["Usage"]) -> Self:
        """A sum with an unknown part is unknown, except that a blank cache count is zero."""
        return cls(
            model,
            known_sum([part.input_tokens for part in parts]),
            sum(part.cached_tokens or 0 for part in parts) or None,
            sum(part.cache_write_tokens or 0 for part in parts) or None,
            known_sum([part.output_tokens for part in parts]),
            known_sum([part.cost for part in parts]),
        )

    @property
    def tokens(self) -> float:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class Attempt(msgspec.Struct, gc=False):
    task: str
    score: float | str | None = None  # None if it was never scored
    passed: bool | None = None  # the harness's own verdict; without one, full marks pass
    order: Any = 0  # sorts a task's attempts
    status: str = "ok"
    usage: Usage = Usage()
    seconds: float | None = None
    answer: str | None = None
    selected: bool | None = None
    pool: int = 0  # which pool of its task, where the harness chose among attempts
    other_work: Sequence[tuple[str, Usage]] = ()  # by stage; `select` is for the whole pool
    extra: Mapping[str, object] = {}
    replayed: bool = False
    identity: object = None  # the same in every copy of this attempt
    file: int = 0  # index into the log's files
    line: int | None = None


@dataclass
class Run:
    """One system on one benchmark. Runs that differ in `settings` are different systems."""

    system: str
    attempts: list[Attempt]
    settings: dict[str, object] = field(default_factory=dict)
    benchmark: str = ""
    reported: float | None = None  # the harness's own success rate
    departure: str | None = None  # a reason of this format's own for ours to differ
    planned: int | None = None  # how many attempts there should be
    started: str = ""


@dataclass
class Log:
    files: list[SourceFile]
    runs: list[Run]
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        attempts = [attempt for run in self.runs for attempt in run.attempts]
        if not attempts:
            raise no_samples(self.files[0])
        if all(a.score is None and a.passed is None and a.status == "ok" for a in attempts):
            raise self.files[0].error("Nothing in this log was scored. Score it with its harness first.")
        for file in self.files:
            file.format = self.files[0].format

    def warn(self, code: str, message: str) -> None:
        self.findings.append(finding(code, message, self.files[0].name))

    def note_scorer(self, chosen: str, names: Iterable[str], source: RunSource) -> None:
        if source.scorer is None and (others := [name for name in names if name != chosen]):
            self.warn(
                "harness-differs",
                f"Passes are by {quoted(chosen)}, but this log also has {listing(map(quoted, others))}. "
                "Name the success criterion with `scorer:` under `runs:`.",
            )


def no_samples(file: SourceFile) -> WorksheetError:
    return file.error(
        "This log holds no samples. Run the evaluation with samples logged, or remove the file."
    )


def choose_scorer(file: SourceFile, names: Sequence[str], source: RunSource) -> str:
    """The scorer that the worksheet names, whole or by a part (`acc` of `acc,none`), or else the first."""
    if source.scorer is None or not names:
        return names[0] if names else ""
    wanted = source.scorer.casefold()
    fits = [name for name in names if name.casefold() == wanted] or [
        name for name in names if wanted in name.casefold().replace(".", ",").split(",")
    ]
    if len(fits) != 1:
        message = (
            f"`scorer:` is {quoted(source.scorer)}, which does not name exactly one of this log's scores. "
            f"Use {listing(map(quoted, fits or names), most=20, last='or')}."
        )
        raise file.error(message, code="missing-column")
    return fits[0]


def run_named_after(file: SourceFile, attempts: list[Attempt]) -> Run:
    """For a log that does not say who made it: the file's name, or its folder's if that says more."""
    path = PurePosixPath(file.name)
    name = path.name
    for suffix in (".gz", ".jsonl", ".json", "_eval_results", ".eval_results", "_results", ".jsonl"):
        name = name.removesuffix(suffix) or name
    telling = [part for part in (*path.parent.parts, name) if part not in (*_SAYS_NOTHING, "..", "/")]
    return Run(telling[-1] if telling else name, attempts, {"file": file.name})


def field_of(file: SourceFile, fields: Fields, key: str, shape: type[T], absent: T) -> T:
    text = fields.get(key)
    return absent if text is None or bytes(memoryview(text)[:4]) == b"null" else decode(file, text, shape)


def short_cells(file: SourceFile, fields: Fields, prefix: str = "") -> dict[str, object]:
    """The fields that can serve as columns: numbers, booleans and short text."""
    return {
        prefix + key: decode(file, text, object)
        for key, text in fields.items()
        if len(text) <= _LONGEST_CELL and memoryview(text)[0] not in b"[{"
    }


def short_answer(text: object) -> str | None:
    """An answer that votes as the text would, without keeping a whole completion in memory."""
    if not isinstance(text, str):
        return None
    return text if len(text := text.strip()) <= _LONGEST_CELL else digest(text)


def known_sum(values: Sequence[float | None]) -> float | None:
    return None if not values or None in values else sum(value or 0.0 for value in values)


def with_reasoning(output: float, reasoning: float, *, all_input: float, total: float) -> float:
    """Some providers count reasoning beside the output and not in it; the total gives them away."""
    return output + reasoning if reasoning > output or total >= all_input + output + reasoning else output
