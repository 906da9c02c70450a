"""Evaluation harnesses' logs. Each is recognised by the keys of its JSON, and has one small reader."""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

import msgspec

from worksheet.runs.harnesses.fields import Records
from worksheet.runs.harnesses.log import Log
from worksheet.runs.json_text import Fields, decode, numbered_lines
from worksheet.runs.source_file import SourceFile
from worksheet.schema.source import RunSource


class _Reader(NamedTuple):
    format: str
    keys: set[str]  # all of these mark the format
    function: str  # in this package, imported when needed


# Logs that are one JSON object.
_DOCUMENTS = (
    _Reader("inspect", {"eval", "status", "plan"}, "inspect_ai.read_document"),
    _Reader("evalplus", {"eval", "hash"}, "code_tests.read_evalplus"),
    _Reader("harbor", {"n_total_trials", "stats"}, "harbor.read_job"),
    _Reader("harbor", {"trial_name", "task_name", "agent_info"}, "harbor.read_trial"),
    _Reader("terminal-bench", {"results", "n_resolved"}, "terminal_bench.read_results"),
    _Reader("tau2-bench", {"info", "simulations"}, "tau.read_tau2"),
    _Reader("tau2-bench", {"info", "simulation_index"}, "tau.read_tau2"),
    _Reader("swe-bench", {"resolved_ids", "unresolved_ids"}, "swe_bench.read_report"),
    _Reader("swe-bench", {"resolved", "no_generation"}, "swe_bench.read_id_lists"),
    _Reader("swe-bench", {"resolved", "generated"}, "swe_bench.read_id_lists"),
    _Reader("lm-eval", {"results", "n-shot"}, "lm_eval.read_summary"),
    _Reader("lm-eval", {"results", "n-samples"}, "lm_eval.read_summary"),
    _Reader("promptfoo", {"results", "shareableUrl"}, "promptfoo.read_document"),
    _Reader("promptfoo", {"results", "evalId"}, "promptfoo.read_document"),
    _Reader("promptfoo", {"results", "stats", "version"}, "promptfoo.read_document"),
)
# Logs that map each task to its result, by the keys of the first result.
_MAPS = (_Reader("swe-bench", {"resolved"}, "swe_bench.read_instances"),)
# Logs that are JSON Lines or a list, by the keys of their first record.
_RECORDS = (
    _Reader("lm-eval", {"doc_id", "filtered_resps"}, "lm_eval.read_samples"),
    _Reader("promptfoo", {"promptIdx", "testIdx", "success"}, "promptfoo.read_records"),
    _Reader("tau-bench", {"task_id", "reward", "traj"}, "tau.read_tau"),
    _Reader("human-eval", {"task_id", "passed", "result", "completion"}, "code_tests.read_human_eval"),
)


def read_log(file: SourceFile, content: bytes, source: RunSource, *, is_lines: bool) -> Log | None:
    """The log that this JSON holds, or None if no harness wrote it."""
    records: Records
    if is_lines:
        records = numbered_lines(content)
        line, text = next(numbered_lines(content))
        first = decode(file, text, Fields, line)
    else:
        document: Fields | list[msgspec.Raw] = decode(file, content, Fields | list[msgspec.Raw], 1)  # type: ignore[arg-type]
        if isinstance(document, dict):
            reader = _matching(_DOCUMENTS, document) or _matching(_MAPS, _fields(file, document.values()))
            return _read_with(reader, file, document, source)
        records = ((None, text) for text in document)
        first = _fields(file, document)
    # Records that already name their task, system or attempt are somebody's own table.
    if {"task", "system", "attempt"} & first.keys():
        return None
    return _read_with(_matching(_RECORDS, first), file, records, source)


def _fields(file: SourceFile, values: Iterable[msgspec.Raw]) -> Fields:
    """The first value's fields, if it is an object."""
    first = next(iter(values), None)
    if first is None or memoryview(first)[0] != ord("{"):
        return {}
    return decode(file, first, Fields)


def _matching(readers: Iterable[_Reader], fields: Fields) -> _Reader | None:
    return next((reader for reader in readers if reader.keys <= fields.keys()), None)


def _read_with(
    reader: _Reader | None, file: SourceFile, content: Fields | Records, source: RunSource
) -> Log | None:
    if reader is None:
        return None
    file.format = reader.format
    module, function = reader.function.split(".")
    log: Log = getattr(import_module(f"{__name__}.{module}"), function)(file, content, source)
    return log
