"""A pair of arms as figures and as words."""

from worksheet.display import money, plural
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import figure, optional_figure, tidy
from worksheet.present.phrases import amount, gap, money_range, named
from worksheet.schema.result import Comparison

_FEW_TASKS = 5


def comparison(pair: Pair, currency: str) -> Comparison:
    """A pair as the result holds it."""
    return Comparison(
        arm=pair.new.name,
        against=pair.base.name,
        gain=figure(pair.gain),
        charge_ratio=optional_figure(pair.charge_ratio),
        charge_per_extra_pass=optional_figure(pair.charge_per_extra_pass),
        total_cost_difference=optional_figure(pair.total_cost_difference),
        wins=pair.wins,
        ties=pair.ties,
        losses=pair.losses,
        elo=None if pair.elo is None else tidy(pair.elo),
        summary=in_words(pair, named(pair.new.name), currency),
        breadth=_breadth(pair),
    )


def in_words(pair: Pair, subject: str, currency: str, *, brief: bool = False) -> str:
    """What `new` gains on `base`, and at what price."""
    gain, rival = pair.gain, named(pair.base.name)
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
    return passes + _price(pair, currency, brief)


def _price(pair: Pair, currency: str, brief: bool) -> str:
    gain, mine, theirs, rival = pair.gain, pair.new.priced, pair.base.priced, named(pair.base.name)
    if not (mine and theirs):
        return ". What that costs is not established."
    tasks = pair.sample.tasks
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


def _breadth(pair: Pair) -> str | None:
    if pair.gain.value <= 0:
        return None
    name = named(pair.new.name)
    if few := pair.tasks_behind_gain(_FEW_TASKS):
        return f"{name}’s gain is narrow: without {plural(few, 'task')} it would vanish."
    record = f"ahead on {plural(pair.wins, 'task')} and behind on {pair.losses:,}"
    if pair.gain.low <= 0:
        return f"{name} is {record}."
    return f"{name}’s gain is broad: it is {record}."
