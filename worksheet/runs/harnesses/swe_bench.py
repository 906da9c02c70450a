"""SWE-bench: maps of instances, the harness's run report and folders, and the leaderboard's lists of ids."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from msgspec import Struct

from worksheet.display import count, percent, plural
from worksheet.patterns import regex
from worksheet.runs.harnesses.fields import added_cells, field_of
from worksheet.runs.harnesses.log import Attempt, Log, Run, choose_scorer, run_named_after
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.json_text import Amount, Count, Fields, decode
from worksheet.runs.source_file import SourceFile
from worksheet.schema.result import LeftOut
from worksheet.schema.source import RunSource

_INSTANCE_ID = regex(r"([\w.-]{1,100})__([\w.-]{1,100})-\d+")
_RULE = "SWE-bench finds the instance resolved"


class _Instance(Struct):
    resolved: bool | None = None
    cost: Amount | None = None


class _InstanceReport(Log):
    """RUN/MODEL/INSTANCE/report.json, which the harness writes for each patch that it could test."""


def read_instances(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """A map from each instance to its result."""
    attempts = []
    for task, text in document.items():
        instance = decode(file, text, _Instance)
        attempt = _attempt(task, bool(instance.resolved), "unscored" if instance.resolved is None else "ok")
        attempt.usage = LoggedUsage(cost=instance.cost)
        attempt.extra = added_cells(file, decode(file, text, Fields), _Instance.__struct_fields__)
        attempts.append(attempt)
    if file.path.parent.name in document:
        return _InstanceReport([file], [_run(file, attempts)], rule=_RULE)
    return Log([file], [_run(file, attempts)], rule=_RULE)


def read_report(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """The harness's report on a whole run."""
    statuses = {
        "unresolved_ids": "ok",
        "resolved_ids": "ok",
        "error_ids": "error",
        "infra_failure_ids": "unscored",
        "empty_patch_ids": "empty",
    }
    if choose_scorer(file, ["submitted", "all"], source) == "all":
        statuses = {"incomplete_ids": "missing", **statuses}
    log = _from_lists(file, document, statuses, "resolved_ids")
    attempts = log.runs[0].attempts
    total = field_of(file, document, "total_instances", Count, 0)
    if len(attempts) >= total:
        return log
    if source.scorer and source.scorer.casefold() == "submitted":
        absent = total - len(attempts)
        what = f"{plural(absent, 'instance')} with no prediction"
        log.left_out.append(LeftOut(what=what, why="scorer: submitted", rows=absent))
        return log
    resolved = sum(bool(attempt.passed) for attempt in attempts)
    log.doubt(
        f"{count(len(attempts))} of {count(total)} instances were submitted: "
        f"{percent(resolved / len(attempts))} of those are resolved, and {percent(resolved / total)} of all.",
        "Under `runs:`, add `scorer: all` to fail the rest or `scorer: submitted` to leave them out.",
    )
    return log


def read_id_lists(file: SourceFile, document: Fields, source: RunSource) -> Log:
    """The leaderboard's `results.json`."""
    if "generated" not in document:
        raise file.other_kind(
            "This file lists the resolved instances but not the unresolved ones, so it gives no rate.",
            remedy="Use `per_instance_details.json`, or the harness's run report.",
        )
    statuses = {"generated": "ok", "resolved": "ok", "no_generation": "empty"}
    return _from_lists(file, document, statuses, "resolved")


def join_instance_folders(logs: list[Log]) -> list[Log]:
    """The logs, with the instance reports of each model's folder made into one."""
    others = [log for log in logs if not isinstance(log, _InstanceReport)]
    by_folder: dict[Path, list[Log]] = defaultdict(list)
    for log in logs:
        if isinstance(log, _InstanceReport):
            by_folder[log.files[0].path.absolute().parents[1]].append(log)
    named = {log.files[0].path.name for log in others}
    return [*others, *(_folder_log(folder, reports, named) for folder, reports in by_folder.items())]


def _folder_log(folder: Path, reports: list[Log], other_files: set[str]) -> Log:
    files = [report.files[0] for report in reports]
    attempts = []
    for index, report in enumerate(reports):
        for attempt in report.attempts():
            attempt.file = index
            attempts.append(attempt)
    # A patch that did not apply, or whose tests hung, leaves a log and no report.
    for path in sorted(folder.glob("*/run_instance.log")):
        if not path.with_name("report.json").exists():
            attempts.append(_attempt(path.parent.name, False, "error"))
    as_typed = PurePosixPath(files[0].name).parent.parent.as_posix()
    log = Log(files, [Run(folder.name, attempts, {"file": as_typed})], rule=_RULE)
    run_report = f"{folder.name}.{folder.parent.name}.json"
    if run_report in other_files:
        for attempt in attempts:
            attempt.discarded = "the run's report holds the same results"
    else:
        log.doubt(
            "SWE-bench makes no folder for an instance whose patch was empty or missing, so these "
            f"{plural(len(attempts), 'instance')} may lack failures, and the rate may be too high.",
            f"Name the run's report, `{run_report}`, instead.",
        )
    return log


def _from_lists(file: SourceFile, document: Fields, statuses: dict[str, str], passing: str) -> Log:
    """`statuses` gives the status of each list's ids; a later list overrules an earlier one."""
    lists = {key: field_of(file, document, key, list[str], []) for key in statuses}
    tasks = {task: statuses[key] for key, ids in lists.items() for task in ids}
    resolved = set(lists[passing])
    attempts = [_attempt(task, task in resolved, status) for task, status in sorted(tasks.items())]
    return Log([file], [_run(file, attempts)], rule=_RULE)


def _attempt(task: str, is_resolved: bool, status: str) -> Attempt:
    attempt = Attempt(task, status=status)
    if status != "unscored":
        attempt.passed = is_resolved
    if named := _INSTANCE_ID.fullmatch(task):
        attempt.segment = f"{named[1]}/{named[2]}"
    return attempt


def _run(file: SourceFile, attempts: list[Attempt]) -> Run:
    run = run_named_after(file, attempts)
    run.fails_ungraded = True
    return run
