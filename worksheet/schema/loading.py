"""Text or a mapping in, a checked worksheet out; every problem points at its line."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, PydanticSerializationError

from worksheet.display import SIGNS, listing
from worksheet.findings import Finding, WorksheetError, did_you_mean, finding
from worksheet.schema.located_yaml import HALF_A_CHARACTER, Document, read_yaml
from worksheet.schema.sheet import KeyPath, Sheet, line_of
from worksheet.schema.source import RunSource
from worksheet.schema.values import CURRENCY_MARK
from worksheet.schema.worksheet import FURTHER_EVALUATION, Worksheet

MAX_BYTES = 256_000
_MONEY_KEYS = {
    *("price", "minimum", "yearly_minimum", "input", "cached", "cache_write", "output", "cost"),
    *("max_charge_per_pass", "max_charge_per_task", "failure_cost", "abstention_cost"),
    *("grading_cost", "audit_cost", "spend"),
}
_DOLLARS = {"USD", "AUD", "CAD", "HKD", "MXN", "NZD", "SGD"}


def read(path: Path) -> Sheet:
    """Read and check the worksheet in a file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        remedy = "Check the path, or start a worksheet with `worksheet init`."
        raise WorksheetError(finding("unreadable", f"{error.strerror}.", path.name, remedy=remedy)) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause, remedy = "This is not UTF-8 text.", "Save the worksheet again with the encoding UTF-8."
        raise WorksheetError(finding("unreadable", cause, path.name, line, remedy=remedy)) from error
    return parse(text, path)


def parse(text: str, path: Path | None = None) -> Sheet:
    """Check a worksheet's text. Its run data is looked for beside `path`."""
    file = path.name if path else None
    if len(text) > MAX_BYTES:
        cause = f"A worksheet may be {MAX_BYTES // 1000} kB."
        raise WorksheetError(finding("too-large", cause, file, remedy="Keep run data in a file of its own."))
    return _checked(read_yaml(text, file), path, text)


def from_mapping(data: Mapping[str, Any]) -> Sheet:
    """Check a worksheet that is given as its keys and values."""
    try:
        stated = _checked(Document(dict(data)), None, "").stated
        return Sheet(stated, text=stated.model_dump_json(exclude_unset=True, indent=2))
    except (UnicodeEncodeError, PydanticSerializationError) as error:
        raise WorksheetError(finding("schema", HALF_A_CHARACTER, remedy="Delete it.")) from error


def run_source(paths: list[str], options: Mapping[str, Any]) -> RunSource:
    """Run files named outside a worksheet, checked as its `runs` would be."""
    keys = dict(options)
    if isinstance(keys.get("sources"), list):
        keys["sources"] = [*paths, *keys["sources"]]
    else:
        keys["path"] = paths
    source = from_mapping({"runs": keys, "arms": {"any": {}}}).stated.runs
    assert source
    return source


def with_runs(sheet: Sheet, *paths: str) -> Sheet:
    """The same worksheet, with its default run data elsewhere, also for arms that name that data."""
    default = sheet.stated.runs or RunSource(path=list(paths))
    arms = dict(sheet.stated.arms)
    for name, arm in arms.items():
        if arm.runs and arm.runs.paths == default.paths != ["none"]:
            arms[name] = arm.model_copy(update={"runs": arm.runs.at(list(paths))})
    return replace(
        sheet, stated=sheet.stated.model_copy(update={"runs": default.at(list(paths)), "arms": arms})
    )


def seen_from(folder: Path, path: Path) -> str:
    """A path typed in the current folder, as a worksheet in `folder` must give it."""
    if path.is_absolute() or path.parts[:1] == ("~",):
        return path.as_posix()
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.absolute().as_posix()


def names_currency(mark: str, currency: str) -> bool:
    """Whether a typed sign or code can mean this currency."""
    shared = (mark == "$" and currency in _DOLLARS) or (mark, currency) == ("¥", "CNY")
    return shared or mark.upper() in (currency, SIGNS.get(currency))


def _checked(document: Document, path: Path | None, text: str) -> Sheet:
    file = path.name if path else None
    if not isinstance(document.data, dict):
        cause = "This is no worksheet: it needs keys such as `runs` and `arms`."
        raise WorksheetError(finding("schema", cause, file, 1, remedy="Try `worksheet init`."))
    try:
        sheet = Sheet(Worksheet.model_validate(document.data), path, text, document.lines)
    except ValidationError as error:
        raise WorksheetError(*(_located(item, document, file) for item in error.errors())) from None
    problems = [*_broken_references(sheet), *_incomplete_values(sheet)]
    problems += [*_foreign_signs(sheet, document), *_split_thousands(sheet)]
    if problems:
        raise WorksheetError(*problems)
    return sheet


def _located(error: ErrorDetails, document: Document, file: str | None) -> Finding:
    keys = tuple(key for key in error["loc"] if not str(key).startswith("["))  # not a union's tag
    name = ".".join(key for key in keys if isinstance(key, str))
    keys = _as_typed(keys, document)
    cause, remedy = _cause_and_remedy(error)
    return finding("schema", f"`{name}`: {cause}", file, line_of(document.lines, keys), remedy=remedy.strip())


def _as_typed(keys: KeyPath, document: Document) -> KeyPath:
    """Without the keys that a shorthand leaves out: `sources` above a list, and the 0 of a single join."""
    typed: KeyPath = ()
    for key in keys:
        if key not in ("sources", 0) or (*typed, key) in document.lines:
            typed = (*typed, key)
    return typed


