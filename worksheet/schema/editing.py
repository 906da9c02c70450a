"""Add keys to a worksheet that someone wrote, and keep their comments and layout."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from worksheet.files import write_whole
from worksheet.findings import WorksheetError
from worksheet.schema.flow_yaml import flow_yaml
from worksheet.schema.loading import parse
from worksheet.schema.located_yaml import read_yaml
from worksheet.schema.search import Search
from worksheet.schema.sheet import Sheet

Additions = Mapping[str, Mapping[str, Any]]  # by top-level key, the entries to put under it

_PASTE_IT = "Run without `--write`, and paste the arm in."


def add_to_worksheet(sheet: Sheet, found: Search) -> None:
    """Write the chosen arm, its offer and `holdout` into the worksheet's file, with the line ends that it has."""
    assert sheet.path, "only a worksheet from a file is added to"
    text = with_additions(sheet, found.additions(with_holdout=not sheet.stated.uncertainty.holdout))
    if sheet.path.is_file() and b"\r\n" in sheet.path.read_bytes():
        text = text.replace("\n", "\r\n")

    def is_as_it_was_read(path: Path) -> bool:
        return path.read_text("utf-8-sig", "replace") == sheet.text

    write_whole(sheet.path, text.encode(), may_replace=is_as_it_was_read, if_kept=_PASTE_IT)


def with_additions(sheet: Sheet, additions: Additions) -> str:
    """The worksheet's text with these entries. It is read back, so nothing else can have changed meaning."""
    wanted = read_yaml(sheet.text, None).data
    for section, entries in additions.items():
        wanted[section] = (wanted.get(section) or {}) | dict(entries)
    try:
        text = _edited(sheet.text, additions)
        if parse(text).stated == type(sheet.stated).model_validate(wanted):
            return text
    except (YAMLError, WorksheetError):
        pass
    cause = "Nothing was written: this worksheet cannot be added to without changing what it says."
    raise WorksheetError(sheet.finding("unwritable", cause, remedy=_PASTE_IT))


def _edited(text: str, additions: Additions) -> str:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**30
    document, list_indent, dash_offset = load_yaml_guess_indent(text, yaml=yaml)
    yaml.indent(sequence=list_indent or 2, offset=dash_offset or 0)
    for section, entries in additions.items():
        if not document.get(section):
            document[section] = yaml.map()
        for key, value in entries.items():
            # The first arm is the baseline, so a new one goes last. Elsewhere a comment stays at the end.
            place = len(document[section]) if section == "arms" else 0
            document[section].pop(key, None)
            document[section].insert(place, key, yaml.load(flow_yaml(value)))
    written = io.StringIO()
    yaml.dump(document, written)
    return written.getvalue()
