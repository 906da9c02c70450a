"""What a page carries so that it can be checked later: the worksheet, the result and the data's hashes."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from worksheet import display
from worksheet.findings import WorksheetError, finding
from worksheet.present.content import Kind, Paper
from worksheet.schema.fields import flatten
from worksheet.schema.result import Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.views import Plan, Ranking
from worksheet.version import VERSION

EVIDENCE_VERSION = 1
MANIFEST, RESULT, WORKSHEET = "evidence.json", "result.json", "worksheet.yaml"


class Manifest(BaseModel):
    """`evidence.json`. A later release may add keys, but must go on reading these."""

    model_config = ConfigDict(defer_build=True)

    version: int
    release: str
    kind: Kind
    paper: Paper
    worksheet_name: str | None
    volume: int | None
    pilot: str | None
    sha256: dict[str, str]
    typesetter: str | None = None


class Evidence(Manifest):
    worksheet: str
    result: str

    def files(self) -> dict[str, str]:
        """By name, in the order that a PDF's table of names needs."""
        manifest = self.model_dump_json(indent=1, exclude={"worksheet", "result"})
        return {MANIFEST: manifest, RESULT: self.result, WORKSHEET: self.worksheet}


def kind_of(result: Result) -> Kind:
    return "plan" if isinstance(result, Plan) else "offers" if isinstance(result, Ranking) else "sign-off"


def gather(sheet: Sheet, result: Result, paper: Paper) -> Evidence:
    return Evidence(
        version=EVIDENCE_VERSION,
        release=VERSION,
        kind=kind_of(result),
        paper=paper,
        worksheet_name=sheet.path.name if sheet.path else None,
        volume=result.volume if isinstance(result, Ranking) else None,
        pilot=result.pilot_path if isinstance(result, Plan) else None,
        sha256={file.name: _sha256(sheet.folder, file.name) for file in result.data},
        worksheet=sheet.text,
        result=result.model_dump_json(),
    )


def _sha256(folder: Path, name: str) -> str:
    try:
        with (folder / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        message = (
            f"It could not be read for its hash: {str(error.strerror).lower()}. Put it back and try again."
        )
        raise WorksheetError(finding("unreadable", message, name)) from error


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def provenance(sheet: Sheet, result: Result, evidence: Evidence) -> str:
    """A footer that ties a printed copy to its inputs. Comments and key order do not change it."""
    parts = [
        f"{display.clipped(evidence.worksheet_name or 'worksheet', 36)} {_digest(flatten(sheet.stated))[:8]}"
    ]
    rows = display.plural(sum(file.rows for file in result.data), "row")
    if len(evidence.sha256) == 1:
        ((name, digest),) = evidence.sha256.items()
        parts.append(f"{display.clipped(Path(name).name, 44)}, {rows}, SHA-256 {digest[:8]}")
    elif evidence.sha256:
        parts.append(f"{len(evidence.sha256):,} data files, {rows}, {_digest(evidence.sha256)[:8]}")
    return " · ".join(parts)
