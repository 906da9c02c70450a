"""Usage that an offer's lines would leave free, price twice, or price at the wrong rate."""

from collections.abc import Callable, Iterator

import numpy as np

from worksheet.display import listing, plural
from worksheet.findings import Finding
from worksheet.patterns import regex
from worksheet.pricing.charged import TOKEN_KINDS, TOKEN_METERS, ChargedRows, columns_of, meter_of
from worksheet.pricing.model_names import is_one_model
from worksheet.runs import column_name
from worksheet.schema.offer import Line, Offer
from worksheet.schema.source import Range
from worksheet.stats.arrays import Bools

_CALL_COUNT = regex(r"(.*\.)?(n_|num_|total_)?((api|llm|model)_)?(calls|requests|call_count|request_count)")
_TURN_COUNT = regex(r"(.*\.)?(n_|num_|total_)?(turns|steps|turn_count|step_count)")
# Each part is also counted in its whole.
_PARTS = (("cached_tokens", "input_tokens"), ("reasoning_tokens", "output_tokens"))
STANDARD_TIERS = {"default", "standard", "auto"}  # providers' names for the tier at list price
_COST_DECIMALS = range(2, 7)
_NEGLIGIBLE_SHARE = 0.01


def unpriced_rows(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Rows that have some of a metered usage, and that no line is aimed at."""
    meters = {meter_of(line) for line in lines if line.meter and not line.internal}
    if meters & set(TOKEN_METERS):
        meters |= set(TOKEN_KINDS)
    # A fee on every call says nothing of the usage; a line aimed at some rows, or a price of 0, does.
    priced = charged.picked_by(line for line in lines if line.meter or line.where or line.is_free)
    for meter in sorted(meters):
        missed = charged.using(meter) & ~priced
        if missed.any():
            yield _no_price("unpriced-rows", meter, missed, charged)
            return


def unpriced_kinds(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Rows that are priced by the token, and have a kind of token that their lines forget."""
    by_token = _priced_by_token(lines, charged)
    if not by_token.any():
        return
    for kind in TOKEN_KINDS:
        covering = {kind, "total_tokens", "cost"}
        if kind != "output_tokens":
            covering.add("input_tokens")
        missed = by_token & charged.using(kind)
        missed &= ~charged.picked_by(line for line in lines if meter_of(line) in covering)
        if missed.any():
            yield _no_price("unpriced-usage", kind, missed, charged)
            return


def unaccounted_usage(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Usage of a kind that is not ours, such as audio tokens, on rows that are priced by the token."""
    if not charged.table.other_usage:
        return
    by_token = _priced_by_token(lines, charged)
    for column in charged.table.other_usage:
        missed = by_token & charged.using(column)
        missed &= ~charged.picked_by(line for line in lines if meter_of(line) in (column, "cost"))
        if missed.any():
            cause = f"The offer prices tokens, and has no price for `{column}`."
            remedy = (
                f"Add the line `{{each: call, meter: {column}, price: PRICE, per: UNITS}}`. "
                f"If it is free, or counted in the other tokens, add `ignore: [{column}]` under `runs`."
            )
            remedy = charged.table.usage_remedies.get(column) or remedy
            yield charged.finding("unaccounted", cause, missed, remedy)


def priced_twice(offer: Offer, lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Tokens that two lines both charge in full."""
    if len(offer.tokens) > 1:
        token_lines = offer.token_lines
        for kind in TOKEN_KINDS:
            prices = sum(_surely_picked(line, charged) for line in token_lines if line.meter == kind)
            twice = (prices > 1) & charged.using(kind)
            if twice.any():
                cause = f"Two entries of `tokens` both price {plural(twice.sum(), 'charged row')}."
                remedy = (
                    "Give each entry a `where` that picks only its own rows. A surcharge goes under `lines`."
                )
                yield charged.finding("priced-twice", cause, twice, remedy)
                return
    paid = [line for line in lines if not line.internal and not line.is_free]
    for part, whole in _PARTS:
        twice = charged.picked_by(line for line in paid if meter_of(line) == part)
        if twice.any():
            twice &= charged.using(part) & charged.picked_by(line for line in paid if meter_of(line) == whole)
        if twice.any():
            cause = f"`{whole}` includes `{part}`, and the offer charges for both."
            remedy = "Write these prices as `tokens: {input: …, cached: …, output: …}`, which counts each token once."
            yield charged.finding("priced-twice", cause, twice, remedy)


def zero_costs(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Rows with tokens and a cost of 0, which harnesses record for a model that they have no price for."""
    recorded = [line for line in lines if meter_of(line) == "cost"]
    if not recorded:
        return
    zero = charged.marked(charged.table.numbers("cost") == 0)
    if not zero.any():
        return
    # A request that was refused before any output is not billed.
    served = charged.using("input_tokens") & charged.labelled("status", "ok")
    zero &= (served | charged.using("output_tokens")) & charged.picked_by(recorded)
    zero &= ~charged.picked_by(line for line in lines if _stands_in_for_cost(line))
    if zero.any() and not _rounded_to_zero(zero, charged):
        cause = f"`cost` is zero on {plural(zero.sum(), 'row')} with real token counts: unpriced, not free."
        remedy = (
            "Price the tokens in an `offer`. If those rows are free, give the offer the lines "
            "`{each: call, meter: cost, price: 1}` and `{each: call, where: {cost: 0}, price: 0}`."
        )
        yield charged.finding("unpriced-rows", cause, zero, remedy)


def summed_calls(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """Terms that are set for each call, on rows that add several calls up."""
    columns = charged.table.columns
    counts = [name for name in columns if _CALL_COUNT.fullmatch(name) or _TURN_COUNT.fullmatch(name)]
    for count in counts:
        # Only terms set per call need the count, so a column of text by that name is no error.
        calls = charged.table.parsed(count).values[charged.rows]
        summed = calls > 1
        if count == "calls":  # a log leaves this blank where it gives the sum of an unknown number
            summed |= np.isnan(calls) & charged.using("input_tokens")
        if not summed.any():
            continue
        for line in lines:
            if _is_fee_per_call(line) and _CALL_COUNT.fullmatch(count):
                doubted = summed & charged.picked_by([line])
                remedy = f"Add `meter: {count}` to pay for each, or `where: {{stage: generate}}` to pay once."
            else:
                doubted = summed & _depends_on_each_call(line, charged)
                remedy = "Give a row for each call, with `rows: calls` under `runs`, or state one price."
            if doubted.any():
                cause = f"The offer has terms for each call, and by `{count}` a row may sum several."
                yield charged.finding("summed-calls", cause, doubted, remedy)
                return


def mixed_models(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """One price for the tokens of several models."""
    column = "model" if charged.table.has("model") else "system"
    unnamed = [line for line in lines if "model" not in columns_of(line)]
    return _one_price_for_several(column, is_one_model, unnamed, charged)


def mixed_tiers(lines: list[Line], charged: ChargedRows) -> Iterator[Finding]:
    """One price for tokens that the provider served at several tiers, such as at once and in a batch."""
    return _one_price_for_several("service_tier", _is_one_tier, lines, charged)


def _one_price_for_several(
    column: str, are_alike: Callable[[list[str]], bool], lines: list[Line], charged: ChargedRows
) -> Iterator[Finding]:
    if len(charged.table.labels(column).names) < 2:
        return
    for line in lines:
        if line.internal or line.is_free or column in columns_of(line) or meter_of(line) not in TOKEN_METERS:
            continue
        priced = charged.picked_by([line]) & charged.using(meter_of(line))
        labels = charged.labels(column, priced)
        if not are_alike(labels):
            remedy = f"Give each its own, with `where: {{{column}: NAME}}`, or list there those that share a price."
            yield charged.finding("mixed-models", f"One price covers {listing(labels)}.", priced, remedy)
            return


def _is_one_tier(tiers: list[str]) -> bool:
    return len(tiers) <= 1 or set(tiers) <= STANDARD_TIERS


def _no_price(code: str, meter: str, missed: Bools, charged: ChargedRows) -> Finding:
    cause = f"The offer has no price for some `{meter}`, on {plural(missed.sum(), 'charged row')}."
    return charged.finding(code, cause, missed, "Add a line for them, at price 0 if they are free.")


def _priced_by_token(lines: list[Line], charged: ChargedRows) -> Bools:
    paid = (line for line in lines if not line.internal and not line.is_free)
    return charged.picked_by(line for line in paid if meter_of(line) in TOKEN_METERS)


def _surely_picked(line: Line, charged: ChargedRows) -> Bools:
    picked: Bools = (charged.table.matches(line.where) == 1)[charged.rows]
    return picked


def _stands_in_for_cost(line: Line) -> bool:
    """Whether the line says what rows with no recorded cost come to."""
    if meter_of(line) in TOKEN_METERS:
        return True
    if line.is_free:
        return bool(line.where)
    return meter_of(line) != "cost" and bool(columns_of(line) & {"cost", "model", "system"})


def _rounded_to_zero(zero: Bools, charged: ChargedRows) -> bool:
    """Whether these rows are too small to show in the column's decimals, and too few to matter."""
    costs = np.nan_to_num(charged.numbers("cost"))
    tokens = np.nan_to_num(charged.numbers("input_tokens")) + np.nan_to_num(charged.numbers("output_tokens"))
    paying = (costs > 0) & (tokens > 0)
    if not paying.any():
        return False
    likely_costs = tokens[zero] * costs[paying].sum() / tokens[paying].sum()
    last_places = [10.0**-places for places in _COST_DECIMALS if (costs.round(places) == costs).all()]
    too_small = likely_costs.max() < 0.99 * max(last_places, default=0)
    return bool(too_small and likely_costs.sum() < _NEGLIGIBLE_SHARE * costs.sum())


def _is_fee_per_call(line: Line) -> bool:
    return not line.meter and not line.is_free and not line.internal and columns_of(line) <= {"model"}


def _depends_on_each_call(line: Line, charged: ChargedRows) -> Bools:
    """The rows on which the line would count otherwise if they were split. A sum under a tier's edge is safe."""
    tiers = {
        column: bounds
        for column, bounds in line.where.items()
        if isinstance(bounds, Range) and column_name(column) in TOKEN_METERS
    }
    depends = np.zeros(len(charged.rows), bool)
    if line.step and not line.internal:
        depends |= charged.using(meter_of(line))
    for column, bounds in tiers.items():
        if lower_edge := bounds.above or bounds.at_least:
            depends |= charged.numbers(column) >= float(lower_edge)
    if depends.any():
        depends &= charged.picked_by([line])
    return depends
