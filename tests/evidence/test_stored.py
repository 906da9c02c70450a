"""Pages and a lock as release 0.1.0 wrote them, from made-up data.

They must open in every later release, so never write them again.
"""

import json
import re
from pathlib import Path

import pytest

import worksheet
from tests.cli.running import run, run_json
from worksheet.evidence.reading import read_evidence
from worksheet.schema.loading import parse
from worksheet.schema.result import Result


def test_a_version_1_page_opens_whole():
    evidence = read_evidence(Path(__file__).with_name("version-1.pdf"))
    assert (evidence.version, evidence.kind, list(evidence.sha256)) == (1, "sign-off", ["candidates.csv"])
    assert parse(evidence.worksheet).stated.arms["selector-s"].selector.rule == "recorded"
    assert Result.model_validate(json.loads(evidence.result)).arms["selector-s"].charge_per_pass.value == 2


@pytest.mark.parametrize("suffix", ["pdf", "html"])
@pytest.mark.parametrize("kind", ["sign-off", "plan", "offers"])
def test_each_kind_of_version_1_page_agrees_with_its_inputs(version_1, kind, suffix):
    page = version_1 / f"{kind}.{suffix}"
    assert read_evidence(page).kind == kind
    said = run_json(f"verify {page}", 3)
    assert re.search("`worksheet verify .*` with release 0.1.0", said["findings"][-1]["remedy"])


def test_changed_data_still_voids_a_version_1_page(version_1):
    data = version_1 / "data/runs.csv"
    data.write_text(data.read_text().replace("t0,small,1,0.02", "t0,small,1,0.03"))
    assert "This data file changed" in run(f"verify {version_1 / 'sign-off.pdf'}", 1).stderr


def test_a_version_1_lock_shows_no_change_for_keys_added_since(version_1):
    lock = worksheet.evaluate(version_1 / "worksheet.yaml").lock
    assert (lock.records, lock.data_existed, lock.changes) == (2, False, [])
