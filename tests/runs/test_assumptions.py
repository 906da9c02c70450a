"""Where the data cannot tell a fault from honest data, the page says what was assumed."""

import json

import pandas as pd
import pytest

import worksheet
from tests.making import codes


def page(tmp_path, runs, **keys):
    worksheet.render({"runs": keys, "arms": {"a": {}}}, tmp_path / "page.md", runs=runs, force=True)
    return (tmp_path / "page.md").read_text()


@pytest.mark.parametrize("keys", [{}, {"columns": {"passed": "result"}}])
def test_bare_numbers_under_result(tmp_path, keys):
    runs = pd.DataFrame({"task": range(40), "result": [0, 0, 0, 1] * 10})
    assert "1 is taken as a pass" in page(tmp_path, runs, **keys)
    assert "1 is taken as a pass" not in page(
        tmp_path, runs.replace({"result": {0: "fail", 1: "pass"}}), **keys
    )
    assert "1 is taken as a pass" not in page(tmp_path, runs, pass_when={"result": 0})
    assert worksheet.quick_look(runs, pass_when={"result": 0}).table()["delivered"].tolist() == [0.75]


def test_a_graded_sample(tmp_path):
    runs = pd.DataFrame({"task": range(40), "passed": [0, 1, None, None] * 10})
    assert "taken as a random sample" in page(tmp_path, runs, graded="sample")


def human_eval(task):
    return {"task_id": f"HumanEval/{task}", "completion": "", "result": "", "passed": task % 2 == 0}


def tau_airline(task):
    return {"task_id": task, "reward": task % 2, "trial": 0, "traj": [{"content": "reservation_id"}]}


@pytest.mark.parametrize(("record", "size"), [(human_eval, 164), (tau_airline, 50)])
def test_a_log_that_holds_a_part_of_its_benchmark(tmp_path, record, size):
    def look(tasks):
        (tmp_path / "run.json").write_text(json.dumps(list(map(record, range(tasks)))))
        return worksheet.quick_look(tmp_path / "run.json")

    [found] = [each for each in look(31).findings if each.code == "part-of-benchmark"]
    assert f"31 of the {size} tasks" in found.cause
    assert "part-of-benchmark" not in codes(look(size))
