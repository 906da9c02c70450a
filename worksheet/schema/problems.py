"""What can be wrong with a worksheet's keys and values, each as a finding at its line."""

import re
from collections.abc import Collection, Iterator

from pydantic_core import ErrorDetails

from worksheet.display import listing
from worksheet.findings import Finding, did_you_mean, finding
from worksheet.schema.located_yaml import Document
from worksheet.schema.sheet import KeyPath, Sheet, line_of
from worksheet.schema.values import has_foreign_mark
from worksheet.schema.worksheet import FURTHER_EVALUATION

_MONEY_KEYS = {
    *("price", "minimum", "yearly_minimum", "input", "cached", "cache_write", "output", "cost"),
    *("max_charge_per_pass", "max_charge_per_task", "failure_cost", "abstention_cost"),
    *("grading_cost", "audit_cost", "spend"),
}


def problems_across_keys(sheet: Sheet, document: Document) -> list[Finding]:
    """What no one section can check, because it needs another section or the text as it was typed."""
    return [
        *_broken_references(sheet),
        *_incomplete_values(sheet),
        *_foreign_signs(sheet, document),
        *_split_thousands(sheet),
    ]


def located(error: ErrorDetails, document: Document, file: str | None) -> Finding:
    """One of pydantic's errors, in our words and at the line that it is about."""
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
            return "A comma inside braces starts a new key.", "Write the number as 7500 or 0.10."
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
        offer, owner = None, "`budget`"
        if keys[0] == "offers" and keys[1] in sheet.stated.offers:
            offer, owner = sheet.stated.offers[str(keys[1])], "this offer"
        currency = sheet.stated.currency_of(offer)
        if has_foreign_mark(typed, currency):
            remedy = f"Convert it, or set `currency` on {owner}."
            yield sheet.finding("schema", f"`{typed}` is not in {currency}.", *keys, remedy=remedy)
