"""A page as the first release wrote it. It must open in every later one, so never render it again."""

import json
from pathlib import Path

from worksheet.pages.verify import read_evidence
from worksheet.schema.loading import parse
from worksheet.schema.result import Result


def test_a_version_1_page_opens_whole():
    evidence = read_evidence(Path(__file__).with_name("version-1.pdf"))
    assert (evidence.version, evidence.kind, list(evidence.sha256)) == (1, "sign-off", ["candidates.csv"])
    assert parse(evidence.worksheet).stated.arms["selector-s"].selector.rule == "recorded"
    assert Result.model_validate(json.loads(evidence.result)).arms["selector-s"].charge_per_pass.value == 2
