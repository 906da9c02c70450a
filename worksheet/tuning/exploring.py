"""Which arms to try. Escalations are too many to try all, so the best ones grow by a step at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from worksheet.engine.recording import Recording
from worksheet.engine.selectors import signal_column
from worksheet.schema.arm import Arm
from worksheet.schema.result import value_of
from worksheet.schema.worksheet import Worksheet
from worksheet.tuning.signals import SignalUse, thresholds_across
from worksheet.tuning.trials import Preference, Trial, undominated

_POOL_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_SHORTLIST = 6  # systems that go into pools and escalations
_GROWN = 3  # escalations of each length that get a further step
_ROUGH, _FINE = 8, 30  # thresholds tried on a new step, and on each step of the best escalation

_UNTIL_PASS = {"rule": "until-pass", "otherwise": "last", "label_access": "production"}

_ArmKeys = dict[str, Any]


class _Chain(NamedTuple):
    """An escalation. With no signal, each step is held to the grading check."""

    systems: tuple[str, ...]
    signal: SignalUse | None
    thresholds: tuple[float, ...] = ()

    def keys(self) -> _ArmKeys:
        if self.signal is None:
            return {"system": list(self.systems), "selector": _UNTIL_PASS}
        selector = _reading("first-accepted", self.signal, self.thresholds)
        return {"system": list(self.systems), "selector": selector}


def _alone(system: str) -> _ArmKeys:
    return {"system": [system]} if system else {}


def _reading(rule: str, signal: SignalUse, threshold: float | tuple[float, ...] | None = None) -> _ArmKeys:
    selector: _ArmKeys = {"rule": rule, "column": signal.column}
    if signal.prefers_low:
        selector["prefer"] = "low"
    if threshold is not None:
        selector["threshold"] = threshold
    return selector | {"label_access": "none"}


class Explorer(Struct):
    """Tries the arrangements of one table's systems."""

    stated: Worksheet
    preference: Preference
    recordings: dict[str, Recording]  # by system; under "" if the table names none
    signals: list[SignalUse]
    try_arm: Callable[[Arm], Trial | None]  # None for an arm that the data or the offers cannot support
    _tried: dict[str, Trial | None] = {}

    def explore(self) -> list[Trial]:
        """Every trial that gave figures."""
        tried_alone = {name: self._try(_alone(name)) for name in self.recordings}
        singles = {name: trial for name, trial in tried_alone.items() if trial}
        shortlist = self._shortlist(singles)
        for system in shortlist:
            for keys in self._pools(system):
                self._try(keys)
        for signal in self.signals:
            self._escalate(shortlist, signal)
        if self.stated.search.live_check:
            # The check is sure, so the system whose passes are cheapest goes first.
            by_price = sorted(shortlist, key=lambda name: value_of(singles[name].figures.charge_per_pass))
            self._escalate(by_price, None)
        return [trial for trial in self._tried.values() if trial]

    def _try(self, keys: _ArmKeys) -> Trial | None:
        if repr(keys) not in self._tried:
            self._tried[repr(keys)] = self.try_arm(Arm.model_validate(keys))
        return self._tried[repr(keys)]

    def _shortlist(self, singles: dict[str, Trial]) -> list[str]:
        """The best on the goal, those that no other beats on both rate and charge, then the next best."""
        ranked = sorted(singles, key=lambda name: self.preference.order(singles[name]))
        efficient = undominated(singles.values())
        first = [*ranked[:2], *(name for name in ranked if singles[name] in efficient)]
        chosen = list(dict.fromkeys([*first, *ranked]))[: max(_SHORTLIST, len(set(first)))]
        return sorted(chosen, key=lambda name: singles[name].figures.charge_per_task or 0)

    def _pools(self, system: str) -> Iterator[_ArmKeys]:
        """One system at each pool size, under each rule that the live system could apply."""
        recording, budget = self.recordings[system], self.stated.budget
        sizes = recording.attempts.sizes
        recorded = sizes.max() if recording.ordered else sizes.min()
        most = min(int(recorded), budget.max_n or _POOL_SIZES[-1])
        for n in sorted({1, most, *(size for size in _POOL_SIZES if size < most)}):
            pool = _alone(system) | {"n": n}
            for signal in self.signals:
                yield from (pool | keys for keys in self._by_signal(system, signal, n))
            if n > 1 and recording.table.has("answer"):
                yield pool | {"selector": {"rule": "majority", "label_access": "none"}}
            if n > 1 and self.stated.search.live_check:
                yield pool | {"selector": _UNTIL_PASS}

    def _by_signal(self, system: str, signal: SignalUse, n: int) -> Iterator[_ArmKeys]:
        budget = self.stated.budget
        may_abstain = self.stated.workflow.delivers != "answer" and budget.abstention_cost is not None
        if n > 1:
            yield {"selector": _reading("highest-score", signal)}
        for threshold in self._thresholds(system, signal, _ROUGH):
            if n > 1:
                selector = _reading("first-accepted", signal, threshold) | {"otherwise": "last"}
                yield {"timing": "sequential", "selector": selector}
            if may_abstain:
                yield {"selector": _reading("highest-score", signal, threshold)}

    def _escalate(self, in_order: list[str], signal: SignalUse | None) -> None:
        longest = min(self.stated.search.steps, self.stated.budget.max_n or len(in_order))
        growing = [_Chain((system,), signal) for system in in_order]
        for _ in range(longest - 1):
            longer = [
                self._best_of(self._with_step(chain, system, in_order))
                for chain in growing
                for system in in_order
                if system not in chain.systems
            ]
            found = sorted(dict.fromkeys(filter(None, longer)), key=self._order)
            growing = [*map(self._refined, found[:1]), *found[1:_GROWN]]

    def _with_step(self, chain: _Chain, system: str, in_order: list[str]) -> list[_Chain]:
        """The chain with one more system in its place, at each threshold of the step that now needs one."""
        systems = tuple(sorted((*chain.systems, system), key=in_order.index))
        if chain.signal is None:
            return [_Chain(systems, None)]
        step = min(systems.index(system), len(systems) - 2)
        before, after = chain.thresholds[:step], chain.thresholds[step:]
        return [
            _Chain(systems, chain.signal, (*before, threshold, *after))
            for threshold in self._thresholds(systems[step], chain.signal, _ROUGH)
        ]

    def _refined(self, chain: _Chain) -> _Chain:
        """Try each step's threshold again, more finely, with the others held."""
        signal = chain.signal
        if signal is None:
            return chain
        for step, system in enumerate(chain.systems[:-1]):
            before, after = chain.thresholds[:step], chain.thresholds[step + 1 :]
            finer = self._thresholds(system, signal, _FINE)
            variants = [chain._replace(thresholds=(*before, threshold, *after)) for threshold in finer]
            chain = self._best_of([chain, *variants]) or chain
        return chain

    def _best_of(self, chains: list[_Chain]) -> _Chain | None:
        return min((chain for chain in chains if self._try(chain.keys())), key=self._order, default=None)

    def _order(self, chain: _Chain) -> tuple[float, ...]:
        trial = self._try(chain.keys())
        assert trial, "only chains that gave figures are ordered"
        return self.preference.order(trial)

    def _thresholds(self, system: str, signal: SignalUse, count: int) -> list[float]:
        return thresholds_across(signal_column(signal.column, self.recordings[system]), count)
