"""The spans that are the evaluation's own grading: those that the format or `grading_when` marks."""

import numpy as np

from worksheet.display import listing
from worksheet.findings import did_you_mean
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.cells import Cells
from worksheet.runs.columns import column_name
from worksheet.runs.source_file import NoGradingSpans
from worksheet.runs.table import Table
from worksheet.runs.traces.labels import LabelRules
from worksheet.runs.traces.model import GRADING
from worksheet.runs.traces.positions import NONE, Flags, Indexes, taken
from worksheet.runs.traces.spans import Spans
from worksheet.schema.source import RunSource

_NOTHING_GRADES = {"span": ["none"]}


def named_as_grading(spans: Spans, source: RunSource, rules: LabelRules) -> Flags | None:
    """The spans that `grading_when` names, or None if that is left to the rows.

    The rows have columns that the spans lack, such as a join's, and a misspelling is found there.
    """
    rule = source.grading_when
    if rule == _NOTHING_GRADES:
        return np.zeros(len(spans), bool)
    columns = {column_name(name): _cells(spans, column_name(name), rules) for name in rule}
    if not columns or any(cells is None for cells in columns.values()):
        return None
    batch = Batch(spans.files[:1], columns, np.arange(len(spans), dtype=np.int32))
    matches: Flags = Table([batch], RunSource(path=source.path)).matches(rule) == 1
    if matches.any():
        return matches
    if "span" in columns:
        names = spans.name.values[:999].to_pylist()
        wanted = rule.get("span")
        hint = did_you_mean(wanted[0], names) if isinstance(wanted, list) else ""
        cause = f"`grading_when` fits no span. The spans are called {listing(map(quoted, names), most=12)}."
        remedy = f"{hint} Correct it, or remove it."
        raise NoGradingSpans(spans.finding("bad-value", cause, 0, remedy.strip()))
    return None


def grading_spans(spans: Spans, named: Flags | None) -> Indexes:
    """For each span, the span that makes it grading: itself, an ancestor, or NONE."""
    by_format = spans.nearest(spans.kind == GRADING)
    if named is None:
        return by_format
    by_rule = spans.nearest(named)
    return np.where(by_rule == NONE, by_format, by_rule)


def _cells(spans: Spans, name: str, rules: LabelRules) -> Cells | None:
    """A column's value for every span. A label holds for the spans beneath the one that has it."""
    name = rules.mapped.get(name, [name])[0]
    if name == "span":
        return spans.name.cells(spans.indexes)
    if name in spans.of_call:
        return spans.of_call[name].cells(spans.indexes)
    if name in spans.labels:
        return taken(spans.labels[name].cells, spans.inherited_places(name))
    return None
