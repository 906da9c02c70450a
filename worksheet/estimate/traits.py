"""What whoever chose the answers to check may have gone by, in place of drawing them at random."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from worksheet.engine.measure import Measurement
from worksheet.engine.recording import Recording
from worksheet.patterns import regex
from worksheet.runs import usual
from worksheet.runs.columns import AMOUNTS, SCORES
from worksheet.stats.arrays import Floats, Ints
from worksheet.stats.audit_design import crowds
from worksheet.stats.correction import Answers
from worksheet.stats.sample import NOISE

# People like to check what a judge was unsure of, and a judge may skip what is long.
_TELLING = regex(r"passed|output_tokens|.*(confidence|certainty|probability)|(judge|grader).*score")
_QUARTILES = (0.25, 0.5, 0.75)
_MOST_KINDS = 60


class Trait(NamedTuple):
    """One way in which candidates differ, with each one's kind as a small whole number."""

    name: str  # completes "The labels lean to ..."
    kinds: Ints


def traits(recording: Recording, answers: Answers, arms: Mapping[str, Measurement]) -> Iterator[Trait]:
    """Each choice that was made among these candidates, and each telling number that they have."""
    attempts, table = recording.attempts, recording.table
    if attempts.records_choices:
        name = "what the data marks as `selected`, and it can deliver other answers"
        yield Trait(name, (attempts.numbers("selected") == 1).astype(np.int64))
    for arm, measurement in arms.items():
        theirs = measurement.recording.attempts
        if measurement.returned is not None and theirs.table is table and measurement.arrangement.n > 1:
            by_row = np.zeros(len(table), np.int64)
            by_row[theirs.rows] = favour(measurement)
            yield Trait(f"what `{arm}` returns, and it can deliver other answers", by_row[attempts.rows])
    for column in filter(_TELLING.fullmatch, table.columns):
        if usual.is_by_people(column) or not table.is_numeric(column):
            continue
        values = attempts.take(table.parsed(column).values)  # for `passed`, the score before `pass_at`
        # What the grader wrote is blank on the answers that it never saw, however they were drawn.
        is_graded_only = recording.graded_sample and np.isnan(values[np.isnan(attempts.passed)]).all()
        if not (is_graded_only or np.isnan(values).all()):
            yield Trait(f"some values of `{column}`", _quartiles(values))
    yield from _place_in_a_sorted_file(recording, answers)


def _place_in_a_sorted_file(recording: Recording, answers: Answers) -> Iterator[Trait]:
    """The first rows of a shuffled file are a random sample. Those that differ from the rest are not."""
    attempts, table, counted = recording.attempts, recording.table, answers.chances > 0
    labelled = ~np.isnan(answers.audited if attempts.table_is_audited else answers.verdicts)[counted]
    if labelled.all():
        return
    places = np.zeros(len(counted), np.int64)
    for system in np.unique(attempts.system[counted]):
        own = counted & (attempts.system == system)
        places[own] = _quartiles(attempts.rows[own].astype(float))
    systems, units = attempts.system[counted].astype(np.int64), answers.units[counted]
    if not crowds(labelled, places[counted], systems, units):
        return
    for column in (name for name in table.columns if name not in table.repeated):
        if (kinds := _kinds_by(column, recording)) is None:
            continue
        kinds = kinds[counted]
        # A column such as `reviewer` only tells which rows have a label.
        if np.isin(kinds[labelled], kinds[~labelled]).any() and crowds(labelled, kinds, systems, units):
            heading = table.batches[0].heading(column)
            yield Trait(f"one part of the file, whose rows differ from the rest in `{heading}`", places)
            return


def _kinds_by(column: str, recording: Recording) -> Ints | None:
    """Each candidate's kind by a column that could have put the file in order, and that every one has."""
    attempts, table = recording.attempts, recording.table
    if column in ("audited", "segment", "attempt", "repeat") or usual.is_by_people(column):
        return None  # labels that crowd into a segment are weighed back
    if column == "passed":
        verdicts = attempts.passed[np.argsort(attempts.rows, kind="stable")]
        # Each verdict is corrected by its own labels, so an order by verdict alone does no harm.
        if np.isnan(verdicts).any() or np.count_nonzero(np.diff(verdicts)) <= 1:
            return None
        return attempts.passed.astype(np.int64)
    if column in (*AMOUNTS, *SCORES) and table.is_numeric(column):
        values = attempts.take(table.parsed(column).values)
        return None if np.isnan(values).any() else _quartiles(values)
    codes, names = table.labels(column)
    kinds: Ints = codes[attempts.rows].astype(np.int64)
    return kinds if len(names) <= _MOST_KINDS and kinds.min() >= 0 else None


def favour(measurement: Measurement) -> Ints:
    """Per candidate: 0 if it is never returned, 2 if more often than an even share, and else 1."""
    attempts, returned = measurement.recording.attempts, measurement.returned
    assert returned is not None, "answers are followed wherever verdicts are in doubt"
    even_share = 1 / attempts.sizes.sum(axis=1)[attempts.group]
    kinds: Ints = (returned > 0).astype(np.int64) + (returned > even_share + NOISE)
    return kinds


def _quartiles(values: Floats) -> Ints:
    """Which quarter of the values each lies in, from 0. Blanks go with the last."""
    kinds: Ints = np.searchsorted(np.nanquantile(values, _QUARTILES), values)
    return kinds
