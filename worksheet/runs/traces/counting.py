"""The one rule against counting a call twice.

Usage is counted where it is recorded deepest. A span with usage beneath it repeats or adds up that usage, and
gives only what is missing there. Of two spans side by side that record one response, the first is counted.
"""

import numpy as np
from msgspec import Struct

from worksheet.display import plural
from worksheet.findings import Finding, WorksheetError
from worksheet.runs.numerals import Floats
from worksheet.runs.traces.model import CALL
from worksheet.runs.traces.positions import NONE, Flags, Indexes, at, marked
from worksheet.runs.traces.recording import USAGE
from worksheet.runs.traces.spans import Spans

_DEEPEST_NESTING = 100
_ROUNDING = 0.01  # of a cost, whose parts may each have been rounded
_TOTALS = ("input_tokens", "output_tokens")


class CountedCalls(Struct):
    """The spans that each stand for one call, and any doubt about them."""

    calls: Flags
    findings: list[Finding]


def count_once(spans: Spans, attempt: Indexes) -> CountedCalls:
    """Choose the spans to count, and complete their usage from the others."""
    _add_larger_parts(spans)
    usage = spans.usage
    has_usage = spans.stands & ((usage["input_tokens"] > 0) | (usage["output_tokens"] > 0))
    has_tokens_beneath = marked(len(spans), spans.nearest_above(has_usage)[has_usage])
    has_usage |= spans.stands & (usage["cost"] > 0)
    above = spans.nearest_above(has_usage)
    repeats = has_tokens_beneath | marked(len(spans), above[has_usage])
    repeats &= ~_encloses_only_other_responses(spans, has_usage, above)
    counted = has_usage & ~repeats
    counted &= ~_second_records(spans, counted, attempt)
    findings = _complete_from_above(spans, counted, repeats)

    # A call that reports nothing still counts, unless it is another record of one that does.
    is_call = spans.stands & (spans.kind == CALL)
    recorded = is_call | has_usage
    has_call_beneath = marked(len(spans), spans.nearest_above(recorded)[recorded])
    is_within_counted = spans.nearest_above(counted) != NONE
    silent = is_call & ~has_usage & ~has_call_beneath & ~is_within_counted
    for name in (*_TOTALS, "cost"):
        usage[name][silent & spans.failed] = 0.0
    return CountedCalls(counted | silent, findings)


def _add_larger_parts(spans: Spans) -> None:
    """A part that is larger than its whole was counted beside it, whatever the recorder's convention."""
    usage = spans.usage
    cache = np.nan_to_num(usage["cached_tokens"]) + np.nan_to_num(usage["cache_write_tokens"])
    for whole, part in (("input_tokens", cache), ("output_tokens", usage["reasoning_tokens"])):
        usage[whole] += np.where(part > usage[whole], part, 0)


def _encloses_only_other_responses(spans: Spans, has_usage: Flags, above: Indexes) -> Flags:
    """Calls during which other calls were made. Their response ids show that none repeats another."""
    response = spans.of_call["response_id"].codes
    inner = np.flatnonzero(has_usage & (above != NONE))
    may_be_same = (response[inner] == NONE) | (response[inner] == response[above[inner]])
    has_id: Flags = response != NONE
    return has_usage & has_id & ~marked(len(spans), above[inner[may_be_same]])


def _second_records(spans: Spans, counted: Flags, attempt: Indexes) -> Flags:
    """Spans with another's response id or, lacking one, another library's tokens at the same moment."""
    response, recorder = spans.of_call["response_id"].codes, spans.of_call["recorder"].codes
    inputs, outputs = (np.nan_to_num(spans.usage[name]) for name in _TOTALS)
    calls = np.flatnonzero(counted)
    is_second = np.zeros(len(spans), bool)

    named = calls[response[calls] != NONE]
    order = named[np.lexsort((outputs[named], response[named], attempt[named]))]
    first, second = order[:-1], order[1:]
    same = _equal(first, second, attempt, response, outputs)
    _fold(spans, first[same], second[same], is_second)

    calls = calls[~is_second[calls]]
    order = calls[np.lexsort((spans.start[calls], outputs[calls], inputs[calls], attempt[calls]))]
    first, second = order[:-1], order[1:]
    same = _equal(first, second, attempt, inputs, outputs) & (recorder[first] != recorder[second])
    same &= (response[first] == NONE) | (response[second] == NONE)
    same &= spans.start[second] < spans.end[first]
    # In a run of such neighbours, from parallel calls, pairs are taken from its start.
    places = np.arange(len(same))
    run_start = np.maximum.accumulate(np.where(same, 0, places + 1))
    same &= (places - run_start) % 2 == 0
    _fold(spans, first[same], second[same], is_second)
    return is_second


def _equal(first: Indexes, second: Indexes, *columns: np.ndarray) -> Flags:
    return np.asarray(np.logical_and.reduce([column[first] == column[second] for column in columns]))


