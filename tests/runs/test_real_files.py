"""Public run files that others wrote, against answers worked out apart from these readers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from worksheet.findings import WorksheetError
from worksheet.runs import export_csv, read_runs
from worksheet.schema.source import RunSource

REAL = Path(__file__).resolve().parents[3] / "shared" / "real"
MANIFEST = json.loads((REAL / "manifest.json").read_text()) if REAL.is_dir() else []
pytestmark = pytest.mark.skipif(not MANIFEST, reason="the public run files are not on this machine")


def figures(table):
    """Each system's figures, in a fixed order."""
    frame = pd.DataFrame({name: table.labels(name).codes for name in ("task", "system")})
    for name in ("passed", "cost", "input_tokens", "output_tokens", "cached_tokens", "uncached_tokens"):
        frame[name] = table.numbers(name)
    frame["errored"] = ~table.rows_labelled("status", "ok") & ~table.rows_labelled("status", "unscored")
    frame["is_candidate"] = table.rows_labelled("stage", "generate")
    systems = []
    for _, work in frame[table.rows_labelled("stage", "generate", "call")].groupby("system"):
        rows = work[work.is_candidate]
        assert rows.passed.notna().all()
        by_task = rows.groupby("task").passed
        totals = work.drop(columns=["task", "system"]).sum().to_dict()
        rates = {"pass_at_1": by_task.mean().mean(), "oracle": by_task.max().mean()}
        systems.append({"tasks": len(by_task), "attempts": len(rows), **rates, **totals})
    return sorted(systems, key=lambda system: (system["pass_at_1"], system["cost"]))


@pytest.mark.parametrize("entry", [e for e in MANIFEST if e["systems"]], ids=lambda entry: entry["path"])
def test_each_file_gives_its_answers_and_so_does_its_export(entry, tmp_path):
    table = read_runs(RunSource(path=entry["path"]), REAL)
    expected = sorted(entry["systems"], key=lambda system: (system["pass_at_1"], system.get("cost", 0)))
    for ours, theirs in zip(figures(table), expected, strict=True):
        for name in ("tasks", "attempts", "pass_at_1", "oracle", "cost"):
            assert ours[name] == pytest.approx(theirs.get(name, 0), rel=1e-5), name
        logged = theirs.get("as_logged", {})
        # Inspect's input leaves out what was read from the cache.
        its_input = "uncached_tokens" if entry["format"] == "inspect" else "input_tokens"
        assert ours[its_input] == logged.get("input_tokens", 0)
        assert ours["output_tokens"] == logged.get("output_tokens", 0)
        assert ours["cached_tokens"] == logged.get("cached_tokens", 0)
        assert ours["errored"] == logged.get("errored_attempts", 0)
    (tmp_path / "runs.csv").write_bytes(export_csv(table))
    again = read_runs(RunSource(path="runs.csv"), tmp_path)
    assert figures(again) == figures(table)
    assert again.labels("task").names == table.labels("task").names


@pytest.mark.parametrize("entry", [e for e in MANIFEST if not e["systems"]], ids=lambda entry: entry["path"])
def test_a_file_of_totals_points_to_the_samples(entry):
    with pytest.raises(WorksheetError, match="samples_"):
        read_runs(RunSource(path=entry["path"]), REAL)


def test_grading_by_the_same_model_is_set_apart():
    table = read_runs(RunSource(path="inspect/theory-of-mind_model_graded.eval"), REAL)
    assert np.sum(table.numbers("input_tokens")[table.rows_labelled("stage", "grade")]) == 64492 - 11102
