"""One arm together with its run data: all that is settled before any pool is played."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worksheet.engine.attempts import Attempts
from worksheet.engine.dataset import Dataset
from worksheet.engine.other_work import Work, other_work
from worksheet.engine.policy import Policy
from worksheet.engine.selectors import Signal, signal_for
from worksheet.findings import Finding, WorksheetError
from worksheet.pricing.tariff import Tariff
from worksheet.schema.arm import Arm
from worksheet.schema.sheet import Sheet
from worksheet.stats.arrays import Bools, Floats, Ints
from worksheet.stats.sample import Sample

MAX_SEGMENTS = 50


def tariff_for(sheet: Sheet, arm: Arm) -> Tariff:
    if not arm.offer:
        return Tariff.of(None)
    offer, budget = sheet.stated.offers[arm.offer], sheet.stated.budget
    exchange = budget.rate_of(offer.currency)
    problems = []
    if exchange is None:
        message = (
            f"The offer `{arm.offer}` is in {offer.currency} and the budget in {budget.currency}. "
            f"Under `budget`, add `exchange: {{{offer.currency}: RATE}}`."
        )
        problems.append(sheet.finding("exchange-needed", message, "offers", arm.offer, "currency"))
    if offer.monthly and not sheet.stated.workflow.tasks_per_month:
        message = f"The offer `{arm.offer}` has monthly terms. Under `workflow`, add `tasks_per_month`."
        problems.append(sheet.finding("volume-needed", message, "offers", arm.offer))
    if problems or exchange is None:
        raise WorksheetError(*problems)
    return Tariff.of(offer, exchange)


@dataclass(frozen=True)
class Setup:
    name: str
    data: Dataset

    @property
    def sheet(self) -> Sheet:
        return self.data.reader.sheet

    @property
    def arm(self) -> Arm:
        return self.sheet.stated.arms[self.name]

    @property
    def attempts(self) -> Attempts:
        return self.data.attempts[self.name]

    @property
    def ordered(self) -> bool:
        source = self.sheet.stated.runs_of(self.arm)
        return bool(source and source.sampling == "ordered")

    @cached_property
    def policy(self) -> Policy:
        sizes = self.attempts.sizes.sum(axis=1)
        whole = sizes.max() == self.arm.n and (self.ordered or sizes.min() == self.arm.n)
        return Policy.of(
            self.arm,
            self.sheet.stated.workflow.delivers,
            choice_recorded=bool(whole and self.attempts.records_choices),
        )

    @cached_property
    def tariff(self) -> Tariff:
        return tariff_for(self.sheet, self.arm)

    @property
    def work(self) -> Work:
        return self.data.once(other_work, self.attempts)

    @cached_property
    def signal(self) -> Signal:
        return signal_for(self.policy, self.attempts, self.work)

    @cached_property
    def tasks(self) -> Ints:
        return self.data.tasks_of(self.name)

    @cached_property
    def sample(self) -> Sample:
        stated, clusters = self.sheet.stated.uncertainty, self.data.clusters
        return Sample(
            len(self.tasks),
            stated.confidence,
            stated.strict,
            None if clusters is None else clusters[self.tasks],
        )

    @cached_property
    def segments(self) -> dict[str, Ints]:
        """Each segment's tasks, as positions among the arm's. Past `MAX_SEGMENTS`, the smallest are pooled."""
        codes, names = self.data.segments
        if not names:
            return {}
        codes = codes[self.tasks]
        sizes = np.bincount(codes[codes >= 0], minlength=len(names))
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_SEGMENTS])
        members = {names[code]: codes == code for code in largest}
        members |= {"(other)": (codes >= 0) & ~np.isin(codes, largest), "(none)": codes < 0}
        return {name: np.flatnonzero(chosen) for name, chosen in members.items() if chosen.any()}

    def slots(self, n: int) -> tuple[int, ...]:
        """The system that fills each place of a pool."""
        if self.arm.system and self.arm.escalates:
            systems = [system.casefold() for system in self.attempts.systems]
            return tuple(systems.index(system.casefold()) for system in self.arm.system[:n])
        return (0,) * n

    def wanted(self, n: int) -> Ints:
        """How many candidates a pool takes from each system."""
        counts = Counter(self.slots(n))
        return np.array([counts[system] for system in range(self.attempts.sizes.shape[1])])

    def in_play(self, n: int) -> Bools:
        """The candidates that a pool of `n` can hold."""
        wanted = (
            self.wanted(n)[self.attempts.system]
            if self.arm.escalates
            else np.broadcast_to(n, len(self.attempts.rows))
        )
        return self.attempts.position < wanted if self.ordered else wanted > 0

    def on_all_tasks(self, values: Floats) -> Floats:
        """A task that is counted though it has no rows passed nothing and used nothing."""
        if len(values) == len(self.tasks):
            return values
        spread = np.zeros(len(self.tasks))
        spread[np.searchsorted(self.tasks, self.attempts.tasks)] = values
        return spread

    def per_task(self, per_group: Floats) -> Floats:
        return self.on_all_tasks(self.attempts.by_task(per_group))

    def finding(self, code: str, message: str, *keys: str) -> Finding:
        return self.sheet.finding(code, message, "arms", self.name, *keys)