def _cause_and_remedy(error: ErrorDetails) -> tuple[str, str]:
    typed, context = error["input"], error.get("ctx", {})
    match error["type"]:
        case "extra_forbidden" if str(error["loc"][-1]).strip("% ").replace(".", "").isdigit():
            return "A comma inside braces starts a new key.", "Write the number without it, or in quotes."
        case "extra_forbidden":
            return "There is no such key.", str(typed)  # `Section` puts a hint in place of the value
        case "missing":
            return "This key is required.", "Add it."
        case "value_error":
            return str(context["error"]), ""
        case "literal_error":
            choices = context["expected"].replace("'", "")
            hint = did_you_mean(str(typed), choices.replace(" or ", ", ").split(", "))
            return f"`{str(typed)[:40]}` is not one of {choices}.", hint
        case "dict_type" if error["loc"][-1] == "usage":
            return "This needs run columns and their values, such as `usage: {cost: 0.01}`.", ""
        case "model_type" | "dict_type" | "model_attributes_type":
            return "This needs keys under it, each as `key: value`.", "`worksheet schema` lists them."
        case "string_type":
            return "This needs text.", "Put it in quotes if it holds a colon or starts with a bracket."
        case "too_long":
            return f"There can be at most {context['max_length']}.", "Remove some."
        case "string_pattern_mismatch":
            return "A currency is a three-letter code, such as USD or EUR.", ""
    return f"{error['msg']}.", "Correct the value."


def _broken_references(sheet: Sheet) -> Iterator[Finding]:
    stated = sheet.stated

    def unknown(
        kind: str, name: str | None, known: Collection[str], *keys: str, remedy: str
    ) -> list[Finding]:
        if not name or name in known:
            return []
        remedy = did_you_mean(name, known).strip() or remedy
        return [sheet.finding("schema", f"There is no {kind} `{name}`.", *keys, remedy=remedy)]

    add_offer = "Add it under `offers`."
    for name, arm in stated.arms.items():
        if name in ("", FURTHER_EVALUATION):
            yield sheet.finding(
                "schema", f"An arm cannot be called `{name}`.", "arms", name, remedy="Rename it."
            )
        for key, offer in ("offer", arm.offer), ("pilot_offer", arm.pilot_offer):
            yield from unknown("offer", offer, stated.offers, "arms", name, key, remedy=add_offer)
    for system, offer in stated.search.offers.items():
        yield from unknown("offer", offer, stated.offers, "search", "offers", system, remedy=add_offer)
    add_arm = "Add it under `arms`, or remove `today`."
    yield from unknown("arm", stated.workflow.today, stated.arms, "workflow", "today", remedy=add_arm)
    choices = [*stated.arms, FURTHER_EVALUATION]
    choose = f"Choose {listing(choices, 13, 'or')}."
    yield from unknown("arm", stated.decision.choice, choices, "decision", "choice", remedy=choose)


def _incomplete_values(sheet: Sheet) -> Iterator[Finding]:
    budget = sheet.stated.budget
    needs_it = {
        "goal": budget.goal == "lowest-total-cost",
        "abstention_cost": budget.abstention_cost is not None,
    }
    for key, is_needed in needs_it.items():
        if is_needed and budget.failure_cost is None:
            remedy = "Add what a task without a passing answer costs."
            yield sheet.finding("schema", f"This `{key}` needs `failure_cost`.", "budget", key, remedy=remedy)
    if len(set(sheet.stated.success.rubric.values())) == 1:
        cause = "A rubric needs two different weights."
        yield sheet.finding("schema", cause, "success", "rubric", remedy="Add one.")


def _split_thousands(sheet: Sheet) -> Iterator[Finding]:
    """YAML reads `[4,000, 11,000]` as four volumes."""
    keys = ("workflow", "tasks_per_month")
    numbers = [line for path, line in sheet.lines.items() if path[:2] == keys and len(path) > 2]
    if not numbers:
        return
    typed = " ".join(sheet.text.splitlines()[min(numbers) - 1 : max(numbers)])
    unquoted = re.sub(r"\".*?\"|'.*?'", "", typed.partition("[")[2].partition("]")[0])
    if re.search(r"\d,0\d\d", unquoted) or (re.search(r"\d,\d{3}", unquoted) and re.search(r",\s", unquoted)):
        cause = "In a list, a comma starts the next month, so `4,000` is two volumes."
        yield sheet.finding("schema", cause, *keys, remedy="Write thousands without it: [4000, 11000].")


def _foreign_signs(sheet: Sheet, document: Document) -> Iterator[Finding]:
    """`€0.10` under a budget in dollars must not become ten cents."""
    for keys, typed in document.scalars.items():
        if not keys or keys[-1] not in _MONEY_KEYS or {"where", "columns", "conditions"} & set(keys):
            continue
        offer = sheet.stated.offers.get(str(keys[1])) if keys[0] == "offers" else None
        currency = (offer and offer.currency) or sheet.stated.budget.currency
        if (mark := CURRENCY_MARK.search(typed.strip())) and not names_currency(mark[0], currency):
            owner = "this offer" if offer else "`budget`"
            remedy = f"Convert it, or set `currency` on {owner}."
            yield sheet.finding("schema", f"`{typed}` is not in {currency}.", *keys, remedy=remedy)
