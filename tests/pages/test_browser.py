"""The task table: its rows, and how it behaves in a real browser."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.pages.browser import PHONE, needs_browser
from tests.pages.made_up import make_result, make_sheet, names
from worksheet.pages.writing import render_page
from worksheet.present.task_rows import MAX_TASKS, task_table


def task_rows(tasks, first, second):
    delivered = np.concatenate([first, second]).astype(float)
    frame = pd.DataFrame(
        {"task": [*tasks, *tasks], "arm": np.repeat(names(2), len(tasks)), "delivered": delivered}
        | {"failed": 1 - delivered, "oracle": delivered, "over_limit": 0.0, "abstained": 0.0}
        | {"unused_passes": 0.0, "charge": np.nan}
    )
    return pa.Table.from_pandas(frame)


@pytest.fixture
def page(tmp_path):
    tasks = task_rows(["t10", "t2", "t1", "<b>t3"], [1, 0.5, 0, 0], [0.25, 0.5, 1, 0])
    path = tmp_path / "page.html"
    path.write_bytes(render_page(make_sheet(names(4)), make_result(names(4)), form="html", tasks=tasks))
    return path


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
def test_the_task_table_sorts_and_filters_on_a_phone(page, window):
    def shown():
        return window.seen("#tasks tbody th")

    window.open(page, PHONE)
    assert not window.scrolls_sideways()
    assert shown() == ["t1", "t10", "t2", "<b>t3"]
    window.click("#tasks thead th:nth-child(1) button")
    assert shown() == ["<b>t3", "t1", "t2", "t10"]
    window.click("#tasks thead th:nth-child(4) button")
    window.click("#tasks thead th:nth-child(4) button")
    assert shown() == ["t1", "t2", "t10", "<b>t3"]
    window.click("#tasks [type=checkbox]")
    assert shown() == ["t1", "t10"]
    window.value("document.querySelector('#tasks [type=search]').focus()")
    window.call("Input.insertText", text="T10")
    assert shown() == ["t10"]


@needs_browser
def test_a_browser_prints_one_page_without_the_task_table(page, window):
    window.open(page, PHONE)
    (printed,) = window.printed()
    assert "Budget owner" in printed
    assert "Task by task" not in printed
