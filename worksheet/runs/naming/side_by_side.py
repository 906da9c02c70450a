"""Systems side by side, each with columns of its own, become one batch each."""

import re

from worksheet.display import listing
from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.records import replace
from worksheet.runs import usual
from worksheet.runs.asking import question
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.cells import repeated
from worksheet.runs.columns import column_name, mapped_columns, meant_for
from worksheet.runs.naming.audits import holds_audit
from worksheet.runs.naming.mapping import mapped
from worksheet.runs.naming.values import filled, holds_amounts, readable, yes_or_no_share
from worksheet.runs.naming.verdicts import verdict_columns, yes_or_no_columns
from worksheet.schema.result import ReadAs
from worksheet.schema.source import Columns, RunSource

_VERDICT = "(?:is[ _]?)?(?:passed|pass|correct|success|resolved|solved|verdict|result|ok)"
_PREFIXED = regex(rf"(.+?)[ ._:(-]+{_VERDICT}[?)]?", re.IGNORECASE)
_SUFFIXED = regex(rf"{_VERDICT}\??[ ._:(-]+(.+?)\)?", re.IGNORECASE)
# `retrieval_cost` beside `answer_cost` is two steps to one answer, and `run_1_cost` is an attempt's.
_NO_SYSTEM = regex(
    r"(is|all|any|n|num|total|overall|final|answers?|format|syntax|schema|json|tests?|unit_tests?|compiles?|"
    r"build|lint|tools?|tool_calls?|safety|style|tone|citations?|retrieval|exact|strict|loose|plus|cached|"
    r"retried|llm|auto|public|private|hidden|(run|trial|attempt|try|sample|at|step)?_?\d+)"
)
# With `gpt_verdict` and `claude_verdict`, or one `response` on a row, the models may be its judges.
_TWO_JUDGES = regex(r"verdict|^(response|output|prediction|completion)$")
_LETTERED = regex(r"((system|model|vendor|supplier|arm|variant)_?[a-z\d]|[a-z]|v\d+)")
_ONE_SYSTEMS_OWN = ("cost", "output_tokens", "seconds")


def split_systems(batch: Batch, source: RunSource) -> list[Batch]:
    """One batch for each system that `systems:` names or the columns' names show; else the batch alone."""
    systems = source.systems or _evident_systems(batch, source)
    if not systems:
        return [batch]
    if absent := [
        name for own in systems.values() for name in mapped_columns(own) if name not in batch.columns
    ]:
        raise WorksheetError(batch.lacks(absent, "Correct it under `systems:`."))
    if not source.systems:
        note = ReadAs(
            key="systems", text=f"{listing(map(quoted, systems), most=12)} are systems side by side."
        )
        batch = replace(batch, guessed=batch.guessed | {"systems": systems}).noting(note)
    affixed = _affixed(batch, list(systems))
    owned = {name for own in systems.values() for name in mapped_columns(own)}
    owned |= {name for own in affixed.values() for name in own.values()}
    if len(systems) > 1:
        _refuse_shared(batch, owned, source)
    batches = []
    for system, own in systems.items():
        stated = mapped_columns(own)
        plain = {rest: batch.cells(name) for rest, name in affixed[system].items() if name not in stated}
        one = mapped(batch, own, source)
        made = {column_name(ours) for ours in own}
        plain = {name: cells for name, cells in plain.items() if name not in made}
        one = one.without(owned - made).with_columns(plain | {"system": repeated(system, len(batch))})
        headers = {rest: batch.spelt(affixed[system][rest]) for rest in plain}
        batches.append(replace(one, headers=one.headers | headers))
    return batches


def side_by_side_reading(batch: Batch) -> list[Keys]:
    """For a table with no sure verdict: its columns of verdicts as systems, if there are several."""
    systems = _possible_systems(batch)
    owned = {name for own in _affixed(batch, list(systems)).values() for name in own.values()}
    if len(systems) < 2 or _shared_usage(batch, owned):  # one cost or time on a row is a sign of one system
        return []
    return [{"systems": systems}]


