"""Add another source's columns to the rows that match, and account for every row of both."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.display import listing
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.records import replace
from worksheet.runs import usual
from worksheet.runs.asking import suggesting, to_add, typed
from worksheet.runs.batch import Batch, Keys, Note, Place, quoted
from worksheet.runs.cells import Cells, as_text, blanks, from_labels, from_numbers
from worksheet.runs.checks import check_currency
from worksheet.runs.columns import AMOUNTS, FLAGS, POSITIONS, RUN_COLUMNS, SCORES, column_name, mapped_columns
from worksheet.runs.digests import shown_task
from worksheet.runs.in_use import InUse
from worksheet.runs.naming.verdicts import may_be_verdict, verdict_columns
from worksheet.runs.questions import (
    first_other_prompt,
    first_other_question,
    prompt_column,
    prompts_at,
    question_column,
    some_tasks,
)
from worksheet.runs.rows.calls import VERDICT_ROW
from worksheet.runs.rows.conditions import known_part
from worksheet.runs.rows.groups import (
    ATTEMPT,
    POOL,
    Codes,
    combined,
    first_of_each,
    groups_of,
    positions_within,
    values_in_each,
)
from worksheet.runs.table import Table
from worksheet.schema.result import ReadAs
from worksheet.schema.source import Join

Rows = NDArray[np.bool_]
_CALL_IDS = ("request_id", "trace_id", "custom_id")
_OF_ONE_ANSWER = ("trace_id", "answer", "response", "output", "completion")
_ALTERED_BY_SAVING = 0.25  # the share of its cells that a spreadsheet may have cut short or respelt


def is_graded(runs: Table) -> bool:
    """Whether the runs have verdicts of their own, under any usual name."""
    has_rule = any(map(runs.has, runs.source.pass_when))
    return has_rule or runs.has("passed") or any(map(verdict_columns, runs.batches))


def is_audit(runs: Table, other: Table) -> bool:
    """Whether all that a join brings is people's verdicts. Its other columns were there for them to read."""
    if not other.has("audited") or "passed" in other.columns:
        return False
    return not any(other.has(name) and not runs.has(name) for name in _deciding_columns(runs, other))


def joined(runs: Table, other: Table, join: Join, in_use: InUse, unfiltered: Table | None = None) -> Table:
    """`runs` with the columns of `other`. `unfiltered` has the rows that `where` has dropped since."""
    match = _Match(runs, other, join, _keys(runs, other, join))
    problems = [
        *match.repeated_partners(),
        *match.unmatched_runs(),
        *match.unmatched_others(unfiltered or runs),
    ]
    problems = problems or match.shared_partners()
    if problems := problems or match.other_answers() or match.other_questions():
        raise WorksheetError(*(_by_shared_id(match, problems[0]) or problems))
    columns = {name: match.column(name) for name in match.brought}
    for meter in in_use.meters.intersection(columns).difference(AMOUNTS):
        columns[meter] = match.once_for_each_attempt(columns[meter])
    if "cost" in columns and not other.has("currency") and (currency := check_currency(other)):
        columns["currency"] = from_labels(np.zeros(len(runs), np.int32), [currency])
    if match.verdicts and runs.source.rows == "calls":
        columns[VERDICT_ROW] = from_numbers(np.where(match.partners < 0, np.nan, match.partners))
    table = runs.with_columns(columns)
    batches = [
        _knowing(batch, other, match.partners[start:end], match.brought)
        for batch, start, end in table.spans()
    ]
    text = f"Rows are joined to {_name_of(other)} by {listing(map(quoted, match.by))}."
    notes: list[Note] = [*other.findings, *other.left_out, *other.read_as, ReadAs(key="join", text=text)]
    return Table(batches, runs.source).noting(*notes)


