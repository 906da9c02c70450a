"""Token counts under the providers' own names, put in our terms: all input, and all output.

The rule of `token_counts` is applied to whole columns. A table's format has no convention, so the names of its
columns stand in for one, and rows that show the answer settle it for the rest.
"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from worksheet.display import listing
from worksheet.patterns import regex
from worksheet.records import replace
from worksheet.runs import usual
from worksheet.runs.asking import typed
from worksheet.runs.batch import Batch, quoted
from worksheet.runs.cells import blanks, from_numbers
from worksheet.runs.columns import CACHE, TOKENS
from worksheet.runs.in_use import InUse
from worksheet.runs.naming.mapping import amounts, taking
from worksheet.runs.naming.values import distinct_readings, holds_amounts, readable
from worksheet.runs.numerals import Floats
from worksheet.runs.token_counts import fits_total
from worksheet.schema.result import ReadAs
from worksheet.schema.source import RunSource

Rows = NDArray[np.bool_]

_REASONING, _TOTAL = "reasoning_tokens", "total_tokens"
_RARE = 0.1
_ANTHROPIC_CACHE = regex(r"cache(read|creation|write)inputtoken")  # Bedrock's too
_INSIDE_INPUT = regex(r"details|cached|cachehit|cachewritetokens$")
_USAGE = regex(r"token|(^|[._])(\w+_requests|searches|images|audio_seconds|characters|credits|units)$")
_LOGGED_USAGE = ("usage.", "gen_ai.usage.", "llm.token_count.")
_NOT_USAGE = regex(
    r"max|limit|budget|per_?(s|token)|rate|logprob|first_?token|price|cost|tokenizer|_ids?$|ratio"
)
# These cost more, so they are no mere copy even where every cache write is one of them.
_LONG_WRITES = regex(r"_1hr?(_|$)")
# Subdivisions of the input or output that are billed at its price.
_SUBDIVISIONS = regex(r"(prediction|text|details\.image|cache_miss|ephemeral_5m_input)_?tokens$")


class _Part(Struct, frozen=True):
    """Tokens that may be inside a count, or beside it."""

    whole: str
    names: list[str]
    tokens: Floats
    beside_by_name: Floats  # on each row: 1, 0, or NaN if the names do not say
    has_one_provider: bool


def with_tokens(batch: Batch, source: RunSource, in_use: InUse) -> Batch:
    """With our four counts of tokens, and a list of the usage that they leave out."""
    found = _by_kind(batch, in_use)
    if not found and not any(map(_USAGE.search, batch.columns)):
        return batch
    counts = {kind: _count(batch, kind, names, source) for kind, names in found.items()}
    known = {kind: values for kind, values in counts.items() if values is not None}
    parts = [part for part in (_cache(batch, found, known), _reasoning(batch, found, known)) if part]
    remedies: dict[str, str] = {}
    added: dict[str, tuple[_Part, Rows]] = {}
    for part in parts:
        beside = _rows_beside(part, parts, known)
        if beside is None:
            remedies |= dict.fromkeys(part.names, _how_to_settle(part, found))
        elif (beside & (part.tokens > 0)).any():
            added[part.whole] = part, beside
    settled = {kind: names for kind, names in found.items() if kind in known and names[0] not in remedies}
    batch = _with_counts(batch, settled, known, source)
    for whole, (part, beside) in added.items():
        known[whole] = known[whole] + np.where(beside, part.tokens, 0)
        names = listing(quoted(batch.spelt(name)) for name in part.names)
        text = f"`{whole}` was logged without {names}, and now has them."
        batch = _with_count(batch, whole, known[whole], text)
    accounted = {name for names in settled.values() for name in names}
    if _TOTAL in known and not remedies and _falls_short(known):
        accounted -= set(found[_TOTAL])
        remedies[found[_TOTAL][0]] = (
            "It is more than the input and output together. Name the rest under `columns:`, or if the rest "
            f"is free add {typed({'ignore': found[_TOTAL]})} under `runs:`."
        )
    return replace(batch, other_usage=dict.fromkeys(_other_usage(batch, accounted), "") | remedies)


def with_logged_usage(batch: Batch) -> Batch:
    """With a list of the usage that a log or a trace reports beyond our four counts of tokens."""
    others = _other_usage(batch, {name for name in batch.columns if not name.startswith(_LOGGED_USAGE)})
    # A provider leaves out the kinds of usage that a call had none of.
    counts = {name: from_numbers(np.nan_to_num(batch.numbers(name, words=False).values)) for name in others}
    return replace(batch.with_columns(counts), other_usage=dict.fromkeys(others, ""))


def _by_kind(batch: Batch, in_use: InUse) -> dict[str, list[str]]:
    """The columns that hold each kind of count. One that `columns:` names has no rival."""
    found: dict[str, list[str]] = {}
    stated = {name for ours in TOKENS for name in batch.origins.get(ours, ())}
    for name in readable(batch):
        kind = usual.token_kind(name)
        if kind is None or (name not in TOKENS and (name in stated or kind in batch.origins)):
            continue
        billed_apart = name in in_use.meters and name not in TOKENS and kind in (*CACHE, _REASONING)
        if not billed_apart and (name in TOKENS or holds_amounts(batch, name)):
            found.setdefault(kind, []).append(name)
    if not stated and all(name in TOKENS for names in found.values() for name in names):
        return {}  # our own names, which mean what we say
    return {kind: sorted(names, key=lambda name: name != kind) for kind, names in found.items()}


def _count(batch: Batch, kind: str, names: list[str], source: RunSource) -> Floats | None:
    """Rows from several providers each fill their own column. Columns that disagree give no count."""
    count = np.full(len(batch), np.nan)
    for name in names:
        values = amounts(batch, "input_tokens", name, source) * float(batch.units.get(name, 1))
        differs = (count > 0) & (values > 0) & (count != values)
        if differs.any():
            return None
        count = np.fmax(count, values)
    return count


def _cache(batch: Batch, found: dict[str, list[str]], known: dict[str, Floats]) -> _Part | None:
    kinds = [kind for kind in CACHE if kind in known]
    if not kinds or "input_tokens" not in known or len(batch.origins.get("input_tokens", ())) > 1:
        return None
    names = [name for kind in kinds for name in batch.origins.get(kind, found[kind])]
    inputs = batch.origins.get("input_tokens", found["input_tokens"])
    anthropics = [name for name in names if _ANTHROPIC_CACHE.search(usual.letters(name))]
    unknown = [
        name for name in names if name not in anthropics and not _INSIDE_INPUT.search(usual.letters(name))
    ]
    if kinds[0] in batch.origins:  # `columns:` says that it is what ours is
        unknown = []
    by_name = np.where(_filled_in(batch, unknown), np.nan, _filled_in(batch, anthropics))
    # LiteLLM has Anthropic's names for the cache, beside OpenAI's name and meaning for the input.
    by_name[_filled_in(batch, [name for name in inputs if "prompt" in name])] = 0
    tokens = np.nansum([known[kind] for kind in kinds], axis=0)
    return _Part("input_tokens", names, tokens, by_name, len(inputs) == 1)


def _reasoning(batch: Batch, found: dict[str, list[str]], known: dict[str, Floats]) -> _Part | None:
    if _REASONING not in known:
        return None
    names = found[_REASONING]
    outputs = batch.origins.get("output_tokens", found.get("output_tokens", []))
    by_name = np.full(len(batch), np.nan)
    by_name[_filled_in(batch, [name for name in names if "details" in name])] = 0
    by_name[_filled_in(batch, [name for name in outputs if "candidates" in name])] = 1  # Gemini
    return _Part("output_tokens", names, np.nan_to_num(known[_REASONING]), by_name, len(outputs) == 1)


def _filled_in(batch: Batch, names: list[str]) -> Rows:
    rows = np.zeros(len(batch), bool)
    for name in names:
        rows |= ~blanks(batch.cells(name))
    return rows


def _rows_beside(part: _Part, parts: list[_Part], known: dict[str, Floats]) -> Rows | None:
    """The rows whose count leaves this part out, or None if nothing says."""
    used = part.tokens > 0
    if not used.any():
        return used
    if part.whole not in known:
        return None
    beside, inside = _by_totals(part, parts, known)
    too_large = part.tokens > known[part.whole]
    if (inside & too_large).any():  # so the total, too, leaves the part out
        inside = np.zeros_like(inside)
    beside = used & (beside | too_large)
    unsettled = used & ~beside & ~inside
    # One odd row is a slip, and does not overturn what the provider's name says of the others.
    is_slip = (part.beside_by_name[unsettled] == 0).any() and beside.sum() < _RARE * used.sum()
    if part.has_one_provider and beside.any() != inside.any():
        if is_slip and beside.any():
            return None
        return used if beside.any() else beside
    if np.isnan(part.beside_by_name[unsettled]).any():
        return None
    return np.asarray(beside | (unsettled & (part.beside_by_name == 1)))


def _by_totals(part: _Part, parts: list[_Part], known: dict[str, Floats]) -> tuple[Rows, Rows]:
    """The rows whose total shows the part to be beside its count, and those where it is inside."""
    if not known.keys() >= {_TOTAL, "input_tokens", "output_tokens"}:
        return np.zeros(len(part.tokens), bool), np.zeros(len(part.tokens), bool)
    surplus = known[_TOTAL] - known["input_tokens"] - known["output_tokens"]
    other = sum(each.tokens for each in parts if each is not part)
    beside, inside = fits_total(surplus, part.tokens, other)
    return beside & ~inside, inside & ~beside


def _falls_short(known: dict[str, Floats]) -> bool:
    """Whether some total holds tokens that the input and output do not."""
    counted = sum(np.nan_to_num(known[kind]) for kind in ("input_tokens", "output_tokens") if kind in known)
    return bool((known[_TOTAL] > counted + 0.5).any())


def _with_counts(
    batch: Batch, settled: dict[str, list[str]], known: dict[str, Floats], source: RunSource
) -> Batch:
    for kind in TOKENS:
        names = settled.get(kind, [kind])
        if names == [kind]:
            continue
        if len(names) == 1:
            batch = taking(batch, {kind: names[0]}, source)
        else:
            text = f"`{kind}` is whichever of {listing(map(quoted, names))} a row has."
            batch = _with_count(batch, kind, known[kind], text)
    return batch


def _with_count(batch: Batch, kind: str, tokens: Floats, how: str) -> Batch:
    return batch.with_columns({kind: from_numbers(tokens)}).noting(ReadAs(key="columns", text=how))


def _how_to_settle(part: _Part, found: dict[str, list[str]]) -> str:
    whole = found.get(part.whole, [part.whole])[0]
    beside = {part.whole: [whole, *part.names]}
    if part.whole == "output_tokens":
        if_inside, if_beside = typed({"ignore": part.names}), typed({"columns": beside})
    else:
        cache = {kind: found[kind][0] for kind in CACHE if kind in found}
        if_inside, if_beside = typed({"columns": cache}), typed({"columns": cache | beside})
    return (
        f"Nothing shows whether {quoted(whole)} includes it. Under `runs:`, add {if_inside} if it does, "
        f"or {if_beside} if it does not."
    )


def _other_usage(batch: Batch, accounted: set[str]) -> list[str]:
    accounted = accounted | set(TOKENS) | batch.taken
    names = []
    for name in readable(batch):
        if (
            name in accounted
            or not _USAGE.search(name)
            or _NOT_USAGE.search(name)
            or _SUBDIVISIONS.search(name)
        ):
            continue
        if np.nan_to_num(batch.numbers(name, words=False).values).any():
            names.append(name)
    ours = [kind for kind in TOKENS if kind in batch.columns and kind not in batch.repeated]
    if not names:
        return []
    distinct = distinct_readings(batch, [*ours, *names])
    return [name for name in names if name in distinct or _LONG_WRITES.search(name)]
