"""The smallest made-up log of each format that has no mock model to write one."""

from tests.runs.reading import save


def inspect_log(samples, status="success", **spec):
    spec = {"model": "m", "task": "quiz", "task_id": "one", "created": "2026-01-01", **spec}
    return {"status": status, "eval": spec, "plan": {}, "samples": samples}


def sample(id, value="C", **fields):
    return {"id": id, "epoch": 1, "scores": {"match": {"value": value}}, **fields}


def trial(task, reward, minute, **fields):
    return {
        "id": f"{task}{minute}",
        "task_name": task,
        "trial_name": f"{task}__{minute}",
        "agent_info": {"name": "shell", "model_info": {"name": "m"}},
        "agent_result": {"n_input_tokens": 100, "n_cache_tokens": 60, "n_output_tokens": 5, "cost_usd": 0.5},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "started_at": f"2026-01-01T00:0{minute}:00Z",
        "agent_execution": {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:00:30Z"},
        **fields,
    }


def harbor_job(folder, name, trials):
    for each in trials:
        save(folder, f"{name}/{each['trial_name']}/result.json", each)
    save(folder, f"{name}/result.json", {"n_total_trials": len(trials), "stats": {}})
    return name


def result(index, success, **fields):
    """A row of promptfoo's output."""
    return {
        "id": f"row{index}",
        "testIdx": index,
        "promptIdx": 0,
        "provider": {"id": "m"},
        "success": success,
        "testCase": {"vars": {"q": index}},
        "response": {"output": "yes", "cost": 0.5},
        **fields,
    }


def promptfoo_output(results, **config):
    return {"evalId": "one", "results": {"results": results}, "config": config}


def lm_eval_run(folder, day, tasks, **summary):
    """A run saved with `--output_path m.json`. `tasks` has each task's scores."""
    time = f"2026-01-0{day}T00-00-00.1"
    save(folder, f"m_{time}.json", {"results": {}, "n-shot": {}, "model_name": "m", **summary})
    for task, scores in tasks.items():
        rows = [
            {
                "doc_id": doc,
                "doc": {"q": f"{task} {doc}"},
                "filtered_resps": [],
                "filter": "none",
                "acc": score,
            }
            for doc, score in enumerate(scores)
        ]
        save(folder, f"samples_{task}_{time}.jsonl", rows)


def simulation(task, number, reward, **fields):
    turns = [("assistant", None), ("user", 7), ("assistant", 100), ("assistant", 200)]
    return {
        "task_id": task,
        "trial": number,
        "reward_info": {"reward": reward},
        "agent_cost": 0.5,
        "user_cost": 0.125,
        "termination_reason": "user_stop",
        "messages": [
            {"role": r, "usage": n and {"prompt_tokens": n, "completion_tokens": 1}} for r, n in turns
        ],
        **fields,
    }


LM_EVAL = [
    {"doc_id": doc, "filtered_resps": ["4"], "filter": name, "metrics": ["exact_match"], "exact_match": score}
    for name, scores in (("strict", [0.0, 1.0]), ("flexible", [1.0, 1.0]))
    for doc, score in enumerate(scores)
]
HUMAN_EVAL = [
    {"task_id": "H/0", "completion": "pass", "result": "failed", "passed": passed, "cost": 2}
    for passed in (False, True)
]
EVALPLUS = {
    "hash": "0",
    "eval": {
        "H/0": [
            {"base_status": "fail", "plus_status": "pass"},
            {"base_status": "pass", "plus_status": "fail"},
        ],
        "H/1": {"nfiles": 1, "base": [["success", []]], "plus": [["success", []]]},
    },
}
TAU = [
    {"task_id": 0, "trial": 1, "reward": 0.9999999, "traj": [], "info": {}},
    {"task_id": 0, "trial": 0, "reward": 0.0, "traj": [], "info": {"error": "outage"}},
]
TAU2 = {
    "info": {"agent_info": {"llm": "m"}, "user_info": {"llm": "u"}},
    "simulations": [
        simulation("a", 1, 0.5, agent_cost=0.0),
        simulation("a", 0, 1.0),
        simulation(
            "a", 2, 0, termination_reason="infrastructure_error", messages=[], agent_cost=0, user_cost=0
        ),
    ],
}
SWE_MAP = {"a": {"resolved": True, "cost": 1.5}, "b": {"resolved": None, "cost": None}}
SWE_REPORT = {
    "total_instances": 4,
    "resolved_ids": ["a"],
    "unresolved_ids": ["b"],
    "error_ids": ["c"],
    "incomplete_ids": ["d"],
}
TERMINAL_BENCH = {
    "n_resolved": 1,
    "results": [
        {"task_id": "a", "is_resolved": True, "failure_mode": "agent_timeout", "total_input_tokens": 9},
        {"task_id": "b", "is_resolved": None, "failure_mode": "unset"},
    ],
}
REGRADED_TRIAL = trial(
    "a",
    1,
    2,
    task_checksum="c",
    config={"source_trial": {"trial_id": "a1"}, "timeout_multiplier": 2},
    agent_result={"n_input_tokens": 9, "cost_usd": 1, "model_usage": {"small": {"n_input_tokens": 4}}},
)
EDITED_INSPECT = inspect_log(
    [
        sample(1, input=[{"role": "user", "content": [{"type": "text", "text": "?"}]}], metadata={"p": 1}),
        sample(2, invalidation={"timestamp": "2026"}, error_retries=[{"events": []}]),
        sample(3, scores={"review": {"value": "C", "history": [{"provenance": {"timestamp": "2026"}}]}}),
    ],
    metrics=[{"options": {"cluster": "p"}}],
)