class _Match(Struct, frozen=True, dict=True):
    runs: Table
    other: Table
    join: Join
    by: list[str]

    @cached_property
    def brought(self) -> list[str]:
        if is_audit(self.runs, self.other):
            return ["audited"]
        repeated = self.other.repeated
        return [name for name in self.other.columns if name not in (*self.by, "stage", *repeated)]

    @cached_property
    def verdicts(self) -> list[str]:
        """The brought columns that are about one answer."""
        deciding = {*FLAGS, *_deciding_columns(self.runs, self.other)}
        return [name for name in self.brought if name in deciding]

    @cached_property
    def keys(self) -> tuple[Codes, Codes]:
        """The rows of each side, numbered alike. A row with a blank key, on our side, matches nothing."""
        return _numbered_alike(self.runs, self.other, self.by)

    @cached_property
    def partners(self) -> Codes:
        """Each of our rows' partner, or -1."""
        ours, theirs = self.keys
        partner_of = np.full(int(max(ours.max(), theirs.max())) + 2, -1)
        keyed = np.flatnonzero(theirs >= 0)[::-1]
        partner_of[theirs[keyed]] = keyed
        return partner_of[ours]

    @cached_property
    def is_work(self) -> Rows:
        """Our rows that are the system's own, and not the judge's."""
        rule = self.runs.source.grading_when
        grading = self.runs.rows_labelled("stage", "grade")
        if rule and known_part(self.runs, rule) == rule:
            grading |= self.runs.matches(rule) == 1
        return ~grading

    @cached_property
    def is_answer(self) -> Rows:
        """Our rows that a verdict can be about."""
        candidates = self.runs.candidates
        return self.is_work & candidates if candidates.any() else self.is_work

    def column(self, name: str) -> Cells:
        """A brought column, as long as our table. It fills our own column's blanks, and must agree with the rest."""
        taken = self.partners.copy()
        if name in FLAGS:
            taken[~self.is_answer] = -1
        if name in AMOUNTS and name != "elapsed":  # charged once, however many calls match
            rows = np.flatnonzero(self.is_answer & (taken >= 0))
            first = rows[first_of_each(combined([taken[rows]]))]
            taken[np.setdiff1d(np.arange(len(taken)), first)] = -1
        cells = _cells(self.other, name).take(pa.array(taken, mask=taken < 0))
        if name in AMOUNTS and name != "elapsed":
            cells = pc.if_else(pa.array((taken < 0) & (self.partners >= 0)), self._rest(name), cells)
        if not any(name in batch.columns for batch in self.runs.batches):
            return cells
        own = _cells(self.runs, name)
        self._refuse_disagreement(name, own, cells)
        if own.type != cells.type:
            own, cells = as_text(own), as_text(cells)
        return pc.if_else(pa.array(blanks(own)), cells, own)

    def repeated_partners(self) -> list[Finding]:
        theirs = self.keys[1]
        rows = np.flatnonzero(theirs >= 0)
        if self.brought == ["audited"]:
            rows = rows[self.other.labels("audited").codes[rows] >= 0]
        again = rows[positions_within(theirs[rows]) > 1]
        if not len(again):
            return []
        key = self._key_of(self.other, again[0])
        cause = f"An earlier row has {key} too, so a row of the runs would have two partners."
        remedy = (
            "Add the column that tells them apart to `by:`. "
            "If these rows are calls, make them the `path:` and join the verdicts to them."
        )
        if self.other.has("audited"):
            remedy = (
                "Keep one verdict for each answer, or add the column that tells the answers apart to `by:`."
            )
        return [self.other.at_rows("join-mismatch", cause, again, remedy)]

    def unmatched_runs(self) -> list[Finding]:
        source = self.runs.source
        checks_a_sample = self.other.has("audited") and self.runs.has("passed")
        if self.brought == ["audited"] or checks_a_sample or source.graded == "sample":
            return []
        # An attempt that broke has no verdict anywhere, and fails.
        needs_partner = self.is_answer & self.runs.rows_labelled("status", "ok")
        needs_partner &= self.runs.matches(known_part(self.runs, source.where)) != 0
        if source.abstain_when and known_part(self.runs, source.abstain_when) == source.abstain_when:
            needs_partner &= self.runs.matches(source.abstain_when) != 1
        alone = np.flatnonzero(needs_partner & (self.partners < 0))
        if not len(alone):
            return []
        cause = f"No row of {_name_of(self.other)} has {self._key_of(self.runs, alone[0])}."
        remedy = "Add it there. If only a random part was graded, add `graded: sample` under `runs:`."
        readings = self._as_grading(alone)
        if readings:
            remedy = f"Such rows look like a judge's calls. {to_add(readings)}"
        elif name := self._second_verdict():
            mapping = {"columns": self.join.columns | {"audited": name}}
            readings = [_with_keys(self.runs, self.join, mapping)]
            remedy = f"If that file has people's check of the grader, add {typed(mapping)} under `join:`."
            remedy += " If it has the grading, add the row, or `graded: sample` under `runs:`."
        return [suggesting(self.runs.at_rows("join-mismatch", cause, alone, remedy), readings)]

    def _second_verdict(self) -> str | None:
        """The other side's column that may hold people's verdicts, where our rows have the grader's."""
        if not is_graded(self.runs):
            return None
        batch = self.other.batches[0]
        names = [name for name in self.brought if name in batch.columns and may_be_verdict(batch, name)]
        return batch.spelt(max(names, key=usual.is_by_people)) if names else None

    def _as_grading(self, rows: Codes) -> list[Keys]:
        """The rule that makes grading of these rows, if they are all named after a judge."""
        for column in ("span", "model"):
            codes, names = self.runs.labels(column)
            held = np.unique(codes[rows])
            if all(code >= 0 and usual.is_of_a_judge(names[code]) for code in held):
                return [{"grading_when": {column: [names[code] for code in held]}}]
        return []

    def unmatched_others(self, unfiltered: Table) -> list[Finding]:
        ours, theirs = self.keys
        if self.verdicts:
            ours = ours[self.is_answer]
        alone = ~np.isin(theirs, ours) | (theirs < 0)
        if len(unfiltered) > len(self.runs) and alone.any():
            by = [name for name in self.by if unfiltered.has(name)]
            before, now = (
                np.isin(*_numbered_alike(table, self.other, by)[::-1]) for table in (unfiltered, self.runs)
            )
            alone &= now | ~before
        rows = np.flatnonzero(alone)
        if not len(rows):
            return []
        cause = f"No row of {_name_of(self.runs)} has {self._key_of(self.other, rows[0])}."
        remedy = (
            "Add the attempt there, with `status: error` if it broke, "
            "or leave this row out with `where:` under `join:`."
        )
        return [self.other.at_rows("join-mismatch", cause, rows, remedy)]

    def shared_partners(self) -> list[Finding]:
        """One verdict is about one answer. So is an amount, which would leave all but the first free."""
        amounts = [self.other.batches[0].heading(name) for name in self.brought if name in AMOUNTS]
        rows = np.flatnonzero(self.is_answer & (self.partners >= 0))
        if not (self.verdicts or amounts) or not len(rows):
            return []
        are_calls = self.runs.source.rows == "calls"
        answers = groups_of(self.runs, ATTEMPT, rows) if are_calls else rows
        partners = combined([self.partners[rows]])
        shared = rows[values_in_each(partners, answers)[partners] > 1]
        if not len(shared):
            return []
        key = self._key_of(self.runs, shared[0])
        what, remedy = "verdict", "Add the column that tells them apart to `by:`."
        if not self.verdicts:
            what = quoted(amounts[0])
            remedy += f" If it is no part of the run, add {typed({'ignore': amounts[:1]})} under `join:`."
        cause = f"Several attempts have {key}, and {_name_of(self.other)} has one {what} for them."
        if are_calls or self.brought == ["audited"]:
            return [self.runs.at_rows("join-mismatch", cause, shared, remedy)]
        readings = [{"rows": "calls"}]
        remedy += f" Or they are the calls of one attempt. {to_add(readings)}"
        return [suggesting(self.runs.at_rows("join-mismatch", cause, shared, remedy), readings)]

    def other_answers(self) -> list[Finding]:
        """A sample that we drew shows the answers, so its labels cannot pass to those of a later run."""
        if not (self.other.has("audited") and self.other.has("found_at")):
            return []
        for name in _OF_ONE_ANSWER:
            if not (self.runs.has(name) and self.other.has(name)):
                continue
            ours, theirs = _numbered_alike(self.runs, self.other, [name])
            rows = np.flatnonzero(self.is_answer & (self.partners >= 0))
            differing = rows[ours[rows] != theirs[self.partners[rows]]]
            if len(differing) > _ALTERED_BY_SAVING * len(rows):
                cause = f"People checked another {quoted(name)} in {_name_of(self.other)} than this row has."
                remedy = (
                    "If these runs are new, take that file out of `join:` and draw a new sample. "
                    f"If only its text was altered, add `ignore: [{name}]` under `join:`."
                )
                return [self.runs.at_rows("join-mismatch", cause, differing, remedy)]
        return []

    def other_questions(self) -> list[Finding]:
        """Two files that number their rows alike may hold the tasks in different orders."""
        questions = question_column(self.other, len(self.other.labels(self.by[0]).names))
        name = questions or prompt_column(self.other)
        if name is None or name not in self.brought or not self.runs.has(name):
            return []
        row = self._row_with_other_question(name) if questions else self._row_with_other_prompt(name)
        if row is None:
            return []
        cause = f"The row of {_name_of(self.other)} with {self._key_of(self.runs, row)} has another {quoted(name)}."
        remedy = (
            f"Under `join:`, match them with `by: {name}`, or add `ignore: [{name}]` if they are the same."
        )
        return [self.runs.finding("join-mismatch", cause, row, remedy)]

    def _row_with_other_question(self, name: str) -> int | None:
        codes, names = self.other.labels(name)
        theirs = from_labels(np.where(self.partners < 0, -1, codes[self.partners]), names)
        return first_other_question(from_labels(*self.runs.labels(name)), theirs)

    def _row_with_other_prompt(self, name: str) -> int | None:
        rows = np.flatnonzero(self.is_answer & (self.partners >= 0))
        rows = rows[np.unique(self.runs.labels(self.by[0]).codes[rows], return_index=True)[1]]
        rows = rows[some_tasks(len(rows))]
        ours, theirs = prompts_at(self.runs, name, rows), prompts_at(self.other, name, self.partners[rows])
        position = first_other_prompt(ours, theirs)
        return None if position is None else int(rows[position])

    def once_for_each_attempt(self, meter: Cells) -> Cells:
        """A quantity that is stated for a task or an attempt is not used again by each of its calls."""
        if self.runs.source.rows != "calls" or not set(self.by) <= set(ATTEMPT):
            return meter
        rows = np.flatnonzero(self.is_answer)
        is_first = np.zeros(len(self.runs), bool)
        is_first[rows[first_of_each(groups_of(self.runs, ATTEMPT, rows))]] = True
        return pc.if_else(pa.array(is_first), as_text(meter), "0")

    def _rest(self, name: str) -> float | None:
        """What the other calls of an attempt get of an amount that its first has in full."""
        return None if self.runs.has(name) else 0.0

    def _refuse_disagreement(self, name: str, own: Cells, cells: Cells) -> None:
        if name not in RUN_COLUMNS and name not in self.verdicts:
            return
        if name in FLAGS and self.runs.is_numeric(name):
            theirs = np.append(self.other.parsed(name).values, np.nan)[self.partners]
            differs = np.abs(self.runs.parsed(name).values - theirs) > 0
        else:
            differs = np.array(pc.not_equal(as_text(own), as_text(cells)).fill_null(False).to_pylist())
        rows = np.flatnonzero(differs & ~blanks(own) & ~blanks(cells) & self.is_work)
        if len(rows):
            cause = f"This row and its partner in {_name_of(self.other)} disagree on {quoted(name)}."
            remedy = f"Add `ignore: [{name}]` under `join:` to keep this side's, or under `runs:` to take the other's."
            raise WorksheetError(self.runs.at_rows("join-mismatch", cause, rows, remedy))

    def _key_of(self, table: Table, row: int) -> str:
        parts = []
        for name in self.by:
            codes, names = _key_labels(table, name)
            value = quoted(shown_task(names[codes[row]])) if codes[row] >= 0 else "blank"
            parts.append(f"{quoted(name)} {value}")
        return listing(parts)


