"""The spans of all the files as one forest, with a number in place of each id."""

from collections import defaultdict
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from worksheet.findings import Finding, WorksheetError, finding
from worksheet.jobs import do_each
from worksheet.runs.cells import Cells, distinct
from worksheet.runs.numerals import Floats
from worksheet.runs.traces.positions import NONE, Flags, Indexes, at, marked, taken
from worksheet.runs.traces.recording import CALL_TEXTS, NO_ID, USAGE, Label, Piece, TraceFile, joined_cells


class Texts:
    """A column of text as codes into its distinct values, with NONE for a blank."""

    def __init__(self, cells: Cells) -> None:
        self.codes, values = distinct(cells.unify_dictionaries())
        self.values = values.cast(pa.string())

    def __getitem__(self, position: int) -> str:
        code = self.codes[position]
        return "" if code == NONE else str(self.values[code].as_py())

    def cells(self, positions: Indexes) -> Cells:
        """The text at these positions."""
        return taken(self.values, at(self.codes, positions, NONE))

    def codes_of(self, cells: Cells) -> Indexes:
        """The code that each of these texts has here, or NONE."""
        codes = pc.index_in(cells, self.values).fill_null(NONE)
        return np.asarray(codes.to_numpy(), np.intp)


class Spans:
    """Each array has an entry for every span. The recordings give up their pieces to it."""

    def __init__(self, recordings: list[TraceFile]) -> None:
        self.files = [recording.file for recording in recordings]
        pieces = [piece for recording in recordings for piece in recording.pieces]
        in_file = [sum(len(piece.numbers["line"]) for piece in each.pieces) for each in recordings]
        starts = np.cumsum([0, *(len(piece.numbers["line"]) for piece in pieces)])[:-1]
        self.file = np.repeat(np.arange(len(recordings), dtype=np.int32), in_file)
        self.line, self.kind, self.start, self.end, self.failed, version, ids, parents = (
            np.concatenate([piece.numbers.pop(name) for piece in pieces])
            for name in ("line", "kind", "start", "end", "failed", "version", "id", "parent")
        )
        texts, _ = do_each(partial(_texts, pieces), list(pieces[0].texts), rows=len(self))
        self.trace, self.name = texts["trace"], texts["name"]
        self.of_call = {name: texts[name] for name in CALL_TEXTS}
        self._keep_calls(pieces, starts)
        self._keep_labels(pieces, starts, {name for each in recordings for name in each.private})

        # A paged export, or one made twice, has a span more than once.
        self._room = np.bincount(self.trace.codes) * (np.iinfo(np.int64).max // len(self))
        self._first_key = np.cumsum(self._room) - self._room
        keys = self._keys(self.trace.codes, ids)
        if version.any():
            order = np.lexsort((version, keys))
        else:
            order = np.argsort(keys, kind="stable")
        self._by_key = order[np.append(np.diff(keys[order]) != 0, True)]
        self._sorted_keys = keys[self._by_key]
        self.stands = marked(len(self), self._by_key)
        self._refuse_unlike_copies(ids, version)

        self.parent = self.find(self.trace.codes, parents)
        self.is_orphan = (parents != NO_ID) & (self.parent == NONE)
        self._refuse_loops()

    def __len__(self) -> int:
        return len(self.line)

    def find(self, traces: NDArray[Any], ids: NDArray[Any]) -> Indexes:
        """The spans with these codes of their traces and `id_numbers`, or NONE."""
        keys = self._keys(traces, ids)
        places = np.searchsorted(self._sorted_keys, keys).clip(max=len(self._sorted_keys) - 1)
        is_found = (self._sorted_keys[places] == keys) & (ids != NO_ID) & (traces != NONE)
        return np.where(is_found, self._by_key[places], NONE)

    def nearest(self, among: Flags) -> Indexes:
        """For each span, itself or its nearest ancestor among these, or NONE."""
        if not among.any():
            return np.full(len(self), NONE)
        step = np.where(among, self.indexes, self.parent)
        climbing = np.flatnonzero((step != NONE) & ~among[step])
        # Each round doubles the distance covered, so a chain of any depth takes few.
        for _ in range(len(self).bit_length()):
            further = step[step[climbing]]
            step[climbing] = further
            climbing = climbing[(further != NONE) & ~among[further]]
        return step

    def nearest_above(self, among: Flags) -> Indexes:
        """For each span, its nearest ancestor among these, or NONE."""
        return at(self.nearest(among), self.parent, NONE)

    def outermost(self, among: Flags) -> Flags:
        """Those of these spans that are not beneath another of them."""
        is_outermost: Flags = among & (self.nearest_above(among) == NONE)
        return is_outermost

    def finding(self, code: str, cause: str, span: int, remedy: str) -> Finding:
        """A finding at the file and line of this span."""
        return finding(code, cause, self.files[self.file[span]].name, int(self.line[span]), remedy=remedy)

    def label_places(self, name: str) -> Indexes:
        """For each span, its place in this label's cells, or NONE."""
        places = np.full(len(self), NONE)
        if name in self.labels:
            holders = self.labels[name].spans
            places[holders] = np.arange(len(holders))
        return np.where(self.stands, places, NONE)

    def inherited_places(self, name: str) -> Indexes:
        """The same, where a span without the label has that of its nearest ancestor."""
        places = self.label_places(name)
        return at(places, self.nearest(places != NONE), NONE)

    @cached_property
    def indexes(self) -> Indexes:
        """The position of every span."""
        return np.arange(len(self))

    def _keys(self, traces: NDArray[Any], ids: NDArray[Any]) -> NDArray[np.int64]:
        """One number for a trace and an id. Two among a million spans share one once in 18 million files.

        Each trace has a range of numbers to itself, so keys come nearly in order and are quick to sort.
        """
        return np.asarray(self._first_key[traces] + ids % self._room[traces])

    def _refuse_unlike_copies(self, ids: NDArray[np.int64], version: NDArray[np.int64]) -> None:
        copies = np.flatnonzero(~self.stands)
        originals = self.find(self.trace.codes[copies], ids[copies])
        given = self.usage["input_tokens"]
        unlike = (version[copies] == version[originals]) & (given[copies] > 0)
        unlike &= given[copies] != given[originals]
        if unlike.any():
            cause = "Two spans have the same id and different tokens, so they could be one call or two."
            remedy = "Keep only the later export, or give each span its own id."
            raise WorksheetError(self.finding("ambiguous", cause, copies[np.argmax(unlike)], remedy))

    def _refuse_loops(self) -> None:
        is_top = self.parent == NONE
        roots = self.nearest(is_top)
        if len(looping := np.flatnonzero(~at(is_top, roots, False))):
            cause = "This file is damaged: a span is its own ancestor."
            raise WorksheetError(self.finding("unreadable", cause, looping[0], "Export it again."))

    def _keep_calls(self, pieces: list[Piece], starts: Indexes) -> None:
        holders = np.concatenate([p.call_spans + start for p, start in zip(pieces, starts, strict=True)])
        self.usage: dict[str, Floats] = {}
        for name in (*USAGE, "calls"):
            self.usage[name] = np.full(len(self), np.nan)
            self.usage[name][holders] = np.concatenate([piece.numbers.pop(name) for piece in pieces])
        for texts in self.of_call.values():
            codes = np.full(len(self), NONE, np.int32)
            codes[holders] = texts.codes
            texts.codes = codes

    def _keep_labels(self, pieces: list[Piece], starts: Indexes, private: set[str]) -> None:
        parts: dict[str, list[Label]] = defaultdict(list)
        for piece, start in zip(pieces, starts, strict=True):
            for name, label in piece.labels.items():
                parts[name].append(Label(label.spans + start, label.cells))
            piece.labels.clear()
        self.labels = {
            name: Label(np.concatenate([each.spans for each in its]), joined_cells([e.cells for e in its]))
            for name, its in parts.items()
            if name not in private
        }


def _texts(pieces: list[Piece], name: str) -> Texts:
    return Texts(joined_cells([piece.texts.pop(name) for piece in pieces]))
