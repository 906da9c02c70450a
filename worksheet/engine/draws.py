"""The pools that can be drawn from recorded attempts: the one on record, all of them, or a seeded sample."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations, permutations
from typing import Literal

import numpy as np
import pandas as pd

from worksheet.stats.arrays import Ints

Way = Literal["recorded", "subsets", "orders", "sample"]

# Every draw is enumerated while the pools hold this many candidates in all (five times as many, if they
# are this few pools), or a group has this few draws.
EXACT_CANDIDATES, EXACT_POOLS, EXACT_DRAWS = 4_000_000, 100_000, 128
POOLS_PER_ROUND, LEAST_DRAWS = 40_000, 32
_POOLS_AT_ONCE, _SHUFFLED_AT_ONCE = 40_000, 4_000_000  # keeps a step's arrays in the processor's cache


@dataclass(frozen=True)
class Shape:
    """Groups with the same numbers of attempts, so that one set of draws serves them all."""

    sizes: tuple[int, ...]  # per system
    groups: Ints


@dataclass(frozen=True)
class Batch:
    """Some draws from some groups."""

    groups: Ints
    candidates: Ints  # (attempts, groups)
    places: Ints  # (places in the pool, draws): which attempt stands there
    way: Way


def shapes(sizes: Ints) -> list[Shape]:
    by_shape = pd.DataFrame(sizes).groupby(list(range(sizes.shape[1]))).indices
    return [Shape(tuple(sizes[groups[0]].tolist()), np.asarray(groups)) for groups in by_shape.values()]


def ways_to_draw(
    all_shapes: list[Shape], slots: Sequence[int], *, ordered: bool, order_matters: bool
) -> list[Way]:
    """For each shape, how pools are made whose places are filled from the systems `slots`."""
    wanted = Counter(slots)
    in_order = order_matters or len(wanted) > 1
    count = math.perm if in_order else math.comb
    draws = [
        math.prod(count(shape.sizes[system], min(k, shape.sizes[system])) for system, k in wanted.items())
        if not ordered and any(shape.sizes[system] > k for system, k in wanted.items())
        else 0
        for shape in all_shapes
    ]
    pools = sum(each * len(shape.groups) for each, shape in zip(draws, all_shapes, strict=True))
    few = len(slots) == 1 or len(slots) * pools <= EXACT_CANDIDATES * (5 if pools <= EXACT_POOLS else 1)
    exact: Way = "orders" if in_order else "subsets"
    return ["recorded" if not each else exact if few or each <= EXACT_DRAWS else "sample" for each in draws]


def exact_batches(shape: Shape, starts: Ints, slots: Sequence[int], way: Way) -> Iterator[Batch]:
    places = _every_draw(shape.sizes, _filled(shape, slots), way)
    for groups in _pieces(shape.groups, _POOLS_AT_ONCE // places.shape[1]):
        candidates = starts[groups] + np.arange(sum(shape.sizes))[:, None]
        at_once = min(_POOLS_AT_ONCE, _SHUFFLED_AT_ONCE // len(candidates))
        for draws in _pieces(places.T, at_once // len(groups)):
            yield Batch(groups, candidates, draws.T, way)


def sampled_batches(
    shape: Shape, starts: Ints, shuffled: Ints, slots: Sequence[int], draws: int, round_number: int
) -> Iterator[Batch]:
    """One round of random draws. A shorter pool is the start of a longer one, so `sweep` agrees with `compute`.

    The groups of a batch share its draws, and stay independent because `shuffled` relabels each one's attempts.
    """
    at_once = min(_POOLS_AT_ONCE, _SHUFFLED_AT_ONCE // sum(shape.sizes))
    for groups in _pieces(shape.groups, at_once // min(draws, LEAST_DRAWS * 8)):
        candidates = shuffled[starts[groups] + np.arange(sum(shape.sizes))[:, None]]
        for piece in _pieces(np.arange(draws), at_once // len(groups)):
            random = np.random.default_rng([round_number, int(groups[0]), int(piece[0])])
            yield Batch(
                groups,
                candidates,
                _random_draws(shape.sizes, _filled(shape, slots), len(piece), random),
                "sample",
            )


def _filled(shape: Shape, slots: Sequence[int]) -> tuple[int, ...]:
    """The slots up to the first that has no attempt left: a pool that stopped early is short."""
    left = list(shape.sizes)
    for place, system in enumerate(slots):
        if not left[system]:
            return tuple(slots[:place])
        left[system] -= 1
    return tuple(slots)


@lru_cache(maxsize=8)
def _every_draw(sizes: tuple[int, ...], slots: tuple[int, ...], way: Way) -> Ints:
    choose = combinations if way == "subsets" else permutations
    wanted = Counter(slots)
    per_system = {}
    for system, k in wanted.items():
        own = range(sum(sizes[:system]), sum(sizes[: system + 1]))
        draws = own[:k] if way == "recorded" else chain.from_iterable(choose(own, k))
        per_system[system] = np.fromiter(draws, np.int32).reshape(-1, k)
    crossed = np.indices([len(draws) for draws in per_system.values()]).reshape(len(wanted), -1)
    columns = {
        system: iter(draws[picks].T)
        for (system, draws), picks in zip(per_system.items(), crossed, strict=True)
    }
    return np.array([next(columns[system]) for system in slots])


def _random_draws(
    sizes: tuple[int, ...], slots: tuple[int, ...], draws: int, random: np.random.Generator
) -> Ints:
    """A Fisher-Yates shuffle of many decks at once, taken only as far as the pool goes."""
    decks = np.repeat(np.arange(sum(sizes), dtype=np.int32), draws).reshape(-1, draws)
    ends = np.cumsum(sizes)
    top, deck = ends - sizes, np.arange(draws)
    places = np.empty((len(slots), draws), np.int32)
    for place, system in enumerate(slots):
        picked = random.integers(top[system], ends[system], draws)
        places[place] = decks[picked, deck]
        decks[picked, deck] = decks[top[system]]
        top[system] += 1
    return places


def _pieces(items: Ints, size: int) -> Iterator[Ints]:
    size = max(size, 1)
    return (items[start : start + size] for start in range(0, len(items), size))
