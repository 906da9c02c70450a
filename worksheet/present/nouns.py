"""The user's own word for a task."""

from msgspec import Struct

from worksheet import display
from worksheet.schema.worksheet import Worksheet

_IRREGULAR = {"analysis": "analyses", "diagnosis": "diagnoses", "person": "people", "quiz": "quizzes"}


class Noun(Struct, frozen=True):
    """`ticket`, `tickets` and `300 tickets`."""

    one: str

    @property
    def many(self) -> str:
        """The plural, by the rules of English."""
        *before, last = self.one.split(" ")
        if last in _IRREGULAR:
            return " ".join([*before, _IRREGULAR[last]])
        if last.endswith(("ss", "us", "x", "z", "ch", "sh")):
            return f"{self.one}es"
        if last.endswith("y") and not last.endswith(("ay", "ey", "oy", "uy")):
            return f"{self.one[:-1]}ies"
        if last.endswith("s"):
            return self.one
        return f"{self.one}s"

    @property
    def heading(self) -> str:
        """The plural, to open a label with."""
        return display.capitalised(self.many)

    def count(self, value: float) -> str:
        """A number of them."""
        return display.plural(value, self.one, self.many)


TASK = Noun("task")


def task_noun(stated: Worksheet) -> Noun:
    """What this worksheet calls a task."""
    return Noun(stated.workflow.task_name.strip() or TASK.one)
