"""The keys of `runs` on the command line, and what `init --from` makes of them."""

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
from tests.cli.running import run, run_json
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
