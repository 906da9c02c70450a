"""The keys of `runs` on the command line, and what `init --from` makes of them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import worksheet
from tests.cli.running import COMMAND, run, run_json
from worksheet.cli.reading_flags import as_flags, reading_options
from worksheet.schema.flow_yaml import flow_yaml
from worksheet.schema.loading import seen_from
from worksheet.schema.located_yaml import read_yaml
from worksheet.schema.source import RunSource

AWKWARD = st.text("a1 =<>[]{}:,#'\"~-é\n\x1b", min_size=1, max_size=5).filter(
    lambda text: text == text.strip() and text != "<<"
)


def keys_of(words):
    gathered = []
    command = click.command("any")(reading_options(lambda reading: gathered.append(reading)))
    done = CliRunner().invoke(command, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return gathered[0]


def test_every_key_has_a_flag():
    keys = dict.fromkeys(set(RunSource.model_fields) - {"path"}, "x")
    keys |= {key: {"a": "b"} for key, field in RunSource.model_fields.items() if field.default == {}}
    assert keys_of(as_flags(keys)).keys() == keys.keys()


def test_flags_as_people_type_them():
    words = ["--pass-when", "words <= 300", "--pass-when", "words>0", "--pass-when", "Result=[Pass, OK]"]
    words += ["--column", "task=Ticket #", "--join", "g.csv", "--join", "{path: h.csv, by: id}"]
    assert keys_of(words) == {
        "columns": {"task": "Ticket #"},
        "pass_when": {"words": {"up_to": "300", "above": "0"}, "Result": ["Pass", "OK"]},
        "join": ["g.csv", {"path": "h.csv", "by": "id"}],
    }


@settings(derandomize=True, deadline=None, max_examples=80)
@given(AWKWARD, AWKWARD | st.lists(AWKWARD, min_size=2, max_size=3))
def test_any_name_survives_as_a_flag_and_as_yaml(name, value):
    keys = {"where": {name: value}}
    assert keys_of(as_flags(keys)) == keys
    assert "\n" not in flow_yaml(keys) and read_yaml(flow_yaml(keys), None).data == keys


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--column task=a --column Task=b", "more than once"),
        ("--pass-at 1 --pass-at 2", "more than once"),
        ("--column task", "OURS=THEIRS"),
        ("--where 'a=[1, 2'", "bracket"),
    ],
)
def test_a_flag_that_would_be_lost_is_refused(flags, words):
    assert words in run(f"compute runs.csv {flags}", 2).stderr


def test_the_hint_after_a_quick_look_keeps_the_flags_and_works():
    Path("runs.csv").write_text("item,mark,part\na,4,test\nb,2,test\nc,5,train\n")
    done = run("compute runs.csv --column task=item --column passed=mark --pass-at 3 --where part=test")
    assert "Read 2 rows from runs.csv (csv)." in done.stderr
    run(done.stderr.rpartition("page: worksheet ")[2])
    assert run_json("compute worksheet.yaml")["arms"]["runs"]["delivered"]["value"] == 0.5


def test_retries_are_read_in_order_with_a_word():
    rows = [f"{task},{int(step == task % 3)}" for task in range(60) for step in range(task % 3 + 1)]
    Path("runs.csv").write_text("\n".join(["task,passed", *rows]))
    assert "read in order" in run("compute runs.csv").stderr
    run("init --from runs.csv")
    assert "read in order" in Path("worksheet.yaml").read_text()
    assert run_json("compute worksheet.yaml")["arms"]["runs"]["delivered"]["value"] == pytest.approx(1 / 3)
    assert "early-stopping" in run("compute runs.csv --sampling independent", 1).stderr


def test_batch_results_get_the_batch_discount():
    rows = [f"1,{tier},gpt-4o,{tier},1,1000000,0" for tier in ("default", "batch", "priority")]
    Path("runs.csv").write_text(
        "\n".join(["task,system,model,service_tier,passed,input_tokens,output_tokens", *rows])
    )
    run("init --from runs.csv --list-prices")
    usual, batch, priority = (arm["charge"] for arm in run_json("compute worksheet.yaml")["arms"].values())
    assert (batch, priority) == (usual / 2, None)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    run("init ~/w.yaml --example cb-208")
    run("import ~/candidates.csv -o ~/out.csv")
    run("compute ~/w.yaml --tasks=~/tasks.csv")
    assert [path.name for path in Path().iterdir()] == ["home"]
    assert worksheet.load("~/w.yaml").stated.arms


def test_a_path_on_another_drive_is_written_in_full(monkeypatch):
    def other_drive(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", other_drive)
    assert seen_from(Path("out"), Path("runs.csv")) == Path("runs.csv").absolute().as_posix()


def test_half_a_character_in_a_worksheet_is_refused_and_a_whole_one_is_read():
    Path("w.yaml").write_text('arms: {a: {}}\ntitle: "\\ud83d"\n')
    assert run_json("compute w.yaml", 1)["findings"][0]["line"] == 2
    Path("w.yaml").write_text('arms: {a: {}}\ntitle: "\\ud83d\\ude00"\n')
    assert worksheet.load("w.yaml").stated.title == "\N{GRINNING FACE}"


def test_ctrl_c_during_start_up_gives_no_traceback():
    script = (
        "import sys, worksheet.cli\n"
        "class Interrupting:\n"
        "    def find_spec(self, *names): raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Interrupting())\n"
        "worksheet.cli.run()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Aborted!\n")


def test_ctrl_c_that_a_library_turns_into_its_own_error_gives_no_traceback():
    script = (
        "import signal, sys, worksheet.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "class Interrupted:\n"
        "    def find_spec(self, *names):\n"
        "        try: signal.raise_signal(signal.SIGINT)\n"
        "        except KeyboardInterrupt: raise RuntimeError('Error building a serializer')\n"
        "sys.meta_path.insert(0, Interrupted())\n"
        "worksheet.cli.run()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Aborted!\n")


TWO_VERDICTS = "task,success,correct,part\na,1,0,test\nb,1,1,test\nc,0,0,train\n"


def test_a_doubt_ends_in_commands_that_keep_the_flags_and_work():
    Path("my runs.csv").write_text(TWO_VERDICTS)
    printed = run("compute 'my runs.csv' --where part=test --json", 1).stderr
    commands = [line.removeprefix("  worksheet ") for line in printed.splitlines() if line.startswith("  ")]
    assert printed.rstrip().endswith(commands[-1])
    rates = {json.loads(run(command).stdout)["arms"]["my runs"]["delivered"]["value"] for command in commands}
    assert rates == {0.5, 1}


def test_a_worksheet_is_given_no_flags():
    Path("runs.csv").write_text(TWO_VERDICTS)
    Path("w.yaml").write_text("runs: runs.csv\narms: {a: {}}")
    assert "--column" not in run("compute w.yaml", 1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_init_from_asks_in_a_terminal_and_writes_the_answer():
    Path("runs.csv").write_text(TWO_VERDICTS)
    ours, theirs = os.openpty()
    os.write(ours, b"2\n")
    subprocess.run(
        [*COMMAND, "init", "--from", "runs.csv"], stdin=theirs, stderr=theirs, check=True, timeout=60
    )
    chosen = worksheet.load("worksheet.yaml").stated.runs.columns["passed"]
    asked = os.read(ours, 10_000).decode()
    assert f"2. --column passed={chosen}" in asked
    assert run_json("compute runs.csv", 1)["findings"][0]["remedy"] in asked


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        (
            {
                "a.csv": "id,model_name,is_correct,latency_ms,Cost (EUR)\n1,x,1,20,1\n1,y,0,40,2\n2,x,0,9,1\n2,y,0,9,1"
            },
            "",
        ),
        ({"a.csv": "question,base_correct,tuned_correct,base_cost,tuned_cost\nq,1,1,1,2\nr,0,1,1,2"}, ""),
        ({"a.csv": "id,correct\n1,1\n2,0", "b.csv": "question,success\n1,1\n2,1"}, ""),
        ({"a.csv": "id,correct\n1,1\n2,0", "b.csv": "id,correct\n1,1\n2,1"}, ""),
        ({"a.json": '{"t1": {"pass": true, "costUsd": 1}, "t2": {"pass": false, "costUsd": 2}}'}, ""),
        (
            {"a.csv": "task,cost\n1,1\n1,2\n2,4", "side/g.csv": "task,passed\n1,1\n2,0"},
            "--rows calls --join side/g.csv",
        ),
        (
            {"a.csv": "task,n,Result\n1,3,Pass\n2,9,Pass"},
            "--pass-when Result=Pass --pass-when 'n<=5' --fill cost=1",
        ),
    ],
)
def test_init_from_writes_the_reading_that_the_quick_look_used(files, flags):
    Path("side").mkdir()
    for name, text in files.items():
        Path(name).write_text(text)
    words = " ".join([*(name for name in files if "/" not in name), flags])
    run(f"init out/w.yaml --from {words}")
    assert run_json("compute out/w.yaml")["arms"] == run_json(f"compute {words}")["arms"]
    written = Path("out/w.yaml").read_text()
    assert "columns:" in written or flags or "a.json" in files


def test_a_column_of_outcomes_is_offered_for_a_price_per_resolution():
    outcomes = ["Resolved", "Not resolved", "Assumed resolution", "Escalated"]
    rows = [f"{task},{system},{task % 2},{outcomes[task % 4]}" for task in range(40) for system in "ab"]
    Path("pilot.csv").write_text("\n".join(["task,system,passed,Bot status", *rows]))
    run("init --quotes --from pilot.csv")
    where = "where: {bot_status: [Resolved, Assumed resolution]}"
    assert f"- {{each: resolution, price: 0.99, {where}}}" in Path("worksheet.yaml").read_text()

    sheet = (
        "runs: pilot.csv\narms: {a: {system: a, offer: a}, b: {system: b, offer: b}}\n"
        "offers: {a: {lines: [{each: resolution, price: 1}]}, b: {lines: [{each: task, price: 9}]}}\n"
        "budget: {failure_cost: 1}\ndecision: {choice: a}"
    )
    Path("worksheet.yaml").write_text(sheet)
    said = run("validate", 1).output
    assert where in said
    assert "unsupported-choice" not in said  # `b` leads only while the charge of `a` is unknown

    Path("worksheet.yaml").write_text(sheet.replace("price: 1", f"price: 1, {where}"))
    assert run_json("compute worksheet.yaml")["arms"]["a"]["charge_per_pass"]["value"] == 1
