"""The pools that can be drawn from recorded attempts: the one on record, all of them, or a seeded sample."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations, permutations
from typing import Literal

import numpy as np
from msgspec import Struct

from worksheet.stats.arrays import Ints, ranks

Way = Literal["recorded", "subsets", "orders", "sample"]

# Every draw is enumerated while the pools hold this many candidates in all (five times as many, if they
# are this few pools), or a group has this few draws.
EXACT_CANDIDATES, EXACT_POOLS, EXACT_DRAWS = 4_000_000, 100_000, 128
POOLS_PER_ROUND, LEAST_DRAWS = 40_000, 32
_POOLS_AT_ONCE, _SHUFFLED_AT_ONCE = 40_000, 4_000_000  # keeps a step's arrays in the processor's cache


class GroupShape(Struct, frozen=True):
    """Groups with the same numbers of attempts, so that one set of draws serves them all."""

    sizes: tuple[int, ...]  # per system
    groups: Ints


class Draws(Struct, frozen=True):
    """Some draws from some groups."""

    groups: Ints
    candidates: Ints  # (attempts, groups)
    places: Ints  # (places in the pool, draws): which attempt stands there
    way: Way


def shapes_of(sizes: Ints) -> list[GroupShape]:
    """Sort the groups by how many attempts each system has."""
    if (sizes == sizes[0]).all():
        return [GroupShape(tuple(sizes[0].tolist()), np.arange(len(sizes)))]
    shape: Ints = np.zeros(len(sizes), np.int64)
    for counts in sizes.T:
        shape = ranks(shape * (int(counts.max()) + 1) + counts)
    members = np.split(np.argsort(shape, kind="stable"), np.bincount(shape).cumsum()[:-1])
    return [GroupShape(tuple(sizes[groups[0]].tolist()), groups) for groups in members]


def ways_to_draw(
    shapes: list[GroupShape], slots: Sequence[int], *, every_order: bool, order_matters: bool
) -> list[Way]:
    """For each shape, how pools are drawn whose places are filled from the systems `slots`.

    A pool that takes every attempt is as recorded, unless `every_order` of them is wanted.
    """
    wanted = Counter(slots)
    in_order = order_matters or len(wanted) > 1
    counts = [_number_of_draws(shape, wanted, in_order, every_order) for shape in shapes]
    pools = sum(count * len(shape.groups) for count, shape in zip(counts, shapes, strict=True))
    most_candidates = EXACT_CANDIDATES * (5 if pools <= EXACT_POOLS else 1)
    few = len(slots) == 1 or len(slots) * pools <= most_candidates
    ways: list[Way] = []
    for count in counts:
        if not count:
            ways.append("recorded")
        elif few or count <= EXACT_DRAWS:
            ways.append("orders" if in_order else "subsets")
        else:
            ways.append("sample")
    return ways


def _number_of_draws(shape: GroupShape, wanted: Counter[int], in_order: bool, every_order: bool) -> int:
    """Zero for a pool that is taken as recorded."""
    has_spares = any(shape.sizes[system] > drawn for system, drawn in wanted.items())
    if not has_spares and not every_order:
        return 0
    ways = math.perm if in_order else math.comb
    return math.prod(ways(shape.sizes[system], min(k, shape.sizes[system])) for system, k in wanted.items())


def exact_draws(shape: GroupShape, starts: Ints, slots: Sequence[int], way: Way) -> Iterator[Draws]:
    """Every draw from these groups, some at a time."""
    places = _every_draw(shape.sizes, _filled(shape, slots), way)
    for groups in _pieces(shape.groups, _POOLS_AT_ONCE // places.shape[1]):
        candidates = starts[groups] + np.arange(sum(shape.sizes))[:, None]
        at_once = min(_POOLS_AT_ONCE, _SHUFFLED_AT_ONCE // len(candidates))
        for draws in _pieces(places.T, at_once // len(groups)):
            yield Draws(groups, candidates, draws.T, way)


def sampled_draws(
    shape: GroupShape, starts: Ints, shuffled: Ints, slots: Sequence[int], draws: int, round_number: int
) -> Iterator[Draws]:
    """One round of random draws. A shorter pool is the start of a longer one, so `sweep` agrees with `compute`.

    Groups share their draws, and stay independent because `shuffled` relabels each one's attempts.
    """
    at_once = min(_POOLS_AT_ONCE, _SHUFFLED_AT_ONCE // sum(shape.sizes))
    for groups in _pieces(shape.groups, at_once // min(draws, LEAST_DRAWS * 8)):
        candidates = shuffled[starts[groups] + np.arange(sum(shape.sizes))[:, None]]
        for piece in _pieces(np.arange(draws), at_once // len(groups)):
            random = np.random.default_rng([round_number, int(groups[0]), int(piece[0])])
            places = _random_draws(shape.sizes, _filled(shape, slots), len(piece), random)
            yield Draws(groups, candidates, places, "sample")


def _filled(shape: GroupShape, slots: Sequence[int]) -> tuple[int, ...]:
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
    sizes: tuple[int, ...], slots: tuple[int, ...], draws: int, random: "np.random.Generator"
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
