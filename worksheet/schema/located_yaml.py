"""YAML as plain data, with the line of every key.

Scalars stay text, and the models give them their types: `007` remains a name and `0.10` a Decimal.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from worksheet.findings import WorksheetError, finding
from worksheet.schema.sheet import KeyPath

MAX_DEPTH = 20
MAX_VALUES = 50_000  # with every alias expanded
NULLS = ("", "~", "null", "Null", "NULL")
HALF_A_CHARACTER = "This text holds half of a character (an escape from \\ud800 to \\udfff)."


@dataclass
class Document:
    """A file's data, with each key's line and each scalar as it was typed."""

    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    scalars: dict[KeyPath, str] = field(default_factory=dict)


def read_yaml(text: str, file: str | None) -> Document:
    """Read one YAML document. `file` is its name in findings."""
    try:
        return _YamlReader(YAML(typ="base", pure=True).parse(text), file).read()
    except (YAMLError, AssertionError, OverflowError, ValueError) as error:  # ruamel raises all four
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        remedy = "Indent with spaces, not tabs, and put quotes round text that holds a colon or starts with a symbol."
        cause, line = f"This is not valid YAML: {problem}.", mark and mark.line + 1
        raise WorksheetError(finding("schema", cause, file, line, remedy=remedy)) from error


class _YamlReader:
    def __init__(self, stream: Iterator[Any], file: str | None) -> None:
        self.stream, self.file = stream, file
        self.document = Document()
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def read(self) -> Document:
        for event in self.stream:
            if isinstance(event, events.NodeEvent):
                if self.document.data is not None and getattr(event, "value", None) != "":
                    raise self.refuse(event, "A worksheet is one YAML document.", "Remove the `---`.")
                self.document.lines.setdefault((), event.start_mark.line + 1)
                self.document.data = self.node(event, ()) or self.document.data
        return self.document

    def node(self, event: Any, path: KeyPath) -> Any:
        before = self.values
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                cause = f"`*{event.anchor}` is not defined above."
                raise self.refuse(event, cause, "Define it, or put the text in quotes.")
            value, size = self.anchors[event.anchor]
            self.count(size, path, event)
            return value
        self.count(1, path, event)
        if isinstance(event, events.ScalarEvent):
            value = self.scalar(event, path)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self.entry(item, item, (*path, index)) for index, item in enumerate(self.children())]
        else:
            value = self.mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def scalar(self, event: Any, path: KeyPath) -> str | None:
        text = self.document.scalars[path] = self.text(event)
        is_quoted = bool(event.style)
        if text in NULLS and not is_quoted:
            return None
        return text

    def mapping(self, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key in self.children():
            if not isinstance(key, events.ScalarEvent):
                raise self.refuse(key, "A key must be plain text.", "Put this value in quotes.")
            name = self.text(key).strip()
            if name in own:
                first = self.document.lines[*path, name]
                raise self.refuse(key, f"`{name}` is already given on line {first}.", "Keep one.")
            own[name] = self.entry(key, next(self.stream), (*path, name))
        merged = own.pop("<<", [])
        if not isinstance(merged, list):
            merged = [merged]
        for inherited in merged:
            if not isinstance(inherited, dict):
                raise self.refuse(key, "`<<` merges a mapping.", "Give it an alias of one.")
            own = own | {name: value for name, value in inherited.items() if name not in own}
        return own

    def text(self, event: Any) -> str:
        """JSON writes an emoji as two escapes, which are joined here. One alone is no character."""
        try:
            return str(event.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeError:
            raise self.refuse(event, HALF_A_CHARACTER, "Delete it.") from None

    def entry(self, start: Any, value: Any, path: KeyPath) -> Any:
        self.document.lines[path] = start.start_mark.line + 1
        return self.node(value, path)

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def count(self, values: int, path: KeyPath, event: Any) -> None:
        self.values += values
        if self.values > MAX_VALUES or len(path) > MAX_DEPTH:
            cause = f"A worksheet may hold {MAX_VALUES:,} values, aliases expanded, nested {MAX_DEPTH} deep."
            raise self.refuse(event, cause, "Keep run data in a file of its own.", code="too-large")

    def refuse(self, event: Any, cause: str, remedy: str, code: str = "schema") -> WorksheetError:
        return WorksheetError(finding(code, cause, self.file, event.start_mark.line + 1, remedy=remedy))
