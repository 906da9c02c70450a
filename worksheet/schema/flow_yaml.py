"""Values as one line of YAML, as a person would type them into a worksheet."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

from ruamel.yaml import YAML, events

from worksheet.schema.located_yaml import NULLS
from worksheet.schema.values import lower_case_boolean

_NEVER_FOLDED = 2**30


def flow_yaml(value: Any) -> str:
    """`{task: [colour, side]}`, with quotes only round text that would be misread without them."""
    writer = YAML(typ="base", pure=True)
    writer.width = _NEVER_FOLDED
    # Inside a list, the value is quoted as strictly as any place in a worksheet requires.
    document = [events.DocumentStartEvent(), *_events([value]), events.DocumentEndEvent()]
    written = io.StringIO()
    writer.emit([events.StreamStartEvent(), *document, events.StreamEndEvent()], written)
    return written.getvalue().strip()[1:-1]


def _events(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield events.MappingStartEvent(None, None, True, flow_style=True)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield events.MappingEndEvent()
    elif isinstance(value, list | tuple):
        yield events.SequenceStartEvent(None, None, True, flow_style=True)
        for item in value:
            yield from _events(item)
        yield events.SequenceEndEvent()
    else:
        yield _scalar(value)


def _scalar(value: Any) -> Any:
    text, quote = str(lower_case_boolean(value)), None
    # ruamel leaves a leading colon or question mark bare, and then reads it as syntax.
    if text in NULLS or not text.isprintable() or text.startswith((":", "?")):
        quote = '"'
    return events.ScalarEvent(None, None, (True, True, True), text, style=quote)
