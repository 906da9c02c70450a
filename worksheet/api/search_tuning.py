"""The first half of a search: try arrangements on the tuning tasks, and choose one."""

from collections.abc import Callable, Container, Iterator
from functools import partial

from msgspec import Struct

from worksheet.api.bench import Bench
from worksheet.checks.label_leak import leak_in
from worksheet.decision.budget import held_to_limits
from worksheet.decision.goals import goal_figure, is_worse
from worksheet.display import listing
from worksheet.engine.dataset import Dataset
from worksheet.engine.recording import Recording
from worksheet.estimate.pairs import Pair
from worksheet.findings import WorksheetError, finding
from worksheet.schema.arm import Arm
from worksheet.tuning.exploring import Explorer
from worksheet.tuning.offers import joint_offer, offer_of
from worksheet.tuning.signals import SignalUse, signal_use
from worksheet.tuning.trials import Preference, Trial, beats, simplest_of_the_best


class Tuning(Struct):
    """The search on the tuning tasks."""

    bench: Bench
    preference: Preference
    on_trial: Callable[[], None] | None
    passed_over: list[str] = []  # why some could not be tried

    def own_trials(self) -> dict[str, Trial]:
        """The worksheet's arms that could be chosen."""
        stated = self.bench.study.sheet.stated
        arms = [held_to_limits(arm, stated.budget) for arm in self.bench.study.estimates() if arm.delivering]
        return {arm.name: Trial(stated.arms[arm.name], arm.figures) for arm in arms}

    def trials(self) -> Iterator[Trial]:
        """Every arrangement that each table of run data allows."""
        study = self.bench.study
        hosts = {data.dataset: study.sheet.stated.arms[name] for name, data in study.found.arms.items()}
        for dataset, host in hosts.items():
            recordings = self._whole_recordings(dataset)
            signals = list(self._signals(dataset, host, recordings))
            try_arm = partial(self._try, host)
            yield from Explorer(study.sheet.stated, self.preference, recordings, signals, try_arm).explore()

    def choose(self, own: dict[str, Trial], trials: list[Trial]) -> tuple[Trial, str | None]:
        """The best trial. If nothing clearly beats the best of the worksheet's own, that one, with its name."""
        best = simplest_of_the_best([*own.values(), *trials], self.preference, self._is_worse)
        own_best = min(own, key=lambda name: self.preference.order(own[name]), default=None)
        if own_best is None or beats(best, own[own_best], self.preference, self._is_worse):
            return best, None
        return own[own_best], own_best

    def _is_worse(self, trial: Trial, other: Trial) -> bool:
        """Whether a paired interval on the tuning tasks shows the first to be worse on the goal."""
        pair = Pair.of(self.bench.estimate("one", trial.arm), self.bench.estimate("other", other.arm))
        min_gain = self.bench.study.sheet.stated.uncertainty.min_gain
        return bool(pair and is_worse(pair, self.preference.goal, min_gain))

    def _whole_recordings(self, dataset: Dataset) -> dict[str, Recording]:
        """The systems that ran the same tasks as the worksheet's arms."""
        counted, recordings = self.bench.study.found.counted, {}
        for system in dataset.table.systems or [""]:
            try:
                recording = dataset.recording((system,) if system else ())
            except WorksheetError as error:
                self.passed_over.append(f"{system}: {error.findings[0].cause}")
                continue
            if len(recording.tasks) == counted.sum() and counted[recording.tasks].all():
                recordings[system] = recording
            else:
                self.passed_over.append(f"{system} did not run the same tasks as the worksheet's options.")
        return recordings

    def _signals(self, dataset: Dataset, host: Arm, recordings: dict[str, Recording]) -> Iterator[SignalUse]:
        stated = self.bench.study.sheet.stated
        for column in filter(dataset.table.has, stated.search.signals):
            use = signal_use(column, list(recordings.values()))
            direction = -1 if use.prefers_low else 1
            leaks = (leak_in(column, each, stated.runs_of(host), direction) for each in recordings.values())
            if how := next(filter(None, leaks), None):
                self.passed_over.append(
                    f"The signal `{column}` {how}. If the live system has it, set `live_check`."
                )
            else:
                yield use

    def _try(self, host: Arm, arm: Arm) -> Trial | None:
        stated = self.bench.study.sheet.stated
        if self.on_trial:
            self.on_trial()
        try:
            added = {"runs": host.runs, "offer": self._offer_for(arm.system or [""])}
            arm = arm.model_copy(update={key: value for key, value in added.items() if value})
            figures = held_to_limits(self.bench.estimate("it", arm), stated.budget).figures
        except WorksheetError as error:
            self.passed_over.append(error.findings[0].cause)
            return None
        if not figures.deployable:
            return None
        if not goal_figure(figures, self.preference.goal):
            self.passed_over.append(f"{listing(arm.system or ['The system'])}: {figures.charge_unknown}")
            return None
        return Trial(arm, figures)

    def _offer_for(self, systems: list[str]) -> str | None:
        stated = self.bench.study.sheet.stated
        names = {system: offer_of(system, stated) for system in sorted(systems)}
        if len(set(names.values())) == 1:
            return names[systems[0]]
        offers = {system: stated.offers.get(name or "") for system, name in names.items()}
        joint = joint_offer(offers, stated)
        if joint is None:
            cause = (
                f"The offers of {listing(names)} have terms that cannot be joined into one for an escalation."
            )
            raise WorksheetError(finding("schema", cause))
        name = free_name("+".join(names), stated.offers)
        self.bench.offers[name] = joint
        return name


def free_name(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}-{number}"
    return free
