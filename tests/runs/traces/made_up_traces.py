"""Made-up traces in each format. All tell one story, unless a test builds its own from `span`.

Task a passes, with 1,000 tokens in (600 of them cached) and 100 out. Task b fails, with 2,000 in and 200 out.
Task c ends in an error. Where a format has a judge, it reads 50 tokens and writes 5 for each of a and b.
"""

import csv
import io
import json

STORY = [("a", True, 1000, 600, 100), ("b", False, 2000, 0, 200), ("c", None, None, None, None)]
SECRET = "What is the code of the safe?"
_VALUE_KEYS = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}


def attributes(values):
    return [
        {"key": key, "value": {_VALUE_KEYS[type(value)]: str(value) if type(value) is int else value}}
        for key, value in values.items()
        if value is not None
    ]


def span(trace, own_id, parent=None, values=None, *, name="step", at=(0, 1), failed=False, scores=None):
    results = [
        {"gen_ai.evaluation.name": key, "gen_ai.evaluation.score.value": float(value)}
        for key, value in (scores or {}).items()
    ]
    return {
        "traceId": trace,
        "spanId": own_id,
        "parentSpanId": parent or "",
        "name": name,
        "startTimeUnixNano": str(int((1000 + at[0]) * 1e9)),
        "endTimeUnixNano": str(int((1000 + at[1]) * 1e9)),
        "attributes": attributes(values or {}),
        "events": [{"name": "gen_ai.evaluation.result", "attributes": attributes(each)} for each in results],
        "status": {"code": 2} if failed else {},
    }


def root(trace, passed=True, values=None, **keys):
    keys.setdefault("scores", {} if passed is None else {"correct": passed})
    return span(trace, "root", None, {"app.task_id": trace} | (values or {}), name="answer", **keys)


def chat(given=None, made=None, *, cached=None, cost=None, response=None, model="m"):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": given,
        "gen_ai.usage.output_tokens": made,
        "gen_ai.usage.cache_read.input_tokens": cached,
        "gen_ai.response.id": response,
        "operation.cost": cost,
    }


def export(*spans, library="app"):
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": library}, "spans": list(spans)}]}]}


def otlp():
    for task, passed, given, cached, made in STORY:
        call = chat(given, made, cached=cached) | {"gen_ai.input.messages": SECRET}
        yield export(span(task, "call", "root", call, failed=passed is None))
        if passed is not None:
            judge = span(task, "judge", "root", {"openinference.span.kind": "EVALUATOR"}, at=(1, 2))
            yield export(span(task, "asked", "judge", chat(50, 5, model="j"), at=(1, 2)), judge)
        yield export(root(task, passed, {"app.note": SECRET}, at=(0, 2), failed=passed is None))


def every_convention():
    """One passing attempt, with a call by OpenInference's names and one by those of Langfuse's SDK."""
    top = {"app.task_id": "a", "input.value": SECRET, "output.value": "4", "metadata": '{"split": "test"}'}
    first = {"openinference.span.kind": "LLM", "llm.invocation_parameters": '{"model": "m"}'}
    first |= {"llm.token_count.prompt": 10, "llm.token_count.completion": 1, "llm.cost.total": 0.5}
    second = {
        "usage_details": '{"input": 20, "output": 2}',
        "cost_details": '{"total": 1}',
        "metadata.n": "1",
    }
    judge = {"type": "evaluator", "output": '[{"name": "correct", "value": 1}]'}
    second, judge = ({f"langfuse.observation.{key}": its[key] for key in its} for its in (second, judge))
    beneath = [span("a", str(place), "root", values) for place, values in enumerate((first, second, judge))]
    return export(span("a", "root", None, top), *beneath, library="langfuse-sdk")


def langfuse():
    for task, passed, given, cached, made in STORY:
        times = {"startTime": "2026-01-01T00:00:00Z", "endTime": "2026-01-01T00:00:01Z", "traceId": task}
        call = {"id": "call", "type": "GENERATION", "model": "m", "level": "ERROR", "input": SECRET} | times
        trace = {"id": task, "projectId": "p", "input": f"{SECRET} {task}", "scores": []}
        observations = [call]
        if passed is not None:
            usage = {"input": given - cached, "input_cache_read": cached, "output": made - 10}
            call |= {
                "level": "DEFAULT",
                "usageDetails": usage | {"output_reasoning": 10, "total": given + made},
            }
            observations.append({"id": "judge", "type": "EVALUATOR"} | times)
            asked = {
                "id": "asked",
                "parentObservationId": "judge",
                "usageDetails": {"input": 50, "output": 5},
            }
            observations.append(asked | {"type": "GENERATION"} | times)
            trace["scores"] = [{"name": "correct", "value": int(passed), "source": "EVAL"}]
        yield {"trace": trace, "observations": observations}


def braintrust():
    for task, passed, given, cached, made in STORY:

        def row(own_id, parent, kind, metrics=None, task=task, **fields):
            ids = {"id": task + own_id, "span_id": own_id, "root_span_id": task, "experiment_id": "e"}
            about = {"span_attributes": {"type": kind, "name": own_id}, "span_parents": parent and [parent]}
            return ids | about | {"metrics": {"start": 1, "end": 2} | (metrics or {})} | fields

        error = "It broke." if passed is None else None
        usage = {"prompt_tokens": given, "prompt_cached_tokens": cached, "completion_tokens": made}
        yield row("root", None, "eval", input=f"{SECRET} {task}", error=error)
        yield row("call", "root", "llm", usage, metadata={"model": "m"}, error=error)
        if passed is not None:
            yield row("judge", "root", "score", scores={"correct": int(passed)})
            yield row("asked", "judge", "llm", {"prompt_tokens": 50, "completion_tokens": 5})


