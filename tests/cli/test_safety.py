import os
import subprocess
from pathlib import Path

import pytest

from tests.cli.running import process, run, run_json
from worksheet.files import write_whole

resource = pytest.importorskip("resource")
LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)
)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param(LAUGHS, "aliases expanded", id="aliases"),
        pytest.param("arms: " + "[" * 100_000, "nested 20 deep", id="nesting"),
        pytest.param("title: " + "x" * 5_000_000, "256 kB", id="size"),
        pytest.param(
            "arms: {" + "".join(f"a{n}: {{}}, " for n in range(101)) + "}", "at most 100", id="arms"
        ),
        pytest.param("arms: {a: {n: 10001}}", "10000", id="pool"),
        pytest.param("arms: {a: {}}\nworkflow: {tasks_per_month: 5, months: 121}", "120", id="months"),
        pytest.param(f"arms: {{a: {{}}}}\nworkflow: {{tasks_per_month: {[5] * 121}}}", "120", id="volumes"),
        pytest.param(
            "arms: {a: {}}\nworkflow: {tasks_per_month: 5, growth: 100%}", "under 100%", id="growth"
        ),
        pytest.param("arms: {a: {}}\nsearch: {steps: 7}", "equal to 6", id="steps"),
        pytest.param(
            f"arms: {{a: {{}}}}\nsearch: {{signals: {list('abcdefghi')}}}", "at most 8", id="signals"
        ),
    ],
)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(text, words):
    Path("w.yaml").write_text(text)
    done = process("compute w.yaml", preexec_fn=capped)
    assert (done.returncode, words in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize(
    "words",
    [
        "compute worksheet.yaml --tasks candidates.csv",
        "compute worksheet.yaml --tasks worksheet.yaml",
        "compute candidates.csv --tasks link.md",
        "import candidates.csv -o candidates.csv",
        "render worksheet.yaml -o link.md",
        "sweep worksheet.yaml first-only -o link.md",
        "plan worksheet.yaml --table candidates.csv",
    ],
)
def test_no_command_overwrites_its_input(words):
    run("init --example cb-208")
    Path("link.md").symlink_to("candidates.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run_json(words, 1)["findings"][0]["code"] == "unwritable"
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_leaves_the_old_file():
    run("init --example cb-208")
    Path("page.html").write_text("signed")
    done = process(
        "render worksheet.yaml -o page.html --force",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, "Nothing was written" in done.stderr) == (1, True)
    assert (Path("page.html").read_text(), len(list(Path().iterdir()))) == ("signed", 3)


def test_ctrl_c_leaves_no_half_written_file(monkeypatch):
    def interrupted(path, content):
        with path.open("wb") as file:
            file.write(content[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_whole(Path("page.pdf"), b"whole")
    assert list(Path().iterdir()) == []


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    assert process("schema", stdout=writer).stderr == ""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_device_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = process("schema", stdout=full)
    assert (done.returncode, "could not be written" in done.stderr) == (1, True)


@pytest.mark.parametrize("words", ["compute runs.csv", "compute runs.csv --json", "compute w.yaml"])
def test_control_characters_do_not_reach_the_terminal(words):
    Path("runs.csv").write_text("task,system,segment,passed\na,\x1b]0;x\x07[b]\x9b2J,\u202e\x08,1\n")
    Path("w.yaml").write_text('arms: {a: {}}\n"\\e[2J\\r": 1')
    done = process(words, stdout=subprocess.PIPE)
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    assert "2J" in done.stdout + done.stderr


def test_task_rows_are_safe_in_a_spreadsheet():
    Path("runs.csv").write_text("task,passed\n=1+1,1\n")
    run("compute runs.csv --tasks tasks.csv")
    assert "'=1+1" in Path("tasks.csv").read_text()
