"""The best arrangement for the goal: chosen on some tasks, and reported on the others."""

from collections.abc import Callable
from typing import Any

from worksheet.api.bench import Bench
from worksheet.api.evaluating import evaluation_of
from worksheet.api.opening import Source, StandIn, reader_for
from worksheet.api.search_tuning import Tuning, free_name
from worksheet.api.study import Study
from worksheet.display import listing
from worksheet.estimate.pairs import Pair
from worksheet.findings import WorksheetError, did_you_mean, finding
from worksheet.present.nouns import task_noun
from worksheet.present.sentences.comparison import comparison
from worksheet.present.sentences.search import (
    arrangement_in_words,
    nothing_fits,
    search_headline,
    search_summary,
)
from worksheet.records import replace
from worksheet.results.other_jobs import SearchResult
from worksheet.runs.sources import Progress
from worksheet.schema.editing import add_to_worksheet
from worksheet.schema.result import value_of
from worksheet.schema.search import FrontierPoint, Search
from worksheet.schema.sheet import Sheet
from worksheet.tuning.trials import Preference, Standing, Trial, frontier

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
    tuning = Tuning(Bench(seen), Preference(goal, sheet.stated.budget), on_trial)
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


def _reported(tuning: Tuning, held_out: Bench) -> tuple[Search, Sheet]:
    """Choose on the tuning tasks. Only then is anything measured on the held-out ones.

    The worksheet is given back with the chosen arm in it.
    """
    sheet, preference = held_out.study.sheet, tuning.preference
    own, trials = tuning.own_trials(), list(tuning.trials())
    reasons = list(dict.fromkeys(tuning.passed_over))
    if not trials:
        cause = " ".join(["No arrangement could be tried.", *reasons[:1]])
        raise WorksheetError(sheet.finding("schema", cause, "search"))
    best, own_name = tuning.choose(own, trials)
    description = arrangement_in_words(best.arm)
    improves, headline = own_name is None, search_headline(description, own_name)
    if preference.standing(best) == Standing.FALLS_SHORT:
        improves, headline = False, nothing_fits(description)
    name = free_name("best", sheet.stated.arms)
    result = evaluation_of(held_out.with_arm(name, best.arm))
    singles = [trial for trial in trials if trial.moving_parts == 1]
    single = min(singles, key=preference.order, default=None)
    against_single = None
    if single and best.arm != single.arm:
        alone = held_out.estimate(f"{arrangement_in_words(single.arm)} alone", single.arm)
        called = next((each for each, trial in own.items() if trial is best), name)
        if pair := Pair.of(held_out.estimate(called, best.arm), alone):
            against_single = comparison(pair, result.currency, task_noun(sheet.stated))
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
        passed_over=reasons[:_MOST_REASONS],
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