def assessment(name, value, by, **fields):
    return {"assessment_name": name, "source": {"source_type": by}, "feedback": {"value": value}} | fields


def mlflow():
    for task, passed, given, cached, made in STORY:
        info = {"trace_id": task, "trace_location": {}, "state": "ERROR", "assessments": []}
        call = {"mlflow.spanType": '"CHAT_MODEL"', "mlflow.llm.model": '"m"'}
        if passed is not None:
            usage = {"input_tokens": given, "output_tokens": made, "total_tokens": given + made}
            call["mlflow.chat.tokenUsage"] = json.dumps(usage | {"cache_read_input_tokens": cached})
            judge = {"mlflow.assessment.judgeInputTokens": "50", "mlflow.assessment.judgeOutputTokens": "5"}
            verdict = assessment("correct", "yes" if passed else "no", "LLM_JUDGE", metadata=judge)
            info |= {"state": "OK", "assessments": [verdict | {"assessment_id": "first"}]}
        status = {"code": f"STATUS_CODE_{info['state']}"}
        question = {"mlflow.spanInputs": json.dumps({"question": f"{SECRET} {task}"})}
        spans = [
            {"span_id": "root", "attributes": question, "status": status},
            {"span_id": "call", "parent_span_id": "root", "attributes": call, "status": status},
        ]
        yield {"info": info, "data": {"spans": spans}}


def mlflow_csv(cells=("yes", "no", "")):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["trace_id", "correct/value", "trace", "request_time", "assessments"])
    for trace, cell in zip(mlflow(), cells, strict=True):
        writer.writerow([trace["info"]["trace_id"], cell, json.dumps(trace), 0, "[]"])
    return text.getvalue()


def pydantic_evals():
    report = {"name": "answer", "cases": [], "failures": []}
    for task, passed, given, cached, made in STORY:
        case = {"name": task, "inputs": f"{SECRET} {task}"}
        if passed is None:
            report["failures"].append(case | {"error_stacktrace": "It broke."})
            continue
        metrics = {"requests": 1, "input_tokens": given, "output_tokens": made, "cache_read_tokens": cached}
        verdict = {"name": "correct", "value": passed, "source": {"name": "LLMJudge"}}
        report["cases"].append(
            case | {"metrics": metrics, "assertions": {"correct": verdict}, "task_duration": 1}
        )
    return report


def deepeval():
    cases = []
    for position, (task, passed, given, _, made) in enumerate(STORY):
        case = {"name": f"test_case_{position}", "input": f"{SECRET} {task}", "success": bool(passed)}
        metric = {"name": "correct", "success": bool(passed), "evaluationModel": "j"}
        if passed is None:
            metric["error"] = "There is no output."
        else:
            case |= {"actualOutput": SECRET, "inputTokenCount": given, "outputTokenCount": made}
            metric |= {"score": 0.8 if passed else 0.2, "inputTokenCount": 50, "outputTokenCount": 5}
        cases.append(case | {"metricsData": [metric]})
    return {"testCases": cases, "hyperparameters": {"model": "m"}}


def _chat_usage(given, cached, made):
    details = {"prompt_tokens_details": {"cached_tokens": cached}}
    return {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made} | details


def litellm():
    for task, passed, given, cached, made in STORY:
        metadata = {"spend_logs_metadata": {"task": task}, "user_api_key": "sk-secret"}
        row = {"request_id": task, "call_type": "completion", "model": "m", "spend": 0, "status": "failure"}
        if passed is not None:
            metadata["usage_object"] = _chat_usage(given, cached, made)
            row |= {"prompt_tokens": given, "completion_tokens": made, "spend": 0.5, "status": "success"}
        yield row | {"metadata": json.dumps(metadata), "requester_ip_address": "10.1.2.3", "messages": SECRET}


def openai_batch():
    for task, passed, given, cached, made in STORY:
        line = {"id": f"batch_req_{task}", "custom_id": task, "response": None, "error": {"code": "refused"}}
        if passed is not None:
            body = {"model": "m", "usage": _chat_usage(given, cached, made), "service_tier": "default"}
            line |= {"response": {"status_code": 200, "body": body}, "error": None}
        yield line


def anthropic_batch():
    for task, passed, given, cached, made in STORY:
        result = {"type": "errored"}
        if passed is not None:
            usage = {"input_tokens": given - cached, "cache_read_input_tokens": cached, "output_tokens": made}
            result = {"type": "succeeded", "message": {"id": f"msg_{task}", "model": "m", "usage": usage}}
        yield {"custom_id": task, "result": result}


GRADED = {
    "otlp.jsonl": list(otlp()),
    "langfuse.jsonl": list(langfuse()),
    "braintrust.jsonl": list(braintrust()),
    "mlflow.jsonl": list(mlflow()),
    "pydantic-evals.json": pydantic_evals(),
    "deepeval.json": deepeval(),
}
UNGRADED = {
    "litellm.jsonl": list(litellm()),
    "openai-batch.jsonl": list(openai_batch()),
    "anthropic-batch.jsonl": list(anthropic_batch()),
}
VERDICTS = "task,passed\na,1\nb,0\n"
