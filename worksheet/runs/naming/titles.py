"""A unit or a currency that stands above the header, as in `All costs in cents`, and in no column's name."""

import re

from worksheet.findings import WorksheetError
from worksheet.patterns import regex
from worksheet.runs.asking import question
from worksheet.runs.batch import Batch, Keys, quoted
from worksheet.runs.cells import repeated
from worksheet.runs.columns import column_name
from worksheet.runs.units import currency_in, unit_size, without_unit
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

_THEN = r"(?: (?:are|is|all|shown|given|stated|below|per (?:task|row|attempt)))*(?::? in |: | \(|(?= per ))"
# The words that lead up to a unit.
_OPENINGS = {
    "cost": rf"\b(?:costs?|amounts?|prices|spend|charges|fees|money|figures|values){_THEN}"
    r"|\bcurrency[\s:,;]+|(?:^|[(,;] ?)in ",
    "seconds": rf"\b(?:times?|timings?|latency|latencies|durations?){_THEN}",
}
_WORD = regex(r"per (?:1k|1000|thousand) \w+|[^\s,.;:()]+")
_MOST_WORDS = 4


def with_title(batch: Batch, source: RunSource) -> Batch:
    """With the title's currency. Its unit is never applied, since a guess could be out a hundredfold."""
    if not batch.title:
        return batch
    for ours in _OPENINGS:
        if ours in batch.columns:
            _refuse_unit(batch, ours)
    if "cost" not in batch.columns or "currency" in batch.columns or "currency" in source.fill:
        return batch
    currencies = list(dict.fromkeys(filter(None, map(currency_in, _words_about("cost", batch.title)))))
    if not currencies or batch.numbers("cost", words=False).currencies:
        return batch
    if len(currencies) > 1:
        readings: list[Keys] = [{"fill": {"currency": currency}} for currency in currencies]
        raise question(batch, "The text above the header names more than one currency.", readings)
    note = ReadAs(key="columns", text=f"Costs are in {currencies[0]}, as the text above the header says.")
    return batch.with_columns({"currency": repeated(currencies[0], len(batch))}).noting(note)


def _refuse_unit(batch: Batch, ours: str) -> None:
    names = batch.origins.get(ours, [ours])
    is_ours = ours not in batch.origins  # `seconds` may head milliseconds, only because we ask for that name
    if not is_ours and not any(_lacks_unit(name, ours) for name in names):
        return
    for word in _words_about(ours, batch.title):
        if unit_size(word, ours) == 1:
            continue
        unit, heading = word.replace("_", " "), batch.headers.get(names[0], names[0])
        renamed = f"{heading} ({unit})"
        if names[0] == "seconds":
            renamed = f"time ({unit})"
        cause = f"The text above the header says {quoted(unit)}, and the column {quoted(heading)} does not."
        remedy = f"Rename the column `{renamed}` or, if that text is about something else, delete the text."
        raise WorksheetError(batch.at_header("ambiguous", cause, remedy))


def _lacks_unit(name: str, ours: str) -> bool:
    if ours == "cost":  # `cost_usd` may still be for a thousand tasks
        return unit_size(name, ours) == 1
    return without_unit(name, ours) == name


def _words_about(ours: str, title: str) -> list[str]:
    """The first few words after `Costs in` or `Currency:`, each spelt as a column's name would have it."""
    # A digit ends the phrase, since `Cost: 25 cents` is a figure and no unit.
    pattern = rf"(?:{_OPENINGS[ours]})((?:1000|1k|[^\d\n.;,)])*)"
    phrases = re.findall(pattern, title.lower().replace("1,000", "1000"), re.MULTILINE)
    return [column_name(word) for phrase in phrases for word in _WORD.findall(phrase)[:_MOST_WORDS]]
