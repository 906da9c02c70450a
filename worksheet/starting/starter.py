"""The commented worksheet that `init` writes."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2

QUESTIONS = {
    "title": "What are you deciding?",
    "receiver": "Who or what receives the answer?",
    "criterion": "What must an answer do to pass?",
    "n": "How many candidates should the second arm pick from? [4]",
    "pass_rate": "About how often will one attempt pass? (such as 70%)",
    "selector_accuracy": "How often will the selector pick a pass when there is one? (such as 85%)",
    "cost": "About what does one attempt cost? (such as 0.01)",
    "failure_cost": "What does a task without a passing answer cost you? (such as 4)",
}
_NEEDS_NO_QUOTES = re.compile(r"(?!null$)[\w$.][\w$%.@/+?'() -]*(?<! )", re.IGNORECASE)


def blank_worksheet(answers: Mapping[str, str]) -> str:
    return _filled(answers=answers, found=None)


def worksheet_for(found: Mapping[str, Any]) -> str:
    """`found` is what the run data shows: `runs`, `arms`, `left_out`, `offers`, `currency`, `unpriced`."""
    return _filled(answers={}, found=found)


def _filled(**context: Any) -> str:
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters["yaml"] = _yaml
    template = (files("worksheet.templates") / "starter.yaml.j2").read_text(encoding="utf-8")
    return environment.from_string(template).render(context)


def _yaml(value: Any) -> str:
    """A value on one line; nothing for an answer that was not given."""
    if isinstance(value, jinja2.Undefined):
        return ""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return _yaml(value[0]) if len(value) == 1 else f"[{', '.join(map(_yaml, value))}]"
    text = str(value)
    return text if _NEEDS_NO_QUOTES.fullmatch(text) else json.dumps(text, ensure_ascii=not text.isprintable())
