"""Made-up inputs for the benchmark: python -m tests.benchmarks.inputs FOLDER TABLE…"""

import json
import os
import shutil
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDY_SIZES = (1_000, 10_000)
SHAPES = {
    "many-tasks": "500,000 tasks, one attempt each",
    "deep": "500 tasks, 1,000 attempts each",
    "long-ids": "ids of 120 characters",
    "wide": "30 more columns",
    "shuffled": "rows in random order",
}


def attempts(tasks, each, systems=("x", "y"), rich=False):
    import numpy as np
    import pandas as pd

    random, size = np.random.default_rng(tasks), tasks * each * len(systems)
    task = np.arange(size) // (each * len(systems))
    passed = random.random(size) < random.beta(1.4, 0.8, tasks)[task]
    rows = pd.DataFrame(
        {
            "task": pd.Categorical.from_codes(task, [f"task-{number}" for number in range(tasks)]),
            "system": pd.Categorical.from_codes(np.arange(size) // each % len(systems), systems),
            "attempt": np.arange(size) % each + 1,
            "passed": passed.astype(int),
            "cost": random.lognormal(-4, 0.5, size).round(5),
        }
    )
    if not rich:
        return rows
    inputs = random.integers(500, 5000, tasks)[task]
    return rows.drop(columns="cost").assign(
        selector_score=(passed + random.normal(0, 0.7, size)).round(3),
        answer=np.where(passed, 0, random.geometric(0.15, size)),
        input_tokens=inputs,
        cached_tokens=np.where(rows["attempt"] > 1, inputs // 2, 0),
        output_tokens=random.integers(50, 900, size),
        seconds=random.lognormal(1, 0.5, size).round(2),
    )


def write(name, rows, sheet):
    if rows is not None:
        rows.to_csv(f"{name}.csv", index=False)
    Path(f"{name}.yaml").write_text(json.dumps({"runs": f"{name}.csv"} | sheet))


def four_arms(n=4):
    return {"arms": {f"{system}-{k}-{n}": {"n": k, "system": system} for system in "xy" for k in (1, n)}}


def priced(rule):
    arms = {"one": {"n": 1, "offer": "o"}, "best": {"n": 4, "offer": "o", "selector": {"rule": rule}}}
    offers = {"o": {"tokens": {"input": 2, "cached": 0.2, "output": 8}}}
    return {
        "runs": "rich.csv",
        "arms": arms,
        "offers": offers,
        "budget": {"max_seconds": 8, "failure_cost": 1},
    }


def inspect_logs():
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log, write_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes

    output = ModelOutput.from_content("mockllm/model", "A made-up answer. " * 100)
    output.usage = ModelUsage(input_tokens=500, output_tokens=400, total_tokens=900)
    samples = [
        Sample(input="A made-up question. " * 100, target=["answer", "other"][n % 2]) for n in range(100)
    ]
    model = get_model("mockllm/model", custom_outputs=[output] * 100)
    [done] = eval(Task(dataset=samples, scorer=includes()), model=model, log_dir="logs", display="none")
    log = read_eval_log(done.location)
    log.samples = [log.samples[n % 100].model_copy(update={"id": n + 1}) for n in range(10_000)]
    write_eval_log(log, "10000.eval")


def study(tasks):
    """A worksheet that can be signed: two systems with four attempts each, priced by the token over two years."""
    selector = {"rule": "highest-score", "label_access": "none", "by": "model", "signal": "A made-up score"}
    arms = {
        "one": {"system": "x", "offer": "small"},
        "best": {"system": "x", "offer": "small", "n": 4, "selector": selector},
        "other": {"system": "y", "offer": "large"},
    }
    sheet = {
        "title": "A made-up study",
        "workflow": {"receiver": "Nobody", "tasks_per_month": 50_000, "growth": "2%", "months": 24},
        "success": {"criterion": "Made up", "scored_by": "A random number", "grader": "code"},
        "arms": arms,
        "offers": {
            "small": {"tokens": {"input": 2, "cached": 0.2, "output": 8}},
            "large": {"tokens": {"input": 5, "cached": 0.5, "output": 20}},
        },
        "search": {"signals": ["selector_score"]},
        "budget": {"failure_cost": 1},
        "uncertainty": {"workload": "Made-up tasks"},
        "decision": {"choice": "best", "reason": "It costs least in all"},
    }
    write(f"study-{tasks}", attempts(tasks, 4, rich=True), sheet)


def for_peers():
    from tests.benchmarks import traces

    shutil.copytree(EXAMPLES / "support-replies", "support-replies")
    Path("misspelt.yaml").write_text("runs: runs.csv\narms: {a: {n: 1}}\nbudgte: {}\n")
    write("million", attempts(125_000, 4), four_arms())
    write("ten-million", attempts(1_250_000, 4), four_arms())
    write("rich", attempts(125_000, 8, ("x",), rich=True), priced("highest-score"))
    majority = {"arms": {"a": {"n": 500, "selector": {"rule": "majority"}}}}
    write("votes", attempts(30, 1000, ("x",), rich=True), majority)
    rows = [{"task": f"task-{n}", "passed": n % 3 > 0, f"note_{n}": "made up"} for n in range(8000)]
    Path("own-keys.json").write_text(json.dumps(rows))
    Path("one-row.json").write_text(json.dumps(rows[:1]))
    traces.write("otlp", 200_000)
    inspect_logs()


def for_shapes():
    million = attempts(125_000, 4)
    write("million", million, four_arms())
    attempts(125_000, 8, ("x",), rich=True).to_csv("rich.csv", index=False)
    for rule in ("fastest", "first-accepted", "until-pass", "majority"):
        write(rule, None, priced(rule))
    write("many-tasks", attempts(500_000, 1), four_arms(1))
    write("deep", attempts(500, 1000), four_arms(100))
    long_ids = million["task"].cat.rename_categories(lambda name: name.rjust(120, "x"))
    write("long-ids", million.assign(task=long_ids), four_arms())
    write("wide", million.assign(**{f"note_{n}": "some text" for n in range(30)}), four_arms())
    write("shuffled", million.sample(frac=1, random_state=0), four_arms())
    million.to_csv("million.csv.gz", index=False)
    million.to_json("million.jsonl", orient="records", lines=True)
    million.to_parquet("million.parquet")


def for_commands():
    for tasks in STUDY_SIZES:
        study(tasks)


if __name__ == "__main__":
    folder, *tables = sys.argv[1:]
    os.chdir(folder)
    for table in tables:
        {"peers": for_peers, "shapes": for_shapes, "commands": for_commands}[table]()