def _by_shared_id(match: _Match, problem: Finding) -> list[Finding]:
    """Where the usual columns do not match the rows, and both sides have the id of a call: the offer to use it."""
    shared = _shared_ids(match.runs, match.other)
    if match.join.by or not shared or match.by == shared[:1]:
        return []
    remedy = f"Both sides have {quoted(shared[0])}, so add `by: {shared[0]}` under `join:`."
    suggested = [_with_keys(match.runs, match.join, {"by": shared[0]})]
    return [
        finding(problem.code, problem.cause, problem.file, problem.line, remedy=remedy, suggested=suggested)
    ]


def _shared_ids(runs: Table, other: Table) -> list[str]:
    return [name for name in _CALL_IDS if runs.has(name) and other.has(name)]


def _with_keys(runs: Table, join: Join, keys: Keys) -> Keys:
    """The key `join`, with these keys added to one of its files."""
    joins = [each.model_dump(mode="json", exclude_defaults=True) for each in runs.source.join]
    joins[runs.source.join.index(join)] |= keys
    return {"join": joins}


def _deciding_columns(runs: Table, other: Table) -> list[str]:
    """The columns of the other side that the verdict comes from, or may."""
    source = runs.source
    stated = {ours: theirs for ours, theirs in source.columns.items() if column_name(ours) == "passed"}
    if names := [*map(column_name, source.pass_when), *mapped_columns(stated)]:
        return names
    has_own = any(usual.meaning(name) == "passed" for name in runs.columns)
    return [] if has_own else [name for name in other.columns if usual.meaning(name) == "passed"]


