"""An option's bill and all-in cost over one period, rounded so that the parts add up to the total."""

import math
from dataclasses import dataclass, replace

from worksheet import display
from worksheet.present.content import Entry
from worksheet.present.figures.entries import money_entry
from worksheet.present.nouns import task_noun
from worksheet.present.rounding import digits_for, is_exact, significant, to_unit, unit_of
from worksheet.schema.result import ArmResult, Estimate, value_of
from worksheet.schema.worksheet import Worksheet


@dataclass(frozen=True)
class Cost:
    """The cash that is paid, and that cash with what failures are said to cost."""

    bill: Estimate
    all_in: Estimate | None
    currency: str
    is_mean: bool = False  # No invoice shows a mean, so it may be rounded even where the bill is fixed.

    @property
    def whole(self) -> Estimate:
        """All in where failures have a cost, and otherwise the bill."""
        return self.all_in or self.bill

    @property
    def cash(self) -> "Cost":
        """The bill alone, as it is printed."""
        return Cost(Estimate(value=self._printed_bill), None, self.currency)

    @property
    def printed_whole(self) -> float:
        """`whole`, as the number that is printed."""
        return _as_printed(self.whole)

    @property
    def bill_entry(self) -> Entry:
        """The bill, to the same last digit as the all-in cost if that leaves it two digits."""
        entry = money_entry(self.bill, self.currency)
        if self._printed_bill == _as_printed(self.bill):
            return entry
        return replace(entry, text=display.stated_money(self._printed_bill, self.currency))

    @property
    def failures(self) -> str | None:
        """The printed all-in cost less the printed bill; None if the bill has the finer last digit."""
        if not math.isclose(to_unit(self._printed_bill, self._unit), self._printed_bill):
            return None
        rest = to_unit(self.printed_whole - self._printed_bill, self._unit)
        return display.stated_money(rest, self.currency)

    @property
    def _unit(self) -> float:
        return _last_digit(self.whole)

    @property
    def _printed_bill(self) -> float:
        is_fixed = is_exact(self.bill) and not self.is_mean
        if self.all_in is None or is_fixed or value_of(self.bill) < 10 * self._unit:
            return _as_printed(self.bill)
        return to_unit(value_of(self.bill), self._unit)


def _last_digit(amount: Estimate) -> float:
    if is_exact(amount):
        unit = unit_of(value_of(amount), 3)
        return 1 if unit >= 1 else min(unit, 0.01)
    return unit_of(value_of(amount), digits_for(amount))


def _as_printed(amount: Estimate) -> float:
    return to_unit(value_of(amount), _last_digit(amount))


def printed_difference(dearer: Cost, cheaper: Cost) -> str:
    """What a reader gets by subtracting the printed costs, unless rounding would distort it."""
    true = value_of(dearer.whole) - value_of(cheaper.whole)
    unit = max(_last_digit(dearer.whole), _last_digit(cheaper.whole))
    shown = to_unit(dearer.printed_whole - cheaper.printed_whole, unit)
    if not math.isclose(shown, true, rel_tol=0.15):
        shown = significant(true, 2)
    return display.stated_money(shown, dearer.currency)


def scaled(amount: Estimate, factor: float) -> Estimate:
    """An estimate and its ends, times a positive factor."""
    value, low, high = (
        None if end is None else end * factor for end in (amount.value, amount.low, amount.high)
    )
    return Estimate(value=value, low=low, high=high)


def over_term(option: ArmResult, currency: str) -> Cost | None:
    """The whole contract."""
    if option.term is None or option.term.bill.value is None:
        return None
    all_in = option.term.total if option.total_cost else None
    return Cost(option.term.bill, all_in, currency)


@dataclass(frozen=True)
class Period:
    """What a page's costs are counted over: a mean month where there is a volume, and otherwise one task."""

    stated: Worksheet
    months: int | None
    tasks: float  # in one period

    @classmethod
    def of(cls, stated: Worksheet, options: list[ArmResult]) -> "Period":
        """The period in which these options can be priced."""
        for option in options:
            if option.term:
                return cls(stated, option.term.months, option.term.tasks / option.term.months)
        return cls(stated, None, 1)

    @property
    def words(self) -> str:
        """`a month`, or `per ticket`."""
        return "a month" if self.months else f"per {task_noun(self.stated).one}"

    @property
    def term_words(self) -> str:
        """`over 24 months`, or `a month`."""
        return "a month" if self.months == 1 else f"over {self.months} months"

    @property
    def volume(self) -> str:
        """`7,500 tickets`."""
        return task_noun(self.stated).count(round(self.tasks))

    def cost(self, option: ArmResult) -> Cost | None:
        """The option's cost in one period, if it is established."""
        currency = self.stated.budget.currency
        if not option.deployable:
            return None
        if not self.months:
            if option.charge_per_task is None:
                return None
            return Cost(Estimate(value=option.charge_per_task), option.total_cost, currency, is_mean=True)
        whole = over_term(option, currency)
        if whole is None or self.months == 1:
            return whole
        all_in = whole.all_in and scaled(whole.all_in, 1 / self.months)
        return Cost(scaled(whole.bill, 1 / self.months), all_in, currency, is_mean=True)

    @property
    def doing_nothing(self) -> Cost | None:
        """Leaving every task unanswered, where that has a stated cost."""
        budget = self.stated.budget
        if budget.failure_cost is None:
            return None
        each = budget.failure_cost if budget.abstention_cost is None else budget.abstention_cost
        return Cost(Estimate(value=0), Estimate(value=float(each) * self.tasks), budget.currency)
