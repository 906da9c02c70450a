"""Which of the values that users attach to spans become columns. Prompts, keys and addresses do not."""

from typing import Any

import msgspec

from worksheet.patterns import regex
from worksheet.runs.columns import AMOUNTS, column_name
from worksheet.runs.digests import digest, shown_task
from worksheet.runs.json_values import Plain, as_list, as_mapping
from worksheet.runs.traces.model import Call, SpanLabels
from worksheet.schema.source import RunSource, names_in

# Columns that are worked out from the spans. A label with such a name is kept as `attribute.NAME`.
_WORKED_OUT = {*Call.__struct_fields__, *AMOUNTS, "currency"}
_WORKED_OUT |= {"stage", "status", "span", "trace_id", "span_id"}
_PRIVATE_NAME = regex(
    r"(?:^|[._])(?:(?:api_?)?key|secret|password|token|auth|authorization|credentials?|cookie|e?mail|phone"
    r"|address|ip|host|url|uri|path|user|username|user_?id|customer_?name"
    r"|prompt|messages?|content|text|body|query|question|input|output|response|completion|answer)$"
)
_PRIVATE_VALUE = regex(r"\S@\S|://|^\d{1,3}(?:\.\d{1,3}){3}|^(?:[sp]k-|Bearer |eyJ|AKIA|AIza)|^[\[{]")
# Arguments of a traced function that describe the system, and not the question.
_SETTINGS = {"model", "model_name", "system", "system_prompt", "instructions", "variant", "temperature"}
_MOST_REMEMBERED = 50_000


class LabelRules:
    """A label that the worksheet names is always kept, with a digest in place of any prompt."""

    def __init__(self, source: RunSource) -> None:
        self.mapped = {
            column_name(ours): [column_name(name) for name in names_in(theirs)]
            for ours, theirs in source.columns.items()
        }
        self.has_join = bool(source.join)
        joined_by = [name for join in source.join for name in join.by]
        self.of_every_row = set(map(column_name, [*source.where, *source.grading_when, *joined_by]))
        self.amounts: set[str] = set()
        for ours, theirs in self.mapped.items():
            if ours in AMOUNTS:
                self.amounts.update(theirs)
            else:
                self.of_every_row.update(theirs)
        self._in_rules = set(map(column_name, [*source.pass_when, *source.abstain_when]))
        self._in_rules |= set(map(column_name, [*source.where, *source.grading_when]))
        self.named = self.of_every_row | self.amounts | self._in_rules
        self._harmless: set[Plain] = set()

    def column(self, key: str) -> str:
        """The name of this label's column."""
        name = column_name(key)
        return f"attribute.{name}" if name in _WORKED_OUT else name

    def is_named(self, key: str) -> bool:
        """Whether the worksheet names this label."""
        return bool(self.named) and self.column(key) in self.named

    def cells(self, column: str, values: list[Plain]) -> list[Plain] | None:
        """These values as the column may hold them, or None if it may not be a column."""
        texts = {value for value in set(values) if isinstance(value, str)}
        if not texts or column in self._in_rules or column in ("fingerprint", "answer"):
            return values
        if column in self.named or column in ("task", "system"):
            shown: dict[Plain, Plain] = {text: shown_task(text) for text in texts}
            return list(map(shown.get, values, values))
        if _PRIVATE_NAME.search(column):
            return None
        new = texts - self._harmless
        if any(shown_task(text) != text or _PRIVATE_VALUE.search(text) for text in new):
            return None
        if len(self._harmless) < _MOST_REMEMBERED:
            self._harmless |= new
        return values


def tag_labels(tags: object) -> SpanLabels:
    """Tags of the form `task:q1` as labels. Any other tag is a label that is true."""
    labels: SpanLabels = {}
    for tag in as_list(tags):
        name, colon, value = str(tag).partition(":")
        labels[f"tag.{shown_task(name)}"] = value.strip() if colon else True
    return labels


def question_labels(question: Any) -> SpanLabels:
    """A digest of what was asked, whatever wraps it and whichever system was asked."""
    question = _bare(question)
    if question in (None, "", [], {}):
        return {}
    if not isinstance(question, str):
        question = msgspec.json.encode(question, order="sorted").decode()
    return {"fingerprint": digest(question.strip())}


def _bare(question: Any) -> Any:
    """The question without the settings and instructions beside it, or any wrapper that holds it alone."""
    if isinstance(question, dict):
        question = {key: value for key, value in question.items() if key not in (*_SETTINGS, "role")}
        if len(question) == 1:
            return _bare(*question.values())
    elif isinstance(question, list):
        question = [item for item in question if not _is_instruction(item)]
        if len(question) == 1:
            return _bare(question[0])
    return question


def _is_instruction(message: object) -> bool:
    return as_mapping(message).get("role") in ("system", "developer")


def answer_labels(answer: object) -> SpanLabels:
    """A digest of a plain answer, which votes as the text would."""
    if isinstance(answer, str | int | float):
        return {"answer": digest(" ".join(str(answer).casefold().split()))}
    return {}
