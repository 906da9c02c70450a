"""Spans grouped into attempts: usually one to a trace, with its time and whether it ended in an error."""

from functools import cached_property

import numpy as np

from worksheet.display import plural
from worksheet.findings import Finding, WorksheetError
from worksheet.runs.batch import quoted
from worksheet.runs.cells import distinct
from worksheet.runs.numerals import Floats
from worksheet.runs.traces.counting import count_once
from worksheet.runs.traces.model import TASK
from worksheet.runs.traces.positions import NONE, Flags, Indexes, at, first_in_group, marked
from worksheet.runs.traces.spans import Spans


class TracedAttempts:
    """Attempts are numbered in order of their start. `head` is the outermost span of each."""

    def __init__(self, spans: Spans, graded_by: Indexes, names: list[str]) -> None:
        """`names` are the labels that tell attempts apart, where a trace holds more than one."""
        self.spans = spans
        self.graded_by = graded_by
        self.is_own = spans.stands & (graded_by == NONE)  # the system's work
        heads = self._trace_heads()
        for name in names:
            heads = self._split(heads, name)
        self.head = np.flatnonzero(marked(len(spans), heads[spans.stands]))
        self.head = self.head[np.argsort(spans.start[self.head], kind="stable")]
        numbers = np.zeros(len(spans), np.intp)
        numbers[self.head] = np.arange(len(self.head))
        self.of_span = numbers[heads]
        counted = count_once(spans, self.of_span)
        self.calls = counted.calls
        self.findings = counted.findings

    def __len__(self) -> int:
        return len(self.head)

    def having(self, among: Flags) -> Flags:
        """The attempts that have one of these spans."""
        return marked(len(self), self.of_span[among])

    def first(self, among: Indexes) -> Indexes:
        """For each attempt, the first of its spans in this list, or NONE."""
        return first_in_group(len(self), self.of_span[among], among)

    def label_places(self, name: str) -> Indexes:
        """For each attempt, its place in a label's cells: the head's, or else that of another span."""
        places = self.spans.label_places(name)
        holders = np.flatnonzero(places != NONE)
        holders = holders[np.argsort(~self.is_own[holders], kind="stable")]
        of_head = self.spans.inherited_places(name)[self.head]
        return np.where(of_head == NONE, at(places, self.first(holders), NONE), of_head)

    @cached_property
    def last_call(self) -> Indexes:
        """Each attempt's last call that is not grading, or NONE."""
        calls = np.flatnonzero(self.calls & self.is_own)[::-1]
        return self.first(calls[np.argsort(-self.spans.end[calls], kind="stable")])

    @cached_property
    def errored(self) -> Flags:
        """The attempts that the system ended with an error. An error in the grading is not the system's."""
        spans = self.spans
        failed = spans.failed & self.is_own
        is_head = marked(len(spans), self.head)
        holds_grading = marked(len(spans), spans.parent[spans.stands & ~self.is_own])
        step_failed = failed & ~is_head & ~holds_grading
        judge_failed = self.having(spans.failed & spans.stands & ~self.is_own)
        own_step_failed = self.having(step_failed & at(is_head, spans.parent, False))
        head_failed = failed[self.head] & (~judge_failed | own_step_failed)
        never_called = (self.last_call == NONE) & self.having(step_failed)
        task_failed = self.having(failed & (spans.kind == TASK))
        return np.asarray(head_failed | never_called | task_failed | at(failed, self.last_call, False))

    @cached_property
    def seconds(self) -> Floats:
        """How long the system took: its task's span if it has one, or the head's less any grading."""
        spans = self.spans
        start, end = spans.start[self.head], spans.end[self.head]
        # A trace with several roots, or none, runs from the first of its spans to the last.
        loose = np.flatnonzero((spans.parent == NONE) & spans.stands)
        np.fmin.at(start, self.of_span[loose], spans.start[loose])
        np.fmax.at(end, self.of_span[loose], spans.end[loose])
        task = self.first(np.flatnonzero(self.is_own & (spans.kind == TASK)))
        seconds = end - start - self._grading_seconds(start, end)
        seconds = np.where(task == NONE, seconds, spans.end[task] - spans.start[task])
        return np.where(seconds.round(6) >= 0, np.abs(seconds.round(6)), np.nan)

    def cut_short(self) -> list[Finding]:
        """A blocker if some traces lack the root that others have. A root is written last."""
        is_orphan = self.spans.is_orphan[self.head] & self.having(self.calls)
        is_whole = ~self.spans.is_orphan[self.head] & self.having(self.calls)
        if not is_orphan.any() or not is_whole.any():
            return []
        cause = f"The root span is missing from {plural(is_orphan.sum(), 'trace')}, so calls may be too."
        remedy = "Export whole traces, and give every file that holds a part of them."
        return [self.spans.finding("partial-log", cause, self.head[np.argmax(is_orphan)], remedy)]

    def _grading_seconds(self, start: Floats, end: Floats) -> Floats:
        """The time within each attempt during which any grading ran. Judges may run at once."""
        spans = self.spans
        grading = np.flatnonzero(spans.outermost(spans.stands & ~self.is_own) & (spans.end > spans.start))
        attempt = self.of_span[grading]
        moments = np.concatenate(
            [times[grading].clip(start[attempt], end[attempt]) for times in (spans.start, spans.end)]
        )
        attempt = np.tile(attempt, 2)
        order = np.lexsort((moments, attempt))
        running = np.cumsum(np.repeat([1, -1], len(grading))[order])[:-1] > 0
        stretches = np.diff(moments[order])[running]
        return np.bincount(attempt[order][:-1][running], stretches, len(self)).astype(float)

    def _trace_heads(self) -> Indexes:
        """For each span, its trace's root. Of several spans with no parent here, it is the last to end."""
        spans = self.spans
        tops = np.flatnonzero(spans.stands & (spans.parent == NONE))
        tops = tops[np.lexsort((-spans.end[tops], spans.is_orphan[tops], ~self.is_own[tops]))]
        traces = spans.trace.codes
        return first_in_group(len(spans.trace.values), traces[tops], tops)[traces]

    def _split(self, heads: Indexes, name: str) -> Indexes:
        """Where one head has several values of this label beneath it, each span that has one is a head."""
        spans = self.spans
        if name not in spans.labels:
            return heads
        values = at(distinct(spans.labels[name].cells)[0], spans.label_places(name), NONE)
        above = at(values, spans.nearest_above(values != NONE), NONE)
        holders = np.flatnonzero(self.is_own & (values != NONE) & (values != above))
        one_value = first_in_group(len(spans), heads[holders], values[holders])
        is_mixed = marked(len(spans), heads[holders][values[holders] != one_value[heads[holders]]])
        holders = holders[is_mixed[heads[holders]]]
        if not len(holders):
            return heads
        self._refuse_steps(holders, heads[holders] * len(values) + values[holders], name)
        holder = spans.nearest(marked(len(spans), holders))
        # Grading that carries the label belongs with the attempt that has the same value.
        grading = np.flatnonzero(~self.is_own & (holder == NONE) & is_mixed[heads])
        if len(grading):
            grading_values = at(values, spans.nearest(values != NONE)[grading], NONE)
            by_value = {(heads[span], values[span]): span for span in holders[::-1]}
            for span, value in zip(grading, grading_values, strict=True):
                holder[span] = by_value.get((heads[span], value), NONE)
        return np.where(holder == NONE, heads, holder)

    def _refuse_steps(self, holders: Indexes, groups: Indexes, name: str) -> None:
        """Spans side by side with one task are repeats if they are alike, and otherwise may be steps."""
        order = np.argsort(groups, kind="stable")
        names = self.spans.name.codes[holders[order]]
        unlike = (np.diff(groups[order]) == 0) & (np.diff(names) != 0)
        if unlike.any():
            cause = (
                f"This trace holds several values of {quoted(name)}, and different spans share one, "
                "so they could be one attempt or several."
            )
            remedy = "Record each attempt as its own trace, or beneath one span that has this attribute."
            span = holders[order][np.argmax(unlike)]
            raise WorksheetError(self.spans.finding("ambiguous", cause, span, remedy))
