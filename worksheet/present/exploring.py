"""What a signer may try on an HTML page: the steps of each control, and what is said at every setting."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from msgspec import Struct

from worksheet import display
from worksheet.decision.budget import falls_short
from worksheet.present.content import BarChart, TopBlock
from worksheet.present.figures.prices import quotes_a_batch
from worksheet.present.kinds.choosing import page_for
from worksheet.present.kinds.offers import best_offer
from worksheet.present.notes.certainty import better_on_paper
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import named, names
from worksheet.present.rounding import significant
from worksheet.schema.result import ArmResult, Result, value_of
from worksheet.schema.values import LARGEST
from worksheet.schema.views import Ranking
from worksheet.schema.worksheet import Worksheet

# Multiples of the worksheet's value, most useful first.
_VOLUME_MULTIPLES = (0.5, 2, 0.25, 4, 0.75, 1.5)
_COST_MULTIPLES = (0.5, 2, 0.1, 10, 0.25, 4)
# Where it gives none: volumes, and multiples of a typical charge per pass.
_VOLUMES = (1_000, 100_000, 10_000, 1_000_000, 100, 30_000)
_CHARGE_MULTIPLES = (3, 30, 1, 10, 100, 300)
# Every setting prices each option again, so a larger study gets fewer steps. The work is counted in tasks.
_WORK_OF_AN_ATTEMPT, _WORK_OF_A_MONTH = 0.1, 200
_STEPS_BY_WORK = ((50_000, 6), (250_000, 4))
_FEWEST_STEPS = 2


class Step(NamedTuple):
    """One position of a control. A `value` of None keeps the page's own."""

    value: float | None
    text: str


class Control(Struct, frozen=True):
    """A slider. With one step, it is not shown."""

    label: str
    steps: Sequence[Step]

    @property
    def own(self) -> int:
        """The position of the page's own value."""
        return [step.value for step in self.steps].index(None)


class View(Struct, frozen=True):
    """The top of the page at one setting, and whether the answer is another there."""

    top: TopBlock | None
    bars: BarChart | None
    answer: str
    changed: bool


class Exploration(Struct, frozen=True):
    """A view for each volume and, within it, each failure cost. The page's own setting has none."""

    volume: Control
    failure_cost: Control
    views: Sequence[View | None]


def controls(stated: Worksheet, result: Result) -> tuple[Control, Control]:
    """The controls for volume and for failure cost."""
    work = sum(map(_work_to_price, result.arms.values()))
    steps = next((steps for most, steps in _STEPS_BY_WORK if work <= most), _FEWEST_STEPS)
    priced = [name for name, option in result.arms.items() if option.charge_per_pass]
    volume_steps = cost_steps = steps
    if all(quotes_a_batch(stated, name) for name in priced):  # No bill would move with the volume.
        volume_steps = 0
    if not priced:
        cost_steps = 0
    return _volume_control(stated, volume_steps), _failure_cost_control(stated, result, cost_steps)


def _work_to_price(option: ArmResult) -> float:
    months = option.term.months if option.term else 1
    return option.tasks + option.attempts * _WORK_OF_AN_ATTEMPT + months * _WORK_OF_A_MONTH


def _volume_control(stated: Worksheet, steps: int) -> Control:
    workflow, label = stated.workflow, f"{task_noun(stated).heading} a month"
    if isinstance(workflow.tasks_per_month, list):
        label += ", on average"
    elif workflow.growth:
        label += ", at the start"
    if workflow.volume is None:
        own, tried = Step(None, "not stated"), list(_VOLUMES[:steps])
    else:
        own = Step(None, display.count(workflow.volume))
        tried = [round(significant(workflow.volume * each, 2)) for each in _VOLUME_MULTIPLES[:steps]]
    peak = max(1.0, (1 + workflow.growth) ** (workflow.months or 1))
    others = [Step(volume, f"{volume:,}") for volume in tried if 1 <= volume < LARGEST / peak]
    return Control(label, _in_order(own, workflow.volume or 0, others))


def _failure_cost_control(stated: Worksheet, result: Result, steps: int) -> Control:
    cost, currency = stated.budget.failure_cost, result.currency
    if cost:
        tried = [significant(float(cost) * each, 2) for each in _COST_MULTIPLES[:steps]]
    else:
        charges = [value_of(option.charge_per_pass) for option in result.arms.values()]
        typical = min(filter(None, charges), default=1)
        tried = [significant(typical * each, 1) for each in _CHARGE_MULTIPLES[:steps]]
    own = Step(None, "not costed")
    if cost is not None:
        own = Step(None, display.stated_money(cost, currency))
    others = [Step(each, display.stated_money(each, currency)) for each in tried if each < LARGEST]
    return Control("Cost of a failure", _in_order(own, float(cost or 0), others))


def _in_order(own: Step, own_value: float, others: Sequence[Step]) -> list[Step]:
    by_value = {step.value or 0: step for step in others} | {own_value: own}
    return [by_value[value] for value in sorted(by_value)]


def view_of(stated: Worksheet, tried: Result, own: Result) -> View:
    """The top of the page for `tried`, held against the page's `own` result."""
    page, now, before = page_for(stated, tried), _Answer.of(stated, tried), _Answer.of(stated, own)
    if change := now.change_from(before):
        return View(page.top, page.bars, f"The answer changes. {change}", changed=True)
    return View(page.top, page.bars, f"The answer holds. {now.in_words('still ')}", changed=False)


class _Answer(NamedTuple):
    leader: str | None
    headline: str
    is_close: bool = False
    supported_choice: str | None = None
    better_on_paper: tuple[str, ...] = ()

    @classmethod
    def of(cls, stated: Worksheet, result: Result) -> Self:
        if isinstance(result, Ranking):
            best = best_offer(result)
            if best is None or falls_short(result.arms[best], stated.budget):
                return cls(None, result.headline)
            return cls(best, result.headline, sum(option.rank == 1 for option in result.arms.values()) > 1)
        verdict, choice = result.verdict, stated.decision.choice
        if verdict is None:
            return cls(None, "")
        supported = choice if choice in verdict.signable else None
        ahead = better_on_paper(result, verdict.arm or "", verdict.tied, verdict.goal)
        return cls(verdict.arm, verdict.headline, bool(verdict.tied), supported, tuple(ahead))

    def in_words(self, still: str = "") -> str:
        if self.leader is None:
            return display.quoted(self.headline)
        if self.better_on_paper:
            ahead = names(self.better_on_paper)
            return f"{named(self.leader)} {still}leads those measured, but {ahead} would be better."
        if self.is_close:
            return f"{named(self.leader)} {still}leads, in a close call."
        return f"{named(self.leader)} {still}leads."

    def change_from(self, before: Self) -> str | None:
        if (self.leader, self.better_on_paper) != (before.leader, before.better_on_paper):
            return self.in_words()
        if before.supported_choice and not self.supported_choice:
            return f"The evidence no longer supports {named(before.supported_choice)}."
        if self.leader is None and self.headline != before.headline:
            return self.in_words()
        return None