def _evident_systems(batch: Batch, source: RunSource) -> dict[str, Columns]:
    stated = {*batch.columns, *map(column_name, source.columns)}
    if stated & {"passed", "system"} or source.pass_when or verdict_columns(batch):
        return {}
    systems = _possible_systems(batch)
    names = [column_name(system) for system in systems]
    if len(names) < 2 or any(map(_is_no_system, names)):
        return {}
    # Without one of these signs, `date_ok` and `total_ok` could as well be the checks of one answer.
    if _each_is_charged(batch, list(systems)):
        return systems
    if systems != _by_affix(batch) or any(map(_TWO_JUDGES.search, batch.columns)):
        return {}
    return systems if usual.are_systems(names) or all(map(_LETTERED.fullmatch, names)) else {}


def _is_no_system(name: str) -> bool:
    return usual.is_by_people(name) or usual.is_of_a_judge(name) or bool(_NO_SYSTEM.fullmatch(name))


def _each_is_charged(batch: Batch, systems: list[str]) -> bool:
    """A time of its own is no such sign, as every step of a pipeline has one."""
    owned = _affixed(batch, systems).values()
    return all(any(meant_for(name) in ("cost", "output_tokens") for name in own) for own in owned)


def _possible_systems(batch: Batch) -> dict[str, Columns]:
    """Columns such as `finch_correct` or, failing those, any that say yes or no under a name of their own."""
    if len(systems := _by_affix(batch)) > 1:
        return systems
    unknown = [name for name in yes_or_no_columns(batch) if meant_for(name) is None]
    verdicts = [batch.spelt(name) for name in unknown if not usual.says_failure(name)]
    return {name: {"passed": name} for name in verdicts}


def _by_affix(batch: Batch) -> dict[str, Columns]:
    systems: dict[str, Columns] = {}
    for name in readable(batch):
        found = _PREFIXED.fullmatch(batch.spelt(name)) or _SUFFIXED.fullmatch(batch.spelt(name))
        if found and not usual.says_failure(name) and yes_or_no_share(batch, name) > 0.5:
            if found[1] in systems:
                return {}
            systems[found[1]] = {"passed": batch.spelt(name)}
    return systems


def _affixed(batch: Batch, systems: list[str]) -> dict[str, dict[str, str]]:
    """Each system's columns that carry its name, by the rest of their names: `cost` for `finch_cost`."""
    affixed: dict[str, dict[str, str]] = {system: {} for system in systems}
    if len(systems) == 1:
        return affixed
    longest_first = sorted(systems, key=len, reverse=True)  # `gpt_5_mini_cost` is not `gpt_5`'s
    for name in batch.columns:
        for system in longest_first:
            affix = re.escape(column_name(system))
            if found := re.fullmatch(rf"{affix}[._:]+(.+)|(.+?)[._:]+\(?{affix}\)?", name):
                affixed[system][column_name(found[1] or found[2])] = name
                break
    return affixed


def _shared_usage(batch: Batch, owned: set[str]) -> list[str]:
    names = [name for name in readable(batch) if name not in owned and meant_for(name) in _ONE_SYSTEMS_OWN]
    return [name for name in names if holds_amounts(batch, name)]


def _shared_audits(batch: Batch, owned: set[str], source: RunSource) -> list[str]:
    """A person's verdict is on one system's answer."""
    stated = ["audited", *mapped_columns({"audited": source.columns.get("audited", [])})]
    free = [name for name in readable(batch) if name not in owned and filled(batch, name)]
    return [name for name in free if name in stated or holds_audit(batch, name)]


def _refuse_shared(batch: Batch, owned: set[str], source: RunSource) -> None:
    if names := _shared_usage(batch, owned) + _shared_audits(batch, owned, source):
        cause = (
            f"The systems are side by side, and nothing says to which of them {batch.sampled(names)} "
            "should go. Under `systems:`, a system can name a column as its own."
        )
        raise question(batch, cause, [{"ignore": names}])
