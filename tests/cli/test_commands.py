import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import worksheet
from tests.cli.running import COMMAND, run, run_json
from tests.making import EXAMPLES, ROOT

REAL = ROOT.parent / "shared" / "real"
MANIFEST = json.loads((REAL / "manifest.json").read_text()) if REAL.exists() else []


@pytest.mark.parametrize("name", [path.parent.name for path in EXAMPLES.glob("*/worksheet.yaml")])
def test_each_example_is_ready_to_sign_and_says_that_it_is_made_up(name):
    run(f"init new/w.yaml --example {name}")
    assert run("validate new/w.yaml").stdout == "Ready to sign.\n"
    assert "made up" in Path("new/w.yaml").read_text()
    assert name in " ".join(run("init --help").stdout.split()).replace("- ", "-")


def test_init_never_overwrites():
    Path("worksheet.yaml").write_text("mine")
    Path("candidates.csv").write_text("mine too")
    assert "never overwritten" in run("init", 1).stderr
    run("init other.yaml --example cb-208", 1)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "worksheet.yaml": "mine",
        "candidates.csv": "mine too",
    }


def test_a_blank_worksheet_can_be_planned_at_once_but_not_computed():
    run("init")
    assert run_json("plan worksheet.yaml")["tasks_needed"] > 1000
    assert run_json("compute worksheet.yaml", 1)["findings"][0]["code"] == "unreadable"


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_init_asks_in_a_terminal_and_asks_again_after_a_bad_answer():
    ours, theirs = os.openpty()
    os.write(ours, b"1\nWhich: one or eight?\n\n\n8\n70\n70%\n85%\n$0.01\n4\n")
    subprocess.run([*COMMAND, "init"], stdin=theirs, stderr=theirs, check=True, timeout=60)
    assert b"is not a rate" in os.read(ours, 10_000)
    plan = worksheet.plan("worksheet.yaml")
    assert (plan.sheet.stated.title, plan.arms["best-of-8"].charge_per_task) == ("Which: one or eight?", 0.08)


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_init_starts_a_comparison_of_quotes():
    ours, theirs = os.openpty()
    os.write(ours, b"2\n\n\n\n1000\n24\n4\n")
    subprocess.run([*COMMAND, "init"], stdin=theirs, stderr=theirs, check=True, timeout=60)
    bills = [arm["term"]["bill"]["value"] for arm in run_json("compare worksheet.yaml")["arms"].values()]
    assert bills == pytest.approx([24 * (800 * 0.99 + 5 * 29), 5000 + 36000 * (1 + 1.05)])
    run("init plain.yaml --quotes")
    assert {arm["basis"] for arm in run_json("compare plain.yaml")["arms"].values()} == {"claimed"}


def test_init_gives_each_vendor_of_a_pilot_an_offer_with_no_made_up_price():
    Path("pilot.csv").write_text("task,vendor,passed\na,Finch,1\nb,Finch,0\na,Deca,1\nb,Deca,1\n")
    run("init --quotes --from pilot.csv")
    assert [arm["charge"] for arm in run_json("compute worksheet.yaml")["arms"].values()] == [None, None]
    sheet = Path("worksheet.yaml")
    sheet.write_text(sheet.read_text().replace("lines:\n", "lines:\n      - {each: task, price: 3}\n"))
    assert [arm["charge"] for arm in run_json("compute worksheet.yaml")["arms"].values()] == [6, 6]


def test_init_from_takes_many_files_and_writes_paths_from_the_worksheet():
    for name, passed in (("a: x.csv", 1), ("b.csv", 0)):
        Path(name).write_text(f"question,passed,cost\nq,{passed},€2\n")
    run("init --from 'a: x.csv' b.csv out/w.yaml --column task=question")
    result = run_json("compute out/w.yaml")
    assert (
        {name: arm["delivered"]["value"] for name, arm in result["arms"].items()},
        result["currency"],
    ) == ({"a: x": 1, "b": 0}, "EUR")


def test_init_from_leaves_out_a_system_that_ran_other_tasks():
    Path("runs.csv").write_text("task,system,passed\n1,x,1\n2,x,0\n3,y,1\n")
    run("init --from runs.csv")
    assert list(run_json("compute worksheet.yaml")["arms"]) == ["x"]
    assert "# y: {n: 1, system: y}" in Path("worksheet.yaml").read_text()


def test_init_from_can_add_list_prices():
    Path("runs.csv").write_text(
        "task,system,passed,input_tokens,output_tokens\n1,openai/gpt-4o,1,1000000,0\n1,home-made,1,5,5\n"
    )
    run("init --from runs.csv --list-prices")
    listed = run_json("prices openai/gpt-4o")["offer"]["tokens"][0]["input"]
    assert [arm["charge"] for arm in run_json("compute worksheet.yaml")["arms"].values()] == [listed, None]


def test_list_prices_give_each_model_of_a_system_its_own():
    models = ["openai:gpt-4o", "gpt-4o-mini"]
    Path("runs.csv").write_text(
        "task,attempt,passed,stage,model,input_tokens,output_tokens\n"
        f"1,1,1,generate,{models[0]},1000000,0\n1,1,,call,{models[1]},2000000,0\n"
    )
    run("init --from runs.csv --list-prices")
    large, small = (run_json(f"prices {model}")["offer"]["tokens"][0]["input"] for model in models)
    assert run_json("compute worksheet.yaml")["arms"]["runs"]["charge"] == pytest.approx(large + 2 * small)


