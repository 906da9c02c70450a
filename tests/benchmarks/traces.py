"""Each reader of traces and harness logs, beside `json.loads`: python -m tests.benchmarks.traces [NAME…]

`write` makes up a file of any size, with the fields and the prompts that such files have.
`parsing` is the script that it is timed against.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from tests.runs import made_up_logs as logs
from tests.runs.traces import made_up_traces as traces

PROMPT = "A made-up question about an order. " * 30
REPLY = "A made-up answer. " * 20
SPANS_IN_A_TRACE = 5
SPANS_IN_AN_EXPORT = 512  # the default of OpenTelemetry's batch processor
USUAL = 2_000  # attempts
REPEATS = 4


def task_of(n):
    return f"task-{n // REPEATS}"


def passes(n):
    return n * 7 % 10 < 6


def tokens(n):
    return 1000 + n % 997, 100 + n % 101


def hex_id(n, width=16):
    return f"{(n + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 16**width:0{width}x}"


def moment(n, seconds=0):
    return f"2026-01-01T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}.{seconds:03}Z"


def otlp_spans(n, prompts):
    """An agent that calls a model, a tool and the model again, and then a judge."""
    given, made = tokens(n)
    root = hex_id(SPANS_IN_A_TRACE * n)

    def span(place, name, values, **keys):
        parent, at = root, (5 * n + place - 1, 5 * n + place)
        if not place:
            parent, at = None, (5 * n, 5 * n + 4)
        own = hex_id(SPANS_IN_A_TRACE * n + place)
        return traces.span(hex_id(n, 32), own, parent, values, name=name, at=at, **keys) | {
            "flags": 256,
            "kind": 3,
        }

    def call(place, name):
        values = traces.chat(given + place, made, cached=512, response=f"chatcmpl-{hex_id(n)}{place}")
        values |= {"gen_ai.provider.name": "p", "gen_ai.response.model": "m-2026-01-01"}
        values |= {"server.address": "models.example", "server.port": 443, "gen_ai.request.temperature": 0.7}
        values |= {"gen_ai.usage.reasoning.output_tokens": 64, "openai.response.service_tier": "default"}
        if prompts:
            values |= {"gen_ai.input.messages": PROMPT, "gen_ai.output.messages": REPLY}
        return span(place, name, values)

    tool = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "find",
        "gen_ai.tool.call.id": hex_id(n),
    }
    yield from (call(1, "chat m"), span(2, "execute_tool find", tool), call(3, "chat m"), call(4, "judge"))
    yield span(
        0, "answer", {"app.task_id": task_of(n), "app.variant": "small"}, scores={"correct": passes(n)}
    )


def otlp(attempts, prompts=False):
    spans = (span for n in range(attempts) for span in otlp_spans(n, prompts))
    while exported := list(islice(spans, SPANS_IN_AN_EXPORT)):
        yield traces.export(*exported)


def otlp_prompts(attempts):
    return otlp(attempts, prompts=True)


def chat_usage(n):
    given, made = tokens(n)
    details = {"prompt_tokens_details": {"cached_tokens": 512, "audio_tokens": 0}}
    details |= {"completion_tokens_details": {"reasoning_tokens": 64, "audio_tokens": 0}}
    return {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made} | details


def langfuse(attempts):
    for n in range(attempts):
        given, made = tokens(n)
        shared = {
            "traceId": hex_id(n, 32),
            "startTime": moment(n),
            "endTime": moment(n, 900),
            "level": "DEFAULT",
        }
        shared |= {"input": PROMPT, "output": REPLY, "metadata": {"scope": {"name": "app"}}}
        usage = {"input": given, "input_cached_tokens": 512, "output": made, "total": given + made + 512}
        call = {"type": "GENERATION", "model": "m", "usageDetails": usage, "costDetails": {"total": 0.002}}
        observations = [shared | {"id": "root", "type": "AGENT", "name": "answer"}]
        observations += [shared | call | {"id": f"call{k}", "parentObservationId": "root"} for k in (1, 2)]
        trace = {"id": hex_id(n, 32), "projectId": "p", "input": PROMPT + task_of(n), "output": REPLY}
        trace["scores"] = [{"name": "correct", "value": int(passes(n)), "source": "API"}]
        yield {"trace": trace, "observations": observations}


def mlflow(attempts):
    for n in range(attempts):
        given, made = tokens(n)
        usage = {"input_tokens": given, "output_tokens": made, "total_tokens": given + made}
        step = {"spanType": "AGENT", "spanInputs": {"question": PROMPT + task_of(n)}, "spanOutputs": REPLY}
        call = step | {"spanType": "CHAT_MODEL", "llm.model": "m", "chat.tokenUsage": usage}
        spans = [
            {
                "span_id": own,
                "parent_span_id": parent,
                "name": own,
                "start_time_unix_nano": (n + 1) * 10**9,
                "end_time_unix_nano": (n + 2) * 10**9,
                "status": {"code": "STATUS_CODE_OK"},
                "attributes": {f"mlflow.{name}": json.dumps(value) for name, value in values.items()},
            }
            for own, parent, values in (("root", None, step), ("one", "root", call), ("two", "root", call))
        ]
        info = {"trace_id": f"tr-{hex_id(n, 32)}", "trace_location": {}, "state": "OK"}
        info["assessments"] = [traces.assessment("correct", passes(n), "CODE")]
        yield {"info": info, "data": {"spans": spans}}


def braintrust(attempts):
    for n in range(attempts):
        given, made = tokens(n)
        shared = {
            "root_span_id": hex_id(n),
            "experiment_id": "e",
            "input": PROMPT + task_of(n),
            "output": REPLY,
        }
        times = {"start": n + 1.0, "end": n + 1.5}
        for kind, parents, own in (
            ("eval", None, {}),
            ("task", ["eval"], {}),
            ("llm", ["task"], {"metrics": times | {"prompt_tokens": given, "completion_tokens": made}}),
            ("score", ["eval"], {"scores": {"correct": int(passes(n))}}),
        ):
            about = {
                "span_attributes": {"type": kind, "name": kind},
                "span_parents": parents,
                "metrics": times,
            }
            yield {"id": hex_id(n) + kind, "span_id": kind} | shared | about | own


def pydantic_evals(attempts):
    def case(n):
        metrics = dict(zip(("input_tokens", "output_tokens"), tokens(n), strict=True), requests=1)
        verdict = {"name": "correct", "value": passes(n), "source": {"name": "EqualsExpected"}}
        about = {"name": f"case {n}", "source_case_name": task_of(n), "inputs": PROMPT + task_of(n)}
        return about | {
            "output": REPLY,
            "metrics": metrics,
            "assertions": {"correct": verdict},
            "task_duration": 1,
        }

    return {"name": "answer", "cases": list(map(case, range(attempts))), "failures": []}


def deepeval(attempts):
    def case(n):
        metric = {"name": "correct", "success": passes(n), "score": float(passes(n)), "reason": REPLY}
        about = {
            "name": task_of(n),
            "input": PROMPT + task_of(n),
            "actualOutput": REPLY,
            "success": passes(n),
        }
        return about | {"tokenCost": 0.002, "completionTime": 1.5, "metricsData": [metric]}

    return {"testCases": list(map(case, range(attempts))), "hyperparameters": {"model": "m"}}


def litellm(attempts):
    for n in range(attempts):
        metadata = {"spend_logs_metadata": {"task": task_of(n)}, "usage_object": chat_usage(n)}
        row = {"request_id": hex_id(n), "call_type": "completion", "model": "m", "model_group": "small"}
        row |= {"spend": 0.002, "status": "success", "startTime": moment(n), "endTime": moment(n, 900)}
        row |= dict(zip(("prompt_tokens", "completion_tokens"), tokens(n), strict=True))
        yield row | {"metadata": json.dumps(metadata), "messages": PROMPT, "response": REPLY}


def openai_batch(attempts):
    for n in range(attempts):
        body = {"model": "m", "choices": [{"message": {"content": REPLY}}], "usage": chat_usage(n)}
        yield {"id": hex_id(n), "custom_id": f"task-{n}", "response": {"status_code": 200, "body": body}}


def inspect(attempts):
    def sample(n):
        given, made = tokens(n)
        usage = {"input_tokens": given, "output_tokens": made, "total_tokens": given + made}
        messages = [{"role": "user", "content": PROMPT}, {"role": "assistant", "content": REPLY}]
        events = [{"event": "model", "model": "m", "input": messages, "output": {"usage": usage}}]
        events += [{"event": "span_begin", "type": "scorers"}, {"event": "score", "target": "4"}]
        own = {
            "input": PROMPT + task_of(n),
            "messages": messages,
            "events": events,
            "model_usage": {"m": usage},
        }
        return logs.sample(task_of(n), "IC"[passes(n)], epoch=n % REPEATS + 1, uuid=hex_id(n), **own)

    return logs.inspect_log(list(map(sample, range(attempts))))


def promptfoo(attempts):
    def result(n):
        test = {"vars": {"q": PROMPT + task_of(n)}, "assert": [{"type": "equals", "value": "4"}]}
        usage = dict(zip(("prompt", "completion"), tokens(n), strict=True))
        parts = [{"pass": passes(n), "score": int(passes(n)), "assertion": test["assert"][0]}]
        own = {"testCase": test, "vars": test["vars"], "prompt": {"raw": PROMPT, "label": "{{q}}"}}
        own |= {"response": {"output": REPLY, "cost": 0.002, "tokenUsage": usage}, "latencyMs": 900}
        return logs.result(n, passes(n), gradingResult={"pass": passes(n), "componentResults": parts}, **own)

    return logs.promptfoo_output(list(map(result, range(attempts))))


def lm_eval(attempts):
    for n in range(attempts):
        row = {"doc_id": n, "doc": {"question": f"{PROMPT}{n}"}, "target": "4", "arguments": [[PROMPT]]}
        row |= {"resps": [[REPLY]], "filtered_resps": ["4"], "filter": "none", "metrics": ["exact_match"]}
        yield row | {"exact_match": float(passes(n))}


def human_eval(attempts):
    for n in range(attempts):
        yield {"task_id": task_of(n), "completion": REPLY, "result": "failed", "passed": passes(n)}


def evalplus(attempts):
    solutions = {}
    for n in range(attempts):
        status = dict.fromkeys(("base_status", "plus_status"), ("fail", "pass")[passes(n)])
        solutions.setdefault(task_of(n), []).append({"solution": REPLY} | status)
    return {"hash": "0", "eval": solutions}


def harbor(attempts):
    trials = [
        logs.trial(task_of(n), int(passes(n)), 1, id=hex_id(n), trial_name=f"trial-{n}")
        for n in range(attempts)
    ]
    return {"n_total_trials": attempts, "stats": {}, "trial_results": trials}


def terminal_bench(attempts):
    rows = [
        {"task_id": task_of(n), "is_resolved": passes(n), "instruction": PROMPT + task_of(n)}
        | dict(zip(("total_input_tokens", "total_output_tokens"), tokens(n), strict=True))
        for n in range(attempts)
    ]
    return {"n_resolved": sum(map(passes, range(attempts))), "results": rows}


def tau2_bench(attempts):
    def simulation(n):
        usage = dict(zip(("prompt_tokens", "completion_tokens"), tokens(n), strict=True))
        turns = [{"role": role, "content": REPLY, "usage": usage} for role in ("user", "assistant") * 5]
        return logs.simulation(task_of(n), n % REPEATS, float(passes(n)), messages=turns)

    return logs.TAU2 | {"simulations": list(map(simulation, range(attempts)))}


def swe_bench(attempts):
    return {f"repo{n % 12}__{n}": {"resolved": passes(n), "cost": 0.5} for n in range(attempts)}


JUDGED = {"grading_when": {"span": "judge"}}
NO_VERDICTS = {"pass_when": {"status": "ok"}}
# Each maker gives a document or the records of JSON Lines, and needs these keys under `runs:`.
MAKERS = {
    "otlp": (otlp, JUDGED),
    "otlp-prompts": (otlp_prompts, JUDGED),
    "langfuse": (langfuse, {}),
    "mlflow": (mlflow, {}),
    "braintrust": (braintrust, {}),
    "pydantic-evals": (pydantic_evals, {}),
    "deepeval": (deepeval, {}),
    "litellm": (litellm, NO_VERDICTS),
    "openai-batch": (openai_batch, NO_VERDICTS),
    "inspect": (inspect, {}),
    "promptfoo": (promptfoo, {}),
    "lm-eval": (lm_eval, {}),
    "human-eval": (human_eval, {}),
    "evalplus": (evalplus, {}),
    "harbor": (harbor, {}),
    "terminal-bench": (terminal_bench, {}),
    "tau2-bench": (tau2_bench, {}),
    "swe-bench": (swe_bench, {}),
}


def write(name, attempts, folder=Path()):
    """Write `NAME-ATTEMPTS.yaml`, and give the path of its run data. `("otlp", 200_000)` is a million spans."""
    make, keys = MAKERS[name]
    made, suffix = make(attempts), "jsonl"
    if isinstance(made, dict):
        made, suffix = [made], "json"
    path = folder / f"{name}-{attempts}.{suffix}"
    with path.open("w") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in made)
    path.with_suffix(".yaml").write_text(json.dumps({"runs": {"path": path.name} | keys, "arms": {"a": {}}}))
    return path


def parsing(path):
    """The Python that only parses each line of the file."""
    return f"import json\nfor line in open({str(path)!r}, 'rb'): json.loads(line)"


def measured(*words):
    """A Python process's seconds on the clock, and the peak megabytes of the largest of it and its workers."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status, words
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main(names):
    print(f"| Format | Attempts | File | Time | Memory | `json.loads` |\n{'|---' * 6}|")
    for name in names:
        for attempts in (USUAL, 10 * USUAL):
            with tempfile.TemporaryDirectory() as folder:
                # In a process of its own, because a child's peak memory starts from its parent's.
                making = (
                    f"from tests.benchmarks.traces import *; write({name!r}, {attempts}, Path({folder!r}))"
                )
                measured("-c", making)
                (path,) = Path(folder).glob("*.json*")
                seconds, memory = measured("-m", "worksheet", "compute", path.with_suffix(".yaml"))
                print(
                    f"| {name} | {attempts:,} | {path.stat().st_size / 2**20:,.0f} MB | {seconds:.2f} s | "
                    f"{memory:,.0f} MB | {measured('-c', parsing(path))[0]:.2f} s |",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:] or MAKERS)
