"""Hold an offer against the work that it is to price, and say when that leaves the charge unknown."""

from collections.abc import Iterator, Sequence

from worksheet.findings import Finding
from worksheet.pricing import usage_gaps, where_gaps
from worksheet.pricing.charged import ChargedRows
from worksheet.pricing.meters import rows_billed
from worksheet.pricing.tariff import Tariff
from worksheet.runs import Table
from worksheet.schema.offer import Line
from worksheet.stats.arrays import Ints


def pricing_gaps(
    tariff: Tariff, table: Table, charged: Ints, others: Sequence[Table] = ()
) -> Iterator[Finding]:
    """What makes the bill for the `charged` rows doubtful. `others` are the other arms' tables."""
    rows = ChargedRows(table, charged)
    yield from _negative_meters(tariff.lines, rows)
    yield from usage_gaps.zero_costs([line for line in tariff.lines if line.each == "call"], rows)
    if not tariff.offer:
        return
    lines = [line.model_copy(update={"where": rows_billed(line, table)}) for line in tariff.lines]
    per_call = [line for line in lines if line.each == "call"]
    # These often see one slip, which is told once.
    passed_over = [
        *where_gaps.other_resolutions(tariff.lines, rows),
        *where_gaps.unmatched_values(lines, rows, others),
        *usage_gaps.unpriced_rows(per_call, rows),
        *where_gaps.unnamed_models(lines, rows),
    ]
    yield from passed_over[:1]
    yield from usage_gaps.unpriced_kinds(per_call, rows)
    yield from usage_gaps.unaccounted_usage(per_call, rows)
    yield from usage_gaps.priced_twice(tariff.offer, per_call, rows)
    yield from usage_gaps.summed_calls(per_call, rows)
    yield from where_gaps.resolutions_on_calls(per_call, rows)
    yield from usage_gaps.mixed_models(per_call, rows)
    yield from usage_gaps.mixed_tiers(per_call, rows)


def why_unpriced(
    tariff: Tariff, table: Table, charged: Ints, gaps: list[Finding], counted: Sequence[object]
) -> str | None:
    """Why the charge is not established, if it is not. `counted` says of each line whether it counted anything."""
    for gap in gaps:
        # Mixed models block signing instead, as a person may know that they cost the same.
        if gap.code != "mixed-models":
            return gap.message
    if not tariff.offer:
        return None
    lines = list(zip(tariff.lines, counted, strict=True))
    lines = [(line, any_units) for line, any_units in lines if not line.internal] or lines
    # If every line depends on the data and none counts anything, the offer is more likely wrong than free.
    idle = all((line.where or line.meter) and not any_units for line, any_units in lines)
    if idle and (lines or not tariff.minimum):
        return "The offer prices nothing that this option uses. Check its lines, `where` and `meter`."
    return None


def _negative_meters(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    for meter in dict.fromkeys(line.meter for line in lines if line.meter):
        if (negative := charged.marked(charged.table.numbers(meter) < 0)).any():
            cause = f"`{meter}` is negative, and is billed."
            yield charged.finding("bad-value", cause, negative, "Correct it.")