def _keys(runs: Table, other: Table, join: Join) -> list[str]:
    by = [column_name(name) for name in join.by]
    if not by:
        by = [name for name in ATTEMPT if other.has(name) and (runs.has(name) or name == "attempt")]
    if not join.by and by in ([], ["attempt"]):
        by = _shared_ids(runs, other)[:1]
    if not by or by == ["attempt"]:
        shared = [name for name in other.columns if runs.has(name)]
        cause = (
            f"Nothing says how to match these rows to the runs. Both have {other.batches[0].sampled(shared)}."
        )
        raise WorksheetError(
            other.batches[0].at_header("missing-column", cause, "Name the columns with `by:` under `join:`.")
        )
    for side in (runs, other):
        # Attempts that are not numbered count in file order.
        if absent := [name for name in by if not side.has(name) and (side is other or name != "attempt")]:
            raise WorksheetError(
                side.batches[0].lacks(absent, "Correct `by:` under `join:`, or map it under `columns:`.")
            )
    return by


def _key_labels(table: Table, name: str) -> tuple[Codes, Sequence[str]]:
    if name not in POSITIONS:
        return table.labels(name)
    numbers = table.numbers(name)
    if name == "attempt" and not table.has(name):
        rows = np.flatnonzero(table.candidates)
        numbers = np.full(len(table), np.nan)
        numbers[rows] = positions_within(groups_of(table, POOL, rows))
    values, codes = np.unique(numbers, return_inverse=True)
    return np.where(np.isnan(numbers), -1, codes), [f"{value:.15g}" for value in values]