def _fold(spans: Spans, kept: Indexes, dropped: Indexes, is_second: Flags) -> None:
    """Mark the second records, and give what only they say to the first of each run."""
    is_second[dropped] = True
    starts_run = ~is_second[kept]
    kept = kept[np.flatnonzero(starts_run)[np.cumsum(starts_run) - 1]]
    _fill_blanks(spans, kept, dropped)


def _fill_blanks(spans: Spans, calls: Indexes, others: Indexes) -> None:
    """Complete these calls from other records of the same calls."""
    for name in USAGE:
        values = spans.usage[name]
        is_fuller = values[others] > np.nan_to_num(values[calls], nan=-1)
        # Of two costs, the call's own stands. Of two counts, the smaller has left a part out.
        if name == "cost":
            is_fuller &= ~(values[calls] > 0)
        values[calls[is_fuller]] = values[others[is_fuller]]
    for texts in spans.of_call.values():
        is_blank = texts.codes[calls] == NONE
        texts.codes[calls[is_blank]] = texts.codes[others[is_blank]]


class _Nesting:
    """Each counted span (`calls`), paired with each span above it that repeats usage (`outer`)."""

    def __init__(self, spans: Spans, counted: Flags, repeats: Flags) -> None:
        self.spans = spans
        self.calls, self.outer = _enclosing_pairs(spans, counted, repeats)

    def beneath(self, values: Floats | Flags) -> Floats:
        """For each span, the sum of these values over the calls that it encloses."""
        return np.bincount(self.outer, np.nan_to_num(values[self.calls]), len(self.spans)).astype(float)

    def complete_lone_calls(self) -> None:
        """A span that holds one call, and says nothing against it, is another record of that call."""
        inputs, outputs = (self.spans.usage[name] for name in _TOTALS)
        holds_one = np.bincount(self.outer, minlength=len(self.spans)) == 1
        outputs_beneath = self.beneath(outputs)
        has_none_beneath = self.beneath(inputs) + outputs_beneath == 0
        is_copy = holds_one & ((outputs == outputs_beneath) | np.isnan(outputs) | has_none_beneath)
        pairs = is_copy[self.outer]
        _fill_blanks(self.spans, self.calls[pairs], self.outer[pairs])

    def differing(self) -> Flags:
        """The spans whose usage is not that of the calls beneath them."""
        inputs, outputs, cost = (self.spans.usage[name] for name in (*_TOTALS, "cost"))
        outputs_beneath, cost_beneath = self.beneath(outputs), self.beneath(cost)
        has_more = (outputs > outputs_beneath) | (inputs > self.beneath(inputs))
        is_smaller_call = (self.spans.kind == CALL) & (outputs < outputs_beneath)
        is_priced_beneath = (cost_beneath > 0) & (self.beneath(np.isnan(cost)) == 0)
        costs_more = is_priced_beneath & (cost > (1 + _ROUNDING) * cost_beneath)
        return np.asarray(has_more | is_smaller_call | costs_more)

    def share_costs(self, among: Flags) -> None:
        """A cost that is known only for the whole is shared by tokens, which keeps the total."""
        usage = self.spans.usage
        cost = usage["cost"]
        tokens = np.nan_to_num(usage["input_tokens"]) + np.nan_to_num(usage["output_tokens"])
        all_tokens = self.beneath(tokens)
        pairs = (among & (cost > 0) & (self.beneath(cost) == 0) & (all_tokens > 0))[self.outer]
        part, whole = self.calls[pairs], self.outer[pairs]
        cost[part] = cost[whole] * tokens[part] / all_tokens[whole]


def _complete_from_above(spans: Spans, counted: Flags, repeats: Flags) -> list[Finding]:
    """Hand down what only an enclosing span says, and doubt one that does not add up."""
    nesting = _Nesting(spans, counted, repeats)
    nesting.complete_lone_calls()
    differs = repeats & nesting.differing()
    nesting.share_costs(~differs)
    if not differs.any():
        return []
    cause = (
        f"The usage of {plural(differs.sum(), 'span')} differs from that of the calls beneath, which are "
        "the ones counted. Some calls may not have been recorded."
    )
    remedy = "Trace every call, and export the traces again."
    return [spans.finding("partial-log", cause, int(np.argmax(differs)), remedy)]


def _enclosing_pairs(spans: Spans, counted: Flags, repeats: Flags) -> tuple[Indexes, Indexes]:
    """Each counted span with each span above it that repeats usage, the outermost pairs first."""
    above = spans.nearest_above(repeats)
    calls = np.flatnonzero(counted)
    outer = above[calls]
    levels = []
    for _ in range(_DEEPEST_NESTING):
        calls, outer = calls[outer != NONE], outer[outer != NONE]
        levels.append((calls, outer))
        if not len(calls):
            all_calls, all_outer = zip(*reversed(levels), strict=True)
            return np.concatenate(all_calls), np.concatenate(all_outer)
        outer = at(above, outer, NONE)
    cause = f"This call lies beneath more than {_DEEPEST_NESTING} spans that report usage, the limit."
    raise WorksheetError(spans.finding("too-large", cause, calls[0], "Record usage on the calls alone."))
