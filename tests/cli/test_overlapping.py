"""What the command does on a second core must change nothing but the time."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import worksheet
from tests.cli.running import COMMAND, process, run

STARTED_BY = (
    "import multiprocessing, sys; multiprocessing.set_start_method(sys.argv.pop(1));"
    "from worksheet.cli import run; run()"
)


@pytest.fixture(autouse=True)
def example(empty_folder):
    run("init --example support-replies")


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_the_page_is_the_same_as_from_python(method):
    if os.name == "nt" and method != "spawn":
        pytest.skip("Windows only spawns")
    worksheet.render("worksheet.yaml", "from-python.pdf")
    subprocess.run([sys.executable, "-c", STARTED_BY, method, "render"], check=True, timeout=120)
    assert Path("worksheet.pdf").read_bytes() == Path("from-python.pdf").read_bytes()


def test_an_error_of_the_typesetter_is_a_finding():
    sheet = Path("worksheet.yaml")
    sheet.write_text(re.sub("title: .*", "title: A \U0010fffd", sheet.read_text("utf-8"), count=1), "utf-8")
    done = process("render")
    assert done.returncode == 1 and "[pdf-unavailable]" in done.stderr and "U+10FFFD" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe and process groups")
@pytest.mark.parametrize(("send", "number"), [("killpg", "SIGINT"), ("kill", "SIGKILL")])
def test_a_stopped_command_leaves_no_process_and_no_traceback(send, number):
    os.mkfifo("slow.yaml")
    command = subprocess.Popen(
        [*COMMAND, "render", "slow.yaml"], stderr=subprocess.PIPE, start_new_session=True
    )
    with Path("slow.yaml").open("w"):  # opens once the command reads it, with the second process under way
        getattr(os, send)(command.pid, getattr(signal, number))
        _, printed = command.communicate(timeout=120)  # ends when every process has let go of the stream
    assert printed.strip() in (b"Aborted!", b"")


def test_a_large_table_gives_the_same_result_as_from_python():
    """It is large enough for the heap to be grown, and for modules to be imported on a thread."""
    rows = (f"a-made-up-task-{row // 2},{row % 2 + 1},{int(row % 5 < 3)},0.25\n" for row in range(200_000))
    Path("large.csv").write_text("task,attempt,passed,cost\n" + "".join(rows))
    Path("large.yaml").write_text("runs: large.csv\narms: {a: {n: 1}}")
    printed = json.loads(process("compute large.yaml --json", stdout=subprocess.PIPE).stdout)
    assert printed == worksheet.evaluate("large.yaml").model_dump(mode="json")
    assert printed["arms"]["a"]["charge_per_pass"]["value"] == pytest.approx(0.25 / 0.6)


WITH_LIMITED_MEMORY = """
import resource, threading, worksheet.cli

def refuse(thread):
    raise RuntimeError("can't start new thread")

resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36))
threading.Thread.start = refuse
worksheet.cli.run()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs `ulimit -v`")
def test_limited_memory_is_not_spent_on_threads():
    rows = (f"a-made-up-task-{row // 2},{row % 2 + 1},{int(row % 5 < 3)},0.25\n" for row in range(200_000))
    Path("large.csv").write_text("task,attempt,passed,cost\n" + "".join(rows))
    command = [sys.executable, "-c", WITH_LIMITED_MEMORY, "compute", "large.csv"]
    assert "$0.417" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
