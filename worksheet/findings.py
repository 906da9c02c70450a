"""A located problem, and the one exception that carries problems in the input."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

Level = Literal["error", "blocker", "warning"]

# Gravest first. An error withholds the figures, a blocker the signature lines.
CODES: dict[Level, tuple[str, ...]] = {
    "error": (
        "schema",
        "unreadable",
        "unwritable",
        "too-large",
        "missing-column",
        "bad-value",
        "duplicate-attempt",
        "unscored",
        "short-pool",
        "pool-size",
        "multiple-selected",
        "mixed-systems",
        "task-mismatch",
        "early-stopping",
        "volume-needed",
        "usage-needed",
        "term-needed",
        "exchange-needed",
        "unknown-price",
        "page-overflow",
        "pdf-unavailable",
        "page-differs",
        "join-mismatch",
        "ambiguous",
    ),
    "blocker": (
        "oracle-choice",
        "label-leak",
        "near-leak",
        "threshold-scale",
        "unsupported-choice",
        "charge-unknown",
        "time-unknown",
        "task-count",
        "unaccounted",
        "double-counted",
        "order-effect",
        "pool-work-rescaled",
        "partial-log",
        "outcome-filter",
        "replayed-attempts",
        "mixed-models",
        "mixed-scorers",
        "price-unit",
        "self-graded",
        "saw-its-score",
        "unaudited-grader",
        "unfit-sample",
        "doubted-labels",
        "incomplete",
    ),
    "warning": (
        "not-reproduced",
        "plan-changed",
        "claim-differs",
        "selector-hurts",
        "unpriced-rows",
        "unpriced-usage",
        "unmatched-line",
        "priced-twice",
        "summed-calls",
        "warm-cache",
        "segment-reversal",
        "costly-task",
        "harness-differs",
        "harness-rule",
        "part-of-benchmark",
        "set-aside",
        "no-run-data",
        "no-rubric",
        "no-failures",
        "few-tasks",
        "no-baseline",
    ),
}
# Blockers for data that cannot be mended, which `decision.accepts` turns into a line on the page.
ACCEPTABLE = (
    "partial-log",
    "replayed-attempts",
    "self-graded",
    "saw-its-score",
    "mixed-models",
    "mixed-scorers",
    "outcome-filter",
    "unaudited-grader",
    "doubted-labels",
    "near-leak",
    "threshold-scale",
)
_LEVELS = {code: level for level, codes in CODES.items() for code in codes}
_GRAVITY = {code: position for position, code in enumerate(_LEVELS)}


@dataclass(frozen=True)
class Finding:
    """One problem: where it is, its cause and its remedy. `file` is relative to the worksheet."""

    code: str
    level: Level
    file: str | None
    line: int | None
    message: str  # the cause, then the remedy
    cause: str = ""
    remedy: str = ""
    arm: str | None = None
    accepted: str | None = None  # the reason in `decision.accepts`, which makes a blocker a warning
    suggested: tuple[str, ...] = ()  # each a JSON object of keys to add under `runs`; of several, choose one

    def __str__(self) -> str:
        text = f"{self.level}: {self.message} [{self.code}]"
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {text}" if place else text


def finding(
    code: str,
    cause: str,
    file: str | None = None,
    line: int | None = None,
    *,
    remedy: str = "",
    arm: str | None = None,
    suggested: Iterable[Mapping[str, object]] = (),
) -> Finding:
    """A finding at its code's level. `cause` says what is wrong, and `remedy` what to type."""
    message = f"{cause} {remedy}".strip()
    readings = tuple(json.dumps(keys, ensure_ascii=False) for keys in suggested)
    return Finding(code, _LEVELS[code], file, line, message, cause, remedy, arm, suggested=readings)


def with_remedy(found: Finding, sentence: str) -> Finding:
    """The finding with one more thing that the user can do."""
    return replace(found, remedy=f"{found.remedy} {sentence}".strip(), message=f"{found.message} {sentence}")


def accepted(found: Finding, reason: str) -> Finding:
    """A blocker as a warning that carries the person's reason for signing all the same."""
    return replace(
        found, level="warning", message=f"{found.cause} Accepted: {reason}", remedy="", accepted=reason
    )


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Order findings, and keep one of each that several arms raised alike."""
    return sorted(dict.fromkeys(findings), key=_gravity)


def _gravity(found: Finding) -> tuple[bool, int, int]:
    return found.level == "warning", _GRAVITY[found.code], found.line or 0


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is near."""
    from difflib import get_close_matches

    spelt = {choice.lower(): choice for choice in choices}
    near = get_close_matches(word.lower()[:200], list(spelt), n=1)
    return f" Did you mean `{spelt[near[0]]}`?" if near else ""


class WorksheetError(Exception):
    """The input is at fault. Anything else that is raised is a bug of ours."""

    def __init__(self, *findings: Finding) -> None:
        self.findings = gravest_first(findings)
        super().__init__("\n".join(map(str, self.findings)))