def _numbered_alike(runs: Table, other: Table, by: list[str]) -> tuple[Codes, Codes]:
    columns = []
    for name in by:
        (our_codes, ours), (their_codes, theirs) = _key_labels(runs, name), _key_labels(other, name)
        index = {label: code for code, label in enumerate(ours)}
        if any(label.startswith("#") for label in theirs):  # a sample for people has digests for prompts
            index = {shown_task(label): code for label, code in index.items()} | index
        index = {
            _other_spelling(label): code for label, code in index.items() if label[-1:].isdigit()
        } | index
        translated = [index.get(label, len(ours) + code) for code, label in enumerate(theirs)]
        columns.append(np.concatenate([our_codes, np.array([*translated, -1])[their_codes]]))
    has_key = np.any([codes >= 0 for codes in columns], axis=0)
    keys = np.where(has_key, combined(columns), -1)
    return keys[: len(runs)], keys[len(runs) :]


def _other_spelling(label: str) -> str:
    """pandas writes the id 17 as `17.0` once its column has had a blank."""
    if label.isdigit():
        return f"{label}.0"
    whole = label.removesuffix(".0")
    return whole if whole.isdigit() else label


def _cells(table: Table, name: str) -> Cells:
    """Numbers are read where they were typed, by that file's decimal marks and units."""
    is_number = name in (*AMOUNTS, *POSITIONS) or (
        name in (*SCORES, "passed") and _holds_fractions(table, name)
    )
    if not is_number:
        return table.texts(name)
    table.numbers(name)  # raises at a cell that is no number
    return from_numbers(table.parsed(name).values)


def _holds_fractions(table: Table, name: str) -> bool:
    return table.is_numeric(name) and bool((table.parsed(name).values % 1 > 0).any())


def _knowing(batch: Batch, other: Table, partners: Codes, brought: list[str]) -> Batch:
    """The batch, aware of where its new cells came from and of what their reader found."""
    by_position = np.full(int(batch.rows.max(initial=-1)) + 1, -1)
    by_position[batch.rows] = partners
    place = partial(_place_of_partner, other, by_position)
    theirs = other.batches[0]
    return replace(
        batch,
        joined=batch.joined | dict.fromkeys(brought, place),
        joined_files=[*batch.joined_files, *(replace(file, rows=0) for file in other.files)],
        origins={ours: names for ours, names in theirs.origins.items() if ours in brought} | batch.origins,
        headers=theirs.headers | batch.headers,
        other_usage=batch.other_usage
        | {name: text for name, text in other.usage_remedies.items() if name in brought},
        model_graded=batch.model_graded or other.model_graded,
    )


def _place_of_partner(other: Table, partners: Codes, position: int) -> Place | None:
    return other.place(int(partners[position])) if partners[position] >= 0 else None


def _name_of(table: Table) -> str:
    return listing((quoted(file.path.name or "the DataFrame") for file in table.files), most=3)
