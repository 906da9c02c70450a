"""What a page carries so that it can be checked later: the worksheet, the result and the data's hashes."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from worksheet import display
from worksheet.evidence.disclosure import disclosed_worksheet, file_name
from worksheet.patterns import regex
from worksheet.present.content import Kind, Paper
from worksheet.schema.fields import flatten, with_used_offers
from worksheet.schema.result import DataFile, Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.views import Plan, Ranking
from worksheet.version import VERSION

EVIDENCE_VERSION = 1
MANIFEST, RESULT, WORKSHEET = "evidence.json", "result.json", "worksheet.yaml"
_COPY_NUMBER = regex(r" \(\d+\)$")


class Manifest(BaseModel):
    """`evidence.json`. A later release may add keys, but must go on reading these."""

    model_config = ConfigDict(defer_build=True)

    version: int
    # It is printed as advice, so it may hold nothing but a release number.
    release: Annotated[str, Field(pattern=r"^[0-9][0-9A-Za-z.+-]{0,30}$")]
    kind: Kind
    paper: Paper
    worksheet_name: str | None
    volume: int | None
    pilot: str | None
    sha256: dict[str, str]
    typesetter: str | None = None

    @property
    def data(self) -> Counter[tuple[str, str]]:
        """Each data file's name and hash, wherever it was kept."""
        return Counter(
            (_COPY_NUMBER.sub("", file_name(name)), sha256) for name, sha256 in self.sha256.items()
        )

    def worksheet_beside(self, page: Path) -> Path:
        """Where the worksheet is if it was kept with this page, under the name that it had."""
        return page.parent / Path(self.worksheet_name or WORKSHEET).name


class Evidence(Manifest):
    """The manifest with the two other attachments."""

    worksheet: str
    result: str

    def files(self) -> dict[str, str]:
        """The attachments by name, in the order that a PDF's table of names needs."""
        manifest = self.model_dump_json(indent=1, exclude={"worksheet", "result"})
        return {MANIFEST: manifest, RESULT: self.result, WORKSHEET: self.worksheet}


def kind_of(result: Result) -> Kind:
    """The page that shows this result."""
    if isinstance(result, Plan):
        return "plan"
    if isinstance(result, Ranking):
        return "offers"
    return "sign-off"


def gather(sheet: Sheet, result: Result, paper: Paper) -> Evidence:
    """The evidence for a page. `result` is attached as it is, so give it as `disclosed_result` does."""
    return Evidence(
        version=EVIDENCE_VERSION,
        release=VERSION,
        kind=kind_of(result),
        paper=paper,
        worksheet_name=sheet.file_name,
        volume=result.volume if isinstance(result, Ranking) else None,
        pilot=result.pilot_path if isinstance(result, Plan) else None,
        sha256=_hashes(result.data),
        worksheet=disclosed_worksheet(sheet),
        result=result.model_dump_json(),
    )


def provenance(sheet: Sheet, result: Result, evidence: Evidence) -> str:
    """A footer that ties a printed copy to its inputs. Comments, key order and folders do not change it."""
    values = flatten(with_used_offers(sheet.stated), leaving_out=["ignore"])
    parts = [f"{display.clipped(evidence.worksheet_name or 'worksheet', 36)} {_short_digest(values)}"]
    rows = display.plural(sum(file.rows for file in result.data), "row")
    if len(evidence.sha256) == 1:
        ((name, digest),) = evidence.sha256.items()
        parts.append(f"{display.clipped(name, 44)}, {rows}, SHA-256 {digest[:8]}")
    elif evidence.sha256:
        digest = _short_digest(sorted(evidence.sha256.values()))
        parts.append(f"{len(evidence.sha256):,} data files, {rows}, {digest}")
    return " · ".join(parts)


def _hashes(files: list[DataFile]) -> dict[str, str]:
    """Files from different folders may share a name, so the second is `runs.csv (2)`."""
    seen: Counter[str] = Counter()
    hashes = {}
    for file in files:
        name = file_name(file.name)
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name} ({seen[name]})"
        hashes[name] = file.sha256
    return hashes


def _short_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