@pytest.mark.parametrize(
    "entry", [entry for entry in MANIFEST if entry["systems"]], ids=lambda entry: entry["path"]
)
def test_public_files_give_their_answers_through_the_quick_look_and_init_from(entry):
    run(f"init --from {REAL / entry['path']}")
    for source in (REAL / entry["path"], "worksheet.yaml"):
        arms = run_json(f"compute {source}")["arms"]
        whole = [arm for name, arm in arms.items() if not any(other.startswith(f"{name}@") for other in arms)]
        got = sorted(
            (arm["pass_at_1"]["value"], arm["oracle"]["value"], arm["tasks"], arm["attempts"], arm["charge"])
            for arm in whole
        )
        for ours, system in zip(
            got, sorted(entry["systems"], key=lambda system: system["pass_at_1"]), strict=True
        ):
            assert ours[:4] == pytest.approx(
                [system[key] for key in ("pass_at_1", "oracle", "tasks", "attempts")], abs=1e-6
            )
        assert sum(each[4] or 0 for each in got) == pytest.approx(
            sum(system.get("cost", 0) for system in entry["systems"])
        )


def test_results_go_to_stdout_and_messages_to_stderr():
    run("init --example cb-208")
    done = run("compute worksheet.yaml --tasks tasks.csv")
    assert "$2.00 (1.30–4.20)" in done.stdout and "few-tasks" not in done.stdout
    assert done.stderr.startswith("worksheet.yaml:13: warning:")
    assert pd.read_csv("tasks.csv").groupby("arm")["delivered"].sum().to_dict() == {
        "first-only": 4,
        "selector-s": 5,
        "perfect-picker": 0,
    }


def test_a_blocker_fails_only_validate():
    run(f"init --from {EXAMPLES / 'cb-208' / 'candidates.csv'}")
    assert [
        found["code"]
        for found in run_json("validate worksheet.yaml", 1)["findings"]
        if found["level"] == "blocker"
    ] == ["incomplete"]
    assert "a draft" in run("render worksheet.yaml -o page.md").stderr


@pytest.mark.parametrize(
    "words",
    [
        "compute",
        "compute w.yaml runs.csv",
        "compare w.yaml --volume many",
        "init --example none",
        "frobnicate",
    ],
)
def test_wrong_usage_exits_with_2(words):
    Path("w.yaml").write_text("arms: {a: {}}")
    assert "Usage:" in run(words, 2).stderr


def test_compare_prints_a_bill_that_adds_up():
    text = run(f"compare {EXAMPLES / 'vendors' / 'worksheet.yaml'}").stdout
    bills = [block for block in text.split("\n\n") if "’s bill over 24 months" in block]
    assert len(bills) == 4
    for bill in bills:
        *items, total = (
            float(line.split()[-1].replace("$", "").replace(",", "").replace("−", "-"))
            for line in bill.splitlines()[2:]
        )
        assert sum(items) == pytest.approx(total, abs=1e-9)


def test_import_gives_the_same_figures():
    run(f"import {EXAMPLES / 'cb-208' / 'candidates.csv'} -o candidates.csv")
    assert (
        run_json("compute candidates.csv")["arms"]
        == run_json(f"compute {EXAMPLES / 'cb-208' / 'candidates.csv'}")["arms"]
    )


@pytest.mark.parametrize("words", ["--help", "init", "compute misspelt.yaml", "schema"])
def test_quick_commands_do_not_load_pandas(words):
    Path("misspelt.yaml").write_text("armz: {}")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "worksheet", *words.split()],
        capture_output=True,
        text=True,
    )
    assert " click\n" in done.stderr and " pandas\n" not in done.stderr


def test_a_plain_compute_loads_only_what_it_uses():
    command = [sys.executable, "-X", "importtime", "-m", "worksheet", "compute"]
    example = EXAMPLES / "support-replies" / "worksheet.yaml"
    printed = subprocess.run([*command, example], capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    unused = {"numpy.ma.core", "pandas.core", "scipy", "jinja2", "multiprocessing", "worksheet.schema.views"}
    assert "pyarrow" in loaded and not loaded & unused


def test_shell_completion():
    completing = {"_WORKSHEET_COMPLETE": "bash_complete", "COMP_WORDS": "worksheet sw", "COMP_CWORD": "1"}
    assert (
        subprocess.run(COMMAND, env=os.environ | completing, capture_output=True, text=True).stdout
        == "plain,sweep\n"
    )


def test_pages_from_a_pilot_or_another_volume_verify():
    run("init vendors/w.yaml --example vendors")
    Path("vendors/pilots.csv").rename("pilot.csv")
    assert run_json("plan vendors/w.yaml --pilot pilot.csv -o plan.html")["pilot"]
    assert "--pilot" in run("verify plan.html vendors/w.yaml", 1).output
    run("verify plan.html vendors/w.yaml --pilot pilot.csv")
    Path("pilot.csv").rename("vendors/pilots.csv")
    assert run_json("compare vendors/w.yaml --volume 50,000 -o offers.html")["volume"] == 50_000
    run("verify offers.html vendors/w.yaml")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("rows", "shown"), [(50, False), (6000, True)])
def test_only_a_long_read_gets_a_progress_bar(rows, shown):
    pd.DataFrame({"task": range(rows), "passed": 1, "note": "x" * 1000}).to_csv("runs.csv", index=False)
    ours, theirs = os.openpty()
    command = [*COMMAND, "import", "runs.csv", "-o", "out.csv"]
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True, timeout=60)
    assert (b"Reading" in os.read(ours, 10_000)) == shown
