"""Read later run data as the signed data was read, and the signed data again if it is still at hand."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from worksheet.api.arguments import RunData, is_frame, run_paths
from worksheet.api.opening import Source, load
from worksheet.api.study import Study
from worksheet.engine.dataset import named_systems
from worksheet.evidence.differences import changed_data, changed_fields
from worksheet.evidence.signed import Keys, Signed, later_keys, without_verdicts
from worksheet.findings import WorksheetError
from worksheet.pricing.meters import rows_billed
from worksheet.runs import Table
from worksheet.runs.sources import Progress, Reader
from worksheet.schema.offer import Line
from worksheet.schema.result import ReadAs, value_of
from worksheet.schema.sheet import Sheet


def worksheet_at_hand(signed: Signed, given: Source | None) -> Sheet:
    """The worksheet that says where the signed data is and how to read data. It never changes a price.

    That is the one given, else the one beside the page if its values are unchanged, else the page's own.
    """
    if given is not None:
        return load(given)
    beside = signed.path.parent / Path(signed.evidence.worksheet_name or "worksheet.yaml").name
    if os.path.isfile(beside):  # noqa: PTH113 (never raises)
        try:
            sheet = load(beside)
        except WorksheetError:
            return Sheet(signed.stated, beside)
        if not any(changed_fields(signed.evidence, sheet, signed.path)):
            return sheet
    return Sheet(signed.stated, beside)


def read_later(
    signed: Signed,
    at_hand: Sheet,
    runs: RunData,
    options: Mapping[str, Any],
    progress: Progress | None,
    *,
    ungraded: bool = False,
) -> Study:
    """The signed arm alone, on every task of the later data. In `ungraded` data, nothing passes."""
    frame = runs if is_frame(runs) else None
    paths = ["DataFrame"] if frame is not None else [path.as_posix() for path in run_paths("runs", runs)]
    arm = at_hand.stated.arms.get(signed.arm, signed.stated.arms[signed.arm])
    keys = later_keys(at_hand.stated.runs_of(arm), paths, options)
    if ungraded:
        keys = without_verdicts(keys)
    try:
        reader, table = _read(signed, keys, frame, progress)
    except WorksheetError:
        # A new audit is welcome, but the signed one's column need not be there.
        columns = dict(keys.get("columns", {}))
        if "audited" in options.get("columns", {}) or not columns.pop("audited", None):
            raise
        keys |= {"columns": columns}
        reader, table = _read(signed, keys, frame, progress)

    notes = []
    if other := _stands_in(signed, named_systems(table)):
        notes.append(ReadAs(key="system", text=other))
    sheet = _counting_resolutions(signed.sheet_for(reader.sheet.stated.runs, any_system=bool(other)), table)
    study = Study.read_whole(replace(reader, sheet=sheet))
    study.raise_errors()
    if any(line.billed for offer in sheet.stated.offers.values() for line in offer.lines):
        notes.append(ReadAs(key="billed", text="The vendor is taken to bill the same share as in the pilot."))
    return replace(study, account=study.account._replace(read_as=[*study.account.read_as, *notes]))


def signed_study(signed: Signed, at_hand: Sheet, progress: Progress | None) -> Study | None:
    """The signed data, if it is unchanged and still gives the signed figures."""
    if not signed.figures.tasks or signed.arm not in at_hand.stated.arms:
        return None
    try:
        study = Study.read(Reader(at_hand, progress=progress))
        study.raise_errors()
        again = study.estimate(signed.arm).figures
    except WorksheetError:
        return None
    headlines = [(each.delivered, each.charge_per_pass) for each in (again, signed.figures)]
    agrees = all(math.isclose(value_of(new), value_of(old)) for new, old in zip(*headlines, strict=True))
    is_unchanged = not any(changed_data(signed.evidence, study.account.data))
    return study if agrees and is_unchanged and again.tasks == signed.figures.tasks else None


def _read(signed: Signed, keys: Keys, frame: Any, progress: Progress | None) -> tuple[Reader, Table]:
    reader = Reader(signed.sheet_for(keys), frame, progress)
    table = reader.for_arm(signed.arm, reader.sheet.stated.arms[signed.arm])
    assert table is not None
    return reader, table


def _stands_in(signed: Signed, present: list[str]) -> str | None:
    """Live data seldom names its system, and a new version has a new name. A rival's data never stands in."""
    wanted = signed.stated.arms[signed.arm].system or []
    if len(wanted) != 1 or len(present) > 1:
        return None
    if not present:
        return f"The later data names no system, and is taken for `{wanted[0]}`."
    known = {system.casefold() for arm in signed.stated.arms.values() for system in arm.system or ()}
    if present[0].casefold() in known:
        return None
    return f"The later data’s one system, `{present[0]}`, is held against the signed `{wanted[0]}`."


def _counting_resolutions(sheet: Sheet, table: Table) -> Sheet:
    """A pilot's billed share gives way to the vendor's own word, where the later data holds it."""

    def counted(line: Line) -> Line:
        if not line.billed:
            return line
        by_row = line.model_copy(update={"billed": None})
        return by_row if all(map(table.has, rows_billed(by_row, table))) else line

    offers = {
        name: offer.model_copy(update={"lines": [counted(line) for line in offer.lines]})
        for name, offer in sheet.stated.offers.items()
    }
    return replace(sheet, stated=sheet.stated.model_copy(update={"offers": offers}))
