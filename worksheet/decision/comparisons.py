"""A pair of arms as figures and as words."""

import math

import numpy as np

from worksheet.decision.pairs import LEVEL, Pair
from worksheet.display import money, plural
from worksheet.estimate.assessed import estimate, figure, tidy
from worksheet.present.phrases import amount, gap, money_range, named
from worksheet.schema.result import Comparison, Estimate

_FEW_TASKS = 5


def comparison(pair: Pair) -> Comparison:
    wins, losses = int((pair.extra_passes > LEVEL).sum()), int((pair.extra_passes < -LEVEL).sum())
    ties = pair.sample.tasks - wins - losses
    for_new, for_base = wins + ties / 2, losses + ties / 2
    return Comparison(
        arm=pair.new.setup.name,
        against=pair.base.setup.name,
        gain=figure(pair.gain),
        charge_ratio=estimate(pair.charge_ratio),
        charge_per_extra_pass=estimate(pair.charge_per_extra_pass),
        total_cost_difference=estimate(pair.total_cost_difference),
        wins=wins,
        ties=ties,
        losses=losses,
        elo=tidy(400 * math.log10(for_new / for_base)) if for_new and for_base else None,
        summary=in_words(pair, named(pair.new.setup.name)),
        breadth=_breadth(pair, wins, losses),
    )


def gains_by_segment(pair: Pair) -> dict[str, Estimate]:
    segments = pair.new.setup.segments.items()
    return {
        name: figure(pair.sample.subset(tasks).gain(pair.extra_passes[tasks])) for name, tasks in segments
    }


def in_words(pair: Pair, subject: str, *, brief: bool = False) -> str:
    """What `new` gains on `base`, and at what price."""
    gain, rival = pair.gain, named(pair.base.setup.name)
    if not (pair.new.passed.any() or pair.base.passed.any()):
        return f"{subject} passes no task, and nor does {rival}."
    if pair.same_answers:
        passes = f"{subject} delivers the same answers as {rival}"
    elif gain.low > 0 or gain.high < 0:
        passes = f"{subject} delivers {gap(gain, rival)}"
    elif gain.value:
        passes = f"{subject} delivers {gap(gain, rival)}, which could be chance"
    else:
        passes = f"{subject} delivers as many passes as {rival}"
    return passes + _price(pair, brief)


def _price(pair: Pair, brief: bool) -> str:
    gain, mine, theirs, rival = pair.gain, pair.new.priced, pair.base.priced, named(pair.base.setup.name)
    if not (mine and theirs):
        return ". What that costs is not established."
    currency, tasks = pair.new.setup.sheet.stated.budget.currency, pair.sample.tasks
    extra = 0 if pair.same_charge else mine.total - theirs.total
    charges = f"{money(mine.total / tasks, currency)} a task against {money(theirs.total / tasks, currency)}"
    charges = f"for {charges}" if extra else "for the same charge"
    if gain.low > 0 and (each := pair.charge_per_extra_pass):
        cost = (amount if brief else money_range)(figure(each), currency)
        return f". Each extra pass costs {cost}, so it beats {rival} if a failure costs more than that."
    if gain.high < 0 and extra < 0:
        saving = money(extra / tasks / gain.value, currency)
        return f". It saves {saving} for each pass given up, so it beats {rival} if a failure costs less."
    if gain.low > 0:
        return f", {charges}{': cheaper and better' if extra else ''}."
    if gain.high < 0:
        return f", {charges}{': dearer and worse' if extra else ''}."
    if gain.value > 0 and (each := pair.charge_per_extra_pass) and not brief:
        return f", {charges}. Each extra pass would cost about {amount(figure(each), currency)}, and may cost far more."
    return f", {charges}."


def _breadth(pair: Pair, wins: int, losses: int) -> str | None:
    if pair.gain.value <= 0:
        return None
    name, extra = named(pair.new.setup.name), pair.extra_passes
    largest = np.sort(np.partition(extra, max(len(extra) - _FEW_TASKS, 0))[-_FEW_TASKS:])[::-1]
    enough = np.flatnonzero(largest.cumsum() >= extra.sum() - LEVEL)
    if len(enough):
        return f"{name}’s gain is narrow: without {plural(enough[0] + 1, 'task')} it would vanish."
    if pair.gain.low <= 0:
        return f"{name} is ahead on {plural(wins, 'task')} and behind on {losses:,}."
    return f"{name}’s gain is broad: it is ahead on {plural(wins, 'task')} and behind on {losses:,}."
