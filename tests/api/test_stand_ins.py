"""Which arms read the data that a caller gives. All data is made up."""

import pandas as pd
import pytest

import worksheet

RUNS = pd.DataFrame({"task": ["a", "b"], "passed": [1, 0], "cost": 1})
ARMS = {"ours": {}, "theirs": {"runs": {"where": {"task": ["a", "b"]}}}}


@pytest.fixture
def path(tmp_path):
    RUNS.to_csv(tmp_path / "runs.csv", index=False)
    return str(tmp_path / "runs.csv")


def test_data_for_the_default_does_not_hide_the_path_that_an_arm_forgot(path):
    sheet = {"runs": path, "arms": ARMS}
    for runs in (RUNS, path):
        with pytest.raises(worksheet.WorksheetError, match="names no run data"):
            worksheet.evaluate(sheet, runs)
    with pytest.raises(worksheet.WorksheetError, match="names no run data"):
        worksheet.plan(sheet, pilot=path)


def test_with_no_path_anywhere_every_arm_reads_the_given_data(path):
    for runs in (RUNS, path):
        assert worksheet.evaluate({"arms": ARMS}, runs).arms["theirs"].charge_per_pass.value == 2
