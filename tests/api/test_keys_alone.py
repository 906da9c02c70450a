"""`runs` needs no path where the caller gives the data."""

import pandas as pd
import pytest

import worksheet

RUNS = pd.DataFrame({"name": list("abcd"), "fine": [1, 1, 1, 0], "split": ["x", "x", "y", "y"]})
KEYS = {"columns": {"task": "name", "passed": "fine"}}
SHEET = {
    "runs": KEYS,
    "arms": {"all": {}, "strict": {"runs": {"columns": {"task": "name"}, "pass_when": {"split": "x"}}}},
}


def test_the_keys_apply_to_a_frame_or_a_file(tmp_path):
    RUNS.to_csv(tmp_path / "runs.csv", index=False)
    for runs in RUNS, tmp_path / "runs.csv", {"all": RUNS, "strict": RUNS}:
        arms = worksheet.evaluate(SHEET, runs=runs).arms
        assert (arms["all"].delivered.value, arms["strict"].delivered.value) == (0.75, 0.5)


def test_a_page_made_so_verifies(tmp_path):
    worksheet.render(SHEET, tmp_path / "page.html", runs=RUNS)
    assert worksheet.verify(tmp_path / "page.html", SHEET, runs=RUNS) == []


def test_with_no_data_either_the_path_is_asked_for():
    with pytest.raises(worksheet.WorksheetError, match="Add a `path`"):
        worksheet.evaluate(SHEET)
