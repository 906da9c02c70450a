"""The commented worksheet that `init` writes."""

from collections.abc import Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2

from worksheet.display import one_line
from worksheet.schema.flow_yaml import flow_yaml

if TYPE_CHECKING:
    from worksheet.starting.starting_point import StartingPoint

_OPENING = {
    "title": "What are you deciding?",
    "receiver": "Who or what receives the answer?",
    "criterion": "What must an answer do to pass?",
}
_CLOSING = {"failure_cost": "What does a task without a passing answer cost you? (such as 4)"}
# What is asked in a terminal, for each kind of worksheet that starts with no run data.
QUESTIONS = {
    "best-of-n": {
        **_OPENING,
        "n": "How many candidates should the second arm pick from? [4]",
        "pass_rate": "About how often will one attempt pass? (such as 70%)",
        "selector_accuracy": "How often will the selector pick a pass when there is one? (such as 85%)",
        "cost": "About what does one attempt cost? (such as 0.01)",
        **_CLOSING,
    },
    "quotes": {
        **_OPENING,
        "tasks_per_month": "How many tasks a month will there be? (such as 5000)",
        "months": "For how many months would you sign? (such as 12)",
        **_CLOSING,
    },
}


def blank_worksheet(kind: str, answers: Mapping[str, str]) -> str:
    """A worksheet of one of the kinds in `QUESTIONS`, with the answers that were given."""
    return _filled(kind=kind, answers=answers, found=None)


def worksheet_for(found: "StartingPoint", *, quotes: bool = False) -> str:
    """A worksheet that computes as it stands. With `quotes`, each arm gets an offer to fill in."""
    return _filled(kind="quotes" if quotes else "run-data", answers={}, found=found)


def _filled(**context: Any) -> str:
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    environment.filters.update(yaml=_yaml, comment=_comment)
    template = (files("worksheet.templates") / "starter.yaml.j2").read_text(encoding="utf-8")
    return environment.from_string(template).render(context)


def _yaml(value: Any) -> str:
    """A value on one line; nothing for an answer that was not given."""
    return "" if isinstance(value, jinja2.Undefined) else flow_yaml(value)


def _comment(text: str) -> str:
    """Text that cannot end its comment, or hold a character that YAML forbids."""
    return "".join(letter if letter.isprintable() else " " for letter in one_line(text))
