"""A long file gives the same rows, lines and errors whichever process reads each part of it."""

import gzip
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import pytest

from tests.benchmarks import traces as benchmark
from tests.runs.reading import numbers, read, refusal, save, table_of
from tests.runs.traces.made_up_traces import chat, export, root, span
from worksheet.runs import export_csv
from worksheet.runs.traces import parts, stream, workers


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(stream, "_PART_BYTES", 4_000)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)


@pytest.fixture
def patient(monkeypatch):
    """Wait for the workers to read every part but the first few. The list holds the parts that they gave."""
    given = []

    @contextmanager
    def working_ahead(work, all_parts):
        with workers.working_ahead(work, all_parts) as fetch:

            def wait_for(part):
                if part in all_parts[:2]:
                    return None
                for _ in range(12_000):
                    if outcome := fetch(part):
                        given.append(part)
                        return outcome
                    time.sleep(0.01)
                pytest.fail("No worker read this part.")

            yield wait_for

    monkeypatch.setattr(parts, "working_ahead", working_ahead)
    return given


def scattered(traces=60):
    """Roots far from their calls, so that one process hashes a span's id and another its child's parent."""
    calls = [export(span(str(n), "call", "root", chat(n + 1, 1))) for n in range(traces)]
    return calls + [export(root(str(n), n % 3 == 0)) for n in range(traces)]


def seen(table):
    return export_csv(table), [table.place(row) for row in range(len(table))], table.findings


@pytest.mark.parametrize("name", ["otlp", "langfuse", "mlflow", "litellm"])
def test_workers_give_what_one_reading_of_the_whole_gives(name, tmp_path, request):
    make, keys = benchmark.MAKERS[name]
    records = scattered() if name == "otlp" else make(30)
    keys = {} if name == "otlp" else keys
    content = "\ufeff" + "\r\n\n".join(map(json.dumps, records)) + "\n" * 9_000
    whole = table_of(tmp_path, content, "traces.jsonl", **keys)
    request.getfixturevalue("small_parts")
    given = request.getfixturevalue("patient")
    assert seen(read(tmp_path, "traces.jsonl", **keys)) == seen(whole)
    assert len(given) > 5


def test_a_fault_has_its_line_and_a_worker_prints_nothing(tmp_path, small_parts, capfd):
    exports = scattered()
    exports[100] = export(root("x") | {"attributes": [{"key": 7}]})
    exports[101] = {"resourceSpans": 1}
    found = refusal(tmp_path, exports, "spans.jsonl")
    assert found.line == 101
    assert "`$.resourceSpans[0].scopeSpans[0].spans[0].attributes[0].key`" in found.message
    assert capfd.readouterr() == ("", "")


def test_limits_on_labels_hold_for_the_whole_file(tmp_path, small_parts, patient):
    exports = []
    for n in range(40):
        labels = {f"app.n{n}_{k}": "x" for k in range(10)} | {"app.team": "billing"}
        labels["app.contact"] = "x@example.com" if n == 10 else "none"
        exports.append(export(root(str(n), values=labels)))
    table = table_of(tmp_path, exports, "spans.jsonl")
    assert table.has("app.n18_0") and not table.has("app.n20_0") and not table.has("app.contact")
    assert (table.labels("app.team").codes == 0).all()


@pytest.mark.parametrize("save_as", [gzip.compress, lambda lines: b"[%b]" % lines.replace(b"\n", b",\n")])
def test_a_packed_file_or_a_list_is_not_divided(save_as, tmp_path, small_parts):
    content = save_as("\n".join(map(json.dumps, scattered(600))).encode())
    assert len(content) > 8_000
    assert sum(numbers(table_of(tmp_path, content, "spans.json"), "passed")) == 200


def test_the_file_is_read_where_no_worker_can_start(tmp_path, small_parts, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert sum(numbers(table_of(tmp_path, scattered(), "spans.jsonl"), "passed")) == 20


def test_an_interrupt_leaves_no_worker_and_no_file(tmp_path, small_parts, monkeypatch):
    started, start = [], subprocess.Popen

    def noted(*words, **keys):
        started.append(start(*words, **keys))
        return started[-1]

    def interrupt(*_):
        raise KeyboardInterrupt

    name = save(tmp_path / "runs", "spans.jsonl", scattered())
    monkeypatch.setattr(subprocess, "Popen", noted)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(parts, "record", interrupt)
    with pytest.raises(KeyboardInterrupt):
        read(tmp_path / "runs", name)
    assert [process.poll() is not None for process in started] == [True, True]
    assert list(tmp_path.iterdir()) == [tmp_path / "runs"]


KILLED_WHILE_READING = """
import os, signal, sys, time
from worksheet.runs.traces.workers import working_ahead

os.cpu_count = lambda: 2
with working_ahead(len, [range(n, n + 1) for n in range(5)]) as fetch:
    while not fetch(range(4, 5)):
        time.sleep(0.01)
    os.killpg(0, getattr(signal, sys.argv[1]))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_reader_that_is_killed_leaves_no_file(name, tmp_path):
    command, environment = [sys.executable, "-c", KILLED_WHILE_READING, name], {"TMPDIR": str(tmp_path)}
    done = subprocess.run(command, env=os.environ | environment, start_new_session=True, timeout=120)
    assert done.returncode == -getattr(signal, name)
    for _ in range(6_000):
        if not any(tmp_path.iterdir()):
            return
        time.sleep(0.01)
    pytest.fail("The worker's folder is still there.")
