"""The task table: its rows, and how it behaves in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pypdf import PdfReader

from tests.pages.made_up import make_result, make_sheet, names
from worksheet.pages.writing import render_page
from worksheet.present.task_rows import MAX_TASKS, task_table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

# Uses the page as a person would, in a frame as wide as a phone, and writes down what it saw.
USER = """
addEventListener("load", () => {
  const page = document.querySelector("iframe").contentDocument;
  const shown = () => [...page.querySelectorAll("#tasks tbody tr")]
    .filter((row) => row.offsetHeight).map((row) => row.cells[0].textContent);
  const [search, onlyDiffering] = page.querySelectorAll("#tasks input");
  const buttons = page.querySelectorAll("#tasks button");
  const seen = { sideways: page.documentElement.scrollWidth > 360, first: shown() };
  buttons[0].click(); seen.byName = shown();
  buttons[3].click(); buttons[3].click(); seen.byArm = shown();
  onlyDiffering.click(); seen.differing = shown();
  search.value = "T10"; search.dispatchEvent(new Event("input", { bubbles: true })); seen.searched = shown();
  document.querySelector("pre").textContent = JSON.stringify(seen);
});
"""


def task_rows(tasks, first, second):
    delivered = np.concatenate([first, second]).astype(float)
    frame = pd.DataFrame(
        {"task": [*tasks, *tasks], "arm": np.repeat(names(2), len(tasks)), "delivered": delivered}
        | {"failed": 1 - delivered, "oracle": delivered, "over_limit": 0.0, "abstained": 0.0}
        | {"unused_passes": 0.0, "charge": np.nan}
    )
    return pa.Table.from_pandas(frame)


def browse(path, *options):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [
        CHROMIUM,
        *flags.split(),
        f"--user-data-dir={path.parent / 'profile'}",
        *options,
        path.as_uri(),
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout


@pytest.fixture
def page():
    tasks = task_rows(["t10", "t2", "t1", "<b>t3"], [1, 0.5, 0, 0], [0.25, 0.5, 1, 0])
    return render_page(make_sheet(names(4)), make_result(names(4)), form="html", tasks=tasks).decode()


def test_the_cap_keeps_the_disagreements():
    second = np.ones(5000)
    second[[4999, 3000]] = 0, 0.5
    table = task_table(task_rows([f"t{at}" for at in range(5000)], np.ones(5000), second), "USD")
    assert len(table.rows) == MAX_TASKS
    assert [(row.labels[0], row.arms[1].text) for row in table.rows[:3]] == [
        ("t4999", "fail"),
        ("t3000", "50% pass"),
        ("t0", "pass"),
    ]
    assert "differ on 2 of 5,000 tasks" in table.summary


@needs_browser
def test_the_task_table_sorts_and_filters_on_a_phone(page, tmp_path):
    frame = f'<iframe width="360" srcdoc="{html.escape(page)}"></iframe><pre></pre><script>{USER}</script>'
    (tmp_path / "phone.html").write_text(f'<meta charset="utf-8">{frame}', "utf-8")
    dumped = browse(tmp_path / "phone.html", "--dump-dom")
    assert json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dumped)[1])) == {
        "sideways": False,
        "first": ["t1", "t10", "t2", "<b>t3"],
        "byName": ["<b>t3", "t1", "t2", "t10"],
        "byArm": ["t1", "t2", "t10", "<b>t3"],
        "differing": ["t1", "t10"],
        "searched": ["t10"],
    }


@needs_browser
def test_a_browser_prints_one_page_without_the_task_table(page, tmp_path):
    (tmp_path / "page.html").write_text(page, "utf-8")
    browse(tmp_path / "page.html", "--no-pdf-header-footer", f"--print-to-pdf={tmp_path / 'page.pdf'}")
    (printed,) = PdfReader(tmp_path / "page.pdf").pages
    assert ("Budget owner" in printed.extract_text(), "Task by task" in printed.extract_text()) == (
        True,
        False,
    )
