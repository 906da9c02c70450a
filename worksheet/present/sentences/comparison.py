"""A pair of arms as figures and as words."""

from worksheet.display import money
from worksheet.estimate.pairs import Pair
from worksheet.estimate.rounding import figure, optional_figure, tidy
from worksheet.present.nouns import TASK, Noun
from worksheet.present.phrases import amount, gap, money_range, named
from worksheet.present.rounding import rough_money
from worksheet.schema.result import Comparison

_FEW_TASKS = 5


def comparison(pair: Pair, currency: str, noun: Noun = TASK) -> Comparison:
    """A pair as the result holds it."""
    wins, ties, losses = pair.record or (None, None, None)
    elo = pair.elo
    if elo is not None:
        elo = tidy(elo)
    return Comparison(
        arm=pair.new.name,
        against=pair.base.name,
        gain=figure(pair.gain),
        charge_ratio=optional_figure(pair.charge_ratio),
        charge_per_extra_pass=optional_figure(pair.charge_per_extra_pass),
        total_cost_difference=optional_figure(pair.total_cost_difference),
        wins=wins,
        ties=ties,
        losses=losses,
        elo=elo,
        summary=in_words(pair, named(pair.new.name), currency, noun),
        breadth=_breadth(pair, noun),
    )


def in_words(pair: Pair, subject: str, currency: str, noun: Noun, *, brief: bool = False) -> str:
    """What `new` gains on `base`, and at what price."""
    gain, rival = pair.gain, named(pair.base.name)
    if not (pair.new.passed.any() or pair.base.passed.any()):
        return f"{subject} passes nothing, and nor does {rival}."
    if pair.same_answers:
        passes = f"{subject} delivers the same answers as {rival}"
    elif gain.low > 0 or gain.high < 0:
        passes = f"{subject} passes {gap(gain, rival)}"
    elif gain.value:
        passes = f"{subject} passes {gap(gain, rival)}, which could be chance"
    else:
        passes = f"{subject} delivers as many passes as {rival}"
    return passes + _price(pair, currency, noun, brief)


def _price(pair: Pair, currency: str, noun: Noun, brief: bool) -> str:
    gain, mine, theirs, rival = pair.gain, pair.new.priced, pair.base.priced, named(pair.base.name)
    if not (mine and theirs):
        return ". What that costs is not established."
    tasks = pair.sample.tasks
    extra = 0 if pair.same_charge else mine.total - theirs.total
    ours, other = (money(priced.total / tasks, currency) for priced in (mine, theirs))
    charges = "for the same charge"
    if extra:
        charges = f"for {ours} per {noun.one} against {other}"
    if gain.low > 0 and (each := pair.charge_per_extra_pass):
        cost = money_range(figure(each), currency)
        return f". Each extra pass costs {cost}, so it beats {rival} if a failure costs more than that."
    if gain.high < 0 and extra < 0:
        saving = rough_money(extra / tasks / gain.value, currency, 2)
        return (
            f". It saves about {saving} for each pass given up, so it beats {rival} if a failure costs less."
        )
    if gain.low > 0 and extra:
        return f", {charges}: cheaper and better."
    if gain.high < 0 and extra:
        return f", {charges}: dearer and worse."
    if gain.low <= 0 < gain.value and (each := pair.charge_per_extra_pass) and not brief:
        return f", {charges}. Each extra pass would cost about {amount(figure(each), currency)}, and may cost far more."
    return f", {charges}."


def _breadth(pair: Pair, noun: Noun) -> str | None:
    if pair.gain.value <= 0 or pair.record is None:
        return None
    name = named(pair.new.name)
    if few := pair.tasks_behind_gain(_FEW_TASKS):
        return f"{name}’s gain is narrow: without {noun.count(few)} it would vanish."
    record = f"ahead on {noun.count(pair.record.wins)} and behind on {pair.record.losses:,}"
    if pair.gain.low <= 0 or pair.record.wins <= pair.record.losses:
        return f"{name} is {record}."
    return f"{name}’s gain is broad: it is {record}."
