"""Trace files that real libraries and services wrote, against answers worked out apart from these readers."""

import json
import shlex

import numpy as np
import pytest

from tests.cli.running import run_json
from tests.runs.reading import read
from tests.runs.test_real_files import REAL
from worksheet.findings import WorksheetError

MANIFEST = REAL / "manifest-traces.json"
FILES = json.loads(MANIFEST.read_text())["files"] if MANIFEST.is_file() else []
TRACES = [entry for entry in FILES if entry["path"].startswith("traces/") and not entry.get("companion")]
pytestmark = pytest.mark.skipif(not TRACES, reason="the trace files are not on this machine")

APP = {"columns": {"task": "app.task_id", "system": "app.variant"}, "grading_when": {"span": "judge"}}
# For files with no verdict, of which only the usage is compared.
UNGRADED = {"columns": {"task": "trace_id"}, "pass_when": {"status": "ok"}}
KEYS = {
    "batch/": {"pass_when": {"status": "ok"}},
    "braintrust/server": UNGRADED,
    "langfuse/server": UNGRADED,
    "otlp/": APP,
    "litellm/": {
        "columns": {"task": "metadata.task", "attempt": "metadata.attempt"},
        "grading_when": {"model_group": "judge"},
    },
    "deepeval/judge-errored": {"scorer": "Exact Match"},
}
COLUMNS = {
    "input": "input_tokens",
    "cached": "cached_tokens",
    "cache_write": "cache_write_tokens",
    "output": "output_tokens",
    "reasoning": "reasoning_tokens",
    "cost": "cost",
    "seconds": "seconds",
}
BLOCKED = {
    "traces/pydantic-evals/traced-claude-sonnet-4-5.json": {"double-counted"},
    "traces/langfuse/server-trace-microsoft-agent-2025-12-17.json": {"partial-log"},
    "traces/langfuse/server-trace-pydantic-ai-tools-2025-12-04.json": {"unaccounted"},
}


def source_of(entry, folder):
    """The keys under `runs:` that read this file."""
    keys = next((keys for start, keys in KEYS.items() if entry["path"].startswith(f"traces/{start}")), {})
    paths = [REAL / path for path in (entry["path"], *entry.get("goes_with", []))]
    if entry["format"] != "litellm-spend-logs":
        return {"path": list(map(str, paths))} | keys
    # The verdicts are those of both logs, so each is joined to its own part of them.
    log, verdicts = (path.read_text() for path in paths)
    header, *rows = (row.split(",") for row in verdicts.splitlines())
    own = [header, *(row for row in rows if row[0] in log)]
    (folder / "verdicts.csv").write_text("".join(f"{row[0]},{row[-1]}\n" for row in own))
    return {"path": str(paths[0]), "join": {"path": str(folder / "verdicts.csv"), "by": "request_id"}} | keys


def figures(table, rows):
    candidates = rows & table.rows_labelled("stage", "generate")
    grading = rows & table.rows_labelled("stage", "grade")
    found = {
        "tasks": len(set(table.labels("task").codes[candidates])),
        "attempts": candidates.sum(),
        "errors": (candidates & ~table.rows_labelled("status", "ok")).sum(),
        "passes": table.numbers("passed")[candidates].sum(),
        "pass_rate": table.numbers("passed")[candidates].mean(),
    }
    for name, column in COLUMNS.items():
        total = np.nansum if name in ("reasoning", "seconds") else np.sum
        found[name] = total(table.numbers(column)[rows & ~grading])
        found[f"grade_{name}"] = total(table.numbers(column)[grading])
    return found


@pytest.mark.parametrize("entry", TRACES, ids=lambda entry: entry["path"])
def test_each_file_gives_its_answers(entry, tmp_path):
    table = read(REAL, **source_of(entry, tmp_path))
    for system, answers in entry["answers"].items():
        rows = (
            table.rows_labelled("system", system) if len(entry["answers"]) > 1 else np.ones(len(table), bool)
        )
        ours = figures(table, rows)
        if "judge-errored" in entry["path"]:
            answers = answers | entry["really"][system] | {"pass_rate": 5 / 6}
        known = {name: value for name, value in answers.items() if value is not None}
        # LiteLLM's answers add up twelve durations that were each cut to whole milliseconds.
        within = 0.012 if "litellm" in entry["path"] else 0.004
        assert ours["seconds"] == pytest.approx(known.pop("seconds", ours["seconds"]), abs=within)
        assert {name: ours[name] for name in known} == pytest.approx(known, rel=1e-5)
        for name in ("input", "output", "cost"):
            assert answers[name] is not None or np.isnan(ours[name]), f"{name} is not in the file"
    for name, value in entry.get("scores", {}).items():
        assert table.numbers(f"score.{name}")[0] == value
    assert {found.code for found in table.findings} == BLOCKED.get(entry["path"], set())


@pytest.mark.parametrize("entry", [e for e in TRACES if "errored" not in e["path"]], ids=lambda e: e["path"])
def test_the_command_prints_the_same_answers(entry, tmp_path):
    source = source_of(entry, tmp_path)
    arms = run_json(f"compute --source {shlex.quote(json.dumps(source))}")["arms"]
    for system, answers in entry["answers"].items():
        own = [arm for name, arm in arms.items() if len(entry["answers"]) == 1 or name.startswith(system)]
        # Only a pool of all a task's attempts is charged as logged, since one attempt finds no warm cache.
        single, pool = own[0], own[-1]
        if "passes" in answers:
            assert single["delivered"]["value"] == pytest.approx(answers["passes"] / answers["attempts"])
        if answers["cost"] is None:
            assert pool["charge_per_task"] is None
        else:
            assert pool["charge_per_task"] * pool["tasks"] == pytest.approx(answers["cost"], rel=1e-5)


def test_a_judge_that_broke_fails_no_answer():
    table = read(REAL, "traces/deepeval/judge-errored-claude-sonnet-4-5.json")
    passed = table.numbers("passed")[table.rows_labelled("stage", "generate")]
    assert (np.isnan(passed).sum(), np.nansum(passed)) == (5, 0)
    assert [found.code for found in table.findings] == ["partial-log"]


def test_scores_that_disagree_are_not_chosen_between():
    with pytest.raises(WorksheetError, match="scorer: correctness"):
        read(REAL, "traces/langfuse/server-trace-claude-agent-2025-12-22.json")


def test_a_failed_call_keeps_its_place_when_the_join_names_systems_and_attempts():
    join = {"path": "traces/litellm/verdicts.csv", "by": "request_id"}
    table = read(REAL, "traces/litellm/spend-logs-*", join=join, grading_when={"model_group": "judge"})
    small = figures(table, table.rows_labelled("system", "small"))
    assert (small["attempts"], small["passes"], small["cost"]) == (12, 7, pytest.approx(0.0064841))
    assert table.numbers("attempt")[table.rows_labelled("status", "error")].tolist() == [1]
