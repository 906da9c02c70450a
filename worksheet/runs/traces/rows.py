"""The rows of traces: a candidate for each attempt, and one for each other call."""

import numpy as np
import pyarrow as pa

from worksheet.runs.cells import Cells, from_labels, from_numbers, is_text, repeated
from worksheet.runs.digests import shown_task
from worksheet.runs.numerals import Floats
from worksheet.runs.traces.attempts import TracedAttempts
from worksheet.runs.traces.labels import LabelRules
from worksheet.runs.traces.model import REPLAYED
from worksheet.runs.traces.positions import NONE, Flags, at, marked, taken
from worksheet.runs.traces.recording import USAGE, text_cells

GENERATE, _CALL, _GRADE = range(3)
_ORDINARY_TIERS = ("default", "standard", "auto", "standard_only", "on_demand")


class TraceRows:
    """For each row its attempt, stage and span. The candidate comes first, and holds the last call."""

    def __init__(self, attempts: TracedAttempts, is_kept: Flags) -> None:
        self.attempts = attempts
        self.spans = spans = attempts.spans
        candidates = np.flatnonzero(attempts.is_own[attempts.head] & is_kept)
        last_calls = attempts.last_call[candidates]
        others = np.flatnonzero(attempts.calls & is_kept[attempts.of_span] & ~marked(len(spans), last_calls))
        attempt = np.concatenate([candidates, attempts.of_span[others]])
        of_others = np.where(attempts.is_own[others], _CALL, _GRADE)
        stage = np.concatenate([np.full(len(candidates), GENERATE), of_others])
        call = np.concatenate([last_calls, others])
        order = np.lexsort((at(spans.start, call, 0), stage, attempt))
        self.attempt, self.stage, self.call = attempt[order], stage[order], call[order]
        self.span = np.where(self.call == NONE, attempts.head[self.attempt], self.call)
        self.candidate_attempt = np.where(self.stage == GENERATE, self.attempt, NONE)

    def stages(self, *, as_candidates: bool) -> Cells:
        """The `stage` column. With `as_candidates`, every call of the system's is a candidate."""
        return from_labels(self.stage, ["generate", "generate" if as_candidates else "call", "grade"])

    def of_calls(self) -> dict[str, Cells]:
        """The columns that every trace has."""
        spans, attempts = self.spans, self.attempts
        errored = at(attempts.errored, self.candidate_attempt, False)
        graded_by = attempts.graded_by[self.span]
        names = [shown_task(name) for name in spans.name.values.to_pylist()]
        columns = {
            "trace_id": spans.trace.cells(self.span),
            "span": from_labels(spans.name.codes[np.where(graded_by == NONE, self.span, graded_by)], names),
            "status": from_labels(errored.astype(np.intp), ["ok", "error"]),
            "model": spans.of_call["model"].cells(self.call),
            "response_id": spans.of_call["response_id"].cells(self.call),
            "service_tier": self._tiers(),
            "seconds": from_numbers(self._seconds()),
        }
        usage = self._usage(errored)
        if "cost" in usage:
            columns["currency"] = repeated("USD", len(self.stage))
        return columns | {name: from_numbers(values) for name, values in usage.items()}

    def label(self, name: str, rules: LabelRules) -> Cells:
        """Text holds for every row beneath its span. A number may be a quantity, so it is on one row."""
        cells = self.spans.labels[name].cells
        places = self.spans.inherited_places(name)[self.span]
        of_attempt = self.attempts.label_places(name)[self.attempt]
        if (is_text(cells) or name in rules.of_every_row) and name not in rules.amounts:
            return taken(cells, np.where(places == NONE, of_attempt, places))
        is_free = (places == NONE) & (self.stage == GENERATE) & ~np.isin(of_attempt, places)
        places = np.where(is_free, of_attempt, places)
        # Where an attempt inherits a number, its other rows do not repeat it.
        keys = self.attempt * (len(cells) + 1) + places
        is_first = marked(len(places), np.unique(keys, return_index=True)[1])
        is_repeat = ~is_first & (places != NONE) & (self.stage == _CALL)
        if name in rules.amounts and is_repeat.any():
            with_zero = pa.chunked_array([*cells.chunks, *text_cells(["0"]).cast(cells.type).chunks])
            return taken(with_zero, np.select([is_first, is_repeat], [places, len(cells)], NONE))
        return taken(cells, np.where(is_first, places, NONE))

    def _usage(self, errored: Flags) -> dict[str, Floats]:
        usage = {name: at(self.spans.usage[name], self.call, np.nan) for name in (*USAGE, "calls")}
        # Platforms write a cost of 0 for a model whose price they do not know.
        has_tokens = (usage["input_tokens"] > 0) | (usage["output_tokens"] > 0)
        is_replay = at(self.spans.label_places(REPLAYED), self.call, NONE) != NONE
        usage["cost"][(usage["cost"] == 0) & has_tokens & ~is_replay] = np.nan
        never_called = errored & (self.call == NONE)
        for name in ("input_tokens", "output_tokens", "cost", "calls"):
            usage[name][never_called] = 0.0
        if (usage["calls"][~never_called] == 1).all():
            del usage["calls"]
        # The zeros of failed calls are no evidence that the others' usage was recorded.
        return {name: values for name, values in usage.items() if (values > 0).any() or name == "calls"}

    def _seconds(self) -> Floats:
        """The candidate has the whole attempt's time, so its other calls add none."""
        own = (self.spans.end - self.spans.start)[self.span].round(6)
        whole = self.attempts.seconds[self.attempt]
        of_call = np.where(np.isnan(whole), np.nan, 0.0)
        return np.choose(self.stage, [whole, of_call, np.where(own >= 0, own, np.nan)])

    def _tiers(self) -> Cells:
        tiers = self.spans.of_call["service_tier"]
        names = [None if name in _ORDINARY_TIERS else name for name in tiers.values.to_pylist()]
        return taken(text_cells(names), at(tiers.codes, self.call, NONE))
