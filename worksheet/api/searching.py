"""The best arrangement for the goal: chosen on some tasks, and reported on the others."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from worksheet.api.bench import Bench
from worksheet.api.evaluating import evaluation_of
from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.study import Study
from worksheet.checks.label_leak import leak_in
from worksheet.decision.budget import held_to_limits
from worksheet.decision.goals import goal_figure, is_worse
from worksheet.display import listing
from worksheet.engine.dataset import Dataset
from worksheet.engine.recording import Recording
from worksheet.estimate.pairs import Pair
from worksheet.files import write_whole
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.present.nouns import task_noun
from worksheet.present.sentences.comparison import comparison
from worksheet.present.sentences.search import (
    arrangement_in_words,
    nothing_fits,
    search_headline,
    search_summary,
)
from worksheet.results import SearchResult
from worksheet.runs.sources import Progress
from worksheet.schema.arm import Arm
from worksheet.schema.result import value_of
from worksheet.schema.search import FrontierPoint, Search
from worksheet.schema.sheet import Sheet
from worksheet.tuning.exploring import Explorer
from worksheet.tuning.offers import joint_offer, offer_of
from worksheet.tuning.signals import SignalUse, signal_use
from worksheet.tuning.trials import Preference, Standing, Trial, beats, frontier, simplest_of_the_best

USUAL_HOLDOUT = 0.5
_MOST_REASONS = 12
_ABOUT_SIGNING = ("incomplete", "unsupported-choice", "no-baseline", "plan-changed")


def search(
    source: Source,
    runs: StandIn = None,
    *,
    write: bool = False,
    progress: Progress | None = None,
    on_trial: Callable[[], None] | None = None,
) -> SearchResult:
    """Try systems, pool sizes, rules, thresholds and escalations against the worksheet's goal and limits.

    `write` adds the chosen arm and `holdout` to the worksheet's file, if it beats the worksheet's own arms.
    `on_trial` is called after each arrangement.
    """
    reader = reader_for(source, runs, progress)
    sheet = reader.sheet
    goal = sheet.stated.budget.effective_goal
    if not goal:
        remedy = "Under `budget`, add a `failure_cost`, a `min_success` or a `goal`."
        raise WorksheetError(sheet.finding("schema", "A search needs a goal.", "budget", remedy=remedy))
    if write and not sheet.path:
        raise WorksheetError(
            finding("unwritable", "There is no file to write to.", remedy="Load one by its path.")
        )
    study = Study.read_whole(reader)
    study.raise_errors()
    _refuse_unknown_names(study)
    seen, held_out = study.split(sheet.stated.uncertainty.holdout or USUAL_HOLDOUT)
    tuning = _Tuning(Bench(seen), Preference(goal, sheet.stated.budget), on_trial)
    found, with_best = _reported(tuning, replace(tuning.bench, study=held_out))
    result = SearchResult.of(found, with_best, study.account.data)
    if write and found.improves:
        add_to_worksheet(sheet, found)
    return result


def _refuse_unknown_names(study: Study) -> None:
    sheet, tables = study.sheet, list(study.found.task_list.task_of_row)
    if not study.found.arms:
        remedy = "Add `runs`, or see `worksheet plan`."
        raise WorksheetError(
            sheet.finding("schema", "There is no run data to search.", "arms", remedy=remedy)
        )
    errors, systems = [], [system for table in tables for system in table.systems]
    for column in sheet.stated.search.signals:
        if not any(table.has(column) for table in tables):
            columns = [name for table in tables for name in table.columns]
            remedy = did_you_mean(column, columns).strip() or f"It has {listing(columns, 20)}."
            cause = f"The data has no column `{column}`."
            errors.append(sheet.finding("missing-column", cause, "search", "signals", remedy=remedy))
    for system in sheet.stated.search.offers:
        if system.casefold() not in map(str.casefold, systems):
            remedy = did_you_mean(system, systems).strip() or f"It has {listing(systems, 8) or 'none'}."
            cause = f"The data has no system `{system}`."
            errors.append(sheet.finding("bad-value", cause, "search", "offers", system, remedy=remedy))
    study.raise_errors(errors)


@dataclass
class _Tuning:
    """The search on the tuning tasks."""

    bench: Bench
    preference: Preference
    on_trial: Callable[[], None] | None
    passed_over: dict[str, None] = field(default_factory=dict)  # reasons, in order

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

    def is_worse(self, trial: Trial, other: Trial) -> bool:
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
                self.passed_over[f"{system}: {error.findings[0].cause}"] = None
                continue
            if len(recording.tasks) == counted.sum() and counted[recording.tasks].all():
                recordings[system] = recording
            else:
                self.passed_over[f"{system} did not run the same tasks as the worksheet's options."] = None
        return recordings

    def _signals(self, dataset: Dataset, host: Arm, recordings: dict[str, Recording]) -> Iterator[SignalUse]:
        stated = self.bench.study.sheet.stated
        for column in filter(dataset.table.has, stated.search.signals):
            use = signal_use(column, list(recordings.values()))
            direction = -1 if use.prefers_low else 1
            leaks = (leak_in(column, each, stated.runs_of(host), direction) for each in recordings.values())
            if how := next(filter(None, leaks), None):
                self.passed_over[
                    f"The signal `{column}` {how}. If the live system has it, set `live_check`."
                ] = None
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
            self.passed_over[error.findings[0].cause] = None
            return None
        if figures.deployable and not goal_figure(figures, self.preference.goal):
            self.passed_over[f"{listing(arm.system or ['The system'])}: {figures.charge_unknown}"] = None
            return None
        return Trial(arm, figures) if figures.deployable else None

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
        name = _free_name("+".join(names), stated.offers)
        self.bench.offers[name] = joint
        return name


def _free_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}-{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _reported(tuning: _Tuning, held_out: Bench) -> tuple[Search, Sheet]:
    """Choose on the tuning tasks. Only then is anything measured on the held-out ones.

    The worksheet is given back with the chosen arm in it.
    """
    sheet, preference = held_out.study.sheet, tuning.preference
    own, trials = tuning.own_trials(), list(tuning.trials())
    if not trials:
        cause = f"No arrangement could be tried. {next(iter(tuning.passed_over), '')}".strip()
        raise WorksheetError(sheet.finding("schema", cause, "search"))
    best = simplest_of_the_best([*own.values(), *trials], preference, tuning.is_worse)
    own_best = min(own, key=lambda name: preference.order(own[name]), default=None)
    improves = own_best is None or beats(best, own[own_best], preference, tuning.is_worse)
    if own_best and not improves:
        best = own[own_best]
    headline = search_headline(arrangement_in_words(best.arm), None if improves else own_best)
    if preference.standing(best) == Standing.FALLS_SHORT:
        improves, headline = False, nothing_fits(arrangement_in_words(best.arm))
    name = _free_name("best", sheet.stated.arms)
    result = evaluation_of(held_out.with_arm(name, best.arm))
    singles = [trial for trial in trials if trial.moving_parts == 1]
    single = preference.best(singles) if singles else None
    against_single = None
    if single and best.arm != single.arm:
        alone = held_out.estimate(f"{arrangement_in_words(single.arm)} alone", single.arm)
        called = next((own_name for own_name, trial in own.items() if trial is best), name)
        pair = Pair.of(held_out.estimate(called, best.arm), alone)
        against_single = comparison(pair, result.currency, task_noun(sheet.stated)) if pair else None
    split = held_out.study.account.holdout
    assert split, "the study was split"
    offers = {key: _as_written(offer) for key, offer in held_out.offers.items() if key == best.arm.offer}
    found = Search(
        currency=result.currency,
        confidence=result.confidence,
        findings=[found for found in result.findings if found.code not in _ABOUT_SIGNING],
        headline=headline,
        summary=search_summary(
            result, name, preference.goal, len(trials), task_noun(sheet.stated), is_new=improves
        ),
        goal=preference.goal,
        holdout=split,
        tried=len(trials),
        passed_over=list(tuning.passed_over)[:_MOST_REASONS],
        best=_as_written(best.arm),
        best_name=name,
        best_offers=offers,
        improves=improves,
        single=_point(single, best, held_out) if single else None,
        against_single=against_single,
        frontier=[_point(trial, best, held_out) for trial in frontier([best, *trials], best)],
        held_out=result,
    )
    return found, result.sheet


def _point(trial: Trial, best: Trial, held_out: Bench) -> FrontierPoint:
    figures = held_out.estimate("it", trial.arm).figures
    return FrontierPoint(
        description=arrangement_in_words(trial.arm),
        arm=_as_written(trial.arm),
        best=trial is best,
        delivered=figures.delivered,
        charge_per_task=figures.charge_per_task,
        charge_per_pass=figures.charge_per_pass,
        total_cost=figures.total_cost,
        tuning_delivered=value_of(trial.figures.delivered),
        tuning_charge_per_task=trial.figures.charge_per_task,
    )


def _as_written(section: Any) -> dict[str, Any]:
    keys: dict[str, Any] = section.model_dump(mode="json", exclude_defaults=True)
    if len(keys.get("system", ())) > 1:
        del keys["n"]  # the list gives it
    return keys


def add_to_worksheet(sheet: Sheet, found: Search) -> None:
    """Write the chosen arm, its offer and `holdout` into the worksheet's file, with the line ends that it has."""
    from worksheet.schema.editing import with_additions

    assert sheet.path, "only a worksheet from a file is added to"
    text = with_additions(sheet, found.additions(with_holdout=not sheet.stated.uncertainty.holdout))
    if sheet.path.is_file() and b"\r\n" in sheet.path.read_bytes():
        text = text.replace("\n", "\r\n")

    def is_as_it_was_read(path: Path) -> bool:
        return path.read_text("utf-8-sig", "replace") == sheet.text

    remedy = "Run without `--write`, and paste the arm in."
    write_whole(sheet.path, text.encode(), may_replace=is_as_it_was_read, if_kept=remedy)
