"""Read later run data as the signed data was read, and the signed data again if it is still at hand."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from worksheet.api.arguments import RunData, is_frame, run_paths
from worksheet.api.later_keys import PASS_RULES, Keys, LaterKeys
from worksheet.api.opening import Source, load
from worksheet.api.study import Study
from worksheet.engine.dataset import named_systems
from worksheet.evidence.differences import changed_data, changed_fields
from worksheet.evidence.signed import Signed
from worksheet.findings import WorksheetError, finding
from worksheet.pricing.meters import rows_billed
from worksheet.records import replace
from worksheet.runs import Table
from worksheet.runs.gathering import Gatherer
from worksheet.runs.in_use import NOTHING
from worksheet.runs.source_file import NoGradingSpans
from worksheet.runs.sources import Progress, Reader
from worksheet.schema import loading
from worksheet.schema.offer import Line
from worksheet.schema.result import ReadAs, value_of
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import Files, RunSource

_FRAME = "DataFrame"  # the path that stands for one


def worksheet_at_hand(signed: Signed, given: Source | None) -> Sheet:
    """The worksheet that says where the signed data is and how to read data. It never changes a price.

    That is the one given, else the one beside the page if its values are unchanged, else the page's own.
    """
    if given is not None:
        return load(given)
    beside = signed.evidence.worksheet_beside(signed.path)
    if os.path.isfile(beside):  # noqa: PTH113 (never raises)
        with suppress(WorksheetError):
            sheet = load(beside)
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
    graded: bool = True,
) -> Study:
    """The signed arm alone, on every task of the later data. Unless that is `graded`, nothing passes."""
    if is_frame(runs):
        frame, paths = runs, [_FRAME]
    else:
        frame, paths = None, [path.as_posix() for path in run_paths("runs", runs)]
    arm = at_hand.stated.arms.get(signed.arm, signed.stated.arms[signed.arm])
    source = at_hand.stated.runs_of(arm) or RunSource(path=[_FRAME])
    later = LaterKeys(source, arm.system or [], paths, options)
    try:
        reader, table = _read(signed, later.keys(graded=graded), frame, progress)
    except WorksheetError:
        # Fitting the keys reads every file once more, so it waits until they have failed.
        fitted = later.keys(graded=graded, columns_in=partial(_columns_in, frame))
        reader, table = _read(signed, fitted, frame, progress)

    _refuse_the_vendors_word(signed, table)
    stand_in = _stands_in(signed, named_systems(table))
    sheet = signed.sheet_for(reader.sheet.stated.runs, any_system=bool(stand_in))
    sheet = _counting_resolutions(sheet, table)
    study = Study.read_whole(replace(reader, sheet=sheet))
    study.raise_errors()
    read_as = list(study.account.read_as)
    if stand_in:
        read_as.append(ReadAs(key="system", text=stand_in))
    if graded and _passes_otherwise(signed, table.source):
        text = "The rule for a pass is not the signed one, so the rates may not measure the same thing."
        read_as.append(ReadAs(key="pass_when", text=text))
    if any(line.billed for offer in sheet.stated.offers.values() for line in offer.lines):
        read_as.append(
            ReadAs(key="billed", text="The vendor is taken to bill the same share as in the pilot.")
        )
    return replace(study, account=study.account._replace(read_as=read_as))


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
    if agrees and is_unchanged and again.tasks == signed.figures.tasks:
        return study
    return None


def _read(signed: Signed, keys: Keys, frame: Any, progress: Progress | None) -> tuple[Reader, Table]:
    reader = Reader(signed.sheet_for(keys), frame, progress)
    try:
        table = reader.for_arm(signed.arm, reader.sheet.stated.arms[signed.arm])
    except NoGradingSpans:
        if not keys.get("grading_when"):  # it is a listed source's own
            raise
        # A span that is named like a judge still blocks, as `unaccounted`.
        return _read(signed, keys | {"grading_when": {}}, frame, progress)
    assert table is not None
    return reader, table


def _columns_in(frame: Any, keys: Keys) -> set[str]:
    files = {key: value for key, value in keys.items() if key in Files.model_fields}
    frames = {} if frame is None else {_FRAME: frame}
    try:
        return Gatherer(Path(), frames, NOTHING, None).columns(loading.run_source(keys["path"], files))
    except WorksheetError:
        return set()  # the reading that follows says what is wrong


def _refuse_the_vendors_word(signed: Signed, table: Table) -> None:
    """In a month's export, `resolved` is the vendor's word. It is our verdict only if the signed one was too."""
    column = table.guessed.get("columns", {}).get("passed", "")
    if "solved" not in column.lower():
        return
    as_signed = [each.text.lower() for each in signed.result.read_as if "`passed`" in each.text]
    if any("solved" in text for text in as_signed):
        return
    cause = f"The later data has no `passed`, and `{column}` may be only the vendor's word."
    remedy = (
        f"Bring your verdicts with `--join FILE`, or add `--column 'passed={column}'` if these are yours. "
        "An `--invoice` needs no verdicts."
    )
    raise WorksheetError(finding("missing-column", cause, remedy=remedy))


def _passes_otherwise(signed: Signed, later: RunSource) -> bool:
    """Whether the later data has a rule for a pass that none of the signed sources had."""
    source = signed.stated.runs_of(signed.stated.arms[signed.arm])
    if source is None:
        return False
    rules = [part.model_dump(include=set(PASS_RULES)) for part in source.parts]
    return any(part.model_dump(include=set(PASS_RULES)) not in rules for part in later.parts)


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
        if all(map(table.has, rows_billed(by_row, table))):
            return by_row
        return line

    offers = {
        name: offer.model_copy(update={"lines": [counted(line) for line in offer.lines]})
        for name, offer in sheet.stated.offers.items()
    }
    return sheet.with_sections(offers=offers)
