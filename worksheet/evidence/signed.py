"""What a signed page promised, and the worksheet that holds later data to it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from msgspec import Struct
from pydantic import ValidationError

from worksheet.display import listing
from worksheet.evidence.attachments import Evidence
from worksheet.evidence.reading import damaged_evidence, read_evidence
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.schema import loading
from worksheet.schema.recheck import SignedPage
from worksheet.schema.result import ArmResult, Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import RunSource
from worksheet.schema.worksheet import Worksheet

# These sections and keys concern other arms, or the signed evaluation alone.
_NOT_CARRIED_OVER: dict[str, Any] = {
    "runs": True,
    "arms": True,
    "search": True,
    "workflow": {"today"},
    "uncertainty": {"prior", "tasks", "holdout"},
    "decision": {"choice": True, "accepts": {"partial-log"}},
}


class Signed(Struct, frozen=True):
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

    def sheet_for(self, runs: Mapping[str, Any] | RunSource | None, *, any_system: bool = False) -> Sheet:
        """A worksheet of this arm alone, on other run data. With `any_system`, the arm names no system."""
        left_out = {"runs", "assume", "claim"}
        if any_system:
            left_out.add("system")
        arm = self.stated.arms[self.arm].model_dump(exclude_unset=True, exclude=left_out)
        rest = self.stated.model_dump(exclude_unset=True, exclude=_NOT_CARRIED_OVER)
        return loading.from_mapping(rest | {"runs": runs, "arms": {self.arm: arm}})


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
