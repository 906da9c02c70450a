"""No example's figures or page change unnoticed."""

import pytest

from tests.snapshots import FOLDER, NAMES, snapshots


@pytest.mark.parametrize("name", NAMES)
def test_an_example_gives_what_it_gave(name):
    kept = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob(f"{name}.*")}
    for file, text in snapshots(name).items():
        assert text == kept.get(file), "If the change is meant, run: python -m tests.snapshots"
