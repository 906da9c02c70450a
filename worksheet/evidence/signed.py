"""What a signed page promised, and the worksheet that holds later data to it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from worksheet.display import listing
from worksheet.evidence.attachments import Evidence
from worksheet.evidence.reading import damaged_evidence, read_evidence
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.schema import loading
from worksheet.schema.recheck import SignedPage
from worksheet.schema.result import ArmResult, Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import Join, RunSource
from worksheet.schema.worksheet import Worksheet

Keys = dict[str, Any]  # as they would be written under `runs:`

VERDICT_KEYS = {"pass_at", "pass_when", "scorer", "graded"}
_VERDICTS = ("passed", "grade", "audited")
# These were about the signed files: which they were, and how much of them was graded.
_OF_THE_SIGNED_DATA = {"path", "sources", "join", "graded", "format"}
# These sections and keys concern other arms, or the signed evaluation alone.
_NOT_CARRIED_OVER: dict[str, Any] = {
    "runs": True,
    "arms": True,
    "search": True,
    "workflow": {"today"},
    "uncertainty": {"prior", "tasks", "holdout"},
    "decision": {"choice": True, "accepts": {"partial-log"}},
}


@dataclass(frozen=True)
class Signed:
    """One arm of a sign-off page. Its arrangement, prices and limits are the page's, whatever came after."""

    path: Path
    evidence: Evidence
    stated: Worksheet
    result: Result
    arm: str

    @classmethod
    def open(cls, path: Path, arm: str | None = None) -> Self:
        """The chosen arm of a page from any release, or else the one that is named."""
        evidence = read_evidence(path)
        if evidence.kind != "sign-off":
            cause = f"This is the {evidence.kind} page, on which no figures are signed."
            raise WorksheetError(finding("unreadable", cause, str(path), remedy="Give the sign-off page."))
        try:
            stated = loading.parse(evidence.worksheet).stated
            result = Result.model_validate_json(evidence.result)
        except (ValidationError, WorksheetError) as error:
            raise damaged_evidence(path) from error
        if result.what_if:
            cause = "This page was made at another volume or failure cost than its worksheet's."
            raise WorksheetError(
                finding("unreadable", cause, str(path), remedy="Give the page that was signed.")
            )
        return cls(path, evidence, stated, result, _arm_to_hold(path, stated, result, arm))

    @property
    def figures(self) -> ArmResult:
        """The arm's figures on the page."""
        return self.result.arms[self.arm]

    @property
    def page(self) -> SignedPage:
        """The page, as a recheck names it."""
        sha256 = hashlib.sha256(self.path.read_bytes()).hexdigest()
        date = self.stated.decision.date
        return SignedPage(name=self.path.name, sha256=sha256, date=date, draft=self.result.draft)

    def sheet_for(self, runs: Keys | RunSource | None, *, any_system: bool = False) -> Sheet:
        """A worksheet of this arm alone, on other run data. With `any_system`, the arm names no system."""
        left_out = {"runs", "assume", "claim", *(["system"] if any_system else [])}
        arm = self.stated.arms[self.arm].model_dump(exclude_unset=True, exclude=left_out)
        rest = self.stated.model_dump(exclude_unset=True, exclude=_NOT_CARRIED_OVER)
        return loading.from_mapping(rest | {"runs": runs, "arms": {self.arm: arm}})


def later_keys(signed: RunSource | None, paths: list[str], given: Mapping[str, Any]) -> Keys:
    """The `runs` keys for later files: the signed data's own, with those that are `given` on top.

    A joined file is never reused, since its verdicts are on other answers. A new one takes its keys.
    """
    signed = signed or RunSource(path=paths)
    parts = [part.model_dump(exclude_unset=True, exclude=_OF_THE_SIGNED_DATA) for part in signed.parts]
    joins = list(dict.fromkeys(join.model_dump_json() for part in signed.parts for join in part.join))
    given = dict(given)
    if "join" in given:
        given["join"] = _with_signed_keys(given["join"], [Join.model_validate_json(join) for join in joins])
    if not paths:  # `given` lists the sources
        return _overlaid(signed.model_dump(exclude_unset=True, exclude=_OF_THE_SIGNED_DATA), given)
    if all(part == parts[0] for part in parts):
        return _overlaid(parts[0], given) | {"path": paths}
    if len(paths) != len(parts):
        cause = f"The signed data came from {len(parts)} sources, each read in its own way."
        remedy = "Give one path for each, in the same order; or give a `--worksheet` whose `runs` fit the new data."
        raise WorksheetError(finding("ambiguous", cause, remedy=remedy))
    own_keys = [
        source.model_dump(exclude_unset=True, exclude=_OF_THE_SIGNED_DATA) for source in signed.sources
    ]
    sources = [keys | {"path": path} for keys, path in zip(own_keys, paths, strict=True)]
    return later_keys(signed, [], given | {"sources": sources})


def without_verdicts(keys: Keys) -> Keys:
    """The keys for data that nobody has graded. Every answer is read as a fail, so only its usage counts."""
    columns = {ours: theirs for ours, theirs in keys.get("columns", {}).items() if ours not in _VERDICTS}
    kept = {key: value for key, value in keys.items() if key not in VERDICT_KEYS}
    return kept | {"columns": columns, "fill": keys.get("fill", {}) | {"passed": 0}}


def _with_signed_keys(given: Any, signed: list[Join]) -> list[Any]:
    joins = list(given) if isinstance(given, list | tuple) else [given]
    for position, (join, earlier) in enumerate(zip(joins, signed, strict=False)):
        if not isinstance(join, Mapping):
            keys = earlier.model_dump(exclude_defaults=True, exclude=_OF_THE_SIGNED_DATA)
            joins[position] = keys | {"path": str(join)}
    return joins


def _overlaid(signed: Keys, given: Keys) -> Keys:
    keys = signed | given
    if "columns" in signed and isinstance(given.get("columns"), Mapping):
        keys["columns"] = signed["columns"] | dict(given["columns"])
    for rule, other in ("pass_at", "pass_when"), ("pass_when", "pass_at"):
        if rule in given and other not in given:
            keys.pop(other, None)
    return keys


def _arm_to_hold(path: Path, stated: Worksheet, result: Result, named: str | None) -> str:
    delivering = [
        name
        for name, arm in result.arms.items()
        if name in stated.arms and arm.delivered and arm.delivered.value is not None
    ]
    if not delivering:
        cause = "No arm on this page has a delivered rate."
        raise WorksheetError(finding("unreadable", cause, str(path), remedy="Give a page that was signed."))
    name = named or stated.decision.choice
    if name in delivering:
        return name
    if not named and len(stated.arms) == 1:
        return delivering[0]
    cause = "This page chose no arm with a delivered rate."
    if named:
        cause = f"This page has no delivered rate for `{named}`.{did_you_mean(named, delivering)}"
    remedy = f"Name one with `--arm`: {listing(delivering, 12, 'or')}."
    raise WorksheetError(finding("schema", cause, str(path), remedy=remedy))
